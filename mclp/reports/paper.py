"""Tables and figures that go into a paper as they are."""

from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.axes import Axes

from mclp.files.atomic import atomic_write
from mclp.files.writing import write_table
from mclp.reports.page import no_glyph_warnings
from mclp.reports.tables import is_numeric

_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "|": "textbar"}
_WORDS |= {
    "<": "textless",
    ">": "textgreater",
    "–": "textendash",
    "†": "dag",
    "‡": "ddag",
    "§": "S",
}
_LATEX = str.maketrans(
    {sign: f"\\{word}{{}}" for sign, word in _WORDS.items()}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # At the start of a row these would belong to the rule or the line break before it.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def to_latex(shown: pd.DataFrame, bold: pd.DataFrame | None = None, summary: int = 0) -> str:
    """A table of text as a ``tabular`` for booktabs. A rule sets off the last ``summary`` rows."""
    cells = shown.map(lambda text: str(text).translate(_LATEX)).to_numpy(object)
    if bold is not None:
        cells[bold.to_numpy()] = [f"\\textbf{{{cell}}}" for cell in cells[bold.to_numpy()]]
    head, *rows = (
        " & ".join(row) + r" \\" for row in [[str(n).translate(_LATEX) for n in shown], *cells]
    )
    if summary:
        rows.insert(-summary, r"\midrule")
    sides = "".join(
        "r" if k and is_numeric(own) else "l" for k, (_, own) in enumerate(shown.items())
    )
    lines = [
        f"\\begin{{tabular}}{{{sides}}}",
        r"\toprule",
        head,
        r"\midrule",
        *rows,
        r"\bottomrule",
    ]
    return "\n".join([*lines, r"\end{tabular}", ""])


def write_tables(stem: Path, values: pd.DataFrame, latex: str | None = None) -> None:
    """The ``values`` with all their digits as CSV, and the table for print."""
    write_table(values, f"{stem}.csv")
    if latex is not None:
        with atomic_write(f"{stem}.tex") as draft:
            draft.write_text(latex, "utf-8")


def write_figure(path: Path, ax: Axes) -> None:
    """In the format of the suffix. A PDF has TrueType fonts, as publishers refuse Type 3."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    with (
        atomic_write(path) as draft,
        matplotlib.rc_context({"pdf.fonttype": 42}),
        no_glyph_warnings(),
    ):
        figure.savefig(draft, dpi=150)
