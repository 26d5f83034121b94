"""Score curves against really cutting, predicting and scoring with sklearn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.analysis.checking.holdout import Holdout
from treeviz.analysis.checking.scores import Scores

LIMITS = ["max_depth", "max_leaf_nodes", "ccp_alpha"]


def halves(load):
    X, y = load(return_X_y=True)
    return X[::2], y[::2], X[1::2], y[1::2]


def assert_curve_is_true(tree, curve, scores, X, y, output=None):
    metric = accuracy_score if tree.target.is_classification else r2_score
    for value, n_leaves, score in zip(curve.values.tolist(), curve.n_leaves, scores, strict=True):
        cut = tree.cut(**{curve.limit: value})
        predicted = cut.predict(X) if output is None else cut.predict(X)[:, output]
        assert cut.n_leaves == n_leaves
        assert score == pytest.approx(metric(y, predicted), abs=1e-7)
    assert {curve.n_leaves.min(), curve.n_leaves.max()} == {1, tree.n_leaves}


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize(
    ("model", "load", "needs_data"),
    [
        (DecisionTreeClassifier(), load_wine, False),
        (DecisionTreeClassifier(class_weight={0: 5, 1: 1, 2: 1}), load_wine, True),
        (DecisionTreeRegressor(max_depth=4), load_diabetes, False),
        (DecisionTreeRegressor(max_leaf_nodes=9, criterion="absolute_error"), load_diabetes, True),
        (DecisionTreeRegressor(max_depth=3, criterion="poisson"), load_diabetes, True),
        (DecisionTreeRegressor(max_depth=3, monotonic_cst=[-1] * 10), load_diabetes, True),
    ],
)
def test_curves_equal_cutting_and_predicting(model, load, needs_data, limit):
    X, y, Xv, yv = halves(load)
    model.set_params(random_state=0).fit(X, y)
    assert (Scores(tv.read(model)).training is None) == needs_data
    tree = tv.read(model, X, y) if needs_data else tv.read(model)
    curve = Scores(tree, Holdout(tree, (Xv, yv))).curve(limit)
    assert_curve_is_true(tree, curve, curve.training, X, y)
    assert_curve_is_true(tree, curve, curve.holdout, Xv, yv)


@given(st.integers(0, 10_000), st.sampled_from(LIMITS), st.booleans())
def test_curves_hold_with_ties_and_splits_without_gain(seed, limit, is_classification):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (48, 2)), np.tile([0, 1, 2], 16)
    kind = DecisionTreeClassifier if is_classification else DecisionTreeRegressor
    tree = tv.read(kind(random_state=0).fit(X[:24], y[:24]))
    curve = Scores(tree, Holdout(tree, (X[24:], y[24:]))).curve(limit)
    assert_curve_is_true(tree, curve, curve.training, X[:24], y[:24])
    assert_curve_is_true(tree, curve, curve.holdout, X[24:], y[24:])
    assert (np.diff(curve.values) > 0).all()


def test_one_of_several_outputs_far_from_zero():
    X, y, Xv, yv = halves(load_diabetes)
    tree = tv.grow(X, np.c_[X[:, 0], y + 1e9], max_depth=3)
    holdout = Holdout(tree, (Xv, np.c_[Xv[:, 0], yv + 1e9]), output=1)
    curve = Scores(tree, holdout).curve("max_depth")
    assert_curve_is_true(tree, curve, curve.training, X, y + 1e9, output=1)
    assert_curve_is_true(tree, curve, curve.holdout, Xv, yv + 1e9, output=1)


def test_a_forest_member_is_trained_on_the_rows_that_it_drew():
    X, y, _, _ = halves(load_diabetes)
    forest = RandomForestRegressor(2, max_depth=3, random_state=0).fit(X, y)
    tree, drawn = tv.read(forest, X, y)[1], np.unique(forest.estimators_samples_[1])
    curve = Scores(tree).curve("max_depth")
    assert_curve_is_true(tree, curve, curve.training, X[drawn], y[drawn])


def test_other_data_is_not_passed_off_as_training_data():
    X, y, Xv, yv = halves(load_wine)
    tree = tv.read(DecisionTreeClassifier(random_state=0).fit(X, y), Xv, yv)
    curve = Scores(tree).curve("max_depth")
    assert_curve_is_true(tree, curve, curve.training, X, y)


def test_refusals():
    X, y, _, _ = halves(load_diabetes)
    model = DecisionTreeRegressor(max_depth=2, criterion="poisson").fit(X, y)
    with pytest.raises(ValueError, match="Pass its training X and y"):
        Scores(tv.read(model)).curve("max_depth")
    with pytest.raises(ValueError, match="Unknown limit 'depth'"):
        Scores(tv.read(model, X, y)).curve("depth")
