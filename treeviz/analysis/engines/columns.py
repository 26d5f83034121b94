"""One feature as SQL sees it: an expression for its value, and literals for its labels."""

from dataclasses import dataclass
from typing import Any

from treeviz.analysis.engines.dialects import Dialect
from treeviz.core import columns
from treeviz.core.schema import Feature

_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class Column:
    """A table's column, cast so that it compares as it does in the model, whatever its type."""

    value: str
    labels: tuple[str, ...] = ()
    """For a category, a literal for each label."""
    nan: str | None = None
    """NaN, if the value can be that."""

    @classmethod
    def of(cls, feature: Feature, name: str, dialect: Dialect) -> "Column":
        column, held = dialect.identifier(name), held_as(feature)
        labels = feature.categories
        if held.kind == "category":
            return cls(dialect.read("text", column), tuple(dialect.text(str(x)) for x in labels))
        if held.kind == "number" and any(abs(label) > _EXACT_INTEGERS for label in labels):
            return cls(column, tuple(map(str, labels)))  # Ids that a cast to float64 would merge.
        value = dialect.read("zoned date" if held.time_zone else held.kind, column)
        numbers = label_numbers(feature) if labels else ()
        can_be_nan = held.kind in ("number", "bool")
        return cls(value, tuple(map(dialect.number, numbers)), dialect.nan if can_be_nan else None)


def held_as(feature: Feature) -> Feature:
    """What a table's column for a feature holds: a category's labels may be numbers or dates."""
    labels = feature.categories
    if feature.kind != "category" or any(isinstance(label, str) for label in labels) or not labels:
        return feature
    kind = columns.kind_of(_series(labels))
    return Feature(feature.name, kind=kind, time_zone=getattr(labels[0], "tzinfo", None) and "UTC")


def label_numbers(feature: Feature) -> list[float]:
    """The float64 for each label of a category whose labels are no text."""
    return columns.encode(_series(feature.categories), held_as(feature)).tolist()


def _series(labels: tuple[Any, ...]) -> Any:
    import pandas as pd

    return pd.Series(labels)
