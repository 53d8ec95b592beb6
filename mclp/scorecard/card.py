"""A fitted scorecard. Model files store it as it stands, and it scores with NumPy and pandas."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, isfinite, log
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.encoder import Scorer
from mclp.errors import InputError
from mclp.estimators.formula import MOST_LOG_ODDS
from mclp.scorecard.ramps import Floats, Product, by_column, column

BASE = "(base)"
# Every part is a multiple of this, so parts add up without rounding, in any order.
_GRAIN = 2.0**-40
_DIGITS = 6
REASONS = 3
LEAST_LOSS = 1e-6  # of points, for a reason; less is rounding


@dataclass(frozen=True)
class Scale:
    """``base_points`` stand for odds of ``base_odds`` to 1 against the positive class."""

    base_points: float
    base_odds: float
    points_to_double: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isfinite(value) or (value <= 0 and name != "base_points"):
                raise InputError(f"{name} cannot be {value!r}; the usual scale is 600, 50 and 20.")

    @property
    def factor(self) -> float:
        """The points for one unit of log-odds."""
        return -self.points_to_double / log(2)

    @property
    def one_point(self) -> float:
        """Its effect on the score, whose multiples add up exactly, so that ties stay tied."""
        return float(_on_grain(1 / self.factor))

    def points(self, log_odds: Any) -> Any:
        return self.base_points + self.factor * (log_odds + log(self.base_odds))

    def log_odds(self, points: Any) -> Any:
        return (points - self.base_points) / self.factor - log(self.base_odds)


@dataclass(frozen=True)
class Curve:
    """A feature's effect on the score: 0 up to the first knot, and flat after the last.

    Attributes:
        slopes: The change of score per unit of the feature, from each knot to the next.
        shares: For each knot, the share of the training weight that lies about nearest to it.
        positives: The part of each of those shares that is of the positive class.
        histogram: The shares in equal bins from the first knot to the last; none for an indicator.
        observed: The mean value and the positive class's rate, in about each tenth of the rows.
    """

    feature: str
    knots: tuple[float, ...]
    slopes: tuple[float, ...]
    shares: tuple[float, ...]
    positives: tuple[float, ...]
    histogram: tuple[float, ...]
    observed: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        if not len(self.knots) == len(self.slopes) + 1 == len(self.shares) == len(self.positives):
            raise ValueError(f"the curve of {self.feature!r} has lists of unequal length")

    @property
    def is_flat(self) -> bool:
        return not any(self.slopes)

    def at(self, x: Any) -> Floats:
        """A sum of ramps. Unlike interpolation, it stays monotone to the last bit."""
        x = np.asarray(x, dtype=np.float64)
        total = np.zeros(x.shape)
        for (low, high), slope in zip(pairwise(self.knots), self.slopes, strict=True):
            if slope:
                total += slope * (x.clip(low, high) - low)
        return total


@dataclass(frozen=True)
class Bins:
    """A number's effect in each interval. One starts at each of the ``edges``.

    ``shares`` and ``positives`` are as in a ``Curve``, for each interval.
    """

    feature: str
    edges: tuple[float, ...]
    effects: tuple[float, ...]
    shares: tuple[float, ...]
    positives: tuple[float, ...]

    def __post_init__(self) -> None:
        if not len(self.edges) + 1 == len(self.effects) == len(self.shares) == len(self.positives):
            raise ValueError(f"the bins of {self.feature!r} have lists of unequal length")

    @property
    def is_flat(self) -> bool:
        return not any(self.effects)

    def at(self, x: Any) -> Floats:
        found = np.take(self.effects, np.searchsorted(self.edges, x, side="right"))
        return np.where(np.isnan(x), np.nan, found)


@dataclass(frozen=True)
class Characteristic:
    """One of the user's columns. With ``offset``, its curves average 0 on the training rows.

    ``unseen`` is its part for a gap or level that training never saw, whose features are NaN.
    """

    name: str
    offset: float
    curves: tuple[Curve | Bins, ...]
    unseen: float = 0.0

    @property
    def is_flat(self) -> bool:
        return all(curve.is_flat for curve in self.curves)

    def of(self, A: Any, first: int) -> Floats:
        """Its part of the score, where its features begin at the ``first`` column of ``A``."""
        part = np.full(A.shape[0], self.offset)
        for j, curve in enumerate(self.curves, first):
            if not curve.is_flat:
                part += curve.at(column(A, j))
        part[np.isnan(part)] = self.unseen
        return part


@dataclass(frozen=True)
class Pair:
    """What two columns do together. With ``offset``, it averages 0 on the training rows.

    It is 0 too where either holds a gap or level that training never saw.
    """

    columns: tuple[str, str]
    offset: float
    products: tuple[Product, ...]

    @property
    def name(self) -> str:
        return " × ".join(self.columns)


@dataclass(frozen=True)
class Wording:
    """The modeller's code and text for one ``case`` of a column as a reason."""

    column: str
    case: str
    code: str
    text: str


