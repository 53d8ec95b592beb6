"""Side constraints, which compose with any formulation.

Each is a function of the model and the data that yields inequalities, as a user's own may be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar, Literal

import pyomo.core as pyo
from pyomo.common.modeling import unique_component_name

from mclp.errors import InputError
from mclp_formulations.base import require_number
from mclp_formulations.data import Data
from mclp_formulations.features import suggest
from mclp_formulations.terms import dot, leave_out


@dataclass(frozen=True)
class Monotone:
    """Risk only ``"rises"``, or only ``"falls"``, as a numeric column grows."""

    column: str | int
    risk: Literal["rises", "falls"]

    def __post_init__(self) -> None:
        if self.risk not in ("rises", "falls"):
            raise InputError(f"risk must be 'rises' or 'falls', not {self.risk!r}.")

    def __call__(self, model: pyo.ConcreteModel, data: Data) -> Iterator[Any]:
        # The Bad class lies to the left, so a negative coefficient raises the risk.
        for j in _ordered_features(self.column, data):
            yield model.coef[j] <= 0 if self.risk == "rises" else model.coef[j] >= 0


@dataclass(frozen=True)
class Ordered:
    """Risk never falls from one of a column's ``levels`` to the next."""

    column: str | int
    levels: Sequence[Any]

    def __post_init__(self) -> None:
        if isinstance(self.levels, str) or len(self.levels) < 2:
            raise InputError(f"Ordered needs a list of two levels or more, not {self.levels!r}.")
        object.__setattr__(self, "levels", tuple(self.levels))

    def __call__(self, model: pyo.ConcreteModel, data: Data) -> Iterator[Any]:
        own = data.indices(self.column)
        category = data.features[own[0]].encoding
        if not hasattr(category, "levels"):
            raise InputError(f"Ordered needs categories, unlike {self.column!r}. Use Monotone.")
        places = [category.position(str(level)) for level in self.levels]
        if -1 in places:
            level = self.levels[places.index(-1)]
            raise InputError(
                f"{self.column!r} has no level {level!r}. {suggest(level, category.known)}"
            )
        coef = [*(model.coef[j] for j in own[: len(category.levels)]), 0]  # the base has none
        yield from (coef[a] >= coef[b] for a, b in pairwise(places) if a != b)


@dataclass(frozen=True)
class CoefBounds:
    """Bounds on a column's coefficient ``X_j``, in its own units. Positive means less risk.

    Bounds of 0 and 0 take the column out of the score, with its gaps.
    """

    column: str | int
    lower: float | None = None
    upper: float | None = None

    def __post_init__(self) -> None:
        if self.lower is None and self.upper is None:
            raise InputError("CoefBounds needs a lower or an upper bound.")
        require_number("lower", self.lower or 0)
        if self.upper is not None:
            least = -float("inf") if self.lower is None else self.lower
            require_number("upper", self.upper, at_least=least)

    def __call__(self, model: pyo.ConcreteModel, data: Data) -> Iterator[Any]:
        found = data.indices(self.column)
        values = [j for j in found if data.features[j].kind != "missing"]
        for j in found if self.lower == self.upper == 0 else values or found:
            yield (self.lower, model.coef[j], self.upper)


@dataclass(frozen=True)
class MaxFeatures:
    """At most ``k`` of the user's columns are used (mixed-integer).

    A categorical column counts once. Switching a column off needs a limit on it when it is on:
    ``spread_j |X_j| <= max_effect``.
    """

    k: int
    max_effect: float = 1000.0

    def __post_init__(self) -> None:
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"k must be a whole number, at least 1, not {self.k!r}.")
        require_number("max_effect", self.max_effect, above=0)

    def __call__(self, model: pyo.ConcreteModel, data: Data) -> Iterator[Any]:
        columns = list(data.columns().values())
        used = pyo.Var(range(len(columns)), domain=pyo.Binary)
        model.add_component(unique_component_name(model, "used"), used)
        for column, indices in enumerate(columns):
            for j in indices:
                effect = float(data.spread[j] or abs(data.mean[j]) or 1) * model.coef[j]
                yield effect <= self.max_effect * used[column]
                yield effect >= -self.max_effect * used[column]
        yield sum(used.values()) <= self.k


@dataclass(frozen=True, repr=False)
class GroupGap:
    """The mean scores of the groups in a column differ by at most ``limit``.

    The column itself has no part in the score, unless it is ``scored``.
    """

    column: str | int
    limit: float
    scored: bool = False

    groups_by_value: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_number("limit", self.limit, at_least=0)

    def __repr__(self) -> str:
        return (
            f"GroupGap(column={self.column!r}, limit={self.limit!r}{', scored=True' * self.scored})"
        )

    def __call__(self, model: pyo.ConcreteModel, data: Data) -> Iterator[Any]:
        found = data.indices(self.column)
        if not self.scored:
            leave_out(model, data, data.features[found[0]].column)
        block = pyo.Block(concrete=True)
        model.add_component(unique_component_name(model, "group_scores"), block)
        block.lowest, block.highest, block.between = pyo.Var(), pyo.Var(), pyo.ConstraintList()
        for mean in data.group_means(found):
            score = dot(mean - data.mean, model.coef.values())
            block.between.add(score >= block.lowest)
            block.between.add(score <= block.highest)
        yield block.highest - block.lowest <= self.limit


def _ordered_features(column: str | int, data: Data) -> list[int]:
    """A numeric column's value terms, or the one indicator that was named."""
    found = data.indices(column)
    if numbers := [j for j in found if data.features[j].kind == "number"]:
        return numbers
    if data.features[found[0]].name != column:
        raise InputError(
            f"Monotone needs a numeric column, and {column!r} holds categories. "
            f"To sign one of them, name it: {data.features[found[0]].name!r}."
        )
    return found
