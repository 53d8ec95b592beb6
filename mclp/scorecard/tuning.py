"""Choosing the shape, the penalties and the price of details by inner cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from mclp.estimators.plane import Plane
from mclp.evaluation import evaluate
from mclp.scorecard.bins import Binner
from mclp.scorecard.calibration import Calibration, calibrate, reliability, shift
from mclp.scorecard.folds import Subset, balanced_shares
from mclp.scorecard.growth import PRICES, Dictionary, EngineFor, Growth
from mclp.scorecard.hand import Hand
from mclp.scorecard.ramps import Floats
from mclp.scorecard.rows import Excerpt, TrainingRows
from mclp.scorecard.terms import Terms
from mclp.solving.clock import Clock
from mclp_formulations import AdditiveM2

Candidate = tuple[str, AdditiveM2]

# So many gaps follow the logistic loss, which keeps the scores a line in the log-odds. A reward for
# distance would be earned by giving a few rare rows enormous scores.
_model = partial(AdditiveM2, gap=(0.0, 0.4, 0.9, 1.5, 2.3), shortfall=0.0)
CURVES: Candidate = "curves", _model(l1=0.15)
LINES: Candidate = "lines", _model(l1=0.02)
# The first is the favourite.
CANDIDATES: tuple[Candidate, ...] = (
    CURVES,
    ("curves", _model(l1=0.5)),
    ("curves", _model(l1=0.15, bend=0.2)),
    ("curves", _model(l1=0.03)),
    ("lines", _model(l1=0.1, mean_distance=2)),
    LINES,
)
# With few rows in a class, the best of many is mostly the luckiest, and lines are the safer guess.
_FEW_ROWS, _CANDIDATES_FOR_FEW = 50, (LINES, CURVES)
# A fold trains on at most this many rows of each class, or so many for each term.
_TRAINING_ROWS, _ROWS_PER_TERM = 2_500, 10
# A limit that binds changes the held-out scores as they stretch, so it may take a few rounds.
_STRETCHES, _NEAR_ONE = 3, 0.05
# Scores with no signal shrink in every round, and must stay well above the solver's tolerance.
_LEAST_GAP = 0.01
_GROWING_ROWS = 15_000  # of each class, on which the final details are picked
_BINNING_ROWS = 50_000  # likewise, for the final bins
# The shares of a time limit after which no more details are tried, and no more are picked.
_TUNING_SHARE, _GROWING_SHARE = 0.4, 0.65
_BINS, _L1_NEAR_CURVES, _L1_AFRESH = "bins", 1.0, 0.1
_DOUBT_OF_BINS = 0.5  # standard errors by which points that are solved afresh must win
_PATIENCE = 2  # prices that gain nothing, after which no lower one is tried
_DOUBT_OF_DETAILS = 0.25  # standard errors; a price is only one of a few, and they come in order


class HeldOut(NamedTuple):
    """Rows that their model never saw. ``weight`` is their own, and ``true_rate`` all the rows'."""

    log_odds: Floats
    is_positive: Any
    weight: Floats
    true_rate: Floats


@dataclass(frozen=True, eq=False)
class Choice:
    """The winner, the calibration of its held-out scores, and how every candidate did."""

    terms: Terms
    formulation: AdditiveM2
    calibration: Calibration
    table: pd.DataFrame
    reliability: pd.DataFrame
    held_out: HeldOut


class _Fold(NamedTuple):
    training: Excerpt
    held_out: Excerpt


class Excerpts(NamedTuple):
    """All the rows that tuning reads: the folds, and those for the final details and bins."""

    folds: list[_Fold]
    growing: Excerpt
    binning: Excerpt | None

    @classmethod
    def of(cls, rows: TrainingRows, sample: Subset, curves: Terms, bins: bool) -> Excerpts:
        most = max(_TRAINING_ROWS, _ROWS_PER_TERM * len(curves.features))
        sides = chain.from_iterable(sample.folds(most))
        binning = [sample.thinned(_BINNING_ROWS)] if bins else []
        growing, *found = rows.take(sample.for_training(_GROWING_ROWS), *sides, *binning)
        for_bins = found.pop() if bins else None
        return cls([_Fold(*pair) for pair in batched(found, 2, strict=True)], growing, for_bins)

    def keeping(self, final: Any, choose: Callable[[Excerpt], Any]) -> Excerpts:
        """With the ``final`` features. A fold chooses its own, or it would flatter them."""
        folds = [_Fold(a._replace(kept=choose(a)), b) for a, b in self.folds]
        binning = self.binning and self.binning._replace(kept=final)
        return Excerpts(folds, self.growing._replace(kept=final), binning)


