"""The rows of several nodes side by side, so that one NumPy call serves all of the nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treeviz.core.arrays import Array, Bools, Floats, Ints
from treeviz.core.dataset import Dataset

LEFT, RIGHT = SIDES = (0, 1)

TICK = 2.0**-60
"""Running sums are kept in whole ticks. Integer sums are exact, so they do not depend on the
order of the rows or on the other nodes of a batch, and NumPy makes them several times faster."""


@dataclass(frozen=True, eq=False)
class Term:
    """A number for each row, ready for running sums."""

    ticks: Array
    """By row number."""
    before: Array
    """By slot: the sum over all earlier nodes. It may wrap around, which differences undo."""
    through: Array
    """By slot: the same, with the slot's own node."""
    unit: Floats | float
    """By slot: what one tick is worth."""


class Batch:
    """Row numbers, grouped by node. A place in that list is a *slot*."""

    def __init__(self, data: Dataset, rows: Ints, sizes: Ints) -> None:
        self.data, self.rows, self.sizes = data, rows, sizes
        self.ends = sizes.cumsum()
        self.starts = self.ends - sizes

    @classmethod
    def of_rows(cls, data: Dataset, rows: Ints) -> "Batch":
        """One node. Sorting by target and weight makes every sum blind to the order given."""
        assert data.y is not None
        keys = [*data.y[rows].T, *([] if data.weight is None else [data.weight[rows]])]
        order = keys[0].argsort() if len(keys) == 1 else np.lexsort(keys)
        return cls(data, rows[order], np.array([len(rows)]))

    def __len__(self) -> int:
        return len(self.sizes)

    def sum(self, by_slot: Array) -> Array:
        """Each node's sum."""
        return np.add.reduceat(by_slot, self.starts)

    def mean(self, by_slot: Floats) -> Floats:
        """Each node's weighted mean."""
        weights = self.row_weights
        return self.sum(by_slot if weights is None else by_slot * weights) / self.weight

    def spread(self, by_node: Array) -> Array:
        """Each node's entry, repeated for each of its slots."""
        return by_node.repeat(self.sizes)

    def by_row(self, by_slot: Array) -> Array:
        """The same entries, to be looked up by row number."""
        by_row = np.empty(len(self.data), by_slot.dtype)
        by_row[self.rows] = by_slot
        return by_row

    def term(self, by_slot: Floats) -> Term:
        """A term whose sum over a node is the weighted mean of these numbers."""
        weighted = by_slot * self.share
        # The largest sum in each node has to fit, and the smallest should keep its digits.
        unit = self.spread(np.maximum(self.sum(np.abs(weighted)) * TICK, 1e-300))
        ticks = (weighted / unit).astype(np.int64)
        return Term(self.by_row(ticks), *self.offsets(self.sum(ticks)), unit)

    def offsets(self, totals: Array) -> tuple[Array, Array]:
        """By slot, the running sum of the nodes' totals without and with the slot's own node."""
        through = totals.cumsum()
        return self.spread(through - totals), self.spread(through)

    def only(self, nodes: Bools) -> "Batch":
        """Some of the nodes."""
        if nodes.all():
            return self
        return Batch(self.data, self.rows.compress(self.spread(nodes)), self.sizes[nodes])

    def children(self, goes_left: Bools) -> "Batch":
        """All left children, then all right children. `goes_left` is by row number."""
        left = goes_left.take(self.rows)
        n_left = self.sum(left.astype(np.intp))
        rows = np.concatenate([self.rows.compress(left), self.rows.compress(~left)])
        return Batch(self.data, rows, np.concatenate([n_left, self.sizes - n_left]))

    @cached_property
    def node(self) -> Ints:
        """Each slot's node."""
        return self.spread(np.arange(len(self)))

    @cached_property
    def row_weights(self) -> Floats | None:
        """By slot. None if all are one."""
        return None if self.data.weight is None else self.data.weight.take(self.rows)

    @cached_property
    def weight(self) -> Floats:
        """Each node's weight."""
        return self.sizes * 1.0 if self.row_weights is None else self.sum(self.row_weights)

    @cached_property
    def share(self) -> Floats:
        """Each slot's share of its node's weight."""
        if self.row_weights is None:
            return self.spread(1 / self.weight)
        return self.row_weights / self.spread(self.weight)

    @cached_property
    def shares(self) -> Term:
        """The term that sums to shares of a node's weight. No row counts for nothing."""
        ticks = np.maximum((self.share / TICK).astype(np.int64), 1)
        return Term(self.by_row(ticks), *self.offsets(self.sum(ticks)), TICK)

    @cached_property
    def counts(self) -> tuple[Ints, Ints]:
        """By slot, the number of rows on each side of a cut after that slot."""
        through = np.arange(1, len(self.rows) + 1)
        return through - self.spread(self.starts), self.spread(self.ends) - through

    @cached_property
    def even_shares(self) -> tuple[Floats, Floats]:
        """`counts` as shares of the node, which holds if the rows are not weighted."""
        return self.counts[LEFT] * self.share, self.counts[RIGHT] * self.share
