"""Screening, and the columns that give the label away."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mclp
from benchmarks import real_sets
from tests.applicants import applicants

X, y = applicants()
BAD, RANDOM = (y == "bad").to_numpy(), np.random.default_rng(0)
LEAKS = {
    "a near copy": np.where(RANDOM.random(len(y)) < 0.01, ~BAD, BAD).astype(int),
    "a level": np.where(BAD, "written off", RANDOM.choice(["open", "closed"], len(y))),
    "a gap": np.where(BAD, RANDOM.random(len(y)), np.nan),
    "an amount for some": BAD * (RANDOM.random(len(y)) < 0.7) * RANDOM.integers(1, 999, len(y)),
}


def test_each_figure_is_the_usual_one():
    rows = X.assign(
        double=2 * X.age + RANDOM.random(len(X)), same=1, years=X.age.mask(X.index % 50 == 0, 999)
    )
    table = mclp.screen(rows.drop(columns="age"), y)
    shares = pd.crosstab(X.grade, BAD, normalize="columns")
    assert table.information_value["grade"] == pytest.approx(
        (shares[True] - shares[False]) @ np.log(shares[True] / shares[False])
    )
    assert table.auc["grade"] == pytest.approx(
        roc_auc_score(BAD, pd.Series(BAD).groupby(X.grade).transform("mean"))
    )
    given = X.income.notna()
    assert table.auc["income"] == pytest.approx(roc_auc_score(BAD[given], -X.income[given]))
    assert table.gaps["income"] == pytest.approx(1 - given.mean())
    assert table.special[table.special.map(bool)].to_dict() == {"bureau": (-8, -7), "years": (999,)}
    assert table.correlate["double"] == "years"
    assert table.correlation["double"] > 0.97
    assert table.information_value.dropna().is_monotonic_decreasing
    assert not table.leak.any()


def test_the_period_that_differs_is_named():
    month = np.array(["2026-01", "2026-02", "2026-03"])[X.index % 3]
    table = mclp.screen(
        X.assign(month=month, age=X.age + 20 * (month == "2026-02")), y, time="month"
    )
    assert table.period["age"] == "2026-02"
    assert table.psi["age"] > 0.5 > 0.05 > table.psi.drop("age").max()


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_named_by_screen_and_by_fit(kind, cli, tmp_path):
    rows = X[["bureau", "age"]].assign(afterwards=LEAKS[kind])
    assert mclp.screen(rows, y).query("leak").index.tolist() == ["afterwards"]
    for model in (mclp.ScorecardClassifier(), mclp.MCLPClassifier()):
        with pytest.warns(mclp.DataWarning, match="'afterwards' all but gives the label away"):
            model.fit(rows, y)
    rows.join(y).to_csv(path := tmp_path / "rows.csv", index=False)
    assert "'afterwards' all but gives" in cli("screen", path, "--target", "outcome").out
    assert "'afterwards' all but gives" in cli("fit", path, "--target", "outcome").err


@pytest.mark.usefixtures("shared")
def test_no_real_column_is_taken_for_a_leak():
    assert not [
        name for name, rows, labels in real_sets.load_all() if mclp.screen(rows, labels).leak.any()
    ]
