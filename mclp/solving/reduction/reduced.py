"""The core joined to a few hinges, as a program for the backend."""

from dataclasses import replace
from typing import Any

import numpy as np

from mclp.solving.certificate import TOLERANCE, CoreOptimum, HingeDuals, check_totals, optimum_of
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.entries import Entries
from mclp.solving.core.forms import add_form
from mclp.solving.core.hinges import Hinges
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations.data import Vector
from mclp_formulations.hinges import as_matrices
from mclp_solvers import Result, Start, Status
from mclp_solvers.check import Checker

_MOST_STRETCH = 1e6  # beyond this, the stretched rows would be the badly scaled ones
_NO_COST = 1e-12  # keeps a reduced cost of zero from dividing by zero
_OF_THE_MARGIN = 0.1  # the merged hinges are clear by little more than the kept ones
_BOX, _LEAST_PLANE = 1e-4, 1e-2  # a small box, as a share of the plane's size or of this


class Reduced:
    """The core's rows, then one for each subtotal, then one for each hinge."""

    def __init__(self, core: Core, hinges: Hinges, objective: float = 1.0) -> None:
        self.core, self.hinges = core, hinges
        # Solvers' tolerances are absolute. Single hinges weigh about 1/n, and the expected
        # objective may be tiny, so the subtotals and costs are stretched clear of them.
        small = np.sqrt(np.median(hinges.weight)) if len(hinges) else 1.0
        small *= min(objective, 1) if objective > TOLERANCE else 1
        self._stretch = stretch = float(np.clip(1 / small, 1, _MOST_STRETCH))
        lp, count = Entries.of(core.program), hinges.subtotals
        each = hinges.matrix(), hinges.gap, hinges.weight, hinges.subtotal
        (row, column, value), lower = as_matrices(*each, count, alpha=len(lp.cost))
        alpha = lp.add_columns(
            np.zeros(len(hinges)), np.where(core.subtotals.hard[hinges.subtotal], 0, np.inf)
        )
        lp.add_rows((row, column, np.where(row < count, stretch * value, value)), lower, np.inf)
        if hinges.curvature is not None:
            lp.add_hessian(alpha, alpha, hinges.weight * hinges.curvature[hinges.subtotal])
        if hinges.scatter is not None:
            add_form(lp, hinges.scatter)
        lp.cost, lp.offset = stretch * lp.cost, stretch * lp.offset
        if lp.hessian is not None:
            lp.hessian = *lp.hessian[:2], stretch * lp.hessian[2]
        self.program = lp.program()

    def start(self, x: Vector, duals: Vector, prices: Vector, overlapping: Vector) -> Start:
        """The basis that a near-optimal primal and dual point suggests.

        Basic are the columns and rows furthest from a bound, compared with their reduced cost.
        A quadratic optimum is at no vertex, so its start is those points themselves.
        """
        lp, hinges = self.program, self.hinges
        point = np.concatenate([x, np.maximum(hinges.residual(x[self.core.layout.t]), 0)])
        hinge_duals = overlapping * hinges.weight * prices[hinges.subtotal] + self._squared(point)
        y = np.concatenate([self._stretch * duals, prices, self._stretch * hinge_duals])
        if lp.is_quadratic:
            return Start(point, row_duals=y)
        values = np.concatenate([point, lp.matrix @ point])
        lower, upper = np.append(lp.lower, lp.row_lower), np.append(lp.upper, lp.row_upper)
        room = np.abs(np.minimum(values - lower, upper - values)) * (lower < upper)
        reduced_cost = np.abs(np.concatenate([lp.cost - y @ lp.matrix, y]))
        basic = np.zeros(len(values), dtype=bool)
        basic[np.argsort(-room / (reduced_cost + _NO_COST), kind="stable")[: len(y)]] = True
        return Start(point, basic[: len(point)], basic[len(point) :])

    def solve(self, backend: TimedBackend, start: Start | None = None) -> CoreOptimum:
        result = backend.solve(self.program, start)
        if result.status is not Status.OPTIMAL:
            raise Stopped(result.status, result.message)
        return self._optimum(result, backend.tolerance)

    def solve_from_zero(self, backend: TimedBackend) -> CoreOptimum:
        """Where few limits bind, as in least squares, the origin is start enough."""
        lp = self.program
        return self.solve(
            backend, Start(np.zeros_like(lp.cost), row_duals=np.zeros_like(lp.row_lower))
        )

    def solve_near(self, backend: TimedBackend, start: Start) -> CoreOptimum | None:
        """An optimum close to the start, if its duals prove it optimal without that restriction."""
        lp, t = self.program, start.x[self.core.layout.t]
        box, residual = _BOX * (_LEAST_PLANE + np.abs(t).max()), self.hinges.residual(t)
        if residual.max() < 0:  # the box can then be small enough to leave all hinges clear
            sizes = abs(self.hinges.matrix()).sum(axis=1)
            box = min(box, _OF_THE_MARGIN * (-residual / sizes).min())
        radius = np.where(np.arange(len(lp.cost)) < len(t), box, np.inf)
        centre = start.x.clip(lp.lower, lp.upper)
        lower, upper = (end.clip(lp.lower, lp.upper) for end in (centre - radius, centre + radius))
        result = backend.solve(replace(lp, lower=lower, upper=upper), start)
        if result.status is not Status.OPTIMAL or result.x is None or result.row_duals is None:
            return None
        bound, *errors = Checker(lp).dual_bound(result.x, result.row_duals)
        if max(errors) > backend.tolerance:
            return None
        try:
            return self._optimum(replace(result, bound=bound + lp.offset), backend.tolerance)
        except Stopped:
            return None

    def _optimum(self, result: Result, tolerance: float) -> CoreOptimum:
        (height, width), stretch = self.core.program.matrix.shape, self._stretch
        found = optimum_of(self.core, self.program, result, tolerance)
        bound = None if found.bound is None else found.bound / stretch
        found = replace(found, x=found.x[:width], objective=found.objective / stretch, bound=bound)
        check_totals(self.core, found, self.hinges.overlap(found.t), tolerance)
        if found.duals is None or found.reduced_costs is None:
            return found
        duals, prices, held = np.split(found.duals, [height, height + self.hinges.subtotals])
        return replace(
            found,
            duals=duals / stretch,
            prices=np.abs(prices),
            reduced_costs=found.reduced_costs[:width] / stretch,
            hinge_duals=HingeDuals(held / stretch - self._squared(result.x), self.hinges.origin),
        )

    def _squared(self, x: Any) -> Vector | float:
        """The part of each hinge's dual that its squared overlap makes."""
        if (curvature := self.hinges.curvature) is None:
            return 0.0
        alpha = x[len(self.core.program.cost) :]
        return self.hinges.weight * curvature[self.hinges.subtotal] * alpha
