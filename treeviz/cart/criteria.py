"""The criteria. Each measures one output over the nodes of a batch.

`value` and `impurity` describe whole nodes. `cost` is the impurity of one side of each candidate
times that side's share of the node's weight, so a candidate's gain is the impurity less two costs.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np

from treeviz.cart.batch import LEFT, RIGHT, Batch, Term
from treeviz.cart.classes import Classes
from treeviz.cart.cuts import Candidates
from treeviz.cart.medians import Ranked, medians
from treeviz.cart.residuals import Residuals
from treeviz.core.arrays import Bools, Floats, Ints


class Criterion(ABC):
    """What the builder asks of a criterion. `y` has an entry for each slot."""

    def __init__(self, batch: Batch, y: Floats, n_classes: int) -> None:
        self.batch, self.y, self.n_classes = batch, y, n_classes

    @cached_property
    @abstractmethod
    def value(self) -> Floats:
        """(nodes, classes): class shares, or one prediction."""

    @cached_property
    @abstractmethod
    def impurity(self) -> Floats:
        """Each node's impurity, exactly zero if its target is constant."""

    @abstractmethod
    def cost(self, cuts: Candidates, side: int) -> Floats:
        """A side's share of the weight times its impurity."""

    def gain(self, cuts: Candidates) -> Floats:
        """The impurity that each candidate removes."""
        gain = self.cost(cuts, LEFT)
        gain += self.cost(cuts, RIGHT)
        return np.subtract(cuts.pick(self._impurity_by_slot), gain, out=gain)

    def only(self, batch: Batch, nodes: Bools, slots: Ints) -> Self:
        """The same for some of the nodes, which make up `batch`, with what is known of them."""
        part = type(self)(batch, self.y.take(slots), self.n_classes)
        part.value, part.impurity = self.value.compress(nodes, 0), self.impurity.compress(nodes)
        return part

    def refuses(self, cuts: Candidates) -> Bools | None:
        """The candidates that this criterion cannot take, if there are any such."""
        return None

    @property
    def noise(self) -> Floats:
        """By node: gains that differ by less than this differ by rounding alone."""
        return 1e-12 * self.impurity

    @cached_property
    def _impurity_by_slot(self) -> Floats:
        return self.batch.spread(self.impurity)


class ClassCriterion(Criterion):
    """A criterion of the class shares p."""

    @cached_property
    def value(self) -> Floats:
        batch = self.batch
        cell = batch.node * self.n_classes + self.y.astype(np.intp)
        weights = np.bincount(cell, batch.row_weights, len(batch) * self.n_classes)
        by_node = weights.reshape(len(batch), -1)
        return by_node / np.einsum("nc->n", by_node)[:, None]

    @property
    def noise(self) -> Floats:
        return super().noise + 1e-14

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.batch, self.y, self.n_classes)


class Gini(ClassCriterion):
    """1 − Σ p², which is Σ p (1 − p)."""

    @cached_property
    def impurity(self) -> Floats:
        return np.einsum("nc,nc->n", self.value, 1 - self.value)

    def cost(self, cuts: Candidates, side: int) -> Floats:
        share = cuts.share[side]
        return share - cuts.over_classes(self.classes, np.square, side) / share

    def gain(self, cuts: Candidates) -> Floats:
        return self._two_classes.gain(cuts) if self.n_classes == 2 else super().gain(cuts)

    @cached_property
    def _two_classes(self) -> Residuals:
        """2 p (1 − p) is the variance of a target that is 0 or √2, which is quicker to scan."""
        residual = np.sqrt(2) * (self.y - self.batch.spread(self.value[:, 1]))
        return Residuals(self.batch, residual, self.impurity)


class Entropy(ClassCriterion):
    """−Σ p log₂ p."""

    @cached_property
    def impurity(self) -> Floats:
        return np.einsum("nc->n", bits(self.value)) + 0.0

    def cost(self, cuts: Candidates, side: int) -> Floats:
        return cuts.over_classes(self.classes, bits, side) - bits(cuts.share[side])


