import pandas as pd
import pytest

import mclp

PLUG_IN = """
from dataclasses import dataclass
import mclp

@dataclass(frozen=True, kw_only=True)
class Mine(mclp.WeightedM2):
    l1: float = 0.5
"""


@pytest.fixture
def data(tmp_path):
    A, y = mclp.datasets.make_synthetic_credit(300, 4, positive_share=0.3)
    pd.DataFrame(A, columns=list("abcd")).assign(y=y).to_csv(tmp_path / "d.csv", index=False)
    return tmp_path / "d.csv", "--target", "y"


def test_the_table_is_the_python_functions(cli, data):
    table = pd.read_csv(data[0])
    expected = mclp.compare(["weighted-m2", "logistic"], table.drop(columns="y"), table.y).table
    found = cli("compare", *data, "-m", "weighted-m2", "--json").json["table"]
    assert {row["model"]: row["auc"] for row in found} == pytest.approx(expected.auc.to_dict())


def test_plug_ins_parameters_and_constraints_travel_to_a_cluster(cli, data, tmp_path, scheduler):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    models = ["-m", f"{tmp_path / 'mine.py'}:Mine", "-m", "weighted-m2,l1=0.5,gap=[1,1]"]
    common = "compare", *data, *models, "--baseline", "probit", "--repeats", 1, "--json"
    mine, built_in, probit = cli(*common, "--bounds", "a=0:0", "--scheduler", scheduler).json[
        "table"
    ]
    free = cli(*common).json["table"]
    assert mine["auc"] == pytest.approx(built_in["auc"])
    assert mine["auc"] != free[0]["auc"]
    assert probit["auc"] == free[2]["auc"]


def test_a_failed_model_is_a_row_and_all_failing_is_an_error(cli, data, tmp_path):
    run = cli("compare", *data, "--monotone", "e=rises", "--report", tmp_path / "r.html")
    assert run.code == 0
    assert "failed 10/10" in run.out
    assert "Failed or collapsed: weighted-m2" in (tmp_path / "r.html").read_text(encoding="utf-8")
    run = cli("compare", *data, "--monotone", "e=rises", "--baseline", "m2")
    assert run.code == 1
    assert "Every fit failed" in run.err


def test_group_and_time_columns_make_the_splits(cli, tmp_path):
    X, y = mclp.datasets.load_german()
    month = (pd.Timestamp("2020-01-13") + pd.to_timedelta(X.index // 100 * 31, "D")).strftime(
        "%d/%m/%Y"
    )
    table = X[["duration", "age"]].assign(risk=y, who=X.index // 4, month=month)
    table.to_csv(tmp_path / "a.csv", index=False)
    command = ["compare", tmp_path / "a.csv", "--target", "risk", "-m", "logistic", "--json"]
    for options, keywords in [
        (["--group", "who", "--ignore", "month"], {"groups": table.who}),
        (["--time", "month", "--ignore", "who", "--folds", 3], {"time": X.index // 100, "cv": 3}),
    ]:
        expected = mclp.compare(["logistic"], X[["duration", "age"]], y, **keywords)
        runs = cli(*command, *options).json["runs"]
        assert [run["auc"] for run in runs] == pytest.approx(expected.runs.auc.tolist())


def test_study_prints_the_papers_tables(cli, data, scheduler):
    command = "study", *data, "--splits", 1, "--resamples", 2, "--train-size", 200
    assert "Table 2" in cli(*command).out
    found = cli(*command, "--modern", "--json", "--scheduler", scheduler).json
    assert (found["modern"], len(found["runs"]), found["splits"][0]["test_minority"]) == (
        True,
        7,
        30,
    )
    assert "takes no --weight" in cli(*command, "--weight", "b").err


def test_the_demo_does_what_it_says_the_commands_do(cli, tmp_path):
    folder = tmp_path / "demo"
    assert "logistic" in cli("demo", "-o", folder).out
    assert "<svg" in (folder / "report.html").read_text(encoding="utf-8")
    again = cli("predict", folder / "model.json", folder / "german.csv", "--json").json["scores"]
    assert [row["score"] for row in again] == pytest.approx(
        pd.read_csv(folder / "scores.csv").score
    )
