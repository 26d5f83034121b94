"""Trees and ensembles as JSON files, which hold no code and no rows. See docs/format.md."""

from treeviz.core.storage.entry import load, save

__all__ = ["load", "save"]
