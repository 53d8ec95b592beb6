"""``mclp bench``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mclp.cli.options import Json, Many, Scheduler, parse_settings, split_named
from mclp.cli.terminal import print_json, print_table, say


def bench(
    suite: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SUITE]", help="A TOML file, or standard. By default, a small one."
        ),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where rows and report are kept.")
    ] = Path("bench-results"),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the runs.")] = False,
    report_only: Annotated[
        bool, typer.Option("--report-only", help="Only rebuild the report from the saved rows.")
    ] = False,
    shift: Annotated[
        float, typer.Option(metavar="SECONDS", help="The shift of the geometric mean.")
    ] = 0.01,
    rank_by: Annotated[
        Literal["solver", "total"], typer.Option(help="Its own time, or that with building too.")
    ] = "solver",
    solver: Annotated[
        Many,
        typer.Option(
            metavar="NAME", help="In place of the suite's, as highs,solver=ipm. Repeatable."
        ),
    ] = None,
    jobs: Annotated[int, typer.Option(help="Runs at once. More than one disturbs the times.")] = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Benchmark solvers over data sets, formulations and methods. Run it again to resume."""
    from mclp.bench import api, report

    named = map(split_named, solver or ())
    solvers = [{"solver": name, "options": parse_settings(options)} for name, options in named]
    if dry_run:
        plan = api.plan_bench(suite, output, solvers=solvers)
        if as_json:
            return print_json(plan)
        print_table(plan)
        return say(f"{len(plan):,} runs, of which {plan['saved'].sum():,} are already saved.")
    if report_only:
        results = api.report_bench(output, shift=shift, rank_by=rank_by)
    else:
        results = api.run_bench(
            suite,
            output,
            shift=shift,
            rank_by=rank_by,
            solvers=solvers,
            jobs=jobs,
            scheduler=scheduler,
        )
    if as_json:
        return print_json({"summary": results.summary, "disagreements": results.disagreements})
    for kind, own in results.kinds.items():
        print_table(report.summary_table(own), f"{kind.capitalize()} problems")
        print_table(report.profile_table(own), "Solved within a factor of the fastest time")
        for growth in own.growth("rows"), own.growth("columns"):
            if growth.is_series:
                seconds = growth.seconds.rename(index="{:,}".format).T.map("{:.3g}".format)
                print_table(seconds.reset_index(names="entry"), f"{growth.title} (s)")
    for title, runs in ("Disagreements", results.disagreements), ("Broke down", results.breakdowns):
        if len(runs):
            print_table(runs, title)
    say(report.verdict(results))
    say(report.summary_note(results))
    return say(f"Report: {output / report.REPORT}")
