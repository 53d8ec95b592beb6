"""Glover's hybrid of MSD and MMD."""

from dataclasses import dataclass

import pyomo.core as pyo

from mclp_formulations.base import ClassWeight, Formulation, Gap, require_number
from mclp_formulations.data import Data
from mclp_formulations.terms import normalise


@dataclass(frozen=True, kw_only=True, repr=False)
class Hybrid(Formulation):
    """MSD and MMD terms together, with rewards for distance.

        minimise  h0 W alpha_0 + overlap - k0 W beta_0 - k distance        (W = sum w_i)
        y_i (A_i X - b) = beta_0 - alpha_0 - alpha_i + beta_i
        (mean_Good - mean_Bad) . X = 1

    With balanced classes it is bounded when ``k < k0 <= h0 < 1``.

    Args:
        h0: The cost of ``alpha_0``, an overlap allowed to every row at once.
        k0: The reward for ``beta_0``, a margin asked of every row at once.
        k: The reward for each row's own distance.
    """

    gap: Gap = 0.0
    class_weight: ClassWeight = "balanced"
    h0: float = 0.6
    k0: float = 0.4
    k: float = 0.1

    why_unbounded = (
        "The rewards outweigh the costs. Keep k < k0 <= h0 < 1, and class_weight='balanced'."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("h0", "k0", "k"):
            require_number(name, getattr(self, name), at_least=0)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        normalise(model, data)
        model.alpha_0 = pyo.Var(bounds=(0, None))
        model.beta_0 = pyo.Var(bounds=(0, None))
        model.shift.unfix()
        model.common_margin = pyo.Constraint(expr=model.shift == model.beta_0 - model.alpha_0)

        cost = self.h0 * data.total * model.alpha_0 + model.overlap
        reward = self.k0 * data.total * model.beta_0 + self.k * model.distance
        model.net_cost = pyo.Objective(expr=cost - reward)