@dataclass(frozen=True)
class Card:
    """The score is ``base`` plus a part for each column, and one for each pair.

    It is a weight of evidence: the row's log-odds of the positive class, less the training rows'
    ``prior_log_odds``, or less those at a ``chosen_cut_off``. Every method takes encoded rows, with
    one column for each curve.

    Attributes:
        rows: The weight of the training rows, if it is known.
        whole: Whether the base and every part are whole points.
        grades: Each one's name and least points, from the best. The last has no least.
        labels: The modeller's names for some of the columns.
    """

    base: float
    prior_log_odds: float
    scale: Scale
    characteristics: tuple[Characteristic, ...]
    pairs: tuple[Pair, ...] = ()
    rows: float | None = None
    whole: bool = False
    chosen_cut_off: float | None = None
    grades: tuple[tuple[str, float | None], ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    wordings: tuple[Wording, ...] = ()

    @property
    def base_points(self) -> float:
        return float(self.tidy(self.scale.points(self.prior_log_odds + self.base)))

    @property
    def cut_off(self) -> float:
        """The points of a score of 0. A row with fewer is predicted to be of the positive class."""
        if (chosen := self.chosen_cut_off) is None:
            return self.scale.points(self.prior_log_odds)
        return ceil(chosen) - 0.5 if self.whole else chosen  # so that no row's score is 0

    @property
    def least_approved(self) -> float:
        """The cut-off as a clerk would be told it."""
        return float(ceil(self.cut_off)) if self.whole else self.cut_off

    @property
    def log_odds_at_cut_off(self) -> float:
        if self.chosen_cut_off is None:
            return self.prior_log_odds
        return self.scale.log_odds(self.cut_off)

    @property
    def prior(self) -> float:
        """The positive class's share of the training weight."""
        return chance(self.prior_log_odds).item()

    @property
    def used(self) -> list[str]:
        """The columns that earn points, alone or in a pair."""
        paired = {name for pair in self.pairs for name in pair.columns}
        return [c.name for c in self.characteristics if c.name in paired or not c.is_flat]

    @property
    def scorer(self) -> Scorer:
        used = set(self.used)
        return Scorer([c.name in used for c in self.characteristics for _ in c.curves], blank=True)

    def score(self, A: Floats) -> Floats:
        return sum(self._parts(A, points=False), np.zeros(A.shape[0]))

    def points(self, A: Floats) -> Floats:
        return sum(self._parts(A, points=True), np.zeros(A.shape[0]))

    def probability(self, score: Floats) -> Floats:
        """The chance of the positive class."""
        return chance(score + self.log_odds_at_cut_off)

    def points_at(self, score: Any) -> Floats:
        """The points of a score, without the dust of rounding."""
        return self.tidy(np.round(self.cut_off + self.scale.factor * score, _DIGITS))

    def tidy(self, points: Any) -> Floats:
        return np.rint(points) + 0.0 if self.whole else points

    def grade(self, points: Floats) -> pd.Categorical:
        names, least = zip(*self.grades, strict=True)
        below = np.searchsorted(-np.array(least[:-1], float), -points)
        return pd.Categorical.from_codes(below, names, ordered=True)

    def contributions(self, A: Floats, points: bool) -> pd.DataFrame:
        names = [BASE, *(c.name for c in self.characteristics), *(p.name for p in self.pairs)]
        return pd.DataFrame(np.array(list(self._parts(A, points))).T, columns=names, copy=False)

    def by_column(self, contributions: pd.DataFrame) -> pd.DataFrame:
        """Each column's part, with half of that of each pair that it is in."""
        names = [c.name for c in self.characteristics]
        parts = contributions.to_numpy().T[1:]
        own, place = parts[: len(names)].copy(), {name: k for k, name in enumerate(names)}
        for pair, part in zip(self.pairs, parts[len(names) :], strict=True):
            own[[place[name] for name in pair.columns]] += part / 2
        return pd.DataFrame(own.T, columns=names, copy=False)

    def reasons(self, points: pd.DataFrame, most: int = REASONS) -> pd.DataFrame:
        """From ``contributions`` in points, the columns that lose most against the average row."""
        parts = self.by_column(points)
        left, rows, found = np.array(parts, order="C"), np.arange(len(parts)), {}
        for rank in range(1, most + 1):
            worst = left.argmin(axis=1)
            codes = np.where(left[rows, worst] < -LEAST_LOSS, worst, -1)
            found[f"reason_{rank}"] = pd.Categorical.from_codes(codes, parts.columns)
            left[rows, worst] = 0
        return pd.DataFrame(found)

    def _parts(self, A: Floats, points: bool) -> Iterator[Floats]:
        A, first, factor = by_column(A), 0, self.scale.factor

        def finished(part: Floats) -> Floats:
            return _on_grain(self.tidy(factor * part) if points else part)

        base = self.base + (self.prior_log_odds - self.log_odds_at_cut_off)
        yield np.full(A.shape[0], _on_grain(self.base_points if points else base))
        for own in self.characteristics:
            yield finished(own.of(A, first))
            first += len(own.curves)
        for pair in self.pairs:
            part = np.asarray(sum((product.of(A) for product in pair.products), pair.offset))
            part[np.isnan(part)] = 0
            yield finished(part)


def chance(log_odds: Any) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-log_odds, MOST_LOG_ODDS)))


def _on_grain(values: Any) -> Floats:
    return np.rint(values / _GRAIN) * _GRAIN + 0.0
