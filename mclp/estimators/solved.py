"""What the models of one plane share: a formulation, solved once on the encoded rows."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mclp.cluster import is_lazy
from mclp.encoding.encoder import Encoder, Scorer
from mclp.encoding.typed import TypedColumns
from mclp.errors import InputError, warn
from mclp.estimators.encoded import EncodedModel
from mclp.estimators.plane import Plane
from mclp.grades import Graded

if TYPE_CHECKING:
    from mclp.solving.clock import Clock
    from mclp.solving.solution import Solution
    from mclp_formulations import Formulation, SideConstraint
    from mclp_solvers import Backend

_SAMPLE_ROWS = 5_000
_OF_THE_SOLVE = ("solver", "solver_options", "method", "time_limit")


class SolvedModel(EncodedModel):
    """A subclass has the parameters below, and says which formulation None stands for."""

    formulation: "Formulation | None"
    constraints: "Sequence[SideConstraint]"
    solver: "str | Backend"
    solver_options: Mapping[str, Any] | None
    method: str
    time_limit: float | None
    _compact = True

    @abstractmethod
    def _default_formulation(self) -> "Formulation": ...

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on an array, sparse matrix or raw DataFrame, in memory or on Dask.

        A weight of 2 counts as the row written twice. Weights that average below 1 are relative.
        """
        from mclp.solving.api import Clock  # a saved model scores without loading Pyomo

        self._forget("plane_")  # a failed fit must not leave it beside a new encoder
        clock = Clock(self.time_limit)
        self._check_settings(is_lazy(X))
        if is_lazy(X):
            found = clock.within_limit(lambda: self._survey(X, y, sample_weight))
            return self._solve(found.A, found.labels, found.tables, clock)
        X, labels = self._check_training(X, y, sample_weight)
        graded = Graded(labels.order, labels.grade, labels.weight)
        if isinstance(X, np.ndarray):
            # A clean array needs no encoding, and solve's first pass finds out whether it is one.
            sample = slice(None, None, len(X) // _SAMPLE_ROWS + 1)
            weight = None if labels.weight is None else labels.weight[sample]
            self.encoder_ = self._new_encoder().fit(X[sample], weight)
            try:
                if self.encoder_.passes_through:
                    return self._solve(X, graded, None, clock)
            except InputError as error:
                if "NaN" not in str(error):
                    raise
        A = clock.within_limit(lambda: self._fit_encoder(X, labels))
        return self._solve(A, graded, TypedColumns(self.encoder_, X), clock)

    @classmethod
    def from_model(cls, model: Any, **parameters: Any) -> Self:
        """Solve a model from ``mclp.build``, edited or not, and give the fitted classifier.

        The ``parameters`` are ``solver``, ``solver_options``, ``method``, ``time_limit`` and
        ``unseen``. The edits are in no formulation, so the classifier cannot be fitted again.
        """
        from mclp.solving.api import solve
        from mclp.solving.built import Built
        from mclp_formulations.edits import AsBuilt

        built = Built.of(model)
        if fixed := [name for name in parameters if name not in (*_OF_THE_SOLVE, "unseen")]:
            raise InputError(f"from_model takes no {fixed[0]}: the model is built already.")
        problem, source, new = built.problem, built.problem.source, cls
        self: Self = new(**parameters)
        self.formulation, self.constraints = AsBuilt(built.formulation), built.constraints
        if (encoder := built.encoder) is None:
            names = [feature.name for feature in problem.features]
            encoder = Encoder().adopt_numbers(names, problem.moments.mean, bool(source.names))
        self.encoder_, self.reading, self.fences = encoder, encoder.reading, encoder.fences
        self._adopt_classes(source.classes.labels)
        columns = list(encoder.schema_) if encoder.named_ else range(len(encoder.schema_))
        self._check_columns(pd.DataFrame(columns=columns), reset=True)
        self._warn_of_columns()
        solution = solve(model, **{name: getattr(self, name) for name in _OF_THE_SOLVE})
        weight = getattr(source.labels_alone(), "sample_weight", None)
        return self._adopt(solution, source.A, weight)

    @property
    def coefficients_(self) -> pd.Series:
        names = [feature.name for feature in self.encoder_.features_]
        return pd.Series(self._flat_plane.coef, pd.Index(names, name="feature"), name="coefficient")

    @property
    def _flat_plane(self) -> Plane:
        """The plane in the user's own columns."""
        return self.plane_

    def _check_settings(self, lazy: bool) -> None:
        """Refuse what cannot be fitted, before the data is read."""

    def _solve(self, A: Any, labels: Graded, table: Any, clock: "Clock", **keywords: Any) -> Self:
        from mclp.solving.api import solve

        settings = {name: getattr(self, name) for name in _OF_THE_SOLVE} | {"time_limit": clock}
        keywords = {"features": self.encoder_.features_, **settings, **keywords}
        solution = solve(
            self._formulation(), A, labels, constraints=self.constraints, table=table, **keywords
        )
        return self._adopt(solution, A, labels.weight)

    def _adopt(self, solution: "Solution", A: Any, weight: Any) -> Self:
        """Take the solution that was found on these encoded rows."""
        self.solution_ = solution
        self.plane_ = Plane(*solution.require_plane())
        self._warn_of_time_limit(solution)
        if solution.status == "optimal" and not self.plane_.coef.any():
            warn("No column tells the classes apart, so all rows score the same.", RuntimeWarning)
        return self

    def _new_encoder(self) -> Encoder:
        return Encoder(self.reading, self.fences, self.constraints, self._formulation())

    @property
    def _scorer(self) -> Scorer:
        return self.plane_.scorer

    def _formulation(self) -> Any:
        return self._default_formulation() if self.formulation is None else self.formulation
