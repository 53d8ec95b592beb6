"""The best choice of columns, against every choice and against forward selection."""

import json
import warnings
from collections import defaultdict
from itertools import combinations

import numpy as np
import pyomo.environ as pyo
import pytest

import mclp
from benchmarks.oracle import Oracle
from mclp.solving.clock import Clock
from mclp.solving.search.choices import ChoiceSearch


def correlated(seed, rows=250, columns=7):
    random = np.random.default_rng(seed)
    A = random.normal(size=(rows, columns)) @ (
        np.eye(columns) + random.normal(0, 0.6, (columns,) * 2)
    )
    return A, A @ random.normal(0, 0.4, columns) + random.logistic(size=rows) > 0.7


def best_of(choices, formulation, A, y, *constraints):
    """Each choice is a plain program with all its rows, and no search."""

    def objective(choice):
        off = [mclp.CoefBounds(j, 0, 0) for j in range(A.shape[1]) if j not in choice]
        found = mclp.solve(formulation, A, y, constraints=[*constraints, *off], method="full")
        return np.inf if found.status == "infeasible" else found.objective

    return min(map(objective, choices), key=abs)  # MMD maximises one that is negative


@pytest.mark.parametrize("seed", range(6))
def test_the_choice_is_the_best_of_all(seed):
    (A, y), k = correlated(seed), 1 + seed % 3
    best = min(Oracle("weighted-m2", A[:, c], y).best() for c in combinations(range(7), k))
    found = mclp.solve(mclp.WeightedM2(), A, y, constraints=[mclp.MaxFeatures(k)])
    assert found.status == "optimal"
    assert (found.objective, found.lower_bound) == pytest.approx((best, best))
    assert np.count_nonzero(found.coef) <= k


@pytest.mark.parametrize(
    ("formulation", "constraints"),
    [
        (mclp.MSD(), []),
        (mclp.MMD(), []),
        (mclp.MCQP(), []),
        (mclp.WeightedM2(l2=3), []),
        (mclp.RLP(), [mclp.Monotone(0, "rises"), mclp.Monotone(1, "falls")]),
        (mclp.WeightedM2(), [mclp.CoefBounds(2, lower=0.05)]),
    ],
    ids=repr,
)
def test_any_model_may_choose(formulation, constraints):
    A, y = correlated(7, rows=120, columns=5)
    best = best_of(combinations(range(5), 2), formulation, A, y, *constraints)
    found = mclp.solve(formulation, A, y, constraints=[*constraints, mclp.MaxFeatures(2)])
    assert found.objective == pytest.approx(best, rel=1e-5)


def test_many_rows_and_a_repeated_column():
    A, y = correlated(8, rows=6000, columns=5)
    A = np.column_stack([A, A[:, 0], np.ones(len(A))])
    each = [mclp.solve(mclp.WeightedM2(), A[:, c], y).objective for c in combinations(range(5), 3)]
    found = mclp.solve(mclp.WeightedM2(), A, y, constraints=[mclp.MaxFeatures(3)])
    assert found.objective == pytest.approx(min(each))


def test_a_limit_on_the_effect_that_binds():
    A, y = correlated(9, columns=4)
    rule = [mclp.MaxFeatures(2, max_effect=0.1)]
    auto, full = (
        mclp.solve(mclp.WeightedM2(), A, y, constraints=rule, method=m) for m in ("auto", "full")
    )
    assert auto.objective == pytest.approx(full.objective)
    assert np.abs(auto.coef * A.std(axis=0)).max() == pytest.approx(0.1)


@pytest.mark.parametrize("together", [False, True])
def test_a_budget_of_ones_own(together):
    """Tying two switches together is past the search over supersets, and as right."""
    (A, y), prices = correlated(10, columns=5), np.array([3, 1, 2, 2, 1])

    def budget(model, data):
        model.bought = pyo.Var(range(5), domain=pyo.Binary)
        for j in range(5):
            yield model.coef[j] <= 10 * model.bought[j]
            yield -10 * model.bought[j] <= model.coef[j]
        yield sum(int(price) * model.bought[j] for j, price in enumerate(prices)) <= 4
        yield from [model.bought[1] == model.bought[2]] if together else []

    choices = [c for k in (1, 2, 3) for c in combinations(range(5), k) if prices[[*c]].sum() <= 4]
    choices = [c for c in choices if not together or (1 in c) == (2 in c)]
    found = mclp.solve(mclp.WeightedM2(), A, y, constraints=[budget])
    assert found.objective == pytest.approx(best_of(choices, mclp.WeightedM2(), A, y))


@pytest.fixture
def stop_after(monkeypatch):
    """Time runs out after so many nodes of a search, whatever the machine's speed."""

    visit = ChoiceSearch._visit

    def stop(nodes):
        left = defaultdict(lambda: iter(range(nodes)))

        def counted(search, node):
            if next(left[search], None) is None:
                raise Clock(1).out_of_time()
            visit(search, node)

        monkeypatch.setattr(ChoiceSearch, "_visit", counted)

    return stop


def test_a_stopped_search_beats_forward_selection_and_its_bound_rises(stop_after):
    A, y = correlated(13, columns=12)
    best = mclp.solve(mclp.WeightedM2(), A, y, constraints=[mclp.MaxFeatures(4)]).objective
    taken = []
    for _ in range(4):
        greedy, column = min(
            (Oracle("weighted-m2", A[:, [*taken, j]], y).best(), j)
            for j in range(12)
            if j not in taken
        )
        taken.append(column)
    bounds = []
    for nodes in (2, 12, 30):
        stop_after(nodes)
        found = mclp.solve(mclp.WeightedM2(), A, y, constraints=[mclp.MaxFeatures(4)])
        assert found.status == "time_limit"
        assert found.lower_bound <= best <= found.objective + 1e-6 <= greedy + 2e-6
        bounds.append(found.lower_bound)
    assert bounds[0] <= bounds[1] < bounds[2]


@pytest.mark.parametrize("estimator", [mclp.MCLPClassifier, mclp.ScorecardClassifier])
@pytest.mark.parametrize("proved", [True, False])
def test_the_model_file_says_whether_the_choice_was_proved(estimator, proved, stop_after, tmp_path):
    if not proved:
        stop_after(2)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = estimator(constraints=[mclp.MaxFeatures(3)]).fit(*correlated(13))
    assert any("not proved" in str(warning.message) for warning in caught) != proved
    mclp.save_model(model, tmp_path / "model.json")
    record = json.loads((tmp_path / "model.json").read_text())["record"]
    assert record["choice_proved"] is proved


def test_a_card_that_picks_among_noise_expects_nothing():
    random = np.random.default_rng(0)
    A, y = random.normal(size=(200, 30)), random.random(200) < 0.4
    card = mclp.ScorecardClassifier(constraints=[mclp.MaxFeatures(1)]).fit(A, y)
    assert card.development_.performance.gini < 0.1


def test_many_rows_are_searched_by_exact_fits_to_the_same_choice(monkeypatch):
    A, y = mclp.datasets.make_synthetic_credit(8_000, 7, seed=3)
    monkeypatch.setattr("mclp.solving.search.screening._MOST_ROWS", 0)
    found = mclp.solve(mclp.WeightedM2(), A, y, constraints=[mclp.MaxFeatures(2)])
    every = (mclp.solve(mclp.WeightedM2(), A[:, pair], y) for pair in combinations(range(7), 2))
    assert found.status == "optimal"
    assert found.objective == pytest.approx(min(one.objective for one in every))
