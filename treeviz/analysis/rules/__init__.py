"""A tree as flat rules."""
