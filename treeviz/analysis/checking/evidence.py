"""The statistics behind hold-out checks: intervals, and tests that a change is real and matters.

Each test asks whether a change exceeds a tolerance, so that a huge table flags no trifles, and
gives a p-value for each node.
"""

import numpy as np
import scipy  # It loads `special` on first use, which keeps a cold start short.

from treeviz.analysis.checking.totals import Totals
from treeviz.core.arrays import Floats, Ints

LEVEL = 0.05
"""One less the intervals' coverage, and the chance that a test flags any leaf by accident."""
FEWEST_ROWS = 10
SHARE_TOLERANCE = 0.05
MEAN_TOLERANCE = 0.1
"""In standard deviations of y."""
DRIFT_TOLERANCE = 1.2
"""A factor on a node's share of the rows."""


def share_interval(hits: Ints, rows: Ints) -> tuple[Floats, Floats]:
    """Wilson's interval, which stays sound for few rows and for shares of 0 and 1."""
    z, n = scipy.special.ndtri(1 - LEVEL / 2), _at_least(rows, 1)
    middle, reach = hits + z**2 / 2, z * np.sqrt(hits * (n - hits) / n + z**2 / 4)
    return np.maximum((middle - reach) / (n + z**2), 0), np.minimum(
        (middle + reach) / (n + z**2), 1
    )


def mean_interval(mean: Floats, squares: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """Student's interval."""
    sizes, which = np.unique(rows, return_inverse=True)
    t, n = scipy.special.stdtrit(_at_least(sizes, 2) - 1, 1 - LEVEL / 2)[which], _at_least(rows, 2)
    reach = t * np.sqrt(squares / (n - 1) / n)
    return mean - reach, mean + reach


def share_fell(stated: Floats, hits: Ints, rows: Ints) -> Floats:
    """An exact binomial test that the share of hits is well below the stated one."""
    return _at_most(hits, rows, np.maximum(stated - SHARE_TOLERANCE, 0))


def mean_moved(training: Totals, new: Totals) -> Floats:
    """A t-test that the mean is well away from that of the training rows."""
    assert training.mean is not None and new.mean is not None and new.squares is not None
    n = _at_least(new.rows, FEWEST_ROWS)
    variance = new.squares / (n - 1)
    if training.squares is not None:
        # A sample that misses the long tail of a skewed y has too low a mean and spread at once.
        variance = np.maximum(variance, training.squares / training.rows)
    rounding = 1e-9 * np.abs(training.mean)
    tolerance = MEAN_TOLERANCE * np.sqrt(variance[0]) + rounding
    with np.errstate(divide="ignore", invalid="ignore"):
        t = (np.abs(new.mean - training.mean) - tolerance) / np.sqrt(variance / n)
    return 2 * scipy.special.stdtr(n - 1, -t)


def rows_moved(training: Ints, new: Ints) -> Floats:
    """An exact test that a node's share of the rows differs well between the two sets.

    Both counts are samples. Given their sum, each is binomial if the two shares are in a set ratio.
    """
    p_values = [
        _at_most(fewer, fewer + more, fewer[0] / (fewer[0] + DRIFT_TOLERANCE * more[0]))
        for fewer, more in ((training, new), (new, training))
    ]
    return 2 * np.minimum(*p_values)


def _at_most(k: Ints, n: Ints, chance: Floats) -> Floats:
    """The binomial distribution function. `special.bdtr` would wrap around at 2³¹ rows."""
    return np.where(k < n, scipy.special.betainc(np.maximum(n - k, 1), k + 1, 1 - chance), 1.0)


def _at_least(rows: Ints, fewest: int) -> Floats:
    """Row counts, with NaN for those that are too low, so that what follows from them is NaN."""
    return np.where(rows >= fewest, rows, np.nan)
