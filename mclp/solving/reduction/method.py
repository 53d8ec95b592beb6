"""The fast method over all rows: condense them, solve that exactly, and certify the plane."""

import time
from collections.abc import Callable, Hashable, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import count
from operator import add
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import Index
from mclp.solving.certificate import TOLERANCE, CoreOptimum, HingeDuals, certified
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.hinges import Hinges, centroids, stack
from mclp.solving.core.measure import Measured, measure
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Block, Source
from mclp.solving.limits import MAX_COLUMNS, check_full
from mclp.solving.pilot.approach import Approach, Approached, sample_size
from mclp.solving.pilot.band import Band
from mclp.solving.pilot.pilot import Pilot
from mclp.solving.pilot.sampling import Drawn
from mclp.solving.pilot.standard import standard_form
from mclp.solving.reduction.columns import Columns, has_priced_columns
from mclp.solving.reduction.condense import condense, every_hinge
from mclp.solving.reduction.generation import generate
from mclp.solving.reduction.reduced import Reduced
from mclp.solving.reduction.working_set import Doubt, Doubted, Unsettled, WorkingSet, pilot_pays
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations.data import Vector
from mclp_solvers import Status
from mclp_solvers.transforms import elastic, rays

_SAMPLES_TO_PAY = 2  # with fewer rows than this many samples, one pilot on them all is quicker
_FURTHER_HINGE = 0.15  # what one more hinge of a row costs the pilot, beside the first
_CLEARLY_VIOLATED = 10  # backend tolerances
_ROUGH_GAP = 1e-3  # enough to compare parameters
_PATIENT_ROUNDS = 5  # in which the band follows the plane; after them it doubles as well
_WITHOUT_OVERLAP = 0.35  # of the usual band: where nothing overlaps, only a few hinges count
_ROUNDS_BEFORE_RAYS = 4  # an unbounded relaxation is taken for the merging's fault, this often


class Progress(NamedTuple):
    """The latest planes of a solve that was stopped, and the bound that it had proved."""

    planes: list[Vector]
    bound: float | None


class _Bounded(Exception):
    """A relaxation was solved, and its bound is all that was wanted."""


