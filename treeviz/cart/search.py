"""The search for each node's best split, over all features."""

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.cart.categories import Categories
from treeviz.cart.judge import Judge, Offer
from treeviz.cart.sparse import sparse_offer
from treeviz.cart.thresholds import Thresholds
from treeviz.core.arrays import Bools, Ints


class Search:
    """Holds the features sorted, from the root's rows down to those of the current level."""

    def __init__(self, root: Batch, n_categories: Ints) -> None:
        data = root.data
        self.finders: list[Thresholds | Categories] = []
        if not isinstance(data.x, np.ndarray):
            return
        if len(numeric := np.flatnonzero(n_categories == 0)):
            columns = ((j, data.column(j)[root.rows]) for j in numeric.tolist())
            n_lanes = len(numeric) + np.count_nonzero(data.has_missing[numeric])
            self.finders.append(Thresholds(root, columns, int(n_lanes)))
        for j in np.flatnonzero(n_categories).tolist():
            self.finders.append(Categories(root, j, data.column(j)[root.rows]))

    def best(self, judge: Judge) -> Offer:
        if not self.finders:
            return sparse_offer(judge)
        return judge.choose([finder.offer(judge) for finder in self.finders])

    def follow(self, parents: Batch, children: Batch, goes_left: Bools) -> None:
        """Move on from one level to those of its children that are still open."""
        side = np.empty(len(goes_left), np.uint8)
        side[parents.rows] = 2
        side[children.rows] = goes_right = ~goes_left.take(children.rows)
        n_right = int(np.count_nonzero(goes_right))
        for finder in self.finders:
            finder.lanes.follow(side, len(goes_right) - n_right, n_right)
