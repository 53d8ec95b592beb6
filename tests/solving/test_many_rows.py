"""The sampled path for many rows, against the same rows solved without any sampling."""

import numpy as np
import pytest
from scipy import sparse

import mclp
from benchmarks.oracle import Oracle
from mclp.solving.pilot.approach import Approach
from mclp.solving.pilot.pilot import Pilot
from mclp.solving.reduction import method as fast
from mclp_formulations import FORMULATIONS

ROWS = 30_000


def make(case):
    kind = "binary" if case == "tied" else "mixed"
    share = 0.001 if case == "rare class" else 0.2
    A, y = mclp.datasets.make_synthetic_credit(ROWS, 14, kind=kind, positive_share=share, seed=3)
    random = np.random.default_rng(3)
    if case == "sorted":
        return A[y.argsort()], np.sort(y)
    if case == "heavy tails":
        A[:, :4] *= random.standard_cauchy((ROWS, 4))
    if case == "rare categories":
        A[:, :5] = random.random((ROWS, 5)) < 3e-4
    if case == "separable":
        y = (A[:, 0] + A[:, 4] > 1).astype(int)
    return A, y


@pytest.mark.parametrize("name", ["weighted-m2", "m2-published", "mmd", "rlp", "hybrid"])
@pytest.mark.parametrize(
    "case", ["plain", "tied", "sorted", "rare class", "heavy tails", "rare categories", "separable"]
)
def test_sampling_changes_no_objective(case, name, monkeypatch):
    A, y = make(case)
    sampled = mclp.solve(FORMULATIONS[name], A, y)
    true = Oracle(name, A, y == 1).value(sampled.coef, sampled.boundary)
    monkeypatch.setattr(fast, "sample_size", lambda core: ROWS)
    unsampled = mclp.solve(FORMULATIONS[name], A, y)
    for value in (sampled.lower_bound, true, unsampled.objective):
        assert sampled.objective == pytest.approx(value, rel=1e-8, abs=1e-6)


def test_sparse_rows_weights_and_several_gaps(monkeypatch):
    A = sparse.random_array((12_000, 110), density=0.03, rng=0, format="csr")
    random = np.random.default_rng(0)
    y = A @ random.normal(size=110) + random.logistic(size=12_000) > 1
    arguments = mclp.WeightedM2(gap=(0, 1, 2)), A, y
    weight = random.integers(0, 4, 12_000)
    sampled = mclp.solve(*arguments, sample_weight=weight)
    monkeypatch.setattr(fast, "sample_size", lambda core: 10**6)
    unsampled = mclp.solve(*arguments, sample_weight=weight)
    assert sampled.objective == pytest.approx(unsampled.objective, rel=1e-8)


def test_samples_stay_small_when_many_rows_are_far_from_the_usual(monkeypatch):
    A, y = make("plain")
    A[:, 0] *= np.where(np.arange(ROWS) % 5 == 1, 1e4, 1e-4)
    sizes, honest = [], Pilot.run

    def counting(pilots, form, rows, *tolerance):
        sizes.append(len(rows))
        return honest(pilots, form, rows, *tolerance)

    monkeypatch.setattr(Pilot, "run", counting)
    assert mclp.solve(mclp.WeightedM2(), A, y).status == "optimal"
    assert sizes[0] < 1.5 * 3000


def test_unbounded_and_infeasible_are_told_apart():
    A, y = make("plain")
    assert mclp.solve(mclp.M1(tradeoff=0.9), A, y).status == "unbounded"
    assert mclp.solve(mclp.M1(tradeoff=0.05), A, y).status == "optimal"
    no_overlap = [lambda model, data: model.overlap <= 0]
    assert mclp.solve(mclp.M1(tradeoff=0.9), A, y, constraints=no_overlap).status == "infeasible"


@pytest.mark.parametrize("rows", [2_000, ROWS])
def test_a_cap_is_infeasible_just_below_the_least_overlap_and_met_just_above(rows):
    A, y = (part[:rows] for part in make("plain"))
    least = mclp.solve(mclp.M1(l1=0, min_distance=0, class_weight="balanced"), A, y).objective
    for share, status in [(0.5, "infeasible"), (0.999, "infeasible"), (1.001, "optimal")]:
        cap = [lambda model, data, share=share: model.overlap <= share * least]
        assert mclp.solve(mclp.WeightedM2(), A, y, constraints=cap).status == status


@pytest.mark.parametrize("constraints", [[], [mclp.Monotone(j, "rises") for j in range(5)]])
def test_evenly_spread_rows_need_no_sample_but_the_first(constraints, monkeypatch):
    A, y = make("plain")
    monkeypatch.setattr(Approach, "_by_samples", None)
    found = mclp.solve(mclp.WeightedM2(), A, y, constraints=constraints)
    true = Oracle("weighted-m2", A, y == 1).value(found.coef, found.boundary)
    assert (found.objective, found.lower_bound) == pytest.approx((true, true), rel=1e-8)


def test_where_newton_fails_samples_take_over(monkeypatch):
    A, y = make("plain")
    by_newton = mclp.solve(mclp.WeightedM2(), A, y)
    monkeypatch.setattr(Approach, "_newton_step", lambda *_: None)
    assert mclp.solve(mclp.WeightedM2(), A, y).objective == pytest.approx(by_newton.objective, 1e-9)


@pytest.mark.parametrize("wild", [False, True])
def test_the_optimum_does_not_depend_on_the_blocks(monkeypatch, wild):
    A, y = mclp.datasets.make_synthetic_credit(20_000, 6, seed=5)
    weight = 10 ** np.random.default_rng(0).uniform(0, 6, len(y)) if wild else None
    in_one = mclp.solve(mclp.WeightedM2(), A, y, sample_weight=weight)
    monkeypatch.setattr("mclp.solving.data.blocks._BLOCK_CELLS", 30_000)
    in_many = mclp.solve(mclp.WeightedM2(), A, y, sample_weight=weight)
    assert in_many.objective == pytest.approx(in_one.objective, rel=1e-9)
