"""``mclp cutoff``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mclp.cli.options import (
    Json,
    Many,
    ModelPath,
    ModelTarget,
    Reading,
    Weight,
    option,
    parse_number,
)
from mclp.cli.reporting import Report
from mclp.cli.terminal import note, print_json, print_table, say
from mclp.errors import InputError
from mclp.files.atomic import check_outputs

_CHOICE = "The choice"
_PICTURES = (".png", ".pdf", ".svg")


def cutoff(
    model_file: ModelPath,
    reading: Reading,
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[DATA]", help="Other rows, in place of the card's held-out ones."),
    ] = None,
    target: ModelTarget = None,
    weight: Weight = None,
    approval_rate: Annotated[
        float | None,
        option(_CHOICE, "--approval-rate", "SHARE", "Approve this share, such as 0.7."),
    ] = None,
    points: Annotated[
        float | None, option(_CHOICE, "--points", "N", "Approve from these points.")
    ] = None,
    costs: Annotated[
        str | None,
        option(
            _CHOICE,
            "--costs",
            "GAIN:LOSS",
            "What a good row earns and a bad one loses. Alone, it chooses the most profit.",
        ),
    ] = None,
    grade: Annotated[
        Many,
        option(
            _CHOICE,
            "--grade",
            "NAME=POINTS",
            "A grade's least points; the last needs none. Repeatable.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save the card with the choice here."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .pdf or .svg file.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Tabulate approval rate, bad rate and profit by points, and store a cut-off and grades."""
    from mclp.deploy.model_file import read_model_file, save_model
    from mclp.reports.card_tables import HELD_OUT, cutoff_line, grades_line, readable_cutoffs
    from mclp.scorecard.cutoff import for_approval_rate

    check_outputs([output, plot, report], path)
    check_outputs([plot, report], model_file)
    if plot and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"The name {plot.name} must end in {', '.join(_PICTURES)}.")
    if approval_rate is not None and points is not None:
        raise InputError("Give --approval-rate or --points, not both.")
    if output and approval_rate is None and points is None and not (costs or grade):
        raise InputError(
            "There is nothing to store. Give --approval-rate, --points, --costs or --grade."
        )
    saved = read_model_file(model_file)
    if not hasattr(model := saved.estimator(), "card_"):
        raise InputError("A cut-off in points needs a model from 'mclp fit --scorecard'.")
    pair: Any = (costs and tuple(map(parse_number, costs.replace(",", ":").split(":")))) or None
    whose = HELD_OUT
    if path is None:
        table = model.cutoff_table(costs=pair)
    else:
        from mclp.cli.scored_rows import read_rows
        from mclp.scorecard.cutoff import table_of_scores

        rows, _ = read_rows(model, path, reading, target, saved.target, weight, ())
        whose, table = (
            f"the rows of {path.name}",
            table_of_scores(model.card_, rows.score, rows.positive, rows.weight, pair),
        )
    points = points if approval_rate is None else for_approval_rate(table, approval_rate)
    if points is not None or pair:
        model = model.with_cutoff(points=points, costs=pair if points is None else None)
    model = model.with_grades(_grades(grade)) if grade else model
    if output:
        save_model(model, output, target=saved.target)
    _draw(model, table, whose, plot, report)
    card = model.card_
    if as_json:
        print_json(
            {
                "cut_off": card.least_approved,
                "grades": dict(card.grades),
                "output": output,
                "table": table,
            }
        )
        return
    say(f"{cutoff_line(table, card, whose)} {grades_line(card)}".strip() + "\n")
    print_table(readable_cutoffs(table, card))
    if points is not None or pair or grade:
        say(f"Saved {output}." if output else "Not saved; give -o FILE to keep it.")


def _grades(texts: list[str]) -> dict[str, float | None]:
    pairs = [text.rsplit("=", 1) for text in texts]
    grades = {name.strip(): parse_number(least[0]) if least else None for name, *least in pairs}
    if len(grades) < len(pairs):
        raise InputError("Two grades have the same name.")
    return grades


def _draw(model: Any, table: Any, whose: str, plot: Path | None, report: Path | None) -> None:
    if plot:
        from mclp.reports.cutoff import plot_cutoffs
        from mclp.reports.paper import write_figure

        write_figure(plot, plot_cutoffs(model, table))
    if report:
        from mclp.reports.scorecard import scorecard_page

        scorecard_page(model, "", (), (table, whose)).write(report)
    for written in filter(None, (plot, report)):
        note(f"Wrote {written}.")
