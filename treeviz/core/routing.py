"""Sending rows down a node table. This is the only place that decides which way a row goes."""

from functools import cached_property

import numpy as np

from treeviz.core.arrays import Array, Floats, Ints
from treeviz.core.dataset import Dataset
from treeviz.core.nodes import NodeTable

_BLOCK_ROWS = 8192
"""Rows go down in blocks that stay in the processor's cache."""


def route(nodes: NodeTable, data: Dataset) -> Ints:
    """The position of the leaf that each row reaches."""
    leaf = np.zeros(len(data), np.intp)
    if len(nodes) == 1:
        return leaf
    if isinstance(data.x, np.ndarray):
        used, feature = None, np.maximum(nodes.feature, 0)
    else:
        used, feature = np.unique(np.maximum(nodes.feature, 0), return_inverse=True)
    router = _Router(nodes, feature)
    for start in range(0, len(data), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        leaf[rows] = router.descend(data.x[rows] if used is None else data.dense(used, rows))
    return leaf


class _Router:
    """Takes a block of rows down one level at a time. A leaf is its own child."""

    def __init__(self, nodes: NodeTable, feature: Ints) -> None:
        self.nodes, self.feature = nodes, feature
        children = np.column_stack([nodes.left, nodes.right])
        self.children = np.where(
            nodes.is_leaf[:, None], np.arange(len(nodes))[:, None], children
        ).ravel()
        categorical = np.flatnonzero(np.isnan(nodes.bound) & ~nodes.is_leaf)
        sides = nodes.category_left[categorical]
        self.category_left = np.concatenate(list(sides)) if len(sides) else None
        self.first_category = np.full(len(nodes), -1)
        self.first_category[categorical] = np.cumsum([0, *map(len, sides)])[:-1]

    def descend(self, block: Floats) -> Ints:
        values = block.ravel()
        has_missing = bool(np.isnan(values.min()))
        leaf = np.empty(len(block), np.intp)
        start = np.arange(len(block)) * block.shape[1]
        at = np.zeros(len(block), np.intp)
        while len(at):
            # Setting finished rows aside costs as much as a step, so it is not done at each one.
            for _ in range(3):
                at = self._step(at, values.take(start + self.feature.take(at)), has_missing)
            done = self.nodes.is_leaf.take(at)
            if done.any():
                leaf[start[done] // block.shape[1]] = at[done]
                start, at = start[~done], at[~done]
        return leaf

    def _step(self, at: Ints, x: Floats, has_missing: bool) -> Ints:
        right = x > self.nodes.bound.take(at)
        if self.category_left is not None:
            first = self.first_category.take(at)
            rows = np.flatnonzero((first >= 0) & ~np.isnan(x))
            right[rows] = ~self.category_left[first[rows] + x[rows].astype(np.intp)]
        if has_missing:
            rows = np.flatnonzero(np.isnan(x))
            right[rows] = ~self.nodes.missing_left[at[rows]]
        return self.children.take(2 * at + right)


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
