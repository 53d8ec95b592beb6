"""GLPK, through swiglpk.

GLPK aborts the whole process on an option out of range, and on its own assertions when a basis
holds entries of wildly different sizes. So it always runs in a worker.
"""

import ctypes
import math
import time
from typing import Any

import numpy as np
import swiglpk as glpk

from mclp_solvers.backend import (
    C_INT_MAX,
    FEASIBILITY,
    INTEGRALITY,
    SEARCH_GAP,
    Answer,
    Backend,
    Options,
)
from mclp_solvers.basis import repaired, statuses
from mclp_solvers.program import LinearProgram, SetupError, Start, Status, Vector

DEFAULTS = {
    "msg_lev": glpk.GLP_MSG_OFF,
    "tol_bnd": FEASIBILITY,
    "tol_dj": FEASIBILITY,
    "tol_int": INTEGRALITY,
    "tol_obj": SEARCH_GAP,
}
STATUS = {
    glpk.GLP_OPT: Status.OPTIMAL,
    glpk.GLP_NOFEAS: Status.INFEASIBLE,
    glpk.GLP_UNBND: Status.UNBOUNDED,
    glpk.GLP_INFEAS: Status.UNBOUNDED,  # the dual method found no dual feasible point
}
RETURN_CODE = {
    glpk.GLP_ETMLIM: Status.TIME_LIMIT,
    glpk.GLP_ENOPFS: Status.INFEASIBLE,
    glpk.GLP_ENODFS: Status.UNBOUNDED,
}
BASIS = np.array([glpk.GLP_BS, glpk.GLP_NL, glpk.GLP_NU, glpk.GLP_NF])
# GLPK can cycle for ever. A sound solve takes a few iterations for each row and column.
SPARE_ITERATIONS, ITERATIONS_A_LINE = 1000, 20
MAX_GROWTH = 1e10  # a basis that magnifies a vector more leaves too few digits to pivot on


class Glpk(Backend):
    """GLPK: simplex, and branch and cut."""

    warm_start = True

    def version(self) -> str:
        return glpk.glp_version()

    def solve(
        self, program: LinearProgram, options: Options, time_limit: float, start: Start | None
    ) -> Answer:
        began = time.perf_counter()
        rows, columns = program.matrix.shape
        patience = {"it_lim": SPARE_ITERATIONS + ITERATIONS_A_LINE * (rows + columns)}
        simplex, search = _parameters(DEFAULTS | patience | dict(options))
        glpk.glp_term_out(glpk.GLP_OFF)
        problem = glpk.glp_create_prob()
        try:
            _load(problem, program)
            if start is None or program.is_mip or not _warm_start(problem, program, start):
                glpk.glp_scale_prob(problem, glpk.GLP_SF_EQ | glpk.GLP_SF_2N)
                glpk.glp_adv_basis(problem, 0)
            transfer_time = time.perf_counter() - began

            simplex.tm_lim = _milliseconds(time_limit - transfer_time)
            status, message = _outcome(
                glpk.glp_simplex(problem, simplex), glpk.glp_get_status(problem)
            )
            x = row_duals = bound = None
            if status in (Status.OPTIMAL, Status.TIME_LIMIT) and not program.is_mip:
                x = _read(glpk.glp_get_col_prim, problem, columns)
                row_duals = _read(glpk.glp_get_row_dual, problem, rows)
            elif status == Status.OPTIMAL:
                bound = glpk.glp_get_obj_val(problem)  # only a C callback sees the search's bound
                search.tm_lim = _milliseconds(began + time_limit - time.perf_counter())
                code = glpk.glp_intopt(problem, search)
                status, message = _outcome(code, glpk.glp_mip_status(problem))
                if glpk.glp_mip_status(problem) in (glpk.GLP_OPT, glpk.GLP_FEAS):
                    x = _read(glpk.glp_mip_col_val, problem, columns)
                if status == Status.OPTIMAL:
                    # An exhausted tree proves its best, up to any slack in pruning that was asked.
                    best = glpk.glp_mip_obj_val(problem)
                    bound = best - options.get("tol_obj", 0.0) * (1 + abs(best))
            iterations = glpk.glp_get_it_cnt(problem)
            return Answer(status, message, x, row_duals, bound, iterations, transfer_time)
        finally:
            glpk.glp_delete_prob(problem)


