"""`read`, and the one way in which every renderer gets a tree from whatever it was given."""

from typing import Any

from treeviz.core.schema import Names
from treeviz.core.tree import Tree
from treeviz.readers.sklearn_tree import read_tree, with_labels_of


def read(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    feature_names: Names | None = None,
    class_names: Names | None = None,
) -> Tree:
    """A fitted model as a `Tree`, which remembers X and y if they are given.

    Examples
    --------
    >>> import treeviz as tv
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tv.read(DecisionTreeClassifier().fit([[1], [3]], ["low", "high"]))
    <Tree: classification, 2 leaves, depth 1>
    """
    if X is None and (y is not None or sample_weight is not None):
        raise ValueError("y or sample_weight was given without X. Pass X as well.")
    if isinstance(model, Tree):
        tree = model
    elif isinstance(getattr(model, "tree_", None), Tree):
        tree = model.tree_
    elif hasattr(model, "tree_"):
        tree = with_labels_of(read_tree(model), y)
    elif hasattr(model, "fit") and not any(name.endswith("_") for name in vars(model)):
        raise ValueError(
            f"This {type(model).__name__} is not fitted yet. Call its fit method first."
        )
    else:
        raise TypeError(f"Cannot read a {type(model).__name__}. Pass a fitted tree model.")
    tree = tree.renamed(feature_names, class_names)
    return tree if X is None else tree.with_data(X, y, sample_weight)


def as_tree(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    tree: int | None = None,
    sample_weight: Any = None,
    feature_names: Names | None = None,
    class_names: Names | None = None,
) -> Tree:
    """The one tree that a renderer is asked to show: member `tree` of an ensemble."""
    if tree not in (None, 0):
        raise ValueError(
            f"tree={tree!r} picks from an ensemble, but this is a single tree. Leave it out."
        )
    return read(
        model,
        X,
        y,
        sample_weight=sample_weight,
        feature_names=feature_names,
        class_names=class_names,
    )
