"""Models as source code, in SQL and in Python."""
