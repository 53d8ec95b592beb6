"""What a model keeps of the rows that it was developed on, for its monitoring and its report.

These are counts in bands, and never a row.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, Mask
from mclp.encoding.columns import Column, Number
from mclp.encoding.encoder import Encoder
from mclp.encoding.matrices import is_sparse
from mclp.encoding.profile import Profile
from mclp.estimators.leaks import find_leaks
from mclp.labels import Labels

SCORE = Number("score", 0.0)  # the column that a score's profile is of
_MOST_COLUMNS = 1_000  # beyond these, only the score has a profile
_LEAK_ROWS = 5_000
_SCORE_DIGITS = 9


@dataclass(frozen=True)
class Performance:
    """Gini and KS with their 95% intervals, on rows that were ``held_out`` or else trained on."""

    gini: float
    gini_interval: tuple[float, float]
    ks: float
    ks_interval: tuple[float, float]
    held_out: bool

    @classmethod
    def of(cls, is_positive: Mask, score: Floats, weight: Floats | None, held_out: bool) -> Self:
        from mclp.evaluation import evaluate  # which scoring a file does not need

        found = evaluate(is_positive, score, positive=True, sample_weight=weight)
        gini, ks = (
            (-1.0, 1.0) if np.isnan(interval).any() else (interval.low, interval.high)
            for interval in (found.gini_interval, found.ks_interval)
        )
        return cls(found.gini, gini, found.ks, ks, held_out)


@dataclass(frozen=True)
class Outcomes:
    """Each class's share of some rows, from each number of ``points`` to the next."""

    points: tuple[float, ...]
    negatives: tuple[float, ...]
    positives: tuple[float, ...]


@dataclass(frozen=True)
class Development:
    """The profiles are of ``profiled`` rows, drawn from all. A card's score is in points.

    Attributes:
        rate: The positive class's share of the weight.
        target, weight: The names of those columns, where they had one.
        total_weight: None if the rows had no weights.
        leaks: The columns that all but give the label away.
        left_out: Why each column of the file was not given to the model.
        held_out: A card's points on rows that it was not trained on.
    """

    rows: int
    rate: float
    target: str | None
    weight: str | None
    total_weight: float | None
    profiled: int
    score: Profile
    columns: tuple[Profile, ...]
    performance: Performance | None
    leaks: tuple[str, ...]
    left_out: Mapping[str, str] = field(default_factory=dict)
    held_out: Outcomes | None = None

    def check(self, columns: Sequence[Column]) -> None:
        """That a file's profiles are of its columns."""
        known = {column.name: len(getattr(column, "known", ())) for column in columns}
        for profile in (self.score, *self.columns):
            levels = known.get(profile.name, 0 if profile is self.score else -1)
            if len(profile.shares) != len(profile) or max(profile.levels, default=-1) >= levels:
                raise ValueError(f"the profile of {profile.name!r} does not match its column")


@dataclass(frozen=True, eq=False)
class Specimen:
    """Some of the training rows, by their ``index``, and the facts of them all."""

    index: Any
    X: Any
    is_positive: Mask
    weight: Floats | None
    facts: dict[str, Any]

    @classmethod
    def of(
        cls, X: Any, take: Callable[[Any], Any], labels: Labels, most: int, named: Sequence[Any]
    ) -> Self:
        """``take`` gives rows of ``X`` by position. ``named`` are the given labels and weights."""
        weight, rows = labels.weight, len(labels.is_positive)
        index = (
            draw(rows, most)
            if weight is None
            else (used := np.flatnonzero(weight))[draw(len(used), most)]
        )
        names = [getattr(given, "name", None) for given in named]
        facts = {
            "rows": rows,
            "rate": float(np.average(labels.is_positive, weights=weight)),
            "target": names[0] if isinstance(names[0], str) else None,
            "weight": names[1] if isinstance(names[1], str) else None,
            "total_weight": None if weight is None else float(weight.sum()),
        }
        kept = None if is_sparse(X) or X.shape[1] > _MOST_COLUMNS else copy(take(index))
        return cls(
            index,
            kept,
            labels.is_positive[index],
            weight if weight is None else weight[index],
            facts,
        )

    def development(
        self, encoder: Encoder, score: Floats, performance: Performance | None
    ) -> Development:
        """``score`` is that of these rows."""
        typed, weight = {} if self.X is None else encoder.read(self.X), self.weight
        columns = [column for column in encoder.columns_ if column.name in typed]
        return Development(
            **self.facts,
            profiled=len(score),
            score=Profile.of(SCORE, as_profiled(score), weight),
            columns=tuple(Profile.of(column, typed[column.name], weight) for column in columns),
            performance=performance,
            leaks=find_leaks(
                columns, typed, self.is_positive, weight, draw(len(score), _LEAK_ROWS)
            ),
        )


def as_profiled(score: Floats) -> pd.Series:
    """Rounded, or the order of a sum could move the rows that are tied at a band's edge."""
    return pd.Series(score.round(_SCORE_DIGITS))


def draw(rows: int, most: int) -> Any:
    """The positions of at most so many rows, the same each time, in order."""
    if rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
