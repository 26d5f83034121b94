"""Random tables with every kind of column, and a reader of whole printed rules."""

import re

import numpy as np
import pandas as pd

from reading import holds


def mixed_table(seed, n_rows, classes=True):
    """Whole numbers, decimals, labels, bools and dates, some of them missing, and a noisy y."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "count": rng.integers(0, 8, n_rows),
            "size": rng.integers(0, 12, n_rows) / 10,
            "color": rng.choice([*"abcdefg"], n_rows),
            "member": rng.random(n_rows) < 0.5,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, n_rows), "D"),
        }
    )
    for name in ("size", "color", "day"):
        X[name] = X[name].mask(rng.random(n_rows) < rng.choice([0, 0.2]))
    return X, rng.choice([*"xyz"], n_rows) if classes else rng.normal(size=n_rows)


def meets(rule, row):
    """Whether a row, a dict, meets a rule such as `(a ≤ 1 or missing) and 2 < b ≤ 3`."""
    if rule == "all rows":
        return True
    for clause in rule.split(" and "):
        before, name, after = re.fullmatch(r"\(?(-?\d.*? [<≤] )?(\w+) (.+?)\)?", clause).groups()
        if not holds(f"{before}x {after}" if before else after, row[name]):
            return False
    return True
