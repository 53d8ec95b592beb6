"""The one sort that every measure reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mclp.errors import InputError
from mclp.labels import Labels, weight_unit

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct scores, highest first, and each class's weight above each cut between them.

    Cut ``k`` selects the ``k`` highest distinct scores, so there is one more cut than there are
    scores. Tied rows are always on the same side of a cut, which is why row order cannot matter.
    """

    scores: Floats
    tp: Floats
    fp: Floats
    unit: float = 1.0  # the weight that counts as one row, in a standard error

    @cached_property
    def tpr(self) -> Floats:
        return self.tp / self.tp[-1]

    @cached_property
    def fpr(self) -> Floats:
        return self.fp / self.fp[-1]

    @cached_property
    def depth(self) -> Floats:
        return (self.tp + self.fp) / (self.tp[-1] + self.fp[-1])

    @cached_property
    def thresholds(self) -> Floats:
        """A threshold for each cut: midway between the scores on either side of it."""
        above, below = self.scores[:-1], self.scores[1:]
        middle = above / 2 + below / 2
        # Between neighbouring floats the midpoint can round up, which would drop the upper score.
        return np.concatenate([[np.inf], np.where(middle < above, middle, below), [-np.inf]])

    def cut(self, threshold: ArrayLike) -> NDArray[np.intp]:
        """The cut that selects the scores above a threshold."""
        rising = self.scores[::-1]
        return len(rising) - np.searchsorted(rising, np.asarray(threshold), side="right")


def check_scores(score: ArrayLike, rows: int) -> Floats:
    """One finite number a row."""
    try:
        values = np.asarray(score, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be numbers: {error}.") from None
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"There are {rows} labels, but the scores have shape {values.shape}. "
            "Give one score a row, high for the positive class."
        )
    bad = ~np.isfinite(values)
    if bad.any():
        raise InputError(
            f"{bad.sum()} of the scores are missing or infinite, the first in row {bad.argmax()}."
        )
    return values.ravel()


def rank(labels: Labels, score: Floats) -> tuple[Ranking, NDArray[np.intp]]:
    """The ranking, and the rows that have any weight in its order."""
    order = np.argsort(score)[::-1]
    weight: Floats | float = 1.0
    if labels.weight is not None:
        order = order[labels.weight[order] > 0]
        weight = labels.weight[order]
    score, is_positive = score[order], labels.is_positive[order]
    ends_tie = np.append(score[1:] != score[:-1], True)
    tp, fp = (
        np.append(0.0, np.cumsum(member * weight)[ends_tie])
        for member in (is_positive, ~is_positive)
    )
    return Ranking(score[ends_tie], tp, fp, weight_unit(tp[-1] + fp[-1], len(order))), order
