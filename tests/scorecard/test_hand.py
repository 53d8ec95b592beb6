"""The modeller's hand, the card of bins, and tables that reconcile with the rows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import mclp
from mclp.scorecard.bins import _best_edges
from mclp.scorecard.rounding import roundest
from tests.applicants import JOB, applicants, later

pytestmark = pytest.mark.filterwarnings("ignore::mclp.DataWarning")
X, y = applicants()
SHAPES = pytest.mark.parametrize("shape", ["curves", "bins"])
SPEC = """
shape = "bins"
least_share = 0.05
base_points = 700

[columns.bureau]
label = "Bureau score"
special = [-7, -8, -9]
monotone = "falls"
points = { -8 = 10 }
reasons = { any = { code = "B0" }, -7 = { code = "B7", text = "No bureau file" } }

[columns.income]
knots = [2000, 3000, 5000]
points = { missing = -15 }
reasons = { low = "Income is too small", missing = { code = 12, text = "No income was given" } }

[columns.grade]
order = ["A", "B", "C", "D"]
merge = [["D", "e"]]

[columns.owner]
ignore = "not allowed here"

[columns.opened]
knots = [2019-01-01, 2022-01-01]
"""


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    (path := tmp_path_factory.mktemp("spec") / "card.toml").write_text(SPEC, "utf-8-sig")
    return path


@cache
def by_hand(spec, shape):
    return mclp.ScorecardClassifier.from_spec(spec, shape=shape).fit(X, y)


@cache
def plain(shape):
    return mclp.ScorecardClassifier(shape=shape, special={"bureau": [-7, -8]}).fit(X, y)


def earned(model, column, values):
    rows = X.iloc[[0] * len(values)].assign(**{column: values})
    return model.contributions(rows, points=True)[column].to_numpy()


@SHAPES
def test_special_codes_have_their_own_points_outside_monotone(spec, shape):
    model = by_hand(spec, shape)
    usual, (no_file, fixed, unseen) = (
        earned(model, "bureau", v) for v in (range(100), [-7, -8, -9])
    )
    assert (np.diff(usual) >= 0).all()
    assert no_file < usual[30] < usual[-1]
    assert (fixed, unseen) == pytest.approx((10, 0), abs=1e-6)


def test_special_codes_work_on_an_array():
    A = X[["bureau", "age"]].to_numpy()
    model = mclp.ScorecardClassifier(special={0: [-7, -8]}).fit(A, y)
    no_file, thin, average = model.points(np.array([[-7.0, 40], [-8, 40], [50, 40]]))
    assert no_file + 15 < average < thin - 15


@SHAPES
def test_knots_merges_order_and_fixed_points_hold(spec, shape):
    model = by_hand(spec, shape)
    lines = model.points_table_.query("column == 'income'")
    assert (lines.value[:3] if shape == "curves" else lines.high[:3]).tolist() == [2000, 3000, 5000]
    assert earned(model, "income", [np.nan]) == pytest.approx(-15, abs=1e-6)
    grades = earned(model, "grade", list("ABCDE"))
    assert (np.diff(grades) <= 1e-6).all()
    assert grades[3] == grades[4] < grades[0]
    assert np.diff(earned(plain(shape), "grade", list("BC"))) > 0  # so the order binds
    assert "owner" not in model.contributions(X.drop(columns="owner"))


@SHAPES
def test_a_level_or_a_quantity_may_be_fixed(shape):
    said = {"grade": {"points": {"C": -5}}, "age": {"points": {40: 0}}}
    model = mclp.ScorecardClassifier(shape=shape, columns=said).fit(X, y)
    assert earned(model, "grade", ["C"]) == pytest.approx(-5, abs=1e-6)
    assert earned(model, "age", [40]) == pytest.approx(0, abs=1e-6)
    assert earned(model, "age", [20]) < -3


def test_the_order_of_levels_holds_in_a_linear_model_too():
    model = mclp.MCLPClassifier(constraints=[mclp.Ordered("grade", list("ABCDE"))]).fit(X, y)
    assert (np.diff(model.risk_score(X.iloc[[0] * 5].assign(grade=list("ABCDE")))) >= -1e-9).all()


def test_no_bin_or_level_is_under_the_least_share():
    zones = np.random.default_rng(0).zipf(1.5, len(X)) % 40
    model = mclp.ScorecardClassifier(shape="bins", least_share=0.1)
    table = model.fit(X.assign(zone=[f"z{zone}" for zone in zones]), y).points_table_
    lines = table[~table.value.str.startswith("(") & (table.column != "(base)")]
    assert lines.share.min() >= 0.1 - 1e-9
    assert sum(map(len, lines.query("column == 'zone'").levels)) == len(set(zones))


def rows_named(line, cells, apart):
    """From the line alone, as a reviewer would find them."""
    if line.levels:
        return cells.str.normalize("NFKC").isin(line.levels)
    if cells.dtype.kind == "M":
        cells = (cells - pd.Timestamp(0)).dt.days
    if not np.isnan(line.low):
        return (line.low <= cells) & (cells < line.high) & ~cells.isin(apart)
    if line.value in ("(missing)", "(other)"):
        return cells.isna() & (line.value == "(missing)")
    *side, number = line.value.strip("()").split()
    return cells > float(number) if side else cells == float(number)


@SHAPES
@pytest.mark.parametrize("weighted", [False, True])
def test_each_line_counts_exactly_the_rows_that_it_names(shape, weighted):
    weight = np.arange(len(X)) % 3 + 1.0 if weighted else np.ones(len(X))
    table = (clone(plain(shape)).fit(X, y, weight) if weighted else plain(shape)).points_table_
    for line in table[1:].itertuples():
        named = rows_named(line, X[line.column], [-7, -8] * (line.column == "bureau"))
        assert line.count == weight[named].sum(), line
        if line.count:
            assert line.rate == pytest.approx(np.average(y[named] == "bad", weights=weight[named]))
    assert (table[1:].groupby("column")["count"].sum() == weight.sum()).all()
    levels = table[table.levels.map(bool)]
    assert not levels.duplicated(["column", "points"]).any()


def test_a_clerk_gets_the_models_own_decision_from_the_printed_points():
    model, (new, labels) = plain("bins"), applicants(seed=1)
    table = model.points_table_
    assert (table.points % 1 == 0).all()
    total = table.points[0] + sum(
        line.points * rows_named(line, new[line.column], [-7, -8] * (line.column == "bureau"))
        for line in table[1:].itertuples()
    )
    assert (model.points(new) == total).all()
    odds = 50 * 2 ** ((total - 600) / 20)
    assert model.predict_proba(new)[:, 0] == pytest.approx(1 / (1 + odds), abs=1e-9)
    middle = total.median()
    assert ((model.with_cutoff(points=middle).predict(new) == "bad") == (total < middle)).all()
    assert table.column.value_counts()[["bureau", "income", "age"]].between(3, 13).all()
    assert (table.query("column == 'income'").low.dropna()[1:] % 50 == 0).all()
    bins, curves = (
        roc_auc_score(labels == "bad", m.risk_score(new)) for m in (model, plain("curves"))
    )
    assert bins > curves - 0.01


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e6))
def test_a_round_edge_parts_its_two_neighbours(low, width):
    assert low < roundest(low, low + width) <= low + width


@pytest.mark.parametrize(
    ("low", "high", "edge"),
    [(17, 26, 20), (-1, 1, 0), (0.31, 0.37, 0.35), (4, 5, 5), (941, 1180, 1000)],
)
def test_edges_are_round(low, high, edge):
    assert roundest(low, high) == edge


def test_the_edges_of_a_staircase_are_found():
    x, even = np.arange(100.0), np.full(100, 0.01)
    effect = (x >= 30) + 2.0 * (x >= 70) + 5.0 * (x >= 98)
    assert _best_edges(x, effect, even, even / 0.02, x[1:], 1).tolist() == [30, 70, 98]
    assert _best_edges(x, effect, even, even / 0.1, x[1:], 1).tolist() == [30, 70, 90]


@SHAPES
def test_reasons_tell_a_low_value_from_a_missing_one(spec, shape):
    model = by_hand(spec, shape).with_cutoff(points=1000)
    best = X.iloc[[model.points(X).argmax()] * 4]
    rows = best.assign(income=[500, np.nan, 9000, 9000], bureau=[99, 99, -7, 0])
    found = model.explanations(rows, 1)
    assert found.text_1.tolist() == [
        "Income is too small",
        "No income was given",
        "No bureau file",
        "Bureau score is too low",
    ]
    assert found.code_1.tolist()[1:] == ["12", "B7", "B0"]
    assert model.with_cutoff(points=0).explanations(rows).isna().all(axis=None)


def test_a_spec_gives_one_card_in_python_and_in_the_commands(cli, spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.join(y).to_csv("loans.csv", index=False)
    options = "loans.csv", "--target", "outcome", "--spec", spec
    assert not cli("fit", *options, "-o", "card.json", "--report", "card.html").code
    loaded, new = mclp.load_model("card.json"), later(X)
    assert (loaded.points(new) == by_hand(spec, "bins").points(new)).all()
    assert loaded.explanations(new).equals(by_hand(spec, "bins").explanations(new))
    page = (tmp_path / "card.html").read_text("utf-8")
    for words in (
        "3,000 rows",
        "owner (not allowed here)",
        "Risk never rises as",
        loaded.checksum_,
    ):
        assert words in page
    assert loaded.checksum_ in (tmp_path / "card.json").read_text("utf-8")
    assert "No bureau file" in cli("predict", "card.json", "loans.csv").out
    compared = cli("compare", *options, "-m", "scorecard", "--folds", 2, "--repeats", 1, "--json")
    assert {row["status"] for row in compared.json["table"]} == {"ok"}


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"shape": "bin"}, "Did you mean 'bins'"),
        ({"special": {"buraeu": [-7]}}, "Did you mean 'bureau'"),
        ({"special": {"bureau": ["none"]}}, "'bureau', special.0"),
        ({"special": [-7]}, "must be a dict"),
        ({"least_share": 5}, "least_share"),
        ({"columns": {"age": {"knot": [1, 2]}}}, "Did you mean 'knots'"),
        ({"columns": {"age": {"knots": [30]}}}, "two knots"),
        ({"columns": {"grade": {"knots": [1, 2]}}}, "holds categories"),
        ({"columns": {"grade": {"order": ["A", "Z"]}}}, "no level 'Z'"),
        ({"columns": {"grade": {"merge": [["Y", "Z"]]}}}, "no level 'Y'"),
        ({"columns": {"grade": {"merge": [["A", "B"], ["B", "C"]]}}}, "merged twice"),
        ({"columns": {JOB: {"points": {"clerc": 0}}}}, "Did you mean 'clerk'"),
        ({"columns": {"age": {"reasons": {"young": "Too young"}}}}, "'young'"),
        ({"shape": "bins", "columns": {"age": {"points": {"missing": 0.5}}}}, "whole points"),
        ({"shape": "bins", "interactions": 1}, "cannot have pairs"),
        (
            {"shape": "bins", "constraints": [mclp.GroupGap("owner", 0.1)]},
            "cannot keep to GroupGap",
        ),
    ],
)
def test_what_cannot_be_meant_is_refused(parameters, cause):
    with pytest.raises(mclp.InputError, match=cause):
        mclp.ScorecardClassifier(**parameters).fit(X[:300], y[:300])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("shape = bins", "no TOML file"), ("[column.age]", "Did you mean 'columns'")],
)
def test_a_faulty_spec_names_its_fault(text, cause, tmp_path):
    (tmp_path / "card.toml").write_text(text)
    with pytest.raises(mclp.InputError, match=cause):
        mclp.ScorecardClassifier.from_spec(tmp_path / "card.toml")
