"""Dates in their usual spellings, with or without a time of day."""

import re

import numpy as np
import pandas as pd

from mclp.encoding.cells import MISSING, Floats, refuse, tidy

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_NAME = r"[a-zà-ÿ]{3,9}"  # any language, so that a foreign month is refused and is no category
_DAYS = [
    r"(?:1[6-9]|2\d|99)\d\d[-/.年]\d\d?[-/.月]\d\d?日?",
    r"(?:19|20)\d\d[-/年](?:0?[1-9]|1[0-2])月?",
    r"(?:0?[1-9]|1[0-2])[-/](?:19|20)\d\d",
    r"[0-3]?\d[-/.][0-3]?\d[-/.](?:\d\d|\d{4})",
    rf"\d\d?(?:st|nd|rd|th|\.)?[-/ ]?(?:{_NAME}\.?,?[-/ ]?(?:19|20)|{_MONTH}[-/ ]?)\d\d",
    rf"{_MONTH}[a-z]*\.?(?: \d\d?(?:st|nd|rd|th)?,? \d{{4}}|[-/ ](?:\d\d|\d{{4}}))",
]
_OFFSET = r"[-+]\d\d(?::?\d\d)?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|{_OFFSET}))?"
_DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(?:(?:[t :]|, ){_CLOCK})?")
_TIME_OF_DAY = rf"(?:[t :]|, ){_CLOCK}$"
_FORMATS = ["%Y-%m-%d", "%Y-%m", "%m-%Y", "%d-%b-%Y", "%b-%d-%Y", "%b-%Y", "%Y%m%d"]
_ORDERS = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y"}
_SHORT_YEAR = re.compile(r"(\w{1,3}-\w{1,3}|[a-z]{3})-\d\d")
# Years outside these are placeholders, such as 1900-01-01 and 9999-12-31, and place no others.
_REAL_YEARS = range(1901, 2200)
# Two-digit years alone are put in the century in which their middle is at most this.
_LATEST_MIDDLE = 2029
# By how many years the gap that ends a column's span must be wider than any other.
_CLEAR_GAP = 5


def is_date(text: str) -> bool:
    return _DATE.fullmatch(tidy(text).lower()) is not None


def to_days(dates: pd.Series) -> Floats:
    """The calendar day of each timestamp, counted from 1970-01-01; in UTC if it has a zone."""
    instants = pd.DatetimeIndex(pd.to_datetime(dates, utc=True, cache=False)).tz_convert(None)
    days = instants.to_numpy().astype("datetime64[D]")
    return np.where(np.isnat(days), np.nan, days.astype(np.float64))


