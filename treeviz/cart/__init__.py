"""The reference CART builder."""
