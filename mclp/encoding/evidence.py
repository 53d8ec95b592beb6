"""What a column's cells show of their kind and spelling, in a form that adds up over blocks."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from mclp.encoding.cells import TRUTHS, as_levels, factorize, key
from mclp.encoding.dates import Dates, is_date
from mclp.encoding.numbers import SIGNS, Numbers, form
from mclp.encoding.table import Table

Kind = Literal["number", "date", "category", "nested"]

_SAMPLE = 1_000  # distinct texts that are looked at, in each block
_MANY_VALUES = 20
_STRAY_SHARE = 0.05
# What a spreadsheet leaves in place of a value, such as #### or #REF!, has no say.
_DAMAGE = re.compile(r"#+|#[A-Z/0]+[!?]")


@dataclass
class Evidence:
    """A cell looks like a ``number``, a ``date``, a ``measure`` such as ``12 kg``, or ``text``.

    Attributes:
        rows: How many cells have each look.
        values: Some distinct cells, each after its look.
        traits: Which of ``exact`` (a category dtype), ``nested`` and ``padded`` the column is.
        marks, orders: The decimal marks, and the orders of day and month, that some cell proves.
        truths: Whether the cells are true and false, for each block that has any.
    """

    rows: Counter[str] = field(default_factory=Counter)
    values: set[tuple[str, Any]] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)
    units: set[str] = field(default_factory=set)
    orders: set[str] = field(default_factory=set)
    years: set[int] = field(default_factory=set)
    dialects: set[str | None] = field(default_factory=set)
    truths: set[bool] = field(default_factory=set)

    @classmethod
    def of(cls, table: Table, name: str) -> Evidence:
        found, cells = cls(dialects={table.dialect}), table.cells[name]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            found.traits.add("exact")
        elif cells.dtype.kind in "OV" and any(map(is_list_like, cells.head(_SAMPLE).tolist())):
            found.traits.add("nested")
        elif cells.dtype.kind == "M":
            found.rows["date"] = len(cells) or 1
        elif (plain := table.parsed(Numbers, name).plain) is not None:
            found.rows["number"] = len(plain) - int(np.count_nonzero(np.isnan(plain)))
            found.values = {("number", x) for x in np.unique(plain[:_SAMPLE])[: _MANY_VALUES + 1]}
        else:
            found._tally(table.parsed(as_levels, name))
        if sum(look == "text" for look, _ in found.values) > _SAMPLE / 2:
            return found  # identifiers or free text, which have a form for every row
        if found.rows["number"] or found.rows["measure"]:
            numbers = table.parsed(Numbers, name)
            found.marks, found.units = numbers.proof, numbers.units
            words = (key(cell, {}) for cell in cells.array[:_SAMPLE])
            found.truths = {word in TRUTHS for word in islice(filter(None, words), 1)}
            found.traits |= {"padded"} if numbers.padded else set()
        if found.rows["date"]:
            dates = table.parsed(Dates, name)
            found.orders, found.years = dates.proof, dates.years
        return found

    def __add__(self, other: Evidence) -> Evidence:
        both = Evidence(**{name: own | vars(other)[name] for name, own in vars(self).items()})
        both.rows = self.rows + other.rows
        both.values = both.values if len(self.values) < 10 * _SAMPLE else self.values
        return both

    @property
    def word(self) -> str:
        """The unit of a column of many measures that all have the same one; or else ``""``."""
        words = self.units - SIGNS.keys()
        many = sum(look == "measure" for look, _ in self.values) > _MANY_VALUES
        return min(words) if many and len(words) == 1 else ""

    @property
    def kind(self) -> Kind:
        """A few strays do not make numbers or dates into categories: reading then names them.

        ``0``, ``1``, ``2``, ``3+`` are categories when ``3+`` is common.
        """
        if self.traits:
            return "nested" if "nested" in self.traits else "category"
        total, distinct = self.rows.total(), Counter(look for look, _ in self.values)
        if total == self.rows["number"] or self.word:
            return "number"
        kinds: tuple[Kind, ...] = ("date", "number")
        for kind in kinds:
            strays = total - self.rows[kind]
            few_strays = strays <= max(2, _STRAY_SHARE * total) and strays < total / 2
            if few_strays or distinct[kind] > max(_MANY_VALUES, len(self.values) / 2):
                return kind
        return "category"

    def _tally(self, cells: pd.Series) -> None:
        codes, texts = factorize(cells, _SAMPLE)
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=False):
            if key(text) and not _DAMAGE.fullmatch(text):
                look = _look(text)
                self.rows[look] += count
                self.values.add((look, text))


def _look(text: str) -> str:
    if (found := form(text)).marks:
        return "number" if found.is_number else "measure"
    return "date" if is_date(text) else "text"
