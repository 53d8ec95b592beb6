"""What every model here shares: the encoder, labels and scores.

It needs no scikit-learn, which takes longer to load than ``mclp fit`` to do most jobs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mclp.cluster import is_lazy
from mclp.encoding.encoder import Encoder, Scorer
from mclp.encoding.summary import CODE, FREE_TEXT, IDENTIFIER
from mclp.errors import InputError, warn
from mclp.grades import Graded, sorted_classes
from mclp.labels import (
    Labels,
    as_counts,
    binary_labels,
    check_order,
    refuse_continuous,
    two_classes,
)
from mclp.reading import ReadOptions

if TYPE_CHECKING:
    from mclp.cluster.training import Survey

Unseen = Literal["average", "error"]
Order = tuple[Any, ...]  # the classes from left to right


def _warn_if_recoded(labels: Labels) -> None:
    """Nothing tells a model that a wrapper has turned bad and good into 0 and 1."""
    if labels.classes.tolist() == [0, 1] and labels.is_positive.mean() > 0.5:
        warn(
            "The side constraints take the commoner label, 1, for the risk. If that is right, give "
            "`positive=1`. A wrapper such as VotingClassifier numbers the labels in sorted order.",
            UserWarning,
        )


class EncodedModel(ABC):
    """A two-class estimator for arrays, sparse matrices and raw DataFrames.

    A subclass has the parameters ``positive``, ``reading``, ``fences`` and ``unseen``. It writes
    ``fit``, and ``_score``, which sees only the encoded matrix.

    Attributes
    ----------
    classes_ : the two labels, sorted
    positive_ : the label that a high ``risk_score`` points to
    encoder_ : the ``Encoder`` fitted on the training rows
    """

    positive: Any
    reading: ReadOptions | None
    fences: bool
    unseen: Unseen
    _compact = False  # whether a DataFrame with very many levels may be encoded sparse

    @abstractmethod
    def _score(self, A: Any) -> NDArray[np.float64]:
        """The risk score of encoded rows."""

    @property
    def _scorer(self) -> Scorer:
        return Scorer([True] * len(self.encoder_.features_))

    def risk_score(self, X: Any) -> NDArray[np.float64]:
        """High for the positive class, which is predicted above 0. Lazy for Dask data."""
        if is_lazy(X):
            return self._lazily(self.risk_score, X)
        return np.concatenate(self._apply(self._score, X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The score in scikit-learn's direction: positive towards ``classes_[1]``."""
        return self.risk_score(X) * self._direction

    def predict(self, X: Any) -> NDArray[Any]:
        if is_lazy(X):
            return self._lazily(self.predict, X, labels=True)
        return self.labels_for(self.risk_score(X))

    def labels_for(self, risk: NDArray[np.float64]) -> NDArray[Any]:
        """The prediction that goes with each risk score."""
        later = (risk > 0) == (self._direction > 0)
        return self.classes_[later.astype(np.intp)]

    @property
    def _direction(self) -> float:
        return 1.0 if self.positive_ == self.classes_[1] else -1.0

    def _forget(self, *names: str) -> None:
        """Drop what belongs to the model as it was, before it is fitted again or changed."""
        for name in names:
            vars(self).pop(name, None)

    def _new_encoder(self) -> Encoder:
        return Encoder(self.reading, self.fences, getattr(self, "constraints", ()))

    def _fit_encoder(self, X: Any, labels: Labels | Graded) -> Any:
        self.encoder_ = self._new_encoder()
        A = self.encoder_.fit_transform(X, labels.weight, self._compact)
        self._warn_of_columns()
        return A

    def _survey(self, X: Any, y: Any, sample_weight: Any) -> "Survey":
        """Fit the encoder and set the classes, from Dask data."""
        from mclp.cluster.training import survey

        self.encoder_ = self._new_encoder()
        found = survey(X, y, sample_weight, self._chooser(y), self.encoder_)
        self._check_columns(found.example, reset=True)
        self._adopt_classes(found.labels.order)
        self._warn_of_columns()
        return found

    def _warn_of_columns(self) -> None:
        """Most real data has a few far values, so those alone stay in the encoder's notes."""
        columns, notes = self.encoder_.columns_, self.encoder_.notes_
        remarks = [f"In {name!r}, {note}." for name, note in notes.items() if CODE in note]
        for reason in (IDENTIFIER, FREE_TEXT):
            if left := [repr(c.name) for c in columns if getattr(c, "reason", "") == reason]:
                remarks.append(f"Left out ({reason}): {', '.join(left)}.")
        if remarks:
            warn(" ".join(remarks))

    def _warn_of_time_limit(self, solution: Any) -> None:
        if solution.status == "time_limit":
            warn(f"{solution.message} It is not proved optimal.", RuntimeWarning)

    def _lazily(self, method: Any, X: Any, labels: bool = False) -> Any:
        from mclp.cluster.scoring import map_rows

        self._require_fitted()
        return map_rows(method, X, self.classes_.dtype if labels else np.dtype(np.float64))

    @property
    def _refuses_unseen(self) -> bool:
        if self.unseen not in ("average", "error"):
            raise InputError(f"unseen must be 'average' or 'error', not {self.unseen!r}.")
        return self.unseen == "error"

    def _apply[R](self, function: Callable[[Any], R], X: Any, see: Any = None) -> list[R]:
        """The function of each block of encoded rows."""
        self._require_fitted()
        X, encoder = self._check_columns(X, reset=False), copy(self.encoder_)
        encoder.reading = self.reading
        results, unseen = encoder.apply(function, X, self._scorer, self._refuses_unseen, see)
        if unseen:
            warn(
                f"Scored a gap or level unseen in training, in {', '.join(map(repr, unseen))}. "
                "With `unseen='error'` such a cell is refused."
            )
        return results

    def _check_training(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> tuple[Any, Any]:
        """Check the data, and set the classes."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        if is_lazy(X):
            raise InputError(f"{type(self).__name__} fits data in memory; call X.compute() first.")
        check_order(X=X, y=y, sample_weight=sample_weight)
        X, given, y = self._check_columns(X, reset=True), y, self._as_labels(y)
        if X.shape[0] != len(y):
            raise InputError(f"X has {X.shape[0]:,} rows, but there are {len(y):,} labels.")
        labels = self._learn_labels(given, y, sample_weight)
        return X, replace(labels, weight=as_counts(labels.weight))

    def _learn_labels(self, given: Any, y: Any, sample_weight: ArrayLike | None) -> Labels | Graded:
        """``y`` is the ``given`` labels as an array."""
        refuse_continuous(y)
        labels = binary_labels(y, self.positive, sample_weight)
        self.classes_, self.positive_ = labels.classes, labels.positive
        if self.positive is None and getattr(self, "constraints", None):
            _warn_if_recoded(labels)
        return labels

    def _chooser(self, y: Any) -> Callable[[Mapping[Any, float]], Order]:
        """What gives the classes in order, from the total weight of each label in ``y``."""
        return partial(two_classes, positive=self.positive)

    def _adopt_classes(self, order: Order) -> None:
        if len(order) > 2:
            raise InputError("The model has ordered classes. Use OrdinalClassifier.from_model.")
        self.classes_, self.positive_ = sorted_classes(order), order[0]

    # The command line gives only fitted models and tables from its reader, which need no checks.

    def _require_fitted(self) -> None:  # noqa: B027
        pass

    def _as_labels(self, y: Any) -> Any:
        return np.asarray(y)

    def _check_columns(self, X: Any, *, reset: bool) -> Any:
        return X
