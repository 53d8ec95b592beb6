import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mclp import InputError, ReadOptions
from mclp.encoding.dates import Dates, span_of
from mclp.encoding.evidence import Evidence
from mclp.encoding.numbers import Numbers, is_number
from mclp.encoding.table import Table


def cells(*texts):
    return pd.Series(texts, dtype="str", name="x")


def to_numbers(cells, decimal="."):
    return Numbers(cells).read(decimal)


def to_dates(cells, order=None):
    dates = Dates(cells)
    return dates.read(order, span_of(dates.years))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,23,456.5", 123456.5),
        ("1'234.5", 1234.5),
        ("-$.5", -0.5),
        ("$-5", -5),
        ("−3", -3),
        ("12-", -12),
        ("１２．５", 12.5),
        ("1,5E-3", 0.0015),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("EUR 12", 12),
        ("kr. 12", 12),
        ("12 kr.", 12),
        ("300元", 300),
        ("TRUE", 1),
    ],
)
def test_numbers(text, value):
    np.testing.assert_array_equal(to_numbers(cells(text, "NA", None)), [value, np.nan, np.nan])


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.booleans(), st.booleans())
def test_any_amount_reads_back(cents, european, grouped):
    texts = [f"{amount / 100:{',' * grouped}.2f}" for amount in cents]
    swap = str.maketrans(",.", ".,") if european else {}
    read = to_numbers(cells(*(text.translate(swap) for text in texts)), None)
    assert read.tolist() == [amount / 100 for amount in cents]


@given(st.lists(st.text("01.,-+()e$% ", min_size=1, max_size=6), min_size=30))
def test_whatever_passes_for_a_number_can_be_read(texts):
    for text in filter(is_number, texts):
        assert not np.isnan(to_numbers(cells(text.replace("e1", "e0"))))[0]


@given(
    st.dates(datetime.date(1930, 1, 1), datetime.date(2029, 12, 31)),
    st.sampled_from(["%d/%m/%y", "%d-%m-%Y", "%d %b %Y", "%b %d, %Y", "%Y.%m.%d", "%d%b%y"]),
)
def test_any_date_reads_back(day, form):
    assert to_dates(cells(day.strftime(form)), "dmy")[0].date() == day


def test_months_offsets_and_foreign_names():
    read = to_dates(cells("Dec-2015", "Dec-15", "2015-12", "2015-11-30T23:00:00-05:00"))
    assert set(read) == {pd.Timestamp("2015-12-01")}
    with pytest.raises(InputError, match="'3 Dezember 2015' cannot be read"):
        to_dates(cells("3 Dezember 2015"))


@pytest.mark.parametrize(
    ("counts", "kind"),
    [
        ({"0": 50, "1": 20, "2": 20, "3+": 10}, "category"),
        ({"0": 500, "1": 200, "2": 200, "two": 3}, "number"),
        ({"1.1": 5, "1.4": 5, "###": 9}, "number"),
        ({str(n): 1 for n in range(30)} | {"unknown": 70}, "number"),
        ({"36 months": 7, "60 months": 3}, "category"),
        ({"10-19": 7, "20-29": 3, "may": 2}, "category"),
        ({"3 Dezember 2015": 9, "NA": 90}, "date"),
    ],
)
def test_kinds(counts, kind):
    column = cells(*(text for text, count in counts.items() for _ in range(count)))
    assert Evidence.of(Table(column.to_frame(), ReadOptions()), "x").kind == kind


@pytest.mark.parametrize("years", [range(1925, 2006), range(1996, 2045), range(2015, 2025)])
def test_two_digit_years_are_placed_by_their_column(years):
    written = cells(*(f"31/01/{year % 100:02}" for year in years))
    assert to_dates(written).dt.year.tolist() == list(years)


def test_whole_years_in_the_column_place_the_others():
    assert to_dates(cells("31/01/2041", "31/01/45", "31/01/52")).dt.year.tolist() == [
        2041,
        2045,
        2052,
    ]


def test_years_around_the_whole_dial_are_refused():
    with pytest.raises(InputError, match="'31/01/00' may be in either of two centuries"):
        to_dates(cells(*(f"31/01/{year:02}" for year in range(0, 100, 2))))


def test_stored_numbers_among_texts_have_no_decimal_mark():
    mixed = pd.Series([1.234, "1.234,5", "5.951", -0.5, None], dtype=object)
    np.testing.assert_array_equal(to_numbers(mixed), [1.234, 1234.5, 5951, -0.5, np.nan])
