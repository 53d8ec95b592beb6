"""SQL, PMML and ``score_one`` against the model itself, each run by an engine that is not ours.

PostgreSQL and pypmml run only under ``make test-engines``.
"""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import warnings
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import pytest

import mclp
from benchmarks import real_sets
from mclp.files.reader import read_table
from tests.applicants import JOB, applicants, later

pytestmark = pytest.mark.filterwarnings("ignore::mclp.DataWarning")
TABLE = 'new "rows"'
SAID = {"income": {"reasons": {"missing": {"code": "I'9", "text": "No <income> given"}}}}
MODELS = {
    "linear": lambda: mclp.MCLPClassifier(),
    "unfenced": lambda: mclp.MCLPClassifier(fences=False, reading=mclp.ReadOptions(missing=[-8])),
    "curves": lambda: mclp.ScorecardClassifier(special={"bureau": [-7, -8, -9]}, columns=SAID),
    "pairs": lambda: mclp.ScorecardClassifier(interactions="auto"),
    "bins": lambda: mclp.ScorecardClassifier(
        shape="bins", special={"bureau": [-7, -8]}, columns={"grade": {"merge": [["B", "C"]]}}
    ),
}


@cache
def fitted(name):
    model = MODELS[name]().fit(*applicants())
    if name == "bins":
        return model.with_cutoff(approval_rate=0.7).with_grades({"A": 560, "B's": 520, "C": None})
    return model


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def by_duckdb(model, X):
    with duckdb.connect() as connection:
        connection.register("given", X.assign(key=range(len(X))))
        connection.execute(f"CREATE TABLE {quoted(TABLE)} AS FROM given")
        return connection.execute(mclp.to_sql(model, TABLE, keep=["key"])).df().set_index("key")


def by_sqlite(model, X):
    with sqlite3.connect(":memory:") as connection:
        X.assign(key=range(len(X))).to_sql(TABLE, connection, index=False)
        return pd.read_sql(mclp.to_sql(model, TABLE, "sqlite", keep=["key"]), connection, "key")


def records(X):
    return X.astype(object).where(X.notna(), None).to_dict("records")


def by_score_one(model, X):
    rows = []
    for one in map(model.score_one, records(X)):
        row = {name: getattr(one, name) for name in ("score", "prediction", "points", "grade")}
        row |= {"probability": one.probability, "unseen": int(bool(one.unseen))}
        for k in range(3):
            row[f"reason_{k + 1}"] = [*one.reasons, *[None] * 3][k]
            code, text = [*one.explanations, *[(None, None)] * 3][k]
            row |= {f"code_{k + 1}": code, f"text_{k + 1}": text}
        rows.append(row)
    return pd.DataFrame(rows)


def by_pypmml(model, X):
    from pypmml import Model

    days = {name: X[name].dt.strftime("%Y-%m-%d") for name in X.select_dtypes("datetime")}
    engine = Model.fromString(mclp.to_pmml(model))
    rows = records(X.assign(**days)[engine.inputNames])
    found = pd.DataFrame([dict(engine.predict(row)) for row in rows])
    return found.rename(columns=lambda name: name.removesuffix(" (output)"))


