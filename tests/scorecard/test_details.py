"""Steps, spikes, rare levels and pairs, on data whose true chances are known."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import mclp
from mclp import CoefBounds, GroupGap, MaxFeatures, Monotone, ScorecardClassifier
from mclp.scorecard.freedom import Freedom
from mclp.scorecard.products import DISCOUNT, Products, factors
from mclp_formulations.features import Feature


def labels(log_odds, seed=0):
    return (np.random.default_rng([seed, 1]).random(len(log_odds)) < expit(log_odds)).astype(int)


def crossed(rows, seed=0):
    """Debt is a risk for the young and a comfort for the old, and more so where they rent."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.uniform(20, 70, rows),
            "debt": random.normal(size=rows),
            "home": random.choice(["own", "rent", "other"], rows),
            "noise": np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows)),
        }
    )
    log_odds = (X.debt * ((50 - X.age) / 12 + 1.5 * (X.home == "rent")) - 1).to_numpy()
    return X, labels(log_odds, seed), log_odds


@pytest.fixture(scope="module")
def paired():
    return ScorecardClassifier(interactions="auto").fit(*crossed(2500)[:2])


def test_pairs_near_the_true_ranking_where_curves_cannot(paired):
    X, y, truth = crossed(20_000, seed=1)
    additive = ScorecardClassifier().fit(*crossed(2500)[:2])
    best, ours, plain = (
        roc_auc_score(y, score) for score in (truth, paired.risk_score(X), additive.risk_score(X))
    )
    assert plain + 0.05 < best - 0.015 < ours
    assert not additive.pair_tables_
    assert list(paired.pair_tables_)[:2] == [("age", "debt"), ("debt", "home")]
    assert paired.solution_.lower_bound == pytest.approx(paired.solution_.objective)


def test_parts_add_up_and_reasons_share_a_pair(paired):
    X = crossed(2500)[0]
    parts = paired.contributions(X, points=True)
    assert (parts.sum(axis=1) == paired.points(X)).all()
    assert parts.iloc[:, 1:].mean().to_numpy() == pytest.approx(0, abs=1e-8)
    shared = parts[X.columns].copy()
    for names in paired.pair_tables_:
        shared[list(names)] += parts[[" × ".join(names)]].to_numpy() / 2
    losing = shared.min(axis=1) < 0
    assert list(paired.reasons(X).reason_1[losing]) == list(shared.idxmin(axis=1)[losing])


def test_a_pairs_table_scores_a_row_by_hand(paired):
    X = crossed(50, seed=2)[0]
    parts, table = paired.contributions(X, points=True), paired.pair_tables_["age", "debt"]
    axes = [np.array(axis, float) for axis in table.axes]
    held = np.column_stack([X.age.clip(*axes[0][[0, -1]]), X.debt.clip(*axes[1][[0, -1]])])
    by_hand = RegularGridInterpolator(axes, table.to_numpy())(held)
    assert by_hand == pytest.approx(parts["age × debt"].to_numpy())
    table = paired.pair_tables_["debt", "home"]
    for row, debt, home in X[["debt", "home"]].itertuples():
        line = table[home if home in table else "(the rest)"]
        assert np.interp(debt, line.index.astype(float), line) == pytest.approx(
            parts["debt × home"][row]
        )
    with pytest.warns(mclp.DataWarning):
        assert not paired.contributions(X.assign(home="boat"))["debt × home"].any()


def test_pairs_survive_the_model_file_and_have_their_page(paired, tmp_path):
    X, path = crossed(200, seed=3)[0], tmp_path / "model.json"
    mclp.save_model(paired, path)
    loaded = mclp.load_model(path)
    assert loaded.contributions(X).equals(paired.contributions(X))
    drawn = mclp.plot_pair(loaded, "debt", "age").collections[0].get_array()
    assert np.array_equal(drawn, paired.pair_tables_["age", "debt"].T)
    mclp.write_report(loaded, tmp_path / "card.html")
    assert "age × debt" in (tmp_path / "card.html").read_text("utf-8")
    document = json.loads(path.read_text("utf-8"))
    document["model"]["card"]["pairs"][0]["products"][0]["first"]["feature"] = 99
    path.write_text(json.dumps(document))
    with pytest.raises(mclp.InputError, match="does not match the columns"):
        mclp.load_model(path)


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({"interactions": 1}, {("age", "debt")}),
        ({"interactions": [("Home", 1)]}, {("debt", "home")}),
        ({"constraints": [CoefBounds("age", 0, 0)]}, {("debt", "home")}),
        ({"constraints": [GroupGap("home", 0.1)]}, {("age", "debt")}),
    ],
)
def test_only_the_pairs_that_are_allowed(settings, allowed):
    X, y, _ = crossed(1500)
    model = ScorecardClassifier(**{"interactions": "auto", **settings})
    assert set(model.fit(X.drop(columns="noise"), y).pair_tables_) == allowed


def test_max_features_counts_the_columns_of_pairs():
    model = ScorecardClassifier(interactions="auto", constraints=[MaxFeatures(2)])
    assert len(model.fit(*crossed(800)[:2]).card_.used) <= 2


