"""From encoded rows to a card: tune, solve the winner exactly, and write down its curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mclp.encoding.typed import TypedColumns
from mclp.errors import InputError
from mclp.scorecard.card import Card, Scale
from mclp.scorecard.folds import Subset
from mclp.scorecard.freedom import Freedom, named_columns
from mclp.scorecard.growth import Dictionary
from mclp.scorecard.hand import Hand
from mclp.scorecard.products import factors
from mclp.scorecard.ramps import Floats, by_column
from mclp.scorecard.terms import Terms
from mclp.scorecard.tuning import CURVES, Choice, Tuner
from mclp.scorecard.writing import Writer, importance, in_whole_points
from mclp.solving.data.problem import Problem
from mclp.solving.engine import Engine
from mclp.solving.solution import Solution
from mclp.solving.threads import threads
from mclp.solving.timed_backend import TimedBackend
from mclp_formulations import Data, GroupGap, MaxFeatures, Monotone, Ordered, SideConstraint
from mclp_formulations.assemble import constraint_names
from mclp_formulations.features import Feature
from mclp_formulations.knowledge import NOT_ON_CURVES, Knowledge
from mclp_solvers import Status

_SUMMARY_ROWS = 20_000
# Terms that are filled less than this, as those of many categories are, solve faster when sparse.
_SPARSE = 0.05
# A segment that moves the score by less than this over one spread is the solver's rounding error.
_NEGLIGIBLE = 1e-6
_UNPROVED = "The best choice of columns within the time limit."


class Trained(NamedTuple):
    card: Card
    choice: Choice
    solution: Solution
    importance: pd.DataFrame


@dataclass
class Trainer:
    """``weight`` has a value for every row, and so has ``group`` if there are groups."""

    A: Any
    is_positive: NDArray[np.bool_]
    weight: Floats
    group: NDArray[np.intp] | None
    features: Sequence[Feature]
    table: TypedColumns
    constraints: Sequence[SideConstraint]
    backend: TimedBackend
    method: str
    interactions: Any
    hand: Hand
    bins: bool

    def train(self, scale: Scale) -> Trained:
        hand = self.hand
        # Only a sign, an order or a count of columns means the same before calibration and after.
        limits = [
            r for r in self.constraints if not isinstance(r, Monotone | Ordered | MaxFeatures)
        ]
        if any(isinstance(rule, Knowledge) for rule in limits):
            raise InputError(NOT_ON_CURVES)
        freedom = Freedom.of(self.features, self.constraints, self.interactions, hand.held)
        if self.bins and (limits or freedom.most_pairs):
            what = f"keep to {constraint_names(limits)[0]}" if limits else "have pairs"
            raise InputError(
                f"A card of bins and whole points cannot {what}. Use `shape='curves'`."
            )
        self._columns = by_column(self.A)
        scaled = bool(limits) or any(fixed.effect for fixed in hand.fixed)
        with threads.claimed():
            sample, summary, shapes = self.backend.clock.within_limit(self._plain_terms)
            search = None
            if any(isinstance(rule, MaxFeatures) for rule in self.constraints):
                kept, search = self._settle_columns(shapes["curves"])
                freedom = replace(freedom, free=freedom.free & kept)
            ramps = factors(summary, self.features, freedom) if freedom.most_pairs else []
            tuner = Tuner(self.A, sample, shapes, self._engine, self.backend.clock)
            choice = tuner.tune(Dictionary(freedom, ramps), scaled, hand if self.bins else None)
            engine = self._engine(self._columns, self, choice.terms, self.method)
            solution = _uncollapsed(engine.solve(choice.formulation))
        if search and search.status is Status.TIME_LIMIT and solution.status is Status.OPTIMAL:
            solution = replace(solution, status=search.status, message=_UNPROVED, lower_bound=None)
        card = self._card(choice, engine, solution, scale)
        some = sample.thinned(_SUMMARY_ROWS)
        return Trained(card, choice, solution, importance(card, self.A[some.index], some.weight))

    def _plain_terms(self) -> tuple[Subset, Any, dict[str, Terms]]:
        """The distinct rows, an even sample of them, and the terms of each shape."""
        features, rules = self.features, self.constraints
        groups = named_columns([rule for rule in rules if isinstance(rule, GroupGap)], features)
        categories = {feature.column for feature in features if feature.kind == "category"}
        whole = groups | (categories & (named_columns(rules, features) | self.hand.held))
        lines = Terms.lines(self.features, self._columns, self.weight, whole)
        span = np.array([np.ptp(knots) or 1.0 for knots in lines.knots])
        sample = Subset.distinct(self.A, span, self.is_positive, self.weight, self.group)
        summary = by_column(self.A[sample.index[sample.evenly(_SUMMARY_ROWS)]])
        # A curve's flat ends would merge the groups that a column's values name.
        shapes = {"curves": (curves := lines.bent(summary, groups)), "lines": lines}
        return (
            sample,
            summary,
            {k: self.hand.shaped(v, curves, self.bins) for k, v in shapes.items()},
        )

    def _engine(self, A: Any, rows: Any, terms: Terms, method: str = "auto") -> Engine:
        Z = terms.expand(A)
        if np.count_nonzero(Z[:1000]) < _SPARSE * Z[:1000].size:
            Z = sparse.csr_array(Z)
        table = self.table.take(getattr(rows, "index", slice(None)))
        problem = Problem(Z, rows.is_positive, True, rows.weight, terms.features, table)
        return Engine(
            problem, [*self.constraints, *self.hand.constraints(terms)], self.backend, method
        )

    def _settle_columns(self, terms: Terms) -> tuple[list[bool], Solution]:
        """Search for the best few columns once, so that tuning solves no mixed-integer model.

        The search has half of the time, and tuning has no less than the other half.
        """
        clock, half = self.backend.clock, None
        if clock.limit is not None:
            clock.restart(half := clock.limit / 2)
        engine = self._engine(self._columns, self, terms, self.method)
        search = _uncollapsed(engine.solve(CURVES[1]))
        clock.restart(half and half + max(clock.remaining, 0))
        coef = _coefficients(engine, search)
        kept = {feature.column for feature, x in zip(terms.features, coef, strict=True) if x}

        def max_features(model: Any, data: Data) -> Iterator[Any]:
            return (model.coef[j] == 0 for j, f in enumerate(data.features) if f.column not in kept)

        others = [rule for rule in self.constraints if not isinstance(rule, MaxFeatures)]
        self.constraints = [*others, max_features]
        return [feature.column in kept for feature in self.features], search

    def _card(self, choice: Choice, engine: Engine, solution: Solution, scale: Scale) -> Card:
        calibration, means = choice.calibration, engine.problem.moments.mean
        slopes = -calibration.slope * _coefficients(engine, solution) + 0.0
        parts = Writer(
            self._columns,
            self.is_positive,
            self.weight,
            choice.terms,
            slopes,
            means,
            self.hand.knots,
            self.bins,
        ).parts()
        negative, positive = np.bincount(self.is_positive, self.weight)
        prior = float(np.log(positive / negative))
        base = calibration.log_odds(solution.require_plane()[1]) + slopes @ means - prior
        card = Card(float(base), prior, scale, *parts, rows=float(negative + positive))
        return (
            in_whole_points(card, self._columns, self.weight, self.features, self.hand.knots)
            if self.bins
            else card
        )


def _uncollapsed(solution: Solution) -> Solution:
    """The penalties are tuned, so a card with no points is the finding, and no fault."""
    return replace(solution, collapsed=None)


def _coefficients(engine: Engine, solution: Solution) -> Floats:
    """``X`` with rounding error set to zero, so that ``Monotone`` holds to the last bit."""
    coef, spread = solution.require_plane()[0], engine.problem.moments.spread
    apart = [feature.kind in ("code", "missing") for feature in engine.problem.features]
    spread = np.where(apart, 1.0, spread)  # one with fixed points may have no rows
    return np.where(np.abs(coef) * spread > _NEGLIGIBLE, coef, 0.0)
