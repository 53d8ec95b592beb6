"""A validation's plots, and its page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mclp.errors import InputError
from mclp.reports import plots, style
from mclp.reports.page import Page
from mclp.reports.validation_tables import rows_line, sections
from mclp.validation.findings import PSI

if TYPE_CHECKING:
    from mclp.validation.result import Validation

_MOST_BARS = 12


def plot_bands(result: "Validation", ax: Axes | None = None) -> Axes:
    if result.calibration is None:
        raise InputError("Calibration needs a scorecard, and rows with labels.")
    return plots.draw_calibration(result.bands.dropna(subset="observed"), ax)


def plot_stability(result: "Validation", ax: Axes | None = None) -> Axes:
    if np.isnan(result.psi):
        raise InputError("The model keeps no distributions of its training rows.")
    ax, csi = style.axes(ax), result.csi.nlargest(_MOST_BARS)[::-1]
    indices = np.append(csi, result.psi)
    ax.barh(
        range(len(indices)),
        indices,
        0.6,
        color=np.where(indices > PSI[1], style.POSITIVE, style.NEGATIVE),
    )
    ax.set_yticks(
        range(len(indices)), [*(style.short(name, 24) for name in csi.index), "(the score)"]
    )
    for shift in PSI:
        ax.axvline(shift, color=style.GUIDE, linewidth=0.8, linestyle="--")
    return style.finish(ax, "Stability", "PSI or CSI", "")


def validation_page(result: "Validation", subject: str, remarks: Sequence[str]) -> Page:
    page = Page(f"Validation{subject}", result.verdict, rows_line(result))
    tiles = {"Status": result.status.capitalize(), "Approved": f"{result.approval_rate:.1%}"}
    figures = {"PSI": result.psi, "Gini": result.gini, "KS": result.ks}
    page.tiles(tiles | {name: f"{x:.3f}" for name, x in figures.items() if np.isfinite(x)})
    page.text(*result.notes, *remarks)
    if result.findings:
        page.section("Findings")
        listed = pd.DataFrame(result.findings, columns=["Status", "Finding"])
        page.table(listed[["Finding", "Status"]], marked=listed.Status == "fail")
    drawn = [plot_stability(result)] if np.isfinite(result.psi) else []
    page.plots(*drawn, *[plot_bands(result)] if result.calibration else [])
    for heading, text, table in sections(result):
        page.section(heading, text)
        page.table(table, marked=table["Status"] == "fail" if "Status" in table else None)
    return page
