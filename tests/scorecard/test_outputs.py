"""The scorecard in model files, reports and the command line."""

import json
from pathlib import Path

import pandas as pd
import pytest

import mclp
from mclp.datasets import load_german

HOSTILE = "<script>$x^$[bold]"


@pytest.fixture(scope="module")
def fitted():
    X, y = load_german()
    X = X[["checking", "duration", "amount", "telephone"]].rename(columns={"checking": HOSTILE})
    X["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(X.index + 300 * (y == "bad"), "D")
    X["amount"] = X.amount.where(X.index % 7 > 0)
    X["id"] = [f"customer {row}" for row in X.index]
    return X, y, mclp.ScorecardClassifier(base_points=700).fit(X, y)


def test_everything_survives_the_model_file(fitted, tmp_path):
    X, _, model = fitted
    mclp.save_model(model, tmp_path / "model.json")
    loaded = mclp.load_model(tmp_path / "model.json")
    for method in ("risk_score", "predict", "predict_proba", "points", "contributions", "reasons"):
        first, second = (pd.DataFrame(getattr(one, method)(X)) for one in (model, loaded))
        assert first.equals(second), method
    assert loaded.points_table_.equals(model.points_table_)
    assert loaded.base_points == 700
    for name, one in {"a.html": model, "b.html": loaded}.items():
        mclp.write_report(one, tmp_path / name)
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.count("<svg") == (tmp_path / "b.html").read_text("utf-8").count("<svg") == 7
    assert "700 points are odds of 50 to 1" in page
    assert "<script>" not in page
    assert "&lt;script&gt;$x^$[bold]" in page


def test_a_version_1_file_still_opens():
    """Risk falls by 0.1 a year from 20 to 40, and renting adds 1."""
    model = mclp.load_model(Path(__file__).with_name("scorecard_v1.json"))
    X = pd.DataFrame({"age": [10, 30, 90], "home": ["own", "rent", "own"]})
    assert model.risk_score(X) == pytest.approx([0.5, 0.5, -1.5])


def test_a_damaged_curve_is_refused(tmp_path):
    document = json.loads(Path(__file__).with_name("scorecard_v1.json").read_text())
    document["model"]["card"]["characteristics"][0]["curves"][0]["knots"].pop()
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(mclp.InputError, match="'age' has lists of unequal length"):
        mclp.load_model(tmp_path / "model.json")


def test_a_plot_draws_the_points_that_rows_get(fitted):
    X, _, model = fitted
    x, points = mclp.plot_points(model, "duration").lines[0].get_data()
    rows = X.iloc[: len(x)].assign(duration=x)
    assert model.contributions(rows, points=True).duration.tolist() == pytest.approx(list(points))
    with pytest.raises(mclp.InputError, match="Did you mean 'duration'"):
        mclp.plot_points(model, "durations")


def test_fit_and_predict_agree_with_python(cli, fitted, tmp_path, monkeypatch):
    X, y, model = fitted
    monkeypatch.chdir(tmp_path)
    X.join(y).to_csv("data.csv", index=False)
    fit = ["fit", "data.csv", "--target", "risk", "--scorecard", "--base-points", 700]
    shown = cli(*fit, "-o", "model.json", "--report", "card.html")
    assert HOSTILE in shown.out
    assert "Points table" in Path("card.html").read_text("utf-8")
    listed = pd.DataFrame(cli(*fit, "--json").json["points"])
    assert listed.points.tolist() == pytest.approx(model.points_table_.points.tolist())

    assert not cli("predict", "model.json", "data.csv", "--contributions", "-o", "out.csv").code
    scores = pd.read_csv("out.csv")
    assert scores.probability.to_numpy() == pytest.approx(model.predict_proba(X)[:, 0])
    assert scores.filter(like="points: ").sum(axis=1).tolist() == pytest.approx(model.points(X))
    assert scores.reason_1.fillna("").tolist() == [
        reason if isinstance(reason, str) else "" for reason in model.reasons(X).reason_1
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scorecard", "--formulation", "m1"], "tunes its own model"),
        (["--report", "card.html"], "need --scorecard"),
        (["--scorecard", "-o", "same", "--report", "same"], "different files"),
        (["--scorecard", "--report", "data.csv"], "also an input"),
    ],
)
def test_options_that_conflict_are_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("x,y\n1,a\n2,b\n")
    run = cli("fit", "data.csv", "--target", "y", *arguments)
    assert run.code
    assert message in run.err
