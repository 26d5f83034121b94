"""The best threshold of each node in a sparse matrix, which is never made dense as a whole.

Each pair of a node and a feature is scanned over its stored entries alone, with its zeros as one
run whose sums are the node's less those of the entries. That finds the feature that wins each node.
"""

from functools import cached_property

import numpy as np

from treeviz.cart.batch import LEFT, Batch, Term
from treeviz.cart.criteria import AbsoluteError
from treeviz.cart.cuts import Candidates, Cuts
from treeviz.cart.judge import Judge, Offer
from treeviz.core.arrays import Array, Floats, Ints


class SparseThresholds:
    """Keeps the entries that are not zero sorted by node, feature and value."""

    def __init__(self, root: Batch) -> None:
        entries = root.data.x[root.rows].tocoo()
        entries.eliminate_zeros()
        # Medians have no sums to subtract, and missing values need both sides.
        plain = ~root.data.has_missing
        self.others = np.flatnonzero(~plain)
        kept = np.flatnonzero(plain[entries.col])
        kept = kept[np.lexsort((entries.data[kept], entries.col[kept]))]
        self.row, self.x = root.rows[entries.row[kept]], entries.data[kept]
        self.feature = entries.col[kept].astype(np.intp)

    def follow(self, side: Array, n_left: int, n_right: int) -> None:
        sides = side.take(self.row)
        kept = np.concatenate([np.flatnonzero(sides == s) for s in (0, 1)])
        self.row, self.feature, self.x = (a.take(kept) for a in (self.row, self.feature, self.x))

    def offer(self, judge: Judge) -> Offer:
        batch = judge.batch
        if judge.settings.criterion is AbsoluteError:
            dense = np.union1d(self.others, self.feature)
            best = _offer_of(judge, np.zeros(len(batch), np.intp))
        else:
            dense, best = self.others, _offer_of(judge, self._winners(judge))
        for feature in dense.tolist():
            best = judge.choose([best, _offer_of(judge, np.full(len(batch), feature))])
        return best

    def _winners(self, judge: Judge) -> Ints:
        batch, winner = judge.batch, np.zeros(len(judge.batch), np.intp)
        if len(self.row):
            cuts = EntryCuts(batch, self.row, self.feature, self.x)
            score, best = judge.score(cuts), np.full(len(batch), -np.inf)
            score[cuts.takes_all] = -np.inf
            np.maximum.at(best, cuts.node, score)
            tied = np.flatnonzero(score >= (best - judge.noise).take(cuts.node))
            nodes, first = np.unique(cuts.node[tied], return_index=True)
            winner[nodes] = self.feature[cuts.entry[tied[first]]]
        return winner


class EntryCuts(Candidates):
    """A cut beside each run of stored values, on the side that faces zero.

    So the entries beyond it are all of one side: the left if they are negative, else the right.
    """

    def __init__(self, batch: Batch, row: Ints, feature: Ints, x: Floats) -> None:
        self.batch, self.row = batch, row
        node = batch.by_row(batch.node).take(row)
        is_negative = x < 0
        is_first = _changes(node) | _changes(feature) | _changes(is_negative)
        runs, groups = np.flatnonzero(is_first | _changes(x)), np.flatnonzero(is_first)
        group = is_first.take(runs).astype(np.intp).cumsum() - 1
        run_ends, group_ends = (np.append(starts[1:], len(x)) for starts in (runs, groups))
        self.entry, self.node = runs, node.take(runs)
        self._is_left = is_negative.take(runs)
        self._low = np.where(self._is_left, groups.take(group), runs)
        self._high = np.where(self._is_left, run_ends, group_ends.take(group))
        self.takes_all = self._high - self._low == self._sizes
        """Whether nothing lies on the side of zero, so that the cut divides nothing."""

    def pick(self, by_slot: Array) -> Array:
        return by_slot.take(self.batch.starts).take(self.node)

    def count(self, side: int) -> Ints:
        beyond = self._high - self._low
        return np.where(self._is_left == (side == LEFT), beyond, self._sizes - beyond)

    def running(self, term: Term) -> Array:
        sums = np.append(0, term.ticks.take(self.row)).cumsum()
        beyond = sums.take(self._high) - sums.take(self._low)
        return np.where(
            self._is_left, self.pick(term.before) + beyond, self.pick(term.through) - beyond
        )

    @cached_property
    def _sizes(self) -> Ints:
        return self.batch.sizes.take(self.node)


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
