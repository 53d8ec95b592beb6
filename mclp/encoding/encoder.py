"""The one encoder behind every estimator."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mclp.encoding import matrices
from mclp.encoding.cells import Mask, refuse
from mclp.encoding.columns import Column, Number, Unused
from mclp.encoding.evidence import Evidence
from mclp.encoding.handling import Handling
from mclp.encoding.schema import Schema, Spelling, attached, examine, learn, read, readable
from mclp.encoding.summary import Allowances, OverRows, Typed, fit_columns
from mclp.encoding.table import Table, column_names, has_names
from mclp.encoding.threads import each
from mclp.errors import InputError
from mclp.labels import check_weights
from mclp.reading import ReadOptions
from mclp.solving.limits import MAX_COLUMNS, MAX_DENSE_COLUMNS, MAX_SPARSE_COLUMNS, check_columns
from mclp_formulations.features import find_column

_BLOCK_CELLS = 1 << 22  # encoded at a time by each thread, in scoring


class Scorer(NamedTuple):
    """What a model needs: its ``used`` features, and their matrix as ``encode`` can give it."""

    used: Iterable[bool]
    compact: bool = False
    blank: bool = False


@dataclass(eq=False)
class Encoder:
    """Turns raw columns into finite numbers, in the user's own units.

    An array with no missing value, or a sparse matrix, passes through without a copy.

    Args:
        reading: How cells of text are spelled, where they are ambiguous.
        fences: Whether a table's far values are held at a fence, or marked if they repeat.
        constraints: A column that one of them names is kept, and keeps its values in order.
        formulation: The one that will be solved, if any. Some cannot bear every indicator.
        handling: What the modeller says of some columns, by name.

    Attributes:
        schema_: How each input column is read.
        columns_: One ``Number``, ``Category`` or ``Unused`` for each input column.
        features_: One ``Feature`` for each column of the output.
        notes_: What was done about far values, by column.
    """

    reading: ReadOptions | None = None
    fences: bool = True
    constraints: InitVar[Sequence[Any]] = ()
    formulation: InitVar[Any] = None
    handling: Mapping[str, Handling] = field(default_factory=dict)

    def __post_init__(self, constraints: Sequence[Any], formulation: Any) -> None:
        # Only these facts are kept: an encoder travels to workers that may lack the user's code.
        rules = constraints if isinstance(constraints, Iterable) else ()
        self._named = [
            (getattr(rule, "column", -1), getattr(rule, "groups_by_value", False)) for rule in rules
        ]
        self._with_base = getattr(formulation, "fixes_boundary", False)
        self._with_marks = any(getattr(formulation, "gaps", [True]))
        if not isinstance(self.reading, ReadOptions | None):
            raise InputError(f"reading must be a ReadOptions, not {self.reading!r}.")

    def without_marks(self) -> Self:
        """Rows beyond a fence are then only held there."""
        self._with_marks = False
        return self

    def fit(self, X: Any, sample_weight: Any = None) -> Self:
        """Learn the columns of a DataFrame, an array or a sparse matrix."""
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, sample_weight: Any = None, compact: bool = False) -> Any:
        if (typed := self._fit(X, sample_weight)) is None:
            return self.transform(X)
        if not compact:  # so many indicators are held only as a sparse matrix
            self._check_width(max(MAX_COLUMNS, 2 * len(self.columns_)))
        return matrices.encode(self.columns_, typed, X.shape[0], compact)[0]

    def transform(self, X: Any, compact: bool = False) -> Any:
        """The matrix of ``features_``. If ``compact``, one of mostly zero indicators is sparse."""
        if (A := self._passed_through(X)) is not None:
            return A
        return matrices.encode(self.columns_, self.read(X), X.shape[0], compact)[0]

    def scored_columns(self, scorer: Scorer) -> list[str]:
        """Those with a feature that the scorer uses."""
        return list(dict.fromkeys(f.column for f in compress(self.features_, scorer.used)))

    def apply[R](
        self,
        function: Callable[[Any], R],
        X: Any,
        scorer: Scorer,
        strict: bool = False,
        see: Callable[[Typed], None] | None = None,
    ) -> tuple[list[R], dict[str, Mask]]:
        """``function`` of each block of encoded rows, and by column the rows with unseen cells.

        If ``strict``, an unseen cell is an error. ``see`` is shown the typed columns.
        """
        if (A := self._passed_through(X)) is not None:
            return [function(A)], {}
        needed = self.scored_columns(scorer)
        typed, rows = self.read(X, needed), len(X.cells) if isinstance(X, Table) else X.shape[0]
        if see is not None:
            see(typed)
        step = _BLOCK_CELLS // len(self.features_) + 1

        def block(start: int) -> tuple[R, dict[str, Mask]]:
            some = (
                {name: cells.iloc[start : start + step] for name, cells in typed.items()}
                if rows > step
                else typed
            )
            count = min(step, rows - start)
            A, unseen = matrices.encode(self.columns_, some, count, scorer.compact, scorer.blank)
            return function(A), unseen

        results, masks = zip(*each(block, range(0, rows or 1, step), rows), strict=True)
        found = (name for name in typed if any(block[name].any() for block in masks))
        unseen = {name: np.concatenate([block[name] for block in masks]) for name in found}
        for name, mask in unseen.items() if strict else ():
            remedy = "With `unseen='average'` it is scored all the same."
            refuse(typed[name], mask, "did not occur in training", remedy)
        return list(results), unseen

    def table(self, X: Any) -> Table:
        """Data under the names of training: its own, or where either has none, by position."""
        if isinstance(X, Table):
            return X
        fitted = hasattr(self, "schema_")
        names = list(self.schema_) if fitted and not self._by_name(X) else column_names(X)
        if len(names) != X.shape[1]:
            raise InputError(f"X has {X.shape[1]} columns, and was fitted with {len(names)}.")
        frame = pd.DataFrame(X.toarray() if matrices.is_sparse(X) else X, copy=False)
        return Table(frame.set_axis(names, axis=1).infer_objects(), self.reading or ReadOptions())

    def read(self, X: Any, needed: Collection[str] | None = None) -> Typed:
        """Typed columns: by default, all that have a feature."""
        if needed is None:
            needed = [column.name for column in self.columns_ if not isinstance(column, Unused)]
        return read(self.schema_, self.table(X), needed)

    def learn_schema(self, example: Any, evidence: Mapping[str, Evidence]) -> None:
        """The first step of a fit. ``example`` is the data, or some of its rows."""
        self.named_ = has_names(example)
        known = attached(example) if self.named_ else {}
        kinds: Any = {name: "category" for name, said in self.handling.items() if said.is_category}
        self.schema_: Schema = learn(evidence, self.reading or ReadOptions(), kinds)
        for name, new in self.schema_.items():
            if name in known and known[name].kind == new.kind:
                missing = tuple(dict.fromkeys(known[name].missing + new.missing))
                self.schema_[name] = replace(known[name], missing=missing)

    @property
    def summarised(self) -> list[str]:
        """The columns that the second step reads."""
        left_out = {name for name, said in self.handling.items() if said.left_out}
        return [name for name in readable(self.schema_) if name not in left_out]

    def learn_columns(self, total: OverRows, is_table: bool) -> None:
        """The second step of a fit."""
        names = dict(enumerate(self.schema_))
        named = {find_column(column, names) for column, _ in self._named}
        groups = {find_column(column, names) for column, by_value in self._named if by_value}
        unfenced = {name for name, said in self.handling.items() if not said.fenced}
        limits = Allowances(
            is_table,
            fenced=self.schema_.keys() - groups - unfenced if self.fences and is_table else set(),
            constrained=named,
            with_base=self._with_base,
            with_marks=self._with_marks,
            handling=self.handling,
        )
        columns, notes = fit_columns(self.schema_, total, limits)
        self.adopt(self.schema_.values(), columns, self.named_).notes_ = notes

    def adopt(self, spellings: Iterable[Spelling], columns: Iterable[Column], named: bool) -> Self:
        """Take what was fitted elsewhere, as in a model file."""
        self.schema_ = {spelling.name: spelling for spelling in spellings}
        self.columns_, self.named_, self.notes_ = tuple(columns), named, dict[str, str]()
        self.features_ = tuple(
            feature._replace(position=position, encoding=column)
            for position, column in enumerate(self.columns_)
            for feature in column.features
        )
        vars(self).pop("passes_through", None)
        if not self.passes_through:
            self._check_width()
        return self

    def adopt_numbers(self, names: Sequence[str], means: Any, named: bool) -> Self:
        """Take each column as it stands."""
        spellings = (Spelling(name, "number", dialect=",", decimal=".", unit="") for name in names)
        return self.adopt(spellings, map(Number, names, means.tolist(), strict=True), named)

    @cached_property
    def passes_through(self) -> bool:
        """Whether every column is a number that is taken as it stands."""
        plain = all(
            c.kind == "number" and not (c.flagged or c.fences or c.codes) for c in self.columns_
        )
        return plain and not any(spelling.missing for spelling in self.schema_.values())

    def _fit(self, X: Any, sample_weight: Any) -> Typed | None:
        vars(self).pop("schema_", None)
        if matrices.is_sparse(X):
            check_columns(X.shape[1], MAX_SPARSE_COLUMNS)
        weight, A = check_weights(sample_weight, X.shape[0]), self._as_matrix(X)
        if A is not None and (means := matrices.finite_means(A, weight)) is not None:
            self.adopt_numbers(column_names(X), means, has_names(X))
            return None
        table = self.table(X)
        self.learn_schema(X, examine(table, table.names))
        typed = self.read(table, self.summarised)
        self.learn_columns(lambda function: function(typed, weight), isinstance(X, pd.DataFrame))
        return typed

    def _as_matrix(self, X: Any) -> Any:
        return (
            None
            if self.handling or (self.reading and self.reading.missing)
            else matrices.as_matrix(X)
        )

    def _by_name(self, X: Any) -> bool:
        return self.named_ and has_names(X)

    def _passed_through(self, X: Any) -> Any:
        if not self.passes_through or (A := self._as_matrix(X)) is None:
            return None
        in_order = column_names(X) == list(self.schema_) if self._by_name(X) else True
        whole = in_order and A.shape[1] == len(self.columns_)
        return A if whole and matrices.finite_means(A, None) is not None else None

    def _check_width(self, limit: int = MAX_DENSE_COLUMNS) -> None:
        if not self.features_:
            shown = ", ".join(f"{c.name!r} ({getattr(c, 'reason', '')})" for c in self.columns_[:5])
            raise InputError(f"No column can be used: {shown}.")
        if len(self.features_) > limit:
            widths = Counter(feature.column for feature in self.features_)
            shown = ", ".join(f"{name!r} ({width:,})" for name, width in widths.most_common(3))
            raise InputError(
                f"The data would have {len(self.features_):,} encoded columns; the limit is "
                f"{limit:,}. The widest are {shown}. Leave them out, or group "
                "their rare levels."
            )
