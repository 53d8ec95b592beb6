"""A formulation's parameters as scikit-learn's, such as ``formulation__l1``."""

from dataclasses import fields, is_dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator

from mclp.estimators.solved import SolvedModel

FORMULATION_PREFIX = "formulation__"


class WithFormulation(SolvedModel, BaseEstimator):
    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "plane_")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """If ``deep``, also ``formulation__l1`` and the like, of the formulation in force."""
        params = super().get_params(deep)
        return params | self._formulation_params() if deep else params

    def set_params(self, **params: Any) -> Self:
        """Also takes ``formulation__l1`` and the like, which make a changed formulation."""
        from mclp.plugins import load_formulation

        inner = {
            name: params.pop(name) for name in list(params) if name.startswith(FORMULATION_PREFIX)
        }
        super().set_params(**params)
        # Handing back all that get_params gave changes nothing, so None stays None.
        if inner and not ("formulation" in params and inner == self._formulation_params()):
            changes = {
                name.removeprefix(FORMULATION_PREFIX): value for name, value in inner.items()
            }
            self.formulation = load_formulation(self._formulation(), changes)
        return self

    def _formulation_params(self) -> dict[str, Any]:
        formulation = self._formulation()
        if not is_dataclass(formulation) or isinstance(formulation, type):
            return {}  # fit refuses it
        return {
            FORMULATION_PREFIX + f.name: getattr(formulation, f.name)
            for f in fields(formulation)
            if f.init
        }
