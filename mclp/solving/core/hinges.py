"""A set of weighted hinges in memory, and the merging that relaxes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mclp.solving.arrays import Groups, Index, Mask, gram, lengths, renumbered, scale_rows, sum_by
from mclp.solving.core.forms import form_value
from mclp.solving.core.layout import Layout
from mclp_formulations.data import Vector

SAME_FINGERPRINT = 1e-12  # equal rows differ by no more, whatever the order of a product's sums
_SAME_CELL = 1e-14  # a few last bits
_ORDERED_HINGES = 1000  # up to here, a set is sorted even if nothing in it repeats
_FEW_REPEATS = 0.01  # merging so small a share saves less than the copy costs
# Of the size of the scores: what an interior point cannot resolve, and what a vertex cannot.
_TIED, _ON_KINK = 1e-6, 1e-8
_LEAST_SCORE, _MOST_SCORE = 1e-3, 100.0


def score_size(t: Vector) -> float:
    """Capped, since one enormous coefficient on a rare column says nothing of the other rows."""
    return min(float(np.abs(t).max()), _MOST_SCORE)


def tie_width(t: Vector) -> float:
    """Hinges this near their kink may turn out to lie on it."""
    return _TIED * (_LEAST_SCORE + score_size(t))


def on_kink_width(t: Vector) -> float:
    """At an exact optimum, hinges this near their kink lie on it."""
    return _ON_KINK * (_LEAST_SCORE + score_size(t))


class Origin(NamedTuple):
    """Hinges of the data, by ``number`` and ``weight``, and the ``place`` in a set of each."""

    number: Index
    weight: Vector
    place: Index


@dataclass(frozen=True, eq=False)
class Hinges:
    """``Z t + alpha - beta = gap`` in solver units, each hinge with its weight and its subtotal.

    A hinge's *residual* ``gap - Z t`` is its overlap where positive, and is zero at its *kink*.
    Hinges may share a row of ``Z``, which ``row`` then gives. ``subtotals`` counts those.

    Where the objective has a ``curvature``, the squares of merged hinges are more than that of
    their centroid. ``scatter`` is the form that makes up the difference.
    """

    Z: Any
    gap: Vector
    weight: Vector
    subtotal: Index
    subtotals: int
    row: Index | None = None
    curvature: Vector | None = None
    scatter: Vector | None = None
    origin: Origin | None = None

    @classmethod
    def none(cls, layout: Layout) -> Hinges:
        return cls(
            np.zeros((0, layout.size)), np.zeros(0), np.zeros(0), np.arange(0), layout.subtotals
        )

    def __len__(self) -> int:
        return len(self.gap)

    def __getitem__(self, index: Index) -> Hinges:
        used, row = index, None
        if self.row is not None:
            used, row = renumbered(self.row[index], self.Z.shape[0])
        each = self.gap[index], self.weight[index], self.subtotal[index]
        return Hinges(self.Z[used], *each, self.subtotals, row, self.curvature)

    @cached_property
    def single_precision(self) -> Any:
        return self.Z.astype(np.float32)

    @cached_property
    def _groups(self) -> Groups:
        return Groups(self.subtotal, self.subtotals, self.row)

    def matrix(self, index: Index | slice = slice(None)) -> Any:
        """A row of ``Z`` for each of these hinges."""
        return self.Z[index if self.row is None else self.row[index]]

    def spread(self, by_row: Any) -> Any:
        """A value for each hinge, from one for each row of ``Z``."""
        return by_row if self.row is None else by_row[self.row]

    def by_row(self, values: Vector) -> Vector:
        """The sum over the hinges of each row of ``Z``."""
        return values if self.row is None else sum_by(self.row, values, self.Z.shape[0])

    def by_subtotal(self, values: Vector) -> Vector:
        """Each subtotal's weighted sum of one value a hinge."""
        return self._groups.sums(self.weight * values)

    def sums(self, weight: Vector) -> Vector:
        """Each subtotal's sum of ``Z``, with these weights."""
        return self._groups.row_sums(self.Z, weight)

    def residual(self, t: Vector) -> Vector:
        return self.gap - self.spread(self.Z @ t)

    def residual_and_move(self, t: Vector, moves: Vector) -> tuple[Vector, Vector]:
        """Also the length of what several steps of the plane each do to the residual."""
        return self.residual(t), self.spread(lengths(moves @ self.Z.T))

    def overlap(self, t: Vector) -> Vector:
        return self.by_subtotal(np.maximum(self.residual(t), 0))

    def form(self, share: Vector | float = 1.0) -> Vector:
        """The objective's squares of the residuals, for this share of each hinge."""
        assert self.curvature is not None
        weight = self.curvature[self.subtotal] * self.weight * share
        by_row = self.by_row(weight)
        rows = slice(None) if by_row.all() else np.flatnonzero(by_row)
        form, Z = np.empty((self.Z.shape[1] + 1,) * 2), self.Z[rows]
        form[:-1, :-1], form[-1, -1] = gram(Z, by_row[rows]), weight @ self.gap**2
        form[:-1, -1] = form[-1, :-1] = -self.by_row(weight * self.gap)[rows] @ Z
        return form

    def squares(self, t: Vector, overlap: Vector | None = None) -> float:
        """What the squared totals add to the objective."""
        if self.curvature is None:
            return 0.0
        overlap = np.maximum(self.residual(t), 0) if overlap is None else overlap
        merged = 0.0 if self.scatter is None else form_value(self.scatter, t)
        return float(self.curvature @ self.by_subtotal(overlap**2)) / 2 + merged

    def narrowed(self, kept: Index, overlapping: Vector | Mask) -> Hinges:
        """The kept hinges, then for each subtotal a centroid of the others that overlap.

        ``overlapping`` is the part of each hinge's weight that goes to the centroid. The rest is
        taken to have no overlap, and its distance is in the core's sums already.
        """
        share = overlapping.astype(np.float64)
        share[kept] = 0
        sums = self.sums(self.weight * share), self.by_subtotal(share * self.gap)
        form: Vector | float = 0.0
        if self.curvature is not None:
            form = self.form(share) + (0.0 if self.scatter is None else self.scatter)
        return stack([self[kept], centroids(*sums, self.by_subtotal(share), self.curvature, form)])

    def merged(self, group: Index) -> Hinges:
        """The centroid of each group. Groups are numbered from 0, and lie within a subtotal."""
        count = int(group.max(initial=-1)) + 1
        subtotal = np.zeros(count, dtype=np.intp)
        subtotal[group] = self.subtotal
        cells = self.weight, (group, self.spread(np.arange(self.Z.shape[0])))
        Z = sparse.csr_array(cells, (count, self.Z.shape[0])) @ self.Z
        gap, weight = (sum_by(group, self.weight * values, count) for values in (self.gap, 1.0))
        return self._succeeded_by(_means(Hinges(Z, gap, weight, subtotal, self.subtotals)), group)

    def evened(self, subtotals: Mask) -> Hinges:
        """With equal weights in these subtotals. With no overlap, that changes no optimum."""
        if not subtotals.any():
            return self
        return replace(self, weight=np.where(subtotals[self.subtotal], 1 / len(self), self.weight))

    def fingerprint(self) -> Vector:
        """A number that is the same for equal hinges, and all but surely differs for others."""
        mixed = self.Z @ np.sin(np.arange(1.0, self.Z.shape[1] + 1) ** 2)
        return self.spread(mixed) + np.e * self.gap + self.subtotal

    def distinct(self) -> Hinges:
        """Equal hinges merged.

        A small set is also put in an order that depends on its values alone. Its optimum is
        seldom unique, and weights should choose the same one as repeated rows.
        """
        if sparse.issparse(self.Z) or not len(self):
            return self
        key = self.fingerprint()
        order = key.argsort()
        limit = SAME_FINGERPRINT * (1 + np.abs(key[order[1:]]))
        close = np.flatnonzero(np.diff(key[order]) <= limit)
        earlier, later = order[close], order[close + 1]
        equal = np.isclose(self.matrix(earlier), self.matrix(later), rtol=_SAME_CELL, atol=0).all(
            axis=1
        )
        repeats = close[equal & (self.subtotal[earlier] == self.subtotal[later])] + 1
        if len(self) > _ORDERED_HINGES and len(repeats) < _FEW_REPEATS * len(self):
            return self
        first = np.delete(np.arange(len(self)), repeats)
        weight = np.add.reduceat(self.weight[order], first)
        place = np.empty_like(order)
        place[order] = np.arange(len(first)).repeat(np.diff(first, append=len(self)))
        merged = replace(self[np.minimum.reduceat(order, first)], weight=weight)
        return self._succeeded_by(merged, place)

    def _succeeded_by(self, merged: Hinges, place: Index) -> Hinges:
        origin = self.origin and self.origin._replace(place=place[self.origin.place])
        return replace(merged, scatter=self.scatter, origin=origin)


