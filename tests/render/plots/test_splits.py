import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.tree import DecisionTreeClassifier

import figures
import treeviz as tv


def gini(y):
    return 1 - ((np.unique(y, return_counts=True)[1] / len(y)) ** 2).sum()


def after(y, left, impurity=gini):
    return left.mean() * impurity(y[left]) + (~left).mean() * impurity(y[~left])


def curve(ax):
    return next(line for line in ax.lines if line.get_label() == "curve").get_xydata()


def marks(ax, marker="o"):
    found = [line for line in ax.lines if line.get_zorder() == 5 and line.get_marker() == marker]
    return [tuple(line.get_xydata()[0]) for line in found]


def panels(figure):
    return {ax.get_title("left"): ax for ax in figure.axes[1:]}


def test_seven_points():
    x, y = np.array([30, 120, 150, 390, 400, 300, 500]), np.array([0, 0, 1, 0, 0, 1, 0])
    ax = tv.plot_splits(tv.grow({"value": x}, y), feature="value")
    thresholds = [75, 135, 225, 345, 395, 450]
    np.testing.assert_allclose(curve(ax), [(t, after(y, x <= t)) for t in thresholds])
    np.testing.assert_allclose(marks(ax), [(345, 2 / 7)])
    left, right, parent = ax.lines[-3:]
    np.testing.assert_allclose(left.get_ydata(), [gini(y[x <= t]) for t in thresholds], atol=1e-12)
    np.testing.assert_allclose(right.get_ydata(), [gini(y[x > t]) for t in thresholds], atol=1e-12)
    assert parent.get_ydata()[0] == pytest.approx(gini(y))


def test_panels_are_ranked_on_one_axis_and_the_rest_share_the_last():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    stumps = {name: DecisionTreeClassifier(max_depth=1).fit(X[[name]], y) for name in X}
    best = {n: after(y, X[n] <= stump.tree_.threshold[0]) for n, stump in stumps.items()}
    ranked = sorted(best, key=best.get)
    figure = tv.plot_splits(tv.grow(X, y, max_depth=1), max_panels=4)
    assert isinstance(figure, Figure)
    drawn = panels(figure)
    assert list(drawn) == [*ranked[:3], "27 other features"]
    assert len({ax.get_ylim() for ax in drawn.values()}) == 1
    for name in ranked[:3]:
        thresholds, heights = curve(drawn[name]).T
        np.testing.assert_allclose(heights, [after(y, X[name] <= t) for t in thresholds])
        assert heights.min() == pytest.approx(best[name])
    rest = drawn["27 other features"].lines[0].get_ydata()
    np.testing.assert_allclose(rest, [best[name] for name in ranked[3:]])


def test_the_bars_on_each_side_hold_that_sides_classes():
    X, y = load_iris(return_X_y=True)
    ax = tv.plot_splits(tv.grow(X, y), node=2, feature=3)
    sides, colors = figures.rectangles(ax)
    assert not ((sides[:, 0] < 1.75) & (sides[:, 1] > 1.75)).any()
    drawn = np.zeros((2, 3))
    for (left, _, bottom, top), color in zip(sides, colors, strict=True):
        drawn[int(left > 1.75), tv.Theme().palette.index(color)] += top - bottom
    np.testing.assert_allclose(100 * drawn / drawn.sum(), [[0, 49, 5], [0, 1, 45]])


def test_a_tie_is_marked_and_the_models_own_split_comes_first():
    X, y = load_iris(return_X_y=True)
    models = (DecisionTreeClassifier(max_depth=1, random_state=k).fit(X, y) for k in range(20))
    figure = tv.plot_splits(next(m for m in models if m.tree_.feature[0] == 3), X, y)
    assert list(panels(figure))[:2] == ["x3", "x2"]
    np.testing.assert_allclose(marks(panels(figure)["x2"], "s"), [(2.45, 1 / 3)])


