"""Tables of results as CSV, TSV or Parquet files."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mclp.encoding.threads import each
from mclp.errors import InputError
from mclp.files.atomic import StrPath, atomic_write
from mclp.files.reader import CODECS

_ROWS = 25_000
_FORMULA = r"^[\s\pZ\pC]*[-+=@]."
_SIGNED_NUMBER = r"^[-+][\d.,]+([eE][-+]?\d+)?$"


def write_table(frame: pd.DataFrame | Iterable[pd.DataFrame], path: StrPath) -> None:
    """Write the columns atomically, in the format that the name implies; ``-`` prints CSV.

    Several frames are written one after another, with the columns of the first.
    """
    frames = [frame] if isinstance(frame, pd.DataFrame) else _aligned(frame)
    suffixes = Path(str(path).lower()).suffixes
    if {".xlsx", ".xls", ".zip"} & set(suffixes[-1:]):
        raise InputError("Results are written as .csv, .tsv, .csv.gz or .parquet.")
    if str(path) == "-":
        _write_text(frames, sys.stdout.buffer, ",")
        return
    with atomic_write(path) as draft:
        if suffixes[-1:] == [".parquet"]:
            _write_parquet(frames, draft)
        else:
            with CODECS.get(draft.suffix.lower(), open)(draft, "wb") as stream:
                _write_text(frames, stream, "\t" if ".tsv" in suffixes else ",")


def _aligned(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    columns = None
    for frame in frames:
        columns = frame.columns if columns is None else columns
        yield frame.reindex(columns=columns)


def _write_text(frames: Iterable[pd.DataFrame], stream: IO[bytes], delimiter: str) -> None:
    for number, frame in enumerate(frames):
        if not number:
            names = _inert(frame.columns.to_series()).to_pylist()
            stream.write((delimiter.join(names) + "\n").encode())
        blocks = (frame.iloc[start : start + _ROWS] for start in range(0, len(frame), _ROWS))
        for text in each(partial(_lines, delimiter=delimiter), blocks, len(frame)):
            stream.writelines([text, b"\n"])


def _lines(rows: pd.DataFrame, delimiter: str) -> pa.Buffer:
    cells = [_inert(column) for _, column in rows.items()]
    lines = pc.binary_join_element_wise(*cells, delimiter, null_handling="replace")
    lines = pa.chunked_array(lines).combine_chunks()
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _inert(cells: pd.Series) -> pa.Array:
    """Cells as CSV text, with an apostrophe before any that a spreadsheet would run as a formula.

    Arrow spells numbers ten times faster than pandas, but its own writer quotes every text.
    """
    if cells.dtype.kind in "iuf":
        return pa.array(cells.array, from_pandas=True).cast(pa.string())
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct).astype("str")
    formula, number = (
        np.asarray(pc.match_substring_regex(pa.array(text), pattern))
        for pattern in (_FORMULA, _SIGNED_NUMBER)
    )
    text = text.mask(formula & ~number, "'" + text)
    text = text.mask(text.str.contains('[,;\t"\r\n]'), '"' + text.str.replace('"', '""') + '"')
    return pa.array(text).cast(pa.string()).take(pa.array(codes, mask=codes < 0))
