"""Sums and products that work alike on dense and sparse rows."""

from functools import cached_property, reduce
from operator import add, matmul
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mclp.solving.threads import threads
from mclp_formulations.data import Vector

Mask = NDArray[np.bool_]
Index = NDArray[np.intp]

# Up to here, a dense product for each group beats setting up a sparse one.
_FEW_GROUPS, _FEW_CELLS = 6, 150_000
_THREAD_FLOPS, _MOST_PAIRS_OF_PARTS = 40_000_000, 4


def dense(matrix: Any) -> Vector:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def centred(A: Any, centre: Vector) -> Any:
    """Sparse rows stay sparse: their centre is zero but in columns that are full."""
    if not sparse.issparse(A):
        return A - centre
    if not centre.any():
        return A
    return A - sparse.csr_array(np.ones((A.shape[0], 1))) @ sparse.csr_array(centre[None])


def scale_rows(Z: Any, factor: Vector) -> Any:
    if sparse.issparse(Z):
        return sparse.diags_array(factor) @ Z
    return np.einsum("ij,i->ij", Z, factor)


def lengths(columns: Vector) -> Vector:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def sum_by(group: NDArray[np.integer], values: Vector, count: int) -> Vector:
    return np.bincount(group, values, count).astype(np.float64, copy=False)


def gram(Z: Any, weight: Vector) -> Vector:
    """``Z' diag(weight) Z``, in the precision of ``Z``."""
    if sparse.issparse(Z):
        return (Z.T @ scale_rows(Z, weight)).toarray()
    root = np.sqrt(weight).astype(Z.dtype, copy=False)

    def part(rows: slice) -> Vector:
        scaled = Z[rows] * root[rows, None]
        return np.dot(scaled.T, scaled)

    length = max(_THREAD_FLOPS // Z.shape[1] ** 2, 2 * Z.shape[1])
    if len(Z) < 2 * length:
        return part(slice(None))
    parts = 2 * min(len(Z) // (2 * length), _MOST_PAIRS_OF_PARTS)
    edges = np.linspace(0, len(Z), parts + 1).astype(int)
    return reduce(add, threads.map(part, list(map(slice, edges[:-1], edges[1:], strict=True))))


class Groups:
    """Sums within groups of entries. Each has a ``row`` of a matrix: by default its own."""

    def __init__(self, group: NDArray[np.integer], count: int, row: Index | None = None) -> None:
        self.group, self.count, self.row = group, count, row

    @cached_property
    def _members(self) -> Vector:
        return (self.group == np.arange(self.count)[:, None]).astype(np.float64)

    @cached_property
    def _one_a_column(self) -> sparse.csc_array:
        columns = np.arange(len(self.group) + 1, dtype=np.int32)
        cells = np.empty(len(self.group)), self.group.astype(np.int32), columns
        return sparse.csc_array(cells, (self.count, len(self.group)))

    def sums(self, values: Vector) -> Vector:
        if self.count > _FEW_GROUPS:
            return sum_by(self.group, values, self.count)
        return np.dot(self._members, values)

    def row_sums(self, matrix: Any, weight: Vector) -> Vector:
        """For each group, the weighted sum of its entries' rows.

        A sparse product reads each row once, but copies a matrix that is not stored by rows. BLAS
        reads it once for each group, and is slower on so thin a product than on its rows in turn.
        """
        height, few = matrix.shape[0], self.count <= _FEW_GROUPS
        by_rows = not sparse.issparse(matrix) and matrix.flags.c_contiguous
        if self.row is None and ((by_rows and matrix.size > _FEW_CELLS) or not few):
            self._one_a_column.data = weight
            return dense(self._one_a_column @ matrix)
        if not few:
            return dense(
                sparse.coo_array((weight, (self.group, self.row)), (self.count, height)) @ matrix
            )
        if self.row is None:
            shares = self._members * weight
        else:
            shares = sum_by(self.group * height + self.row, weight, self.count * height)
        # Only ``dot`` lets other threads run, but it would copy a strided block.
        times: Any = np.dot if not sparse.issparse(matrix) and matrix.flags.forc else matmul
        return np.array([times(share, matrix) for share in shares.reshape(self.count, height)])


def renumbered(index: Index, count: int) -> tuple[Index, Index]:
    """``np.unique(index, return_inverse=True)`` for values below ``count``, without a sort."""
    used = np.zeros(count, dtype=bool)
    used[index] = True
    return np.flatnonzero(used), (used.cumsum() - 1)[index]