@settings(max_examples=6)
@given(
    st.integers(0, 99),
    st.sampled_from(["rises", "falls"]),
    st.sampled_from([None, "rises", "falls"]),
)
def test_monotone_holds_to_the_last_bit_with_pairs(seed, age, debt):
    X, _, _ = crossed(1200, seed)
    young = (70 - X.age if age == "falls" else X.age - 20) / 50
    owing = (X.debt if debt != "falls" else -X.debt) > 0
    y = labels((6 * young * owing - 2 + np.sin(X.age / 4)).to_numpy(), seed)
    signs = {"age": age, "debt": debt} if debt else {"age": age}
    rules = [Monotone(name, risk) for name, risk in signs.items()]
    model = ScorecardClassifier(interactions="auto", constraints=rules).fit(X, y)
    assert ("age", "debt") in model.pair_tables_
    for name, risk in signs.items():
        values = np.sort(np.r_[X[name][:150], -1e9, 1e9])
        rows = X.iloc[np.arange(20).repeat(len(values))].assign(**{name: np.tile(values, 20)})
        steps = np.diff(model.risk_score(rows).reshape(20, -1))
        assert (steps >= 0).all() if risk == "rises" else (steps <= 0).all()


def test_a_product_is_priced_by_the_pulls_along_it():
    random = np.random.default_rng(0)
    A, features = random.normal(size=(500, 3)), [Feature(name, name) for name in "abc"]
    pull = A[:, 0] * A[:, 2] + random.normal(size=500)
    pull, variance = pull - pull.mean(), np.ones(500)
    freedom = Freedom.of(features, (), "auto", ())
    products = Products(A, factors(A, features, freedom), features, freedom, variance)
    found = products.worth(pull, variance, 3.0, set(), 5)
    assert (found[0][1].first.feature, found[0][1].second.feature) == (0, 2)
    for ratio, product in found:
        z = product.of(A)
        assert DISCOUNT * ratio == pytest.approx(abs(pull @ z) / z.std() / np.sqrt(500), rel=1e-4)


def test_noise_gets_no_pair():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 6)), np.arange(400) % 3 == 0
    assert not ScorecardClassifier(interactions="auto").fit(X, y).pair_tables_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"interactions": "all"}, "must be 'auto', a count or a list"),
        ({"interactions": -1}, "must be 'auto', a count or a list"),
        ({"interactions": ["age", "debt"]}, "a pair such as"),
        ({"interactions": [("age", "dept")]}, "Did you mean 'debt'"),
        ({"interactions": [("age", "Age")]}, "two different columns"),
        ({"interactions": [(0, 1)], "constraints": [CoefBounds("age", 0)]}, "holds 'age'"),
        ({"interactions": 2, "constraints": [lambda model, data: None]}, "knows nothing of pairs"),
    ],
)
def test_refusals_name_the_cause(settings, message):
    with pytest.raises(mclp.InputError, match=message):
        ScorecardClassifier(**settings).fit(*crossed(100)[:2])


def test_a_spike_at_one_value_is_found():
    random = np.random.default_rng(0)
    x = np.where(random.random(6000) < 0.03, 500.0, random.uniform(0, 1000, 6000))
    model = ScorecardClassifier().fit(x[:, None], labels(x / 500 - 3 + 3 * (x == 500)))
    chance = model.predict_proba([[450.0], [500.0], [550.0]])[:, 1]
    assert chance == pytest.approx(expit([-2.1, 1, -1.9]), abs=0.2)


@pytest.mark.parametrize(("rows", "share"), [(20_000, 0.008), (2500, 0.06)])
def test_a_column_that_is_mostly_zero_keeps_its_step(rows, share):
    random = np.random.default_rng(1)
    some, other = random.random(rows) < share, random.normal(size=rows)
    X = pd.DataFrame({"arrears": some * (random.lognormal(6, 1.5, rows).round() + 1), "z": other})
    model = ScorecardClassifier().fit(X, labels(0.5 * other - 2.5 + 2.5 * some))
    chance = model.predict_proba(pd.DataFrame({"arrears": [0, 100, 5000], "z": 0}))[:, 1]
    assert chance == pytest.approx([0.076, 0.5, 0.5], abs=0.2)


def test_three_rows_earn_no_points():
    X, y, _ = crossed(1500)
    X["rare"] = 0.0
    X.loc[np.flatnonzero(y)[:3], "rare"] = [1.0, 2.0, 7.0]
    assert not ScorecardClassifier().fit(X, y).contributions(X).rare.any()


def test_one_of_very_many_levels_earns_its_points():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"zip": np.char.add("z", (np.arange(12_000) % 300).astype(str))})
    X["debt"] = random.normal(size=len(X))
    risky = X.zip.isin(["z97", "z98", "z99", "z299"])
    model = ScorecardClassifier().fit(X, labels((X.debt - 2 + 4 * risky).to_numpy()))
    points = model.contributions(X, points=True).zip
    assert points[risky].max() < points[~risky].quantile(0.02) - 20


def test_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = crossed(800)
    X.rename(columns={"age": "age:years"}).assign(bad=y).to_csv("data.csv", index=False)
    fit = ["fit", "data.csv", "--target", "bad", "--scorecard", "--interactions"]
    assert "Further points for age:years × debt" in cli(*fit, "1", "-o", "model.json").out
    (pair,) = cli(*fit, r"age\:years:debt", "--json").json["pairs"]
    assert np.shape(pair["points"]) == (len(pair["down"]), len(pair["across"]))
    assert "pairs such as age:income" in cli(*fit, "age:years:debt").err
    cli("predict", "model.json", "data.csv", "--contributions", "-o", "out.csv")
    scores = pd.read_csv("out.csv")
    assert "points: age:years × debt" in scores
    assert scores.filter(like="points: ").sum(axis=1).tolist() == pytest.approx(list(scores.points))
    compare = ["compare", *fit[1:4], "-m", "scorecard-pairs", "--folds", "2", "--repeats", "1"]
    assert cli(*compare, "--jobs", "1", "--json").json["table"][0]["difference"] > 0.03
