"""Models over many data sets, the saving of fits, and what is written for a paper."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold

import mclp
from mclp.datasets import make_synthetic_credit
from mclp.studies import fits

ODD = r"[a]_b & 5% $x^2$ \input{y} #~<|>"
DATA = {
    name: make_synthetic_credit(150, 3 + k, positive_share=0.3, seed=k)
    for k, name in enumerate([ODD, "second", "=third"])
}
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


class FailsOnFour(DummyClassifier):
    def fit(self, X, y):
        if X.shape[1] == 4:
            raise ValueError("four columns")
        return super().fit(X, y)


MODELS = {"lp": "weighted-m2", ODD: "logistic", "fragile": FailsOnFour()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("across")


@pytest.fixture(scope="module")
def result(folder):
    return mclp.compare_across(MODELS, DATA, cv=FOLDS, output=folder)


@pytest.fixture
def made(monkeypatch):
    """The labels of the fits that are really made."""
    labels, record = [], fits._record
    monkeypatch.setattr(fits, "_record", lambda fit: labels.append(fit.labels) or record(fit))
    return labels


def test_each_line_is_what_compare_finds():
    found = mclp.compare_across(["rlp", "logistic"], DATA, measure="ks", jobs=1)
    for name, (A, y) in DATA.items():
        alone = mclp.compare(["rlp", "logistic"], A, y, jobs=1)
        assert found.table.loc[name].tolist() == pytest.approx(alone.table.ks.tolist())
        assert found.by("gini").table.loc[name].tolist() == pytest.approx(
            (2 * alone.table.auc - 1).tolist()
        )
    slower = found.by("fit_seconds").table.idxmax(axis=1)
    assert found.by("fit_seconds").ranks["rlp"] == pytest.approx(1 + (slower == "rlp").mean())


def test_a_model_that_failed_is_ranked_last_and_marked(result, folder):
    assert result.status.loc["second", "fragile"] == "failed 3/3"
    assert np.isnan(result.table.loc["second", "fragile"])
    assert result.ranks.tolist()[-1] == result.ranks["fragile"] == 3
    assert r"\ddag" in (folder / "table.tex").read_text("utf-8")
    assert "four columns" in (folder / "report.html").read_text("utf-8")


def test_the_files_hold_the_table_and_names_stay_text(result, folder):
    saved = pd.read_csv(folder / "table.csv", index_col=0)
    assert saved.to_numpy() == pytest.approx(result.table.to_numpy(), nan_ok=True)
    assert saved.index.tolist() == [ODD, "second", "'=third"]
    assert (folder / "ranks.pdf").read_bytes().startswith(b"%PDF")
    assert r"\input" not in (folder / "table.tex").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs")
@pytest.mark.usefixtures("result")
def test_the_latex_compiles(folder):
    suite = {"data": [{"rows": 30}], "solvers": [{"solver": "highs", "name": ODD}], "repeats": 1}
    mclp.run_bench(suite, folder / "bench")
    body = r"\input{table} \input{pairs} \input{bench/linear} \includegraphics{ranks}"
    packages = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (folder / "paper.tex").write_text(rf"{packages}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_stopped_run_makes_only_what_is_missing_or_changed(result, folder, tmp_path, made):
    lines = (folder / "fits.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "fits.jsonl").write_text("".join(lines[:20]) + lines[20][:30])
    again = mclp.compare_across(MODELS, DATA, cv=FOLDS, output=tmp_path, jobs=1)
    assert len(made) == 7
    assert again.table.equals(result.table)
    made.clear()
    A, y = DATA["second"]
    changed = MODELS | {"lp": mclp.WeightedM2(l1=0.3)}, DATA | {"second": (A + 1, y)}
    mclp.compare_across(*changed, cv=FOLDS, output=tmp_path, jobs=1)
    assert len(made) == 3 * (3 + 2)


def test_compare_and_study_resume_alike(tmp_path, made):
    X, y = mclp.datasets.load_german()
    keywords = {"output": tmp_path, "jobs": 1}
    for run in (
        lambda: mclp.compare(["rlp", "logistic"], X.copy(), y, cv=2, **keywords),
        lambda: mclp.study(*DATA["second"], splits=1, resamples=1, modern=True, **keywords),
    ):
        first, count = run().table, len(made)
        assert run().table.equals(first)
        assert len(made) == count


def test_a_search_records_what_it_chose_in_each_training_part():
    (A, y), values = DATA["second"], [0.01, 0.5]
    found = mclp.compare_across(
        {"a": mclp.tuned("rlp", l1=values), "b": "rlp"}, {"one": (A, y)}, cv=FOLDS
    )
    search = GridSearchCV(
        mclp.MCLPClassifier(mclp.RLP()), {"formulation__l1": values}, scoring="roc_auc", cv=FOLDS
    )
    by_hand = [
        search.fit(A[rows], y[rows]).best_params_["formulation__l1"]
        for rows, _ in FOLDS.split(A, y)
    ]
    assert found.chosen.l1.tolist() == by_hand
    with pytest.raises(mclp.InputError, match="Did you mean 'gap'"):
        mclp.tuned("rlp", gaps=[1])


def test_a_search_that_fails_gives_the_cause_and_no_traceback():
    models, rules = (
        {"a": mclp.tuned("rlp", l1=[0.1, 1]), "b": "logistic"},
        [mclp.Monotone("z", "rises")],
    )
    note = mclp.compare_across(models, {"one": DATA["second"]}, cv=2, constraints=rules).runs.note[
        0
    ]
    assert "no column 'z'" in note
    assert "Traceback" not in note


def test_the_command_takes_a_suite(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.toml").write_text("data = [{rows = [100, 120], columns = 3}]")
    models = "-m", "rlp,l1=0.01|0.3", "-m", "logistic", "--folds", 2, "--repeats", 1
    found = cli("compare", "suite.toml", *models, "--measure", "ks", "-o", "out", "--json").json
    assert list(found["table"]) == ["synthetic 100x3", "synthetic 120x3"]
    assert sum(found["ranks"].values()) == 3
    assert set(pd.read_csv("out/chosen.csv").l1) <= {0.01, 0.3}
    assert json.loads(Path("out/fits.jsonl").read_text().splitlines()[0])["format"] == 1
    assert "Drop those options" in cli("compare", "suite.toml", "--target", "y").err
    assert cli("compare", "rows.csv").code == 2


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs a folder that none can write")
@pytest.mark.parametrize(
    "words",
    [
        "compare suite.toml -o /proc/out",
        "bench suite.toml -o /proc/out",
        "export suite.toml -o /proc/out",
        "fit absent.csv --target y -o /proc/model.json",
        "study absent.csv --target y --report /proc/page.html",
        f"compare absent.csv --target y --report {'x' * 300}.html",
    ],
)
def test_an_output_that_cannot_be_written_is_refused_first(words, cli, tmp_path, monkeypatch, made):
    monkeypatch.chdir(tmp_path)
    Path("suite.toml").write_text("data = [{rows = 100}]")
    assert "Cannot write" in cli(*words.split()).err
    assert not made
