"""The base class of every formulation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, ClassVar, Literal

import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.data import Data
from mclp_formulations.features import suggest

Gap = float | Sequence[float]
ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Formulation(ABC):
    """A model over the shared rows ``y_i (A_i X - b) = gap - alpha_i + beta_i``.

    A subclass is a frozen dataclass whose ``declare`` adds an objective and constraints.

    Args:
        gap: The margin that a row must clear to have no overlap. With several gaps, each row
            counts once at each, with an equal share of its weight.
        class_weight: A factor for each label, or ``"balanced"``, which counts each row of the
            smaller class ``n2/n1`` times.
    """

    gap: Gap = 1.0
    class_weight: ClassWeight = None

    why_unbounded: ClassVar[str] = "Nothing in the model limits the size of the coefficients."

    @abstractmethod
    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        """Add this formulation's variables, constraints and objective to ``model``."""

    def release_distance(self, model: pyo.ConcreteModel) -> Any:
        """For a frontier: lift any demand on distance, and return its part of the objective."""
        return 0.0

    def __post_init__(self) -> None:
        require_number("gap", min(self.gaps), at_least=0)
        if isinstance(self.class_weight, Mapping):
            for label, factor in self.class_weight.items():
                require_number(f"class_weight[{label!r}]", factor, above=0)
        elif self.class_weight not in (None, "balanced"):
            raise InputError(
                "class_weight must be None, 'balanced' or a factor for each label, "
                f"not {self.class_weight!r}."
            )

    def __repr__(self) -> str:
        changed = (f for f in fields(self) if repr(getattr(self, f.name)) != repr(f.default))
        listed = ", ".join(f"{f.name}={getattr(self, f.name)!r}" for f in changed)
        return f"{type(self).__name__}({listed})"

    @property
    def gaps(self) -> tuple[float, ...]:
        return as_gaps(self.gap)

    @property
    def why_imprecise(self) -> str:
        """What to add to the message, where no optimum can be certified."""
        return ""

    @property
    def fixes_boundary(self) -> bool:
        """Whether ``b`` is fixed, so that no sum of columns may be a constant in its place."""
        return getattr(self, "boundary", None) is not None

    @property
    def takes_ordered_classes(self) -> bool:
        """Whether the model has a meaning with a boundary between each two of several classes."""
        return not self.fixes_boundary

    def class_factors(self, totals: Mapping[Any, float]) -> list[float]:
        """The factor ``c`` of each label, given each label's total sample weight."""
        if self.class_weight == "balanced":
            return [max(totals.values()) / total for total in totals.values()]
        factors = self.class_weight or {}
        for label in factors:
            if label not in totals:
                raise InputError(
                    f"class_weight names {label!r}, no label. {suggest(label, totals)}"
                )
        return [factors.get(label, 1.0) for label in totals]


def as_gaps(gap: Any) -> tuple[float, ...]:
    gaps = tuple(gap) if hasattr(gap, "__iter__") else (gap,)
    if isinstance(gap, str) or not gaps:
        raise InputError(f"gap must be a number or a sequence of numbers, not {gap!r}.")
    for value in gaps:
        require_number("gap", value)
    return tuple(map(float, gaps))


def require_number(
    name: str, value: Any, *, at_least: float = -math.inf, above: float = -math.inf
) -> None:
    """Refuse a parameter that is no finite number within its range."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    if float(value) < at_least:
        raise InputError(f"{name} must be at least {at_least:g}, not {value!r}.")
    if float(value) <= above:
        raise InputError(f"{name} must be above {above:g}, not {value!r}.")
