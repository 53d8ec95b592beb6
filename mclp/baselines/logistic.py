"""The strong baseline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from mclp.encoding.encoder import Scorer
from mclp.errors import InputError
from mclp.estimators.base import MatrixClassifier
from mclp.estimators.encoded import Unseen
from mclp.reading import ReadOptions


class BalancedLogistic(MatrixClassifier):
    """scikit-learn's ridge logistic regression, with standardised columns and balanced classes.

    The penalty keeps it finite and unique under separation and collinear columns. Its
    probabilities are those of a population that is half positive.

    Args:
        C: The inverse of the penalty's strength.
        positive, reading, fences, unseen: As for ``MCLPClassifier``.

    Attributes:
        coef_, intercept_: The log-odds of the positive class, in the user's units.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        positive: Any = None,
        reading: ReadOptions | None = None,
        fences: bool = True,
        unseen: Unseen = "average",
    ) -> None:
        self.C = C
        self.positive = positive
        self.reading = reading
        self.fences = fences
        self.unseen = unseen

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def _fit(self, A: Any, is_positive: Any, weight: Any) -> None:
        dense = not sparse.issparse(A)
        scaler = StandardScaler(with_mean=dense).fit(A, sample_weight=weight)
        if not self.C > 0:
            raise InputError(f"C must be above 0, not {self.C}.")
        regression = LogisticRegression(alpha=1 / self.C, class_weight="balanced", max_iter=1000)
        regression.fit(scaler.transform(A), is_positive, sample_weight=weight)
        self.coef_ = regression.coef_[0] / scaler.scale_
        self.intercept_ = regression.intercept_[0] - (scaler.mean_ @ self.coef_ if dense else 0)

    @property
    def _scorer(self) -> Scorer:
        return Scorer(self.coef_ != 0)

    def _score(self, A: Any) -> NDArray[np.float64]:
        return A @ self.coef_ + self.intercept_
