"""Over a fixed set of hinges, a sum of squared residuals is a quadratic *form* in the plane.

A form is a matrix ``M`` whose value is ``(t, 1) M (t, 1) / 2``.
"""

import numpy as np

from mclp.solving.core.entries import Entries
from mclp_formulations.data import Vector


def form_value(form: Vector, t: Vector) -> float:
    point = np.append(t, 1)
    return float(point @ form @ point) / 2


def form_gradient(form: Vector, t: Vector) -> Vector:
    return form[:-1, :-1] @ t + form[:-1, -1]


def form_about(t: Vector, hessian: Vector) -> Vector:
    """The form with this curvature that is zero and flat at ``t``."""
    step = np.column_stack([np.eye(len(t)), -t])
    return step.T @ hessian @ step


def add_form(lp: Entries, form: Vector) -> None:
    """Add a form to the objective of a program whose first columns are ``t``."""
    row, column = form[:-1, :-1].nonzero()
    lp.add_hessian(row, column, form[row, column])
    lp.cost = lp.cost + np.pad(form[:-1, -1], (0, len(lp.cost) + 1 - len(form)))
    lp.offset += form[-1, -1] / 2
