"""Candidate splits, many at a time, and the sums over their sides that criteria ask for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from treeviz.cart.batch import LEFT, RIGHT, SIDES, Batch, Term
from treeviz.cart.classes import STEP, Classes, Formula, in_steps
from treeviz.cart.medians import Ranked, range_deviations
from treeviz.core.arrays import Array, Bools, Floats, Ints


class Candidates(ABC):
    """Ways to split the nodes of a batch. Each method gives one number for each of them."""

    batch: Batch

    @abstractmethod
    def pick(self, by_slot: Array) -> Array:
        """From an array that is the same for all slots of a node, the candidate's entry."""

    @abstractmethod
    def count(self, side: int) -> Ints:
        """The number of rows on a side."""

    @abstractmethod
    def running(self, term: Term) -> Array:
        """The ticks on the left, on top of `term.before`."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the results. What is the same in every ordering only broadcasts to it."""
        return self.count(LEFT).shape

    def sum(self, term: Term, side: int) -> Floats:
        """The sum of a term over a side."""
        return self._side(self.running(term), term, side)

    @cached_property
    def share(self) -> tuple[Floats, ...]:
        """Each side's share of the node's weight."""
        if self.batch.row_weights is None:
            each = self.pick(self.batch.share)
            return tuple(self.count(side) * each for side in SIDES)
        running = self.running(self.batch.shares)
        return tuple(self._side(running, self.batch.shares, side) for side in SIDES)

    def over_classes(self, classes: Classes, formula: Formula, side: int) -> Floats:
        """The sum of `formula(p)` over the classes, p being a class's part of a side's `share`."""
        if self.batch.row_weights is not None:
            return np.sum([formula(self.sum(term, side)) for term in classes.terms], axis=0)
        share, total = self.pick(self.batch.share), np.zeros(self.shape, np.int64)
        for counter, shifts in classes.counters:
            counts = self._ticks(self._once(counter, self.running), counter, side)
            for shift in shifts:
                total += in_steps(formula, (counts >> shift & classes.mask) * share)
        return total * STEP

    def deviation(self, target: Ranked, side: int) -> Floats:
        """A side's share times the mean distance of its targets from their median."""
        raise TypeError("A median needs the rows of each side, which these candidates lack.")

    def _once(self, key: Any, work: Callable[[Any], Any]) -> Any:
        """Both sides need the same work."""
        if key not in self._done:
            self._done[key] = work(key)
        return self._done[key]

    @cached_property
    def _done(self) -> dict[Any, Any]:
        return {}

    def _ticks(self, running: Array, term: Term, side: int) -> Array:
        if side == LEFT:
            return running - self.pick(term.before)
        return self.pick(term.through) - running

    def _side(self, running: Array, term: Term, side: int) -> Floats:
        sums = self._ticks(running, term, side).astype(np.float64)
        sums *= term.unit if isinstance(term.unit, float) else self.pick(term.unit)
        return sums


class Cuts(Candidates):
    """The cut after each slot, in each of several orderings of a batch's rows.

    Parameters
    ----------
    order
        (orderings, slots): row numbers, grouped by node like the batch's own.
    ends
        Of the same shape: whether a run of equal values ends at a slot. Only there can a threshold
        cut. None if all values differ.
    kept
        The flat places of the only cuts to score, which makes all results flat. By default every
        cut is scored, or only the `ends` if runs are long.
    """

    def __init__(
        self, batch: Batch, order: Ints, ends: Bools | None = None, kept: Ints | None = None
    ) -> None:
        self.batch, self.order, self.ends, self.kept = batch, order, ends, kept
        if ends is not None:
            ends |= batch.is_last
            if 3 * np.count_nonzero(ends) < ends.size:
                self.kept = np.flatnonzero(ends)

    @cached_property
    def slot(self) -> Ints:
        """The slot that each kept candidate follows."""
        n_slots = self.order.shape[1]
        assert self.kept is not None
        if len(self.order) == 1:
            return self.kept
        return self.kept - self.kept // n_slots * n_slots

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.order if self.kept is None else self.kept).shape

    def pick(self, by_slot: Array) -> Array:
        return by_slot if self.kept is None else by_slot.take(self.slot)

    def count(self, side: int) -> Ints:
        return self.pick(self.batch.counts[side])

    def running(self, term: Term) -> Array:
        return self._accumulate(term.ticks.take(self.order))

    @cached_property
    def share(self) -> tuple[Floats, ...]:
        if self.batch.row_weights is None:
            return tuple(map(self.pick, self.batch.even_shares))
        return super().share

    def over_classes(self, classes: Classes, formula: Formula, side: int) -> Floats:
        n_cuts = self.order.size if self.kept is None else len(self.kept)
        if self.batch.row_weights is None and n_cuts * classes.n_classes < 2 * self.order.size:
            return super().over_classes(classes, formula, side)
        by_class = self._once(classes, self._by_class)
        steps, term = classes.steps(formula, side, self.order, by_class)
        in_order = np.empty(self.order.shape, np.int64)
        in_order.ravel()[by_class] = steps
        return self._side(self._accumulate(in_order), term, side)

    def deviation(self, target: Ranked, side: int) -> Floats:
        return self._once(target, self._deviations)[side] * self.pick(target.unit)

    def peaks(self, gain: Floats) -> Floats:
        """(orderings, nodes): the highest gain at which a threshold can cut."""
        if self.kept is not None:
            gain[self._lasts] = -np.inf
            firsts = np.concatenate([[0], self._lasts[:-1] + 1])
            return np.maximum.reduceat(gain, firsts).reshape(len(self.order), -1)
        return np.maximum.reduceat(self.by_slot(gain), self.batch.starts, axis=1)

    def by_slot(self, gain: Floats) -> Floats:
        """(orderings, slots): the gains, with minus infinity where no threshold can cut."""
        if self.kept is not None:
            gain[self._lasts] = -np.inf
            everywhere = np.full(self.order.shape, -np.inf)
            everywhere.ravel()[self.kept] = gain
            return everywhere
        if self.ends is None:
            gain[:, self.batch.ends - 1] = -np.inf
        else:
            gain.ravel()[np.flatnonzero(self.ends == self.batch.is_last)] = -np.inf
        return gain

    @cached_property
    def _lasts(self) -> Ints:
        """The candidates that follow a node's last slot, and so divide nothing."""
        return np.flatnonzero(self.pick(self.batch.is_last))

    def _accumulate(self, ticks: Array) -> Array:
        np.cumsum(ticks, axis=1, out=ticks)
        return ticks if self.kept is None else ticks.take(self.kept)

    def _by_class(self, classes: Classes) -> Ints:
        """Flat places in `order`, sorted by class within each ordering."""
        by_class = classes.code.take(self.order).argsort(kind="stable")
        by_class[1:] += self.order.shape[1] * np.arange(1, len(self.order))[:, None]
        return by_class

    def _deviations(self, target: Ranked) -> list[Floats]:
        everywhere = np.arange(self.order.size).reshape(self.order.shape)
        cut = 1 + (everywhere if self.kept is None else self.kept)
        ranges = [(cut - self.count(LEFT), cut), (cut, cut + self.count(RIGHT))]
        return range_deviations(target, self.order.ravel(), ranges)
