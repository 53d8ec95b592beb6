"""The matrix of features, dense or sparse."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import psutil

from mclp.encoding.cells import Floats, Mask
from mclp.encoding.columns import Category, Column, Number
from mclp.encoding.threads import each
from mclp.errors import InputError

_WIDE = 200  # features from which a sparse matrix of indicators is the faster to solve


def encode(
    columns: Sequence[Column],
    typed: Mapping[str, pd.Series],
    rows: int,
    compact: bool = False,
    blank: bool = False,
) -> tuple[Any, dict[str, Mask]]:
    """The features, and each column's unseen rows. A column that is not in ``typed`` is zero.

    An unseen cell has the average of each feature, or if ``blank``, NaN.
    """
    widths = [len(column.features) for column in columns]
    jobs = {j: c for j, c in enumerate(columns) if widths[j] and c.name in typed}
    unseen: dict[str, Mask] = {}

    def write(column: Any, out: Floats) -> None:
        unseen[column.name] = mask = column.write(typed[column.name], out)
        if mask.any():
            out[mask] = np.nan if blank else column.average

    if compact and sum(widths) > max(_WIDE, 10 * len(columns)):
        from scipy import sparse

        blocks = [sparse.csr_array((rows, width)) for width in widths]
        for j, column in jobs.items():
            if isinstance(column, Category):
                ones, unseen[column.name] = column.ones(typed[column.name])
                blocks[j] = sparse.csr_array((np.ones(len(ones[0])), ones), blocks[j].shape)
                averaged = sparse.csr_array(unseen[column.name][:, None])
                blocks[j] += averaged @ sparse.csr_array([column.average])
            elif isinstance(column, Number):
                write(column, block := np.zeros(blocks[j].shape))
                blocks[j] = sparse.csr_array(block)
        return sparse.hstack(blocks, format="csr"), unseen
    out = allocate(rows, sum(widths))
    views = np.split(out, np.cumsum(widths)[:-1], axis=1)
    each(lambda j: write(jobs[j], views[j]), jobs, rows)
    return out, unseen


def is_sparse(X: Any) -> bool:
    """Without importing SciPy, which scoring a file does not need."""
    return hasattr(type(X), "tocsr")


def as_matrix(X: Any) -> Any:
    """X as floats if it is an array of numbers, or sparse; else None."""
    if isinstance(X, pd.DataFrame):
        sparse = all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in X.dtypes)
        return X.sparse.to_coo().tocsr().astype(np.float64) if sparse and X.shape[1] else None
    if not hasattr(X, "dtype") or X.dtype.kind not in "biuf":
        return None
    return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)


def finite_means(A: Any, weight: Floats | None) -> Floats | None:
    """The column means by one product, which is not finite wherever a column is not."""
    shares = np.ones(A.shape[0]) if weight is None else weight
    shares = shares / (shares.sum() or 1)
    with np.errstate(invalid="ignore", over="ignore"):
        means = shares @ A if is_sparse(A) else np.einsum("i,ij->j", shares.astype(A.dtype), A)
    if is_sparse(A) and not np.isfinite(means).all():
        raise InputError("A sparse matrix cannot hold NaN or infinite values.")
    return means if np.isfinite(means).all() else None


def allocate(rows: int, columns: int) -> Any:
    needed, memory = 8 * rows * columns, psutil.virtual_memory().total
    if needed > memory:
        raise InputError(
            f"{rows:,} rows of {columns:,} encoded columns need {needed / 2**30:,.0f} GiB, and "
            f"this machine has {memory / 2**30:,.0f}. Leave out columns with many levels, or work "
            "in blocks: give a folder of files or a Dask DataFrame."
        )
    return np.zeros((rows, columns), order="F")
