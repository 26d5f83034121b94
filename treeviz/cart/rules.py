"""From the rows that went left and right to the condition that sends them there."""

from typing import Any

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.core.arrays import Array, Bools, Floats, Ints
from treeviz.core.conditions import float32_step
from treeviz.core.schema import Schema


def values_of(batch: Batch, feature: Ints) -> Floats:
    """By slot, the row's value of its node's own feature."""
    return batch.data.x[batch.rows, batch.spread(feature)]


def conditions(children: Batch, feature: Ints, n_categories: Ints) -> dict[str, Any]:
    """What tells the left children of a batch from the right ones, as columns of the node table."""
    x = values_of(children, np.tile(feature, 2))
    n_left, n_right = children.sizes.reshape(2, -1)
    left_lacks, right_lacks = np.logical_or.reduceat(np.isnan(x), children.starts).reshape(2, -1)
    # What training did not meet at a node follows the majority of its rows.
    missing_left = left_lacks | (~right_lacks & (n_left > n_right))
    n_splits, middle = len(feature), children.ends[len(feature) - 1]
    below = np.fmax.reduceat(x[:middle], children.starts[:n_splits])
    above = np.fmin.reduceat(x, children.starts[n_splits:])
    category_left = np.full(n_splits, None)
    for j in np.unique(feature[n_categories[feature] > 0]):
        chosen = feature == j
        below[chosen] = np.nan
        masks = _masks(children, x, chosen, n_categories[j], n_left > n_right)
        category_left[chosen] = np.fromiter(masks, object, len(masks))
    return {
        "below": below,
        "above": above,
        "missing_left": missing_left,
        "category_left": category_left,
    }


def category_counts(schema: Schema) -> Ints:
    """Each feature's number of categories: 0 for a number."""
    return np.array([len(feature.categories) for feature in schema.features])


@np.errstate(all="ignore")
def midpoints(below: Floats, above: Floats) -> Floats:
    """Thresholds in [below, above): infinite if only missing values lie above.

    >>> midpoints(np.array([0.1, 1.0]), np.array([0.2, np.nan])).tolist()
    [0.15, inf]
    """
    middle = below / 2 + above / 2
    # The sum may be off in its last digit, which would print. 15 digits are always right.
    decimals = 14 - np.floor(np.log10(np.maximum(np.abs(below), np.abs(above))))
    scale = _POWERS_OF_TEN.take(np.nan_to_num(decimals).astype(np.intp), mode="clip")
    rounded = np.rint(middle * scale) / scale + 0.0
    for i in np.flatnonzero((decimals < 0) | (decimals > 22)):
        rounded[i] = float(f"{middle[i]:.15g}")
    middle = np.where(middle < above, middle, below)
    threshold = np.where((below <= rounded) & (rounded < above), rounded, middle)
    return np.where(np.isnan(above) & ~np.isnan(below), np.inf, threshold)


def slacks(threshold: Floats, below: Floats, above: Floats) -> Floats:
    """How far from each threshold a shorter number may be printed."""
    return np.fmin(float32_step(threshold), above / 4 - below / 4)


_POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])
"""All that float64 holds exactly."""


def _masks(children: Batch, x: Floats, chosen: Bools, n_categories: int, others: Bools) -> Array:
    """For the chosen splits, whether each category goes left, and then an unseen label."""
    masks = others[chosen, None].repeat(n_categories + 1, axis=1)
    slots = np.flatnonzero(children.spread(np.tile(chosen, 2)) & ~np.isnan(x))
    child = children.node.take(slots)
    split = np.tile(chosen.cumsum() - 1, 2).take(child)
    masks[split, x.take(slots).astype(np.intp)] = child < len(chosen)
    return masks
