"""The explorer as one HTML file, which holds as much of the tree as keeps it small."""

import json
from html import escape

from treeviz.analysis.splitting.splits import Splits
from treeviz.core.numbers import count
from treeviz.core.tree import Tree
from treeviz.render.diagram.cards import Cards
from treeviz.widgets import curves, faces
from treeviz.widgets.base import BUNDLE, STATIC
from treeviz.widgets.contents import Outline, pack
from treeviz.widgets.faces import Json

MIN_ROWS = 20
"""A curve through every gap of a small node would give its rows away."""
CARD_BYTES, CURVE_BYTES = 1_600_000, 600_000
MAX_SPLITS, MAX_CURVES = 5000, 150
"""A file ends at whichever comes first: these sizes, or these counts, which bound the time."""
_BATCH = 100

_LEFT_OUT = (
    "This file has no curves for leaves, for nodes under {} rows, whose rows "
    "they would give away, or for the lesser splits of a big tree. A running kernel has them all."
)

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>:root {{ color-scheme: light dark }} body {{ margin: 12px }}</style>
<body>
<noscript>This decision tree needs JavaScript. It makes no network request.</noscript>
<div data-treeviz-traits="{traits}"></div>
<script type="module">{bundle}</script>
<template id="licences">{licences}</template>
"""


def page(
    outline: Outline, contents: Json, traits: Json, in_view: list[int], min_rows: int
) -> bytes:
    """The file. `in_view` has the splits that are open now, which it holds in any case."""
    cards, nodes = outline.cards, outline.nodes
    splits, held = _cards(outline, in_view)
    lack = _why_no_curves(cards.tree)
    why = {} if lack else _curves(cards, splits, min_rows)
    left_out = []
    if len(held) < len(nodes):
        left_out.append(f"holds {len(held):,} of the {len(nodes):,} nodes")
    if len(why) < len(splits) and not lack:
        left_out.append(f"has curves for {len(why):,} of its {count(len(splits), 'split')}")
    note = f"This file {' and '.join(left_out)}." if left_out else ""
    saved = {
        "cards": held,
        "saved": {"why": why, "note": note, "no_curves": lack or _LEFT_OUT.format(min_rows)},
    }
    return _PAGE.format(
        title=escape(cards.labels.title() or "Decision tree"),
        traits=escape(json.dumps(traits | {"_contents": pack(contents | saved)})),
        bundle=BUNDLE,
        licences=escape((STATIC / "LICENSES.txt").read_text("utf-8")),
    ).encode()


def _cards(outline: Outline, in_view: list[int]) -> tuple[list[int], dict[str, Json]]:
    """The splits that the file can open, and the cards of their children."""
    splits = list(dict.fromkeys([*in_view, *outline.likeliest(MAX_SPLITS)]))
    held, size, end = faces.describe(outline.cards, [0]), 0, 0
    while end < len(splits) and (size < CARD_BYTES or end < len(in_view)):
        batch = faces.describe(outline.cards, outline.children(splits[end : end + _BATCH]))
        held, size, end = held | batch, size + len(pack(batch)), end + _BATCH
    return splits[:end], held


def _why_no_curves(tree: Tree) -> str:
    try:
        Splits(tree, 0)
    except ValueError as error:
        return str(error)
    return ""


def _curves(cards: Cards, splits: list[int], min_rows: int) -> dict[str, Json]:
    tree, why, size = cards.tree, dict[str, Json](), 0
    for at in splits:
        if size < CURVE_BYTES and len(why) < MAX_CURVES and len(tree.rows(at)) >= min_rows:
            why[str(at)] = curves.describe_for_file(Splits(tree, at), cards.output, min_rows // 4)
            size += len(pack(why[str(at)]))
    return why
