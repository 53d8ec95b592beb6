"""Plots of a comparison and of a study."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes

from mclp.reports import style
from mclp.reports.plots import bin_edges, draw_boundary, draw_histogram, label
from mclp.reports.summaries import LEADING

if TYPE_CHECKING:
    from mclp.studies.comparison import Comparison
    from mclp.studies.zhu import Study


def plot_auc(comparison: "Comparison", ax: Axes | None = None) -> Axes:
    """Each model's mean test AUC, or rank correlation, with its 95% interval and every split's."""
    names, measure = list(comparison.pooled or comparison.confusions), comparison.measure
    ax = style.axes(ax, size=(10, 1.2 + 0.35 * len(names)))
    for row, name in enumerate(names):
        mean, low, high = comparison.table.loc[name].iloc[:3]
        colour = style.line_style(row)["color"]
        splits = comparison.runs[measure][comparison.runs.model == name]
        ax.plot(splits, np.full(len(splits), row), "|", color=style.GUIDE, markersize=12)
        ax.plot([low, high], [row, row], color=colour, linewidth=2.5)
        ax.plot(mean, row, "o", color=colour, markersize=8)
    ax.set_yticks(range(len(names)), [style.short(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    words, _ = LEADING[measure]
    return style.finish(ax, f"Test {words}: mean, 95% interval and single splits", words, "")


def plot_class_scores(
    study: "Study", which: Literal["minority", "majority"], ax: Axes | None = None
) -> Axes:
    """The paper's Figure 3 or 4: one class's training scores ``A X`` around the boundary.

    ``which`` is ``"minority"`` or ``"majority"``.
    """
    ax = style.axes(ax)
    # The published model throws a few rows very far out, and the picture is about the rest.
    low, high = np.quantile(np.concatenate(list(study.scores.values())), [0.002, 0.93])
    edges = bin_edges(min(low, study.boundary), max(high, study.boundary))
    scores, name = study.scores[which], getattr(study, which)
    left = f"{np.mean(scores < study.boundary):.0%} left of b"
    colour = style.POSITIVE if name == study.positive else style.NEGATIVE
    draw_histogram(ax, scores, edges, f"{len(scores):,} rows, {left}", colour)
    draw_boundary(ax, study.boundary, f"b = {study.boundary:.4g}")
    return style.finish(
        ax, f"The {which}: {label(name)}", "A X (the end bars hold the tails)", "Share of the class"
    )


def plot_accuracies(study: "Study", ax: Axes | None = None) -> Axes:
    """Each method's accuracy on the two classes, with the most training rows."""
    ax = style.axes(ax, size=(10, 3.2))
    rows = study.table.train_rows.max()
    table = study.table[study.table.train_rows == rows]
    places = np.arange(len(table))
    for which, shift in {"minority": -0.19, "majority": 0.19}.items():
        name = getattr(study, which)
        colour = style.POSITIVE if name == study.positive else style.NEGATIVE
        percent = 100 * table[f"{which}_accuracy"]
        bars = ax.bar(places + shift, percent, 0.36, color=colour, label=f"{which}: {label(name)}")
        ax.bar_label(bars, fmt="%.0f", fontsize=9)
    ax.set_xticks(places, table.method)
    ax.set(ylim=(0, 125), yticks=range(0, 101, 25))
    title = f"Test accuracy by class, with {rows:,} training rows"
    return style.finish(ax, title, "", "Accuracy (%)", "upper right")
