"""Models compared over many data sets, after Demšar (2006, JMLR 7).

Each function takes a table of data sets by models in which higher is better, and NaN is a failure.
"""

from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from mclp.evaluation.delong import LEVEL

_TIED = 12  # digits; scores that differ by rounding alone are tied


class Friedman(NamedTuple):
    """Friedman's test with SciPy's correction for ties, and Iman and Davenport's without."""

    statistic: float
    p_value: float
    iman_davenport: float
    iman_davenport_p: float


def ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """1 is the best. Ties share their ranks, as failures share the last ones."""
    return _filled(scores).rank(axis=1, ascending=False)


def friedman(scores: pd.DataFrame) -> Friedman:
    """It needs two data sets and three models, and is NaN with fewer."""
    (sets, models), ranked = scores.shape, ranks(scores)
    if sets < 2 or models < 3:
        return Friedman(*[np.nan] * 4)
    if not ranked.std(axis=1).any():
        return Friedman(0.0, 1.0, 0.0, 1.0)
    test = stats.friedmanchisquare(*ranked.to_numpy().T)
    plain = 12 * sets / (models * (models + 1)) * ((ranked.mean() - (models + 1) / 2) ** 2).sum()
    left = sets * (models - 1) - plain
    ratio = (sets - 1) * plain / left if left > 10.0**-_TIED else np.inf
    p_value = stats.f.sf(ratio, models - 1, (models - 1) * (sets - 1))
    return Friedman(*map(float, (test.statistic, test.pvalue, ratio, p_value)))


def critical_difference(sets: int, models: int) -> float:
    """Nemenyi's: mean ranks that are further apart differ at the 5% level."""
    quantile = stats.studentized_range.ppf(1 - LEVEL, models, np.inf) / sqrt(2)
    return float(quantile * sqrt(models * (models + 1) / (6 * sets)))


def pairs(scores: pd.DataFrame) -> pd.DataFrame:
    """For each two models, the better ranked first: Wilcoxon's test, which splits ties evenly."""
    from statsmodels.stats.multitest import multipletests  # it is slow to load

    filled, found = _filled(scores), []
    for first, second in combinations(ranks(scores).mean().sort_values(kind="stable").index, 2):
        lead = (filled[first] - filled[second]).round(_TIED)
        # With ties among up to 13 sets, SciPy's own choice is a slow permutation test.
        exact = lead.all() and lead.abs().is_unique
        method = "auto" if exact else "asymptotic"
        test = (
            stats.wilcoxon(lead, zero_method="zsplit", method=method)
            if lead.any()
            else (np.nan, 1.0)
        )
        found.append((first, second, (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum(), *test))
    names = ["first", "second", "wins", "ties", "losses", "statistic", "p_value"]
    table = pd.DataFrame(found, columns=names)
    return table.assign(holm_p=multipletests(table.p_value, method="holm")[1])


def _filled(scores: pd.DataFrame) -> pd.DataFrame:
    """A failure loses by more than any two models differ."""
    low, high = (np.nan_to_num(end) for end in (scores.min(axis=None), scores.max(axis=None)))
    return scores.round(_TIED).fillna(2 * low - high - 1)
