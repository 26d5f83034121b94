"""One theme for every renderer and plot."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from treeviz.core.numbers import listing
from treeviz.core.target import Output


@dataclass(frozen=True)
class Theme:
    """Colours and font. Start from a named theme, and change what you like.

    Examples
    --------
    >>> import treeviz as tv
    >>> theme = tv.Theme.named("dark", class_colors={"yes": "gold"}, font="DejaVu Serif")
    >>> theme.background
    '#14181f'
    """

    background: str = "#ffffff"
    card: str = "#ffffff"
    border: str = "#d5dae1"
    grid: str = "#eceff3"
    ink: str = "#1c2330"
    muted: str = "#5f6b7c"
    highlight: str = "#c01e56"
    """The decision path and the winning split."""
    palette: tuple[str, ...] = ("#3f86d4", "#e8a033", "#1f9e82", "#8a5fbf", "#7fc8ee", "#a8502a")
    ramp: tuple[str, ...] = ("#3f6fb5", "#4fa8a0", "#e8b23a")
    """From low to high predicted values."""
    class_colors: Mapping[Any, str] | Sequence[str] | None = None
    """By label or name, or in the order of the classes."""
    font: str | None = None

    @classmethod
    def named(cls, name: str, **changes: Any) -> "Theme":
        """The theme "light", "dark" or "print", with some fields changed."""
        if name not in _THEMES:
            raise ValueError(f"Unknown theme {name!r}. Use {listing(_THEMES)} or a Theme.")
        return replace(_THEMES[name], **changes)

    def colors(self, output: Output) -> list[str]:
        """A colour for each class of an output, as #rrggbb."""
        extra = range(len(output.class_names) - len(self.palette))
        more = (colorsys.hls_to_rgb(k * 0.618 % 1, 0.4 + 0.15 * (k % 3), 0.55) for k in extra)
        return [*self.palette, *map(_hex, more)][: len(output.class_names)]

    def value_color(self, position: float) -> str:
        """The colour of a value, from 0 (lowest) to 1 (highest)."""
        scaled = min(max(position, 0.0), 1.0) * (len(self.ramp) - 1)
        step = min(int(scaled), len(self.ramp) - 2)
        return mix(self.ramp[step], self.ramp[step + 1], scaled - step)

    def tint(self, color: str, strength: float) -> str:
        """A card's colour with some of `color` in it."""
        return mix(self.card, color, strength)


ThemeLike = Theme | str | None

_THEMES = {
    "light": Theme(),
    "dark": Theme(
        background="#14181f",
        card="#1d232d",
        border="#3a4352",
        grid="#272e3a",
        ink="#e8ecf2",
        muted="#9ba7b8",
        highlight="#ff7aa2",
    ),
    "print": Theme(border="#777777", ink="#000000", muted="#444444", highlight="#000000"),
}


def as_theme(theme: ThemeLike) -> Theme:
    """The theme that a `theme=` option stands for."""
    return theme if isinstance(theme, Theme) else Theme.named(theme or "light")


def mix(first: str, second: str, share: float) -> str:
    """The colour `share` of the way from one #rrggbb to another."""
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return _hex([(a + (b - a) * share) / 255 for a, b in pairs])


def _hex(rgb: Sequence[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()
