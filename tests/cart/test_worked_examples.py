"""Published results, to three decimals."""

import numpy as np
import pandas as pd
import pytest
from mlxtend.data import boston_housing_data
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.model_selection import train_test_split

import treeviz as tv


def about(expected):
    return pytest.approx(expected, abs=5.1e-4)


def tied(tree, node):
    found = tv.splits(tree, node=node)
    return {split.text() for split in (found.best, *found.ties)}


def test_seven_points():
    X, y = {"value": [30, 120, 150, 390, 400, 300, 500]}, [0, 0, 1, 0, 0, 1, 0]
    stump = tv.grow(X, y, max_depth=1)
    nodes, candidates = stump.to_frame(), tv.splits(stump).to_frame()
    assert nodes.threshold[0] == 345
    assert nodes.n_rows.tolist() == [7, 4, 3]
    assert nodes.impurity.tolist() == about([0.408, 0.5, 0])
    assert len(candidates) == 6
    assert candidates.query("on_boundary").threshold.tolist() == [135, 345]
    assert candidates.query("on_boundary").impurity.tolist() == about([0.343, 0.286])


def test_iris():
    tree = tv.grow(*load_iris(return_X_y=True, as_frame=True))
    assert tree.nodes.impurity[0] == about(0.667)
    assert tied(tree, 0) == {"petal length (cm) ≤ 2.45", "petal width (cm) ≤ 0.8"}
    assert set(tree.to_frame().query("is_leaf").impurity) == {0}


def test_boston():
    X, y = boston_housing_data()
    names = "CRIM ZN INDUS CHAS NOX RM AGE DIS RAD TAX PTRATIO B LSTAT"
    X, _, y, _ = train_test_split(
        pd.DataFrame(X, columns=names.split()), y, test_size=0.2, random_state=42
    )
    tree = tv.grow(X, y, max_leaf_nodes=10)
    nodes = tree.to_frame().set_index("node")
    for node, (feature, threshold, *numbers) in enumerate(
        [
            ("RM", 6.941, 86.873, 404, 22.797, 1, 2),
            ("LSTAT", 14.4, 40.321, 337, 19.947, 3, 4),
            ("RM", 7.437, 74.684, 67, 37.131, 5, 6),
            ("DIS", 1.385, 25.693, 203, 23.325, 7, 8),
            ("CRIM", 6.926, 19.005, 134, 14.829, 11, 12),
            ("LSTAT", 15.765, 38.306, 41, 32.363, 13, 14),
            ("PTRATIO", 19.65, 39.671, 26, 44.65, 15, 16),
            ("CRIM", 10.109, 91.577, 4, 44.475, 17, 18),
            ("RM", 6.543, 15.197, 199, 22.899, 9, 10),
        ]
    ):
        found = tv.splits(tree, node=node)
        winners = {split.name: split.threshold for split in (found.best, *found.ties)}
        assert winners[feature] == about(threshold)
        assert bool(found.ties) == (node in (5, 6, 7))
        columns = ["impurity", "n_rows", "prediction", "left", "right"]
        assert nodes.loc[node, columns].tolist() == about(numbers)
    assert "RAD ≤ 16" in tied(tree, 6)
    leaves = nodes.query("is_leaf").sort_values("prediction")
    assert leaves.n_rows.tolist() == [58, 2, 76, 156, 1, 43, 1, 39, 25, 3]
    means = [11.903, 14.1, 17.062, 21.632, 21.9, 27.498, 27.9, 33.3, 45.56, 50]
    assert leaves.prediction.tolist() == about(means)
    assert tv.grow(X, y, criterion="mae", max_depth=1).to_frame().condition[0] == "RM ≤ 6.797"


def test_breast_cancer():
    tree = tv.grow(*load_breast_cancer(return_X_y=True, as_frame=True), max_leaf_nodes=10)
    nodes = tree.to_frame()
    counts = tree.nodes.value[:3, 0] * tree.nodes.weight[:3, None]
    assert counts.round().tolist() == [[212, 357], [33, 346], [179, 11]]
    assert nodes.impurity[0] == about(0.468)
    assert nodes.condition[:2].tolist() == [
        "worst radius ≤ 16.795",
        "worst concave points ≤ 0.1358",
    ]
    assert tied(tree, 2) == {"mean texture ≤ 16.11", "worst texture ≤ 19.91"}
    assert sorted(nodes.query("is_leaf").n_rows) == [1, 3, 3, 4, 8, 9, 15, 21, 172, 333]


def test_noisy_sine():
    rng = np.random.default_rng(1)
    x = np.sort(5 * rng.random(80))
    y = np.sin(x)
    y[::5] += 3 * (0.5 - rng.random(16))
    errors = []
    for depth in (2, 5):
        tree = tv.grow(x, y, max_depth=depth)
        means = pd.Series(y).groupby(tree.apply(x)).transform("mean")
        assert tree.predict(x) == pytest.approx(means.to_numpy())
        errors.append(np.abs(tree.predict(x) - y)[::5].mean())
    assert errors[1] < 0.6 * errors[0]
