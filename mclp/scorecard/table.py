"""A card as the table of points that an analyst reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.encoding.columns import ALL_DIGITS, Category, Column, Number
from mclp.encoding.handling import MISSING
from mclp.scorecard.card import BASE, Bins, Card, Characteristic
from mclp.scorecard.rounding import between

OTHER = "(other)"
_SAME_EFFECT = 9  # digits
_COUNT_DIGITS = 6


class Line(NamedTuple):
    """A value, its effect on the score, its share of the rows, and the positive part of that.

    Its ``rows``, in words, are those of its ``levels``, or from ``low`` to under ``high``.
    """

    value: Any
    effect: float
    share: float = 0.0
    positives: float = 0.0
    rows: str = ""
    low: float = np.nan
    high: float = np.nan
    levels: tuple[str, ...] = ()


def points_table(card: Card, columns: Iterable[Column]) -> pd.DataFrame:
    """The base points, and then a line for each level, bin and knot."""
    by_name, lines = {column.name: column for column in columns}, []
    for part in card.characteristics:
        column: Any = by_name[part.name]
        own = _levels(part, column) if isinstance(column, Category) else _number(part, column, card)
        lines += [(part.name, card.scale.factor * (part.offset + x.effect), *x) for x in own]
    base = BASE, card.base_points, *Line("", 0.0, 1.0, card.prior, "all")
    table = pd.DataFrame([base, *lines], columns=["column", "points", *Line._fields])
    table = table.assign(
        points=card.tidy(table.points + 0.0),
        rate=table.positives / table.share.where(table.share > 0),
        count=(table.share * (card.rows or np.nan)).round(_COUNT_DIGITS),
        rows=table.rows.where(table.rows != "", table.value.map(show)),
    )
    return table[["column", "value", "points", "share", "rate", "count", *Line._fields[4:]]]


def _levels(part: Characteristic, column: Category) -> Iterator[Line]:
    """Those with the same points share a line. A gap keeps its own, unless it was merged."""
    found = [_indicated(curve) for curve in part.curves]
    if column.base is not None:
        found.append((0.0, part.curves[0].shares[0], part.curves[0].positives[0]))
    groups: dict[float | None, list[int]] = {}
    for k, level in enumerate(column.known):
        groups.setdefault(round(found[k][0], _SAME_EFFECT) if level else None, []).append(k)
    for group in groups.values():
        levels = tuple(level or MISSING for k in group for level in column.members[k])
        _, share, positives = np.sum([found[k] for k in group], axis=0)
        yield Line(", ".join(levels), found[group[0]][0], share, positives, levels=levels)
    yield Line(OTHER, part.unseen - part.offset)


def _number(part: Characteristic, column: Number, card: Card) -> Iterator[Line]:
    curve, *indicators = part.curves
    if isinstance(curve, Bins):
        intervals = list(_intervals(column, curve.edges))
        values, effects = [words for words, *_ in intervals], np.array(curve.effects)
    else:
        intervals = list(_intervals(column, between(curve.knots).tolist()))
        values, effects = knot_values(column, curve.knots), curve.at(curve.knots)
        if card.rows is None:  # such a card's counts took in the gaps too
            intervals = [(f"nearest {show(value)}", np.nan, np.nan) for value in values]
    lines = zip(values, effects, curve.shares, curve.positives, intervals, strict=True)
    for value, effect, share, positives, rows in lines:
        yield Line(value, effect, share, positives, *rows)
    for (text, taken), indicator in zip(values_apart(column).items(), indicators, strict=True):
        effect, share, positives = _indicated(indicator)
        yield Line(text, curve.at(taken).item() + effect, share, positives)
    if not column.flagged:
        yield Line(MISSING, part.unseen - part.offset)


def _intervals(column: Number, edges: Sequence[float]) -> Iterator[tuple[str, float, float]]:
    """Each in words, and its ends. Marked rows beyond a fence are in none."""
    low, high = column.fences or (-np.inf, np.inf)
    first = low if "below" in column.marked else -np.inf
    last = high if "above" in column.marked else np.inf
    for k, (low, high) in enumerate(pairwise([first, *edges, last])):
        ends = np.ceil([low, high]) if column.kind == "date" else [low, high]
        start, end = (
            show(knot_values(column, [x])[0], ALL_DIGITS) if np.isfinite(x) else "" for x in ends
        )
        if k == len(edges) and end:
            yield f"{start or 'up'} to {end}", low, np.nextafter(high, np.inf)
        elif start and end:
            yield f"{start} to under {end}", low, high
        else:
            yield f"{start} or more" if start else f"under {end}" if end else "any value", low, high


def values_apart(column: Number) -> dict[str, float]:
    """By the label of each of a number's indicators, the value that the number then takes."""
    apart = {f"({text})": value for text, value in column.apart.items()}
    return apart | ({MISSING: column.fill} if column.flagged else {})


def knot_values(column: Number, knots: Sequence[float]) -> Any:
    return pd.to_datetime(knots, unit="D").date if column.kind == "date" else knots


def show(value: Any, digits: int = 10) -> str:
    return f"{value:,.{digits}g}" if isinstance(value, float) else str(value)


def _indicated(curve: Any) -> tuple[float, float, float]:
    return curve.slopes[0], curve.shares[1], curve.positives[1]
