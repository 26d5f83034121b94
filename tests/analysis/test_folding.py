import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz.analysis.folding import fold


@given(seed=st.integers(0, 999), max_nodes=st.integers(1, 130), with_path=st.booleans())
def test_a_view_is_a_connected_tree_that_hides_no_leaf_unsaid(seed, max_nodes, with_path):
    random = np.random.default_rng(seed)
    model = DecisionTreeRegressor().fit(random.random((60, 2)), random.random(60))
    nodes = tv.read(model).nodes
    path = model.decision_path(random.random((1, 2))).indices.tolist() if with_path else []
    view = fold(nodes, max_nodes, path=path)
    shown = set(view.shown.tolist())
    assert shown >= {0, *path, *nodes.parent[view.shown[1:]]}
    assert min(max_nodes - 1, len(nodes)) <= len(shown) <= max(max_nodes, 2 * len(path) - 1)
    ends = view.shown[~view.is_open[view.shown]]
    assert nodes.n_leaves[ends].sum() == model.get_n_leaves()


def test_the_branch_that_matters_least_folds():
    model = DecisionTreeRegressor().fit([[1], [2], [3], [4]], [0, 0.1, 100, 110])
    assert np.flatnonzero(fold(tv.read(model).nodes, 5).is_folded).tolist() == [1]
