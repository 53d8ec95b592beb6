"""What a model file holds of each kind of model, and how that scores encoded rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from mclp.encoding.columns import Column
from mclp.encoding.encoder import Encoder, Scorer
from mclp.errors import InputError
from mclp.estimators.kernel import KernelMap, KernelName
from mclp.estimators.plane import Plane
from mclp.scorecard.card import Card
from mclp.scorecard.explanations import cases, explain

Label = bool | int | float | str


class Asked(NamedTuple):
    """What ``mclp predict`` is to add to a card's usual results, and the columns of its rows."""

    columns: Sequence[Column]
    contributions: bool = False
    explanations: bool = False


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Linear(Part):
    """The risk score is ``boundary`` less the sum of each coefficient times its feature."""

    kind: Literal["linear"] = "linear"
    boundary: float
    coefficients: list[tuple[str, float]]

    @classmethod
    def of(cls, model: Any) -> Self:
        return cls(boundary=model.boundary_, coefficients=list(model.coefficients_.items()))

    @property
    def plane(self) -> Plane:
        return Plane(np.array([value for _, value in self.coefficients]), self.boundary)

    @property
    def scorer(self) -> Scorer:
        return self.plane.scorer

    def check(self, encoder: Encoder) -> None:
        _check_names(self.coefficients, encoder)

    def results(self, A: Any, asked: Asked) -> dict[str, Any]:
        """The columns that ``mclp predict`` writes for encoded rows, beside the prediction."""
        _refuse_points(asked)
        return {"score": self.plane.score(A)}

    def estimator(self) -> Any:
        from mclp.estimators.linear import MCLPClassifier

        model = MCLPClassifier()
        model.plane_ = self.plane
        return model


class Kernel(Part):
    """The risk score is ``boundary`` less the sum of each weight times its landmark's kernel value.

    ``features`` holds each one's name, centre and spread.
    """

    kind: Literal["kernel"] = "kernel"
    kernel: KernelName
    gamma: float
    degree: int
    boundary: float
    features: list[tuple[str, float, float]]
    weights: list[float]
    landmarks: list[list[float]]

    @classmethod
    def of(cls, model: Any) -> Self:
        fitted, names = model.kernel_, [feature.name for feature in model.encoder_.features_]
        weights, boundary = fitted.over_values(model.plane_)
        return cls(
            kernel=fitted.name,
            gamma=fitted.gamma,
            degree=fitted.degree,
            boundary=boundary,
            features=list(zip(names, fitted.centre, fitted.spread, strict=True)),
            weights=weights.tolist(),
            landmarks=fitted.landmarks.tolist(),
        )

    @cached_property
    def fitted(self) -> KernelMap:
        centre, spread = np.array([numbers for _, *numbers in self.features]).T
        landmarks = np.array(self.landmarks)
        return KernelMap(self.kernel, self.gamma, self.degree, centre, spread, landmarks)

    @property
    def plane(self) -> Plane:
        return Plane(np.array(self.weights), self.boundary)

    @property
    def scorer(self) -> Scorer:
        return self.fitted.scorer

    def check(self, encoder: Encoder) -> None:
        _check_names(self.features, encoder)
        if list(map(len, self.landmarks)) != [len(self.features)] * len(self.weights):
            raise ValueError("the landmarks do not match their features and weights")

    def results(self, A: Any, asked: Asked) -> dict[str, Any]:
        _refuse_points(asked)
        return {"score": self.fitted.score(self.plane, A)}

    def estimator(self) -> Any:
        from mclp.estimators.linear import MCLPClassifier

        model = MCLPClassifier(kernel=self.kernel, degree=self.degree)
        model.plane_, model.kernel_ = self.plane, self.fitted
        return model


class Ordinal(Part):
    """The score is the sum of each coefficient times its feature.

    A row is of the class in ``order`` that follows as many others as it has reached ``boundaries``.
    """

    kind: Literal["ordinal"] = "ordinal"
    order: list[Label]
    boundaries: list[float]
    coefficients: list[tuple[str, float]]

    @classmethod
    def of(cls, model: Any) -> Self:
        coefficients, boundaries = list(model.coefficients_.items()), model.boundaries_.tolist()
        return cls(order=list(model.order_), boundaries=boundaries, coefficients=coefficients)

    @property
    def plane(self) -> Plane:
        return Plane(np.array([value for _, value in self.coefficients]), np.array(self.boundaries))

    @property
    def scorer(self) -> Scorer:
        return self.plane.scorer

    def check(self, encoder: Encoder) -> None:
        _check_names(self.coefficients, encoder)
        if len(self.boundaries) != len(self.order) - 1 or (np.diff(self.boundaries) < 0).any():
            raise ValueError("the boundaries do not lie between the classes")

    def results(self, A: Any, asked: Asked) -> dict[str, Any]:
        _refuse_points(asked)
        return {"score": self.plane.product(A)}

    def estimator(self) -> Any:
        from mclp.estimators.ordinal import OrdinalClassifier

        model = OrdinalClassifier(order=self.order)
        model.plane_, model.order_ = self.plane, tuple(self.order)
        return model


class Scorecard(Part):
    kind: Literal["scorecard"] = "scorecard"
    card: Card

    @property
    def scorer(self) -> Scorer:
        return self.card.scorer

    def check(self, encoder: Encoder) -> None:
        curves = [(c.feature, part.name) for part in self.card.characteristics for c in part.curves]
        if curves != [(feature.name, feature.column) for feature in encoder.features_]:
            raise ValueError("the curves do not match the columns")
        names = dict(enumerate(feature.column for feature in encoder.features_))
        for pair in self.card.pairs:
            for ramps in ((product.first, product.second) for product in pair.products):
                if tuple(names.get(r.feature) for r in ramps if r.low < r.high) != pair.columns:
                    raise ValueError(f"the pair {pair.name!r} does not match the columns")

    def results(self, A: Any, asked: Asked) -> dict[str, Any]:
        card, score = self.card, self.card.score(A)
        parts = card.contributions(A, points=True)
        points, reasons = parts.sum(axis=1), card.reasons(parts)
        found = {
            "score": score,
            "probability": card.probability(score),
            "points": points,
            **reasons,
        }
        if card.grades:
            found["grade"] = card.grade(points.to_numpy())
        if asked.explanations or card.wordings:
            found |= dict(explain(cases(card, asked.columns), asked.columns, A, reasons, score))
        return found | (dict(parts.add_prefix("points: ")) if asked.contributions else {})

    def estimator(self) -> Any:
        from mclp.scorecard.estimator import ScorecardClassifier

        model = ScorecardClassifier(
            shape="bins" if self.card.whole else "curves",
            interactions=[pair.columns for pair in self.card.pairs] or 0,
            **vars(self.card.scale),
        )
        model.card_ = self.card
        return model


def part_of(model: Any) -> Linear | Kernel | Ordinal | Scorecard:
    if hasattr(model, "order_"):
        return Ordinal.of(model)
    if hasattr(model, "card_"):
        return Scorecard(card=model.card_)
    return Linear.of(model) if model.kernel_ is None else Kernel.of(model)


def _check_names(by_feature: Sequence[tuple[Any, ...]], encoder: Encoder) -> None:
    if [name for name, *_ in by_feature] != [feature.name for feature in encoder.features_]:
        raise ValueError("the model's features do not match the columns")


def _refuse_points(asked: Asked) -> None:
    if asked.contributions or asked.explanations:
        flag = "--contributions" if asked.contributions else "--explain"
        raise InputError(f"{flag} needs a model from 'mclp fit --scorecard'.")
