"""Sums over classes at every cut, at a cost that does not grow with the number of classes.

Gini and entropy both sum some `formula(p)` over the classes. When a row crosses the cut, only the
part of its own class changes. So sort the rows by class, work out each row's step there, and put
the steps back in the feature's order: their running sum is the sum over all classes.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from treeviz.cart.batch import LEFT, TICK, Batch, Term
from treeviz.core.arrays import Array, Floats, Ints

Formula = Callable[[Floats], Floats]


class Classes:
    """The class of each row of a batch."""

    def __init__(self, batch: Batch, y: Floats, n_classes: int) -> None:
        self.batch, self.n_classes = batch, n_classes
        # Narrow integers get NumPy's radix sort.
        self.by_slot = y.astype(np.min_scalar_type(n_classes))
        self.code = batch.by_row(self.by_slot)
        self._even_steps: dict[tuple[Formula, int], tuple[Array, Term]] = {}

    @property
    def terms(self) -> Iterator[Term]:
        """For each class that occurs, the term that sums to its share."""
        return (self.batch.term(self.by_slot == code) for code in np.unique(self.by_slot))

    def steps(self, formula: Formula, side: int, order: Ints, by_class: Ints) -> tuple[Array, Term]:
        """What each row adds to a side's sum, in the order `by_class`, and how to read the sums."""
        if self.batch.row_weights is not None:
            return self._steps(formula, side, self.batch.shares.ticks.take(order.take(by_class)))
        # Without weights the fifth row of a class makes the same step in every ordering.
        if (formula, side) not in self._even_steps:
            ticks = self.batch.shares.ticks.take(self._groups.rows)
            self._even_steps[formula, side] = self._steps(formula, side, ticks[None])
        return self._even_steps[formula, side]

    def _steps(self, formula: Formula, side: int, ticks: Array) -> tuple[Array, Term]:
        before, through = self._offsets
        running = ticks.cumsum(axis=1)
        if side == LEFT:
            with_row = running - before
        else:
            with_row = through - running + ticks
        steps = _in_ticks(formula, with_row) - _in_ticks(formula, with_row - ticks)
        totals = np.zeros(len(self.batch), np.int64)
        np.add.at(totals, self._group_node, self._groups.sum(steps[0]))
        return steps, Term(steps, *self.batch.offsets(totals), _STEP)

    @cached_property
    def _groups(self) -> Batch:
        """The rows by class and then by node, with a group for each class in each node."""
        order = self._order
        cell = self.by_slot.take(order) * np.intp(len(self.batch)) + self.batch.node.take(order)
        starts = np.flatnonzero(cell[1:] != cell[:-1]) + 1
        sizes = np.diff(starts, prepend=0, append=len(cell))
        return Batch(self.batch.data, self.batch.rows.take(order), sizes)

    @cached_property
    def _order(self) -> Ints:
        return self.by_slot.argsort(kind="stable")

    @cached_property
    def _group_node(self) -> Ints:
        return self.batch.node.take(self._order.take(self._groups.starts))

    @cached_property
    def _offsets(self) -> tuple[Array, Array]:
        groups = self._groups
        return groups.offsets(groups.sum(self.batch.shares.ticks.take(groups.rows)))


_STEP = 2 * TICK
"""Leaves room for sums up to 16, which is the entropy of 65,536 classes."""


def _in_ticks(formula: Formula, share_ticks: Array) -> Array:
    return (formula(share_ticks * TICK) / _STEP).astype(np.int64)
