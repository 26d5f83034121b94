"""The tree diagram.

`entry.draw` makes `cards` for the nodes on show, `compose` puts them into a `scene` of a few
primitives, and one of two painters, `svg` or `mpl`, turns that into a picture.
"""

from treeviz.render.diagram.diagram import Diagram
from treeviz.render.diagram.entry import draw

__all__ = ["Diagram", "draw"]
