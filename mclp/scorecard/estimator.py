"""The scorecard as a scikit-learn classifier."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from mclp.cluster import is_lazy
from mclp.encoding.encoder import Encoder, Scorer
from mclp.encoding.table import column_names
from mclp.encoding.typed import TypedColumns
from mclp.errors import InputError, warn
from mclp.estimators.base import EncodedClassifier
from mclp.estimators.deployable import DeployableModel
from mclp.estimators.development import Development, Performance, Specimen
from mclp.estimators.drift import Drift
from mclp.estimators.encoded import Unseen
from mclp.estimators.formula import Formula
from mclp.estimators.leaks import leak_remark
from mclp.groups import COPIES, find_groups, has_identifiers
from mclp.labels import check_order, check_weights
from mclp.reading import ReadOptions
from mclp.scorecard import cutoff
from mclp.scorecard.card import Card, Scale
from mclp.scorecard.explanations import cases, explain, wordings
from mclp.scorecard.formula import formula_of
from mclp.scorecard.pair_tables import pair_tables
from mclp.scorecard.ramps import Floats
from mclp.scorecard.table import points_table
from mclp.solving.limits import MAX_COLUMNS, check_columns
from mclp_solvers import DEFAULT_SOLVER

if TYPE_CHECKING:
    from mclp_formulations import SideConstraint
    from mclp_solvers import Backend

_PROFILED_ROWS = 100_000


class ScorecardClassifier(EncodedClassifier, DeployableModel):
    """An additive model that tunes itself: a curve for each number, and points for each category.

    It is one LP, ``AdditiveM2``, whose shape and penalties are chosen by inner cross-validation.
    Its duals pick the steps, spikes and terms of two columns that are worth their price. The
    held-out scores also calibrate it. ``risk_score`` is a row's log-odds of the positive class less
    the training rows' log-odds, so ``predict`` picks the rows that are riskier than average.

    Parameters
    ----------
    positive, reading, fences, unseen : as for ``MCLPClassifier``
    shape : ``"curves"``, or ``"bins"`` for the classic card of intervals and whole points
    special : by column, the values that are codes, each of which has its own points
    least_share : the least share of the rows in a bin, or in a level with points of its own
    columns : by column, a dict of all else that the modeller says of it, as in ``from_spec``
    interactions : 0 for none; ``"auto"``; the most pairs of columns; or a list of the pairs
    constraints : side constraints, which hold in ``risk_score``, on every segment of a curve
    base_points, base_odds : ``base_points`` stand for ``base_odds`` to 1 against the positive class
    points_to_double : the points that double those odds
    solver, solver_options, method : as in ``mclp.solve``
    time_limit : seconds for encoding, tuning and the final solve together

    Attributes
    ----------
    card_ : the curves, the base score and the scale of points
    development_ : the training data's size and distributions, and the held-out Gini and KS
    tuning_ : each candidate's held-out AUC and loss, and which was chosen
    calibration_ : predicted and observed rates of the held-out rows, in tenths
    importance_ : each column's mean absolute points, and its share of the main reasons
    formulation_ : the chosen ``AdditiveM2``
    solution_ : its certified ``Solution`` on all the rows
    """

    card_: Card
    development_: Development | None
    _compact = True

    def __init__(
        self,
        *,
        shape: Literal["curves", "bins"] = "curves",
        interactions: Any = 0,
        special: Mapping[Any, Sequence[float]] | None = None,
        least_share: float | None = None,
        columns: Mapping[Any, Mapping[str, Any]] | None = None,
        positive: Any = None,
        constraints: "Sequence[SideConstraint]" = (),
        base_points: float = 600.0,
        base_odds: float = 50.0,
        points_to_double: float = 20.0,
        solver: "str | Backend" = DEFAULT_SOLVER,
        solver_options: Mapping[str, Any] | None = None,
        method: str = "auto",
        time_limit: float | None = None,
        reading: ReadOptions | None = None,
        fences: bool = True,
        unseen: Unseen = "average",
    ) -> None:
        self.shape = shape
        self.interactions = interactions
        self.special = special
        self.least_share = least_share
        self.columns = columns
        self.positive = positive
        self.constraints = constraints
        self.base_points = base_points
        self.base_odds = base_odds
        self.points_to_double = points_to_double
        self.solver = solver
        self.solver_options = solver_options
        self.method = method
        self.time_limit = time_limit
        self.reading = reading
        self.fences = fences
        self.unseen = unseen

    @classmethod
    def from_spec(cls, path: Any, **parameters: Any) -> Self:
        """The unfitted card that a TOML file describes. Further constraints add to its own."""
        from mclp.scorecard.spec import read_spec

        said = read_spec(path)
        constraints = [*said.pop("constraints", ()), *parameters.pop("constraints", ())]
        return cls(**said | parameters, constraints=constraints)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tune and fit. The rows of one of the ``groups``, such as a customer, share a fold.

        By default the groups are those of a column that is named like an identifier and repeats.
        """
        from mclp.scorecard.hand import Hand
        from mclp.scorecard.spec import column_specs
        from mclp.scorecard.training import Trainer  # a saved model scores without loading Pyomo
        from mclp.solving.clock import Clock
        from mclp.solving.timed_backend import TimedBackend

        self._forget("card_")  # a failed fit must not leave it beside a new encoder
        backend = TimedBackend(self.solver, self.solver_options, Clock(self.time_limit))
        scale = Scale(self.base_points, self.base_odds, self.points_to_double)
        check_order(X=X, y=y, sample_weight=sample_weight, groups=groups)
        X, labels = self._check_training(X, y, sample_weight)
        self._specs = specs = column_specs(self, column_names(X))
        A, first = backend.clock.within_limit(lambda: self._fit_encoder(X, labels)), None
        check_columns(
            sum(f.kind == "number" for f in self.encoder_.features_),
            MAX_COLUMNS,
            " for a scorecard",
        )
        if groups is not None or has_identifiers(X):
            found, shared = find_groups(X, labels.is_positive, groups)
            first = found if set(shared) - {COPIES} else None  # the folds find copies themselves
        columns, bins = self.encoder_.columns_, self.shape == "bins"
        worded = tuple(wordings(specs, columns))
        card, choice, solution, self.importance_ = Trainer(
            A,
            labels.is_positive,
            np.ones(A.shape[0]) if labels.weight is None else labels.weight,
            first,
            self.encoder_.features_,
            TypedColumns(self.encoder_, X),
            self._rules,
            backend,
            self.method,
            self.interactions,
            Hand.of(specs, columns, scale, bins),
            bins,
        ).train(scale)
        named = tuple((name, spec.label) for name, spec in specs.items() if spec.label)
        self.card_ = replace(card, labels=named, wordings=worded)
        self._develop(Specimen.of(X, labels, _PROFILED_ROWS, y, sample_weight), A, choice.held_out)
        self.tuning_, self.calibration_ = choice.table, choice.reliability
        self.formulation_ = choice.formulation
        self.solution_ = replace(solution, positive=self.positive_)
        self._warn_of_time_limit(solution)
        return self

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

    def reasons(self, X: Any, count: int = 3) -> pd.DataFrame:
        """The columns that cost each row most points against the average row, worst first."""
        return _joined(
            self._apply(lambda A: self.card_.reasons(self.card_.contributions(A, True), count), X),
            X,
        )

    def explanations(self, X: Any, count: int = 3) -> pd.DataFrame:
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

    @property
    def _rules(self) -> list[Any]:
        """The side constraints, with those that are said of single columns."""
        said = (rule for name, spec in self._specs.items() for rule in spec.constraints(name))
        return [*self.constraints, *(rule for rule in said if rule not in self.constraints)]

    def _new_encoder(self) -> Encoder:
        handling = {name: spec.handling for name, spec in self._specs.items()}
        encoder = Encoder(self.reading, self.fences, self._rules, handling=handling)
        return encoder.without_marks() if self.shape == "bins" else encoder

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "card_")

    @property
    def _scorer(self) -> Scorer:
        return self.card_.scorer

    def _apply(self, function: Callable[[Any], Any], X: Any, see: Any = None) -> list[Any]:
        if is_lazy(X):
            raise InputError("For Dask data, pass this method to X.map_partitions.")
        return super()._apply(function, X, see)

    def _develop(self, rows: Specimen, A: Any, held_out: Any) -> None:
        card, (log_odds, is_positive, weight, true_rate) = self.card_, held_out
        performance = Performance.of(is_positive, log_odds, weight, held_out=True)
        points = card.points_at(card.score(A[rows.index]))
        found = rows.development(self.encoder_, points, performance)
        outcomes = cutoff.outcomes(card, card.scale.points(log_odds), is_positive, true_rate)
        self.development_ = replace(found, held_out=outcomes)
        if found.leaks:
            warn(leak_remark(found.leaks))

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
