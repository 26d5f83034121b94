"""Scoring candidates: the criterion over all outputs, and the limits on a leaf's size."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from treeviz.cart.batch import LEFT, RIGHT, Batch
from treeviz.cart.criteria import Criterion
from treeviz.cart.cuts import Candidates, Cuts
from treeviz.cart.settings import Settings
from treeviz.core.arrays import Array, Bools, Floats, Ints

REFUSED = {
    "constant": -np.inf,
    "min_samples_leaf": -3e300,
    "min_weight_fraction_leaf": -2e300,
    "poisson": -1e300,
}
"""A refused candidate scores one of these, so a node's best score says why it has no split."""


class Offer(NamedTuple):
    """The best split of each node among some of the features."""

    score: Floats
    feature: Ints
    goes_left: Bools
    """By row number."""
    landmarks: Ints
    """(4, nodes): for a threshold, the first and last row on the left, and those on the right."""


class Judge:
    """Measures the nodes of a batch, and the candidates for splitting them."""

    def __init__(
        self, batch: Batch, settings: Settings, outputs: list[Criterion] | None = None
    ) -> None:
        assert batch.data.y is not None
        self.batch, self.settings = batch, settings
        self.outputs = outputs or [
            settings.criterion(batch, y[batch.rows], settings.n_classes) for y in batch.data.y.T
        ]

    def only(self, nodes: Bools) -> "Judge":
        """The judge of some of the nodes."""
        if nodes.all():
            return self
        slots = self.batch.slots_of(nodes)
        batch = Batch(
            self.batch.data, self.batch.rows.take(slots), self.batch.sizes.compress(nodes)
        )
        return Judge(
            batch, self.settings, [each.only(batch, nodes, slots) for each in self.outputs]
        )

    @cached_property
    def value(self) -> Floats:
        """(nodes, outputs, classes)."""
        return np.stack([output.value for output in self.outputs], axis=1)

    @cached_property
    def impurity(self) -> Floats:
        return _mean([output.impurity for output in self.outputs])

    @cached_property
    def noise(self) -> Floats:
        """By node: gains that differ by less than this are tied."""
        return _mean([output.noise for output in self.outputs])

    @np.errstate(divide="ignore", invalid="ignore")
    def side_impurity(self, cuts: Candidates, side: int) -> Floats:
        """The impurity of one side of each candidate."""
        cost = _mean([output.cost(cuts, side) for output in self.outputs])
        return (
            np.where(cost > cuts.pick(self.batch.spread(self.noise)) / 100, cost, 0)
            / cuts.share[side]
        )

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def gain(self, cuts: Candidates) -> Floats:
        """The impurity that each candidate removes. It means nothing if a side is empty."""
        return _mean([output.gain(cuts) for output in self.outputs])

    def score(self, cuts: Candidates) -> Floats:
        """The gain of each candidate that is allowed, and for the others one of `REFUSED`."""
        return self._refuse(cuts, self.gain(cuts))

    def allows(self, cuts: Candidates) -> Bools:
        """Whether each candidate may be taken."""
        return self._refuse(cuts, np.zeros(cuts.shape)) == 0

    def _refuse(self, cuts: Candidates, gain: Floats) -> Floats:
        """Turn gains into scores, in place."""
        for output in self.outputs:
            if (refused := output.refuses(cuts)) is not None:
                gain[refused] = REFUSED["poisson"]
        if self.settings.min_weight_leaf:
            too_light = np.minimum(*cuts.share) < cuts.pick(self._least_share)
            np.copyto(gain, REFUSED["min_weight_fraction_leaf"], where=too_light)
        if self.settings.min_samples_leaf == 1:
            return gain
        if isinstance(cuts, Cuts):
            return np.fmin(gain, cuts.pick(self._ceiling_by_slot), out=gain)
        return np.fmin(gain, self._ceiling(cuts.count(LEFT), cuts.count(RIGHT)), out=gain)

    def first_best(self, scores: Floats) -> Ints:
        """For each node, the first row of (candidates, nodes) that ties with the best."""
        return (scores >= scores.max(axis=0) - self.noise).argmax(axis=0)

    def best_cut(self, cuts: Cuts, feature: Ints) -> Offer:
        """Each node's first best cut in one ordering."""
        batch, order = self.batch, cuts.order[0]
        score = cuts.by_slot(self.score(cuts))[0]
        best = np.maximum.reduceat(score, batch.starts)
        tied = np.flatnonzero(score >= batch.spread(best - self.noise))
        cut = tied[tied.searchsorted(batch.starts)]
        goes_left = np.empty(len(batch.data), bool)
        goes_left[order] = np.arange(len(score)) <= batch.spread(cut)
        landmarks = order.take([batch.starts, cut, cut + 1, batch.ends - 1], mode="clip")
        return Offer(best, feature, goes_left, landmarks)

    def choose(self, offers: list[Offer]) -> Offer:
        """Each node's best offer. A tie goes to the first feature, then to the first offer."""
        if len(offers) == 1:
            return offers[0]
        batch, nodes = self.batch, np.arange(len(self.batch))
        score, feature = np.array([o.score for o in offers]), np.array([o.feature for o in offers])
        tied = score >= score.max(axis=0) - self.noise
        winner = np.where(tied, feature, feature.max() + 1).argmin(axis=0)
        sides = np.array([offer.goes_left.take(batch.rows) for offer in offers])
        goes_left = sides.take(batch.spread(winner * len(batch.rows)) + np.arange(len(batch.rows)))
        landmarks = np.array([offer.landmarks for offer in offers])[winner, :, nodes].T
        return Offer(
            score[winner, nodes], feature[winner, nodes], batch.by_row(goes_left), landmarks
        )

    def _ceiling(self, n_left: Ints, n_right: Ints) -> Floats:
        ceilings = np.full(self.settings.min_samples_leaf + 1, REFUSED["min_samples_leaf"])
        ceilings[0], ceilings[-1] = REFUSED["constant"], np.inf
        return ceilings.take(np.minimum(n_left, n_right), mode="clip")

    @cached_property
    def _ceiling_by_slot(self) -> Floats:
        return self._ceiling(*self.batch.counts)

    @cached_property
    def _least_share(self) -> Floats:
        return self.batch.spread(self.settings.min_weight_leaf * (1 - 1e-12) / self.batch.weight)


def _mean(by_output: list[Array]) -> Array:
    return (
        by_output[0] if len(by_output) == 1 else sum(by_output[1:], by_output[0]) / len(by_output)
    )
