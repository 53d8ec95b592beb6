"""Programs derived from another: to rescale it, price its rows, or tell why it has no optimum."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mclp_solvers.program import LinearProgram, Vector

SWEEPS = 8  # the factors are rounded to powers of two, which more sweeps seldom change


@dataclass(frozen=True)
class Scaling:
    """Powers of two, so that scaling rounds nothing. The original ``x`` is ``columns * x``."""

    rows: Vector
    columns: Vector
    cost: float

    @classmethod
    def of(cls, program: LinearProgram, deadline: float = math.inf) -> Scaling:
        """Bring the entries near 1 in geometric mean (Curtis and Reid, by alternating sweeps).

        Any factors are valid, so the sweeps end at ``deadline``, a reading of ``time.monotonic``.
        """
        entries = program.matrix.tocoo()
        (i, j), logs = entries.coords, np.log2(np.abs(entries.data))
        m, n = entries.shape
        in_row, in_column = np.bincount(i, minlength=m).clip(1), np.bincount(j, minlength=n).clip(1)
        rows, columns = np.zeros(m), np.zeros(n)
        for _ in range(SWEEPS):
            if time.monotonic() >= deadline:
                break
            rows = -np.bincount(i, logs + columns[j], m) / in_row
            columns = -np.bincount(j, logs + rows[i], n) / in_column * ~program.integer
        costs = np.log2(np.abs(program.cost[program.cost != 0])) + columns[program.cost != 0]
        cost = -costs.mean() if costs.size else 0.0
        return cls(np.exp2(rows.round()), np.exp2(columns.round()), 2.0 ** round(cost))

    def apply(self, program: LinearProgram) -> LinearProgram:
        matrix = program.matrix.copy()
        matrix.data *= self.rows[matrix.indices] * self.columns.repeat(np.diff(matrix.indptr))
        hessian, units = program.hessian, sparse.diags_array(self.columns, format="csc")
        return LinearProgram(
            program.cost * self.columns * self.cost,
            matrix,
            program.row_lower * self.rows,
            program.row_upper * self.rows,
            program.lower / self.columns,
            program.upper / self.columns,
            program.integer,
            hessian=None if hessian is None else self.cost * units @ hessian @ units,
        )


def elastic(program: LinearProgram) -> LinearProgram:
    """Minimise the total violation of the rows, in further columns after the program's own."""
    m, n = program.matrix.shape
    identity = sparse.eye_array(m, format="csc")
    return LinearProgram(
        np.r_[np.zeros(n), np.ones(2 * m)],
        sparse.hstack([program.matrix, identity, -identity], format="csc"),
        program.row_lower,
        program.row_upper,
        np.r_[program.lower, np.zeros(2 * m)],
        np.r_[program.upper, np.full(2 * m, np.inf)],
        np.zeros(n + 2 * m, dtype=bool),
    )


def rays(program: LinearProgram) -> LinearProgram:
    """Minimise the cost over the directions, within the unit box, that no bound ever stops.

    A quadratic term stops every direction that changes its gradient.
    """
    if program.hessian is not None:
        curved = program.hessian.tocsr()[np.flatnonzero(program.hessian.diagonal())]
        curved = sparse.diags_array(1 / abs(curved).max(axis=1).toarray()) @ curved
        zero = np.zeros(curved.shape[0])
        program = replace(
            program,
            matrix=sparse.vstack([program.matrix, curved], format="csc"),
            row_lower=np.r_[program.row_lower, zero],
            row_upper=np.r_[program.row_upper, zero],
            hessian=None,
        )
    return replace(
        program,
        row_lower=np.where(np.isinf(program.row_lower), -np.inf, 0.0),
        row_upper=np.where(np.isinf(program.row_upper), np.inf, 0.0),
        lower=np.where(np.isinf(program.lower), -1.0, 0.0),
        upper=np.where(np.isinf(program.upper), 1.0, 0.0),
        integer=np.zeros_like(program.integer),
    )


def dual(program: LinearProgram) -> tuple[LinearProgram, sparse.csc_array]:
    """The dual of an LP, and the matrix that takes its optimum to the LP's row duals.

    It has a column for each finite limit of a row or column, and one for both if they are equal.
    """
    m, n = program.matrix.shape
    lower, upper = np.r_[program.row_lower, program.lower], np.r_[program.row_upper, program.upper]
    below, above = np.isfinite(lower), np.isfinite(upper) & (lower != upper)
    owner = sparse.eye_array(m + n, format="csc")[:, np.r_[below.nonzero()[0], above.nonzero()[0]]]
    prices = LinearProgram(
        -np.r_[lower[below], upper[above]],
        sparse.csc_array(sparse.hstack([program.matrix.T, sparse.eye_array(n)]) @ owner),
        program.cost,
        program.cost,
        np.r_[np.where(lower == upper, -np.inf, 0.0)[below], np.full(above.sum(), -np.inf)],
        np.r_[np.full(below.sum(), np.inf), np.zeros(above.sum())],
        np.zeros(owner.shape[1], dtype=bool),
    )
    return prices, owner[:m]


def integers_fixed(program: LinearProgram, x: Vector) -> LinearProgram:
    """What is left once the integer columns take their values in ``x``."""
    return replace(
        program,
        lower=np.where(program.integer, x, program.lower),
        upper=np.where(program.integer, x, program.upper),
        integer=np.zeros_like(program.integer),
    )
