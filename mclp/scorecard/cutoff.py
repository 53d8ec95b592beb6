"""What each cut-off would approve, and the choice of one. A row below it is declined."""

from collections.abc import Mapping
from itertools import pairwise
from math import floor, isfinite, log, log10
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mclp.errors import InputError
from mclp.estimators.development import Outcomes
from mclp.scorecard.card import Card, chance
from mclp.scorecard.ramps import Floats

_STEPS_TO_DOUBLE = 20  # at least; so on the usual scale, cut-offs are whole points

Costs = tuple[float, float]


def outcomes(card: Card, points: Floats, positive: Any, weight: Floats | None) -> Outcomes:
    """``positive`` says how far each row is of that class. A row with NaN there is left out."""
    step = _step(card)
    weight = (1.0 if weight is None else weight) * ~np.isnan(positive)
    if not weight.any():
        raise InputError("There is no row with a label and a weight.")
    steps, place = np.unique(np.floor(card.tidy(points) / step), return_inverse=True)
    share, positive = weight / weight.sum(), np.nan_to_num(positive * 1.0)
    by_class = (np.bincount(place, share * rows) for rows in (1 - positive, positive))
    return Outcomes(*(tuple(v.round(12).tolist()) for v in (steps * step, *by_class)))


def cutoff_table(card: Card, rows: Outcomes, costs: Costs | None) -> pd.DataFrame:
    """A line for each cut-off. Profits are for each applicant, in the unit of the costs."""
    points, negatives, positives = map(np.array, (rows.points, rows.negatives, rows.positives))

    def approved(values: Floats) -> Floats:
        return values[::-1].cumsum()[::-1]

    share = negatives + positives
    with np.errstate(invalid="ignore", divide="ignore"):
        table = {
            "points": points,
            "approval_rate": approved(share).clip(0, 1),
            "bad_rate": approved(positives) / approved(share),
            "bads_declined": (1 - approved(positives) / positives.sum()).clip(0, 1),
            "chance": chance(card.scale.log_odds(points)),
        }
    if costs is not None:
        gain, loss = _checked(costs)
        risk = chance(card.scale.log_odds(points + (not card.whole) * _step(card) / 2))
        table["expected_profit"] = approved(share * (gain * (1 - risk) - loss * risk))
        table["observed_profit"] = approved(gain * negatives - loss * positives)
    return pd.DataFrame(table)


def table_of_scores(
    card: Card, score: Floats, positive: Floats, weight: Floats | None, costs: Costs | None
) -> pd.DataFrame:
    """If no row has a label, each is as positive as its probability says."""
    labelled = not np.isnan(positive).all()
    rows = outcomes(
        card, card.points_at(score), positive if labelled else card.probability(score), weight
    )
    table = cutoff_table(card, rows, costs)
    return table if labelled else table.drop(columns="observed_profit", errors="ignore")


def for_approval_rate(table: pd.DataFrame, rate: Any) -> float:
    """The cut-off that comes nearest."""
    if not (isinstance(rate, Real) and 0 < float(rate) <= 1):
        raise InputError(
            f"approval_rate is a share above 0 and up to 1, such as 0.7, not {rate!r}."
        )
    return float(table.points[(table.approval_rate - rate).abs().idxmin()])


def for_costs(card: Card, costs: Costs) -> float:
    """Where a row breaks even, which gives the most expected profit."""
    gain, loss = _checked(costs)
    steps = card.scale.points(log(gain / loss)) / _step(card)
    return round(float(np.ceil(steps) if card.whole else np.rint(steps)) * _step(card), 12)


def checked_points(points: Any) -> float:
    if not (isinstance(points, Real) and isfinite(points)):
        raise InputError(f"Points must be a finite number, not {points!r}.")
    return float(points)


def as_grades(least: Mapping[str, float | None]) -> tuple[tuple[str, float | None], ...]:
    """From the best. Where each has least points, the rows below them all make one more."""
    if not isinstance(least, Mapping):
        raise InputError("grades must give each one's least points, as {'A': 600, 'B': None} does.")
    grades = [(str(name), checked_points(p)) for name, p in least.items() if p is not None]
    grades.sort(key=lambda grade: -grade[1])
    rest = [str(name) for name, points in least.items() if points is None]
    if not least:
        return ()
    if not grades or len(rest) > 1 or any(a[1] == b[1] for a, b in pairwise(grades)):
        raise InputError("Each grade needs least points of its own. Only the last may have none.")
    return *grades, (rest[0] if rest else f"below {grades[-1][0]}", None)


def _step(card: Card) -> float:
    return (
        1.0 if card.whole else 10.0 ** floor(log10(card.scale.points_to_double / _STEPS_TO_DOUBLE))
    )


def _checked(costs: Any) -> Costs:
    pair = isinstance(costs, tuple | list) and len(costs) == 2
    if not (pair and all(isinstance(cost, Real) and 0 < float(cost) < np.inf for cost in costs)):
        raise InputError(
            "costs are two numbers above 0: what declining a good row forgoes, and what approving "
            f"a bad one loses. They cannot be {costs!r}."
        )
    return float(costs[0]), float(costs[1])
