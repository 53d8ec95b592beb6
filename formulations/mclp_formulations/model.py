"""The Pyomo model that a formulation is given, and what has been declared on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyomo.core as pyo
from pyomo.core.base.var import IndexedVar

from mclp.errors import InputError
from mclp_formulations.data import NeedsRows, Weighing
from mclp_formulations.features import Feature, match_name, suggest

_OF_SINGLE_ROWS = ("ROWS", "alpha", "beta", "sample")


@dataclass(frozen=True, eq=False)
class Definition:
    """``overlap = sum_i omega_i max(0, gap + shift - y_i (A_i X - b))``, averaged over the gaps.

    ``overlap``, ``distance`` and ``shift`` are Pyomo variables. A ``hard`` total allows no overlap.
    """

    name: str
    overlap: Any
    distance: Any
    omega: Weighing
    gaps: tuple[float, ...]
    shift: Any
    hard: bool = False


@dataclass(frozen=True, eq=False)
class Squares:
    """``sum_i omega_i alpha_i^2`` over a total's rows; if ``two_sided``, plus that of ``beta``.

    The ``term`` is that sum in a whole model, and otherwise a variable that stands for it.
    """

    term: Any
    total: Definition
    two_sided: bool


@dataclass(eq=False)
class Declared:
    """What the engine has to know of a model, and could not tell from its matrix.

    Attributes:
        totals: The two class totals, then any others.
        hinges: In a whole model, the block that holds ``alpha`` and ``beta``, by gaps and shift.
        shifts: The variable that stands for each term that was added to a gap.
        size: ``sum_j spread_j |X_j|``, once a model has asked for it.
        size_parts: The variables of that sum, for coefficients above and below zero.
        squares: The squared totals.
        penalised: Whether the model holds down the size of every coefficient.
        single_rows, defining: In a whole model, the constraint of each hinge and of each total,
            with its expression as it was written, by which an edit is known.
        held_at_zero: Likewise, the ``alpha`` of each hinge that is allowed no overlap.
    """

    totals: list[Definition] = field(default_factory=list)
    hinges: dict[tuple[tuple[float, ...], str], Any] = field(default_factory=dict)
    shifts: list[tuple[Any, Any]] = field(default_factory=list)
    size: Any = None
    size_parts: tuple[Any, ...] = ()
    squares: list[Squares] = field(default_factory=list)
    penalised: bool = False
    single_rows: list[tuple[Any, Any]] = field(default_factory=list)
    defining: list[tuple[Any, Any]] = field(default_factory=list)
    held_at_zero: list[Any] = field(default_factory=list)


class Coefficients(IndexedVar):
    """``X``, by position or by the name of a feature, such as ``"age"`` or ``"job=clerk"``."""

    def __init__(self, indices: pyo.Set, features: Sequence[Feature]) -> None:
        super().__init__(indices, doc="X")
        self.features = features

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(self._position(index) if isinstance(index, str) else index)

    def _position(self, name: str) -> int:
        names = [feature.name for feature in self.features]
        if (found := match_name(name, names)) is not None:
            return names.index(found)
        column = match_name(name, {feature.column for feature in self.features})
        if own := [repr(feature.name) for feature in self.features if feature.column == column]:
            raise InputError(f"Column {column!r} has a coefficient for each of {', '.join(own)}.")
        raise InputError(f"The model has no feature {name!r}. {suggest(name, names)}")


class Model(pyo.ConcreteModel):
    """A ``ConcreteModel`` that may stand without its rows, its totals being plain variables."""

    declared: Declared
    built: Any

    def __getattr__(self, name: str) -> Any:
        if name == "data":  # what ``declare`` was given, for edits to a model from ``build``
            return self.built.data
        if name in _OF_SINGLE_ROWS:
            raise NeedsRows(f"model.{name}")
        return super().__getattr__(name)
