"""What scikit-learn's scalers, imputers and encoders do to each of their columns.

The numbers come from the fitted objects' own `transform`, so they round as in the pipeline.
"""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from treeviz.core.arrays import Array, Floats
from treeviz.core.numbers import label
from treeviz.readers.pipelines.tracks import Flow, Op, Source, Tap, Track, is_missing

_PER_COLUMN = (
    *("mean_", "scale_", "min_", "center_", "data_min_", "lambdas_", "quantiles_"),
    *("bin_edges_", "n_bins_"),
)
# Each function's inverse, and the least number that it is defined for.
_FUNCTIONS: dict[Any, tuple[Callable[[Floats], Floats], float]] = {
    np.log: (np.exp, 0),
    np.log2: (np.exp2, 0),
    np.log10: (partial(np.power, 10.0), 0),
    np.log1p: (np.expm1, -1),
    np.sqrt: (np.square, 0),
    np.cbrt: (lambda x: x**3, -np.inf),
    np.exp: (np.log, -np.inf),
    np.expm1: (np.log1p, -np.inf),
    np.arcsinh: (np.sinh, -np.inf),
    np.arctan: (np.tan, -np.inf),
    np.tanh: (np.arctanh, -np.inf),
    np.negative: (np.negative, -np.inf),
}

Tracks = list[Track | None] | None
"""A step's outputs. None for one that cannot be undone, or in place of all of them."""


def scaler(step: Any, flow: Flow, out: Tap) -> Tracks:
    """A step that maps each column by a monotone function of its own."""
    if getattr(step, "encode", "ordinal") != "ordinal":
        return None
    fitted = next((getattr(step, n) for n in ("data_min_", "center_") if hasattr(step, n)), None)
    dtype, tracks = _working_type(flow, getattr(fitted, "dtype", None)), []
    least = np.finfo(dtype).tiny if getattr(step, "method", "") == "box-cox" else -np.inf
    for j, track in enumerate(flow.tracks):
        own = _narrowed(step, j)
        is_stepped = hasattr(step, "bin_edges_") or not hasattr(step, "inverse_transform")
        inverse = None if is_stepped else partial(_mapped, own.inverse_transform, float, -np.inf)
        op = Op("map", partial(_mapped, own.transform, dtype, least), inverse)
        name = f"{'binned' if is_stepped else 'scaled'} {track.name}"
        tracks.append(track.then(op, name=name, dtype=dtype))
    return [*tracks]


def function(step: Any, flow: Flow, out: Tap) -> Tracks:
    """A FunctionTransformer, which is also what "passthrough" becomes."""
    if step.func is None:
        return [*flow.tracks]
    if not isinstance(step.func, np.ufunc) or step.func not in _FUNCTIONS or step.kw_args:
        return None
    inverse, least = _FUNCTIONS[step.func]
    # On a frame, each column keeps its own type.
    is_frame = hasattr(step, "feature_names_in_") and not step.validate
    tracks: list[Track | None] = []
    for track in flow.tracks:
        dtype = _working_type(Flow(flow.tap, [track]) if is_frame else flow)
        op = Op("map", partial(_mapped, step.func, dtype, least), inverse, least=least)
        tracks.append(track.then(op, name=f"{step.func.__name__}({track.name})", dtype=dtype))
    return tracks


def weighted(track: Track, weight: float) -> Track:
    """A column under `transformer_weights`."""
    dtype = np.float32 if track.dtype == np.float32 else np.float64
    apply = partial(_mapped, partial(np.multiply, weight), dtype, -np.inf)
    return track.then(Op("map", apply, partial(_divided, weight)), name=f"weighted {track.name}")


def imputer(step: Any, flow: Flow, out: Tap) -> Tracks:
    """SimpleImputer. A column without any value in training is gone, but keeps its indicator."""
    flags = indicator(step.indicator_, flow, out) if step.add_indicator else []
    flagged = set(step.indicator_.features_.tolist()) if step.add_indicator else set()
    dtype, tracks = _working_type(flow, getattr(step, "_fit_dtype", None)), list[Track | None]()
    is_known = dtype == np.float32 or all(each.dtype is not None for each in flow.tracks)
    for j, fill in enumerate(step.statistics_.tolist()):
        if pd.isna(fill) and not step.keep_empty_features:
            continue
        track = flow.tracks[j].marked(_marks(step), flow.source(j))
        fill = float(np.float32(fill)) if dtype == np.float32 else fill
        output = Source(out, len(tracks), track.name)
        op = Op("fill", partial(_filled, fill), values=(fill,), output=output)
        known = dtype if is_known else None
        tracks.append(track.then(op, dtype=known, saw_missing=track.saw_missing or j in flagged))
    return tracks + (flags or [])


def indicator(step: Any, flow: Flow, out: Tap) -> Tracks:
    """MissingIndicator."""
    op, is_evidence = Op("flag", is_missing), step.features != "all"
    tracks = (flow.tracks[j].marked(_marks(step), flow.source(j)) for j in step.features_.tolist())
    return [t.then(op, name=f"{t.name} is missing", saw_missing=is_evidence) for t in tracks]


