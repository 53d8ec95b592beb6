import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mclp
from mclp.datasets import load_german


@pytest.fixture
def scores(tmp_path):
    path = tmp_path / "scores.csv"
    table = {"y": list("nnnnnnpnpp"), "score": np.arange(10) - 4.0, "p": np.arange(10) / 10 % 0.7}
    pd.DataFrame(table).assign(w=[1] * 9 + [2]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_reads_what_predict_writes_with_the_models_positive_class(cli, tmp_path, positive):
    X, y = load_german()
    data, model, scores = (tmp_path / name for name in ("d.csv", "m.json", "s.csv"))
    X.join(y).to_csv(data, index=False)
    assert cli("fit", data, "--target", "risk", "--positive", positive, "-o", model).code == 0
    assert cli("predict", model, data, "-o", scores).code == 0
    found, written = cli("evaluate", scores, "--target", "risk", "--json").json, pd.read_csv(scores)
    assert found["positive"] == positive
    assert found["auc"] == pytest.approx(roc_auc_score(y == positive, written.score))
    assert found["confusion"]["accuracy"] == pytest.approx((written.prediction == y).mean())


@pytest.mark.parametrize(
    ("options", "threshold", "tp", "fp"),
    [
        ([], 0, 3, 2),
        (["--threshold", "-1"], -1, 3, 3),
        (["--youden"], 1.5, 3, 1),
        (["--costs", "5", "1"], 3.5, 2, 0),
        (["--depth", "0.1"], 4.5, 1, 0),
        (["--weight", "w"], 0, 4, 2),
        (["--score", "p"], 0.5, 1, 0),
    ],
)
def test_thresholds(cli, scores, options, threshold, tp, fp):
    found = cli("evaluate", scores, "--target", "y", "--json", *options).json["confusion"]
    assert (found["threshold"], found["tp"], found["fp"]) == (threshold, tp, fp)


@pytest.mark.parametrize("labels", [("+ve", "-ve"), ("=a", "@b"), (1, 0)])
def test_points_and_probabilities_are_read_back_as_the_model_decides(cli, tmp_path, labels):
    X, y = load_german()
    data, model, scores = (tmp_path / name for name in ("d.csv", "m.json", "s.csv"))
    y = y.map(dict(zip(["bad", "good"], labels, strict=True)))
    X[["duration", "checking"]].assign(**{"-y": y}).to_csv(data, index=False)
    cli("fit", data, "--target=-y", "--scorecard", "-o", model)
    cli("predict", model, data, "-o", scores)
    fitted, written = mclp.load_model(model), pd.read_csv(scores)
    caught = ((fitted.predict(X) == labels[0]) & (y == labels[0])).sum()
    for name, cut_off in {"score": 0, "points": fitted.card_.cut_off, "probability": 0.3}.items():
        options = ["--target=-y", f"--positive={labels[0]}", "--score", name, "--json"]
        found = cli("evaluate", scores, *options).json
        assert found["auc"] == pytest.approx(roc_auc_score(y == labels[0], written.score), abs=1e-3)
        assert found["confusion"]["threshold"] == pytest.approx(cut_off)
        assert found["confusion"]["tp"] == caught
    options = ["--target=-y", "--score", "points", "--threshold", 500, "--json"]
    found = cli("evaluate", scores, *options).json["confusion"]
    assert found["tp"] + found["fp"] == (written.points < 500).sum()


def test_two_scores_are_tested_and_reported(cli, scores, tmp_path):
    report = tmp_path / "r.html"
    run = cli(
        "evaluate", scores, "--target", "y", "--score", "score", "--score", "p", "--report", report
    )
    for text in (run.out, report.read_text(encoding="utf-8")):
        assert "The positive class is" in text
        assert "paired test" in text


def test_mistakes_are_named_and_nothing_is_overwritten(cli, scores):
    before, command = scores.read_text(), ("evaluate", scores, "--target", "y")
    assert "also an input" in cli(*command, "--report", scores).err
    assert "only one of" in cli(*command, "--youden", "--depth", "0.1").err
    assert "Did you mean 'score'" in cli(*command, "--score", "scor").err
    assert scores.read_text() == before
    scores.write_text(before.replace("-3.0", ""))
    assert "line 3" in cli(*command).err.lower()
