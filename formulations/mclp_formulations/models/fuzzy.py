"""The fuzzy (max-min) compromise between M1's two objectives."""

from dataclasses import dataclass
from typing import Any

import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import require_number
from mclp_formulations.criteria import TwoCriteria
from mclp_formulations.data import Data
from mclp_formulations.efficient import AtDistance, NearEnd


@dataclass(frozen=True, kw_only=True, repr=False)
class FuzzyLP(TwoCriteria):
    """The plane whose less satisfied objective is as satisfied as it can be.

        maximise  satisfaction
        overlap + penalty <= worst   - satisfaction (worst - best)
        distance          >= nearest + satisfaction (farthest - nearest)

    ``(best, nearest)`` and ``(worst, farthest)`` are the ends of M1's frontier.

    Args:
        reach: The frontier has no far end of its own, so it is cut ``reach * sum w_i`` of
            distance past its near end.
        boundary, l1: As for ``M2``. ``l2`` must be 0, as the penalty stands in a constraint.
    """

    reach: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("reach", self.reach, above=0)
        if self.l2:
            raise InputError("FuzzyLP has its penalty in a constraint, where l2 is not linear.")

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        near_end = NearEnd(self, self._overlap_and_penalty)
        near = data.optimum(near_end)
        best, nearest = near_end.cost(near, data), near_end.distance(near, data)
        farthest = nearest + self.reach * data.total
        worst = data.optimum(AtDistance(self, self._overlap_and_penalty, farthest)).objective

        self.declare_plane(model, data)
        model.satisfaction = pyo.Var(bounds=(0, 1))
        model.overlap_membership = pyo.Constraint(
            expr=model.overlap + model.penalty <= worst - model.satisfaction * (worst - best)
        )
        model.distance_membership = pyo.Constraint(
            expr=model.distance >= nearest + model.satisfaction * (farthest - nearest)
        )
        model.most_satisfaction = pyo.Objective(expr=model.satisfaction, sense=pyo.maximize)

    def release_distance(self, model: pyo.ConcreteModel) -> Any:
        model.overlap_membership.deactivate()
        model.distance_membership.deactivate()
        model.most_satisfaction.deactivate()
        model.least_overlap = pyo.Objective(expr=model.overlap + model.penalty)
        return 0.0

    def _overlap_and_penalty(self, model: pyo.ConcreteModel, data: Data) -> Any:
        self.declare_plane(model, data)
        return model.overlap + model.penalty
