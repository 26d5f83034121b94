"""Following each column through the steps of a pipeline."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing

from treeviz.readers.pipelines import transformers
from treeviz.readers.pipelines.tracks import Flow, Tap, Track
from treeviz.readers.raw import lineage, unwrapped
from treeviz.readers.refusals import check_fitted

_COLUMNWISE: dict[str, Callable[[Any, Flow, Tap], transformers.Tracks]] = {
    **dict.fromkeys(
        (
            *("StandardScaler", "MinMaxScaler", "RobustScaler", "MaxAbsScaler"),
            *("PowerTransformer", "QuantileTransformer", "KBinsDiscretizer", "Binarizer"),
        ),
        transformers.scaler,
    ),
    **dict.fromkeys(("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"), transformers.encoder),
    "FunctionTransformer": transformers.function,
    "SimpleImputer": transformers.imputer,
    "MissingIndicator": transformers.indicator,
}
_SPARSE = {"sklearn._VectorizerMixin", "sklearn.TfidfTransformer", "sklearn.FeatureHasher"}


class Expected(NamedTuple):
    """What the next step knows of a step's outputs, for one that cannot tell itself."""

    width: int | None = None
    names: Any = None

    @classmethod
    def by(cls, step: Any) -> "Expected":
        return cls(getattr(step, "n_features_in_", None), getattr(step, "feature_names_in_", None))


def acting(steps: list[tuple[str, Any]]) -> list[Any]:
    """A pipeline's steps, less those that do nothing to rows at prediction."""
    objects = (unwrapped(step) for _, step in steps if step not in (None, "passthrough"))
    return [step for step in objects if not hasattr(step, "fit_resample")]


class Tracer:
    """Follows columns, and keeps what else it learns on the way."""

    def __init__(self, *, undoes_partial: bool = True) -> None:
        self.undoes_partial = undoes_partial
        """Whether to undo functions that are not defined for every number, such as log."""
        self.discarded: list[Track] = []
        """Columns that a selector has dropped."""
        self.texts: set[int] = set()
        """The positions of the user's columns in which an encoder has met text."""
        self.is_cross_fitted = False
        """Whether the model was fitted on other values than the steps now give."""

    def chain(self, steps: list[Any], flow: Flow, expected: Expected) -> Flow:
        for step, following in zip(steps, [*steps[1:], None], strict=False):
            flow = self.step(step, flow, expected if following is None else Expected.by(following))
        return flow

    def step(self, step: Any, flow: Flow, expected: Expected) -> Flow:
        step, kinds = unwrapped(step), lineage(unwrapped(step))
        if "sklearn.Pipeline" in kinds:
            return self.chain(acting(step.steps), flow, expected)
        out = flow.tap.after(step.transform, type(step).__name__, _is_sparse(step, flow.tap))
        # A subclass may do anything in its own `transform`.
        name = kinds[0].removeprefix("sklearn.")
        self.is_cross_fitted |= name == "TargetEncoder"
        tracks: transformers.Tracks = None
        if getattr(step, "n_features_in_", len(flow.tracks)) != len(flow.tracks):
            pass  # A step beside it has not said what the user's columns are.
        elif name == "ColumnTransformer":
            tracks = self._column_transformer(step, flow)
        elif name == "FeatureUnion":
            tracks = self._union(step, flow)
        elif "sklearn.SelectorMixin" in kinds:
            kept = step.get_support()
            self.discarded += [t for t, keep in zip(flow.tracks, kept, strict=True) if not keep]
            tracks = [t for t, keep in zip(flow.tracks, kept, strict=True) if keep]
        elif name == "PolynomialFeatures":
            tracks = [flow.tracks[p.argmax()] if p.sum() == 1 else None for p in step.powers_]
        elif name in _COLUMNWISE:
            check_fitted(step)
            tracks = _COLUMNWISE[name](step, flow, out)
            if tracks and not self.undoes_partial:
                tracks = [None if track is None or track.is_partial else track for track in tracks]
        for track, labels in zip(flow.tracks, getattr(step, "categories_", ()), strict=False):
            if labels.dtype.kind in "OU" and not track.source.tap.step:
                self.texts.add(track.source.position)
        if tracks is not None and all(tracks):
            return Flow(out, [track for track in tracks if track])
        own = Flow.starting(out, _output_names(step, flow, expected)).tracks
        return Flow(out, [a or b for a, b in zip(tracks or own, own, strict=True)])

    def _column_transformer(self, step: Any, flow: Flow) -> transformers.Tracks:
        tracks: list[Track | None] = []
        for name, part, columns in step.transformers_:
            outputs = step.output_indices_[name]
            if outputs.start == outputs.stop:
                continue
            inputs = list(step._transformer_to_input_indices[name])
            # A lone name or position hands over a 1-D column.
            taking = partial(
                _safe_indexing, indices=inputs[0] if np.isscalar(columns) else inputs, axis=1
            )
            tap = flow.tap.after(taking, flow.tap.step, flow.tap.is_sparse)
            own = Flow(tap, [flow.tracks[j] for j in inputs])
            tracks += self._part(step, name, part, own, Expected(outputs.stop - outputs.start))
        return tracks

    def _union(self, step: Any, flow: Flow) -> transformers.Tracks:
        parts = [(name, part) for name, part in step.transformer_list if part != "drop"]
        try:
            return [
                t for name, part in parts for t in self._part(step, name, part, flow, Expected())
            ]
        except UnknownOutputs:
            return None

    def _part(
        self, whole: Any, name: str, part: Any, flow: Flow, expected: Expected
    ) -> list[Track]:
        tracks = flow.tracks if part == "passthrough" else self.step(part, flow, expected).tracks
        weight = (whole.transformer_weights or {}).get(name)
        return tracks if weight is None else [transformers.weighted(t, weight) for t in tracks]


