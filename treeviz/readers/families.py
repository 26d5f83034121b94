"""Which reader a model goes to. Classes are known by name, so no optional library is imported."""

from collections.abc import Callable
from typing import Any

from treeviz.core.ensemble import Ensemble
from treeviz.core.tree import Tree
from treeviz.readers import sklearn_boosting, sklearn_forests, wrappers
from treeviz.readers.lightgbm import read_lightgbm
from treeviz.readers.raw import lineage, unwrapped
from treeviz.readers.refusals import check_fitted, unreadable
from treeviz.readers.sklearn_tree import read_tree, with_labels_of
from treeviz.readers.transformed_target import in_target_units
from treeviz.readers.xgboost import read_xgboost

_READERS: dict[str, Callable[[Any], Ensemble]] = {
    "sklearn.BaseForest": sklearn_forests.read_forest,
    "sklearn.IsolationForest": sklearn_forests.read_isolation_forest,
    "sklearn.BaseBagging": sklearn_forests.read_bagging,
    "sklearn.BaseWeightBoosting": sklearn_forests.read_adaboost,
    "sklearn.BaseGradientBoosting": sklearn_boosting.read_gradient_boosting,
    "sklearn.BaseHistGradientBoosting": sklearn_boosting.read_histogram_boosting,
}


def read_model(model: Any, X: Any = None, y: Any = None) -> Tree | Ensemble:
    """A fitted model, without data. X and y only settle what the model does not record."""
    model = unwrapped(model)
    check_fitted(model)
    for name in lineage(model):
        if name in _READERS:
            return _READERS[name](model)
        if name in ("xgboost.Booster", "xgboost.XGBModel"):
            return read_xgboost(model, X)
        if name in ("lightgbm.Booster", "lightgbm.LGBMModel"):
            return read_lightgbm(model, X)
        if name in ("sklearn.Pipeline", "sklearn.RFE"):
            from treeviz.readers.pipelines import read_pipeline

            return read_pipeline(model, X, read_model)
        if name == "sklearn.TransformedTargetRegressor":
            return in_target_units(read_model(model.regressor_, X), model.transformer_)
        if name == "sklearn._MultiOutputEstimator":
            return wrappers.one_per_output(model, [read_model(m, X) for m in model.estimators_])
        if name == "sklearn.OneVsRestClassifier":
            return wrappers.one_per_class(model, [read_model(m, X) for m in model.estimators_])
    if isinstance(getattr(model, "tree_", None), Tree):
        return model.tree_
    if hasattr(getattr(model, "tree_", None), "children_left"):
        return with_labels_of(read_tree(model), y)
    raise unreadable(model)
