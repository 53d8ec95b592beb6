"""``mclp fit`` and ``mclp predict``, on one file."""

import io
import json

import pandas as pd
import pytest

import mclp
from mclp.datasets import load_german

X, Y = load_german()
FIT = ["fit", "german.csv", "--target", "risk"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(risk=Y).to_csv("german.csv", index=False)
    return tmp_path


@pytest.fixture(scope="module")
def fitted():
    return mclp.MCLPClassifier().fit(X, Y)


@pytest.fixture
def model(folder, fitted):
    mclp.save_model(fitted, "model.json")
    return fitted


def test_fit_says_what_it_understood(cli, fitted, folder):
    run = cli(*FIT, "-o", "model.json")
    assert "1,000 rows. The positive class is 'bad', 30% of the rows." in run.out
    assert "purpose (10 levels)" in run.out
    assert f"{fitted.coefficients_['age']:.4g}" in run.out
    assert mclp.load_model("model.json").risk_score(X) == pytest.approx(fitted.risk_score(X))
    lines = cli("predict", "model.json", "german.csv").out.split()
    assert [line.split(",")[0] for line in lines] == ["risk", *Y]
    cli(*FIT, "-o", "again.json")
    assert (folder / "again.json").read_bytes() == (folder / "model.json").read_bytes()


def test_options_reach_the_model(cli):
    weight = 1 + X.index % 3
    X.assign(risk=Y, w=weight).to_csv("german.csv", index=False)
    options = "--weight W --ignore job --positive GOOD --formulation m2 --param l1=.05 --json "
    options += "--monotone AGE=rises --bounds duration=:-0.05 --group-gap housing=0.1"
    result = cli(*FIT, *options.split()).json
    rules = [mclp.Monotone("age", "rises"), mclp.CoefBounds("duration", upper=-0.05)]
    expected = mclp.MCLPClassifier(
        mclp.M2(l1=0.05), positive="good", constraints=[*rules, mclp.GroupGap("housing", 0.1)]
    ).fit(X.drop(columns="job"), Y, weight)
    assert result["objective"] == pytest.approx(expected.solution_.objective)
    assert len(result["shadow_prices"]) == 3
    assert result["positive_share"] == pytest.approx((Y == "good") @ weight / sum(weight))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target risc", "Did you mean 'risk'?"),
        ("--positive badd", "Did you mean 'bad'?"),
        ("--ignore agee", "Did you mean 'age'?"),
        ("--monotone agee=rises", "Did you mean 'age'?"),
        ("--formulation weigted-m2", "Did you mean 'weighted-m2'?"),
        ("--solver higs", "Did you mean 'highs'?"),
        ("--monotone age", "NAME=VALUE"),
        ("--bounds age=1", "LOW:HIGH"),
        ("--bounds age=1: --monotone age=rises", "infeasible"),
        ("--encoding klingon", "--encoding klingon is unknown"),
        ("-o ./german.csv", "also an input"),
        ("-o nowhere/model.json", "does not exist"),
    ],
)
def test_errors_are_one_message(cli, options, message):
    run = cli(*FIT, *options.split())
    assert (run.code, run.out) == (1, "")
    assert run.err.startswith("Error: ")
    assert message in run.err


def test_names_and_labels_stay_text(cli, folder):
    names = {"age": "[red]<script>[/x]", "job": "\x1b[2Ja b:c"}
    X.rename(columns=names).assign(risk=Y.replace("bad", "=1+1")).to_csv("german.csv", index=False)
    out = cli(*FIT, "-o", "model.json").out
    assert out.count("[red]<script>[/x]") == 2
    assert "\x1b" not in out
    cli("predict", "model.json", "german.csv", "-o", "scores.csv")
    assert set(pd.read_csv("scores.csv")["prediction"]) == {"'=1+1", "good"}


def test_predict_finds_columns_by_name_and_keeps_identifiers(cli, model):
    numbers = [f"{row:06}" for row in X.index]
    new = X.iloc[:, ::-1].rename(columns=str.upper).assign(id=numbers, score="NA")
    new.to_csv("new.csv", sep=";", index=False)
    options = ["--keep", "ID", "--keep", "score", "-o", "scores.csv", "--json"]
    summary = cli("predict", "model.json", "new.csv", *options).json
    scores = pd.read_csv("scores.csv", dtype=str, keep_default_na=False)
    assert list(scores) == ["id", "score (input)", "score", "prediction", "unseen"]
    assert scores["id"].tolist() == numbers
    assert set(scores["score (input)"]) == {"NA"}
    assert scores["score"].astype(float).tolist() == pytest.approx(model.risk_score(X))
    assert scores["prediction"].tolist() == model.predict(X).tolist()
    assert summary["predicted_positive"] == (scores["prediction"] == "bad").sum()


