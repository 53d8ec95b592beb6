"""Closing in on the optimum of many hinges, from that of a small sample of them all.

Where the hinges lie evenly about their kink, a few steps of Newton's method do it. Elsewhere each
step is the LP of a new sample, drawn near the kink of the last plane and corrected by the exact
slope of the overlap there. Either way only the curvature is estimated. If it rests on ``c``
hinges, the next move is about ``sqrt(p / c)`` of this one.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mclp.solving.core.compiled import Core
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Pass
from mclp.solving.pilot.band import Band
from mclp.solving.pilot.estimate import Estimate
from mclp.solving.pilot.pilot import Near, Pilot
from mclp.solving.pilot.position import Position, is_tied
from mclp.solving.pilot.sampling import Drawn, draw
from mclp.solving.pilot.smoothing import Smoothed, smooth
from mclp.solving.pilot.standard import StandardForm, standard_form
from mclp_formulations.data import Vector

_LEAST_SAMPLE, _SAMPLE_A_COLUMN = 3000, 60  # below these, one more level costs more than it saves
_FIRST_SHARE = 0.5  # of a sample, for the first: it has only to come within Newton's reach
_FEW_CERTAIN = 0.05  # with more hinges sure to be drawn, rows are too unlike for that small a one
_FIRST_GAP, _LATER_GAP = 1e-4, 1e-6  # a sample's own error is far larger
_STEADY = 1.5  # the factor by which prices differ between samples by chance
_LEAST_PRICE = 0.05  # of the highest, in sampling
_MAX_LEVELS = 5
_SAFETY = 4.0  # the last band, in expected moves; hinges that cross further out cost another round
_SAMPLES_IN_BAND = 4  # a band that holds no more is solved exactly, and not sampled again
_LEAST_FOR_A_SUBTOTAL = 0.25  # of an equal share of a sample
# Hinges for each column: the fewest and the most that Newton's curvature rests on.
_FEWEST_NEAR, _MOST_NEAR = 15, 200
_ROUNDED = 0.6  # a kink is rounded over this share of the move that is expected
_STEP_GAP, _STEP_BLUR = 1e-5, 0.3  # a step's tolerance, and the share of that width it starts at
_LEAST_NEXT_MOVE, _MOST_NEXT_MOVE = 0.15, 0.6  # shares of the last; Newton's method fails above
_NEWTON_SAFETY = 5.0  # as ``_SAFETY``
_HINGE_IN_BAND = 25  # costs the pilot what so many cost a pass


class Approached(NamedTuple):
    """A position, and the ``width`` of band that should hold every hinge that is still to cross.

    A pilot on that band may start from ``near`` its optimum.
    """

    position: Position
    width: float
    near: Near | None = None


def sample_size(core: Core) -> int:
    """It follows the rows and not the gaps: several gaps need no better curvature than one."""
    rows, columns = core.subtotals.rows, core.layout.size
    return int(max(rows ** (2 / 3), _SAMPLE_A_COLUMN * columns, _LEAST_SAMPLE))


class Approach:
    """The first sample depends on no plane, so it is kept in ``samples`` for the next model."""

    def __init__(
        self, core: Core, pilot: Pilot, one_pass: Pass, samples: dict[Hashable, Drawn]
    ) -> None:
        self.subtotals, self.columns = core.subtotals, core.layout.size
        self.pilot, self.one_pass, self.samples = pilot, one_pass, samples
        self.form, self.size = standard_form(core), sample_size(core)
        self.balance = _balance(self.subtotals)

    def first_sample(self, share: float = _FIRST_SHARE) -> Drawn:
        if (key := (self.subtotals.key, share)) not in self.samples:
            if share == _FIRST_SHARE:
                self.samples.clear()
            self.samples[key] = self._draw(0, share * self.size * self.balance, None)
        return self.samples[key]

    def run(self, share: float = _FIRST_SHARE) -> Approached:
        """From this ``share`` of a sample. Rows unfit for Newton's method get a whole one."""
        subtotals, size, sample = self.subtotals, share * self.size, self.first_sample(share)
        if share < 1 and np.mean(sample.stands_for == 1) > _FEW_CERTAIN:
            return self.run(1)
        estimate = self.pilot.run(self.form, sample.hinges, _FIRST_GAP)
        position = Position.of(estimate.t, estimate.early.at.t, estimate, sample)
        residual = position.placed.residual
        overlapping = np.count_nonzero(residual > position.unit_band.tie)
        if not estimate.converged or overlapping < self.columns:
            # No step can follow, so the band rests on this sample alone.
            return self.run(1) if share < 1 else Approached(position, position.width_for(size))
        # The share of hinges that its plane misplaces follows the error of a sample quantile.
        above = np.average(residual > 0, weights=sample.stands_for)
        misplaced = 2 * np.sqrt(above * (1 - above) * self.columns / size) * subtotals.hinges
        width = position.width_for(max(misplaced, self.size / 4))
        even = subtotals.curvature is None and not (subtotals.hard.any() or is_tied(estimate))
        found = even and share < 1 and self._by_newton(position, estimate, width)
        return found or self._by_samples(position, estimate, width)

    def _by_newton(self, position: Position, first: Estimate, width: float) -> Approached | None:
        """None if the moves do not shrink as they should."""
        fewest, sample = _FEWEST_NEAR * self.columns, position.sample
        enough = 2 * fewest + self.subtotals.hinges / _HINGE_IN_BAND
        estimate, last_move = first, np.inf
        for _ in range(_MAX_LEVELS):
            t, before = position.t, estimate
            rounded = position.unit_band.typical * max(_ROUNDED * width, position.width_for(fewest))
            if (step := self._newton_step(before, rounded)) is None:
                return None
            estimate, found = step
            position = Position.of(estimate.t, t, first, found.within(sample, t, rounded))
            if (move := position.unit_band.typical) > _MOST_NEXT_MOVE * last_move:
                return None
            last_move, width = move, max(np.sqrt(self.columns / len(found.near)), _LEAST_NEXT_MOVE)
            band = max(_NEWTON_SAFETY * width, position.width_for(fewest))
            few = position.within(band) <= min(enough, _SAMPLES_IN_BAND * self.size)
            if few and _is_steady(before, estimate):
                return Approached(position, band, Near(estimate.end, width * move))
        return None

    def _newton_step(self, last: Estimate, rounded: float) -> tuple[Estimate, Smoothed] | None:
        most = _MOST_NEAR * self.columns / self.subtotals.hinges
        parts = self.one_pass(partial(smooth, self.subtotals, last.t, rounded, most))
        found = Smoothed.joined(parts)
        if len(found.near) < 2 * self.columns or not (found.sums.weight > 0).all():
            return None
        model, near = found.as_hinges(last.t, last.end.prices), Near(last.end, _STEP_BLUR * rounded)
        estimate = self.pilot.run(self.form, model, _STEP_GAP, near)
        # A centroid that crosses its kink shows a step far beyond where the curvature holds.
        return (estimate, found) if estimate.converged and estimate.residual.min() > 0 else None

    def _by_samples(self, position: Position, estimate: Estimate, width: float) -> Approached:
        size = self.size
        for level in range(1, _MAX_LEVELS + 1):
            rates = self.balance * _relative(estimate)
            rate = position.rate_for(size, width, rates)
            sample, t = self._draw(level, rate * rates, position.band(width)), position.t
            previous = estimate
            estimate = self.pilot.run(_corrected(self.form, sample), sample.hinges, _LATER_GAP)
            # A negative overlap means that the correction, which holds nearby only, was outrun.
            if not estimate.converged or estimate.end.x[self.form.subtotal].min() < 0:
                break
            position = Position.of(estimate.t, t, estimate, sample)
            crossed = (position.placed.residual > 0) != (sample.hinges.residual(t) > 0)
            next_move = np.sqrt(self.columns / (crossed.sum() or 1))
            few = position.within(_SAFETY * next_move) <= _SAMPLES_IN_BAND * size
            if few and _is_steady(previous, estimate):
                return Approached(position, max(_SAFETY * next_move, position.width_for(size / 2)))
            width = next_move / 2
        return Approached(position, position.width_for(2 * size))

    def _draw(self, level: int, rates: Vector, band: Band | None) -> Drawn:
        drawn = Drawn.joined(self.one_pass(partial(draw, self.subtotals, level, rates, band)))
        return drawn._replace(hinges=drawn.hinges.evened(self.subtotals.hard))


