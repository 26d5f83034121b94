import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import figures
import treeviz as tv


def leaf_ids(ax):
    texts = [text.get_text() for text in ax.texts if text.get_text().startswith("node ")]
    return [int(text.split()[1].rstrip(":")) for text in texts]


def test_bars_hold_the_weight_of_each_class():
    X, y = load_breast_cancer(return_X_y=True)
    model = DecisionTreeClassifier(max_depth=3, class_weight={0: 3, 1: 1}, random_state=0)
    ax = tv.plot_leaves(model.fit(X, y))
    ids, leaf = leaf_ids(ax), model.apply(X)
    drawn = np.zeros((len(ids), 2))
    for (left, right, bottom, top), color in zip(*figures.rectangles(ax), strict=True):
        drawn[round((bottom + top) / 2), tv.Theme().palette.index(color)] = right - left
    expected = [np.bincount(y[leaf == node], minlength=2) * [3, 1] for node in ids]
    np.testing.assert_allclose(drawn, expected)
    assert ax.get_xlabel() == "training weight"
    assert f"{np.sum(leaf == ids[0])} rows, weight {sum(expected[0])}" in figures.words(ax)


def test_purity_is_the_share_of_the_predicted_class():
    X, y = load_breast_cancer(return_X_y=True)
    model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    ax = tv.plot_leaves(model, kind="purity")
    is_right, leaf = model.predict(X) == y, model.apply(X)
    expected = [is_right[leaf == node].mean() for node in leaf_ids(ax)]
    np.testing.assert_allclose(figures.rectangles(ax)[0][:, 1], expected)


def test_boxes_are_the_quartiles_of_given_rows_and_dots_the_models_values():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(max_depth=2).fit(X[:200], y[:200])
    ax = tv.plot_leaves(model, X[200:], y[200:], kind="target")
    ids, leaf = leaf_ids(ax), model.apply(X[200:])
    method = "averaged_inverted_cdf"
    expected = [np.quantile(y[200:][leaf == node], [0.25, 0.75], method=method) for node in ids]
    np.testing.assert_allclose(figures.rectangles(ax, 1)[0][:, :2], expected)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), model.tree_.value[ids, 0, 0])
    assert "middle 90% of given rows" in figures.legend(ax)


def test_many_leaves_become_distributions():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(max_depth=8, random_state=0).fit(X, y)
    sizes = np.unique(model.apply(X), return_counts=True)[1]
    counts = np.histogram(sizes, 2 ** np.arange(10))[0]
    np.testing.assert_array_equal(
        figures.rectangles(tv.plot_leaves(model))[0][:, 3], counts[counts > 0]
    )
    assert figures.rectangles(tv.plot_leaves(model, kind="purity"))[0][:, 3].sum() == pytest.approx(
        1
    )
    x, height = tv.plot_leaves(model, X, y, kind="target").lines[0].get_data()
    assert np.trapezoid(height, x) == pytest.approx(y.mean())
    assert (np.diff(height) >= -1e-9).all()


def test_a_subtree_and_a_row(penguins):
    tree = tv.grow(*penguins, max_depth=3)
    frame, row = tree.to_frame().set_index("node"), penguins[0].iloc[0]
    ax = tv.plot_leaves(tree, node=frame.left[0], row=row)
    assert leaf_ids(ax) == [n for n in frame.index[frame.is_leaf] if n < frame.right[0]]
    marked = ax.patches[0].get_y() + 0.5
    assert leaf_ids(ax)[round(marked)] == tree.apply(penguins[0][:1])[0]


def test_clipped_values_are_not_drawn_as_counts():
    X, y = load_breast_cancer(return_X_y=True)
    model = DecisionTreeClassifier(max_depth=3, monotonic_cst=[-1] * 30, random_state=0).fit(X, y)
    ax = tv.plot_leaves(model)
    np.testing.assert_array_equal(
        figures.rectangles(ax)[0][:, 1], model.tree_.n_node_samples[leaf_ids(ax)]
    )
    assert "clipped" in figures.words(ax)


def test_an_output_is_picked_by_name():
    tree = tv.grow([1, 2], {"near": [0.5, 1.5], "far": [70.5, 90.5]})
    ax = tv.plot_leaves(tree, kind="target", output="far")
    assert ax.lines[0].get_xdata().tolist() == [70.5, 90.5] and ax.get_xlabel() == "far"


def test_an_unknown_kind_is_refused(penguins):
    with pytest.raises(ValueError, match="'size', 'purity', 'target'"):
        tv.plot_leaves(tv.grow(*penguins), kind="sizes")
