"""Numbers about trees. Nothing here draws."""
