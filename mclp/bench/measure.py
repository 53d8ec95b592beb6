"""What happens inside the process of one run."""

import time
from contextlib import suppress
from typing import Any

import psutil
import pyomo.environ as pyo

from mclp.bench.data import Split
from mclp.bench.grid import Case
from mclp.bench.store import LINEAR, MIXED_INTEGER, QUADRATIC
from mclp.datasets import make_synthetic_credit
from mclp.solving.api import solve
from mclp.solving.solution import Solution
from mclp_solvers import Status
from mclp_solvers.solve import FAILED_CHECK

WARM_UP_ROWS = 12


def warm_up(case: Case) -> None:
    with suppress(Exception):  # a formulation may be tied to its own columns, and fail in any way
        A, y = make_synthetic_credit(WARM_UP_ROWS, 2, positive_share=0.5)
        _solve(case, A, y == 1, {})


def measure(case: Case, split: Split) -> dict[str, Any]:
    """The facts of the timed solve."""
    facts: dict[str, Any] = {}
    load, began = psutil.getloadavg()[0], time.process_time()
    solution = _solve(case, split.A, split.y, facts)
    facts |= {"cpu_time": time.process_time() - began, "load": round(load, 2)}
    wrong = solution.status == Status.ERROR and FAILED_CHECK in solution.message
    return facts | {
        "status": "wrong" if wrong else str(solution.status),
        "message": solution.message,
        "objective": solution.objective,
        "bound": solution.lower_bound,
        "gap": _gap(solution),
        "iterations": solution.iterations,
        **{f"{phase}_time": seconds for phase, seconds in solution.timings.items()},
        "plane": None if solution.coef is None else (solution.coef, solution.boundary),
    }


def _solve(case: Case, A: Any, y: Any, facts: dict[str, Any]) -> Solution:
    backend, options = case.solver.value

    def note_kind(model: pyo.ConcreteModel, data: object) -> None:
        if model.name != type(case.formulation.value).__name__:
            return  # it is a start, or a model from which this one is defined
        objective = next(model.component_data_objects(pyo.Objective, active=True))
        facts["maximise"] = objective.sense == pyo.maximize
        squares = model.declared.squares or objective.expr.polynomial_degree() == 2
        variables = model.component_data_objects(pyo.Var)
        integers = not all(variable.is_continuous() for variable in variables)
        facts["kind"] = MIXED_INTEGER if integers else QUADRATIC if squares else LINEAR

    return solve(
        case.formulation.value,
        A,
        y,
        positive=True,
        constraints=[note_kind],
        solver=backend,
        solver_options=options,
        method=case.method,
        time_limit=case.settings.time_limit,
    )


def _gap(solution: Solution) -> float | None:
    if solution.objective is None or solution.lower_bound is None:
        return None
    return abs(solution.objective - solution.lower_bound) / max(1.0, abs(solution.objective))
