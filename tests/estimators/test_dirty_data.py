"""Defaults that hold for every estimator."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import mclp
from mclp import CoefBounds, DataWarning, GroupGap, InputError, MCLPClassifier, ScorecardClassifier

pytestmark = pytest.mark.filterwarnings("ignore::mclp.DataWarning")

CONSTRAINED = [MCLPClassifier(), ScorecardClassifier()]
every_model = pytest.mark.parametrize(
    "model", [*CONSTRAINED, mclp.BalancedLogistic(), mclp.GLMClassifier()], ids=repr
)
constrained = pytest.mark.parametrize("model", CONSTRAINED, ids=repr)


def loans(rows=1_500):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "debt": random.gamma(4, 10, rows),
            "home": random.choice(["own", "rent", "other"], rows, p=[0.6, 0.3, 0.1]),
            "sex": random.choice(["f", "m"], rows, p=[0.7, 0.3]),
        }
    )
    X["debt"] += 10 * (X.sex == "m")
    log_odds = (X.debt - 40) / 15 + (X.home == "rent") + (X.sex == "m") - 2
    return X, pd.Series(np.where(random.random(rows) < expit(log_odds), "bad", "good"))


X, Y = loans()


def fit(model, X=X, y=Y, weight=None, **parameters):
    return clone(model).set_params(**parameters).fit(X, y, weight)


def auc(model, X):
    return roc_auc_score(Y == "bad", model.risk_score(X))


@every_model
def test_what_training_never_saw_earns_the_columns_average(model):
    fitted = fit(model)
    for name, cell in {"debt": np.nan, "home": "boat", "sex": None}.items():
        first = X.iloc[[0] * len(X)]
        average = fitted.risk_score(first.assign(**{name: X[name].to_numpy()})).mean()
        with pytest.warns(DataWarning, match=name) as caught:
            scores = fitted.risk_score(first.assign(**{name: cell}))
        assert scores == pytest.approx(average)
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(InputError, match="'home': 'boat' did not occur in training"):
        fitted.set_params(unseen="error").predict(X.assign(home="boat"))


def test_an_unseen_level_among_hundreds_earns_the_average():
    many = X.assign(town=[f"t{row % 300}" for row in X.index])
    fitted = fit(MCLPClassifier(mclp.WeightedM2(l1=0.001)), many)
    assert fitted.risk_score(many.assign(town="new")).mean() == pytest.approx(
        fitted.risk_score(many).mean()
    )


@every_model
def test_columns_are_taken_by_name(model):
    fitted = fit(model, X.assign(customer_id=X.index, same="x"))
    with warnings.catch_warnings(action="error"):
        shuffled = fitted.risk_score(X.iloc[:, ::-1].assign(extra=1))
    assert shuffled == pytest.approx(fit(model).risk_score(X))
    with pytest.raises(InputError, match="lacks 1 of the model's columns: 'debt'"):
        fitted.risk_score(X.drop(columns="debt"))


@every_model
@pytest.mark.parametrize("share", [0.05, 0.4])
def test_a_code_is_as_good_as_a_gap(model, share):
    coded = np.random.default_rng(1).random(len(X)) < share
    dirty, clean = (X.assign(debt=X.debt.mask(coded, value)) for value in (9_999_999, np.nan))
    with pytest.warns(DataWarning, match="9999999"):
        fitted = fit(model, dirty)
    assert auc(fitted, dirty) > auc(fit(model, clean), clean) - 0.001


@pytest.mark.parametrize("share", [0.002, 0.03])
def test_enormous_ratios_do_no_harm(share):
    random = np.random.default_rng(1)
    wild = random.random(len(X)) < share
    dirty = X.assign(debt=X.debt.mask(wild, random.lognormal(20, 2, len(X))))
    clean, model = X.assign(debt=X.debt.mask(wild)), MCLPClassifier()
    assert auc(fit(model, dirty), dirty) > auc(fit(model, clean), clean) - 0.005
    assert auc(fit(model, dirty, fences=False), dirty) < 0.7


def test_a_few_far_rows_of_one_class_do_not_collapse_a_model_with_no_gap():
    far = X.debt.mask((X.index < 30) & (Y == "bad"), 1e6 + X.index.to_series())
    assert auc(fit(MCLPClassifier(mclp.MSD()), X.assign(debt=far)), X) > 0.7


def test_fences_stand_six_interquartile_ranges_out():
    others = np.arange(100.0, 201.0)
    mostly_zero = np.append(np.zeros(1_399), others)
    fitted = fit(MCLPClassifier(), X.assign(loss=mostly_zero))
    debt, *_, loss = fitted.encoder_.columns_
    first, third = np.quantile(X.debt, [0.25, 0.75], method="inverted_cdf")
    assert debt.fences == pytest.approx((7 * first - 6 * third, 7 * third - 6 * first))
    assert loss.fences == (125 - 6 * 50, 175 + 6 * 50)
    far, at_fence = (X.assign(debt=value, loss=0) for value in (1e12, debt.fences[1]))
    assert fitted.risk_score(far).tolist() == fitted.risk_score(at_fence).tolist()


def test_arrays_and_no_fences_are_the_lp_as_stated():
    table = X[["debt"]].mask(pd.DataFrame({"debt": X.index % 20 == 0}), 9_999_999)
    stated = mclp.solve(mclp.WeightedM2(), table, Y).objective
    for data, fences in [(table.to_numpy(), True), (table, False)]:
        assert fit(MCLPClassifier(), data, fences=fences).solution_.objective == pytest.approx(
            stated
        )


@constrained
def test_monotone_holds_through_a_code(model):
    dirty = X.assign(debt=X.debt.mask((X.index % 10 == 0) & (Y == "good"), 9_999_999))
    fitted = fit(model, dirty, constraints=[mclp.Monotone("debt", "rises")])
    scores = fitted.risk_score(X.iloc[[0] * 5].assign(debt=[0, 50, 1e3, 9_999_999, 1e9]))
    assert (np.diff(scores) >= 0).all()


def test_a_scorecard_lists_a_code_with_its_own_points(tmp_path):
    coded = (X.index % 5 == 0) & (Y == "bad")
    dirty = X.assign(debt=X.debt.mask(coded, -9_999))
    fitted = fit(ScorecardClassifier(), dirty)
    line = fitted.points_table_.set_index(["column", "value"]).loc["debt", "(-9999)"]
    assert (line.share, line.rate) == pytest.approx((coded.mean(), 1))
    assert fitted.contributions(dirty, points=True).debt[coded].to_numpy() == pytest.approx(
        line.points
    )
    mclp.save_model(fitted, tmp_path / "m.json")
    assert (mclp.load_model(tmp_path / "m.json").points(dirty) == fitted.points(dirty)).all()


def test_enormous_ratios_draw_no_knot_to_the_fence():
    wild = X.assign(debt=X.debt.mask(X.index % 25 == 0, 1e6 + X.index.to_series()))
    (curve, _), *_ = (
        part.curves for part in fit(ScorecardClassifier(), wild).card_.characteristics
    )
    assert max(curve.knots) <= X.debt.max()


@every_model
def test_weights_that_average_below_one_are_relative(model):
    weight = np.tile([0, 0.5, 1.5], len(X) // 3)
    assert fit(model, weight=weight / weight.sum()).risk_score(X) == pytest.approx(
        fit(model, weight=weight).risk_score(X), abs=1e-5
    )


@constrained
def test_a_group_gap_holds_in_the_final_scores_without_the_column(model):
    fitted = fit(model, constraints=[GroupGap("sex", 0.2)])
    scores = pd.Series(fitted.risk_score(X.drop(columns="sex")))
    assert np.ptp(scores.groupby(X.sex).mean()) == pytest.approx(0.2, abs=1e-6)
    assert fitted.risk_score(X.assign(sex="m")).tolist() == scores.tolist()
    asked = fit(model, constraints=[GroupGap("sex", 0.2, scored=True)])
    assert (asked.risk_score(X.assign(sex="m")) != asked.risk_score(X.assign(sex="f"))).all()


def test_a_limited_scorecard_is_still_calibrated_and_gives_no_such_reason():
    fitted = fit(ScorecardClassifier(), constraints=[GroupGap("sex", 0.2)])
    chance = pd.Series(fitted.predict_proba(X)[:, 0])
    thirds = pd.qcut(chance, 3)
    observed = (Y == "bad").groupby(thirds).mean().to_numpy()
    assert chance.groupby(thirds).mean().to_numpy() == pytest.approx(observed, abs=0.05)
    assert "sex" not in fitted.reasons(X).to_numpy()


@constrained
def test_bounds_hold_in_the_final_scores(model):
    fitted = fit(model, constraints=[CoefBounds("debt", -0.02, -0.02)])
    low, high = fitted.risk_score(X.iloc[[0, 0]].assign(debt=[30, 50]))
    assert high - low == pytest.approx(0.02 * 20)


@constrained
@pytest.mark.parametrize("name", ["debt", "home"])
def test_bounds_of_zero_take_out_a_column_with_its_gaps(model, name):
    gaps = X.assign(**{name: X[name].mask((X.index % 2 == 0) & (Y == "bad"))})
    fitted = fit(model, gaps, constraints=[CoefBounds(name, 0, 0)])
    assert fitted.risk_score(gaps).tolist() == fitted.risk_score(X.drop(columns=name)).tolist()


def test_a_position_is_the_same_column_everywhere(tmp_path):
    table = pd.DataFrame({"same": "x", "x2": X.index % 5, "debt": X.debt, "z": X.index % 3})

    def rules(column):
        def own(model, data):
            yield model.coef[data.indices(column)[0]] >= -0.03

        return [CoefBounds(column, upper=-0.01), own]

    for model in CONSTRAINED:
        by_position, by_name = (fit(model, table, constraints=rules(c)) for c in (2, "debt"))
        assert by_position.risk_score(table).tolist() == by_name.risk_score(table).tolist()
    for column in (2, "debt"):
        mclp.export(mclp.M2(), table, Y, tmp_path / f"{column}.lp", constraints=rules(column))
    assert (tmp_path / "2.lp").read_text() == (tmp_path / "debt.lp").read_text()


def test_the_published_form_is_not_undone_by_a_category():
    fitted = fit(MCLPClassifier(mclp.WeightedM2.published()))
    assert "home=own" not in fitted.coefficients_
    A = np.column_stack([fitted.encoder_.transform(X), np.ones(len(X))])
    assert np.linalg.matrix_rank(A) == A.shape[1]


NUMBERS, OTHER_ORDER = X[["debt"]], Y[::-1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: MCLPClassifier().fit(X, OTHER_ORDER),
        lambda: mclp.GLMClassifier().fit(X, Y, X.debt[::-1]),
        lambda: ScorecardClassifier().fit(X, Y, groups=X.home[::-1]),
        lambda: mclp.solve(mclp.M2(), NUMBERS, OTHER_ORDER),
        lambda: mclp.frontier(mclp.M2(), NUMBERS, OTHER_ORDER),
        lambda: mclp.export(mclp.M2(), X, OTHER_ORDER, "never.lp"),
        lambda: mclp.evaluate(OTHER_ORDER, X.debt),
        lambda: mclp.delong_test(Y, X.debt, X.debt[::-1]),
        lambda: mclp.compare(["logistic"], X, OTHER_ORDER),
        lambda: mclp.compare(["logistic"], X, Y, time=X.debt[::-1]),
        lambda: mclp.study(X, OTHER_ORDER),
    ],
)
def test_the_same_index_in_another_order_is_refused(call):
    with pytest.raises(InputError, match="same labels in another order"):
        call()


@pytest.mark.parametrize("wrap", [pl.from_pandas, pa.Table.from_pandas], ids=["Polars", "Arrow"])
def test_other_tables_work_as_a_data_frame_does(wrap, tmp_path):
    table, y, rules = wrap(X), wrap(Y.to_frame("y"))["y"], [CoefBounds("debt", -0.01)]
    for model in CONSTRAINED:
        assert fit(model, table, y).risk_score(table) == pytest.approx(fit(model).risk_score(X))
    ours, usual = ((wrap(NUMBERS), y), (NUMBERS, Y))
    for call in [
        lambda A, y: mclp.solve(mclp.M2(), A, y, constraints=rules).objective,
        lambda A, y: mclp.frontier(mclp.WeightedM2(), A, y, points=2).auc(A, y),
        lambda A, y: mclp.export(mclp.M2(), A, y, tmp_path / "m.lp", constraints=rules),
        lambda A, y: mclp.compare(["logistic"], A, y).table.auc.item(),
        lambda A, y: mclp.evaluate(y, A["debt"]).auc,
    ]:
        assert call(*ours) == call(*usual)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_a_heavy_tailed_column_that_separates_gets_its_note(link):
    recovered = (Y == "bad") * np.random.default_rng(0).lognormal(6, 5, len(X)).round(2)
    with pytest.warns(UserWarning, match="separate"):
        fitted = fit(mclp.GLMClassifier(link), X.assign(recovered=recovered), fences=False)
    assert fitted.coefficients_.note["recovered"] == "separated"
