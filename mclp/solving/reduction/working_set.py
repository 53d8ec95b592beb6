"""The exact optimum over hinges that are in memory: pilot, reduce, solve and certify."""

from collections.abc import Callable, Set
from dataclasses import replace
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy import sparse

from mclp.solving.arrays import Index, Mask, dense, scale_rows
from mclp.solving.certificate import CoreOptimum, HingeDuals, certified
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.hinges import Hinges, tie_width
from mclp.solving.limits import MAX_COLUMNS
from mclp.solving.pilot.estimate import Estimate
from mclp.solving.pilot.interior import SETTLED_DUAL
from mclp.solving.pilot.pilot import FINEST_GAP, LEAST_OBJECTIVE, Near, Pilot
from mclp.solving.pilot.standard import standard_form
from mclp.solving.reduction.reduced import Reduced
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations.data import Vector
from mclp_solvers import Status

_SPARE_HINGES = 10  # beyond those that pin the plane, for what the pilot could not quite resolve
_WORTH_MORE_HINGES = (Status.UNBOUNDED, Status.ERROR)
_SPANNING_CELLS = 30_000_000  # the largest LU factorisation that is worth its time
_BINDING_FIRST = 1e4  # scales the core's binding rows, so that they become pivots before any hinge
# Once the pilot's gap is this part of one hinge's weight, the simplex method has little left to do.
_PART_OF_A_HINGE, _PILOT_GAPS = 0.01, (1e-8, 1e-5)
# A wrong guess of the kinks is dear under a ridge, where no simplex method is left to mend it, and
# on sparse rows, where many hinges are all but tied.
_CAREFUL_GAP = 1e-10
# What is tried in which round, if the rounds before it were not certified.
_FINER_PILOT, _STAY_NEAR, _GIVE_BACK, _GIVE_UP = 3, 3, 4, 5
_SLOW_HINGES = 1000  # beyond two for each column; with more, a new band beats the backend
_WORSE_THAN_PILOT = 1e-6  # a share of the objective
# Dense columns up to which the pilot beats the simplex method: in all, or for each hinge.
_PILOT_COLUMNS, _PILOT_COLUMNS_A_HINGE = 300, 6


class Unsettled(Exception):
    """The hinges are a relaxation too loose to be worth solving exactly; ``t`` shows where."""

    def __init__(self, t: Vector, unbounded: bool = False) -> None:
        self.t, self.unbounded = t, unbounded


class Doubt(Enum):
    """What a relaxation may hint at, and only a solve of another kind can show."""

    INFEASIBLE = auto()
    UNBOUNDED = auto()


class Doubted(Exception):
    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt


def pilot_pays(hinges: Hinges) -> bool:
    """With far more columns than hinges, the simplex method is quicker by itself."""
    height, width = len(hinges), hinges.Z.shape[1]
    if sparse.issparse(hinges.Z) or not height:
        return width <= min(height, MAX_COLUMNS)
    return width <= max(_PILOT_COLUMNS, _PILOT_COLUMNS_A_HINGE * height)


class Reduction(NamedTuple):
    """Which hinges are ``kept``, each other one's share in its centroid, and their ``rank``."""

    kept: Mask
    overlapping: Vector
    rank: Vector


