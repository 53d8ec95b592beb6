"""The pilot: an approximate optimum over some hinges. It saves time, and proves nothing."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mclp.solving.clock import Clock
from mclp.solving.core.hinges import Hinges, tie_width
from mclp.solving.pilot.estimate import SUSPECT_DUAL, Estimate
from mclp.solving.pilot.interior import Manner, Point, cold_start
from mclp.solving.pilot.narrowing import Narrowing
from mclp.solving.pilot.standard import StandardForm
from mclp_formulations.data import Vector

# Bold steps pass the few hinges that cut the predictor short, so they can always aim low. A pilot
# that has not converged after them goes on with textbook ones, which are slower and surer. A warm
# start must first regain the central path.
BOLD, _CAREFUL = Manner(10, 0.25), Manner(3, 0.25)
_TEXTBOOK, _RETURNING = Manner(1, 1), Manner(10, 1)
_COLD_STEPS = (BOLD,) * 30 + (_CAREFUL,) * 20 + (_TEXTBOOK,) * 30
_WARM_STEPS = (_RETURNING,) * 3 + (BOLD,) + (_CAREFUL,) * 16
_NEAR_STEPS = (BOLD,) * 12 + (_CAREFUL,) * 8
_ERRORS = 6  # of a start that is near; hinges further from their kink are merged at once
_BEND = 0.2  # the share of a step by which a path of optima is taken to leave a straight line
_PATIENCE = 40  # steps in which mu has not halved, as on an unbounded relaxation
_DIVERGED = 1e9  # in solver units, where everything starts at about 1
_OUTRUN = -100  # a subtotal so far below zero is on its way to minus infinity

LEAST_OBJECTIVE = 1e-4  # gaps are relative to the objective, or to this where it is smaller
_LEAST_MU = 1e-15  # double precision resolves no less
_MOST_BOOST = 1e3  # a boosted barrier blurs its hinge, so mu has up to this much further to fall
_MU_BY_INFEASIBILITY = 1e-5  # mu may not run further ahead of feasibility, or the steps jam
_INFEASIBILITY_BY_GAP = 100  # it is a loose bound, and the backend removes what is left
_STALLED_GAP, _STALLED_INFEASIBILITY = 1e-6, 1e-2  # near enough for its duals to guide the backend
# The gap at which a point is kept for the next start. The point before is kept instead, where it
# is within this many times that.
_EARLY, _EARLIER = 0.005, 3
_DEAR = 3  # a price so far above 1 takes many steps to reach, so the next run starts at it
FINEST_GAP = 1e-12
_REFINABLE = 1e-4  # whoever asks for a coarser gap than this wants speed, and is never refined


class Near(NamedTuple):
    """The end of a run on other hinges that stood for the same ones, and its scores' ``error``."""

    point: Point
    error: float

    @classmethod
    def beyond(cls, first: Point, second: Point, columns: int) -> Near:
        """One more step, along evenly spaced models."""
        x, v = 2 * second.x - first.x, np.maximum(2 * second.v - first.v, 0)
        move = float(np.linalg.norm((second.x - first.x)[:columns]))
        return cls(replace(second, x=x, v=v), max(_BEND * move, tie_width(x[:columns])))


class _Past(NamedTuple):
    """The runs on some hinges: their form's shape, a point on the last path, and the last ends."""

    shape: tuple[int, ...]
    restart: Point
    ends: tuple[Point, ...]


