"""The training rows as blocks. Every pass over the data is a function of one block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mclp.errors import InputError
from mclp.labels import as_pandas, binary_labels, check_order
from mclp.solving.limits import MAX_COLUMNS, check_columns, check_full
from mclp.solving.threads import cores
from mclp_formulations.data import Vector

R = TypeVar("R")

# About 8 MB: a block is read from memory once in a pass, and from the cache after that.
_BLOCK_CELLS = 2**20


@dataclass(eq=False)
class Block:
    """Consecutive rows of ``A`` (a view, never a copy), their classes and sample weights."""

    A: Any
    good: NDArray[np.bool_]
    sample_weight: Vector | None
    seed: tuple[int, ...]
    reach: Vector | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.good)

    @cached_property
    def y(self) -> Vector:
        return 2.0 * self.good - 1.0

    def weight_by_class(self) -> Vector:
        """The sample weights in two rows, Bad and Good, with zero for the other class."""
        members = np.array([~self.good, self.good], dtype=np.float64)
        return members if self.sample_weight is None else members * self.sample_weight


class Source(Protocol):
    """Rows in memory or on a cluster. ``A`` and ``y`` (-1 or +1) are whole, and maybe lazy."""

    A: Any
    rows: int
    columns: int
    names: list[str] | None
    labels: tuple[Any, Any]
    in_memory: bool

    @property
    def y(self) -> Any: ...

    def map(self, function: Callable[[Block], R]) -> list[R]:
        """One pass: the function's result for every block, in a fixed order."""


class MemorySource:
    in_memory = True

    def __init__(self, A: Any, y: Any, positive: Any, sample_weight: Any) -> None:
        check_order(A=A, y=y, sample_weight=sample_weight)
        A = as_pandas(A)
        self.names = column_names(A)
        self.A = as_matrix(A)
        self.rows, self.columns = self.A.shape
        labels = binary_labels(y, positive, sample_weight)
        if len(labels.is_positive) != self.rows:
            raise InputError(f"A has {self.rows} rows, but y has {len(labels.is_positive)} labels.")
        self.labels = labels.positive, labels.negative
        self._good = ~labels.is_positive
        self._blocks = list(split(self.A, self._good, labels.weight))

    @property
    def y(self) -> Vector:
        return 2.0 * self._good - 1.0

    def map(self, function: Callable[[Block], R]) -> list[R]:
        return cores.map(function, self._blocks)


def split(A: Any, good: NDArray[np.bool_], weight: Vector | None, part: int = 0) -> Iterator[Block]:
    rows = A.shape[0]
    count = -(-(A.size + 4 * rows) // _BLOCK_CELLS)
    length = max(-(-rows // max(count, 1)), 1024)
    for start in range(0, rows, length):
        cut = slice(start, start + length)
        yield Block(A[cut], good[cut], None if weight is None else weight[cut], (part, start))


def weighted_sums(weights: Vector, values: Any) -> Vector:
    """``weights @ values`` for a few rows of weights.

    BLAS is slower on so thin a matrix than on its rows in turn, and of NumPy's two ways to ask
    for those, only ``dot`` lets other threads run. It would copy a strided block, though.
    """
    if sparse.issparse(values) or not values.flags.forc:
        return np.array([row @ values for row in weights])
    return np.array([np.dot(row, values) for row in weights])


def column_names(A: Any) -> list[str] | None:
    return [str(name) for name in A.columns] if hasattr(A, "columns") else None


def as_matrix(A: Any) -> Any:
    """A numeric two-dimensional array or CSR matrix, without a copy where it is one already."""
    if len(np.shape(A)) != 2 or not np.shape(A)[1]:
        raise InputError(f"A must have rows and at least one column, but has shape {np.shape(A)}.")
    check_columns(np.shape(A)[1], sparse.issparse(A))
    if sparse.issparse(A):
        if A.shape[1] > MAX_COLUMNS:  # too wide for the pilot, so the backend sees every row
            check_full(A.shape[0], A.size)
        A = sparse.csr_array(A, dtype=np.float64)
        if not A.has_canonical_format:
            A = A.copy()
            A.sum_duplicates()
        return A
    if isinstance(A, pd.DataFrame):
        if text := [c for c, kind in A.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
            raise InputError(
                f"Column {text[0]!r} is not numeric. MCLPClassifier encodes such columns."
            )
        return A.to_numpy() if set(A.dtypes) == {np.dtype(np.float32)} else A.to_numpy(np.float64)
    A = np.asarray(A)
    if A.dtype.kind in "biuf":
        return A
    try:
        return A.astype(np.float64, casting="unsafe" if A.dtype == object else "safe")
    except (TypeError, ValueError) as error:
        raise InputError(f"A must hold real numbers: {error}") from None
