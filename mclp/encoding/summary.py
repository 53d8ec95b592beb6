"""From typed columns to fitted ones, by summaries that add up over blocks of rows."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, factorize, key, levels_of, odd_spellings
from mclp.encoding.columns import ALL_DIGITS, SIDES, Category, Column, Number, Unused, as_floats
from mclp.encoding.fences import FEW_ROWS, Counts, are_codes, find_fences, remote
from mclp.encoding.handling import Handling
from mclp.encoding.identifiers import is_identifier, may_be_identifier
from mclp.encoding.schema import Schema, Spelling, readable
from mclp.encoding.threads import each

Typed = Mapping[str, pd.Series]
# Runs a function of typed columns and weights on every block of rows, and merges the results.
OverRows = Callable[[Callable[[Typed, Floats | None], Any]], Any]

MAX_TEXTS = 20_000
"""Distinct texts counted in one column. Beyond it they are identifiers or free text."""

_FEW_LEVELS = 10
IDENTIFIER = "named like an identifier"
FREE_TEXT = "identifiers or free text"
CODE = "looks like a code"


class Allowances(NamedTuple):
    """What the model and its constraints allow.

    Attributes:
        constrained: Columns that are kept whatever their names, with their values in order.
        with_base: Each category leaves out a level, or its sum would undo a fixed boundary.
        with_marks: Rows beyond a fence may be marked. With no gap, a few such rows of one class
            would collapse the model.
        handling: What the modeller says of some columns.
    """

    is_table: bool
    fenced: Collection[str]
    constrained: Collection[str | None]
    with_base: bool
    with_marks: bool
    handling: Mapping[str, Handling]


@dataclass(frozen=True)
class Values:
    """Of numbers or dates. ``weight`` is that of the rows with a value, ``gaps`` of the rest.

    Rows with a ``special`` code are in neither, and have a weight for each code.
    """

    total: float
    weight: float
    gaps: float
    low: float
    high: float
    counts: Counts
    all_different: bool
    special: Floats

    @classmethod
    def of(
        cls, cells: pd.Series, weight: Floats | None, counted: bool, codes: tuple[float, ...]
    ) -> Values:
        values, weight, gaps, special = _present(cells, weight, codes)
        return cls(
            *_sums(values, weight),
            gaps,
            values.min(initial=np.inf),
            values.max(initial=-np.inf),
            Counts.of(values, weight) if counted else Counts.of(values[:0], None),
            may_be_identifier(str(cells.name)) and cells.is_unique,
            special,
        )

    def __add__(self, other: Values) -> Values:
        return Values(
            self.total + other.total,
            self.weight + other.weight,
            self.gaps + other.gaps,
            min(self.low, other.low),
            max(self.high, other.high),
            self.counts.joined(other.counts),
            self.all_different and other.all_different,
            self.special + other.special,
        )

    @property
    def everyone(self) -> float:
        return self.weight + self.gaps + float(self.special.sum())

    def column(self, spelling: Spelling, wanted: bool, fenced: bool, said: Handling) -> Column:
        name, (values, weights, _) = spelling.name, self.counts
        if not (self.weight or self.special.any()):
            return Unused(name, "empty")
        named = is_identifier(name) or (self.all_different and len(values) > _FEW_LEVELS)
        # A flag such as has_id is no identifier, nor is a fraction or a date.
        numbered = spelling.kind == "number" and len(values) > 2 and not (values % 1).any()
        if named and numbered and not wanted:
            return Unused(name, IDENTIFIER)
        # Rounding must not put the mean of a constant column beside its value.
        fill = (
            float(min(max(self.total / self.weight, self.low), self.high)) if self.weight else 0.0
        )
        fences = find_fences(values, weights) if fenced else None
        kind: Any = spelling.kind
        flagged, shares = bool(self.gaps) or said.flagged, (self.special / self.everyone).tolist()
        return Number(name, fill, flagged, fences, said.special, shares=tuple(shares), kind=kind)


@dataclass(frozen=True)
class Far:
    """The sum and weight of the values once held at their fences, and what lies beyond those.

    Attributes:
        counts: The heaviest far values.
        sides: The weight of the rows that are near and remote, below the fences and above them.
    """

    total: float
    weight: float
    counts: Counts
    sides: Floats

    @classmethod
    def of(
        cls,
        cells: pd.Series,
        weight: Floats | None,
        fences: tuple[float, float],
        codes: tuple[float, ...],
    ) -> Far:
        values, weight, *_ = _present(cells, weight, codes)
        held = values.clip(*fences)
        far = held != values
        outside = values[far], np.ones(far.sum()) if weight is None else weight[far]
        return cls(*_sums(held, weight), Counts.heaviest(*outside), _sides(*outside, fences))

    def __add__(self, other: Far) -> Far:
        counts = Counts.heaviest(*map(np.append, self.counts[:2], other.counts[:2], strict=True))
        sums = self.total + other.total, self.weight + other.weight
        return Far(*sums, counts, self.sides + other.sides)

    def column(self, column: Number, everyone: float, limits: Allowances) -> tuple[Number, str]:
        """The column with its codes and marks, and a note. A constrained one has neither.

        Held rows that are mostly remote are more often errors than a tail, so they get a mark.
        """
        fences: Any = column.fences
        ordered = column.name in limits.constrained
        found = self.counts.where(are_codes(self.counts, self.sides.sum(), fences, everyone))
        codes, weights, _ = found.where(slice(0)) if ordered else found
        fill = (self.total - weights @ codes.clip(*fences)) / (self.weight - weights.sum())
        near, out = (self.sides - _sides(codes, weights, fences)).T
        is_marked = (out >= FEW_ROWS) & (out > near) & (limits.with_marks and not ordered)
        outcome = "but a constraint needs the values in order" if ordered else "and stands apart"
        shown = (column.show(code, ALL_DIGITS) for code in found.values)
        notes = [
            f"{code} ({share:.1%} of rows) {CODE}, {outcome}"
            for code, share in zip(shown, found.weights / everyone, strict=True)
        ]
        if (held := (near + out) / everyone).sum() > 1e-12:
            ends = " to ".join(map(column.show, fences))
            notes.append(f"{100 * held.sum():.2g}% of rows are held within {ends}")
        return replace(
            column,
            fill=float(np.clip(fill, *fences)),
            codes=(*column.codes, *codes.tolist()),
            marked=tuple(compress(SIDES, is_marked)),
            shares=(*column.shares, *(weights / everyone).tolist(), *held[is_marked].tolist()),
        ), "; ".join(notes)


@dataclass(frozen=True)
class Texts:
    """The rows and the weight of each distinct text, or None where there are too many."""

    rows: Counter[str] | None
    weights: Counter[Any]

    @classmethod
    def of(cls, cells: pd.Series, weight: Floats | None) -> Texts:
        if len(cells.cat.categories) > MAX_TEXTS and cells.nunique() > MAX_TEXTS:
            return cls(None, Counter())
        codes, texts = factorize(cells)
        counts = np.bincount(codes, minlength=len(texts))
        masses: Any = counts if weight is None else np.bincount(codes, weight, minlength=len(texts))
        rows, weights = Counter[str](), Counter[Any]()
        for j in np.flatnonzero(counts).tolist():
            rows[texts[j]] += int(counts[j])
            weights[texts[j]] += masses[j].item()
        return cls(rows, weights)

    def __add__(self, other: Texts) -> Texts:
        if self.rows is None or other.rows is None or len(self.rows | other.rows) > MAX_TEXTS:
            return Texts(None, Counter())
        return Texts(self.rows + other.rows, self.weights + other.weights)

    def column(self, spelling: Spelling, wanted: bool, with_base: bool, said: Handling) -> Column:
        """Of two levels, or ``with_base``, the commonest has no indicator."""
        name, weights = spelling.name, Counter[Any]()
        level_of = {t: t for t in self.weights} if spelling.exact else levels_of(self.weights)
        for text, weight in self.weights.items():
            weights[level_of[text]] += weight
        merged = said.merged(name, weights)
        for level, leader in merged.items():
            weights[leader] += weights.pop(level, 0)
        levels = sorted(weights, key=lambda level: (key(level) or level.lower(), level))
        filled = sum(count for text, count in (self.rows or {}).items() if level_of[text])
        if self.rows is None or len(levels) > max(_FEW_LEVELS, filled / 2):
            return Unused(name, FREE_TEXT)
        if len(levels) < 2:
            return Unused(name, "one value" if filled else "empty")
        if len(set(levels) - {""}) > 2 and is_identifier(name) and not wanted:
            return Unused(name, IDENTIFIER)
        base = max(levels, key=weights.__getitem__) if with_base or len(levels) == 2 else None
        shown, total = tuple(level for level in levels if level != base), weights.total()
        shares = tuple(weights[level] / total for level in shown)
        variants = odd_spellings({*spelling.variants, *self.weights})
        return Category(name, shown, shares, base, merged=tuple(merged.items()), variants=variants)


def fit_columns(
    schema: Schema, total: OverRows, limits: Allowances
) -> tuple[list[Column], dict[str, str]]:
    """Each column, and notes on far values. One pass over the rows, and one more for those."""

    def said(name: str) -> Handling:
        return limits.handling.get(name, Handling())

    def summary(cells: pd.Series, weight: Floats | None) -> Values | Texts:
        if cells.dtype == "category":
            return Texts.of(cells, weight)
        return Values.of(cells, weight, limits.is_table, said(str(cells.name)).special)

    names = [name for name in readable(schema) if not said(name).left_out]
    summaries = total(partial(_each, dict.fromkeys(names, summary)))
    columns, crossed = dict[str, Column](), {}
    for name, spelling in schema.items():
        found, wanted = summaries.get(name), name in limits.constrained or spelling.declared
        if found is None:
            columns[name] = Unused(name, said(name).left_out or "lists or records")
        elif isinstance(found, Texts):
            columns[name] = found.column(spelling, wanted, limits.with_base, said(name))
        else:
            columns[name] = found.column(spelling, wanted, name in limits.fenced, said(name))
            fences = getattr(columns[name], "fences", None)
            if fences and (found.low < fences[0] or found.high > fences[1]):
                crossed[name] = partial(Far.of, fences=fences, codes=said(name).special)
    notes = {}
    for name, far in total(partial(_each, crossed)).items() if crossed else ():
        columns[name], notes[name] = far.column(columns[name], summaries[name].everyone, limits)
    return list(columns.values()), notes


def _each(functions: Mapping[str, Any], typed: Typed, weight: Floats | None) -> dict[str, Any]:
    """Each named column's summary. A row of zero weight is not there."""
    if weight is not None and not weight.all():
        typed, weight = {name: typed[name][weight > 0] for name in functions}, weight[weight > 0]
    rows = max(map(len, typed.values()), default=0)
    found = each(lambda name: functions[name](typed[name], weight), functions, rows)
    return dict(zip(functions, found, strict=True))


