"""What the page is told about a node: its cards, its ribbon, its rule and its numbers."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from treeviz.core.stops import stop_reason
from treeviz.render.diagram import svg
from treeviz.render.diagram.card import RADIUS, Card
from treeviz.render.diagram.cards import Cards
from treeviz.render.ruler import Ruler

Json = dict[str, Any]

_CHIP_SIZES = (32, 28, 25, 22, 19)


def describe(cards: Cards, positions: Iterable[int]) -> dict[str, Json]:
    """The contract's `Card` for each position."""
    return {str(at): _node(cards, at) for at in positions}


def _node(cards: Cards, at: int) -> Json:
    labels, is_leaf = cards.labels, cards.nodes.is_leaf[at]
    facts = [*labels.prediction(at), *labels.size(at), labels.given(at), labels.impurity(at)]
    lines = [facts, cards.holdout.details(at) if cards.holdout else []]
    return {
        "leaf": _face(cards, at, is_split=False),
        "split": None if is_leaf else _face(cards, at, is_split=True),
        "ribbon": [(color, round(width, 2)) for color, width in cards.ribbon(at)],
        "rule": cards.words.clauses(at),
        "facts": [" · ".join(filter(None, line)) for line in lines if line],
        "stop": stop_reason(cards.tree, at),
    }


def _face(cards: Cards, at: int, *, is_split: bool) -> Json:
    card = cards.split(at) if is_split else cards.leaf(at)
    size = {"width": card.width, "height": card.height, "rise": card.rise}
    return {"svg": svg.fragment(card), "chip": _chip(cards, at, card, is_split), **size}


def _chip(cards: Cards, at: int, card: Card, is_split: bool) -> str:
    """A card for when it is too small to read: its colour, and a few words in large type."""
    name = cards.feature_name(at) if is_split else cards.labels.value(at, cards.output)
    frame = f'width="{card.width}" height="{card.height}" rx="{RADIUS}"'
    room = card.width - 4
    lines = _chip_lines("name", name, room, 0.55 * card.height, _CHIP_SIZES)
    lines = lines or [("name", _CHIP_SIZES[-1], Ruler(_CHIP_SIZES[-1]).shorten(name, room))]
    # Part of a condition would be another condition, so one that does not fit is left out.
    spare = card.height - 6 - sum(size + 3 for _, size, _ in lines)
    lines = _chip_lines("branch", cards.branch(at), room, spare, _CHIP_SIZES[2:]) + lines
    texts, y = [], (card.height - sum(size + 3 for _, size, _ in lines)) // 2 - 5
    for style, size, text in lines:
        y += size + 3
        place = f'x="{card.width // 2}" y="{y}" font-size="{size}"'
        texts.append(f'<text class="tve-{style}" {place}>{escape(text)}</text>')
    tint = f'<rect class="tve-tint" {frame} fill="{cards.coloring.of_node(at)}"/>'
    return f'<rect class="tv-card" {frame}/>{"" if is_split else tint}{"".join(texts)}'


def _chip_lines(
    style: str, text: str, width: float, height: float, sizes: tuple[int, ...]
) -> list[tuple[str, int, str]]:
    """The text in the largest type in which it fits with no word broken, if it does at all."""
    longest = max(re.split("(?<=_)| ", text), key=len)
    for size in sizes if text else ():
        ruler = Ruler(size)
        if ruler.width(longest) <= width:
            lines = ruler.wrap(text, width)
            if len(lines) * (size + 3) <= height:
                return [(style, size, line) for line in lines]
    return []
