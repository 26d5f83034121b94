"""A reader of printed conditions who knows nothing of treeviz: the oracle for all wording."""

import operator
import re

import pandas as pd

_SIGNS = {"≤": operator.le, "<": operator.lt, ">": operator.gt, "≥": operator.ge}


def holds(test, value):
    """Whether a value meets a test such as `≤ 3 or missing`, `1 < x ≤ 2` or `in {a, b}`."""
    if pd.isna(value):
        return test in ("is missing", "is anything") or test.endswith(" or missing")
    test = test.removesuffix(" or missing")
    if test in ("is missing", "is not missing", "is anything"):
        return test != "is missing"
    if " and " in test:
        return all(holds(part, value) for part in test.split(" and "))
    if found := re.fullmatch(r"(?:(.+) ([<≤]) x )?([≤<>≥]) (.+)", test):
        low, low_sign, sign, limit = found.groups()
        parse = pd.Timestamp if isinstance(value, pd.Timestamp) else float
        value = parse(value)
        above = low is None or _SIGNS[low_sign](parse(low), value)
        return above and _SIGNS[sign](value, parse(limit))
    verb, labels = re.fullmatch(r"(is not|is|not in|in) \{?(.*?)\}?", test).groups()
    return (str(value) in labels.split(", ")) != ("not" in verb)


def follow_text(text, row):
    """The id of the leaf that a row, a dict, reaches by the conditions that `to_text` prints."""
    lines = re.findall(r"^(.*)── #(\d+) (\S+) (.+?) [·→] ", text, re.MULTILINE)
    node, indent = 0, 0
    while children := [line for line in lines if len(line[0]) == indent + 1][:2]:
        (taken,) = [line for line in children if holds(line[3], row[line[2]])]
        node, indent, lines = int(taken[1]), indent + 4, lines[lines.index(taken) + 1 :]
        if not lines or len(lines[0][0]) != indent + 1:
            break
    return node
