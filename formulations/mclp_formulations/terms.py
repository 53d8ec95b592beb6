"""Pieces of algebra that several formulations use."""

from collections.abc import Sequence
from typing import Any

import pyomo.core as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from mclp.errors import InputError
from mclp_formulations.data import Data
from mclp_formulations.model import Model


def dot(numbers: Any, variables: Any) -> LinearExpression:
    """``sum(a * x)`` over numbers and Pyomo variables, several times faster."""
    pairs = zip(map(float, numbers), variables, strict=True)
    return LinearExpression([MonomialTermExpression(pair) for pair in pairs if pair[0]])


def coef_size(model: Model, data: Data) -> Any:
    """``sum_j spread_j |X_j|``. It is exact wherever the model gains from its being small."""
    if model.declared.size is None:
        spread = data.spread.tolist()
        model.coef_up = pyo.Var(model.FEATURES, domain=pyo.NonNegativeReals)
        model.coef_down = pyo.Var(model.FEATURES, domain=pyo.NonNegativeReals)

        @model.Constraint(model.FEATURES)
        def coef_parts(m: Model, j: int) -> Any:
            return dot([spread[j], -1, 1], [m.coef[j], m.coef_up[j], m.coef_down[j]]) == 0

        model.declared.size = LinearExpression([*model.coef_up.values(), *model.coef_down.values()])
        model.declared.size_parts = model.coef_up, model.coef_down
        model.declared.penalised = True
    return model.declared.size


def penalty(model: Model, data: Data, l1: float, l2: float = 0.0) -> Any:
    """``l1 * noise * sum_j spread_j |X_j|``, and the ``ridge`` term of ``l2``."""
    return (l1 * data.noise * coef_size(model, data) if l1 else 0.0) + ridge(model, data, l2)


def ridge(model: Model, data: Data, l2: float) -> Any:
    """``(l2 / 2) * (noise^2 / W) * sum_j (spread_j X_j)^2``, for the objective alone."""
    if not l2:
        return 0.0
    model.declared.penalised = True
    prices = (l2 / 2 * data.noise**2 / data.total * data.spread**2).tolist()
    return sum(price * x**2 for price, x in zip(prices, model.coef.values(), strict=True))


def penalty_on(model: Model, terms: Sequence[Any], prices: Sequence[float]) -> Any:
    """``sum_k price_k |term_k|``, for linear terms that between them move with every ``X_j``."""
    model.TERMS = pyo.Set(initialize=range(len(terms)))
    model.term_up = pyo.Var(model.TERMS, bounds=(0, None))
    model.term_down = pyo.Var(model.TERMS, bounds=(0, None))

    @model.Constraint(model.TERMS)
    def term_parts(m: Model, k: int) -> Any:
        return terms[k] - m.term_up[k] + m.term_down[k] == 0

    model.declared.penalised = all(prices)
    return dot(prices, model.term_up.values()) + dot(prices, model.term_down.values())


def normalise(model: Model, data: Data) -> None:
    """Glover's normalisation, which rules out ``X = 0`` and does not depend on the origin."""
    if not data.mean_difference.any():
        raise InputError("Both classes have the same means, so no plane can set them 1 apart.")
    model.normalisation = pyo.Constraint(expr=dot(data.mean_difference, model.coef.values()) == 1)


def leave_out(model: Model, data: Data, column: str) -> None:
    """Give a column of the user's no part in the score."""
    for j in data.indices(column):
        model.coef[j].bounds = 0, 0
