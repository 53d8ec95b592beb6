"""The encoder and the labels of Dask data, from a few passes over it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import compress
from typing import Any

import dask
import numpy as np
import pandas as pd

from mclp.encoding.encoder import Encoder
from mclp.encoding.schema import examine
from mclp.encoding.summary import merge
from mclp.encoding.table import rows_of
from mclp.encoding.typed import TypedColumns
from mclp.errors import InputError
from mclp.grades import Graded, grades_of
from mclp.labels import check_labels, check_order, check_weights, weight_unit
from mclp.partitions import (
    count_labels,
    example_of,
    joined,
    partitions,
    partitions_beside,
    whole_rows,
)

_FAN_IN = 16


@dataclass(frozen=True)
class Survey:
    """``A`` and all beside it are lazy. ``example`` has only the input's columns.

    ``parts`` are the input's partitions that have rows, and ``tables`` the same as typed columns.
    """

    example: pd.DataFrame
    A: Any
    labels: Graded
    parts: list[Any]
    tables: list[Any]

    def fetch(self, index: Any) -> Any:
        """A pass: the input's rows at these rising positions."""
        starts = np.cumsum([0, *self.A.chunks[0]])
        within = zip(
            self.parts, np.split(index, index.searchsorted(starts[1:-1])), starts, strict=False
        )
        take = dask.delayed(_copy_of_rows)
        found = dask.compute(*(take(part, own - start) for part, own, start in within if len(own)))
        return pd.concat(found) if isinstance(found[0], pd.DataFrame) else np.concatenate(found)

    def map[R](self, function: Callable[[Any, Any, Any], R]) -> list[R]:
        """A pass: the function of each partition's encoded rows, grades and any weights."""
        A, labels = self.A, self.labels
        blocks = partitions(A), partitions(labels.grade), partitions_beside(A, labels.weight)
        return list(dask.compute(*map(dask.delayed(function), *blocks, strict=True)))

    def transformed(self, function: Callable[[Any], Any], width: int) -> Any:
        """A lazy array, from the function of each partition's encoded rows."""
        parts = map(dask.delayed(function), partitions(self.A))
        return joined(parts, self.A.chunks[0], np.float64, width)


def _copy_of_rows(X: Any, index: Any) -> Any:
    """Without the levels of other rows, which for identifiers are as many as those."""
    some = rows_of(X, index)
    if not isinstance(some, pd.DataFrame):
        return some
    return some.apply(lambda c: c.cat.remove_unused_categories() if c.dtype == "category" else c)


def merged(summaries: Sequence[Any]) -> Any:
    """One delayed summary from those of the partitions, in a tree that no worker holds whole."""
    while len(summaries) > 1:
        starts = range(0, len(summaries), _FAN_IN)
        summaries = [dask.delayed(reduce)(merge, list(summaries[s : s + _FAN_IN])) for s in starts]
    return summaries[0]


def survey(
    X: Any, y: Any, sample_weight: Any, choose: Callable[[Any], tuple[Any, ...]], encoder: Encoder
) -> Survey:
    """Fit the encoder. The workers keep the labels, a byte a row, and the weights.

    ``choose`` gives the classes in order, from each label's total weight.
    """
    X = whole_rows(X)
    is_table, example = hasattr(X, "columns"), example_of(X)
    parts, given = partitions(X), partitions_beside(X, sample_weight)
    read, blank = dask.delayed(_read, nout=3), dask.delayed(replace(encoder), traverse=False)
    blocks = zip(parts, partitions_beside(X, y), given, strict=True)
    tallies, labels, weights = zip(*(read(*b, blank) for b in blocks), strict=True)
    tally, labels, weights = dask.persist(merged(tallies), labels, weights)
    lengths, totals, weighted, evidence = tally.compute()

    order, unit = choose(totals), weight_unit(totals.total(), weighted)
    encoder.learn_schema(example, evidence)

    def total(function: Any) -> Any:
        shared, summarise = dask.delayed(encoder, traverse=False), dask.delayed(_summarise)
        blocks = zip(parts, weights, strict=True)
        return merged([summarise(function, shared, *block, unit) for block in blocks]).compute()

    encoder.learn_columns(total, is_table)
    shared = dask.delayed(encoder, traverse=False)
    # Optimised alone, a DataFrame reads only the columns that it holds.
    parts = X.to_delayed() if is_table else parts
    encoded = (shared.transform(part, True) for part in parts)
    grade = joined(map(dask.delayed(partial(grades_of, order=order)), labels), lengths, np.uint8)
    weight = None if sample_weight is None else joined(weights, lengths, np.float64) / unit
    return Survey(
        example,
        joined(encoded, lengths, np.float64, len(encoder.features_)),
        Graded(order, grade, weight),
        filled := list(compress(parts, lengths)),
        [dask.delayed(TypedColumns)(shared, part) for part in filled],
    )


def _read(X: Any, y: Any, sample_weight: Any, encoder: Encoder) -> tuple[Any, ...]:
    """A tally that does not grow with the rows, the labels and the weights."""
    check_order(X=X, y=y, sample_weight=sample_weight)
    rows, totals = count_labels(y, sample_weight)
    if rows != len(X):
        raise InputError(f"A partition has {len(X):,} rows of X, but {rows:,} labels.")
    weight, table = check_weights(sample_weight, rows), encoder.table(X)
    weighted = rows if weight is None else np.count_nonzero(weight)
    tally = [rows], Counter(totals), weighted, examine(table, table.names)
    return tally, pd.Categorical(check_labels(y)), None if weight is None else weight.copy()


def _summarise(function: Any, encoder: Encoder, X: Any, weight: Any, unit: float) -> Any:
    typed = encoder.read(X, encoder.summarised)
    return function(typed, None if weight is None else weight / unit)
