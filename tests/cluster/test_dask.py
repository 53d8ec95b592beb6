"""On a real scheduler with two worker processes, Dask data gives the in-memory optimum."""

import os
import socket
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import mclp
from benchmarks import recipes
from mclp import MCLPClassifier
from mclp.cluster import connect, connection
from mclp.datasets import load_german, make_synthetic_credit

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

CUTS = [0, 150, 150, 300, 800, 1000]


@pytest.fixture(scope="module")
def table():
    """Sorted by label, with missing values, and a category that only the last part holds."""
    X, y = load_german()
    table = X.assign(risk=y, weight=X.index % 3).sort_values("risk", ignore_index=True)
    table["age"] = table["age"].mask((table.index % 9 == 0) | (table.index < 150))
    table.loc[::11, "job"] = None
    table.loc[990:, "purpose"] = "yacht"
    return table


def split(table):
    return table.drop(columns=["risk", "weight"]), table["risk"], table["weight"]


@pytest.fixture(scope="module")
def expected(table):
    return MCLPClassifier().fit(*split(table))


def assert_same_optimum(objective, expected):
    assert objective == pytest.approx(expected.solution_.objective, rel=1e-9)


def lazy(table, read=lambda part: part):
    parts = [table[start:stop] for start, stop in pairwise(CUTS)]
    return dd.from_map(read, parts, meta=table[:0])


def test_a_raw_data_frame(scheduler, table, expected):
    X, y, weight = split(lazy(table))
    with connect(scheduler):
        model = MCLPClassifier().fit(X, y, weight)
        scores, labels = model.decision_function(X), model.predict(X)
        assert isinstance(scores, dd.Series)
        scores, labels = scores.compute(), labels.compute()
    assert_same_optimum(model.solution_.objective, expected)
    assert model.encoder_.features_ == expected.encoder_.features_
    assert scores.tolist() == pytest.approx(model.decision_function(split(table)[0]))
    assert labels.tolist() == model.predict(split(table)[0]).tolist()


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_each_recipe_keeps_its_values_with_their_rows(scheduler, table, name):
    table = table.drop(columns="purpose").assign(**recipes.row_values(len(table)))
    model = MCLPClassifier(**recipes.model(name, limit=0.55))
    expected = clone(model).fit(*split(table))
    with connect(scheduler):
        model.fit(*split(lazy(table)))
    assert_same_optimum(model.solution_.objective, expected)
    assert model.solution_.shadow_prices == pytest.approx(expected.solution_.shadow_prices)


def test_totals_over_many_rows_and_a_table_beside_them():
    A, y = make_synthetic_credit(40_000, 5)
    beside = pd.DataFrame(recipes.row_values(40_000))
    keywords = recipes.model("group-cap", limit=0.9) | recipes.model("costs")
    lazily = dd.from_pandas(pd.DataFrame(A).rename(columns=str).join(beside).assign(y=y), 3)
    found = mclp.solve(**keywords, A=lazily.iloc[:, :5], y=lazily["y"], table=lazily[list(beside)])
    assert found.objective == pytest.approx(
        mclp.solve(**keywords, A=A, y=y, table=beside).objective
    )


def test_a_function_that_looks_across_rows_is_refused(table):
    model = MCLPClassifier(
        recipes.page.Costs(cost=lambda rows: rows["amount"] / rows["amount"].sum())
    )
    with pytest.raises(mclp.InputError, match="one partition at a time"):
        model.fit(*split(lazy(table)))


def test_spellings_fences_and_relative_weights_are_those_of_all_the_partitions(table):
    amounts = [
        f"{v:,}".replace(",", ".") + ",50" * (i == 999) for i, v in enumerate(table["amount"])
    ]
    duration = table["duration"].mask(table.index % 20 == 0, 9_999_999)
    dirty = table.assign(amount=amounts, duration=duration, weight=table["weight"] / 1000)
    with pytest.warns(mclp.DataWarning, match="9999999"):
        model, expected = (MCLPClassifier().fit(*split(t)) for t in (lazy(dirty), dirty))
    assert_same_optimum(model.solution_.objective, expected)
    scores = model.risk_score(split(lazy(dirty))[0]).compute()
    assert scores.tolist() == pytest.approx(model.risk_score(split(dirty)[0]))


def test_a_column_of_many_levels():
    A, y = make_synthetic_credit(1_000, 1)
    table = pd.DataFrame({"x": A[:, 0], "zip": [f"z{i % 210}" for i in range(1_000)], "y": y})
    model = MCLPClassifier().fit(lazy(table)[["x", "zip"]], lazy(table)["y"])
    assert_same_optimum(model.solution_.objective, MCLPClassifier().fit(table[["x", "zip"]], y))


def test_an_array_cut_both_ways(scheduler):
    A, y = make_synthetic_credit(900, 6)
    A[700, 2], y = np.nan, np.array(["good", "bad"], object)[y]
    X = da.from_array(A, chunks=((300, 0, 600), 4))
    with connect(scheduler):
        model = MCLPClassifier().fit(X, y)
        assert model.predict(X).compute().tolist() == model.predict(A).tolist()
    assert_same_optimum(model.solution_.objective, MCLPClassifier().fit(A, y))


