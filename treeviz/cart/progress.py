"""A progress bar that appears only once a fit has proved to be long."""

import time
from contextlib import ExitStack
from typing import Any

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.cart.settings import Settings

PATIENCE = 3.0
"""Seconds before the bar appears."""


class Progress(ExitStack):
    """Counts rows scanned, against those that a balanced tree would still have to scan."""

    def __init__(self, settings: Settings, *, shown: bool) -> None:
        super().__init__()
        self.max_depth = np.inf if settings.max_depth is None else settings.max_depth
        self.due = time.monotonic() + PATIENCE if shown else np.inf
        self.depth = self.done = 0
        self.bar: Any = None

    def reach(self, level: Batch) -> None:
        """Note that a level is about to be searched."""
        if time.monotonic() >= self.due:
            to_come = level.sizes @ np.minimum(np.log2(level.sizes), self.max_depth - self.depth)
            self.bar = self.bar or self._open()
            self.bar.n, self.bar.total = self.done, self.done + int(to_come)
            self.bar.set_description_str(f"Growing depth {self.depth + 1}")
        self.depth += 1
        self.done += len(level.rows)

    def _open(self) -> Any:
        from tqdm.auto import tqdm

        layout = "{desc} {percentage:3.0f}% {bar}"
        return self.enter_context(tqdm(total=1, leave=False, bar_format=layout))
