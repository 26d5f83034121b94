"""The best threshold of each node in a sparse matrix, which is never made dense as a whole.

Each pair of a node and a feature is scanned over its stored entries alone, with its zeros as one
run whose sums are the node's less those of the entries. That finds the feature that wins each node.
"""

import numpy as np

from treeviz.cart.batch import RIGHT, Batch, Term
from treeviz.cart.criteria import AbsoluteError
from treeviz.cart.cuts import Candidates, Cuts
from treeviz.cart.judge import Judge, Offer
from treeviz.core.arrays import Array, Floats, Ints


class SparseThresholds:
    """Keeps the entries that are not zero sorted by node, feature and value."""

    def __init__(self, root: Batch) -> None:
        entries = root.data.x[root.rows].tocoo()
        entries.eliminate_zeros()
        self.with_missing = np.flatnonzero(root.data.has_missing)
        kept = np.flatnonzero(~root.data.has_missing.take(entries.col))
        kept = kept.take(entries.data.take(kept).argsort())
        # Narrow integers get NumPy's radix sort.
        feature = entries.col.astype(np.min_scalar_type(entries.shape[1]))
        kept = kept.take(feature.take(kept).argsort(kind="stable"))
        self.row = root.rows.take(entries.row.take(kept))
        self.feature, self.x = feature.take(kept), entries.data.take(kept)

    def follow(self, side: Array, n_left: int, n_right: int) -> None:
        sides = side.take(self.row)
        kept = np.concatenate([np.flatnonzero(sides == s) for s in (0, 1)])
        self.row, self.feature, self.x = (a.take(kept) for a in (self.row, self.feature, self.x))

    def offer(self, judge: Judge) -> Offer:
        batch = judge.batch
        # Medians have no sums to subtract, and missing values need both sides: those go dense.
        if judge.settings.criterion is AbsoluteError:
            dense = np.union1d(self.with_missing, self.feature)
            best = _offer_of(judge, np.zeros(len(batch), np.intp))
        else:
            dense, best = self.with_missing, _offer_of(judge, self._winners(judge))
        for feature in dense.tolist():
            best = judge.choose([best, _offer_of(judge, np.full(len(batch), feature))])
        return best

    def _winners(self, judge: Judge) -> Ints:
        batch, winner = judge.batch, np.zeros(len(judge.batch), np.intp)
        if len(self.row):
            cuts = EntryCuts(batch, self.row, self.feature, self.x)
            score, n_cuts = judge.score(cuts), cuts.n_cuts
            score[cuts.count(RIGHT) == 0] = -np.inf
            starts = (n_cuts.cumsum() - n_cuts)[has_cuts := n_cuts > 0]
            floor = np.maximum.reduceat(score, starts) - judge.noise[has_cuts]
            tied = np.flatnonzero(score >= floor.repeat(n_cuts[has_cuts]))
            winner[has_cuts] = self.feature[cuts.entry[tied[tied.searchsorted(starts)]]]
        return winner


class EntryCuts(Candidates):
    """A cut beside each run of stored values, on the side that faces zero.

    Left stands for the entries beyond it, away from zero: a gain is the same either way round.
    """

    def __init__(self, batch: Batch, row: Ints, feature: Ints, x: Floats) -> None:
        self.batch, self.row = batch, row
        node = batch.by_row(batch.node.astype(np.int32)).take(row)
        is_first = _changes(node) | _changes(feature) | _changes(x < 0)
        self.entry = runs = np.flatnonzero(is_first | _changes(x))
        firsts = np.flatnonzero(is_first.take(runs))
        edges, lengths = np.append(runs, len(x)), np.diff(firsts, append=len(runs))
        self._low, self._high = runs.copy(), edges.take(firsts + lengths).repeat(lengths)
        if len(negative := np.flatnonzero(x.take(runs) < 0)):
            self._low[negative] = runs.take(firsts).repeat(lengths).take(negative)
            self._high[negative] = edges.take(negative + 1)
        self.n_cuts = np.diff(
            runs.searchsorted(node.searchsorted(np.arange(len(batch) + 1, dtype=np.int32)))
        )
        """By node."""
        beyond = self._high - self._low
        self._counts = beyond, batch.sizes.repeat(self.n_cuts) - beyond

    def pick(self, by_slot: Array) -> Array:
        return by_slot.take(self.batch.starts).repeat(self.n_cuts)

    def count(self, side: int) -> Ints:
        return self._counts[side]

    def running(self, term: Term) -> Array:
        sums = np.append(0, term.ticks.take(self.row)).cumsum()
        return sums.take(self._high) - sums.take(self._low) + self.pick(term.before)


def _offer_of(judge: Judge, feature: Ints) -> Offer:
    """Each node's best threshold of one feature of its own, whose values are made dense."""
    batch = judge.batch
    x = batch.data.x[batch.rows, batch.spread(feature)]
    offers = []
    for missing in (np.inf, -np.inf)[: 1 + np.isnan(x).any()]:
        key = np.nan_to_num(x, nan=missing)
        order = np.lexsort((key, batch.node))
        cuts = Cuts(batch, batch.rows.take(order)[None], np.roll(_changes(key[order]), -1)[None])
        offers.append(judge.best_cut(cuts, feature))
    return judge.choose(offers)


def _changes(values: Array) -> Array:
    """Whether each value differs from the one before."""
    return np.append(True, values[1:] != values[:-1])
