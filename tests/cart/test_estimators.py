import pickle

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import treeviz as tv


@parametrize_with_checks([tv.CartClassifier(), tv.CartRegressor()])
def test_sklearn_checks(estimator, check):
    check(estimator)


def test_grid_search_takes_a_frame_with_text_and_gaps(penguins):
    search = GridSearchCV(tv.CartClassifier(), {"max_depth": [1, 3]}, cv=3).fit(*penguins)
    assert search.best_params_ == {"max_depth": 3}
    assert search.best_estimator_.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]


def test_scaling_in_a_pipeline_changes_no_prediction():
    X, y = load_diabetes(return_X_y=True)
    piped = make_pipeline(StandardScaler(), tv.CartRegressor(max_depth=3)).fit(X, y)
    assert piped.predict(X) == pytest.approx(tv.grow(X, y, max_depth=3).predict(X))


def test_a_pickle_holds_the_tree_but_no_rows(penguins):
    X, y = penguins
    model = pickle.loads(pickle.dumps(tv.CartClassifier(max_depth=2).fit(X, y)))
    assert model.tree_.data is None
    assert tv.to_text(model, X, y) == tv.to_text(tv.grow(X, y, max_depth=2))
    assert tv.splits(model, X, y).own_is_best


def test_the_pruning_path_is_that_of_sklearn():
    X, y = load_diabetes(return_X_y=True)
    ours = tv.CartRegressor(min_samples_leaf=8).cost_complexity_pruning_path(X, y)
    theirs = DecisionTreeRegressor(min_samples_leaf=8).cost_complexity_pruning_path(X, y)
    assert ours.ccp_alphas == pytest.approx(theirs.ccp_alphas)
    assert ours.impurities == pytest.approx(theirs.impurities)


def test_a_criterion_of_the_other_task_is_refused():
    with pytest.raises(ValueError, match="'gini' is for classification"):
        tv.CartRegressor(criterion="gini").fit(np.eye(2), [1, 2])
