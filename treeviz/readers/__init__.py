"""Fitted models become node tables here. No other package knows their insides."""

from treeviz.readers.entry import as_tree, read

__all__ = ["as_tree", "read"]
