"""Binary variables that only switch coefficients on and off, as those of ``MaxFeatures`` do.

Their big-M rows bound next to nothing. Taken out of the core, they leave a plain program for each
choice of columns, and that of a choice bounds those of all its subsets.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mclp.solving.arrays import Index, Mask, sum_by
from mclp.solving.certificate import TOLERANCE, CoreOptimum
from mclp.solving.core.compiled import Core
from mclp_formulations.data import Vector

_NO_SWITCH = -1


@dataclass(frozen=True, eq=False)
class Switches:
    """A *choice* is a mask of the switches that are on. It fits if ``budget @ choice <= room``.

    Attributes:
        core: The model without its switches.
        whole: The model with them.
        owner: The switch of each entry of ``t``, or ``_NO_SWITCH``.
        reach: The least and the greatest value that its switch allows each entry while it is on.
    """

    core: Core
    whole: Core
    owner: Index
    reach: Vector
    budget: Vector
    room: Vector

    @classmethod
    def of(cls, core: Core) -> Self | None:
        """None unless every integer is a free switch, which it is never wrong to turn off."""
        lp, size = core.program, core.layout.size
        integer, rows = lp.integer, lp.matrix.tocsr()
        rows.eliminate_zeros()
        curved = lp.hessian is not None and np.diff(lp.hessian.indptr)[integer].any()
        binary = (lp.lower[integer] == 0).all() and (lp.upper[integer] == 1).all()
        if curved or not binary or lp.cost[integer].any():
            return None
        # Every row with a switch is turned to read ``... <= limit``.
        touched = np.flatnonzero(np.diff(rows[:, integer].indptr))
        capped = np.isfinite(lp.row_upper[touched])
        if (capped & np.isfinite(lp.row_lower[touched])).any():
            return None
        limit = np.where(capped, lp.row_upper[touched], -lp.row_lower[touched])
        turned = (rows[touched] * np.where(capped, 1.0, -1.0)[:, None]).tocsr()
        on, others = turned[:, integer], turned[:, ~integer]
        is_link = np.diff(others.indptr) > 0
        budget, gates, gated = on[~is_link].toarray(), on[is_link], others[is_link]
        simple = gates.nnz == gated.nnz == is_link.sum() and not limit[is_link].any()
        if not simple or (budget < 0).any() or (limit < 0).any() or (gates.data > 0).any():
            return None
        coef, side = gated.indices, (gated.data > 0).astype(int)
        if (coef >= core.layout.features).any():
            return None
        owner, reach = np.full(size, _NO_SWITCH), np.full((2, size), np.inf)
        owner[coef] = gates.indices
        np.minimum.at(reach, (side, coef), np.abs(gates.data / gated.data))
        if (owner[coef] != gates.indices).any() or np.isinf(reach[:, coef]).any():
            return None
        rest = core.part(np.delete(np.arange(rows.shape[0]), touched), np.flatnonzero(~integer))
        return cls(rest, core, owner, reach * [[-1], [1]], budget, limit[~is_link])

    def __len__(self) -> int:
        return self.budget.shape[1]

    def fits(self, choice: Mask) -> bool:
        return bool((self.budget @ choice <= self.room + TOLERANCE).all())

    def joinable(self, choice: Mask) -> Mask:
        """The switches of which any one could be turned on as well."""
        spare = self.room + TOLERANCE - self.budget @ choice
        return ~choice & (self.budget <= spare[:, None]).all(axis=0)

    def steps_left(self, choice: Mask) -> int:
        """About how many more switches could be turned on together."""
        spare, usual = self.room - self.budget @ choice, self.budget.mean(axis=1)
        return round((spare[usual > 0] / usual[usual > 0]).min(initial=len(self)))

    def off(self, choice: Mask) -> Mask:
        """The entries of ``t`` that a choice holds at zero."""
        return ~np.append(choice, True)[self.owner]

    def sums(self, values: Vector) -> Vector:
        """For each switch, the sum of a value over its entries of ``t``."""
        return sum_by(self.owner + 1, values, len(self) + 1)[1:]

    def core_for(self, choice: Mask) -> Core:
        lp, t = self.core.program, self.core.layout.t
        reach: Vector = np.where(self.off(choice), 0, self.reach)
        lower, upper = lp.lower.copy(), lp.upper.copy()
        lower[t], upper[t] = lower[t].clip(min=reach[0]), upper[t].clip(max=reach[1])
        return self.core.changed(lower=lower, upper=upper)

    def in_use(self, t: Vector) -> Mask:
        return self.sums(np.abs(t)) > 0

    def restored(self, optimum: CoreOptimum) -> CoreOptimum:
        """An optimum of ``core`` as a point of the whole model."""
        integer = self.whole.program.integer
        x = np.empty(len(integer))
        x[~integer], x[integer] = optimum.x, self.in_use(optimum.t)
        return replace(optimum, x=x, duals=None, reduced_costs=None, hinge_duals=None)
