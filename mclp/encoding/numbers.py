"""Numbers as people write them: ``1,234.5``, ``1.234,5 €``, ``12%``, ``(80)``, ``TRUE``."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from mclp.encoding.cells import MISSING, TRUTHS, Floats, Mask, refuse, tidy

# Each sign or code that may stand before or after the digits, and the unit that it means.
SIGNS = {sign: sign for sign in ["%", "$", "€", "£", "¥", "₹", "₩", "₽", "chf", "zł", "kč", "kr"]}
SIGNS |= {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "元": "¥", "cny": "¥", "rmb": "¥"}
SIGNS |= {"r$": "r$", "nt$": "nt$", "hk$": "hk$", "kr.": "kr"}

_SIGN = f"(?:{'|'.join(map(re.escape, sorted(SIGNS, key=len, reverse=True)))})"
_DIGITS = {
    ".": r"(?:\d+|[1-9]\d{0,2}(?:[ '’]\d{3})+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+",
    ",": r"(?:\d+|[1-9]\d{0,2}(?:[ '’.]\d{3})+)(?:,\d+)?|,\d+",
}
_NUMBER = {
    mark: rf"(?a)(?:{_SIGN} ?)?[-+−(]?{_SIGN}? ?(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity)"
    rf"(?: ?{_SIGN})?[-)]?|true|false"
    for mark, digits in _DIGITS.items()
}
_MEASURE = re.compile(r"([-+]?[\d.,' ]*\d)( [^\W\d][^\d ]*|[^\x00-\x7f]+)")
_STORED = ("decimal", "floating", "integer", "mixed-integer-float", "boolean", "empty")
_MISSING = pa.array(sorted(MISSING))
_PROBE = 200  # cells that are tried before the whole column
STRAY_REMEDY = (
    "Correct it, or name it with `ReadOptions(missing=...)`. To fit the column as categories, "
    "declare it with `dtype='category'`."
)


class Form(NamedTuple):
    """A text is a number under ``marks``. It is ``doubtful`` if those give two different ones."""

    marks: str = ""
    unit: str = ""
    negative: bool = False
    doubtful: bool = False

    @property
    def is_number(self) -> bool:
        """Bare or with a sign such as ``$``, unlike the measure ``12 kg``."""
        return bool(self.marks) and self.unit in ("", *SIGNS)


def form(text: str) -> Form:
    text = tidy(text).lower()
    unit = SIGNS[found[0]] if (found := re.search(_SIGN, text)) else ""
    if (measure := _MEASURE.fullmatch(text)) and not re.fullmatch(f" ?{_SIGN}", measure[2]):
        text, unit = measure[1], measure[2].strip()
    marks = "".join(mark for mark, pattern in _NUMBER.items() if re.fullmatch(pattern, text))
    negative, marked = re.search(r"^\D*[-−(]|-$", text), re.search(r"\d[.,]\d", text)
    return Form(marks, unit if marks else "", bool(negative), marks == ".," and bool(marked))


def is_number(text: str) -> bool:
    return form(text).is_number


class Numbers:
    """A column's cells taken as numbers: what they prove of their spelling, and their values.

    ``plain`` holds the values where every cell is a stored number or bare digits.
    """

    def __init__(self, cells: pd.Series) -> None:
        self.cells, self.text, self._mark = cells, None, "."
        if cells.dtype.kind == "m":
            cells = cells / pd.Timedelta(days=1)
        elif cells.dtype == "category":
            cells = cells.astype(object)
        if cells.dtype.kind in "biuf" or (cells.dtype == "O" and infer_dtype(cells) in _STORED):
            self.plain: Floats | None = cells.to_numpy(np.float64, na_value=np.nan)
            return
        cells = cells.map(_unmarked) if cells.dtype == "O" else cells
        self.text = pa.array(cells if cells.dtype.kind == "U" else cells.astype("str"))
        self._mark = "," if _holds(self.text[:_PROBE], ",") else "."
        self.plain = _plain(self.text, self._mark)

    @cached_property
    def proof(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt about."""
        if self.text is None:
            return set()
        if self.plain is not None:
            marked = (t for t in self.text[:_PROBE].to_pylist() if t and self._mark in t)
            if any(form(text).marks == self._mark for text in marked):
                return {self._mark}
            if not _holds(self.text, self._mark):
                return set()
        return {found.marks for found in self._forms[1] if len(found.marks) == 1}

    @property
    def units(self) -> set[str]:
        return set() if self.plain is not None else {f.unit for f in self._forms[1]} - {""}

    def in_unit(self, *units: str) -> Mask:
        if self.plain is not None:
            return np.full(len(self.cells), "" in units)
        return self._where([found.unit in units for found in self._forms[1]])

    @property
    def padded(self) -> bool:
        """Whether some whole number has leading zeros, as only a code does."""
        if self.text is None or self.proof or pc.max(pc.binary_length(self.text)).as_py() == 1:
            return False
        text = pc.ascii_ltrim(self.text, " ") if _holds(self.text[:_PROBE], " ") else self.text
        zero_first = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
        return any(cell.strip().isdigit() for cell in text.filter(zero_first).unique().to_pylist())

    def read(self, decimal: str | None) -> Floats:
        """Finite numbers, NaN where missing. ``decimal`` settles a column that proves nothing."""
        if self.plain is not None and (
            self.text is None
            or decimal == self._mark
            or self.proof
            or not _holds(self.text, self._mark)
        ):
            values = self.plain
        else:
            values = self._spelled_out(decimal)
        if (infinite := np.isinf(values)).any():
            refuse(self.cells, infinite, "is infinite", "Replace it or leave it empty.")
        return values

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, pd.Series]:
        codes, distinct = pd.factorize(pd.Series(self.text, dtype="str"), use_na_sentinel=False)
        text = pd.Series(pc.utf8_normalize(pa.array(distinct), "NFKC"), dtype="str")
        text = text.str.strip().str.lower()
        return codes, text.mask(text.isin(MISSING))

    @cached_property
    def _forms(self) -> tuple[np.ndarray, list[Form]]:
        """A form depends on which digits are zeros and no more, so a column has only a few."""
        text = self._distinct[1].fillna("0")
        codes, shapes = pd.factorize(reduce(lambda t, d: t.str.replace(d, "1"), "23456789", text))
        return codes[self._distinct[0]], list(map(form, shapes))

    def _where(self, of_each_form: list[bool]) -> Mask:
        return np.array(of_each_form, bool)[self._forms[0]]

    def _spelled_out(self, decimal: str | None) -> Floats:
        (codes, text), forms = self._distinct, self._forms[1]
        fits = {mark: self._where([mark in found.marks for found in forms]) for mark in ".,"}
        mark = max(".,", key=lambda mark: (fits[mark].sum(), mark == decimal))
        if not fits[mark].all():
            refuse(self.cells, ~fits[mark], "is not a number", STRAY_REMEDY)
        doubtful = self._where([found.doubtful for found in forms])
        if decimal is None and not self.proof and doubtful.any():
            remedy = "Give `ReadOptions(decimal='.')` or `ReadOptions(decimal=',')`."
            refuse(self.cells, doubtful, "may have a decimal mark or a thousands separator", remedy)
        # All but the digits, the mark and an exponent: what precedes, separates or follows them.
        others = rf"^(?:kr\.|[^0-9{mark}])+|[ '’{'.' if mark == ',' else ','}]|[^0-9]+$"
        digits = text.replace(TRUTHS).str.replace(r"inf(inity)?", "1e999", regex=True)
        digits = digits.str.replace(others, "", regex=True).str.replace(",", ".")
        values = pa.array(digits).cast(pa.float64()).to_numpy(zero_copy_only=False)[codes]
        return np.where(self._where([found.negative for found in forms]), -values, values)


def _unmarked(cell: object) -> object:
    """A number that is stored among texts, written with no decimal mark to misread."""
    if not isinstance(cell, float | np.floating | Decimal) or not np.isfinite(float(cell)):
        return cell
    whole, _, part = format(Decimal(str(cell)), "f").partition(".")
    return f"{int(whole + part)}e-{len(part)}"


def _holds(text: pa.Array, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(text, mark)).as_py())


def _plain(text: pa.Array, mark: str) -> Floats | None:
    def bare(text: pa.Array) -> pa.Array:
        if mark == "," and _holds(text, "."):
            raise pa.ArrowInvalid("a point may separate thousands")
        return pc.replace_substring(text, ",", ".") if mark == "," else text

    def trimmed(text: pa.Array) -> pa.Array:
        text = pc.ascii_lower(pc.ascii_trim_whitespace(text))
        return bare(pc.if_else(pc.is_in(text, _MISSING), None, text))

    for prepare in (bare, trimmed):
        with suppress(pa.ArrowInvalid):
            prepare(text[:_PROBE]).cast(pa.float64())  # Arrow is slow to fail on a long column
            return prepare(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return None
