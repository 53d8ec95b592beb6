from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.model_selection import KFold, cross_validate

import mclp
from benchmarks import recipes
from benchmarks.oracle import Oracle
from mclp.solving.timed_backend import TimedBackend

A, y = mclp.datasets.make_synthetic_credit(300, 5, positive_share=0.3, seed=3)
VALUES = recipes.row_values(300)
TABLE = pd.DataFrame(VALUES)
WEIGHT = np.arange(300) % 4
Costs, group_cap = recipes.page.Costs, recipes.page.group_cap


def test_each_recipe_is_short():
    assert len(recipes.SOURCES) == len(recipes.RECIPES)
    assert max(len(source.splitlines()) for source in recipes.SOURCES.values()) <= 20


@pytest.mark.parametrize("solver", ["highs", "glpk", "cbc"])
@pytest.mark.parametrize("method", ["auto", "full"])
@pytest.mark.parametrize("name", recipes.RECIPES)
def test_each_recipe_equals_its_statement_row_by_row(name, method, solver):
    oracle = Oracle(name, A, y == 1, WEIGHT, **VALUES)
    if name == "group-cap":
        oracle.tighten()
    model = recipes.model(name, oracle.limit)
    how = {"sample_weight": WEIGHT, "table": TABLE, "method": method, "solver": solver}
    solution = mclp.solve(**model, A=A, y=y, **how)
    expected = pytest.approx(oracle.best(), rel=1e-7)
    assert (solution.objective, solution.lower_bound) == (expected, expected)
    assert oracle.value(solution.coef, solution.boundary) == expected
    assert all(price > 0 for price in solution.shadow_prices.values())


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_each_recipe_on_many_rows(name):
    A, y = mclp.datasets.make_synthetic_credit(60_000, 8, seed=1)
    values = recipes.row_values(60_000)
    solution = mclp.solve(**recipes.model(name, 0.7), A=A, y=y, table=pd.DataFrame(values))
    oracle = Oracle(name, A, y == 1, **values, limit=0.7)
    expected = pytest.approx(oracle.value(solution.coef, solution.boundary), rel=1e-8)
    assert (solution.objective, solution.lower_bound) == (expected, expected)
    assert not oracle.is_beaten(solution.coef, solution.boundary)


@dataclass(frozen=True, kw_only=True)
class Several(mclp.Formulation):
    """The sum of some totals, each with its arguments, and a price for the term ``v``."""

    totals: tuple = ()
    by_hand: bool = False

    def declare(self, model, data):
        model.v = pyo.Var(bounds=(-1, 1))
        cost = mclp.penalty(model, data, 0.1) + 20 * model.v
        for k, (weight, where, of, gap, shift) in enumerate(self.totals):
            shift = -model.v if shift == "v" else shift
            if self.by_hand:
                cost += self.written_out(model, data, k, weight, where, of, gap, shift)
            else:
                found = mclp.total(
                    model, data, weight=weight, where=where, of=of, gap=gap, shift=shift
                )
                cost += found.overlap - 0.1 * (k == 0 and of is None) * found.distance
        model.cost = pyo.Objective(expr=cost + model.overlap)

    def written_out(self, model, data, k, weight, where, of, gap, shift):
        omega = WEIGHT * (VALUES[weight] if weight else 1) * (COLUMNS[where] if where else 1)
        omega, gaps = omega * {None: 1, "bad": y, "good": 1 - y}[of], np.atleast_1d(gap)
        block = pyo.Block(concrete=True)
        model.add_component(f"own_{k}", block)
        hinges = [(i, g) for i in np.flatnonzero(omega).tolist() for g in gaps.tolist()]
        block.alpha, block.beta = (pyo.Var(hinges, bounds=(0, None)) for _ in range(2))
        block.rows, reward, cost = pyo.ConstraintList(), 0.1 * (k == 0 and of is None), 0
        for i, g in hinges:
            margin = (1 - 2 * int(y[i])) * (mclp.dot(A[i], model.coef.values()) - model.boundary)
            block.rows.add(margin == g + shift - block.alpha[i, g] + block.beta[i, g])
            cost += omega[i] / len(gaps) * (block.alpha[i, g] - reward * block.beta[i, g])
        return cost


COLUMNS = {"group": VALUES["group"], "odd": np.arange(300) % 2 == 1, "dear": VALUES["cost"] > 1}
TOTALS = st.tuples(
    st.sampled_from([None, "cost"]),
    st.sampled_from([None, *COLUMNS]),
    st.sampled_from([None, "bad", "good"]),
    st.sampled_from([1.0, 0.0, (0.0, 1.0, 2.5)]),
    st.sampled_from([0.0, 0.5, "v"]),
)


