"""The mixed-integer model for the fewest errors."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyomo.core as pyo

from mclp_formulations.base import Formulation, require_number
from mclp_formulations.big_m import most_overlap
from mclp_formulations.data import Data, Vector
from mclp_formulations.models.m1 import M1
from mclp_formulations.models.m2 import WeightedM2
from mclp_formulations.starts import Plane, start_from
from mclp_formulations.terms import dot

_INSIDE = 0.99  # of the limit, so that rounding leaves the start feasible


@dataclass(frozen=True, kw_only=True, repr=False)
class MinErrors(Formulation):
    """The fewest weighted errors (mixed-integer).

        minimise  sum w_i error_i        subject to  alpha_i <= M_i error_i,  error_i in {0, 1}

    A row is right when it clears the gap. ``M_i`` is the most overlap that row ``i`` can have
    under any plane with ``sum_j spread_j |X_j| <= max_size``, so it cuts off none of them.

    Args:
        max_size: The limit on the plane. ``gap / max_size`` is the thinnest margin, in spreads,
            that counts as being on the right side.
    """

    max_size: float = 1000.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("max_size", self.max_size, above=0)
        require_number("gap", min(self.gaps), above=0)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        big_m = most_overlap(model, data, self.max_size).tolist()
        model.error = pyo.Var(model.ROWS, domain=pyo.Binary)

        @model.Constraint(model.ROWS)
        def right_unless_counted(m: pyo.ConcreteModel, i: int) -> Any:
            return m.alpha[i] <= big_m[i] * m.error[i]

        model.errors = pyo.Objective(expr=dot(data.rows.weight, model.error.values()))
        for lp in (M1(class_weight=self.class_weight), WeightedM2()):
            start_from(model, lp, partial(self._sharpened, data))

    def _sharpened(self, data: Data, coef: Vector, boundary: Any) -> Plane:
        """The plane stretched to ``max_size``, with the boundaries that make the fewest errors."""
        rows = data.rows
        coef = coef * _INSIDE * self.max_size / (data.spread @ np.abs(coef) or 1.0)
        edge = rows.A @ coef - rows.y * rows.gap
        at_each = (rows.boundary == k for k in range(data.boundaries))
        cuts = [_best_cut(edge[at], rows.y[at], rows.weight[at]) for at in at_each]
        return coef, np.maximum.accumulate(cuts)


def _best_cut(edge: Vector, y: Vector, weight: Vector) -> float:
    """A Bad row is right once the boundary is above its edge, and a Good row until then."""
    order = np.lexsort((y, edge))
    best = int(np.append(0, np.cumsum((-y * weight)[order])).argmax())
    return float(edge[order][max(best - 1, 0) : best + 1].mean())
