"""What an optimum says beyond its plane: the model's own variables, duals and reduced costs.

Each is worked out when it is first asked for, from arrays that hold none of the rows' columns.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from mclp.solving.arrays import sum_by
from mclp.solving.certificate import CoreOptimum
from mclp.solving.core.block_hinges import BlockHinges
from mclp.solving.core.compiled import Core
from mclp.solving.core.names import NO_ROW, Component
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Block, Source
from mclp_formulations.data import Vector

_AT_BOUND = 1e-9  # in solver units


@dataclass(frozen=True)
class Named:
    """A value for each of a core's rows or columns, in the user's units."""

    components: dict[str, Component] = field(default_factory=dict)
    values: Vector = field(default_factory=lambda: np.zeros(0))

    def read(self) -> dict[str, float | pd.Series]:
        return {name: found.read(self.values) for name, found in self.components.items()}


@dataclass(frozen=True)
class Marginals:
    variables: Named = field(default_factory=Named)
    duals: Named = field(default_factory=Named)
    reduced_costs: Vector | None = None
    row_duals: Callable[[], Vector] | None = None


def marginals(core: Core, optimum: CoreOptimum, source: Source, scores: Vector) -> Marginals:
    """Without duals, as for integers or at a time limit, there are only the variables."""
    variables = Named(core.names.variables, optimum.x * core.unit)
    if (y := optimum.duals) is None or optimum.reduced_costs is None:
        return Marginals(variables)
    duals = core.objective_unit * y[: len(core.row_unit)] / core.row_unit
    reduced = _reduced_costs(core, optimum.t, optimum.reduced_costs)
    by_row = row_duals(core, optimum, source, scores)
    return Marginals(variables, Named(core.names.constraints, duals), reduced, by_row)


def row_duals(
    core: Core, optimum: CoreOptimum, source: Source, scores: Vector
) -> Callable[[], Vector] | None:
    if (y := optimum.duals) is None or (labels := source.labels_alone()) is None:
        return None
    if core.whole:
        duals, rows = core.objective_unit * y / core.row_unit, core.names.samples
        return partial(_from_single_rows, labels, np.where(rows == NO_ROW, 0.0, duals[rows]))
    by_distance = y[core.derived[1][len(core.overlap) :]] @ core.members[len(core.overlap) :]
    prices = _Prices(core.subtotals, core.deviations, by_distance, core.objective_unit)
    return partial(prices.of_rows, labels, optimum, scores)


def _reduced_costs(core: Core, t: Vector, by_column: Vector) -> Vector:
    """At a bound, the LP's own. Where a penalty holds it at zero, that of its cheaper way out."""
    coef, lp, parts = core.layout.coef, core.program, core.names.size_parts
    at_bound = (t[coef] - lp.lower[coef] <= _AT_BOUND) | (lp.upper[coef] - t[coef] <= _AT_BOUND)
    leaving = by_column[parts].min(axis=0) * (t[coef] == 0) if len(parts) else 0.0
    return (
        np.where(at_bound, by_column[coef], leaving) * core.objective_unit / core.unit[coef] + 0.0
    )


def _from_single_rows(labels: Block, duals: Vector) -> Vector:
    row, _ = labels.single_rows()
    return sum_by(row, duals.reshape(-1, len(row)).sum(axis=0), len(labels))


@dataclass(frozen=True)
class _Prices:
    """What raising a hinge's gap costs, by subtotal. It takes from the distance on either side."""

    subtotals: Subtotals
    deviations: Subtotals | None
    by_distance: Vector
    unit: float

    def of_rows(self, labels: Block, optimum: CoreOptimum, scores: Vector) -> Vector:
        hinges = BlockHinges(labels, self.subtotals)
        numbered = None if optimum.hinge_duals is None else optimum.hinge_duals.by_number()
        dual = hinges.duals(hinges.residual(optimum.t, scores), optimum.prices, numbered)
        by_row = (dual + hinges.weight * self.by_distance[hinges.subtotal]).sum(axis=0)
        if (both := self.deviations) is not None and both.curvature is not None:
            hinges = BlockHinges(labels, both)
            slopes = hinges.weight * both.curvature[hinges.subtotal]
            by_row += (slopes * hinges.residual(optimum.t, scores)).sum(axis=0)
        return self.unit * by_row + 0.0
