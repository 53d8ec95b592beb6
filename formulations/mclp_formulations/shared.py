"""The variables and totals that every formulation shares."""

from typing import Any

import pyomo.core as pyo

from mclp_formulations import hinges
from mclp_formulations.data import CLASSES, Data
from mclp_formulations.model import Coefficients, Declared, Definition, Model
from mclp_formulations.totals import define


def shared_model(data: Data, name: str) -> Model:
    """The plane, the class totals and, where ``data`` holds them, the rows that define those."""
    model = Model(name)
    model.declared = Declared()
    model.FEATURES = pyo.Set(initialize=range(len(data.features)))
    model.CLASSES = pyo.Set(initialize=CLASSES)

    model.coef = Coefficients(model.FEATURES, data.features)
    _declare_boundaries(model, data.boundaries)
    model.shift = pyo.Var(doc="added to every gap; zero unless a formulation frees it")
    model.shift.fix(0.0)

    model.class_overlap = pyo.Var(model.CLASSES, bounds=(0, None), doc="sum of w_i alpha_i")
    model.class_distance = pyo.Var(model.CLASSES, bounds=(0, None), doc="sum of w_i beta_i")
    model.overlap = pyo.Expression(expr=sum(model.class_overlap.values()))
    model.distance = pyo.Expression(expr=sum(model.class_distance.values()))

    if data.sample_rows is not None:
        hinges.declare_shared(model, data)
    for k in CLASSES:
        variables = model.class_overlap[k], model.class_distance[k]
        omega = data.weigh(None, None, k)
        define(model, data, Definition(k, *variables, omega, data.gaps, model.shift))
    return model


def _declare_boundaries(model: Model, count: int) -> None:
    if count == 1:
        model.boundary = pyo.Var(doc="b")
        return
    model.BOUNDARIES = pyo.Set(initialize=range(count))
    model.boundary = pyo.Var(model.BOUNDARIES, doc="b_k, between class k and class k + 1")

    @model.Constraint(range(count - 1))
    def boundary_order(m: Model, k: int) -> Any:
        return m.boundary[k] <= m.boundary[k + 1]
