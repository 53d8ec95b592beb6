"""The formats that store their own types, each read by one library call."""

import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.files.layout import EDGE_ROWS, count_footer, find_header, footer_notes, make_table
from mclp.reading import ReadOptions
from mclp.solving.limits import check_columns
from mclp_formulations.features import match_name, suggest

# How each kind of file begins. Those without a reader below are named in the refusal.
_SIGNATURES = {
    "Parquet": rb"PAR1\x15",
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "ARFF": rb"(?i)(\xef\xbb\xbf)?(\s|%.*\n)*@relation\s",
    "LIBSVM": rb"(#.*\n)*[-+]?[\d.]+(\s+[-+]?[\d.]+)*?[ \t]+(qid:\d+ )?\d+:[-+\d.eE]+(?=\s|$)",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])',
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "PDF": rb"%PDF-",
    "Feather (Arrow)": rb"(ARROW1|FEA1)[\0-\x08]",
    "SQLite": rb"SQLite format",
    "HDF5": rb"\x89HDF",
    "MATLAB": rb"MATLAB \d",
    "NumPy": rb"\x93NUMPY",
    "pickle": rb"\x80[\x02-\x05]",
    "R data": rb"RD[ABX]\d\n|X\n\0\0",
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "gzip (an R data file, or one whose name lacks .gz)": rb"\x1f\x8b",
    "compressed": rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
}
_SIGNATURE_BYTES = 1 << 16
_BYTES = ("binary", "large_binary", "fixed_size_binary")


def name_format(content: Any) -> str | None:
    """None for anything that may be delimited text."""
    start = content[:_SIGNATURE_BYTES]
    return next((name for name, begins in _SIGNATURES.items() if re.match(begins, start)), None)


def read_format(name: str, content: Any, options: ReadOptions) -> Table:
    if name not in _READERS:
        raise InputError(f"Its format is {name}. mclp reads delimited text, {', '.join(_READERS)}.")
    try:
        found = _READERS[name](content, options)
    except InputError, UnicodeError, MemoryError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"It is no readable {name} file ({error}).") from error
    return found if isinstance(found, Table) else from_frame(found, options, name)


def from_frame(cells: pd.DataFrame, options: ReadOptions, name: str, before: int = 0) -> Table:
    indexes = [str(level) for level in cells.index.names if level not in (None, *cells.columns)]
    cells = cells.reset_index(indexes) if indexes else cells
    cells.index = pd.RangeIndex(before + 1, before + len(cells) + 1, name="row")
    return make_table(list(map(str, cells.columns)), cells, options, name, indexes)


def from_arrow(table: pa.Table) -> pd.DataFrame:
    for j, column in enumerate(table.columns):
        if pa.types.is_decimal(column.type):
            table = table.set_column(j, table.column_names[j], column.cast(pa.float64()))
    cells = table.to_pandas(date_as_object=False)
    for name in (
        f.name for f in table.schema if str(f.type).startswith(_BYTES) and f.name in cells
    ):
        cells[name] = cells[name].str.decode("utf-8", "backslashreplace")
    return cells


def open_parquet(content: Any) -> Any:
    from pyarrow import parquet

    return parquet.ParquetFile(pa.BufferReader(content))


def _parquet(content: Any, _: ReadOptions) -> pd.DataFrame:
    return from_arrow(open_parquet(content).read())


def _statistical(function: str, **keywords: Any) -> Callable[[Any, ReadOptions], pd.DataFrame]:
    def read(content: Any, options: ReadOptions) -> pd.DataFrame:
        import pyreadstat

        encoding = None if options.encoding == ReadOptions.encoding else options.encoding
        reader, stream = getattr(pyreadstat, function), io.BytesIO(content)
        return reader(stream, encoding=encoding, dates_as_pandas_datetime=True, **keywords)[0]

    return read


def _arff(content: Any, options: ReadOptions) -> pd.DataFrame:
    import arff

    found = arff.loads(bytes(content).decode(options.encoding).removeprefix("\ufeff"))
    kinds = {name: "category" for name, kind in found["attributes"] if isinstance(kind, list)}
    return pd.DataFrame(found["data"], columns=[n for n, _ in found["attributes"]]).astype(kinds)


def _libsvm(content: Any, _: ReadOptions) -> pd.DataFrame:
    """The columns are named by their own numbers, which start at 0 or at 1."""
    from sklearn.datasets import load_svmlight_file

    A, labels = load_svmlight_file(io.BytesIO(content), zero_based=True)
    check_columns(A.shape[1] - 1)
    cells = pd.DataFrame(A.toarray()).rename(columns=str).assign(label=labels)
    return cells if np.any(A.indices == 0) else cells.drop(columns="0")


def _excel(content: Any, options: ReadOptions) -> Table:
    """A sheet's table, whose lines are its row numbers."""
    from python_calamine import CalamineWorkbook

    values = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(content)), options).to_python(False)
    values = [[int(v) if isinstance(v, float) and v % 1 == 0 else v for v in row] for row in values]
    top = values[: EDGE_ROWS + (options.header_line or 0)]
    rows = {line: list(map(str, row)) for line, row in enumerate(top, 1) if set(row) != {""}}
    line, names = find_header(rows, options)
    start = line - options.no_header
    last = [list(map(str, row)) for row in values[start + 1 :][-EDGE_ROWS:]]
    footer = count_footer(last, rows.values(), len(names))
    lines = pd.RangeIndex(start + 1, len(values) - footer + 1, name="line")
    cells = pd.DataFrame(values[start : lines.stop - 1], lines, range(len(names)), dtype=object)
    notes = footer_notes(last[len(last) - footer :])
    return make_table(names, cells.mask(cells == ""), options, "Excel", notes=notes)


def _sheet(book: Any, options: ReadOptions) -> Any:
    """The named sheet, or the only visible one that holds a table."""
    from python_calamine import SheetVisibleEnum

    if (wanted := options.sheet) is not None:
        if (name := match_name(wanted, book.sheet_names)) is None:
            raise InputError(f"It has no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
        return book.get_sheet_by_name(name, load_merged_cells=False)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        shown = ", ".join(repr(sheet.name) for sheet in tables)
        raise InputError(f"Several sheets hold a table: {shown}. Give `ReadOptions(sheet=...)`.")
    return (tables or sheets)[0]


_LABELLED = {"apply_value_formats": True, "formats_as_category": False}
_READERS: dict[str, Callable[[Any, ReadOptions], pd.DataFrame | Table]] = {
    "Parquet": _parquet,
    "Excel": _excel,
    "SAS": _statistical("read_sas7bdat"),
    "SAS transport": _statistical("read_xport"),
    "SPSS": _statistical("read_sav", **_LABELLED),
    "Stata": _statistical("read_dta", **_LABELLED),
    "ARFF": _arff,
    "LIBSVM": _libsvm,
}
