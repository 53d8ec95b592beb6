"""``mclp predict``."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mclp.cli.options import DataPath, Json, ModelPath, Reading, Scheduler
from mclp.cli.terminal import note, print_json, say
from mclp.cluster import connect
from mclp.cluster.connection import require_dask
from mclp.errors import InputError
from mclp.files.atomic import check_output
from mclp.progress import progress

if TYPE_CHECKING:
    import pandas as pd

    from mclp.deploy.scoring import Scored
    from mclp.encoding.table import Table


def predict(
    model_file: ModelPath,
    path: DataPath,
    reading: Reading,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .parquet file."),
    ] = Path("-"),
    keep: Annotated[
        list[str] | None,
        typer.Option(
            "--keep", "--id", metavar="COLUMN", help="Copy a column unchanged. Repeatable."
        ),
    ] = None,
    contributions: Annotated[
        bool, typer.Option("--contributions", help="Add a scorecard's points for each column.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the text of each declined row's reasons.")
    ] = False,
    unseen: Annotated[
        Literal["average", "error"],
        typer.Option(help="What a gap or level that training never saw earns."),
    ] = "average",
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Score each row of a file, folder or pattern. A high score is positive, or a high grade."""
    from mclp.deploy.model_file import read_model_file
    from mclp.deploy.parts import Asked
    from mclp.deploy.scoring import score_table
    from mclp.estimators.drift import Drift
    from mclp.files.parts import find_files
    from mclp.files.writing import write_table

    check_output(output, model_file, *find_files(path))
    model = read_model_file(model_file)
    score = partial(
        score_table,
        saved=model,
        keep=keep or (),
        asked=Asked(model.columns, contributions, explain),
        strict=unseen == "error",
    )
    predicted, surprises = Counter[Any](), Counter[str]()
    drift = Drift(model.development, model.columns)

    def frames() -> "Iterator[pd.DataFrame]":
        for scored in _score_parts(score, path, reading, scheduler):
            predicted.update(scored.rows["prediction"].value_counts(sort=False).to_dict())
            surprises.update(scored.unseen)
            drift.counts.update(scored.bands)
            for remark in scored.notes:
                note(remark)
            yield scored.rows
        if not predicted.total():
            raise InputError(f"There are no rows in {path}.")

    to_file = str(output) != "-"
    if as_json and not to_file:
        result = {"scores": [row for frame in frames() for row in frame.to_dict("records")]}
    else:
        write_table(frames(), output)
        result = {}
    for name, rows in surprises.items():
        note(f"In {rows:,} of the rows, {name!r} has a gap or level unseen in training.")
    for remark in drift.remarks():
        note(f"Warning: {remark}")
    classes: dict[str, Any] = {"order": list(predicted), "predicted": list(predicted.values())}
    if model.positive is not None:
        classes = {"predicted_positive": predicted[model.positive], "positive": model.positive}
    if as_json:
        print_json({"rows": predicted.total(), **classes, **result})
    elif to_file:
        shown = predicted if model.positive is None else [model.positive]
        found = ", ".join(f"{predicted[label]:,} are predicted {label!r}" for label in shown)
        say(f"Scored {predicted.total():,} rows into {output}; {found}.")


def _score_parts(
    score: "Callable[[Table], Scored]",
    path: Path,
    reading: Reading,
    scheduler: str | None,
) -> "Iterator[Scored]":
    from mclp.files.parts import is_many, read_in_parts

    if scheduler is None and not is_many(path):
        with progress("Reading and scoring"):
            yield from map(score, read_in_parts(path, reading))
        return
    require_dask()
    from mclp.files.lazy import find_parts, map_parts

    with connect(scheduler) as client, progress("Scoring") as advance:
        parts = find_parts(path, reading)
        for scored in map_parts(score, parts, client):
            advance(total=len(parts))
            if len(scored.rows):
                yield scored
