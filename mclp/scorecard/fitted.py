"""What a scorecard does once it has been fitted or loaded."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mclp.cluster import is_lazy
from mclp.encoding.encoder import Scorer
from mclp.errors import InputError, warn
from mclp.estimators.base import EncodedClassifier
from mclp.estimators.deployable import DeployableModel
from mclp.estimators.development import Development
from mclp.estimators.drift import Drift
from mclp.estimators.formula import Formula
from mclp.labels import check_order, check_weights
from mclp.scorecard import cutoff
from mclp.scorecard.card import REASONS, Card
from mclp.scorecard.explanations import cases, explain
from mclp.scorecard.formula import formula_of
from mclp.scorecard.pair_tables import pair_tables
from mclp.scorecard.ramps import Floats
from mclp.scorecard.table import points_table


class FittedCard(EncodedClassifier, DeployableModel):
    """``ScorecardClassifier`` adds the parameters, and ``fit``."""

    card_: Card
    development_: Development | None
    importance_: pd.DataFrame

    def with_cutoff(
        self,
        *,
        approval_rate: float | None = None,
        points: float | None = None,
        costs: tuple[float, float] | None = None,
        X: Any = None,
    ) -> Self:
        """A copy that predicts the positive class below a cut-off, where its ``risk_score`` is 0.

        Args:
            approval_rate: The share of the held-out rows, or of the rows ``X``, to approve.
            points: The least points that are approved.
            costs: Those of declining a negative row, and of approving a positive one.
        """
        self._require_fitted()
        if [approval_rate, points, costs].count(None) != 2:
            raise InputError("Give just one of `approval_rate=...`, `points=...` and `costs=...`.")
        if approval_rate is not None:
            points = cutoff.for_approval_rate(self.cutoff_table(X), approval_rate)
        elif costs is not None:
            points = cutoff.for_costs(self.card_, costs)
        return self._with(chosen_cut_off=cutoff.checked_points(points))

    def with_grades(self, grades: Mapping[str, float | None]) -> Self:
        """A copy with rating grades, each by its least points: ``{"A": 600, "B": None}``."""
        self._require_fitted()
        return self._with(grades=cutoff.as_grades(grades))

    def cutoff_table(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        costs: tuple[float, float] | None = None,
    ) -> pd.DataFrame:
        """Approval rate, bad rate and profit at each cut-off, on the held-out rows or on these.

        Without labels, each row is as positive as its probability says.
        """
        self._require_fitted()
        if X is None:
            if self.development_ is None or self.development_.held_out is None:
                raise InputError("The model keeps no held-out scores. Give rows, or fit it again.")
            return cutoff.cutoff_table(self.card_, self.development_.held_out, costs)
        check_order(X=X, y=y, sample_weight=sample_weight)
        rows = len(score := self.risk_score(X))
        positive = np.full(rows, np.nan) if y is None else self._positive_share(y, rows)
        return cutoff.table_of_scores(
            self.card_, score, positive, check_weights(sample_weight, rows), costs
        )

    def predict(self, X: Any) -> Any:
        """The positive class below the cut-off. It warns of a column that has drifted grossly."""
        if is_lazy(X):
            return super().predict(X)
        self._require_fitted()
        drift = Drift(self.development_, self.encoder_.columns_)
        score = np.concatenate(self._apply(self._score, X, drift.see))
        if remarks := drift.remarks():
            warn(" ".join(remarks))
        return self.labels_for(score)

    def predict_proba(self, X: Any) -> Floats:
        """The chance of each of ``classes_``, at the training rows' own class rates."""
        score = self.risk_score(X)
        chance = self.card_.probability(score)
        return np.column_stack([1 - chance, chance][:: int(self._direction)])

    def points(self, X: Any) -> Floats:
        """Each row's total points. More points mean less risk."""
        return np.concatenate(self._apply(lambda A: self.card_.points(A), X))

    def contributions(self, X: Any, *, points: bool = False) -> pd.DataFrame:
        """``risk_score``, or the points, split into a base and a part for each column and pair.

        The parts add up exactly. Each part averages 0 over the training rows.
        """
        return _joined(self._apply(lambda A: self.card_.contributions(A, points), X), X)

    def reasons(self, X: Any, count: int = REASONS) -> pd.DataFrame:
        """The columns that cost each row most points against the average row, worst first."""
        return _joined(
            self._apply(lambda A: self.card_.reasons(self.card_.contributions(A, True), count), X),
            X,
        )

    def explanations(self, X: Any, count: int = REASONS) -> pd.DataFrame:
        """For each declined row, the code and the text of each of its ``reasons``."""
        self._require_fitted()
        card, columns = self.card_, self.encoder_.columns_
        found = cases(card, columns)

        def explained(A: Any) -> pd.DataFrame:
            reasons = card.reasons(card.contributions(A, points=True), count)
            return explain(found, columns, A, reasons, card.score(A))

        return _joined(self._apply(explained, X), X)

    def grades(self, X: Any) -> pd.Categorical:
        """Each row's rating grade, on a card that was given some by ``with_grades``."""
        points = self.points(X)
        if not self.card_.grades:
            raise InputError("The card has no grades. Give it some with with_grades.")
        return self.card_.grade(points)

    @property
    def cut_off_(self) -> float:
        """The least points at which the positive class is not predicted."""
        return self.card_.least_approved

    @property
    def points_table_(self) -> pd.DataFrame:
        """The base points, then the points of each category and of each knot of a curve."""
        return points_table(self.card_, self.encoder_.columns_)

    @property
    def pair_tables_(self) -> dict[tuple[str, str], pd.DataFrame]:
        """For each pair of columns, its points by the first one's value and the second's."""
        return pair_tables(self.card_, self.encoder_.columns_)

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's mean absolute points, for scikit-learn's feature selectors."""
        points = self.importance_.set_index("column")["points"]
        return points.reindex(list(self.encoder_.schema_), fill_value=0.0).to_numpy()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "card_")

    @property
    def _scorer(self) -> Scorer:
        return self.card_.scorer

    def _apply(self, function: Callable[[Any], Any], X: Any, see: Any = None) -> list[Any]:
        if is_lazy(X):
            raise InputError("For Dask data, pass this method to X.map_partitions.")
        return super()._apply(function, X, see)

    def _with(self, **changes: Any) -> Self:
        changed = copy(self)
        changed._forget()
        changed.card_ = replace(self.card_, **changes)
        return changed

    def _formula(self) -> Formula:
        return formula_of(self.card_, self.encoder_.columns_)

    def _score(self, A: Any) -> Floats:
        return self.card_.score(A)


def _joined(blocks: list[pd.DataFrame], X: Any) -> pd.DataFrame:
    table = pd.concat(blocks, ignore_index=True)
    return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