def _parameters(settings: Options) -> tuple[Any, Any]:
    """The parameters of the simplex and of the search, each with the settings that it knows."""
    simplex, search = glpk.glp_smcp(), glpk.glp_iocp()
    glpk.glp_init_smcp(simplex)
    glpk.glp_init_iocp(search)
    for key, value in settings.items():
        takers = [group for group in (simplex, search) if hasattr(group, key)]
        refusal = SetupError(f"GLPK does not take the option {key}={value!r}.")
        if not takers:
            raise refusal
        try:
            for group in takers:
                setattr(group, key, getattr(glpk, value) if isinstance(value, str) else value)
        except AttributeError, TypeError, OverflowError:
            raise refusal from None
    return simplex, search


def _load(problem: Any, program: LinearProgram) -> None:
    rows, columns = program.matrix.shape
    glpk.glp_add_rows(problem, rows)
    glpk.glp_add_cols(problem, columns)
    _set_bounds(glpk.glp_set_row_bnds, problem, program.row_lower, program.row_upper)
    _set_bounds(glpk.glp_set_col_bnds, problem, program.lower, program.upper)
    for j in np.flatnonzero(program.cost).tolist():
        glpk.glp_set_obj_coef(problem, j + 1, program.cost[j])
    for j in np.flatnonzero(program.integer).tolist():
        glpk.glp_set_col_kind(problem, j + 1, glpk.GLP_IV)
    matrix = program.matrix
    column_of = np.repeat(np.arange(columns), np.diff(matrix.indptr))
    glpk.glp_load_matrix(
        problem,
        matrix.nnz,
        _one_based(glpk.intArray, (matrix.indices + 1).astype(np.intc)),
        _one_based(glpk.intArray, (column_of + 1).astype(np.intc)),
        _one_based(glpk.doubleArray, np.ascontiguousarray(matrix.data)),
    )


def _one_based(kind: Any, values: np.ndarray) -> Any:
    """A C array, filled in one copy. swiglpk's own converters return freed memory."""
    array = kind(len(values) + 1)
    ctypes.memmove(int(array.this) + values.itemsize, values.ctypes.data, values.nbytes)
    return array


def _set_bounds(setter: Any, problem: Any, lower: Vector, upper: Vector) -> None:
    kinds = np.array([glpk.GLP_FR, glpk.GLP_LO, glpk.GLP_UP, glpk.GLP_DB, glpk.GLP_FX])
    kind = kinds[np.isfinite(lower) + 2 * np.isfinite(upper) + (lower == upper)]
    for k, bounds in enumerate(zip(kind.tolist(), lower.tolist(), upper.tolist(), strict=True), 1):
        setter(problem, k, *bounds)


def _warm_start(problem: Any, program: LinearProgram, start: Start) -> bool:
    """Install the basis, mended if it is singular. False if it still is."""

    def install(guess: Start) -> bool:
        setters = glpk.glp_set_col_stat, glpk.glp_set_row_stat
        for setter, status in zip(setters, statuses(program, guess), strict=True):
            for k, value in enumerate(BASIS[status].tolist(), 1):
                setter(problem, k, value)
        return glpk.glp_factorize(problem) == 0 and _is_well_conditioned(problem)

    return install(start) or install(repaired(program, start))


def _is_well_conditioned(problem: Any) -> bool:
    """GLPK factorises a basis that is singular but for rounding, and then fails or cycles."""
    rows = glpk.glp_get_num_rows(problem)
    probe = _one_based(glpk.doubleArray, np.sin(np.arange(1.0, rows + 1) ** 2))
    glpk.glp_ftran(problem, probe)
    return all(abs(probe[i]) < MAX_GROWTH for i in range(1, rows + 1))


def _milliseconds(seconds: float) -> int:
    return math.ceil(min(max(1000 * seconds, 1), C_INT_MAX))


def _outcome(code: int, state: int) -> tuple[Status, str]:
    status = RETURN_CODE.get(code) if code else STATUS.get(state)
    if status is None:
        return Status.ERROR, f"GLPK stopped with return code {code} and solution status {state}"
    return status, status.replace("_", " ")


def _read(getter: Any, problem: Any, count: int) -> Vector:
    return np.array([getter(problem, k) for k in range(1, count + 1)])
