"""A model's totals, cut into subtotals that share no hinge.

Totals with the same gaps, shift and row values make one *layer* at each boundary, and differ only
in which rows they count. The rows of a layer that belong on one side, and count in the same totals,
make a *subtotal*. So a cap on one group's overlap adds no hinge to a model with the class totals.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from mclp.solving.arrays import Index, Mask, sum_by
from mclp.solving.core.units import NO_SHIFT, Units
from mclp.solving.data.blocks import Block
from mclp.solving.data.problem import Problem
from mclp_formulations.data import Vector
from mclp_formulations.model import Definition

# Subsets that cross each other double the subtotals. Past this many each, a new layer is cheaper.
_SUBTOTALS_A_TOTAL = 8


@dataclass(frozen=True)
class Layer:
    """One hinge for each row and gap. ``values`` and ``cells`` are keys of what the blocks keep.

    A row's cell, by default its class, gives its ``subtotal`` and the ``factor`` on its weight,
    which is 0 where it counts in no total. The weights of its hinges, with those of its like at
    the other boundaries, add up to 1. In a ``hard`` layer the lightest row binds like any other, so
    all weigh the same.
    """

    gaps: tuple[float, ...]
    boundary: int
    shift: int
    values: int | None
    cells: int | None
    subtotal: tuple[int, ...]
    factor: tuple[float, ...]
    hard: bool = False

    def rows(self, block: Block) -> tuple[Index, Vector]:
        """The subtotal of each row, and the weight of each of its hinges."""
        cell = _cell(block, self.cells).astype(np.intp)
        weight = np.array(self.factor).take(cell)
        if self.values is not None or block.sample_weight is not None:
            weight *= _row_weight(block, self.values, self.hard)
        return np.array(self.subtotal).take(cell), weight


@dataclass(frozen=True)
class Subtotals:
    """Each array has an entry for each subtotal.

    Attributes:
        layer: The number of its layer.
        good: Whether its rows belong right of the boundary.
        hard: Whether it allows no overlap.
        class_share: The part of that layer's weight that it has in each class.
        unit: The user's overlap for one of the solver's, which is the weight of that layer.
        members: For each total, a row that marks its subtotals.
        hinges: How many there are in all, at most.
        curvature: That of the objective, where it squares some overlap.
        tied_at: If given, a plane. Only the hinges at their kink there count, with no gap.
    """

    units: Units
    layers: tuple[Layer, ...]
    layer: Index
    good: Mask
    hard: Mask
    class_share: Vector
    unit: Vector
    members: Vector
    hinges: int
    curvature: Vector | None = None
    tied_at: Vector | None = None

    def __len__(self) -> int:
        return len(self.good)

    @property
    def share(self) -> Vector:
        return self.class_share.sum(axis=1)

    @cached_property
    def boundary(self) -> Index:
        return np.array([layer.boundary for layer in self.layers])[self.layer]

    def sums(self, centred: Vector, weight: Vector) -> Vector:
        """Each subtotal's sum of ``Z``, from those of its centred rows and of their weights."""
        return self.units.sums(centred, weight, 2.0 * self.good - 1, self.boundary, self.shift)

    @cached_property
    def shift(self) -> Index:
        return np.array([layer.shift for layer in self.layers])[self.layer]

    @property
    def rows(self) -> float:
        return self.hinges / sum(len(layer.gaps) for layer in self.layers)

    @property
    def key(self) -> Hashable:
        """Equal for subtotals of the same rows that have the same hinges."""
        arrays = (None if v is None else v.tobytes() for v in (self.curvature, self.tied_at))
        return self.layers, self.units.layout, *arrays

    @property
    def most_curvature(self) -> float:
        return 0.0 if self.curvature is None else float(self.curvature.max())

    def in_cost_unit(self, unit: float) -> Subtotals:
        return self if self.curvature is None else replace(self, curvature=self.curvature / unit)

    def without_gaps(self) -> Subtotals:
        layers = tuple(replace(layer, gaps=(0.0,) * len(layer.gaps)) for layer in self.layers)
        return replace(self, layers=layers)


def placed(total: Definition, shifts: Sequence[Any]) -> tuple[tuple[float, ...], int]:
    """A total's gaps, and the number of its shift. A fixed shift joins the gaps."""
    if total.shift.fixed:
        return tuple(gap + total.shift.value for gap in total.gaps), NO_SHIFT
    return total.gaps, next(k for k, shift in enumerate(shifts) if shift is total.shift)