def centroids(
    Z_sums: Vector, gap_sums: Vector, weight: Vector, curvature: Vector | None, form: Vector | float
) -> Hinges:
    """One hinge for each subtotal, from the weighted sums and the form of those it stands for."""
    count = len(weight)
    means = _means(Hinges(Z_sums, gap_sums, weight, np.arange(count), count, None, curvature))
    return means if curvature is None else replace(means, scatter=form - means.form())


def _means(sums: Hinges) -> Hinges:
    sums = sums[np.flatnonzero(sums.weight > 0)]
    return replace(sums, Z=scale_rows(sums.Z, 1 / sums.weight), gap=sums.gap / sums.weight)


def stack(parts: Sequence[Hinges]) -> Hinges:
    if len(parts) == 1:
        return parts[0]
    matrices, row = [part.Z for part in parts], None
    if any(map(sparse.issparse, matrices)):
        Z = sparse.vstack([sparse.csr_array(Z) for Z in matrices], format="csr")
    else:
        Z = np.concatenate(matrices)
    if any(part.row is not None for part in parts):
        ends = np.cumsum([0, *(Z.shape[0] for Z in matrices)])
        spans = zip(parts, ends, ends[1:], strict=False)
        row = np.concatenate([part.spread(np.arange(start, end)) for part, start, end in spans])
    each = zip(*((part.gap, part.weight, part.subtotal) for part in parts), strict=True)
    gap, weight, subtotal = map(np.concatenate, each)
    scatters = [part.scatter for part in parts if part.scatter is not None]
    scatter, first = reduce(add, scatters) if scatters else None, parts[0]
    origin = None if first.origin is None else _stacked_origin(parts)
    return Hinges(Z, gap, weight, subtotal, first.subtotals, row, first.curvature, scatter, origin)


def _stacked_origin(parts: Sequence[Hinges]) -> Origin:
    starts = accumulate(map(len, parts), initial=0)
    known = [(part.origin, start) for part, start in zip(parts, starts, strict=False)]
    moved = [origin._replace(place=origin.place + start) for origin, start in known if origin]
    return Origin(*map(np.concatenate, zip(*moved, strict=True)))
