"""The core LP in the form that the interior-point pilot works on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from mclp.solving.arrays import Index, Mask, dense, sum_by
from mclp.solving.core.compiled import Core
from mclp_formulations.data import Vector

_DENSE_CELLS = 60_000  # below this, SciPy's sparse formats cost more than they save


@dataclass(frozen=True)
class StandardForm:
    """``minimise cost_x . x + x H x / 2 + cost_v . v`` with ``C x + V v = rhs``, ``v >= 0``.

    ``x`` is free, and begins with the plane. The first rows read ``subtotal = 0``, and the pilot
    adds each one's hinges. The ``C_joint`` rows stay in the Newton system. The ``C_single`` rows,
    such as the penalty's, touch only the plane and slacks of their own, and are eliminated.
    """

    C_joint: Vector
    V_joint: Vector
    C_single: Any
    V: Any
    V_single_squared: Any
    rhs: Vector
    cost_x: Vector
    cost_v: Vector
    H: Vector | None
    subtotal: slice
    hard: Mask
    penalised: bool
    x_columns: Index
    v_columns: Index
    core_rows: Index

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.hard), len(self.cost_x), len(self.rhs), len(self.cost_v)

    def over(self, on: Mask) -> StandardForm:
        """With only these entries of the plane, and the others at zero."""
        kept = np.delete(np.arange(len(self.cost_x)), np.flatnonzero(~on))
        fewer = len(self.cost_x) - len(kept)
        return replace(
            self,
            C_joint=self.C_joint[:, kept],
            C_single=self.C_single[:, on],
            cost_x=self.cost_x[kept],
            H=None if self.H is None else self.H[np.ix_(kept, kept)],
            subtotal=slice(self.subtotal.start - fewer, self.subtotal.stop - fewer),
            x_columns=self.x_columns[kept],
        )

    def core_point(self, x: Vector, v: Vector) -> Vector:
        point = np.empty(len(self.x_columns) + len(self.v_columns))
        point[self.x_columns], point[self.v_columns] = x, v[: len(self.v_columns)]
        return point

    def core_duals(self, y: Vector, rows: int) -> Vector:
        """The duals of the core's own rows, where a two-sided row has one for each side."""
        return sum_by(self.core_rows, y, rows + 1)[:rows]


def standard_form(core: Core) -> StandardForm:
    lp, layout = core.program, core.layout
    rows, columns = lp.matrix.shape
    lower, upper = lp.lower, lp.upper
    is_v = (lower == 0) & (upper == np.inf) & (np.arange(columns) >= layout.subtotal.stop)
    if lp.hessian is not None:
        is_v &= np.diff(lp.hessian.indptr) == 0
    x_columns, v_columns = np.flatnonzero(~is_v), np.flatnonzero(is_v)

    # Every other bound is one more row, and every finite side of a row is an equation.
    bounded = np.flatnonzero(~is_v & (np.isfinite(lower) | np.isfinite(upper)))
    subtotals, zero = np.arange(columns)[layout.subtotal], np.zeros(layout.subtotals)
    unit_rows = np.concatenate([subtotals, bounded])
    low = np.concatenate([lp.row_lower, zero, lower[bounded]])
    high = np.concatenate([lp.row_upper, zero, upper[bounded]])
    first, equal = rows + np.arange(layout.subtotals), np.flatnonzero(low == high)
    equal = np.concatenate([first, equal[(equal < rows) | (equal > first[-1])]])
    above, below = (np.flatnonzero(np.isfinite(side) & (low != high)) for side in (low, high))
    origin = np.concatenate([equal, above, below])
    rhs = np.concatenate([low[equal], low[above], high[below]])
    signs = np.repeat([-1.0, 1.0], [len(above), len(below)])

    if rows * columns <= _DENSE_CELLS:
        matrix = np.vstack([lp.matrix.toarray(), np.arange(columns) == unit_rows[:, None]])[origin]
        slacks = np.vstack([np.zeros((len(equal), len(signs))), np.diag(signs)])
        V = np.hstack([matrix[:, v_columns], slacks])
    else:
        identity = sparse.eye_array(columns, format="csr")[unit_rows]
        matrix = sparse.vstack([lp.matrix, identity], format="csr")[origin]
        slacks = sparse.diags_array(signs, offsets=-len(equal), shape=(len(origin), len(signs)))
        V = sparse.hstack([matrix[:, v_columns], slacks], format="csr")
    C = matrix[:, x_columns]

    uses = (V != 0).astype(float)
    shared = uses @ (uses.sum(axis=0) > 1) + abs(C[:, layout.size :]).sum(axis=1)
    single = (uses.sum(axis=1) > 0) & (shared == 0)
    joint, single = np.flatnonzero(~single), np.flatnonzero(single)
    order = np.concatenate([joint, single])
    return StandardForm(
        C_joint=dense(C[joint]),
        V_joint=dense(V[joint]),
        C_single=C[single][:, layout.t],
        V=V[order],
        V_single_squared=V[single] * V[single],
        rhs=rhs[order],
        cost_x=lp.cost[x_columns],
        cost_v=np.concatenate([lp.cost[v_columns], np.zeros(len(signs))]),
        H=None if lp.hessian is None else _dense_part(lp.hessian, x_columns),
        subtotal=layout.subtotal,
        penalised=core.penalised,
        hard=core.subtotals.hard,
        x_columns=x_columns,
        v_columns=v_columns,
        core_rows=np.minimum(origin[order], rows),
    )


def _dense_part(hessian: sparse.csc_array, columns: Index) -> Vector:
    """It has no entry outside these columns."""
    cells, H = hessian.tocoo(), np.zeros((len(columns),) * 2)
    H[columns.searchsorted(cells.row), columns.searchsorted(cells.col)] = cells.data
    return H
