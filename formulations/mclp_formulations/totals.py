"""Totals over the rows. A model that sees the rows only through these gets the fast method."""

from collections.abc import Mapping
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import pyomo.core as pyo

from mclp.errors import InputError
from mclp_formulations import hinges
from mclp_formulations.base import Gap, as_gaps, require_number
from mclp_formulations.data import CLASSES, Data, RowValues
from mclp_formulations.model import Definition, Model, Squares
from mclp_formulations.terms import leave_out

Where = RowValues | Mapping[str | int, Any] | None
Class = Literal["bad", "good"] | None


class Total:
    """Weighted sums over some rows, for a model's objective and constraints.

    Attributes:
        overlap: ``sum omega_i alpha_i``, a Pyomo variable.
        distance: ``sum omega_i beta_i``, a Pyomo variable.
        weight: ``sum omega_i``, a number.
    """

    def __init__(self, model: Model, definition: Definition) -> None:
        self._model, self._definition = model, definition
        self.overlap, self.distance = definition.overlap, definition.distance
        self.weight = definition.omega.total

    @cached_property
    def squared_overlap(self) -> Any:
        """``sum omega_i alpha_i^2``, as a cost in the objective."""
        return self._squares("squared_overlap", two_sided=False)

    @cached_property
    def squared_deviation(self) -> Any:
        """``sum omega_i (alpha_i^2 + beta_i^2)``, as a cost in the objective."""
        return self._squares("squared_deviation", two_sided=True)

    def _squares(self, name: str, two_sided: bool) -> Any:
        model, total = self._model, self._definition
        if model.declared.hinges:
            term = pyo.Expression(expr=hinges.squares_as_pyomo(model, total, two_sided))
        else:
            term = pyo.Var()
        model.declared.squares.append(Squares(term, total, two_sided))
        total.overlap.parent_block().add_component(name, term)
        return term


def total(
    model: Model,
    data: Data,
    *,
    weight: RowValues | None = None,
    where: Where = None,
    of: Class = None,
    gap: Gap | None = None,
    shift: Any = 0.0,
    scored: bool = False,
) -> Total:
    """Declare ``sum omega_i alpha_i`` and ``sum omega_i beta_i``, over the rows

        y_i (A_i X - b) = gap + shift - alpha_i + beta_i

    Args:
        weight: A column, or a function of the rows, that gives each row a factor ``t_i >= 0``.
            Then ``omega_i = w_i t_i``.
        where: The rows that count: ``{column: value}``, or a column or function of truth values.
        of: Only the ``"bad"`` or only the ``"good"`` rows count.
        gap: The total's own gap, or gaps. By default the formulation's.
        shift: A number, or a linear term in the model's variables. It adds to ``model.shift``.
        scored: Whether the columns that ``weight`` and ``where`` read may still earn a
            coefficient. A cost or a group is seldom known, or lawful, when a row is scored.
    """
    return Total(model, _declare(model, data, (weight, where, of), gap, shift, scored, hard=False))


def no_overlap(
    model: Model,
    data: Data,
    *,
    where: Where = None,
    of: Class = None,
    gap: Gap | None = None,
    shift: Any = 0.0,
    scored: bool = False,
) -> None:
    """Require ``y_i (A_i X - b) >= gap + shift`` of each row, however little it weighs.

    The arguments are those of ``total``.
    """
    _declare(model, data, (None, where, of), gap, shift, scored, hard=True).overlap.setub(0)


def define(model: Model, data: Data, definition: Definition) -> None:
    """Without the rows a total stays a plain variable, which the engine ties to them."""
    model.declared.totals.append(definition)
    if data.sample_rows is not None:
        hinges.as_pyomo(model, data, definition)


def _declare(
    model: Model,
    data: Data,
    rows: tuple[RowValues | None, Where, Class],
    gap: Gap | None,
    shift: Any,
    scored: bool,
    hard: bool,
) -> Definition:
    if rows[2] not in (None, *CLASSES):
        raise InputError(f"of must be 'bad', 'good' or None, not {rows[2]!r}.")
    omega, gaps = data.weigh(*rows), data.gaps if gap is None else as_gaps(gap)
    for column in () if scored else omega.columns & data.columns().keys():
        leave_out(model, data, column)

    name, block = f"total_{len(model.declared.totals) - len(CLASSES) + 1}", pyo.Block(concrete=True)
    hinges.definitions(model).add_component(name, block)
    block.overlap, block.distance = pyo.Var(bounds=(0, None)), pyo.Var(bounds=(0, None))
    if isinstance(shift, Real):
        require_number("shift", shift)
        gaps, variable = tuple(float(shift) + gap for gap in gaps), model.shift
    else:
        variable = _shift_variable(model, block, shift)
    definition = Definition(name, block.overlap, block.distance, omega, gaps, variable, hard)
    define(model, data, definition)
    return definition


def _shift_variable(model: Model, block: pyo.Block, term: Any) -> Any:
    """One variable for the whole term, so that each row has one more entry and no more."""
    if not hasattr(term, "polynomial_degree"):
        raise InputError(f"shift must be a number or a term in Pyomo variables, not {term!r}.")
    for known, variable in model.declared.shifts:
        if known is term:
            return variable
    block.shift = pyo.Var()
    block.shift_term = pyo.Constraint(expr=block.shift == model.shift + term)
    model.declared.shifts.append((term, block.shift))
    return block.shift
