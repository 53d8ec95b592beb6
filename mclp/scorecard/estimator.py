"""The scorecard as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from mclp.cluster import is_lazy
from mclp.encoding.encoder import Encoder
from mclp.encoding.table import column_names, has_names
from mclp.errors import warn
from mclp.estimators.development import Performance, Specimen
from mclp.estimators.encoded import Unseen
from mclp.estimators.leaks import leak_remark
from mclp.groups import COPIES, digested, find_groups, has_identifiers
from mclp.labels import Labels, check_order
from mclp.reading import ReadOptions
from mclp.scorecard import cutoff
from mclp.scorecard.card import Scale
from mclp.scorecard.explanations import wordings
from mclp.scorecard.fitted import FittedCard
from mclp.scorecard.folds import Subset
from mclp.solving.limits import MAX_COLUMNS, check_columns
from mclp_solvers import DEFAULT_SOLVER

if TYPE_CHECKING:
    from mclp.scorecard.rows import TrainingRows
    from mclp_formulations import SideConstraint
    from mclp_solvers import Backend

_PROFILED_ROWS = 100_000
_Read = tuple[Any, Labels, "TrainingRows"]


class ScorecardClassifier(FittedCard):
    """An additive model that tunes itself: a curve for each number, and points for each category.

    It is one LP, ``AdditiveM2``, whose shape and penalties are chosen by inner cross-validation.
    Its duals pick the steps, spikes and terms of two columns that are worth their price. The
    held-out scores also calibrate it. ``risk_score`` is a row's log-odds of the positive class less
    the training rows' log-odds, so ``predict`` picks the rows that are riskier than average.

    Args:
        positive, reading, fences, unseen: As for ``MCLPClassifier``.
        shape: ``"curves"``, or ``"bins"`` for the classic card of intervals and whole points.
        special: By column, the values that are codes, each of which has its own points.
        least_share: The least share of the rows in a bin, or in a level with points of its own.
        columns: By column, a dict of all else that the modeller says of it, as in ``from_spec``.
        interactions: 0 for none; ``"auto"``; the most pairs of columns; or a list of the pairs.
        constraints: Side constraints, which hold in ``risk_score``, on every segment of a curve.
        base_points, base_odds: So many points stand for these odds against the positive class.
        points_to_double: The points that double those odds.
        solver, solver_options, method: As in ``mclp.solve``.
        time_limit: Seconds for encoding, tuning and the final solve together.

    Attributes:
        card_: The curves, the base score and the scale of points.
        development_: The training data's size and distributions, and the held-out Gini and KS.
        tuning_: Each candidate's held-out AUC and loss, and which was chosen.
        calibration_: Predicted and observed rates of the held-out rows, in tenths.
        importance_: Each column's mean absolute points, and its share of the main reasons.
        formulation_: The chosen ``AdditiveM2``.
        solution_: Its certified ``Solution`` on all the rows.
    """

    _compact = takes_groups = True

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
        """Tune and fit, in memory or on Dask.

        The rows of one of the ``groups``, such as a customer, share a fold. By default the groups
        are those of a column that is named like an identifier and repeats.
        """
        from mclp.scorecard.hand import Hand
        from mclp.scorecard.training import Trainer  # a saved model scores without loading Pyomo
        from mclp.solving.clock import Clock
        from mclp.solving.timed_backend import TimedBackend

        self._forget("card_")  # a failed fit must not leave it beside a new encoder
        backend = TimedBackend(self.solver, self.solver_options, Clock(self.time_limit))
        scale = Scale(self.base_points, self.base_odds, self.points_to_double)
        check_order(X=X, y=y, sample_weight=sample_weight, groups=groups)
        read = self._read_lazily if is_lazy(X) else self._read
        X, labels, rows = backend.clock.within_limit(lambda: read(X, y, sample_weight, groups))
        check_columns(
            sum(f.kind == "number" for f in self.encoder_.features_),
            MAX_COLUMNS,
            " for a scorecard",
        )
        specs, columns, bins = self._specs, self.encoder_.columns_, self.shape == "bins"
        worded, hand = tuple(wordings(specs, columns)), Hand.of(specs, columns, scale, bins)
        settings = backend, self.method, self.interactions, hand, bins
        trainer = Trainer(rows, self.encoder_.features_, self._rules, *settings)
        card, choice, solution, self.importance_ = trainer.train(scale)
        named = tuple((name, spec.label) for name, spec in specs.items() if spec.label)
        self.card_ = replace(card, labels=named, wordings=worded)
        specimen = Specimen.of(X, rows.raw, labels, _PROFILED_ROWS, (y, sample_weight))
        (encoded,) = rows.take(rows.everyone[specimen.index])
        self._develop(specimen, encoded.A, choice.held_out)
        self.tuning_, self.calibration_ = choice.table, choice.reliability
        self.formulation_ = choice.formulation
        self.solution_ = replace(solution, positive=self.positive_)
        self._warn_of_time_limit(solution)
        return self

    def _read(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> _Read:
        from mclp.scorecard.rows import InMemory
        from mclp.scorecard.spec import column_specs

        X, labels = self._check_training(X, y, sample_weight)
        self._specs = column_specs(self, column_names(X))
        A = self._fit_encoder(X, labels)
        return X, labels, InMemory(X, A, self.encoder_, _everyone(X, labels, groups))

    def _read_lazily(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> _Read:
        """The labels, weights, groups and identifiers of all the rows come into memory."""
        from mclp.partitions import computed, example_of
        from mclp.scorecard.rows import OnDask
        from mclp.scorecard.spec import column_specs

        self._specs = column_specs(self, column_names(example := example_of(X)))
        found, digest = self._survey(X, y, sample_weight), None
        if has_names(example) and (groups is not None or has_identifiers(example)):
            digest = X.map_partitions(digested, meta=digested(example))
        grade, weight, groups, digest = computed(
            found.labels.grade, found.labels.weight, groups, digest
        )
        labels = Labels(self.classes_, self.positive_, grade == 0, weight)
        told_apart = np.arange(len(grade))[:, None] if digest is None else digest
        return example, labels, OnDask(found, self.encoder_, _everyone(told_apart, labels, groups))

    @property
    def _rules(self) -> list[Any]:
        """The side constraints, with those that are said of single columns."""
        said = (rule for name, spec in self._specs.items() for rule in spec.constraints(name))
        return [*self.constraints, *(rule for rule in said if rule not in self.constraints)]

    def _new_encoder(self) -> Encoder:
        handling = {name: spec.handling for name, spec in self._specs.items()}
        encoder = Encoder(self.reading, self.fences, self._rules, handling=handling)
        return encoder.without_marks() if self.shape == "bins" else encoder

    def _develop(self, rows: Specimen, A: Any, held_out: Any) -> None:
        card, (log_odds, is_positive, weight, true_rate) = self.card_, held_out
        performance = Performance.of(is_positive, log_odds, weight, held_out=True)
        points = card.points_at(card.score(A))
        found = rows.development(self.encoder_, points, performance)
        outcomes = cutoff.outcomes(card, card.scale.points(log_odds), is_positive, true_rate)
        self.development_ = replace(found, held_out=outcomes)
        if found.leaks:
            warn(leak_remark(found.leaks))


def _everyone(X: Any, labels: Labels, groups: Any) -> Subset:
    rows, first = len(labels.is_positive), None
    if groups is not None or has_identifiers(X):
        found, shared = find_groups(X, labels.is_positive, groups)
        first = found if set(shared) - {COPIES} else None  # the folds find copies themselves
    weight = np.ones(rows) if labels.weight is None else labels.weight
    return Subset(np.arange(rows), labels.is_positive, weight, first)
