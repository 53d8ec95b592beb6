"""The first point of a mixed-integer search, which is what a time limit leaves at the least."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pyomo.core as pyo

from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.compiler import compile_core
from mclp.solving.data.problem import Problem
from mclp.solving.reduction.method import FastMethod
from mclp.solving.report import plane_fields
from mclp.solving.search.grace import grace
from mclp.solving.search.integers import branch_and_bound
from mclp.solving.search.points import point_at, point_near
from mclp.solving.solution import Solution
from mclp_formulations import Data, Formulation, SideConstraint, WeightedM2
from mclp_formulations.assemble import assemble
from mclp_formulations.data import NeedsRows, SampleRows, Vector
from mclp_formulations.starts import LeastOverlap, Plane, StartingPlane, starts_of
from mclp_solvers import Result, Status

_FEW_ROWS = 20
_UNBUILT = (
    "The time limit came before the model was built, so this is the plane of its LP start. Its "
    "objective is unknown, and the model's own constraints are unchecked."
)


class _Found(NamedTuple):
    plane: Plane
    start: StartingPlane
    collapsed: str | None = None


@dataclass
class Starter:
    problem: Problem
    constraints: Sequence[SideConstraint]
    fast: FastMethod
    anchor: Callable[[Formulation], Solution]

    def first_point(self, formulation: Formulation, core: Core) -> Result | None:
        """The best of the model's starts, each completed. A search on a core finds its own."""
        if not (core.starts or core.whole):
            return None
        points: list[Result | None] = []
        with grace(self.fast.clock):
            planes = list(self._planes(formulation, core.starts))
        for plane, start, _ in planes:
            # Adjusting may break a side constraint, which the LP's own plane keeps.
            for form in [start.adjust(*plane), plane] if start.adjust else [plane]:
                t = _in_solver_units(core, *form)
                allowed = point_at(core, t, self.fast)
                points.append(allowed or point_near(core, t, self.fast))
                if allowed:
                    break
        return min(filter(None, points), key=lambda point: point.objective or 0, default=None)

    def unbuilt(self, formulation: Formulation) -> Solution | None:
        """The LP start of a mixed-integer model that there was no time to build."""
        clock = self.fast.clock
        try:
            with clock.overtime():
                model = clock.within_limit(lambda: self._sketch(formulation))
        except Exception:  # out of time again, or in a user's code that counts on every row
            return None
        if all(variable.is_continuous() for variable in model.component_data_objects(pyo.Var)):
            return None
        # A plane that was given in numbers may have been worked out from the sketch's few rows.
        starts = [start for start in starts_of(model) if isinstance(start.source, Formulation)]
        with grace(clock):
            found = next(self._planes(formulation, starts), None)
        if found is None:
            return None
        (coef, boundary), positive = found.plane, self.problem.source.classes.labels[0]
        fields: dict[str, Any] = {"coef": coef, "boundary": boundary, "collapsed": found.collapsed}
        return Solution(Status.TIME_LIMIT, _UNBUILT, positive, **fields)

    def _planes(
        self, formulation: Formulation, starts: Sequence[StartingPlane]
    ) -> Iterator[_Found]:
        """Those that rank nothing are left out, unless there is no other.

        With no starts, a model that needs no single rows is its own.
        """
        if not starts and (own := self._solved(StartingPlane(formulation), self.constraints)):
            yield own
            return
        defaults = map(StartingPlane, (LeastOverlap(formulation), WeightedM2()))
        collapsed, useful = [], False
        for start in starts or defaults:
            found = self._solved(start, self.constraints) or self._solved(start, ())
            if found and found.collapsed:
                collapsed.append(found)
            elif found:
                useful = True
                yield found
        yield from () if useful else collapsed

    def _solved(self, start: StartingPlane, constraints: Sequence[SideConstraint]) -> _Found | None:
        """By the fast method, as far as its first plane. None if that cannot give one."""
        if not isinstance(start.source, Formulation):
            return _Found(start.source, start)
        data = self.problem.data(start.source, self.anchor)
        try:
            with self.fast.clock.phase("build"):
                core = compile_core(assemble(start.source, data, constraints), self.problem)
            if core.program.is_mip:
                t = branch_and_bound(core, self.fast, first_only=True)[0].t
            else:
                t = self.fast.optimum(core).t
        except NeedsRows, Stopped:
            return None
        fields = plane_fields(self.problem, core, data, t, self.fast.measure(core, t))
        return _Found((fields["coef"], fields["boundary"]), start, fields["collapsed"])

    def _sketch(self, formulation: Formulation) -> Any:
        """The model on a few rows at most, which shows its integers and its starts."""
        data = self.problem.data(formulation, self.anchor)
        with suppress(NeedsRows):
            return assemble(formulation, data, self.constraints).model
        data = _on_few_rows(data, self.problem.sample_rows(formulation))
        return assemble(formulation, data, self.constraints).model


def _in_solver_units(core: Core, coef: Vector, boundary: Any) -> Vector:
    units = core.subtotals.units
    return np.append(coef * units.scale, boundary - units.centre @ coef)


def _on_few_rows(data: Data, rows: SampleRows) -> Data:
    kept = np.arange(len(rows.y)).reshape(len(data.gaps), -1)[:, :_FEW_ROWS].ravel()

    def weigh(*arguments: Any) -> Any:
        omega = data.weigh(*arguments)
        return SimpleNamespace(
            total=omega.total, columns=omega.columns, by_row=lambda: omega.by_row()[:_FEW_ROWS]
        )

    few = SampleRows(
        rows.A[kept], rows.y[kept], rows.weight[kept], rows.gap[kept], rows.boundary[kept]
    )
    return replace(data, sample_rows=few, weigh=weigh)
