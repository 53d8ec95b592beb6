"""A plane on the way to the optimum, with what a sample says of the hinges near its kink."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mclp.solving.arrays import lengths
from mclp.solving.core.hinges import on_kink_width, tie_width
from mclp.solving.pilot.band import Band, Placed
from mclp.solving.pilot.estimate import Estimate
from mclp.solving.pilot.sampling import Drawn, importance
from mclp_formulations.data import Vector

_RANDOM_MOVES = 2  # with the plane and its last move, four rows: what BLAS multiplies at once
_LEAST_MOVE = 10  # tie widths
# Where many hinges are tied, the pilot leaves them a trace off their kink. A tie is taken to reach
# this many times as far as this quantile of those traces.
_MANY_TIED, _TRACES, _TRACE_QUANTILE = 3, 5, 0.9
_RATE_ROUNDS = 5  # of a fixed-point iteration, which only has to come near
_ONE_HINGE = 0.02  # of a sample: one light hinge that stands for very many must not set the rate
_TYPICAL_OF = 500  # hinges, which are enough for a median
_ASTRAY = 1.1  # times the overlap of the position that it left


@dataclass(frozen=True)
class Position:
    """A band of width 1 about a plane. It is ``clear`` if no hinge was found to bind there."""

    unit_band: Band
    sample: Drawn
    clear: bool

    @classmethod
    def of(cls, t: Vector, other: Vector, estimate: Estimate, sample: Drawn) -> Position:
        """The way to the ``other`` plane sizes the band's moves, and the pilot shapes them."""
        moves, tie = np.vstack([other - t, _loose_directions(estimate)]), _tie(estimate)
        few = sample.hinges.matrix(slice(None, None, len(sample.hinges) // _TYPICAL_OF + 1))
        steps = moves @ few.T
        size = max(float(np.median(np.abs(steps[0]))), _LEAST_MOVE * tie)
        scale = np.full((len(moves), 1), size / (np.median(lengths(steps[1:])) or 1))
        scale[0] = 1
        typical = max(float(np.median(lengths(scale * steps))), size)
        return cls(Band(t, scale * moves, typical, tie), sample, estimate.is_clear)

    @property
    def t(self) -> Vector:
        return self.unit_band.t

    def moved_to(self, t: Vector, overlap: Vector, estimate: Estimate | None) -> Position | None:
        """The position at a relaxation's optimum, unless its true ``overlap`` shows it astray."""
        if estimate is None or not estimate.converged:
            return None
        astray = overlap.sum() > _ASTRAY * estimate.hinges.overlap(self.t).sum()
        if astray and not estimate.is_clear:
            return None
        return Position.of(t, self.t, estimate, self.sample)

    def band(self, width: float) -> Band:
        return replace(self.unit_band, width=width)

    @cached_property
    def placed(self) -> Placed:
        return self.unit_band.place(self.sample.hinges)

    @cached_property
    def _ranked(self) -> tuple[Vector, Vector]:
        """The sample's distances in order, and how many hinges that are not tied are that near."""
        residual, reach, distance = self.placed
        order = distance.argsort()
        untied = np.abs(residual) > self.unit_band.tie * reach
        count = (self.sample.stands_for * untied)[order]
        count[: len(self.t)] = 0  # these define the plane, and stand for no others
        return distance[order], count.cumsum()

    def within(self, width: float) -> float:
        """About how many hinges a band holds, besides the tied ones."""
        distance, total = self._ranked
        return float(total[max(int(distance.searchsorted(width, side="right")) - 1, 0)])

    def width_for(self, count: float) -> float:
        distance, total = self._ranked
        last = int(total.searchsorted(count)) - 1
        return max(float(distance[max(last, 0)]), self.unit_band.tie / self.unit_band.typical)

    def rate_for(self, size: int, width: float, balance: Vector) -> float:
        """The sampling rate that draws about ``size`` hinges, given that no chance exceeds 1."""
        hinges, stands_for, *_ = self.sample
        placed = self.placed._replace(distance=self.placed.distance / width)
        each, rate = importance(hinges, placed, balance) / stands_for, float(size)
        most = _ONE_HINGE * size
        for _ in range(_RATE_ROUNDS):
            rate *= size / float(np.minimum(stands_for * np.minimum(rate * each, 1), most).sum())
        return rate


@np.errstate(all="ignore")
def _loose_directions(estimate: Estimate) -> Vector:
    """Random moves of the plane, in the shape of the set of planes that are nearly optimal."""
    return np.nan_to_num(estimate.early.random_moves(_RANDOM_MOVES), posinf=0, neginf=0)


def is_tied(estimate: Estimate) -> bool:
    """Whether far more hinges lie on their kink than it takes to pin the plane."""
    return len(estimate.near_kink[0]) > _MANY_TIED * len(estimate.t)


def _tie(estimate: Estimate) -> float:
    if not estimate.converged:
        return tie_width(estimate.t)
    trace = np.quantile(estimate.near_kink[0], _TRACE_QUANTILE) if is_tied(estimate) else 0.0
    return max(on_kink_width(estimate.t), _TRACES * float(trace))
