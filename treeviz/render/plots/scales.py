"""Axes for numbers and for features of any kind, with as many ticks as have room."""

from dataclasses import dataclass
from datetime import UTC
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import MaxNLocator, PercentFormatter

from treeviz.core.arrays import Bools, Floats
from treeviz.core.numbers import SECOND, number
from treeviz.core.schema import Feature
from treeviz.render.plots.panel import LONGEST_NAME, SMALL, Panel
from treeviz.render.ruler import Ruler
from treeviz.render.theme import Theme

Side = Literal["x", "y"]
_UPRIGHT_NAME = 64.0
_STEPS = [1, 2, 5, 10]
_TIME_UNITS = (86400 * SECOND, 3600 * SECOND, 60 * SECOND, SECOND)


def number_axis(
    panel: Panel,
    side: Side,
    low: float,
    high: float,
    *,
    unit: Literal["", "%", "count"] = "",
    ticks_from: float | None = None,
) -> None:
    """An axis between two numbers. Its ticks are written out whole, with no offset to overlook."""
    axis, spread = getattr(panel.ax, f"{side}axis"), abs(high - low)
    getattr(panel.ax, f"set_{side}lim")(low, high)
    locator = MaxNLocator(_n_steps(panel, side, low, high), steps=_STEPS, integer=unit == "count")
    axis.set_major_locator(locator)
    if ticks_from is not None:
        locator.set_params(nbins=_n_steps(panel, side, low, high) + 1)
        ticks = np.asarray(locator.tick_values(ticks_from, high))
        axis.set_ticks(ticks[(ticks >= ticks_from) & (ticks <= high)])
    if unit == "%":
        axis.set_major_formatter(PercentFormatter(1, decimals=None if spread < 0.1 else 0))
    elif unit == "count":
        axis.set_major_formatter("{x:,.0f}")
    else:
        axis.set_major_formatter(lambda value, _: _tick(value, low, high))


def log_axis(panel: Panel, low: float, high: float, *, from_zero: bool = False) -> None:
    """A logarithmic horizontal axis. With `from_zero`, a linear stretch leads from 0 to `low`."""
    ax, decades = panel.ax, np.log10(high / low)
    steps = [1, 2, 5] if decades * 90 < panel.size[0] else [1]
    powers = np.arange(np.floor(np.log10(low)), np.log10(high))
    stride = int(len(powers) * 5 * SMALL / panel.size[0]) + 1
    ticks = [t for t in np.outer(10 ** powers[::stride], steps).flat if low * 0.999 <= t <= high]
    if from_zero:
        ax.set_xscale("symlog", linthresh=low, linscale=0.5 * stride)
    else:
        ax.set_xscale("log")
    ticks = [0.0] * from_zero + ticks
    ax.set_xticks(ticks, [f"{t:,.0f}" if 1 <= t < 1e7 else f"{t:g}" for t in ticks])
    ax.set_xticks([], minor=True)
    ax.set_xlim(-low / 4 if from_zero else low, high)


