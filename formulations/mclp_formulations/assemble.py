"""Put the shared rows, a formulation and its side constraints together."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyomo.core as pyo
from pyomo.common.modeling import unique_component_name

from mclp_formulations.base import Formulation
from mclp_formulations.data import Data
from mclp_formulations.hinges import DEFINITIONS
from mclp_formulations.model import Model
from mclp_formulations.shared import shared_model

SideConstraint = Callable[[pyo.ConcreteModel, Data], Any]


class Assembled(NamedTuple):
    """The model, and the rows whose duals make each side constraint's shadow price.

    Those are the inequalities that it returned, or else all that it added to the model.
    """

    model: Model
    side_rows: dict[str, list[Any]]


def assemble(
    formulation: Formulation, data: Data, constraints: Sequence[SideConstraint] = ()
) -> Assembled:
    model = shared_model(data, type(formulation).__name__)
    formulation.declare(model, data)
    side_rows: dict[str, list[Any]] = {}
    for name, constraint in zip(constraint_names(constraints), constraints, strict=True):
        earlier = set(_demands(model))
        made = constraint(model, data)
        if made is None:
            priced = [component for component in _demands(model) if component not in earlier]
        else:
            priced = [pyo.ConstraintList(doc=name)]
            model.add_component(unique_component_name(model, f"side_{len(side_rows)}"), priced[0])
            for inequality in made if isinstance(made, Iterator | list) else [made]:
                priced[0].add(inequality)
        side_rows[name] = [row for component in priced for row in component.values()]
    return Assembled(model, side_rows)


def _demands(model: Model) -> list[Any]:
    """The model's constraints, without those that only define a total."""
    defining = model.component(DEFINITIONS)
    skipped = set() if defining is None else set(defining.component_objects(pyo.Constraint))
    return [c for c in model.component_objects(pyo.Constraint) if c not in skipped]


def constraint_names(constraints: Sequence[SideConstraint]) -> list[str]:
    """A distinct, readable name for each side constraint."""
    names: list[str] = []
    for position, constraint in enumerate(constraints, start=1):
        name = getattr(constraint, "__name__", None) or repr(constraint)
        names.append(f"{name} #{position}" if name in names else name)
    return names
