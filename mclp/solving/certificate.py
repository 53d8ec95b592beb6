"""What an answer must pass, beyond the backend's own checks, before it is called optimal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import Index
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.hinges import Origin, score_size
from mclp_formulations.data import Vector
from mclp_solvers import LinearProgram, Result, Status

TOLERANCE = 1e-9
_ROUNDING = 1e-12  # of a score, for each unit of its size: thousands of times the last bit
# Scores whose terms cancel by this factor keep seven digits, which is too few for the tolerance.
_CANCELLATION = 1e9
# A slope along a free coefficient, as a share of the backend's tolerance, that rounding explains.
_UNSEEN_SLOPE = 1e-3
# Solver units make the totals and costs about 1. Smaller ones are judged as if they were this.
SMALL = 0.01
_ROWS_IN_ERROR = 10  # a total adds the backend's errors in several rows
_IMPRECISE = (
    "No optimum can be certified in double precision. Columns that all but repeat others are the "
    "usual cause. Drop them, or use a formulation with l1 above 0."
)


class HingeDuals(NamedTuple):
    """The dual of each hinge in a set, without the part that its squared overlap makes."""

    duals: Vector
    origin: Origin | None = None

    def by_number(self) -> tuple[Index, Vector]:
        """The hinges of the data that the set stands for, each with its share by weight."""
        if self.origin is None:
            return np.arange(0), np.zeros(0)
        number, weight, place = self.origin
        return number, self.duals[place] * weight / np.bincount(place, weight)[place]


@dataclass(frozen=True)
class CoreOptimum:
    """An optimum of the core over some hinges, in solver units.

    ``bound`` is None unless it was proved. ``duals`` are those of the core's rows, and ``prices``
    what one more unit of each subtotal would cost. ``reduced_costs`` are those of its columns.
    """

    t: Vector
    x: Vector
    objective: float
    bound: float | None
    duals: Vector | None = None
    prices: Vector | float = 1.0
    reduced_costs: Vector | None = None
    hinge_duals: HingeDuals | None = None

    @property
    def least(self) -> float:
        """What no plane can beat: proved, or else on the backend's word."""
        return self.objective if self.bound is None else self.bound


def to_beat(best: CoreOptimum | None) -> float:
    """The objective below which a search has found a better plane."""
    return np.inf if best is None else best.objective - TOLERANCE * abs(best.objective)


def certified(core: Core, optimum: CoreOptimum, excess: Vector, active_weight: float) -> bool:
    """Whether the overlap that merging hid, by subtotal, is too small to matter.

    It may cost ``TOLERANCE`` of the objective, or be no more than rounding in the hinges that
    overlap or touch their kink, which together weigh ``active_weight``. Where no overlap is
    allowed, each hinge counts in full. Under a square it is an error in the slope too, which
    must be small however large the objective is.
    """
    least = np.where(core.subtotals.hard, core.subtotals.hinges, 1)
    cost = np.sum(np.maximum(optimum.prices, least) * np.maximum(excess, 0))
    rounding = _ROUNDING * (1 + score_size(optimum.t)) * active_weight
    size = min(abs(optimum.objective), np.inf if core.subtotals.curvature is None else 1)
    return bool(cost <= TOLERANCE * size or excess.max() <= rounding)


def check_totals(core: Core, optimum: CoreOptimum, overlap: Vector, tolerance: float) -> None:
    """Refuse a plane whose subtotals, recomputed, are more than the solver accounted for."""
    if core.whole:
        excess = core.subtotals.members @ overlap - optimum.x[core.overlap]
    else:
        excess = overlap - optimum.x[core.layout.subtotal]
    allowed = _ROWS_IN_ERROR * tolerance * (abs(optimum.objective) + overlap.sum() + SMALL)
    if np.maximum(excess, 0).sum() > allowed:
        raise Stopped(Status.ERROR, _IMPRECISE)


def check_hard(optimum: CoreOptimum, worst: float, tolerance: float) -> None:
    """Refuse a plane at which a hinge that is allowed no overlap has some."""
    if worst > tolerance * (1 + abs(optimum.objective)):
        raise Stopped(Status.ERROR, _IMPRECISE)


def optimum_of(core: Core, program: LinearProgram, result: Result, tolerance: float) -> CoreOptimum:
    """A backend's answer, if double precision can stand behind its plane.

    Columns that all but repeat each other defeat a solver's tolerances in two ways. It may go so
    far along their difference that the scores are lost in rounding, or not go there at all, though
    a slope too slight for it to see would add up to a better optimum. A penalty prevents that.
    """
    assert result.x is not None
    assert result.objective is not None
    columns = core.layout.t
    t, plane = result.x[columns], program.matrix[:, columns]
    sizes = abs(plane)
    constants = np.abs(program.row_lower[np.isfinite(program.row_lower)]).max(initial=1)
    if (sizes @ np.abs(t) - np.abs(plane @ t)).max(initial=0) > _CANCELLATION * constants:
        raise Stopped(Status.ERROR, _IMPRECISE)
    y, gradient = result.row_duals, program.gradient(result.x)
    reduced_costs = None if y is None else gradient - y @ program.matrix
    if not core.penalised and y is not None and reduced_costs is not None:
        free = np.isinf(program.lower[columns]) & np.isinf(program.upper[columns])
        slope = free * np.abs(reduced_costs[columns])
        size = np.abs(y) @ sizes + SMALL * np.abs(np.append(program.cost, gradient)).max()
        if (slope > _UNSEEN_SLOPE * tolerance * size).any():
            raise Stopped(Status.ERROR, _IMPRECISE)
    # What should be zero is made so, or its rounding dust would rank rows that are tied.
    t = np.where(np.abs(t) <= TOLERANCE * min(np.abs(t).max(), 1), 0.0, t)
    return CoreOptimum(t, result.x, result.objective, result.bound, y, reduced_costs=reduced_costs)
