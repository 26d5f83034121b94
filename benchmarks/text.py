"""Text and DOT source, beside scikit-learn's exporters. Every node is written."""

from collections.abc import Iterator
from functools import partial

from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import treeviz as tv
from benchmarks.timing import duration, ratio, seconds, table


def rows() -> Iterator[list[str]]:
    X, y = make_classification(50_000, flip_y=0.3, random_state=0)
    for leaves in (16, 256, 2048):
        model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(X, y)
        text = seconds(partial(tv.to_text, model, max_nodes=None))
        dot = seconds(partial(tv.to_graphviz, model, max_nodes=None))
        yield [
            f"{model.tree_.node_count:,}",
            duration(text),
            ratio(seconds(partial(export_text, model, max_depth=1000, show_weights=True)), text),
            duration(dot),
            ratio(seconds(partial(export_graphviz, model, filled=True)), dot),
        ]


def main() -> None:
    header = ["nodes", "to_text", "export_text", "to_graphviz", "export_graphviz"]
    table("Text and DOT source", header, rows())
