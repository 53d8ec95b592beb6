"""How each kind of typed column becomes features. Model files store these as they stand.

``write`` sets a column's features, and returns the rows with a gap or a level that training never
saw. The encoder gives those the ``average`` of each feature.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mclp.encoding.cells import TRUTHS, Floats, Mask, factorize, key
from mclp.encoding.dates import to_days
from mclp_formulations.features import Feature

ALL_DIGITS = 15
Side = Literal["below", "above"]
SIDES: tuple[Side, Side] = ("below", "above")


@dataclass(frozen=True)
class Number:
    """A number, or a date as days since 1970-01-01, held within its ``fences``.

    A gap or one of the ``codes`` becomes ``fill``, the mean of the others. There is an indicator
    for each code, for each side that is ``marked`` beyond its fence, and for a gap if ``flagged``.
    ``shares`` are those of the codes and marked sides in the training rows.
    """

    name: str
    fill: float
    flagged: bool = False
    fences: tuple[float, float] | None = None
    codes: tuple[float, ...] = ()
    marked: tuple[Side, ...] = ()
    shares: tuple[float, ...] = ()
    kind: Literal["number", "date"] = "number"

    @property
    def features(self) -> tuple[Feature, ...]:
        name = self.name
        codes = (Feature(f"{name} is {text}", name, "code") for text in self.apart)
        gap = [Feature(f"{name} is missing", name, "missing")] * self.flagged
        return Feature(name, name), *codes, *gap

    @property
    def apart(self) -> dict[str, float]:
        """The codes and marked sides in words, each with the value that its rows take."""
        fence = dict(zip(SIDES, self.fences or (), strict=False))
        sides = {f"{side} {self.show(fence[side])}": fence[side] for side in self.marked}
        return {self.show(code, ALL_DIGITS): self.fill for code in self.codes} | sides

    @property
    def average(self) -> tuple[float, ...]:
        return self.fill, *self.shares

    def show(self, value: float, digits: int = 6) -> str:
        return (
            str(np.datetime64(round(value), "D")) if self.kind == "date" else f"{value:.{digits}g}"
        )

    def write(self, cells: pd.Series, out: Floats) -> Mask:
        values = as_floats(cells)
        gaps, held = np.isnan(values), out[:, 0]
        np.clip(values, *(self.fences or (-np.inf, np.inf)), out=held)
        marks = [values == code for code in self.codes]
        coded = reduce(np.logical_or, marks, gaps)
        marks += [~coded & (values < held if s == "below" else values > held) for s in self.marked]
        for j, rows in enumerate(marks + [gaps] * self.flagged, 1):
            out[:, j] = rows
        held[coded] = self.fill
        return np.zeros_like(gaps) if self.flagged else gaps


@dataclass(frozen=True)
class Category:
    """An indicator for each of ``levels``, where ``""`` is a gap, and none for the ``base``.

    ``shares`` are the levels' shares of the training rows. Each of the ``merged`` levels is taken
    as the one beside it. ``variants`` are spellings in training that differ from their level's by
    more than case and outer spaces, which an export has to be told.
    """

    name: str
    levels: tuple[str, ...]
    shares: tuple[float, ...]
    base: str | None = None
    true_is_one: bool = True
    merged: tuple[tuple[str, str], ...] = ()
    variants: tuple[str, ...] = ()
    kind: Literal["category"] = "category"

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(
            Feature(f"{self.name}={level}", self.name, "category")
            if level
            else Feature(f"{self.name} is missing", self.name, "missing")
            for level in self.levels
        )

    @property
    def average(self) -> tuple[float, ...]:
        return self.shares

    @property
    def known(self) -> tuple[str, ...]:
        """The levels, and then the base."""
        return self.levels if self.base is None else (*self.levels, self.base)

    @cached_property
    def members(self) -> tuple[tuple[str, ...], ...]:
        """Each known level, with those that are merged into it."""
        found = {level: [level] for level in self.known}
        for level, leader in self.merged:
            found[leader].append(level)
        return tuple(tuple(sorted(levels)) for levels in found.values())

    def write(self, cells: pd.Series, out: Floats) -> Mask:
        ones, unseen = self.ones(cells)
        out[ones] = 1
        return unseen

    def ones(self, cells: pd.Series) -> tuple[tuple[NDArray[np.intp], NDArray[np.intp]], Mask]:
        """The row and the level of each indicator that is set, and the unseen rows."""
        positions = self.positions(cells)
        rows = np.flatnonzero((positions >= 0) & (positions < len(self.levels)))
        return (rows, positions[rows]), positions < 0

    def positions(self, cells: pd.Series) -> NDArray[np.intp]:
        codes, texts = factorize(cells)
        return np.array(list(map(self.position, texts)), np.intp)[codes]

    def respelled(self, cells: pd.Series) -> pd.Series:
        """Training cells, with every spelling of a level as the level's own."""
        codes, texts = factorize(cells)
        levels = [self.known[at] if (at := self.position(text)) >= 0 else text for text in texts]
        found = pd.Categorical([level or None for level in levels]).take(codes)
        return pd.Series(found, cells.index, name=self.name)

    def position(self, text: str) -> int:
        """That of a text's level among the ``known`` ones, or -1."""
        spelled, by_key = self._places
        found = spelled.get(text, spelled.get(text.strip()))
        return by_key.get(self._key(text), -1) if found is None else found

    def _key(self, text: str) -> str:
        return key(text, TRUTHS if self.true_is_one else {})

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str, int]]:
        """By exact spelling, and by key. A level such as ``NA`` has only the first."""
        spelled = {level: at for at, levels in enumerate(self.members) for level in levels}
        return spelled, {self._key(t): at for t, at in spelled.items() if key(t) or not t}


@dataclass(frozen=True)
class Unused:
    """A column that can tell nothing about a new row."""

    name: str
    reason: str
    kind: Literal["unused"] = "unused"

    @property
    def features(self) -> tuple[Feature, ...]:
        return ()


Column = Number | Category | Unused


def spans(columns: Iterable[Column]) -> dict[str, slice]:
    """Where each column's features stand among all."""
    found, start = {}, 0
    for column in columns:
        found[column.name] = slice(start, start := start + len(column.features))
    return found


def as_floats(cells: pd.Series) -> Floats:
    return to_days(cells) if cells.dtype.kind == "M" else cells.to_numpy(np.float64)
