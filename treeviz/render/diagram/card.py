"""The make-up of a card: parts stacked in a frame, under a pill that labels its branch."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from treeviz.render.diagram.scene import Box, Item, Text
from treeviz.render.ruler import Ruler

PAD = 10
RADIUS = 8
MAX_TEXT = 240
"""Wider text is wrapped or shortened."""
_MIN_TEXT = 96
_SHARED_LINE = 130
_PILL_TEXT = 190
_PILL_LINES = 8
_PILL_PAD = 7
_PILL_DROP = 9
"""How far the pill reaches into the frame."""


class Card(NamedTuple):
    """A node's picture. Its origin is the top left of the frame."""

    width: int
    height: int
    rise: int
    """How far the pill stands out above the frame."""
    items: Sequence[Item]
    tooltip: str
    condition: str = ""
    """What leads here, with the name of the parent's feature."""
    overhang: int = 0
    """How far the pill stands out to the right."""


class Part(NamedTuple):
    """A band across a card."""

    width: float
    """The least that it needs."""
    height: float
    paint: Callable[[float, float], list[Item]]
    """Its items, given its top and the width that it gets. Its left edge is at PAD."""


class Typesetter:
    """Makes the parts that are text, and stacks parts into cards."""

    def __init__(self, rulers: Mapping[str, Ruler]) -> None:
        self.rulers = rulers

    def line(self, style: str, text: str, aside: str = "", aside_style: str = "small") -> Part:
        """Text on up to two lines, with a few more words at the right of the first."""
        ruler = self.rulers[style]
        taken = self.rulers[aside_style].width(aside) + 6 if aside else 0
        lines, width = self._wrapped(ruler, text, max(MAX_TEXT - taken, MAX_TEXT * 0.8), 2)
        pitch = round(ruler.size + 4)

        def paint(top: float, room: float) -> list[Item]:
            first = top + ruler.size
            items: list[Item] = [
                Text(style, PAD, first + k * pitch, line) for k, line in enumerate(lines)
            ]
            if aside:
                items.append(Text(aside_style, PAD + room, first, aside, "end"))
            return items

        return Part(width + taken, pitch * len(lines), paint)

    def flow(self, phrases: Sequence[str], room: float) -> list[Part]:
        """Small print, whose phrases share a line where that keeps the card narrow."""
        lines, ruler, room = list[str](), self.rulers["small"], max(room, _SHARED_LINE)
        for phrase in filter(None, phrases):
            if lines and ruler.width(joined := f"{lines[-1]} · {phrase}") <= room:
                lines[-1] = joined
            else:
                lines.append(phrase)
        return [self.line("small", line) for line in lines]

    def centred(self, style: str, text: str, most: int) -> Part:
        """Text in the middle, on up to `most` lines."""
        ruler = self.rulers[style]
        lines, width = self._wrapped(ruler, text, MAX_TEXT, most)
        pitch = round(ruler.size + 4)

        def paint(top: float, room: float) -> list[Item]:
            x, first = PAD + room / 2, top + ruler.size
            return [Text(style, x, first + k * pitch, s, "middle") for k, s in enumerate(lines)]

        return Part(width, pitch * len(lines), paint)

    def badge(self, text: str) -> Part:
        """A warning that is seen from across the picture."""

        def paint(top: float, room: float) -> list[Item]:
            band = Box("badge", PAD, top + 3, room, 17, 4)
            return [band, Text("flag", PAD + room / 2, top + 15, text, "middle")]

        return Part(self.rulers["flag"].width(text) + 8, 23, paint)

    def card(
        self,
        frame: Callable[[int, int], list[Item]],
        parts: Sequence[Part],
        branch: str,
        condition: str,
        tooltip: str,
    ) -> Card:
        """Parts in a frame, which is made for the width and height that they need."""
        lines, label_width = self._wrapped(self.rulers["branch"], branch, _PILL_TEXT, _PILL_LINES)
        needed = max(_MIN_TEXT, label_width + 10, *[part.width for part in parts])
        room = 2 * math.ceil(needed / 2)
        top, inside = 11.0 if branch else 7.0, list[Item]()
        for part in parts:
            inside += part.paint(top, room)
            top += part.height
        width, height = room + 2 * PAD, math.ceil(top + 6)
        pill, rise = _pill(lines, label_width, width / 2) if branch else ([], 0)
        return Card(width, height, rise, frame(width, height) + inside + pill, tooltip, condition)

    def sideways(self, card: Card) -> Card:
        """The card for a link that enters from the left, and so does not pass through the pill.

        A bare test there would seem to be about the card's own feature, so it names the parent's.
        """
        if not card.condition:
            return card
        lines, width = self._wrapped(self.rulers["branch"], card.condition, MAX_TEXT, _PILL_LINES)
        half = math.ceil(width / 2) + _PILL_PAD
        pill, rise = _pill(lines, width, half)
        items = [item for item in card.items if item.style not in ("pill", "branch")] + pill
        overhang = max(2 * half - card.width, 0)
        return Card(card.width, card.height, rise, items, card.tooltip, card.condition, overhang)

    @staticmethod
    def _wrapped(ruler: Ruler, text: str, room: float, most: int) -> tuple[list[str], float]:
        if text.isprintable() and (width := ruler.width(text)) <= room:
            return [text], width
        lines = ruler.wrap(text, room, most)
        return lines, max(map(ruler.width, lines))


def _pill(lines: Sequence[str], width: float, middle: float) -> tuple[list[Item], int]:
    """A pill on the top edge of a frame, and how far it rises."""
    half, rise = math.ceil(width / 2) + _PILL_PAD, 15 * len(lines) + 5 - _PILL_DROP
    texts = [Text("branch", middle, 14 + 15 * k - rise, s, "middle") for k, s in enumerate(lines)]
    return [Box("pill", middle - half, -rise, 2 * half, rise + _PILL_DROP, 10), *texts], rise
