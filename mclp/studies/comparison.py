"""``compare``: several models on the same splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from mclp.errors import InputError
from mclp.estimators.base import OrderedClassifier
from mclp.evaluation import Evaluation, Interval, evaluate
from mclp.evaluation.delong import standardise
from mclp.evaluation.ordinal import confusion_frame
from mclp.evaluation.ranking import Floats
from mclp.files.atomic import StrPath
from mclp.grades import NO_POSITIVE, Graded, graded_labels, stated_order
from mclp.labels import Labels, binary_labels, check_order
from mclp.studies.fits import Fit, run_fits
from mclp.studies.models import Models, as_estimators, by_name
from mclp.studies.splits import split_in_time, split_rows, take_out
from mclp.studies.trial import (
    ALL_MEASURES,
    Rows,
    Sample,
    measure_names,
    run_trial,
    summarise_status,
)
from mclp_formulations.features import suggest

_DEPTHS = np.linspace(0, 1, 401)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How the models did on rows that they were not fitted on.

    Attributes:
        table: A row for each model: its means over the splits, and the test against ``baseline``.
        runs: A row for each model and split.
        pooled: Each model's test rows of all splits, ranked within their split, for plots.
        shared: What the rows that stayed on one side of every split have in common.
        in_time: Whether each split tested on rows later than its training rows.
        order: The classes, if they are ordered. None is then positive, and nothing is pooled.
        confusions: For ordered classes, each model's test rows, scaled to the whole data set.
        test_share: The test rows for each training row.
    """

    table: pd.DataFrame
    runs: pd.DataFrame
    pooled: dict[str, Evaluation]
    baseline: str
    positive: Any
    negative: Any
    rows: int
    threshold: str
    shared: tuple[str, ...] = ()
    in_time: bool = False
    order: tuple[Any, ...] | None = None
    confusions: dict[str, pd.DataFrame] = field(default_factory=dict)
    test_share: float = 0.25

    def p_value(self, first: str, second: str) -> float:
        """That of the difference between any two of the models, as against the baseline."""
        by_split = self.runs.pivot(index="split", columns="model", values=self.measure)
        return corrected_t(by_split[first] - by_split[second], self.test_share)[1]

    @property
    def measure(self) -> str:
        """The column that the models are ranked and tested by."""
        return self.table.columns[0]

    def __repr__(self) -> str:
        shown = self.table[[*self.table.columns[:5], "status"]]
        classes = f"order={self.order!r}" if self.order else f"positive={self.positive!r}"
        return (
            f"Comparison({classes}, baseline={self.baseline!r})\n"
            f"{shown.round(3).rename_axis(None).to_string()}"
        )


def compare(
    models: Models,
    A: Any,
    y: ArrayLike,
    *,
    positive: Any = None,
    order: Sequence[Any] | None = None,
    sample_weight: ArrayLike | None = None,
    baseline: str | None = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    threshold: Literal["own", "youden"] = "own",
    jobs: int | None = None,
    scheduler: str | None = None,
    output: StrPath | None = None,
    **settings: Any,
) -> Comparison:
    """Fit and test every model on the same splits. One that fails is a marked row.

    Args:
        models: Names such as ``"weighted-m2"`` and ``"logistic"``, formulations or scikit-learn
            classifiers, in a list, or in a dict that names them.
        A: An array, sparse matrix or raw DataFrame.
        y: One label a row.
        positive, sample_weight: As for ``MCLPClassifier``.
        order: The labels of ordered classes, lowest first. An ordered categorical of three or
            more classes has its own, and so has an ``OrdinalClassifier`` among the models.
        baseline: The model that the others are tested against: ``"logistic"``, or else the first.
        cv: A scikit-learn splitter. By default five stratified folds, twice over, seeded.
        groups: A value for each row, or the name of a column, such as the customer. A group stays
            on one side of a split, as copies of a row do. By default, a repeating identifier.
        time: Likewise, a date or number. Each split then tests on later rows than it trains on.
        threshold: For each class's accuracy: the model's ``"own"`` boundary, or the ``"youden"``
            point of its training rows.
        jobs: Worker processes. By default every core, if the job is long enough to gain.
        scheduler: The address of a Dask cluster to run on.
        output: A folder in which each finished fit is saved, so that a stopped run resumes.
        settings: ``constraints``, ``solver``, ``time_limit`` and the like, for every one of
            mclp's models that takes them.
    """
    check_threshold(threshold)
    named = by_name(models)
    if baseline is None:
        baseline = "logistic" if "logistic" in named else next(iter(named))
    if baseline not in named:
        raise InputError(f"The baseline {baseline!r} is no model. {suggest(baseline, named)}")
    roles = {"positive": positive, "order": order, "sample_weight": sample_weight}
    fits = plan_fits(
        named,
        A,
        y,
        cv=cv,
        threshold=threshold,
        settings=settings,
        groups=groups,
        time=time,
        **roles,
    )
    sample = fits[0].sample
    labels, ordered = sample.labels, isinstance(sample.labels, Graded)
    measures, runs = measure_names(labels), run_fits(fits, "Comparing", jobs, scheduler, output)
    kept = runs.pop("kept").dropna()
    means = {
        name: np.mean(own.tolist(), axis=0) for name, own in kept.groupby(runs.model, sort=False)
    }

    test_share = float(
        np.mean([len(test) / len(train) for train, test, _ in (f.arguments for f in fits)])
    )
    by_model = {name: own.set_index("split") for name, own in runs.groupby("model", sort=False)}
    summaries = {
        name: _summarise(
            own, None if name == baseline else by_model[baseline], measures, test_share
        )
        for name, own in by_model.items()
    }
    table = pd.DataFrame.from_dict(summaries, orient="index").rename_axis("model")
    rows, shared, in_time = len(labels.grade), tuple(sample.shared), time is not None
    found = Comparison(
        table,
        runs,
        {},
        baseline,
        None,
        None,
        rows,
        threshold,
        shared,
        in_time,
        test_share=test_share,
    )
    if ordered:
        total = rows if labels.weight is None else labels.weight.sum()
        counts = {name: confusion_frame(total * own, labels.order) for name, own in means.items()}
        return replace(found, order=labels.order, confusions=counts)
    pooled = {name: _pool(gains, labels) for name, gains in means.items()}
    return replace(found, pooled=pooled, positive=labels.positive, negative=labels.negative)


