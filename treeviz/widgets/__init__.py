"""Notebook widgets and their front end."""
