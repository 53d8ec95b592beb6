"""Each way of saving one table must read as the same values, or be refused with the cause."""

import bz2
import gzip
import io
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from mclp import InputError, ReadOptions, read_dataset
from mclp.encoding import Encoder
from mclp.files.layout import EDGE_ROWS
from mclp.files.reader import read_table


@pytest.fixture(params=[40, 2 * EDGE_ROWS + 40], ids=["short", "long"])
def clean(request):
    """A long file has rows that neither of its edges shows."""
    rows, draw = request.param, np.random.default_rng(0)
    return pd.DataFrame(
        {
            "income": draw.uniform(100, 2e6, rows).round(2),
            "rate": draw.normal(0, 20, rows).round(1),
            "limit": draw.integers(100, 90_000, rows).astype(float),
            "debt": np.where(np.arange(rows) % 7 == 3, np.nan, draw.integers(0, 9, rows)),
            "opened": pd.Timestamp("1998-01-01")
            + pd.to_timedelta(draw.integers(0, 9e3, rows), "D"),
            "city": draw.choice(["北京", "Zürich", "St John's, NL"], rows),
            "risk": np.where(np.arange(rows) % 4 == 1, "bad", "good"),
        }
    )


def assert_reads_as(clean, path, **options):
    read = read_dataset(path, "risk", options=ReadOptions(**options))
    city = clean["city"].str.casefold()
    expected = [clean["income"], clean["rate"], clean["limit"]]
    expected += [clean["debt"].fillna(clean["debt"].mean()), clean["debt"].isna()]
    expected += [(clean["opened"] - pd.Timestamp("1970-01-01")).dt.days]
    expected += [city == level for level in sorted(set(city))]
    np.testing.assert_allclose(Encoder().fit(read.X).transform(read.X), np.column_stack(expected))
    assert (read.y == read.positive).tolist() == (clean["risk"] == "bad").tolist()


