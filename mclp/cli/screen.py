"""``mclp screen``."""

from pathlib import Path
from typing import Annotated

import typer

from mclp.cli.options import DataOptions, Json
from mclp.cli.terminal import MOST_SHOWN, print_json, print_table, say
from mclp.files.atomic import check_output


def screen(
    data: DataOptions,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also write the table here, as CSV."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what each column is worth alone, its gaps, codes and drift, and any that leak."""
    from mclp.estimators.leaks import leak_remark
    from mclp.files.writing import write_table
    from mclp.reports.validation_tables import as_shown
    from mclp.validation import screening

    check_output(output, data.path)
    dataset = data.read()
    table = screening.screen(
        dataset.X,
        dataset.y,
        positive=dataset.positive,
        time=dataset.time,
        sample_weight=dataset.weight,
    )
    if output is not None:
        codes = [" ".join(f"{code:.15g}" for code in own) for own in table.special]
        write_table(table.assign(special=codes).reset_index(), output)
    if as_json:
        print_json(
            {"rows": dataset.rows, "positive": dataset.positive, "columns": table.reset_index()}
        )
        return
    positive = f"{dataset.positive!r}, {dataset.positive_share:.1%}"
    say(f"{dataset.rows:,} rows. The positive class is {positive}.")
    if table.leak.any():
        say(leak_remark(list(table.index[table.leak])))
    say()
    print_table(as_shown(table[:MOST_SHOWN], "Column"))
    if len(table) > MOST_SHOWN:
        say(f"... and {len(table) - MOST_SHOWN:,} more, with -o or --json.")
