"""The best choice of columns, by branch and bound over supersets (Furnival and Wilson 1974).

A node has some columns ``taken`` and some more ``allowed``. The optimum over all that are allowed
bounds every choice among them.
"""

import heapq
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mclp.errors import warn
from mclp.solving.arrays import Mask
from mclp.solving.certificate import CoreOptimum, to_beat
from mclp.solving.clock import Stopped
from mclp.solving.reduction.method import FastMethod
from mclp.solving.search.grace import GRACE_SECONDS, grace
from mclp.solving.search.screening import Bowl, Screen
from mclp.solving.search.switches import Switches
from mclp_formulations.data import Vector
from mclp_solvers import Status

# A node that its parent's bowl puts less than this part of the way to the best is not worth a fit.
_HOPELESS = 0.8
_MOST_SKIPS = 1  # only a fit raises the bound
_BEFORE_GREEDY = 0.25  # of the time; a search that is over by then has no need of the greedy choice
_FITS_TO_JUDGE = 10  # the pace of the greedy choice
_NO_GREEDY = (
    "There was no time to compare the choice of columns with forward selection. Raise time_limit."
)


@dataclass(frozen=True, order=True)
class _Node:
    """Full choices come first, as the best plane so far is what prunes.

    Then comes the least ``bound``, and then the node whose last column cost least to leave out.
    """

    is_open: bool
    bound: float
    cost: float
    taken: Mask = field(compare=False)
    allowed: Mask = field(compare=False)
    near: Bowl | None = field(compare=False)
    skips: int = field(default=0, compare=False)  # fits in a row that its forebears went without


class ChoiceSearch:
    """``best`` is a point to begin with, if there is one."""

    def __init__(self, switches: Switches, fast: FastMethod, best: CoreOptimum | None) -> None:
        self.switches, self.fast, self.clock, self.best = switches, fast, fast.clock, best
        none = np.zeros(len(switches), dtype=bool)
        self._waiting = [_Node(True, -np.inf, 0, none, switches.joinable(none), None)]
        self._screen: Screen | None = None
        self._root: Bowl | None = None

    def run(self, first_only: bool) -> tuple[CoreOptimum, Status]:
        """The time limit waits for one plane, and for the greedy choice if that is within reach."""
        greedy_from, compared = (1 - _BEFORE_GREEDY) * self.clock.remaining, None
        with grace(self.clock):
            self._screen = Screen.of(self.switches, self.fast)
        while self._waiting and not (first_only and self.best):
            if self.best and compared is None and self.clock.remaining <= max(greedy_from, 0):
                compared = self._try_greedy()
            node = heapq.heappop(self._waiting)
            late = self.best is None and self.clock.remaining > -GRACE_SECONDS
            try:
                with grace(self.clock, needed=late):
                    self._visit(node)
            except Stopped as stop:
                if stop.status is not Status.TIME_LIMIT or self.best is None:
                    raise
                heapq.heappush(self._waiting, node)
                if not (self._try_greedy() if compared is None else compared):
                    warn(_NO_GREEDY, RuntimeWarning)
                break
        if self.best is None:
            raise Stopped(Status.INFEASIBLE, "no choice of the columns is feasible")
        bound = min((node.bound for node in self._waiting), default=np.inf)
        if bound >= to_beat(self.best):
            return self.best, Status.OPTIMAL
        proved = self.best.bound is not None and np.isfinite(bound)
        return replace(self.best, bound=bound if proved else None), Status.TIME_LIMIT

    def _visit(self, node: _Node) -> None:
        switches, target, near = self.switches, to_beat(self.best), node.near
        if node.bound >= target:
            return
        if switches.fits(node.allowed):
            self._offer(self._better(node.allowed, target, near))
            return
        if near is not None and node.skips < _MOST_SKIPS:
            bowl = near.without(switches.off(node.allowed))
            if bowl.least - near.least < _HOPELESS * (target - near.least):
                self._branch(replace(node, skips=node.skips + 1), self._costs(bowl, node))
                return
        if self._screen and (screened := self._screen.run(node.allowed, target, near)):
            if screened.bowl is not None:
                self._branch_in(screened.bowl, node, max(node.bound, screened.bound))
        elif (found := self._exact(node.allowed)) and found.least < target:
            if switches.fits(switches.in_use(found.t)):
                self._offer(found)
            elif self._screen and (shape := self._screen.bowl_at(found, node.allowed)):
                self._branch_in(shape, node, found.least)
            else:
                self._branch(replace(node, bound=found.least, near=None), switches.sums(found.t**2))

    def _branch_in(self, bowl: Bowl, node: _Node, bound: float) -> None:
        self._root = self._root or bowl
        self._branch(replace(node, bound=bound, near=bowl, skips=0), self._costs(bowl, node))

    def _costs(self, bowl: Bowl, node: _Node) -> Vector:
        """What it seems to cost to leave out each column that is still free."""
        costs = np.zeros(len(self.switches))
        for switch in np.flatnonzero(node.allowed & ~node.taken):
            costs[switch] = bowl.cost(self.switches.owner == switch)
        return np.nan_to_num(costs)

    def _branch(self, node: _Node, costs: Vector) -> None:
        """Take the dearest columns while they fit. Each leaves a node in which it is left out."""
        taken, allowed, children = node.taken.copy(), node.allowed.copy(), []
        while (free := allowed & ~taken).any():
            switch = np.flatnonzero(free)[costs[free].argmax()]
            others = allowed.copy()
            others[switch] = False
            children.append(replace(node, cost=costs[switch], taken=taken.copy(), allowed=others))
            taken[switch] = True
            allowed &= taken | self.switches.joinable(taken)
        for child in [*children, replace(node, is_open=False, taken=taken, allowed=taken)]:
            heapq.heappush(self._waiting, child)

    def _try_greedy(self) -> bool:
        """Forward selection. It is given up as soon as it is clear that it would end too late."""
        switches, began, fits = self.switches, time.perf_counter(), 0
        taken, singles = np.zeros(len(switches), dtype=bool), np.eye(len(switches), dtype=bool)
        best: CoreOptimum | None = None
        try:
            with grace(self.clock):
                while choices := list[Any](taken | singles[switches.joinable(taken)]):
                    if (root := self._root) is not None:
                        choices.sort(key=lambda choice: root.cost(switches.off(choice)))
                    to_come, before = switches.steps_left(taken) * len(choices), best
                    for done, choice in enumerate(choices):
                        if fits >= _FITS_TO_JUDGE:
                            self.clock.check(
                                (to_come - done) * (time.perf_counter() - began) / fits
                            )
                        if found := self._better(choice, to_beat(best), root):
                            best, taken = found, choice
                        fits += 1
                    if best is before:
                        break
        except Stopped as stop:
            if stop.status is not Status.TIME_LIMIT:
                raise
            return False
        finally:
            self._offer(best)
        return True

    def _better(self, choice: Mask, target: float, near: Bowl | None) -> CoreOptimum | None:
        """The optimum over these columns, if it is below the target."""
        screened = self._screen and target < np.inf and self._screen.run(choice, target, near)
        found = None if screened and screened.bowl is None else self._exact(choice)
        return found if found and found.objective < target else None

    def _exact(self, choice: Mask) -> CoreOptimum | None:
        try:
            return self.fast.optimum(self.switches.core_for(choice))
        except Stopped as stop:
            if stop.status is Status.INFEASIBLE:
                return None
            raise

    def _offer(self, found: CoreOptimum | None) -> None:
        if found is not None and found.objective < to_beat(self.best):
            self.best = self.switches.restored(found)
