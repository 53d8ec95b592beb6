"""The checks of a backend."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array

from mclp.conformance.report import (
    TIME_LIMIT,
    Conformance,
    Failed,
    Skipped,
    expect_objective,
    expect_status,
    run_checks,
)
from mclp.datasets import make_synthetic_credit
from mclp.plugins import load_backend
from mclp.solving.api import solve
from mclp_formulations import WeightedM2
from mclp_solvers import Backend, LinearProgram, Result, Start, Status, solve_program


def check_backend(backend: str | Backend) -> Conformance:
    """Run a backend on small programs with known answers, as far as it declares that it can."""
    checks = _Checks(load_backend(backend))
    return run_checks(
        checks.backend.name,
        [
            ("solves LPs with every kind of bound", checks.optimum),
            ("returns the duals", checks.duals),
            ("reports an infeasible LP", checks.infeasible),
            ("reports an unbounded LP", checks.unbounded),
            ("survives a poor start", checks.poor_start),
            ("solves convex quadratic programs", checks.quadratic),
            ("solves a knapsack problem", checks.knapsack),
            ("closes the gap of a search", checks.gap),
            ("stops by itself on a time limit", checks.time_limit),
            ("gives the same answers from threads", checks.threads),
            ("solves the default formulation", checks.formulation),
        ],
    )


def planted_program(seed: int, rows: int = 8, columns: int = 15) -> tuple[LinearProgram, Result]:
    """A random LP with every kind of bound, built around its only optimum and duals."""
    random = np.random.default_rng(seed)
    matrix, x = random.normal(size=(rows, columns)), random.normal(size=columns)
    held_rows = random.permutation(rows) < min(rows, columns) // 2
    held_columns = random.permutation(columns) >= held_rows.sum()

    def bounds_around(value: np.ndarray, held: np.ndarray) -> Sequence[np.ndarray]:
        dual = held * random.choice([-1, 1], len(value)) * random.uniform(0.5, 2, len(value))
        room = random.choice([1.0, np.inf], (2, len(value)))
        room[:, held & (random.random(len(value)) < 0.3)] = 0
        room[0, dual > 0] = room[1, dual < 0] = 0
        return value - room[0], value + room[1], dual

    row_lower, row_upper, duals = bounds_around(matrix @ x, held_rows)
    lower, upper, reduced_cost = bounds_around(x, held_columns)
    cost, integer = duals @ matrix + reduced_cost, np.zeros(columns, dtype=bool)
    program = LinearProgram(cost, csc_array(matrix), row_lower, row_upper, lower, upper, integer)
    return program, Result(Status.OPTIMAL, "", x, float(cost @ x), row_duals=duals)


def planted_quadratic(seed: int, rank: int = 6) -> tuple[LinearProgram, Result]:
    """The same with a singular Hessian, and costs that leave the gradient there as it was."""
    program, known = planted_program(seed)
    assert known.x is not None
    root = np.random.default_rng(seed).normal(size=(len(program.cost), rank))
    hessian = root @ root.T
    program = replace(program, cost=program.cost - hessian @ known.x, hessian=csc_array(hessian))
    return program, replace(known, objective=program.objective(known.x))


def market_split(rows: int = 5, columns: int = 40) -> LinearProgram:
    """Cornuejols and Dawande's small MIP, which branch and bound takes hours to finish."""
    weights = np.random.default_rng(0).integers(0, 100, (rows, columns)).astype(float)
    half, integer = weights.sum(axis=1) // 2, np.arange(columns + 2 * rows) < columns
    matrix = csc_array(np.hstack([weights, np.eye(rows), -np.eye(rows)]))
    upper = np.where(integer, 1.0, np.inf)
    return LinearProgram(
        np.where(integer, 0.0, 1.0), matrix, half, half, np.zeros(len(upper)), upper, integer
    )


def close_knapsack(items: int = 14) -> tuple[LinearProgram, float]:
    """A MIP and its optimum, with many points inside the usual default gap of 1e-4."""
    weights = np.random.default_rng(0).integers(1_000, 10_000, items).astype(float)
    capacity = weights.sum() // 2
    loads = np.array(list(itertools.product([0, 1], repeat=items))) @ weights
    prize = 100 * capacity  # for a weightless item, beside which the choice of the rest is slight
    program = _one_row([*-weights, -prize], [*weights, 0], capacity, 1.0, integer=True)
    return program, -prize - loads[loads <= capacity].max()


