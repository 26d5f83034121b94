"""The matplotlib plots: a module for each, drawn on the shared `panel`."""
