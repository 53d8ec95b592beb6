"""Tables as text, for a page or the terminal."""

from collections.abc import Mapping
from numbers import Integral, Real

import pandas as pd

UNDEFINED = "–"


def as_text(table: pd.DataFrame, formats: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Every cell as a string. ``formats`` gives format specifications by column."""
    formats = formats or {}
    return pd.DataFrame(
        {name: [cell(value, formats.get(name)) for value in table[name]] for name in table}
    )


def cell(value: object, spec: str | None = None) -> str:
    if pd.isna(value):
        return UNDEFINED
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    # Adding 0 turns -0.0 into 0.0.
    return format(value + 0, spec or ("," if isinstance(value, Integral) else ".4g"))


def is_numeric(cells: pd.Series) -> bool:
    """Whether a column of text holds figures, which line up on the right."""
    return bool(cells.astype("str").str.match(rf"[-+<]? ?(\d|inf)|{UNDEFINED}\W?$|$").all())


def count(rows: float) -> str:
    """A number of rows, which weights or ties can make fractional."""
    return f"{rows:,.1f}".removesuffix(".0") if rows >= 1 else f"{rows:.2g}"


def span(low: float, high: float) -> str:
    return UNDEFINED if pd.isna(low) else f"{low:.3f} to {high:.3f}"


def class_name(label: object, target: str | None = None) -> str:
    """A label as it reads in a sentence: ``'bad'``, ``default = 1``, or else ``class 1``."""
    if isinstance(label, str):
        return repr(label)
    return f"{target} = {label}" if target else f"class {label}"


def p_value(value: float, equals: str = "") -> str:
    return "< 0.001" if value < 0.001 else equals + cell(value, ".3f")
