"""``screen``: what each column is worth alone, and what is odd about it, before any model."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, Mask
from mclp.encoding.columns import Category, Number, as_floats
from mclp.encoding.encoder import Encoder
from mclp.encoding.fences import FEW_ROWS
from mclp.encoding.profile import Profile, divergence
from mclp.encoding.table import Table
from mclp.encoding.threads import each
from mclp.errors import InputError
from mclp.estimators.development import draw
from mclp.estimators.leaks import banded_auc, class_shares, find_leaks
from mclp.evaluation import evaluate
from mclp.labels import Labels, as_pandas, binary_labels, check_order
from mclp.reading import ReadOptions
from mclp.solving.limits import MAX_COLUMNS, check_columns
from mclp.validation.rows import as_groups, typed_column

LEAK = "all but gives the label away"
_CORRELATED_ROWS, _LEAK_ROWS = 20_000, 50_000
_MOST_CODES, _MANY_VALUES = 5, 10
_NINES = re.compile(r"9+[6-9]")
_APART = 0.25  # of the other values' range
_FEWEST_IN_A_PERIOD = 30
_COLUMNS = ["kind", "information_value", "auc", "gaps", "special", "correlate", "correlation"]


def screen(
    X: Any,
    y: Any,
    *,
    positive: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    reading: ReadOptions | None = None,
) -> pd.DataFrame:
    """A line for each column, from the most informative. See ``docs/3-credit/modelling.md``.

    It has the column's information value, gaps, codes, correlate and stability, and any leak.
    ``time`` is a column of ``X`` by name, or a date or period for each row.
    """
    check_order(X=X, y=y, time=time, sample_weight=sample_weight)
    X, labels = as_pandas(X), binary_labels(y, positive, sample_weight)
    if np.ndim(X) != 2 or X.shape[0] != len(labels.is_positive):
        raise InputError(
            f"X has shape {np.shape(X)}, but there are {len(labels.is_positive):,} labels."
        )
    check_columns(X.shape[1], MAX_COLUMNS, " to screen")
    encoder, periods = Encoder(reading), None
    if isinstance(time, str):
        time = typed_column(encoder.table(X), time)
        X = X.drop(columns=time.name)
    if time is not None:
        if len(time) != len(labels.is_positive):
            raise InputError(
                f"time has {len(time):,} values, for {len(labels.is_positive):,} rows."
            )
        cells = Table(pd.Series(time).to_frame("time"), reading or ReadOptions())
        periods = as_groups(typed_column(cells, "time"), cut=False)
    typed = encoder.fit(X, labels.weight).read(X)
    columns = [column for column in encoder.columns_ if column.name in typed]
    found = each(lambda c: _alone(c, typed[c.name], labels, periods), columns, X.shape[0])
    table = pd.DataFrame([line for line, _ in found], [column.name for column in columns])
    ranks = pd.DataFrame(
        {c.name: values for c, (_, values) in zip(columns, found, strict=True)}
    ).rank()
    table[["correlate", "correlation"]] = _closest(ranks)
    some = draw(X.shape[0], _LEAK_ROWS)
    leaks = find_leaks(columns, typed, labels.is_positive, labels.weight, some)
    table = table.reindex(list(encoder.schema_))[
        [*_COLUMNS, *["psi", "period"] * (periods is not None)]
    ]
    table["kind"] = table.kind.fillna("unused")
    table["special"] = [codes if isinstance(codes, tuple) else () for codes in table.special]
    table["leak"] = table.index.isin(list(leaks))
    table["note"] = [
        LEAK if c.name in leaks else getattr(c, "reason", "") for c in encoder.columns_
    ]
    return table.rename_axis("column").sort_values(
        "information_value", ascending=False, kind="stable"
    )


def _alone(
    column: Any, cells: pd.Series, labels: Labels, periods: pd.Categorical | None
) -> tuple[dict[str, Any], Floats]:
    """Its line, and some rows' values by which to correlate it. A level's is its rate."""
    is_positive, weight, some = (
        labels.is_positive,
        labels.weight,
        draw(len(cells), _CORRELATED_ROWS),
    )
    if isinstance(column, Number):
        values = as_floats(cells)
        column = replace(column, codes=_suspected(column, values))
    profile = Profile.of(column, cells, weight)
    bands = profile.bands(column, cells)
    shares = class_shares(bands, len(profile), is_positive, weight)
    counts = np.bincount(is_positive)
    line = {"kind": column.kind, "information_value": divergence(*shares, *counts)}
    if isinstance(column, Category):
        gaps = np.array([not level for level in column.known])[column.positions(cells)]
        auc, values = banded_auc(shares), (shares[1] / shares.sum(axis=0).clip(1e-300))[bands]
    else:
        gaps, usual = np.isnan(values), bands <= len(profile.edges)
        auc, values = _rank_auc(values, usual, labels), np.where(usual, values, np.nan)
    line |= {"auc": auc, "gaps": np.average(gaps, weights=weight), "special": profile.codes}
    if periods is not None:
        line |= _stability(profile, bands, periods, weight)
    return line, values[some]


def _rank_auc(values: Floats, usual: Mask, labels: Labels) -> float:
    """In whichever direction is the better, over the rows that have a quantity."""
    weight = None if labels.weight is None else labels.weight[usual]
    if not np.bincount(labels.is_positive[usual], weight, 2).all():
        return np.nan
    auc = evaluate(
        labels.is_positive[usual], values[usual], positive=True, sample_weight=weight
    ).auc
    return max(auc, 1 - auc)


def _suspected(column: Number, values: Floats) -> tuple[float, ...]:
    """The far codes; a few negative ones below a quantity; and nines that stand above the rest."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found, repeated = set(column.codes), (counts >= FEW_ROWS) & (distinct % 1 == 0)
    if column.kind == "number" and np.count_nonzero(distinct >= 0) > _MANY_VALUES:
        below = distinct[distinct < 0]
        # Whole numbers that run on through zero are more likely a quantity.
        runs_on = len(below) > 1 and below[0] == -len(below) and 0 in distinct
        if len(below) <= _MOST_CODES and repeated[: len(below)].all() and not runs_on:
            found |= set(below.tolist())
        top = [
            v for v in distinct[repeated][-_MOST_CODES:].tolist() if _NINES.fullmatch(f"{v:.0f}")
        ]
        rest = distinct[(distinct >= 0) & ~np.isin(distinct, [*top, *found])]
        found |= {value for value in top if value - rest[-1] > _APART * np.ptp(rest)}
    return tuple(sorted(found))


