"""A pair of columns as a table of points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.columns import Category, Column, spans
from mclp.encoding.handling import MISSING
from mclp.scorecard.card import Card
from mclp.scorecard.ramps import Floats, Ramp
from mclp.scorecard.table import knot_values, show, values_apart

ANY_NUMBER = "(any number)"
REST = "(the rest)"  # of the levels that training saw; an unseen one earns nothing in a pair


def pair_tables(card: Card, columns: Sequence[Column]) -> dict[tuple[str, str], pd.DataFrame]:
    """Points by the first column's value, down, and the second's, across.

    They run straight between a number's listed values in either direction, and flat beyond them.
    """
    places = spans(columns)
    by_name = {column.name: (column, places[column.name].start) for column in columns}
    tables = {}
    for pair in card.pairs:
        sides = [p.first for p in pair.products], [p.second for p in pair.products]
        (down, first), (across, second) = (
            _values(*by_name[name], ramps) for name, ramps in zip(pair.columns, sides, strict=True)
        )
        effects = pair.offset + (first * [p.weight for p in pair.products]) @ second.T
        tables[pair.columns] = pd.DataFrame(card.scale.factor * effects + 0.0, down, across)
    return tables


def readable_pair(table: pd.DataFrame) -> pd.DataFrame:
    text = table.map("{:z.1f}".format).rename(index=show, columns=show)
    corner = f"{table.index.name} \\ {table.columns.name}"
    return text.rename_axis(columns=None).reset_index(names=corner)


def _values(column: Any, start: int, ramps: list[Ramp]) -> tuple[pd.Index, Floats]:
    """The values of a column that its ramps tell apart, and each ramp at each of them."""
    used = {ramp.feature - start for ramp in ramps}
    # Each value's label, its first feature if that is a number, and the indicator that it sets.
    values: list[tuple[Any, float, int | None]]
    if isinstance(column, Category):
        values = [
            (", ".join(m or MISSING for m in column.members[k]), 0.0, k) for k in sorted(used)
        ]
        others = {m for k, own in enumerate(column.members) if k not in used for m in own}
        values += (
            [(REST if len(others) > 1 else others.pop() or MISSING, 0.0, None)] if others else []
        )
    else:
        knots = sorted({end for r in ramps if r.feature == start for end in (r.low, r.high)})
        shown = zip(knot_values(column, knots), knots, strict=True)
        values = [(label, knot, None) for label, knot in shown] or [(ANY_NUMBER, 0.0, None)]
        apart = values_apart(column)
        values += [(label, value, k) for k, (label, value) in enumerate(apart.items(), 1)]
    features = np.zeros((len(values), len(column.features)))
    for row, (_, number, indicator) in zip(features, values, strict=True):
        row[0] = number
        if indicator is not None:
            row[indicator] = 1
    labels = pd.Index([label for label, *_ in values], object, name=column.name)
    return labels, np.column_stack([ramp.at(features[:, ramp.feature - start]) for ramp in ramps])
