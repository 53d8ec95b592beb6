"""Whether a choice of columns can beat an objective. Most need no finished fit to tell.

A few steps of the pilot give duals. Merging the hinges in those shares is a relaxation whatever the
duals are, so the backend's optimum over the centroids alone is a proved bound.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dgesv

from mclp.solving.arrays import Mask
from mclp.solving.certificate import CoreOptimum
from mclp.solving.clock import Stopped
from mclp.solving.core.compiled import Core
from mclp.solving.core.hinges import Hinges
from mclp.solving.pilot.interior import cold_start
from mclp.solving.pilot.narrowing import Narrowing
from mclp.solving.pilot.newton import Newton
from mclp.solving.pilot.pilot import BOLD, LEAST_OBJECTIVE
from mclp.solving.pilot.standard import standard_form
from mclp.solving.reduction.columns import has_priced_columns
from mclp.solving.reduction.method import FastMethod
from mclp.solving.reduction.reduced import Reduced
from mclp.solving.reduction.working_set import pilot_pays
from mclp.solving.search.switches import Switches
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations.data import Vector

# With more rows an exact fit is the quicker, and with more cells a copy of them is too large.
_MOST_ROWS, _MOST_CELLS = 150_000, 40_000_000
_MOST_STEPS = 20
# Gaps, as shares of the objective: the last that is wide enough to show the curvature, that at
# which a plane is good enough to branch on, and that at which only an exact fit can tell more.
_CURVED, _SETTLED, _FINEST = 1e-2, 1e-3, 1e-7
_OF_THE_MARGIN = 0.3  # a bound is tried for once the gap is this part of what there is to spare
_LEAST_HINGES, _MOVES, _WIDER = 1000, 2.0, 3


@dataclass(frozen=True, eq=False)
class Bowl:
    """The objective near its ``least`` at ``t``, as a quadratic whose Hessian has this ``inverse``.

    It guides a search, and proves nothing.
    """

    t: Vector
    least: float
    inverse: Vector

    def cost(self, off: Mask) -> float:
        """That of holding these entries of the plane at zero."""
        return float(self.t[off] @ self._solved(off, self.t[off])) / 2

    def without(self, off: Mask) -> Bowl:
        push, on = self._solved(off, self.inverse[off]), ~off
        inverse = (self.inverse - self.inverse[:, off] @ push) * np.outer(on, on)
        inverse[off, off] = 1  # so that they can be held at zero once more, at no cost
        return Bowl(on * (self.t - self.t[off] @ push), self.least + self.cost(off), inverse)

    def _solved(self, off: Mask, right: Vector) -> Vector:
        *_, solved, singular = dgesv(self.inverse[off][:, off], right) if off.any() else (right, 0)
        return np.zeros_like(right) if singular else solved


class Screened(NamedTuple):
    """What no plane of a choice can beat, and its ``bowl`` if it seems to beat the target."""

    bound: float
    bowl: Bowl | None = None


class Screen:
    """Unless its ``hinges`` are all there are, it ``proves`` nothing, and only gives bowls."""

    def __init__(
        self, switches: Switches, hinges: Hinges, backend: TimedBackend, proves: bool
    ) -> None:
        self.switches, self.backend, self.proves = switches, backend, proves
        self.hinges, self.form = replace(hinges, origin=None), standard_form(switches.core)

    @classmethod
    def of(cls, switches: Switches, fast: FastMethod) -> Self | None:
        """None where the pilot cannot take the hinges, or merging them bounds nothing."""
        core = switches.core
        merges = core.hinged and core.subtotals.curvature is None
        if not merges or has_priced_columns(core, fast.source):
            return None
        proves = core.subtotals.rows <= min(_MOST_ROWS, _MOST_CELLS / core.layout.size)
        hinges = fast.all_hinges(core.subtotals) if proves else fast.sample(core)
        return cls(switches, hinges, fast.backend, proves) if pilot_pays(hinges) else None

    def run(self, choice: Mask, target: float, near: Bowl | None) -> Screened | None:
        """None if the pilot cannot tell. ``near`` is the bowl of a choice that holds this one."""
        if not self.proves:
            return None
        hinges = self.hinges
        with self.backend.clock.phase("pilot"), np.errstate(all="ignore"):
            if near is not None and len(hinges) > 2 * _LEAST_HINGES:
                t = near.without(self.switches.off(choice)).t
                residual, move = hinges.residual_and_move(t, (t - near.t)[None])
                count = max(int(np.count_nonzero(np.abs(residual) < _MOVES * move)), _LEAST_HINGES)
                while 2 * count < len(hinges):
                    nearest = np.abs(residual).argpartition(count)[:count]
                    if found := self._over(hinges.narrowed(nearest, residual > 0), choice, target):
                        return found
                    count *= _WIDER
            return self._over(hinges, choice, target)

    def bowl_at(self, found: CoreOptimum, choice: Mask) -> Bowl | None:
        """That about the exact optimum of a choice."""
        with self.backend.clock.phase("pilot"), np.errstate(all="ignore"):
            screened = None if self.proves else self._over(self.hinges, choice, np.inf)
        bowl = screened and screened.bowl
        return Bowl(found.t, found.objective, bowl.inverse) if bowl else None

    def _over(self, hinges: Hinges, choice: Mask, target: float) -> Screened | None:
        core, on = self.switches.core_for(choice), ~self.switches.off(choice)
        form, few = self.form.over(on), replace(hinges, Z=hinges.Z[:, on])
        search, t = Narrowing(form, few, cold_start(form, few, 1.0)), np.zeros(len(on))
        curved: Newton | None = None
        for _ in range(_MOST_STEPS):
            self.backend.clock.check()
            newton = search.state.step(BOLD, 0)
            size = abs(search.state.objective) + LEAST_OBJECTIVE
            if not search.review(newton.at, narrow=search.state.mu < size / 2):
                continue
            state = search.state
            gap, estimate, t[on] = state.mu, state.objective + core.program.offset, state.t
            if not _FINEST * size < gap < np.inf:
                break
            if curved is None or newton.at.mu > _CURVED * size:
                curved = newton
            if gap < min(_SETTLED * size, target - estimate):
                hidden = self.hinges.overlap(t) - hinges.overlap(t)
                estimate += float(state.point().prices @ hidden)
                inverse = np.eye(len(t))
                inverse[np.ix_(on, on)] = curved.inverse_hessian()
                if not (estimate < target and np.isfinite(inverse).all()):
                    break
                return Screened(self._bound(core, hinges, search), Bowl(t, estimate, inverse))
            clear = gap < _OF_THE_MARGIN * (estimate - target)
            if clear and (bound := self._bound(core, hinges, search)) >= target:
                return Screened(bound)
        return None

    def _bound(self, core: Core, hinges: Hinges, search: Narrowing) -> float:
        shares = search.overlapping(search.state.feasible_slacks())
        if not np.isfinite(shares).all():
            return -np.inf
        try:
            return Reduced(core, hinges.narrowed(np.arange(0), shares)).solve(self.backend).least
        except Stopped:  # an exact fit gives the reason, and the clock is looked at again
            return -np.inf
