"""The passes that bring hinges into memory: all of them, or a relaxation that is tight nearby."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import Index
from mclp.solving.core.block_hinges import BlockHinges, Sums
from mclp.solving.core.hinges import SAME_FINGERPRINT, Hinges
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Block
from mclp.solving.pilot.band import Band
from mclp_formulations.data import Vector

_LEAST_ROOM = 16  # hinges of each kind that even a small block may keep singly
_MOST_REACH = 100  # medians; beyond it, one outlier would take the room of all the others
# Why a hinge is unsettled, and the room for each role. A band may be fuller than was foretold.
_CROSSED, _NEAR, _TIED = range(3)
_ROOMS = np.array([1, 3, 0.5])


class Condensed(NamedTuple):
    """The unsettled hinges, and the sums and the form of the settled ones that overlap."""

    unsettled: Hinges
    settled: Sums
    form: Vector | float


def every_hinge(subtotals: Subtotals, block: Block) -> Hinges:
    hinges = BlockHinges(block, subtotals)
    return hinges.take_with_origin(np.flatnonzero(np.broadcast_to(hinges.weight, hinges.shape)))


def condense(
    subtotals: Subtotals, band: Band, planes: Sequence[Vector], share: float, block: Block
) -> Condensed:
    """A relaxation of the block that is exact near the band's plane, and at each of ``planes``.

    Unsettled are the hinges on their kink, the others in the band, and those that change sides at
    some plane. They are merged down to a few times a ``share`` of the block.
    """
    hinges = BlockHinges(block, subtotals)
    residual, reach, distance = band.place(hinges)
    scores = hinges.scores(np.array(planes)) if planes else ()
    residuals, overlapping = (
        [residual, *map(hinges.residual, planes, scores, strict=True)],
        residual > 0,
    )
    room = max(share * overlapping.size, _LEAST_ROOM)
    # Where overlapping hinges are this rare, the optimum depends on every one of them.
    unsettled = (distance <= 1) | (overlapping & (np.count_nonzero(overlapping) <= room))
    for other in residuals[1:]:
        unsettled |= (other > 0) != overlapping
    index = np.flatnonzero(unsettled & (hinges.weight > 0))
    found = hinges.take_with_origin(index)
    if len(index) > room and subtotals.curvature is None:  # merging would lose part of the squares
        at = [hinges.at(values, index) for values in (reach, distance, *residuals)]
        found = _thinned(found, band, room, *at)
    settled = np.multiply(hinges.weight, overlapping, out=distance)
    settled.put(index, 0)
    return Condensed(found, sums := hinges.sums(settled), hinges.form(settled, sums))


def _thinned(
    hinges: Hinges, band: Band, room: float, reach: Vector, distance: Vector, *residuals: Vector
) -> Hinges:
    """Merged to fit the room. Hinges of one *kind* are on the same side at every plane."""
    role = np.where(np.abs(residuals[0]) <= band.tie * reach, _TIED, distance <= 1)
    if (np.bincount(role, minlength=len(_ROOMS)) <= _ROOMS * room).all():
        return hinges
    kind = len(_ROOMS) * hinges.subtotal + role
    for values in residuals:
        kind = np.unique(2 * kind + (values > 0), return_inverse=True)[1]
    # The kinds share their role's room by the root of their size, which leaves small ones whole.
    size = np.bincount(kind)[kind]
    length = np.sqrt(size) * (np.bincount(role, size**-0.5, len(_ROOMS)) / (_ROOMS * room))[role]
    # Runs are shorter where hinges move more, since those part first.
    reach = np.minimum(reach, _MOST_REACH * np.median(reach))
    length = np.where(length > 1, length * np.bincount(kind, reach)[kind] / (size * reach), 1)
    order_by = np.where(role == _CROSSED, residuals[-1], residuals[0])
    return hinges.merged(_runs(kind, order_by, hinges.fingerprint(), length))


def _runs(kind: Index, order_by: Vector, fingerprint: Vector, length: Vector) -> Index:
    """Groups of about ``length`` neighbours in order, none of which mixes two kinds of hinge.

    Tied hinges lie off the kink by a trace that grows with their dual, so neighbours in that
    order can share one dual, and merging them loses nothing.
    """
    order = np.lexsort([order_by, kind])
    # Repeats of one hinge merge for free, and leave room for shorter runs.
    steps: Vector = np.diff(fingerprint[order], prepend=np.inf)
    differs = np.abs(steps) > SAME_FINGERPRINT
    position = np.floor(
        np.cumsum(differs / np.maximum(length[order] * differs.sum() / len(order), 1))
    )
    starts = np.diff(position, prepend=-1) + np.diff(kind[order], prepend=0) > 0
    group = np.empty(len(order), dtype=np.intp)
    group[order] = np.cumsum(starts) - 1
    return group
