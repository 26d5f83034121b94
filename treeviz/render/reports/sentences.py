"""An account of a prediction in words, shared by its table and its waterfall."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treeviz.analysis.explaining.account import Account
from treeviz.core.arrays import Ints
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

    @property
    def equals(self) -> str:
        """What follows the feature's name: `= 31`, `≈ 0.9471`."""
        return f"≈ {self.value[1:]}" if self.value.startswith("≈") else f"= {self.value}"


def steps(account: Account, features: Ints) -> list[Step]:
    """From the baseline to the score: a step for each of `features`, and one for the others."""
    schema, level, found = account.model.schema, account.baseline, []
    for j in features.tolist():
        size = account.contributions.item(j)
        found.append(Step(schema[j].name, account.spell(j), _test(account, j), level, size))
        level += size
    if len(others := np.setdiff1d(account.ranked, features)):
        size = account.contributions[others].sum().item()
        found.append(Step(count(len(others), "other feature"), "", "", level, size))
    return found


def largest(account: Account, most: int | None) -> Ints:
    """The features to name if there is room for `most` steps."""
    if most is None or len(account.ranked) <= most:
        return account.ranked
    return account.ranked[: most - 1]


def amount(account: Account, value: float, signed: bool = False) -> str:
    """A level or a move of the score. All have the same decimals, so that they line up."""
    reach = max(np.abs(account.contributions).max(), abs(account.score - account.baseline))
    # What cancels out leaves rounding errors behind, which are no contribution.
    if abs(value) <= 1e-9 * reach:
        return "0"
    if 1e-4 <= reach < 1e15:
        size = f"{abs(value):.{max(0, 2 - math.floor(math.log10(reach)))}f}"
    else:
        size = number(abs(value), reach)
    return f"−{size}" if value < 0 else f"+{size}" if signed else size


def end(account: Account, level: float) -> str:
    """The baseline or the score, and behind a link what it stands for: `−1.29 (22%)`."""
    if (response := account.response(level)) is None:
        return amount(account, level)
    return f"{amount(account, level)} ({(percent if account.class_names else number)(response)})"


def outcome(account: Account) -> str:
    """The model's prediction: `Gentoo (97%)`, `22.8`."""
    model = account.model
    if isinstance(model, Tree):
        return ", ".join(account.labels.prediction(account.labels.words.path[-1]))
    phrases = []
    predicted = np.atleast_1d(account.prediction)
    for k, (name, link) in enumerate(zip(model.target.names, model.combination.links, strict=True)):
        if model.target.is_classification:
            chosen = model.target.outputs[k].index(predicted[k])
            phrase = model.target.outputs[k].phrase(chosen)
            if link.name not in ("isolation", "step"):
                shares = model.probabilities(account.own_scores)
                phrase += f" ({percent((shares[k] if len(predicted) > 1 else shares)[0][chosen])})"
        else:
            phrase = number(predicted[k], _spread(account, k))
        phrases.append(f"{name}: {phrase}" if len(predicted) > 1 else phrase)
    return ", ".join(phrases)


def reason(account: Account) -> str:
    """For a tree, the conditions that the row meets. For an ensemble, what moves it most."""
    if isinstance(account.model, Tree):
        return account.labels.reason()
    if not account.is_additive:
        trees = count(len(account.members), "tree")
        return f"This row gets {outcome(account)}, the weighted median of {trees}."
    if not len(account.ranked):
        return f"The trees have no splits, so this row gets {outcome(account)}."
    named = account.ranked[:_NAMED_CAUSES]
    *others, last = (
        f"{step.name} {step.equals} ({amount(account, step.size, signed=True)})"
        for step in steps(account, named)[: len(named)]
    )
    levels = f"from {end(account, account.baseline)} to {end(account, account.score)}"
    causes = f"{', '.join(others)} and {last}" if others else last
    return (
        f"This row gets {outcome(account)}. The {account.measure} goes {levels}, "
        f"moved {'most ' * (len(account.ranked) > len(named))}by {causes}."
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
        # The last note is then about counts of the given data, which an explanation does not show.
        return account.labels.notes()[: -1 if account.labels.shows_given else None]
    return [*account.model.notes, *_limits(account)]


def _limits(account: Account) -> Iterator[str]:
    if not account.is_additive:
        yield "A median is no sum, so it cannot be shared out among the features."
    if account.link.normalise:
        yield (
            "The score is that of one class's own model, against the rest. The prediction's "
            "probability is that after the classes are scaled to add up to 100%."
        )
    if account.head_start is not None:
        yield (
            "The baseline includes what the model's initial estimator gives this very row. "
            "The contributions are those of the trees alone."
        )


def _spread(account: Account, output: int) -> float:
    """How far apart an output's predictions can be, so that they print with enough digits."""
    link = account.combination.links[output]
    moves = account.paths.contributions[:, link.columns]
    return np.abs(moves).max() if link.name == "identity" else math.inf


def _test(account: Account, feature: int) -> str:
    if not isinstance(account.model, Tree):
        return ""
    return " and ".join(map(account.labels.words.test, account.conditions(feature)))
