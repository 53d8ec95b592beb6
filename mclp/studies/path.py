"""``path``: one model at each value of one parameter."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from mclp.encoding.typed import TypedColumns
from mclp.errors import InputError
from mclp.estimators.linear_model import LinearModel
from mclp.estimators.plane import Plane
from mclp.evaluation import evaluate
from mclp.reading import ReadOptions
from mclp.solving.clock import Clock
from mclp.solving.data.problem import Problem
from mclp.solving.engine import Engine
from mclp.solving.solution import Solution
from mclp.solving.threads import threads
from mclp.solving.timed_backend import TimedBackend
from mclp.studies.holdout import Holdout, hold_out
from mclp_formulations import Formulation, SideConstraint
from mclp_formulations.features import suggest
from mclp_solvers import DEFAULT_SOLVER, Backend, Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_EFFECT = 1e-7  # on the score, over one spread of a feature: what is left of a zero by rounding


@dataclass(frozen=True, eq=False, repr=False)
class Path:
    """A model at each value of a parameter, in the order given. What a value lacks is NaN.

    Attributes:
        table: A row for each value: its ``status``, ``objective``, how many of the user's
            ``columns_used``, the held-out ``auc``, whether it is ``collapsed``, and a ``note`` on
            what went wrong.
        coefficients: ``X`` in the user's units, by value and feature name.
        effects: The same times each feature's spread, so that features can be compared.
        solutions: Each value's ``Solution`` on the training rows.
    """

    parameter: str
    values: tuple[Any, ...]
    table: pd.DataFrame
    coefficients: pd.DataFrame
    effects: pd.DataFrame
    solutions: tuple[Solution, ...]

    @cached_property
    def best_index(self) -> int | None:
        """The first row of the highest held-out AUC. None if all are collapsed or have no plane."""
        auc = self.table.auc[~self.table.collapsed].dropna()
        return int(auc.idxmax()) if len(auc) else None

    @property
    def best(self) -> Any:
        """The value in that row."""
        return None if self.best_index is None else self.values[self.best_index]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each feature's effect against the parameter, with the best value marked."""
        from mclp.reports.path import plot_effects

        return plot_effects(self, ax)

    def plot_auc(self, ax: "Axes | None" = None) -> "Axes":
        """Held-out AUC against the parameter."""
        from mclp.reports.path import plot_held_out

        return plot_held_out(self, ax)

    def __repr__(self) -> str:
        best = "no usable plane" if self.best_index is None else f"best={self.best!r}"
        shown = self.table.drop(columns="note").round({"auc": 4})
        return f"Path({self.parameter!r}, {best})\n{shown.to_string(index=False)}"


def path(
    formulation: Formulation,
    parameter: str,
    values: Iterable[Any],
    X: Any,
    y: Any,
    *,
    of: SideConstraint | None = None,
    held_out: float | tuple[Any, ...] = 0.3,
    seed: int = 0,
    groups: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    constraints: Sequence[SideConstraint] = (),
    solver: str | Backend = DEFAULT_SOLVER,
    solver_options: Mapping[str, Any] | None = None,
    method: str = "auto",
    time_limit: float | None = None,
    reading: ReadOptions | None = None,
    fences: bool = True,
) -> Path:
    """Solve a model at each value of one parameter, each from the work of the one before.

    A value with no usable plane is a marked row. Other arguments are as for ``MCLPClassifier``.

    Args:
        parameter: The name of one of the formulation's, such as ``"l1"``.
        values: Its values. The nearer each is to the last, the more work is saved.
        X: An array, sparse matrix or raw DataFrame.
        of: One of the ``constraints``, if the parameter is that one's.
        held_out: The share of each class that is held out, drawn by ``seed``. Or rows of your
            own, as ``(X, y)`` or ``(X, y, sample_weight)``.
        groups: As in ``compare``: a group stays on one side of the split, as copies of a row do.
        time_limit: Seconds for each value.
    """
    if isinstance(values, str) or not np.iterable(values) or not (values := list(values)):
        raise InputError(f"values must be a list of one or more values of {parameter!r}.")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    models = _models(formulation, constraints, of, parameter, values)
    backend = TimedBackend(solver, solver_options, Clock(time_limit))
    holdout = hold_out(X, y, positive, sample_weight, groups, held_out, seed)

    new = partial(
        _Follower, positive=holdout.positive, method=method, reading=reading, fences=fences
    )
    steps, follower = [], None
    with threads.claimed():
        for model, rules in models:
            fresh = new(model, constraints=rules)
            if follower is None or not follower.encodes_as(fresh):
                follower = fresh.start(holdout, backend)
            backend.clock.restart(time_limit)
            steps.append(follower.step(model, rules))

    solutions, records, coefficients, effects = zip(*steps, strict=True)
    numeric = all(isinstance(value, Real) for value in values)
    index = pd.Index(values, None if numeric else object, name=parameter, tupleize_cols=False)
    table = pd.DataFrame(records)
    table.insert(0, "value", pd.Series(index))
    coef, effect = (
        pd.DataFrame(rows).set_axis(index).rename_axis(columns="feature")
        for rows in (coefficients, effects)
    )
    return Path(parameter, tuple(values), table, coef, effect, solutions)


