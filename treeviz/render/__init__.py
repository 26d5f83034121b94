"""Text, pictures and code made from a tree."""