def span_of(years: set[int]) -> tuple[int, int] | None:
    """The first and last of a column's years, of which those below 100 lack their century."""
    full = sorted(year for year in years if year in _REAL_YEARS)
    if min(years, default=100) < 100:
        dial = sorted({year % 100 for year in years if year < 100 or year in _REAL_YEARS})
        gaps = np.diff(dial, prepend=dial[-1] - 100)
        if len(gaps) > 1 and np.diff(np.sort(gaps))[-1] < _CLEAR_GAP:
            return None
        first, length = dial[gaps.argmax()], 100 - int(gaps.max())
        latest = full[len(full) // 2] if full else _LATEST_MIDDLE - length // 2
        first += (latest - first) // 100 * 100
        full += [first, first + length]
    return (min(full), max(full)) if full else None


class Dates:
    """A column's cells taken as dates: what they prove of their spelling, and their days.

    ``proof`` holds the orders that some cell leaves no doubt about. ``years`` are as written.
    """

    def __init__(self, cells: pd.Series) -> None:
        self.cells, self.proof = cells, set[str]()
        if cells.dtype.kind == "M":
            self.years = set(map(int, cells.dt.year.dropna().unique()))
            return
        text = _in_utc(cells.astype("str").fillna("").str.strip())
        text = text.str.lower().str.replace(_TIME_OF_DAY, "", regex=True)
        self._codes, self._distinct = pd.factorize(text)
        self._days = [_dashed(day) for day in self._distinct]
        self._short = np.array([bool(_SHORT_YEAR.fullmatch(day)) for day in self._days], bool)
        self._two_digits = np.array([day[-2:] for day in self._days])[self._short].astype(int)
        dmy, mdy = (self._in_order(order, self._two_digits + 2000) for order in _ORDERS)
        self._doubtful = (dmy.notna() & mdy.notna() & (dmy != mdy)).to_numpy()
        self._fitting = {"dmy": dmy.count(), "mdy": mdy.count()}
        self.proof = {"dmy"} if dmy[mdy.isna()].count() else set()
        self.proof |= {"mdy"} if mdy[dmy.isna()].count() else set()
        full = dmy.fillna(mdy)[~self._short].dropna().dt.year
        self.years = {*self._two_digits.tolist(), *full.tolist()}

    @property
    def dotted(self) -> bool:
        """Whether it is written like 01.02.2024, where hardly anybody puts the month first."""
        return self.cells.dtype.kind != "M" and self._distinct.str.match(r"\d\d?\.\d\d?\.").any()

    def read(self, order: str | None, span: tuple[int, int] | None) -> pd.Series:
        """``order`` settles a column that proves none, and ``span`` places two-digit years."""
        if self.cells.dtype.kind == "M":
            return self.cells
        if order is None and not self.proof and self._doubtful.any():
            remedy = "Give `ReadOptions(date_order='dmy')` or `ReadOptions(date_order='mdy')`."
            self._refuse(self._doubtful, "may have the day or the month first", remedy)
        best = max(_ORDERS, key=lambda name: (self._fitting[name], name == order))
        dates = self._in_order(best, self._placed(span))
        if (faulty := dates.isna().to_numpy() & ~self._distinct.isin(MISSING)).any():
            remedy = "Write it like 2024-01-31, or name it with `ReadOptions(missing=...)`."
            self._refuse(faulty, "cannot be read as a date", remedy)
        return pd.Series(dates.to_numpy()[self._codes], self.cells.index, name=self.cells.name)

    def _placed(self, span: tuple[int, int] | None) -> np.ndarray:
        """Each two-digit year in the century that is much the nearest to the span."""
        first, last = span or (_REAL_YEARS.start, _REAL_YEARS.stop)
        choices = self._two_digits[:, None] + np.arange(1800, 2300, 100)
        distance = np.abs(choices - choices.clip(first, last))
        nearest, second = np.sort(distance)[:, :2].T
        unsure = self._short.copy()
        unsure[self._short] = second <= 2 * nearest
        if unsure.any():
            self._refuse(unsure, "may be in either of two centuries", "Write years in four digits.")
        return choices[np.arange(len(choices)), distance.argmin(axis=1)]

    def _in_order(self, order: str, years: np.ndarray) -> pd.Series:
        days = np.array(self._days, object)
        days[self._short] = [f"{d[:-2]}{y}" for d, y in zip(days[self._short], years, strict=True)]
        dates = pd.Series(pd.NaT, range(len(days)), "datetime64[s]")
        for pattern in (_ORDERS[order], *_FORMATS):
            if dates.hasnans:
                read = pd.to_datetime(pd.Series(days, dtype="str"), format=pattern, errors="coerce")
                dates = dates.fillna(read.dt.as_unit("s"))
        return dates

    def _refuse(self, faulty: np.ndarray, problem: str, remedy: str) -> None:
        refuse(self.cells, faulty[self._codes], problem, remedy)


def _in_utc(text: pd.Series) -> pd.Series:
    """With each ISO timestamp that has an offset replaced by its day in UTC."""
    zoned = text.str.fullmatch(rf"\d{{4}}-\d\d-\d\d[T ][\d:.]+ ?{_OFFSET}").to_numpy()
    if zoned.any():
        moments = pd.to_datetime(text[zoned], format="ISO8601", utc=True, errors="coerce")
        text = text.copy()
        text[zoned] = moments.dt.strftime("%Y-%m-%d").fillna("invalid").to_numpy()
    return text


def _dashed(day: str) -> str:
    """``March 3rd, 24`` as ``mar-3-24``."""
    parts = re.finditer(rf"\d+|({_MONTH})[a-z]*|{_NAME}", tidy(day))
    return "-".join(part[1] or part[0] for part in parts) if is_date(day) else day
