"""The best subset of a feature's categories in each node. Missing counts as one more category."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from treeviz.cart.batch import LEFT, TICK, Batch, Term
from treeviz.cart.classes import Classes, Formula
from treeviz.cart.criteria import AbsoluteError, Poisson
from treeviz.cart.cuts import Candidates, Cuts
from treeviz.cart.judge import Judge, Offer
from treeviz.cart.lanes import Lanes, pack, unpack
from treeviz.cart.medians import Ranked
from treeviz.core.arrays import Array, Bools, Floats, Ints

MAX_EXHAUSTIVE = 10
"""Where no ordering is sure to hold the best subset, all are tried up to this many categories."""
MAX_ORDERINGS = 8
"""Beyond that, the categories are ordered by each of this many classes or outputs in turn."""
_BLOCK = 2**18


class Categories:
    """Keeps a lane for one feature, in which each node's rows are grouped by category."""

    def __init__(self, batch: Batch, feature: int, x: Floats) -> None:
        x = x[batch.rows]
        code = np.nan_to_num(x, nan=np.fmax.reduce(x, initial=0) + 1).astype(np.int64)
        order = code.astype(np.min_scalar_type(code.max())).argsort(kind="stable")
        self.feature = feature
        self.lanes = Lanes(pack(batch.rows, code).take(order)[None], np.array([True]))
        self.follow = self.lanes.follow

    def groups(self, batch: Batch) -> "Groups":
        rows, ends = unpack(self.lanes.entries[0])
        ends[batch.ends - 1] = True
        lasts = np.flatnonzero(ends)
        return Groups(Batch(batch.data, rows, np.diff(lasts, prepend=-1)), batch.node.take(lasts))

    def offer(self, judge: Judge) -> Offer:
        groups, feature = self.groups(judge.batch), np.full(len(judge.batch), self.feature)
        most = most_exhaustive(judge)
        offers = [_best_subset(judge, groups, feature, most)] if most > 1 else []
        if not offers or (groups.counts > most).any():
            for order in groups.orderings(judge):
                offers.append(judge.best_cut(groups.cuts(judge.batch, order), feature))
                offers[-1].score[groups.counts <= most] = -np.inf
        return judge.choose(offers)


def _best_subset(judge: Judge, groups: "Groups", feature: Ints, most: int) -> Offer:
    """The best of all subsets, at the nodes that have at `most` so many categories."""
    score, left = np.full(len(feature), -np.inf), np.zeros(len(groups.node), bool)
    for k in range(2, most + 1):
        nodes, size = np.flatnonzero(groups.counts == k), _BLOCK >> k
        for some in (nodes[start : start + size] for start in range(0, len(nodes), size)):
            subsets = Subsets(judge.batch, groups, some, k)
            scores = judge.score(subsets)
            score[some] = scores.max(axis=0)
            best = (scores >= score[some] - judge.noise[some]).argmax(axis=0)
            left[subsets.members] = subsets.masks[best].T
    goes_left = groups.rows.by_row(groups.rows.spread(left))
    return Offer(score, feature, goes_left, np.zeros((4, len(score)), np.intp))


def is_ordered_exactly(judge: Judge) -> bool:
    """Whether the best subset is the start of the categories in the order of their means.

    That holds wherever there is one mean to go by (Fisher, 1958; Breiman and others, 1984).
    """
    has_one_value = len(judge.outputs) == 1 and judge.settings.n_classes <= 2
    return has_one_value and judge.settings.criterion is not AbsoluteError


def most_exhaustive(judge: Judge) -> int:
    """The number of categories up to which every subset is tried."""
    settings = judge.settings
    # If the best subset is refused, the next best need not follow the order.
    refuses = (
        settings.min_samples_leaf > 1 or settings.min_weight_leaf or settings.criterion is Poisson
    )
    return 1 if is_ordered_exactly(judge) and not refuses else MAX_EXHAUSTIVE


