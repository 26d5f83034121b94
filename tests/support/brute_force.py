"""CART from its definition, slowly: the oracle for the builder and for `splits`."""

from itertools import combinations

import numpy as np
import pandas as pd

CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "poisson"]


def impurity(criterion, y, w):
    """Of rows with the targets y (rows, outputs) and the weights w."""
    return np.mean([_impurity(criterion, column, w / w.sum()) for column in y.T])


def _impurity(criterion, y, p):
    if criterion in ("gini", "entropy"):
        shares = np.array([p[y == label].sum() for label in set(y)])
        return 1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)
    if criterion == "absolute_error":
        return (np.abs(y[:, None] - y) @ p).min()
    if criterion == "poisson":
        return p[y > 0] @ (y[y > 0] * np.log(y[y > 0] / (p @ y)))
    return p @ (y - p @ y) ** 2


def gain(criterion, y, w, left):
    after = sum(w[side].sum() * impurity(criterion, y[side], w[side]) for side in (left, ~left))
    return impurity(criterion, y, w) - after / w.sum()


def divisions(x, is_category):
    """Every way in which one feature's values can send rows left, in the order of the tie rule."""
    missing = np.isnan(x)
    if is_category:
        code = np.where(missing, np.inf, x)
        first, *others = np.unique(code)
        subsets = (c for n in range(len(others)) for c in combinations(others, n))
        return [np.isin(code, [first, *subset]) for subset in subsets]
    lefts = [x <= value for value in np.unique(x[~missing])]
    lefts += [left | missing for left in lefts] if missing.any() else []
    return [left for left in lefts if not left.all()]


def is_allowed(criterion, y, w, left, least_rows=1, least_weight=0.0):
    return all(
        side.sum() >= least_rows
        and w[side].sum() >= least_weight - 1e-9
        and (criterion != "poisson" or (y[side].any(axis=0) == y.any(axis=0)).all())
        for side in (left, ~left)
    )


def problem(seed, criterion, *, n=40, missing=True, categories=True):
    """X, y and weights that are full of ties, with a mix of traits that the seed picks."""
    rng = np.random.default_rng(seed)
    columns = {
        "smooth": rng.normal(size=n).astype(np.float32),
        "coarse": rng.integers(-2, 3, n),
        "flat": np.ones(n),
        "rare": rng.integers(-9, 9, n) * (rng.random(n) < 0.3),
    }
    X = pd.DataFrame(columns, dtype=float).iloc[:, rng.permutation(4)]
    if categories:
        X.insert(rng.integers(5), "kind", rng.choice(list("abcde"), n))
    if missing and rng.random() < 0.6:
        X = X.mask(rng.random(X.shape) < rng.choice([0, 0.2], X.shape[1]))
    shape = (n, rng.choice([1, 1, 2]))
    y = rng.integers(0, rng.choice([2, 3, 6]), shape)
    if criterion not in ("gini", "entropy") and rng.random() < 0.5:
        y = y * rng.random(shape)
    weights = [np.ones(n), rng.integers(0, 4, n) * 1.0, rng.random(n) + 0.01]
    return X, y, weights[rng.integers(3)]
