"""MMD: Freed and Glover's largest smallest margin."""

from dataclasses import dataclass

import pyomo.core as pyo

from mclp_formulations.base import Formulation, Gap
from mclp_formulations.data import Data
from mclp_formulations.terms import normalise
from mclp_formulations.totals import no_overlap


@dataclass(frozen=True, kw_only=True, repr=False)
class MMD(Formulation):
    """The largest smallest margin, with the class means one unit apart.

        maximise  d        subject to  y_i (A_i X - b) >= d,  (mean_Good - mean_Bad) . X = 1

    ``d`` is the shared rows' ``shift``: every row clears it exactly when there is no overlap.
    It is negative where the classes cannot be separated.
    """

    gap: Gap = 0.0

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        normalise(model, data)
        model.shift.unfix()
        no_overlap(model, data)
        model.smallest_margin = pyo.Objective(expr=model.shift, sense=pyo.maximize)
