"""Data as users hold it gives the same tree as clean data, or a message that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

CONTAINERS = {
    "nullable": lambda X: X.convert_dtypes(),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "object": lambda X: X.astype(object),
    "None": lambda X: X.astype(object).where(X.notna(), None),
    "pd.NA": lambda X: X.astype(object).where(X.notna(), pd.NA),
    "category": lambda X: X.astype({"island": "category", "sex": "category"}),
    "shuffled index": lambda X: X.set_axis(X.index[::-1]),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dict": lambda X: X.to_dict("list"),
    "records": lambda X: X.to_dict("records"),
}


@pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_tree(penguins, convert):
    X, y = penguins
    X = X.assign(
        heavy=X["body_mass_g"] > 4000,
        seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(X["flipper_length_mm"], "D"),
    ).drop(columns=["flipper_length_mm", "body_mass_g"])
    clean, tree = tv.grow(X, y), tv.grow(convert(X), y)
    assert tv.to_text(tree) == tv.to_text(clean)
    assert clean.apply(convert(X)).tolist() == clean.apply(X).tolist()


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_is_the_same_as_dense(form):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(80, 5)) * (random.random((80, 5)) < 0.3), random.integers(0, 2, 80)
    assert tv.to_text(tv.grow(form(X), y)) == tv.to_text(tv.grow(X, y))
    assert tv.grow(X, y).apply(form(X)).tolist() == tv.grow(X, y).apply(X).tolist()


@pytest.mark.parametrize(
    "labels", [["b", "a"], [True, False], [30, 10], [1, -1], pd.Categorical(["b", "a"])]
)
def test_labels_of_any_type(labels):
    X, y = [[0], [1]], pd.Series(labels, index=[7, 3])
    for tree in (tv.grow(X, y), tv.read(DecisionTreeClassifier().fit(X, y), X, y)):
        assert tree.predict(X).tolist() == list(labels)
        assert tree.predict_proba(X).tolist() == [[0, 1], [1, 0]]


def test_columns_are_matched_by_name(penguins):
    X, y = penguins
    tree = tv.grow(X, y)
    assert tree.apply(X[X.columns[::-1]].assign(more=1)).tolist() == tree.apply(X).tolist()
    with pytest.raises(ValueError, match="lacks the column 'island'"):
        tree.apply(X.drop(columns="island"))


def test_integer_and_repeated_column_names():
    values = [[0, 0], [0, 1]]
    assert tv.grow(pd.DataFrame(values, columns=[5, 3]), [0, 1]).feature_names == ["5", "3"]
    twice = pd.DataFrame(values, columns=["a", "a"])
    tree = tv.grow(twice, [0, 1])
    assert tree.to_frame().loc[0, "feature"] == "a (2)"
    assert tree.predict(twice).tolist() == [0, 1]


def test_every_form_of_row_takes_the_same_path(penguins):
    X, y = penguins
    tree = tv.grow(X, y)
    row = X.iloc[200]
    forms = [row.to_dict(), row.to_numpy(), row.tolist(), X.iloc[[200]], pl.from_pandas(X)[200]]
    forms += [X.to_records(index=False)[200], list(X.itertuples())[200], [row.to_dict()]]
    forms += [X.iloc[[200]].to_dict("list"), list(X.add_suffix(" €").itertuples())[200]]
    assert [*tree.predict(row), *tree.predict(row.to_dict())] == [tree.predict(X)[200]] * 2
    assert {tv.to_text(tree, row=form) for form in forms} == {tv.to_text(tree, row=row)}


def test_later_changes_to_the_data_do_not_reach_the_tree():
    X, y = np.array([[1.0], [2.0]]), np.array([0.5, 1.5])
    tree = tv.grow(X, y)
    before = tv.to_text(tree)
    X[:], y[:] = np.nan, 0
    assert tv.to_text(tree) == before


def test_class_names_are_never_swapped():
    model = DecisionTreeClassifier().fit([[0], [1]], ["cat", "dog"])
    with pytest.raises(ValueError, match="another order"):
        tv.read(model, class_names=["dog", "cat"])
    assert "#2 x0 > 0.5 → Hund" in tv.to_text(model, class_names={"dog": "Hund"})


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([1, 2, 3], [0, 1], {}, "3 rows, but y has 2"),
        (np.empty((0, 2)), [], {}, "no rows"),
        ([1, 2], [0.5, np.nan], {}, "y is missing"),
        ([1, 2], ["a", None], {}, "y is missing"),
        ([1, 2], [0.5, np.inf], {}, "infinite"),
        ([1, 2], [0, 1], {"sample_weight": [1, -1]}, "not negative"),
        ({"price": ["1.5", "2", "?"]}, [0, 1, 1], {}, "'price' holds numbers as text.*to_numeric"),
        ({"price": ["1,500", "2"]}, [0, 1], {}, "numbers as text.*thousands="),
        ([1, 2], "label", {}, "not a name"),
        ([1, 2], ["yes", "no"], {"criterion": "mse"}, 'use the criterion "gini"'),
        ({"month": ["Jan-24", "Feb-24"]}, [0, 1], {}, "'month' holds dates as text"),
        ({"day": ["01/02/2024", "03/02/2024"]}, [0, 1], {}, "'day' holds dates as text"),
        ({"id": [f"u{i}" for i in range(3000)]}, [0, 1] * 1500, {}, "'id' has 3,000 .*Drop it"),
    ],
)
def test_bad_input_is_refused_with_cause_and_cure(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        tv.grow(X, y, **options)
