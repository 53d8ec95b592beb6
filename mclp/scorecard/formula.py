"""A card as a formula, in points."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from mclp.encoding.columns import Category, Column, spans
from mclp.estimators.formula import Formula, LevelRule, NumberRule, PairRule, Piece, Points, Rule
from mclp.scorecard.card import LEAST_LOSS, REASONS, Bins, Card, Characteristic
from mclp.scorecard.explanations import cases
from mclp.scorecard.ramps import Ramp


def formula_of(card: Card, columns: Sequence[Column]) -> Formula:
    names, places, factor = set(card.used), spans(columns), card.scale.factor
    used: Any = {column.name: column for column in columns if column.name in names}

    def in_points(effect: Any) -> Any:
        return card.tidy(factor * np.asarray(effect)).tolist()

    parts = {
        c.name: _rule(c, used[c.name], in_points) for c in card.characteristics if c.name in used
    }
    factors: dict[tuple[str, Ramp], int] = {}
    pairs = []
    for pair in card.pairs:
        products = []
        for product in pair.products:
            sides = zip(pair.columns, (product.first, product.second), strict=True)
            first, second = (factors.setdefault(side, len(factors)) for side in sides)
            products.append((factor * product.weight, first, second))
        pairs.append(PairRule(pair.columns, factor * float(pair.offset), tuple(products)))
    found = cases(card, columns)
    points = Points(
        float(card.cut_off),
        factor,
        float(card.log_odds_at_cut_off),
        card.grades,
        {name: _rule(own.part, used[name], _as_floats) for name, own in found.items()},
        {name: own.explanations for name, own in found.items()},
        LEAST_LOSS,
        REASONS,
    )
    ramps = [_ramp(ramp, used[name], ramp.feature - places[name].start) for name, ramp in factors]
    return Formula(used, card.base_points, parts, ramps, pairs, points)


def _as_floats(values: Any) -> Any:
    return np.asarray(values, float).tolist()


def _rule(part: Characteristic, column: Any, convert: Any) -> Rule:
    """``convert`` takes effects on the score to the rule's own unit."""
    curves: Any = part.curves
    first, unseen = curves[0], convert(part.unseen)
    if isinstance(column, Category):
        heights = convert([curve.slopes[0] for curve in curves])
        return LevelRule.of(column, convert(part.offset), heights, unseen)
    if isinstance(first, Bins):
        pieces = list(
            map(
                Piece,
                [*first.edges, inf],
                convert(part.offset + np.array(first.effects)),
                strict=True,
            )
        )
    else:
        values = convert(part.offset + first.at(first.knots))
        segments = zip(pairwise(first.knots), values, convert(first.slopes), strict=False)
        inner = (Piece(high, value, slope, low) for (low, high), value, slope in segments)
        pieces = [Piece(first.knots[0], values[0]), *inner, Piece(inf, values[-1])]
    return NumberRule.of(column, pieces, convert([curve.slopes[0] for curve in curves[1:]]), unseen)


def _ramp(ramp: Ramp, column: Any, place: int) -> Rule:
    """Of the column's feature at this place."""
    heights, start = [float(k == place) for k in range(len(column.features))], ramp.start
    if isinstance(column, Category):
        return LevelRule.of(column, start, heights, 0.0)
    pieces = [Piece(inf, start)]
    if not place:
        rising = Piece(ramp.high, start, 1 / (ramp.high - ramp.low), ramp.low)
        pieces = [Piece(ramp.low, start), rising, Piece(inf, start + 1)]
    return NumberRule.of(column, pieces, heights[1:], 0.0)
