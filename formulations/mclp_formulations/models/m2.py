"""M2: the compromise model of Shi and others, and Zhu's weighted form of it."""

from dataclasses import dataclass
from typing import Any

import pyomo.core as pyo

from mclp_formulations.base import ClassWeight, require_number
from mclp_formulations.criteria import TwoCriteria
from mclp_formulations.data import Data


@dataclass(frozen=True, kw_only=True, repr=False)
class M2(TwoCriteria):
    """The compromise nearest to an ideal overlap and distance.

        minimise  d_alpha_minus + d_alpha_plus + d_beta_minus + d_beta_plus + penalty
        alpha_star + overlap  = d_alpha_minus - d_alpha_plus
        beta_star  - distance = d_beta_minus  - d_beta_plus

    Args:
        alpha_star: The ideal of ``-overlap``. It only adds a constant to the objective.
        beta_star: The ideal distance. By default ``sum w_i``.
        boundary: A fixed ``b``, or None for a free one.
        l1, l2: The weights of the penalty on the coefficients. ``l2`` makes the model quadratic.
    """

    alpha_star: float = 0.0
    beta_star: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("alpha_star", self.alpha_star, at_least=0)
        if self.beta_star is not None:
            require_number("beta_star", self.beta_star, above=0)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        self.declare_plane(model, data)
        _, beta_star = self.ideal(data)

        model.d_alpha_minus = pyo.Var(bounds=(0, None))
        model.d_alpha_plus = pyo.Var(bounds=(0, None))
        model.d_beta_minus = pyo.Var(bounds=(0, None))
        model.d_beta_plus = pyo.Var(bounds=(0, None))

        model.overlap_regret = pyo.Constraint(
            expr=self.alpha_star + model.overlap == model.d_alpha_minus - model.d_alpha_plus
        )
        model.distance_regret = pyo.Constraint(
            expr=beta_star - model.distance == model.d_beta_minus - model.d_beta_plus
        )
        regret = model.d_alpha_minus + model.d_alpha_plus + model.d_beta_minus + model.d_beta_plus
        model.regret = pyo.Objective(expr=regret + model.penalty)

    def ideal(self, data: Data) -> tuple[float, float]:
        return -self.alpha_star, self.beta_star or data.total

    def release_distance(self, model: pyo.ConcreteModel) -> Any:
        model.distance_regret.deactivate()
        return self.alpha_star + model.d_beta_minus + model.d_beta_plus


@dataclass(frozen=True, kw_only=True, repr=False)
class WeightedM2(M2):
    """M2 for imbalanced data: each row of the smaller class counts n2/n1 times."""

    class_weight: ClassWeight = "balanced"
