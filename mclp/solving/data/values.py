"""A value for each row, from the user's columns or functions: the weights and subsets of totals.

Each is worked out once, and then kept beside its rows, so that merging and Dask cannot part them.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mclp.errors import InputError
from mclp.solving.arrays import Mask, dense, sum_by
from mclp.solving.data.blocks import Block, Source
from mclp_formulations.data import CLASSES, Vector
from mclp_formulations.features import Feature, find_column, suggest

_PROBE_ROWS = 50  # of a partition, on which a function is tried again


class Rows:
    """What a function of the rows is given. ``rows["cost"]`` is a column, as a Series.

    Attributes:
        A: The encoded features.
        y: -1 for a Bad row and +1 for a Good one.
        bad, good: The same as truth values.
        grade: In their place for ordered classes, each row's class, from 0 for the lowest.
    """

    def __init__(self, block: Block, features: Sequence[Feature], head: int | None = None) -> None:
        self._table, self._features, self._cut = block.table, features, slice(head)
        self.A = block.A if head is None else block.A[self._cut]
        self.grade, self._classes = block.grade[self._cut], block.classes
        self.columns_read: set[str] = set()

    def __len__(self) -> int:
        return len(self.grade)

    @property
    def good(self) -> Mask:
        if len(self._classes) > len(CLASSES):
            raise InputError("Among ordered classes no row is simply Good or Bad. Use rows.grade.")
        return self.grade > 0

    @property
    def bad(self) -> Mask:
        return ~self.good

    @property
    def y(self) -> Vector:
        return 2.0 * self.good - 1.0

    def __getitem__(self, column: str | int) -> pd.Series:
        """From the table beside the rows, or else from the features."""
        own = [] if self._table is None else list(self._table.columns)
        places: dict[str, int] = {}
        for place, known in enumerate([*map(str, own), *(f.name for f in self._features)]):
            places.setdefault(known, place)
        if (name := find_column(column, {place: n for n, place in places.items()})) is None:
            raise InputError(f"The data has no column {column!r}. {suggest(column, places)}")
        if (j := places[name] - len(own)) < 0:
            self.columns_read.add(name)
            return self._table[own[places[name]]].iloc[self._cut].reset_index(drop=True)
        self.columns_read.add(self._features[j].column)
        return pd.Series(dense(self.A[:, [j]])[:, 0], name=name)


@dataclass(frozen=True)
class RowWeights:
    """The ``omega_i`` of a total: its class's factor, times the sample weight and a value.

    ``values`` and ``subset`` are keys of what the blocks keep, or None for all ones.
    ``class_factors`` is by boundary and class, and is 0 where those rows do not count.
    """

    source: Source
    values: int | None
    subset: int | None
    class_factors: Vector
    total: float
    columns: frozenset[str]

    @property
    def is_plain(self) -> bool:
        return self.values is None and self.subset is None

    def by_row(self) -> Vector:
        one_block = partial(_omega, keys=(self.values, self.subset), factors=self.class_factors)
        return np.concatenate(self.source.map_labels(one_block))


class Weigher:
    """Answers ``Data.weigh``. A column that two totals read is kept once."""

    def __init__(self, source: Source, features: Sequence[Feature], class_weight: Vector) -> None:
        self.source, self.features, self.class_weight = source, features, class_weight
        self._known: list[tuple[str, Any, int, frozenset[str]]] = []

    def __call__(self, factors: Vector, weight: Any, where: Any, of: str | None) -> RowWeights:
        (values, read), (subset, tested) = self._keep("weight", weight), self._keep("where", where)
        sides = self.source.classes.sides
        factors = factors * {None: sides != 0, "bad": sides < 0, "good": sides > 0}[of]
        by_class = self.class_weight
        if (values, subset) != (None, None):
            parts = self.source.map_labels(partial(_class_sums, keys=(values, subset)))
            by_class = np.sum(parts, axis=0)
        if not (total := float(factors.sum(axis=0) @ by_class)):
            given = {"weight": weight, "where": where, "of": of}.items()
            shown = ", ".join(f"{name}={_shown(rule)}" for name, rule in given if rule is not None)
            raise InputError(f"No row with any weight counts in the total with {shown}.")
        return RowWeights(self.source, values, subset, factors, total, read | tested)

    def _keep(self, role: str, rule: Any) -> tuple[int | None, frozenset[str]]:
        if rule is None:
            return None, frozenset()
        kinds = (str, int, np.integer, *[Mapping] * (role == "where"))
        if isinstance(rule, bool) or not (callable(rule) or isinstance(rule, kinds)):
            raise InputError(
                f"A total's {role} is a column or a function of the rows, not a "
                f"{type(rule).__name__}. To keep values with their rows, make them a column."
            )
        for known_role, known, key, columns in self._known:
            if (known_role, known) == (role, rule):
                return key, columns
        probe = not self.source.in_memory and callable(rule)
        evaluate = partial(_evaluate, role=role, rule=rule, features=self.features, probe=probe)
        key, read = self.source.keep(evaluate, reads_rows=True)
        columns = frozenset[str]().union(*read)
        if not callable(rule):  # a function may give other values when it is next called
            self._known.append((role, deepcopy(rule), key, columns))
        return key, columns


def _evaluate(
    block: Block, role: str, rule: Any, features: Sequence[Feature], probe: bool
) -> tuple[Any, set[str]]:
    subject = f"The {role} {_shown(rule)} of a total"
    values = _numbers(rule, rows := Rows(block, features), subject)
    if probe and len(block) > 1:
        head = min(_PROBE_ROWS, len(block) // 2)
        again = _numbers(rule, Rows(block, features, head), subject)
        if not np.allclose(again, values[:head], rtol=1e-6, atol=0, equal_nan=True):
            raise InputError(
                f"{subject} depends on other rows than its own, and on Dask it sees one partition "
                "at a time. Work out such things as a column's mean beforehand."
            )
    if block.sample_weight is not None:
        values = np.where(block.sample_weight > 0, values, 0)
    if role == "where":
        valid, wanted = (values == 0) | (values == 1), "true or false"
    else:
        valid, wanted = (values >= 0) & (values < np.inf), "a finite number, at least 0"
    if not valid.all():
        first = values[valid.argmin()]
        found = "a missing value" if np.isnan(first) else f"{first:g}"
        raise InputError(f"{subject} must be {wanted} in every row, but it holds {found}.")
    return values == 1 if role == "where" else values, rows.columns_read


def _numbers(rule: Any, rows: Rows, subject: str) -> Vector:
    if isinstance(rule, Mapping):
        tests = [_equals(rows[column], value) for column, value in rule.items()]
        values = np.all([np.ones(len(rows), dtype=bool), *tests], axis=0)
    else:
        values = rule(rows) if callable(rule) else rows[rule]
    if np.shape(values) != (len(rows),):
        raise InputError(f"{subject} gave the shape {np.shape(values)} for {len(rows):,} rows.")
    try:
        return pd.Series(values, copy=False).to_numpy(np.float64, na_value=np.nan)
    except TypeError, ValueError:
        raise InputError(
            f"{subject} holds text. To choose rows by it, write where={{column: value}}."
        ) from None


def _equals(cells: pd.Series, value: Any) -> Mask:
    """A list stands for any of its values. The command line and files give levels as text."""
    values = list(value) if isinstance(value, list | tuple | set) else [value]
    if cells.dtype.kind in "biuf":
        return np.isin(cells.to_numpy(np.float64), pd.to_numeric(values, errors="coerce"))
    return cells.isin([*values, *map(str, values)]).to_numpy()


def _shown(rule: Any) -> str:
    return getattr(rule, "__name__", None) or repr(rule)


def _class_sums(block: Block, keys: tuple[int | None, ...]) -> Vector:
    return sum_by(block.grade, block.weight(*keys), len(block.classes))


def _omega(block: Block, keys: tuple[int | None, ...], factors: Vector) -> Vector:
    row, boundary = block.single_rows()
    return factors[boundary, block.grade[row]] * block.weight(*keys)[row]
