import numpy as np
import pytest
from scipy.optimize import linprog

import mclp
from mclp import AdditiveM2, WeightedM2
from mclp.scorecard.extent import Extent, find_piles
from mclp.scorecard.terms import Terms
from mclp_formulations.features import Feature

FEATURES = [Feature("a", "a"), Feature("b", "b")]


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    A = np.column_stack([random.normal(size=150), random.lognormal(size=150)])
    y = A[:, 0] ** 2 + np.log(A[:, 1]) + random.normal(size=150) > 1.5
    return A, y, Terms.lines(FEATURES, Extent.of(A, np.ones(150), find_piles(A, FEATURES))).bent(A)


def written_out(A, y, knots, l1, bend):
    """The LP in the hinge basis, with every spread measured on the rows themselves."""
    columns, penalties = [], []
    for x, (low, *inner, high) in zip(A.T, knots, strict=True):
        line = x.clip(low, high)
        hinges = [np.maximum(line - knot, 0) for knot in inner]
        bends = [h - np.polyval(np.polyfit(line, h, 1), line) for h in hinges]
        columns += [line, *bends]
        penalties += [l1 * line.std(), *(bend * h.std() for h in bends)]
    factor = np.where(y, (~y).sum() / y.sum(), 1)
    price, w = np.linalg.norm(factor) * np.array(penalties), np.tile(factor, 3) / 3
    Z = np.tile(np.where(y, -1, 1)[:, None] * np.column_stack([*columns, -np.ones(len(y))]), (3, 1))
    rows = np.hstack([Z, -Z, np.eye(len(w)), -np.eye(len(w)), np.zeros((len(w), 2))])
    distance = np.concatenate([np.zeros(2 * Z.shape[1] + len(w)), w, [1, -1]])
    cost = np.concatenate([price, [0], price, [0], w, 0 * w, [1, 1]])
    gaps = np.repeat([0, 1, 2], len(y))
    return linprog(cost, A_eq=np.vstack([rows, distance]), b_eq=[*gaps, w.sum()]).fun


@pytest.mark.parametrize("method", ["auto", "full"])
@pytest.mark.parametrize(("l1", "bend"), [(0.15, 0.5), (0.5, 0.05), (0, 0)])
def test_objective_equals_the_lp_written_out(data, l1, bend, method):
    A, y, terms = data
    model = AdditiveM2(l1=l1, bend=bend)
    solution = mclp.solve(model, terms.expand(A), y, features=terms.features, method=method)
    assert solution.objective == pytest.approx(written_out(A, y, terms.knots, l1, bend))


def test_a_costly_bend_leaves_the_linear_model(data):
    A, y, terms = data
    solution = mclp.solve(AdditiveM2(bend=100), terms.expand(A), y, features=terms.features)
    clipped = A.clip(*np.array(terms.knots)[:, [0, -1]].T)
    linear = mclp.solve(WeightedM2(gap=(0, 1, 2)), clipped, y)
    assert solution.objective == pytest.approx(linear.objective)
    assert solution.coef == pytest.approx(linear.coef.repeat(6))


def test_without_segments_it_is_weighted_m2(data):
    A, y, _ = data
    plain = WeightedM2(gap=(0, 1, 2), beta_star=4 * (~y).sum())
    assert mclp.solve(AdditiveM2(mean_distance=2), A, y).objective == pytest.approx(
        mclp.solve(plain, A, y).objective
    )
