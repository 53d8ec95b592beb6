"""COIN-OR's CBC and its simplex solver CLP, through cylp."""

import time
from typing import Any

import cylp
import numpy as np
from cylp.cy import CyCbcModel, CyClpSimplex

from mclp_solvers.backend import (
    C_INT_MAX,
    FEASIBILITY,
    INTEGRALITY,
    SEARCH_GAP,
    Answer,
    Backend,
    Options,
)
from mclp_solvers.basis import has_basis, statuses
from mclp_solvers.program import LinearProgram, SetupError, Start, Status

DEFAULTS = {
    "logLevel": 0,
    "primalTolerance": FEASIBILITY,
    "dualTolerance": FEASIBILITY,
    "integerTolerance": INTEGRALITY,
    "allowableGap": SEARCH_GAP,
    "allowableFractionGap": SEARCH_GAP,
}
# CLP meets its tolerance in its own scaling, which can leave the program's rows just outside it.
WARM = {"scaling": 0}
STOPPED = "stopped on iterations or time"
STATUS = {
    "optimal": Status.OPTIMAL,
    "primal infeasible": Status.INFEASIBLE,
    "dual infeasible": Status.UNBOUNDED,
    STOPPED: Status.TIME_LIMIT,
    "solution": Status.OPTIMAL,
    "relaxation infeasible": Status.INFEASIBLE,
    "problem proven infeasible": Status.INFEASIBLE,
    "linear relaxation unbounded": Status.UNBOUNDED,
    "stopped on time": Status.TIME_LIMIT,
}
# Basic, at lower, at upper and free. A row's status is that of its negated slack.
COLUMN_BASIS, ROW_BASIS = np.array([[1, 3, 2, 0], [1, 2, 3, 0]], dtype=np.int32)
ENTRIES_A_SECOND = 2e7  # a cautious guess at how fast simplex iterations sweep the matrix
MIN_ITERATIONS = 50  # each restart factorises the basis, which fewer would not repay
FOR_EVER_SECONDS = 1e9  # CBC takes no infinite limit


class Cbc(Backend):
    """COIN-OR: CLP's simplex, and CBC's branch and cut."""

    warm_start = True
    in_process = True

    def version(self) -> str:
        return f"cylp {cylp.__version__}"

    def solve(
        self, program: LinearProgram, options: Options, time_limit: float, start: Start | None
    ) -> Answer:
        began = time.perf_counter()
        for key, value in options.items():
            if not (hasattr(CyClpSimplex, key) or hasattr(CyCbcModel, key)):
                raise SetupError(f"CBC does not take the option {key}={value!r}.")
        settings = DEFAULTS | (WARM if has_basis(start) else {}) | dict(options)
        simplex = _load(program)
        _configure(simplex, settings)
        transfer_time = time.perf_counter() - began

        bound = row_duals = None
        if program.is_mip:
            simplex.copyInIntegerInformation(program.integer.astype(np.uint8))
            search = simplex.getCbcModel()
            seconds = np.clip(time_limit - transfer_time, 0.0, FOR_EVER_SECONDS)
            _configure(search, settings | {"maximumSeconds": seconds})
            search.solve()
            message, x = search.status, search.primalColumnSolution
            bound, iterations = search.bestPossibleObjValue, search.nodeCount
        else:
            message, iterations = _iterate(simplex, program, began + time_limit, start)
            x = np.array(simplex.primalColumnSolution)
            row_duals = np.array(simplex.CLP_dualConstraintSolution())
        status = STATUS.get(message, Status.ERROR)
        return Answer(status, message, x, row_duals, bound, iterations, transfer_time)


def _load(program: LinearProgram) -> CyClpSimplex:
    matrix = program.matrix
    rows, columns = matrix.shape
    simplex = CyClpSimplex()
    simplex.logLevel = 0
    lower, upper, row_lower, row_upper = (
        bounds.clip(-simplex.getCoinInfinity(), simplex.getCoinInfinity())
        for bounds in (program.lower, program.upper, program.row_lower, program.row_upper)
    )
    empty = np.zeros(rows + 1, dtype=np.int32)
    simplex.addConstraints(rows, row_lower, row_upper, empty, empty, np.zeros(1))
    starts, indices = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
    data = np.ascontiguousarray(matrix.data)
    simplex.addVariables(columns, lower, upper, program.cost, starts, indices, data)
    return simplex


def _configure(solver: Any, settings: Options) -> None:
    for key, value in settings.items():
        if hasattr(type(solver), key):
            try:
                setattr(solver, key, value)
            except AttributeError, TypeError, ValueError, OverflowError:
                raise SetupError(f"CBC does not take the option {key}={value!r}.") from None


def _iterate(
    simplex: CyClpSimplex, program: LinearProgram, deadline: float, start: Start | None
) -> tuple[str, int]:
    """Run the simplex in bounded numbers of iterations, as cylp gives it no clock.

    ``initialSolve`` is not used: it takes over Ctrl-C for the whole process.
    """
    if start is not None:
        columns, rows = statuses(program, start)
        simplex.setBasisStatus(COLUMN_BASIS[columns], ROW_BASIS[rows])
    iterations = 0
    # From cold the primal method is quicker. The dual then clears what its perturbation leaves.
    for method in [simplex.dual] if start else [simplex.primal, simplex.dual]:
        message = STOPPED
        while message == STOPPED and (seconds := deadline - time.perf_counter()) > 0:
            budget = seconds * ENTRIES_A_SECOND / program.matrix.nnz
            simplex.maxNumIteration = int(np.clip(budget, MIN_ITERATIONS, C_INT_MAX))
            message = method()
            iterations += simplex.iteration
    return message, iterations
