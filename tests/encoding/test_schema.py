"""A row's score depends on that row and the model alone."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mclp
from mclp import InputError, MCLPClassifier, ReadOptions

ROWS = 60


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def amount(form):
    """Most amounts are whole, so that alone they do not show the decimal mark."""
    return lambda value: form.format(value, f"{value:,.2f}".removesuffix(".00"))


def date(form):
    return lambda value: (pd.Timestamp("1925-01-01") + pd.Timedelta(days=value)).strftime(form)


def month(form):
    return lambda value: (pd.Period("1950-01") + int(value // 40)).strftime(form)


DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d%b%Y", "%b %d, %Y", "%Y年%m月%d日"]
# Every spelling of docs/4-reference/files.md, with the number that it stands for, up to a constant.
SPELLINGS = {
    "1,234.5": (amount("{1}"), float),
    "1.234,5": (lambda v: european(amount("{1}")(v)), float),
    "1 234,5": (lambda v: european(amount("{1}")(v)).replace(".", " "), float),
    "1'234.5": (lambda v: amount("{1}")(v).replace(",", "'"), float),
    "1e-3": (amount("{0:e}"), float),
    "(80)": (amount("({1})"), np.negative),
    "80-": (amount("{1}-"), np.negative),
    "$5": (amount("${1}"), float),
    "5 €": (lambda v: european(amount("{1} €")(v)), float),
    "12%": (amount("{1}%"), float),
    "12 kg": (amount("{1} kg"), float),
    "TRUE": (lambda v: str(v > 12_000).upper(), lambda v: float(v > 12_000)),
    "007": (lambda v: f"{v // 9_000:03.0f}", lambda v: f"level {v // 9_000}"),
    "NA": (lambda v: ["EU", "NA", "US"][int(v // 9_000)], lambda v: f"level {v // 9_000}"),
    "Own": (lambda v: ["own", "OWN ", "Rent"][int(v // 9_000)], lambda v: f"is {v >= 18_000}"),
    **{form: (date(form), int) for form in [*DAYS, "%d/%m/%Y 14:30"]},
    "%b-%Y": (month("%b-%Y"), lambda v: (pd.Period("1950-01") + int(v // 40)).start_time),
}
GAPS = ["", "N/A", "#N/A", "<NA>", "NaN", "NaT", "null", "\\N", "?", ".", "-999"]


def sample(seed):
    random = np.random.default_rng(seed)
    values = random.integers(1_000, 25_000, ROWS) + 0.25 * (np.arange(ROWS) % 20 == 0)
    return values, (values + random.normal(0, 4_000, ROWS) > 15_000).astype(int), random


@pytest.mark.parametrize(("seed", "spelling"), list(enumerate(SPELLINGS)))
def test_a_row_scores_the_same_by_every_way(cli, seed, spelling):
    gap, delimiter = GAPS[seed % len(GAPS)], ",;\t"[seed % 3]
    (values, y, random), (spell, meaning) = sample(seed), SPELLINGS[spelling]
    present = np.arange(ROWS) % 10 != 3
    X = pd.DataFrame({"v": np.where(present, list(map(spell, values)), gap), "z": values % 7 // 1})
    X["z"] = X["z"].astype(int)
    clean = X.assign(v=pd.Series(list(map(meaning, values))).where(present))
    expected = MCLPClassifier().fit(clean, y).risk_score(clean)
    batch = np.sort(random.choice(ROWS, 5, replace=False))

    with tempfile.TemporaryDirectory() as name:
        folder, saved, one = Path(name, "data"), Path(name, "m.json"), Path(name, "one.csv")
        folder.mkdir()
        for number, rows in enumerate([slice(1), slice(1, 3), slice(3, None)]):
            X.assign(y=y)[rows].to_csv(folder / f"{number}.csv", sep=delimiter, index=False)
        assert not cli("fit", folder, "--target", "y", "--missing", "-999", "-o", saved).code

        def predicted(path):
            return [row["score"] for row in cli("predict", saved, path, "--json").json["scores"]]

        assert predicted(folder) == pytest.approx(expected, abs=1e-6)
        fitted = MCLPClassifier(reading=ReadOptions(missing=[-999])).fit(X, y)
        for model in (fitted, mclp.load_model(saved)):
            mclp.save_model(model, saved)
            for rows in [batch, *batch[:2, None]]:
                X.iloc[rows, ::-1].to_csv(one, sep=delimiter, index=False)
                assert predicted(one) == pytest.approx(expected[rows], abs=1e-6)
                assert model.risk_score(X.iloc[rows]) == pytest.approx(expected[rows], abs=1e-6)


@pytest.fixture
def score(cli, tmp_path):
    """Fit on one spelling and delimiter. The function gives the numbers that a file is read as."""

    def fit(spelling, delimiter, *options):
        values, y, _ = sample(0)
        table = pd.DataFrame({"v": list(map(SPELLINGS[spelling][0], values)), "y": y})
        table.to_csv(tmp_path / "a.csv", sep=delimiter, index=False)
        command = ["fit", tmp_path / "a.csv", "--target", "y", "--no-fences", *options]
        cli(*command, "-o", tmp_path / "m.json")
        model = mclp.load_model(tmp_path / "m.json")

        def read(text, *options):
            (tmp_path / "b.csv").write_text(text, "utf-8")
            run = cli("predict", tmp_path / "m.json", tmp_path / "b.csv", "--json", *options)
            if run.code:
                return run.err
            scores = np.array([row["score"] for row in json.loads(run.out)["scores"]])
            return ((model.boundary_ - scores) / model.coefficients_["v"]).round(6).tolist()

        return read

    return fit


def test_proof_wins_then_training_in_the_same_dialect_then_a_refusal(score):
    read = score("1.234,5", ";")
    assert read("v;k\n5.951;a\n2.5;a\n") == [5.951, 2.5]
    assert read("v;k\n5.951;a\n") == read("v\n5.951\n") == [5951]
    assert "line 2: '5.951' may have a decimal mark" in read("v,k\n5.951,a\n")
    assert "--decimal ." in read("v,k\n5.951,a\n")
    assert read("v,k\n5.951,a\n", "--decimal", ".") == [5.951]
    assert "--decimal" in score("1,234.5", ",")("v;k\n5.951;a\n")


def test_the_order_of_day_and_month_follows_the_same_rule(score):
    read = score("%d/%m/%Y", ",")
    assert read("v,k\n02/01/1970,a\n") == [1]
    assert read("v,k\n02/01/1970,a\n01/31/1970,a\n") == [31, 30]
    assert "--date-order dmy" in read("v;k\n02/01/1970;a\n")
    assert read("v,k\n02/01/30,a\n") == [(pd.Timestamp("1930-01-02") - pd.Timestamp(0)).days]
    assert "two centuries" in read("v,k\n02/01/09,a\n")


def test_files_that_disagree_settle_nothing_for_a_third(cli, tmp_path):
    for name, cell in {"a": '"1,5"', "b": "1.5", "c": "1.234"}.items():
        (tmp_path / f"{name}.csv").write_text(f"v,y\n{cell},0\n7,1\n")
    assert "c.csv: Column 'v', line 2: '1.234' may" in cli("fit", tmp_path, "--target", "y").err


def test_another_column_can_show_that_the_dialect_has_changed():
    values, y, _ = sample(0)
    texts = list(map(SPELLINGS["1.234,5"][0], values))
    model = MCLPClassifier().fit(pd.DataFrame({"v": texts, "z": texts[::-1]}), y)
    with pytest.raises(InputError, match=r"'5.951' may have.*ReadOptions\(decimal='.'\)"):
        model.risk_score(pd.DataFrame({"v": ["5.951"], "z": ["2.5"]}))


@pytest.mark.parametrize(
    ("spelling", "cell", "result"),
    [
        ("$5", "USD 12", [12]),
        ("$5", "12", [12]),
        ("$5", "12 €", "is not in '$'"),
        ("12 kg", "12 lb", "is not in 'kg'"),
        ("1,234.5", "$12", [12]),
        ("1,234.5", "12万", "has a stray unit"),
        ("1,234.5", "12%", "--percent fraction"),
        ("12%", "0.12", "--percent fraction"),
    ],
)
def test_a_cell_in_another_unit_is_refused(score, spelling, cell, result):
    found = score(spelling, ",")(f"v,k\n{cell},a\n")
    assert found == result if isinstance(result, list) else result in found


def test_the_percent_scale_is_kept_or_converted(score):
    mixed = "v,k\n12%,a\n0.5,a\n"
    assert score("12%", ",", "--percent", "fraction")(mixed) == [0.12, 0.5]
    read = score("12%", ",")
    assert read(mixed, "--percent", "fraction") == [12, 50]
    assert read(mixed, "--percent", "number") == [12, 0.5]


def test_two_currencies_in_training_are_refused():
    X = pd.DataFrame({"v": ["$1", "$2", "3 €", "$4"]})
    with pytest.raises(InputError, match="'3 €' is not in"):
        MCLPClassifier().fit(X, [0, 0, 1, 1])


def test_a_model_fitted_on_a_dataset_keeps_its_files_spelling(tmp_path):
    values, y, _ = sample(0)
    X = pd.DataFrame({"v": list(map(SPELLINGS["1.234,5"][0], values))})
    X.loc[::7, "v"] = "-999"
    X.assign(y=y).to_csv(tmp_path / "a.csv", sep=";", index=False)
    data = mclp.read_dataset(tmp_path / "a.csv", "y", options=ReadOptions(missing=["-999"]))
    model = MCLPClassifier().fit(data.X[5:], data.y[5:])
    new = pd.DataFrame({"v": ["5.951", "-999"]}), pd.DataFrame({"v": [5951, np.nan]})
    assert model.risk_score(new[0]).tolist() == model.risk_score(new[1]).tolist()
