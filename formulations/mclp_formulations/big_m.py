"""The limits on a plane that make a big-M valid."""

import numpy as np
import pyomo.core as pyo

from mclp_formulations.data import Data, Vector
from mclp_formulations.terms import coef_size, dot


def most_overlap(model: pyo.ConcreteModel, data: Data, max_size: float) -> Vector:
    """Require ``sum_j spread_j |X_j| <= max_size``, and give the most overlap of each row then."""
    rows, varies = data.rows, data.spread > 0
    standard = (rows.A[:, varies].toarray() - data.mean[varies]) / data.spread[varies]
    reach = max_size * np.abs(standard).max(axis=1, initial=0)
    # A boundary further out than this has every row clear on one side, and gains no more.
    limit = float(reach.max() + rows.gap.max())

    model.bounded_plane = pyo.Constraint(expr=coef_size(model, data) <= max_size)
    model.bounded_boundary, at_mean = pyo.ConstraintList(), dot(data.mean, model.coef.values())
    for boundary in model.boundary.values():
        model.bounded_boundary.add((-limit, boundary - at_mean, limit))
    return rows.gap + reach + limit