def _stability(
    profile: Profile, bands: Any, periods: pd.Categorical, weight: Floats | None
) -> dict[str, Any]:
    """The highest index of any period against all the other rows."""
    codes, size = periods.codes.astype(np.intp), len(periods.categories)
    totals: Any = np.bincount(codes * len(profile) + bands, weight, size * len(profile)).reshape(
        size, -1
    )
    rows, indices = np.bincount(codes, minlength=size).tolist(), {}
    for name, own, count in zip(periods.categories, totals, rows, strict=True):
        others = totals.sum(axis=0) - own
        if min(count, len(codes) - count) >= _FEWEST_IN_A_PERIOD and own.any() and others.any():
            indices[name] = divergence(
                others / others.sum(), own / own.sum(), len(codes) - count, count
            )
    period = max(indices, key=indices.__getitem__, default=None)
    return {"psi": indices.get(period, np.nan), "period": period}


def _closest(ranks: pd.DataFrame) -> pd.DataFrame:
    """By Spearman's correlation, with a gap at its column's middle rank."""
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    unit = centred / np.linalg.norm(centred, axis=0).clip(1e-300)
    correlation = unit.T @ unit
    np.fill_diagonal(correlation, 0)
    nearest = np.abs(correlation).argmax(axis=1)
    found = pd.DataFrame(
        {
            "correlate": ranks.columns[nearest],
            "correlation": correlation[range(len(nearest)), nearest],
        },
        ranks.columns,
    )
    return found.where(found.correlation != 0)