@given(st.lists(TOTALS, min_size=1, max_size=4), st.sampled_from([np.asarray, sparse.csr_array]))
def test_any_totals_equal_their_rows_written_out(totals, form):
    how = {"sample_weight": WEIGHT, "table": TABLE.assign(**COLUMNS)}
    expected = mclp.solve(Several(totals=totals, by_hand=True), A, y, method="full", **how)
    for method in ("auto", "full"):
        found = mclp.solve(Several(totals=totals), form(A), y, method=method, **how)
        assert found.objective == pytest.approx(expected.objective, rel=1e-7)
        assert found.status == "optimal"


def test_many_groups_that_cross_each_other():
    subsets = np.random.default_rng(0).random((12, 300)) < 0.5
    table = pd.DataFrame(subsets.T).rename(columns="g{}".format)

    def by_total(model, data):
        return [mclp.total(model, data, where=name).overlap <= 170 for name in table]

    def by_row(model, data):
        return [mclp.dot(data.rows.weight * rows, model.alpha.values()) <= 170 for rows in subsets]

    found, expected = (
        mclp.solve(mclp.WeightedM2(), A, y, constraints=[rule], table=table)
        for rule in (by_total, by_row)
    )
    assert found.objective == pytest.approx(expected.objective)
    assert found.shadow_prices["by_total"] == pytest.approx(expected.shadow_prices["by_row"])
    assert found.shadow_prices["by_total"] > 0


def test_a_rule_that_is_reused_with_other_values_is_read_again():
    wanted = {"group": True}

    def weights(model, data):
        for wanted["group"] in (True, False):
            for rule in (wanted, in_wanted):
                found.append(mclp.total(model, data, where=rule).weight)

    def in_wanted(rows):
        return rows["group"] == wanted["group"]

    found, inside = [], VALUES["group"].sum()
    mclp.solve(mclp.M2(), A, y, constraints=[weights], table=TABLE)
    assert found == [inside, inside, 300 - inside, 300 - inside]


def test_a_built_model_with_totals_is_plain_pyomo():
    model = mclp.build(Costs(), A, y, table=TABLE).clone()
    pyo.SolverFactory("highs").solve(model)
    assert pyo.value(model.cost) == pytest.approx(Oracle("costs", A, y == 1, **VALUES).best())


@pytest.mark.parametrize(("rows", "method"), [(300, "auto"), (300, "full"), (30_000, "auto")])
def test_no_overlap_binds_the_lightest_row(rows, method):
    A, y = mclp.datasets.make_synthetic_credit(rows, 3)
    weight = 10 ** np.random.default_rng(0).uniform(-6, 3, rows)

    def every_bad_row_is_found(model, data):
        mclp.no_overlap(model, data, of="bad", gap=0)

    how = {"sample_weight": weight, "constraints": [every_bad_row_is_found], "method": method}
    solution = mclp.solve(mclp.WeightedM2(), A, y, **how)
    assert (A @ solution.coef - solution.boundary)[y == 1].max() == pytest.approx(0, abs=1e-8)


