"""What ties a total to the rows, in both of its forms.

A *hinge* is one sample at one gap. Its overlap is ``max(0, gap + shift - y_i (A_i X - b))``.

                 as_pyomo, in a whole model                 as_matrices, in a reduced one
    hinge        y (A X - b) = gap + shift - alpha + beta   Z t + alpha >= gap
    overlap      overlap = sum omega alpha                  subtotal >= sum omega alpha
    distance     distance = sum omega beta                  distance = overlap - sum omega r
    squares      sum omega alpha^2                          the same, on a Hessian's diagonal

``t`` is the plane and the shifts, and ``r = gap - Z t``. On the right ``beta`` is the hinge's
slack, and a total is a sum of *subtotals*, which share no hinge.
"""

from typing import Any

import numpy as np
import pyomo.core as pyo
from numpy.typing import NDArray
from pyomo.common.modeling import unique_component_name
from scipy import sparse

from mclp_formulations.data import Data, Vector
from mclp_formulations.model import Definition, Model
from mclp_formulations.terms import dot

DEFINITIONS = "declared_totals"

Cells = tuple[NDArray[np.intp], NDArray[np.intp], Vector]  # rows, columns and values


def as_pyomo(model: Model, data: Data, total: Definition) -> None:
    """Totals at the same gaps and shift share their ``alpha`` and ``beta``."""
    key = total.gaps, total.shift.name
    if key not in model.declared.hinges:
        block, parent = pyo.Block(concrete=True), definitions(model)
        parent.add_component(unique_component_name(parent, f"{total.name}_rows"), block)
        _declare_hinges(block, model, data, total.gaps, total.shift)
    block = model.declared.hinges[key]
    omega = weight_by_hinge(total)

    model.overlap_total[total.name] = total.overlap == dot(omega, block.alpha.values())
    model.distance_total[total.name] = total.distance == dot(omega, block.beta.values())
    rows = model.overlap_total[total.name], model.distance_total[total.name]
    model.declared.defining += [(row, row.expr) for row in rows]
    for i in np.flatnonzero(omega).tolist() if total.hard else ():
        block.alpha[i].setub(0)
        model.declared.held_at_zero.append(block.alpha[i])


def squares_as_pyomo(model: Model, total: Definition, two_sided: bool) -> Any:
    block = model.declared.hinges[total.gaps, total.shift.name]
    omega = weight_by_hinge(total).tolist()
    sides = [block.alpha, block.beta] if two_sided else [block.alpha]
    return sum(weight * side[i] ** 2 for side in sides for i, weight in enumerate(omega) if weight)


def as_matrices(
    Z: Any, gap: Vector, omega: Vector, subtotal: NDArray[np.intp], subtotals: int, alpha: int
) -> tuple[Cells, Vector]:
    """A row for each subtotal and then for each hinge, with their lower bounds.

    The columns are ``t``, then the subtotals, and from column ``alpha`` on, each hinge's overlap.
    """
    hinges, each = np.arange(len(gap)), np.arange(subtotals)
    if sparse.issparse(Z):
        row, column, value = sparse.find(Z)
    else:
        row, column = Z.nonzero()
        value = Z[row, column]
    cells = (
        np.concatenate([each, subtotal, subtotals + row, subtotals + hinges]),
        np.concatenate([Z.shape[1] + each, alpha + hinges, column, alpha + hinges]),
        np.concatenate([np.ones(subtotals), -omega, value, np.ones(len(gap))]),
    )
    return cells, np.concatenate([np.zeros(subtotals), gap])


def sum_as_row(members: Vector, Z_sums: Vector, gap_sums: Vector) -> tuple[Vector, float]:
    """A total's distance as ``row @ (t, subtotals) - constant``; with sums of zero, its overlap.

    ``members`` marks its subtotals. The sums are each subtotal's, of ``omega Z`` and ``omega gap``.
    """
    return np.concatenate([members @ Z_sums, members]), float(members @ gap_sums)


def declare_shared(model: Model, data: Data) -> None:
    """The hinges of the class totals, under the names that formulations know."""
    _declare_hinges(model, model, data, data.gaps, model.shift)
    model.overlap_total, model.distance_total = pyo.Constraint(pyo.Any), pyo.Constraint(pyo.Any)


def definitions(model: Model) -> pyo.Block:
    """The block of every further total. Its constraints define, and demand nothing."""
    if model.component(DEFINITIONS) is None:
        model.add_component(DEFINITIONS, pyo.Block(concrete=True))
    return model.component(DEFINITIONS)


def weight_by_hinge(total: Definition) -> Vector:
    return np.tile(total.omega.by_row(), len(total.gaps)) / len(total.gaps)


def _declare_hinges(
    block: pyo.Block, model: Model, data: Data, gaps: tuple[float, ...], shift: Any
) -> None:
    samples = len(data.rows.y) // len(data.gaps)
    A, y, coef = data.rows.A, data.rows.y.tolist(), list(model.coef.values())
    boundaries = list(model.boundary.values())
    boundary = [boundaries[k] for k in data.rows.boundary[:samples].tolist()]

    block.ROWS = pyo.Set(initialize=range(samples * len(gaps)))
    block.alpha = pyo.Var(block.ROWS, bounds=(0, None), doc="overlap of a row")
    block.beta = pyo.Var(block.ROWS, bounds=(0, None), doc="distance of a row")

    @block.Constraint(block.ROWS)
    def sample(b: pyo.Block, hinge: int) -> Any:
        gap, i = gaps[hinge // samples], hinge % samples
        cells = slice(A.indptr[i], A.indptr[i + 1])
        score = dot(A.data[cells], [coef[j] for j in A.indices[cells]])
        return y[i] * (score - boundary[i]) == gap + shift - b.alpha[hinge] + b.beta[hinge]

    model.declared.hinges[gaps, shift.name] = block
    model.declared.single_rows += [(row, row.expr) for row in block.sample.values()]
