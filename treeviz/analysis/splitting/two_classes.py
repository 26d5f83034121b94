"""The impurity of a node with two classes, as a function of the share p of one of them."""

from collections.abc import Callable

import numpy as np

from treeviz.cart.criteria import bits
from treeviz.core.arrays import Floats

IMPURITY: dict[str, Callable[[Floats], Floats]] = {
    "entropy": lambda p: bits(p) + bits(1 - p),
    "gini": lambda p: 2 * p * (1 - p),
    "error rate": lambda p: np.minimum(p, 1 - p),
}
