"""Column generation: solve over a few columns, price the rest, and take in those that gain."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from mclp.solving.arrays import Index, Mask
from mclp.solving.certificate import CoreOptimum
from mclp.solving.clock import Stopped
from mclp.solving.core.block_hinges import subtotal_sums
from mclp.solving.data.blocks import Source
from mclp.solving.limits import MAX_COLUMNS
from mclp.solving.reduction.columns import Columns
from mclp_formulations.data import Vector
from mclp_solvers import Status

if TYPE_CHECKING:
    from mclp.solving.reduction.method import FastMethod

_FIRST_COLUMNS, _LEAST_NEW, _NEW_SHARE = 100, 100, 0.6
_IDLE = -0.15  # the gain below which a column that is held makes room for others
_NEAR = -0.06  # and that from which one is taken in for the exact rounds, in case it comes to gain
_ROUGH_GAIN, _ROUGH_ROUNDS = 0.02, 20
_FEW_GAINING = 0.02  # of the columns held; once no more than that gain, the exact rounds begin
_MOST_GAINING = 0.5  # beyond this share of the columns, leaving out the others saves nothing


def generate(
    columns: Columns,
    method_for: "Callable[[Source], FastMethod]",
    seen: Callable[[CoreOptimum], None],
    start: Index | None,
) -> CoreOptimum | None:
    """The optimum over all the columns, or None if they had best be solved together.

    The first rounds take the pilot's word, and may drop columns again. The last are exact, and only
    add some. ``seen`` is told of each round's plane, and ``start`` has columns to begin with.
    """
    source, held, rounds = columns.source, columns.pinned.copy(), 0
    strength, together = _strength(columns), source.columns <= min(MAX_COLUMNS, source.rows)
    if start is None or not len(start):
        _take(held, strength, _FIRST_COLUMNS)
    else:
        held[start] = True
    while not held.all():
        core, rows = columns.over(chosen := np.flatnonzero(held))
        method, rounds = method_for(rows), rounds + 1
        try:
            rough = method.rough(core) if rounds <= _ROUGH_ROUNDS else None
            found = rough or method.over_all_columns(core)
        except Stopped as stop:
            if stop.status not in (Status.INFEASIBLE, Status.ERROR):
                raise
            _take(held, strength, len(chosen))
            continue
        if found.duals is None:
            return None
        optimum, gain = columns.price(chosen, found)
        gaining = ~held & (gain > (_ROUGH_GAIN if rough else method.backend.tolerance))
        if not (rough or gaining.any()):
            return optimum
        seen(replace(optimum, bound=None))
        if together and np.count_nonzero(held | gaining) > _MOST_GAINING * len(held):
            return None
        if rough:
            held &= columns.pinned | (gain > _IDLE) | (gain == gain[chosen].max())
        room = max(_LEAST_NEW, int(_NEW_SHARE * np.count_nonzero(held)))
        if not (rough and np.count_nonzero(gaining) > _FEW_GAINING * len(chosen)):
            rounds, gaining = _ROUGH_ROUNDS, ~held & (gain > _NEAR)
        _take(held, gain, min(room, int(np.count_nonzero(gaining))))
    return None


def _strength(columns: Columns) -> Vector:
    """Each column's difference between the classes, in spreads."""
    subtotals = columns.core.subtotals
    Z, _, weight = reduce(add, columns.source.map(lambda block: subtotal_sums(block, subtotals)))
    by_side = np.array([~subtotals.good, subtotals.good], dtype=float)
    means = by_side @ Z / np.maximum(by_side @ weight, np.finfo(float).tiny)[:, None]
    return np.abs(means.sum(axis=0))[columns.core.layout.coef]


def _take(held: Mask, worth: Vector, count: int) -> None:
    others = np.flatnonzero(~held)
    held[others[np.argsort(-worth[others], kind="stable")[:count]]] = True
