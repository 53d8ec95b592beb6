"""The pass that draws a weighted sample of the hinges."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import Index
from mclp.solving.core.block_hinges import BlockHinges
from mclp.solving.core.hinges import Hinges, stack
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Block
from mclp.solving.data.moments import row_reach
from mclp.solving.pilot.band import Band, Placed
from mclp_formulations.data import Vector

_FAR_REACH = 3  # typical moves; few hinges of well-behaved data go beyond it
# Of a hinge whose overlap is squared, which curves the objective however far out it is.
_MOST_NEGLECT = 10


class Drawn(NamedTuple):
    """Hinges drawn at random, each of which ``stands_for`` several and carries their weight.

    ``missed`` is, by subtotal, what the sample lacks of the overlapping hinges' sums of ``Z`` and
    the gap. Adding it makes the sample's overlap and its slope exact at the plane it was drawn for.
    ``pull`` does the same for the slope of the objective's squares.
    """

    hinges: Hinges
    stands_for: Vector
    missed: Vector
    pull: Vector | float = 0.0

    @classmethod
    def joined(cls, parts: Sequence[Drawn]) -> Drawn:
        hinges, stands_for, missed, pull = zip(*parts, strict=True)
        return cls(stack(hinges), np.concatenate(stands_for), np.sum(missed, axis=0), sum(pull))


def importance(hinges: Hinges | BlockHinges, placed: Placed, rates: Vector) -> Vector:
    """A hinge matters by its weight and reach, and by its chance of crossing its kink."""
    # In proportion to its reach is best for the slope. One far beyond the others may also be all
    # that bounds the sample's optimum.
    reach = placed.reach * np.maximum(placed.reach / _FAR_REACH, 1)
    spread = placed.distance * placed.distance
    spread += 1
    if (curvature := hinges.curvature) is not None:
        curved = (curvature > 0).take(hinges.subtotal) & (placed.residual > 0)
        np.minimum(spread, _MOST_NEGLECT, out=spread, where=curved)
    return np.divide(rates.take(hinges.subtotal) * hinges.weight * reach, spread, out=spread)


def _chosen(random: np.random.Generator, chance: Vector, shape: tuple[int, int]) -> Index:
    """One die for each sample, turned a little for each line, spreads a draw over the samples."""
    lines, samples = shape
    dice, chance = random.random(samples), np.broadcast_to(chance, shape)
    chosen = []
    for line in range(lines):
        chosen.append(line * samples + np.flatnonzero(dice < chance[line]))
        if line + 1 < lines:
            dice -= 1 / lines
            dice += dice < 0
    return np.concatenate(chosen)


def draw(subtotals: Subtotals, level: int, rates: Vector, band: Band | None, block: Block) -> Drawn:
    """Near the kink if there is a band. Without one, far and rare rows are favoured."""
    hinges = BlockHinges(block, subtotals)
    if band is None:
        chance = rates.take(hinges.subtotal) * hinges.weight * row_reach(block) ** 2
    else:
        chance = importance(hinges, placed := band.place(hinges), rates)
    index = _chosen(np.random.default_rng([level, *block.seed]), chance, hinges.shape)
    drawn, count = hinges.take(index), np.maximum(1 / hinges.at(chance, index), 1)
    drawn = replace(drawn, weight=drawn.weight * count)
    if band is None:
        return Drawn(drawn, count, np.zeros((len(subtotals), subtotals.units.layout.size + 1)))
    unsampled = np.multiply(hinges.weight, placed.residual > 0, out=placed.distance)
    unsampled.reshape(-1)[index] *= 1 - count
    sums, pull = hinges.sums(unsampled), hinges.pull(unsampled, placed.residual)
    return Drawn(drawn, count, np.column_stack([sums.Z, sums.gap]), pull)
