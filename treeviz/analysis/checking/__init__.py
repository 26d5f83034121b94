"""How a tree, and each of its cuts, fares on training and hold-out rows."""
