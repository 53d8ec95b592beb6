"""Prior knowledge, after Fung, Mangasarian and Shavlik: a whole region lies on one side.

With ``s`` as 1 for Bad and -1 for Good, the rule is that ``s (A X - b) <= -margin`` wherever each
column ``c`` is within its corners and the sums ``B v >= d`` hold. By Farkas' lemma, that is

    worst_c >= s A_c(v) X + u . B_c v        at each corner v of each column c
    sum_c worst_c - s b - u . d <= -margin + shortfall,        u >= 0
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal

import numpy as np
import pyomo.core as pyo
from pyomo.common.modeling import unique_component_name

from mclp.errors import InputError
from mclp_formulations.base import require_number
from mclp_formulations.data import CLASSES, Data, Vector
from mclp_formulations.features import match_name, suggest
from mclp_formulations.regions import Column, Columns, Corners
from mclp_formulations.terms import dot

Sum = tuple[float | None, Mapping[str | int, float], float | None]

_LEAST_MARGIN = 1e-6  # any less is lost in a solver's tolerance, and the boundary itself is Good
NOT_ON_CURVES = (
    "Knowledge is for MCLPClassifier. A scorecard's boundary is moved by calibration after the "
    "solve, so a rule would not hold in its predictions."
)


@dataclass(frozen=True, repr=False)
class Knowledge:
    """Whoever meets every condition of ``when`` is of the class ``then``.

    Args:
        when: By column, a range ``(low, high)`` with None for an open end, a value, or a list of
            values. A range includes its ends.
        then: A label; or else ``"bad"`` for the positive class and ``"good"`` for the other.
            Of ordered classes, a label or a range ``(lowest, highest)`` of them.
        sums: Further conditions ``(low, {column: factor}, high)`` on sums of numeric columns.
        others: Whether the remaining columns hold ``"any"`` values that training saw, or their
            ``"average"``.
        price: What the objective pays for each unit of score by which the region's worst case
            falls short. None makes the rule hard.
        margin: How far beyond the boundary the region must lie, in units of score.
    """

    when: Mapping[str | int, Any]
    then: Any
    _: KW_ONLY
    sums: Sequence[Sum] = ()
    others: Literal["any", "average"] = "any"
    price: float | None = None
    margin: float = 0.01

    def __post_init__(self) -> None:
        if not isinstance(self.when, Mapping) or not (self.when or self.sums):
            raise InputError(f"when must be like {{'age': (None, 25)}}, not {self.when!r}.")
        for condition in self.sums:
            _check_sum(condition)
        if self.others not in ("any", "average"):
            raise InputError(f"others must be 'any' or 'average', not {self.others!r}.")
        if self.price is not None:
            require_number("price", self.price, above=0)
        require_number("margin", self.margin, at_least=_LEAST_MARGIN)

    def __repr__(self) -> str:
        changed = (f.name for f in fields(self) if f.kw_only and getattr(self, f.name) != f.default)
        listed = "".join(f", {name}={getattr(self, name)!r}" for name in changed)
        return f"Knowledge({self.when!r}, {self.then!r}{listed})"

    def __call__(self, model: pyo.ConcreteModel, data: Data) -> list[Any]:
        if any(feature.width for feature in data.features):
            raise InputError(NOT_ON_CURVES)
        try:
            (low, high), region = self._grades(data), self._region(data)
        except InputError as error:
            raise InputError(f"{self!r} cannot be used. {error}") from None
        boundaries = list(model.boundary.values())
        sides = [(-1, b) for b in boundaries[:low][-1:]] + [(1, b) for b in boundaries[high:][:1]]
        return [self._holds(model, data, side, boundary, *region) for side, boundary in sides]

    def _holds(
        self,
        model: pyo.ConcreteModel,
        data: Data,
        side: int,
        boundary: Any,
        region: list[Corners],
        B: Vector,
        d: Vector,
    ) -> Any:
        block = pyo.Block(concrete=True)
        model.add_component(unique_component_name(model, "knowledge"), block)
        block.multiplier = pyo.Var(range(len(d)), bounds=(0, None), doc="u")
        block.worst = pyo.Var(range(len(region)), doc="a column's part, above its mean")
        block.corner = pyo.ConstraintList()
        u, centre = list(block.multiplier.values()), np.zeros(len(region))
        for c, (indices, values, features, endless, fenced) in enumerate(region):
            variables = [*(model.coef[j] for j in indices), *u]
            centre[c] = data.mean[indices[0]]
            lifted = np.outer(np.nan_to_num(values) - centre[c], B[:, c])
            corners = np.hstack([side * (features - data.mean[indices]), lifted])
            for corner in np.unique(corners, axis=0):
                block.corner.add(block.worst[c] >= dot(corner, variables))
            along = np.append(side * (not fenced) * np.eye(1, len(indices)), B[:, c])
            for direction in endless if along.any() else ():
                block.corner.add(dot(direction * along, variables) <= 0)

        at_mean = side * (dot(data.mean, model.coef.values()) - boundary)
        worst = at_mean + sum(block.worst.values()) + dot(B @ centre - d, u)
        if self.price is None:
            return worst <= -self.margin
        block.shortfall = pyo.Var(bounds=(0, None))
        _charge(model, self.price * block.shortfall)
        return worst - block.shortfall <= -self.margin

    def _grades(self, data: Data) -> tuple[int, int]:
        """The places of the lowest and the highest class that the rule allows."""
        ends = self.then if isinstance(self.then, tuple) else (self.then, self.then)
        if len(ends) != 2 or ends == (None, None):
            raise InputError("A range of classes is (lowest, highest), with None for an open end.")
        low, high = (
            furthest if end is None else _grade(end, data.labels)
            for end, furthest in zip(ends, (0, data.boundaries), strict=True)
        )
        if low > high:
            raise InputError(f"The class {ends[0]!r} is above {ends[1]!r}.")
        return low, high

    def _region(self, data: Data) -> tuple[list[Corners], Vector, Vector]:
        """The corners of each column that may leave its mean, and the sums as ``B v >= d``."""
        columns = Columns(data)
        conditions = columns.keyed(self.when)
        sums = [(low, columns.keyed(factors), high) for low, factors, high in self.sums]
        summed = {column for _, factors, _ in sums for column in factors}
        region: dict[Column, Corners] = {}
        for column in columns:
            if column in conditions:
                region[column] = column.where(conditions[column], endless=self.price is None)
            elif column in summed or self.others == "any":
                region[column] = column.anything(gaps=column not in summed)
        for column in summed:
            if column.kind != "number" or np.isnan(region[column].values).any():
                raise InputError(f"A sum needs numbers, and {column.name!r} holds other values.")
        rows = [
            [sign * factors.get(column, 0) for column in region] + [sign * end]
            for low, factors, high in sums
            for sign, end in ((1, low), (-1, high))
            if end is not None
        ]
        table = np.reshape(rows, (-1, len(region) + 1)).astype(float)
        corners, B, d = list(region.values()), table[:, :-1], table[:, -1]
        if rows and _is_empty(corners, B, d):
            raise InputError(
                "Its region is empty, as no values meet all its sums. A column keeps to its "
                "training range, unless `when` gives it another."
            )
        return corners, B, d


def _grade(label: Any, labels: tuple[Any, ...]) -> int:
    roles = CLASSES * (len(labels) == 2)
    for names in (list(map(str, labels)), roles):
        if (name := match_name(str(label), names)) is not None:
            return names.index(name)
    if label in labels:  # such as 1 for 1.0
        return labels.index(label)
    raise InputError(f"There is no class {label!r}. {suggest(label, [*labels, *roles])}")


def _check_sum(condition: Any) -> None:
    shaped = isinstance(condition, tuple | list) and len(condition) == 3
    if not (shaped and isinstance(condition[1], Mapping) and condition[1]):
        raise InputError(f"A sum must be (low, {{column: factor}}, high), not {condition!r}.")
    low, factors, high = condition
    if low is None and high is None:
        raise InputError(f"The sum {condition!r} needs a low or a high end.")
    for number in (low or 0, *factors.values(), high or 0):
        require_number("Each part of a sum", number)


def _is_empty(region: list[Corners], B: Vector, d: Vector) -> bool:
    """Farkas' lemma would let an empty region pass in silence."""
    from scipy.optimize import linprog  # slow to load, and only sums need it

    known = (np.append(np.nan_to_num(c.values), np.multiply(c.endless, np.inf)) for c in region)
    bounds = [(values.min(), values.max()) for values in known]
    return not linprog(np.zeros(len(region)), -B, -d, bounds=bounds).success


def _charge(model: pyo.ConcreteModel, cost: Any) -> None:
    """Add to ``model.penalty``, so that a compromise weighs it as a cost; else to the objective."""
    penalty = model.component("penalty")
    if isinstance(penalty, pyo.Expression) and not penalty.is_indexed():
        penalty.expr = penalty.expr + cost
        return
    for objective in model.component_data_objects(pyo.Objective, active=True):
        objective.expr = objective.expr + int(objective.sense) * cost
