"""Mehrotra's predictor-corrector, for a small core LP joined to many weighted hinges.

For a hinge ``Z t + alpha - beta = gap`` of weight ``w``, the dual is ``w u``. Its subtotal's price
is ``lambda``, so ``s = lambda - u`` and ``u`` are the dual slacks of ``alpha`` and ``beta``.
Eliminating all four leaves one small symmetric system, whose only large term is
``Z' (w / D) Z`` with ``D = alpha / s + beta / u``. Hinges that share a row of ``Z`` add their
``w / D`` first. Where overlap is squared, with the curvature ``q``, ``s`` gains ``q alpha``.

The barrier is weighted by ``w``, so a hinge of weight 2 behaves as two. But no hinge's barrier is
lighter than their mean weight, or the lightest would block every step that they cross in.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mclp.solving.core.hinges import Hinges
from mclp.solving.pilot.newton import Newton
from mclp.solving.pilot.standard import StandardForm
from mclp_formulations.data import Vector

SETTLED_DUAL = 0.01  # a dual this near its bound, as a share of its range, has chosen its side
# A total that binds nothing has a price near zero. Its hinges are judged at this share of the top.
_LEAST_PRICE = 0.01
_TINY = 1e-150  # keeps prices of zero from dividing by zero
_GAP_IN_MU = 10  # the duality gap is within this many times mu
_FIRST_SLACK, _FIRST_COST = 0.3, 0.003  # of the core's variables, found by trial on real data
_TO_BOUNDARY = 0.99  # the usual share of the longest step
_SHORT_PREDICTOR = 1 / 30  # a step below this, times the boldness, says little of the curvature
# A step that makes mu grow more is taken again, this much less boldly.
_MOST_GROWTH, _CAUTION = 2, 3
_PUT_BACK = (1e-3, 0.3)  # the range of what a variable that crossed zero keeps of its value


class Manner(NamedTuple):
    """A step may be ``boldness`` times the textbook one, and aims at most at this share of mu."""

    boldness: float
    most_centring: float


@dataclass(frozen=True)
class Point:
    """The core's part of an iterate. The hinges' part follows from it, near the central path.

    ``y`` begins with the price of each of the ``subtotals``.
    """

    x: Vector
    y: Vector
    v: Vector
    z: Vector
    barrier: Vector
    mu: float
    infeasibility: float
    subtotals: int
    least_barrier: float

    @property
    def prices(self) -> Vector:
        return self.y[: self.subtotals]

    def boost(self, hinges: Hinges) -> Vector:
        """The weight of each hinge's barrier, over its own."""
        return np.maximum(self.least_barrier / hinges.weight, 1)

    def worth(self, hinges: Hinges) -> Vector:
        """By subtotal, the dual of a hinge with a usual overlap."""
        return self.prices if hinges.curvature is None else self.prices + hinges.curvature

    def blur(self, hinges: Hinges) -> Vector:
        """A hinge that is further than this from its kink has a settled dual."""
        worth = self.worth(hinges)
        prices = np.maximum(worth, max(_LEAST_PRICE * worth.max(), _TINY))
        return (self.mu / (SETTLED_DUAL * prices)).take(hinges.subtotal) * self.boost(hinges)

    @property
    def gap_bound(self) -> float:
        return _GAP_IN_MU * self.mu

    def blurred(self, hinges: Hinges, width: float) -> Point:
        """Back up the central path from an optimum, until these hinges have kinks so wide."""
        least = hinges.weight.mean()
        mu = width * self.prices.max() * min(float(np.median(hinges.weight)) / least, 1)
        # In units in which a cold start has both at 1, each pair keeps its difference.
        unit = self.barrier / _FIRST_SLACK
        half = (self.v / _FIRST_SLACK - self.z / unit) / 2
        lesser = mu / (np.sqrt(half**2 + mu) + np.abs(half))
        v, z = lesser + np.maximum(2 * half, 0), lesser - np.minimum(2 * half, 0)
        return replace(
            self, v=_FIRST_SLACK * v, z=unit * z, mu=mu, infeasibility=1.0, least_barrier=least
        )


def cold_start(form: StandardForm, hinges: Hinges, price: Vector | float) -> Point:
    """Where no overlap is allowed, one hinge may carry the whole dual, so its price starts high."""
    lightest = hinges.weight.min(where=form.hard.take(hinges.subtotal), initial=1.0)
    y, prices = np.zeros(len(form.rhs)), np.where(form.hard, 1 / lightest, price)
    y[: len(prices)], mu = prices, prices.max()
    v, z = np.full(len(form.cost_v), _FIRST_SLACK), np.maximum(form.cost_v, _FIRST_COST)
    x = np.zeros(len(form.cost_x))
    return Point(x, y, v, mu * z, v * z, mu, 1.0, len(prices), hinges.weight.mean())


