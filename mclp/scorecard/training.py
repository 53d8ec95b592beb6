"""From encoded rows to a card: tune, solve the winner exactly, and write down its curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import compress
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.errors import InputError
from mclp.scorecard.card import Card, Scale
from mclp.scorecard.extent import GLANCE, Extent, find_piles
from mclp.scorecard.folds import Subset, row_keys
from mclp.scorecard.freedom import Freedom, named_columns
from mclp.scorecard.growth import Dictionary
from mclp.scorecard.hand import Hand
from mclp.scorecard.products import factors
from mclp.scorecard.ramps import Floats
from mclp.scorecard.rows import Excerpt, TrainingRows
from mclp.scorecard.terms import Terms
from mclp.scorecard.tuning import CURVES, Choice, Excerpts, Tuner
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
    rows: TrainingRows
    features: Sequence[Feature]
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
        scaled = bool(limits) or any(fixed.effect for fixed in hand.fixed)
        clock, search, kept = self.backend.clock, None, None
        with threads.claimed():
            sample, summary, some, shapes = clock.within_limit(self._plain_terms)
            curves = shapes["curves"]
            excerpts = clock.within_limit(
                partial(Excerpts.of, self.rows, sample, curves, self.bins)
            )
            if any(isinstance(rule, MaxFeatures) for rule in self.constraints):
                kept, search, excerpts = self._settle_columns(curves, excerpts)
            ramps = factors(summary, self.features, freedom) if freedom.most_pairs else []
            tuner = Tuner(excerpts, sample, shapes, self._engine_for, clock)
            choice = tuner.tune(Dictionary(freedom, ramps), scaled, hand)
            engine = self._engine(self.rows.problem(choice.terms), choice.terms, kept, self.method)
            solution = _uncollapsed(engine.solve(choice.formulation))
        if search and search.status is Status.TIME_LIMIT and solution.status is Status.OPTIMAL:
            solution = replace(solution, status=search.status, message=_UNPROVED, lower_bound=None)
        card = self._card(choice, engine, solution, scale)
        return Trained(card, choice, solution, importance(card, some.A, some.rows.weight))

    def _plain_terms(self) -> tuple[Subset, Any, Excerpt, dict[str, Terms]]:
        """The distinct rows, an even sample of them, one of each class, and each shape's terms."""
        features, rules = self.features, self.constraints
        groups = named_columns([rule for rule in rules if isinstance(rule, GroupGap)], features)
        categories = {feature.column for feature in features if feature.kind == "category"}
        whole = groups | (categories & (named_columns(rules, features) | self.hand.held))
        lines = Terms.lines(features, self._extent(), whole)
        span = np.array([np.ptp(knots) or 1.0 for knots in lines.knots])
        keys = np.concatenate(self.rows.map(lambda A, *_: row_keys(A, span)))
        sample = self.rows.everyone.distinct(keys)
        even, some = self.rows.take(
            sample[sample.evenly(_SUMMARY_ROWS)], sample.thinned(_SUMMARY_ROWS)
        )
        # A curve's flat ends would merge the groups that a column's values name.
        shapes = {"curves": (curves := lines.bent(even.A, groups)), "lines": lines}
        shapes = {k: self.hand.shaped(v, curves, self.bins) for k, v in shapes.items()}
        return sample, even.A, some, shapes

    def _extent(self) -> Extent:
        counted = self.rows.everyone[self.rows.everyone.weight > 0]
        (glance,) = self.rows.take(counted[:: len(counted.index) // GLANCE + 1])
        piles = find_piles(glance.A, self.features)
        return reduce(add, self.rows.map(lambda A, _, weight: Extent.of(A, weight, piles)))

    def _engine_for(self, excerpt: Excerpt, terms: Terms) -> Engine:
        return self._engine(excerpt.problem(terms), terms, excerpt.kept)

    def _engine(self, problem: Problem, terms: Terms, kept: Any, method: str = "auto") -> Engine:
        """Where the features that are ``kept`` are given, they stand for ``MaxFeatures``."""
        rules = list(self.constraints)
        if kept is not None:
            columns = {feature.column for feature in compress(self.features, kept)}

            def max_features(model: Any, data: Data) -> Iterator[Any]:
                features = enumerate(data.features)
                return (model.coef[j] == 0 for j, f in features if f.column not in columns)

            rules = [*(rule for rule in rules if not isinstance(rule, MaxFeatures)), max_features]
        return Engine(problem, [*rules, *self.hand.constraints(terms)], self.backend, method)

    def _settle_columns(self, terms: Terms, excerpts: Excerpts) -> tuple[Any, Solution, Excerpts]:
        """Search for the best few columns once, so that tuning solves no mixed-integer model.

        The search has half of the time, and tuning has no less than the other half. A fold takes
        the first choice that a search on its own rows comes to.
        """
        clock, half, model = self.backend.clock, None, CURVES[1]
        if clock.limit is not None:
            clock.restart(half := clock.limit / 2)
        engine = self._engine(self.rows.problem(terms), terms, None, self.method)
        search = _uncollapsed(engine.solve(model))
        clock.restart(half and half + max(clock.remaining, 0))

        def in_use(engine: Engine, coef: Floats) -> Any:
            used = {f.column for f in compress(terms.features, _without_dust(engine, coef))}
            return np.array([feature.column in used for feature in self.features])

        def first_choice(fold: Excerpt) -> Any:
            return in_use(own := self._engine_for(fold, terms), own.estimate(model)[0])

        kept = in_use(engine, search.require_plane()[0])
        return kept, search, excerpts.keeping(kept, first_choice)

    def _card(self, choice: Choice, engine: Engine, solution: Solution, scale: Scale) -> Card:
        calibration, means = choice.calibration, engine.problem.moments.mean
        coef, boundary = solution.require_plane()
        slopes = -calibration.slope * _without_dust(engine, coef) + 0.0
        everyone = self.rows.everyone
        parts = Writer(self.rows, choice.terms, slopes, means, self.hand.knots, self.bins).parts()
        negative, positive = np.bincount(everyone.is_positive, everyone.weight)
        prior = float(np.log(positive / negative))
        base = calibration.log_odds(boundary) + slopes @ means - prior
        card = Card(float(base), prior, scale, *parts, rows=float(negative + positive))
        return (
            in_whole_points(card, self.rows, self.features, self.hand.knots) if self.bins else card
        )


def _uncollapsed(solution: Solution) -> Solution:
    """The penalties are tuned, so a card with no points is the finding, and no fault."""
    return replace(solution, collapsed=None)


def _without_dust(engine: Engine, coef: Floats) -> Floats:
    """``X`` with rounding error set to zero, so that ``Monotone`` holds to the last bit."""
    apart = [feature.kind in ("code", "missing") for feature in engine.problem.features]
    # One with fixed points may have no rows.
    spread = np.where(apart, 1.0, engine.problem.moments.spread)
    return np.where(np.abs(coef) * spread > _NEGLIGIBLE, coef, 0.0)
