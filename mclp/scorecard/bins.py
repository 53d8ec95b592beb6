"""From solved curves to bins: a few intervals for each number, at round edges.

The curve says where the risk changes, and is steadier than the rows of any one interval. The bins
are those that follow it best, by Fisher's (1958) grouping. One more LP then gives their points.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mclp.encoding.columns import Number
from mclp.scorecard.extent import LEAST_ROWS
from mclp.scorecard.folds import Subset, balanced_shares
from mclp.scorecard.hand import Hand
from mclp.scorecard.ramps import Floats, Ramp, Shape, column
from mclp.scorecard.rounding import roundest, roundest_day
from mclp.scorecard.terms import Terms, usual_rows

_LEAST_SHARE, _CANDIDATES = 0.01, 64
# A column that moves more than the whole score is offset by others, and needs finer bins.
_USUAL_MOST, _MOST_BINS = 10, 20
_A_BIN = 1e-4  # the share of the score's variance that one more bin must win back


@dataclass(frozen=True)
class Binner:
    """``A`` holds just these ``rows``, and ``coef`` has been solved over the ``curves``."""

    hand: Hand
    A: Any
    rows: Subset
    curves: Terms
    coef: Floats

    def terms(self) -> Terms:
        """One for each indicator, and for each number's bins. The curves give their priors."""
        curves, weight = self.curves, self.rows.weight
        Z, owners = curves.expand(self.A), curves.owners
        balanced = balanced_shares(self.rows.is_positive, weight)
        variance = _variance(Z @ self.coef, balanced)
        encoded, knots, details = list(curves.encoded), list(curves.knots), []
        moved = 0.0  # what binning takes from the rows that stand apart, at the latest number
        for j, feature in enumerate(curves.encoded):
            own = owners == j
            if feature.kind != "number":
                if own.any():
                    prior = self.coef[own].sum() + moved * isinstance(feature.encoding, Number)
                    encoded[j], knots[j] = feature._replace(prior=prior), np.array([0.0, 1.0])
                continue
            usual, effect = usual_rows(self.A, curves.encoded, j), Z[:, own] @ self.coef[own]
            x, mass = column(self.A, j)[usual], balanced[usual]
            if (edges := self.hand.knots.get(j)) is None:
                least = max(self.hand.least_shares.get(j, _LEAST_SHARE) * weight.sum(), LEAST_ROWS)
                cells = _round_edges(x, mass, feature.encoding.kind == "date")
                edges = _best_edges(x, effect[usual], mass, weight[usual] / least, cells, variance)
                if j in self.hand.further and not len(edges):
                    edges = cells[len(cells) // 2 :][:1]
            place = edges.searchsorted(x, side="right")
            means = _means(place, effect[usual], mass, len(edges) + 1)
            at_fill = (feature.encoding.fill >= edges).sum()
            moved = effect[~usual].mean() - means[at_fill] if not usual.all() else 0.0
            named = feature._replace(name=f"bins of {feature.name}")
            details += [(s, named._replace(prior=p)) for s, p in self._steps(j, edges, means)]
            knots[j] = knots[j][:1].repeat(1 if len(edges) else 2)  # a constraint may still name it
        return Terms(encoded, knots, tuple(details))

    def _steps(self, j: int, edges: Floats, means: Floats) -> list[tuple[Shape, float]]:
        """One term for them all, unless the modeller has a hand in the column. With its prior."""
        steps, jumps = tuple(Ramp(j, edge, edge) for edge in edges.tolist()), np.diff(means)
        if j in self.hand.knots or j in self.hand.further or not steps:
            return [(Shape((step,), (1.0,)), jump) for step, jump in zip(steps, jumps, strict=True)]
        # Like a segment, it rises with its column if it can, so that Monotone can sign it.
        sign = float(np.sign(jumps.sum()) or 1)
        return [(Shape(steps, tuple((sign * jumps).tolist())), sign)]


def _variance(values: Floats, weight: Floats) -> float:
    return float(np.average((values - np.average(values, weights=weight)) ** 2, weights=weight))


def _means(place: Any, values: Floats, weight: Floats, bins: int) -> Floats:
    """An empty bin is level with its neighbours."""
    mass, total = (np.bincount(place, v, bins) for v in (weight, weight * values))
    if not len(filled := np.flatnonzero(mass)):
        return np.zeros(bins)
    return np.interp(range(bins), filled, total[filled] / mass[filled])


def _round_edges(x: Floats, weight: Floats, dated: bool) -> Floats:
    """The roundest value in each small share of the rows, and either side of a common value."""
    values, place = np.unique(x, return_inverse=True)
    ends = np.arange(len(values))
    if len(values) > _CANDIDATES:
        along = np.bincount(place, weight).cumsum()
        ends = along.searchsorted(
            along[-1] * (np.arange(_CANDIDATES + 1) + 0.25) / (_CANDIDATES + 0.5)
        )
        common = ends[1:][ends[1:] == ends[:-1]]
        ends = np.unique(np.r_[ends, common - 1, common + 1].clip(0, len(values) - 1))
    rounded = roundest_day if dated else roundest
    return np.array(
        list(map(rounded, values[ends[:-1]].tolist(), values[ends[1:]].tolist(), strict=True))
    )


def _best_edges(
    x: Floats, effect: Floats, weight: Floats, size: Floats, candidates: Floats, variance: float
) -> Floats:
    """Those with the least squared error, beside the score's ``variance``.

    The ``size`` of a bin's rows adds up to 1 or more.
    """
    if not (len(candidates) and variance):
        return candidates[:0]
    most = np.clip(
        _USUAL_MOST * np.sqrt(_variance(effect, weight) / variance), _USUAL_MOST, _MOST_BINS
    )
    place, cells = candidates.searchsorted(x, side="right"), len(candidates) + 1
    sums = (
        np.append(0, np.bincount(place, v, cells).cumsum()) for v in (weight, weight * effect, size)
    )
    mass, total, rows = (ends - ends[:, None] for ends in sums)  # from one cell up to another
    allowed = rows >= 1 - 1e-12
    gain = np.where(allowed, total**2 / np.where(allowed, mass, 1) - _A_BIN * variance, -np.inf)
    best, starts = [gain[0]], []
    for _ in range(int(most) - 1):
        longer = best[-1][:, None] + gain
        best.append(longer.max(axis=0))
        starts.append(longer.argmax(axis=0))
    end, cuts = cells, []
    for start in reversed(starts[: int(np.argmax([found[-1] for found in best]))]):
        cuts.append(end := start[end])
    return candidates[np.array(cuts[::-1], np.intp) - 1]
