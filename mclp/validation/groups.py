"""Decisions set side by side: those for protected groups, and a challenger's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats
from mclp.encoding.handling import MISSING
from mclp.errors import InputError
from mclp.evaluation import DeLongTest, delong_test
from mclp.validation.rows import Rows

FEW_ROWS = 30  # a smaller group is no reference, and is not judged


def by_group(rows: Rows, groups: pd.Categorical) -> pd.DataFrame:
    """Each group's approval rate over that of the ``reference``: the most approved of any size."""
    codes, size = groups.codes.astype(np.intp), len(groups.categories)
    approved, good, bad = rows.score <= 0, rows.positive == 0, rows.positive == 1

    def share(part: np.ndarray, whole: np.ndarray | bool = True) -> Floats:
        totals = (np.bincount(codes, rows.weight * which, size) for which in (part & whole, whole))
        with np.errstate(invalid="ignore"):
            return np.divide(*totals)

    counts, rate = np.bincount(codes, rows.weight > 0, size).astype(int), share(approved)
    sizeable = (counts >= FEW_ROWS) & (groups.categories != MISSING)
    reference = np.nanargmax(np.where(sizeable if sizeable.any() else counts > 0, rate, np.nan))
    table = {
        "rows": counts,
        "approval_rate": rate,
        "adverse_impact_ratio": rate / (rate[reference] or np.nan),
        "reference": np.arange(size) == reference,
    }
    if (good | bad).any():
        table["bad_rate"] = share(bad, good | bad)
        table["false_positive_rate"] = share(~approved, good)
        table["false_negative_rate"] = share(approved, bad)
    return pd.DataFrame(table, pd.Index(groups.categories, name="group"))


@dataclass(frozen=True, eq=False)
class Challenge:
    """Another score of the same rows, which is taken ``reversed`` if it falls with risk.

    Attributes:
        test: DeLong's. Its difference is the model's AUC less the challenger's.
        swap: The rows that each approves, when the challenger approves as many as the model.
    """

    reversed: bool
    test: DeLongTest | None
    swap: pd.DataFrame


def challenge(rows: Rows, other: Floats) -> Challenge:
    if (gaps := ~np.isfinite(other)).any():
        raise InputError(f"The challenger has no score for {gaps.sum():,} of the rows.")
    ranks = pd.DataFrame({"own": rows.score, "other": other}).rank()
    is_reversed = bool((ranks - ranks.mean()).prod(axis=1) @ rows.weight < 0)
    other, known, test = -other if is_reversed else other, ~np.isnan(rows.positive), None
    if len(np.unique(rows.positive[known & (rows.weight > 0)])) == 2:
        labels, weight = rows.positive[known] > 0, rows.weight[known]
        test = delong_test(
            labels, rows.score[known], other[known], positive=True, sample_weight=weight
        )
    # Rows that the challenger ties at its cut-off are shared between its decisions in proportion.
    own = (rows.score <= 0) * 1.0
    _, place = np.unique(other, return_inverse=True)
    mass = np.bincount(place, rows.weight)
    room = rows.weight @ own - (mass.cumsum() - mass)
    theirs = (room / np.where(mass > 0, mass, 1)).clip(0, 1)[place]
    sets = {
        "both approve": own * theirs,
        "swapped out": own * (1 - theirs),
        "swapped in": (1 - own) * theirs,
        "both decline": (1 - own) * (1 - theirs),
    }
    counted = rows.weight * np.array([np.ones(len(rows)), known, rows.positive == 1])
    totals, labelled, bads = counted @ np.array(list(sets.values())).T
    table = {"rows": totals, "share": totals / totals.sum()}
    if known.any():
        table["bad_rate"] = bads / np.where(labelled > 0, labelled, np.nan)
    return Challenge(is_reversed, test, pd.DataFrame(table, pd.Index(sets, name="set")))
