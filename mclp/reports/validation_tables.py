"""The tables of a validation and of a screening, for a page and for the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.evaluation.delong import LEVEL
from mclp.reports.tables import cell, class_name, count, p_value, span
from mclp.validation.findings import PSI

if TYPE_CHECKING:
    from mclp.validation.result import Validation

_MOST_COLUMNS = 25
# The heading and the format of each column that is shown.
_SHOWN: dict[str, tuple[str, Any]] = {
    "rows": ("Rows", count),
    "share": ("Share", ".1%"),
    "development_share": ("At development", ".1%"),
    "approval_rate": ("Approved", ".1%"),
    "adverse_impact_ratio": ("Impact ratio", ".2f"),
    "psi": ("PSI", ".3f"),
    "csi": ("CSI", ".3f"),
    "period": ("In", None),
    "gini": ("Gini", ".3f"),
    "interval": ("95% interval", None),
    "ks": ("KS", ".3f"),
    "positives": ("Bads", count),
    "observed": ("Bad rate", ".2%"),
    "bad_rate": ("Bad rate", ".2%"),
    "predicted": ("Predicted", ".2%"),
    "jeffreys_p": ("Jeffreys p", p_value),
    "false_positive_rate": ("Goods declined", ".1%"),
    "false_negative_rate": ("Bads approved", ".1%"),
    "status": ("Status", None),
    "kind": ("Kind", None),
    "information_value": ("IV", ".3f"),
    "auc": ("AUC", ".3f"),
    "gaps": ("Gaps", ".1%"),
    "special": ("Suspected codes", lambda codes: ", ".join(f"{code:.15g}" for code in codes)),
    "correlate": ("Closest to", None),
    "correlation": ("r", ".2f"),
    "note": ("Note", None),
}


class Section(NamedTuple):
    heading: str
    text: str
    table: pd.DataFrame


def as_shown(table: pd.DataFrame, first: str) -> pd.DataFrame:
    """The index under the heading ``first``, and then the columns that have a format, as text."""
    shown = {first: list(map(str, table.index))}
    for name in (name for name in table if name in _SHOWN):
        heading, spec = _SHOWN[name]
        heading += " " * (heading == first)
        shown[heading] = [spec(x) if callable(spec) else cell(x, spec) for x in table[name]]
    return pd.DataFrame(shown)


def rows_line(result: "Validation") -> str:
    some = {0: "none", result.rows: "all"}.get(result.labelled, f"{result.labelled:,}")
    positive = class_name(
        result.positive, result.development.target if result.development else None
    )
    return (
        f"{result.rows:,} rows, {some} with a label. The model approves "
        f"{result.approval_rate:.1%}, and predicts {positive} for the others."
    )


def sections(result: "Validation") -> Iterator[Section]:
    if result.evaluation:
        yield _ranking(result)
    yield _bands(result)
    if len(result.csi):
        csi = result.csi.sort_values(ascending=False)
        some = f" These are the {_MOST_COLUMNS} highest." * (len(csi) > _MOST_COLUMNS)
        text = f"Under {PSI[0]} is steady, and over {PSI[1]} a shift.{some}"
        yield Section(
            "Stability of the columns", text, as_shown(csi[:_MOST_COLUMNS].to_frame(), "Column")
        )
    if (segments := result.segments) is not None:
        if "gini" in segments:
            ends = segments.reindex(columns=["gini_low", "gini_high"])
            segments = segments.copy()
            intervals = list(map(span, ends.gini_low, ends.gini_high, strict=True))
            segments.insert(segments.columns.get_loc("gini") + 1, "interval", intervals)
        name = str(segments.index.name)
        yield Section(
            f"By {name}",
            "Each is judged against all the development rows.",
            as_shown(segments, name),
        )
    if result.challenger:
        yield _challenger(result)
    for name, table in result.protected.items():
        reference = table.reference.idxmax()
        text = f"The impact ratio is a group's approval rate over that of {reference!r}."
        yield Section(f"Groups of {name}", text, as_shown(table, "Group"))


def _ranking(result: "Validation") -> Section:
    table = {
        "Measure": ["Gini", "KS"],
        "Now": [f"{result.gini:.3f}", f"{result.ks:.3f}"],
        "95% interval": [span(*result.gini_interval), span(*result.ks_interval)],
    }
    if then := result.development and result.development.performance:
        table["At development"] = [f"{then.gini:.3f}", f"{then.ks:.3f}"]
        table["Its interval"] = [span(*then.gini_interval), span(*then.ks_interval)]
        table["Fall"] = [f"{result.gini_fall:z.3f}", f"{result.ks_fall:z.3f}"]
    return Section(
        "Ranking", "A fall counts only where it is more than chance explains.", pd.DataFrame(table)
    )


def _bands(result: "Validation") -> Section:
    texts = [f"The score's PSI is {result.psi:.3f}."] * bool(np.isfinite(result.psi))
    if found := result.calibration:
        texts.append(
            f"The bad rate is {found.observed:.2%}, and {found.predicted:.2%} was predicted "
            f"(Jeffreys p {p_value(found.jeffreys_p, '= ')}; a small one means that the prediction "
            f"is too low). Hosmer-Lemeshow over the bands is {found.hosmer_lemeshow:.1f} "
            f"(p {p_value(found.hosmer_lemeshow_p, '= ')})."
        )
    return Section("Bands of the score", " ".join(texts), as_shown(result.bands, "Band"))


def _challenger(result: "Validation") -> Section:
    assert result.challenger is not None
    texts = ["Its scores fall as risk rises, as points do."] * result.challenger.reversed
    if test := result.challenger.test:
        meaning = "more than chance explains" if test.p_value < LEVEL else "within chance"
        texts.append(
            f"The model's Gini is {2 * abs(test.difference):.3f} "
            f"{'above' if test.difference >= 0 else 'below'} the challenger's, which is {meaning} "
            f"(DeLong p {p_value(test.p_value, '= ')})."
        )
    texts.append("At the same approval rate, only the challenger approves the rows swapped in.")
    return Section("The challenger", " ".join(texts), as_shown(result.challenger.swap, "Set"))
