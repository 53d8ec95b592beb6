"""Brooks's support vector machine with the ramp loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import ClassWeight, Formulation, require_number
from mclp_formulations.big_m import most_overlap
from mclp_formulations.data import Data
from mclp_formulations.starts import LeastOverlap, start_from
from mclp_formulations.terms import dot, penalty


@dataclass(frozen=True, kw_only=True, repr=False)
class RampLoss(Formulation):
    """Least overlap, where no row counts for more than a cap (mixed-integer).

        minimise  sum w_i (loss_i + cap * outlier_i) + penalty
        alpha_i <= loss_i + M_i outlier_i,    0 <= loss_i <= cap,    outlier_i in {0, 1}

    Args:
        cap: The most that a row costs. At 2, it stops at the far side of the unit margin.
        l1: The weight of the penalty on the coefficients.
        max_size: The limit on ``sum_j spread_j |X_j|`` that makes ``M_i`` valid. By default the
            size at which the penalty alone costs what the zero plane does.
    """

    cap: float = 2.0
    l1: float = 0.1
    max_size: float | None = None
    class_weight: ClassWeight = "balanced"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("gap", max(self.gaps), above=0)
        require_number("cap", self.cap, above=0)
        require_number("l1", self.l1, at_least=0)
        if self.max_size is not None:
            require_number("max_size", self.max_size, above=0)
        elif not self.l1:
            raise InputError("With l1=0 nothing limits the plane, so RampLoss needs a max_size.")

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        weight = data.rows.weight
        zero_plane = float(weight @ np.minimum(data.rows.gap, self.cap))
        max_size = self.max_size or zero_plane / (self.l1 * data.noise)
        big_m = most_overlap(model, data, max_size).tolist()

        model.loss = pyo.Var(model.ROWS, bounds=(0, self.cap))
        model.outlier = pyo.Var(model.ROWS, domain=pyo.Binary)

        @model.Constraint(model.ROWS)
        def paid_unless_outlier(m: pyo.ConcreteModel, i: int) -> Any:
            return m.alpha[i] <= m.loss[i] + big_m[i] * m.outlier[i]

        ramp = dot(weight, model.loss.values()) + dot(self.cap * weight, model.outlier.values())
        model.ramp = pyo.Objective(expr=ramp + penalty(model, data, self.l1))
        start_from(model, LeastOverlap(self, self.l1))
