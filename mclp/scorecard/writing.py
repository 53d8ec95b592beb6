"""From the solved terms to a card."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.encoding.profile import BANDS, band_edges, places
from mclp.encoding.summary import merge
from mclp.scorecard.card import Bins, Card, Characteristic, Curve, Pair
from mclp.scorecard.extent import LEAST_ROWS
from mclp.scorecard.folds import Subset
from mclp.scorecard.ramps import Floats, Product, Ramp, Shape, column
from mclp.scorecard.rounding import between
from mclp.scorecard.rows import Excerpt, TrainingRows
from mclp.scorecard.terms import Terms, usual_rows
from mclp_formulations.features import Feature, indices_by_column

_BINS, _OBSERVED_ROWS = 24, 50_000
_SAME_SLOPE = 1e-9

Rises = Sequence[tuple[Ramp, float]]


class _Draft(NamedTuple):
    """A number's curve or bins, but for the shares of the rows between each of its ``cuts``."""

    cuts: tuple[Floats, ...]
    finish: Callable[[tuple[Floats, ...]], Curve | Bins]


@dataclass
class Writer:
    """``slopes`` are the terms' coefficients in the risk score, and ``means`` their means.

    A feature with ``chosen_knots`` keeps them all. With ``bins``, a number's terms are steps.
    """

    rows: TrainingRows
    terms: Terms
    slopes: Floats
    means: Floats
    chosen_knots: Collection[int]
    bins: bool

    def parts(self) -> tuple[tuple[Characteristic, ...], tuple[Pair, ...]]:
        """Each is offset to average 0. The pairs that move the score most come first."""
        terms, effects = self.terms, self.slopes * self.means
        *plain, of_details = terms.split(self.slopes)
        *plain_effects, detail_effects = terms.split(effects)
        by_feature = np.array([own.sum() for own in plain_effects])
        rises: dict[int, list[tuple[Ramp, float]]] = defaultdict(list)
        products: dict[tuple[str, str], list[tuple[Product, float]]] = defaultdict(list)
        details = zip(terms.details, of_details.tolist(), detail_effects, strict=True)
        for (term, _), slope, effect in details:
            if not slope and not (self.bins and isinstance(term, Shape)):
                continue
            if isinstance(term, Product):
                product = replace(term, weight=term.weight * slope)
                products[terms.columns_of(term)].append((product, effect))
            else:
                by_feature[j := term.ramps[0].feature] += effect
                rises[j] += zip(term.ramps, slope * np.array(term.heights), strict=True)

        numbers = [j for j, feature in enumerate(terms.encoded) if feature.kind == "number"]
        draw = self._bins if self.bins else self._curve
        drawn = {j: draw(j, plain[j], rises[j]) for j in numbers}
        total, cuts = self.rows.everyone.weight.sum(), {j: found.cuts for j, found in drawn.items()}
        in_all, counted, tallies = reduce(
            merge, self.rows.map(partial(_tally, terms.encoded, cuts, total))
        )

        def curve(j: int) -> Curve | Bins:
            if j in drawn:
                return drawn[j].finish(tallies[j])
            _, slopes = _joined(terms.knots[j], plain[j], rises[j])
            off_and_on = np.column_stack([in_all - counted[:, j], counted[:, j]]).clip(0)
            rows, positives = map(tuple, off_and_on.tolist())
            name = terms.encoded[j].name
            return Curve(name, (0.0, 1.0), (float(slopes[0]),), rows, positives, ())

        characteristics = tuple(
            Characteristic(name, 0.0 - by_feature[own].sum(), tuple(map(curve, own)))
            for name, own in indices_by_column(terms.encoded).items()
        )
        pairs = tuple(
            Pair(names, 0.0 - sum(effect for _, effect in own), tuple(term for term, _ in own))
            for names, own in sorted(products.items(), key=lambda item: -self._size(item[1]))
        )
        return characteristics, pairs

    @cached_property
    def _some(self) -> Excerpt:
        """An even sample of the rows."""
        everyone = self.rows.everyone
        return self.rows.take(everyone[:: len(everyone.index) // _OBSERVED_ROWS + 1])[0]

    def _size(self, products: list[tuple[Product, float]]) -> float:
        return float(np.std(sum(product.of(self._some.A) for product, _ in products)))

    def _bins(self, j: int, _: Floats, rises: Rises) -> _Draft:
        edges, place = np.unique([step.high for step, _ in rises], return_inverse=True)
        effects = np.append(0.0, np.bincount(place, [r for _, r in rises], len(edges)).cumsum())

        def finish(tallies: tuple[Floats, ...]) -> Bins:
            return Bins(self.terms.encoded[j].name, *_lists(edges, effects, *tallies[0]))

        return _Draft((edges,), finish)

    def _curve(self, j: int, slopes: Floats, rises: Rises) -> _Draft:
        features, knots, some = self.terms.encoded, self.terms.knots[j], self._some
        if j not in self.chosen_knots:
            knots, slopes = _joined(knots, slopes, rises)
        weight = some.rows.weight * usual_rows(some.A, features, j)
        observed = _observed(column(some.A, j).clip(knots[0], knots[-1]), some.rows, weight)

        def finish(tallies: tuple[Floats, ...]) -> Curve:
            by_knot, (histogram, _) = tallies
            lists = _lists(knots, slopes, *by_knot, histogram.round(4))
            return replace(Curve(features[j].name, *lists), observed=observed)

        even = knots[0] + np.arange(1, _BINS) * ((np.ptp(knots) or 1) / _BINS)
        return _Draft((between(knots), even), finish)


def _lists(*arrays: Floats) -> Any:
    return (tuple(values.tolist()) for values in arrays)


def _tally(
    features: Sequence[Feature],
    cuts: Mapping[int, tuple[Floats, ...]],
    total: float,
    A: Any,
    is_positive: Any,
    weight: Floats,
) -> tuple[Any, ...]:
    """A block's shares of the ``total`` weight, and the positive part of each.

    They are of all its rows, of each feature, and of each number's usual rows between its cuts.
    """
    shares = np.array([weight, weight * is_positive]) / total
    tallies = {}
    for j, own in cuts.items():
        x, usual = column(A, j), shares[0] * usual_rows(A, features, j)
        tallies[j] = tuple(_between_cuts(x, edges, is_positive, usual) for edges in own)
    return shares.sum(axis=1), shares @ A, tallies


def _between_cuts(x: Floats, edges: Floats, is_positive: Any, share: Floats) -> Floats:
    cell = 2 * places(edges, x, np.greater_equal).astype(np.intp) + is_positive
    negative, positive = np.bincount(cell, share, 2 * len(edges) + 2).reshape(-1, 2).T
    return np.array([negative + positive, positive])


def _observed(x: Floats, rows: Subset, share: Floats) -> tuple[tuple[float, float], ...]:
    """In bands of quantiles, with those of too few rows left out."""
    band = places(band_edges(x, share, BANDS), x).astype(np.intp)
    each = share > 0, share, share * x, share * rows.is_positive
    count, mass, values, bads = (np.bincount(band, v) for v in each)
    full = count >= LEAST_ROWS
    return tuple(
        zip(
            (values[full] / mass[full]).tolist(),
            (bads[full] / mass[full]).round(4).tolist(),
            strict=True,
        )
    )


def _joined(knots: Floats, slopes: Floats, rises: Rises) -> tuple[Floats, Floats]:
    """One curve from segments and ramps, without the knots at which it runs straight on."""
    pieces = [*zip(knots, knots[1:], slopes, strict=False)]
    pieces += [(ramp.low, ramp.high, rise / (ramp.high - ramp.low)) for ramp, rise in rises]
    knots = np.union1d(knots, [end for *ends, _ in pieces for end in ends])
    if len(knots) == 1:
        return knots.repeat(2), np.zeros(1)
    slopes = np.zeros(len(knots) - 1)
    for low, high, slope in pieces:
        slopes[(low <= knots[:-1]) & (knots[1:] <= high)] += slope
    starts = np.append(True, ~np.isclose(slopes[1:], slopes[:-1], rtol=_SAME_SLOPE, atol=0))
    return knots[np.append(starts, True)], slopes[starts]


def in_whole_points(
    card: Card, rows: TrainingRows, features: Sequence[Feature], chosen_knots: Collection[int]
) -> Card:
    """Every line of the points table rounded, and the base set to keep the mean points."""
    scale, parts, first = card.scale, [], 0

    def rounded(effect: Any) -> Any:
        return np.rint(scale.factor * effect) * scale.one_point + 0.0

    for part in card.characteristics:
        curves, offset = list(part.curves), rounded(part.offset)
        beside, was = offset, part.offset  # what a row has before its indicator
        if isinstance(bins := curves[0], Bins):
            steps = replace(bins, effects=tuple(rounded(was + np.array(bins.effects)) - offset))
            curves[0] = steps if first in chosen_knots else _merged(steps)
            was += bins.at(features[first].encoding.fill).item()
            beside = rounded(was)
        for k, curve in enumerate(curves):
            if isinstance(curve, Curve):
                curves[k] = replace(curve, slopes=(float(rounded(was + curve.slopes[0]) - beside),))
        parts.append(Characteristic(part.name, float(offset), tuple(curves)))
        first += len(curves)
    whole = replace(card, characteristics=tuple(parts))
    lost = sum(rows.map(lambda A, _, weight: weight @ (card.score(A) - whole.score(A))))
    base = card.base + lost / rows.everyone.weight.sum()
    points = round(scale.points(card.prior_log_odds + base))
    return replace(whole, base=scale.log_odds(points) - card.prior_log_odds, whole=True)


def _merged(bins: Bins) -> Bins:
    """Neighbours with the same points as one."""
    starts = np.flatnonzero(np.diff(bins.effects, prepend=np.nan))
    sums = (np.add.reduceat(values, starts) for values in (bins.shares, bins.positives))
    lists = np.take(bins.edges, starts[1:] - 1), np.take(bins.effects, starts), *sums
    return Bins(bins.feature, *_lists(*lists))


def importance(card: Card, A: Any, weight: Floats) -> pd.DataFrame:
    """Each column's mean absolute points, and how often it is the main reason for a rejection."""
    points = card.by_column(parts := card.contributions(A, points=True))
    rejected = pd.Series(weight * (card.score(A) > 0))
    reasons = rejected.groupby(card.reasons(parts, 1).reason_1, observed=False).sum()
    table = {
        "column": points.columns,
        "points": np.average(points.abs(), axis=0, weights=weight),
        "reason": reasons.to_numpy() / (rejected.sum() or 1),
    }
    return pd.DataFrame(table).sort_values("points", ascending=False, ignore_index=True)
