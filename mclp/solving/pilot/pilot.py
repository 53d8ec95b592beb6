"""The pilot: an approximate optimum over some hinges. It saves time, and proves nothing."""

import time
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from mclp.solving.clock import Clock
from mclp.solving.core.hinges import Hinges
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


class Pilot:
    """A run on the same hinges as an earlier one starts from a point on that one's path.

    ``latest`` is the plane of the last step that was taken.
    """

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.latest: Vector | None = None
        self._restarts = WeakKeyDictionary[Hinges, tuple[tuple[int, ...], Point]]()
        self._prices: dict[tuple[int, ...], Vector] = {}

    def run(self, form: StandardForm, hinges: Hinges, tolerance: float = 1e-8) -> Estimate:
        shape, restart = self._restarts.pop(hinges, (None, None))
        with self.clock.phase("pilot"), np.errstate(all="ignore"):
            if restart is not None and shape == form.shape:
                warm = self._converge(Narrowing(form, hinges, restart), _WARM_STEPS, tolerance)
                if warm.converged:
                    return warm
            prices = self._prices.get(form.shape, np.ones(1))
            dear = _DEAR < prices.max() < SUSPECT_DUAL
            cold = cold_start(form, hinges, np.maximum(prices, 1) if dear else 1.0)
            return self._converge(Narrowing(form, hinges, cold), _COLD_STEPS, tolerance)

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
                self._restarts[hinges] = form.shape, replace(restart, infeasibility=1.0)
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