class Iterate:
    """``pairs[0]`` holds ``alpha``, ``beta`` and ``v / barrier``; ``pairs[1]`` their slacks.

    The slices ``alpha``, ``beta`` and ``v`` pick those parts from either.
    """

    def __init__(self, form: StandardForm, hinges: Hinges, point: Point) -> None:
        self.form, self.hinges, m = form, hinges, len(hinges)
        self.alpha, self.beta, self.v = slice(m), slice(m, 2 * m), slice(2 * m, None)
        self.plane, self.priced = slice(hinges.Z.shape[1]), slice(hinges.subtotals)
        self.x, self.y, self.barrier = point.x, point.y, point.barrier
        self.mu, self.infeasibility = point.mu, point.infeasibility
        self.weight = np.concatenate([hinges.weight, hinges.weight, self.barrier])
        self.least_barrier, boost = point.least_barrier, point.boost(hinges)
        self.boost = np.concatenate([boost, boost, np.ones(len(self.barrier))])
        self.weight /= self.weight @ self.boost

        # The centre of each hinge at this plane: alpha s = beta u = mu, alpha - beta = residual.
        residual, price = hinges.residual(self.t), self.y.take(hinges.subtotal)
        self.curvature = None if hinges.curvature is None else hinges.curvature[hinges.subtotal]
        if (q := self.curvature) is not None:
            price = (
                np.maximum(price, 0) + q * np.maximum(residual, 0) + np.sqrt(q * self.mu * boost)
            )
        floor = self.mu * boost / price
        half = np.abs(residual) / 2
        lesser = floor + floor**2 / (np.sqrt(half**2 + floor**2) + half)
        alpha, beta = lesser + np.maximum(residual, 0), lesser - np.minimum(residual, 0)
        primal = np.concatenate([alpha, beta, point.v / self.barrier])
        self.pairs = np.array([primal, self.mu * self.boost / primal])
        self.pairs[1, self.v] = point.z

    def __copy__(self) -> Iterate:
        """Several times quicker than the default, which a small step would notice."""
        twin = object.__new__(Iterate)
        twin.__dict__.update(self.__dict__)
        return twin

    @property
    def t(self) -> Vector:
        return self.x[self.plane]

    @property
    def by_hinge(self) -> Vector:
        """A view of ``[[alpha, beta], [s, u]]``."""
        return self.pairs[:, : self.v.start].reshape(2, 2, len(self.hinges))

    @property
    def objective(self) -> float:
        v = self.barrier * self.pairs[0, self.v]
        form, x = self.form, self.x
        curved = 0.0 if form.H is None else x @ form.H @ x / 2
        squares = self.hinges.squares(self.t, self.pairs[0, self.alpha])
        return float(form.cost_x @ x + form.cost_v @ v + curved + squares)

    @property
    def dual_range(self) -> Vector:
        """What each hinge's ``s + u`` should be."""
        price = self.y.take(self.hinges.subtotal)
        return (
            price if self.curvature is None else price + self.curvature * self.pairs[0, self.alpha]
        )

    def point(self) -> Point:
        v, z = self.pairs[:, self.v]
        core = self.x, self.y, self.barrier * v, z.copy(), self.barrier
        return Point(*core, self.mu, self.infeasibility, self.hinges.subtotals, self.least_barrier)

    def feasible_slacks(self) -> Vector:
        """``s`` and ``u`` after a step that only removes the infeasibility.

        A bound from those is as tight as one from the iterate three steps later.
        """
        _, _, change = Newton(self).direction(self.pairs[0])
        return np.maximum(self.pairs[1] + change[1], 0)[: self.v.start].reshape(2, -1)

    def step(self, manner: Manner, least_mu: float) -> Newton:
        """One step, which may be longer than the nearest bound allows.

        Among thousands of hinges, a few always block the textbook step. Going past them and then
        putting each back inside its bounds halves the number of steps. Returns the system solved.
        """
        before, pairs, boldness = copy(self), self.pairs, manner.boldness
        newton = Newton(before)
        _, _, change = newton.direction(None)
        reach = 1 / np.maximum(-(change / pairs).min(axis=1, keepdims=True), 1)
        ahead = pairs + reach * change
        centring = (self.weight @ (ahead[0] * ahead[1]) / self.mu) ** 2
        centring = min(max(min(centring, manner.most_centring), least_mu / self.mu), 1.0)
        # After a very short predictor, as from a warm start, its second-order term misleads.
        trust = min(reach.min() / (_SHORT_PREDICTOR * boldness), 1)
        target = (centring * self.mu * self.boost - trust * change[0] * change[1]) / pairs[1]
        dx, dy, change = newton.direction(target)

        blocked = -(change / pairs).min(axis=1)
        while True:
            primal, dual = length = 1 / np.maximum(blocked / (_TO_BOUNDARY * boldness), 1)
            self.x, self.y = before.x + primal * dx, before.y + dual * dy
            self.pairs = pairs + length[:, None] * change
            self.infeasibility = before.infeasibility * (1 - length.min())
            if boldness > 1:
                self._put_back(pairs, min(max(centring, _PUT_BACK[0]), _PUT_BACK[1]))
            self.mu = self.weight @ (self.pairs[0] * self.pairs[1])
            if not (boldness > 1 and self.mu > _MOST_GROWTH * before.mu):
                return newton
            boldness = max(min(boldness, blocked.max()) / _CAUTION, 1)

    def _put_back(self, before: Vector, least_share: float) -> None:
        """Reflect what crossed a bound, and restore each ``alpha - beta`` and ``s + u``."""
        alpha, beta, crossed = self.alpha, self.beta, self.pairs
        reflected: Vector = np.minimum(-crossed, before / 2)
        inside: Vector = np.maximum(least_share * before, reflected)
        lift: Vector = np.maximum(inside - crossed, 0)
        lift[0, alpha] = lift[0, beta] = np.maximum(lift[0, alpha], lift[0, beta])
        self.pairs = crossed + lift
        self.infeasibility += lift @ self.weight @ [1, 1 / max(self.y[self.priced].max(), 1)]
        least = least_share * (before[1, alpha] + before[1, beta]).min()
        self.y[self.priced] = np.maximum(self.y[self.priced], least)
        slacks = self.by_hinge[1]
        slacks *= self.dual_range / (slacks[0] + slacks[1])
