"""Rows held by Dask. The passes are the same functions of a block as in memory."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import dask
import numpy as np

from mclp.errors import InputError
from mclp.labels import check_order, choose_positive
from mclp.partitions import count_labels, joined, partitions, partitions_beside, whole_rows
from mclp.solving.blocks import Block, as_matrix, column_names, split
from mclp.solving.limits import check_columns

R = TypeVar("R")


class DaskSource:
    in_memory = False

    def __init__(self, A: Any, y: Any, positive: Any, sample_weight: Any) -> None:
        self.names, A = column_names(A), whole_rows(A)
        self.columns = len(self.names) if self.names else A.shape[1]
        check_columns(self.columns, sparse=False)
        parts, labels = partitions(A), partitions_beside(A, y)
        weights = partitions_beside(A, sample_weight)
        self._parts = list(zip(parts, labels, weights, strict=True))

        counted = dask.compute(*map(dask.delayed(count_labels), labels, weights))
        lengths = [length for length, _ in counted]
        totals: Counter[Any] = Counter()
        for _, part in counted:
            totals.update(part)
        positive = choose_positive(totals, positive)
        self.labels = positive, next(label for label in totals if label != positive)
        self.rows = sum(lengths)
        self.A = joined(map(dask.delayed(as_matrix), parts), lengths, np.float64, self.columns)
        self.y = joined((dask.delayed(_signs)(y, positive) for y in labels), lengths, np.float64)

    def map(self, function: Callable[[Block], R]) -> list[R]:
        tasks = [
            dask.delayed(_map_part)(function, *part, self.labels[0], number)
            for number, part in enumerate(self._parts)
        ]
        return [result for part in dask.compute(*tasks) for result in part]


def _signs(y: Any, positive: Any) -> Any:
    return np.where(np.asarray(y) == positive, -1.0, 1.0)


def _map_part(
    function: Callable[[Block], R], A: Any, y: Any, sample_weight: Any, positive: Any, number: int
) -> list[R]:
    check_order(A=A, y=y, sample_weight=sample_weight)
    if A.shape[0] != len(y):
        raise InputError(f"Partition {number} has {A.shape[0]} rows of A, but {len(y)} labels.")
    weight = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    return [function(b) for b in split(as_matrix(A), np.asarray(y) != positive, weight, number)]
