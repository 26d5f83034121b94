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
        entries, tied = self.entries[block], self.tied[block]
        if not tied.any():
            return entries, None
        rows, ends = unpack(entries)
        ends[~tied] = True
        return rows, ends

    def mixed(self, batch: Batch, lane: Ints) -> tuple[Ints, Bools | None]:
        """Like `read`, for one ordering in which each node follows a lane of its own."""
        n_slots = len(batch.rows)
        entries = self.entries.take(batch.spread(lane * n_slots) + np.arange(n_slots))[None]
        if not (tied := self.tied[lane]).any():
            return entries, None
        rows, ends = unpack(entries)
        return rows, ends if tied.all() else ends | batch.spread(~tied)

    def follow(self, side: Array, n_left: int, n_right: int) -> None:
        """Move to the next level. By row, `side` is 0 for left, 1 for right and 2 for done."""
        n_lanes, n_slots = len(self.entries), n_left + n_right
        # Lanes only shrink, so a block never lands on one that is still to be moved.
        moved = self.entries.ravel()[: n_lanes * n_slots].reshape(n_lanes, n_slots)
        for block in self.blocks():
            entries = self.entries[block]
            sides = side.take(entries & _ROW if self.tied[block].any() else entries, mode="wrap")
            left, right = (entries.take(np.flatnonzero(sides == s), mode="wrap") for s in (0, 1))
            moved[block, :n_left] = left.reshape(len(entries), n_left)
            moved[block, n_left:] = right.reshape(len(entries), n_right)
        self.entries = moved


def pack(rows: Ints, rank: Array) -> Array:
    """Entries from row numbers and the ranks of their values."""
    return rank.astype(np.int64, copy=False) << 32 | rows


def unpack(entries: Array) -> tuple[Ints, Bools]:
    """Row numbers, and whether the next entry has another rank. That ignores nodes and lanes."""
    rank = entries.view(np.int32).ravel()[int(np.little_endian) :: 2]
    ends = np.ones(entries.size, bool)
    np.not_equal(rank[1:], rank[:-1], out=ends[:-1])
    return entries & _ROW, ends.reshape(entries.shape)


def sorted_lanes(root: Batch, x: Floats) -> tuple[list[Array], int]:
    """A feature's lanes in one node, and its number of distinct values there. `x` is by row.

    Missing values come last. If there are any, a second lane has them first.
    """
    is_whole = len(root.rows) == len(x)
    values = np.ascontiguousarray(x) if is_whole else x[root.rows]
    order = values.argsort()
    values = values.take(order)
    n_present = int(values.searchsorted(np.nan))
    is_new = values[1:] != values[:-1]
    is_new[n_present:] = False
    n_distinct = 1 + int(np.count_nonzero(is_new))
    lane = order if is_whole else root.rows.take(order)
    if n_distinct < len(lane):
        lane[1:] = pack(lane[1:], is_new.astype(np.int64).cumsum())
    has_both = 0 < n_present < len(lane)
    return [lane, np.roll(lane, -n_present)] if has_both else [lane], n_distinct