def test_one_row_with_what_training_never_saw(cli, model):
    X[:1].assign(purpose="yacht", age=None).to_csv("new.csv", index=False)
    run = cli("predict", "model.json", "new.csv", "--json")
    coef = model.coefficients_
    average = X["purpose"].map(lambda level: coef[f"purpose={level}"]).mean()
    shift = coef[f"purpose={X['purpose'][0]}"] - average
    shift += coef["age"] * (X["age"][0] - X["age"].mean())
    (row,) = run.json["scores"]
    assert row["score"] == pytest.approx(model.risk_score(X[:1])[0] + shift)
    assert row["unseen"] == "purpose; age"
    assert "'purpose' has a gap or level unseen" in run.err
    refused = cli("predict", "model.json", "new.csv", "--unseen", "error")
    assert (refused.code, refused.out) == (1, "")
    assert "'purpose', line 2: 'yacht' did not occur in training" in refused.err


def test_a_long_file_is_scored_in_parts(cli, model, monkeypatch):
    X.assign(age=X["age"].mask(X.index == 900)).to_csv("new.csv", index=False)
    whole = cli("predict", "model.json", "new.csv", "--keep", "job").out
    monkeypatch.setattr("mclp.files.parts.PART_BYTES", 50_000)
    cli("predict", "model.json", "new.csv", "--keep", "job", "-o", "scores.parquet")
    expected = pd.read_csv(io.StringIO(whole))
    assert expected["unseen"].dropna().to_dict() == {900: "age"}
    pd.testing.assert_frame_equal(
        pd.read_parquet("scores.parquet").astype(expected.dtypes), expected
    )


def test_fit_says_what_it_did_with_far_values(cli):
    X.assign(risk=Y, age=X["age"].mask(X.index % 20 == 0, 9999)).to_csv("german.csv", index=False)
    assert "Far values in age: 9999 (5.0% of rows) looks like a code" in cli(*FIT).out
    assert "age is 9999" not in cli(*FIT, "--no-fences", "--json").json["coefficients"]


def test_a_group_column_is_scored_only_if_asked(cli):
    def coefficient(*options):
        found = cli(*FIT, "--group-gap", "foreign=0.1", "--json", *options).json["coefficients"]
        return found["foreign=no"]

    assert coefficient() == 0 != coefficient("--score-groups")


def test_padded_quantities_can_be_declared(cli, fitted):
    X.assign(risk=Y, age=X["age"].map("{:03}".format)).to_csv("german.csv", index=False)
    assert "age=035" in cli(*FIT, "--json").json["coefficients"]
    declared = cli(*FIT, "--number", "age", "--json").json
    assert declared["objective"] == pytest.approx(fitted.solution_.objective)


def test_a_category_that_looks_numeric_in_this_file(cli, folder):
    rows = [f"c{i},{code},{int(code == '01')}" for i, code in enumerate(["01", "2", "A"] * 9)]
    (folder / "train.csv").write_text("\n".join(["name,code,y", *rows]))
    assert (
        "identifiers or free text): name"
        in cli(*["fit", "train.csv", "--target", "y", "-o", "m.json"]).out
    )
    (folder / "new.csv").write_text("code\n2\n1\n")
    scores = cli("predict", "m.json", "new.csv", "--json").json["scores"]
    assert [row["prediction"] for row in scores] == [0, 1]


def test_percent_signs_where_training_had_fractions(cli):
    rates = pd.DataFrame({"rate": X["age"] / 100, "risk": Y})
    rates.to_csv("german.csv", index=False)
    rates.assign(rate=X["age"].map("{}%".format)).to_csv("new.csv", index=False)
    cli(*FIT, "-o", "model.json")
    assert "--percent fraction" in cli("predict", "model.json", "new.csv").err
    settled = cli("predict", "model.json", "new.csv", "--percent", "fraction")
    assert settled.out == cli("predict", "model.json", "german.csv").out


def test_a_record_of_missing_values_is_scored(cli, model):
    X.reindex([0, -1, 1]).to_parquet("new.parquet", index=False)
    assert cli("predict", "model.json", "new.parquet", "--json").json["rows"] == 3


def test_a_similar_column_of_the_model_is_no_stand_in(cli):
    X.rename(columns={"age": "v1.1", "amount": "v11"}).assign(risk=Y).to_csv("german.csv")
    cli(*FIT, "-o", "model.json")
    pd.read_csv("german.csv").drop(columns="v11").to_csv("new.csv")
    assert "lacks 1 of the model's columns: 'v11'" in cli("predict", "model.json", "new.csv").err


def test_a_missing_column_is_named_and_the_output_stays(cli, model, folder):
    X.rename(columns={"age": "ages"}).to_csv("new.csv", index=False)
    (folder / "scores.csv").write_text("earlier")
    run = cli("predict", "model.json", "new.csv", "-o", "scores.csv")
    assert "'age'. Did you mean 'ages'?" in run.err
    assert (folder / "scores.csv").read_text() == "earlier"
    assert "also an input" in cli("predict", "model.json", "new.csv", "-o", "model.json").err
    assert json.loads((folder / "model.json").read_text())["version"] == 2
