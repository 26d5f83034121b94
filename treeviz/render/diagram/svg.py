"""The painter that writes SVG: a whole file, or single cards for a page with a style sheet."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from html import escape

from treeviz.render.diagram.card import Card
from treeviz.render.diagram.scene import (
    ON_PATH,
    OWN,
    STYLES,
    Bars,
    Box,
    Group,
    Item,
    Scene,
    Style,
    Text,
)
from treeviz.render.ruler import printable
from treeviz.render.theme import ROLES, Theme

_SANS = "Arial, Helvetica, 'Liberation Sans', sans-serif"
_ANCHORS = {"start": "", "middle": ' text-anchor="middle"', "end": ' text-anchor="end"'}
_POINTS = {"M": 1, "L": 1, "C": 3, "Z": 0}


def document(scene: Scene) -> str:
    """A file that any renderer reads. It has no ids or style sheet to clash with a page's own."""
    theme, size = scene.theme, f'width="{scene.width:.0f}" height="{scene.height:.0f}"'
    colors = {role: getattr(theme, role) for role in ROLES}
    plain, on_path = (
        {name: _attributes(name, style, _properties(style, colors)) for name, style in s.items()}
        for s in (STYLES, STYLES | ON_PATH)
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="treeviz" role="img" {size} '
            f'viewBox="0 0 {scene.width:.0f} {scene.height:.0f}" direction="ltr" '
            f'font-family="{escape(font_stack(theme))}" xml:space="preserve">',
            f"<title>{_lines(scene.title)}</title>",
            f"<desc>{_lines(scene.description)}</desc>",
            f'<rect class="tv-background" {size} fill="{theme.background}"/>',
            *(_group(group, on_path if group.on_path else plain) for group in scene.groups),
            "</svg>\n",
        ]
    )


def fragment(card: Card) -> str:
    """The inside of a card's `<g>`, with classes in place of the theme's colours."""
    return _tooltip(card.tooltip) + _items(card.items, _CLASSES)


def stylesheet(theme: Theme) -> str:
    """The CSS for fragments. `variables` gives it colours, and the class tv-on marks the path."""
    colors = {role: f"var(--tv-{role})" for role in ROLES}
    rules = []
    for within, styles in (("", STYLES), (".tv-on ", ON_PATH)):
        for name, style in styles.items():
            properties = _properties(style, colors)
            if style.size:
                properties["font-family"] = font_stack(theme)
            body = ";".join(f"{key}:{value}" for key, value in properties.items())
            rules.append(f"{within}.tv-{name}{{{body}}}")
    return "\n".join(rules)


def variables(theme: Theme) -> str:
    """A theme's colours, as CSS declarations."""
    return ";".join(f"--tv-{role}:{getattr(theme, role)}" for role in ROLES)


def font_stack(theme: Theme) -> str:
    """The value of CSS's font-family."""
    if not theme.font:
        return _SANS
    if theme.font in ("serif", "sans-serif", "monospace"):
        return theme.font
    name = re.sub(r"[^\w .-]", lambda found: f"\\{ord(found[0]):x} ", theme.font)
    return f"'{name}', {_SANS}"


def _properties(style: Style, colors: Mapping[str, str]) -> dict[str, object]:
    """The properties of a style that are not SVG's defaults, less the item's own colour."""
    properties = {
        "fill": colors.get(style.fill) if style.fill else "none",
        "fill-opacity": style.opacity != 1 and style.opacity,
        "stroke": colors.get(style.stroke or ""),
        "stroke-width": style.line != 1 and style.line,
        "stroke-dasharray": style.dash,
        "font-size": style.size and f"{style.size}px",
        "font-weight": style.bold and "bold",
    }
    return {key: value for key, value in properties.items() if value}


def _attributes(name: str, style: Style, properties: Mapping[str, object]) -> str:
    """The attributes of a style, with @ where the item's own colour goes."""
    own = {paint: "@" for paint in ("fill", "stroke") if getattr(style, paint) == OWN}
    pairs = {"class": f"tv-{name}", **properties, **own}
    return " ".join(f'{key}="{value}"' for key, value in pairs.items())


_CLASSES = {name: _attributes(name, style, {}) for name, style in STYLES.items()}


def _group(group: Group, paints: Mapping[str, str]) -> str:
    opening = f'<g class="tv-{group.role}{" tv-on" * group.on_path}"'
    if group.node is not None:
        opening += f' data-{group.role}="{group.node}"'
    if group.x or group.y:
        opening += f' transform="translate({group.x:.0f} {group.y:.0f})"'
    return f"{opening}>{_tooltip(group.tooltip)}{_items(group.items, paints)}</g>"


def _items(items: Iterable[Item], paints: Mapping[str, str]) -> str:
    return "".join([_element(item, paints[item.style]) for item in items])


def _element(item: Item, paint: str) -> str:
    if isinstance(item, Text):
        place = f'x="{item.x:.0f}" y="{item.y:.0f}"{_ANCHORS[item.anchor]}'
        return f"<text {paint} {place}>{escape(item.text, quote=False)}</text>"
    paint = paint.replace("@", item.color)
    if isinstance(item, Box):
        place = 'x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.1f"' % item[1:6]  # noqa: UP031
        place = place.replace('.0"', '"').removeprefix('x="0" y="0" ')
        return f"<rect {paint} {place}/>"
    if isinstance(item, Bars):
        each = "M{0:.1f} {1:.1f} h{2:.1f} v{3:.1f} h-{2:.1f} z".format
        outline = "".join(map(each, *(item.boxes[k::4] for k in range(4))))
        outline = outline.replace(".0 ", " ").replace(" h", "h").replace(" v", "v")
        outline = outline.replace(" z", "z")
    else:
        outline = (_template(item.commands) % tuple(item.points)).replace(".0 ", " ").rstrip()
    return f'<path {paint} d="{outline}"/>'


@lru_cache
def _template(commands: str) -> str:
    return "".join(command + "%.1f %.1f " * _POINTS[command] for command in commands)


def _tooltip(text: str) -> str:
    return f"<title>{_lines(text)}</title>" if text else ""


def _lines(text: str) -> str:
    return escape("\n".join(map(printable, text.split("\n"))), quote=False)