@pytest.fixture(scope="module")
def by_postgresql():
    """A server of its own, on a socket in a temporary folder. It refuses to run as root."""
    import psycopg

    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    tools, user = Path(found).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or os.geteuid())

        def run(tool, *arguments):
            command = [tools / tool, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        def score(model, X):
            kinds = {"f": "float8", "i": "bigint", "b": "boolean", "M": "timestamp"}
            X = X.assign(key=range(len(X)))
            columns = ", ".join(f"{quoted(n)} {kinds.get(X[n].dtype.kind, 'text')}" for n in X)
            with psycopg.connect(host=folder, user="test", dbname="postgres") as connection:
                connection.execute(f"CREATE TEMPORARY TABLE {quoted(TABLE)} ({columns})")
                with connection.cursor().copy(f"COPY {quoted(TABLE)} FROM STDIN") as copy:
                    for row in records(X):
                        copy.write_row(list(row.values()))
                found = connection.execute(mclp.to_sql(model, TABLE, "postgresql", keep=["key"]))
                names = [column.name for column in found.description]
                return pd.DataFrame(found.fetchall(), columns=names).set_index("key")

        run("initdb", "-U", "test", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-o", f"-k {folder} -c listen_addresses=''", "start")
        yield score
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(
    params=[
        by_duckdb,
        by_sqlite,
        by_score_one,
        pytest.param(by_pypmml, marks=pytest.mark.engines),
        pytest.param("by_postgresql", marks=pytest.mark.engines),
    ]
)
def engine(request):
    return request.param if callable(request.param) else request.getfixturevalue(request.param)


def texts(cells):
    return [cell if isinstance(cell, str) else "" for cell in cells]


def assert_agrees(engine, model, X):
    found, score = engine(model, X).sort_index(), model.risk_score(X)
    assert found.score.to_numpy() == pytest.approx(score, abs=1e-9, rel=1e-12)
    assert found.prediction.tolist() == model.predict(X).tolist()
    if hasattr(model, "card_"):
        chance = model.predict_proba(X)[:, list(model.classes_).index(model.positive_)]
        assert found.probability.to_numpy() == pytest.approx(chance, abs=1e-9)
        assert found.points.to_numpy() == pytest.approx(model.points(X), abs=1e-9, rel=0)
        for name, cells in model.reasons(X).join(model.explanations(X)).items():
            assert texts(found[name]) == texts(cells), name
        if model.card_.grades:
            assert found.grade.tolist() == list(model.grades(X))
    return found


@pytest.mark.parametrize("name", MODELS)
def test_an_engine_gives_the_models_results(engine, name):
    model, X = fitted(name), later(applicants(400, seed=1)[0])
    assert name != "pairs" or model.card_.pairs
    found = assert_agrees(engine, model, X)
    assert found.unseen[(X[JOB] == "never seen").to_numpy()].all()
    assert 0 < found.unseen.mean() < 0.5


REAL_SETS = sorted(real_sets.FOLDER.glob("*.csv")) + sorted(real_sets.FOLDER.glob("larger/*.csv"))


@cache
def fitted_on(path):
    X, y = real_sets.load(str(path.with_suffix("")))
    some = X.sample(min(len(X), 3000), random_state=0).index
    models = [MODELS[name]() for name in ("linear", "pairs")] + [
        mclp.ScorecardClassifier(shape="bins")
    ]
    with warnings.catch_warnings(action="ignore"):
        return [m.fit(X.loc[some], y[some]) for m in models], later(X[:: len(X) // 200 + 1])


@pytest.mark.engines
@pytest.mark.parametrize("path", REAL_SETS, ids=lambda path: path.stem)
def test_every_real_set(engine, path):
    models, X = fitted_on(path)
    for model in models:
        assert_agrees(engine, model, X.reset_index(drop=True))


def test_levels_that_are_numbers_or_differ_only_in_case(engine):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"zone": random.integers(1, 5, 600), "score": random.normal(size=600)})
    X["plan"] = pd.Categorical(random.choice(["a", "A", "NA"], 600))
    y = X.zone % 2 + (X.plan == "a") + X.score + random.logistic(size=600) > 1
    model = mclp.ScorecardClassifier(columns={"zone": {"category": True}}).fit(X, y)
    assert_agrees(engine, model, X.astype({"plan": str})[:60])


def test_a_model_from_a_file_knows_the_spellings_that_its_reader_tidied(cli, tmp_path):
    X, y = applicants()
    X.join(y).to_csv(tmp_path / "loans.csv", index=False)
    model, query = tmp_path / "model.json", tmp_path / "score.sql"
    assert not cli("fit", tmp_path / "loans.csv", "--target", "outcome", "-o", model).code
    assert (
        "typed columns" in cli("deploy", model, "--to", "duckdb", "--table", "X", "-o", query).out
    )
    found = duckdb.sql(query.read_text("utf-8")).df()
    assert found.score.to_numpy() == pytest.approx(mclp.load_model(model).risk_score(X), abs=1e-9)
    assert not cli("deploy", model, "-o", tmp_path / "model.pmml").code
    fields = ElementTree.parse(tmp_path / "model.pmml").iterfind(".//{*}DataField")
    assert JOB in [field.get("name") for field in fields]


@pytest.mark.parametrize("kind", ["linear", "scorecard"])
def test_a_version_1_model_is_exported_and_reported(engine, kind, tmp_path):
    model = mclp.load_model(Path(__file__).with_name(f"fitted_{kind}_v1.json"))
    rows = read_table(Path(__file__).with_name("dirty.csv"))
    typed = pd.DataFrame(model.encoder_.read(rows)).reset_index(drop=True)
    assert_agrees(
        engine, model, typed.astype(dict.fromkeys(typed.select_dtypes("category"), "str"))
    )
    if kind == "scorecard":
        mclp.write_report(model, tmp_path / "card.html")
        assert model.checksum_ in (tmp_path / "card.html").read_text("utf-8")


def test_sqlite_refuses_an_absent_column():
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        by_sqlite(fitted("linear"), applicants(5)[0].drop(columns="income"))


def test_what_a_format_cannot_hold_is_refused_by_name():
    X, y = applicants(300)
    X = X[["age", "bureau"]]
    with pytest.raises(mclp.InputError, match="kernel"):
        mclp.to_sql(mclp.MCLPClassifier(kernel="rbf").fit(X, y))
    with pytest.raises(mclp.InputError, match="OrdinalClassifier"):
        mclp.to_pmml(mclp.OrdinalClassifier())
    with pytest.raises(mclp.InputError, match=r"\['a', 'A'\] apart"):
        mclp.to_sql(mclp.MCLPClassifier().fit(X.set_axis(["a", "A"], axis=1), y))
    odd = mclp.MCLPClassifier().fit(X.set_axis(["a", "b\0"], axis=1), y)
    for export in (mclp.to_sql, mclp.to_pmml):
        with pytest.raises(mclp.InputError, match=r"cannot hold .* 'b\\x00'"):
            export(odd)
    with pytest.raises(mclp.InputError, match="Did you mean 'duckdb'"):
        mclp.to_sql(odd, dialect="duck db")


def test_score_one_reads_text_and_names_as_a_table_does():
    model, row = fitted("curves"), records(applicants(1)[0])[0] | {"income": 1234.5}
    spelled = row | {"income": "1,234.50", "opened": str(row["opened"].date())}
    spelled["Bureau"] = spelled.pop("bureau")
    assert model.score_one(spelled) == model.score_one(row)
    for change, cause in [
        ({"age": "old"}, "'old'"),
        ({"age": np.inf}, "inf"),
        ({"age": [1]}, "single"),
    ]:
        with pytest.raises(mclp.InputError, match=cause):
            model.score_one(row | change)
    with pytest.raises(mclp.InputError, match="lacks 1 of the model's columns: 'age'"):
        model.score_one({name: cell for name, cell in row.items() if name != "age"})


def test_score_one_follows_the_model_as_it_changes():
    X, y = applicants(600)
    model, row = mclp.ScorecardClassifier().fit(X, y), records(X[:1])[0]
    points = model.score_one(row).points
    assert model.with_cutoff(points=points + 1).score_one(row).prediction == "bad"
    assert model.with_cutoff(points=points - 1).score_one(row).prediction == "good"
    assert model.fit(X[:400], y[:400]).score_one(row).points == pytest.approx(
        model.points(X[:1])[0]
    )
    with pytest.raises(mclp.InputError, match="did not occur in training"):
        model.set_params(unseen="error").score_one(row | {"grade": "Z"})


@pytest.mark.parametrize("text", ["1.234,5", "12%", "many"])
def test_sqlite_refuses_text_that_is_no_number(text):
    X = applicants()[0][:3].astype({"income": object})
    X.loc[X.index[1], "income"] = text
    with pytest.raises(Exception, match=f"Not a number: {text}"):
        by_sqlite(fitted("linear"), X)
