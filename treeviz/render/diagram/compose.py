"""From cards and a view to a whole diagram."""

import math

from treeviz.analysis.folding import View
from treeviz.render.diagram import captions
from treeviz.render.diagram.arrange import Arrangement, Shown
from treeviz.render.diagram.cards import Cards
from treeviz.render.diagram.diagram import Diagram
from treeviz.render.diagram.scene import Scene

_MARGIN = 18
_MIN_WIDTH = 400
"""Room for the heading of a tiny tree."""
_PAGE_WIDTH = 1500
"""A wider picture is shrunk too far to read in a notebook or on a page."""


def compose(
    cards: Cards,
    view: View,
    *,
    orientation: str | None = None,
    title: str | None = None,
    legend: bool = True,
    page_width: float = _PAGE_WIDTH,
) -> Diagram:
    """The diagram of the nodes in a view. The other options are those of `draw`."""
    shown = Shown(cards, view)
    tree = Arrangement(shown, turned=orientation == "left-right")
    if orientation is None and tree.width + 2 * _MARGIN > page_width:
        sideways = Arrangement(shown, turned=True)
        tree = min(tree, sideways, key=lambda arrangement: arrangement.width)
    width = math.ceil(max(tree.width, _MIN_WIDTH))
    heading = captions.heading(cards, view, width, title, legend)
    footing = captions.footing(cards, view, width, title)
    top = _MARGIN + heading.height + 14 * bool(heading.items)
    bottom = top + tree.height + 14 * bool(footing.items)
    groups = [
        heading.group(_MARGIN, _MARGIN),
        *tree.groups(_MARGIN + (width - tree.width) // 2, top),
        footing.group(_MARGIN, bottom),
    ]
    subject = title or cards.labels.title()
    return Diagram(
        Scene(
            width + 2 * _MARGIN,
            math.ceil(bottom + footing.height + _MARGIN),
            [group for group in groups if group.items],
            cards.theme,
            title=f"Decision tree: {subject}" if subject else "Decision tree",
            description=_description(cards, view),
        )
    )


def _description(cards: Cards, view: View) -> str:
    """For a screen reader: the facts, and the first levels in words."""
    labels, words, nodes = cards.labels, cards.words, cards.nodes
    sentences = [f"{', '.join(labels.facts())}.", *labels.notes()]
    depth = nodes.depth[view.shown] - nodes.depth[view.shown[0]]
    for at in view.shown[(depth == 2) | ((depth < 2) & ~view.is_open[view.shown])].tolist():
        is_leaf = nodes.is_leaf[at]
        outcome = ", ".join(labels.prediction(at) if is_leaf else ["further splits"])
        sentences.append(f"For {words.rule_text(at)}: {outcome}.")
    if cards.on_path:
        sentences.append(labels.reason())
    return " ".join(sentences)
