"""A treelib tree that keeps left children first, and prints at any depth."""

from collections.abc import Callable, Iterator
from typing import Any

import treelib


class Line(treelib.Node):
    """A node that sorts by its place in the tree. treelib's own sort by tag."""

    def __init__(self, tag: Any = None, identifier: Any = None, place: int = 0, **more: Any):
        super().__init__(tag, identifier, **more)
        self.place = place

    def __lt__(self, other: Any) -> bool:
        return self.place < getattr(other, "place", self.place + 1)


class Outline(treelib.Tree):
    """`show`, `save2file` and `str` all go through treelib's recursive walk, replaced here."""

    def lines(self) -> Iterator[str]:
        """What `show` prints, without its quadratic cost."""
        walk = self._Tree__get_iter(
            self.root, 0, bool, None, False, ("│", "├── ", "└── "), [], False
        )
        return (lead + node.tag for lead, node in walk)

    def _Tree__get_iter(
        self,
        nid: Any,
        level: int,
        keep: Callable[[Any], bool],
        key: Any,
        reverse: bool,
        strokes: tuple[str, str, str],
        is_last: list[bool],
        sorting: bool,
    ) -> Iterator[tuple[str, Any]]:
        upright, tee, corner = strokes
        stack = [(self.nodes[self.root if nid is None else nid], "", "")]
        while stack:
            node, lead, indent = stack.pop()
            yield lead, node
            if not (keep(node) and node.expanded):
                continue
            children = list(filter(keep, self.children(node.identifier)))
            if sorting:
                children.sort(key=key, reverse=reverse)
            if children:
                stack.append((children.pop(), indent + corner, indent + "    "))
            stack += [(child, indent + tee, f"{indent}{upright}   ") for child in children[::-1]]