class FastMethod:
    """Solves cores over one source of rows. Each solve starts from the work of the last."""

    def __init__(self, source: Source, backend: TimedBackend) -> None:
        self.source, self.backend, self.clock = source, backend, backend.clock
        self.pilot = Pilot(self.clock)
        self._hinges: dict[Hashable, Hinges] = {}
        self._first_samples: dict[Hashable, Drawn] = {}
        self._relaxed: tuple[Core, CoreOptimum] | None = None
        self._only_bounding: Core | None = None
        self._pass_seconds = 0.0
        self._used: Index | None = None

    def solve(self, core: Core) -> tuple[CoreOptimum, Measured]:
        optimum, measured = self._priced_or_together(core)
        return optimum, measured or self.measure(core, optimum.t)

    def optimum(self, core: Core) -> CoreOptimum:
        return self._priced_or_together(core)[0]

    def over_all_columns(self, core: Core) -> CoreOptimum:
        return self._solve(core)[0]

    def rough(self, core: Core) -> CoreOptimum | None:
        """The pilot's point and duals over all the hinges, if it gives them cheaply."""
        if self._is_large(core) or not pilot_pays(hinges := self.all_hinges(core.subtotals)):
            return None
        # At this tolerance, a start from another penalty's path takes longer than a cold one.
        estimate = Pilot(self.clock).run(form := standard_form(core), hinges, _ROUGH_GAP)
        if not estimate.converged:
            return None
        end, lp = estimate.end, core.program
        x, duals = form.core_point(end.x, end.v), form.core_duals(end.y, len(lp.row_lower))
        held = estimate.overlapping * hinges.weight * end.prices[hinges.subtotal]
        found = estimate.t, x, lp.objective(x), None, duals, end.prices
        return CoreOptimum(*found, hinge_duals=HingeDuals(held, hinges.origin))

    def estimate(self, core: Core) -> Vector:
        """A plane near the optimum, from the pilot alone."""
        if not core.hinged or has_priced_columns(core, self.source):
            return self.optimum(core).t
        if self._is_large(core):
            return self._approach(core).position.t
        return (self.rough(core) or self.optimum(core)).t

    def progress(self, core: Core) -> Progress:
        latest = self.pilot.latest
        planes = [latest] if latest is not None and len(latest) == core.layout.size else []
        if self._relaxed is None or self._relaxed[0] is not core:
            return Progress(planes, None)
        return Progress([self._relaxed[1].t, *planes], self._relaxed[1].bound)

    def one_pass[R](self, function: Callable[[Block], R], phase: str = "pilot") -> list[R]:
        """It is not begun unless there is time to measure its outcome, too."""
        self.clock.check(needs=2 * self._pass_seconds)
        began = time.perf_counter()
        with self.clock.phase(phase):
            results = self.clock.within_limit(partial(self.source.map, function))
        self._pass_seconds = time.perf_counter() - began
        return results

    def measure(self, core: Core, t: Vector) -> Measured:
        with self.clock.phase("certify"):
            return measure(self.source, core, t)

    def all_hinges(self, subtotals: Subtotals) -> Hinges:
        if (key := subtotals.key) not in self._hinges:
            if self.source.columns > MAX_COLUMNS:  # too wide for the pilot, so the backend sees all
                check_full(self.source.rows, self.source.A.size)
            parts = self.one_pass(partial(every_hinge, subtotals), "prepare")
            self._hinges = {key: stack(parts).distinct()}
        return self._hinges[key]

    def sample(self, core: Core) -> Hinges:
        """Some hinges that stand for all."""
        return Approach(core, self.pilot, self.one_pass, self._first_samples).first_sample().hinges

    def _is_large(self, core: Core) -> bool:
        rows, hinges = core.subtotals.rows, core.subtotals.hinges
        many = rows + _FURTHER_HINGE * (hinges - rows) > _SAMPLES_TO_PAY * sample_size(core)
        return many and self.source.columns <= MAX_COLUMNS

    def _approach(self, core: Core) -> Approached:
        return Approach(core, self.pilot, self.one_pass, self._first_samples).run()

    def _working_set(self, core: Core, hinges: Hinges) -> WorkingSet:
        def seen(optimum: CoreOptimum) -> None:
            # The squares of merged hinges are too high once some cross, so they bound nothing.
            relaxes = hinges.curvature is None
            self._relaxed = core, optimum if relaxes else replace(optimum, bound=None)
            if core is self._only_bounding:
                raise _Bounded

        return WorkingSet(core, hinges, self.backend, seen)

    def _priced_or_together(self, core: Core) -> tuple[CoreOptimum, Measured | None]:
        def seen(optimum: CoreOptimum) -> None:
            self._relaxed = core, optimum

        if core.hinged and has_priced_columns(core, self.source):
            method_for = partial(FastMethod, backend=self.backend)
            if found := generate(Columns(core, self.source), method_for, seen, self._used):
                self._used = np.flatnonzero(found.t[core.layout.coef])
                return found, None
        return self._solve(core)

    def _solve(
        self, core: Core, cleared: Set[Doubt] = frozenset()
    ) -> tuple[CoreOptimum, Measured | None]:
        if not core.hinged:
            return Reduced(core, Hinges.none(core.layout)).solve_from_zero(self.backend), None
        try:
            if self._is_large(core):
                return self._solve_condensed(core, cleared)
            working_set = self._working_set(core, self.all_hinges(core.subtotals))
            return working_set.solve(self.pilot, cleared), None
        except Doubted as doubted:
            doubt = doubted.doubt
        if doubt is Doubt.INFEASIBLE:
            self._stop_if_infeasible(core)
        else:
            self._stop_if_unbounded(core)
        return self._solve(core, cleared | {doubt})

    def _solve_condensed(self, core: Core, cleared: Set[Doubt]) -> tuple[CoreOptimum, Measured]:
        """Each round is exact at the planes of those before it, and the last holds every hinge."""
        position, width, near = self._approach(core)
        planes: list[Vector] = []
        budget = max(position.within(width), sample_size(core))
        if position.clear or core.subtotals.hard.all():
            budget *= _WITHOUT_OVERLAP
            width = position.width_for(budget)
        for attempt in count(1):
            hinges = self._condensed(core.subtotals, position.band(width), planes, budget)
            working_set, closer = self._working_set(core, hinges), None
            clear = position.t if position.clear else None
            try:
                optimum = working_set.solve(self.pilot, cleared, width < np.inf, clear, near)
            except Unsettled as loose:
                if (
                    loose.unbounded
                    and attempt >= _ROUNDS_BEFORE_RAYS
                    and Doubt.UNBOUNDED not in cleared
                ):
                    raise Doubted(Doubt.UNBOUNDED) from None
                planes.append(loose.t)
            else:
                measured = self.measure(core, optimum.t)
                excess = measured.overlap - hinges.overlap(optimum.t)
                if certified(core, optimum, excess, measured.active_weight) or np.isinf(width):
                    break
                closer = position.moved_to(optimum.t, measured.overlap, working_set.estimate)
                planes.append(optimum.t if closer is None else position.t)
            near = None
            budget *= 2 if closer is None or attempt > _PATIENT_ROUNDS else 1
            position, width = (position, width) if closer is None else (closer, 0.0)
            enough = budget < core.subtotals.hinges
            width = max(width, position.width_for(budget)) if enough else np.inf
        return optimum, measured

    def _condensed(
        self, subtotals: Subtotals, band: Band, planes: list[Vector], budget: float
    ) -> Hinges:
        one_block = partial(condense, subtotals, band, planes, budget / subtotals.hinges)
        unsettled, sums, forms = zip(*self.one_pass(one_block), strict=True)
        Z, gap, weight = reduce(add, sums)
        settled = centroids(Z, gap, weight, subtotals.curvature, sum(forms))
        return stack([*unsettled, settled]).distinct().evened(subtotals.hard)

    def _stop_if_infeasible(self, core: Core) -> None:
        """The least violation of the core's rows always has an optimum, and one bound may do."""
        soft = replace(core.subtotals, hard=np.zeros_like(core.subtotals.hard), curvature=None)
        self._only_bounding = violation = replace(
            core, program=elastic(core.program), subtotals=soft, penalised=False
        )
        with suppress(_Bounded, Stopped):  # without a bound, the doubt is left to the usual rounds
            self._solve(violation, cleared=set(Doubt))
        least = self.progress(violation).bound
        if least is not None and least > _CLEARLY_VIOLATED * self.backend.tolerance:
            raise Stopped(Status.INFEASIBLE, "no plane satisfies every constraint")

    def _stop_if_unbounded(self, core: Core) -> None:
        """It is if it is feasible, and has a ray along which its objective falls.

        Rays are the feasible points of the same model with every constant set to zero. Within a
        box, that is a bounded problem for this same method.
        """
        flat, steps = replace(core.subtotals, curvature=None), rays(core.program)
        if (curvature := core.subtotals.curvature) is not None:  # a square outgrows any gain
            steps.upper[core.layout.subtotal][curvature > 0] = 0
        cone = replace(core, program=steps, subtotals=flat.without_gaps())
        if self._solve(cone, cleared=set(Doubt))[0].objective < -TOLERANCE:
            least_overlap = np.zeros_like(core.program.cost)
            least_overlap[core.layout.subtotal] = 1
            linear = replace(core.changed(cost=least_overlap, hessian=None), subtotals=flat)
            self._solve(linear, {Doubt.UNBOUNDED})  # or it is infeasible
            raise Stopped(Status.UNBOUNDED, "the objective can be improved without limit")
