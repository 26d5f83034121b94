"""Sums over classes at every cut, at a cost that does not grow with the number of classes.

Gini and entropy both sum some `formula(p)` over the classes. When a row crosses the cut, only the
part of its own class changes. So sort the rows by class, work out each row's step there, and put
the steps back in the feature's order: their running sum is the sum over all classes.

Where the cuts are few, it is quicker to count each class at each of them.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from treeviz.cart.batch import LEFT, TICK, Batch, Term
from treeviz.core.arrays import Array, Floats, Ints

Formula = Callable[[Floats], Floats]

STEP = 2 * TICK
"""Leaves room for sums up to 16, which is the entropy of 65,536 classes."""


class Classes:
    """The class of each row of a batch."""

    def __init__(self, batch: Batch, y: Floats, n_classes: int) -> None:
        self.batch, self.n_classes = batch, n_classes
        # Narrow integers get NumPy's radix sort.
        self.by_slot = y.astype(np.min_scalar_type(n_classes))
        self.code = batch.by_row(self.by_slot)
        self._even_steps: dict[Formula, Term] = {}

    @property
    def terms(self) -> Iterator[Term]:
        """For each class that occurs, the term that sums to its share."""
        return (self.batch.term(self.by_slot == code) for code in np.unique(self.by_slot))

    @cached_property
    def mask(self) -> int:
        """The bits that it takes to count the rows of any node."""
        return (1 << int(self.batch.sizes.max()).bit_length()) - 1

    @cached_property
    def counters(self) -> list[tuple[Term, range]]:
        """Terms that count several classes at once, each in the bits above a shift of its own."""
        width, counters = self.mask.bit_length(), []
        for first in range(0, self.n_classes, 63 // width):
            shifts = range(0, width * min(63 // width, self.n_classes - first), width)
            ones = np.zeros(self.n_classes, np.int64)
            ones[first : first + len(shifts)] = 1 << np.array(shifts)
            counters.append((self.batch.exact_term(ones.take(self.by_slot), 1.0), shifts))
        return counters

    def steps(self, formula: Formula, side: int, order: Ints, by_class: Ints) -> tuple[Array, Term]:
        """What each row adds to a side's sum, in the order `by_class`, and how to read the sums."""
        groups = self._groups[0]
        if self.batch.row_weights is not None:
            ticks = self.batch.shares.ticks.take(order.take(by_class))
            sums = Term(groups, ticks, groups.sum(ticks[0]), TICK)
            running = ticks.cumsum(axis=1)
            with_row = running - sums.before if side == LEFT else sums.through - running + ticks
            term = self._term(formula, with_row * TICK, (with_row - ticks) * TICK)
            return term.ticks, term
        # Without weights the fifth row of a class makes the same step in every ordering.
        if formula not in self._even_steps:
            share, count = (
                groups.spread(1 / self.batch.weight[self._groups[1]]),
                groups.counts[LEFT],
            )
            self._even_steps[formula] = self._term(formula, count * share, (count - 1) * share)
        term = self._even_steps[formula]
        return term.ticks if side == LEFT else term.ticks.take(self._mirror), term

    def _term(self, formula: Formula, with_row: Floats, without_row: Floats) -> Term:
        groups, node = self._groups
        steps = in_steps(formula, with_row) - in_steps(formula, without_row)
        totals = np.zeros(len(self.batch), np.int64)
        np.add.at(totals, node, groups.sum(np.atleast_2d(steps)[0]))
        return Term(self.batch, steps, totals, STEP)

    @cached_property
    def _groups(self) -> tuple[Batch, Ints]:
        """The layout of the rows by class and then by node, and the node of each such group."""
        batch = self.batch
        sizes = np.bincount(self.by_slot * np.intp(len(batch)) + batch.node)
        cells = np.flatnonzero(sizes > 0)
        return Batch(batch.data, batch.rows, sizes.take(cells)), cells % len(batch)

    @cached_property
    def _mirror(self) -> Ints:
        """The places that reverse each group."""
        groups = self._groups[0]
        return groups.spread(groups.starts + groups.ends - 1) - np.arange(len(groups.rows))


def in_steps(formula: Formula, p: Floats) -> Array:
    """The formula in whole multiples of `STEP`, whose sums are exact."""
    return (formula(p) * (1 / STEP)).astype(np.int64)
