"""The forms that `valid=` takes, and the way from each to totals per node."""

from dataclasses import replace
from typing import Any

from treeviz.analysis import totals
from treeviz.core import intake
from treeviz.core.dataset import Dataset
from treeviz.core.numbers import listing
from treeviz.core.routing import route
from treeviz.core.tables import Table
from treeviz.core.tree import Tree


def measure(tree: Tree, valid: Any, output: int) -> tuple[totals.Totals, Dataset | None]:
    """The totals of `valid=`, and its encoded rows if they are in memory."""
    X, y = _pair(valid)
    if (table := Table(X, "valid")).names and (names := _y_columns(tree, y, table.names)):
        frame = table.data.set_axis(table.names, axis="columns")
        X, y = frame.drop(columns=names), frame[names]
    elif isinstance(y, str):
        raise ValueError(f"valid names the column {y!r} as y, but its X has no named columns.")
    data = intake.encode(tree.schema, X, copy=True)
    if y is not None and totals.is_scored(tree):
        data = replace(data, y=tree.target.encode(y, len(data), allow_unknown=True))
    y = None if data.y is None else data.y[:, output]
    return totals.of_rows(tree, output, route(tree.nodes, data), y), data


def _pair(valid: Any) -> tuple[Any, Any]:
    if not isinstance(valid, tuple | list):
        return valid, None
    if len(valid) != 2:
        raise ValueError(
            f"valid is a {type(valid).__name__} of length {len(valid)}. Pass valid=(X, y), "
            'valid=(table, "name of y"), or a table alone.'
        )
    return valid[0], valid[1]


def _y_columns(tree: Tree, y: Any, columns: list[str]) -> list[str]:
    """The table's columns that hold y: those that `y` names, or else those named as in training."""
    outputs = tree.target.outputs
    if y is None:
        return tree.target.names if all(output.name in columns for output in outputs) else []
    several = len(outputs) > 1 and isinstance(y, list) and all(isinstance(name, str) for name in y)
    names = [y] if isinstance(y, str) else y if several else []
    if lacking := [name for name in names if name not in columns]:
        raise ValueError(
            f"valid names the column {lacking[0]!r} as y, but its table has {listing(columns)}."
        )
    return names
