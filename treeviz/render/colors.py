"""Colour arithmetic, and more colours that stay apart for colour-blind readers."""

import re
from functools import cache
from typing import Any

import numpy as np

from treeviz.core.arrays import Floats

MAX_COLORS = 256
"""Nobody tells more colours apart, so beyond this they repeat."""

# What becomes of linear RGB in normal vision, and with no long, medium or short cones
# (Machado, Oliveira and Fernandes 2009).
_VISIONS = np.array(
    [
        np.eye(3),
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
        [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
        [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
    ]
)
_DEMANDS = np.array([0.6, 1, 1, 1])[:, None, None]
"""Normal vision has room for larger differences, so its distances count for less."""
# Oklab, in which distance follows perceived difference.
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_TO_LAB = np.array([[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def as_hex(color: Any, what: str) -> str:
    """Any colour that matplotlib knows, as #rrggbb."""
    if isinstance(color, str) and re.fullmatch("#[0-9a-f]{6}", color):
        return color
    from matplotlib.colors import is_color_like, to_hex

    if not is_color_like(color):
        raise ValueError(
            f'{what} has {color!r}, which is not a colour. Use a name such as "teal", or "#rrggbb".'
        )
    return to_hex(color)


def mix(first: str, second: str, share: float) -> str:
    """The colour `share` of the way from one #rrggbb to another.

    >>> mix("#000000", "#ff0000", 0.2)
    '#330000'
    """
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


@cache
def more_colors(taken: tuple[str, ...], n: int) -> list[str]:
    """`n` colours, each as far as can be from `taken` and from those before it, in any vision."""
    steps = np.arange(0, 256, 17)
    rgb = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    seen = _appearance(rgb)
    lightness, chroma = seen[0, :, 0], np.hypot(seen[0, :, 1], seen[0, :, 2])
    # Visible on both white and black, and neither grey nor garish.
    usable = (lightness > 0.48) & (lightness < 0.85) & (chroma > 0.05) & (chroma < 0.16)
    rgb, seen = rgb[usable], _DEMANDS * seen[:, usable]
    others = _DEMANDS * _appearance(np.array([list(bytes.fromhex(color[1:])) for color in taken]))
    room = np.linalg.norm(seen[:, :, None] - others[:, None], axis=-1).min(axis=(0, 2))
    colors = []
    for _ in range(min(n, MAX_COLORS)):
        best = room.argmax()
        colors.append("#" + bytes(rgb[best].tolist()).hex())
        room = np.minimum(room, np.linalg.norm(seen - seen[:, [best]], axis=-1).min(axis=0))
    return [colors[k % MAX_COLORS] for k in range(n)]


def _appearance(rgb: Any) -> Floats:
    """(visions, colours, 3): Oklab coordinates of 8-bit sRGB colours."""
    linear = np.where(rgb <= 10, rgb / 3294.6, ((rgb / 255 + 0.055) / 1.055) ** 2.4)
    perceived = np.clip(linear @ _VISIONS.transpose(0, 2, 1), 0, 1)
    return np.cbrt(perceived @ _TO_CONES.T) @ _TO_LAB.T
