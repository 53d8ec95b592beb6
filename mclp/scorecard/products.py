"""The terms of two columns that a card could gain, and their prices.

Each is the product of two centred ramps. With the ramps as the columns of ``S``, one product
``S' diag(pull) S`` prices them all.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from mclp.errors import InputError
from mclp.scorecard.freedom import ColumnPair, Freedom
from mclp.scorecard.ramps import Floats, Product, Ramp
from mclp.scorecard.terms import TOO_ALIKE, quantile_knots, usual_values
from mclp.solving.arrays import gram
from mclp_formulations.features import Feature

_MOST_PAIRED_COLUMNS = 500
_MOST_RAMPS = 700  # the work grows with their square; the longest are kept
_SEGMENTS, _SPANS = 8, (8, 4, 2, 1)
_LEAST_SHARE = 0.02  # of the rows, for an indicator to be a factor
_SHORTLIST = 2_000
# A product has no plain term that does part of its work, as a shape has, so it comes cheaper.
DISCOUNT = 0.8


def factors(A: Any, features: Sequence[Feature], freedom: Freedom) -> list[Ramp]:
    """Ramps over one to all eight eighths of each number, and the common indicators."""
    columns = {f.column for f, free in zip(features, freedom.free, strict=True) if free}
    if freedom.named is not None:
        columns &= set().union(*freedom.named)
    if len(columns) > _MOST_PAIRED_COLUMNS:
        raise InputError(
            f"There are {len(columns):,} columns, and pairs are sought among at most "
            f"{_MOST_PAIRED_COLUMNS}. Name the pairs, or leave out columns."
        )
    spans: dict[Ramp, float] = {}
    shares = np.asarray(A.mean(axis=0)).ravel()
    for j, feature in enumerate(features):
        if feature.column in columns and feature.kind == "number":
            for ramp, span in _ramps(j, usual_values(A, features, j)):
                spans.setdefault(ramp, span)
        elif feature.column in columns and (share := min(shares[j], 1 - shares[j])) > _LEAST_SHARE:
            spans[Ramp(j, 0.0, 1.0)] = 2 * _SEGMENTS * share
    longest = sorted(spans, key=lambda ramp: -spans[ramp])[:_MOST_RAMPS]
    return sorted(longest, key=lambda ramp: ramp.feature)


def _ramps(j: int, x: Floats) -> Iterator[tuple[Ramp, int]]:
    knots = quantile_knots(x, _SEGMENTS)
    if len(knots) <= _SEGMENTS // 2 + 1:  # a few common values, each of which needs its own edge
        knots = np.union1d(knots, [x[x > knot].min() for knot in knots[:-1]])
    last = len(knots) - 1
    for span in _SPANS if last else ():
        for k in range(0, max(last - span, 0) + 1, max(span // 2, 1)):
            yield Ramp(j, *knots[[k, min(k + span, last)]].tolist()), span


class Products:
    """Those of some rows, centred by the ``variance`` of the rows' first pulls."""

    def __init__(
        self,
        A: Any,
        ramps: list[Ramp],
        features: Sequence[Feature],
        freedom: Freedom,
        variance: Floats,
    ) -> None:
        self.S, self.ramps = np.empty((A.shape[0], len(ramps)), np.float32, order="F"), ramps
        self.means, share = np.empty(len(ramps)), variance / variance.sum()
        for k, ramp in enumerate(ramps):
            self.means[k] = share @ (values := ramp.of(A))
            self.S[:, k] = values - self.means[k]
        self.S = np.ascontiguousarray(self.S)
        self.squares, self.covariance = self.S**2, gram(self.S, share)
        spread = np.sqrt(self.covariance.diagonal()).clip(1e-9)
        self.correlation = self.covariance / np.outer(spread, spread)

        self.names = [features[ramp.feature].column for ramp in ramps]
        self.sign, self.most_pairs = freedom.sign[[r.feature for r in ramps]], freedom.most_pairs
        distinct, self.place = np.unique(self.names, return_inverse=True)
        self._place_of = dict(zip(distinct.tolist(), range(len(distinct)), strict=True))
        self.allowed = np.triu(self.place[:, None] != self.place)
        if freedom.named is not None:
            self.allowed &= self._within(freedom.named)

    def worth(
        self, pull: Floats, variance: Floats, price: float, held: Set[ColumnPair], count: int
    ) -> list[tuple[float, Product]]:
        """At most ``count`` whose ``pull`` is over ``price`` standard errors, with that ratio."""
        up = pull > 0
        pulls = gram(self.S[up], pull[up]) - gram(self.S[~up], -pull[~up])
        # Centring only the factors leaves the product a mean, which is no noise.
        errors = gram(self.squares, variance) - self.covariance**2 * variance.sum()
        errors = DISCOUNT * np.sqrt(np.maximum(errors, 1e-9 * variance.sum()))
        pairs, direction = set(held), np.sign(pulls)
        allowed = self.allowed & (len(pairs) < self.most_pairs or self._within(pairs))
        ratios = allowed * np.minimum(np.abs(pulls), self._signed(pulls, pull)) / errors

        best = np.flatnonzero(ratios > price)
        best = best[np.argsort(-ratios.flat[best], kind="stable")[:_SHORTLIST]]
        first, second = np.unravel_index(best, ratios.shape)
        found, r = list[tuple[float, Product]](), self.correlation
        while len(first) and len(found) < count:
            a, b = first[0], second[0]
            found.append((ratios[a, b], self._product(a, b, direction[a, b])))
            pairs.add(frozenset([self.names[a], self.names[b]]))
            alike = np.maximum(abs(r[a, first] * r[b, second]), abs(r[a, second] * r[b, first]))
            left = alike < TOO_ALIKE
            left[0] = False
            if len(pairs) >= self.most_pairs:
                left &= self._within(pairs)[first, second]
            first, second = first[left], second[left]
        return found

    def _within(self, pairs: Set[ColumnPair]) -> Any:
        table = np.zeros((len(self._place_of),) * 2, bool)
        for pair in pairs:
            if pair <= self._place_of.keys():
                table[tuple(self._place_of[name] for name in pair)] = True
        return (table | table.T)[np.ix_(self.place, self.place)]

    def _signed(self, pulls: Floats, pull: Floats) -> Floats:
        """The pull of each product as ``_product`` makes it, in the direction that it may go."""
        if not self.sign.any():
            return np.abs(pulls)
        direction, own = np.sign(pulls), pull.astype(np.float32) @ self.S
        sign = self.sign[:, None]
        moved = (sign != 0) * (self.means - (direction != sign)) * own[:, None]
        return direction * (pulls + moved + moved.T)

    def _product(self, a: int, b: int, direction: float) -> Product:
        """A monotone column's partner is not centred, but kept on one side of zero.

        The term then moves one way with that column whatever the other holds. Its weight makes it
        rise with the first monotone column, so that ``Monotone`` gives it the right sign.
        """

        def factor(own: int, other: int) -> Ramp:
            centre = float(direction != self.sign[other]) if self.sign[other] else self.means[own]
            return replace(self.ramps[own], start=0.0 - float(centre))

        weight = direction * (self.sign[a] or self.sign[b] or direction)
        return Product(float(weight), factor(a, b), factor(b, a))
