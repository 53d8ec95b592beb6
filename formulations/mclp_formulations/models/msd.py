"""MSD: Freed and Glover's least sum of deviations."""

from dataclasses import dataclass

import pyomo.core as pyo

from mclp_formulations.base import Formulation, Gap
from mclp_formulations.data import Data
from mclp_formulations.terms import normalise


@dataclass(frozen=True, kw_only=True, repr=False)
class MSD(Formulation):
    """Least total overlap, with the class means one unit apart.

        minimise  overlap        subject to  (mean_Good - mean_Bad) . X = 1

    With no gap, it collapses on a rare category that is pure in one class.
    """

    gap: Gap = 0.0

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        normalise(model, data)
        model.deviations = pyo.Objective(expr=model.overlap)
