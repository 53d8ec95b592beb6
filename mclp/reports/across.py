"""The tables, the diagram and the page of a comparison over many data sets."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mclp.evaluation.delong import LEVEL
from mclp.reports import style
from mclp.reports.page import Page
from mclp.reports.paper import to_latex, write_figure, write_tables
from mclp.reports.tables import as_text, cell, p_value

if TYPE_CHECKING:
    from mclp.studies.across import Across

REPORT = "report.html"
_MARKS = {"collapsed": "†", "failed": "‡", "time limit": "§"}
_MEANINGS = {
    "†": "collapsed in a split, and is scored as it stands",
    "‡": "failed in a split, and is ranked last",
    "§": "stopped at the time limit in a split",
}
_SUMMARY_ROWS = 2


def verdict(result: "Across") -> str:
    (sets, models), best = result.table.shape, result.ranks.index[0]
    lead = (
        f"{best} has the best mean rank by {result.measure}, {result.ranks[best]:.2f} of {models}"
    )
    if result.friedman_p >= LEVEL:
        return (
            f"The models are not shown to differ over {sets} data sets (Friedman p "
            f"{p_value(result.friedman_p, '= ')}). {lead}, which may be chance."
        )
    own = result.pairs[result.pairs["first"] == best]
    level = ", ".join(own.second[(own.holm_p >= LEVEL) | (own.wins <= own.losses)])
    tested = f" (Friedman p {p_value(result.friedman_p, '= ')})" * bool(
        np.isfinite(result.friedman_p)
    )
    outcome = f"It is not shown to beat {level}" if level else "It beats every other model"
    method = "by Wilcoxon's test with Holm's correction"
    return f"{lead}, over {sets} data sets{tested}. {outcome}, {method}."


def main_table(result: "Across") -> pd.DataFrame:
    """As text, with each model's mean and mean rank. One that failed somewhere has no mean."""
    marks = result.status.map(lambda s: "".join(m for k, m in _MARKS.items() if s.startswith(k)))
    cells = result.table.map(lambda value: cell(value, ".3f")) + marks
    means = [cell(mean, ".3f") for mean in result.table.mean(skipna=False)]
    rows = [*cells.to_numpy(), means, [f"{result.ranks[name]:.2f}" for name in cells]]
    names = [*cells.index, "Mean", "Mean rank"]
    corner = "Data" + " " * ("Data" in cells)
    return pd.DataFrame(rows, pd.Index(names, name=corner), list(cells)).reset_index()


def pairs_table(result: "Across") -> pd.DataFrame:
    pairs = result.pairs
    shown = {"Model": pairs["first"], "Against": pairs.second}
    shown |= {name.capitalize(): pairs[name] for name in ("wins", "ties", "losses")}
    shown |= {"Wilcoxon p": pairs.p_value.map(p_value), "Holm p": pairs.holm_p.map(p_value)}
    return as_text(pd.DataFrame(shown))


def notes(result: "Across") -> list[str]:
    used = {mark for word, mark in _MARKS.items() if (result.runs.status == word).any()}
    failed = result.runs[result.runs.status == "failed"].drop_duplicates(["data", "model"])
    return [f"{mark} It {_MEANINGS[mark]}." for mark in _MEANINGS if mark in used] + [
        f"{run.model} on {run.data}: {run.note}" for run in failed.itertuples()
    ]


def plot_ranks(result: "Across", ax: Axes | None = None) -> Axes:
    """Demšar's diagram. A bar joins the models that are within the critical difference."""
    ranks, reach, count = result.ranks, result.critical_difference, len(result.ranks)
    ends = np.searchsorted(ranks, ranks + reach) - 1
    bars = [(k, end) for k, end in enumerate(ends) if end > k and (not k or end > ends[k - 1])]
    half, top = -(-count // 2), 0.5 * len(bars) + 1
    ax = style.axes(ax, (7, 1.1 + 0.22 * (top + half)))
    room = 0.03 * count
    for k, (name, rank) in enumerate(ranks.items()):
        left = k < half
        depth, edge = top + (k if left else count - 1 - k), 1 - room if left else count + room
        ax.plot(
            [rank, rank, edge], [0, depth, depth], color=style.GUIDE, linewidth=1, clip_on=False
        )
        text = f"\N{NO-BREAK SPACE}{style.short(name, 28)} ({rank:.2f})\N{NO-BREAK SPACE}"
        ax.text(edge, depth, text, ha="right" if left else "left", va="center", size=9)
    for level, (first, last) in enumerate(bars, 1):
        span = [ranks.iloc[first] - room / 4, ranks.iloc[last] + room / 4]
        ax.plot(span, [0.5 * level] * 2, color="black", linewidth=3, clip_on=False)
    style.finish(ax, "", f"Mean rank; the critical difference is {reach:.2f}", "")
    ax.set(xlim=(1, count), ylim=(top + half - 0.5, 0), xticks=range(1, count + 1), yticks=[])
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.grid(False)
    return ax


def across_page(result: "Across", subject: str, remarks: Sequence[str]) -> Page:
    splits = result.runs.groupby("data").split.nunique().max()
    about = f"The mean test {result.measure} over {splits} splits of each data set."
    page = Page(f"Models over many data sets{subject}", verdict(result), about)
    page.table(main_table(result))
    page.text(*notes(result), *remarks)
    page.section(
        "Ranks", "A bar joins the models that Nemenyi's test does not tell apart, at the 5% level."
    )
    page.plots(plot_ranks(result))
    page.section("Each two models", "Holm's p allows for all of these pairs together.")
    page.table(pairs_table(result))
    if len(chosen := result.chosen):
        page.section("What the searches chose", "The value in each training part, in order.")
        values = chosen.melt(["data", "model", "split"], var_name="parameter").dropna()
        listed = values.groupby(["data", "model", "parameter"], sort=False).value.agg(
            lambda own: ", ".join(map(cell, own))
        )
        page.table(listed.reset_index().rename(columns=str.capitalize), grouped=True)
    return page


def write_across(result: "Across", folder: Path, subject: str) -> None:
    shown = main_table(result)
    best = result.scores.eq(result.scores.max(axis=1), axis=0).to_numpy()
    bold = pd.DataFrame(np.pad(best, ((0, _SUMMARY_ROWS), (1, 0))))
    values = result.table.rename_axis(shown.columns[0]).reset_index()
    write_tables(folder / "table", values, to_latex(shown, bold, _SUMMARY_ROWS))
    write_tables(folder / "ranks", result.ranks.reset_index())
    write_tables(folder / "pairs", result.pairs, to_latex(pairs_table(result)))
    write_tables(folder / "runs", result.runs.drop(columns="chosen", errors="ignore"))
    write_tables(folder / "chosen", result.chosen)
    write_figure(folder / "ranks.pdf", plot_ranks(result))
    across_page(result, subject and f": {subject}", ()).write(folder / REPORT)
