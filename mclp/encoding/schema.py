"""How to read each column: settled once, over all the training rows, and kept with the model."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, as_levels, refuse, without
from mclp.encoding.dates import Dates, span_of
from mclp.encoding.evidence import Evidence, Kind
from mclp.encoding.numbers import SIGNS, STRAY_REMEDY, Numbers
from mclp.encoding.table import Table
from mclp.encoding.threads import each
from mclp.errors import InputError
from mclp.reading import ReadOptions
from mclp_formulations.features import match_name, suggest

# Where these separate the cells, the decimal mark is as often a comma as a point.
_EITHER_MARK = {";", "\t", "|"}
_ATTACHED = "mclp.schema"
_PARSERS: dict[str, Any] = {"number": Numbers, "date": Dates}


@dataclass(frozen=True)
class Spelling:
    """How one column was written in training, as far as that showed it.

    Attributes:
        dialect: That of the tables in which ``decimal`` and ``date_order`` hold; None is any.
        unit: A sign or word that the numbers had, and ``""`` for bare ones.
        percent: What the user said a percentage is among bare numbers.
        percent_limit: The mean up to which percentages pass for bare numbers; None is any.
        years: The first and last year, which place two-digit years.
        declared: Whether the user gave the kind.
        exact: Whether levels came as a ``category`` dtype, to be taken as they are.
        truth: Whether a number came as true and false.
        variants: The odd spellings of levels that a file had, before its reader tidied them.
    """

    name: str
    kind: Kind
    missing: tuple[str, ...] = ()
    dialect: str | None = None
    decimal: str | None = None
    unit: str | None = None
    percent: Literal["number", "fraction"] | None = None
    percent_limit: float | None = 0.0
    date_order: str | None = None
    years: tuple[int, int] | None = None
    declared: bool = False
    exact: bool = False
    truth: bool = False
    variants: tuple[str, ...] = ()

    def entry(self) -> dict[str, Any]:
        """For JSON, without the defaults."""
        return {name: v for name, v in vars(self).items() if v != getattr(Spelling, name, ...)}

    def gap_texts(self, options: ReadOptions | None) -> tuple[str, ...]:
        """What the user called missing: in training, and in these options."""
        return *self.missing, *map(str, options.missing if options else ())


Schema = dict[str, Spelling]


def examine(table: Table, names: Iterable[str]) -> dict[str, Evidence]:
    names = list(names)
    found = each(lambda name: Evidence.of(table, table.find(name)), names, len(table.cells))
    return dict(zip(names, found, strict=True))


def learn(found: Mapping[str, Evidence], options: ReadOptions, kinds: Mapping[str, Kind]) -> Schema:
    """The schema of all the rows that were examined. ``kinds`` are those that the user gave."""
    votes = Counter(min(e.marks) for e in found.values() if e.kind == "number" and e.marks)
    schema = {}
    for name, seen in found.items():
        kind = kinds.get(name, seen.kind)
        alike = len(seen.dialects) == 1 and len(seen.marks) < 2
        dialect = next(iter(seen.dialects)) if alike else "several"
        missing, exact = tuple(map(str, options.missing)), "exact" in seen.traits
        spelling = Spelling(name, kind, missing, dialect, declared=exact or name in kinds)
        if kind == "number":
            shown = _only(seen.marks) or options.decimal or _prevailing(votes)
            signs = sorted(seen.units & SIGNS.keys())
            schema[name] = replace(
                spelling,
                dialect=dialect or (None if shown else ","),
                decimal=shown or (None if seen.dialects & _EITHER_MARK else "."),
                unit=seen.word or "".join(signs[:1]),
                percent=options.percent,
                truth=seen.truths == {True},
            )
        elif kind == "date":
            order = _only(seen.orders) or options.date_order
            schema[name] = replace(spelling, date_order=order, years=span_of(seen.years))
        else:
            schema[name] = replace(spelling, exact=exact)
    return schema


def readable(schema: Schema) -> list[str]:
    return [name for name, spelling in schema.items() if spelling.kind != "nested"]


def read(schema: Schema, table: Table, needed: Collection[str]) -> dict[str, pd.Series]:
    """The needed columns as finite floats, dates or categories, found by name.

    An ambiguous cell is settled by proof in its own column, or else by the options, or else by the
    spelling of training in a table of the same dialect. Any other is refused.
    """
    table, names = _locate(schema, table, needed)
    options, rows = table.options, len(table.cells)

    def parse(name: str) -> Any:
        return table.parsed(
            _PARSERS.get(schema[name].kind, as_levels), names[name], schema[name].missing
        )

    spelled = [schema[name] for name in names if schema[name].kind in _PARSERS]
    proofs = each(lambda spelling: parse(spelling.name).proof, spelled, rows)
    proven = [(s, min(proof)) for s, proof in zip(spelled, proofs, strict=True) if proof]
    # One column that has changed its spelling shows that another program wrote this table.
    rewritten = any((s.decimal or s.date_order or proof) != proof for s, proof in proven)
    votes = Counter(proof for s, proof in proven if s.kind == "number" and table.dialect)
    own_mark = _prevailing(votes) or (None if table.dialect in _EITHER_MARK else ".")

    def column(name: str) -> pd.Series:
        spelling, cells = schema[name], parse(name)
        same_dialect = len({spelling.dialect, table.dialect} - {None}) < 2
        if spelling.kind == "number":
            trusted = (same_dialect or spelling.decimal == own_mark) and not rewritten
            mark = own_mark if spelling.decimal is None else spelling.decimal if trusted else None
            values = _in_learnt_unit(cells.read(options.decimal or mark), cells, spelling, table)
            numbers = pd.Series(values, table.cells.index, name=name, copy=False)
            return without(numbers, spelling.gap_texts(options))
        if spelling.kind == "date":
            order = spelling.date_order if same_dialect and not rewritten else None
            if cells.dotted:
                order = None if spelling.date_order == "mdy" else "dmy"
            return cells.read(options.date_order or order, spelling.years)
        return cells

    return dict(zip(needed, each(column, needed, rows), strict=True))


def attach(schema: Schema, frame: pd.DataFrame) -> None:
    """Let typed columns carry their spelling to the model that is fitted on them."""
    frame.attrs[_ATTACHED] = json.dumps([spelling.entry() for spelling in schema.values()])


def attached(frame: pd.DataFrame) -> Schema:
    if _ATTACHED not in frame.attrs:
        return {}
    from pydantic import TypeAdapter

    return {s.name: s for s in TypeAdapter(list[Spelling]).validate_json(frame.attrs[_ATTACHED])}


def _only(proven: set[str]) -> str | None:
    return min(proven) if len(proven) == 1 else None


def _prevailing(votes: Counter[str]) -> str | None:
    return max(".,", key=votes.__getitem__) if votes else None


def _locate(schema: Schema, table: Table, needed: Collection[str]) -> tuple[Table, dict[str, str]]:
    """The table's name for each of the schema's columns that it has."""
    if table.dialect == "LIBSVM":  # it leaves out zeros, and so may leave out a whole column
        unwritten = [name for name in schema if name.isdigit() and name not in table.cells]
        table = replace(table, cells=table.cells.assign(**dict.fromkeys(unwritten, 0.0)))
    # A column that is the model's under its exact name cannot stand in for a similar one.
    spare = [name for name in table.names if name not in schema]
    found = {name: name if name in table.cells else match_name(name, spare) for name in schema}
    # With no header, one absent column would shift the others.
    if absent := [n for n in (schema if table.options.no_header else needed) if not found[n]]:
        hint = suggest(absent[0], spare) if spare else ""
        raise InputError(
            f"The data lacks {len(absent)} of the model's columns: "
            f"{', '.join(map(repr, absent[:12]))}. {hint if hint.startswith('Did') else ''}".strip()
        )
    return table, {name: own for name, own in found.items() if own}


def _in_learnt_unit(values: Floats, cells: Numbers, spelling: Spelling, table: Table) -> Floats:
    """A currency may be written or left out. Whether 12% is 12 or 0.12, only the user can say."""
    unit, units = spelling.unit, cells.units
    if not units and unit != "%":
        return values
    allowed = {unit or min(units & SIGNS.keys(), default=""), ""}
    if unit is not None and (others := units - allowed):
        problem = f"is not in {unit!r} like the training rows" if unit else "has a stray unit"
        refuse(cells.cells, cells.in_unit(*others), problem, STRAY_REMEDY)

    marked, said = cells.in_unit("%"), table.options.percent or spelling.percent
    given_in_python = table.dialect is None and cells.text is None
    unlike = (marked != (unit == "%")) & (np.abs(values) > 0) & (not given_in_python)
    limit = spelling.percent_limit
    if not said and limit is not None and unlike.any() and np.abs(values[unlike]).mean() > limit:
        problem = f"has {'no' if unit == '%' else 'a'} percent sign, unlike the training rows"
        remedy = "Give `ReadOptions(percent='fraction')` if 12% equals a bare 0.12, or else "
        refuse(cells.cells, unlike, problem, remedy + "`ReadOptions(percent='number')`.")
    in_fractions = (spelling.percent if unit == "%" else said) == "fraction"
    if unit == "%" and said and in_fractions != (said == "fraction"):
        values = np.where(unlike, values / 100 if in_fractions else values * 100, values)
    return np.where(marked, values / 100, values) if in_fractions else values
