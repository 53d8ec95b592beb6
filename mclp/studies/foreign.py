"""Other scikit-learn classifiers, as models of a comparison."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

from mclp.estimators.base import EncodedClassifier, OrderedClassifier
from mclp.estimators.encoded import Unseen
from mclp.grades import grades_of
from mclp.reading import ReadOptions


def searched(model: Any) -> list[Mapping[str, Any]]:
    """The grids of a parameter search."""
    grids = getattr(model, "param_grid", getattr(model, "param_distributions", []))
    return [grids] if isinstance(grids, Mapping) else list(grids)


def listed(values: Any) -> Iterable[Any]:
    return values if isinstance(values, list | tuple) else ()


def parts_of(model: Any) -> list[Any]:
    """Everything within a model, with the candidates of a search."""
    grids = [values for grid in searched(model) for values in grid.values()]
    return [*model.get_params().values(), *(value for values in grids for value in listed(values))]


class ForeignClassifier(EncodedClassifier):
    """Any scikit-learn classifier, behind the shared encoder unless it reads columns by name."""

    def __init__(
        self,
        estimator: Any,
        *,
        positive: Any = None,
        order: Sequence[Any] | None = None,
        reading: ReadOptions | None = None,
        fences: bool = True,
        unseen: Unseen = "average",
    ) -> None:
        self.estimator = estimator
        self.positive = positive
        self.order = order
        self.reading = reading
        self.fences = fences
        self.unseen = unseen

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> ForeignClassifier:
        """The ``groups`` are for a search's own folds."""
        X, labels = self._check_training(X, y, sample_weight)
        A = X if self._wants_raw_columns else self._fit_encoder(X, labels)
        # The user's own labels, which a class_weight may name.
        y = np.array(labels.order, self.classes_.dtype)[labels.grade]
        given = {"sample_weight": labels.weight, "groups": groups}
        keywords = {name: value for name, value in given.items() if value is not None}
        self.estimator_ = clone(self.estimator).fit(A, y, **keywords)
        return self

    @property
    def takes_groups(self) -> bool:
        return "Group" in type(getattr(self.estimator, "cv", None)).__name__

    def _apply(self, function: Callable[[Any], Any], X: Any, see: Any = None) -> list[Any]:
        return [function(X)] if self._wants_raw_columns else super()._apply(function, X)

    @property
    def _wants_raw_columns(self) -> bool:
        parts = parts_of(self.estimator)
        return any(isinstance(part, ColumnTransformer | EncodedClassifier) for part in parts)

    def _score(self, A: Any) -> NDArray[np.float64]:
        if hasattr(self.estimator_, "decision_function"):
            later = self.estimator_.decision_function(A)
        else:
            later = self.estimator_.predict_proba(A)[:, 1] - 0.5
        return later if self.positive_ == self.classes_[1] else -later


class ForeignOrdinal(OrderedClassifier, ForeignClassifier):
    """It predicts as it will. Its score is the expected grade, or else the predicted one."""

    def predict(self, X: Any) -> NDArray[Any]:
        return np.concatenate(self._apply(self.estimator_.predict, X))

    def _score(self, A: Any) -> NDArray[np.float64]:
        model = self.estimator_
        if hasattr(model, "predict_proba"):
            return -(model.predict_proba(A) @ grades_of(model.classes_, self.order_))
        return -grades_of(model.predict(A), self.order_).astype(np.float64)
