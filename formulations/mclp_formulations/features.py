"""How the columns of the matrix ``A`` relate to the user's own columns, and how those are named."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple


class Feature(NamedTuple):
    """One column of ``A``.

    ``column`` is the user's column that it came from, and ``position`` is that column's place in
    the user's table. A ``number`` rises with the column; the other kinds are 0/1 indicators, of a
    level, a gap or one special value of a number. A segment of a curve has a ``width``.
    ``encoding`` is the encoder's fitted column, which turns a value into all its features. A
    term that was picked from many has a ``chance``: the spread by which it is priced. One
    that follows an earlier fit has a ``prior``: the coefficient at which it pays no penalty.
    """

    name: str
    column: str
    kind: Literal["number", "category", "missing", "code", "detail"] = "number"
    width: float = 0.0
    position: int | None = None
    encoding: Any = None
    chance: float = 0.0
    prior: float = 0.0


def indices_by_column(features: Iterable[Feature]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for j, feature in enumerate(features):
        found.setdefault(feature.column, []).append(j)
    return found


def find_column(column: str | int, names: Mapping[int, str]) -> str | None:
    """The column that a name or a position stands for, among names by position."""
    return match_name(column, names.values()) if isinstance(column, str) else names.get(column)


def match_name(name: str, known: Collection[str]) -> str | None:
    """The one known name that differs at most in letter case, spaces, dots and underscores."""
    if name in known:
        return name
    for form in (_folded, _joined):
        matches = [other for other in known if form(other) == form(name)]
        if len(matches) == 1:
            return matches[0]
    return None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _joined(name: str) -> str:
    return re.sub(r"[ ._]", "", _folded(name))


def suggest(name: object, known: Iterable[object]) -> str:
    """The sentence that follows an unknown name: the nearest known one, or the choices."""
    choices = {str(choice).casefold(): str(choice) for choice in known}
    if nearest := get_close_matches(str(name).casefold(), choices, n=1):
        return f"Did you mean {choices[nearest[0]]!r}?"
    shown = ", ".join(map(repr, list(choices.values())[:12]))
    return f"Choose from {shown}{', ...' if len(choices) > 12 else ''}."
