"""Clarabel, an interior-point solver for linear and convex quadratic programs."""

import time

import clarabel
import numpy as np
from scipy import sparse

from mclp_solvers.backend import Answer, Backend, Options
from mclp_solvers.program import LinearProgram, SetupError, Start, Status

_ACCURACY = 1e-11  # its tolerances are for the whole vector, and the check's for each entry
DEFAULTS = {
    "verbose": False,
    "tol_feas": _ACCURACY,
    "tol_gap_abs": _ACCURACY,
    "tol_gap_rel": _ACCURACY,
    "max_threads": 1,
}
# Where it stalls short of so fine a tolerance, its point may well pass the check.
STATUS = {
    "Solved": Status.OPTIMAL,
    "AlmostSolved": Status.OPTIMAL,
    "InsufficientProgress": Status.OPTIMAL,
    "PrimalInfeasible": Status.INFEASIBLE,
    "AlmostPrimalInfeasible": Status.INFEASIBLE,
    "DualInfeasible": Status.UNBOUNDED,
    "AlmostDualInfeasible": Status.UNBOUNDED,
    "MaxTime": Status.TIME_LIMIT,
}


class Clarabel(Backend):
    """Clarabel: an interior point, for linear and quadratic programs."""

    integers = False
    quadratic = True
    interior = True
    in_process = True

    def version(self) -> str:
        return clarabel.__version__

    def solve(
        self, program: LinearProgram, options: Options, time_limit: float, start: Start | None
    ) -> Answer:
        began, (m, n) = time.perf_counter(), program.matrix.shape
        # Its rows are ``G x + s = h``, with ``s`` zero in the first of them and then non-negative.
        lower = np.concatenate([program.row_lower, program.lower])
        upper = np.concatenate([program.row_upper, program.upper])
        equal = np.flatnonzero(lower == upper)
        above, below = (np.flatnonzero(np.isfinite(b) & (lower < upper)) for b in (lower, upper))
        origin = np.concatenate([equal, below, above])
        sign = np.repeat([1.0, -1.0], [len(equal) + len(below), len(above)])
        picked = sparse.csc_array((sign, (np.arange(len(sign)), origin)), (len(sign), m + n))
        G = picked @ sparse.vstack([program.matrix, sparse.eye_array(n)], format="csc")
        h = np.concatenate([upper[equal], upper[below], -lower[above]])
        cones = [clarabel.ZeroConeT(len(equal)), clarabel.NonnegativeConeT(len(h) - len(equal))]
        hessian = sparse.csc_array((n, n)) if program.hessian is None else program.hessian
        settings = _settings(DEFAULTS | {"time_limit": time_limit} | dict(options))
        solver = clarabel.DefaultSolver(
            sparse.triu(hessian, format="csc"), program.cost, G.sorted_indices(), h, cones, settings
        )
        transfer_time = time.perf_counter() - began

        found = solver.solve()
        message, duals = str(found.status), -(np.array(found.z) @ picked)[:m]
        status = STATUS.get(message, Status.ERROR)
        return Answer(
            status, message, np.array(found.x), duals, None, found.iterations, transfer_time
        )


def _settings(options: Options) -> clarabel.DefaultSettings:
    settings = clarabel.DefaultSettings()
    for key, value in options.items():
        try:
            setattr(settings, key, value)
        except AttributeError, TypeError, ValueError, OverflowError:
            raise SetupError(f"Clarabel does not take the option {key}={value!r}.") from None
    return settings
