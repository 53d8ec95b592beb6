"""Peng, Kou, Shi and Chen's quadratic model, and the regularised model of Shi and others."""

from dataclasses import dataclass
from typing import Any, Self

import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import Formulation, Gap, require_number
from mclp_formulations.data import Data
from mclp_formulations.terms import penalty
from mclp_formulations.totals import total

_ENORMOUS_PLANE = (
    "On classes that a plane separates, a reward for distance makes the plane grow with the total "
    "weight. Raising l2, or scaling the weights down, keeps it within reach."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class MCQP(Formulation):
    """Least squared overlap, less a reward for distance.

        minimise  sum w_i alpha_i^2 - reward * sum w_i beta_i + penalty

    Args:
        l2, l1: The weights of the penalty on the coefficients.
        reward: For each unit of distance.
        two_sided: The paper's Model 3, and not its Model 2. There a row's deviation from its gap
            costs its square on either side. That is ridge regression on the labels, with no reward.
    """

    l2: float = 1.0
    l1: float = 0.0
    reward: float = 0.0
    two_sided: bool = False

    why_unbounded = "The reward for distance has no limit on these classes. Set l2 above 0."

    @property
    def why_imprecise(self) -> str:
        return _ENORMOUS_PLANE if self.reward else ""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("l2", "l1", "reward"):
            require_number(name, getattr(self, name), at_least=0)
        if self.two_sided and self.reward:
            raise InputError("A two-sided deviation makes distance a cost, so reward must be 0.")

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """Model 3, whose results the paper gives."""
        return cls(**{"two_sided": True, **parameters})

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        if self.two_sided:
            rows = total(model, data).squared_deviation
        else:
            rows = _squares_less_reward(model, data, 0.0, self.reward)
        model.net_cost = pyo.Objective(expr=rows + penalty(model, data, self.l1, self.l2))


@dataclass(frozen=True, kw_only=True, repr=False)
class RMCLP(Formulation):
    """The two objectives of M1 with no gap, kept bounded by squares.

        minimise  sum w_i alpha_i^2 + cost * sum w_i alpha_i - reward * sum w_i beta_i + penalty

    With no gap, only the reward draws the plane away from ``X = 0``. A cost above it may not.

    Args:
        l2, l1: The weights of the penalty on the coefficients.
        cost: For each unit of overlap, beside its square.
        reward: For each unit of distance.
    """

    gap: Gap = 0.0
    l2: float = 1.0
    l1: float = 0.0
    cost: float = 1.0
    reward: float = 1.0

    why_unbounded = MCQP.why_unbounded
    why_imprecise = MCQP.why_imprecise

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("l2", "l1", "cost", "reward"):
            require_number(name, getattr(self, name), at_least=0)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        rows = _squares_less_reward(model, data, self.cost, self.reward)
        model.net_cost = pyo.Objective(expr=rows + penalty(model, data, self.l1, self.l2))


def _squares_less_reward(model: pyo.ConcreteModel, data: Data, cost: float, reward: float) -> Any:
    """``sum w_i (alpha_i^2 + cost * alpha_i - reward * beta_i)``.

    Raising a row's ``alpha`` and ``beta`` together pays until ``alpha`` reaches a floor, and these
    models mean it to. So ``alpha`` is that floor, plus the true overlap at a gap that much less.
    """
    floor = max(reward - cost, 0) / 2
    above = total(model, data, shift=-floor)
    alpha = floor * above.weight + above.overlap
    squares = floor**2 * above.weight + 2 * floor * above.overlap + above.squared_overlap
    return squares + cost * alpha - reward * above.distance
