"""How far each feature reaches, from summaries that add up over blocks of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mclp.scorecard.ramps import Floats, column
from mclp.solving.arrays import sum_by
from mclp_formulations.features import Feature

LEAST_ROWS = 10  # that a detail, or the far end of a column that is mostly one value, must rest on
PILE, GLANCE = 0.75, 1_000  # a share of the rows, and enough of them to find its value
_WIDEST_TAIL = 0.05


def find_piles(A: Any, features: Sequence[Feature]) -> dict[int, float]:
    """For each number, the one value that most rows may have: the median of these few."""
    numbers = (j for j, feature in enumerate(features) if feature.kind == "number")
    return {j: float(np.sort(column(A, j))[A.shape[0] // 2]) for j in numbers}


@dataclass(frozen=True)
class _Reach:
    """The weight ``on_pile``, and the outermost values with their weights, in order."""

    pile: float
    on_pile: float
    values: Floats
    weights: Floats

    @classmethod
    def of(cls, pile: float, x: Floats, weight: Floats) -> _Reach:
        others = x != pile
        on_pile = weight.sum() - weight @ others
        # So many rows at either end weigh enough, and finding them needs no sort.
        count = int(min(LEAST_ROWS / weight.min(initial=LEAST_ROWS), len(x))) + 1
        x, weight = x[others], weight[others]
        if 2 * count < len(x):
            low, high = np.partition(x, [count, -1 - count])[[count, -1 - count]]
            x, weight = x[outer := (x <= low) | (x >= high)], weight[outer]
        values, place = np.unique(x, return_inverse=True)
        return cls(pile, on_pile, values, sum_by(place, weight, len(values)))._outermost()

    def __add__(self, other: _Reach) -> _Reach:
        values = np.append(self.values, other.values)
        order, weights = values.argsort(), np.append(self.weights, other.weights)
        both = _Reach(self.pile, self.on_pile + other.on_pile, values[order], weights[order])
        return both._outermost()

    def _outermost(self) -> _Reach:
        up_to = self.weights.cumsum()
        kept = np.minimum(up_to - self.weights, self.weights.sum() - up_to) <= LEAST_ROWS
        return _Reach(self.pile, self.on_pile, self.values[kept], self.weights[kept])


@dataclass(frozen=True)
class Extent:
    """The rows' ``total`` weight, each feature's weighted ``sums``, and each number's reach."""

    total: float
    sums: Floats
    reach: Mapping[int, _Reach]

    @classmethod
    def of(cls, A: Any, weight: Floats, piles: Mapping[int, float]) -> Extent:
        rows = slice(None) if weight.all() else weight > 0
        reach = {j: _Reach.of(pile, column(A, j)[rows], weight[rows]) for j, pile in piles.items()}
        return cls(weight.sum(), weight @ A, reach)

    def __add__(self, other: Extent) -> Extent:
        reach = {j: own + other.reach[j] for j, own in self.reach.items()}
        return Extent(self.total + other.total, self.sums + other.sums, reach)

    def ends(self, j: int, trimmed: bool) -> Floats:
        """A number's range. If it is mostly one value, a few far rows alone would set its slope."""
        own = self.reach[j]
        x = np.append(own.values, own.pile)
        if not trimmed or own.on_pile < PILE * self.total:
            return np.array([x.min(), x.max()])
        tail = min(LEAST_ROWS / self.total, _WIDEST_TAIL)
        weight = np.append(own.weights, self.total - own.weights.sum())
        return np.quantile(x, [tail, 1 - tail], weights=weight, method="inverted_cdf")