class Groups:
    """The rows of each category in each node, in the order of nodes and then of categories."""

    def __init__(self, rows: Batch, node: Ints) -> None:
        self.rows, self.node = rows, node
        self.counts = np.bincount(node)
        """Each node's number of categories."""
        self.firsts = self.counts.cumsum() - self.counts

    def orderings(self, judge: Judge) -> Iterator[Ints]:
        """The groups by node and then by their mean, their median, or their share of a class."""
        value = Judge(self.rows, judge.settings).value.reshape(len(self.node), -1)
        if judge.settings.n_classes == 2:
            value = value[:, 1::2]
        elif judge.settings.n_classes > 2:
            shares = judge.value.reshape(len(self.counts), -1)
            commonest = np.argsort(-shares, kind="stable")[:, :MAX_ORDERINGS]
            value = np.take_along_axis(value, commonest[self.node], axis=1)
        return (np.lexsort((key, self.node)) for key in value.T[:MAX_ORDERINGS])

    def cuts(self, batch: Batch, order: Ints) -> Cuts:
        """The cuts between the groups when they are laid out in this order."""
        sizes = self.rows.sizes.take(order)
        stops = sizes.cumsum()
        slots = (self.rows.ends.take(order) - stops).repeat(sizes) + np.arange(stops[-1])
        ends = np.zeros((1, len(slots)), bool)
        ends[0, stops - 1] = True
        return Cuts(batch, self.rows.rows.take(slots)[None], ends)


class Subsets(Candidates):
    """(subsets, nodes): every way to divide the categories of nodes that have k of them."""

    def __init__(self, batch: Batch, groups: Groups, nodes: Ints, k: int) -> None:
        self.batch, self.groups, self.nodes, self.masks = batch, groups.rows, nodes, _masks(k)
        self.members = groups.firsts[nodes] + np.arange(k)[:, None]
        """(k, nodes): each node's groups."""
        self._slot = batch.starts[nodes]
        sizes = self.groups.sizes[self.members].ravel()
        slots = (self.groups.ends[self.members].ravel() - sizes.cumsum()).repeat(sizes)
        self._cells = Batch(batch.data, self.groups.rows.take(slots + np.arange(len(slots))), sizes)

    def pick(self, by_slot: Array) -> Array:
        return by_slot.take(self._slot)

    def count(self, side: int) -> Ints:
        n_left = self._on_left(self._cells.sizes)
        return n_left if side == LEFT else self.batch.sizes[self.nodes] - n_left

    def running(self, term: Term) -> Array:
        totals = self._cells.sum(term.ticks.take(self._cells.rows))
        return self._on_left(totals) + self.pick(term.before)

    def over_classes(self, classes: Classes, formula: Formula, side: int) -> Floats:
        total = np.zeros((len(self.masks), len(self.nodes)))
        for cells in self._once(classes, self._class_shares):
            left = self._on_left(cells)
            ticks = left if side == LEFT else cells.reshape(self.members.shape).sum(axis=0) - left
            total += formula(ticks * TICK)
        return total

    def deviation(self, target: Ranked, side: int) -> Floats:
        chosen = np.zeros(len(self.batch), bool)
        chosen[self.nodes] = True
        by_target = Batch(self.batch.data, self.batch.rows[target.order], self.batch.sizes)
        part = by_target.only(chosen)
        category = self._cells.by_row(self._cells.spread(np.indices(self.members.shape)[0].ravel()))
        masks = self.masks if side == LEFT else ~self.masks
        blocks = np.array_split(masks, min(len(masks), 1 + len(masks) * len(part.rows) // _BLOCK))
        sums = [target.deviations(part, block[:, category[part.rows]]) for block in blocks]
        return np.concatenate(sums) * self.pick(target.unit)

    def _class_shares(self, classes: Classes) -> Array:
        """(classes that occur, cells): their shares of their nodes, in ticks."""
        cells = self._cells
        ticks = np.zeros((classes.n_classes, len(cells)), np.int64)
        place = classes.code.take(cells.rows) * np.intp(len(cells)) + cells.node
        np.add.at(ticks.ravel(), place, self.batch.shares.ticks.take(cells.rows))
        return ticks[ticks.any(axis=1)]

    def _on_left(self, by_cell: Array) -> Array:
        """Sums in the order of `masks`: each further category doubles the subsets so far."""
        cells = by_cell.reshape(self.members.shape)
        sums = np.empty((len(self.masks) + 1, len(self.nodes)), np.int64)
        sums[0] = cells[0]
        for i, cell in enumerate(cells[1:]):
            np.add(sums[: 1 << i], cell, out=sums[1 << i : 2 << i])
        return sums[:-1]


@cache
def _masks(k: int) -> Bools:
    """(subsets, k): who goes left. The first category always does, and never all of them."""
    return (2 * np.arange(2 ** (k - 1) - 1)[:, None] + 1) >> np.arange(k) & 1 == 1