def csv(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def spelled(table, column, spell):
    return table.assign(**{column: [spell(value) for value in table[column]]})


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def alternately(table, column, *spells):
    return table.assign(
        **{column: [spells[i % len(spells)](v) for i, v in enumerate(table[column])]}
    )


def r_table(table):
    return csv(table, index=True, index_label=False, sep="\t", na_rep="NA", quoting=2)


FORMS = {
    "plain": csv,
    "semicolons": lambda t: csv(t, sep=";"),
    "tabs": lambda t: csv(t, sep="\t"),
    "bars": lambda t: csv(t, sep="|"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "thousands": lambda t: csv(spelled(t, "income", "{:,.2f}".format)),
    "whole thousands": lambda t: csv(spelled(t, "limit", "{:,.0f}".format)),
    "thousands points": lambda t: csv(
        spelled(t, "limit", lambda v: european(f"{v:,.0f}")), sep=";", decimal=","
    ),
    "thousands spaces": lambda t: csv(
        spelled(t, "income", lambda v: f"{v:_}".replace("_", "\xa0"))
    ),
    "percent": lambda t: csv(spelled(t, "rate", "{}%".format)),
    "dollars": lambda t: csv(spelled(t, "income", "${:,.2f}".format)),
    "euros": lambda t: csv(spelled(t, "income", lambda v: european(f"{v:,.2f} €")), sep=";"),
    "a unit": lambda t: csv(spelled(t, "income", "{} DM".format)),
    "brackets": lambda t: csv(spelled(t, "rate", lambda v: f"(¥{-v})" if v < 0 else f"¥{v}")),
    "byte-order mark": lambda t: "\ufeff" + csv(t, quoting=1),
    "CRLF": lambda t: csv(t, lineterminator="\r\n"),
    "CR": lambda t: csv(t, lineterminator="\r"),
    "empty rows": lambda t: "\n" + csv(t).replace("good\n", "good\n\n,,,,,,\n", 3) + "\n\n",
    "blank last line": lambda t: csv(t) + "   \n",
    "empty columns": lambda t: csv(t.assign(spare=None), lineterminator="~").replace("~", ",,\n"),
    "trailing delimiter": lambda t: csv(t).replace("d\n", "d,\n"),
    "title": lambda t: "Loans, by month\nExported,2024\n\n" + csv(t, sep=";"),
    "padded title": lambda t: "Loans,,,,,,\n,,,,,,\n" + csv(t),
    "sep line": lambda t: "sep=;\n" + csv(t, sep=";"),
    "pandas index": lambda t: csv(t, index=True),
    "pandas index read and saved": lambda t: csv(t, index=True, index_label="Unnamed: 0"),
    "R row names": r_table,
    "numeric identifier": lambda t: csv(t.assign(customer_id=np.arange(len(t)) * 7)),
    "padded identifier": lambda t: csv(t.assign(account=[f"{i:06}" for i in range(len(t))])),
    "free text": lambda t: csv(t.assign(remark=[f"call {i}\nback" for i in range(len(t))])),
    "spaces": lambda t: csv(t, sep="|", quoting=1).replace("|", ", "),
    "runs of spaces": lambda t: csv(t, sep="|", quoting=1, lineterminator=" \n  ").replace(
        "|", "   "
    ),
    "R's write.table": lambda t: r_table(t).replace("\t", " "),
    "line breaks in the header": lambda t: csv(t.rename(columns={"rate": "the\nyearly\nrate"})),
    "a line break in a title": lambda t: '"Loans\nof March"\n' + csv(t),
    "notes below a gap": lambda t: csv(t) + '\n\nExported,2024\nAsk "us", or not\n',
    "a note below": lambda t: csv(t) + "Source: the loan book, March\n",
    "a row count below": lambda t: csv(t) + f"({len(t)} rows)\n",
    "a padded note below": lambda t: csv(t) + ",,,,,,\nConfidential,,,,,,\n",
    "totals": lambda t: csv(t) + "Total,5.5,300,12,,,\n",
    "totals and a note": lambda t: csv(t) + "Total,5.5,300,12,,,40\n\nSee page 2\n",
    "header case": lambda t: csv(t.rename(columns=lambda name: f" {name.upper()} ")),
    "label case": lambda t: csv(alternately(t, "risk", str.upper, str.title, "{} ".format)),
    "category case": lambda t: csv(alternately(t, "city", str.upper, str, " {}".format)),
    "curly quotes": lambda t: csv(t).replace("'", "’", 2),
    "number labels": lambda t: csv(
        alternately(spelled(t, "risk", "bad".__eq__), "risk", int, float, lambda v: str(v).upper())
    ),
    "truth labels": lambda t: csv(spelled(t, "risk", "bad".__eq__)),
    **{
        f"missing {text}": lambda t, text=text: csv(t, na_rep=text)
        for text in ["NA", "N/A", "?", ".", "NULL", " ", "#N/A", "nan"]
    },
    **{
        f"date {form}": lambda t, form=form: csv(t, date_format=form)
        for form in [
            *["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y年%m月%d日", "%d%b%Y", "%d-%b-%y"],
            *["%B %d, %Y", "%d %B %Y", "%Y-%m-%dT09:30:00+02:00", "%m/%d/%Y 1:05 PM"],
            "%d%b%Y:00:00:00",
        ]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(clean, tmp_path, form):
    (tmp_path / "data.csv").write_bytes(FORMS[form](clean).encode())
    assert_reads_as(clean, tmp_path / "data.csv")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(clean, tmp_path, suffix, module):
    path = tmp_path / f"data.csv.{suffix}"
    path.write_bytes(packed := module.compress(csv(clean).encode()))
    assert_reads_as(clean, path)
    path.write_bytes(packed[:-40])
    with pytest.raises(InputError, match=r"Cannot read .*data\.csv"):
        read_table(path)


def test_zip(clean, tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", csv(clean))
    assert_reads_as(clean, tmp_path / "data.zip")


def test_standard_input(clean, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(csv(clean).encode())))
    assert_reads_as(clean, "-")


def test_parquet(clean, tmp_path):
    typed = spelled(clean, "income", lambda value: Decimal(f"{value:.2f}"))
    typed = typed.assign(opened=clean["opened"].dt.date, debt=clean["debt"].astype("Int8"))
    typed["risk"] = pd.Categorical(typed["risk"], ["bad", "good", "never used"])
    typed.set_axis(np.arange(len(clean)) ** 2).to_parquet(tmp_path / "data.parquet")
    assert_reads_as(clean, tmp_path / "data.parquet")


def test_excel(clean, tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(book, sheet_name="A", index=False)
        pd.DataFrame({"Loans": []}).to_excel(book, sheet_name="Loans", index=False)
        clean.to_excel(book, sheet_name="Loans", startrow=3, startcol=1, index=False)
    assert_reads_as(clean, path)

    with pd.ExcelWriter(path) as book:
        clean[:5].to_excel(book, sheet_name="Old")
        spelled(clean, "income", lambda v: european(f"{v:,.2f}")).to_excel(book, sheet_name="New")
    with pytest.raises(InputError, match=r"'Old', 'New'.*sheet="):
        read_table(path)
    assert_reads_as(clean, path, sheet="new")


@pytest.mark.parametrize("encoding", ["gbk", "latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_are_named_by_the_user(clean, tmp_path, encoding):
    table = clean.replace("北京", "Besançon") if encoding == "latin-1" else clean
    (tmp_path / "data.csv").write_bytes(csv(table).encode(encoding))
    with pytest.raises(InputError, match="encoding="):
        read_table(tmp_path / "data.csv")
    assert_reads_as(table, tmp_path / "data.csv", encoding=encoding)


def with_cell(table, column, value):
    table = table.astype({column: object})
    table.loc[30, column] = value
    return csv(table)


REFUSALS = {
    r"'debt', line 32: '###' is not a number": lambda t: with_cell(t, "debt", "###"),
    r"'income', line 32: '12O' is not a number": lambda t: with_cell(t, "income", "12O"),
    r"'rate', line 32: 'inf' is infinite": lambda t: with_cell(t, "rate", np.inf),
    r"'opened', line 32: '2021-02-30'": lambda t: with_cell(t, "opened", "2021-02-30"),
    r"'risk', line 32: an empty cell.*drop_unlabelled=True": lambda t: with_cell(t, "risk", None),
    r"'risk', line 32: 'NA' is no label": lambda t: with_cell(t, "risk", "NA"),
    r"line 32: 'god' is a third class": lambda t: with_cell(t, "risk", "god"),
    r"Two columns are named 'rate'": lambda t: csv(t.rename(columns={"debt": "rate "})),
    r"no column 'risk'. Did you mean 'risks'": lambda t: csv(t.rename(columns={"risk": "risks"})),
    r"Line 32 has 8 cells": lambda t: with_cell(t, "rate", "1;5").replace(";", ","),
    r"has 2 cells": lambda t: csv(t) + "1,2",
    r"quote from line \d+ on": lambda t: csv(t) + '1,2,3,4,2020-01-01,a,"bad\n1,2,3,4,,a,bad\n',
    r"quote from line 2 on": lambda t: csv(t.assign(city="X")).replace(",X,", ',"X,', 2),
    r"'03/04/2020' may have.*date_order=": lambda t: csv(t.assign(opened="03/04/2020")),
    r"'1.234' may have.*decimal=": lambda t: csv(t[["risk"]].assign(x="1.234"), sep=";"),
    r"no rows below": lambda t: csv(t[:0]),
    r"is empty": lambda t: "",
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals_name_the_cause(clean, tmp_path, message):
    (tmp_path / "data.csv").write_bytes(REFUSALS[message](clean).encode())
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / "data.csv", "risk")


def test_options_settle_what_is_ambiguous(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a;b;c;d;e\nx;day;debt;code;y\n1.234;03/04/2020;-;1;a\n5;;3;2;b\n6;;4;2;\n")
    options = ReadOptions(decimal=",", date_order="mdy", missing=["-"], header_line=2)
    read = read_dataset(path, "y", categories=["code"], drop_unlabelled=True, options=options)
    assert read.X["x"].tolist() == [1234, 5]
    assert read.X["day"].iloc[0] == pd.Timestamp("2020-03-04")
    assert read.X["debt"].isna().tolist() == [True, False]
    assert read.X["code"].dtype == "category"
    assert read.notes == ("Left out 1 of the rows, which have no label.",)


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (["TRUE", "false", "False"], "1", True),
        (["1.0", "0", "0"], "true", 1),
        (["-1", "+1", "1"], "-1.0", -1),
        (["Bad", "good", "bad ", "Bad"], "BAD", "Bad"),
        (["违约", "正常", "正常"], None, "违约"),
    ],
)
def test_the_positive_label_is_found_however_spelled(tmp_path, labels, positive, expected):
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f"1,{y}\n" for y in labels), "utf-8")
    read = read_dataset(tmp_path / "a.csv", "y", positive=positive)
    assert repr(read.positive) == repr(expected)


def test_what_the_first_lines_do_not_show(tmp_path):
    head = "x,code,y\n" + "1.5,7,a\n" * 3_000
    (tmp_path / "a.csv").write_text(head + 'NULL,007,b\n"$1,000",8,b\n' + head[9:])
    X = read_dataset(tmp_path / "a.csv", "y").X
    np.testing.assert_array_equal(X["x"][3_000:3_002], [np.nan, 1000])
    assert X["code"].dtype == "category"
    (tmp_path / "a.csv").write_text(head + "1.5,7\n" + head)
    with pytest.raises(InputError, match="Line 3002 has 2 cells"):
        read_table(tmp_path / "a.csv")


def test_lines_are_counted_through_line_breaks_in_cells(tmp_path):
    (tmp_path / "a.csv").write_text('x,note,y\n1,"a\nb\nc",a\n2,d,b\n3,e,a\n4,e,a\nfive,e,b\n')
    with pytest.raises(InputError, match="line 8: 'five'"):
        read_dataset(tmp_path / "a.csv", "y")


@pytest.mark.parametrize("last", ["Ann,,,", "Total,4,b,a", "Ann,4,,"])
def test_a_last_row_that_may_be_data_stays(tmp_path, last):
    (tmp_path / "a.csv").write_text("name,x,z,y\nBo,1,a,b\nCy,2,a,b\n" + last)
    table = read_table(tmp_path / "a.csv")
    assert (len(table.cells), table.notes) == (3, ())


def test_sparse_rows_with_empty_lines_between_are_no_notes(tmp_path):
    (tmp_path / "a.csv").write_text("name,a,b,c,d,e,f\n" + "\nAnn,1,,,2,,\n" * 5)
    assert len(read_table(tmp_path / "a.csv").cells) == 5


def test_what_is_left_out_below_is_said(clean, tmp_path):
    (tmp_path / "a.csv").write_text(csv(clean) + "\nTotal funded: 12\n", "utf-8")
    notes = read_dataset(tmp_path / "a.csv", "risk").notes
    assert notes == ("Left out 'Total funded: 12', below the table.",)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_no_header(clean, tmp_path, name):
    write = clean.to_csv if name == "a.csv" else clean.to_excel
    write(tmp_path / name, header=False, index=False)
    with pytest.raises(InputError, match=r"Line 1 looks like data.*no_header=True"):
        read_table(tmp_path / name)
    read = read_dataset(tmp_path / name, "7", options=ReadOptions(no_header=True))
    assert read.X.columns.tolist() == list("123456")
    assert read.X["1"].tolist() == clean["income"].tolist()


def test_words_alone_can_look_like_data(tmp_path):
    (tmp_path / "a.data").write_text("low,big,yes\nlow,small,no\nhigh,big,yes\n")
    with pytest.raises(InputError, match="looks like data"):
        read_table(tmp_path / "a.data")
    assert read_table(tmp_path / "a.data", ReadOptions(header_line=1)).names[0] == "low"


def test_totals_below_a_sheet(clean, tmp_path):
    totals = pd.DataFrame({"income": [None, "Total"], "rate": [None, 12.5]})
    pd.concat([clean, totals]).to_excel(tmp_path / "a.xlsx", index=False)
    assert_reads_as(clean, tmp_path / "a.xlsx")


def test_stata_and_spss(clean, tmp_path):
    clean.to_stata(tmp_path / "a.dta", write_index=False, version=118)
    assert_reads_as(clean, tmp_path / "a.dta")
    coded = clean.assign(risk=1.0 + (clean["risk"] == "bad"), debt=clean["debt"].fillna(99))
    labels = {"risk": {1: "good", 2: "bad"}}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(coded, path, variable_value_labels=labels, missing_ranges={"debt": [99]})
    assert_reads_as(clean, path)


def test_sas_transport(clean, tmp_path):
    pyreadstat.write_xport(clean[["limit", "debt", "risk"]], tmp_path / "a.xpt")
    read = read_dataset(tmp_path / "a.xpt", "risk")
    np.testing.assert_array_equal(read.X, clean[["limit", "debt"]])


def test_arff(tmp_path):
    (tmp_path / "a.arff").write_text(
        "% loans\n@relation r\n@attribute 'the sum' numeric\n@attribute grade {1,2,é}\n"
        "@attribute y {bad,good}\n@data\n1.5,1,bad\n?,é,good\n3,?,good\n",
        "utf-8",
    )
    X = read_dataset(tmp_path / "a.arff", "y").X
    np.testing.assert_array_equal(X["the sum"], [1.5, np.nan, 3])
    assert X["grade"].astype("str").fillna("").tolist() == ["1", "é", ""]


def test_libsvm_rows_score_alone_though_they_lack_columns(cli, tmp_path):
    lines = ["+1 1:0.5 3:2", "-1 2:1", "-1 1:1", "+1 2:0.25 3:3"] * 5
    (data := tmp_path / "data").write_text("\n".join(lines))
    read = read_dataset(data, "label")
    assert read.X[:2].to_dict("list") == {"1": [0.5, 0], "2": [0, 1], "3": [2, 0]}
    cli("fit", data, "--target", "label", "-o", model := tmp_path / "m.json")
    together = cli("predict", model, data, "--json").json["scores"]
    data.write_text(lines[2])
    assert cli("predict", model, data, "--json").json["scores"] == [together[2]]


@pytest.mark.parametrize(
    ("write", "name"),
    [("to_json", "JSON"), ("to_feather", "Feather"), ("to_pickle", "pickle"), ("to_html", "HTML")],
)
def test_other_formats_are_named(clean, tmp_path, write, name):
    getattr(clean.drop(columns="opened"), write)(tmp_path / "data")
    with pytest.raises(InputError, match=f"Its format is {name}"):
        read_table(tmp_path / "data")


def test_a_stored_index_and_lists_are_no_features(clean, tmp_path):
    stored = clean.assign(tags=[[1, 2]] * len(clean), raw=b"\xff")
    stored.set_axis(pd.Index(np.arange(len(clean)) % 9, name="batch")).to_parquet(tmp_path / "a.pq")
    assert_reads_as(clean, tmp_path / "a.pq")
    assert "batch" in read_table(tmp_path / "a.pq").names


@pytest.mark.parametrize(
    ("name", "target", "header", "shape", "positives"),
    [
        ("crx.data", "16", False, (690, 15), 307),
        ("australian.dat", "15", False, (690, 14), 307),
        ("german.data-numeric", "25", False, (1000, 24), 300),
        ("credit-g.arff", "class", True, (1000, 20), 300),
        ("heart_scale", "label", True, (270, 13), 120),
        ("hmeq.sas7bdat", "BAD", True, (5960, 12), 1189),
    ],
)
def test_public_files_in_their_own_formats(shared, name, target, header, shape, positives):
    path = shared / "data" / "as-saved" / name
    read = read_dataset(path, target, options=ReadOptions(no_header=not header))
    assert (read.X.shape, (read.y == read.positive).sum()) == (shape, positives)


def test_numbered_headers_are_headers(tmp_path):
    (tmp_path / "a.csv").write_text("0,1,2,y\n5,6,7,a\nNA,NA,NA,b\nu,v,w,b\n")
    assert read_table(tmp_path / "a.csv").names == ["0", "1", "2", "y"]


def test_files_as_people_saved_them(shared):
    saved, clean = shared / "data" / "as-saved", read_dataset(shared / "data" / "bank.csv", "y")
    assert_frame_equal(read_dataset(saved / "bank-with-bom.csv", "y").X, clean.X)
    with pytest.raises(InputError, match=r"'emp.var.rate', line 707: '#+'.*20 more"):
        read_dataset(saved / "bank-damaged-by-spreadsheet.csv", "y")
