"""The one row that the user chose to show: its path, its explanation, and editing it."""

from typing import Any

import numpy as np

from treeviz.analysis.account import Account
from treeviz.analysis.given_row import GivenRow
from treeviz.core import columns
from treeviz.core.ensemble import Ensemble
from treeviz.core.schema import Feature, Schema
from treeviz.core.tables import Table, one_row
from treeviz.core.tree import Tree
from treeviz.render.diagram.cards import Cards
from treeviz.render.reports import sentences
from treeviz.widgets import faces
from treeviz.widgets.faces import Json

MAX_FIELDS = 100
"""Of a wider row, the values that the path tests are offered first."""
_MAX_TERMS = 8


def describe(model: Tree | Ensemble, cards: Cards, row: Any) -> Json:
    """Most of the contract's `Row`, from cards that were made for the row."""
    path, nodes = cards.words.path, cards.nodes
    # A missing value in the row changes the label of both branches.
    beside = [0, *nodes.left[path[:-1]].tolist(), *nodes.right[path[:-1]].tolist()]
    output = cards.output if len(model.target.outputs) > 1 else None
    return {
        "path": path,
        "reasons": [cards.labels.reason(at) for at in path],
        "cards": faces.describe(cards, beside),
        "fields": _fields(_editable(model.schema, row), nodes.feature[path[:-1]].tolist()),
        "explanation": _explanation(Account(model, row, output, None, cards.words.digits)),
    }


def edit(schema: Schema, row: Any, feature: int, text: str) -> Any:
    """The row with one value replaced by what the user typed. Nothing at all is missing."""
    import pandas as pd

    given = _editable(schema, row)
    described = given.schema[feature]
    if options := _options(described):
        value = float(options.index(text)) if text else np.nan
    else:
        value = columns.encode(pd.Series([text.strip() or None], dtype=object), described).item()
    return given.changed({feature: value})


def _editable(schema: Schema, row: Any) -> GivenRow:
    """The row by its features, or by its own columns if a pipeline makes the features."""
    if schema.prepare:
        table = Table(one_row(row))
        plain = Schema.of_numbers(table.n_columns, table.names).features
        described = (_column(table.column(j), feature) for j, feature in enumerate(plain))
        schema = Schema(tuple(described))
    return GivenRow(schema, row)


def _column(values: Any, plain: Feature) -> Feature:
    # One value is too few to tell whether text is a number in disguise.
    if columns.kind_of(values) == "category":
        values = values.astype("category")
    return columns.describe(values, plain.name, plain.column)


def _fields(given: GivenRow, tested: list[int]) -> list[Json]:
    schema = given.schema
    offered = dict.fromkeys(j for j in [*tested, *range(len(schema))] if j < len(schema))
    fields = []
    for j in sorted(list(offered)[:MAX_FIELDS]):
        value, options = "" if np.isnan(given.x[j]) else given.spell(j), _options(schema[j])
        options = list(dict.fromkeys([*options, value, ""])) if options else []
        fields.append({"feature": j, "name": schema[j].name, "value": value, "options": options})
    return fields


def _options(feature: Feature) -> list[str]:
    n_options = 2 if feature.kind == "bool" else len(feature.categories)
    return [feature.spell(code) for code in range(n_options)]


def _explanation(account: Account) -> Json:
    whose = "The fitted tree" if isinstance(account.model, Tree) else "The whole model"
    title = f"{whose} predicts {sentences.outcome(account)}."
    if not account.is_additive:
        return {"title": title, "terms": []}
    steps = sentences.steps(account, sentences.largest(account, _MAX_TERMS))
    terms = [
        ("baseline", sentences.amount(account, account.baseline), None),
        *((s.name, sentences.amount(account, s.size, signed=True), float(s.size)) for s in steps),
        (account.measure, sentences.amount(account, account.score), None),
    ]
    return {"title": title, "terms": terms}
