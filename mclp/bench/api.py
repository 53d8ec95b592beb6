"""Running a suite, listing it, and writing its report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mclp.bench.dispatch import run_here, run_on
from mclp.bench.grid import Case, expand
from mclp.bench.report import write_bench
from mclp.bench.results import DEFAULT_SHIFT, BenchResults, RankBy, check_ranking, load_bench
from mclp.bench.store import store_in
from mclp.bench.suite import SuiteSource, read_suite
from mclp.cluster import connect
from mclp.errors import InputError
from mclp.files.atomic import StrPath
from mclp.grids.running import run_grid

DEFAULT_FOLDER = "bench-results"


def run_bench(
    suite: SuiteSource = None,
    output: StrPath = DEFAULT_FOLDER,
    *,
    shift: float = DEFAULT_SHIFT,
    rank_by: RankBy = "solver",
    solvers: Sequence[Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> BenchResults:
    """Make each run of a suite that ``output`` does not hold yet, and write the report there.

    Args:
        suite: A TOML file, or a mapping with the same keys, in which formulations and solvers may
            also be objects. Or ``"standard"``. By default a small built-in suite.
        output: The folder of the saved rows, ``report.html``, the tables and the figures.
        shift: Seconds, for the shifted geometric mean.
        rank_by: The ``"solver"``'s own time, or the ``"total"`` with building the model.
        solvers: In place of the suite's own, in the same form.
        jobs: Runs at once on this machine. More than one disturbs the times.
        scheduler: The address of a Dask scheduler whose workers make the runs instead.
    """
    check_ranking(shift, rank_by)
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    read, home = read_suite(suite, solvers)
    cases = {case.key: case for case in expand(read, home)}
    with connect(scheduler) as client:

        def make(left: Mapping[str, Case]) -> Any:
            return (
                run_on(client, list(left.values()))
                if client
                else run_here(list(left.values()), jobs)
            )

        run_grid(cases, make, "Benchmark", store_in(output), {"suite": read.name})
    return report_bench(output, shift=shift, rank_by=rank_by)


def plan_bench(
    suite: SuiteSource = None,
    output: StrPath = DEFAULT_FOLDER,
    *,
    solvers: Sequence[Any] | None = None,
) -> pd.DataFrame:
    """The grid of a suite, with whether each run is already saved. Nothing is run or written."""
    cases, saved = expand(*read_suite(suite, solvers)), store_in(output).saved_keys()
    return pd.DataFrame(case.labels() | {"saved": case.key in saved} for case in cases)


def report_bench(
    output: StrPath = DEFAULT_FOLDER, *, shift: float = DEFAULT_SHIFT, rank_by: RankBy = "solver"
) -> BenchResults:
    """Rebuild the report, the tables and the figures from the rows saved in a folder."""
    write_bench(results := load_bench(output, shift, rank_by), Path(output))
    return results
