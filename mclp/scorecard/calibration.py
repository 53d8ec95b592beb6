"""From held-out scores to log-odds, by Platt's logistic fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mclp.scorecard.ramps import Floats

# A score with no signal keeps its direction, and so its constraints, but hardly moves the odds.
_LEAST_SLOPE = 1e-3
# The variance of a weak prior on the slope, which keeps it finite on separable rows.
_PRIOR_VARIANCE = 10.0
_WIDEST_LOG_ODDS = 100.0


class Calibration(NamedTuple):
    slope: float
    intercept: float

    def log_odds(self, score: Floats | float) -> Floats:
        return np.asarray(self.slope * score + self.intercept)


def calibrate(score: Floats, is_positive: NDArray[np.bool_], weight: Floats) -> Calibration:
    """The log-odds of the positive class at the rate that ``weight`` gives it."""
    totals, counts = np.bincount(is_positive, weight), np.bincount(is_positive)
    as_rows = weight * (counts / totals)[counts.argmin()]
    fit = LogisticRegression(alpha=1 / _PRIOR_VARIANCE, tol=1e-7)
    fit.fit(score[:, np.newaxis], is_positive, sample_weight=as_rows)
    if fit.coef_.item() > _LEAST_SLOPE:
        return Calibration(fit.coef_.item(), fit.intercept_.item())
    centre = np.average(score, weights=weight)
    return Calibration(_LEAST_SLOPE, float(np.log(totals[1] / totals[0]) - _LEAST_SLOPE * centre))


def shift(score: Floats, is_positive: NDArray[np.bool_], weight: Floats) -> Calibration:
    """The best calibration with a slope of 1, which is the one that gets the overall rate right."""
    reach = np.abs(score).max() + _WIDEST_LOG_ODDS
    intercept = brentq(lambda b: weight @ (expit(score + b) - is_positive), -reach, reach)
    return Calibration(1.0, intercept)


def reliability(log_odds: Floats, is_positive: NDArray[np.bool_], weight: Floats) -> pd.DataFrame:
    """The predicted and the observed rate in each tenth of the weight, from the lowest risk up."""
    edges = np.quantile(log_odds, np.arange(1, 10) / 10, weights=weight, method="inverted_cdf")
    rows = pd.DataFrame({"share": 1.0, "predicted": expit(log_odds), "observed": is_positive})
    sums = rows.mul(weight / weight.sum(), axis=0).groupby(edges.searchsorted(log_odds)).sum()
    return sums.div(sums.share, axis=0).assign(share=sums.share).reset_index(drop=True)