def cut(
    totals: Sequence[Definition], shifts: Sequence[Any], problem: Problem, units: Units
) -> Subtotals:
    drafts: list[_Draft] = []
    for number, total in enumerate(totals):
        omega: Any = total.omega
        kind = (*placed(total, shifts), omega.values, total.hard)
        if not any(draft.kind == kind and draft.take(number, omega) for draft in drafts):
            drafts.append(_Draft(kind, problem, len(totals)))
            drafts[-1].take(number, omega)

    layers: list[Layer] = []
    parts: list[_Part] = []
    for draft in drafts:
        for boundary in range(units.layout.boundaries):
            layer, found = draft.at(boundary, first=len(parts), number=len(layers))
            layers, parts = layers + [layer] * bool(found), parts + found
    of_layer, good, hard, class_share, unit, members = map(np.array, zip(*parts, strict=True))
    hinges = problem.source.rows * sum(len(layer.gaps) for layer in layers)
    each = of_layer, good, hard, class_share, unit, members.T * 1.0
    return Subtotals(units, tuple(layers), *each, hinges)


class _Part(NamedTuple):
    """One subtotal. See ``Subtotals``."""

    layer: int
    good: bool
    hard: bool
    class_share: Vector
    unit: float
    members: Mask


class _Draft:
    """A layer at every boundary, while totals are added to it. A *cell* is part of one class."""

    def __init__(self, kind: tuple[Any, ...], problem: Problem, totals: int) -> None:
        self.kind, self.source = kind, problem.source
        self.cells: int | None = None
        shape = self.source.classes.sides.shape
        self.grade, self.class_factors = np.arange(shape[1]), np.zeros(shape)
        self.members = np.zeros((totals, *shape), dtype=bool)  # by total, boundary and cell
        self.weight = self._class_weight = problem.moments.class_weight
        *_, values, hard = kind
        if values is not None or hard:
            weigh = partial(_cell_weights, values=values, hard=hard)
            self.weight = np.sum(self.source.map_labels(weigh), axis=0)

    def take(self, number: int, omega: Any) -> bool:
        """Add a total, unless its subset would cut the layer into too many cells."""
        inside = np.ones(len(self.grade), dtype=bool)
        if omega.subset is not None:
            *_, values, hard = self.kind
            present = self.weight > 0
            halve = partial(_halved, self.cells, present, omega.subset, values, hard)
            cells, parts = self.source.keep(halve)
            weight = np.sum(parts, axis=0)
            totals = 1 + np.count_nonzero(self.members.any(axis=(1, 2)))
            if np.count_nonzero(weight) > _SUBTOTALS_A_TOTAL * totals * len(self.class_factors):
                return False
            self.cells, self.weight, self.grade = cells, weight, self.grade[present].repeat(2)
            self.members = self.members[..., present].repeat(2, axis=2)
            inside = np.arange(len(weight)) % 2 == 1
        self.members[number] = inside & (omega.class_factors > 0)[:, self.grade]
        self.class_factors = np.maximum(self.class_factors, omega.class_factors)
        return True

    def at(self, boundary: int, first: int, number: int) -> tuple[Layer, list[_Part]]:
        """The layer with this ``number``, and its subtotals, which count from ``first``."""
        (gaps, shift, values, hard), sides = self.kind, self.source.classes.sides[boundary]
        factor: Vector = np.where(hard, 1.0, self.class_factors[:, self.grade])
        factor *= self.members.any(axis=0)
        weight = factor * self.weight
        unit = self.class_factors.sum(axis=0) @ self._class_weight if hard else weight.sum()
        subtotal, parts = [first] * len(self.grade), dict[Hashable, _Part]()
        for cell in np.flatnonzero(weight[boundary]).tolist():
            grade, members = self.grade[cell], self.members[:, boundary, cell]
            new = _Part(number, sides[grade] > 0, hard, np.zeros(len(sides)), unit, members)
            part = parts.setdefault(key := (new.good, members.tobytes()), new)
            part.class_share[grade] += weight[boundary, cell] / weight.sum()
            subtotal[cell] += list(parts).index(key)
        each = tuple((factor[boundary] / (weight.sum() * len(gaps))).tolist())
        layer = Layer(gaps, boundary, shift, values, self.cells, tuple(subtotal), each, hard)
        return layer, list(parts.values())


def _cell(block: Block, cells: int | None) -> Any:
    return block.grade if cells is None else block.kept[cells]


def _row_weight(block: Block, values: int | None, hard: bool) -> Vector:
    return (block.weight() > 0).astype(np.float64) if hard else block.weight(values)


def _cell_weights(block: Block, values: int | None, hard: bool) -> Vector:
    return sum_by(_cell(block, None), _row_weight(block, values, hard), len(block.classes))


def _halved(
    cells: int | None, present: Mask, subset: int, values: int | None, hard: bool, block: Block
) -> tuple[Any, Vector]:
    """Each row's cell once every cell with any weight is cut in two, and the new cells' weights."""
    count = 2 * int(present.sum())
    first = (2 * np.maximum(present.cumsum() - 1, 0)).astype(np.min_scalar_type(count))
    cell = first.take(_cell(block, cells)) + block.kept[subset]
    return cell, sum_by(cell, _row_weight(block, values, hard), count)
