"""One applicant's decision, from a dict, in plain Python: for a service."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import exp, isfinite
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.columns import Category, as_floats
from mclp.encoding.encoder import Encoder
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.estimators.formula import MOST_LOG_ODDS, Explanation, Formula
from mclp.reading import ReadOptions

_NUMBERS, _LEVELS = (float, int, bool, np.float64, np.int64), (str, int, float, bool)
_ABSENT = object()


@dataclass(frozen=True, slots=True)
class Decision:
    """What a model says of one row. A linear model has no points, probability or reasons.

    Attributes:
        probability: The chance of the positive class.
        reasons: The columns that cost most points, worst first.
        explanations: The code and text of each reason, if the row is declined.
        unseen: The columns with a gap or level that training never saw.
    """

    score: float
    prediction: Any
    points: float | None = None
    probability: float | None = None
    grade: str | None = None
    reasons: tuple[str, ...] = ()
    explanations: tuple[Explanation, ...] = ()
    unseen: tuple[str, ...] = ()


class OneRow:
    """Numbers and levels are taken at once. Any other cell is read as it is in a table."""

    def __init__(
        self,
        formula: Formula,
        encoder: Encoder,
        reading: ReadOptions | None,
        labels: tuple[Any, Any],
    ) -> None:
        self.formula, self.encoder, self.labels = formula, encoder, labels
        self.reading = reading
        self._gaps = {name: encoder.schema_[name].gap_texts(reading) for name in formula.columns}
        self._gap_codes = {
            name: set(pd.to_numeric(list(texts), errors="coerce").tolist())
            for name, texts in self._gaps.items()
        }

    def decide(self, row: Mapping[Any, Any], strict: bool) -> Decision:
        formula, (x, unseen) = self.formula, self._typed(row)
        if strict and unseen:
            raise InputError(
                f"Column {unseen[0]!r} has a gap or level that did not occur in training. With "
                "`unseen='average'` it is scored all the same."
            )
        parts = {name: rule.at(x[name]) for name, rule in formula.parts.items()}
        total = formula.base + sum(parts.values())
        factors = [rule.at(x[rule.column]) for rule in formula.factors]
        for (first, second), part, products in formula.pairs:
            if first not in unseen and second not in unseen:
                for weight, a, b in products:
                    part += weight * factors[a] * factors[b]
                total += part
                parts[first] += part / 2
                parts[second] += part / 2
        if (points := formula.points) is None:
            return Decision(total, self.labels[total > 0], unseen=unseen)
        score = (total - points.cut_off) / points.factor + 0.0
        worst = sorted(parts, key=parts.__getitem__)[: points.reasons]
        reasons = tuple(name for name in worst if parts[name] < -points.least_loss)
        explanations = tuple(
            points.explanations[name][round(points.cases[name].at(x[name]))]
            for name in reasons * (score > 0)
        )
        chance = 1 / (1 + exp(min(-score - points.log_odds_at_cut_off, MOST_LOG_ODDS)))
        grade = next((g for g, least in points.grades if least is None or total >= least), None)
        return Decision(
            score, self.labels[score > 0], total, chance, grade, reasons, explanations, unseen
        )

    def _typed(self, row: Mapping[Any, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Each number, or None for a gap, and each level's position. Then the unseen columns."""
        found: dict[str, Any] = {}
        others = []
        for name, column in self.formula.columns.items():
            cell = row.get(name, _ABSENT)
            gap = cell is None or (type(cell) in _NUMBERS and cell != cell)
            if isinstance(column, Category):
                if gap or (type(cell) in _LEVELS and not self._gaps[name]):
                    found[name] = column.position("" if gap else str(cell))
                    continue
            elif gap or (type(cell) in _NUMBERS and column.kind == "number" and isfinite(cell)):
                found[name] = None if gap or cell in self._gap_codes[name] else float(cell)
                continue
            others.append(name)
        if others:
            found |= self._read(row, others)
        columns = self.formula.columns.items()
        return found, tuple(name for name, column in columns if _is_unseen(column, found[name]))

    def _read(self, row: Mapping[Any, Any], names: list[str]) -> dict[str, Any]:
        whole = any(name not in row for name in names)  # the reader finds names however spelled
        cells = {str(name): [cell] for name, cell in row.items() if whole or name in names}
        if nested := [name for name in names if not pd.api.types.is_scalar(row.get(name))]:
            raise InputError(f"Column {nested[0]!r} holds {row[nested[0]]!r}, and no single value.")
        table = Table(pd.DataFrame(cells), self.reading or ReadOptions())
        found: dict[str, Any] = {}
        for name, typed in self.encoder.read(table, names).items():
            if isinstance(column := self.formula.columns[name], Category):
                found[name] = int(column.positions(typed)[0])
            else:
                found[name] = None if np.isnan(value := as_floats(typed).item()) else value
        return found


def _is_unseen(column: Any, value: Any) -> bool:
    return value == -1 if isinstance(column, Category) else value is None and not column.flagged
