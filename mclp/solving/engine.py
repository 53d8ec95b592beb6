"""From a formulation to its Solution: build, choose the method, solve, check and report."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mclp.errors import InputError, MCLPError, warn
from mclp.solving import limits
from mclp.solving.built import Built, compile_built
from mclp.solving.certificate import CoreOptimum, check_hard, check_totals
from mclp.solving.clock import OVERRUN_SECONDS, Stopped
from mclp.solving.completion import Completion, objective_at, true_optimum
from mclp.solving.core.compiled import Core
from mclp.solving.core.compiler import compile_core
from mclp.solving.core.measure import Measured
from mclp.solving.data.problem import Problem
from mclp.solving.marginals import marginals, row_duals
from mclp.solving.prices import shadow_prices
from mclp.solving.reduction.method import FastMethod
from mclp.solving.report import objective_fields, plane_fields
from mclp.solving.search.grace import grace
from mclp.solving.search.integers import branch_and_bound
from mclp.solving.search.starting import Starter
from mclp.solving.search.whole import search_whole, solve_whole
from mclp.solving.solution import Solution
from mclp.solving.timed_backend import TimedBackend
from mclp.solving.wild import rule_out_usual_values
from mclp_formulations import Data, Formulation, SideConstraint
from mclp_formulations.assemble import Assembled, assemble, constraint_names
from mclp_formulations.data import NeedsRows, Vector
from mclp_formulations.edits import AsBuilt
from mclp_formulations.features import suggest
from mclp_solvers import Status
from mclp_solvers.solve import UNPROVED

METHODS = ("auto", "full")
_BEST_IN_TIME = "The best plane within the time limit."


class Engine:
    """Solves formulations on one problem, under one set of side constraints."""

    def __init__(
        self,
        problem: Problem,
        constraints: Sequence[SideConstraint],
        backend: TimedBackend,
        method: str,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
        if callable(constraints) or not all(map(callable, constraints)):
            raise InputError("constraints must be a list of side constraints or of functions.")
        self.problem, self.constraints, self.method = problem, list(constraints), method
        self.backend, self.clock = backend, backend.clock
        self.fast = FastMethod(problem.source, backend)
        self._why_whole = ""

    @property
    def _starter(self) -> Starter:
        return Starter(self.problem, self.constraints, self.fast, self.anchor)

    def solve(self, formulation: Formulation) -> Solution:
        def attempt() -> Solution:
            try:
                core, data = self.compile(formulation, self.method)
            except Stopped as stop:
                if stop.status is Status.TIME_LIMIT and (lp := self._starter.unbuilt(formulation)):
                    return lp
                raise
            slow = core.program.matrix.nnz > limits.SLOW_WHOLE_CELLS and not core.program.is_mip
            if slow and self._why_whole:
                warn(f"{formulation!r} will be slow.{self._why_whole}", RuntimeWarning)
            return self._solution(formulation, core, data)

        return self._outcome(formulation, attempt)

    def solve_built(self, model: Any) -> Solution:
        """Solve a model from ``build`` as it now stands."""
        built = Built.of(model)
        formulation = AsBuilt(built.formulation)

        def attempt() -> Solution:
            with self.clock.phase("build"):
                core = self.clock.within_limit(partial(compile_built, model, self.method == "full"))
            self.backend.require(core)
            return self._solution(formulation, core, built.data)

        return self._outcome(formulation, attempt)

    def sweep(self, first: Formulation, last: Formulation, count: int) -> Iterator[Solution]:
        """Solve evenly spaced models between two that differ in their rows' bounds alone.

        Only those two are built in Pyomo, and each solve starts from the one before.
        """
        (near, data), (far, _) = (self.compile(end, self.method) for end in (first, last))
        self.fast.pilot.in_even_steps = True
        try:
            for share in np.linspace(0, 1, count):
                core = _between(near, far, share)
                yield self._outcome(first, partial(self._solution, first, core, data))
        finally:
            self.fast.pilot.in_even_steps = False

    def estimate(self, formulation: Formulation) -> tuple[Vector, float]:
        """``X`` and ``b`` near the optimum, uncertified: enough to compare parameters."""
        try:
            core, _ = self.compile(formulation, "auto")
            if core.program.is_mip and not core.whole:
                found, _ = branch_and_bound(core, self.fast, first_only=True)
                return core.subtotals.units.plane(found.t)
            if not core.whole:
                return core.subtotals.units.plane(self.fast.estimate(core))
        except Stopped:
            pass  # solving it gives the reason
        return replace(self.solve(formulation), collapsed=None).require_plane()

    def estimate_with_duals(self, formulation: Formulation) -> tuple[Vector, float, Vector | None]:
        """Likewise, and each row's dual: enough to price columns."""
        with suppress(Stopped):
            core, _ = self.compile(formulation, "auto")
            if not (core.whole or core.program.is_mip):
                found = self.fast.rough(core) or self.fast.optimum(core)
                scores = self.fast.measure(core, found.t).scores
                duals = row_duals(core, found, self.problem.source, scores)
                return *core.subtotals.units.plane(found.t), duals() if duals else None
        solution = replace(self.solve(formulation), collapsed=None)
        return *solution.require_plane(), solution.row_duals

    def anchor(self, formulation: Formulation) -> Solution:
        """The optimum of a formulation that another is defined from."""
        solution = self._solution(formulation, *self.compile(formulation, "auto"), priced=False)
        if solution.status is not Status.OPTIMAL:
            raise Stopped(solution.status, solution.message)
        return solution

    def assemble(self, formulation: Formulation, whole: bool) -> tuple[Assembled, Data]:
        """The Pyomo model, with its rows if they are asked for or the model needs them."""
        if not isinstance(formulation, Formulation):
            raise InputError(f"Expected a formulation such as WeightedM2(), not {formulation!r}.")
        _ = self.problem.moments  # what goes wrong in reading the rows is not the model's fault
        try:
            data = self.problem.data(formulation, self.anchor)
            with self.clock.phase("build"):
                if not whole:
                    try:
                        return assemble(formulation, data, self.constraints), data
                    except NeedsRows as needs:
                        limits.check_single_rows(self.problem.source.rows, str(needs))
                        self._why_whole = f" {limits.why_whole(str(needs))}"
                data = replace(data, sample_rows=self.problem.sample_rows(formulation))
                return assemble(formulation, data, self.constraints), data
        except MCLPError, MemoryError:
            raise
        except Exception as error:  # from the user's own code, or from Pyomo's reading of it
            kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
            raise InputError(f"{formulation!r} could not be built. {kind}{error}") from error

    def compile(self, formulation: Formulation, method: str) -> tuple[Core, Data]:
        def build() -> tuple[Core, Data]:
            assembled, data = self.assemble(formulation, whole=method == "full")
            with self.clock.phase("build"):
                core = compile_core(assembled, self.problem)
            self.backend.require(core)
            return core, data

        with _no_collection():
            return self.clock.within_limit(build)

    def _outcome(self, formulation: Formulation, attempt: Callable[[], Solution]) -> Solution:
        self._why_whole = ""
        try:
            solution = attempt()
        except Stopped as stop:
            message = self._explain(formulation, stop)
            solution = Solution(stop.status, message, self.problem.source.classes.labels[0])
        iterations, self.backend.iterations = self.backend.iterations, 0
        return replace(solution, iterations=iterations, timings=self.clock.lap())

    def _solution(
        self, formulation: Formulation, core: Core, data: Data, priced: bool = True
    ) -> Solution:
        try:
            optimum, measured, status = self._optimum(core, formulation)
        except Stopped as stop:
            if stop.status is not Status.TIME_LIMIT or core.program.is_mip:
                raise
            return self._best_so_far(formulation, core, data, stop)
        if not (core.penalised or core.program.is_mip):
            rule_out_usual_values(core, optimum, self.problem, lambda core: self._optimum(core)[0])
        with grace(self.clock, needed=core.program.is_mip), self.clock.overtime():
            holds, true = true_optimum(_at(core, measured), optimum, measured.overlap, self.backend)

        message = UNPROVED.capitalize() + "." if optimum.bound is None else "Optimal."
        prices = dict.fromkeys(core.side_rows, np.nan)
        if status is Status.TIME_LIMIT:
            if true.x is None:
                raise Stopped(status, "The solver stopped before it had a plane that is feasible.")
            message = _BEST_IN_TIME + self._why_whole * (not core.program.is_mip)
        elif not holds:
            status, message = Status.VIOLATED, _violation(formulation, true)
        optimum = replace(optimum, x=optimum.x if true.x is None else true.x)
        if status is not Status.OPTIMAL:
            optimum = replace(optimum, duals=None)
        elif priced:
            prices = shadow_prices(core, optimum, self.fast)
        return Solution(
            status,
            message,
            self.problem.source.classes.labels[0],
            shadow_prices=prices,
            marginals=marginals(core, optimum, self.problem.source, measured.scores),
            solver=self.backend.name_for(core),
            **objective_fields(core, true.objective, optimum.bound),
            **plane_fields(self.problem, core, data, optimum.t, measured),
        )

    def _optimum(
        self, core: Core, formulation: Formulation | None = None
    ) -> tuple[CoreOptimum, Measured, Status]:
        if core.program.is_mip and self.clock.limit is None:
            self.clock.limit = limits.INTEGER_TIME_LIMIT
        measured = None
        if core.program.is_mip:
            first = self._starter.first_point(formulation, core) if formulation else None
            search = search_whole if core.whole else branch_and_bound
            optimum, status = search(core, self.fast, first)
        elif core.whole:
            optimum, status = solve_whole(core, self.backend)
        else:
            (optimum, measured), status = self.fast.solve(core), Status.OPTIMAL
        measured = measured or self.fast.measure(core, optimum.t)
        if core.hinged:
            check_totals(core, optimum, measured.overlap, self.backend.tolerance)
            check_hard(optimum, measured.worst, self.backend.tolerance)
        return optimum, measured, status

    def _best_so_far(
        self, formulation: Formulation, core: Core, data: Data, stop: Stopped
    ) -> Solution:
        """At the time limit, the best of the LP's latest planes that meets the model, if any."""
        positive, found = self.problem.source.classes.labels[0], []
        planes, bound = ([], stop.bound) if core.whole else self.fast.progress(core)
        lp = core.program
        for t in planes:
            t = t.clip(lp.lower[core.layout.t], lp.upper[core.layout.t])
            measured = self.fast.measure(core, t)
            with suppress(Stopped), self.clock.overtime():
                objective = objective_at(_at(core, measured), t, measured.overlap, self.backend)
                if objective is not None:
                    found.append((objective, t, measured))
            if self.clock.remaining < -OVERRUN_SECONDS:
                break
        if not found:
            message = self._explain(formulation, stop)
            return Solution(stop.status, message, positive, **objective_fields(core, None, bound))
        objective, t, measured = min(found, key=lambda plane: plane[0])
        return Solution(
            stop.status,
            _BEST_IN_TIME,
            positive,
            shadow_prices=dict.fromkeys(core.side_rows, np.nan),
            **objective_fields(core, objective, bound),
            **plane_fields(self.problem, core, data, t, measured),
        )

    def _explain(self, formulation: Formulation, stop: Stopped) -> str:
        if stop.status is Status.UNBOUNDED:
            return f"{formulation!r} is unbounded on this data. {formulation.why_unbounded}"
        if stop.status is Status.TIME_LIMIT:
            ran_out = self.clock.out_of_time() if self.clock.limit else stop  # or a solver's option
            return ran_out.message + self._why_whole
        if stop.status is not Status.INFEASIBLE:
            return f"{stop.message} {formulation.why_imprecise}".rstrip()
        conflict = ", ".join(self._conflict(formulation))
        cause = f"under these side constraints together: {conflict}" if conflict else "on this data"
        return f"{formulation!r} is infeasible {cause}."

    def _conflict(self, formulation: Formulation) -> list[str]:
        """A deletion filter: drop each side constraint without which it is still infeasible."""
        needed = dict(zip(constraint_names(self.constraints), self.constraints, strict=True))
        for name in list(needed):
            others = [constraint for key, constraint in needed.items() if key != name]
            try:
                Engine(self.problem, others, self.backend, "auto").anchor(formulation)
            except Stopped as stop:
                if stop.status is Status.INFEASIBLE:
                    del needed[name]
        return list(needed)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Pyomo makes several objects for each column, and Python would search them again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _between(near: Core, far: Core, share: float) -> Core:
    bounds = {}
    for side in ("row_lower", "row_upper"):
        a, b = getattr(near.program, side), getattr(far.program, side)
        bounds[side] = a + share * np.subtract(b, a, out=np.zeros_like(a), where=a != b)
    return near.changed(**bounds)


def _at(core: Core, measured: Measured) -> Core:
    """The core for one plane, with the cost of that plane's squared overlap."""
    return core.changed(offset=core.program.offset + measured.squares) if measured.squares else core


def _violation(formulation: Formulation, true: Completion) -> str:
    names = ", ".join(true.broken)
    if true.x is None:
        fault = f"breaks {names}"
    else:
        fault = "has a worse objective than the LP found" + f", through {names}" * bool(names)
    return (
        f"The plane of {formulation!r} {fault}. The LP got there by raising some rows' alpha and "
        "beta together, which no plane does. That happens where a model asks for more overlap or "
        "more distance than its planes have: ask for less, or limit overlap from above only."
    )