class _Tried(NamedTuple):
    """A candidate's ``terms`` in each fold, and its score and loss for each held-out row."""

    shape: str
    formulation: AdditiveM2
    prices: Sequence[float]
    terms: list[Terms]
    score: Floats
    loss: Floats


class Tuner:
    """Keeps the favourite, unless another's held-out loss is lower by over a standard error.

    The loss is the Brier score with balanced classes, after calibration. It follows AUC closely,
    and is less noisy.
    """

    def __init__(
        self,
        excerpts: Excerpts,
        sample: Subset,
        shapes: Mapping[str, Terms],
        engine_for: EngineFor,
        clock: Clock,
    ) -> None:
        self.excerpts, self.folds = excerpts, excerpts.folds
        self.sample, self.shapes, self.engine_for, self.clock = sample, shapes, engine_for, clock
        tests = [fold.held_out.rows for fold in self.folds]
        self.y = np.concatenate([test.is_positive for test in tests])
        self.weight = np.concatenate([test.weight for test in tests])
        self.balanced = balanced_shares(self.y, self.weight)
        by_class = np.bincount(sample.is_positive, sample.weight)
        self.true_rate = self.balanced * by_class[self.y.astype(int)]

    def tune(self, dictionary: Dictionary, in_log_odds: bool, hand: Hand) -> Choice:
        """``in_log_odds`` stretches each candidate until calibration only has to shift its scores.

        A limit on them then binds every candidate alike, and holds in the final scores. For a card
        of bins, the winner is then cut into bins, in each fold as on all the rows.
        """
        few = self.sample.fewest < _FEW_ROWS
        plain = self._plain(_CANDIDATES_FOR_FEW if few else CANDIDATES)
        plain = list(map(self._in_log_odds, plain)) if in_log_odds else plain
        best, errors = self._best(plain, 1.0)
        grown, terms = [], self.shapes[best.shape]
        if not few and dictionary.freedom.free.any() and self._has_time(_TUNING_SHARE):
            whole = Growth(self.excerpts.growing, terms, dictionary, self.engine_for)
            whole.solve(best.formulation)
            grown = self._grown(best, dictionary) if whole.has_evidence else []
        grown = list(map(self._in_log_odds, grown)) if in_log_odds else grown
        best, further = self._best([best, *grown], _DOUBT_OF_DETAILS)
        terms = self._final_terms(whole, best) if best.prices else terms
        tried, errors = [*plain, *grown], np.append(errors, further[1:])
        if (binning := self.excerpts.binning) is not None:
            binned, terms = self._in_bins(hand, best), self._binned(hand, binning, terms, best)
            binned = list(map(self._in_log_odds, binned)) if in_log_odds else binned
            best, further = self._best(binned, _DOUBT_OF_BINS)
            terms = terms if best.shape == _BINS else terms.without_priors()
            tried, errors = [*tried, *binned], np.append(errors, further)
        table = pd.DataFrame(map(self._row, tried)).assign(
            error=errors, chosen=[one is best for one in tried]
        )
        calibration = (shift if in_log_odds else calibrate)(best.score, self.y, self.true_rate)
        held_out = HeldOut(calibration.log_odds(best.score), self.y, self.weight, self.true_rate)
        bands = reliability(held_out.log_odds, self.y, self.true_rate)
        return Choice(terms, best.formulation, calibration, table, bands, held_out)

    def _in_bins(self, hand: Hand, curves: _Tried) -> list[_Tried]:
        """Points that keep near the curves; and points solved afresh, as collinear columns need."""
        folds, tried = zip(self.folds, curves.terms, strict=True), []
        near = [self._binned(hand, fold.training, terms, curves) for fold, terms in folds]
        afresh = [terms.without_priors() for terms in near]
        for shape, each, l1 in (
            (_BINS, near, _L1_NEAR_CURVES),
            ("bins afresh", afresh, _L1_AFRESH),
        ):
            (score,) = self._scores(each, [model := replace(curves.formulation, l1=l1)])
            tried.append(_Tried(shape, model, curves.prices, each, score, self._loss(score)))
        return tried

    def _binned(self, hand: Hand, some: Excerpt, terms: Terms, curves: _Tried) -> Terms:
        coef, _ = self.engine_for(some, terms).estimate(curves.formulation)
        return Binner(hand, some.A, some.rows, terms, coef).terms()

    def _in_log_odds(self, tried: _Tried) -> _Tried:
        for _ in range(_STRETCHES):
            slope = calibrate(tried.score, self.y, self.true_rate).slope
            if abs(slope - 1) < _NEAR_ONE:
                break
            formulation = _stretched(tried.formulation, slope)
            (score,) = self._scores(tried.terms, [formulation])
            tried = tried._replace(formulation=formulation, score=score, loss=self._loss(score))
        return tried

    def _has_time(self, share: float) -> bool:
        return self.clock.limit is None or self.clock.remaining >= (1 - share) * self.clock.limit

    def _final_terms(self, whole: Growth, best: _Tried) -> Terms:
        """Grown along the winner's prices. The solve at the last is the final one, on all rows."""
        whole.extend(best.prices[0])
        for solved, price in pairwise(best.prices):
            if self._has_time(_GROWING_SHARE):
                whole.solve(replace(best.formulation, price=solved))
                whole.extend(price)
        return whole.terms

    def _plain(self, candidates: Sequence[Candidate]) -> list[_Tried]:
        found = {}
        for shape, terms in self.shapes.items():
            models, each = [f for name, f in candidates if name == shape], [terms] * len(self.folds)
            for model, score in zip(models, self._scores(each, models), strict=True):
                found[shape, model] = _Tried(shape, model, (), each, score, self._loss(score))
        return [found[candidate] for candidate in candidates]

    def _scores(self, by_fold: list[Terms], models: list[AdditiveM2]) -> Floats:
        """From uncertified planes. They share an engine, so a fold is measured and merged once."""
        scores = []
        for fold, terms in zip(self.folds, by_fold, strict=True):
            engine, Z = self.engine_for(fold.training, terms), terms.expand(fold.held_out.A)
            scores.append([Plane(*engine.estimate(model)).score(Z) for model in models])
        return np.hstack(scores)

    def _grown(self, plain: _Tried, dictionary: Dictionary) -> list[_Tried]:
        terms, tried, leader, idle = self.shapes[plain.shape], list[_Tried](), plain, 0
        growths = [Growth(f.training, terms, dictionary, self.engine_for) for f in self.folds]
        for step, price in enumerate(PRICES, 1):
            model, scores = replace(plain.formulation, price=price), []
            for growth, fold in zip(growths, self.folds, strict=True):
                if not self._has_time(_TUNING_SHARE):
                    return tried
                if step == 1:
                    growth.solve(plain.formulation)
                growth.extend(price)
                if growth.terms.details:
                    growth.solve(model)
                scores.append(growth.plane.score(growth.terms.expand(fold.held_out.A)))
            score, each = np.concatenate(scores), [growth.terms for growth in growths]
            tried.append(_Tried(plain.shape, model, PRICES[:step], each, score, self._loss(score)))
            found, _ = self._best([leader, tried[-1]], _DOUBT_OF_DETAILS)
            leader, idle = found, 0 if found is not leader else idle + 1
            if idle == _PATIENCE:
                break
        return tried

    def _loss(self, score: Floats) -> Floats:
        return (expit(calibrate(score, self.y, self.balanced).log_odds(score)) - self.y) ** 2

    def _auc(self, score: Floats) -> float:
        return evaluate(self.y, score, positive=True, sample_weight=self.weight).auc

    def _best(self, tried: list[_Tried], doubt: float) -> tuple[_Tried, Floats]:
        """Also the standard error of each one's difference from the first."""
        excess = np.array([one.loss - tried[0].loss for one in tried])
        mean = excess @ self.balanced
        errors = np.sqrt((excess - mean[:, np.newaxis]) ** 2 @ self.balanced**2)
        return tried[int((mean + doubt * errors).round(9).argmin())], errors

    def _row(self, tried: _Tried) -> dict[str, Any]:
        return {
            "shape": tried.shape,
            "l1": tried.formulation.l1,
            "bend": tried.formulation.bend if tried.shape == "curves" else np.nan,
            "price": tried.prices[-1] if tried.prices else np.nan,
            "auc": self._auc(tried.score),
            "loss": tried.loss @ self.balanced,
        }


def _stretched(formulation: AdditiveM2, factor: float) -> AdditiveM2:
    """The model whose optimum, side constraints apart, is ``factor`` times this one's."""
    stretch = max(factor * formulation.gaps[-1], _LEAST_GAP) / formulation.gaps[-1]
    gaps = tuple(stretch * gap for gap in formulation.gaps)
    return replace(formulation, gap=gaps, mean_distance=stretch * formulation.mean_distance)
