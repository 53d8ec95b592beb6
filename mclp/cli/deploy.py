"""``mclp deploy``."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from mclp.cli.options import Many, ModelPath
from mclp.cli.terminal import say
from mclp.errors import InputError
from mclp.files.atomic import atomic_write, check_output

_PMML_SUFFIXES = (".pmml", ".xml")


def deploy(
    model_file: ModelPath,
    to: Annotated[
        Literal["duckdb", "sqlite", "postgresql", "pmml"] | None,
        typer.Option("--to", "--dialect", help="Needed unless the output ends in .pmml."),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The table that SQL scores; by default applicants."),
    ] = None,
    keep: Annotated[
        Many,
        typer.Option(
            "--keep", "--id", metavar="COLUMN", help="Pass a column through SQL. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default it is printed."),
    ] = None,
) -> None:
    """Write a linear model or a scorecard as SQL or PMML, which take typed columns."""
    from mclp.deploy.model_file import load_model
    from mclp.deploy.pmml import to_pmml
    from mclp.deploy.sql import TABLE, to_sql

    check_output(output, model_file)
    if to is None and not (output and output.suffix.lower() in _PMML_SUFFIXES):
        raise InputError("Name the format: --to duckdb, sqlite, postgresql or pmml.")
    if to in (None, "pmml"):
        if table or keep:
            raise InputError("--table and --keep are for SQL.")
        text = to_pmml(load_model(model_file))
    else:
        text = to_sql(load_model(model_file), table or TABLE, str(to), keep=keep or ())
    if output is None:
        sys.stdout.buffer.write(text.encode())
        return
    with atomic_write(output) as draft:
        draft.write_bytes(text.encode())
    say(f"Wrote {output}. It takes typed columns, and no numbers or dates written as text.")
