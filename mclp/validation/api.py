"""``validate``: a model against new rows, with or without their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mclp.cluster import is_lazy
from mclp.encoding.cells import Floats
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.estimators.deployable import DeployableModel
from mclp.labels import as_counts, check_order, check_weights
from mclp.reading import ReadOptions
from mclp.validation import findings
from mclp.validation.findings import Finding, Status, worst
from mclp.validation.groups import by_group, challenge
from mclp.validation.measures import Figures, measure
from mclp.validation.result import Validation
from mclp.validation.rows import Rows, as_groups, typed_column

_NO_PROFILES = (
    "The model keeps no distributions of its training rows, as it is from an earlier release, "
    "from Dask or from a built model."
)


def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    by: Any = None,
    protected: Any = None,
    challenger: Any = None,
    sample_weight: Any = None,
) -> Validation:
    """Judge a fitted model of two classes on new rows, against those it was developed on.

    Args:
        y: The labels, if there are any yet. A gap is a row whose outcome is still open.
        by: A period or segment: a column of ``X`` by name, or a value for each row.
        protected: Likewise a column that is no input, or a list of names, or a DataFrame.
        challenger: Likewise, another model's scores or points.
    """
    check_model(model)
    if is_lazy(X):
        raise InputError("validate takes rows in memory. For a folder of files, use the command.")
    check_order(
        X=X, y=y, by=by, protected=protected, challenger=challenger, sample_weight=sample_weight
    )
    X = model._check_columns(X, reset=False)
    count, options = X.shape[0], model.reading or ReadOptions()

    def column(given: Any, role: str, kind: Any = None) -> pd.Series:
        if isinstance(given, str):
            return typed_column(model.encoder_.table(X), given, kind)
        if np.ndim(given) != 1 or len(given) != count:
            raise InputError(
                f"{role} must name a column, or have a value for each of the {count:,} rows."
            )
        name = str(getattr(given, "name", None) or role)
        return typed_column(Table(pd.Series(given).to_frame(name), options), name, kind)

    if isinstance(protected, pd.DataFrame | Mapping):
        protected = [pd.Series(cells, name=name) for name, cells in protected.items()]
    elif not (
        isinstance(protected, list | tuple)
        and all(p in list(getattr(X, "columns", ())) for p in protected)
    ):
        protected = [] if protected is None else [protected]
    positive = None if y is None else model._positive_share(y, count)
    return judge(
        model,
        Rows.of(model, X, positive, check_weights(sample_weight, count)),
        None if by is None else column(by, "by"),
        [column(given, "protected") for given in protected],
        None if challenger is None else column(challenger, "challenger", "number").to_numpy(),
    )


def check_model(model: Any) -> None:
    if not isinstance(model, DeployableModel):
        raise InputError(
            f"validate takes one of mclp's models of two classes, and no {type(model).__name__}."
        )
    model._require_fitted()


def judge(
    model: Any,
    rows: Rows,
    by: pd.Series | None,
    protected: Sequence[pd.Series],
    other: Floats | None,
) -> Validation:
    """The columns are typed."""
    if not rows.weight.any():
        raise InputError("There are no rows to validate.")
    rows = replace(rows, weight=as_counts(rows.weight))  # type: ignore[arg-type]
    development, encoder = model.development_, model.encoder_
    used = set(encoder.scored_columns(model._scorer))
    dates = {column.name for column in encoder.columns_ if column.kind == "date"}
    overall = measure(model, rows)
    if development is None and not (overall.labelled or protected or other is not None):
        raise InputError(f"{_NO_PROFILES} Without labels either, there is nothing to judge.")
    expected = development and findings.on_new_rows(development, sum(model._scorer.used))
    found, segments, csi = findings.of_figures(overall, expected, used, dates), None, None
    if by is not None:
        groups = as_groups(by, cut=False)
        places = pd.Series(groups).groupby(groups, observed=True).indices
        parts = {
            name: measure(model, rows[at]) for name, at in places.items() if rows.weight[at].any()
        }
        if by.dtype.kind == "M":
            judged = partial(findings.of_figures, used=used - {by.name}, dates=dates)
        else:  # unlike a period, a segment is bound to differ from the whole
            judged = partial(findings.of_outcomes)
        own = {name: judged(part, expected) for name, part in parts.items()}
        lines = {name: _line(part, worst(own[name])) for name, part in parts.items()}
        segments = (
            pd.DataFrame.from_dict(lines, "index").dropna(axis=1, how="all").rename_axis(by.name)
        )
        csi = pd.DataFrame({name: part.csi for name, part in parts.items()}).T.rename_axis(by.name)
        found += findings.of_segments(str(by.name), own)
    tables = {str(cells.name): by_group(rows, as_groups(cells, cut=True)) for cells in protected}
    for name, table in tables.items():
        found += findings.of_groups(name, table)
        found += [Finding("watch", f"The protected column {name!r} is an input of the model.")] * (
            name in used
        )
    contest = None if other is None else challenge(rows, other)
    found += findings.of_challenge(contest) if contest else ()
    found.sort(key=lambda finding: finding.status != "fail")
    return Validation(
        **vars(overall),
        development=development,
        positive=model.positive_,
        findings=tuple(found),
        notes=tuple(_notes(model, overall, int(rows.unseen.sum()))),
        segments=segments,
        segment_csi=csi,
        protected=tables,
        challenger=contest,
    )


def _notes(model: Any, figures: Figures, unseen: int) -> list[str]:
    development, open_rows = model.development_, figures.rows - figures.labelled
    absent = [
        p.name for p in (development.columns if development else ()) if p.name not in figures.csi
    ]
    trained_on = development and development.performance and not development.performance.held_out
    labelled, ranked = figures.labelled, figures.evaluation
    notes = [
        (development is None, f"{_NO_PROFILES} So there is no PSI or CSI."),
        (not labelled, "There are no labels, so ranking and calibration are not judged."),
        (labelled and open_rows, f"{open_rows:,} rows have no label. Stability counts them too."),
        (labelled and not ranked, "The labels are of one class, so there is no Gini or KS."),
        (labelled and not figures.calibration, "Only a scorecard has probabilities to calibrate."),
        (
            ranked and trained_on,
            "Development's Gini is of the training rows, so some fall is allowed.",
        ),
        (unseen, f"{unseen:,} rows have a gap or level unseen in training, scored as average."),
        (absent, f"Absent or unreadable, and not scored: {', '.join(map(repr, absent[:12]))}."),
    ]
    return [note for holds, note in notes if holds]


def _line(figures: Figures, status: Status) -> dict[str, Any]:
    ranking, rates, bands = figures.evaluation, figures.calibration, figures.bands
    line = {"rows": figures.rows, "approval_rate": figures.approval_rate, "psi": figures.psi}
    if ranking:
        line |= dict(
            zip(
                ("gini", "gini_low", "gini_high"),
                (ranking.gini, *ranking.gini_interval),
                strict=True,
            )
        )
        line |= dict(
            zip(("ks", "ks_low", "ks_high"), (ranking.ks, *ranking.ks_interval), strict=True)
        )
    if rates:
        line |= vars(rates)
    elif figures.labelled:
        line["observed"] = bands.positives.sum() / bands.labelled.sum()
    return line | {"status": status}