def encoder(step: Any, flow: Flow, out: Tap) -> Tracks:
    """OneHotEncoder, OrdinalEncoder or TargetEncoder."""
    codes, tracks = _codes(step), list[Track | None]()
    is_one_hot = hasattr(step, "sparse_output")
    widths = step._n_features_outs if is_one_hot else [codes.shape[1] // len(flow.tracks)]
    ends = np.cumsum(np.broadcast_to(widths, len(flow.tracks))).tolist()
    for j, (start, stop) in enumerate(zip([0, *ends], ends, strict=False)):
        labels = tuple(pd.Index(step.categories_[j], tupleize_cols=False).tolist())
        n_missing = sum(map(pd.isna, labels))
        if n_missing > 1:
            # It tells None from NaN, and treeviz has one kind of missing value.
            tracks += [None] * (stop - start)
            continue
        track = flow.tracks[j].encoded(encoding(labels, len(labels)), flow.source(j))
        own, seen = codes[: len(labels) + 1, start:stop], track.saw_missing or n_missing > 0
        names = [f"encoded {track.name}"] * (stop - start)
        if is_one_hot:
            # A column that stands for one label is named after it.
            rows, columns = own[: len(labels)].nonzero()
            sizes = np.bincount(columns)
            for row, i in zip(rows.tolist(), columns.tolist(), strict=True):
                names[i] = f"{track.name}_{label(labels[row]) if sizes[i] == 1 else 'infrequent'}"
        for i, name in enumerate(names):
            op = Op("encode", partial(_looked_up, own, i))
            tracks.append(track.then(op, name=name, dtype=codes.dtype, saw_missing=seen))
    return tracks


def encoding(labels: tuple[Any, ...], missing: float) -> Op:
    """Labels to their positions, and others to their count. NaN to `missing`, unless a label."""
    position = {each: i for i, each in enumerate(labels)}
    missing = next((i for i, each in enumerate(labels) if each != each), missing)
    return Op("encode", partial(_positions, position, missing), values=labels)


def _positions(position: dict[Any, int], missing: float, values: Array) -> Floats:
    found = [position.get(value, len(position)) for value in values.tolist()]
    return np.where(is_missing(values), missing, np.array(found, float))


def _codes(step: Any) -> Any:
    """An encoder's output, where row i has each column's label i, and after those an unseen one."""
    step, n_rows = _bare(step), max(map(len, step.categories_)) + 1
    if hasattr(step, "sparse_output"):
        step.sparse_output = True
    if getattr(step, "handle_unknown", None) == "error":
        # The model refuses unseen labels, so any side is true.
        step.handle_unknown = "ignore" if hasattr(step, "sparse_output") else "use_encoded_value"
        step.unknown_value, step.dtype = np.nan, np.result_type(step.dtype, np.float32)
    columns = {}
    for j, labels in enumerate(step.categories_):
        is_ordered = labels.dtype.kind in "iufMm"
        unseen = _beyond(labels) if is_ordered else "\0?"
        values = np.array(
            [*labels, *[unseen] * (n_rows - len(labels))], None if is_ordered else object
        )
        columns[j] = pd.Series(values, dtype=values.dtype)
    with warnings.catch_warnings(action="ignore"):
        codes = step.transform(pd.DataFrame(columns))
    return codes.tocsc() if hasattr(codes, "tocsc") else codes


def _beyond(labels: Array) -> Any:
    """A number, date or duration above all labels."""
    if labels.dtype.kind not in "Mm":
        return np.nanmax([*labels, labels.dtype.type(0)]) + 1
    return (labels.view(np.int64).max(initial=0) + 1).view(labels.dtype)


def _looked_up(table: Any, column: int, rows: Floats) -> Floats:
    own = table[:, [column]]
    return (own.toarray() if hasattr(own, "toarray") else own)[rows.astype(int), 0].astype(float)


def _filled(fill: Any, values: Array) -> Array:
    return np.where(is_missing(values), np.array(fill, object), values)


def _divided(weight: float, values: Floats) -> Floats:
    return values / weight


def _marks(step: Any) -> tuple[Any, ...]:
    return () if pd.isna(step.missing_values) else (step.missing_values,)


def _mapped(transform: Callable[[Any], Any], dtype: Any, least: float, values: Array) -> Floats:
    """A map that takes any number: what it is not defined for counts as the nearest that it is."""
    values, largest = values.astype(np.float64), np.finfo(dtype).max
    column = np.clip(np.nan_to_num(values), max(least, -largest), largest).astype(dtype)[:, None]
    with config_context(assume_finite=True), np.errstate(all="ignore"):
        return np.where(np.isnan(values), np.nan, transform(column)[:, 0].astype(np.float64))


def _working_type(flow: Flow, fitted: Any = None) -> Any:
    """The type that a step computes in. Without X, its fitted numbers may tell."""
    dtypes = {track.dtype for track in flow.tracks}
    if any(dtype is None for dtype in dtypes):
        return np.float32 if fitted == np.float32 else np.float64
    return np.float32 if np.result_type(*dtypes) == np.float32 else np.float64


def _bare(step: Any) -> Any:
    """A copy that takes and gives plain arrays."""
    step = copy.copy(step)
    vars(step).pop("feature_names_in_", None)
    step._sklearn_output_config = {"transform": "default"}
    return step


def _narrowed(step: Any, j: int) -> Any:
    """A copy that knows only column j."""
    step = _bare(step)
    step.n_features_in_ = 1
    for name in _PER_COLUMN:
        if getattr(step, name, None) is not None:
            setattr(step, name, getattr(step, name)[..., j : j + 1])
    if hasattr(step, "_scaler"):
        step._scaler = _narrowed(step._scaler, j)
    return step
