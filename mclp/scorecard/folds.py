"""Inner folds that depend on the data alone: not on the order of rows, nor on a seed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mclp.errors import InputError
from mclp.estimators.plane import Plane
from mclp.scorecard.ramps import Floats

_FOLDS = 5
# Folds stop once this many rows of each class have been held out.
_ENOUGH = 1_000
_MOST_HELD_OUT = 10_000
_MOST_PIECES = 100


def row_keys(A: Any, span: Floats) -> Floats:
    """A mix of the columns, each in units of its ``span``, which tells different rows apart."""
    direction = np.sin(np.arange(1.0, len(span) + 1) ** 2) / np.where(span > 0, span, np.inf)
    return Plane(direction, 0.0).product(A)


def balanced_shares(is_positive: NDArray[np.bool_], weight: Floats) -> Floats:
    """Each row's share of the weight, where each class has one half."""
    label = is_positive.astype(np.intp)
    return weight / (2 * np.bincount(label, weight)[label])


@dataclass(frozen=True, eq=False)
class Subset:
    """Weighted rows of ``A``, by their ``index`` in it. Those of one ``group`` share a fold."""

    index: NDArray[np.intp]
    is_positive: NDArray[np.bool_]
    weight: Floats
    group: NDArray[np.intp] | None = None

    def distinct(self, key: Floats) -> Subset:
        """Equal rows as one, so that no copy of a held-out row is left to train on.

        Values that occur with both labels are shared by many people, not copied from one. Their
        weight comes in pieces of about one row, for the folds to share. Each class is sorted by
        the rows' ``key``.
        """
        is_positive, weight, group = self.is_positive, self.weight, self.group
        key = key[used := np.flatnonzero(weight)]
        if group is not None:
            return self[used[np.lexsort((key, is_positive[used]))]]
        _, first, cell = np.unique(key, return_index=True, return_inverse=True)
        by_class = np.array(
            [np.bincount(cell, (weight * (is_positive == c))[used]) for c in (0, 1)]
        )
        label, cell = by_class.nonzero()
        total, shared = by_class[label, cell], by_class[1 - label, cell] > 0
        pieces = np.where(shared, total.round().clip(1, _MOST_PIECES), 1).astype(int)
        pieces[np.bincount(label, pieces)[label] == 1] = _FOLDS  # every fold needs both classes
        rows = Subset(self.index[used[first][cell]], label > 0, total / pieces)
        return rows[np.arange(len(cell)).repeat(pieces)]

    def __getitem__(self, rows: NDArray[Any] | slice) -> Subset:
        group = None if self.group is None else self.group[rows]
        return Subset(self.index[rows], self.is_positive[rows], self.weight[rows], group)

    @property
    def fewest(self) -> int:
        """The rows, or the groups, of the class that has fewer."""
        if self.group is None:
            return int(np.bincount(self.is_positive).min())
        return min(len(np.unique(self.group[self.is_positive == c])) for c in (False, True))

    def evenly(self, count: int) -> NDArray[np.intp]:
        """The positions of ``count`` rows, at equal steps of weight."""
        total = self.weight.cumsum()
        return total.searchsorted((np.arange(count) + 0.5) * (total[-1] / count))

    def thinned(self, most: int) -> Subset:
        """At most ``most`` rows of each class, which keep the class's total weight."""
        weight = self.weight.copy()
        for members in (self.is_positive, ~self.is_positive):
            if (count := members.sum()) > most:
                drawn = np.bincount(self[members].evenly(most), minlength=count)
                weight[members] = drawn * (weight[members].sum() / most)
        return replace(self, weight=weight)[weight > 0]

    def for_training(self, most: int) -> Subset:
        """Thinned, with weights that make the penalty follow the noise of what is left."""
        kept = self.thinned(most)
        return replace(
            kept, weight=kept.weight * min(most / np.bincount(self.is_positive).min(), 1)
        )

    def folds(self, most: int) -> Iterator[tuple[Subset, Subset]]:
        """Stratified training and held-out rows, with ``most`` training rows of each class."""
        count = min(_FOLDS, self.fewest)
        if count < 2:
            raise InputError("Tuning needs each class in at least two groups, but one is in one.")
        # Groups are dealt from the end, so those with a positive row are spread evenly.
        turn = (
            np.arange(len(self.index))
            if self.group is None
            else pd.factorize(self.group[::-1])[0][::-1]
        )
        fold = turn % count
        for number in range(min(count, -(-_ENOUGH * count // self.fewest))):
            yield (
                self[fold != number].for_training(most),
                self[fold == number].thinned(_MOST_HELD_OUT),
            )
