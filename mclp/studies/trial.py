"""One fit on training rows, judged on test rows."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import clone

from mclp.encoding.table import rows_of
from mclp.errors import CollapsedError, DataWarning, InputError, MCLPError
from mclp.estimators.parameters import FORMULATION_PREFIX
from mclp.estimators.plane import Plane
from mclp.estimators.solved import SolvedModel
from mclp.evaluation import Evaluation, OrdinalEvaluation, evaluate, evaluate_ordinal
from mclp.evaluation.ranking import Floats
from mclp.grades import Graded
from mclp.groups import COPIES, find_groups, groups_in_two_classes
from mclp.labels import Labels, as_counts, as_pandas, binary_labels, check_order
from mclp_solvers import Status

Rows = NDArray[np.intp]

MEASURES = ["auc", "ks", "positive_accuracy", "negative_accuracy", "top_decile_lift"]
_OF_THE_CONFUSION = ["accuracy", "balanced_accuracy", "tpr", "tnr", "fpr", "hit_rate", "lift"]
ALL_MEASURES = [*MEASURES, "gini", *_OF_THE_CONFUSION]
ORDINAL_MEASURES = ["rank_correlation", "mean_error", "accuracy", "within_one"]


@dataclass(frozen=True, eq=False)
class Sample:
    """All the rows that the splits draw on. The rows of a group have something ``shared``.

    The ``labels`` are ``Labels``, or ``Graded`` for ordered classes.
    """

    X: Any
    labels: Any
    first_of_group: Rows
    shared: list[str]

    @classmethod
    def of(
        cls,
        X: Any,
        y: ArrayLike,
        positive: Any,
        sample_weight: ArrayLike | None,
        groups: Any = None,
    ) -> Sample:
        check_order(X=X, y=y, sample_weight=sample_weight, groups=groups)
        return cls.of_labels(X, binary_labels(y, positive, sample_weight), groups)

    @classmethod
    def of_labels(cls, X: Any, labels: Labels | Graded, groups: Any) -> Sample:
        X = as_pandas(X)
        if sparse.issparse(X):
            X = X.tocsr()
        elif not isinstance(X, pd.DataFrame):
            X = np.asarray(X)
        rows = len(labels.grade)
        if X.ndim != 2 or X.shape[0] != rows:
            raise InputError(f"The data has shape {X.shape}, but there are {rows:,} labels.")
        labels = replace(labels, weight=as_counts(labels.weight))
        return cls(X, labels, *find_groups(X, labels.grade, groups))

    @property
    def strata(self) -> Any:
        """What folds are stratified by: the grade, or else being of the minority."""
        if isinstance(labels := self.labels, Graded):
            return labels.grade
        return labels.is_positive != (labels.is_positive.mean() > 0.5)

    def take(self, rows: Rows) -> tuple[Any, NDArray[Any], Floats | None]:
        """``X``, ``y`` and the weights."""
        labels = self.labels
        in_order = np.array(labels.order, labels.classes.dtype)
        weight = None if labels.weight is None else labels.weight[rows]
        return rows_of(self.X, rows), in_order[labels.grade[rows]], weight

    def require_each_class(self, rows: int, purpose: str) -> None:
        fewest = groups_in_two_classes(self.first_of_group, self.labels.grade)
        if fewest < rows:
            what = "groups" if self.shared else "rows"
            raise InputError(f"{purpose} needs {rows} {what} of each class, but one has {fewest}.")


@dataclass(frozen=True, eq=False)
class Trial:
    """``status`` is ok, time limit, collapsed or failed. Only a failed one has no ``test``."""

    status: str
    note: str
    fit_seconds: float
    model: Any = None
    test: Any = None

    def record(self, names: Sequence[str] = MEASURES) -> dict[str, Any]:
        """Its row in a table of runs, with these measures."""
        found = {} if self.test is None else _measures(self.test)
        best = getattr(getattr(self.model, "estimator_", None), "best_params_", {})
        chosen = {
            name.removeprefix(FORMULATION_PREFIX): _plain(value) for name, value in best.items()
        }
        return {name: float(found.get(name, np.nan)) for name in names} | {
            "fit_seconds": self.fit_seconds,
            "status": self.status,
            "note": self.note,
            **({"chosen": chosen} if chosen else {}),
        }


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str) else repr(value)


def measure_names(labels: Labels | Graded) -> list[str]:
    """The first is the one that models are ranked and tested by."""
    if isinstance(labels, Labels):
        return MEASURES
    return [*ORDINAL_MEASURES, *map(auc_name, labels.order[:-1])]


def auc_name(label: Any) -> str:
    return f"auc above {label}"


def _measures(test: Evaluation | OrdinalEvaluation) -> dict[str, float]:
    if isinstance(test, OrdinalEvaluation):
        by_boundary = {auc_name(label): found.auc for label, found in test.boundaries.items()}
        return {name: getattr(test, name) for name in ORDINAL_MEASURES} | by_boundary
    values = test.auc, test.ks, test.confusion.tpr, test.confusion.tnr, test.deciles.lift[1]
    rates = {name: getattr(test.confusion, name) for name in _OF_THE_CONFUSION}
    return dict(zip(MEASURES, values, strict=True)) | {"gini": test.gini} | rates


def run_trial(estimator: Any, sample: Sample, train: Rows, test: Rows, youden: bool) -> Trial:
    """Fit a copy of the estimator. With ``youden`` its threshold comes from the training rows."""

    def judge(rows: Rows, threshold: float) -> Any:
        X, y, weight = sample.take(rows)
        score = risk_score(model, X)
        if isinstance(labels := sample.labels, Graded):
            return evaluate_ordinal(
                y, -score, model.predict(X), order=labels.order, sample_weight=weight
            )
        return evaluate(
            y, score, positive=model.positive_, threshold=threshold, sample_weight=weight
        )

    model, training = clone(estimator), sample.take(train)
    tunes_by_group = getattr(model, "takes_groups", False) and set(sample.shared) - {COPIES}
    groups = [sample.first_of_group[train]] if tunes_by_group else []
    started = time.perf_counter()
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            warnings.simplefilter("ignore", DataWarning)  # every split has some unseen levels
            status, note = _fit(model, *training, *groups)
            seconds = time.perf_counter() - started
            result = judge(test, judge(train, 0.0).youden_threshold() if youden else 0.0)
    except Exception as error:  # whatever one model raises, the others still run
        return Trial("failed", _cause(error), time.perf_counter() - started)
    remarks = (str(found.message) for found in caught if issubclass(found.category, UserWarning))
    return Trial(status, note or next(remarks, ""), seconds, model, result)


def _cause(error: Exception) -> str:
    """A search in which every fit failed quotes their tracebacks, whose last line is the cause."""
    if "Traceback (most recent call last)" in (text := str(error).strip()):
        return text.splitlines()[-1]
    return text if isinstance(error, MCLPError) else f"{type(error).__name__}: {text}"


def risk_score(model: Any, X: Any) -> Floats:
    """A poor plane can give most rows one score, and rounding error must not rank them."""
    score = model.risk_score(X)
    if isinstance(model, SolvedModel):
        for common in (np.quantile(score, 0.5, method="lower"), 0.0):
            score[np.isclose(score, common, rtol=1e-8, atol=1e-8)] = common
    return score


def summarise_status(runs: pd.DataFrame) -> dict[str, str]:
    """The worst thing that happened in these runs, how often, and the first word on it."""
    for status in ("failed", "collapsed", "time limit"):
        if len(hit := runs[runs.status == status]):
            return {"status": f"{status} {len(hit)}/{len(runs)}", "note": hit.note.iloc[0]}
    return {"status": "ok", "note": next(filter(None, runs.note), "")}


def _fit(model: Any, *training: Any) -> tuple[str, str]:
    try:
        model.fit(*training)
    except CollapsedError as error:
        if not isinstance(model, SolvedModel):
            raise
        # The estimator refuses this plane; a table has to show how badly it does.
        model.plane_ = Plane(*replace(model.solution_, collapsed=None).require_plane())
        return "collapsed", str(error)
    solution = getattr(model, "solution_", None)
    if solution is not None and solution.status == Status.TIME_LIMIT:
        return "time limit", "The best plane found within the time limit was used."
    return "ok", ""
