"""What all plots share: themed axes, text shown as typed, a heading, a legend and notes."""

import textwrap
from collections.abc import Sequence
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Annotation
from matplotlib.transforms import offset_copy

from treeviz.render.theme import Theme, ThemeLike, as_theme

TITLE, BODY, SMALL = 12.0, 9.0, 8.0
"""Font sizes. These and all other lengths here are in points."""
LEADING = 1.35
LONGEST_NAME = 170.0
_MARGIN = 12.0

Key = tuple[str, str | Artist]
"""A legend's entry: a name, with a colour or an artist."""


class Panel:
    """One Axes in a theme. Without `ax`, a new pyplot figure has a data area of `size` points."""

    def __init__(
        self, ax: Axes | None, theme: ThemeLike, size: tuple[float, float] = (400, 230)
    ) -> None:
        self.theme = theme = as_theme(theme)
        self._owns_figure = ax is None
        self.ax = ax = new_figure(theme, size).add_subplot() if ax is None else ax
        # Text outside the axes has to be legible on the caller's figure too.
        if _is_dark(ax.figure.get_facecolor()) != _is_dark(theme.background):
            ax.figure.set_facecolor(theme.background)
        ax.set_facecolor(theme.background)
        ax.set_axisbelow(True)
        ax.grid(False)
        ax.spines[:].set(visible=False, color=theme.border, linewidth=0.8)
        ax.spines["bottom"].set_visible(True)
        ax.tick_params(
            which="both",
            length=0,
            pad=4,
            labelsize=SMALL,
            colors=theme.muted,
            labelfontfamily=_families(theme, ""),
        )
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_offset_text().set(**self.style("", SMALL, theme.muted))

    @property
    def size(self) -> tuple[float, float]:
        """The width and height of the data area."""
        width, height = self.ax.bbox.size * 72 / self.ax.figure.dpi
        return width, height

    def style(
        self, text: str, size: float = BODY, color: str | None = None, bold: bool = False
    ) -> dict[str, Any]:
        """The properties of a matplotlib Text that shows `text` as typed."""
        return {
            "fontfamily": _families(self.theme, text),
            "fontsize": size,
            "fontweight": "bold" if bold else "normal",
            "color": color or self.theme.ink,
            "parse_math": False,
            "usetex": False,
        }

    def width(self, text: str, size: float = BODY, bold: bool = False) -> float:
        """How wide a line of text is."""
        return len(text) * size * (0.68 if bold else 0.6)

    def shorten(
        self, text: str, room: float = LONGEST_NAME, size: float = BODY, bold: bool = False
    ) -> str:
        """Text in one line that fits `room`."""
        text, most = " ".join(text.splitlines()), int(room / self.width("x", size, bold))
        return text if len(text) <= most else text[: most - 1] + "…"

    def wrap(self, text: str, room: float, size: float = BODY) -> list[str]:
        """Text in as many lines as it takes to fit `room`."""
        return textwrap.wrap(text, int(room / self.width("x", size)))

    def text(
        self,
        text: str,
        xy: tuple[float, float],
        offset: tuple[float, float] = (0, 0),
        *,
        size: float = SMALL,
        color: str | None = None,
        bold: bool = False,
        **options: Any,
    ) -> Annotation:
        """Text at an offset from a point. `options` are those of `Axes.annotate`."""
        options = {"va": "center", "annotation_clip": False, **options}
        style = self.style(text, size, color, bold)
        return self.ax.annotate(text, xy, offset, textcoords="offset points", **style, **options)

    def grid(self, axis: Literal["x", "y"]) -> None:
        """Quiet lines at one axis's ticks."""
        self.ax.grid(True, axis=axis, color=self.theme.grid, linewidth=0.8, linestyle="-")

    def label(self, x: str = "", y: str = "") -> None:
        """Say what the axes measure."""
        for axis, text, room in zip((self.ax.xaxis, self.ax.yaxis), (x, y), self.size, strict=True):
            text = self.shorten(text, room + 2 * _MARGIN)
            axis.set_label_text(text, **self.style(text, BODY, self.theme.muted))

    def name_ticks(
        self,
        axis: Literal["x", "y"],
        positions: Any,
        names: Sequence[str],
        room: float = LONGEST_NAME,
        size: float = BODY,
        **options: Any,
    ) -> None:
        """Put the user's names at an axis's ticks."""
        names = [self.shorten(name, room, size) for name in names]
        style = self.style("".join(names), size) | options
        getattr(self.ax, f"{axis}axis").set_ticks(positions, names, **style)

    def finish(
        self,
        title: str,
        facts: Sequence[str] = (),
        notes: Sequence[str] = (),
        legend: Sequence[Key] = (),
    ) -> Axes:
        """Write the heading and legend above the data and the notes below, and make room."""
        room, above = self.size[0], 8.0
        if legend:
            above += self._legend(legend, room, above) + 4
        if lines := self.wrap(" · ".join(filter(None, facts)), room):
            self._block(lines, (0, 1), "axes fraction", above, BODY)
            above += len(lines) * BODY * LEADING + 5
        title = self.shorten(title, room, TITLE, bold=True)
        self.ax.set_title(title, loc="left", y=1, pad=above, **self.style(title, TITLE, bold=True))
        if lines := [line for note in notes for line in self.wrap(note, room, SMALL)]:
            self._block(lines, (0, 0), ("axes fraction", self.ax.xaxis.label), -8, SMALL)
        if self._owns_figure:
            fit(self.ax.get_figure(root=True))
        return self.ax

    def _block(self, lines: list[str], xy: Any, coords: Any, offset: float, size: float) -> None:
        self.text(
            "\n".join(lines),
            xy,
            (0, offset),
            size=size,
            color=self.theme.muted,
            xycoords=coords,
            va="bottom" if offset > 0 else "top",
            linespacing=LEADING,
        )

    def _legend(self, keys: Sequence[Key], room: float, above: float) -> float:
        """Rows of keys above the data. Returns their height."""
        names = [self.shorten(name, min(LONGEST_NAME, room - 24), SMALL) for name, _ in keys]
        widths = [self.width(name, SMALL) + 3.2 * SMALL for name in names]
        columns = len(keys) if sum(widths) <= room else max(1, int(room / max(widths)))
        style = self.style("".join(names), SMALL)
        legend = self.ax.legend(
            [Patch(facecolor=key) if isinstance(key, str) else key for _, key in keys],
            names,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            bbox_transform=offset_copy(self.ax.transAxes, self.ax.figure, y=above, units="points"),
            ncols=columns,
            prop={"family": style["fontfamily"], "size": SMALL},
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.2,
            handletextpad=0.5,
            columnspacing=1.4,
            labelspacing=0.4,
        )
        for text in legend.get_texts():
            text.set(**style)
        return -(-len(keys) // columns) * SMALL * 1.5


def new_figure(theme: Theme, size: tuple[float, float]) -> Figure:
    """A pyplot figure that its subplots fill to the edges, until `fit` adds the margins."""
    import matplotlib.pyplot as plt

    inches = size[0] / 72, size[1] / 72
    figure = plt.figure(figsize=inches, facecolor=theme.background, layout="none")
    figure.subplots_adjust(0, 0, 1, 1)
    return figure


def fit(figure: Any) -> None:
    """Grow a figure around its labels. The data areas keep their size, so labels stay apart."""
    width, height = figure.get_size_inches()
    box = figure.get_tightbbox().padded(_MARGIN / 72)
    figure.set_size_inches(box.size)
    left, bottom = -box.x0 / box.width, -box.y0 / box.height
    figure.subplots_adjust(left, bottom, left + width / box.width, bottom + height / box.height)


def _is_dark(color: Any) -> bool:
    return sum(to_rgb(color)) < 1.5


def _families(theme: Theme, text: str) -> list[str]:
    return [theme.font or "DejaVu Sans"]
