"""Columns that all but give the label away, as one does that is filled in after the outcome."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, Mask
from mclp.encoding.columns import Column
from mclp.encoding.profile import Profile

_CERTAIN_AUC = 0.98
_HIGH_AUC, _STANDS_OUT = 0.96, 3  # the next column misranks so many times as many pairs
_ALL, _HALF = 0.995, 0.5  # one value holds so much of a class, and under half of the other
_ROWS_A_BAND, _MOST_BANDS, _FEWEST_BANDS = 5, 20, 4


def class_shares(bands: np.ndarray, count: int, is_positive: Mask, weight: Floats | None) -> Floats:
    """How the negative class is spread over the bands, and how the positive."""
    totals = np.bincount(bands + count * is_positive.astype(np.intp), weight, 2 * count)
    return totals.reshape(2, count) / totals.reshape(2, count).sum(axis=1, keepdims=True)


def banded_auc(shares: Floats) -> float:
    """That of scoring each row by its band's rate."""
    negative, positive = shares[:, np.argsort(shares[1] / np.maximum(shares.sum(axis=0), 1e-300))]
    return float(positive @ (negative.cumsum() - negative / 2))


def find_leaks(
    columns: Iterable[Column],
    typed: Mapping[str, pd.Series],
    is_positive: Mask,
    weight: Floats | None,
    rows: Any = slice(None),
) -> tuple[str, ...]:
    """Judged on the ``rows`` at these positions. With very few of a class there is no telling."""
    is_positive = is_positive[rows]
    weight = np.ones(len(is_positive)) if weight is None else weight[rows]
    fewest = int(np.bincount(is_positive[weight > 0], minlength=2).min())
    if (bands := min(fewest // _ROWS_A_BAND, _MOST_BANDS)) < _FEWEST_BANDS:
        return ()
    balanced = weight / np.bincount(is_positive, weight)[is_positive.astype(np.intp)]
    auc, one_sided = {}, set()
    for column in (column for column in columns if column.name in typed):
        cells = typed[column.name].iloc[rows]
        profile = Profile.of(column, cells, balanced, bands)
        shares = class_shares(profile.bands(column, cells), len(profile), is_positive, weight)
        auc[column.name] = banded_auc(shares)
        if ((shares > _ALL) & (shares[::-1] < _HALF)).any():
            one_sided.add(column.name)
    runner_up = sorted([0.5, 0.5, *auc.values()])[-2]
    least = min(_CERTAIN_AUC, max(_HIGH_AUC, 1 - (1 - runner_up) / _STANDS_OUT))
    return tuple(name for name, found in auc.items() if found >= least or name in one_sided)


def leak_remark(names: Sequence[str]) -> str:
    named, verb = ", ".join(map(repr, names)), "gives" if len(names) == 1 else "give"
    return f"{named} all but {verb} the label away. Leave out what is only known afterwards."
