"""Centring and scaling a compiled model, since solvers' tolerances are absolute."""

import numpy as np

from mclp.solving.arrays import Index, Mask
from mclp.solving.core.entries import Entries
from mclp_formulations.data import Vector
from mclp_formulations.hinges import Cells

# Far from the origin, centre . X dwarfs b in its rows, yet b has to hold to full precision. So
# scaling never makes its entry smaller than one part in this many.
_BOUNDARY_RANGE = 1e3


def centre_boundary(lp: Entries, centre: Vector, b: slice) -> None:
    """Replace each ``b``, which must be a free column, by ``t_b + centre . X``."""
    lp.cost[: len(centre)] += lp.cost[b].sum() * centre
    moved = np.flatnonzero(centre)

    def further(row: Index, column: Index, value: Vector) -> Cells:
        with_b = _within(column, b)
        rows, values = row[with_b], np.outer(value[with_b], centre[moved]).ravel()
        return rows.repeat(len(moved)), np.tile(moved, len(rows)), values

    if _within(lp.column, b).any():
        lp.add(*further(lp.row, lp.column, lp.value))
        lp.sum_repeats()
    if lp.hessian is not None and _within(lp.hessian[1], b).any():
        lp.add_hessian(*further(*lp.hessian))
        row, column, value = lp.hessian
        column, row, value = further(column, row, value)
        lp.add_hessian(row, column, value)


def _within(column: Index, span: slice) -> Mask:
    return (span.start <= column) & (column < span.stop)


def infer_units(unit: Vector, lp: Entries) -> None:
    """Give each variable whose unit is NaN the one at which it balances a row's known terms."""
    row, column, size = lp.row, lp.column, np.abs(lp.value)
    while True:
        known = ~np.isnan(unit[column])
        row_size = np.zeros(len(lp.row_lower))
        np.maximum.at(row_size, row[known], size[known] * unit[column[known]])
        found = ~known & (row_size[row] > 0) & (size > 0)
        if not found.any():
            unit[np.isnan(unit)] = 1.0
            return
        np.fmin.at(unit, column[found], row_size[row[found]] / size[found])


def rescale(
    lp: Entries, unit: Vector, b: slice, whole: bool, other_cost: float
) -> tuple[Vector, float]:
    """Put the columns in their units, and return the units then chosen for the rows and cost.

    ``other_cost`` is the size of a part of the objective that the program does not hold.
    """
    value, cost = lp.value * unit[lp.column], lp.cost * unit
    row_unit, cost_unit = np.zeros(len(lp.row_lower)), float(np.abs(cost).max(initial=other_cost))
    if lp.hessian is not None:
        row, column, curved = lp.hessian
        curved = curved * unit[row] * unit[column]
        cost_unit = max(cost_unit, np.abs(curved).max())
        lp.hessian = row, column, curved / cost_unit
    cost_unit = cost_unit or 1.0
    np.maximum.at(row_unit, lp.row, np.abs(value))
    row_unit[row_unit == 0] = 1.0
    with_b = _within(lp.column, b)
    np.minimum.at(row_unit, lp.row[with_b], _BOUNDARY_RANGE * np.abs(value[with_b]))
    if whole:  # its totals hold n weights of about 1/n, which must stay clear of a solver's zero
        row_unit /= np.sqrt(np.bincount(lp.row, minlength=len(row_unit)).clip(1))
    lp.value, lp.cost, lp.offset = value / row_unit[lp.row], cost / cost_unit, lp.offset / cost_unit
    lp.row_lower, lp.row_upper = lp.row_lower / row_unit, lp.row_upper / row_unit
    lp.lower, lp.upper = lp.lower / unit, lp.upper / unit
    return row_unit, cost_unit
