"""A block of rows as the LP sees it: hinges, which are never written out in full."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mclp.solving.arrays import Groups, Index, centred, lengths, renumbered
from mclp.solving.core.hinges import Hinges, Origin, on_kink_width
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.core.units import NO_SHIFT
from mclp.solving.data.blocks import Block
from mclp_formulations.data import Vector


class Sums(NamedTuple):
    """Each subtotal's weighted sums of ``Z``, of the gap and of 1."""

    Z: Vector
    gap: Vector
    weight: Vector

    def __add__(self, other: Any) -> Sums:
        return Sums(*map(np.add, self, other, strict=True))


class BlockHinges:
    """An array of the hinges has a *line* for each layer and gap, with an entry for each sample.

    Where there is one layer, ``weight`` and ``subtotal`` have one line, which broadcasts. An index
    counts along the lines in turn.
    """

    def __init__(self, block: Block, subtotals: Subtotals) -> None:
        self.block, self.subtotals, self.units = block, subtotals, subtotals.units
        layers, self.curvature = subtotals.layers, subtotals.curvature
        lines = [len(layer.gaps) for layer in layers]
        self._layer = np.arange(len(layers)).repeat(lines)
        self._shift = np.repeat([layer.shift for layer in layers], lines)
        self._boundary = np.repeat([layer.boundary for layer in layers], lines)
        self._gap = np.concatenate([layer.gaps for layer in layers])
        self.shape = len(self._gap), len(block)

        self._subtotal, weight = map(np.array, zip(*(x.rows(block) for x in layers), strict=True))
        each_line = slice(None) if len(layers) in (1, sum(lines)) else self._layer
        self.subtotal, self.weight = self._subtotal[each_line], weight[each_line]
        if (t := subtotals.tied_at) is not None:
            self.weight = self.weight * (np.abs(self.residual(t)) <= on_kink_width(t))
            self._gap = np.zeros_like(self._gap)

    @cached_property
    def _values(self) -> tuple[Any, Vector]:
        """The block in double precision, and what is still to be subtracted to centre it."""
        if self.units.far_from_origin:
            return centred(self.block.A, self.units.centre), np.zeros_like(self.units.centre)
        return self.block.A.astype(np.float64, copy=False), self.units.centre

    @cached_property
    def _groups(self) -> Groups:
        layers, samples = self._subtotal.shape
        sample = None if layers == 1 else np.tile(np.arange(samples), layers)
        return Groups(self._subtotal.ravel(), len(self.subtotals), sample)

    @property
    def every_weight(self) -> Vector:
        return np.ascontiguousarray(np.broadcast_to(self.weight, self.shape))

    def scores(self, t: Vector) -> Vector:
        """``A_i X - b`` for each sample, at the first boundary: a row of them for each plane."""
        (values, centre), layout = self._values, self.units.layout
        coef = t[..., layout.coef] / self.units.scale
        scores = values @ coef if t.ndim == 1 else coef @ values.T
        scores -= (t[..., layout.boundary.start] + coef @ centre)[..., None]
        return scores

    def residual(self, t: Vector, scores: Vector | None = None) -> Vector:
        scores = self.scores(t) if scores is None else scores
        if len(self.block.y) == 1:
            margins = self.block.y * scores
        else:
            margins = scores - self._beyond_first(t)[self._boundary, None]
            margins *= self.block.y[self._boundary]
        return (self._gap + self.shifts(t))[:, None] - margins

    def residual_and_move(self, t: Vector, moves: Vector) -> tuple[Vector, Vector]:
        """Also the length of what several steps of the plane each do to the residual."""
        scores = self.scores(np.vstack([t, moves]))
        lines, found = list(zip(self._boundary.tolist(), self._shift.tolist(), strict=True)), {}
        for (boundary, shift), by_move in zip(lines, self.shifts(moves).T, strict=True):
            if (boundary, shift) not in found:
                change = scores[1:]
                if boundary:
                    change = change - self._beyond_first(moves)[:, boundary, None]
                if shift != NO_SHIFT:
                    change = change - np.outer(by_move, self.block.y[boundary])
                found[boundary, shift] = lengths(change)
        move = np.array([found[line] for line in (found if len(found) == 1 else lines)])
        return self.residual(t, scores[0]), move

    def _beyond_first(self, t: Vector) -> Vector:
        boundaries = t[..., self.units.layout.boundary]
        return boundaries - boundaries[..., :1]

    def shifts(self, t: Vector) -> Vector:
        """The shift of each line."""
        return t[..., self.units.layout.shift(0) + self._shift] * (self._shift != NO_SHIFT)

    def at(self, values: Any, index: Index) -> Any:
        """The entries of an array of the hinges, or of one that broadcasts to it."""
        return values.take(index, mode="wrap")

    def take(self, index: Index) -> Hinges:
        """Hinges of one sample, boundary and shift share a row of ``Z``."""
        line, sample = np.divmod(index, len(self.block))
        like, row = line, None
        same = (self._boundary == self._boundary[:, None]) & (self._shift == self._shift[:, None])
        if same.sum() > len(same):
            slot = same.argmax(axis=1)[line] * len(self.block) + sample
            slot, row = renumbered(slot, len(same) * len(self.block))
            like, sample = np.divmod(slot, len(self.block))
        every_row = len(sample) == len(self.block) and (np.diff(sample) > 0).all()
        A, boundary = self.block.A if every_row else self.block.A[sample], self._boundary[like]
        Z = self.units.standardise(A, self.block.y[boundary, sample], boundary, self._shift[like])
        each = self._gap[line], self.at(self.weight, index), self.at(self.subtotal, index)
        return Hinges(Z, *each, len(self.subtotals), row, self.curvature)

    def take_with_origin(self, index: Index) -> Hinges:
        """Also remembering which they were, so that their duals can go back to their rows."""
        hinges, (line, sample) = self.take(index), np.divmod(index, len(self.block))
        number = (self.block.seed[-1] + sample) * self.shape[0] + line
        return replace(hinges, origin=Origin(number, hinges.weight, np.arange(len(index))))

    def duals(
        self, residual: Vector, prices: Vector | float, numbered: tuple[Index, Vector] | None
    ) -> Vector:
        """Each hinge's dual: its subtotal's price if it overlaps, unless it is ``numbered``."""
        prices = np.broadcast_to(prices, len(self.subtotals))
        dual = self.weight * prices[self.subtotal] * (residual > 0)
        if numbered is not None:
            first = self.shape[0] * (self.block.seed or (0,))[-1]
            number, held = numbered[0] - first, numbered[1]
            here = (number >= 0) & (number < dual.size)
            dual.T.flat[number[here]] = held[here]
        if self.curvature is not None:
            dual += self.weight * self.curvature[self.subtotal] * np.maximum(residual, 0)
        return dual

    def pull(self, weight: Vector, residual: Vector) -> Vector | float:
        """Less the gradient in the plane of the objective's squares, with these weights."""
        if (curvature := self.curvature) is None:
            return 0.0
        return curvature @ self.sums(weight * residual).Z

    def form(self, weight: Vector, sums: Sums) -> Vector | float:
        """The objective's squares of the residuals, with these weights and their ``sums``.

        A sample's hinges differ only past the coefficients, and there a subtotal's are all alike.
        """
        if (curvature := self.curvature) is None:
            return 0.0
        layout, gap = self.units.layout, self._gap[:, None]
        by_sample = (weight * curvature[self.subtotal]).sum(axis=0)
        rows = slice(None) if by_sample.all() else np.flatnonzero(by_sample)
        form, rest = np.zeros((layout.size + 1,) * 2), slice(layout.features, -1)
        form[layout.coef, layout.coef] = self.units.gram(self.block.A[rows], by_sample[rows])
        alike = self.subtotals.sums(np.zeros((len(curvature), layout.features)), curvature)
        form[rest, :-1] = alike[:, layout.features :].T @ sums.Z
        if len(gap) == len(self.subtotals.layers):
            each = self._gap[self.subtotals.layer]
            at_gap = Sums(sums.Z * each[:, None], sums.gap * each, sums.gap)
        else:
            at_gap = self.sums(weight * gap)
        form[-1] = np.append(-curvature @ at_gap.Z, curvature @ at_gap.gap)
        return np.tril(form) + np.tril(form, -1).T

    def by_subtotal(self, values: Vector) -> Vector:
        """Each subtotal's sum of an array of the hinges."""
        return self._groups.sums(self._by_layer(values).ravel())

    def sums(self, weight: Vector) -> Sums:
        """Each subtotal's sums, with these weights on the hinges."""
        subtotals, (values, centre) = self.subtotals, self._values
        by_layer = self._by_layer(weight)
        total = self._groups.sums(by_layer.ravel())
        of_rows = self._groups.row_sums(values, by_layer.ravel()) - np.outer(total, centre)
        Z = subtotals.sums(of_rows, total)
        if len(weight) == len(by_layer):
            return Sums(Z, total * self._gap[subtotals.layer], total)
        gaps = self._by_layer(weight, self._gap)
        return Sums(Z, self._groups.sums(gaps.ravel()), total)

    def _by_layer(self, values: Vector, factor: Vector | float = 1.0) -> Vector:
        """Each layer's lines, times a factor for each, added up."""
        layers = len(self._subtotal)
        if len(values) == layers and np.isscalar(factor):
            return values
        return np.dot((self._layer == np.arange(layers)[:, None]) * factor, values)


def subtotal_sums(block: Block, subtotals: Subtotals) -> Sums:
    """A pass: the sums over every hinge."""
    hinges = BlockHinges(block, subtotals)
    return hinges.sums(hinges.every_weight)


def form_of_all(subtotals: Subtotals, block: Block) -> Vector | float:
    """A pass: the squares of every hinge's residual, on whichever side."""
    hinges = BlockHinges(block, subtotals)
    return hinges.form(weight := hinges.every_weight, hinges.sums(weight))
