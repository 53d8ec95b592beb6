"""Ordered classes in place of two: one score, cut at a boundary between each two of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import mclp_formulations
from mclp.errors import warn
from mclp.estimators.encoded import EncodedModel, Order, Unseen
from mclp.estimators.solved import SolvedModel
from mclp.grades import Graded, choose_order, grade_at, grades_of, sorted_classes, stated_order
from mclp.labels import check_labels, check_weights, class_totals, refuse_continuous
from mclp.reading import ReadOptions
from mclp_solvers import DEFAULT_SOLVER

if TYPE_CHECKING:
    from mclp.solving.clock import Clock
    from mclp_formulations import Formulation, SideConstraint
    from mclp_solvers import Backend


class OrderedModel(EncodedModel):
    """A subclass has the parameter ``order``, and gives ``boundaries_`` on ``grade_score``.

    Risk is that of a lower class, so its ``_score`` is the negative of ``grade_score``.
    """

    order: Sequence[Any] | None
    boundaries_: Any

    def grade_score(self, X: Any) -> NDArray[np.float64]:
        """It rises with the class, which changes at each of ``boundaries_``."""
        return 0.0 - self.risk_score(X)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """For each of ``classes_``, how deep the score lies within that class's band."""
        score, edges = self.grade_score(X)[:, None], np.r_[-np.inf, self.boundaries_, np.inf]
        above, below = score - edges[:-1], edges[1:] - score
        depth = np.minimum(above, below)[:, np.argsort(self._places)]
        return depth[:, 1] if len(self.order_) == 2 else depth

    def labels_for(self, risk: NDArray[np.float64]) -> NDArray[Any]:
        return self.classes_[self._places[grade_at(-risk, self.boundaries_)]]

    @property
    def _places(self) -> NDArray[np.intp]:
        """Where each class of the order stands in ``classes_``."""
        return self.classes_.searchsorted(self.order_)

    def _chooser(self, y: Any) -> Callable[[Mapping[Any, float]], Order]:
        def choose(totals: Mapping[Any, float]) -> Order:
            order = choose_order(totals, stated_order(y, self.order))
            if empty := [repr(label) for label in order if not totals.get(label)]:
                warn(f"No training row is of {', '.join(empty)}, which is never predicted.")
            return tuple(label for label in order if totals.get(label))

        return choose

    def _learn_labels(self, given: Any, y: Any, sample_weight: ArrayLike | None) -> Graded:
        if stated_order(given, self.order) is None:
            refuse_continuous(y)
        weight = check_weights(sample_weight, len(y := check_labels(y)))
        self._adopt_classes(self._chooser(given)(class_totals(y, weight)))
        return Graded(self.order_, grades_of(y, self.order_), weight)

    def _adopt_classes(self, order: Order) -> None:
        self.classes_, self.order_ = sorted_classes(order), order


class OrdinalModel(OrderedModel, SolvedModel):
    """``OrdinalClassifier`` without scikit-learn, as the command line fits it."""

    def __init__(
        self,
        formulation: "Formulation | None" = None,
        *,
        order: Sequence[Any] | None = None,
        adjacent: bool = False,
        constraints: "Sequence[SideConstraint]" = (),
        solver: "str | Backend" = DEFAULT_SOLVER,
        solver_options: Mapping[str, Any] | None = None,
        method: str = "auto",
        time_limit: float | None = None,
        reading: ReadOptions | None = None,
        fences: bool = True,
        unseen: Unseen = "average",
    ) -> None:
        self.formulation = formulation
        self.order = order
        self.adjacent = adjacent
        self.constraints = constraints
        self.solver = solver
        self.solver_options = solver_options
        self.method = method
        self.time_limit = time_limit
        self.reading = reading
        self.fences = fences
        self.unseen = unseen

    @property
    def boundaries_(self) -> NDArray[np.float64]:
        # Boundaries that are equal may be out of order by a solver's tolerance.
        return np.maximum.accumulate(np.atleast_1d(self.plane_.boundary))

    def _default_formulation(self) -> "Formulation":
        return mclp_formulations.MCQP()

    def _solve(self, A: Any, labels: Graded, table: Any, clock: "Clock", **keywords: Any) -> Any:
        return super()._solve(A, labels, table, clock, adjacent=self.adjacent, **keywords)

    def _score(self, A: Any) -> NDArray[np.float64]:
        return -self.plane_.product(A)
