"""The plain style: a box of text for each node, filled by class and purity or by value."""

from treeviz.render.colors import mix
from treeviz.render.diagram.card import Card
from treeviz.render.diagram.cards import Cards
from treeviz.render.diagram.scene import Box, Item

_RADIUS = 4


class PlainCards(Cards):
    """Boxes like those of scikit-learn's `plot_tree`, joined by lines that say yes or no."""

    has_ribbons = False

    def split(self, at: int) -> Card:
        question = self.words.text(self.words.branch(self.nodes.left.item(at)))
        outcomes = [("body", text) for _, text in self.outcomes(at)]
        if self.tree.target.task == "score":
            outcomes = []
        return self._box(at, [("name", question), *outcomes], question)

    def leaf(self, at: int) -> Card:
        return self._box(at, self.outcomes(at))

    def _box(self, at: int, lines: list[tuple[str, str]], question: str = "") -> Card:
        labels = self.labels
        facts = [", ".join(labels.size(at)), labels.distribution(at)]
        facts += self.remarks(at, is_leaf=not question)
        lines += [("body", fact) for fact in facts if fact]
        parts = [self.type.centred(style, text, most=6) for style, text in lines]
        parts += [] if question else self.warnings(at)

        def frame(width: int, height: int) -> list[Item]:
            shape = 0, 0, width, height, _RADIUS
            return [Box("base", *shape), Box("filled", *shape, self._fill(at))]

        return self._card(at, frame, parts, question or "\n".join(labels.prediction(at)))

    def pill(self, at: int, test: str) -> str:
        return "yes" if self.nodes.left[self.nodes.parent[at]] == at else "no"

    def _fill(self, at: int) -> str:
        coloring = self.coloring
        if not coloring.has_classes:
            return coloring.of_node(at)
        chance = 1 / max(len(coloring.classes), 2)
        purity = (coloring.value[at].max() - chance) / (1 - chance)
        return mix(self.theme.card, coloring.of_node(at), max(purity, 0))
