"""A model's formula as named expressions, which SQL and PMML each spell in their own way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase, ascii_uppercase
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from mclp.encoding.cells import MISSING, TRUTHS, key
from mclp.encoding.columns import Category, Number, as_floats
from mclp.errors import InputError
from mclp.estimators.deployable import DeployableModel
from mclp.estimators.formula import MOST_LOG_ODDS, Formula, LevelRule, Points, Rule

Kind = Literal["double", "integer", "string", "boolean"]
KINDS: dict[type, Kind] = {float: "double", int: "integer", str: "string", bool: "boolean"}
# Not every engine casts a truth value to a number, but each casts it to text.
_TRUTHS = {"true": 1.0, "1": 1.0, "1.0": 1.0, "false": 0.0, "0": 0.0, "0.0": 0.0}
_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)


@dataclass(frozen=True)
class Input:
    """A typed column of the user's: a number, a date as days, or text, ``folded`` or as it is."""

    name: str
    kind: Literal["number", "date", "text", "folded"]


@dataclass(frozen=True)
class Ref:
    number: int


@dataclass(frozen=True)
class Call:
    """The ``function`` has PMML's name. Any argument may also be a constant."""

    function: str
    arguments: Sequence[Any]


@dataclass(frozen=True)
class Case:
    """The value of the first condition that holds."""

    branches: Sequence[tuple[Call, Any]]
    default: Any


@dataclass(frozen=True)
class Lookup:
    """With no ``default``, a value that the table lacks gives a gap."""

    of: Ref
    table: Mapping[Any, Any]
    default: Any = None


class Definition(NamedTuple):
    kind: Kind
    value: Any


def call(function: str, *arguments: Any) -> Any:
    """A sum, a minimum or a choice of one thing is that thing."""
    alone = len(arguments) == 1 and function in ("sum", "min", "or")
    return arguments[0] if alone else Call(function, arguments)


def references(value: Any) -> Iterator[int]:
    match value:
        case Ref(number) | Lookup(Ref(number)):
            yield number
        case Call(_, arguments):
            yield from (number for argument in arguments for number in references(argument))
        case Case(branches, default):
            parts = (*(part for branch in branches for part in branch), default)
            yield from (number for part in parts for number in references(part))


@dataclass
class Program:
    """Each of the ``definitions`` refers only to earlier ones."""

    definitions: list[Definition] = field(default_factory=list)
    outputs: dict[str, Ref] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Any) -> Program:
        if not isinstance(model, DeployableModel):
            raise InputError(
                f"An export holds a linear model of two classes or a scorecard, and no "
                f"{type(model).__name__}."
            )
        model._require_fitted()
        if not (formula := model._formula()).columns:
            raise InputError("The model uses no column, so there is nothing to export.")
        return _Builder(model, formula).program

    @property
    def inputs(self) -> list[Input]:
        return [value for _, value in self.definitions if isinstance(value, Input)]

    def define(self, value: Any, kind: Kind = "double") -> Ref:
        self.definitions.append(Definition(kind, value))
        return Ref(len(self.definitions) - 1)


