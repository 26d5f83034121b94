"""What stands for a card that is too small to read: its colour, and a few words in large type."""

import re
from html import escape

from treeviz.render.diagram.card import RADIUS, Card
from treeviz.render.diagram.cards import Cards
from treeviz.render.ruler import Ruler

_NAME_SIZES = (32, 28, 25, 22, 19)
_BRANCH_SIZES = (24, 21, 18)
_PILL_DROP = 16


def chip(cards: Cards, at: int, card: Card, is_split: bool) -> str:
    """SVG of the same size as the card."""
    name = cards.feature_name(at) if is_split else cards.labels.value(at, cards.output)
    room, top = card.width - 4, _PILL_DROP if at else 0
    size, lines = _fitted(name, room, card.height - top, _NAME_SIZES)
    lines = lines or [Ruler(size).shorten(name, room)]
    frame = f'width="{card.width}" height="{card.height}" rx="{RADIUS}"'
    tint = f'<rect class="tve-tint" {frame} fill="{cards.coloring.of_node(at)}"/>'
    parts = [
        f'<rect class="tv-card" {frame}/>',
        "" if is_split else tint,
        _text(lines, size, card.width // 2, (top + card.height - size * len(lines)) // 2),
        _pill(cards.branch(at), card.width),
    ]
    return "".join(parts)


def _pill(branch: str, width: int) -> str:
    size, lines = _fitted(branch, width, 2 * _BRANCH_SIZES[-1], _BRANCH_SIZES)
    # Part of a condition would be another condition, so one that does not fit is left out.
    if not branch or not lines:
        return ""
    across, height = round(max(map(Ruler(size).width, lines))) + 8, size * len(lines) + 8
    box = f'x="{(width - across) // 2}" y="{_PILL_DROP - height}" width="{across}"'
    pill = f'<rect class="tv-pill" {box} height="{height}" rx="14"/>'
    return pill + _text(lines, size, width // 2, _PILL_DROP - height + 4)


def _fitted(text: str, width: int, height: int, sizes: tuple[int, ...]) -> tuple[int, list[str]]:
    """The largest size at which the text fits with no word broken, and its lines if it does."""
    words = re.split("(?<=_)| ", text)
    for size in sizes:
        lines = Ruler(size).wrap(text, width, height // size or 1)
        if all(any(word in line for line in lines) for word in words):
            return size, lines
    return sizes[-1], []


def _text(lines: list[str], size: int, x: int, top: int) -> str:
    return "".join(
        f'<text x="{x}" y="{top + (k + 0.85) * size:.0f}" font-size="{size}">{escape(line)}</text>'
        for k, line in enumerate(lines)
    )
