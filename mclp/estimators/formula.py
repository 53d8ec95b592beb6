"""A model as plain rules on its typed columns, with no matrix of features between.

``score_one``, SQL and PMML all follow this one description.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

from mclp.encoding.columns import Category, Column, Number, spans
from mclp.estimators.plane import Plane

MOST_LOG_ODDS = 700.0  # whose exponential is still a float


class Piece(NamedTuple):
    """``value + slope * (x - origin)`` for any x below ``end``, or up to it if ``closed``."""

    end: float
    value: float
    slope: float = 0.0
    origin: float = 0.0
    closed: bool = False


@dataclass(frozen=True, eq=False)
class NumberRule:
    """The first of the ``pieces`` that holds a value counts, unless it is one of the ``codes``."""

    column: str
    pieces: tuple[Piece, ...]
    codes: dict[float, float]
    missing: float

    @classmethod
    def of(
        cls, column: Number, pieces: Sequence[Piece], heights: Sequence[float], unseen: float
    ) -> NumberRule:
        """``pieces`` are of its first feature, and ``heights`` what each indicator adds."""
        plain = cls(column.name, tuple(pieces), {}, 0.0).at
        by_label = dict(zip([*column.codes, *column.marked, "gap"], heights, strict=False))
        if column.fences:
            low, high = column.fences
            inner = [piece for piece in pieces if low < piece.end <= high]
            last = next(piece for piece in pieces if piece.end > high)
            pieces = [
                Piece(low, plain(low) + by_label.get("below", 0.0)),
                *inner,
                last._replace(end=high, closed=True),
                Piece(inf, plain(high) + by_label.get("above", 0.0)),
            ]
        pairs = zip(pieces, [*pieces[1:], None], strict=True)
        kept = (a for a, b in pairs if b is None or a.slope or b.slope or a.value != b.value)
        codes = {code: plain(column.fill) + by_label[code] for code in column.codes}
        missing = plain(column.fill) + by_label["gap"] if column.flagged else unseen
        return cls(column.name, tuple(kept), codes, missing)

    def at(self, x: Any) -> float:
        if x is None:
            return self.missing
        if x in self.codes:
            return self.codes[x]
        for end, value, slope, origin, closed in self.pieces:
            if x < end or (closed and x == end):
                return value + slope * (x - origin)
        raise AssertionError("the last piece has no end")


@dataclass(frozen=True, eq=False)
class LevelRule:
    """A value for each known level, by position, and a last one for any other."""

    column: str
    values: tuple[float, ...]

    @classmethod
    def of(
        cls, column: Category, offset: float, heights: Sequence[float], unseen: float
    ) -> LevelRule:
        base = [offset] * (column.base is not None)
        return cls(column.name, (*(offset + height for height in heights), *base, unseen))

    def at(self, position: Any) -> float:
        return self.values[position]


Rule = NumberRule | LevelRule


class PairRule(NamedTuple):
    """``offset`` plus each weight times two factors, or 0 if either column is unseen."""

    columns: tuple[str, str]
    offset: float
    products: tuple[tuple[float, int, int], ...]


class Explanation(NamedTuple):
    code: str
    text: str


@dataclass(frozen=True)
class Points:
    """How a card's total of points becomes its score, probability and grade.

    ``cases`` gives the number of each column's own among its ``explanations``.
    """

    cut_off: float
    factor: float
    log_odds_at_cut_off: float
    grades: tuple[tuple[str, float | None], ...]
    cases: dict[str, Rule]
    explanations: dict[str, list[Explanation]]
    least_loss: float
    reasons: int


@dataclass(frozen=True)
class Formula:
    """The total is ``base``, plus a part for each column that counts, plus the ``pairs``.

    It is a card's ``points``, or else the score itself.
    """

    columns: dict[str, Number | Category]
    base: float
    parts: dict[str, Rule]
    factors: Sequence[Rule] = ()
    pairs: Sequence[PairRule] = ()
    points: Points | None = None

    @classmethod
    def of_plane(cls, plane: Plane, columns: Sequence[Column]) -> Formula:
        places, used, parts = spans(columns), {}, dict[str, Rule]()
        for column in columns:
            heights = (0.0 - plane.coef[places[column.name]]).tolist()
            if isinstance(column, Number | Category) and any(heights):
                unseen = sum(h * share for h, share in zip(heights, column.average, strict=False))
                used[column.name] = column
                parts[column.name] = (
                    LevelRule.of(column, 0.0, heights, unseen)
                    if isinstance(column, Category)
                    else NumberRule.of(column, [Piece(inf, 0.0, heights[0])], heights[1:], unseen)
                )
        return cls(used, float(plane.boundary), parts)
