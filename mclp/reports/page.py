"""One self-contained HTML page: a verdict, then sections of text, tables and plots."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from itertools import groupby
from typing import Any

import matplotlib
import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib.axes import Axes

from mclp.files.atomic import StrPath, atomic_write
from mclp.reports.tables import as_text, is_numeric

_SHORT_TABLE = 30  # rows, which are not split in print


class Page:
    """Add blocks in reading order, then ``write``. Every string given stays text.

    The page has no script and loads nothing, so it can be mailed and read offline.
    """

    def __init__(self, title: str, verdict: str, subtitle: str = "") -> None:
        self._head = {"title": title, "verdict": verdict, "subtitle": subtitle}
        self._blocks: list[tuple[str, Any]] = []

    def tiles(self, figures: Mapping[str, str]) -> None:
        """A row of headline figures, by caption."""
        self._blocks.append(("tiles", figures))

    def section(self, heading: str, *paragraphs: str) -> None:
        self._blocks.append(("heading", heading))
        self.text(*paragraphs)

    def text(self, *paragraphs: str) -> None:
        self._blocks += [("text", paragraph) for paragraph in paragraphs]

    def items(self, lines: Iterable[str]) -> None:
        self._blocks.append(("items", list(lines)))

    def facts(self, facts: Mapping[str, str]) -> None:
        self._blocks.append(("facts", facts))

    def table(
        self,
        table: pd.DataFrame,
        formats: Mapping[str, str] | None = None,
        marked: Iterable[bool] | None = None,
        grouped: bool = False,
    ) -> None:
        """The columns of a table, not its index, with the ``marked`` rows tinted as a warning.

        ``formats`` gives format specifications by column, such as ``".1%"``. If ``grouped``,
        rows that share a first cell show it once, and stay on one printed page unless many.
        """
        cells = as_text(table, formats)
        marks = [False] * len(table) if marked is None else marked
        rows = list(zip(marks, cells.to_numpy().tolist(), strict=True))
        runs = groupby(rows, lambda row: grouped and row[1][0])
        block = {
            "columns": list(cells.columns),
            "numeric": [is_numeric(column) for _, column in cells.items()],
            "groups": [list(run) for _, run in runs],
            "grouped": grouped,
            "short": len(rows) <= _SHORT_TABLE,
        }
        self._blocks.append(("table", block))

    def plots(self, *plots: Axes) -> None:
        """The figures of these axes, two abreast. One alone may take the whole width."""
        self._blocks.append(("plots", [_svg(ax) for ax in plots]))

    def html(self) -> str:
        templates = Environment(
            loader=PackageLoader("mclp.reports", ""), autoescape=True, trim_blocks=True
        )
        return templates.get_template("page.html").render(
            self._head,
            blocks=_openings(self._blocks),
            short=_SHORT_TABLE,
            version=version("mclp-classifier"),
        )

    def write(self, path: StrPath) -> None:
        with atomic_write(path) as temporary:
            temporary.write_text(self.html(), encoding="utf-8")


def _openings(blocks: list[tuple[str, Any]]) -> list[tuple[bool, list[tuple[str, Any]]]]:
    """Runs of blocks. A heading's, which print keeps whole, has its text and one small block."""
    runs: list[tuple[bool, list[tuple[str, Any]]]] = []
    for kind, block in blocks:
        large = (kind == "table" and not block["short"]) or (kind == "plots" and len(block) > 2)
        is_open = bool(runs) and runs[-1][0] and runs[-1][1][-1][0] in ("heading", "text")
        if kind == "heading" or large or not is_open:
            runs.append((kind == "heading", []))
        runs[-1][1].append((kind, block))
    return runs


@contextmanager
def no_glyph_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _svg(ax: Axes) -> Markup:
    """Matplotlib escapes the text. The browser draws it, so a font missing here does no harm."""
    figure, buffer = ax.get_figure(root=True), io.StringIO()
    assert figure is not None
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mclp"}),
        no_glyph_warnings(),
    ):
        figure.savefig(buffer, format="svg", metadata=no_metadata, dpi=150)
    svg = buffer.getvalue()
    return Markup(svg[svg.index("<svg") :])
