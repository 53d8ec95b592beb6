"""The training rows as blocks. Every pass over the data is a function of one block."""

from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import mul
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from mclp.errors import InputError
from mclp.grades import Grades
from mclp.labels import as_pandas, check_labels, check_order, check_weights, class_totals
from mclp.solving.arrays import Index
from mclp.solving.data.classes import Classes, Wanted
from mclp.solving.limits import MAX_DENSE_COLUMNS, MAX_SPARSE_COLUMNS, check_columns
from mclp.solving.threads import threads
from mclp_formulations.data import Vector

# About 24 MB. With smaller blocks, threads spend their time waiting for the interpreter's lock.
_BLOCK_CELLS = 3 * 2**20
_VECTORS = 4  # that a pass holds beside the rows
_LEAST_ROWS = 1024


@dataclass(eq=False)
class Block:
    """Consecutive rows of ``A`` (a view, never a copy), their grades and sample weights.

    ``kept`` holds further values for each row, by key. ``table`` has the user's own columns.
    """

    A: Any
    grade: Grades
    classes: Classes
    sample_weight: Vector | None
    kept: list[Any]
    seed: tuple[int, ...] = ()
    table: Any = None
    reach: Vector | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.grade)

    @cached_property
    def y(self) -> Vector:
        """By boundary and row: -1 below it, and +1 above."""
        return 2.0 * (self.grade > np.arange(len(self.classes) - 1)[:, None]) - 1.0

    def weight(self, *keys: int | None) -> Vector:
        """The sample weights, times each of these kept values."""
        weight = np.ones(len(self)) if self.sample_weight is None else self.sample_weight
        return reduce(mul, (self.kept[key] for key in keys if key is not None), weight)

    def single_rows(self) -> tuple[Index, Index]:
        """The row and the boundary of each of a whole model's single rows, in their order."""
        return np.nonzero(self.classes.sides.T[self.grade] * self.weight()[:, None])  # type: ignore[return-value]

    def weight_by_class(self) -> Vector:
        """The sample weights in a row for each class, with zero for the other classes."""
        members = (self.grade == np.arange(len(self.classes))[:, None]).astype(np.float64)
        return members if self.sample_weight is None else members * self.sample_weight


Pass = Callable[[Callable[[Block], Any]], list[Any]]


class Source(Protocol):
    """Rows in memory or on a cluster. ``A`` and ``grade`` are whole, and maybe lazy."""

    A: Any
    grade: Any
    rows: int
    columns: int
    names: list[str] | None
    classes: Classes
    in_memory: bool

    def map[R](self, function: Callable[[Block], R]) -> list[R]:
        """One pass: the function's result for every block, in a fixed order."""

    def map_labels[R](self, function: Callable[[Block], R]) -> list[R]:
        """A cheaper pass, for a function that does not read ``A``."""

    def labels_alone(self) -> Block | None:
        """All the rows without their columns, to be kept; None if they are not in memory."""

    def with_columns(self, columns: Index) -> Source:
        """The same rows with some of their columns. Only rows in memory are asked."""

    def keep[R](
        self, function: Callable[[Block], tuple[Any, R]], reads_rows: bool = False
    ) -> tuple[int, list[R]]:
        """Keep the first part of each result, a value for each row, under a new key.

        If it ``reads_rows``, the function is given ``A`` and the table, in the largest blocks.
        """


class MemorySource:
    in_memory = True

    def __init__(self, A: Any, y: Any, wanted: Wanted, sample_weight: Any, table: Any) -> None:
        check_order(A=A, y=y, sample_weight=sample_weight, table=table)
        A = as_pandas(A)
        self.names = column_names(A)
        self.A = as_matrix(A)
        self.rows, self.columns = self.A.shape
        y = check_labels(y)
        weight = check_weights(sample_weight, len(y))
        self.classes = wanted.classes(class_totals(y, weight))
        if len(y) != self.rows:
            raise InputError(f"A has {self.rows} rows, but y has {len(y)} labels.")
        self.grade, table = self.classes.grades(y), check_table(as_pandas(table), self.rows)
        self._whole = Block(self.A, self.grade, self.classes, weight, [], table=table)
        self._blocks = list(split(self._whole))

    def map[R](self, function: Callable[[Block], R]) -> list[R]:
        return threads.map(function, self._blocks)

    map_labels = map

    def with_columns(self, columns: Index) -> MemorySource:
        few = copy(self)
        few.A = self.A[:, columns] if sparse.issparse(self.A) else self.A.take(columns, axis=1)
        few.columns, few._whole = len(columns), replace(self._whole, A=few.A)
        few._blocks = list(split(few._whole))
        return few

    def labels_alone(self) -> Block:
        whole = self._whole  # its weights and values may be the user's own arrays
        return Block(None, whole.grade, self.classes, *deepcopy((whole.sample_weight, whole.kept)))

    def keep[R](
        self, function: Callable[[Block], tuple[Any, R]], reads_rows: bool = False
    ) -> tuple[int, list[R]]:
        values, result = function(self._whole)
        self._whole.kept.append(values)
        for block in self._blocks:
            block.kept.append(values[block.seed[-1] :][: len(block)])
        return len(self._whole.kept) - 1, [result]


def split(whole: Block, part: int = 0) -> Iterator[Block]:
    """Blocks of like size. Each one's seed ends with the number of its first row."""
    count = -(-(whole.A.size + _VECTORS * len(whole) * (len(whole.classes) - 1)) // _BLOCK_CELLS)
    count = count + count % 2 if count > 1 else 1  # or the last would leave a core idle
    length = max(-(-len(whole) // count), _LEAST_ROWS)
    for start in range(0, len(whole), length):
        cut = slice(start, start + length)
        weight = None if whole.sample_weight is None else whole.sample_weight[cut]
        kept = [values[cut] for values in whole.kept]
        yield Block(whole.A[cut], whole.grade[cut], whole.classes, weight, kept, (part, start))


def check_table(table: Any, rows: int) -> Any:
    if table is not None and not hasattr(table, "columns"):
        raise InputError(f"table must be a DataFrame, not a {type(table).__name__}.")
    if table is not None and len(table) != rows:
        raise InputError(f"A has {rows} rows, but the table beside it has {len(table)}.")
    return table


def column_names(A: Any) -> list[str] | None:
    return [str(name) for name in A.columns] if hasattr(A, "columns") else None


def as_matrix(A: Any) -> Any:
    """A numeric two-dimensional array or CSR matrix, without a copy where it is one already."""
    if len(np.shape(A)) != 2 or not np.shape(A)[1]:
        raise InputError(f"A must have rows and at least one column, but has shape {np.shape(A)}.")
    check_columns(np.shape(A)[1], MAX_SPARSE_COLUMNS if sparse.issparse(A) else MAX_DENSE_COLUMNS)
    if sparse.issparse(A):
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
