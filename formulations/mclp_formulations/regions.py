"""The values that a rule lets each of the user's columns take, as corners in its features.

A score is linear between a column's corners, so it is greatest at one of them.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.errors import InputError
from mclp_formulations.data import Data, Vector
from mclp_formulations.features import suggest

GAP = ""  # the level of a missing value
_EPOCH, _DAY = pd.Timestamp(0), pd.Timedelta(days=1)


class Corners(NamedTuple):
    """Each of ``values`` with its row of ``features``, which are ``indices`` in ``A``.

    ``endless`` holds -1 or 1 for each side on which the values have no end. The first feature
    follows them there, unless it is ``fenced``.
    """

    indices: list[int]
    values: Vector
    features: Vector
    endless: tuple[int, ...] = ()
    fenced: bool = False


class Column:
    """Features that move together. With no ``encoding`` there is one, the value itself."""

    def __init__(self, data: Data, indices: list[int], low: float, high: float) -> None:
        first = data.features[indices[0]]
        self.indices, self.encoding = indices, first.encoding
        self.name = first.column if self.encoding else first.name
        self.kind = getattr(self.encoding, "kind", "number")
        self.fences = getattr(self.encoding, "fences", None) or ()
        self.codes = getattr(self.encoding, "codes", ())
        # Training saw the codes and the marked sides too, though the feature does not show them.
        beyond = dict(zip(("below", "above"), self._beyond_fences(), strict=False))
        marked = [beyond[side] for side in getattr(self.encoding, "marked", ())]
        seen = [low, high, *self.codes, *marked]
        self.low, self.high = min(seen), max(seen)

    def anything(self, gaps: bool = True) -> Corners:
        """Whatever training saw."""
        if self.kind == "category":
            return self._at(self._levels())
        gap = [np.nan] * (gaps and getattr(self.encoding, "flagged", False))
        return self._at([*self._turns(self.low, self.high), *gap])

    def where(self, condition: Any, endless: bool) -> Corners:
        """A range or some values. An open end is ``endless``, or ends where training did."""
        values = list(condition) if isinstance(condition, tuple | list | Set) else [condition]
        if self.kind == "category":
            if isinstance(condition, tuple) and None in condition:
                raise InputError(f"Column {self.name!r} holds categories, which have no range.")
            return self._among(values)
        if not isinstance(condition, tuple):
            return self._at([np.nan if v == GAP else self._number(v) for v in values])
        if len(values) != 2:
            raise InputError(f"The range of {self.name!r} must be (low, high), not {condition!r}.")
        ends = zip(values, (-np.inf, np.inf), strict=True)
        low, high = (far if end is None else self._number(end) for end, far in ends)
        if low > high or low == np.inf or high == -np.inf:
            raise InputError(f"Its region is empty, as no {self.name!r} lies in {condition!r}.")
        sides = tuple(side for side, end in ((-1, low), (1, high)) if np.isinf(end) and endless)
        known = [self.low, self.high, *(self._beyond_fences() if endless else ())]
        low = min(*known, high) if np.isinf(low) else low
        high = max(*known, low) if np.isinf(high) else high
        return self._at(self._turns(low, high))._replace(endless=sides, fenced=bool(self.fences))

    def _beyond_fences(self) -> list[float]:
        return np.nextafter(self.fences, [-np.inf, np.inf]).tolist() if self.fences else []

    def _turns(self, low: float, high: float) -> list[float]:
        """The ends of a range, and the values within it at which the features bend or jump."""
        beside = [np.nextafter(code, side) for code in self.codes for side in (-np.inf, np.inf)]
        inner = [*self.fences, *self._beyond_fences(), *self.codes, *beside]
        return [low, high, *(value for value in inner if low < value < high)]

    def _number(self, value: Any) -> float:
        try:
            if self.kind != "date":
                found = float(value)
            else:  # pandas would read a number as nanoseconds
                found = np.nan if isinstance(value, Real) else (pd.Timestamp(value) - _EPOCH) / _DAY
        except TypeError, ValueError:
            found = np.nan
        if np.isnan(found):
            raise InputError(
                f"Column {self.name!r} holds {self.kind}s, and {value!r} is none. A range is a "
                f"tuple (low, high), and a missing value is {GAP!r}."
            )
        return found

    def _levels(self) -> list[str]:
        base = self.encoding.base
        return [*self.encoding.levels, *[base] * (base is not None)]

    def _among(self, values: list[Any]) -> Corners:
        for value in values:
            if value is None or self._write([str(value)])[1].any():
                raise InputError(
                    f"Column {self.name!r} holds categories, and {value!r} is none of them. "
                    + suggest(value, self._levels())
                )
        return self._at(list(map(str, values)))

    def _at(self, values: Sequence[Any]) -> Corners:
        if not values:
            raise InputError(f"Its region is empty, as it allows {self.name!r} no value.")
        features, unseen = self._write(values)
        if unseen.any() or not np.isfinite(features).all():
            raise InputError(f"Column {self.name!r} had no missing or infinite value in training.")
        numbers = np.zeros(len(values)) if self.kind == "category" else np.array(values, float)
        return Corners(self.indices, numbers, features)

    def _write(self, values: Sequence[Any]) -> tuple[Vector, Any]:
        if self.encoding is None:
            return np.array(values, float)[:, None], np.zeros(len(values), bool)
        features = np.zeros((len(values), len(self.indices)))
        cells = pd.Series(values, dtype="category" if self.kind == "category" else float)
        return features, self.encoding.write(cells, features)


class Columns:
    """The user's columns, as the training rows had them."""

    def __init__(self, data: Data) -> None:
        self._data, (low, high) = data, data.extent()
        self._by_feature: dict[int, Column] = {}
        for indices in data.columns().values():
            encoded = data.features[indices[0]].encoding is not None
            for group in [indices] if encoded else ([j] for j in indices):
                self._by_feature[group[0]] = Column(data, group, low[group[0]], high[group[0]])

    def __iter__(self) -> Iterator[Column]:
        return iter(self._by_feature.values())

    def keyed(self, by_name: Mapping[str | int, Any]) -> dict[Column, Any]:
        """The same values, by the columns that their names or positions stand for."""
        found: dict[Column, Any] = {}
        for name, value in by_name.items():
            indices = self._data.indices(name)
            column = self._by_feature.get(indices[0])
            if column is None or column.indices != indices:
                raise InputError(f"{name!r} is not one whole column of the table.")
            if column in found:
                raise InputError(f"It names the column {column.name!r} twice.")
            found[column] = value
        return found
