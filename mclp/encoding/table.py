"""Cells as they came, from a file or from Python, with what is known of their source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mclp.encoding.cells import without
from mclp.errors import InputError
from mclp.reading import ReadOptions
from mclp_formulations.features import match_name, suggest


@dataclass(frozen=True, eq=False)
class Table:
    """A file's ``cells`` are indexed by line or row, for messages.

    Attributes:
        dialect: The delimiter of a text file, or the format's name. None if there is neither.
        indexes: The columns that only label the rows: with no header, or stored as an index.
        notes: What the file held that is not here.
        unlabelled: How many rows were left out for having no label.
    """

    cells: pd.DataFrame
    options: ReadOptions
    dialect: str | None = None
    indexes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unlabelled: int = 0
    _parsed: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return self.cells.columns.tolist()

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(map(str, self.options.missing))

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        if (found := match_name(name, self.cells.columns)) is None:
            raise InputError(f"The file has no column {name!r}. {suggest(name, self.names)}")
        return found

    def column(self, name: str, missing: tuple[str, ...] = ()) -> pd.Series:
        """Its cells, without those that the options or ``missing`` call missing."""
        return without(self.cells[self.find(name)], [*self.missing, *missing])

    def parsed[Parsed](
        self, kind: Callable[[pd.Series], Parsed], name: str, missing: tuple[str, ...] = ()
    ) -> Parsed:
        """The column as ``Numbers``, ``Dates`` or ``as_levels``. Learning and reading share it."""
        known = kind, name, frozenset(self.missing + missing)
        if known not in self._parsed:
            self._parsed[known] = kind(self.column(name, missing))
        return self._parsed[known]


def rows_of(X: Any, index: Any) -> Any:
    """Those at these positions, of a DataFrame, an array or a sparse matrix."""
    return X.iloc[index] if isinstance(X, pd.DataFrame) else X[index]


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"


def column_names(X: Any) -> list[str]:
    """Distinct column names. Unnamed columns are called x0, x1 and so on."""
    if not has_names(X):
        return [f"x{j}" for j in range(X.shape[1])]
    if X.columns.has_duplicates:
        raise InputError(f"Two columns are named {X.columns[X.columns.duplicated()][0]!r}.")
    return X.columns.tolist()
