"""The steps, slopes and spikes that a curve could gain, on a fine grid, and their prices.

Each row is taken at its nearest knot, so two sums by knot price every shape of a column at once.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from mclp.scorecard.extent import LEAST_ROWS
from mclp.scorecard.freedom import Freedom
from mclp.scorecard.ramps import Floats, Ramp, Shape, column, nearest_knot
from mclp.scorecard.terms import TOO_ALIKE, usual_values
from mclp_formulations.features import Feature

_KNOTS = 128
_SLOPE_SPANS, _SPIKE_SPANS = (1, 2, 4, 8, 16, 32, 64), (1, 2, 4, 8, 16, 32)
_STARTS_A_SPAN = 4
_BENT_SPAN = 8  # so long a slope has a knot halfway, to follow the rows and not the values
_A_COLUMN = 10  # new shapes in one round


def fine_grid(x: Floats) -> Floats:
    """Knots that are spread half by rows and half by distinct values, and around any common one."""
    values, counts = np.unique(x, return_counts=True)
    if len(values) <= _KNOTS:
        return values
    along = np.cumsum(counts / len(x) + 1 / len(values))
    even = along.searchsorted(np.linspace(0, along[-1], _KNOTS // 2))
    common = np.argsort(-counts, kind="stable")[: _KNOTS // 6]
    common = common[counts[common] > 2 * len(x) / _KNOTS]
    return values[np.unique(np.r_[even, common - 1, common, common + 1].clip(0, len(values) - 1))]


@cache
def _outlines() -> tuple[list[tuple[int, ...]], Floats, Floats]:
    """Each shape's corners among the knots, its value at every knot, and the squares of those.

    A slope has two corners, and a spike four.
    """

    def starts(span: int, first: int) -> range:
        return range(first, _KNOTS - 1, max(span // _STARTS_A_SPAN, 1))

    corners: list[tuple[int, ...]] = [(k, k + n) for n in _SLOPE_SPANS for k in starts(n, 0)]
    corners += [(k - 1, k, k + n - 1, k + n) for n in _SPIKE_SPANS for k in starts(n, 1)]
    values = np.array([np.interp(range(_KNOTS), c, [0, 1, 1, 0][: len(c)]) for c in corners])
    return corners, values, values**2


class Shapes:
    """Those of some rows. ``levels`` are the indicators that the plain terms leave out."""

    def __init__(
        self, A: Any, features: Sequence[Feature], levels: Sequence[int], freedom: Freedom
    ) -> None:
        numbers = (j for j, f in enumerate(features) if f.kind == "number" and freedom.free[j])
        self.numbers, self.grids, nearest = [], [], []
        for j in numbers:
            if len(grid := fine_grid(usual_values(A, features, j))) > 2:
                nearest.append(nearest_knot(grid, column(A, j)).astype(np.uint8))
                self.numbers.append(j)
                self.grids.append(grid)
        self.nearest, self.sign = nearest, freedom.sign[self.numbers]
        self.levels = [j for j in levels if freedom.free[j]]
        self.indicators = A[:, self.levels]

        corners, values, _ = _outlines()
        inside = self._by_knot(None) @ values.T
        last, is_spike = np.array([(c[-1], len(c) > 2) for c in corners]).T
        self.allowed = np.minimum(inside, A.shape[0] - inside) >= LEAST_ROWS
        for row, grid, sign in zip(self.allowed, self.grids, self.sign, strict=True):
            row &= (last < len(grid)) & ~(is_spike.astype(bool) & (sign != 0))

    def worth(self, pull: Floats, variance: Floats, price: float) -> list[tuple[float, Shape]]:
        """Those whose ``pull`` is over ``price`` standard errors, each with that ratio."""
        return [*self._of_numbers(pull, variance, price), *self._of_levels(pull, variance, price)]

    def _by_knot(self, values: Floats | None) -> Floats:
        sums = [np.bincount(nearest, values, _KNOTS) for nearest in self.nearest]
        return np.reshape(sums, (-1, _KNOTS)).astype(np.float64)

    def _of_numbers(
        self, pull: Floats, variance: Floats, price: float
    ) -> Iterator[tuple[float, Shape]]:
        (corners, values, squares), total = _outlines(), variance.sum()
        by_knot, pulls = self._by_knot(variance), self._by_knot(pull) @ values.T
        sums = by_knot @ values.T
        errors = np.sqrt(np.maximum(by_knot @ squares.T - sums**2 / total, 1e-12 * total))
        signed = np.where(self.sign[:, None], self.sign[:, None] * pulls, np.abs(pulls))
        ratios = self.allowed * signed / errors
        for c in np.flatnonzero((ratios > price).any(axis=1)):
            some = np.flatnonzero(ratios[c] > price)
            for _ in range(_A_COLUMN):
                best = some[ratios[c, some].argmax()]
                yield ratios[c, best], _shape(self.numbers[c], self.grids[c], corners[best])
                shared = values[some] @ (by_knot[c] * values[best])
                shared -= sums[c, some] * sums[c, best] / total
                some = some[np.abs(shared) < TOO_ALIKE * errors[c, some] * errors[c, best]]
                if not len(some):
                    break

    def _of_levels(
        self, pull: Floats, variance: Floats, price: float
    ) -> Iterator[tuple[float, Shape]]:
        counts, pulls, variances = np.array([np.ones_like(pull), pull, variance]) @ self.indicators
        worth = (counts >= LEAST_ROWS) & (pulls**2 > price**2 * variances)
        for k in np.flatnonzero(worth):
            level = Shape((Ramp(self.levels[k], 0.0, 1.0),), (1.0,))
            yield abs(pulls[k]) / np.sqrt(variances[k]), level


def _shape(feature: int, grid: Floats, corners: tuple[int, ...]) -> Shape:
    def ramp(ends: tuple[int, ...]) -> Ramp:
        return Ramp(feature, *grid[list(ends)].tolist())

    if len(corners) > 2:
        return Shape((ramp(corners[:2]), ramp(corners[2:])), (1.0, -1.0))
    low, high = corners
    if high - low < _BENT_SPAN:
        return Shape((ramp(corners),), (1.0,))
    return Shape(tuple(map(ramp, pairwise([low, (low + high) // 2, high]))), (0.5, 0.5))
