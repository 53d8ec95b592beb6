"""The linear model as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

from mclp.estimators.base import EncodedClassifier
from mclp.estimators.linear_model import LinearModel


class MCLPClassifier(LinearModel, EncodedClassifier):
    """A plane ``A X = b`` between two classes, found by linear programming.

    The risk score is ``b - A X``, and the positive class is predicted where it is above 0. So a
    positive coefficient lowers the risk. ``fit`` raises ``SolveError`` when there is no plane,
    and ``CollapsedError`` when the plane ranks nothing.

    Parameters
    ----------
    formulation : such as ``M1()`` or ``RLP(l1=0.2)``; None is ``WeightedM2()``
    positive : the label to find; None is one such as 1, yes or bad, or else the lighter class
    reading : ``ReadOptions`` for cells of text that are ambiguous, and codes for a missing value
    fences : whether a table's far values are held at a fence, or marked if they repeat
    unseen : a gap or level that training never saw earns the ``"average"``, or is an ``"error"``
    constraints, solver, solver_options, method, time_limit : as in ``mclp.solve``

    Attributes
    ----------
    coefficients_ : ``X`` as a Series by feature name, in the user's units
    boundary_ : ``b``
    coef_, intercept_ : the same plane in the direction of ``decision_function``
    solution_ : the ``Solution``, with the objective, its certificate and shadow prices
    """

    def set_params(self, **params: Any) -> Self:
        """Also takes ``formulation__l1`` and the like, which make a changed formulation."""
        prefix = "formulation__"
        inner = {
            n.removeprefix(prefix): params.pop(n) for n in list(params) if n.startswith(prefix)
        }
        super().set_params(**params)
        if inner:
            self.formulation = replace(self._formulation(), **inner)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "plane_")
