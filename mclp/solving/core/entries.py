"""A program as editable lists of entries. SciPy's formats cost more than a small LP's solve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mclp.solving.arrays import Index, Mask
from mclp_formulations.data import Vector
from mclp_formulations.hinges import Cells
from mclp_solvers import LinearProgram


@dataclass
class Entries:
    row: Index
    column: Index
    value: Vector
    row_lower: Vector
    row_upper: Vector
    cost: Vector
    lower: Vector
    upper: Vector
    integer: Mask
    offset: float
    hessian: Cells | None

    @classmethod
    def of(cls, lp: LinearProgram) -> Entries:
        hessian = None if lp.hessian is None else _cells(lp.hessian)
        bounds = lp.row_lower, lp.row_upper, lp.cost, lp.lower, lp.upper
        return cls(*_cells(lp.matrix), *bounds, lp.integer, lp.offset, hessian)

    def add(self, row: Any, column: Any, value: Any) -> None:
        self.row, self.column = np.append(self.row, row), np.append(self.column, column)
        self.value = np.append(self.value, value)

    def add_hessian(self, row: Index, column: Index, value: Vector) -> None:
        if (old := self.hessian) is not None:
            row, column = np.append(old[0], row), np.append(old[1], column)
            value = np.append(old[2], value)
        self.hessian = row, column, value

    def add_rows(self, cells: Cells, lower: Vector, upper: Vector | float) -> Index:
        """Append rows, which ``cells`` numbers from 0, and return their numbers."""
        first, (row, column, value) = len(self.row_lower), cells
        self.add(first + row, column, value)
        self.row_lower = np.append(self.row_lower, lower)
        self.row_upper = np.append(self.row_upper, np.broadcast_to(upper, len(lower)))
        return first + np.arange(len(lower))

    def bounds_to_rows(self, columns: Index) -> tuple[Index, Index]:
        """Free these columns. Returns those that had a bound, and the rows that now hold it."""
        bounded = columns[np.isfinite(self.lower[columns]) | np.isfinite(self.upper[columns])]
        cells = np.arange(len(bounded)), bounded, np.ones(len(bounded))
        rows = self.add_rows(cells, self.lower[bounded], self.upper[bounded])
        self.lower[bounded], self.upper[bounded] = -np.inf, np.inf
        return bounded, rows

    def add_columns(self, lower: Vector, upper: Vector) -> Index:
        """Append continuous columns with no cost, and return their numbers."""
        self.lower, self.upper = np.append(self.lower, lower), np.append(self.upper, upper)
        self.cost = np.append(self.cost, np.zeros(len(lower)))
        self.integer = np.append(self.integer, np.zeros(len(lower), dtype=bool))
        return np.arange(len(self.cost) - len(lower), len(self.cost))

    def reorder_columns(self, order: Index) -> None:
        """Columns that are left out of the order must have no entries."""
        place = np.zeros(len(self.cost), dtype=np.intp)
        place[order] = np.arange(len(order))
        self.column = place[self.column]
        if self.hessian is not None:
            self.hessian = place[self.hessian[0]], place[self.hessian[1]], self.hessian[2]
        self.cost, self.integer = self.cost[order], self.integer[order]
        self.lower, self.upper = self.lower[order], self.upper[order]

    def sum_repeats(self) -> None:
        self.row, self.column, self.value = sparse.find(self.program().matrix)

    def program(self) -> LinearProgram:
        shape = len(self.row_lower), len(self.cost)
        matrix = sparse.csc_array((self.value, (self.row, self.column)), shape)
        bounds = self.row_lower, self.row_upper, self.lower, self.upper
        hessian = None
        if self.hessian is not None:
            row, column, value = self.hessian
            hessian = sparse.csc_array((value, (row, column)), (len(self.cost),) * 2)
        return LinearProgram(self.cost, matrix, *bounds, self.integer, self.offset, hessian)


def _cells(matrix: sparse.csc_array) -> Cells:
    return matrix.indices, np.arange(matrix.shape[1]).repeat(np.diff(matrix.indptr)), matrix.data
