"""The summary of an ensemble as two tables: its main features and its most typical trees."""

from collections.abc import Iterator
from typing import Any

from treeviz.analysis.explaining.summary import Summary
from treeviz.core.numbers import count, number, percent
from treeviz.render.reports.report import Bar, Cell, Column, Report, Table
from treeviz.render.theme import Theme

_MOST_FEATURES, _MOST_TREES = 12, 5


def summary_report(summary: Summary) -> Report:
    ensemble, trees, features = summary.ensemble, summary.trees, summary.features
    sizes = [f"{_range(trees['n_leaves'])} leaves", f"depth {_range(trees['depth'])}"]
    facts = [ensemble.name, ensemble.target.task, count(len(ensemble), "tree"), *sizes]
    use = f"The trees use {len(features):,} of {count(len(ensemble.schema), 'feature')}"
    blocks: list[str | Table] = [
        f"{use}. The most important:" if len(features) > _MOST_FEATURES else f"{use}."
    ]
    if len(features):
        blocks.append(list(_feature_columns(summary, features[:_MOST_FEATURES])))
    blocks.append(f"Tree {summary.ranking[0]} is the most like the whole.")
    nearest = trees.iloc[summary.ranking[:_MOST_TREES]].dropna(subset="similarity")
    blocks.append(list(_tree_columns(nearest)))
    notes = [f"Similarity is {summary.likeness.basis}."]
    if ensemble.data is None:
        notes.append("Pass X to compare the trees by their predictions.")
    if ensemble.combination.kind == "sum":
        notes.append("Boosted trees correct each other, so none of them stands in for the model.")
    return Report(ensemble.target.title, facts, blocks, [*notes, *ensemble.notes])


def _feature_columns(summary: Summary, features: Any) -> Iterator[Column]:
    yield Column("feature", features["feature"].tolist())
    shares, color = features["importance"].tolist(), Theme().neutral
    bars = [Cell(percent(s), bar=Bar(0, s / (shares[0] or 1), color)) for s in shares]
    yield Column("importance", bars, True)
    for name, key in (("trees", "n_trees"), ("at the root", "n_roots"), ("splits", "n_splits")):
        yield Column(name, [f"{n:,}" for n in features[key]], True)
    yield Column("first depth", [f"{depth:.1f}" for depth in features["first_depth"]], True)
    cuts = [summary.cuts(summary.ensemble.schema.index(name))[:1] for name in features["feature"]]
    yield Column("commonest cut", [summary.condition(cut["at"].item()) for cut in cuts])
    yield Column("trees with it", [f"{cut['n_trees'].item():,}" for cut in cuts], True)


def _tree_columns(trees: Any) -> Iterator[Column]:
    yield Column("tree", list(map(str, trees["tree"])), True)
    if "for" in trees:
        yield Column("for", trees["for"].tolist())
    yield Column("similarity", [f"{value:.3f}" for value in trees["similarity"]], True)
    for name, key, spell in (("accuracy", "accuracy", percent), ("RMSE", "rmse", number)):
        if key in trees:
            yield Column(name, list(map(spell, trees[key])), True)
    for name, key in (("leaves", "n_leaves"), ("depth", "depth"), ("features", "n_features")):
        yield Column(name, [f"{n:,}" for n in trees[key]], True)
    yield Column("root", trees["root"].fillna("no split").tolist())


def _range(values: Any) -> str:
    low, high = values.min(), values.max()
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
