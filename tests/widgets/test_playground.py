"""The playground's controls, against `grow` with the same parameters."""

import pytest

import treeviz as tv


def conditions(tree):
    return tree.to_frame()["condition"].dropna().tolist()


def test_each_control_regrows_the_tree(penguins):
    X, y = penguins
    play = tv.playground(X, y, valid=penguins, features=["bill_length_mm", "body_mass_g"])
    play.explorer.row_index = 3
    play.features.value = features = ["island", "bill_depth_mm"]
    play.criterion.value, play.min_samples_leaf.value = "entropy", 20
    play.class_weight["Chinstrap"].value = 4
    expected = tv.grow(
        X[features],
        y,
        criterion="entropy",
        min_samples_leaf=20,
        class_weight={"Chinstrap": 4},
        max_depth=3,
    )
    assert conditions(play.tree) == conditions(expected)
    assert play.explorer.row_index == 3
    play.features.value = []
    assert "Choose at least one" in play._message.value


def test_a_forced_split_is_priced_and_can_be_taken_back():
    X, y = {"age": [4, 9, 40, 50]}, ["child", "child", "adult", "adult"]
    play = tv.playground(X, y, max_depth=1)
    play.force("age", 5)
    assert play.cost == (
        "At node 0, your age ≤ 5 gains 0.167, where age ≤ 24.5 gains 0.5. "
        "Your tree: 2 leaves, training accuracy 0.75. "
        "Without forcing: 2 leaves, training accuracy 1."
    )
    play.release()
    assert (conditions(play.tree), play.cost) == (["age ≤ 24.5"], "")


def test_typed_categories_are_forced_at_the_selected_node(penguins):
    X, y = penguins[0].dropna().pipe(lambda X: (X[["island", "sex"]], X["body_mass_g"]))
    play = tv.playground(X, y)
    assert play.criterion.options == ("squared_error", "absolute_error", "poisson")
    play._feature.value, play._threshold.value = "island", "{Biscoe, Dream}"
    play._on_force(None)
    assert conditions(play.tree)[0] == "island in {Biscoe, Dream}"
    with pytest.raises(ValueError, match="no category 'Mars'"):
        play.force("island", ["Mars"])
    with pytest.raises(ValueError, match="rows one way"):
        play.force("island", ["Biscoe", "Dream", "Torgersen"])
    assert conditions(play.tree)[0] == "island in {Biscoe, Dream}"
