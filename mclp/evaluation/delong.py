"""AUC, its variance and the paired test of DeLong, DeLong and Clarke-Pearson (1988).

A row's *placement* is the share of the other class that it is ranked correctly against, a tie
counting half. AUC is the mean placement of either class, and its variance is the sum of the two
classes' squared standard errors of that mean. A row of weight ``w`` counts as ``w`` rows.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from mclp.evaluation.ranking import Floats, Ranking, check_scores, rank
from mclp.labels import Labels, as_counts, binary_labels, check_order

LEVEL = 0.05  # of significance, in every test and interval
Z_95 = float(ndtri(1 - LEVEL / 2))


class Interval(NamedTuple):
    """A 95% confidence interval."""

    low: float
    high: float

    @classmethod
    def around(cls, centre: float, reach: float, lowest: float = 0.0) -> Interval:
        """``centre`` plus and minus ``reach``, kept within ``lowest`` and 1."""
        return cls(*np.clip([centre - reach, centre + reach], lowest, 1.0).tolist())


@dataclass(frozen=True, repr=False)
class DeLongTest:
    """``statistic`` is above 0 when the first score has the higher AUC. Two-sided ``p_value``."""

    statistic: float
    p_value: float
    difference: float
    interval: Interval
    positive: Any

    def __repr__(self) -> str:
        return (
            f"DeLongTest(positive={self.positive!r}, difference={self.difference:.4f}, "
            f"statistic={self.statistic:.3f}, p_value={self.p_value:.3g})"
        )


def auc_with_interval(ranking: Ranking) -> tuple[float, Interval]:
    of_positive, of_negative = _placements(ranking)
    auc, variance = _mean_and_variance(of_positive, np.diff(ranking.tp) / ranking.unit)
    variance += _mean_and_variance(of_negative, np.diff(ranking.fp) / ranking.unit)[1]
    return auc, Interval.around(auc, Z_95 * math.sqrt(variance))


def delong_test(
    y: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    positive: Any = None,
    sample_weight: ArrayLike | None = None,
) -> DeLongTest:
    """Test whether two scores of the same rows differ in AUC, in O(n log n)."""
    check_order(y=y, score_a=score_a, score_b=score_b, sample_weight=sample_weight)
    labels = binary_labels(y, positive, sample_weight)
    counts = as_counts(labels.weight)
    weight = np.ones(len(labels.is_positive)) if counts is None else counts
    change = _row_placements(labels, score_a) - _row_placements(labels, score_b)
    difference, variance = _mean_and_variance(change, weight * labels.is_positive)
    variance += _mean_and_variance(change, weight * ~labels.is_positive)[1]
    error = math.sqrt(variance)
    statistic = standardise(difference, error)
    return DeLongTest(
        statistic=statistic,
        p_value=float(2 * ndtr(-abs(statistic))),
        difference=difference,
        interval=Interval.around(difference, Z_95 * error, lowest=-1.0),
        positive=labels.positive,
    )


def standardise(difference: float, error: float) -> float:
    """A test statistic. Two scores that rank alike have no difference and no error: that is 0."""
    if error == 0:
        return math.copysign(math.inf, difference) if difference else 0.0
    return difference / error


def _placements(ranking: Ranking) -> tuple[Floats, Floats]:
    """The placement of a positive row, and of a negative one, at each distinct score."""
    tpr, fpr = ranking.tpr, ranking.fpr
    return 1 - (fpr[:-1] + fpr[1:]) / 2, (tpr[:-1] + tpr[1:]) / 2


def _row_placements(labels: Labels, score: ArrayLike) -> Floats:
    values = check_scores(score, len(labels.is_positive))
    ranking, order = rank(labels, values)
    ordered = values[order]
    tie = np.append(0, np.cumsum(ordered[1:] != ordered[:-1]))
    of_positive, of_negative = _placements(ranking)
    placements = np.zeros(len(values))
    placements[order] = np.where(labels.is_positive[order], of_positive[tie], of_negative[tie])
    return placements


def _mean_and_variance(values: Floats, counts: Floats) -> tuple[float, float]:
    """The mean, and the variance of that mean, which one row or less leaves undefined."""
    rows = float(counts.sum())
    mean = float(counts @ values) / rows
    if rows <= 1 + 1e-9:
        return mean, math.nan
    return mean, float(counts @ (values - mean) ** 2) / (rows - 1) / rows
