"""Training and test rows that share no copy and no group."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    BaseCrossValidator,
    KFold,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    check_cv,
)

from mclp.encoding.schema import examine, learn, read
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.grades import graded_labels
from mclp.labels import as_pandas
from mclp.reading import ReadOptions
from mclp.studies.trial import Rows, Sample
from mclp_formulations.features import suggest

Splits = list[tuple[Rows, Rows]]

FOLDS = 5
_FOLD_SPLITTERS = (KFold, StratifiedKFold, RepeatedKFold, RepeatedStratifiedKFold)


def take_out(A: Any, *roles: Any) -> tuple[Any, ...]:
    """The data without the columns that these name, and each one's values."""
    A = as_pandas(A)
    names, columns = [role for role in roles if isinstance(role, str)], getattr(A, "columns", ())
    for name in names:
        if name not in columns:
            raise InputError(f"The data has no column {name!r}. {suggest(name, columns)}")
    values = (A[role] if isinstance(role, str) else role for role in roles)
    return A.drop(columns=names) if names else A, *values


def split_rows(sample: Sample, cv: Any) -> Splits:
    """A splitter's splits, in which each group goes where its first row goes.

    Folds are dealt by the group, so that they stay even. A list of splits is taken as it is.
    """
    strata, first = sample.strata, sample.first_of_group
    if cv is None:
        cv = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=2, random_state=0)
    splitter = check_cv(cv, strata, classifier=True)
    if isinstance(splitter, StratifiedKFold | RepeatedStratifiedKFold):
        folds = splitter.get_n_splits() // getattr(splitter, "n_repeats", 1)
        sample.require_each_class(folds, f"Splitting into {folds} folds")
    grouped = {"groups": first} if "Group" in type(splitter).__name__ else {}
    with warnings.catch_warnings():  # a rare grade cannot be in every fold, and need not be
        warnings.filterwarnings("ignore", "The least populated class")
        if not sample.shared or not (hasattr(cv, "split") or isinstance(cv, int)):
            return list(splitter.split(sample.X, strata, **grouped))
        if isinstance(splitter, _FOLD_SPLITTERS):
            dealt = np.unique(first)
            splits = splitter.split(dealt, pd.Series(strata).groupby(first).max().to_numpy())
        else:
            dealt, splits = np.arange(len(first)), splitter.split(sample.X, strata, **grouped)
        sides = ((np.isin(first, dealt[rows]) for rows in split) for split in splits)
        return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in sides]


class WholeGroups(BaseCrossValidator):
    """Seeded, stratified folds for scikit-learn's searches, with the groups of ``split_rows``."""

    def __init__(self, n_splits: int) -> None:
        self.n_splits = n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Splits:
        order = np.unique(np.asarray(y)).tolist()
        sample = Sample.of_labels(X, graded_labels(np.asarray(y), order), groups)
        return split_rows(sample, StratifiedKFold(self.n_splits, shuffle=True, random_state=0))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


def split_in_time(sample: Sample, time: Any, cv: Any, reading: ReadOptions | None) -> Splits:
    """``cv + 1`` periods of like size. Each but the first is tested on a fit to all before it.

    Rows of one moment are in one period. A row whose group was trained on is not tested.
    """
    if not isinstance(folds := FOLDS if cv is None else cv, int) or folds < 1:
        raise InputError("With time, cv is the number of periods to test on, such as 5.")
    order, first = _in_order(time, len(sample.first_of_group), reading), sample.first_of_group
    edges = np.quantile(order, np.arange(1, folds + 1) / (folds + 1), method="inverted_cdf")
    period, splits = np.unique(edges).searchsorted(order), []
    for tested in range(1, period.max() + 1):
        train = np.flatnonzero(period < tested)
        test = np.flatnonzero((period == tested) & ~np.isin(first, first[train]))
        splits += [(train, test)] if len(test) else []
    if not splits:
        raise InputError("No row is left to test on: all are of one time, or of earlier groups.")
    return splits


def _in_order(time: Any, rows: int, reading: ReadOptions | None) -> Rows:
    """Each row's rank in time. Text is read as dates or numbers, and never sorted as text."""
    if np.shape(time) != (rows,):
        raise InputError(f"time has shape {np.shape(time)}, for {rows:,} rows.")
    moments = pd.Series(time if isinstance(time, pd.Series) else np.asarray(time))
    if not getattr(moments.dtype, "ordered", False):
        plain = moments.astype(object) if moments.dtype == "category" else moments
        table = Table(plain.infer_objects().to_frame("time"), reading or ReadOptions())
        evidence = examine(table, ["time"])
        kind: Any = "date" if evidence["time"].kind == "date" else "number"
        moments = read(learn(evidence, table.options, {"time": kind}), table, ["time"])["time"]
    if moments.hasnans:
        raise InputError(f"{moments.isna().sum():,} of the rows have no time.")
    return pd.factorize(moments, sort=True)[0]
