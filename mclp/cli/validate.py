"""``mclp validate``."""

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
from mclp.cli.terminal import print_json, print_table, say
from mclp.files.atomic import check_output

if TYPE_CHECKING:
    from mclp.validation.result import Validation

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
    from mclp.cli.scored_rows import read_rows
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
