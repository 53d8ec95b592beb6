"""``study``: the experiment of Zhu's paper on the weighted model, for any data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedShuffleSplit

from mclp.errors import InputError, SolveError
from mclp.files.atomic import StrPath
from mclp.studies.claims import COPIED, ORIGINAL, OVER, UNDER, WEIGHTED, check_claims
from mclp.studies.fits import Fit, run_fits
from mclp.studies.models import as_estimators
from mclp.studies.splits import split_rows, take_out
from mclp.studies.trial import Rows, Sample, risk_score, run_trial, summarise_status
from mclp_formulations import M2, WeightedM2


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The paper's tables and figures.

    Attributes:
        splits: Table 1: each class's rows in the training pool and the test set.
        table: Table 2: each method's mean results on the test sets, with its time for a fit.
        claims: In how many of the splits each of the paper's findings held.
        runs: A row for each fit.
        scores: Figures 3 and 4: ``A X`` by class, for the first of the largest training pools
            under M2 on the original classes.
        boundary: That model's ``b``.
    """

    splits: pd.DataFrame
    table: pd.DataFrame
    claims: pd.DataFrame
    runs: pd.DataFrame
    scores: dict[str, NDArray[np.float64]]
    boundary: float
    positive: Any
    minority: Any
    majority: Any
    modern: bool

    def __repr__(self) -> str:
        return (
            f"Study(positive={self.positive!r}, minority={self.minority!r}, modern={self.modern})\n"
            f"{self.table.drop(columns='note').round(3).to_string(index=False)}"
        )


def study(
    A: Any,
    y: ArrayLike,
    *,
    positive: Any = None,
    groups: Any = None,
    modern: bool = False,
    train_sizes: Sequence[float] = (0.25, 0.75),
    splits: int = 3,
    resamples: int = 35,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: StrPath | None = None,
    **settings: Any,
) -> Study:
    """Compare M2 on the original classes, on three kinds of balanced sample, and weighted.

    Args:
        A: An array, sparse matrix or raw DataFrame.
        y: One label a row.
        modern: Use the default M2 (a free boundary, a gap and a penalty), not the published one.
        train_sizes: Shares of the rows, or from 1 up numbers of rows. The rest are test rows.
        splits: Stratified splits for each size.
        resamples: Fits of each random method on each split.
        groups, jobs, scheduler, output, settings: As in ``compare``.
    """
    if splits < 1 or resamples < 1 or not len(train_sizes):
        raise InputError("A study needs at least one training size, split and resample.")
    A, groups = take_out(A, groups)
    sample = Sample.of(A, y, positive, None, groups)
    labels = sample.labels
    flipped = labels.is_positive.mean() > 0.5
    is_minority = sample.strata
    forms = [M2(), WeightedM2()] if modern else [M2.published(), WeightedM2.published()]
    plain, weighted = as_estimators(forms, labels, settings).values()

    pools = list(_pools(sample, is_minority, train_sizes, splits, seed))
    fits = []
    for size, split, pool, test in pools:
        for method in (ORIGINAL, UNDER, OVER, COPIED, WEIGHTED):
            for draw in range(resamples if method in (UNDER, OVER) else 1):
                named = {"train_rows": size, "method": method, "split": split, "resample": draw}
                model = weighted if method == WEIGHTED else plain
                fits.append(
                    Fit(named, _run, model, sample, (method, pool, test, [seed, split, draw]))
                )
    runs = run_fits(fits, "Running the study", jobs, scheduler, output)
    order = -1 if flipped else 1
    accuracies = ["positive_accuracy", "negative_accuracy"][::order]
    names = dict(zip(accuracies, ["minority_accuracy", "majority_accuracy"], strict=True))
    runs = runs.rename(columns=names)

    _, _, pool, test = max(pools, key=lambda found: found[0])
    scores, boundary = _scores(plain, sample, pool, test)
    minority, majority = [labels.positive, labels.negative][::order]
    return Study(
        splits=pd.DataFrame(_count(is_minority, *found) for _, _, *found in pools[::splits]),
        table=_summarise(runs),
        claims=check_claims(runs),
        runs=runs,
        scores={"minority": scores[is_minority[pool]], "majority": scores[~is_minority[pool]]},
        boundary=boundary,
        positive=labels.positive,
        minority=minority,
        majority=majority,
        modern=modern,
    )


def resample(method: str, pool: Rows, is_minority: NDArray[np.bool_], seed: Any) -> Rows:
    """The training rows that a method makes of the pool. Copies are really made, and so timed."""
    random = np.random.default_rng(seed)
    small, large = pool[is_minority[pool]], pool[~is_minority[pool]]
    if method == UNDER:
        large = random.choice(large, min(len(small), len(large)), replace=False)
    elif method == OVER:
        small = np.append(small, random.choice(small, max(len(large) - len(small), 0)))
    elif method == COPIED:
        small = np.repeat(small, round(len(large) / len(small)))
    return np.sort(np.append(small, large))


def _pools(
    sample: Sample, is_minority: NDArray[np.bool_], sizes: Sequence[float], splits: int, seed: int
) -> Iterator[tuple[int, int, Rows, Rows]]:
    """Each split's size, number, training pool and test rows. Groups move a pool off its size."""
    share, total = is_minority.mean(), len(is_minority)
    for rows in sorted({round(size * total if size < 1 else size) for size in sizes}):
        if min(rows, total - rows) * share < 1:
            raise InputError(
                f"Training on {rows:,} of {total:,} rows, of which {is_minority.sum():,} are in "
                "the smaller class, leaves none of that class to train or to test on."
            )
        splitter = StratifiedShuffleSplit(splits, train_size=rows, random_state=seed)
        for split, (pool, test) in enumerate(split_rows(sample, splitter)):
            yield rows, split, pool, test


def _run(
    model: Any, sample: Sample, method: str, pool: Rows, test: Rows, seed: Any
) -> dict[str, Any]:
    train = resample(method, pool, sample.strata, seed)
    return run_trial(model, sample, train, test, youden=False).record()


def _scores(model: Any, sample: Sample, pool: Rows, test: Rows) -> tuple[Any, float]:
    """``A X`` of the pool's rows, and ``b``."""
    trial = run_trial(model, sample, pool, test, youden=False)
    if trial.model is None:
        raise SolveError(f"M2 on the original classes failed: {trial.note}")
    risk = risk_score(trial.model, sample.take(pool)[0])
    return trial.model.boundary_ - risk, trial.model.boundary_


def _count(is_minority: NDArray[np.bool_], pool: Rows, test: Rows) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name, rows in {"train": pool, "test": test}.items():
        small = int(is_minority[rows].sum())
        counts |= {f"{name}_rows": len(rows), f"{name}_minority": small}
        counts[f"{name}_majority"] = len(rows) - small
    return counts


def _summarise(runs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "train_rows": rows,
            "method": method,
            **own[["minority_accuracy", "majority_accuracy", "auc"]].mean(),
            "fit_seconds": own.fit_seconds.median(),
            "fits": len(own),
            **summarise_status(own),
        }
        for (rows, method), own in runs.groupby(["train_rows", "method"], sort=False)
    )
