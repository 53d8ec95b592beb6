"""The pass behind Newton's method on all the hinges, with each kink rounded as in Huber's loss.

It gives the overlap's slope and its curvature. So a step has to solve only the core, with a
quadratic in place of the hinges.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import gram
from mclp.solving.core.block_hinges import BlockHinges, Sums
from mclp.solving.core.forms import form_about
from mclp.solving.core.hinges import Hinges, centroids, stack
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Block
from mclp.solving.data.moments import row_reach
from mclp.solving.pilot.sampling import Drawn
from mclp_formulations.data import Vector


class Smoothed(NamedTuple):
    """The ``sums`` over all hinges, as far as each overlaps, and some that are ``near`` their kink.

    Each of those ``stands_for`` several, and curves the overlap by its ``steepness``.
    """

    sums: Sums
    near: Hinges
    stands_for: Vector
    steepness: Vector

    @classmethod
    def joined(cls, parts: Sequence[Smoothed]) -> Smoothed:
        sums, near, *each = zip(*parts, strict=True)
        return cls(reduce(add, sums), stack(near), *map(np.concatenate, each))

    def as_hinges(self, t: Vector, prices: Vector) -> Hinges:
        """Centroids and a form, which have the objective's slope and curvature at ``t``."""
        near = self.near
        curvature = self.stands_for * self.steepness * near.weight * prices[near.subtotal]
        form = form_about(t, gram(near.Z, near.by_row(curvature)))
        return replace(centroids(*self.sums, None, 0.0), scatter=form)

    def within(self, sample: Drawn, t: Vector, width: float) -> Drawn:
        """A sample of all the hinges, with these in place of its own few near their kink."""
        far = np.flatnonzero(np.abs(sample.hinges.residual(t)) > width)
        stands_for = np.append(self.stands_for, sample.stands_for[far])
        return Drawn(stack([self.near, sample.hinges[far]]), stands_for, sample.missed)


def smooth(subtotals: Subtotals, t: Vector, width: float, most: float, block: Block) -> Smoothed:
    """Kinks are rounded over ``width`` on either side. At ``most`` this share of hinges is kept."""
    hinges, steepness = BlockHinges(block, subtotals), 0.5 / width / row_reach(block)
    share = hinges.residual(t)
    share *= steepness
    index = np.flatnonzero(np.abs(share) < 0.5)
    index = index[hinges.at(hinges.weight, index) > 0]
    stride = int(len(index) / (most * share.size)) + 1
    index = index[::stride]
    share += 0.5
    sums = hinges.sums(np.multiply(share.clip(0, 1, out=share), hinges.weight, out=share))
    stands_for = np.full(len(index), float(stride))
    return Smoothed(sums, hinges.take(index), stands_for, hinges.at(steepness, index))
