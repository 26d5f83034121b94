"""scikit-learn's single trees, and any other object with a `tree_` like theirs."""

from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.core.arrays import Array, Bools
from treeviz.core.conditions import float32_bounds, float32_step
from treeviz.core.nodes import NONE, NodeTable
from treeviz.core.schema import Schema
from treeviz.core.tables import Table
from treeviz.core.target import Output, Target, classes_of
from treeviz.core.training import CRITERION_ALIASES, Training
from treeviz.core.tree import Tree

_NUMERIC, _BITSET, _HASHED = 0, 1, 2
_PARAMETERS = (
    "splitter",
    "max_depth",
    "max_leaf_nodes",
    "max_features",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "ccp_alpha",
)


def read_tree(model: Any, schema: Schema | None = None) -> Tree:
    """One fitted tree. A forest passes its own schema, since its members keep none."""
    schema = schema or read_schema(model)
    target = read_target(model)
    nodes = _nodes(model, schema, target)
    return Tree(nodes, _noting_missing(schema, nodes), target, _training(model))


def read_schema(model: Any) -> Schema:
    """The features of a tree or a forest, with the labels of the categorical ones."""
    n_features = getattr(model, "n_features_in_", None) or model.tree_.n_features
    schema = Schema.of_numbers(n_features, getattr(model, "feature_names_in_", None))
    is_categorical = getattr(model, "is_categorical_", None)
    if is_categorical is None or not is_categorical.any():
        return schema
    encoder = getattr(model, "_categorical_encoder", None)
    if encoder is None:
        raise ValueError(
            "This tree splits on categories whose labels its forest keeps. "
            "Pass the forest, and pick the member with tree=."
        )
    features = list(schema.features)
    for j, labels in zip(np.flatnonzero(is_categorical), encoder.categories_, strict=True):
        present = tuple(label for label in labels.tolist() if label == label and label is not None)
        seen_missing = len(present) < len(labels)
        features[j] = replace(
            features[j], kind="category", categories=present, seen_missing=seen_missing
        )
    return Schema(tuple(features))


def read_target(model: Any) -> Target:
    """The classes or outputs of a tree or a forest."""
    n_outputs = getattr(model, "n_outputs_", None) or model.tree_.n_outputs
    if not hasattr(model, "classes_"):
        if hasattr(model, "tree_") and model.tree_.value.shape[2] > 1:
            sizes = np.atleast_1d(model.tree_.n_classes)
            return Target("classification", tuple(Output.of_classes(range(n)) for n in sizes))
        return Target("regression", (Output(),) * n_outputs)
    classes = [model.classes_] if n_outputs == 1 else model.classes_
    return Target("classification", tuple(map(Output.of_classes, classes)))


def with_labels_of(tree: Tree, y: Any) -> Tree:
    """A member taken out of its forest numbers its classes 0.0, 1.0, ...; y has their labels."""
    classes = tree.classes
    numbered = isinstance(classes, np.ndarray) and classes.dtype.kind == "f"
    if y is None or not numbered or not np.array_equal(classes, np.arange(len(classes))):
        return tree
    labels = classes_of(Table(y, "y"), 0)
    if len(labels) != len(classes):
        return tree
    return replace(tree, target=replace(tree.target, outputs=(Output.of_classes(labels),)))


def _nodes(model: Any, schema: Schema, target: Target) -> NodeTable:
    tree = model.tree_
    left, right = np.array(tree.children_left, np.intp), np.array(tree.children_right, np.intp)
    n_rows, is_leaf = np.array(tree.n_node_samples, np.intp), left == NONE
    # Best-first growth leaves stale split fields at leaves.
    kind = np.where(is_leaf, _NUMERIC, getattr(tree, "split_kind", _NUMERIC))
    threshold = np.where(is_leaf | (kind != _NUMERIC), np.nan, tree.threshold)
    missing_left = np.array(getattr(tree, "missing_go_to_left", n_rows[left] > n_rows[right]), bool)
    category_left = np.full(len(left), None)
    for at in np.flatnonzero(kind != _NUMERIC):
        n_categories = len(schema[tree.feature[at]].categories)
        seen = _categories_left(kind[at], tree._left_cat_bitset[at], n_categories)
        category_left[at] = np.append(seen, missing_left[at])
    value = np.array(tree.value, np.float64)
    if target.is_classification and not np.allclose(sums := value.sum(axis=2, keepdims=True), 1):
        value /= np.where(sums > 0, sums, 1)
    # Only then do siblings have consecutive ids, in the order in which their parents were split.
    best_first = getattr(model, "max_leaf_nodes", None) and not getattr(model, "ccp_alpha", 0)
    return NodeTable(
        id=np.arange(len(left)),
        left=left,
        right=right,
        feature=np.where(is_leaf, NONE, tree.feature),
        bound=float32_bounds(threshold),
        threshold=threshold,
        slack=float32_step(threshold),
        missing_left=missing_left & ~is_leaf,
        category_left=category_left,
        value=value,
        impurity=np.maximum(tree.impurity, 0.0),
        weight=np.array(getattr(tree, "weighted_n_node_samples", n_rows), np.float64),
        n_rows=n_rows,
        stated_rank=left if best_first else None,
    )


def _categories_left(kind: int, words: Array, n_categories: int) -> Bools:
    codes = np.arange(n_categories, dtype=np.uint32)
    if kind == _BITSET:
        return (words[codes // 32] >> (codes % 32)) & 1 == 1
    if kind == _HASHED:
        hashed = codes ^ words[0]
        hashed = (hashed ^ (hashed >> 16)) * np.uint32(0x7FEB352D)
        hashed = (hashed ^ (hashed >> 15)) * np.uint32(0x846CA68B)
        return (hashed ^ (hashed >> 16)) & 1 == 1
    import sklearn

    raise ValueError(
        f"This tree has a split of the unknown kind {kind}, from scikit-learn "
        f"{sklearn.__version__}. Refit it with scikit-learn 1.6 to 1.10, or update treeviz."
    )


def _noting_missing(schema: Schema, nodes: NodeTable) -> Schema:
    """sklearn keeps no record of missing values, but without any they go to the larger child."""
    assert nodes.n_rows is not None
    at = nodes.splits
    to_larger = nodes.missing_left[at] == (
        nodes.n_rows[nodes.left[at]] > nodes.n_rows[nodes.right[at]]
    )
    telling = np.unique(nodes.feature[at[~to_larger | np.isinf(nodes.bound[at])]])
    if not len(telling):
        return schema
    features = list(schema.features)
    for j in telling:
        features[j] = replace(features[j], seen_missing=True)
    return replace(schema, features=tuple(features))


def _training(model: Any) -> Training:
    criterion = getattr(model, "criterion", None)
    name = criterion if isinstance(criterion, str) else "impurity"
    constraints = getattr(model, "monotonic_cst", None)
    return Training(
        criterion=CRITERION_ALIASES.get(name, name),
        parameters={key: getattr(model, key) for key in _PARAMETERS if hasattr(model, key)},
        class_weight=getattr(model, "class_weight", None),
        clipped=constraints is not None and bool(np.any(constraints)),
    )
