"""Where the table is among a file's rows: below any titles, and above any notes or totals."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from mclp.encoding.cells import key, tidy, unguarded
from mclp.encoding.numbers import is_number
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.reading import ReadOptions

Row = Sequence[str]

EDGE_ROWS = 100  # rows that are looked at, at each end
_TITLE_ROWS, _JUDGED_COLUMNS, _NOTE_CELLS = 40, 200, 2
_NO_NAME = re.compile(r"(Unnamed: \d+(\.\d+)?|__index_level_\d+__|__null_dask_index__|\.\.\.\d+)?")
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|mean|合计|总计)\s*[:：]?")
_REMARK = re.compile(r"(?i)(totals?|notes?|source)\b.*|[*#].*|.*[:：] .*")


def find_header(rows: Mapping[int, Row], options: ReadOptions) -> tuple[int, list[str]]:
    """The line of the header, or with none of the first row, and the columns' names."""
    line = options.header_line or _likely_header(rows, options.no_header)
    if line not in rows:
        raise InputError(f"Line {line} cannot be the header: it is empty, or too far down.")
    names, below = list(rows[line]), [row for number, row in rows.items() if number > line]
    if options.no_header:
        return line, [str(j + 1) for j in range(len(names))]
    if options.header_line is None and _looks_like_data(names, below):
        raise InputError(
            f"Line {line} looks like data, and not like a header. Give "
            "`ReadOptions(no_header=True)` to call the columns 1, 2 and so on, or "
            f"`ReadOptions(header_line={line})` if it is the header."
        )
    wider = [row for row in below if len(row) == len(names) + 1]
    if len(names) > 1 and wider and not any(len(row) == len(names) for row in below):
        # R writes no cell above its row names, and some programs end each row with a delimiter.
        return line, ["", *names] if any(row[-1] for row in wider) else [*names, ""]
    return line, names


def count_footer(last: Sequence[Row], head: Iterable[Row], width: int) -> int:
    """How many of the last rows, blank ones included, are notes or totals and no data.

    A row that was cut short, or that lacks most values, stays. It is then refused or scored.
    """
    found, starts = 0, [row[0] for row in head if row]
    for count, row in enumerate(reversed(last) if width > 1 else (), 1):
        if not (filled := [cell.strip() for cell in row if cell.strip()]):
            # Whatever stands below a gap and is unlike a row belongs to no table.
            found = count
            continue
        first, few = filled[0], len(row) != width or len(filled) <= min(_NOTE_CELLS, width / 2)
        figures = all(map(is_number, filled[1:])) and starts.count(row[0]) < 2
        remark = _REMARK.fullmatch(" ".join(filled)) or len(row) == 1
        if is_number(first) or not (few or (_TOTAL.fullmatch(first) and figures)):
            break
        if found == count - 1 and (_TOTAL.fullmatch(first) or remark):
            found = count
    return found


def footer_notes(rows: Iterable[Row]) -> tuple[str, ...]:
    texts = filter(None, (tidy(" ".join(row)) for row in rows))
    return tuple(f"Left out {text[:60]!r}, below the table." for text in texts)


def make_table(
    header: Row,
    cells: pd.DataFrame,
    options: ReadOptions,
    dialect: str | None,
    indexes: Sequence[str] = (),
    notes: tuple[str, ...] = (),
) -> Table:
    """Name the columns: one without a header is ``column N``. An empty line is no row."""
    given = [" ".join(name.split()) for name in map(unguarded, header)]
    names = [f"column {j}" if _NO_NAME.fullmatch(n) else n for j, n in enumerate(given, 1)]
    if (repeated := pd.Index(map(tidy, names)).duplicated()).any():
        raise InputError(f"Two columns are named {names[repeated.argmax()]!r}; rename one.")
    unnamed = [name for name, written in zip(names, given, strict=True) if name != written]
    empty = np.full(len(cells), cells.index.name == "line")
    for _, column in cells.items():
        if empty.any():
            rest = column[empty]
            empty[empty] = rest.isna() | rest.astype("str").str.isspace()
    cells = (cells[~empty] if empty.any() else cells).set_axis(names, axis=1)
    return Table(cells, options, dialect, (*unnamed, *indexes), notes)


def _likely_header(rows: Mapping[int, Row], no_header: bool) -> int:
    filled = {line: [c for c in rows[line] if key(c)] for line in list(rows)[:_TITLE_ROWS]}
    widest = max(map(len, filled.values()), default=0)
    if not widest:
        raise InputError("It is empty.")
    if no_header:
        usual = np.bincount([len(rows[line]) for line in filled]).argmax()
        return next(line for line in filled if len(rows[line]) == usual)
    wide = [line for line, cells in filled.items() if len(cells) > widest / 2]
    # One name may be absent: that of an index column.
    first_full = next(
        line for line in wide if len(filled[line]) >= max(widest - 1, 2) or widest < 2
    )
    names = [line for line in wide if not any(map(is_number, filled[line]))]
    fullest = max(names, key=lambda line: len(filled[line]), default=first_full)
    fuller = len(filled[fullest]) > len(filled[first_full])
    return fullest if fullest < first_full or fuller else first_full


def _looks_like_data(names: Row, below: Sequence[Row]) -> bool:
    """Whether no name stands above numbers, and most are numbers or recur in their own column."""
    numbered = [int(name) for name in names if name.strip().isdecimal()]
    steps = {later - earlier for earlier, later in pairwise(numbered)}
    if len(steps) == 1 and (steps == {1} or (len(numbered) > 2 and min(steps) > 0)):
        return False  # years, or pandas' numbers
    like = []
    for j, name in enumerate(names[:_JUDGED_COLUMNS]):
        cells = {cell for row in below if len(row) > j and key(cell := row[j])}
        if key(name) and not is_number(name) and cells and all(map(is_number, cells)):
            return False
        like += [is_number(name) or name in cells] if key(name) else []
    return sum(like) > (len(like) / 2 if below else 0)
