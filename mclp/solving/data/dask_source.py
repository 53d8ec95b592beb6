"""Rows held by Dask. The passes are the same functions of a block as in memory."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np

from mclp.errors import InputError
from mclp.labels import check_order
from mclp.partitions import count_labels, joined, partitions, partitions_beside, whole_rows
from mclp.solving.data.blocks import Block, as_matrix, check_table, column_names, split
from mclp.solving.data.classes import Classes, Wanted
from mclp.solving.limits import MAX_COLUMNS, check_columns


class DaskSource:
    """``table`` is a Dask DataFrame, or a delayed table for each partition."""

    in_memory = False

    def __init__(self, A: Any, y: Any, wanted: Wanted, sample_weight: Any, table: Any) -> None:
        self.names, A = column_names(A), whole_rows(A)
        self.columns = len(self.names) if self.names else A.shape[1]
        check_columns(self.columns, MAX_COLUMNS, " on Dask")
        parts, labels = partitions(A), partitions_beside(A, y)
        weights = partitions_beside(A, sample_weight)
        tables = table if isinstance(table, list) else partitions_beside(A, table)

        counted = dask.compute(*map(dask.delayed(count_labels), labels, weights, strict=True))
        lengths = [length for length, _ in counted]
        totals: Counter[Any] = Counter()
        for _, part in counted:
            totals.update(part)
        self.classes = wanted.classes(totals)
        self.rows = sum(lengths)
        self.A = joined(map(dask.delayed(as_matrix), parts), lengths, np.float64, self.columns)
        self.grade = joined(map(dask.delayed(self.classes.grades), labels), lengths, np.uint8)
        self._parts = list(zip(parts, tables, labels, weights, strict=True))
        self._kept: list[list[Any]] = [[] for _ in parts]

    def map[R](self, function: Callable[[Block], R]) -> list[R]:
        tasks = [
            dask.delayed(_map_blocks)(function, part, number)
            for number, part in enumerate(self._whole(rows=True, table=False))
        ]
        return [result for part in dask.compute(*tasks) for result in part]

    def map_labels[R](self, function: Callable[[Block], R]) -> list[R]:
        return list(dask.compute(*map(dask.delayed(function), self._whole(False, False))))

    def labels_alone(self) -> None:
        return None

    def with_columns(self, columns: Any) -> DaskSource:
        raise NotImplementedError("columns are priced in memory only")

    def keep[R](
        self, function: Callable[[Block], tuple[Any, R]], reads_rows: bool = False
    ) -> tuple[int, list[R]]:
        pairs = map(dask.delayed(function, nout=2), self._whole(reads_rows, reads_rows))
        values, results = dask.persist(*zip(*map(tuple, pairs), strict=True))
        found = list(dask.compute(*results))  # an error is raised before anything is kept
        for kept, part in zip(self._kept, values, strict=True):
            kept.append(part)
        return len(self._kept[0]) - 1, found

    def _whole(self, rows: bool, table: bool) -> list[Any]:
        """Each partition as one delayed block, which reads no more than it is asked to hold."""
        block = dask.delayed(partial(_block, self.classes))
        return [
            block(A if rows else None, beside if table else None, y, weight, kept)
            for (A, beside, y, weight), kept in zip(self._parts, self._kept, strict=True)
        ]


def _block(
    classes: Classes, A: Any, table: Any, y: Any, sample_weight: Any, kept: list[Any]
) -> Block:
    check_order(A=A, y=y, sample_weight=sample_weight, table=table)
    if A is not None and A.shape[0] != len(y):
        raise InputError(f"A partition has {A.shape[0]} rows of A, but {len(y)} labels.")
    weight = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    matrix, grade = None if A is None else as_matrix(A), classes.grades(y)
    return Block(matrix, grade, classes, weight, kept, table=check_table(table, len(grade)))


def _map_blocks[R](function: Callable[[Block], R], part: Block, number: int) -> list[R]:
    return [function(block) for block in split(part, number)]
