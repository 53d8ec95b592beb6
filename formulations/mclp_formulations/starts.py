"""Where a mixed-integer search begins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import Formulation
from mclp_formulations.data import Data, Vector
from mclp_formulations.terms import penalty

Plane = tuple[Vector, Any]  # for ordered classes, ``b`` is an array


class StartingPlane(NamedTuple):
    source: Formulation | Plane
    adjust: Callable[[Vector, Any], Plane] | None = None


def start_from(
    model: pyo.ConcreteModel,
    start: Formulation | Plane,
    adjust: Callable[[Vector, Any], Plane] | None = None,
) -> None:
    """Give a mixed-integer model a starting plane, which a time limit never falls behind.

    The engine works out the integers and all other variables. Of several starts it takes the best.

    Args:
        start: An LP formulation, which is solved under the same side constraints, or ``(X, b)``.
        adjust: A function from that ``X`` and ``b`` to the ones to start at.
    """
    if not isinstance(start, Formulation):
        start = _as_plane(start, len(model.coef), len(model.boundary))
    model.starting_planes = (*starts_of(model), StartingPlane(start, adjust))


def starts_of(model: pyo.ConcreteModel) -> tuple[StartingPlane, ...]:
    return getattr(model, "starting_planes", ())


@dataclass(frozen=True, repr=False)
class LeastOverlap(Formulation):
    """The least overlap and penalty, with another model's class weights and any gaps it has."""

    base: Formulation
    l1: float = 0.1

    def __post_init__(self) -> None:
        if any(self.base.gaps):
            object.__setattr__(self, "gap", self.base.gap)

    def class_factors(self, totals: Mapping[Any, float]) -> list[float]:
        return self.base.class_factors(totals)

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        model.cost = pyo.Objective(expr=model.overlap + penalty(model, data, self.l1))


def _as_plane(start: Any, features: int, boundaries: int) -> Plane:
    try:
        coef, boundary = (np.array(part, dtype=float) for part in start)
        fits = coef.shape == (features,) and boundary.size == boundaries
        if fits and np.isfinite(np.append(coef, boundary)).all():
            return coef, boundary
    except TypeError, ValueError, LookupError:
        pass
    raise InputError(
        f"start_from needs a formulation, or a pair of {features} finite coefficients and a "
        f"boundary, not {start!r}."
    )
