"""scikit-learn's GradientBoosting, and what it shares with HistGradientBoosting."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from treeviz.core.arrays import Floats
from treeviz.core.combination import TARGET_UNITS, Combination, Link
from treeviz.core.ensemble import Ensemble
from treeviz.core.members import Members, Role
from treeviz.core.schema import Schema
from treeviz.core.stack import Stack
from treeviz.core.target import Output, Target
from treeviz.readers.raw import as_fitted
from treeviz.readers.refusals import unknown
from treeviz.readers.sklearn_tree import read_schema, read_stack, read_training

_LINKS = {
    "IdentityLink": (Link(), TARGET_UNITS),
    "LogLink": (Link("exp"), "log of the prediction"),
    "LogitLink": (Link("logistic"), "log-odds"),
    "HalfLogitLink": (Link("logistic", factor=2.0), "half log-odds"),
    "MultinomialLogit": (Link("softmax"), "class score"),
}


def read_gradient_boosting(model: Any) -> Ensemble:
    """GradientBoostingClassifier or GradientBoostingRegressor."""
    model, schema, target = copy.copy(model), read_schema(model), boosted_target(model)
    trees = tuple(model.estimators_.ravel())
    init = model.init_
    is_constant = init == "zero" or (
        type(init).__module__ == "sklearn.dummy" and init.strategy != "stratified"
    )
    baseline = np.zeros(model.estimators_.shape[1])
    if is_constant:
        baseline = model._raw_predict_init(np.zeros((1, len(schema)), np.float32))
    combination = stages_of(model, len(trees), baseline)
    # Unlike other boosters, this one gives a score of zero to the second class.
    ties: Any = "last" if combination.n_scores == 1 else "first"
    combination = replace(combination, links=(replace(combination.links[0], ties=ties),))
    stages = _Stages(model, trees, schema, replace(target, task="score", scale=combination.scale))
    members = Members(len(trees), stages.stack, stages.role)
    ensemble = Ensemble(members, schema, target, combination, type(model).__name__)
    if is_constant:
        return ensemble
    note = f"The trees add to what a {type(init).__name__} predicts for each row."
    return replace(ensemble, head_start=partial(_head_start, model), notes=(note,))


def boosted_target(model: Any) -> Target:
    if hasattr(model, "classes_"):
        return Target("classification", (Output.of_classes(model.classes_),))
    return Target("regression", (Output(),))


def stages_of(model: Any, n_trees: int, baseline: Floats) -> Combination:
    """Trees that take turns at the score columns, under the link of the model's loss."""
    name = type(getattr(getattr(model, "_loss", None), "link", None)).__name__
    if name not in _LINKS:
        raise unknown(f"a loss with the link {name}", "scikit-learn")
    link, scale = _LINKS[name]
    link = replace(link, columns=tuple(range(baseline.size)))
    return Combination.of_stages(
        np.arange(n_trees)[:, None] % baseline.size, baseline, [link], scale
    )


@dataclass(frozen=True, eq=False)
class _Stages:
    model: Any
    trees: Sequence[Any]
    schema: Schema
    target: Target

    def stack(self, members: range) -> Stack:
        stack = read_stack([self.trees[k] for k in members], self.schema)
        # The impurities are those of gradients. Only the gain that follows from them is of use.
        return replace(
            stack,
            value=stack.value * self.model.learning_rate,
            impurity=np.full(len(stack), np.nan),
            stated_gain=stack.gain,
        ).with_inner_means()

    def role(self, k: int) -> Role:
        sampled = self.model.subsample < 1 or self.model.n_iter_no_change is not None
        training = replace(read_training(self.trees[k]), criterion=None, sampled=sampled)
        return Role(self.target, training)


def _head_start(model: Any, X: Any) -> Floats:
    return model._raw_predict_init(np.asarray(as_fitted(model, X), np.float32))
