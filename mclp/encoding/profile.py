"""A column's distribution in a few bands, and how far other rows have moved from it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mclp.encoding.cells import Floats
from mclp.encoding.columns import ALL_DIGITS, Category, Column, as_floats
from mclp.encoding.handling import MISSING

Bands = NDArray[np.uint8]

BANDS, _MOST_LEVELS, _MOST_CODES = 10, 20, 200
_RARER, _UNSEEN = "(rarer levels)", "(unseen levels)"


@dataclass(frozen=True)
class Profile:
    """A number's bands end at its ``edges``, and are followed by its ``codes`` and its gaps.

    A category's are its commonest ``levels``, by position, and then the rarer and the unseen ones.
    """

    name: str
    shares: tuple[float, ...]
    edges: tuple[float, ...] = ()
    codes: tuple[float, ...] = ()
    levels: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, column: Column, cells: pd.Series, weight: Floats | None, bands: int = BANDS
    ) -> Self:
        """A number's bands are of about equal weight."""
        if isinstance(column, Category):
            totals = np.bincount(column.positions(cells) + 1, weight, len(column.known) + 1)[1:]
            commonest = np.sort(np.argsort(-totals, kind="stable")[:_MOST_LEVELS])
            found = cls(column.name, (), levels=tuple(commonest.tolist()))
        else:
            values, codes = as_floats(cells), getattr(column, "codes", ())[:_MOST_CODES]
            usual = ~np.isnan(values) & ~np.isin(values, codes)
            edges = band_edges(values[usual], None if weight is None else weight[usual], bands)
            found = cls(column.name, (), edges, codes)
        totals = np.bincount(found.bands(column, cells), weight, len(found))
        return replace(found, shares=tuple((totals / totals.sum()).round(12).tolist()))

    def __len__(self) -> int:
        return len(self.levels) + len(self.edges) + len(self.codes) + 2

    def bands(self, column: Column, cells: pd.Series) -> Bands:
        """The band of each cell."""
        if isinstance(column, Category):
            by_position = np.full(len(column.known) + 1, len(self.levels), np.uint8)
            by_position[[*self.levels, -1]] = [*range(len(self.levels)), len(self) - 1]
            return by_position[column.positions(cells)]
        values = np.ascontiguousarray(as_floats(cells))
        found = places(self.edges, values)
        for band, code in enumerate(self.codes, len(self.edges) + 1):
            found[values == code] = band
        found[np.isnan(values)] = len(self) - 1
        return found

    def labels(self, column: Any) -> list[str]:
        if isinstance(column, Category):
            return [*(column.known[at] or MISSING for at in self.levels), _RARER, _UNSEEN]
        edges = list(map(column.show, self.edges))
        if len(set(edges)) < len(edges):
            edges = [column.show(edge, 2 + ALL_DIGITS) for edge in self.edges]
        inner = (f"over {low} to {high}" for low, high in pairwise(edges))
        spans = [f"up to {edges[0]}", *inner, f"over {edges[-1]}"] if edges else ["any value"]
        return [*spans, *(f"({column.show(code, ALL_DIGITS)})" for code in self.codes), MISSING]

    def index(self, counts: Floats, rows: float, own_rows: float) -> float:
        """The stability index of some ``rows``, with these ``counts`` or weights in the bands."""
        return divergence(np.array(self.shares), counts / counts.sum(), own_rows, rows)


def divergence(first: Floats, second: Floats, first_rows: float, second_rows: float) -> float:
    """Jeffreys' divergence of two sets of shares: a stability index, or an information value.

    An empty band is taken to hold half a row, or the other's share if that is less.
    """
    a = np.where(first > 0, first, np.minimum(0.5 / first_rows, second))
    b = np.where(second > 0, second, np.minimum(0.5 / second_rows, first))
    return float((a - b)[a > 0] @ np.log(a[a > 0] / b[a > 0]))


def places(edges: Any, values: Floats, beyond: Any = np.greater) -> NDArray[Any]:
    """How many of the edges each value is beyond. For so few, it is far quicker than a search."""
    found = np.zeros(len(values), np.min_scalar_type(len(edges)))
    for edge in edges:
        found += beyond(values, edge)
    return found


def band_edges(values: Floats, weight: Floats | None, bands: int) -> tuple[float, ...]:
    """Quantiles. A value that spans two of them, or is the last, gets a band of its own."""
    if weight is not None:
        values, weight = values[weight > 0], weight[weight > 0]
    mass: NDArray[Any]
    if weight is None or (weight == weight[:1]).all():
        distinct, mass = np.unique(values, return_counts=True)
    else:
        distinct, place = np.unique(values, return_inverse=True)
        mass = np.bincount(place, weight)
    if len(distinct) <= bands:
        return tuple(distinct[:-1].tolist())
    along = mass.cumsum()
    ends = along.searchsorted(along[-1] * (np.arange(1, bands + 1) / bands - 1e-9))
    ends = np.union1d(ends, ends[1:][ends[1:] == ends[:-1]] - 1)
    return tuple(distinct[ends[(ends >= 0) & (ends < len(distinct) - 1)]].tolist())
