"""`read`, and the one way in which every renderer gets a tree from whatever it was given."""

from typing import Any

from treeviz.core.ensemble import Ensemble
from treeviz.core.schema import Names
from treeviz.core.tree import Tree
from treeviz.readers.families import read_model


def read(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    feature_names: Names | None = None,
    class_names: Names | None = None,
) -> Tree | Ensemble:
    """A fitted model as a `Tree` or an `Ensemble`, which remembers X and y if they are given.

    Examples
    --------
    >>> import treeviz as tv
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tv.read(DecisionTreeClassifier().fit([[1], [3]], ["low", "high"]))
    <Tree: classification, 2 leaves, depth 1>
    """
    if X is None and (y is not None or sample_weight is not None):
        raise ValueError("y or sample_weight was given without X. Pass X as well.")
    found = model if isinstance(model, Tree | Ensemble) else read_model(model, X, y)
    found = found.renamed(feature_names, class_names)
    return found if X is None else found.with_data(X, y, sample_weight)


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
    found = read(
        model,
        X,
        y,
        sample_weight=sample_weight,
        feature_names=feature_names,
        class_names=class_names,
    )
    if isinstance(found, Ensemble):
        return found[0 if tree is None else tree]
    if tree not in (None, 0):
        raise ValueError(
            f"tree={tree!r} picks from an ensemble, but this is a single tree. Leave it out."
        )
    return found