def _balance(subtotals: Subtotals) -> Vector:
    """Rates that give each class half of a sample, however rare, and every subtotal some of it."""
    of_class = np.bincount(subtotals.good, subtotals.share)[subtotals.good.astype(int)]
    classes = len(np.unique(subtotals.good))
    least = _LEAST_FOR_A_SUBTOTAL / (len(subtotals) * subtotals.share)
    return np.maximum(1 / (classes * of_class), least)


def _relative(estimate: Estimate) -> Vector:
    """Prices over the highest. Hinges of a total that costs nothing must still be kept in view."""
    prices = estimate.end.worth(estimate.hinges)
    return np.maximum(prices / prices.max(), _LEAST_PRICE)


def _is_steady(before: Estimate, after: Estimate) -> bool:
    """A price that has jumped shows a constraint that the step before had misjudged."""
    return bool(np.abs(np.log(_relative(after) / _relative(before))).max() < np.log(_STEADY))


def _corrected(form: StandardForm, sample: Drawn) -> StandardForm:
    """The form with the missed hinges' overlap, which is linear in the plane, in its subtotals."""
    missed, cost = sample.missed, form.cost_x.copy()
    C, rhs, (subtotals, columns) = form.C_joint.copy(), form.rhs.copy(), missed[:, :-1].shape
    C[:subtotals, :columns] += missed[:, :-1]
    rhs[:subtotals] += missed[:, -1]
    cost[:columns] -= sample.pull
    return replace(form, C_joint=C, rhs=rhs, cost_x=cost)
