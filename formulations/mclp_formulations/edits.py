"""A whole model that its user may have edited: what is left of its rows, and their values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations.base import Formulation
from mclp_formulations.data import Data
from mclp_formulations.hinges import weight_by_hinge
from mclp_formulations.model import Model


@dataclass(frozen=True, repr=False)
class AsBuilt(Formulation):
    """Stands for a model that was solved as its user left it. The edits are not in any code."""

    base: Formulation

    def __post_init__(self) -> None:
        object.__setattr__(self, "gap", self.base.gap)

    def __repr__(self) -> str:
        return f"{self.base!r} as built and edited"

    def declare(self, model: pyo.ConcreteModel, data: Data) -> None:
        raise InputError(
            f"{self!r} cannot be fitted again, since its edits were made to one Pyomo model. Make "
            "them in a side constraint or a subclass, or call build and from_model again."
        )


def check_definitions(model: Model) -> None:
    for row, written in model.declared.defining:
        if not _as_written(row, written):
            raise InputError(
                f"{row.name} defines a total, so it cannot be changed or removed. Declare the sum "
                "that you want with mclp.total(model, model.data)."
            )


def rows_untouched(model: Model) -> bool:
    """Whether the single rows, and the limits of their variables, are as they were declared."""
    declared = model.declared
    hard = set(map(id, declared.held_at_zero))
    return all(_as_written(*pair) for pair in declared.single_rows) and all(
        v.bounds == (0, 0 if id(v) in hard else None) and v.is_continuous() and not v.fixed
        for v in row_variables(model)
    )


def row_variables(model: Model) -> list[Any]:
    blocks = model.declared.hinges.values()
    return [v for block in blocks for side in (block.alpha, block.beta) for v in side.values()]


@contextmanager
def without_rows(model: Model) -> Iterator[None]:
    """For a while, the model as it would have been declared over its totals alone."""
    whole = model.declared
    off = [row for row, _ in (*whole.single_rows, *whole.defining)]
    sums = [(squares, squares.term.expr) for squares in whole.squares]
    model.stand_ins = pyo.Var(range(len(sums)))
    pairs = list(zip(whole.squares, model.stand_ins.values(), strict=True))
    try:
        for row in off:
            row.deactivate()
        for squares, variable in pairs:
            squares.term.expr = variable
        squared = [replace(squares, term=variable) for squares, variable in pairs]
        model.declared = replace(whole, hinges={}, squares=squared)
        yield
    finally:
        model.declared = whole
        for row in off:
            row.activate()
        for squares, expression in sums:
            squares.term.expr = expression
        model.del_component(model.stand_ins)


def set_row_values(model: Model, data: Data) -> None:
    """Give ``alpha``, ``beta`` and the totals the values that the model's plane gives them."""
    rows, single = data.rows, slice(len(data.rows.y) // len(data.gaps))
    coef, b = (np.array([v.value for v in var.values()]) for var in (model.coef, model.boundary))
    margin = (rows.y * (rows.A @ coef - b[rows.boundary]))[single]
    for total in model.declared.totals:
        block = model.declared.hinges[total.gaps, total.shift.name]
        residual = (np.array(total.gaps)[:, None] + total.shift.value - margin).ravel()
        sides = (block.alpha, total.overlap, residual), (block.beta, total.distance, -residual)
        for by_row, summed, signed in sides:
            values = signed.clip(0)
            for variable, value in zip(by_row.values(), values.tolist(), strict=True):
                set_value(variable, value)
            set_value(summed, float(weight_by_hinge(total) @ values))


def set_value(variable: Any, value: float) -> None:
    if not variable.fixed:
        variable.set_value(
            value if variable.is_continuous() else round(value), skip_validation=True
        )


def _as_written(row: Any, written: Any) -> bool:
    return row.active and row.expr is written and row.model() is not None
