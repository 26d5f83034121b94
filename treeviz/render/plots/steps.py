"""A tree's prediction along one feature: a step function for each depth."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from treeviz.analysis.partition import Cells, Partition
from treeviz.core.arrays import Floats
from treeviz.core.numbers import count
from treeviz.core.tree import Tree
from treeviz.render.plots.outcome import Outcome
from treeviz.render.plots.panel import Key, Panel
from treeviz.render.plots.points import Points, scale_of
from treeviz.render.plots.ticks import name_slots, number_axis, padded


def draw_steps(
    panel: Panel, outcome: Outcome, points: Points, cells: Cells, cuts: list[tuple[Tree, Partition]]
) -> list[Key]:
    """Draw the steps of each cut over the points, and return the legend's keys."""
    scale, edges = scale_of(outcome, cells)
    heights = [_heights(outcome, found.value[:, 0]) for _, found in cuts]
    y = _value_axis(panel, outcome, points, np.concatenate(heights))
    keys = points.draw(points.along(cells.feature, scale), y)
    keys = keys if len(outcome.class_names) == 2 and points.y is not None else []
    # No step leads to a category or to missing, or across the classes between two others.
    is_ordered = cells.edges is not None and len(outcome.class_names) <= 2
    is_joined = np.isfinite(cells.values[1:]) & is_ordered
    for (cut, _), height, style in zip(cuts, heights, _styles(panel, len(cuts)), strict=True):
        line = panel.ax.add_line(Line2D(*_staircase(edges, height, is_joined), **style))
        if len(cuts) > 1:
            keys.append((f"depth {cut.depth}: {count(cut.n_leaves, 'leaf', 'leaves')}", line))
    if (row := outcome.labels.words.row) is not None:
        value = outcome.value[outcome.labels.words.path[-1:]]
        x = scale.place(row.column(cells.feature))
        keys.append(points.mark_row(x, _heights(outcome, value)))
    if scale.gutter:
        panel.ax.axvline(scale.high, color=panel.theme.border, linewidth=0.8)
    scale.apply(panel, "x")
    panel.label(x=scale.feature.name)
    panel.grid("y")
    return keys


def _heights(outcome: Outcome, value: Floats) -> Floats:
    """A number as it is, the second of two classes by its share, or else the predicted class."""
    if not outcome.has_classes:
        return value[:, 0]
    return value[:, 1] if len(outcome.class_names) == 2 else value.argmax(axis=1).astype(float)


def _value_axis(panel: Panel, outcome: Outcome, points: Points, heights: Floats) -> Floats:
    """Set up the vertical axis, and return the points' positions on it."""
    names, y = outcome.class_names, points.y
    if len(names) == 2:
        number_axis(panel, "y", -0.07, 1.07, unit="%")
        panel.label(y=f"probability of {outcome.tree.target.outputs[outcome.output].phrase(1)}")
    elif names:
        panel.ax.set_ylim(-0.5, len(names) - 0.5)
        name_slots(panel, "y", list(names))
        panel.label(y="likeliest class")
    else:
        number_axis(panel, "y", *padded(heights if y is None else np.append(heights, y), 0.07))
        panel.label(y=outcome.value_name if y is None else outcome.name)
    if y is None:
        low, high = panel.ax.get_ylim()
        return np.full(len(points.rows), low + (high - low) * 0.015)
    return y + points.jitter(0.07 if len(names) == 2 else 0.6) if names else y


def _staircase(edges: Floats, heights: Floats, is_joined: Any) -> tuple[Floats, Floats]:
    x = np.column_stack([edges[:-1], edges[1:], edges[1:]])
    y = np.column_stack([heights, heights, np.where(np.append(is_joined, False), heights, np.nan)])
    return x.ravel(), y.ravel()


def _styles(panel: Panel, n: int) -> list[dict[str, Any]]:
    """Shallow cuts lie below and are wide, so that the deeper ones hide nothing."""
    theme = panel.theme
    colors = [*(theme.value_color(k / max(n - 2, 1) * 0.999) for k in range(n - 1)), theme.ink]
    widths = np.linspace(3.2, 1.1, n) if n > 1 else [1.7]
    shared = {"zorder": 3, "solid_capstyle": "butt", "solid_joinstyle": "miter"}
    return [{"color": c, "linewidth": w, **shared} for c, w in zip(colors, widths, strict=True)]
