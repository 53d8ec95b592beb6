"""The models of a comparison, as estimators under names."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from mclp.baselines.glm import GLMClassifier
from mclp.baselines.logistic import BalancedLogistic
from mclp.baselines.ordinal import OrdinalLogistic
from mclp.errors import InputError
from mclp.estimators.base import EncodedClassifier, OrderedClassifier
from mclp.estimators.linear import MCLPClassifier
from mclp.estimators.ordinal import OrdinalClassifier
from mclp.estimators.parameters import FORMULATION_PREFIX
from mclp.grades import Graded
from mclp.labels import Labels
from mclp.plugins import formulation_names, load_formulation
from mclp.scorecard.estimator import ScorecardClassifier
from mclp.studies.foreign import ForeignClassifier, ForeignOrdinal, listed, parts_of, searched
from mclp.studies.splits import WholeGroups
from mclp_formulations import Formulation
from mclp_formulations.features import suggest

# The names that stand beside the formulations'.
ESTIMATORS: dict[str, Callable[[], EncodedClassifier]] = {
    "scorecard": ScorecardClassifier,
    "scorecard-pairs": partial(ScorecardClassifier, interactions="auto"),
    "kernel": partial(MCLPClassifier, kernel="rbf"),
    "logistic": BalancedLogistic,
    "logit": GLMClassifier,
    "probit": partial(GLMClassifier, "probit"),
    "logit-stepwise": partial(GLMClassifier, stepwise=True),
    "probit-stepwise": partial(GLMClassifier, "probit", stepwise=True),
}

ORDINAL_ESTIMATORS: dict[str, Callable[[], EncodedClassifier]] = {
    "ordinal": OrdinalClassifier,
    "logistic": OrdinalLogistic,
}

_INNER_FOLDS = 3

Models = Mapping[str, Any] | Iterable[Any]


def load_named(
    name: str, parameters: Mapping[str, Any] | None = None, ordered: bool = False
) -> Any:
    """The estimator or formulation that a name stands for, with two classes or ordered ones."""
    estimators, others = (ESTIMATORS, ORDINAL_ESTIMATORS)[:: -1 if ordered else 1]
    if name in estimators:
        return estimators[name]().set_params(**(parameters or {}))
    if name in others:
        needs = "two classes" if ordered else "ordered classes, given as `order=...`"
        raise InputError(f"The model {name!r} is for {needs}.")
    known = [*estimators, *formulation_names()]
    if ":" not in name and name not in known:
        raise InputError(f"There is no model {name!r}. {suggest(name, known)}")
    return load_formulation(name, parameters)


def tuned(model: Any, **grid: Sequence[Any]) -> GridSearchCV:
    """A model that picks among these values of its parameters, by AUC in three inner folds.

    ``model`` is a name, a formulation or an estimator: ``tuned("rlp", l1=[0.01, 0.1, 1])``.
    No fold parts the copies of a row, or a group.
    """
    model = load_named(model) if isinstance(model, str) else model
    estimator = MCLPClassifier(model) if isinstance(model, Formulation) else model
    known = {name.removeprefix(FORMULATION_PREFIX): name for name in estimator.get_params()}
    for name, values in grid.items():
        if name not in known:
            raise InputError(f"The model has no parameter {name!r}. {suggest(name, known)}")
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise InputError(f"{name} needs a list of values to search, not {values!r}.")
        for value in values:  # a formulation refuses a bad one here, and not in every fold
            clone(estimator).set_params(**{known[name]: value})
    candidates = {known[name]: list(values) for name, values in grid.items()}
    return GridSearchCV(estimator, candidates, scoring="roc_auc", cv=WholeGroups(_INNER_FOLDS))


def by_name(models: Models) -> dict[str, Any]:
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    else:
        named = {}
        for model in [models] if isinstance(models, str) else models:
            name = model if isinstance(model, str) else re.sub(r"\s+", " ", repr(model))
            if name in named:
                raise InputError(f"The model {name} is listed twice.")
            named[name] = model
    if not named:
        raise InputError("There are no models to compare.")
    return named


def as_estimators(
    models: Models, labels: Labels | Graded, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Unfitted estimators by name. ``settings`` go to those of mclp's that take them."""
    known = MCLPClassifier().get_params(deep=False).keys() - {"formulation"}
    if unknown := sorted(settings.keys() - known):
        raise InputError(
            f"There is no setting {unknown[0]!r}. {suggest(unknown[0], sorted(known))}"
        )
    classes = (
        {"positive": labels.positive} if isinstance(labels, Labels) else {"order": labels.order}
    )
    named = by_name(models).items()
    return {name: _estimator(name, model, {**settings, **classes}) for name, model in named}


def _estimator(name: str, model: Any, settings: Mapping[str, Any]) -> Any:
    ordered = "order" in settings
    if isinstance(model, str):
        model = load_named(model, ordered=ordered)
    if isinstance(model, Formulation):
        model = OrdinalClassifier(model) if ordered else MCLPClassifier(model)
    if isinstance(model, type) or not hasattr(model, "get_params"):
        raise InputError(f"{model!r} is no model name, formulation or scikit-learn classifier.")
    if isinstance(model := clone(model), EncodedClassifier):
        if ordered and not isinstance(model, OrderedClassifier):
            raise InputError(f"{name} is a model of two classes, and these are ordered ones.")
        return _configure(model, settings)
    inner, whole = _inner_model(model), (ForeignOrdinal if ordered else ForeignClassifier)(model)
    if inner is not None:
        _configure(inner, settings)
    elif settings.get("constraints") and any(map(_takes_constraints, parts_of(model))):
        raise InputError(
            f"The constraints cannot reach the model inside {name!r}, which may change its "
            "columns, labels or constraints. Give them to that inner model itself."
        )
    return _configure(whole, settings)


def _configure(model: Any, settings: Mapping[str, Any]) -> Any:
    """Side constraints add to the model's own."""
    taken = {key: settings[key] for key in settings.keys() & model.get_params(deep=False)}
    if "constraints" in taken:
        own = [rule for rule in model.constraints if rule not in taken["constraints"]]
        taken["constraints"] = [*own, *taken["constraints"]]
    return model.set_params(**taken)


def _inner_model(model: Any) -> EncodedClassifier | None:
    """One of mclp's models, if all that wraps it passes on the data and its settings unchanged."""
    if isinstance(model, Pipeline):
        return _inner_model(model[-1]) if len(model) == 1 else None
    if searched(model):
        replaced = any(
            key.endswith("constraints") or any(hasattr(value, "fit") for value in listed(values))
            for grid in searched(model)
            for key, values in grid.items()
        )
        return None if replaced else _inner_model(model.estimator)
    return model if isinstance(model, EncodedClassifier) else None


def _takes_constraints(part: Any) -> bool:
    return isinstance(part, EncodedClassifier) and hasattr(part, "constraints")
