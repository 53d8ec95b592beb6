"""The linear model as a scikit-learn classifier."""

from typing import Any, Self

from mclp.cluster import is_lazy
from mclp.estimators.base import EncodedClassifier
from mclp.estimators.linear_model import LinearModel
from mclp.estimators.parameters import WithFormulation
from mclp.estimators.selection import importances


class MCLPClassifier(LinearModel, EncodedClassifier, WithFormulation):
    """A plane ``A X = b`` between two classes, found by linear programming.

    The risk score is ``b - A X``, and the positive class is predicted where it is above 0. So a
    positive coefficient lowers the risk. ``fit`` raises ``SolveError`` when there is no plane,
    and ``CollapsedError`` when the plane ranks nothing.

    Args:
        formulation: Such as ``M1()`` or ``RLP(l1=0.2)``. None is ``WeightedM2()``, or under a
            kernel ``MCQP`` with balanced classes.
        positive: The label to find. None is one such as 1, yes or bad, or else the lighter class.
        kernel: ``"rbf"``, ``"laplacian"``, ``"poly"`` or another, for a plane in Nystroem features.
        landmarks: How many training rows those features are built on, at most. None is 500.
        gamma: The kernel's own, on standardised columns. None is 1 over their total variance.
        degree: That of ``"poly"``.
        reading: ``ReadOptions`` for cells of text that are ambiguous, and codes of a missing value.
        fences: Whether a table's far values are held at a fence, or marked if they repeat.
        unseen: A gap or level that training never saw earns the ``"average"``, or is an
            ``"error"``.
        constraints, solver, solver_options, method, time_limit: As in ``mclp.solve``.

    Attributes:
        positive_: The label of the positive class.
        coefficients_: ``X`` as a Series by feature name, in the user's units.
        boundary_: ``b``.
        coef_, intercept_: The same plane in the direction of ``decision_function``.
        feature_importances_: The standard deviation of each input column's part of the score.
        kernel_: The fitted kernel, or None. Under one, there are no coefficients or boundary.
        solution_: The ``Solution``, with the objective, its certificate and shadow prices.
    """

    def _adopt(self, solution: Any, A: Any, weight: Any) -> Self:
        self.__dict__.pop("feature_importances_", None)
        super()._adopt(solution, A, weight)
        if self.kernel_ is None and not is_lazy(A):
            self.feature_importances_ = importances(self.encoder_, self.plane_.coef, A, weight)
        return self
