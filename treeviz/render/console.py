"""Text on its way to a console or a cell's output."""

import re
from typing import Any

_ASCII = str.maketrans("·│├└─–−²≈", "|||`---2~") | str.maketrans(
    {"≤": "<=", "≥": ">=", "→": "->", "◀": "<--", "…": "..."}
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Text(str):
    """A str that a notebook shows as it prints."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self)


def one_line(text: str) -> str:
    """A newline or a terminal's escape code in a name is spelled out."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def to_ascii(text: str) -> str:
    """Our signs in ASCII, and any other character as its escape."""
    return text.translate(_ASCII).encode("ascii", "backslashreplace").decode()
