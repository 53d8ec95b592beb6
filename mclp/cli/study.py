"""``mclp study``."""

from typing import Annotated

import typer

from mclp.cli.options import DataOptions, Json, Scheduler, SolverOptions
from mclp.cli.reporting import Folder, Jobs, Report, Seed, save_report
from mclp.cli.terminal import print_json, print_table, say
from mclp.errors import InputError
from mclp.files.atomic import check_output


def study(
    data: DataOptions,
    solver: SolverOptions,
    modern: Annotated[
        bool, typer.Option("--modern", help="Use the default M2, not the published one (b = 1).")
    ] = False,
    train_size: Annotated[
        list[float],
        typer.Option(metavar="SIZE", help="A share of the rows, or their number. Repeatable."),
    ] = [0.25, 0.75],  # noqa: B006
    splits: Annotated[int, typer.Option(metavar="N", min=1, help="Splits of each size.")] = 3,
    resamples: Annotated[
        int, typer.Option(metavar="N", min=1, help="Fits of each random method on each split.")
    ] = 35,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: Folder = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Repeat Zhu's experiment: M2 with under-sampling, over-sampling, copies and weights."""
    from mclp.reports import summaries
    from mclp.studies import zhu

    check_output(report, data.path)
    if data.weight:
        raise InputError("A study resamples rows, so it takes no --weight. Use 'mclp compare'.")
    data.refuse_time("study")
    dataset = data.read()
    result = zhu.study(
        dataset.X,
        dataset.y,
        positive=dataset.positive,
        groups=dataset.groups,
        fences=data.fences,
        modern=modern,
        train_sizes=train_size,
        splits=splits,
        resamples=resamples,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        output=output,
        **solver.keywords(),
    )
    save_report(result, report, data.path, dataset.notes)
    if as_json:
        names = ("positive", "minority", "modern", "splits", "table", "claims", "runs")
        print_json({name: getattr(result, name) for name in names})
    else:
        say(summaries.study_line(result) + "\n")
        for title, table in summaries.study_tables(result).items():
            print_table(table, title)
        say("\n".join([*summaries.study_notes(result), summaries.study_verdict(result)]))
