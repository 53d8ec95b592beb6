"""From figures to a verdict. A finding must be both large and more than chance explains."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from mclp.encoding.handling import MISSING
from mclp.encoding.profile import Profile
from mclp.estimators.development import Development
from mclp.estimators.drift import GROSS
from mclp.evaluation.delong import Z_95, standardise
from mclp.validation.groups import FEW_ROWS, Challenge
from mclp.validation.measures import Figures

Status = Literal["pass", "watch", "fail"]
STATUSES: tuple[Status, ...] = ("pass", "watch", "fail")

# The sizes from which a finding is one to watch, and from which it fails. Likewise the p-values.
PSI, _CSI, _GINI_FALL, _MORE_POSITIVES = (0.1, 0.25), (0.25, GROSS), (0.1, 0.2), (1.1, 1.25)
_CHANCE, _RARE_CHANCE = 0.01, 0.001
_INEFFICIENCY = 1.5  # the noise in a hinge's coefficients, over that in Fisher's
_MOST_GINI = 0.999
_FOUR_FIFTHS = 0.8
_FEW_OF_A_CLASS = 10  # rows; with fewer, the interval of a Gini is not to be trusted


class Finding(NamedTuple):
    status: Status
    text: str


def worst(findings: Iterable[Finding]) -> Status:
    return max((finding.status for finding in findings), key=STATUSES.index, default="pass")


def on_new_rows(development: Development, terms: int) -> Development:
    """With a Gini of the training rows lowered to what so many fitted terms leave on new ones.

    It takes the scores for normal. Noise in the coefficients adds to the squared distance between
    the classes in training, and to the variance of the score on new rows.
    """
    if (then := development.performance) is None or then.held_out:
        return development
    share = _INEFFICIENCY * terms / development.rows
    noise, kept = share / (development.rate * (1 - development.rate)), max(1 - share, 0)
    apparent = 2 * ndtri((1 + min(abs(then.gini), _MOST_GINI)) / 2) ** 2
    true = max(kept * apparent - noise, 0)
    gini = min(float(2 * ndtr(true * np.sqrt(kept / (2 * (true + noise)))) - 1), then.gini)
    low, high = then.gini_interval
    interval = low - 2 * (then.gini - gini), high  # the lowering is no surer than its own size
    return replace(development, performance=replace(then, gini=gini, gini_interval=interval))


def of_figures(
    figures: Figures, development: Development | None, used: Collection[str], dates: Collection[str]
) -> list[Finding]:
    found = of_outcomes(figures, development)
    return (
        found if development is None else [*_stability(figures, development, used, dates), *found]
    )


def of_outcomes(figures: Figures, development: Development | None) -> list[Finding]:
    return [*_ranking(figures, development), *_calibration(figures)]


def of_groups(name: str, table: pd.DataFrame) -> Iterator[Finding]:
    """By the four-fifths rule. It asks for a reason, and is no proof of unfairness."""
    reference = table[table.reference].iloc[0]
    errors = table.approval_rate * (1 - table.approval_rate) / table.rows
    chance = Z_95 * np.sqrt(errors + errors[reference.name])
    low = (table.adverse_impact_ratio < _FOUR_FIFTHS) & (table.rows >= FEW_ROWS)
    low &= (reference.approval_rate - table.approval_rate > chance) & (table.index != MISSING)
    for group, ratio in table.adverse_impact_ratio[low].items():
        yield Finding(
            "watch",
            f"In {name!r}, {group!r} is approved {ratio:.2f} times as often as "
            f"{reference.name!r}, which is under four fifths.",
        )


def of_challenge(challenge: Challenge) -> Iterator[Finding]:
    if (test := challenge.test) and test.interval.high < 0:
        yield Finding("watch", f"The challenger's Gini is {-2 * test.difference:.3f} higher.")


def of_segments(name: str, by_segment: Mapping[str, list[Finding]]) -> Iterator[Finding]:
    """A part of the rows may well differ from the whole, so by itself it fails nothing."""
    if failed := [repr(segment) for segment, own in by_segment.items() if worst(own) == "fail"]:
        yield Finding("watch", f"By {name!r}, these would fail alone: {', '.join(failed)}.")


def _sized(
    value: float, limits: tuple[float, float], p_value: float, text: str
) -> Iterator[Finding]:
    if value > limits[1] and p_value < _RARE_CHANCE:
        yield Finding("fail", text)
    elif value > limits[0] and p_value < _CHANCE:
        yield Finding("watch", text)


def _stability(
    figures: Figures, development: Development, used: Collection[str], dates: Collection[str]
) -> Iterator[Finding]:
    def p_value(index: float, profile: Profile) -> float:
        """Where nothing has moved, an index is chi-squared, times a factor for the rows."""
        freedom = max(sum(map(bool, profile.shares)) - 1, 1)
        thin = 1 + 2 * freedom / figures.rows  # bands of a few rows inflate it
        return chdtrc(freedom, index / (thin * (1 / figures.rows + 1 / development.profiled)))

    psi, profiles = figures.psi, {profile.name: profile for profile in development.columns}
    text = f"The scores have shifted: PSI {psi:.2f}."
    yield from _sized(psi, PSI, p_value(psi, development.score), text)
    for name, csi in figures.csi.sort_values(ascending=False).items():
        if name in used:
            limits = (_CSI[0], np.inf) if name in dates else _CSI  # dates are bound to move
            among_all = len(used) * p_value(csi, profiles[str(name)])
            yield from _sized(csi, limits, among_all, f"{name!r} has shifted: CSI {csi:.2f}.")


def _ranking(figures: Figures, development: Development | None) -> Iterator[Finding]:
    now, then = figures.evaluation, development and development.performance
    if now is None or min(now.ranking.tp[-1], now.ranking.fp[-1]) < _FEW_OF_A_CLASS:
        return
    if now.gini_interval.high < 0:
        yield Finding("fail", f"The score runs the wrong way: Gini {now.gini:.3f}.")
    elif then and then.gini > 0:
        error = np.hypot(np.ptp(now.gini_interval), np.ptp(then.gini_interval)) / (2 * Z_95)
        p_value = ndtr(standardise(now.gini - then.gini, error))
        expected = "" if then.held_out else "an expected "
        text = f"Gini has fallen from {expected}{then.gini:.3f} to {now.gini:.3f}."
        yield from _sized(1 - now.gini / then.gini, _GINI_FALL, p_value, text)


def _calibration(figures: Figures) -> Iterator[Finding]:
    if (found := figures.calibration) is None:
        return
    rates = f"The bad rate is {found.observed:.2%}, where {found.predicted:.2%} was predicted."
    ratio, bands = found.observed / found.predicted, figures.bands
    if found.jeffreys_p < _CHANCE and ratio > _MORE_POSITIVES[0]:
        yield from _sized(ratio, _MORE_POSITIVES, found.jeffreys_p, rates)
    elif found.jeffreys_p > 1 - _CHANCE and ratio < 1 / _MORE_POSITIVES[0]:
        yield Finding("watch", rates)
    elif found.hosmer_lemeshow_p < _RARE_CHANCE:
        misplaced = (bands.labelled * (bands.observed - bands.predicted).abs()).sum()
        if misplaced > (_MORE_POSITIVES[0] - 1) * bands.positives.sum():
            yield Finding("watch", "The bands' bad rates are not as predicted (Hosmer-Lemeshow).")
