"""Ramps, of which every detail of a card is a sum or a product."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mclp.encoding.matrices import is_sparse

Floats = NDArray[np.float64]


def by_column(A: Any) -> Any:
    """Encoded rows in a form from which ``column`` is quick."""
    return A.tocsc() if is_sparse(A) else A


def column(A: Any, j: int) -> Floats:
    if not is_sparse(A):
        return np.ascontiguousarray(A[:, j], dtype=np.float64)
    values, stored = np.zeros(A.shape[0]), slice(*A.indptr[j : j + 2])
    values[A.indices[stored]] = A.data[stored]
    return values


def nearest_knot(knots: Floats, x: Floats) -> NDArray[np.intp]:
    return ((knots[1:] + knots[:-1]) / 2).searchsorted(x)


@dataclass(frozen=True)
class Ramp:
    """It rises by 1 as the feature of that number goes from ``low`` to ``high``, from ``start``.

    Where the two are equal it is a step, which that value has taken.
    """

    feature: int
    low: float
    high: float
    start: float = 0.0

    def at(self, x: Floats) -> Floats:
        """Each step is monotone, so the result is to the last bit."""
        if self.low == self.high:
            return (x >= self.high).astype(np.float64) + self.start
        return (x.clip(self.low, self.high) - self.low) / (self.high - self.low) + self.start

    def of(self, A: Any) -> Floats:
        return self.at(column(A, self.feature))


class Shape(NamedTuple):
    """A step, slope or spike in one feature's curve: each of ``ramps`` times its height."""

    ramps: tuple[Ramp, ...]
    heights: tuple[float, ...]

    def of(self, A: Any) -> Floats:
        x = column(A, self.ramps[0].feature)
        parts = zip(self.ramps, self.heights, strict=True)
        return np.sum([height * ramp.at(x) for ramp, height in parts], axis=0)


@dataclass(frozen=True)
class Product:
    """A term of two columns."""

    weight: float
    first: Ramp
    second: Ramp

    def of(self, A: Any) -> Floats:
        return self.weight * self.first.of(A) * self.second.of(A)
