"""The exact float64 at which a monotone test flips."""

from collections.abc import Callable

import numpy as np

from treeviz.core.arrays import Array, Bools, Floats

LARGEST = np.finfo(np.float64).max
_PROBES = 4096
"""A call of the test costs about the same for so many values as for one."""
_SIGN = np.uint64(1 << 63)


def last_true(holds: Callable[[Floats], Bools], n: int) -> Floats:
    """For each of n tests, the largest number that passes, given that all smaller ones do.

    `holds` takes (n, probes). The result is inf if every number passes, and -inf if none does.

    >>> last_true(lambda x: x + 1 <= 2, 1).item()
    1.0000000000000002
    """
    low, high = (np.repeat(_rank(np.array([end])), n) for end in (-np.inf, np.inf))
    width, tests = max(1, _PROBES // max(n, 1)), np.arange(n)
    places = np.arange(1, width + 1, dtype=np.uint64)
    while ((gap := high - low) > 1).any():
        step = np.maximum(gap // np.uint64(width + 1), 1)
        probes = np.minimum(low[:, None] + step[:, None] * places, high[:, None] - 1)
        with np.errstate(all="ignore"):
            passed = holds(np.maximum(_number(probes), -LARGEST)).sum(axis=1)
        low = np.where(passed > 0, probes[tests, passed - 1], low)
        high = np.where(passed < width, np.maximum(probes[tests, passed % width], low + 1), high)
    return np.where((found := _number(low)) == LARGEST, np.inf, found)


def _rank(numbers: Floats) -> Array:
    """Whole numbers in the order of these floats, and adjacent where those are."""
    bits = numbers.view(np.uint64)
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)


def _number(ranks: Array) -> Floats:
    return np.where(ranks & _SIGN, ranks ^ _SIGN, ~ranks).view(np.float64)
