"""Cut-offs and grades."""

import io

import numpy as np
import pandas as pd
import pytest

import mclp
from tests.applicants import applicants

pytestmark = pytest.mark.filterwarnings("ignore::mclp.DataWarning")
NEW, LABELS = applicants(20_000, seed=1)


@pytest.fixture(scope="module", params=["curves", "bins"])
def model(request):
    return mclp.ScorecardClassifier(shape=request.param).fit(*applicants())


@pytest.mark.parametrize("rate", [0.3, 0.7, 0.9])
def test_an_approval_rate_is_met_on_new_rows(model, rate):
    before, chosen = model.predict(NEW), model.with_cutoff(approval_rate=rate)
    assert np.mean(chosen.predict(NEW) == "good") == pytest.approx(rate, abs=0.025)
    assert (model.predict(NEW) == before).all()
    assert (chosen.points(NEW) == model.points(NEW)).all()
    assert chosen.predict_proba(NEW) == pytest.approx(model.predict_proba(NEW), abs=1e-9)
    assert ((chosen.decision_function(NEW) > 0) == (chosen.predict(NEW) == "good")).all()
    assert (chosen.contributions(NEW).sum(axis=1) == chosen.risk_score(NEW)).all()


def test_costs_decline_the_rows_that_would_lose(model):
    declined, chance = (
        model.with_cutoff(costs=(1, 9)).predict(NEW) == "bad",
        model.predict_proba(NEW)[:, 0],
    )
    assert declined[chance > 0.102].all()
    assert not declined[chance < 0.098].any()
    table = model.cutoff_table(costs=(1, 9))
    assert table.points[table.expected_profit.idxmax()] == model.with_cutoff(costs=(1, 9)).cut_off_


def test_the_table_is_what_each_cut_off_would_do(model):
    weight, points, bad = np.arange(len(NEW)) % 4, model.points(NEW), (LABELS == "bad").to_numpy()
    for line in model.cutoff_table(NEW, LABELS, weight, costs=(2, 7))[::25].itertuples():
        approved = weight * (points >= line.points)
        assert line.approval_rate == pytest.approx(approved.sum() / weight.sum())
        assert line.bad_rate == pytest.approx(np.average(bad, weights=approved))
        assert line.observed_profit == pytest.approx(
            approved @ np.where(bad, -7, 2) / weight.sum(), abs=1e-8
        )


def test_the_command_stores_a_cut_off_and_grades_that_predict_uses(
    model, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    mclp.save_model(model, "card.json")
    NEW.join(LABELS)[:500].to_csv("new.csv", index=False)
    grades = "--grade", "B=540", "--grade", "A=580"
    assert "Not saved" in cli("cutoff", "card.json", "--points", 550).out
    run = cli("cutoff", "card.json", "--points", 550, *grades, "-o", "card.json", "--plot", "c.png")
    assert "The cut-off is 550" in run.out
    scores = pd.read_csv(io.StringIO(cli("predict", "card.json", "new.csv").out))
    assert ((scores.prediction == "bad") == (scores.points < 550)).all()
    by_hand = np.select([scores.points >= 580, scores.points >= 540], ["A", "B"], "below B")
    assert (scores.grade == by_hand).all()
    found = cli("cutoff", "card.json", "new.csv", "--approval-rate", 0.5, "--json").json
    assert np.mean(scores.points >= found["cut_off"]) == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({}, "just one"),
        ({"points": 500, "approval_rate": 0.5}, "just one"),
        ({"approval_rate": 70}, "such as 0.7"),
        ({"points": np.nan}, "finite"),
        ({"costs": (1, 0)}, "above 0"),
    ],
)
def test_a_choice_that_is_none_is_refused(model, choice, cause):
    with pytest.raises(mclp.InputError, match=cause):
        model.with_cutoff(**choice)
