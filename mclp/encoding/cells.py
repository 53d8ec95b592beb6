"""What a cell of text means as a gap or a level.

Functions here take a Series whose index locates each cell, so that an error can name its line.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mclp.errors import InputError

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "?", "."])
TRUTHS = {"true": "1", "false": "0"}

_STRAIGHT = str.maketrans("‘’“”‐–—", "''\"\"---", "\0\u200b\ufeff")
_WHOLE = re.compile(r"0*(\d+?)(?:[.,]0{1,2})?")
_SHORT_CODE = re.compile(r"(?!YES$|TRUE$|FALSE$)[A-Z][A-Z0-9]{0,4}")


def tidy(text: Hashable) -> str:
    """Text with one form of each character and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).split())


def key(text: Hashable, synonyms: Mapping[str, str] = TRUTHS) -> str:
    """What all spellings of one level share: ``Bad`` and ``BAD``, or ``1``, ``1.0`` and ``True``.

    It is empty for every way of writing a missing value.
    """
    folded = tidy(str(text).translate(_STRAIGHT)).casefold()
    if whole := _WHOLE.fullmatch(folded):
        return whole[1]
    return "" if folded in MISSING else synonyms.get(folded, folded)


def unguarded(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running text as a formula."""
    return re.sub(r"^'(?=\s*[-+=@])", "", text)


def identity(label: object) -> str | int:
    """What all spellings of one label share."""
    name = key(unguarded(str(label)))
    try:
        return int(name.removesuffix(".0"))
    except ValueError:
        return name


def levels_of(counts: Mapping[str, float]) -> dict[str, str]:
    """The level of each text: the most frequent spelling of its key, and ``""`` for a gap."""
    keys = {text: key(text) for text in counts}
    ranked = sorted((name, counts[text], tidy(text)) for text, name in keys.items() if name)
    usual = {name: spelling for name, _, spelling in ranked}
    levels = {text: usual.get(name, "") for text, name in keys.items()}
    if usual and all(map(_SHORT_CODE.fullmatch, usual.values())):  # North America, or Namibia
        levels |= {text: "NA" for text in counts if text.strip() == "NA"}
    return levels


def odd_spellings(texts: Iterable[Hashable]) -> tuple[str, ...]:
    """Those whose key takes more than lower case and trimming to find."""
    plain = (text for text in map(str, texts) if key(text, {}) != text.strip(" ").lower())
    return tuple(sorted(text for text in plain if text.lower() not in MISSING))


def as_levels(cells: pd.Series) -> pd.Series:
    """As categories, in the order in which they first occur."""
    if cells.dtype == "category":
        return cells
    codes, distinct = pd.factorize(cells.astype("str") if cells.dtype == "O" else cells)
    distinct = distinct.astype("str") if distinct.dtype.kind == "U" else distinct
    return pd.Series(
        pd.Categorical.from_codes(codes, distinct, validate=False), cells.index, name=cells.name
    )


def factorize(levels: pd.Series, most: int | None = None) -> tuple[NDArray[np.intp], list[str]]:
    """Each cell's position in a list of distinct texts, the first of which is ``""``: missing."""
    found = levels.array
    return found.codes.astype(np.intp) + 1, ["", *map(str, found.categories[:most].tolist())]


def without(cells: pd.Series, missing: Sequence[str]) -> pd.Series:
    """The cells, with a gap in place of each of the user's codes for one."""
    if not missing:
        return cells
    if cells.dtype.kind in "iuf":
        return cells.mask(cells.isin(pd.to_numeric(missing, errors="coerce")))
    text = cells.astype("str").str.strip().str.lower()
    codes = [code.strip().lower() + end for code in missing for end in ("", ".0", " 00:00:00")]
    return cells.mask(text.isin(codes))


def refuse(cells: pd.Series, faulty: ArrayLike, problem: str, remedy: str = "") -> NoReturn:
    """Raise an error that names the column and the first faulty cell."""
    found = cells[np.asarray(faulty)]
    where = f", {cells.index.name} {found.index[0]}" if cells.index.name else ""
    cell = "an empty cell" if found.isna().iloc[0] else repr(str(found.iloc[0])[:60])
    others = f" (and {len(found) - 1:,} more like it)" if len(found) > 1 else ""
    raise InputError(f"Column {cells.name!r}{where}: {cell} {problem}{others}. {remedy}".strip())
