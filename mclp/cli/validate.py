"""``mclp validate``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mclp.cli.options import (
    COLUMNS_PANEL,
    DataPath,
    Json,
    Many,
    ModelPath,
    ModelTarget,
    Reading,
    Weight,
    option,
)
from mclp.cli.reporting import Report, save_report
from mclp.cli.terminal import note, print_json, print_table, say
from mclp.files.atomic import check_output
from mclp.progress import progress

if TYPE_CHECKING:
    import pandas as pd

    from mclp.validation.result import Validation
    from mclp.validation.rows import Rows

ALARM = 3  # the exit code; 1 is an error, and 2 a wrong use of the options


def validate(
    model_file: ModelPath,
    path: DataPath,
    reading: Reading,
    target: ModelTarget = None,
    weight: Weight = None,
    by: Annotated[
        str | None, option(COLUMNS_PANEL, "--by", "COLUMN", "A date, period or segment.")
    ] = None,
    protected: Annotated[
        Many,
        option(
            COLUMNS_PANEL, "--protected", "COLUMN", "Compare its groups' decisions. Repeatable."
        ),
    ] = None,
    challenger: Annotated[
        str | None,
        option(COLUMNS_PANEL, "--challenger", "COLUMN", "Another model's scores or points."),
    ] = None,
    fail_on: Annotated[
        Literal["fail", "watch", "never"],
        typer.Option(help=f"The status from which the exit code is {ALARM}."),
    ] = "fail",
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Judge a model on new rows, with or without labels: ranking, calibration, drift and groups."""
    from mclp.deploy.model_file import read_model_file
    from mclp.files.parts import find_files
    from mclp.reports.validation_tables import rows_line, sections
    from mclp.validation.api import check_model, judge
    from mclp.validation.result import IN_A_VERDICT

    check_output(report, model_file, *find_files(path))
    saved = read_model_file(model_file)
    check_model(model := saved.estimator())
    wanted = [(name, None) for name in filter(None, [by, *(protected or ())])]
    wanted += [(challenger, "number")] if challenger else []  # type: ignore[list-item]
    rows, columns = read_rows(model, path, reading, target, saved.target, weight, wanted)
    other = columns.pop().to_numpy() if challenger else None
    result = judge(model, rows, columns.pop(0) if by else None, columns, other)
    save_report(result, report, path, [f"The model's checksum is {model.checksum_}."])
    if as_json:
        print_json(_describe(result) | {"checksum": model.checksum_})
    else:
        say(result.verdict, "bold")
        say("\n".join([rows_line(result), *result.notes, ""]))
        if len(result.findings) > IN_A_VERDICT:
            say("".join(f"{status}: {text}\n" for status, text in result.findings))
        for heading, text, table in sections(result):
            say(heading, "bold")
            say(text)
            print_table(table)
    if result.status in {"fail": ["fail"], "watch": ["fail", "watch"], "never": []}[fail_on]:
        raise typer.Exit(ALARM)


def read_rows(
    model: Any,
    path: Path,
    reading: Reading,
    target: str | None,
    own_target: str | None,
    weight: str | None,
    wanted: Sequence[tuple[str, Any]],
) -> "tuple[Rows, list[pd.Series]]":
    """The scored rows of a file or a folder, a part at a time, and further columns of some kinds.

    The model's own target need not be there.
    """
    import pandas as pd

    from mclp.encoding.table import Table
    from mclp.errors import InputError
    from mclp.files.dataset import check_weight_column
    from mclp.files.parts import find_files, read_in_parts
    from mclp.validation.rows import Rows, typed_column
    from mclp_formulations.features import match_name

    own_target = own_target or (model.development_ and model.development_.target)
    parts, further, dialect = [], [], None
    with progress("Reading and scoring"):
        for table in (part for file in find_files(path) for part in read_in_parts(file, reading)):
            for remark in table.notes:
                note(remark)
            labels = target or (own_target and match_name(own_target, table.names))
            positive = (
                model._positive_share(table.column(labels), len(table.cells)) if labels else None
            )
            weights = None
            if weight:
                check_weight_column(table, weights := typed_column(table, weight, "number"))
            parts.append(
                Rows.of(model, table, positive, None if weights is None else weights.to_numpy())
            )
            further.append(
                pd.DataFrame(
                    {table.find(name): table.cells[table.find(name)] for name, _ in wanted}
                )
            )
            dialect = table.dialect
    if not sum(map(len, parts)):
        raise InputError(f"There are no rows in {path}.")
    whole = Table(pd.concat(further), reading, dialect)
    return Rows.joined(parts), [typed_column(whole, name, kind) for name, kind in wanted]


def _describe(result: "Validation") -> dict[str, Any]:
    names = ["status", "verdict", "rows", "labelled", "positive", "approval_rate", "psi"]
    names += [
        "gini",
        "gini_interval",
        "gini_fall",
        "ks",
        "ks_interval",
        "ks_fall",
        "calibration",
        "notes",
    ]
    segments, contest = result.segments, result.challenger
    return {name: getattr(result, name) for name in names} | {
        "findings": [finding._asdict() for finding in result.findings],
        "csi": result.csi.to_dict(),
        "development": result.development and result.development.performance,
        "bands": result.bands.reset_index(),
        "segments": None if segments is None else segments.to_dict("index"),
        "segment_csi": None if result.segment_csi is None else result.segment_csi.to_dict("index"),
        "challenger": contest and vars(contest) | {"swap": contest.swap.reset_index()},
        "protected": {name: table.reset_index() for name, table in result.protected.items()},
    }
