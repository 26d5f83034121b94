"""An account of a prediction in words, shared by its table and its waterfall."""

from typing import NamedTuple

import numpy as np

from treeviz.analysis.account import Account
from treeviz.core.arrays import Ints
from treeviz.core.ensemble import Ensemble
from treeviz.core.numbers import count, number, percent
from treeviz.core.tree import Tree

_NAMED_CAUSES = 3


class Step(NamedTuple):
    """One move of the score, by one feature or by all the smaller ones together."""

    name: str
    value: str
    condition: str
    start: float
    size: float

    @property
    def end(self) -> float:
        return self.start + self.size


def steps(account: Account, features: Ints) -> list[Step]:
    """From the baseline to the score: a step for each of `features`, and one for the others."""
    schema, level, found = account.model.schema, account.baseline, []
    for j in features.tolist():
        size = account.contributions.item(j)
        found.append(Step(schema[j].name, account.given.spell(j), _test(account, j), level, size))
        level += size
    if len(others := np.setdiff1d(account.ranked, features)):
        size = account.contributions[others].sum().item()
        found.append(Step(count(len(others), "other feature"), "", "", level, size))
    return found


def largest(account: Account, most: int | None) -> Ints:
    """The features to name if there is room for `most` steps."""
    fits = most is None or len(account.ranked) <= most
    return account.ranked if fits else account.ranked[: most - 1]


def amount(account: Account, value: float, signed: bool = False) -> str:
    """A level or a move of the score, as fine as the largest move calls for."""
    moves = np.abs(account.contributions).max() if account.is_additive else 0.0
    # What cancels out leaves rounding errors behind, which are no contribution.
    text = number(0 if abs(value) < 1e-9 * moves else value, moves)
    if text.startswith("-"):
        return f"−{text[1:]}"
    return f"+{text}" if signed and text != "0" else text


def outcome(account: Account) -> str:
    """The model's prediction: `Gentoo (97%)`, `22.8`."""
    model = account.model
    if isinstance(model, Tree):
        return ", ".join(account.labels.prediction(account.labels.words.path[-1]))
    phrases = []
    predicted = np.atleast_1d(account.prediction)
    for k, (name, link) in enumerate(zip(model.target.names, model.combination.links, strict=True)):
        if model.target.is_classification:
            chosen = link.choose(account.own_scores).item()
            phrase = model.target.outputs[k].class_names[chosen]
            if link.name not in ("isolation", "step"):
                phrase += f" ({percent(link.probabilities(account.own_scores)[0, chosen])})"
        else:
            is_score = predicted[k] == account.own_scores[0, account.column]
            phrase = amount(account, predicted[k]) if is_score else number(predicted[k])
        phrases.append(f"{name}: {phrase}" if len(predicted) > 1 else phrase)
    return ", ".join(phrases)


def reason(account: Account) -> str:
    """For a tree, the conditions that the row meets. For an ensemble, what moves it most."""
    if isinstance(account.model, Tree):
        return account.labels.reason()
    if not account.is_additive:
        trees = count(len(account.members), "tree")
        return f"This row gets {outcome(account)}, the weighted median of {trees}."
    causes = [
        f"{step.name} is {step.value} ({amount(account, step.size, signed=True)})"
        for step in steps(account, account.ranked[:_NAMED_CAUSES])
        if step.value
    ]
    if not causes:
        return f"No tree has a split, so every row gets {outcome(account)}."
    joined = ", ".join(causes[:-1]) + " and " * (len(causes) > 1) + causes[-1]
    levels = f"from {amount(account, account.baseline)} to {amount(account, account.score)}"
    mostly = "above all " * (len(account.ranked) > _NAMED_CAUSES)
    return (
        f"This row gets {outcome(account)}. "
        f"The {account.measure} goes {levels}, {mostly}because {joined}."
    )


def facts(account: Account) -> list[str]:
    """The heading: which model this is."""
    model = account.model
    if isinstance(model, Tree):
        return [*account.labels.facts(), f"leaf {model.nodes.id[account.paths.leaves[0]]}"]
    return [model.name, model.target.task, count(len(model), "tree")]


def notes(account: Account) -> list[str]:
    """Sentences that keep a reader from being misled."""
    if isinstance(account.model, Tree):
        return account.labels.notes()
    return [*account.model.notes, *_limits(account, account.model)]


def _limits(account: Account, model: Ensemble) -> list[str]:
    if not account.is_additive:
        return ["A median is no sum, so it cannot be shared out among the features."]
    if account.head_start is None:
        return []
    return [
        f"The baseline includes what the initial estimator of this {model.name} gives this very "
        "row. The contributions are those of the trees alone."
    ]


def _test(account: Account, feature: int) -> str:
    if not isinstance(account.model, Tree):
        return ""
    words = account.labels.words
    return words.test(words.regions[words.path[-1]][feature])
