"""Cards and links put in their places."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from treeviz.analysis.folding import View
from treeviz.render.diagram import links
from treeviz.render.diagram.card import Card
from treeviz.render.diagram.cards import Cards
from treeviz.render.diagram.layout import tidy
from treeviz.render.diagram.scene import Group

_GAP = 14
"""Between neighbours."""
_MIN_REACH, _MAX_REACH = 46, 110
"""Between levels. Links that go far sideways get more room."""


def cards_in(cards: Cards, view: View) -> list[Card]:
    """The card of each node on show."""
    shown = view.shown
    kinds = zip(shown.tolist(), view.is_open[shown], view.is_folded[shown], strict=True)
    return [
        cards.split(at) if is_open else cards.folded(at) if is_folded else cards.leaf(at)
        for at, is_open, is_folded in kinds
    ]


class Arrangement:
    """Levels follow each other *along* the picture, and a level's cards spread *across* it."""

    def __init__(self, cards: Cards, view: View, faces: Sequence[Card], *, turned: bool) -> None:
        """`turned` makes levels run from left to right."""
        self.cards, self.faces, self.turned = cards, faces, turned
        nodes, shown = cards.nodes, view.shown
        place = np.full(len(nodes), -1)
        place[shown] = np.arange(len(shown))
        self.shown: list[int] = shown.tolist()
        self.parents: list[int] = [-1, *place[nodes.parent[shown[1:]]].tolist()]
        self.levels: list[int] = (nodes.depth[shown] - nodes.depth[shown[0]]).tolist()
        # Sideways, a card gets its pill's room on both sides, which keeps links in its middle.
        breadths = [f.height + 2 * f.rise if turned else f.width for f in faces]
        self.lengths = [face.width if turned else face.height for face in faces]
        centres = tidy(self.parents, breadths, 0 if turned else _GAP)
        self.centres = [round(centre) for centre in centres]
        self._space_levels()
        across = max(c + b / 2 for c, b in zip(self.centres, breadths, strict=True))
        self.width, self.height = (self.ends[-1], across) if turned else (across, self.ends[-1])

    def groups(self, x: float, y: float) -> list[Group]:
        """The links and then the cards, with the top left of them all at (x, y)."""
        ids, on_path = self.cards.nodes.id[self.shown].tolist(), self.cards.on_path
        behind, front = [], []
        for k, (at, face) in enumerate(zip(self.shown, self.faces, strict=True)):
            along = self.starts[self.levels[k]]
            if self.turned:
                left, top = along, self.centres[k] - face.height // 2
            else:
                left, top = self.centres[k] - face.width // 2, along
            front.append(
                Group("node", face.items, x + left, y + top, ids[k], face.tooltip, at in on_path)
            )
            if k:
                behind.append(Group("link", self._link(k), x, y, ids[k], "", at in on_path))
        return behind + front

    def _space_levels(self) -> None:
        n = max(self.levels) + 1
        longest, self.rises, sideways = [0] * n, [0] * n, [0] * n
        for k, level in enumerate(self.levels):
            longest[level] = max(longest[level], self.lengths[k])
            self.rises[level] = max(self.rises[level], 0 if self.turned else self.faces[k].rise)
            if k:
                move = abs(self.centres[k] - self.centres[self.parents[k]])
                sideways[level] = max(sideways[level], move)
        reaches = [0, *(min(_MIN_REACH + move // 14, _MAX_REACH) for move in sideways[1:])]
        self.ends = list(accumulate(map(sum, zip(reaches, self.rises, longest, strict=True))))
        self.starts = [end - length for end, length in zip(self.ends, longest, strict=True)]

    def _link(self, k: int) -> list[links.Item]:
        cards, at, parent, level = self.cards, self.shown[k], self.parents[k], self.levels[k]
        course = links.Course(
            x0=self.centres[parent],
            y0=self.starts[level - 1] + self.lengths[parent],
            bend=self.ends[level - 1],
            x1=self.centres[k],
            arrival=self.starts[level] - self.rises[level],
            y1=self.starts[level],
        )
        if not cards.has_ribbons:
            return links.line(course, turned=self.turned)
        strands = cards.ribbon(at, self.shown[0])
        if course.x0 != course.x1:
            # The two ribbons leave side by side, and together they are centred on their parent.
            above = self.shown[parent]
            sibling = cards.nodes.left.item(above) + cards.nodes.right.item(above) - at
            aside = cards.coloring.width(sibling, self.shown[0]) / 2
            course = course._replace(x0=course.x0 + (aside if course.x1 > course.x0 else -aside))
        style = "faint" if cards.on_path else "ribbon"
        return links.ribbon(course, strands, style, turned=self.turned)
