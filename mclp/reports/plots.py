"""Plots of an evaluation. The curves also take several, by name, to draw together.

Each function draws on ``ax``, or on a new figure, and returns the axes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from mclp.errors import InputError
from mclp.evaluation import Evaluation, OrdinalEvaluation
from mclp.evaluation.ranking import Floats
from mclp.reports import style
from mclp.reports.tables import class_name, count

Evaluations = Evaluation | Mapping[str, Evaluation]

# More points than a plot has pixels only make its file large.
_POINTS = 500
_ROW_POINTS, _ROW_LETTERS = 150, 110  # what fits across a wide plot: of type sizes, and of names
_DEPTH = "Depth: share of rows selected, highest scores first"


def plot_roc(evaluations: Evaluations, ax: Axes | None = None) -> Axes:
    """The true positive rate against the false positive rate."""
    ax = style.axes(ax)
    for name, result, line in _series(evaluations):
        tpr, fpr = result.ranking.tpr, result.ranking.fpr
        cuts = _thin(result)
        ax.plot(fpr[cuts], tpr[cuts], label=f"{name}AUC {result.auc:.3f}", **line)
    _guide(ax, 0, 1)
    _percent(ax, "xy")
    across = f"FPR: share of {label(result.negative)} selected"
    return style.finish(ax, "ROC curve", across, _caught(result), "lower right")


def plot_lorenz(evaluations: Evaluations, ax: Axes | None = None) -> Axes:
    """The gains curve: the share of the positive class found at each depth."""
    ax = style.axes(ax)
    for name, result, line in _series(evaluations):
        depth, tpr = result.ranking.depth, result.ranking.tpr
        cuts = _thin(result)
        ax.plot(depth[cuts], tpr[cuts], label=f"{name}Gini {result.gini:.3f}", **line)
    ax.plot([0, result.confusion.prior, 1], [0, 1, 1], ":", color=style.GUIDE, label="perfect")
    _guide(ax, 0, 1)
    _percent(ax, "xy")
    return style.finish(ax, "Lorenz (gains) curve", _DEPTH, _caught(result), "lower right")


def plot_lift(evaluations: Evaluations, ax: Axes | None = None) -> Axes:
    """Lift against depth, from 1%. Within tied scores it is that of a random pick among them."""
    ax = style.axes(ax)
    depth = np.linspace(0.01, 1, 199)
    for name, result, line in _series(evaluations):
        lift = np.interp(depth, result.ranking.depth, result.ranking.tpr) / depth
        ax.plot(depth, lift, label=f"{name}{result.deciles.lift[1]:.2f} at 10%", **line)
    _guide(ax, 1, 1)
    _percent(ax, "x")
    return style.finish(
        ax, "Lift curve", _DEPTH, f"Lift in the rate of {label(result.positive)}", "upper right"
    )


def plot_ks(evaluations: Evaluations, ax: Axes | None = None) -> Axes:
    """The gap between the two classes' shares at each depth. KS is the widest."""
    ax = style.axes(ax)
    for name, result, line in _series(evaluations):
        depth, gap = result.ranking.depth, result.ranking.tpr - result.ranking.fpr
        widest = np.abs(gap).argmax()
        cuts = np.union1d(_thin(result), widest)
        ax.plot(depth[cuts], gap[cuts], label=f"{name}KS {result.ks:.3f}", **line)
        ax.plot(depth[widest], gap[widest], "o", color=line["color"])
    _guide(ax, 0, 0)
    _percent(ax, "x")
    return style.finish(ax, "KS curve", _DEPTH, "TPR less FPR", "lower center")


