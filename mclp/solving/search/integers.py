"""Branch and bound on the integers of a core, with the fast method solving each node.

A backend's own search would carry every row through every node. Here a node costs one fast fit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import Mask
from mclp.solving.certificate import TOLERANCE, CoreOptimum, optimum_of, to_beat
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.reduction.method import FastMethod
from mclp.solving.search.choices import ChoiceSearch
from mclp.solving.search.grace import GRACE_SECONDS, grace
from mclp.solving.search.switches import Switches
from mclp_formulations.data import Vector
from mclp_solvers import LinearProgram, Result, Status
from mclp_solvers.check import Checker


class _Node(NamedTuple):
    lower: Vector
    upper: Vector
    parent: CoreOptimum | None

    @property
    def least(self) -> float:
        return -np.inf if self.parent is None else self.parent.least


def branch_and_bound(
    core: Core, fast: FastMethod, first: Result | None = None, first_only: bool = False
) -> tuple[CoreOptimum, Status]:
    """The best plane, which is no worse than the ``first`` point."""
    best: CoreOptimum | None = None
    if first is not None:
        best = optimum_of(core, core.program, first, fast.backend.tolerance)
        best = replace(best, bound=best.objective, duals=None)  # it is exact for its own plane
    if switches := Switches.of(core):
        return ChoiceSearch(switches, fast, best).run(first_only)
    return _over_relaxations(core, fast, best, first_only)


def _over_relaxations(
    core: Core, fast: FastMethod, best: CoreOptimum | None, first_only: bool
) -> tuple[CoreOptimum, Status]:
    """Depth first, rounding up the most needed integer first, so good planes come early.

    The time limit waits for one plane: as a rule the rounded root.
    """
    integer, continuous = core.program.integer, np.zeros_like(core.program.integer)
    stack = [_Node(core.program.lower, core.program.upper, None)]

    while stack:
        if first_only and best is not None:
            return replace(best, bound=None, duals=None), Status.TIME_LIMIT
        node = stack.pop()
        if node.least >= to_beat(best):
            continue
        relaxed = core.changed(lower=node.lower, upper=node.upper, integer=continuous)
        try:
            with grace(fast.clock, needed=best is None and fast.clock.remaining > -GRACE_SECONDS):
                found = _inherited(relaxed.program, node.parent, integer) or fast.optimum(relaxed)
        except Stopped as stop:
            if stop.status is Status.INFEASIBLE:
                continue
            if stop.status is not Status.TIME_LIMIT or best is None:
                raise
            bound = min(waiting.least for waiting in [*stack, node])
            proved = best.bound is not None and np.isfinite(bound)
            return replace(best, bound=bound if proved else None, duals=None), Status.TIME_LIMIT
        if found.least >= to_beat(best):
            continue
        x = _lowered(relaxed.program, found.x, integer)
        fraction = integer * np.abs(x - x.round())
        if fraction.max() <= TOLERANCE:
            best = found
            continue
        j = int(np.argmax((fraction > TOLERANCE) * (x - np.floor(x))))
        raised, capped = node.lower.copy(), node.upper.copy()
        raised[j], capped[j] = np.ceil(x[j]), np.floor(x[j])
        parent = replace(found, x=x)
        stack += [_Node(node.lower, capped, parent), _Node(raised, node.upper, parent)]
        if node.parent is None:
            stack.append(_rounded(core.program, parent))
    if best is None:
        raise Stopped(Status.INFEASIBLE, "no choice of the integers is feasible")
    return replace(best, duals=None), Status.OPTIMAL


def _rounded(program: LinearProgram, root: CoreOptimum) -> _Node:
    """Every integer fixed: the most needed rounded up, while the rows of integers alone allow."""
    integer, matrix = program.integer, program.matrix
    x = integer * np.floor(root.x + TOLERANCE)
    need, own = integer * (root.x - x), abs(matrix) @ ~integer == 0
    rows, lower, upper = matrix[own], program.row_lower[own], program.row_upper[own]

    def excess() -> float:
        activity = rows @ x
        return float(np.abs(activity - activity.clip(lower, upper)).sum())

    for j in np.argsort(-need)[: np.count_nonzero(need > TOLERANCE)]:
        before = excess()
        x[j] += 1
        x[j] -= excess() > before + TOLERANCE
    return _Node(np.where(integer, x, program.lower), np.where(integer, x, program.upper), root)


def _inherited(
    program: LinearProgram, parent: CoreOptimum | None, integer: Mask
) -> CoreOptimum | None:
    """The parent's optimum, if moving its integers within the new bounds costs nothing."""
    if parent is None:
        return None
    x = np.where(integer, parent.x.clip(program.lower, program.upper), parent.x)
    free = program.cost @ (x - parent.x) <= 0 and Checker(program).primal_error(x) <= TOLERANCE
    return replace(parent, x=x) if free else None


def _lowered(program: LinearProgram, x: Vector, integer: Mask) -> Vector:
    """The point with each costless integer as low as its rows allow, which shows its real need."""
    x, matrix = x.copy(), program.matrix
    activity = matrix @ x
    for j in np.flatnonzero(integer & (program.cost == 0) & np.isfinite(program.lower)):
        cells = slice(matrix.indptr[j], matrix.indptr[j + 1])
        rows, entries = matrix.indices[cells], matrix.data[cells]
        limit = np.where(entries > 0, program.row_lower[rows], program.row_upper[rows])
        drop = max(((activity[rows] - limit) / entries).min(initial=x[j] - program.lower[j]), 0)
        x[j] -= drop
        activity[rows] -= drop * entries
    return x