def _models(
    formulation: Formulation, constraints: Any, of: Any, parameter: str, values: list[Any]
) -> list[tuple[Formulation, list[SideConstraint]]]:
    """Each value's formulation and side constraints. So a bad value is refused before any solve."""
    if not isinstance(formulation, Formulation):
        raise InputError(f"Expected a formulation such as WeightedM2(), not {formulation!r}.")
    if not np.iterable(constraints) or not all(map(callable, constraints)):
        raise InputError("constraints must be a list of side constraints or of functions.")
    if of is not None and of not in constraints:
        raise InputError(f"of must be one of the constraints, and {of!r} is not among them.")
    owner: Any = formulation if of is None else of
    if parameter not in (names := _parameters(owner)):
        others = [rule for rule in constraints if parameter in _parameters(rule)]
        hint = suggest(parameter, names) if names else "Only a dataclass has any."
        hint = f"To follow that of {others[0]!r}, pass it as of=." if others else hint
        raise InputError(f"{owner!r} has no parameter {parameter!r}. {hint}")
    changed = [replace(owner, **{parameter: value}) for value in values]
    if of is None:
        return [(model, list(constraints)) for model in changed]
    return [(formulation, [new if old == of else old for old in constraints]) for new in changed]


def _parameters(owner: Any) -> list[str]:
    return [field.name for field in fields(owner) if field.init] if is_dataclass(owner) else []


class _Follower(LinearModel):
    """A classifier that encodes its rows once, and keeps its engine for model after model."""

    def start(self, holdout: Holdout, backend: TimedBackend) -> Self:
        X, labels = self._check_training(*holdout.train)
        A, encoder = self._fit_encoder(X, labels), self.encoder_
        self.test = holdout.test._replace(X=encoder.transform(holdout.test.X, compact=True))
        rows = A, holdout.train.y, self.positive_, labels.weight
        self.problem = Problem(*rows, encoder.features_, TypedColumns(encoder, X))
        self.engine = Engine(self.problem, (), backend, self.method)
        return self

    def encodes_as(self, other: _Follower) -> bool:
        """A fixed boundary, or no gap, changes the features."""
        return vars(self._new_encoder()) == vars(other._new_encoder())

    def step(
        self, formulation: Formulation, constraints: list[SideConstraint]
    ) -> tuple[Solution, dict[str, Any], pd.Series, pd.Series]:
        """The solution, its row of the table, its coefficients and their effects."""
        self.engine.constraints = constraints
        solution, features = self.engine.solve(formulation), self.problem.features
        record: dict[str, Any] = {
            "status": solution.status.value,
            "objective": np.nan,
            "columns_used": np.nan,
            "auc": np.nan,
            "collapsed": bool(solution.collapsed),
            "note": solution.collapsed or solution.message * (solution.status != Status.OPTIMAL),
        }
        coef = effect = pd.Series(np.nan, [feature.name for feature in features])
        if solution.coef is not None and solution.status is not Status.VIOLATED:
            coef = pd.Series(solution.coef, coef.index)
            effect = coef * self.problem.moments.spread
            used = {f.column for f, e in zip(features, effect, strict=True) if abs(e) > _NO_EFFECT}
            auc = self._auc(solution)
            record |= {"objective": solution.objective, "columns_used": len(used), "auc": auc}
        return solution, record, coef, effect

    def _auc(self, solution: Solution) -> float:
        A, y, weight = self.test
        score = Plane(*replace(solution, collapsed=None).require_plane()).score(A)
        return evaluate(y, score, positive=solution.positive, sample_weight=weight).auc
