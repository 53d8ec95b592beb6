"""The model of ordered classes as a scikit-learn classifier."""

from mclp.estimators.base import OrderedClassifier
from mclp.estimators.ordered import OrdinalModel
from mclp.estimators.parameters import WithFormulation


class OrdinalClassifier(OrdinalModel, OrderedClassifier, WithFormulation):
    """One plane ``A X``, cut by boundaries ``b_1 <= ... <= b_(K-1)`` into ordered classes.

    At each boundary the classes below it are Bad and those above it Good, and the formulation
    counts the rows of every boundary together. So a positive coefficient leads to a higher class,
    and the *risk* of ``Monotone`` is that of a lower one.

    Args:
        formulation: Any with a free boundary, such as ``RLP(l1=0.1)``. None is ``MCQP()``.
        order: The labels, lowest first. None is that of numbers, or of an ordered categorical.
        adjacent: Whether a row counts only at the boundaries next to its class, or at every one.
        constraints, solver, solver_options, method, time_limit, reading, fences, unseen: As for
            ``MCLPClassifier``.

    Attributes:
        order_: The classes that training had, lowest first.
        coefficients_: ``X`` as a Series by feature name, in the user's units.
        boundaries_: The values of ``grade_score`` at which the class changes.
        solution_: The ``Solution``, with the objective, its certificate and shadow prices.
    """
