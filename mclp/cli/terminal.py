"""Results on standard output, remarks on standard error. No text is markup."""

import json
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mclp.progress import STDERR

if TYPE_CHECKING:
    import pandas as pd

MOST_SHOWN = 300  # lines of a table, or names in a list

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEYWORD = re.compile(r"`(?:ReadOptions\()?(\w+)=([^`]*?)\)?`")
_OTHER_FLAGS = {"dtype": "--category"}
_OUT = Console()


def say(text: str = "", style: str = "") -> None:
    _OUT.print(_plain(text, style), soft_wrap=True)


def note(text: str) -> None:
    STDERR.print(_plain(text), soft_wrap=True)


def with_flags(message: object) -> str:
    """A message with the command line's flags in place of Python's keywords."""

    def flag(found: re.Match[str]) -> str:
        name, value = found[1], found[2].strip("'")
        if name in _OTHER_FLAGS:
            return _OTHER_FLAGS[name]
        return f"--{name.replace('_', '-')}" + ("" if value in ("True", "...") else f" {value}")

    return _KEYWORD.sub(flag, str(message))


def print_table(
    frame: "pd.DataFrame", title: str | None = None, formats: Mapping[str, str] | None = None
) -> None:
    """Print a DataFrame's columns. ``formats`` maps a column to a format such as ``".1%"``."""
    from mclp.reports.tables import as_text, is_numeric

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    texts = as_text(frame, formats)
    for name, cells in texts.items():
        numeric = is_numeric(cells)
        table.add_column(_plain(name), justify="right" if numeric else "left", overflow="fold")
    for row in texts.itertuples(index=False):
        table.add_row(*map(_plain, row))
    if title:
        say(title, "bold")
    # A file or a pipe has no width to wrap at.
    (_OUT if _OUT.is_terminal else Console(width=10_000)).print(table)
    say()


def print_json(result: Any) -> None:
    """Strict JSON: NaN and infinity are null, and a DataFrame is a list of rows."""
    print(json.dumps(_jsonable(result), indent=2, default=str))


def _plain(text: object, style: str = "") -> Text:
    """Text in which neither brackets nor escape codes act on the terminal."""
    return Text(_CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text)), style)


def _jsonable(value: Any) -> Any:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "columns"):
        value = value.to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _jsonable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