class TestColumns:
    X = pd.DataFrame(A, columns=list("abcde")).assign(**VALUES)

    def test_a_column_that_is_read_is_not_scored_unless_asked(self):
        leaking = self.X.drop(columns="group").assign(cost=1 + 0.25 * y)
        model = mclp.MCLPClassifier(Costs(), fences=False).fit(leaking, y)
        assert model.coefficients_["cost"] == 0
        assert model.predict(self.X[list("abcde")]).shape == (300,)
        assert model.solution_.objective == pytest.approx(
            Oracle("costs", A, y == 1, cost=1 + 0.25 * y).best()
        )

        def capped(model, data):
            return mclp.total(model, data, weight="cost", scored=True).overlap <= 1e9

        assert mclp.MCLPClassifier(constraints=[capped]).fit(leaking, y).score(leaking, y) == 1

    def test_values_are_read_as_spelled_and_beyond_the_fences(self):
        cost = np.where(np.arange(300) == 7, 40.0, VALUES["cost"].round(2).clip(0, 2) + 1)
        text = self.X.drop(columns="group").assign(cost=[f"${1000 * value:,.2f}" for value in cost])
        found = mclp.MCLPClassifier(Costs(), fences=True).fit(text, y).solution_.objective
        clean = mclp.MCLPClassifier().fit(text.drop(columns="cost"), y).encoder_
        fenced = clean.transform(text.drop(columns="cost"))
        assert found == pytest.approx(Oracle("costs", fenced, y == 1, cost=cost).best())

    def test_every_spelling_of_a_level_is_in_its_group(self):
        spelled = np.where(VALUES["group"], "North", "South").astype(object)
        spelled[:30] = [f"{level.upper()} " for level in spelled[:30]]
        oracle = Oracle("group-cap", A, y == 1, **VALUES)
        oracle.tighten()
        rule = group_cap({"region": "North"}, oracle.limit)
        X = self.X[list("abcde")].assign(region=spelled)
        model = mclp.MCLPClassifier(constraints=[rule], fences=False).fit(X, y)
        assert model.solution_.objective == pytest.approx(oracle.best())

    def test_values_follow_their_rows_through_folds(self):
        X, folds = self.X.drop(columns="group"), KFold(3, shuffle=True, random_state=0)
        model = mclp.MCLPClassifier(Costs(), fences=False)
        fitted = cross_validate(model, X, y, cv=folds, return_estimator=True)["estimator"]
        for one, (train, _) in zip(fitted, folds.split(X), strict=True):
            expected = Oracle("costs", A[train], y[train] == 1, cost=VALUES["cost"][train]).best()
            assert one.solution_.objective == pytest.approx(expected)

    def test_a_position_or_a_function_of_the_features(self):
        expected = pytest.approx(Oracle("costs", A, y == 1, cost=A[:, 1] * (9 + y)).best())
        function = Costs(cost=lambda rows: rows.A[:, 1] * (9 + rows.bad))
        assert mclp.solve(function, A, y).objective == expected
        with_column = np.column_stack([A, A[:, 1] * (9 + y)])
        assert (
            mclp.MCLPClassifier(Costs(cost=5)).fit(with_column, y).solution_.objective == expected
        )

    def test_a_scorecard_and_an_export_take_totals(self, tmp_path):
        rule = group_cap("group", 5.0)
        card = mclp.ScorecardClassifier(constraints=[rule]).fit(self.X, y)
        assert not card.contributions(self.X)["group"].any()
        mclp.export(Costs(), self.X, y, tmp_path / "costs.lp", constraints=[rule])
        assert "declared_totals_total_2_overlap" in (tmp_path / "costs.lp").read_text()

    @pytest.mark.parametrize(
        ("arguments", "cause"),
        [
            ({"weight": "cots"}, "Did you mean 'cost'"),
            ({"weight": "a"}, "at least 0 in every row, but it holds -"),
            ({"weight": "gaps"}, "missing value"),
            ({"weight": "text"}, "holds text"),
            ({"weight": np.ones(300)}, "make them a column"),
            ({"weight": lambda rows: 1.0}, "gave the shape"),
            ({"weight": lambda rows: 1 / 0}, "ZeroDivisionError"),
            ({"where": "cost"}, "true or false"),
            ({"where": {"text": "c"}}, "No row with any weight"),
            ({"of": "Bad"}, "of must be"),
            ({"gap": "wide"}, "gap must be"),
            ({"shift": "v"}, "shift must be"),
        ],
    )
    def test_a_bad_total_names_its_cause(self, arguments, cause):
        def rule(model, data):
            return mclp.total(model, data, **arguments).overlap <= 1

        X = self.X.assign(gaps=np.where(WEIGHT, 1, np.nan), text=np.where(y, "a", "b"))
        with pytest.raises(mclp.InputError, match=cause):
            mclp.MCLPClassifier(constraints=[rule]).fit(X, y)

    def test_a_row_without_weight_needs_no_value(self):
        cost = np.where(WEIGHT, VALUES["cost"], np.nan)
        found = mclp.solve(Costs(), A, y, sample_weight=WEIGHT, table=TABLE.assign(cost=cost))
        assert found.objective == pytest.approx(Oracle("costs", A, y == 1, WEIGHT, cost).best())


@pytest.mark.parametrize("rows", [8_000, 60_000])
def test_a_model_of_single_rows_says_why_it_is_slow_or_refused(rows):
    def by_row(model, data):
        return model.alpha[0] <= 1

    A, y = mclp.datasets.make_synthetic_credit(rows, 12)
    said = pytest.raises(mclp.InputError) if rows > 50_000 else pytest.warns(RuntimeWarning)
    with said as caught:
        mclp.solve(mclp.M2(), A, y, constraints=[by_row], solver=Declines())
    message = str(caught.value if rows > 50_000 else caught[0].message)
    assert "through model.alpha" in message
    assert "mclp.total" in message


class Declines(mclp.Backend):
    def solve(self, program, options, time_limit, start):
        return mclp.Answer(mclp.Status.TIME_LIMIT)


def test_light_rows_beside_a_hard_total_leave_the_backend_few_rows(monkeypatch):
    A, y = mclp.datasets.make_synthetic_credit(30_000, 3)
    weight, rows, solve = (
        10 ** np.random.default_rng(0).uniform(-6, 3, len(y)),
        [],
        TimedBackend.solve,
    )

    def counted(backend, program, *rest, **keywords):
        rows.append(program.matrix.shape[0])
        return solve(backend, program, *rest, **keywords)

    def every_bad_row_is_found(model, data):
        mclp.no_overlap(model, data, of="bad", gap=0)

    monkeypatch.setattr(TimedBackend, "solve", counted)
    mclp.solve(mclp.WeightedM2(), A, y, sample_weight=weight, constraints=[every_bad_row_is_found])
    assert 0 < max(rows) < 500
