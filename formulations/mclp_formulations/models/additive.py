"""The scorecard's model: weighted M2 over a piecewise-linear curve of each column."""

from dataclasses import dataclass
from typing import Any

import pyomo.core as pyo

from mclp_formulations.base import Gap, require_number
from mclp_formulations.curves import trends_and_bends
from mclp_formulations.data import Data
from mclp_formulations.models.m2 import WeightedM2
from mclp_formulations.terms import penalty_on, ridge


@dataclass(frozen=True, kw_only=True, repr=False)
class AdditiveM2(WeightedM2):
    """Weighted M2 in which a column's curve pays for its trend and for each bend.

        penalty = noise * (l1 * sum |trend| + bend * sum |bends| + price * sum |details|)

    A trend is the slope of the curve's least-squares line, times the column's spread. A bend is a
    change of slope, times the spread of what that change adds beyond a line. So a straight curve
    costs what it does in ``WeightedM2``. This is L1 trend filtering, with each term in units of
    its own noise. A detail is the coefficient of a term that was picked from many, such as a
    spike or a product of two columns, times its ``chance``.

    Args:
        bend: The weight of the penalty on changes of slope.
        price: That on details.
        mean_distance: ``beta_star`` as a multiple of ``sum w_i``, where it is not given.
        shortfall: The weight of the regret for too little distance. Above 0 it is a reward for
            distance, which a few rows that are sent very far can earn.
    """

    gap: Gap = (0.0, 1.0, 2.0)
    bend: float = 0.5
    price: float = 1.0
    mean_distance: float = 1.0
    shortfall: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("bend", self.bend, at_least=0)
        require_number("price", self.price, at_least=0)
        require_number("shortfall", self.shortfall, at_least=0)
        require_number("mean_distance", self.mean_distance, above=0)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        super().declare(model, data)
        model.regret.expr += (self.shortfall - 1) * model.d_beta_minus

    def release_distance(self, model: pyo.ConcreteModel) -> Any:
        return super().release_distance(model) + (self.shortfall - 1) * model.d_beta_minus

    def ideal(self, data: Data) -> tuple[float, float]:
        return -self.alpha_star, self.beta_star or self.mean_distance * data.total

    def declare_penalty(self, model: pyo.ConcreteModel, data: Data) -> Any:
        trends, bends = trends_and_bends(model, data)
        details = [f.chance * model.coef[j] for j, f in enumerate(data.features) if f.chance]
        rates = [self.l1] * len(trends) + [self.bend] * len(bends) + [self.price] * len(details)
        prices = [rate * data.noise for rate in rates]
        return penalty_on(model, trends + bends + details, prices) + ridge(model, data, self.l2)
