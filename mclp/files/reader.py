"""The one reader behind every command: from a file's bytes to a table of cells."""

import bz2
import codecs
import csv
import gzip
import lzma
import mmap
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.files.atomic import StrPath
from mclp.files.delimited import Text, find_layout, read_rows
from mclp.files.formats import name_format, read_format
from mclp.reading import ReadOptions

_DAMAGED = (
    InputError,
    csv.Error,
    EOFError,
    pa.ArrowInvalid,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


def read_table(
    path: StrPath, options: ReadOptions | None = None, *, allow_empty: bool = False
) -> Table:
    """Read a file, or standard input for ``-``."""
    options = options or ReadOptions()
    with opened(path) as content:
        if name := name_format(content):
            table = read_format(name, content, options)
        else:
            text = content if is_utf8(options) else bytes(content).decode(options.encoding).encode()
            if b"\0" in text[:4]:
                raise UnicodeError  # UTF-16 without a byte-order mark is valid UTF-8
            table = read_rows(text, find_layout(text, options), options)
        if table.cells.empty and not allow_empty:
            raise InputError("It has no rows below its header.")
    return table


def is_utf8(options: ReadOptions) -> bool:
    return codecs.lookup(options.encoding).name in ("utf-8", "utf-8-sig")


@contextmanager
def opened(path: StrPath) -> Iterator[Text]:
    """The file's bytes, decompressed. An error in reading them names the file."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        yield _content(Path(path))
    except UnicodeError as error:
        raise InputError(
            f"Cannot read {name}: it is not {getattr(error, 'encoding', 'utf-8')} text, nor in a "
            "known format. If it is text, give `ReadOptions(encoding=...)`, such as gbk, latin-1 "
            "or utf-16."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    except _DAMAGED as error:
        raise InputError(f"Cannot read {name}: {error}") from error


def _content(path: Path) -> Text:
    if str(path) == "-":
        return sys.stdin.buffer.read()
    if path.is_dir():
        raise InputError("It is a folder, which only fit and predict take.")
    codec = CODECS.get(path.suffix.lower())
    with (codec or open)(path, "rb") as stream:
        if codec or not path.stat().st_size:  # a pipe has no size
            return stream.read()
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def _unzip(path: Path, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"It holds {len(names)} files; unpack it and name one.")
        return archive.open(names[0])


CODECS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _unzip}
