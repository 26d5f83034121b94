"""The search for each node's best split, over all features."""

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.cart.categories import Categories
from treeviz.cart.judge import Judge, Offer
from treeviz.cart.sparse import SparseThresholds
from treeviz.cart.thresholds import Thresholds
from treeviz.core.arrays import Bools, Ints


class Search:
    """Holds the features sorted, from the root's rows down to those of the current level."""

    def __init__(self, root: Batch, n_categories: Ints) -> None:
        data = root.data
        self.finders: list[Thresholds | Categories | SparseThresholds] = []
        if not isinstance(data.x, np.ndarray):
            self.finders.append(SparseThresholds(root))
            return
        if len(numeric := np.flatnonzero(n_categories == 0)):
            self.finders.append(Thresholds(root, numeric))
        for j in np.flatnonzero(n_categories).tolist():
            self.finders.append(Categories(root, j, data.column(j)))

    def best(self, judge: Judge) -> Offer:
        return judge.choose([finder.offer(judge) for finder in self.finders])

    def follow(self, children: Batch, goes_left: Bools) -> None:
        """Move on to the children that are still open."""
        n_left = int(children.sizes @ goes_left.take(children.rows.take(children.starts)))
        side = np.full(len(goes_left), 2, np.uint8)
        side[children.rows[:n_left]], side[children.rows[n_left:]] = 0, 1
        for finder in self.finders:
            finder.follow(side, n_left, len(children.rows) - n_left)