class Pilot:
    """A run on the same hinges as an earlier one starts from a point on that one's path.

    ``latest`` is the plane of the last step that was taken. While models come ``in_even_steps``,
    two optima point to the next.
    """

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.latest: Vector | None = None
        self.in_even_steps = False
        self._past = WeakKeyDictionary[Hinges, _Past]()
        self._prices: dict[tuple[int, ...], Vector] = {}

    def run(
        self,
        form: StandardForm,
        hinges: Hinges,
        tolerance: float = 1e-8,
        near: Near | None = None,
    ) -> Estimate:
        past = self._past.pop(hinges, None)
        past = past if past and past.shape == form.shape else None
        ends = past.ends if past and self.in_even_steps else ()
        if len(ends) == 2:
            near = Near.beyond(*ends, hinges.Z.shape[1])
        with self.clock.phase("pilot"), np.errstate(all="ignore"):
            for search, steps in self._starts(form, hinges, near, past):
                if (found := self._converge(search, steps, tolerance)).converged:
                    break
        if self.in_even_steps and (now := self._past.get(hinges)):
            self._past[hinges] = now._replace(ends=(*ends[-1:], found.end))
        return found

    def _starts(
        self, form: StandardForm, hinges: Hinges, near: Near | None, past: _Past | None
    ) -> Iterator[tuple[Narrowing, tuple[Manner, ...]]]:
        """A warm one if there is any, and then a cold one."""
        if near is not None:
            search = Narrowing(form, hinges, near.point.blurred(hinges, near.error))
            search.begin_within(_ERRORS * near.error)
            yield search, _NEAR_STEPS
        elif past is not None:
            yield Narrowing(form, hinges, past.restart), _WARM_STEPS
        prices = self._prices.get(form.shape, np.ones(1))
        dear = _DEAR < prices.max() < SUSPECT_DUAL
        cold = cold_start(form, hinges, np.maximum(prices, 1) if dear else 1.0)
        yield Narrowing(form, hinges, cold), _COLD_STEPS

    def _converge(self, search: Narrowing, steps: tuple[Manner, ...], tolerance: float) -> Estimate:
        form, hinges = search.state.form, search.hinges
        boost = float(np.clip(np.median(search.state.boost[: len(hinges)]), 1, _MOST_BOOST))
        found, restart, seconds, least, idle = None, None, 0.0, np.inf, 0
        last = len(steps)
        for number, manner in enumerate(steps):
            self.clock.check(needs=seconds)
            state, began = search.state, time.perf_counter()
            size = abs(state.objective) + LEAST_OBJECTIVE
            newton = state.step(manner, _MU_BY_INFEASIBILITY * state.infeasibility * size)
            before = newton.at
            if restart is None:
                early = newton
            least, idle = (state.mu, 0) if state.mu < least / 2 else (least, idle + 1)
            outrun = state.x[form.subtotal].min() < _OUTRUN or idle >= _PATIENCE
            if outrun or not max(np.abs(state.x).max(), state.mu) < _DIVERGED:
                break
            self.latest, seconds = state.t, time.perf_counter() - began
            feasible = state.infeasibility <= _INFEASIBILITY_BY_GAP * tolerance
            close = feasible and state.mu <= max(tolerance * size / boost, _LEAST_MU)
            if not search.review(before, narrow=not close and state.mu < size / 2):
                continue
            if restart is None and state.mu < _EARLY * size:
                restart = (before if before.mu < _EARLIER * _EARLY * size else state).point()
            if close and restart is not None:
                found = Estimate(
                    form, hinges, early, before.t, state.point(), search.overlapping(), True
                )
                self._past[hinges] = _Past(form.shape, replace(restart, infeasibility=1.0), ())
                self._prices[form.shape] = found.end.prices * ~form.hard
                if not (FINEST_GAP < tolerance <= _REFINABLE and (more := found.worth_refining)):
                    return found
                tolerance, last = FINEST_GAP, number + more
            if number >= last:
                break
        if found is not None:
            return found
        # On very degenerate hinges it can stall just short, where its duals are still worth having.
        finite = np.isfinite(search.state.mu + search.state.x.sum())
        state = search.state if finite and search.state.mu < _DIVERGED else before
        near = state.mu < _STALLED_GAP * size and state.infeasibility < _STALLED_INFEASIBILITY
        stalled = bool(state is search.state and near)
        overlapping = search.overlapping() if stalled else np.full(len(hinges), 0.5)
        return Estimate(form, hinges, early, before.t, state.point(), overlapping, stalled)
