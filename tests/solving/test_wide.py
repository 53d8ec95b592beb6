"""Priced columns give the optimum over all the columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mclp
from benchmarks import recipes, stress, wide
from benchmarks.convex import Convex
from benchmarks.oracle import Oracle
from mclp.solving.clock import Clock
from mclp.solving.pilot import approach
from mclp.solving.reduction import columns, generation
from mclp.solving.timed_backend import TimedBackend

A, y = mclp.datasets.make_synthetic_credit(50, 70, positive_share=0.3, seed=3)


@pytest.fixture
def priced(monkeypatch):
    """Even a few columns are priced, a few at a time. It lists how many each round held."""
    held, price = [], columns.Columns.price

    def counted(self, chosen, found):
        held.append(len(chosen))
        return price(self, chosen, found)

    monkeypatch.setattr(columns, "_MANY_COLUMNS", 2)
    monkeypatch.setattr(columns.Columns, "price", counted)
    for name, value in {"_FIRST_COLUMNS": 2, "_LEAST_NEW": 3, "_MOST_GAINING": 1}.items():
        monkeypatch.setattr(generation, name, value)
    return held


@pytest.mark.parametrize("solver", ["auto", "glpk"])
@pytest.mark.parametrize(
    "rules",
    [[], [mclp.Monotone(0, "rises"), mclp.CoefBounds(69, lower=0.3), mclp.CoefBounds(1, 0, 0)]],
    ids=["free", "constrained"],
)
@pytest.mark.parametrize(
    "model",
    [mclp.WeightedM2(), mclp.M1(boundary=1, l1=0.5, gap=(1, 2)), mclp.RLP(l1=0.3), mclp.FuzzyLP()],
    ids=repr,
)
def test_the_optimum_is_that_of_the_whole_model(priced, model, rules, solver):
    found = mclp.solve(model, A, y, constraints=rules, solver=solver)
    assert 0 < priced[-1] < A.shape[1]
    whole = mclp.solve(model, A, y, constraints=rules, method="full")
    assert (found.objective, found.lower_bound) == pytest.approx([whole.objective] * 2, rel=1e-7)
    assert found.shadow_prices == pytest.approx(whole.shadow_prices, rel=1e-5, abs=1e-7)


def test_the_duals_cover_the_columns_that_were_left_out(priced):
    model = mclp.RLP(l1=0.3)
    found, convex = mclp.solve(model, A, y), Convex(model, A, 1 - y)
    pull, price = np.abs((found.row_duals * (1 - 2 * y)) @ A), 0.3 * convex.noise * convex.spread
    assert found.row_duals.sum() == pytest.approx(found.objective)
    assert found.reduced_costs == pytest.approx(price - pull, abs=1e-8)
    assert (pull <= price + 1e-9).all()


@pytest.mark.parametrize("rows", [60, 1500])
@pytest.mark.parametrize("model", [mclp.MCQP(l1=1.0), mclp.WeightedM2(l1=1.0, l2=1.0)], ids=repr)
def test_quadratic_models_ordered_classes_and_many_rows(priced, monkeypatch, model, rows):
    monkeypatch.setattr(approach, "sample_size", lambda core: 300)
    monkeypatch.setattr("mclp.solving.reduction.method.sample_size", lambda core: 300)
    A = sparse.random_array((rows, 25), density=0.3, rng=0, format="csr")
    score = A[:, :3].sum(axis=1) + np.random.default_rng(0).normal(0, 0.2, rows)
    grade = np.quantile(score, [0.3, 0.7]).searchsorted(score)
    convex = Convex(model, A.toarray(), grade)
    found = mclp.solve(model, A, grade, order=range(3))
    assert priced
    assert found.objective == pytest.approx(convex.value(*convex.best()), rel=1e-7)


def test_hostile_problems(priced):
    names = ("weighted-m2", "m2", "m1", *recipes.RECIPES)
    seeds = [seed for seed in range(90) if stress.NAMES[seed % len(stress.NAMES)] in names]
    for outcome, line in map(stress.judge, seeds):
        assert outcome == "optimal", line


def test_no_optimum_is_told(priced):
    clash = [mclp.CoefBounds(0, lower=1), mclp.CoefBounds(0, upper=0)]
    assert mclp.solve(mclp.M2(), A, y, constraints=clash).status == "infeasible"
    assert mclp.solve(mclp.M1(tradeoff=5), A, y).status == "unbounded"


def test_text_as_it_comes():
    A, y = wide.text(150, 900, length=20)
    found = mclp.MCLPClassifier(mclp.WeightedM2()).fit(A, y).solution_
    assert found.objective == pytest.approx(Oracle("weighted-m2", A.toarray(), y).best(), rel=1e-7)


def test_more_columns_than_can_be_solved_together():
    random = np.random.default_rng(0)
    X, y = pd.DataFrame(random.normal(size=(40, 5_200))).add_prefix("gene"), np.arange(40) % 2
    X["gene4000"] += 5 * y
    model = mclp.MCLPClassifier().fit(X, y)
    assert model.solution_.status == "optimal"
    assert model.coefficients_.abs().idxmax() == "gene4000"


def test_the_plane_at_a_time_limit_is_valued_without_a_large_solve(priced, monkeypatch):
    solve, widths = TimedBackend.solve, []

    def out_of_time(*_):
        monkeypatch.setattr(TimedBackend, "solve", counted)
        raise Clock(1).out_of_time()

    def counted(backend, program, *rest):
        widths.append(len(program.cost))
        return solve(backend, program, *rest)

    def once(*arguments, price=columns.Columns.price):
        monkeypatch.setattr(columns.Columns, "price", out_of_time)
        return price(*arguments)

    monkeypatch.setattr(columns.Columns, "price", once)
    found, oracle = mclp.solve(mclp.WeightedM2(), A, y), Oracle("weighted-m2", A, y == 1)
    assert found.status == "time_limit"
    assert found.objective == pytest.approx(oracle.value(found.coef, found.boundary))
    assert 0 < max(widths) < 10