class _Builder:
    def __init__(self, model: DeployableModel, formula: Formula) -> None:
        self.program, self.formula = Program(), formula
        self.define, out = self.program.define, self.program.outputs
        self.values: dict[str, Ref] = {}
        self.gaps: dict[str, Call] = {}
        self.unseen: dict[str, Call] = {}
        for name, column in formula.columns.items():
            spelling = model.encoder_.schema_[name]
            gaps = spelling.gap_texts(model.reading)
            if isinstance(column, Category):
                self._read_levels(column, gaps)
            else:
                self._read_number(column, gaps, spelling.truth)
        parts = {name: self.define(self._rule(rule)) for name, rule in formula.parts.items()}
        pairs = self._pairs()
        total = score = self.define(call("sum", formula.base, *parts.values(), *pairs))
        if points := formula.points:
            score = self.define(call("/", call("-", total, points.cut_off), points.factor))
        negative, positive = model._by_decision
        declined = call("greaterThan", score, 0.0)
        out["score"] = score
        out["prediction"] = self._named([(declined, positive)], negative)
        if points:
            against = call("min", call("-", -points.log_odds_at_cut_off, score), MOST_LOG_ODDS)
            odds = call("exp", call("max", against, -MOST_LOG_ODDS))
            out["probability"] = self.define(call("/", 1.0, call("sum", 1.0, odds)))
            out["points"] = total
            self._reasons(points, parts, pairs, declined)
        unseen = [(condition, 1) for condition in self.unseen.values()]
        out["unseen"] = self.define(Case(unseen, 0), "integer")

    def _named(self, branches: Sequence[tuple[Call, Any]], default: Any) -> Ref:
        """A choice among the user's own words. Some PMML engines garble those in a constant."""
        conditions, words = zip(*branches, strict=True)
        number = self.define(
            Case([(c, k) for k, c in enumerate(conditions)], len(words)), "integer"
        )
        return self.define(Lookup(number, dict(enumerate([*words, default]))), KINDS[type(default)])

    def _read_number(self, column: Number, gaps: Sequence[str], truth: bool) -> None:
        name, dated = column.name, column.kind == "date"
        x = self.define(Input(name, "folded"), "string") if truth else None
        self.values[name] = x = self.define(Lookup(x, _TRUTHS) if x else Input(name, column.kind))
        parse = pd.to_datetime if dated else pd.to_numeric
        codes = [as_floats(pd.Series(parse([text], errors="coerce"))).item() for text in gaps]
        equal = (call("equal", x, code) for code in codes if np.isfinite(code))
        self.gaps[name] = call("or", call("isMissing", x), *equal)
        if not column.flagged:
            self.unseen[name] = self.gaps[name]

    def _read_levels(self, column: Category, gaps: Sequence[str]) -> None:
        name, (table, folded) = column.name, _spellings(column, gaps)
        text = self.define(Input(name, "folded" if folded else "text"), "string")
        known = self.define(Lookup(text, table, -1), "integer")
        gap = call("isMissing", text), column.position("")
        self.values[name] = self.define(Case([gap], known), "integer")
        self.unseen[name] = call("equal", self.values[name], -1)

    def _rule(self, rule: Rule) -> Any:
        x = self.values[rule.column]
        if isinstance(rule, LevelRule):
            *values, other = map(float, rule.values)
            return Lookup(x, {k: value for k, value in enumerate(values) if value != other}, other)
        branches: list[tuple[Call, Any]] = [(self.gaps[rule.column], float(rule.missing))]
        branches += [(call("equal", x, code), float(value)) for code, value in rule.codes.items()]
        for end, value, slope, origin, closed in rule.pieces:
            line = call("sum", value, call("*", slope, call("-", x, origin))) if slope else value
            branches.append((call("lessOrEqual" if closed else "lessThan", x, end), line))
        return Case(branches[:-1], branches[-1][1])

    def _pairs(self) -> list[Ref]:
        factors, found = [self.define(self._rule(rule)) for rule in self.formula.factors], []
        for columns, offset, products in self.formula.pairs:
            terms = (call("*", call("*", w, factors[a]), factors[b]) for w, a, b in products)
            unseen = [(self.unseen[name], 0.0) for name in columns if name in self.unseen]
            found.append(self.define(Case(unseen, call("sum", offset, *terms))))
        return found

    def _reasons(
        self, points: Points, parts: dict[str, Ref], pairs: list[Ref], declined: Call
    ) -> None:
        out, left, chosen = self.program.outputs, [], list[Ref]()
        for name, part in parts.items():
            own = (
                q for q, pair in zip(pairs, self.formula.pairs, strict=True) if name in pair.columns
            )
            left.append(self.define(call("sum", part, *(call("/", q, 2.0) for q in own))))
        for rank in range(1, points.reasons + 1):
            if chosen:
                taken = ((call("equal", chosen[-1], k), 0.0) for k in range(len(left)))
                left = [self.define(Case([gone], x)) for gone, x in zip(taken, left, strict=True)]
            least = self.define(call("min", *left))
            none = call("greaterOrEqual", least, -points.least_loss), -1
            which = [(call("equal", x, least), k) for k, x in enumerate(left)]
            chosen.append(self.define(Case([none, *which], -1), "integer"))
            out[f"reason_{rank}"] = self.define(
                Lookup(chosen[-1], dict(enumerate(parts))), "string"
            )
        if points.grades:
            *floors, (last, _) = points.grades
            grades = [(call("greaterOrEqual", out["points"], at), name) for name, at in floors]
            out["grade"] = self._named(grades, last)
        self._explanations(points, chosen, declined)

    def _explanations(self, points: Points, chosen: list[Ref], declined: Call) -> None:
        every, numbers = list[Any](), []
        for name in self.formula.parts:
            case = self.define(self._rule(points.cases[name]))
            numbers.append(call("sum", float(len(every)), case))
            every += points.explanations[name]
        for rank, column in enumerate(chosen, 1):
            own = Case([(call("equal", column, k), n) for k, n in enumerate(numbers)], -1.0)
            number = self.define(Case([(declined, own)], -1.0), "integer")
            for part, words in zip(("code", "text"), zip(*every, strict=True), strict=True):
                table = {k: text for k, text in enumerate(words) if text}
                self.program.outputs[f"{part}_{rank}"] = self.define(
                    Lookup(number, table), "string"
                )


def _spellings(column: Category, gaps: Sequence[str]) -> tuple[dict[str, int], bool]:
    """The position of each text that stands for a level, and whether case and spaces are folded.

    Engines differ in the letters that they can fold, so both forms of each text are given.
    """
    levels = [level for members in column.members for level in members]
    keys = [key(level) for level in levels]
    texts = [*levels, *column.variants, *keys, *(f"{k}.0" for k in keys), *TRUTHS]
    found = {text: at for text in texts if (at := column.position(text)) >= 0}
    folded: dict[str, int] = {}
    for text, position in found.items():
        for form in (text.strip(" ").lower(), text.strip(" ").translate(_ASCII_LOWER)):
            if folded.setdefault(form, position) != position:
                return found | dict.fromkeys(gaps, column.position("")), False
    said = [text.strip().lower() for text in gaps]
    gap = column.position("")
    return dict.fromkeys(sorted(MISSING) if gap >= 0 else (), gap) | folded | dict.fromkeys(
        said, gap
    ), True
