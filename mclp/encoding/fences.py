"""Which values of a number are far out, from counts that do not depend on how rows are blocked."""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, Mask

REACH = 6  # interquartile ranges from a quartile to its fence
_MOST_VALUES = 4_096
_MOST_CODES = 5
_MANTISSA_BITS = 52
FEW_ROWS = 5  # that can have an indicator
# A code has a good share of the far rows. It is also common in the whole column, or else remote.
_SHARE_OF_FAR, _SHARE_OF_ALL, _REPEATED_ROWS = 0.1, 0.02, 10


class Counts(NamedTuple):
    """The weight of each distinct value, in order. If they are many, the last bits are cut off.

    The fewest bits are cut that leave few enough values, so blocks add up to the whole exactly.
    """

    values: Floats
    weights: Floats
    cut: int = 0

    @classmethod
    def of(cls, values: Floats, weight: Floats | None, cut: int = 0) -> Counts:
        bits = (values + 0.0).view(np.int64)
        if len(bits) > _MOST_VALUES:
            some = np.sort(bits[:: len(bits) // (4 * _MOST_VALUES) + 1])
            cut = bisect_left(range(_MANTISSA_BITS), True, cut, key=lambda n: _few(some >> n))
        weights: np.ndarray
        if weight is None:
            keys, weights = np.unique(bits >> cut, return_counts=True)
        else:
            codes, keys = pd.factorize(bits >> cut)
            weights = np.bincount(codes, weight)
        values, masses = (keys << cut).view(np.float64), weights.astype(np.float64)
        if len(values) > _MOST_VALUES and cut < _MANTISSA_BITS:
            return cls.of(values, masses, cut + 1)
        order = values.argsort()
        return cls(values[order], masses[order], cut)

    @classmethod
    def heaviest(cls, values: Floats, weight: Floats | None) -> Counts:
        """Exact values, of which the lighter are left out."""
        distinct, codes = np.unique(values, return_inverse=True)
        found = cls(distinct, np.bincount(codes, weight).astype(np.float64))
        return found.where(np.sort(found.weights.argsort()[-_MOST_VALUES:]))

    def where(self, chosen: Any) -> Counts:
        return Counts(self.values[chosen], self.weights[chosen], self.cut)

    def joined(self, other: Counts) -> Counts:
        both = np.append(self.values, other.values), np.append(self.weights, other.weights)
        return Counts.of(*both, max(self.cut, other.cut))


def find_fences(values: Floats, weights: Floats, codes: int = 2) -> tuple[float, float] | None:
    """``values`` are distinct and in order. Two values have no fences.

    A code such as 9999999 may be so common that it is a quartile itself. So a few values that stand
    beyond the widest gap are first judged by the fences of the others, at each end in turn.
    """
    if len(values) < 3:
        return None
    gap = int(np.diff(values).argmax()) + 1
    sides = slice(gap), slice(gap, None)
    few, many = sorted(sides, key=lambda s: (len(values[s]), -np.abs(values[s]).min()))
    if codes and len(values[few]) <= _MOST_CODES:
        usual = values[many], weights[many]
        low, high = find_fences(*usual, codes - 1) or _beyond(*usual[0][[0, -1]])
        if ((values[few] < low) | (values[few] > high)).all():
            return low, high
    first, third = _quartiles(values, weights)
    if weights.max() <= weights.sum() / 2 and first < third:
        return _beyond(first, third)
    mode = weights.argmax()
    first, third = _quartiles(np.delete(values, mode), np.delete(weights, mode))
    return _beyond(first, third, abs(first - values[mode]))


def remote(values: Floats, fences: tuple[float, float]) -> Mask:
    """Whether each is twice as far out as a fence, unlike the tail of a count."""
    low, high = fences
    reach = (high - low) * REACH / (2 * REACH + 1)
    return (values < low - reach) | (values > high + reach)


def are_codes(far: Counts, all_far: float, fences: tuple[float, float], total: float) -> Mask:
    """Which far values are repeated, and so mean something else than a quantity."""
    common = far.weights >= max(FEW_ROWS, _SHARE_OF_ALL * total)
    repeated = remote(far.values, fences) & (far.weights >= _REPEATED_ROWS)
    return (common | repeated) & (far.weights >= _SHARE_OF_FAR * all_far)


def _few(ordered: np.ndarray) -> bool:
    return int(np.count_nonzero(np.diff(ordered))) < _MOST_VALUES


def _quartiles(values: Floats, weights: Floats) -> Floats:
    total = weights.cumsum()
    # The slack keeps a quartile that falls between two rows from depending on rounding.
    return values[total.searchsorted(total[-1] * (np.array([0.25, 0.75]) - 1e-9))]


def _beyond(first: float, third: float, width_if_equal: float = 0.0) -> tuple[float, float]:
    reach = REACH * ((third - first) or width_if_equal)
    return float(f"{first - reach:.15g}"), float(f"{third + reach:.15g}")
