"""A scorecard's plots: each column's points, and each pair's."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mclp.errors import InputError
from mclp.reports import style
from mclp.reports.tables import cell
from mclp.scorecard.card import Bins, Curve
from mclp.scorecard.table import OTHER
from mclp_formulations.features import suggest

_EXTREMES = 7  # lines at either end of a column with many
_BACKDROP, _STRIP = "#d5dbe1", "#f3f5f7"
_SIZE = 5.2, 3.2
_APART_WIDTH = 0.14  # of the curve's, for each value that stands apart
_FEW_ROWS = 10  # whose rate would only stretch the axis


def plot_points(model: Any, column: str, ax: Axes | None = None) -> Axes:
    """A scorecard's points for one column, with the observed bad rate of its training rows."""
    names = [part.name for part in model.card_.characteristics]
    if column not in names:
        raise InputError(f"The scorecard has no column {column!r}. {suggest(column, names)}")
    table = model.points_table_.iloc[1:]
    return draw_points(model, column, table[table.column == column], ax)


def plot_pair(model: Any, first: str, second: str, ax: Axes | None = None) -> Axes:
    """A heat map of a scorecard's further points for a pair of columns."""
    tables = model.pair_tables_
    if (first, second) in tables:
        return draw_pair(tables[first, second], ax)
    if (second, first) in tables:
        return draw_pair(tables[second, first].T, ax)
    known = suggest(f"{first} × {second}", (pair.name for pair in model.card_.pairs))
    raise InputError(
        f"The scorecard has no pair of {first!r} and {second!r}. {known * bool(tables)}"
    )


