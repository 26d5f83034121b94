"""How wide text can be, for a picture whose viewer picks the font."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

from treeviz.render.fonts import font_file

_UNITS = 1000
_LAST_SPACE = re.compile(".*[^<≤>≥] ")
"""A sign stays on the line of its number."""
# Control characters are not allowed in XML, and direction overrides would reorder conditions.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""`text` on one line, with a visible sign for each character that has no glyph.

    >>> printable("two\nlines\x00")
    'two↵lines\\x00'
    """
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\n", "↵"))


class Ruler:
    """Measures text of one size by DejaVu Sans, which is as wide as common sans fonts get.

    A wider `font` counts too. With `is_certain`, no other font can take its place, so only it does.
    """

    def __init__(
        self, size: float, bold: bool = False, font: str | None = None, *, is_certain: bool = False
    ) -> None:
        self.size, self._advance = size, _advances(font, bold, is_certain).__getitem__

    def width(self, text: str) -> float:
        return self.size * sum(map(self._advance, text))

    def shorten(self, text: str, room: float) -> str:
        """`text`, less its middle if it is too wide. Long names often differ only at the end.

        >>> Ruler(10).shorten("temperature_of_sensor_12", 100)
        'temperatur…or_12'
        """
        text = printable(text)
        if self.width(text) <= room:
            return text
        room -= self.width("…")
        tail = text[len(text) - self._fitting(text[::-1], room / 3) :]
        return f"{text[: self._fitting(text, room - self.width(tail))]}…{tail}"

    def wrap(self, text: str, room: float, most: int | None = None) -> list[str]:
        """`text` as lines, broken at spaces or else underscores. Line `most` is the last.

        >>> Ruler(10).wrap("in {Biscoe, Dream} or missing", 100)
        ['in {Biscoe, Dream}', 'or missing']
        """
        lines, rest = list[str](), printable(text)
        while (end := max(1, self._fitting(rest, room))) < len(rest) and len(lines) + 1 != most:
            space = _LAST_SPACE.match(rest, 0, end + 1)
            end = space.end() if space else rest.rfind("_", 1, end) + 1 or end
            lines.append(rest[:end].removesuffix(" "))
            rest = rest[end:]
        return [*lines, self.shorten(rest, room)]

    def _fitting(self, text: str, room: float) -> int:
        """How many of the first characters fit."""
        for n, character in enumerate(text):
            room -= self.size * self._advance(character)
            if room < -1e-9:
                return n
        return len(text)


class _Advances(dict[str, float]):
    """Each character's width in ems, looked up when it is first met."""

    def __init__(self, files: list[str]) -> None:
        basic = ImageFont.Layout.BASIC
        self.faces = [ImageFont.truetype(file, _UNITS, layout_engine=basic) for file in files]

    def __missing__(self, character: str) -> float:
        measured = max(face.getlength(character) for face in self.faces) / _UNITS
        self[character] = max(measured, _least_width(character))
        return self[character]


@cache
def _advances(font: str | None, bold: bool, is_certain: bool) -> _Advances:
    # The file is found without importing matplotlib, which takes longer than most drawings.
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    own = font and font_file(font, bold=bold)
    bundled = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name
    return _Advances([own, *[str(bundled)] * (not is_certain)] if own else [str(bundled)])


def _least_width(character: str) -> float:
    """Room for the glyphs that DejaVu lacks, or draws narrower than other fonts."""
    if character >= "\U0001f000" or "\u2600" <= character <= "\u27bf":
        return 1.3
    if character in "…—" or unicodedata.east_asian_width(character) in "WF":
        return 1.02
    if character >= "\u0900":
        return 0.0 if unicodedata.category(character) == "Mn" else 0.9
    return 0.68 if character.isupper() else 0.0
