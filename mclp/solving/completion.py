"""Whether a plane meets the model with its true totals.

An LP may raise a row's ``alpha`` and ``beta`` together, which no plane does. Where a constraint or
the objective gains from that, the LP's optimum is only a bound.
"""

from dataclasses import dataclass, replace

import numpy as np

from mclp.solving.arrays import Index
from mclp.solving.certificate import SMALL, CoreOptimum
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.names import SIZE_ROWS
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations.data import Vector
from mclp_solvers import LinearProgram, Status
from mclp_solvers.check import Checker
from mclp_solvers.transforms import elastic

# Two objectives that were found apart may differ by this many of the backend's tolerances.
_SAME_OBJECTIVE = 100


@dataclass(frozen=True)
class Completion:
    """The best point of the core at a plane. ``x`` is None if there is none.

    ``broken`` names the constraints that rule it out, or that made it worse than the LP's own.
    """

    x: Vector | None
    objective: float | None
    broken: tuple[str, ...] = ()


def true_optimum(
    core: Core, optimum: CoreOptimum, overlap: Vector, backend: TimedBackend
) -> tuple[bool, Completion]:
    """Whether the LP's optimum holds for its plane, whose subtotals are ``overlap``."""
    x = optimum.x.copy()
    if core.whole:
        x[core.pairs] -= x[core.pairs].min(axis=0)
    else:
        x[core.layout.subtotal] = overlap
    if (optimum.x - x <= backend.tolerance * (SMALL + np.abs(x))).all():
        x = _with_totals(core, x)
        return True, Completion(x, core.program.objective(x))
    x = np.minimum(x, optimum.x)  # an excess within the certificate's tolerance breaks nothing
    found = complete(core, x, backend, enough=optimum.objective)
    size = SMALL + np.abs(core.program.cost) @ np.abs(x) + core.program.curved(x)
    margin = _SAME_OBJECTIVE * backend.tolerance * size
    if found.objective is None or found.objective > optimum.objective + margin:
        return False, found
    better = found.objective < optimum.objective - margin  # as at a time limit
    return True, Completion(found.x, found.objective if better else optimum.objective)


def objective_at(core: Core, t: Vector, overlap: Vector, backend: TimedBackend) -> float | None:
    """That of a plane, or None if it breaks a constraint.

    Its coefficients' sizes follow from it. Of very many, the backend would be slow to find them.
    """
    lp, x, parts = core.program, np.zeros(len(core.program.cost)), core.names.size_parts
    x[core.layout.t], x[core.layout.subtotal] = t, overlap
    if len(parts) and SIZE_ROWS in core.names.rows:
        rows = np.array(core.names.rows[SIZE_ROWS].places)
        to_cancel = -(lp.matrix @ x)[rows]
        x[parts] = [np.maximum(to_cancel / lp.matrix[rows, part], 0) for part in parts]
        return complete(core, x, backend, held=parts.ravel()).objective
    return complete(core, x, backend).objective


def complete(
    core: Core, x: Vector, backend: TimedBackend, enough: float = -np.inf, held: Index | None = None
) -> Completion:
    """Fix the plane, the hinges, the integers and the ``held`` of ``x``, and solve for all else.

    No solve is needed if the rest of ``x`` still fits, with an objective that is good ``enough``.
    """
    lp, x, (totals, _) = core.program, _with_totals(core, x), core.derived
    checker = Checker(lp)
    slack = backend.tolerance * checker.row_sizes(x)
    lp = replace(lp, row_lower=lp.row_lower - slack, row_upper=lp.row_upper + slack)
    activity = lp.matrix @ x
    outside = (activity < lp.row_lower) | (activity > lp.row_upper)
    if not outside.any() and (objective := lp.objective(x)) <= enough:
        return Completion(x, objective)

    fixed = lp.integer.copy()
    fixed[: core.layout.subtotal.stop] = fixed[totals] = fixed[core.pairs.ravel()] = True
    if held is not None:
        fixed[held] = True
    free, touched = np.flatnonzero(~fixed), checker.sizes @ ~fixed > 0
    if (outside & ~touched).any():
        return Completion(None, None, _names(core, np.flatnonzero(outside & ~touched)))
    rows, known = np.flatnonzero(touched), lp.matrix @ (x * fixed)
    rest = LinearProgram(
        lp.gradient(x * fixed)[free],
        lp.matrix[:, free][rows],
        (lp.row_lower - known)[rows],
        (lp.row_upper - known)[rows],
        lp.lower[free],
        lp.upper[free],
        lp.integer[free],
        lp.objective(x * fixed),
        None if lp.hessian is None else lp.hessian[:, free][free],
    )
    if (result := backend.solve(rest)).status is Status.OPTIMAL:
        x[free] = result.x
        return Completion(x, result.objective, _names(core, np.flatnonzero(outside)))
    if result.status is Status.INFEASIBLE:
        result = backend.solve(elastic(rest))
        if result.status is Status.OPTIMAL and result.x is not None:
            missed = result.x[len(free) :].reshape(2, -1).sum(axis=0)
            return Completion(None, None, _names(core, rows[missed > SMALL * missed.max()]))
    raise Stopped(result.status, result.message)


def _with_totals(core: Core, x: Vector) -> Vector:
    """The point with each total as its defining row makes it."""
    lp, x, (totals, defining) = core.program, x.copy(), core.derived
    entries = lp.matrix @ np.isin(np.arange(len(x)), totals)
    x[totals] += (lp.row_lower - lp.matrix @ x)[defining] / entries[defining]
    return x


def _names(core: Core, rows: Index) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(core.row_name, rows.tolist())))
