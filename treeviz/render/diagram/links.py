"""What joins a card to its children. All is worked out top-down, and turned over if need be."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from treeviz.render.diagram.scene import Item, Shape


class Course(NamedTuple):
    """A link runs straight down to `bend`, clear of the parent's neighbours, and then curves."""

    x0: float
    y0: float
    bend: float
    x1: float
    arrival: float
    y1: float


def ribbon(
    course: Course, strands: Sequence[tuple[str, float]], style: str, turned: bool
) -> list[Item]:
    """Strands side by side, which keep their width through the curve."""
    x0, y0, bend, x1, arrival, y1 = course
    # Where the curve is flat, strands have to lie above each other instead of side by side.
    slope = math.atan2(0.5 * (arrival - bend), abs(x1 - x0))
    lean = math.copysign((1 - math.sin(slope)) / (0.75 * math.cos(slope)), x0 - x1)
    middle = (bend + arrival) / 2
    items, a = list[Item](), -sum([width for _, width in strands]) / 2
    for color, width in strands:
        b = a + width
        ya, yb = middle + lean * a, middle + lean * b
        xs = [x0 + a] * 3 + [x1 + a] * 3 + [x1 + b] * 3 + [x0 + b] * 3
        ys = [y0, bend, ya, ya, arrival, y1, y1, arrival, yb, yb, bend, y0]
        items.append(Shape(style, "MLCLLLCLZ", _points(xs, ys, turned), color))
        a = b
    return items


def line(course: Course, turned: bool) -> list[Item]:
    x0, y0, bend, x1, arrival, y1 = course
    middle = (bend + arrival) / 2
    xs, ys = [x0] * 3 + [x1] * 3, [y0, bend, middle, middle, arrival, y1]
    return [Shape("edge", "MLCL", _points(xs, ys, turned))]


def _points(xs: list[float], ys: list[float], turned: bool) -> list[float]:
    points = xs + ys
    points[::2], points[1::2] = (ys, xs) if turned else (xs, ys)
    return points
