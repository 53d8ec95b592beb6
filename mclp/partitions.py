"""Dask collections as lists of partitions that line up, and back."""

from collections.abc import Iterable
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from dask import compute, is_dask_collection
from dask.dataframe.utils import make_meta

from mclp.errors import InputError
from mclp.grades import check_class_count
from mclp.labels import check_labels, check_weights, class_totals


def whole_rows(X: Any) -> Any:
    """X with every partition holding all the columns."""
    if X.ndim != 2:
        raise InputError(f"X must have rows and columns, but has {X.ndim} dimensions.")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.numblocks[1] > 1 else X


def example_of(X: Any) -> pd.DataFrame:
    """A table with the columns of X, and no rows."""
    X = whole_rows(X)
    return make_meta(X) if hasattr(X, "columns") else pd.DataFrame(np.empty((0, X.shape[1])))


def computed(*values: Any) -> list[Any]:
    """One by one, as Dask will not compute tables and arrays together. All else is kept."""
    return [compute(value, traverse=False)[0] for value in values]


def partitions(data: Any) -> list[Any]:
    """Not optimised one by one, so that features and labels share one reading of each file."""
    parts = data.to_delayed(optimize_graph=False)
    return parts if isinstance(parts, list) else list(parts.flat)


def partitions_beside(X: Any, values: Any) -> list[Any]:
    """Labels or weights, one part for each partition of X. No values give None for each."""
    if values is None:
        return [None] * X.npartitions
    if isinstance(X, da.Array) and not hasattr(values, "divisions"):
        if not is_dask_collection(values):
            values = da.from_array(np.asarray(values), chunks=-1)
        if values.shape[:1] == X.shape[:1]:
            values = values.rechunk({0: X.chunks[0]})
    if not is_dask_collection(values) or values.npartitions != X.npartitions:
        raise InputError("Labels and weights must be Dask collections in the same partitions as X.")
    return partitions(values)


def count_labels(y: Any, sample_weight: Any) -> tuple[int, dict[Any, float]]:
    """A partition's rows, and each label's total weight."""
    labels = check_labels(y)
    totals = class_totals(labels, check_weights(sample_weight, len(labels)))
    check_class_count(len(totals))  # here, before a label a row travels to the client
    return len(labels), totals


def joined(parts: Iterable[Any], lengths: Iterable[int], dtype: type, *width: int) -> Any:
    """One lazy array from delayed partitions of known lengths."""
    sized = zip(parts, lengths, strict=True)
    return da.concatenate([da.from_delayed(part, (n, *width), dtype) for part, n in sized if n])
