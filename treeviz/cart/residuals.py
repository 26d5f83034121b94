"""The gain in variance, which one running sum gives."""

from functools import cached_property

import numpy as np

from treeviz.cart.batch import LEFT, RIGHT, Batch
from treeviz.cart.cuts import Candidates, Cuts
from treeviz.core.arrays import Floats


class Residuals:
    """Targets less their node's mean.

    If the residuals on the left add up to L, those on the right add up to −L. The sums of squares
    cancel out of the gain, which leaves L² / (left share × right share).
    """

    def __init__(self, batch: Batch, residual: Floats, variance: Floats) -> None:
        self.batch, self.term = batch, batch.term(residual, bound=np.sqrt(variance))

    def gain(self, cuts: Candidates) -> Floats:
        if self.batch.row_weights is None and isinstance(cuts, Cuts):
            # The shares are then the same in every ordering, and are divided out in advance.
            ticks = cuts.running(self.term)
            ticks -= cuts.pick(self.term.before)
            gain = ticks.astype(np.float64)
            gain *= gain
            gain *= cuts.pick(self._factor)
            return gain
        return cuts.sum(self.term, LEFT) ** 2 / (cuts.share[LEFT] * cuts.share[RIGHT])

    @cached_property
    def _factor(self) -> Floats:
        n_left, n_right = self.batch.counts
        return self.batch.spread((self.term.worth * self.batch.sizes) ** 2) / (n_left * n_right)
