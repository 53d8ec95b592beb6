"""The plot of what each cut-off would approve."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mclp.reports import style
from mclp.reports.card_tables import points_text

_TAIL = 0.005  # of the rows, at either end


def plot_cutoffs(model: Any, table: pd.DataFrame | None = None, ax: Axes | None = None) -> Axes:
    """Approval rate, bad rate and any profit against points, from a card's ``cutoff_table``."""
    table, card = model.cutoff_table() if table is None else table, model.card_
    within = table[table.approval_rate.between(_TAIL, 1 - _TAIL)]
    table, ax = within if len(within) > 1 else table, style.axes(ax, (9, 3.9))
    ax.plot(table.points, table.approval_rate, color=style.NEGATIVE, label="Approved")
    ax.plot(table.points, table.bad_rate, color=style.POSITIVE, label="Bad rate of the approved")
    cut_off = f"Cut-off, {points_text(card, card.least_approved)}"
    ax.axvline(card.least_approved, color=style.GUIDE, linestyle="--", label=cut_off)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylim(0, 1)
    if "expected_profit" in table:
        twin, colour = ax.twinx(), style.COLOURS[2]
        for kind, dashes in (("expected", "-"), ("observed", ":")):
            twin.plot(table.points, table[f"{kind}_profit"], dashes, color=colour)
            ax.plot([], [], dashes, color=colour, label=f"Profit, {kind}")
        twin.set_ylabel("Profit for each applicant", color=colour)
        twin.tick_params(color=style.GUIDE, labelsize=9)
        twin.spines[["top", "left", "bottom"]].set_visible(False)
    legend: Any = style.finish(ax, "Cut-offs", "Least points approved", "", "center left").legend_
    legend.set_bbox_to_anchor((1.18 if "expected_profit" in table else 1.02, 0.5))
    return ax
