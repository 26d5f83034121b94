"""The leaves one by one: a bar each, from the leftmost leaf at the top."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from treeviz.analysis.leaf_groups import SPREAD
from treeviz.analysis.quantiles import node_quantiles
from treeviz.core.arrays import Floats, Ints
from treeviz.render.plots.boxes import boxes, stacks
from treeviz.render.plots.outcome import Outcome
from treeviz.render.plots.panel import LEADING, SMALL, Key, Panel
from treeviz.render.plots.ticks import number_axis, padded

Drawn = tuple[list[Key], list[str]]
"""The legend's keys, and notes."""
_HALF = 0.28


def sizes(panel: Panel, outcome: Outcome, leaves: Ints) -> Drawn:
    weight = outcome.nodes.weight[leaves]
    # Clipped shares are no longer those of the rows, so they are not drawn as parts of the rows.
    if outcome.has_classes and not outcome.tree.training.clipped:
        _stacked(panel, outcome, outcome.value[leaves] * weight[:, None])
    else:
        _solid(panel, outcome, leaves, weight)
    number_axis(panel, "x", 0, weight.max() or 1, unit="" if outcome.tree.is_weighted else "count")
    panel.label(outcome.weight_name)
    return outcome.keys(), []


def purity(panel: Panel, outcome: Outcome, leaves: Ints) -> Drawn:
    _solid(panel, outcome, leaves, outcome.purity[leaves])
    line = panel.ax.axvline(outcome.purity[0], color=panel.theme.ink, linewidth=0.8, dashes=(4, 3))
    if outcome.has_classes:
        number_axis(panel, "x", 0, 1, unit="%")
    else:
        number_axis(panel, "x", 0, 1.02 * outcome.purity[[0, *leaves]].max() or 1)
    panel.label(outcome.purity_name)
    return [*outcome.keys(), ("before any split", line)], []


def targets(panel: Panel, outcome: Outcome, leaves: Ints) -> Drawn:
    if outcome.has_classes:
        _stacked(panel, outcome, outcome.value[leaves])
        number_axis(panel, "x", 0, 1, unit="%")
        panel.label(outcome.share_name)
        return outcome.keys(), []
    theme, place, value = panel.theme, np.arange(len(leaves)), outcome.value[leaves, 0]
    keys: list[Key] = []
    if outcome.y is None:
        start = 0.0 if outcome.tree.target.task == "score" else outcome.value[0, 0]
        panel.ax.axvline(start, color=theme.muted, linewidth=0.8)
        boxes(
            panel, start, value, place - _HALF, place + _HALF, facecolors=_colors(outcome, leaves)
        )
        number_axis(panel, "x", *padded([start, *value]))
        panel.label(outcome.value_name)
        return keys, outcome.spread_notes()
    low, q25, _, q75, high = node_quantiles(outcome.tree, outcome.y, leaves, SPREAD).T
    colors = _colors(outcome, leaves)
    boxes(panel, low, high, place - 0.04, place + 0.04, facecolors=colors)
    boxes(panel, q25, q75, place - _HALF, place + _HALF, facecolors=colors)
    (dots,) = panel.ax.plot(value, place, "o", color=theme.ink, mec=theme.background, ms=5.5)
    number_axis(panel, "x", *padded([low, high, value]))
    panel.label(outcome.name)
    whisker = Line2D([], [], color=theme.neutral, linewidth=1.5)
    outer, inner = outcome.spread_names
    return [("prediction", dots), (inner, theme.neutral), (outer, whisker)], []


def describe(panel: Panel, outcome: Outcome, leaves: Ints, kind: str) -> None:
    """Each leaf's rule on the left of its bar, and its prediction and rows on the right."""
    labels, theme = outcome.labels, panel.theme
    n_lines = 2 if panel.size[1] / len(leaves) > 2 * SMALL * LEADING else 1
    room = 290.0 if panel.owns_figure else panel.size[0] * 0.42
    # A rule cut down to a few letters would say less than the node's id.
    has_rules = room * n_lines >= 200
    ids = [f"node {node}" for node in outcome.nodes.id[leaves]]
    names = [_rule(panel, outcome, at, room, n_lines) for at in leaves] if has_rules else ids
    panel.name_ticks("y", range(len(leaves)), names, room, SMALL, lines=n_lines)
    panel.give_up((85 if n_lines == 2 else 130) if has_rules else 45)
    panel.ax.set_ylim(len(leaves) - 0.5, -0.5)
    panel.grid("x")
    for k, at in enumerate(leaves.tolist()):
        first = outcome.prediction(at, panel)
        if kind == "purity" and not outcome.has_classes and has_rules:
            first += f", {labels.impurity(at)}"
        rows = ", ".join(filter(None, [*labels.size(at), labels.given(at)]))
        rows = f"{ids[k]}: {rows}" if has_rules else rows
        color = theme.highlight if at in labels.words.path else theme.ink
        place: dict[str, Any] = {"xy": (1, k), "xycoords": ("axes fraction", "data")}
        if n_lines == 2:
            panel.text(first, offset=(9, 4.8), color=color, bold=True, **place)
            panel.text(rows, offset=(9, -4.8), color=theme.muted, **place)
        else:
            panel.text(first + f" · {rows}" * has_rules, offset=(9, 0), color=color, **place)
        if at in labels.words.path:
            panel.ax.axhspan(k - 0.5, k + 0.5, color=theme.highlight, alpha=0.12, lw=0, zorder=0)


def _rule(panel: Panel, outcome: Outcome, at: int, room: float, n_lines: int) -> str:
    """A leaf's rule. A long one loses whole conditions from its start, and says so."""
    words = outcome.labels.words
    names = (outcome.tree.schema[condition.feature].name for condition in words.rule(at))
    clauses = [
        panel.glue(clause.replace(name, panel.shorten(name, room / 2, SMALL), 1), room, SMALL)
        for clause, name in zip(words.clauses(at), names, strict=True)
    ]
    rules = (" and ".join(["…"] * bool(k) + clauses[k:]) for k in range(len(clauses)))
    fitting = (rule for rule in rules if len(panel.wrap(rule, room, SMALL)) <= n_lines)
    return next(fitting, "… and " * (len(clauses) > 1) + clauses[-1] if clauses else "all rows")


def _colors(outcome: Outcome, leaves: Ints) -> Floats:
    """The full colour of each leaf's class, or that of its value."""
    value = outcome.value[leaves]
    return outcome.colors(np.eye(value.shape[1])[value.argmax(1)] if outcome.has_classes else value)


def _solid(panel: Panel, outcome: Outcome, leaves: Ints, length: Floats) -> None:
    place = np.arange(len(leaves))
    boxes(panel, 0, length, place - _HALF, place + _HALF, facecolors=_colors(outcome, leaves))


def _stacked(panel: Panel, outcome: Outcome, amounts: Floats) -> None:
    place = np.arange(len(amounts))
    stacks(panel, place - _HALF, place + _HALF, amounts, outcome.class_colors, upright=False)
