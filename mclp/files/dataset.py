"""A table split into features, labels and weights: one file, or the parts of many."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mclp.encoding.cells import levels_of, odd_spellings, refuse
from mclp.encoding.evidence import Kind
from mclp.encoding.handling import BY_CHOICE
from mclp.encoding.identifiers import is_identifier, may_be_identifier
from mclp.encoding.numbers import Numbers
from mclp.encoding.schema import Schema, attach, examine, learn, read
from mclp.encoding.summary import MAX_TEXTS
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.files.atomic import StrPath
from mclp.files.labels import find_label, find_order, label_texts, label_values, read_labels
from mclp.files.reader import read_table
from mclp.grades import NO_POSITIVE, choose_order
from mclp.labels import choose_positive
from mclp.reading import ReadOptions
from mclp.solving.limits import check_columns

_ENOUGH_ROWS, _COUNTED_ROWS = 10, 100  # to tell that a column numbers the rows


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training data. ``notes`` say what the file held that is not here.

    ``X`` carries the file's spellings in its ``attrs``, and a model fitted on it keeps them.
    ``shares`` has each class's part of the weight. With an ``order``, none is ``positive``.
    ``left_out`` says why each other column of the file is not in ``X``.
    """

    X: pd.DataFrame
    y: pd.Series
    weight: pd.Series | None
    positive: Any
    notes: tuple[str, ...]
    rows: int
    shares: dict[Any, float]
    groups: pd.Series | None = None
    time: pd.Series | None = None
    order: tuple[Any, ...] | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)

    @property
    def positive_share(self) -> float:
        return self.shares[self.positive]


@dataclass(frozen=True)
class Roles:
    """What the user says of the columns."""

    target: str
    positive: object = None
    order: Sequence[Any] | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    numbers: Sequence[str] = ()
    drop_unlabelled: bool = False

    def __post_init__(self) -> None:
        if self.order is not None and self.positive is not None:
            raise InputError(NO_POSITIVE)


def read_dataset(
    path: StrPath, target: str, *, options: ReadOptions | None = None, **roles: Any
) -> Dataset:
    """Read a data file as the commands do. The keywords are their options for columns.

    Args:
        target: The column of labels.
        options: A ``ReadOptions``.
        positive: The label to find.
        order: Instead, the labels of ordered classes, lowest first.
        weight, group, time: Columns that are no features, and come back beside ``X``.
        ignore, categories, numbers: Columns to leave out, or to read as that kind.
        drop_unlabelled: Leave out the rows that have no label.
    """
    dataset = _split(read_table(path, options), Roles(target, **roles))
    pa.default_memory_pool().release_unused()  # the text's, for the fit to use
    return dataset


def _split(table: Table, roles: Roles) -> Dataset:
    plan = Plan.of(table, roles)
    table = _labelled(table, plan.roles)  # here, so that both passes share its parsed columns
    plan = plan.completed(lambda function: function(table))
    frame = plan.read(table)
    for name, spelling in plan.schema.items():
        few = spelling.kind == "category" and len(frame[name].cat.categories) <= MAX_TEXTS
        if few and not spelling.exact:
            plan.schema[name] = replace(
                spelling, variants=odd_spellings(frame[name].cat.categories)
            )
            frame[name] = _tidied(frame[name])
    attach(plan.schema, frame)
    return plan.dataset(frame, lambda value: value)


