"""The parameters that M1, M2 and the fuzzy compromise have in common."""

from dataclasses import dataclass
from typing import Any, Self

import pyomo.core as pyo

from mclp_formulations.base import Formulation, require_number
from mclp_formulations.data import Data
from mclp_formulations.terms import penalty


@dataclass(frozen=True, kw_only=True, repr=False)
class TwoCriteria(Formulation):
    """A formulation that weighs overlap against distance.

    Args:
        boundary: A fixed ``b``, or None for a free one.
        l1, l2: The weights of the penalty on the coefficients. ``l2`` makes the model quadratic.
    """

    boundary: float | None = None
    l1: float = 0.1
    l2: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("l1", self.l1, at_least=0)
        require_number("l2", self.l2, at_least=0)
        if self.boundary is not None:
            require_number("boundary", self.boundary)

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """The model as its papers state it: ``b = 1``, no gap and no penalty."""
        return cls(**{"boundary": 1.0, "gap": 0.0, "l1": 0.0, **parameters})

    def declare_plane(self, model: pyo.ConcreteModel, data: Data) -> None:
        """Fix ``b`` if asked, and declare ``model.penalty``."""
        if self.boundary is not None:
            model.boundary.fix(self.boundary)
        model.penalty = pyo.Expression(expr=self.declare_penalty(model, data))

    def declare_penalty(self, model: pyo.ConcreteModel, data: Data) -> Any:
        return penalty(model, data, self.l1, self.l2)

    def ideal(self, data: Data) -> tuple[float, float]:
        """The overlap and the distance that a compromise comes nearest to."""
        return 0.0, data.total
