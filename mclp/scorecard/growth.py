"""Column generation for a card: solve, let the duals price every detail, and add the best.

A row's *pull* is its dual, signed towards its own class. A term that is left out would lower the
objective if the pulls along it add up to more than it costs. It costs ``price`` standard errors of
that sum, so one price means the same on weak data as on strong.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mclp.estimators.plane import Plane
from mclp.scorecard.extent import LEAST_ROWS
from mclp.scorecard.folds import Subset, balanced_shares
from mclp.scorecard.freedom import Freedom
from mclp.scorecard.products import DISCOUNT, Products
from mclp.scorecard.ramps import Floats, Product, Ramp, Shape
from mclp.scorecard.rows import Excerpt
from mclp.scorecard.shapes import Shapes
from mclp.scorecard.terms import Terms
from mclp.solving.engine import Engine
from mclp_formulations import AdditiveM2

EngineFor = Callable[[Excerpt, Terms], Engine]

PRICES = (3.0, 2.3, 1.8, 1.4, 1.1, 0.85)
_BEYOND_CHANCE = 4.0  # standard errors
_A_ROUND = 80  # new shapes, and as many products
_BANDS = 10
# A row's variance is mostly that of its band of scores. Its own pull alone would make a stretch
# with no row of the rarer class look certain. And no row is taken to be free of all doubt.
_OWN_SHARE, _FLOOR = 0.3, 0.1
_NEARLY_PAYS = 0.85  # of its price; a detail with less pull has no part in the optimum


@dataclass(frozen=True)
class Dictionary:
    """What all the folds of a fit draw their details from."""

    freedom: Freedom
    factors: list[Ramp]

    def within(self, kept: Any) -> Dictionary:
        """That of the features which are kept, if not all are."""
        if kept is None:
            return self
        freedom = replace(self.freedom, free=self.freedom.free & kept)
        return Dictionary(freedom, [ramp for ramp in self.factors if kept[ramp.feature]])


class Growth:
    """The terms of some rows, as they grow from the plain ones."""

    def __init__(
        self, excerpt: Excerpt, terms: Terms, dictionary: Dictionary, engine_for: EngineFor
    ) -> None:
        self.excerpt, self.A, self.rows, self.terms = excerpt, excerpt.A, excerpt.rows, terms
        self._dictionary, self._engine_for = dictionary.within(excerpt.kept), engine_for
        self._products: Products | None = None

    def solve(self, formulation: AdditiveM2) -> None:
        """Estimate the ``plane`` and the pulls, and drop the details that it does not use."""
        engine = self._engine_for(self.excerpt, self.terms)
        coef, boundary, duals = engine.estimate_with_duals(formulation)
        Z, side = engine.problem.source.A, 1 - 2.0 * self.rows.is_positive
        self._noise = engine.problem.data(formulation, engine.anchor).noise
        self._pull = side * (0.0 if duals is None else duals)  # without them, nothing is priced
        self._variance = _variances(self._pull, Z @ coef, self.rows)
        cost = formulation.price * self._noise * np.array([f.chance for f in self.terms.features])
        used = np.abs(self._pull @ Z) >= _NEARLY_PAYS * cost
        self.terms, self.plane = self.terms.keeping(used), Plane(coef[used], boundary)

    @property
    def has_evidence(self) -> bool:
        """Whether some detail is worth more than the luckiest of so many would be by chance."""
        worth = [
            ratio * (DISCOUNT if isinstance(term, Product) else 1)
            for ratio, term in self._worth(_BEYOND_CHANCE)
            if self._detail(term)
        ]
        return max(worth, default=0) > _BEYOND_CHANCE

    def extend(self, price: float) -> None:
        """Add the details that are worth most at this price."""
        found = self._worth(price)
        held = {term for term, _ in self.terms.details}
        new = (self._detail(term) for _, term in found if term not in held)
        self.terms = replace(self.terms, details=(*self.terms.details, *filter(None, new)))

    def _worth(self, price: float) -> list[tuple[float, Any]]:
        if not self._pull.any():
            return []
        priced = self._pull, self._variance, price
        found: list[Any] = sorted(self._shapes.worth(*priced), key=lambda one: -one[0])[:_A_ROUND]
        if ramps := self._dictionary.factors:
            freedom, features = self._dictionary.freedom, self.terms.encoded
            if self._products is None:
                self._products = Products(self.A, ramps, features, freedom, self._variance)
            found += self._products.worth(*priced, self.terms.pairs, _A_ROUND)
        return found

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes(self.A, self.terms.encoded, self.terms.left_out, self._dictionary.freedom)

    def _detail(self, term: Shape | Product) -> Any:
        """The term with its feature, or None if too few rows bear it."""
        share, features = self._variance / self._variance.sum(), self.terms.encoded
        if isinstance(term, Shape):
            values, ramps, rate = term.of(self.A), term.ramps[:1], 1.0
        else:
            ramps, rate = (term.first, term.second), DISCOUNT
            first, second = ((x := ramp.of(self.A)) - share @ x for ramp in ramps)
            values = first * second
        squares = (values - share @ values) ** 2
        if not squares.sum() ** 2 > LEAST_ROWS * (squares @ squares):
            return None
        # As a number of a monotone column, it is signed with that column's segments.
        signed = [r.feature for r in ramps if self._dictionary.freedom.sign[r.feature]]
        name = " × ".join(features[ramp.feature].name for ramp in ramps)
        return term, features[(signed or [ramps[0].feature])[0]]._replace(
            name=f"detail of {name}",
            kind="number" if signed else "detail",
            chance=rate * float(np.sqrt(self._variance @ squares)) / self._noise,
        )


def _variances(pull: Floats, order_by: Floats, rows: Subset) -> Floats:
    """What each row adds to the variance of a sum of pulls. The bands weigh both classes alike."""
    weight = rows.weight
    order = np.argsort(order_by.round(9), kind="stable")
    band, share = np.empty(len(pull), np.intp), balanced_shares(rows.is_positive, weight)
    band[order] = _BANDS * (share[order].cumsum() - share[order] / 2)
    usual = weight * np.bincount(band, pull**2)[band] / np.bincount(band, weight)[band]
    floor = _FLOOR * weight * (pull @ pull) / weight.sum()
    return (_OWN_SHARE * pull**2 + (1 - _OWN_SHARE) * usual + floor) / (1 + _FLOOR)
