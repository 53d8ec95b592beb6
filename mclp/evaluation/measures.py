"""``evaluate``: every measure and curve of one score."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mclp.errors import InputError
from mclp.evaluation.confusion import Confusion
from mclp.evaluation.delong import Z_95, Interval, auc_with_interval
from mclp.evaluation.ranking import Floats, Ranking, check_scores, rank
from mclp.labels import binary_labels, check_order


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well one score ranks the ``positive`` class above the ``negative`` one.

    Each curve has a row for every distinct threshold, from selecting no row to selecting all.

    Attributes:
        auc, auc_interval: The area under the ROC curve, and DeLong's 95% interval.
        ks: The widest gap between TPR and FPR.
        threshold: That of ``confusion``.
    """

    positive: Any
    negative: Any
    auc: float
    auc_interval: Interval
    ks: float
    threshold: float
    ranking: Ranking

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def gini_interval(self) -> Interval:
        return Interval(2 * self.auc_interval.low - 1, 2 * self.auc_interval.high - 1)

    @cached_property
    def ks_interval(self) -> Interval:
        """From the two classes' binomial errors at the widest gap, taking its place as known."""
        ranking = self.ranking
        cut = np.abs(ranking.tpr - ranking.fpr).argmax()
        rates = np.array([ranking.tpr[cut], ranking.fpr[cut]])
        variance = rates * (1 - rates) @ [1 / ranking.tp[-1], 1 / ranking.fp[-1]] * ranking.unit
        return Interval.around(self.ks, Z_95 * math.sqrt(variance))

    @cached_property
    def confusion(self) -> Confusion:
        return self.at(self.threshold)

    def at(self, threshold: float) -> Confusion:
        """The confusion matrix at any threshold."""
        tp, fp, cut = self.ranking.tp, self.ranking.fp, self.ranking.cut(_check(threshold))
        counts = tp[cut], fp[cut], fp[-1] - fp[cut], tp[-1] - tp[cut]
        return Confusion(float(threshold), *map(float, counts))

    @cached_property
    def roc(self) -> pd.DataFrame:
        """Columns ``threshold``, ``fpr`` and ``tpr``."""
        return self._curve(fpr=self.ranking.fpr, tpr=self.ranking.tpr)

    @cached_property
    def lift(self) -> pd.DataFrame:
        """Columns ``threshold``, ``depth``, and ``hit_rate`` and ``lift``, NaN at depth 0."""
        with np.errstate(invalid="ignore"):
            lift = self.ranking.tpr / self.ranking.depth
        return self._curve(
            depth=self.ranking.depth, hit_rate=lift * self.confusion.prior, lift=lift
        )

    @cached_property
    def lorenz(self) -> pd.DataFrame:
        """The gains curve. Columns ``threshold``, ``depth`` and ``tpr``."""
        return self._curve(depth=self.ranking.depth, tpr=self.ranking.tpr)

    @cached_property
    def deciles(self) -> pd.DataFrame:
        """Ten bands of equal weight, highest scores first.

        Rows tied across the edge of a band are shared between the bands in proportion.
        """
        ranking, overall = self.ranking, self.confusion
        edges = np.arange(11) / 10
        tpr, fpr = (np.interp(edges, ranking.depth, rate) for rate in (ranking.tpr, ranking.fpr))
        lift = 10 * np.diff(tpr)
        # An edge that falls on a cut, up to rounding, belongs to neither neighbouring score.
        first = np.searchsorted(ranking.depth, edges[:-1] + 1e-12) - 1
        last = np.searchsorted(ranking.depth, edges[1:] - 1e-12) - 1
        return pd.DataFrame(
            {
                "max_score": ranking.scores[first],
                "min_score": ranking.scores[last],
                "rows": overall.total / 10,
                "positives": np.diff(tpr) * ranking.tp[-1],
                "hit_rate": lift * overall.prior,
                "lift": lift,
                "cumulative_lift": tpr[1:] / edges[1:],
                "tpr": tpr[1:],
                "ks": np.abs(tpr - fpr)[1:],
            },
            index=pd.RangeIndex(1, 11, name="decile"),
        )

    def youden_threshold(self) -> float:
        """Where a line parallel to the diagonal touches the ROC curve: the most TPR - FPR."""
        return self.cost_threshold(fp_cost=self.ranking.tp[-1], fn_cost=self.ranking.fp[-1])

    def cost_threshold(self, *, fp_cost: float, fn_cost: float) -> float:
        """The threshold of least total cost; among equals, the one that selects fewest rows."""
        if not (0 < fp_cost < math.inf and 0 < fn_cost < math.inf):
            raise InputError(f"Both costs must be finite and above 0, not {fp_cost} and {fn_cost}.")
        tp, fp = self.ranking.tp, self.ranking.fp
        cost = fp_cost * fp + fn_cost * (tp[-1] - tp)
        return float(self.ranking.thresholds[np.argmax(cost <= cost.min() * (1 + 1e-12))])

    def depth_threshold(self, depth: float) -> float:
        """The threshold that selects as many rows as it can without passing this share of them."""
        if not 0 <= depth <= 1:
            raise InputError(f"depth is a share of the rows, from 0 to 1, not {depth}.")
        cut = np.searchsorted(self.ranking.depth, depth + 1e-12) - 1
        return float(self.ranking.thresholds[cut])

    def _curve(self, **columns: Floats) -> pd.DataFrame:
        return pd.DataFrame({"threshold": self.ranking.thresholds, **columns})

    def __repr__(self) -> str:
        low, high = self.auc_interval
        return (
            f"Evaluation(positive={self.positive!r}, auc={self.auc:.4f}, "
            f"auc_interval=({low:.4f}, {high:.4f}), ks={self.ks:.4f}, gini={self.gini:.4f})"
        )


def evaluate(
    y: ArrayLike,
    score: ArrayLike,
    *,
    positive: Any = None,
    threshold: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Evaluation:
    """Judge a score, from any model, that is high for the positive class.

    ``positive`` is by default a label such as 1, yes or bad, or else the class with less weight. A
    row is predicted positive when its score is above ``threshold``: by default 0, or 0.5 if every
    score is from 0 to 1. A row of weight ``w`` counts as ``w`` rows, in the interval too, unless
    the weights average below 1.
    """
    check_order(y=y, score=score, sample_weight=sample_weight)
    labels = binary_labels(y, positive, sample_weight)
    ranking, _ = rank(labels, check_scores(score, len(labels.is_positive)))
    auc, interval = auc_with_interval(ranking)
    ks = float(np.abs(ranking.tpr - ranking.fpr).max())
    if threshold is None:
        threshold = 0.5 if ranking.scores[-1] >= 0 and ranking.scores[0] <= 1 else 0.0
    return Evaluation(
        labels.positive, labels.negative, auc, interval, ks, _check(threshold), ranking
    )


def _check(threshold: float) -> float:
    if math.isnan(threshold):
        raise InputError("The threshold is NaN.")
    return float(threshold)