def merge(first: Any, second: Any) -> Any:
    """The summaries of two blocks of rows together, in tuples or by name."""
    if isinstance(first, tuple):
        return tuple(map(merge, first, second, strict=True))
    if isinstance(first, Counter):  # adding would drop a count of zero
        return Counter({name: first[name] + second[name] for name in {**first, **second}})
    if isinstance(first, Mapping):
        return {name: merge(summary, second[name]) for name, summary in first.items()}
    return first + second


def _present(
    cells: pd.Series, weight: Floats | None, codes: tuple[float, ...]
) -> tuple[Floats, Floats | None, float, Floats]:
    """The values without gaps and codes, their weights, and the weights of the gaps and codes."""
    values = as_floats(cells)
    apart = [np.isnan(values), *(values == code for code in codes)]
    gaps, *special = (float(rows.sum() if weight is None else weight[rows].sum()) for rows in apart)
    if gaps or any(special):
        usual = ~np.any(apart, axis=0)
        values, weight = values[usual], None if weight is None else weight[usual]
    return values, weight, gaps, np.array(special)


def _sums(values: Floats, weight: Floats | None) -> tuple[float, float]:
    return (
        (values.sum(), len(values)) if weight is None else ((values * weight).sum(), weight.sum())
    )


def _sides(far: Floats, weights: Floats, fences: tuple[float, float]) -> Floats:
    zone = 2 * (far > fences[1]) + remote(far, fences)
    return np.bincount(zone, weights, 4).astype(np.float64).reshape(2, 2)
