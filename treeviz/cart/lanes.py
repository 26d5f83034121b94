"""Features sorted once, and kept sorted within each node as the rows are divided."""

from collections.abc import Iterator

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.core.arrays import Array, Bools, Floats, Ints

_ROW = 2**32 - 1
_BLOCK = 2**16
"""Lanes are handled in blocks of about this many entries, which stay in the processor's cache."""


class Lanes:
    """Orderings of a batch's rows: by node, and within each node by one feature.

    An entry is a row number. In a lane with ties, its upper 32 bits hold the rank of the row's
    value, so that runs of equal values show without a look at the data.
    """

    def __init__(self, entries: Array, tied: Bools) -> None:
        self.entries, self.tied = entries, tied

    def blocks(self) -> Iterator[slice]:
        n_lanes, n_slots = self.entries.shape
        size = max(1, _BLOCK // n_slots)
        return (slice(start, start + size) for start in range(0, n_lanes, size))

    def read(self, block: slice) -> tuple[Ints, Bools | None]:
        """Some lanes' row numbers, and where runs of equal values end: None if all differ."""
        entries = self.entries[block]
        return unpack(entries) if self.tied[block].any() else (entries, None)

    def follow(self, side: Array, n_left: int, n_right: int) -> None:
        """Move to the next level, in place. By row, `side` is 0 for left, 1 for right, 2 for done."""
        for block in self.blocks():
            entries = np.ascontiguousarray(self.entries[block])
            sides = side.take(entries & _ROW if self.tied[block].any() else entries)
            left, right = (entries.take(np.flatnonzero(sides == s)) for s in (0, 1))
            self.entries[block, :n_left] = left.reshape(len(entries), n_left)
            self.entries[block, n_left : n_left + n_right] = right.reshape(len(entries), n_right)
        self.entries = self.entries[:, : n_left + n_right]


def pack(rows: Ints, rank: Array) -> Array:
    """Entries from row numbers and the ranks of their values."""
    return rank.astype(np.int64, copy=False) << 32 | rows


def unpack(entries: Array) -> tuple[Ints, Bools]:
    """Row numbers, and whether the next entry has another rank."""
    ends = np.ones(entries.shape, bool)
    np.greater(entries[..., 1:] ^ entries[..., :-1], _ROW, out=ends[..., :-1])
    return entries & _ROW, ends


def sorted_lanes(batch: Batch, x: Floats) -> Iterator[tuple[Array, int]]:
    """A feature's lane and its number of distinct values, from its value in each slot.

    Missing values come last. If there are any, a second lane has them first.
    """
    order = x.argsort()
    values = x.take(order)
    n_present = int(values.searchsorted(np.nan))
    rank = np.zeros(len(x), np.int64)
    rank[1 : n_present + 1] = (values[1:] != values[:-1])[:n_present]
    np.cumsum(rank, out=rank)
    n_distinct = rank.item(-1) + 1
    entries = batch.rows.take(order)
    if n_distinct < len(x):
        entries = pack(entries, rank)
    for shift in (0, len(x) - n_present)[: 1 + (0 < n_present < len(x))]:
        lane = np.roll(entries, shift) if shift else entries
        if len(batch) > 1:
            lane = lane.take(batch.node.take(np.roll(order, shift)).argsort(kind="stable"))
        yield lane, n_distinct
