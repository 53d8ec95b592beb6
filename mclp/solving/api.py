"""``solve``."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyomo.core as pyo

from mclp.errors import InputError
from mclp.solving.built import HAS_ITS_DATA, Built, load
from mclp.solving.clock import Clock
from mclp.solving.data.problem import Problem
from mclp.solving.engine import Engine
from mclp.solving.solution import Solution
from mclp.solving.threads import threads
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations import Formulation, SideConstraint
from mclp_formulations.features import Feature
from mclp_solvers import DEFAULT_SOLVER, Backend


def solve(
    formulation: Formulation | pyo.ConcreteModel,
    A: Any = None,
    y: Any = None,
    *,
    positive: Any = None,
    order: Sequence[Any] | None = None,
    adjacent: bool = False,
    sample_weight: Any = None,
    constraints: Sequence[SideConstraint] = (),
    solver: str | Backend = DEFAULT_SOLVER,
    solver_options: Mapping[str, Any] | None = None,
    method: str = "auto",
    time_limit: float | Clock | None = None,
    features: Sequence[Feature] | None = None,
    table: Any = None,
) -> Solution:
    """Solve a formulation on numeric rows ``A`` with labels ``y``.

    A model with no optimum gives a Solution with that status and the reason, not an error.

    Args:
        formulation: Such as ``WeightedM2()``. Or a model from ``build``, edited or not, which has
            its data and constraints already, and whose variables are then given their values.
        A: An array, sparse matrix or numeric DataFrame, in memory or on Dask.
        y: One label a row.
        positive: The label of the Bad class. By default one such as 1, yes or bad, or else the
            class with less total weight.
        order: In place of ``positive``, the labels of ordered classes, lowest first. There is then
            a boundary between each two, and ``A X`` rises with the class.
        adjacent: Whether a row counts only at the boundaries next to its class, or at every one.
        sample_weight: How many times each row counts.
        constraints: Side constraints, or functions of the Pyomo model and the data.
        solver: ``"highs"``, ``"glpk"``, ``"cbc"``, ``"clarabel"``, ``"pyomo:NAME"`` or a Backend.
            ``"auto"`` is HiGHS, or Clarabel for a quadratic model.
        solver_options: Passed to the solver under its own names.
        method: ``"auto"`` merges rows and certifies the result; ``"full"`` hands the whole
            model to the solver. Both reach the same objective.
        time_limit: Seconds for the whole call. By default none for an LP, and 60 for a
            mixed-integer model.
        features: Which of the user's columns each column of ``A`` came from.
        table: A DataFrame of further columns, for the weights and subsets of totals.
    """
    clock = time_limit if isinstance(time_limit, Clock) else Clock(time_limit)
    backend = TimedBackend(solver, solver_options, clock)
    with threads.claimed():
        if isinstance(model := formulation, pyo.Block):
            data = A, y, positive, order, sample_weight, features, table, constraints or None
            if adjacent or any(given is not None for given in data):
                raise InputError(HAS_ITS_DATA)
            solution = Engine(Built.of(model).problem, (), backend, method).solve_built(model)
            load(model, solution)
            return solution
        if A is None or y is None:
            raise InputError("solve needs the rows A and the labels y, or else a model from build.")
        problem = Problem(A, y, positive, sample_weight, features, table, order, adjacent)
        return Engine(problem, constraints, backend, method).solve(formulation)
