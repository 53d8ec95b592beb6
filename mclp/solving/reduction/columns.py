"""Priced columns: a core over a few of its penalised columns, and what the rest are worth.

A column that is left out can lower the objective only if the duals' pull along it is more than its
penalty. If none is, those duals are feasible for the whole program, and their bound holds for it.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mclp.solving.arrays import Index, Mask
from mclp.solving.certificate import CoreOptimum
from mclp.solving.core.block_hinges import BlockHinges
from mclp.solving.core.compiled import Core
from mclp.solving.core.names import SIZE_ROWS
from mclp.solving.core.subtotals import Subtotals
from mclp.solving.data.blocks import Block, Source
from mclp_formulations.data import Vector

_MANY_COLUMNS = 600  # with fewer, one solve over them all is quicker
_NAMED = 0.1  # a row that holds less than this share of the coefficients singles them out
_FREE = 1e-12  # a penalty that stands for none, and can be divided by


class Priced(NamedTuple):
    """An optimum over some columns, as a point of the whole core.

    ``gain`` is by how much each column's pull exceeds its penalty, as a share of that.
    """

    optimum: CoreOptimum
    gain: Vector


def has_priced_columns(core: Core, source: Source) -> bool:
    many = core.layout.features > _MANY_COLUMNS and source.in_memory
    return many and core.names.size_parts.shape == (2, core.layout.features)


class Columns:
    """Each coefficient, with the two parts of its size and the row that ties them to it.

    The ``pinned`` ones cannot be left out, as the model says more of them than their price.
    """

    def __init__(self, core: Core, source: Source) -> None:
        self.core, self.source, lp = core, source, core.program
        count, self.parts = core.layout.features, core.names.size_parts
        self.rows = np.array(core.names.rows[SIZE_ROWS].places)
        trio = np.vstack([np.arange(count), self.parts])
        self.entries = np.array([lp.matrix[self.rows, columns] for columns in trio])

        uses = abs(lp.matrix[:, :count]).sign()
        naming = uses.sum(axis=1) < _NAMED * count
        naming[self.rows] = False
        self.pinned: Mask = naming @ uses > 0
        self.pinned |= (lp.lower[:count] > 0) | (lp.upper[:count] < 0)
        self.pinned |= (lp.lower[self.parts] != 0).any(axis=0)

    def over(self, chosen: Index) -> tuple[Core, Source]:
        """The core and the rows with these columns alone."""
        return self.core.part(*self._kept(chosen)), self.source.with_columns(chosen)

    def price(self, chosen: Index, found: CoreOptimum) -> Priced:
        """One pass over the rows."""
        core, lp, (rows, columns) = self.core, self.core.program, self._kept(chosen)
        x, y, t = np.zeros(len(lp.cost)), np.zeros(len(lp.row_lower)), np.zeros(core.layout.size)
        x[columns], y[rows], t[columns[: len(found.t)]] = found.x, found.duals, found.t
        y[self.rows] = 0
        whole, coef = replace(found, t=t, x=x), core.layout.coef
        numbered = None if found.hinge_duals is None else found.hinge_duals.by_number()
        pull = sum(self.source.map(partial(_pull, core.subtotals, whole, numbered)))
        costs = lp.gradient(x) - y @ lp.matrix
        costs[core.layout.t] -= pull

        # The least and the greatest dual of each column's own row at which neither part gains.
        own, up, down = self.entries
        least, most = costs[self.parts[0]] / up, costs[self.parts[1]] / down
        wanted = costs[coef] / np.where(own, own, _FREE)  # a constant column has no penalty
        rising, falling = least - wanted, wanted - most
        rising[lp.upper[coef] <= 0] = falling[lp.lower[coef] >= 0] = -np.inf
        beyond = np.maximum(rising, falling)
        y[self.rows] = wanted.clip(least, most)
        y[rows] = found.duals
        costs[np.vstack([np.arange(len(own)), self.parts])] -= self.entries * y[self.rows]
        if found.reduced_costs is not None:
            costs[columns] = found.reduced_costs
        gain = beyond / np.maximum((most - least) / 2, _FREE)
        return Priced(replace(whole, duals=y, reduced_costs=costs), gain)

    def _kept(self, chosen: Index) -> tuple[Index, Index]:
        """The program's rows and columns that stay."""
        gone = np.delete(np.arange(len(self.rows)), chosen)
        height, width = self.core.program.matrix.shape
        columns = np.delete(np.arange(width), np.append(gone, self.parts[:, gone]))
        return np.delete(np.arange(height), self.rows[gone]), columns


def _pull(
    subtotals: Subtotals, optimum: CoreOptimum, numbered: tuple[Index, Vector] | None, block: Block
) -> Vector:
    hinges = BlockHinges(block, subtotals)
    duals = hinges.duals(hinges.residual(optimum.t), optimum.prices, numbered)
    return hinges.sums(duals).Z.sum(axis=0)