class UnknownOutputs(ValueError):
    """Neither a step nor the one after it knows how many columns it gives."""


def _output_names(step: Any, flow: Flow, expected: Expected) -> list[str]:
    given = [track.name for track in flow.tracks] if hasattr(step, "n_features_in_") else None
    for inputs in (given, None):
        try:
            return [str(name) for name in step.get_feature_names_out(inputs)]
        except (AttributeError, TypeError, ValueError):
            continue
    if expected.names is not None:
        return [str(name) for name in expected.names]
    if expected.width is None:
        raise UnknownOutputs(
            f"The step {type(step).__name__} does not say which columns it gives. "
            "Give it a get_feature_names_out method, or for a function feature_names_out=."
        )
    if hasattr(step, "func") and expected.width == len(flow.tracks) == 1:
        function = getattr(step.func, "__name__", "f").replace("<lambda>", "f")
        return [f"{function}({flow.tracks[0].name})"]
    return [f"{type(step).__name__.lower()}{j}" for j in range(expected.width)]


def _is_sparse(step: Any, before: Tap) -> bool | None:
    """Whether a step gives a sparse matrix. It matters to models that take absent for missing."""
    kinds = lineage(step)
    if "sklearn.Pipeline" in kinds:
        for each in acting(step.steps):
            before = Tap(before.rows, is_sparse=_is_sparse(each, before))
        return before.is_sparse
    if "sklearn.FeatureUnion" in kinds:
        return any(_is_sparse(part, before) for _, part in step.transformer_list) or None
    if _SPARSE.intersection(kinds) or getattr(step, "encode", "") == "onehot":
        return True
    for setting in ("sparse_output_", "sparse_output", "sparse"):
        if isinstance(stated := getattr(step, setting, None), bool | np.bool_):
            return bool(stated)
    if "sklearn._BaseEncoder" in kinds:
        return False
    keeps_form = kinds[0].removeprefix("sklearn.") in _COLUMNWISE and not getattr(
        step, "func", None
    )
    return before.is_sparse if keeps_form or "sklearn.SelectorMixin" in kinds else None
