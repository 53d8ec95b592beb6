"""Mixed-integer fits whose time runs out at a chosen step, whatever the machine's speed."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pyomo.environ as pyo
import pytest
from scipy.optimize import linprog

import mclp
from mclp.solving.engine import Engine
from mclp.solving.search.choices import ChoiceSearch

A, y = mclp.datasets.make_synthetic_credit(300, 5, positive_share=0.3, seed=6)
SIGN = 1 - 2 * y


def margins(plane):
    return SIGN * (A @ plane.coef - plane.boundary)


@dataclass(frozen=True, kw_only=True)
class Misses(mclp.Formulation):
    start: Any = None
    most: float = 1000.0

    def declare(self, model, data):
        model.miss = pyo.Var(model.ROWS, domain=pyo.Binary)
        model.big_m = pyo.Constraint(model.ROWS, rule=lambda m, i: m.alpha[i] <= 1e4 * m.miss[i])
        model.small = pyo.Constraint(expr=mclp.coef_size(model, data) <= self.most)
        model.misses = pyo.Objective(expr=mclp.dot(data.rows.weight, model.miss.values()))
        if self.start is not None:
            mclp.start_from(model, self.start)


@pytest.fixture(params=["built"])
def late(request, monkeypatch):
    """Solve with a limit that passes once the model is built, or just before."""
    compile_model = Engine.compile

    def compile_late(engine, *arguments):
        built = compile_model(engine, *arguments) if request.param == "built" else None
        engine.clock.limit = 1e-9
        return built or compile_model(engine, *arguments)

    def solve(formulation, **keywords):
        with monkeypatch.context() as patch:
            patch.setattr(Engine, "compile", compile_late)
            patch.setattr(
                "mclp.solving.clock.OVERRUN_SECONDS", 0.3 if request.param == "built" else 60
            )
            solution = mclp.solve(formulation, A, y, time_limit=100, **keywords)
        assert solution.status == "time_limit"
        return solution

    return solve


@pytest.mark.parametrize("solver", ["highs", "glpk", "cbc"])
def test_min_errors_is_no_worse_than_any_boundary_on_its_lp(late, solver):
    scores = A @ mclp.solve(mclp.M1(), A, y).coef
    fewest = min(np.sum((scores < b) != y) for b in scores)
    found = late(mclp.MinErrors(), solver=solver)
    assert np.sum(margins(found) < 1 - 1e-6) == pytest.approx(found.objective)
    assert np.sum(margins(found) <= 0) <= fewest + 2  # rows within the gap of the boundary


def test_the_engine_works_out_the_integers_of_a_given_plane(late):
    lp = mclp.solve(mclp.RLP(), A, y)
    found = late(Misses(start=(7 * lp.coef, 7 * lp.boundary)))
    assert found.coef == pytest.approx(7 * lp.coef)
    assert found.objective == pytest.approx(np.sum(7 * margins(lp) < 1))


def test_a_model_with_no_start_gets_one(late):
    assert late(Misses()).objective <= np.sum(margins(mclp.solve(mclp.WeightedM2(), A, y)) < 1)


def test_a_start_that_the_model_forbids_is_scaled_to_fit(late):
    lp, found = mclp.solve(mclp.RLP(), A, y), late(Misses(start=mclp.RLP(), most=0.5))
    assert 0 < np.abs(found.coef).sum() < np.abs(lp.coef).sum()
    assert np.corrcoef(A @ found.coef, A @ lp.coef)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("late", ["built", "unbuilt"], indirect=True)
@pytest.mark.parametrize("method", ["auto", "full"])
@pytest.mark.parametrize("formulation", [mclp.WeightedM2(), mclp.RampLoss(), Misses()], ids=repr)
def test_a_late_plane_keeps_to_the_side_constraints(late, formulation, method):
    found = late(formulation, method=method, constraints=[mclp.MaxFeatures(2)])
    assert 1 <= np.count_nonzero(found.require_plane()[0]) <= 2
    assert mclp.evaluate(y, -A @ found.coef).auc > 0.6


def test_a_start_serves_a_model_with_no_single_rows(late, monkeypatch):
    start = np.array([0.01, 0, 0, 0, 0]), 0.5

    def begin(model, data):
        mclp.start_from(model, start)

    sides = {"constraints": [mclp.MaxFeatures(2), begin]}
    with monkeypatch.context() as patch:  # which would improve on the start
        patch.setattr(ChoiceSearch, "_try_greedy", lambda search: True)
        assert late(mclp.WeightedM2(), **sides).coef == pytest.approx(start[0])
    plain = mclp.solve(mclp.WeightedM2(), A, y, constraints=[mclp.MaxFeatures(2)])
    assert mclp.solve(mclp.WeightedM2(), A, y, **sides).objective == pytest.approx(plain.objective)


def test_a_start_of_the_wrong_shape_is_refused():
    with pytest.raises(mclp.InputError, match="5 finite coefficients"):
        mclp.solve(Misses(start=([1, 2], 0)), A, y)


def hinge(A, sign, l1_prices):
    """The least overlap and penalty, over ``X+``, ``X-``, ``b`` and ``alpha``."""
    rows, Z = len(A), sign[:, None] * A
    cost = np.concatenate([l1_prices, l1_prices, [0], np.ones(rows)])
    bounds = [(0, None)] * (2 * A.shape[1]) + [(None, None)] + [(0, None)] * rows
    matrix = np.hstack([-Z, Z, sign[:, None], -np.eye(rows)])
    return linprog(cost, matrix, -np.ones(rows), bounds=bounds).fun


@pytest.mark.parametrize("solver", ["highs", "glpk", "cbc"])
def test_the_ramp_loss_is_the_best_lp_over_every_choice_of_outliers(solver):
    sign = np.repeat([-1, 1], 5)
    rows = np.random.default_rng(1).normal(0, 1, (10, 2)) + 1.5 * sign[:, None]
    rows[0] = 9, 8
    prices = 0.1 * np.sqrt(10) * rows.std(axis=0)
    # A third outlier would cost more than the optimum that is found.
    choices = (list(out) for count in range(3) for out in combinations(range(10), count))
    best = min(
        2 * len(out) + hinge(np.delete(rows, out, 0), np.delete(sign, out), prices)
        for out in choices
    )
    found = mclp.solve(mclp.RampLoss(), rows, sign, positive=-1, solver=solver)
    assert best < min(6, hinge(rows, sign, prices))
    assert (found.status, found.objective) == ("optimal", pytest.approx(best))
