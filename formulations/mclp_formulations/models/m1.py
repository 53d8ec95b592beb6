"""M1: the two-objective model."""

from dataclasses import dataclass
from typing import Any

import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import require_number
from mclp_formulations.criteria import TwoCriteria
from mclp_formulations.data import Data


@dataclass(frozen=True, kw_only=True, repr=False)
class M1(TwoCriteria):
    """Least overlap and most distance, as two objectives.

        minimise  overlap + penalty        maximise  distance

    Args:
        min_distance: Minimise the first with the second at least this. By default ``sum w_i``.
        tradeoff: Instead, minimise ``overlap + penalty - tradeoff * distance``.
        boundary, l1, l2: As for ``M2``.
    """

    min_distance: float | None = None
    tradeoff: float | None = None

    why_unbounded = (
        "The tradeoff is too large: stretching the plane earns more for distance than it costs "
        "in overlap and penalty. Lower tradeoff, or use min_distance, which is always bounded."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_distance is not None and self.tradeoff is not None:
            raise InputError("M1 takes either min_distance or tradeoff, not both.")
        require_number("min_distance", self.min_distance or 0, at_least=0)
        require_number("tradeoff", self.tradeoff or 0, at_least=0)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        self.declare_plane(model, data)
        model.least_overlap = pyo.Objective(expr=model.overlap + model.penalty)
        model.most_distance = pyo.Objective(expr=model.distance, sense=pyo.maximize)

        # A solver takes one objective, so the second becomes a constraint or joins the first.
        model.most_distance.deactivate()
        if self.tradeoff is None:
            epsilon = data.total if self.min_distance is None else self.min_distance
            model.enough_distance = pyo.Constraint(expr=model.distance >= epsilon)
        else:
            model.least_overlap.deactivate()
            model.weighted_sum = pyo.Objective(
                expr=model.least_overlap.expr - self.tradeoff * model.most_distance.expr
            )

    def release_distance(self, model: pyo.ConcreteModel) -> Any:
        if self.tradeoff is not None:
            return -self.tradeoff * model.distance
        model.enough_distance.deactivate()
        return 0.0
