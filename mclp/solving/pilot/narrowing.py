"""An iterate of the pilot over the hinges near their kink, with the settled ones merged."""

import numpy as np

from mclp.solving.arrays import Mask
from mclp.solving.core.hinges import Hinges
from mclp.solving.pilot.interior import Iterate, Point
from mclp.solving.pilot.standard import StandardForm
from mclp_formulations.data import Vector

_SPARE_HINGES = 200  # beyond two for each column, which are always kept


class Narrowing:
    def __init__(self, form: StandardForm, hinges: Hinges, start: Point) -> None:
        self.hinges, self.state = hinges, Iterate(form, hinges, start)
        self._kept = np.arange(len(hinges))
        self._side = np.zeros(len(hinges))  # of a merged one: +1 if it overlaps, -1 if it is clear
        self._residual = hinges.residual(self.state.t)
        self._least = 2 * hinges.Z.shape[1] + _SPARE_HINGES

    def begin_within(self, width: float) -> None:
        """From a start near the optimum, merge at once the hinges that are further out."""
        size = np.abs(self._residual)
        if 2 * max(np.count_nonzero(size < width), self._least) < len(size):
            self._keep(size < width, size)

    def review(self, before: Iterate, narrow: bool) -> bool:
        """Merge the hinges that have settled. If a merged one crossed, undo the step instead."""
        state = self.state
        worth_it = narrow and len(state.hinges) > 2 * self._least
        if len(self._kept) == len(self.hinges) < 2 * self._least:
            return True
        merged = len(self._kept) < len(self.hinges)
        residual = self.hinges.residual(state.t) if merged else np.subtract(*state.by_hinge[0])
        crossed = merged and (self._side * residual < 0).any()
        if not crossed and not worth_it:
            self._residual = residual
            return True
        # A hinge has settled if two more such steps would leave it clear of its kink.
        slack = np.abs(residual) - 2 * np.abs(residual - self._residual)
        near = slack < state.point().blur(self.hinges)
        if crossed:
            near[self._kept] = True
            self._least = max(2 * self._least, np.count_nonzero(near))
            self.state = before
        else:
            self._residual = residual
            if 2 * np.count_nonzero(near) > len(state.hinges):
                return True
        self._keep(near, slack)
        return not crossed

    def _keep(self, near: Mask, slack: Vector) -> None:
        """Those that are ``near``, and enough of those with least ``slack``."""
        near[slack.argpartition(min(self._least, len(slack) - 1))[: self._least]] = True
        old, kept = self.state, np.flatnonzero(near)
        self._side = np.sign(self._residual) * ~near
        self.state = Iterate(old.form, self.hinges.narrowed(kept, self._residual > 0), old.point())
        staying = np.flatnonzero(near[self._kept])
        places = kept.searchsorted(self._kept[staying])
        self.state.by_hinge[..., places] = old.by_hinge[..., staying]
        self._kept = kept

    def overlapping(self, slacks: Vector | None = None) -> Vector:
        """Each hinge's dual, from 0 if it is clear to 1 if it overlaps.

        ``slacks`` may stand in for the iterate's own ``s`` and ``u``.
        """
        share = (self._side + 1) / 2
        s, u = (self.state.by_hinge[1] if slacks is None else slacks)[:, : len(self._kept)]
        share[self._kept] = u / (s + u)
        return share