class SquaredError(Criterion):
    """The mean of (y − mean)²."""

    @cached_property
    def value(self) -> Floats:
        return (self.y.take(self.batch.starts) + self._shift[1])[:, None]

    @cached_property
    def impurity(self) -> Floats:
        return self.batch.mean(self.residual**2)

    def cost(self, cuts: Candidates, side: int) -> Floats:
        excess = cuts.sum(self.residuals.term, side)
        return cuts.sum(self._squares, side) - excess**2 / cuts.share[side]

    def gain(self, cuts: Candidates) -> Floats:
        return self.residuals.gain(cuts)

    def only(self, batch: Batch, nodes: Bools, slots: Ints) -> Self:
        part = super().only(batch, nodes, slots)
        part.residual = self.residual.take(slots)
        return part

    @cached_property
    def residual(self) -> Floats:
        """y − mean, by slot."""
        shifted, mean = self._shift
        return shifted - self.batch.spread(mean)

    @cached_property
    def residuals(self) -> Residuals:
        return Residuals(self.batch, self.residual, self.impurity)

    @cached_property
    def _squares(self) -> Term:
        return self.batch.term(self.residual**2)

    @cached_property
    def _shift(self) -> tuple[Floats, Floats]:
        """y less its node's first, and the mean of that: no digits are lost to a large offset."""
        shifted = self.y - self.batch.spread(self.y.take(self.batch.starts))
        return shifted, self.batch.mean(shifted)


class Poisson(SquaredError):
    """The mean of y ln(y / mean): half the Poisson deviance."""

    @cached_property
    def impurity(self) -> Floats:
        return self.batch.mean(self._deviance)

    def cost(self, cuts: Candidates, side: int) -> Floats:
        return cuts.sum(self._deviances, side) - self._explained(cuts, side)

    def gain(self, cuts: Candidates) -> Floats:
        return self._explained(cuts, LEFT) + self._explained(cuts, RIGHT)

    def refuses(self, cuts: Candidates) -> Bools | None:
        """A side whose targets are all zero would predict a rate of zero, of infinite deviance."""
        if self._positives is None:
            return None
        return (cuts.sum(self._positives, LEFT) == 0) | (cuts.sum(self._positives, RIGHT) == 0)

    @property
    def noise(self) -> Floats:
        return super().noise + 1e-14 * self.batch.mean(np.abs(self.residual))

    def _explained(self, cuts: Candidates, side: int) -> Floats:
        """The deviance of the side's mean from the node's."""
        return deviance(cuts.sum(self._excess, side), cuts.share[side] * cuts.pick(self._mean))

    @cached_property
    def _excess(self) -> Term:
        return self.batch.term(self.residual)

    @cached_property
    def _mean(self) -> Floats:
        return self.batch.spread(np.maximum(self.value[:, 0], 1e-290))

    @cached_property
    def _deviance(self) -> Floats:
        return deviance(self.residual, self._mean)

    @cached_property
    def _deviances(self) -> Term:
        return self.batch.term(self._deviance)

    @cached_property
    def _positives(self) -> Term | None:
        counted = (self.y > 0) | self.batch.spread(self.value[:, 0] == 0)
        return None if counted.all() else self.batch.term(counted)


class AbsoluteError(Criterion):
    """The mean of |y − median|."""

    @cached_property
    def value(self) -> Floats:
        return medians(self.batch, self.y)[:, None]

    @cached_property
    def impurity(self) -> Floats:
        return self.batch.mean(np.abs(self._residual))

    def cost(self, cuts: Candidates, side: int) -> Floats:
        return cuts.deviation(self._ranked, side)

    @cached_property
    def _residual(self) -> Floats:
        return self.y - self.batch.spread(self.value[:, 0])

    @cached_property
    def _ranked(self) -> Ranked:
        return Ranked(self.batch, self._residual)


def bits(p: Floats) -> Floats:
    """−p log₂ p, which is 0 at 0."""
    return -p * np.log2(p + 1e-300)


def deviance(excess: Floats, expected: Floats) -> Floats:
    """y ln(y / expected) − (y − expected), from `excess` = y − expected, which keeps digits."""
    return (expected + excess) * np.log1p(np.maximum(excess / expected, 1e-16 - 1)) - excess


CRITERIA: dict[str, type[Criterion]] = {
    "gini": Gini,
    "entropy": Entropy,
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "poisson": Poisson,
}
