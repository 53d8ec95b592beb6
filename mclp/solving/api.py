"""``solve`` and ``build``."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyomo.environ as pyo

from mclp.errors import SolveError
from mclp.solving.problem import Problem
from mclp.solving.run import Run, Stopped
from mclp.solving.solution import Solution
from mclp.solving.solver import Solver
from mclp.solving.threads import cores
from mclp_formulations import Formulation, SideConstraint
from mclp_formulations.features import Feature
from mclp_solvers import Backend


def solve(
    formulation: Formulation,
    A: Any,
    y: Any,
    *,
    positive: Any = None,
    sample_weight: Any = None,
    constraints: Sequence[SideConstraint] = (),
    solver: str | Backend = "highs",
    solver_options: Mapping[str, Any] | None = None,
    method: str = "auto",
    time_limit: float | None = None,
    features: Sequence[Feature] | None = None,
) -> Solution:
    """Solve a formulation on numeric rows ``A`` with two-class labels ``y``.

    A model with no optimum gives a Solution with that status and the reason, not an error.

    Args:
        formulation: Such as ``WeightedM2()``.
        A: An array, sparse matrix or numeric DataFrame, in memory or on Dask.
        y: One label a row.
        positive: The label of the Bad class. By default one such as 1, yes or bad, or else the
            class with less total weight.
        sample_weight: How many times each row counts.
        constraints: Side constraints, or functions of the Pyomo model and the data.
        solver: ``"highs"``, ``"glpk"``, ``"cbc"``, ``"pyomo:NAME"`` or a Backend.
        solver_options: Passed to the solver under its own names.
        method: ``"auto"`` merges rows and certifies the result; ``"full"`` hands the whole
            model to the solver. Both reach the same objective.
        time_limit: Seconds. By default none for an LP, and 60 for a mixed-integer model.
        features: Which of the user's columns each column of ``A`` came from.
    """
    run = Run(solver, solver_options, time_limit)
    with cores.claimed():
        problem = Problem(A, y, positive, sample_weight, features)
        return Solver(problem, constraints, run, method).solve(formulation)


def build(
    formulation: Formulation,
    A: Any,
    y: Any,
    *,
    positive: Any = None,
    sample_weight: Any = None,
    constraints: Sequence[SideConstraint] = (),
    features: Sequence[Feature] | None = None,
) -> pyo.ConcreteModel:
    """The full Pyomo model in the user's units, to read, change or export.

    It takes the data as ``solve`` does. Rows of zero weight are left out.
    """
    with cores.claimed():
        problem = Problem(A, y, positive, sample_weight, features)
        solver = Solver(problem, constraints, Run("highs", None, None), "full")
        try:
            return solver.assemble(formulation, whole=True)[0].model
        except Stopped as stop:
            raise SolveError(
                f"{formulation!r} is defined from another model, which ended {stop.status}."
            ) from None