@dataclass(frozen=True)
class Plan:
    """How to read every part alike. ``roles`` has the names as the first part spells them."""

    roles: Roles
    features: list[str]
    options: ReadOptions
    notes: tuple[str, ...]
    left_out: Mapping[str, str]
    schema: Schema = field(default_factory=dict)
    labels: Mapping[str, Any] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, table: Table, roles: Roles) -> Plan:
        single = {key: vars(roles)[key] for key in ("target", "weight", "group", "time")}
        found: dict[str, Any] = {key: name and table.find(name) for key, name in single.items()}
        excluded = {*found.values(), *map(table.find, roles.ignore)}
        found |= {key: [*map(table.find, vars(roles)[key])] for key in ("categories", "numbers")}
        kept = [name for name in table.names if name not in excluded]
        check_columns(len(kept))
        undeclared = [name for name in kept if name not in found["categories"] + found["numbers"]]
        serial = [n for n in undeclared if n in table.indexes or _numbers_the_rows(table, n)]
        if len(serial) == len(kept):
            raise InputError("The file has no column to learn from, beside the target.")
        notes = [
            f"Left out {name}, which has no name."
            if name.startswith("column ") and name in table.indexes
            else f"Left out {name!r}, which identifies the rows."
            for name in serial
            if table.cells[name].notna().any()
        ]
        features = [name for name in kept if name not in serial]
        left_out = {
            name: "identifies the rows" for name in serial if table.cells[name].notna().any()
        }
        left_out |= dict.fromkeys(map(table.find, roles.ignore), BY_CHOICE)
        left_out |= {found[role]: f"the {role}" for role in ("group", "time") if found[role]}
        return cls(replace(roles, **found), features, table.options, tuple(notes), left_out)

    def completed(self, total: Callable[[Callable[[Table], Any]], Any]) -> Plan:
        """With the schema and the labels, from ``total``: a function's sum over all the parts."""
        roles = self.roles
        names = list(dict.fromkeys(filter(None, [*self.features, roles.weight, roles.time])))
        counts, unlabelled, evidence, notes = total(partial(_survey, roles=roles, names=names))
        kinds: dict[str, Kind] = dict.fromkeys(roles.categories, "category")
        kinds |= dict.fromkeys(filter(None, [*roles.numbers, roles.weight]), "number")
        notes += [f"Left out {unlabelled:,} of the rows, which have no label."] * bool(unlabelled)
        schema, notes = learn(evidence, self.options, kinds), (*self.notes, *notes)
        return replace(self, schema=schema, labels=label_values(counts), counts=counts, notes=notes)

    def read(self, table: Table) -> pd.DataFrame:
        """Every column that has a role, typed."""
        roles, table = self.roles, _labelled(table, self.roles)
        columns = read(self.schema, table, self.schema)
        columns[roles.target] = read_labels(table, roles.target, self.labels, roles.order)
        if roles.weight:
            check_weight_column(table, columns[roles.weight])
        if roles.group:
            columns.setdefault(roles.group, table.column(roles.group))
        frame = pd.DataFrame(columns, table.cells.index, copy=False)
        attach(self.schema, frame)
        return frame

    def dataset(self, frame: Any, compute: Callable[[Any], Any]) -> Dataset:
        roles, totals = self.roles, Counter[Any]()
        for text, count in self.counts.items():
            totals[self.labels[text]] += count
        if roles.weight:
            totals = Counter(compute(frame.groupby(roles.target)[roles.weight].sum()).to_dict())
        positive = order = None
        if roles.order is None:
            positive = choose_positive(totals, find_label(roles.positive, totals))
        else:
            order = choose_order(totals, find_order(roles.order, totals))
        weight, groups, time = (n and frame[n] for n in (roles.weight, roles.group, roles.time))
        shares = {label: total / totals.total() for label, total in totals.items()}
        X, y, rows = frame[self.features], frame[roles.target], self.counts.total()
        return Dataset(
            X, y, weight, positive, self.notes, rows, shares, groups, time, order, self.left_out
        )


def check_weight_column(table: Table, weights: pd.Series) -> None:
    if not (usable := weights >= 0).all():
        refuse(table.column(str(weights.name)), ~usable, "is no weight", "Weights are 0 or more.")


def _labelled(table: Table, roles: Roles) -> Table:
    if not roles.drop_unlabelled or (labelled := label_texts(table, roles.target).notna()).all():
        return table
    return replace(table, cells=table.cells[labelled], unlabelled=int((~labelled).sum()))


def _survey(whole: Table, roles: Roles, names: list[str]) -> tuple[Any, ...]:
    table = _labelled(whole, roles)
    read_labels(table, roles.target, order=roles.order)  # refuses a faulty label, by its line
    counts = Counter(label_texts(table, roles.target).value_counts(sort=False).to_dict())
    return counts, table.unlabelled, examine(table, names), list(table.notes)


def _tidied(cells: pd.Series) -> pd.Series:
    """With one spelling of each level, so that the column is right wherever it goes."""
    levels = levels_of({str(text): count for text, count in cells.value_counts().items()})
    return cells.map(lambda text: levels[str(text)] or None, "ignore").astype("category")


def _numbers_the_rows(table: Table, name: str) -> bool:
    """Whole numbers, all different, that are named or written like identifiers.

    Such a column can give away the label of a sorted file, and means nothing for a new row.
    """
    named, first = is_identifier(name) or may_be_identifier(name), name == table.names[0]
    head = Numbers(table.cells[name].head(_COUNTED_ROWS))
    if (
        head.plain is None
        or len(head.plain) <= _ENOUGH_ROWS
        or (head.plain.round() != head.plain).any()
    ):
        return False
    counting = first and np.array_equal(head.plain - (head.plain[0] == 1), range(_COUNTED_ROWS))
    return (named or counting or head.padded) and table.cells[name].is_unique
