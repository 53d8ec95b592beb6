"""The training rows, in memory or on Dask. Tuning needs only excerpts of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mclp.encoding.encoder import Encoder
from mclp.encoding.table import rows_of
from mclp.encoding.typed import TypedColumns
from mclp.grades import Graded
from mclp.scorecard.extent import GLANCE
from mclp.scorecard.folds import Subset
from mclp.scorecard.ramps import Floats, by_column
from mclp.scorecard.terms import Terms
from mclp.solving.data.problem import Problem

if TYPE_CHECKING:
    from mclp.cluster.training import Survey

# Terms that are filled less than this, as those of many categories are, solve faster when sparse.
_SPARSE = 0.05
_FEW_ROWS = 30_000  # tuning may hold as many, so they are solved without passes
_ORDER = True, False  # a row's label is whether it is positive


class Excerpt(NamedTuple):
    """Some ``rows``, encoded as ``A`` and as the user's ``table``.

    If some features are ``kept``, only those may earn points.
    """

    A: Any
    rows: Subset
    table: TypedColumns
    kept: NDArray[np.bool_] | None = None

    def problem(self, terms: Terms) -> Problem:
        Z = terms.expand(self.A)
        if np.count_nonzero(Z[:GLANCE]) < _SPARSE * Z[:GLANCE].size:
            Z = sparse.csr_array(Z)
        labels = Graded(_ORDER, (~self.rows.is_positive).view(np.uint8), self.rows.weight)
        return Problem(Z, labels, features=terms.features, table=self.table)


class TrainingRows(Protocol):
    """``everyone`` has each row's label and weight, in memory."""

    @property
    def everyone(self) -> Subset: ...

    def raw(self, index: Any) -> Any:
        """These rows as the user gave them."""

    def take(self, *subsets: Subset) -> list[Excerpt]:
        """All in one pass."""

    def map[R](self, function: Callable[[Any, Any, Floats], R]) -> list[R]:
        """A pass: the function of each block's encoded rows, labels and weights, in order."""

    def problem(self, terms: Terms) -> Problem:
        """That of all the rows."""


@dataclass(frozen=True)
class InMemory:
    X: Any
    A: Any
    encoder: Encoder
    everyone: Subset

    def raw(self, index: Any) -> Any:
        return rows_of(self.X, index)

    def take(self, *subsets: Subset) -> list[Excerpt]:
        table = self._whole.table
        return [Excerpt(by_column(self.A[s.index]), s, table.take(s.index)) for s in subsets]

    def map[R](self, function: Callable[[Any, Any, Floats], R]) -> list[R]:
        return [function(self._whole.A, self.everyone.is_positive, self.everyone.weight)]

    def problem(self, terms: Terms) -> Problem:
        return self._whole.problem(terms)

    @cached_property
    def _whole(self) -> Excerpt:
        return Excerpt(by_column(self.A), self.everyone, TypedColumns(self.encoder, self.X))


@dataclass(frozen=True)
class OnDask:
    survey: "Survey"
    encoder: Encoder
    everyone: Subset

    def raw(self, index: Any) -> Any:
        return self.survey.fetch(self.everyone.index[index])

    def take(self, *subsets: Subset) -> list[Excerpt]:
        wanted = np.unique(np.concatenate([subset.index for subset in subsets]))
        X = self.survey.fetch(wanted)
        A, table = self.encoder.transform(X, compact=True), TypedColumns(self.encoder, X)
        places = ((wanted.searchsorted(subset.index), subset) for subset in subsets)
        return [Excerpt(by_column(A[at]), subset, table.take(at)) for at, subset in places]

    def map[R](self, function: Callable[[Any, Any, Floats], R]) -> list[R]:
        def of_block(A: Any, grade: Any, weight: Floats | None) -> R:
            return function(
                by_column(A), grade == 0, np.ones(len(grade)) if weight is None else weight
            )

        return self.survey.map(of_block)

    def problem(self, terms: Terms) -> Problem:
        if len(self.everyone.index) <= _FEW_ROWS:
            return self.take(self.everyone)[0].problem(terms)
        found, labels = self.survey, self.survey.labels
        Z = found.transformed(lambda A: terms.expand(by_column(A)), len(terms.features))
        graded = Graded(_ORDER, labels.grade, labels.weight)
        return Problem(Z, graded, features=terms.features, table=found.tables)
