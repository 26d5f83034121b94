"""Weighted medians: of whole nodes, and of both sides of every cut in O(n log n)."""

import numpy as np

from treeviz.cart.batch import LEFT, TICK, Batch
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
        rank[self.order] = batch.counts[LEFT] - 1
        self.rank = batch.by_row(rank)
        self.n_bits = int(batch.sizes.max() - 1).bit_length()
        term = batch.term(y)
        self.moment, self.unit = term.ticks, np.asarray(term.unit)
        """Weight times target, in ticks by row, and by slot the worth of a tick."""
        self.weight = None if batch.row_weights is None else batch.shares.ticks

    def deviations(self, batch: Batch, chosen: Bools) -> Floats:
        """(choices, nodes): the weighted distance of the `chosen` slots from their median.

        The rows of each node of the batch have to be in the order of their targets.
        """
        each = 1 if self.weight is None else self.weight.take(batch.rows)
        weight, y = chosen * each, self.moment.take(batch.rows) / each
        totals = np.add.reduceat(weight, batch.starts, axis=1)
        halfway = (totals.cumsum(axis=1) - totals // 2).repeat(batch.sizes, axis=1)
        below = np.add.reduceat(weight.cumsum(axis=1) - halfway < 0, batch.starts, axis=1)
        median = y.take(batch.starts + below).repeat(batch.sizes, axis=1)
        distances = (weight * np.abs(y - median)).astype(np.int64)
        return np.add.reduceat(distances, batch.starts, axis=1)


def range_deviations(target: Ranked, rows: Ints, ranges: list[tuple[Ints, Ints]]) -> list[Floats]:
    """For ranges `rows[low:high]`, the weighted distance of their targets from their median.

    All ranges look for their median together, one bit of its rank at a time, as in a wavelet
    matrix. Moving the rows whose rank has that bit clear to the front keeps each range's lower
    half in one piece and its upper half in another. The range follows the one with the median.
    """
    rank, moment = target.rank.take(rows), target.moment.take(rows)
    weight = None if target.weight is None else target.weight.take(rows)
    sums = _Sums(weight, moment, len(rows))
    searches = [_Search(low, high, *sums.between(low, high)) for low, high in ranges]
    for bit in reversed(range(target.n_bits)):
        is_lower = rank & (1 << bit) == 0
        moved = np.concatenate([np.flatnonzero(is_lower), np.flatnonzero(~is_lower)])
        rank, moment = rank.take(moved), moment.take(moved)
        weight = None if weight is None else weight.take(moved)
        n_lower = _running(is_lower)
        sums = _Sums(weight, moment, n_lower.item(-1))
        for search in searches:
            search.descend(n_lower, sums)
    y = moment / (1 if weight is None else weight)
    return [s.moment - s.weight * y.take(s.low, mode="clip") for s in searches]


class _Sums:
    """Sums of weight and of weight times target, over ranges of the first `n` rows."""

    def __init__(self, weight: Array | None, moment: Array, n: int) -> None:
        self.weight = None if weight is None else _running(weight[:n])
        self.moment = _running(moment[:n])

    def between(self, low: Ints, high: Ints) -> tuple[Array, Array]:
        weight = high - low if self.weight is None else self.weight[high] - self.weight[low]
        return weight, self.moment[high] - self.moment[low]


class _Search:
    """Ranges that hold a median each. The sums are of what lies above it less what lies below."""

    def __init__(self, low: Ints, high: Ints, weight: Array, moment: Array) -> None:
        self.low, self.high, self.weight, self.moment = low, high, weight, moment

    def descend(self, n_lower: Ints, lower: _Sums) -> None:
        low, high = n_lower[self.low], n_lower[self.high]
        weight, moment = lower.between(low, high)
        weight += weight
        goes_up = (weight < self.weight).astype(np.int64)
        self.weight -= goes_up * weight
        self.moment -= 2 * goes_up * moment
        self.low = low + goes_up * (self.low + n_lower[-1] - 2 * low)
        self.high = high + goes_up * (self.high + n_lower[-1] - 2 * high)


def _running(values: Array) -> Array:
    sums = np.empty(len(values) + 1, np.int64)
    sums[0], sums[1:] = 0, values
    return np.cumsum(sums, out=sums)
