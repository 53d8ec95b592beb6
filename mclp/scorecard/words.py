"""A card's constraints, and the modeller's hand, in plain words."""

from collections.abc import Iterator
from typing import Any

from mclp.scorecard.spec import ColumnSpec
from mclp.scorecard.table import show
from mclp_formulations import CoefBounds, GroupGap, MaxFeatures, Monotone, Ordered
from mclp_formulations.assemble import constraint_names


def in_words(model: Any) -> list[str]:
    """A sentence for each thing that a card which was just fitted had to keep to."""
    found = [_of_rule(rule) for rule in model._rules]
    if model.least_share:
        found.append(f"Each bin or level holds at least {_percent(model.least_share)} of the rows.")
    for name, spec in model._specs.items():
        found += () if spec.ignore else _of_column(name, spec, model.least_share)
    return found


def _of_rule(rule: Any) -> str:
    match rule:
        case Monotone(column, risk):
            return f"Risk never {'falls' if risk == 'rises' else 'rises'} as {column!r} grows."
        case Ordered(column, levels):
            return f"In {column!r}, risk never falls along {', '.join(map(str, levels))}."
        case CoefBounds(column, 0, 0):
            return f"{column!r} earns no points."
        case CoefBounds(column, lower, upper):
            sides = {"at least": lower, "at most": upper}
            limits = " and ".join(f"{side} {at:g}" for side, at in sides.items() if at is not None)
            return f"One more unit of {column!r} lowers the log-odds of risk by {limits}."
        case GroupGap(column, limit):
            return f"The groups in {column!r} differ by at most {limit:g} in mean log-odds."
        case MaxFeatures(k):
            return f"At most {k} columns are used."
    return f"The modeller's own constraint {constraint_names([rule])[0]} holds."


def _of_column(name: str, spec: ColumnSpec, least_share: float | None) -> Iterator[str]:
    if spec.special:
        codes = ", ".join(map(show, spec.special))
        yield f"In {name!r}, these are codes with points of their own: {codes}."
    if spec.knots:
        yield f"The modeller chose the {len(set(spec.knots))} knots or edges of {name!r}."
    if spec.least_share and spec.least_share != least_share:
        share = _percent(spec.least_share)
        yield f"Each bin or level of {name!r} holds at least {share} of the rows."
    for group in spec.merge:
        yield f"In {name!r}, these count as one: {', '.join(group)}."
    for value, points in spec.points.items():
        yield f"In {name!r}, {value} is fixed at {points:g} points."


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