def plot_scores(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Each class's scores around the threshold."""
    ax = style.axes(ax)
    ranking = evaluation.ranking
    tails = np.searchsorted(ranking.depth, [0.995, 0.005]) - 1
    edges = bin_edges(*ranking.scores[tails])
    for which, above, colour in (
        (evaluation.negative, ranking.fp, style.NEGATIVE),
        (evaluation.positive, ranking.tp, style.POSITIVE),
    ):
        draw_histogram(ax, ranking.scores, edges, label(which), colour, np.diff(above))
    if edges[0] <= evaluation.threshold <= edges[-1]:
        draw_boundary(ax, evaluation.threshold, f"threshold {evaluation.threshold:.4g}")
    return style.finish(
        ax, "Scores by class", "Score (the end bars hold the tails)", "Share of the class"
    )


def plot_confusion(evaluation: Evaluation | OrdinalEvaluation, ax: Axes | None = None) -> Axes:
    """The confusion matrix of two or of ordered classes, shaded by each actual class's share."""
    if isinstance(evaluation, Evaluation):
        matrix, classes = evaluation.confusion, (evaluation.positive, evaluation.negative)
        counts = np.array([[matrix.tp, matrix.fn], [matrix.fp, matrix.tn]])
        return draw_confusion(counts, classes, f"Confusion at threshold {matrix.threshold:.4g}", ax)
    if evaluation.confusion is None:
        raise InputError("A confusion matrix needs predictions. Give them to evaluate_ordinal.")
    return draw_confusion(evaluation.confusion.to_numpy(), evaluation.order, "Confusion", ax)


def draw_confusion(counts: Any, classes: Sequence[Any], title: str, ax: Axes | None = None) -> Axes:
    few = len(classes) == 2
    ax = style.axes(ax) if few else style.axes(ax, (10, 1.4 + 0.5 * len(classes)))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=2)
    size = min(12 if few else 10, _ROW_POINTS / len(classes))
    for (row, column), share in np.ndenumerate(shares):
        text = f"{count(counts.item(row, column))}\n{share:.1%}" * bool(few or share)
        colour = "white" if share > 0.55 else "black"
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=size)
    names, middles = list(map(label, classes)), np.arange(len(classes)) + 0.5
    ax.set_xticks(
        middles, names, rotation=90 * (len(classes) * max(map(len, names)) > _ROW_LETTERS)
    )
    ax.set_yticks(middles, names, rotation=90 * few, va="center")
    ax.invert_yaxis()
    style.finish(ax, title, "Predicted", "Actual")
    ax.grid(False)
    return ax


def label(which: object) -> str:
    """A class's name, to fit on an axis."""
    return style.short(which if isinstance(which, str) else class_name(which), 16)


def bin_edges(low: float, high: float) -> Floats:
    """Forty bins, which have some width even when every score is the same."""
    margin = max(abs(low), 1.0) / 2 if np.isclose(low, high, rtol=1e-9, atol=0) else 0.0
    return np.linspace(low - margin, high + margin, 41)


def draw_histogram(
    ax: Axes, scores: Floats, edges: Floats, name: str, colour: str, weight: Floats | None = None
) -> None:
    """One class's shares by bin, with scores beyond the ends counted in the end bins."""
    ends = edges[0], edges[-1]
    totals, _ = np.histogram(np.clip(scores, *ends), len(edges) - 1, ends, weights=weight)
    ax.stairs(totals / totals.sum(), edges, fill=True, alpha=0.55, color=colour, label=name)
    _percent(ax, "y")


def draw_boundary(ax: Axes, score: float, name: str) -> None:
    ax.axvline(score, color="black", linestyle="--", linewidth=1, label=name)


def _series(evaluations: Evaluations) -> Iterator[tuple[str, Evaluation, dict[str, Any]]]:
    """Each evaluation, with the start of its legend entry and its line style."""
    named = {"": evaluations} if isinstance(evaluations, Evaluation) else evaluations
    for number, (name, result) in enumerate(named.items()):
        yield f"{style.short(name)}: " if name else "", result, style.line_style(number)


def _thin(result: Evaluation) -> NDArray[np.intp]:
    """The cuts on both sides of evenly spaced steps along the ROC curve, so corners survive."""
    travelled = result.ranking.tpr + result.ranking.fpr
    after = np.searchsorted(travelled, np.linspace(0, 2, _POINTS))
    return np.union1d(after, np.maximum(after - 1, 0))


def _guide(ax: Axes, start: float, end: float) -> None:
    """The line of a score that knows nothing."""
    ax.plot([0, 1], [start, end], "--", color=style.GUIDE, linewidth=1, zorder=1)


def _percent(ax: Axes, which: str) -> None:
    for name in which:
        getattr(ax, f"{name}axis").set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _caught(result: Evaluation) -> str:
    return f"TPR: share of {label(result.positive)} selected"


def draw_calibration(bands: Any, ax: Axes | None = None) -> Axes:
    """The ``observed`` rate of each band against its ``predicted`` one."""
    ax, top = style.axes(ax), max(bands.predicted.max(), bands.observed.max())
    ax.plot([0, top], [0, top], linestyle="--", color=style.GUIDE)
    ax.plot(bands.predicted, bands.observed, marker="o", color=style.NEGATIVE)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return style.finish(ax, "Calibration", "Predicted", "Observed")