def padded(values: Any, margin: float = 0.05) -> tuple[float, float]:
    """Limits that hold all finite `values`, and are apart even if those are all the same."""
    finite = np.asarray(values)[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    extra = (high - low) * margin or abs(low) / 20 or 0.5
    return float(low - extra), float(high + extra)


@dataclass(frozen=True, eq=False)
class Scale:
    """Where a feature's values go along an axis. Missing ones get a slot of their own."""

    feature: Feature
    low: float
    high: float
    slots: Floats | None = None
    """For categories and bools: the values in their order, each in a slot of width one."""
    gutter: float = 0.0
    """The width of the slot after `high` for missing numbers."""
    is_whole: bool = False
    """Whether ticks keep to whole numbers."""

    @classmethod
    def of_slots(cls, feature: Feature, values: Floats) -> "Scale":
        return cls(feature, -0.5, len(values) - 0.5, values)

    @classmethod
    def of_range(cls, feature: Feature, low: float, high: float, missing: float = 0.0) -> "Scale":
        """`missing` is the width of the slot for missing values, as a share of the range."""
        return cls(feature, low, high, gutter=(high - low) * missing)

    def place(self, values: Any, jitter: Any = 0.0) -> Floats:
        """Positions on the axis. Those in slots move by `jitter` times a slot's width."""
        if self.slots is not None:
            order = np.argsort(self.slots)
            return order[np.searchsorted(self.slots[order], values)] + jitter
        in_gutter = self.high + self.gutter * (0.5 + jitter)
        return np.where(np.isnan(values), in_gutter, np.clip(values, self.low, self.high))

    def between(self, thresholds: Floats) -> Floats:
        """Positions of thresholds. An infinite one parts the present values from the missing."""
        last = self.high - (self.slots is not None and self.feature.kind == "bool")
        return np.where(thresholds == np.inf, last, np.clip(thresholds, self.low, self.high))

    def is_beyond(self, values: Floats) -> Bools:
        """Which values the axis does not reach."""
        return ((values < self.low) | (values > self.high)) & (self.slots is None)

    def apply(self, panel: Panel, side: Side) -> None:
        """Set an axis's limits and ticks."""
        number_axis(panel, side, self.low, self.high + self.gutter)
        if self.slots is not None:
            name_slots(panel, side, [*map(self.feature.spell, self.slots.tolist())])
        elif self.gutter or self.is_whole or self.feature.kind != "number":
            positions, names = self._ticks(panel, side)
            panel.name_ticks(side, positions, names, size=SMALL, color=panel.theme.muted)

    def _ticks(self, panel: Panel, side: Side) -> tuple[list[float], list[str]]:
        low, high, spread = self.low, self.high, self.high - self.low
        if self.feature.kind == "date":
            ticks = _round_dates(low, high, self.feature.time_zone)
        else:
            units = _TIME_UNITS if self.feature.kind == "duration" else ()
            unit = next((unit for unit in units if spread > 2 * unit), 1.0)
            locator = MaxNLocator(_n_steps(panel, side, low / unit, high / unit), steps=_STEPS)
            locator.set_params(integer=self.is_whole, min_n_ticks=1 if self.is_whole else 2)
            ticks = np.asarray(locator.tick_values(low / unit, high / unit)) * unit
        ticks = ticks[(ticks >= low) & (ticks <= high)]
        is_number = self.feature.kind == "number"
        names = [_tick(t, low, high) if is_number else self.feature.spell(t) for t in ticks]
        per_point = (spread + self.gutter) / panel.size[side == "y"]
        need = max((panel.width(n, SMALL) for n in names), default=0) if side == "x" else SMALL
        apart = (need + 4) * per_point
        kept = np.arange(len(ticks))[:: int(apart / np.diff(ticks).min(initial=np.inf)) + 1]
        if not self.gutter:
            return ticks[kept].tolist(), [names[k] for k in kept]
        kept = kept[ticks[kept] + apart / 2 < high]
        return [*ticks[kept], high + self.gutter / 2], [*(names[k] for k in kept), "missing"]


def name_slots(panel: Panel, side: Side, names: list[str]) -> None:
    """Names at 0, 1, 2 and so on: upright if they are wide, and every nth if they are many."""
    slot = panel.size[side == "y"] / len(names)
    step = int((SMALL + 2) / slot) + 1
    style: dict[str, Any] = {"size": SMALL, "color": panel.theme.muted}
    if side == "x" and _level_lines(names, panel.size[0], panel.theme):
        panel.name_ticks(side, range(len(names)), names, slot, lines=2, **style)
    else:
        style["rotation"] = 90 if side == "x" else 0
        room = _UPRIGHT_NAME if side == "x" else LONGEST_NAME / 2
        panel.name_ticks(side, range(0, len(names), step), names[::step], room, **style)


def names_height(names: list[str], room: float, theme: Theme) -> float:
    """How tall `name_slots` makes the names under an axis of this width."""
    if lines := _level_lines(names, room, theme):
        return lines * SMALL * 1.1
    return min(max(map(Ruler(SMALL, font=theme.font).width, names)), _UPRIGHT_NAME)


def _level_lines(names: list[str], room: float, theme: Theme) -> int:
    """The lines that names take side by side, or 0 if two would not do without breaking words."""
    ruler, slot = Ruler(SMALL, font=theme.font), room / max(len(names), 1)
    if any(ruler.width(word) > slot for name in names for word in name.split()):
        return 0
    lines = max((len(ruler.wrap(name, slot)) for name in names), default=1)
    return lines if lines <= 2 else 0


def _tick(value: float, low: float, high: float) -> str:
    """Digits are grouped only on an axis of large numbers, so that years stay years."""
    text = number(value, abs(high - low))
    is_large = 1e5 <= max(abs(low), abs(high)) < 1e15
    return f"{float(text):,}".removesuffix(".0") if is_large else text


def _n_steps(panel: Panel, side: Side, low: float, high: float) -> int:
    longest = max(panel.width(_tick(end, low, high), SMALL) for end in (low, high))
    need = 3 * SMALL if side == "y" else max(longest, 3 * SMALL)
    return int(np.clip(panel.size[side == "y"] / need, 1, 8))


def _round_dates(low: float, high: float, time_zone: str | None) -> Floats:
    zone = ZoneInfo(time_zone) if time_zone else UTC
    ends = (np.datetime64(int(end), "us").item().replace(tzinfo=UTC) for end in (low, high))
    days = AutoDateLocator(zone, minticks=3).tick_values(*(end.astimezone(zone) for end in ends))
    return np.unique([round(num2date(day).timestamp(), 3) * SECOND for day in days])