def check_threshold(threshold: str) -> None:
    if threshold not in ("own", "youden"):
        raise InputError(f"threshold must be 'own' or 'youden', not {threshold!r}.")


def plan_fits(
    models: Mapping[str, Any],
    A: Any,
    y: Any,
    *,
    cv: Any,
    threshold: str,
    settings: Mapping[str, Any],
    positive: Any = None,
    order: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
) -> list[Fit]:
    """Every model on every split of one data set."""
    A, groups, time = take_out(A, groups, time)
    check_order(X=A, y=y, time=time, sample_weight=sample_weight, groups=groups)
    if time is not None and groups is None:  # old customers come back, as they will in use
        groups = np.full(len(time), np.nan)
    sample = Sample.of_labels(
        A, _labels(y, positive, order, sample_weight, models.values()), groups
    )
    estimators = as_estimators(models, sample.labels, settings)
    if isinstance(sample.labels, Graded) and threshold != "own":
        raise InputError("Ordered classes are predicted at each model's own boundaries.")
    reading = settings.get("reading")
    splits = split_rows(sample, cv) if time is None else split_in_time(sample, time, cv, reading)
    return [
        Fit({"model": name, "split": number}, _run, model, sample, (*split, threshold == "youden"))
        for number, split in enumerate(splits)
        for name, model in estimators.items()
    ]


def _labels(y: Any, positive: Any, order: Any, weight: Any, models: Any) -> Labels | Graded:
    stated = [model.order for model in models if isinstance(model, OrderedClassifier)]
    categories = stated_order(y, None)
    if order is None and not stated and (categories is None or len(categories) < 3):
        return binary_labels(y, positive, weight)
    if positive is not None:
        raise InputError(NO_POSITIVE)
    order = next((given for given in [order, *stated] if given is not None), None)
    return graded_labels(y, order, weight)


def corrected_t(values: pd.Series, test_share: float) -> tuple[float, float]:
    """The reach of a 95% interval for the mean over splits, and the p-value of a mean of zero.

    Splits share training rows, so they are not independent. Nadeau and Bengio's correction adds
    ``test rows / training rows`` to the usual ``1 / splits`` of the variance.
    """
    splits = values.count()
    if splits < 2:
        return math.nan, math.nan
    error = values.std() * math.sqrt(1 / splits + test_share)
    statistic = standardise(values.mean(), error)
    return stdtrit(splits - 1, 0.975) * error, 2 * stdtr(splits - 1, -abs(statistic))


def _run(estimator: Any, sample: Sample, train: Rows, test: Rows, youden: bool) -> dict[str, Any]:
    """A trial's record, with what is ``kept`` in place of all its scores.

    That is each class's share at fixed depths, or else the shares of the confusion matrix.
    """
    trial, kept = run_trial(estimator, sample, train, test, youden), None
    if isinstance(trial.test, Evaluation):
        ranking = trial.test.ranking
        kept = [
            np.interp(_DEPTHS, ranking.depth, rate).tolist() for rate in (ranking.tpr, ranking.fpr)
        ]
    elif trial.test is not None:
        kept = (trial.test.confusion.to_numpy() / trial.test.rows.sum()).tolist()
    ordered = isinstance(sample.labels, Graded)
    return trial.record(measure_names(sample.labels) if ordered else ALL_MEASURES) | {"kept": kept}


def _summarise(
    runs: pd.DataFrame, baseline: pd.DataFrame | None, measures: list[str], test_share: float
) -> dict[str, Any]:
    first, *others = measures
    mean, reach = runs[first].mean(), corrected_t(runs[first], test_share)[0]
    low, high = Interval.around(mean, reach, lowest=0 if first == "auc" else -1)
    difference = runs[first] - (np.nan if baseline is None else baseline[first])
    return {
        first: mean,
        f"{first}_low": low,
        f"{first}_high": high,
        "difference": difference.mean(),
        "p_value": corrected_t(difference, test_share)[1],
        **runs[others].mean(),
        "fit_seconds": runs.fit_seconds.median(),
        **summarise_status(runs),
    }


def _pool(gains: Floats, labels: Labels) -> Evaluation:
    """The mean gains curve as an evaluation, whose score is the percentile within a split."""
    weight = np.maximum(np.diff(gains), 0)
    weight *= np.bincount(labels.is_positive, labels.weight)[::-1, None]
    y = np.repeat([labels.positive, labels.negative], weight.shape[1])
    percentile = np.tile(1 - _DEPTHS[:-1], 2)
    return evaluate(
        y, percentile, positive=labels.positive, threshold=0.5, sample_weight=weight.ravel()
    )
