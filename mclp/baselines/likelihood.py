"""Maximum likelihood for a binary response, on any subset of standardised columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, log_ndtr

from mclp.errors import SolveError
from mclp.evaluation.ranking import Floats

Columns = NDArray[np.intp]

# A column with less than this share of its variance left over is a combination of the others.
_DEPENDENT = 1e-9
_MOST_STEPS = 200


@dataclass(frozen=True)
class Link:
    """A symmetric distribution ``F``, in logarithms, which stay exact far out in the tails."""

    log_cdf: Callable[[Floats], Floats]
    log_density: Callable[[Floats], Floats]
    log_density_slope: Callable[[Floats], Floats]


LINKS = {
    "logit": Link(log_expit, lambda m: 2 * log_expit(m) - m, lambda m: -np.tanh(m / 2)),
    "probit": Link(log_ndtr, lambda m: -(m**2 + np.log(2 * np.pi)) / 2, np.negative),
}


@dataclass(frozen=True, eq=False)
class Fit:
    """``coef`` and ``covariance`` follow ``columns``, the first of which is the intercept."""

    columns: Columns
    coef: Floats
    covariance: Floats
    log_likelihood: float

    @property
    def aic(self) -> float:
        return 2 * (len(self.columns) - self.log_likelihood)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A row's probability of its own class is ``F(Z @ coef)``.

    So ``Z`` is a column of ones, then centred columns, with the negative class's rows negated.
    The ``restrained`` columns have a prior.
    """

    Z: Floats
    weight: Floats
    link: Link
    restrained: tuple[int, ...] = ()

    def maximise(self, columns: Columns, start: Floats | None = None) -> Fit:
        """The maximum, which separation puts at infinity unless its columns are restrained."""
        fit, converged = self.climb(columns, start)
        if not converged:
            raise SolveError("Maximum likelihood did not converge. Try BalancedLogistic.")
        return fit

    def climb(self, columns: Columns, start: Floats | None = None) -> tuple[Fit, bool]:
        """Newton's method with step halving, which a concave likelihood cannot lead astray."""
        # The log-F(1, 1) prior is half a positive and half a negative row for each column.
        prior = np.equal.outer(self.restrained, columns).astype(float)
        Z = np.vstack([self.Z[:, columns], prior, -prior])
        weight = np.append(self.weight, np.full(2 * len(prior), 0.5))
        link, least = self.link, 1e-13 * weight.sum()

        coef = np.zeros(len(columns)) if start is None else start
        terms = link.log_cdf(Z @ coef)
        for _ in range(_MOST_STEPS):
            margin = Z @ coef
            slope = np.exp(link.log_density(margin) - terms)
            curvature = weight * slope * (slope - link.log_density_slope(margin))
            gradient = (weight * slope) @ Z
            step = np.linalg.solve(_information(Z, curvature, least), gradient)
            floor = weight @ terms - least
            while weight @ (terms := link.log_cdf(Z @ (coef + step))) < floor:
                step /= 2
            coef = coef + step
            if converged := gradient @ step < least:
                break

        margin = Z @ coef
        expected = weight * np.exp(2 * link.log_density(margin) - terms - link.log_cdf(-margin))
        covariance = np.linalg.inv(_information(Z, expected, least)).astype(float, copy=False)
        log_likelihood = float(self.weight @ terms[: len(self.weight)])
        return Fit(columns, coef, covariance, log_likelihood), bool(converged)

    def restrain(self, fit: Fit) -> Likelihood:
        """With a prior on each column of ``fit`` whose estimate runs off to infinity.

        Separation drives some rows' fitted probability of their own class to 1. The directions
        that separate are those which all the other rows leave undetermined.
        """
        Z = self.Z[:, fit.columns]
        uncertain = Z[self.link.log_cdf(Z @ fit.coef) < -1e-6] / np.linalg.norm(Z, axis=0)
        sizes, directions = np.linalg.eigh(uncertain.T @ uncertain)
        involved = (directions[1:, sizes < _DEPENDENT / 1000] ** 2).sum(axis=1) > _DEPENDENT
        return replace(self, restrained=tuple(fit.columns[1:][involved].tolist()))

    def independent(self, columns: Columns) -> Columns:
        """The columns that are no combination of earlier ones, by a Cholesky that skips."""
        gram = _information(self.Z[:, columns], self.weight, 0.0)
        factor = np.zeros_like(gram)
        for j in range(len(gram)):
            rest = gram[j, j:] - factor[:j, j] @ factor[:j, j:]
            if rest[0] > _DEPENDENT * gram[j, j]:
                factor[j, j:] = rest / np.sqrt(rest[0])
        return columns[factor.diagonal() > 0]


def _information(Z: Floats, weight: Floats, least: float) -> Floats:
    """``Z' W Z``, with a trace of a ridge, as separation takes it to singular."""
    rows = Z * np.sqrt(np.maximum(weight, 0))[:, None]
    return rows.T @ rows + least / 100 * np.eye(Z.shape[1])