def test_a_worker_killed_during_the_fit(scheduler, table, expected, tmp_path):
    def read(part):
        if 999 in part.index:
            with open(tmp_path / "reads", "a") as log:
                log.write("x")
            if os.path.getsize(tmp_path / "reads") == 2:  # once the labels are on the workers
                os._exit(1)
        return part

    with connect(scheduler) as client:
        model = MCLPClassifier().fit(*split(lazy(table, read)))
        client.wait_for_workers(2)
    assert (tmp_path / "reads").stat().st_size > 2
    assert_same_optimum(model.solution_.objective, expected)


def test_labels_in_other_partitions_are_refused(table):
    X, y, _ = split(lazy(table))
    with pytest.raises(mclp.InputError, match="same partitions"):
        MCLPClassifier().fit(X, y.repartition(npartitions=2))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("remote", [False, True], ids=["local", "cluster"])
def test_a_folder_of_files(cli, request, tmp_path, table, expected, kind, remote):
    (folder := tmp_path / "data").mkdir()
    (folder / "_SUCCESS").touch()
    table = table.assign(id=[f"{row:05}" for row in table.index])
    for number, (start, stop) in enumerate(pairwise(CUTS)):
        part = table[start:stop].iloc[:, :: (-1) ** number]
        part = part.assign(risk=part["risk"].str.upper()) if number == 4 else part
        getattr(part, f"to_{kind}")(folder / f"{number}.{kind}", index=False)
    where = ["--scheduler", request.getfixturevalue("scheduler")] if remote else []
    model, scores = tmp_path / "model.json", tmp_path / "scores.csv"

    options = ["--target", "risk", "--weight", "weight", "-o", model, "--json", *where]
    result = cli("fit", folder, *options).json
    assert_same_optimum(result["objective"], expected)
    assert (result["rows"], result["positive"]) == (1000, "bad")

    run = cli("predict", model, folder / f"*.{kind}", "--keep", "id", "-o", scores, *where)
    assert run.code == 0, run.err
    written = pd.read_csv(scores, dtype={"id": str})
    assert written["id"].tolist() == table["id"].tolist()
    in_memory = mclp.load_model(model).risk_score(table[expected.feature_names_in_])
    assert written["score"].tolist() == pytest.approx(in_memory)


def test_a_large_file_is_cut_between_rows(cli, tmp_path, table, expected, monkeypatch):
    monkeypatch.setattr("mclp.files.parts.PART_BYTES", 100_000)
    table = table.assign(purpose=table["purpose"] + "\n" * 3)
    options = ["--target", "risk", "--weight", "weight", "--json"]
    table.to_csv(tmp_path / "a.csv", index=False)
    assert_same_optimum(cli("fit", tmp_path, *options).json["objective"], expected)
    table.to_parquet(tmp_path / "a.parquet", row_group_size=100)
    assert_same_optimum(cli("fit", tmp_path / "*.parquet", *options).json["objective"], expected)

    table.assign(purpose="x", age=[*range(900), "old", *range(99)]).to_csv(tmp_path / "a.csv")
    assert "a.csv: Column 'age', line 902: 'old'" in cli("fit", tmp_path / "*.csv", *options).err


def test_no_scheduler_there(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(mclp.InputError, match="No Dask scheduler answers"), connect(address):
            pass


@pytest.mark.parametrize(
    ("fail", "words"),
    [
        (lambda client: client.submit(__import__, "absent").result(), "No module named 'absent'"),
        (lambda client: client.submit(divmod, 1, 0).result(), "failed with ZeroDivisionError"),
        (lambda client: [work := client.submit(abs, 1), work.cancel(), work.result()], "dropped"),
    ],
)
def test_a_failure_on_the_cluster_is_one_error(scheduler, fail, words):
    with pytest.raises(mclp.MCLPError, match=words), connect(scheduler) as client:
        fail(client)


@pytest.mark.parametrize(
    "settings", [{}, {"shape": "bins"}, {"interactions": [("age", "duration")]}], ids=str
)
def test_a_scorecard_is_that_of_memory(table, monkeypatch, settings):
    monkeypatch.setattr("mclp.scorecard.rows._FEW_ROWS", 0)
    table = table.assign(customer_id=table.index % 700)
    card = mclp.ScorecardClassifier(**settings)
    found, expected = clone(card).fit(*split(lazy(table))), card.fit(*split(table))
    assert found.points(table) == pytest.approx(expected.points(table), rel=1e-9)
    pd.testing.assert_frame_equal(found.points_table_, expected.points_table_)
    pd.testing.assert_frame_equal(found.tuning_, expected.tuning_)


def test_a_scorecard_from_a_folder(cli, tmp_path, table):
    (folder := tmp_path / "data").mkdir()
    table = table.assign(branch=table.index % 90)
    table.to_csv(tmp_path / "all.csv", index=False)
    for number, (start, stop) in enumerate(pairwise(CUTS)):
        table[start:stop].to_csv(folder / f"{number}.csv", index=False)
    options = [
        "--target",
        "risk",
        "--weight",
        "weight",
        "--group",
        "branch",
        "--scorecard",
        "--json",
    ]
    found, expected = (cli("fit", path, *options) for path in (folder, tmp_path / "all.csv"))
    assert "Warning" not in found.err
    points = (pd.DataFrame(run.json["points"]) for run in (found, expected))
    pd.testing.assert_frame_equal(*points)
