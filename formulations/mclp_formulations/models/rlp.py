"""RLP: Bennett and Mangasarian's robust linear programme."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyomo.core as pyo

from mclp_formulations.base import Formulation, require_number
from mclp_formulations.data import Data
from mclp_formulations.terms import penalty


@dataclass(frozen=True, kw_only=True, repr=False)
class RLP(Formulation):
    """Class-averaged overlap at a unit gap; with a penalty, a support vector machine.

        minimise  mean of alpha_i over Bad + mean of alpha_i over Good + penalty

    Args:
        l1, l2: The weights of the penalty on the coefficients. ``l2`` makes the model quadratic.
    """

    l1: float = 0.0
    l2: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("l1", self.l1, at_least=0)
        require_number("l2", self.l2, at_least=0)

    def class_factors(self, totals: Mapping[Any, float]) -> list[float]:
        """One over each class's size, which turns its total overlap into its mean."""
        factors = super().class_factors(totals)
        return [factor / total for factor, total in zip(factors, totals.values(), strict=True)]

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        model.penalty = pyo.Expression(expr=penalty(model, data, self.l1, self.l2))
        model.mean_overlap = pyo.Objective(expr=model.overlap + model.penalty)
