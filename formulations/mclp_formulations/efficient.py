"""Points on a model's frontier of cost against distance, as formulations of their own.

Each is that model itself, with its penalty and its constraints, and another demand on distance.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import Formulation
from mclp_formulations.data import Data, Optimum

# Declares a model with no demand on distance and no objective, and returns its cost.
Cost = Callable[[pyo.ConcreteModel, Data], Any]

TIE_BREAK = 1e-5  # a reward for distance, too small to buy any of it with overlap
_MOST_REWARDED = 100.0  # times sum w_i: separable classes have any distance at no overlap


def own_cost(formulation: Formulation, model: pyo.ConcreteModel, data: Data) -> Any:
    """Declare a model without its demand on distance, and return what is left to minimise."""
    formulation.declare(model, data)
    if reason := _why_distance_is_free(model):
        raise InputError(f"{formulation!r} has no frontier: {reason}.")
    try:
        unwanted = formulation.release_distance(model)
    except AttributeError as error:
        raise InputError(
            f"{formulation!r} makes its own demand on distance, so for a frontier it needs its own "
            f"release_distance method. The one that it has failed: {error}."
        ) from error
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise InputError(f"{formulation!r} has {len(objectives)} active objectives, and needs one.")
    (objective,) = objectives
    objective.deactivate()
    cost = objective.expr if unwanted is None else objective.expr - unwanted
    return cost if objective.is_minimizing() else -cost


def _why_distance_is_free(model: pyo.ConcreteModel) -> str | None:
    if not model.shift.fixed:
        return "it frees model.shift, so one and the same plane has any distance"
    for variable in model.component_objects(pyo.Var):
        by_row = variable.index_set() is model.component("ROWS")
        if by_row and any(entry.is_integer() for entry in variable.values()):
            return (
                f"it counts rows, with model.{variable.name}, and a row that is counted can be "
                "given any overlap and distance"
            )
    return None


@dataclass(frozen=True, repr=False)
class OnFrontier(Formulation):
    base: Formulation
    declare_cost: Cost

    def __post_init__(self) -> None:
        object.__setattr__(self, "gap", self.base.gap)
        object.__setattr__(self, "why_unbounded", self.base.why_unbounded)

    def __repr__(self) -> str:
        return repr(self.base)

    def class_factors(self, totals: Mapping[Any, float]) -> list[float]:
        return self.base.class_factors(totals)

    def cost(self, optimum: Optimum, data: Data) -> float:
        """The first criterion, at this model's optimum."""
        return optimum.objective

    @abstractmethod
    def declare(self, model: pyo.ConcreteModel, data: Data) -> None: ...


@dataclass(frozen=True, repr=False)
class AtDistance(OnFrontier):
    """The least cost of at least this distance."""

    distance: float

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        model.frontier_cost = pyo.Objective(expr=self.declare_cost(model, data))
        model.frontier_distance = pyo.Constraint(expr=model.distance >= self.distance)


@dataclass(frozen=True, repr=False)
class AtPrice(OnFrontier):
    """The least cost, less ``price`` for each unit of distance up to ``most * sum w_i``."""

    price: float
    most: float

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        cost = self.declare_cost(model, data)
        model.frontier_reward = pyo.Var(bounds=(0, self.most * data.total))
        model.frontier_distance = pyo.Constraint(expr=model.frontier_reward <= model.distance)
        model.frontier_cost = pyo.Objective(expr=cost - self.price * model.frontier_reward)

    def distance(self, optimum: Optimum, data: Data) -> float:
        return min(optimum.distance, self.most * data.total)

    def cost(self, optimum: Optimum, data: Data) -> float:
        return optimum.objective + self.price * self.distance(optimum, data)


@dataclass(frozen=True, repr=False)
class NearEnd(AtPrice):
    """The least cost, and among those planes the most distance."""

    price: float = TIE_BREAK
    most: float = _MOST_REWARDED


@dataclass(frozen=True, repr=False)
class Compromise(OnFrontier):
    """The least sum of the criteria's regrets from an ideal, as M2 chooses."""

    ideal: tuple[float, float]

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        cost, (least, distance) = self.declare_cost(model, data), self.ideal
        model.frontier_regret = pyo.Var(["short", "over"], bounds=(0, None))
        short, over = model.frontier_regret.values()
        model.frontier_distance = pyo.Constraint(expr=distance - model.distance == short - over)
        model.frontier_cost = pyo.Objective(expr=cost - least + short + over)

    def cost(self, optimum: Optimum, data: Data) -> float:
        return optimum.objective + self.ideal[0] - abs(self.ideal[1] - optimum.distance)
