"""Weighted medians: of whole nodes, and of both sides of every cut in O(n log n)."""

import numpy as np

from treeviz.cart.batch import TICK, Batch
from treeviz.core.arrays import Array, Bools, Floats, Ints


def medians(batch: Batch, y: Floats) -> Floats:
    """Each node's weighted median: the midpoint of two targets where exactly half lies below."""
    order = np.lexsort((y, batch.node))
    shares = batch.shares
    running = shares.ticks.take(batch.rows.take(order)).cumsum()
    excess = ((running - shares.before) - (shares.through - running)) * TICK
    below, up_to = (batch.sum((excess < edge).astype(np.intp)) for edge in (-1e-12, 1e-12))
    low, high = y[order[batch.starts + below]], y[order[batch.starts + up_to]]
    return low + (high - low) / 2


class Ranked:
    """The targets of a batch, with each row's rank among those of its node."""

    def __init__(self, batch: Batch, y: Floats) -> None:
        self.order = np.lexsort((y, batch.node))
        """The slots by node and target."""
        rank = np.empty(len(y), np.int32)
        rank[self.order] = batch.counts[0] - 1
        self.rank = batch.by_row(rank)
        self.n_bits = int(batch.sizes.max() - 1).bit_length()
        term = batch.term(y)
        self.moment, self.weight = term.ticks, batch.shares.ticks
        self.unit = np.asarray(term.unit)
        self.y = batch.by_row(y * (TICK / self.unit))
        """Scaled so that, times `weight`, it is `moment`."""

    def deviations(self, batch: Batch, chosen: Bools) -> Floats:
        """(choices, nodes): the weighted distance of the `chosen` slots from their median.

        The rows of each node of the batch have to be in the order of their targets.
        """
        weight, y = chosen * self.weight.take(batch.rows), self.y.take(batch.rows)
        totals = np.add.reduceat(weight, batch.starts, axis=1)
        halfway = (totals.cumsum(axis=1) - totals // 2).repeat(batch.sizes, axis=1)
        below = np.add.reduceat(weight.cumsum(axis=1) - halfway < 0, batch.starts, axis=1)
        median = y.take(batch.starts + below).repeat(batch.sizes, axis=1)
        distances = (weight * np.abs(y - median)).astype(np.int64)
        return np.add.reduceat(distances, batch.starts, axis=1)


def range_deviations(target: Ranked, rows: Ints, low: Ints, high: Ints) -> Floats:
    """For each range `rows[low:high]`, the weighted distance of its targets from their median.

    All ranges look for their median together, one bit of its rank at a time, as in a wavelet
    matrix. Moving the rows whose rank has that bit clear to the front keeps each range's lower
    half in one piece and its upper half in another. The range follows the one with the median.
    """
    rank, weight, moment = (a.take(rows) for a in (target.rank, target.weight, target.moment))
    # What lies at or above the median, less what lies below it.
    net_weight, net_moment = _between(weight, low, high), _between(moment, low, high)
    for bit in reversed(range(target.n_bits)):
        lower = (rank >> bit) & 1 == 0
        n_lower = _running(lower)
        moved = np.concatenate([np.flatnonzero(lower), np.flatnonzero(~lower)])
        rows, rank, weight, moment = (a.take(moved) for a in (rows, rank, weight, moment))
        lower_low, lower_high = n_lower.take(low), n_lower.take(high)
        passed = 2 * _between(weight[: n_lower[-1]], lower_low, lower_high)
        up = (passed < net_weight).astype(np.int64)
        net_weight -= up * passed
        net_moment -= up * 2 * _between(moment[: n_lower[-1]], lower_low, lower_high)
        low = lower_low + up * (n_lower[-1] + low - 2 * lower_low)
        high = lower_high + up * (n_lower[-1] + high - 2 * lower_high)
    return net_moment - net_weight * target.y.take(rows.take(low, mode="clip"))


def _running(values: Array) -> Array:
    sums = np.zeros(len(values) + 1, np.int64)
    sums[1:] = values
    return np.cumsum(sums, out=sums)


def _between(values: Array, low: Ints, high: Ints) -> Array:
    sums = _running(values)
    return sums.take(high) - sums.take(low)