def test_a_model_that_missed_the_best_split_has_both_marked():
    X, y = load_breast_cancer(return_X_y=True)
    model = DecisionTreeClassifier(splitter="random", max_features=1, random_state=1).fit(X, y)
    figure = tv.plot_splits(model, X, y, max_panels=3)
    j, threshold = model.tree_.feature[0], model.tree_.threshold[0]
    own = marks(panels(figure)[f"x{j}"], "D")
    np.testing.assert_allclose(own, [(threshold, after(y, X[:, j] <= threshold))])
    assert marks(panels(figure)["x20"])[0][0] == pytest.approx(16.795)
    assert "is not the best" in figures.words(figure)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("impurity", [gini, np.var])
def test_categories_are_cut_in_the_order_drawn(seed, impurity):
    random = np.random.default_rng(seed)
    x = random.choice(["a", "b", "c", "d", "missing"], 60)
    y = random.integers(0, 3, 60) + 0.5 * (impurity is np.var)
    X = pd.DataFrame({"town": np.where(x == "missing", None, x)})
    tree = tv.grow(X, y, max_depth=1)
    ax = tv.plot_splits(tree, feature="town")
    order = [label.get_text() for label in ax.get_xticklabels()]
    lefts = [np.isin(x, order[:k]) for k in range(1, 5)]
    np.testing.assert_allclose(curve(ax)[:, 1], [after(y, left, impurity) for left in lefts])
    np.testing.assert_allclose(ax.lines[-3].get_ydata(), [impurity(y[left]) for left in lefts])
    np.testing.assert_array_equal(lefts[int(marks(ax)[0][0])], tree.apply(X) == 1)


def test_the_curve_sends_missing_values_as_the_split_does():
    x, y = np.array([1, 2, 3, 4, np.nan, np.nan]), np.array([0, 0, 1, 1, 0, 0])
    ax = tv.plot_splits(tv.grow(x, y), feature=0)
    np.testing.assert_allclose(curve(ax), [(t, after(y, ~(x > t))) for t in (1.5, 2.5, 3.5)])
    assert "missing sent the other way" in figures.legend(ax) and "inf" not in figures.words(ax)


def test_the_level_over_missing_values_is_that_of_their_side():
    ax = tv.plot_splits(tv.grow([1, 2, 3, 4, np.nan], [0.5, 0.5, 9.5, 9.5, 0.5]), feature=0)
    (levels,) = (line for line in ax.lines if line.get_linewidth() == 1)
    left, right, missing = levels.get_ydata()[::3]
    assert missing == left < right


def test_candidates_that_are_not_allowed_are_set_apart():
    ax = tv.plot_splits(tv.grow(np.arange(8), [1] + [0] * 7, min_samples_leaf=3), feature=0)
    x, heights = curve(ax).T
    assert x[~np.isnan(heights)].tolist() == [2.5, 3.5, 4.5]
    assert "not allowed" in figures.legend(ax)


def test_many_rows_make_a_short_curve_and_outliers_do_not_squeeze_it():
    x = np.append(np.random.default_rng(0).random(50_000), 1e6)
    ax = tv.plot_splits(tv.grow(x, x > 0.3, max_depth=1), feature=0)
    assert len(curve(ax)) < 500 and curve(ax)[:, 1].min() == 0
    assert ax.get_xlim()[1] < 1.1 and "outliers of x0 are off the axis" in figures.words(ax)


def test_a_leaf_says_why_it_was_not_split(penguins):
    shown = figures.words(tv.plot_splits(tv.grow(*penguins, max_depth=1), node=1, max_panels=2))
    assert "Why no split here?" in shown and "max_depth" in shown


def test_digits_round_and_mark_thresholds():
    ax = tv.plot_splits(tv.grow([0.1234, 0.2345], [0, 1]), feature=0, digits=2)
    assert ax.get_title("left") == "Why x0 ≤ ≈0.18?"


def test_refusals(penguins):
    with pytest.raises(ValueError, match="Pass X and y"):
        tv.plot_splits(DecisionTreeClassifier().fit([[0], [1]], [0, 1]))
    with pytest.raises(ValueError, match="no node 999"):
        tv.plot_splits(tv.grow(*penguins), node=999)
    with pytest.raises(ValueError, match="Keep one"):
        tv.plot_splits(tv.grow(*penguins), feature=0, features=[1])
