"""A declined row's reasons in words, which tell a low value from a high or a missing one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.encoding.columns import ALL_DIGITS, Category, Column, Number, spans
from mclp.encoding.handling import MISSING
from mclp.errors import InputError
from mclp.estimators.formula import Explanation
from mclp.scorecard.card import Bins, Card, Characteristic, Curve, Wording
from mclp.scorecard.ramps import Floats, by_column
from mclp.scorecard.table import OTHER, values_apart

if TYPE_CHECKING:
    from mclp.scorecard.spec import ColumnSpec

ANY, LOW, HIGH = "(any)", "(low)", "(high)"
_MOST_LEVELS = 3


class Cases(NamedTuple):
    """A column's ``explanations``, and a part whose value for each row is the number of its own."""

    part: Characteristic
    explanations: list[Explanation]


def cases(card: Card, columns: Sequence[Column]) -> dict[str, Cases]:
    """For each column that can be a reason."""
    by_name, used, labels = {c.name: c for c in columns}, set(card.used), dict(card.labels)
    worded = {(w.column, w.case): w for w in card.wordings}
    found = {}
    for part in (part for part in card.characteristics if part.name in used):
        column: Any = by_name[name := part.name]
        curves, said = (
            _of_levels(column) if isinstance(column, Category) else _of_number(part, column)
        )
        explanations = []
        for case, words in said:
            own = [worded[name, key] for key in (case, ANY) if (name, key) in worded]
            code, text = (
                next(filter(None, (getattr(w, k) for w in own)), "") for k in ("code", "text")
            )
            explanations.append(Explanation(code, text or f"{labels.get(name, name)} is {words}"))
        found[name] = Cases(Characteristic(name, 0.0, curves, len(said) - 1), explanations)
    return found


def explain(
    found: Mapping[str, Cases],
    columns: Sequence[Column],
    A: Any,
    reasons: pd.DataFrame,
    score: Floats,
) -> pd.DataFrame:
    """A code and a text for each reason of the rows with a score above 0."""
    A, places = by_column(A), spans(columns)
    every = [explanation for own in found.values() for explanation in own.explanations]
    numbers, start = np.full(reasons.shape, -1), 0
    for name, own in found.items():
        chosen = (reasons == name).to_numpy() & (score > 0)[:, None]
        if chosen.any():
            case = start + own.part.of(A, places[name].start).astype(np.intp)
            numbers[chosen] = case[chosen.nonzero()[0]]
        start += len(own.explanations)
    codes, texts = (pd.Categorical([one[k] or None for one in every]) for k in range(2))
    table = {}
    for rank, own_numbers in enumerate(numbers.T, 1):
        table[f"code_{rank}"] = codes.take(own_numbers, allow_fill=True)
        table[f"text_{rank}"] = texts.take(own_numbers, allow_fill=True)
    return pd.DataFrame(table)


def wordings(specs: "Mapping[str, ColumnSpec]", columns: Sequence[Column]) -> Iterator[Wording]:
    for column in (column for column in columns if column.name in specs and column.features):
        for key, reason in specs[column.name].reasons.items():
            yield Wording(column.name, _case(column, key), reason.code, reason.text)


def _case(column: Any, key: str) -> str:
    """A level's own name comes before the words that name a case."""
    from mclp.scorecard.hand import value_of

    is_level = isinstance(column, Category) and column.position(key) >= 0
    words = (ANY,) if isinstance(column, Category) else (ANY, LOW, HIGH)
    if not is_level and (word := f"({key.strip('()')})") in words:
        return word
    if isinstance(value := value_of(column, key), str):
        return value or MISSING
    if not (np.isnan(value) or value in column.codes):
        raise InputError(
            f"A reason of {column.name!r} is for low, high, missing, any or a special code, "
            f"and not for {key!r}."
        )
    return MISSING if np.isnan(value) else f"({column.show(value, ALL_DIGITS)})"


def _of_levels(column: Category) -> tuple[tuple[Curve, ...], list[tuple[str, str]]]:
    """The base is case 0, and what is unseen is the last."""
    said = []
    for level, members in zip(column.known, column.members, strict=True):
        names = [member or "missing" for member in members]
        more = [f"one of {len(names) - _MOST_LEVELS} others"] * (len(names) > _MOST_LEVELS)
        said.append((level or MISSING, " or ".join(names[:_MOST_LEVELS] + more)))
    unseen, count = (OTHER, "unusual"), len(column.levels)
    return tuple(map(_indicator, range(1, count + 1))), [
        [*said, unseen][count],
        *said[:count],
        unseen,
    ]


def _of_number(
    part: Characteristic, column: Number
) -> tuple[tuple[Any, ...], list[tuple[str, str]]]:
    """A value is low if it lies below those that earn most."""
    curve = part.curves[0]
    if isinstance(curve, Bins):
        best = int(np.argmin(curve.effects))
        pivot = curve.edges[max(best - 1, 0)] if curve.edges else column.fill
        side = Bins("", (pivot,), (float(best == 0), 1.0), (0, 0), (0, 0))
    else:
        pivot = column.fill if curve.is_flat else curve.knots[int(curve.at(curve.knots).argmin())]
        side = Bins("", (pivot,), (0.0, 1.0), (0, 0), (0, 0))
    low, high = ("too early", "too late") if column.kind == "date" else ("too low", "too high")
    said, curves = [(LOW, low), (HIGH, high)], [side]
    for label, value in values_apart(column).items():
        beyond = {"(below": said[0], "(above": said[1]}.get(label.split()[0])
        curves.append(_indicator(len(said) - side.at(value).item()))  # type: ignore[arg-type]
        said.append(beyond or (label, label.strip("()")))
    return tuple(curves), [*said, (MISSING, "missing")]


def _indicator(height: float) -> Curve:
    return Curve("", (0.0, 1.0), (float(height),), (0, 0), (0, 0), ())
