"""The modeller's knots and fixed points, set against the columns as they were encoded."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mclp.encoding.columns import Category, Column, Number, Unused, as_floats, spans
from mclp.encoding.handling import MISSING
from mclp.errors import InputError
from mclp.scorecard.card import Scale
from mclp.scorecard.ramps import Floats
from mclp.scorecard.spec import GAP_NAMES, ColumnSpec
from mclp.scorecard.terms import Terms
from mclp_formulations import Data, SideConstraint, dot
from mclp_formulations.features import suggest


class Fixed(NamedTuple):
    """A value of a column, as a row of all the encoded features, and its effect on the score."""

    column: str
    row: Floats
    effect: float


@dataclass(frozen=True)
class Hand:
    """Apart from ``fixed``, each is by the number of a feature.

    Attributes:
        knots: The only knots of a curve, or edges of bins.
        further: Values with fixed points, at which a curve must be able to bend.
        held: The columns whose plain terms are all that they may have.
    """

    knots: Mapping[int, Floats]
    further: Mapping[int, Floats]
    least_shares: Mapping[int, float]
    fixed: Sequence[Fixed]
    held: frozenset[str]

    @classmethod
    def of(
        cls, specs: Mapping[str, ColumnSpec], columns: Sequence[Column], scale: Scale, bins: bool
    ) -> Self:
        knots, further, shares, fixed = {}, {}, {}, []
        places, width = spans(columns), sum(len(column.features) for column in columns)
        for column in columns:
            if (spec := specs.get(column.name)) is None or isinstance(column, Unused):
                continue
            _check(spec, column, bins)
            own, points = places[column.name], {}
            if isinstance(column, Number):
                # A code that training never saw earns what the average row does.
                unseen = zip(column.codes, column.shares, strict=False)
                points = {code: 0.0 for code, share in unseen if not share}
            points |= {value_of(column, text): earned for text, earned in spec.points.items()}
            for value, earned in points.items():
                row, cells = np.zeros((1, width)), pd.Series([value])
                column.write(
                    cells.astype("category") if isinstance(value, str) else cells, row[:, own]
                )
                fixed.append(Fixed(column.name, row, earned / scale.factor))
            if isinstance(column, Number):
                if usual := [v for v in points if not np.isnan(v) and v not in column.codes]:
                    further[own.start] = np.array(usual).clip(*column.fences or (-np.inf, np.inf))
                if spec.knots:
                    knots[own.start] = np.unique(spec.knots)
                if spec.least_share is not None:
                    shares[own.start] = spec.least_share
        held = frozenset(name for name, spec in specs.items() if spec.knots or spec.points)
        return cls(knots, further, shares, fixed, held)

    def shaped(self, terms: Terms, curves: Terms, bins: bool) -> Terms:
        """The terms with the modeller's knots. A column with fixed points is never straight."""
        knots = list(terms.knots)
        for j, values in self.further.items():
            knots[j] = np.union1d(curves.knots[j], values)
        for j, chosen in self.knots.items():
            knots[j] = np.union1d(knots[j], chosen) if bins else chosen
        return replace(terms, knots=knots)

    def constraints(self, terms: Terms) -> list[SideConstraint]:
        def fixed_points(model: Any, data: Data) -> Iterator[Any]:
            for column, row, effect in self.fixed:
                own = data.indices(column)
                beyond_mean = (terms.expand(row)[0] - data.mean)[own]
                if beyond_mean.any():
                    yield dot(beyond_mean, [model.coef[j] for j in own]) == -effect
                elif effect:
                    raise InputError(f"{column!r} has too few values to give one fixed points.")

        return [fixed_points] if self.fixed else []


def value_of(column: Column, text: str) -> Any:
    """The level or the number that the modeller's text names. A gap is ``""`` or NaN."""
    if isinstance(column, Category):
        known = [level or MISSING for level in column.known]
        for spelling in [text, *[""] * (text in GAP_NAMES)]:
            if (position := column.position(spelling)) >= 0:
                return column.known[position]
        raise InputError(f"{column.name!r} has no level {text!r}. {suggest(text, known)}")
    if text in GAP_NAMES:
        return np.nan
    with suppress(ValueError):
        dated = column.kind == "date"
        return as_floats(pd.Series([pd.Timestamp(text)])).item() if dated else float(text)
    raise InputError(f"{column.name!r} holds {column.kind}s, and {text!r} is none.")


def _check(spec: ColumnSpec, column: Column, bins: bool) -> None:
    name = column.name
    if bins and any(points % 1 for points in spec.points.values()):
        raise InputError(f"A card of bins has whole points, unlike those fixed for {name!r}.")
    if not spec.knots:
        return
    if not isinstance(column, Number):
        raise InputError(
            f"{name!r} holds categories, so it has no knots. Merge its levels instead."
        )
    if len(set(spec.knots)) < 2 and not bins:
        raise InputError(f"The curve of {name!r} needs two knots or more: it is flat beyond them.")
