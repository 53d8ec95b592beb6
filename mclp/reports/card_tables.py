"""A scorecard's tables and sentences, for its page and for the terminal."""

from typing import Any

import numpy as np
import pandas as pd

from mclp.reports.tables import cell, class_name, count
from mclp.scorecard.card import Card
from mclp.scorecard.table import show

HELD_OUT = "the held-out rows"
_MOST_IDLE = 100
_LEVELS_WIDTH = 70  # characters in one line of print
_CUT_OFFS = 19  # lines, at even steps of approval


def own_label(model: Any) -> str:
    return class_name(model.positive_, model.development_ and model.development_.target)


def points_text(card: Card, points: Any) -> str:
    return f"{points:z,.0f}" if card.whole and not points % 1 else f"{points:z,.1f}"


def scale_line(card: Card, positive: str) -> str:
    scale = card.scale
    return (
        f"{scale.base_points:g} points are odds of {scale.base_odds:g} to 1 against {positive}, "
        f"and {scale.points_to_double:g} more double them."
    )


def reading_line(card: Card) -> str:
    if card.whole:
        return "Add the base and one line of each column"
    return "A number's points run straight between its listed values, and flat beyond them"


def readable(table: pd.DataFrame, card: Card) -> pd.DataFrame:
    """A points table as text, with no column that earns nothing."""
    table = table[~table.column.isin([part.name for part in card.characteristics if part.is_flat])]
    values = list(map(_value, table.value, table.levels, strict=True))
    shown = {
        "Column": table.column,
        "Value": values,
        "Points": [points_text(card, p) for p in table.points],
    }
    if not card.whole:
        shown["Rows counted"] = table.rows.where(table.rows != table.value.map(show), "")
    if card.rows is not None:
        shown["Count"] = table["count"].map(count)
    shown["Share"] = [cell(share, ".1%") for share in table.share]
    shown["Bad rate"] = [cell(rate, ".1%") for rate in table.rate]
    return pd.DataFrame(shown)


def _value(value: Any, levels: tuple[str, ...]) -> str:
    fitting = max(int(np.searchsorted(np.cumsum([len(x) + 2 for x in levels]), _LEVELS_WIDTH)), 3)
    if len(levels) <= fitting:
        return show(value)
    return f"{', '.join(levels[:fitting])} and {len(levels) - fitting:,} more"


def without_points(card: Card) -> str:
    used = set(card.used)
    idle = [part.name for part in card.characteristics if part.name not in used]
    more = f" and {len(idle) - _MOST_IDLE:,} more" * (len(idle) > _MOST_IDLE)
    return f"These earn no points: {', '.join(idle[:_MOST_IDLE])}{more}." * bool(idle)


def grades_line(card: Card) -> str:
    spans = (
        name if least is None else f"{name} from {least:g} points" for name, least in card.grades
    )
    return f"The grades are {', '.join(spans)}." * bool(card.grades)


def at_cut_off(table: pd.DataFrame, card: Card) -> Any:
    """The label of the line that approves what the card's own cut-off does, if any does."""
    approved = table.index[table.points >= card.cut_off - 1e-9]
    return approved[0] if len(approved) else None


def readable_cutoffs(table: pd.DataFrame, card: Card) -> pd.DataFrame:
    """A few lines at even steps of approval, and that of the card's own cut-off."""
    steps = np.linspace(1, 0, _CUT_OFFS + 2)[:-1]
    own = at_cut_off(table, card)
    lines = {(table.approval_rate - rate).abs().idxmin() for rate in steps} | ({own} - {None})
    formats = {
        "points": ("Cut-off", "g"),
        "approval_rate": ("Approved", ".1%"),
        "bad_rate": ("Bad rate", ".2%"),
        "bads_declined": ("Bads declined", ".1%"),
        "chance": ("Chance at cut-off", ".1%"),
        "expected_profit": ("Expected profit", ",.4g"),
        "observed_profit": ("Observed profit", ",.4g"),
    }
    few = table.loc[sorted(lines)]
    shown = {formats[name][0]: [cell(x, formats[name][1]) for x in few[name]] for name in few}
    return pd.DataFrame(shown | {"": np.where(few.index == own, "in use", "")})


def cutoff_line(table: pd.DataFrame, card: Card, whose: str) -> str:
    start = f"The cut-off is {points_text(card, card.least_approved)} points."
    if (own := at_cut_off(table, card)) is None:
        return f"{start} It approves none of {whose}."
    line = table.loc[own]
    share, rate = f"{line.approval_rate:.1%}", f"{line.bad_rate:.2%}"
    return f"{start} It approves {share} of {whose}, with a bad rate of {rate}."
