"""Whether probabilities match the outcomes. A row of weight ``w`` counts as ``w`` rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc, chdtrc

from mclp.evaluation.ranking import Floats


@dataclass(frozen=True)
class Calibration:
    """The overall rates, Jeffreys' test of them, and Hosmer and Lemeshow's over some bands.

    A small ``jeffreys_p`` says that the predicted rate is too low, and one near 1 too high.
    """

    predicted: float
    observed: float
    jeffreys_p: float
    hosmer_lemeshow: float
    hosmer_lemeshow_p: float


def jeffreys_p(rows: Any, positives: Any, predicted: Any) -> Any:
    """The chance, under Jeffreys' prior, that the true rate is no more than the predicted one."""
    return betainc(positives + 0.5, np.maximum(rows - positives, 0) + 0.5, predicted)


def calibration(rows: Floats, positives: Floats, expected: Floats) -> Calibration:
    """From each band's totals. The rows are new, so every band is a degree of freedom."""
    rows, positives, expected = (values[rows > 0] for values in (rows, positives, expected))
    variance = np.maximum(expected * (1 - expected / rows), np.finfo(float).eps)
    statistic = float(((positives - expected) ** 2 / variance).sum())
    predicted, observed = (float(total.sum() / rows.sum()) for total in (expected, positives))
    p_value = float(jeffreys_p(rows.sum(), positives.sum(), predicted))
    return Calibration(predicted, observed, p_value, statistic, float(chdtrc(len(rows), statistic)))