def _one_row(
    cost: Sequence[float], row: Sequence[float], limit: float, upper: float, integer: bool = False
) -> LinearProgram:
    """Minimise ``cost @ x`` subject to ``row @ x <= limit`` and ``0 <= x <= upper``."""
    n = len(cost)
    row_lower, row_upper = np.array([[-np.inf], [limit]])
    columns = np.zeros(n), np.full(n, upper), np.full(n, integer)
    return LinearProgram(np.array(cost), csc_array([row]), row_lower, row_upper, *columns)


@dataclass(frozen=True)
class _Checks:
    backend: Backend

    def solved(
        self, program: LinearProgram, expected: Status = Status.OPTIMAL, start: Start | None = None
    ) -> Result:
        result = solve_program(program, self.backend, time_limit=TIME_LIMIT, start=start)
        expect_status(result.status, result.message, expected)
        return result

    def require(self, capability: str) -> None:
        if not getattr(self.backend, capability):
            raise Skipped(f"it does not declare {capability}")

    def optimum(self) -> None:
        for program, known in map(planted_program, range(5)):
            expect_objective(self.solved(program).objective, known.objective)

    def duals(self) -> None:
        self.require("duals")
        program, known = planted_program(5)
        if not np.allclose(self.solved(program).row_duals, known.row_duals, atol=1e-5):  # type: ignore[arg-type]
            raise Failed("a dual must be the derivative of the objective by the row's bound")

    def infeasible(self) -> None:
        self.solved(_one_row([1, 1], [1, 1], -1, np.inf), Status.INFEASIBLE)

    def unbounded(self) -> None:
        self.solved(_one_row([-1, -1], [1, -1], 1, np.inf), Status.UNBOUNDED)

    def poor_start(self) -> None:
        self.require("warm_start")
        program, known = planted_program(6)
        rows, columns = program.matrix.shape
        for basic in (True, False):
            start = Start(np.zeros(columns), np.full(columns, basic), np.full(rows, basic))
            expect_objective(self.solved(program, start=start).objective, known.objective)

    def quadratic(self) -> None:
        self.require("quadratic")
        for program, known in map(planted_quadratic, range(3)):
            expect_objective(self.solved(program).objective, known.objective)

    def knapsack(self) -> None:
        self.require("integers")
        values, weights = [31, 27, 12, 40, 19, 23, 8, 15], [17, 14, 7, 23, 11, 12, 5, 9]
        choices = np.array(list(itertools.product([0, 1], repeat=len(values))))
        best = (choices @ values)[choices @ weights <= 47].max()
        program = _one_row([-value for value in values], weights, 47, 1.0, integer=True)
        expect_objective(self.solved(program).objective, -best)
        odd = replace(program, matrix=2 * program.matrix, row_lower=program.row_upper)
        self.solved(odd, Status.INFEASIBLE)

    def gap(self) -> None:
        self.require("integers")
        program, best = close_knapsack()
        result = self.solved(program)
        expect_objective(result.objective, best)
        if result.bound is None:
            raise Skipped("it gives no bound, so its optima rest on its word")

    def time_limit(self) -> None:
        self.require("integers")
        for seconds in (0.15, 1.0, 3.0):  # the first is quick, and the others suit a slow starter
            self.solved(_one_row([-1], [1], 1, 1, integer=True))  # has a worker ready
            result = solve_program(market_split(), self.backend, time_limit=seconds)
            expect_status(result.status, result.message, Status.TIME_LIMIT)
            if result.x is not None:
                return
        raise Failed(f"it returned no incumbent ({result.message})")

    def threads(self) -> None:
        self.require("in_process")
        programs, known = zip(*map(planted_program, range(16)), strict=True)
        with ThreadPoolExecutor(8) as pool:
            for result, expected in zip(pool.map(self.solved, programs), known, strict=True):
                expect_objective(result.objective, expected.objective)

    def formulation(self) -> None:
        A, y = make_synthetic_credit(200, 5)
        expected = solve(WeightedM2(), A, y).objective
        for method in ("auto", "full"):
            found = solve(
                WeightedM2(), A, y, solver=self.backend, method=method, time_limit=TIME_LIMIT
            )
            expect_status(found.status, found.message)
            expect_objective(found.objective, expected)
