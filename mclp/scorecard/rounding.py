"""Round values at which to part one interval from the next."""

from itertools import pairwise, product
from math import floor, log10

import numpy as np
from numpy.typing import ArrayLike

from mclp.encoding.columns import ALL_DIGITS
from mclp.scorecard.ramps import Floats


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above ``low``, and at most ``high``."""
    first = -floor(log10(max(abs(low), abs(high)))) - 1
    for digits, step in product(range(first, first + ALL_DIGITS), (1, 0.5)):
        unit = step * 10.0**-digits
        below = floor((low + high) / 2 / unit)
        for found in (round(k * unit, digits + 1) for k in (below, below + 1)):
            if low < found <= high:
                return found + 0.0
    return high


def roundest_day(low: float, high: float) -> float:
    """The first of a year if there is one, or else of a month."""
    last = np.datetime64(floor(high), "D")
    firsts = (float(last.astype(f"M8[{unit}]").astype("M8[D]").astype(int)) for unit in "YM")
    return next((day for day in firsts if day > low), high)


def between(knots: ArrayLike) -> Floats:
    """Where the rows of one knot end, and those of the next begin: about halfway."""
    halves = [((3 * a + b) / 4, (a + 3 * b) / 4) for a, b in pairwise(np.asarray(knots).tolist())]
    return np.array([roundest(low, high) if low < high else high for low, high in halves])