def draw_pair(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax, points = style.axes(ax), table.to_numpy()
    most = np.abs(points).max() or 1
    ax.pcolormesh(points, cmap="RdBu", vmin=-most, vmax=most, edgecolors="white", linewidth=1)
    for (row, place), value in np.ndenumerate(points):
        colour = "white" if abs(value) > 0.6 * most else "black"
        text = f"{value:z.{int(most < 10)}f}"
        ax.text(place + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    for axis, labels in ((ax.xaxis, table.columns), (ax.yaxis, table.index)):
        texts = [f"{x:,.6g}" if isinstance(x, float) else style.short(x, 18) for x in labels]
        axis.set_ticks(np.arange(len(labels)) + 0.5, texts)
    ax.tick_params("x", labelrotation=45 * (len(table.columns) > 3))
    down, across = style.short(table.index.name), style.short(table.columns.name)
    style.finish(ax, style.short(f"{down} × {across}", 44), across, down)
    ax.grid(False)
    return ax


def draw_points(model: Any, name: str, lines: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """``lines`` are the column's own in the points table."""
    card, ax = model.card_, style.axes(ax, _SIZE)
    curve = next(part for part in card.characteristics if part.name == name).curves[0]
    column = next(column for column in model.encoder_.columns_ if column.name == name)
    title = style.short(dict(card.labels).get(name, name), 44)
    if column.kind == "category":
        return _draw_levels(title, lines[lines.value != OTHER], ax)
    usual, apart = lines.iloc[: len(curve.shares)], lines.iloc[len(curve.shares) :]
    apart = apart[(apart.share > 0) | (apart.points != 0)]
    x, step, ticks = (
        _draw_bins(ax, curve, usual, column)
        if isinstance(curve, Bins)
        else _draw_curve(ax, curve, usual, column)
    )
    further = x[-1] + step * (np.arange(len(apart)) + 1.2)
    if len(apart):
        ax.axvspan(further[0] - step / 2, further[-1] + step / 2, color=_STRIP, zorder=0.5)
        ax.bar(further, apart.points, step / 2, color=style.NEGATIVE)
        ax.set_xlim(right=further[-1] + step / 2)
    labels = [*ticks.values(), *(style.short(value.strip("()"), 14) for value in apart.value)]
    slanted = sum(map(len, labels)) > 36 or len(apart) > 1
    slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks([*ticks, *further], labels, **slant)
    ax.axhline(0, color=style.GUIDE, linewidth=0.8)
    rates = lines.rate.mask(lines["count"] < _FEW_ROWS)
    observed = getattr(curve, "observed", ()) or zip(x, rates[usual.index], strict=True)
    _draw_rates(ax, pd.Series(dict([*observed, *zip(further, rates[apart.index], strict=True)])))
    style.finish(ax, title, "", "Points")
    ax.yaxis.label.set_color(style.NEGATIVE)
    ax.grid(False, axis="x")
    return ax


def _draw_curve(
    ax: Axes, curve: Curve, lines: pd.DataFrame, column: Any
) -> tuple[Any, float, dict[float, str]]:
    """Each line's place, the room for a value that stands apart, and the ticks."""
    x, histogram = np.array(curve.knots), np.array(curve.histogram)
    ax.plot(x, lines.points, marker="o", markersize=3.5, color=style.NEGATIVE)
    edges, heights = (
        np.linspace(x[0], x[-1], len(histogram) + 1),
        histogram / (histogram.max() or 1),
    )
    at_foot = ax.get_xaxis_transform()
    ax.stairs(0.3 * heights, edges, fill=True, color=_BACKDROP, transform=at_foot, zorder=0.6)
    ticks = MaxNLocator(5, integer=not (x % 1).any()).tick_values(x[0], x[-1])
    inside = ticks[(x[0] <= ticks) & (ticks <= x[-1])]
    return x, _APART_WIDTH * (np.ptp(x) or 1), {at: _tick(at, column) for at in inside}


def _draw_bins(
    ax: Axes, bins: Bins, lines: pd.DataFrame, column: Any
) -> tuple[Any, float, dict[float, str]]:
    """Likewise. The bins are equally wide, with their edges between them."""
    ax.bar(x := np.arange(len(lines)), lines.points, 0.92, color=style.NEGATIVE)
    return (
        x,
        max(_APART_WIDTH * len(x), 1),
        {k + 0.5: _tick(at, column) for k, at in enumerate(bins.edges)},
    )


def _tick(value: float, column: Any) -> str:
    return column.show(value) if column.kind == "date" else f"{value + 0.0:,.9g}"


def _draw_rates(ax: Axes, rates: pd.Series) -> None:
    """On an axis of their own, which runs downwards, so that they follow the points."""
    twin = ax.twinx()
    twin.plot(
        rates, "D", color=style.POSITIVE, markersize=5, markeredgecolor="white", clip_on=False
    )
    twin.set_ylim(min(1.15 * (np.nan_to_num(rates.max()) or 1), 1), 0)
    twin.yaxis.set_major_formatter(PercentFormatter(1))
    twin.set_ylabel("Observed bad rate", color=style.POSITIVE)
    twin.tick_params(color=style.GUIDE, labelsize=9)
    twin.spines[["top", "left", "bottom"]].set_visible(False)
    twin.spines["right"].set_color(style.GUIDE)


def _draw_levels(title: str, lines: pd.DataFrame, ax: Axes) -> Axes:
    shown, some = lines.sort_values("points"), ""
    if len(shown) > 2 * _EXTREMES:
        shown = pd.concat([shown[:_EXTREMES], shown[-_EXTREMES:]])
        some = f": the {_EXTREMES} most and fewest of {len(lines):,}"
        ax.axhline(_EXTREMES - 0.5, color=style.GUIDE, linewidth=0.8, linestyle=":")
    ax.barh(range(len(shown)), shown.points, color=style.NEGATIVE, height=0.6)
    names = (
        f"{len(own):,} levels" if len(own) > 3 else style.short(", ".join(own), 24)
        for own in shown.levels
    )
    ax.set_yticks(range(len(shown)), list(names))
    ax.axvline(0, color=style.GUIDE, linewidth=0.8)
    rates = ax.secondary_yaxis("right")
    rates.set_yticks(range(len(shown)), [cell(rate, ".1%") for rate in shown.rate], size=9)
    rates.set_ylabel("Observed bad rate", color=style.POSITIVE)
    rates.tick_params(length=0)
    rates.spines["right"].set_visible(False)
    return style.finish(ax, title, f"Points{some}", "")
