"""The figures of a validation, for any set of scored rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats
from mclp.encoding.profile import Bands, Profile
from mclp.encoding.threads import each
from mclp.estimators.development import SCORE, Development, as_profiled
from mclp.evaluation import Evaluation, evaluate
from mclp.evaluation.calibration import Calibration, calibration, jeffreys_p
from mclp.validation.rows import Rows, as_groups


@dataclass(frozen=True, eq=False)
class Figures:
    """What the model file or the labels leave unknown is None, or NaN.

    Attributes:
        rows, labelled: How many there are with any weight, and how many of those have a label.
        approval_rate: The share that is predicted not to be of the positive class.
        psi, csi: The stability index of the score, and of each column.
        bands: By grade, or else by tenth of the development scores, from the riskiest.
    """

    rows: int
    labelled: int
    approval_rate: float
    psi: float
    csi: pd.Series
    evaluation: Evaluation | None
    calibration: Calibration | None
    bands: pd.DataFrame


def measure(model: Any, rows: Rows) -> Figures:
    weight, known = rows.weight, ~np.isnan(rows.positive) & (rows.weight > 0)
    jobs: list[Callable[[], Any]] = [
        partial(_evaluation, rows, known),
        partial(_of_the_score, model, rows, known),
        partial(_csi, model.development_, rows),
    ]
    evaluation, (psi, bands, rates), csi = each(call, jobs, len(rows))
    counts = rows.counted, int(np.count_nonzero(known))
    approval_rate = float(np.sum(weight * (rows.score <= 0)) / weight.sum())
    return Figures(*counts, approval_rate, psi, csi, evaluation, rates, bands)


def _index(profile: Profile, bands: Bands, rows: Rows, development: Development) -> float:
    counts = np.bincount(bands, rows.uneven_weight, len(profile)).astype(np.float64)
    return profile.index(counts, rows.counted, development.profiled)


def _csi(development: Development | None, rows: Rows) -> pd.Series:
    found = {}
    if development is not None:
        profiles = (profile for profile in development.columns if profile.name in rows.bands)
        found = {p.name: _index(p, rows.bands[p.name], rows, development) for p in profiles}
    return pd.Series(found, dtype=float, name="csi").rename_axis("column")


def _of_the_score(
    model: Any, rows: Rows, known: Any
) -> tuple[float, pd.DataFrame, Calibration | None]:
    """Its PSI, its bands from the riskiest, and its calibration over those."""
    card, development = getattr(model, "card_", None), model.development_
    values = as_profiled(rows.score if card is None else card.points_at(rows.score))
    psi, shares = np.nan, None
    if development is None:
        bands = as_groups(values, cut=True)
    else:
        profile = development.score
        psi = _index(profile, codes := profile.bands(SCORE, values), rows, development)
        bands = pd.Categorical.from_codes(codes, profile.labels(SCORE)[:-1])
        shares = profile.shares[:-1]
    if card is not None and card.grades:
        bands, shares = card.grade(values.to_numpy()), None
    table, rates = _by_band(bands, rows, known, card and card.probability(rows.score))
    if shares is not None:
        table.insert(2, "development_share", shares)
    return psi, table[:: 1 if card and not card.grades else -1], rates


def _evaluation(rows: Rows, known: Any) -> Evaluation | None:
    some = slice(None) if known.all() else known
    is_positive, weight = rows.positive[some] > 0, rows.uneven_weight
    if is_positive.all() or not is_positive.any():
        return None
    weight = None if weight is None else weight[some]
    return evaluate(is_positive, rows.score[some], positive=True, sample_weight=weight)


def _by_band(
    bands: pd.Categorical, rows: Rows, known: Any, chance: Floats | None
) -> tuple[pd.DataFrame, Calibration | None]:
    codes = bands.codes.astype(np.intp)

    def total(values: Any) -> Any:
        return np.bincount(codes, values, len(bands.categories))

    everyone, weight, found = total(rows.weight), rows.weight * known, None
    table = {"rows": everyone, "share": everyone / everyone.sum()}
    with np.errstate(invalid="ignore"):
        if known.any():
            labelled, positives = total(weight), total(weight * (rows.positive > 0))
            table |= {
                "labelled": labelled,
                "positives": positives,
                "observed": positives / labelled,
            }
        if chance is not None and known.any():
            table["predicted"] = (expected := total(weight * chance)) / labelled
            table["jeffreys_p"] = jeffreys_p(labelled, positives, table["predicted"])
            found = calibration(labelled, positives, expected)
        elif chance is not None:
            table["predicted"] = total(rows.weight * chance) / everyone
    return pd.DataFrame(table, pd.Index(bands.categories, name="band")), found
