"""Which reader a model goes to."""

from typing import Any

from treeviz.core.ensemble import Ensemble
from treeviz.core.tree import Tree
from treeviz.readers import sklearn_boosting, sklearn_forests
from treeviz.readers.refusals import not_fitted
from treeviz.readers.sklearn_tree import read_tree, with_labels_of

_READERS = {
    "sklearn.BaseForest": sklearn_forests.read_forest,
    "sklearn.IsolationForest": sklearn_forests.read_isolation_forest,
    "sklearn.BaseBagging": sklearn_forests.read_bagging,
    "sklearn.BaseWeightBoosting": sklearn_forests.read_adaboost,
    "sklearn.BaseGradientBoosting": sklearn_boosting.read_gradient_boosting,
}


def read_model(model: Any, X: Any = None, y: Any = None) -> Tree | Ensemble:
    if hasattr(model, "fit") and not any(name.endswith("_") for name in vars(model)):
        raise not_fitted(model)
    for base in type(model).__mro__:
        if reader := _READERS.get(f"{base.__module__.partition('.')[0]}.{base.__name__}"):
            return reader(model)
    if isinstance(getattr(model, "tree_", None), Tree):
        return model.tree_
    if hasattr(model, "tree_"):
        return with_labels_of(read_tree(model), y)
    raise TypeError(f"Cannot read a {type(model).__name__}. Pass a fitted tree model.")
