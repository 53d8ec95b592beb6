"""The trend and the bends of a piecewise-linear curve, each in units of its own noise.

The features of a column that have a ``width`` are its segments, in order. Each rises from 0 to its
width, so its coefficient is the curve's slope there. Any other feature is a straight line.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyomo.core as pyo

from mclp_formulations.data import Data, Vector
from mclp_formulations.terms import dot


def trends_and_bends(model: pyo.ConcreteModel, data: Data) -> tuple[list[Any], list[Any]]:
    """Linear terms in the coefficients: a trend for each curve, and a bend for each inner knot."""
    trends, bends = [], []
    for curve in _curves(data):
        slope = [model.coef[j] for j in curve]
        priors = [data.features[j].prior for j in curve]
        trend_weights, bend_spreads = _geometry(curve, data)
        trends.append(dot(trend_weights, slope) - float(trend_weights @ priors))
        bends += [size * (slope[k + 1] - slope[k]) for k, size in enumerate(bend_spreads)]
    return trends, bends


def _curves(data: Data) -> Iterator[list[int]]:
    """The indices in ``A`` of each curve's segments."""
    for every in data.columns().values():
        indices = [j for j in every if not data.features[j].chance]
        if segments := [j for j in indices if data.features[j].width]:
            yield segments
        yield from ([j] for j in indices if j not in segments)


def _geometry(curve: list[int], data: Data) -> tuple[Vector, list[float]]:
    """The weight of each slope in the trend, and the spread of a unit bend at each inner knot."""
    mean, spread = data.mean[curve], data.spread[curve]
    if len(curve) == 1 or not spread.any():
        return spread, []
    # A segment rises only once every earlier one is full, so the means give the covariances.
    room = np.array([data.features[j].width for j in curve]) - mean
    above = np.triu(np.outer(room, mean), 1)
    covariance = above + above.T + np.diag(spread**2)
    trend = covariance.sum(axis=0) / np.sqrt(covariance.sum())
    beyond_line = covariance - np.outer(trend, trend)
    variances = [beyond_line[k:, k:].sum() for k in range(1, len(curve))]
    return trend, np.sqrt(np.maximum(variances, 0)).tolist()