class WorkingSet:
    """Some hinges are kept singly, and the others merged. ``seen`` is told of each relaxation."""

    def __init__(
        self, core: Core, hinges: Hinges, backend: TimedBackend, seen: Callable[[CoreOptimum], None]
    ) -> None:
        self.core, self.hinges, self.backend, self.seen = core, hinges, backend, seen
        self.estimate: Estimate | None = None

    def solve(
        self,
        pilot: Pilot,
        cleared: Set[Doubt],
        provisional: bool = False,
        clear: Vector | None = None,
        near: Near | None = None,
    ) -> CoreOptimum:
        """The optimum over all these hinges.

        To show a model infeasible or unbounded here would take every hinge. So a first sign of
        either is raised, unless that doubt was ``cleared``. ``provisional`` hinges may be given up.
        ``clear`` is an optimum over other hinges, at which none of those binds. The pilot may
        start from ``near`` their optimum.
        """
        hinges = self.hinges
        if not (pilot_pays(hinges) or (provisional and len(hinges))):
            return Reduced(self.core, hinges).solve(self.backend)
        self.estimate = estimate = self._first_estimate(pilot, clear, near)
        kept, overlapping, rank = _reduction(estimate, hinges)
        doubtful = estimate.looks_infeasible and Doubt.INFEASIBLE not in cleared
        for attempt in count(1):
            if attempt > 1 and doubtful:
                raise Doubted(Doubt.INFEASIBLE)
            if attempt == _FINER_PILOT and estimate.converged:
                # A near tie may be more than the pilot resolved.
                finer = Pilot(self.backend.clock).run(estimate.form, hinges, FINEST_GAP)
                if finer.converged:
                    estimate, (kept, overlapping, rank) = finer, _reduction(finer, hinges)
            index, lost = np.flatnonzero(kept), not estimate.converged
            stay_near = attempt >= _STAY_NEAR or estimate.is_clear
            try:
                self.seen(optimum := self._solve_reduced(estimate, index, overlapping, stay_near))
            except Stopped as stop:
                if stop.status not in _WORTH_MORE_HINGES:
                    raise
                if doubtful:
                    raise Doubted(Doubt.INFEASIBLE) from None
                if stop.status is Status.UNBOUNDED:
                    if provisional and (lost or kept.all() or attempt >= _FINER_PILOT):
                        raise Unsettled(estimate.t, unbounded=True) from None
                    if lost and Doubt.UNBOUNDED not in cleared:
                        raise Doubted(Doubt.UNBOUNDED) from None
                if kept.all() or (stop.status is Status.ERROR and attempt >= _GIVE_UP):
                    raise
                _keep(kept, rank, 2 * len(index))
                continue
            with self.backend.clock.phase("certify"):
                residual = hinges.residual(optimum.t)
                hidden = ~kept * (np.maximum(residual, 0) - overlapping * residual)
                active = float(hinges.weight @ (residual > -tie_width(optimum.t)))
                if certified(self.core, optimum, hinges.by_subtotal(hidden), active):
                    break
            slow = len(index) > _SLOW_HINGES + 2 * len(optimum.t)
            if provisional and (lost or slow) and attempt >= _GIVE_BACK:
                raise Unsettled(optimum.t)
            _keep(kept, -hidden, min(int(np.count_nonzero(hidden > 0)), len(index)))
            _keep(kept, rank, len(index) // 2)
        return _unmerged(optimum, hinges, index, overlapping)

    def _first_estimate(self, pilot: Pilot, clear: Vector | None, near: Near | None) -> Estimate:
        form, hinges = standard_form(self.core), self.hinges
        if clear is not None:  # then weights do not matter, and light hinges only slow the pilot
            estimate = pilot.run(form, hinges.evened(np.ones(hinges.subtotals, dtype=bool)))
            if estimate.is_clear:
                return _nearest_clear(clear, estimate)
        gap = float(np.clip(_PART_OF_A_HINGE * hinges.weight.min(), *_PILOT_GAPS))
        ridge = form.H is not None and hinges.curvature is None
        careful = ridge or sparse.issparse(hinges.Z)
        return pilot.run(form, hinges, _CAREFUL_GAP if careful else gap, near)

    def _solve_reduced(
        self, estimate: Estimate, kept: Index, overlapping: Vector, stay_near: bool
    ) -> CoreOptimum:
        """The backend's optimum over the kept hinges, from the basis that the pilot suggests.

        Where many planes are optimal, a solver may wander to a far one, or fail on the way. Then it
        is asked within a small box around the pilot's plane.
        """
        core, form, backend = self.core, estimate.form, self.backend
        narrowed = self.hinges.narrowed(kept, overlapping)
        if not estimate.converged:
            return Reduced(core, narrowed).solve(backend)
        end, x = estimate.end, form.core_point(estimate.end.x, estimate.end.v)
        offset = core.program.offset
        expected = core.program.objective(x) - offset + narrowed.squares(estimate.t)
        reduced = Reduced(core, narrowed, abs(expected))
        shares = np.concatenate([estimate.overlapping[kept], np.ones(len(narrowed) - len(kept))])
        duals = form.core_duals(end.y, len(core.program.row_lower))
        start = reduced.start(x, duals, end.prices, shares)
        if stay_near:
            return reduced.solve_near(backend, start) or reduced.solve(backend, start)
        try:
            optimum = reduced.solve(backend, start)
        except Stopped as stop:
            if stop.status in _WORTH_MORE_HINGES and (near := reduced.solve_near(backend, start)):
                return near
            raise
        margin = _WORSE_THAN_PILOT * (abs(expected) + LEAST_OBJECTIVE) + end.gap_bound
        if optimum.objective - offset > expected + margin:
            near = reduced.solve_near(backend, start)
            return near if near and near.objective < optimum.objective else optimum
        return optimum


def _unmerged(
    optimum: CoreOptimum, hinges: Hinges, kept: Index, overlapping: Vector
) -> CoreOptimum:
    """The optimum with a dual for every hinge. The merged ones share that of their centroid."""
    if optimum.hinge_duals is None:
        return optimum
    held, share = optimum.hinge_duals.duals, overlapping.astype(np.float64)
    share[kept] = 0
    weight = hinges.by_subtotal(share)
    weight[weight > 0] = held[len(kept) :] / weight[weight > 0]
    duals = share * hinges.weight * weight[hinges.subtotal]
    duals[kept] = held[: len(kept)]
    return replace(optimum, hinge_duals=HingeDuals(duals, hinges.origin))


def _reduction(estimate: Estimate, hinges: Hinges) -> Reduction:
    residual, blur = estimate.residual, estimate.end.blur(hinges)
    rank, kept = np.abs(residual), np.zeros(len(hinges), dtype=bool)
    # Residual times dual is the pilot's gap, and the smaller of the two is the one headed for zero.
    tied = rank <= (estimate.converged and not estimate.is_clear) * np.sqrt(SETTLED_DUAL * blur)
    kept[_spanning(estimate, np.flatnonzero(tied))] = True
    _keep(kept, np.where(tied & (rank <= blur), np.inf, rank), _SPARE_HINGES)
    # A tied hinge's weight is split between the two sides in the proportion of its dual.
    return Reduction(kept, np.where(tied, estimate.overlapping, residual > 0), rank)


def _spanning(estimate: Estimate, tied: Index) -> Index:
    """Enough of the tied hinges to pin the plane, together with the core's binding rows.

    Keeping more would only give the simplex method degenerate pivots. An LU factorisation's
    pivots are such a set, and favour the hinges with the most room in their dual.
    """
    form, hinges, end, columns = estimate.form, estimate.hinges, estimate.end, len(estimate.t)
    binding = np.flatnonzero((form.V_single_squared @ (end.v / end.z)) < 1)
    if len(tied) + len(binding) <= columns + _SPARE_HINGES:
        return tied
    share, prices = estimate.overlapping[tied], end.worth(hinges)[hinges.subtotal[tied]]
    room = prices * hinges.weight[tied] * share * (1 - share)
    best = np.argsort(-room)[: _SPANNING_CELLS // columns]
    candidates = scale_rows(hinges.matrix(tied[best]), room[best] / (room.max(initial=0) or 1))
    matrix = np.vstack([_BINDING_FIRST * dense(form.C_single[binding]), dense(candidates)])
    position = scipy.linalg.lu(matrix, p_indices=True, overwrite_a=True, check_finite=False)[0]
    return tied[best[position[len(binding) :] < columns]]


def _nearest_clear(old: Vector, estimate: Estimate) -> Estimate:
    """Go from the old plane towards the estimate little further than it takes to clear every hinge.

    Both are optimal where they are clear, and the shorter the move, the fewer other hinges cross.
    """
    before, after = estimate.hinges.residual(old), estimate.residual
    over = before > np.maximum(after, 0)
    needed = min((before[over] / (before - after)[over]).max(initial=0), 1)
    t = old + min(2 * needed, (1 + needed) / 2) * (estimate.t - old)
    return replace(estimate, end=replace(estimate.end, x=np.append(t, estimate.end.x[len(t) :])))


def _keep(kept: Mask, rank: Vector, more: int) -> None:
    """Also keep the ``more`` hinges of least rank among those still merged."""
    merged = np.flatnonzero(~kept)
    kept[merged if more >= len(merged) else merged[rank[merged].argpartition(more)[:more]]] = True
