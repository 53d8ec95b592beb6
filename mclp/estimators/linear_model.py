"""The model of two classes: a plane in the columns, or in a kernel's features."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import mclp_formulations
from mclp.encoding.encoder import Scorer
from mclp.encoding.table import rows_of
from mclp.errors import InputError, warn
from mclp.estimators.deployable import DeployableModel
from mclp.estimators.development import Development, Performance, Specimen
from mclp.estimators.encoded import Unseen
from mclp.estimators.formula import Formula
from mclp.estimators.kernel import Kernel, KernelMap, KernelName, MixedColumns
from mclp.estimators.leaks import find_leaks, leak_remark
from mclp.estimators.plane import Plane
from mclp.estimators.selection import importances, slopes
from mclp.estimators.solved import SolvedModel
from mclp.grades import Graded
from mclp.reading import ReadOptions
from mclp_solvers import DEFAULT_SOLVER

if TYPE_CHECKING:
    from mclp.solving.clock import Clock
    from mclp_formulations import Formulation, SideConstraint
    from mclp_solvers import Backend

_PROFILED_ROWS = 5_000
_SUSPECTS = 3
_SUSPECT_ACCURACY = 0.75  # balanced; below it, no column can be giving the label away


class LinearModel(SolvedModel, DeployableModel):
    """``MCLPClassifier`` without scikit-learn, as the command line fits it."""

    kernel_: KernelMap | None = None

    def __init__(
        self,
        formulation: "Formulation | None" = None,
        *,
        positive: Any = None,
        constraints: "Sequence[SideConstraint]" = (),
        kernel: KernelName | None = None,
        landmarks: int | None = None,
        gamma: float | None = None,
        degree: int = 3,
        solver: "str | Backend" = DEFAULT_SOLVER,
        solver_options: Mapping[str, Any] | None = None,
        method: str = "auto",
        time_limit: float | None = None,
        reading: ReadOptions | None = None,
        fences: bool = True,
        unseen: Unseen = "average",
    ) -> None:
        self.formulation = formulation
        self.positive = positive
        self.constraints = constraints
        self.kernel = kernel
        self.landmarks = landmarks
        self.gamma = gamma
        self.degree = degree
        self.solver = solver
        self.solver_options = solver_options
        self.method = method
        self.time_limit = time_limit
        self.reading = reading
        self.fences = fences
        self.unseen = unseen

    @property
    def boundary_(self) -> float:
        return self._flat_plane.boundary

    @property
    def coef_(self) -> NDArray[np.float64]:
        coef = self._flat_plane.coef
        return -self._direction * slopes(self.encoder_, coef)[np.newaxis]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return np.array([self._direction * self.boundary_])

    @property
    def development_(self) -> Development | None:
        """None after a fit on Dask, or of a built model. It is worked out when first asked for."""
        if "_specimen" in vars(self) and "plane_" in vars(self):
            rows, score = self._specimen, self._specimen_score
            both = 0 < rows.is_positive.sum() < len(score)
            found = Performance.of(rows.is_positive, score, rows.weight, False) if both else None
            self.development_ = rows.development(self.encoder_, score, found)
        return vars(self).get("_development")

    @development_.setter
    def development_(self, development: Development | None) -> None:
        self._forget("_specimen", "_specimen_score")
        self._development = development

    def __getstate__(self) -> Any:
        """With the profiles, and none of the rows that they are of."""
        if "_specimen" in vars(self):
            self.development_ = self.development_
        return super().__getstate__()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on an array, sparse matrix or raw DataFrame, in memory or on Dask.

        A weight of 2 counts as the row written twice. Weights that average below 1 are relative.
        """
        self._forget("_specimen", "_specimen_score", "_development")
        return super().fit(X, y, sample_weight)

    def _check_training(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any]:
        X, labels = super()._check_training(X, y, sample_weight)
        take, named = partial(rows_of, X), (y, sample_weight)
        self._specimen = Specimen.of(X, take, labels, _PROFILED_ROWS, named)
        return X, labels

    def _formula(self) -> Formula:
        if self.kernel_ is not None:
            raise InputError("A kernel model is no sum over its columns. Score it with predict.")
        return Formula.of_plane(self.plane_, self.encoder_.columns_)

    @property
    def _flat_plane(self) -> Plane:
        if self.kernel_ is not None:
            raise AttributeError("Under a kernel, the columns have no coefficients or boundary.")
        return self.plane_

    @property
    def _kernel(self) -> Kernel | None:
        if self.kernel is None:
            return None
        return Kernel(self.kernel, self.gamma, self.degree, self.landmarks)

    def _check_settings(self, lazy: bool) -> None:
        if self._kernel is not None:
            self._kernel.check(self.constraints, lazy)

    def _solve(self, A: Any, labels: Graded, table: Any, clock: "Clock", **keywords: Any) -> Self:
        self.kernel_ = None
        if (kernel := self._kernel) is not None:
            fit = partial(kernel.fit, A, labels, self.encoder_.features_, self._formulation())
            self.kernel_, A = clock.within_limit(fit)
            keywords["features"], table = self.kernel_.features, MixedColumns(self.encoder_, A)
        super()._solve(A, labels, table, clock, **keywords)
        if "_specimen" in vars(self):
            self._specimen_score = self.plane_.score(some := A[self._specimen.index])
            if kernel is None and isinstance(self._specimen.X, pd.DataFrame):
                self._warn_of_leaks(some)
        return self

    def _warn_of_leaks(self, A: Any) -> None:
        """Only the columns that move the score most are looked at, and only if it does well."""
        rows = self._specimen
        right = np.bincount(rows.is_positive, (self._specimen_score > 0) == rows.is_positive)
        if (right / np.bincount(rows.is_positive).clip(1)).mean() < _SUSPECT_ACCURACY:
            return
        strongest = np.argsort(-importances(self.encoder_, self.plane_.coef, A, None))[:_SUSPECTS]
        columns = [c for j in strongest if (c := self.encoder_.columns_[j]).features]
        typed = self.encoder_.read(rows.X, [column.name for column in columns])
        if leaks := find_leaks(columns, typed, rows.is_positive, rows.weight):
            warn(leak_remark(leaks))

    @property
    def _scorer(self) -> Scorer:
        return (self.kernel_ or self.plane_).scorer

    def _default_formulation(self) -> "Formulation":
        return mclp_formulations.WeightedM2() if self._kernel is None else self._kernel.formulation

    def _score(self, A: Any) -> NDArray[np.float64]:
        return self.plane_.score(A) if self.kernel_ is None else self.kernel_.score(self.plane_, A)
