"""Where a column in a pipeline comes from, and what has been done to its values since."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from treeviz.core.arrays import Array, Floats
from treeviz.readers.bisection import LARGEST, last_within

_MOST_MARKS = 8


@dataclass(frozen=True, eq=False)
class Tap:
    """A place in a pipeline at which the rows can be had."""

    rows: Callable[[Any], Any]
    """From the user's X to the table at this place."""
    step: str = ""
    """The step that comes before it. Nothing, for the user's own columns."""
    is_sparse: bool | None = None
    """None if that depends on X."""

    def after(self, change: Callable[[Any], Any], step: str, is_sparse: bool | None) -> "Tap":
        return Tap(partial(_chained, self.rows, change), step, is_sparse)


def _chained(first: Callable[[Any], Any], then: Callable[[Any], Any], X: Any) -> Any:
    return then(first(X))


class Source(NamedTuple):
    """One column at a tap."""

    tap: Tap
    position: int
    name: str


@dataclass(frozen=True, eq=False)
class Op:
    """What a step does to one column."""

    kind: Literal["map", "encode", "mark", "fill", "flag"]
    """A monotone map of numbers; labels to numbers; some values to missing; missing to a value;
    or missing to 1 and all else to 0."""
    apply: Callable[[Array], Array]
    inverse: Callable[[Floats], Floats] | None = None
    """For a map, if it has one. It need not be exact."""
    values: tuple[Any, ...] = ()
    """The labels that are encoded, or the value that is filled in."""
    output: Source | None = None
    """For a fill, where the filled column can be had."""
    least: float = -np.inf
    """For a map, the number below which the step itself gives NaN, and `apply` does not."""


@dataclass(frozen=True, eq=False, slots=True)
class Track:
    """A column as a function of one source: one of the user's, if the steps can be undone."""

    name: str
    source: Source
    ops: tuple[Op, ...] = ()
    marks: tuple[Any, ...] = ()
    """The values of the source that count as missing."""
    dtype: Any = None
    """None if unknown. Scalers round otherwise in float32."""
    saw_missing: bool = False

    def has(self, *kinds: str) -> bool:
        return bool(self.ops) and any(op.kind in kinds for op in self.ops)

    def then(self, op: Op, **changes: Any) -> "Track":
        return replace(self, ops=(*self.ops, op), **changes)

    def through(self, values: Array) -> Array:
        """The column's values for these values of the source."""
        for op in self.ops:
            values = op.apply(values)
        return values

    @property
    def is_partial(self) -> bool:
        """Whether there are numbers that a map is not defined for."""
        return any(op.least > -np.inf for op in self.ops)

    def undefined(self, values: Floats) -> Floats:
        """Those of the source's numbers that a map is not defined for."""
        is_outside, mapped = np.zeros(len(values), bool), values
        for op in (op for op in self.ops if op.kind == "map"):
            is_outside |= mapped < op.least
            mapped = op.apply(mapped)
        return values[is_outside]

    def curve(self) -> "Curve":
        maps = [op for op in self.ops if op.kind == "map"]
        with np.errstate(all="ignore"):
            low, high = Curve(maps, 1.0)(np.array([-LARGEST, LARGEST]))
        return Curve(maps, -1.0 if low > high else 1.0)

    def encoded(self, op: Op, here: Source) -> "Track":
        """After an encoder. Labels that a map has made cannot be told in the source's terms."""
        if self.has("encode"):
            return self.then(op)
        # An imputer lets None pass, so that there are two kinds of missing value here.
        is_mixed = self.has("fill") and any(label is None for label in op.values)
        return (Track(self.name, here) if is_mixed or self.has("map", "flag") else self).then(op)

    def marked(self, marks: tuple[Any, ...], here: Source) -> "Track":
        """After a step that takes these values for missing."""
        if not marks:
            return self
        marked = self.then(Op("mark", partial(_mark, marks)))
        if self.has("encode", "flag"):
            return marked
        found = self._giving(marks)
        if found is None:
            return Track(self.name, here).marked(marks, here)
        if found and not is_missing(marked.through(np.array([np.nan], object)))[0]:
            # Missing values have been filled, and do not go the way of these.
            last = max(i for i, op in enumerate(self.ops) if op.output)
            filled = self.ops[last].output or here
            return Track(self.name, filled, self.ops[last + 1 :]).marked(marks, here)
        return replace(marked, marks=(*self.marks, *found))

    def _giving(self, marks: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """The values of the source that the maps take to these, unless there are many."""
        if not self.has("map"):
            return marks
        curve, found = self.curve(), list[float]()
        for mark in (mark for mark in marks if isinstance(mark, Real)):
            x = curve.last_within(np.array([mark], float))[0]
            while np.isfinite(x) and curve(np.array([x]))[0] == mark:
                if len(found) == _MOST_MARKS:
                    # Around zero they are too small to be anything else.
                    return (0.0,) if abs(x) < 1e-300 else None
                found.append(float(x))
                x = np.nextafter(x, -np.inf)
        return tuple(found)


@dataclass(frozen=True, eq=False)
class Curve:
    """The maps of a track as one function, with the source negated if that makes it rise."""

    maps: list[Op]
    sign: float

    def __call__(self, x: Floats) -> Floats:
        for op in self.maps:
            x = op.apply(x)
        return x

    def inverse(self, values: Floats) -> Floats:
        """Roughly, the source's values that give these. NaN if there is no telling."""
        with np.errstate(all="ignore"):
            for op in reversed(self.maps):
                values = op.inverse(values) if op.inverse else np.full(values.shape, np.nan)
        return values

    def last_within(self, limits: Floats) -> Floats:
        """The largest values of the source that have not passed these limits."""
        return last_within(lambda x: self.sign * self(x), self.sign * limits, self.inverse(limits))


class Flow(NamedTuple):
    """The columns at one place in a pipeline."""

    tap: Tap
    tracks: list[Track]

    @classmethod
    def starting(cls, tap: Tap, names: list[str]) -> "Flow":
        """Columns that are their own sources."""
        return cls(tap, [Track(name, Source(tap, j, name)) for j, name in enumerate(names)])

    def source(self, j: int) -> Source:
        return Source(self.tap, j, self.tracks[j].name)


def is_missing(values: Array) -> Array:
    """NaN alone: to scikit-learn, None is a label."""
    return np.not_equal(values, values).astype(bool)


def _mark(marks: tuple[Any, ...], values: Array) -> Array:
    return np.where([value in marks for value in values.tolist()], np.nan, values)
