"""Sending rows down a node table. This is the only place that decides which way a row goes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from treeviz.core.arrays import Array, Bools, Floats, Ints
from treeviz.core.dataset import Dataset
from treeviz.core.nodes import NodeTable

_WALKERS = 16384
"""So many pairs of a row and a tree go down together, which keeps them in the processor's cache."""
_BLOCK_CELLS = 1 << 21
"""The most numbers that a block of rows takes up, going in or coming out."""


def route(nodes: NodeTable, data: Dataset) -> Ints:
    """The position of the leaf that each row reaches."""
    return np.hstack(list(Router(nodes).blocks(data)))[0]


def goes_left(nodes: NodeTable, at: Ints | int, x: Floats | float) -> Bools:
    """One step: whether each value of a split's own feature goes left there. They broadcast."""
    splits, values = np.broadcast_arrays(at, x)
    return ~Router(nodes).goes_right(splits.ravel(), values.ravel()).reshape(values.shape)


class Router:
    """Takes rows down from every root of a table, a level at a time. A leaf is its own child."""

    def __init__(self, nodes: NodeTable) -> None:
        self.nodes = nodes
        self.feature = np.maximum(nodes.feature, 0)
        children = np.column_stack([nodes.left, nodes.right])
        self.children = np.where(
            nodes.is_leaf[:, None], np.arange(len(nodes))[:, None], children
        ).ravel()
        categorical = np.flatnonzero(np.isnan(nodes.bound) & ~nodes.is_leaf)
        sides = nodes.category_left[categorical]
        self.category_left = np.concatenate(list(sides)) if len(sides) else None
        self.first_category = np.full(len(nodes), -1)
        self.first_category[categorical] = np.cumsum([0, *map(len, sides)])[:-1]

    def blocks(self, data: Dataset, width: int = 1) -> Iterator[Ints]:
        """The leaves (roots, rows) of one block of rows after another.

        `width` is how many numbers the caller will hold for each leaf.
        """
        roots = self.nodes.roots
        used, feature = None, self.feature
        if not isinstance(data.x, np.ndarray):
            used, feature = np.unique(feature, return_inverse=True)
        n_columns = data.x.shape[1] if used is None else len(used)
        n_rows = int(np.clip(_BLOCK_CELLS // max(n_columns, width * len(roots)), 1, _WALKERS // 2))
        for start in range(0, len(data), n_rows):
            rows = slice(start, start + n_rows)
            block = np.ascontiguousarray(data.x[rows] if used is None else data.dense(used, rows))
            has_missing, step = bool(np.isnan(block.min())), _WALKERS // len(block)
            groups = (roots[k : k + step] for k in range(0, len(roots), step))
            yield np.vstack([self._descend(block, some, feature, has_missing) for some in groups])

    def _descend(self, block: Floats, roots: Ints, feature: Ints, has_missing: bool) -> Ints:
        values = block.ravel()
        start = np.tile(np.arange(len(block)) * block.shape[1], len(roots))
        at = np.repeat(roots, len(block))
        leaf, walker = np.empty_like(at), np.arange(len(at))
        while len(at):
            # Setting finished rows aside costs as much as a step, so it is not done at each one.
            for _ in range(3):
                right = self.goes_right(at, values.take(start + feature.take(at)), has_missing)
                at = self.children.take(2 * at + right)
            leaf[walker] = at
            going = np.flatnonzero(~self.nodes.is_leaf.take(at))
            walker, start, at = walker.take(going), start.take(going), at.take(going)
        return leaf.reshape(len(roots), -1)

    def goes_right(self, at: Ints, x: Floats, has_missing: bool = True) -> Bools:
        """One step: the side that each value takes at the split beside it. Both are flat."""
        right = x > self.nodes.bound.take(at)
        if self.category_left is not None:
            first = self.first_category.take(at)
            rows = np.flatnonzero((first >= 0) & ~np.isnan(x))
            right[rows] = ~self.category_left[first[rows] + x[rows].astype(np.intp)]
        if has_missing:
            rows = np.flatnonzero(np.isnan(x))
            right[rows] = ~self.nodes.missing_left[at[rows]]
        return right


class Placement:
    """Where the rows of a dataset fall in a tree."""

    def __init__(self, nodes: NodeTable, data: Dataset) -> None:
        self.nodes = nodes
        self.leaf = route(nodes, data)

    def rows(self, at: int) -> Ints:
        """The rows that pass through a node, grouped by leaf."""
        order, starts = self._by_visit
        first = self.nodes.visit[at]
        return order[starts[first] : starts[first + 2 * self.nodes.n_leaves[at] - 1]]

    def totals(self, per_row: Array | None = None) -> Array:
        """For each node, the sum of `per_row` over its rows, or else their number."""
        return self.nodes.sum_up(np.bincount(self.leaf, per_row, len(self.nodes)))

    def class_totals(self, codes: Array, n_classes: int, weight: Floats | None = None) -> Array:
        """(nodes, classes): the number, or the weight, of each class's rows."""
        cells = self.leaf * n_classes + codes.astype(np.intp)
        sums = np.bincount(cells, weight, len(self.nodes) * n_classes)
        return self.nodes.sum_up(sums.reshape(len(self.nodes), n_classes))

    @cached_property
    def _by_visit(self) -> tuple[Ints, Ints]:
        """Rows sorted by their leaf's place in preorder, which makes each node's rows one slice."""
        # Narrow integers get NumPy's radix sort.
        visit = self.nodes.visit.astype(np.min_scalar_type(len(self.nodes)))[self.leaf]
        sizes = np.bincount(visit, minlength=len(self.nodes))
        return np.argsort(visit, kind="stable"), np.concatenate([[0], np.cumsum(sizes)])
