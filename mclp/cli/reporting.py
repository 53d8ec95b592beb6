"""What ``evaluate``, ``compare`` and ``study`` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from mclp.cli.terminal import note

Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Write an HTML report here.")
]
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", help="Worker processes; by default every core, for a long job."),
]
Folder = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="DIR", help="Save each fit here, and resume from it."),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Fixes the random splits.")]


def save_report(result: Any, report: Path | None, data: Path, remarks: Sequence[str] = ()) -> None:
    """Call it before printing: a reader such as ``head`` may close the pipe and end the command."""
    if report is not None:
        from mclp.reports.report import write_report

        write_report(result, report, subject=data.name.strip("-"), remarks=remarks)
        note(f"Wrote {report}.")
