"""The HTML page of a benchmark, from its saved rows alone."""

from pathlib import Path
from typing import Any, Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from mclp.bench.results import PROBLEM, BenchResults
from mclp.reports import style
from mclp.reports.page import Page
from mclp.reports.paper import to_latex, write_figure, write_tables
from mclp.reports.tables import as_text

REPORT = "report.html"
_SUMMARY_COLUMNS = {
    "mean_time": "mean time (s)",
    "build_time": "building (s)",
    "gap": "final gap",
    "failed_runs": "failed runs",
}
_SUMMARY_FORMATS = {
    "mean time (s)": ".3g",
    "building (s)": ".3g",
    "relative": ",.2f",
    "final gap": ".1%",
}
_BUSY = 0.5  # runnable processes beyond the benchmark's own, for each core
_IN_PRINT = 6, 3.6  # inches
_RUN_COLUMNS = {
    "entry": "entry",
    "status": "status",
    "objective": "objective",
    "gap": "gap",
    "total_time": "total (s)",
    "build_time": "build (s)",
    "transfer_time": "transfer (s)",
    "solve_time": "solve (s)",
    "cpu_time": "CPU (s)",
    "load": "load",
    "peak_memory_mb": "peak MB",
    "auc": "AUC",
}
_RUN_FORMATS = {name: ".4f" for name in _RUN_COLUMNS.values() if name.endswith("(s)")} | {
    "objective": ".10g",
    "gap": ".0e",
    "peak MB": ",.0f",
    "AUC": ".3f",
}


def verdict(results: BenchResults) -> str:
    kinds, wrong, broken = results.kinds, len(results.disagreements), len(results.breakdowns)
    said = [f"{kind.capitalize()}: " * (len(kinds) > 1) + _lead(own) for kind, own in kinds.items()]
    said.append(f"Wrong answers: {wrong}." if wrong else "No answer was found to be wrong.")
    said += [f"Runs that broke down, which are charged the time limit: {broken}."] * bool(broken)
    busy = results.rows["load"] > 1 + _BUSY * results.rows["cores"].astype(float)
    return " ".join(said + [f"The machine was busy during {busy.sum()} runs."] * bool(busy.any()))


def _lead(results: BenchResults) -> str:
    best = results.summary.iloc[0]
    if not best.solved:
        return "The best entry has solved no problem."
    figures = f"{best.mean_time:.3g} s and {best.solved} of {best.problems} problems solved."
    if (gaps := results.summary.set_index("entry")["gap"]).nunique() > 1:
        figures += f" The least final gap is that of {gaps.idxmin()}, {gaps.min():.1%}."
    if results.fastest:
        return f"{best.entry} is fastest, with a mean of {figures}"
    if len(results.summary) == 1:
        return f"{best.entry} has a mean of {figures}"
    return f"The repeats show no entry to be fastest. {best.entry} has the least mean, {figures}"


def summary_table(results: BenchResults) -> pd.DataFrame:
    """That of one kind of problem, as text."""
    table = results.summary.drop(columns="kind").dropna(axis=1, how="all")
    return as_text(table.rename(columns=_SUMMARY_COLUMNS), _SUMMARY_FORMATS)


def profile_table(results: BenchResults) -> pd.DataFrame:
    """The profile at a few factors."""
    shares = results.profile.reindex([1.0, 2.0, 10.0, 100.0], method="ffill")
    return shares.rename(index="{:g}x".format).T.map("{:.0%}".format).reset_index(names="entry")


def summary_note(results: BenchResults) -> str:
    whose = "the solver's own" if results.rank_by == "solver" else "whole, with building the model"
    return (
        f"Times are {whose}. "
        f"The mean is geometric with a shift of {results.shift:g} s, over the problems that every "
        f"entry has run. A failure is charged the limit of {results.rows['time_limit'].max():g} s."
    )


def bench_page(results: BenchResults) -> Page:
    rows = results.rows
    page = Page(rows["suite"].iloc[-1], verdict(results), f"Last run {rows['finished'].max()}")
    counts = {
        "problems": sum(len(own.times) for own in results.kinds.values()),
        "runs": len(rows),
        "runs solved": rows["solved"].sum(),
        "wrong answers": len(results.disagreements),
    }
    page.tiles({caption: f"{count:,}" for caption, count in counts.items()})
    page.text(summary_note(results))
    for kind, own in results.kinds.items():
        _add_kind(page, kind, own)
    page.section("Disagreements", "" if len(results.disagreements) else "None.")
    if len(results.disagreements):
        page.table(results.disagreements)
    if len(results.breakdowns):
        page.section("Runs that broke down")
        page.table(results.breakdowns)
    page.section("Environment")
    page.table(rows[["worker", "cpu", "cores", "threads", "system", "libraries"]].drop_duplicates())
    page.table(
        rows[["solver", "solver_version", "options"]]
        .dropna(subset="solver_version")
        .drop_duplicates()
    )
    page.section("Every run", "Tinted runs count as failures.")
    for (data, formulation), runs in rows.groupby(PROBLEM, sort=False):
        size = f"{runs['rows'].iloc[0]:,} rows x {runs['columns'].iloc[0]:,} columns"
        page.text(f"{formulation} on {data} ({size})")
        table = runs[list(_RUN_COLUMNS)].rename(columns=_RUN_COLUMNS)
        page.table(table, _RUN_FORMATS, marked=~runs["solved"])
    return page


def _add_kind(page: Page, kind: str, results: BenchResults) -> None:
    page.section(f"{kind.capitalize()} problems")
    page.table(summary_table(results))
    if len(results.times):
        page.text(
            "The profile is the share of problems that each entry solves within a factor of the "
            "fastest time: its left edge counts wins, and its right edge solved problems. Times "
            "against size are geometric means, and a cross marks one that holds a failure."
        )
        page.plots(_plot_profile(results))
        sizes: list[Any] = [
            size for size in ("rows", "columns") if results.rows[size].nunique() > 1
        ]
        page.plots(*(_plot_growth(results, size) for size in sizes))


def write_bench(results: BenchResults, folder: Path) -> None:
    """The page, every run as CSV, and for each kind of problem its table and its profile."""
    bench_page(results).write(folder / REPORT)
    write_tables(folder / "runs", results.rows.drop(columns="tries"))
    for kind, own in results.kinds.items():
        write_tables(folder / kind, own.summary, to_latex(summary_table(own)))
        if len(own.times):
            write_figure(folder / f"{kind}-profile.pdf", _plot_profile(own, _IN_PRINT))


def _looks(results: BenchResults) -> dict[str, dict[str, Any]]:
    """Each entry's line: a colour for the solver, and dashes for the method."""
    solvers = list(results.rows["solver"].unique())
    return {
        run.entry: style.line_style(solvers.index(run.solver))
        | (
            {"dashes": (4, 1.5)}
            if run.method == "full" and results.rows["method"].nunique() > 1
            else {}
        )
        for run in results.rows.drop_duplicates("entry").itertuples()
    }


def _plot_profile(results: BenchResults, size: tuple[float, float] = (10, 4)) -> Axes:
    ax, profile, looks = style.axes(size=size), results.profile, _looks(results)
    factors = [*profile.index, 2 * profile.index[-1]]
    for entry, shares in profile.items():
        ax.step(factors, [*shares, shares.iloc[-1]], where="post", label=entry, **looks[entry])
    ax.set(xscale="log", xlim=(1, factors[-1]), ylim=(-0.02, 1.02))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    ax.xaxis.set_minor_formatter(StrMethodFormatter("{x:g}" * bool(factors[-1] < 10)))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return style.finish(ax, "Performance profile", "Factor of the fastest time", "Problems solved")


def _plot_growth(results: BenchResults, size: Literal["rows", "columns"]) -> Axes:
    ax, growth, looks = style.axes(), results.growth(size), _looks(results)
    for entry, seconds in growth.seconds.items():
        look: dict[str, Any] = looks[entry] | ({} if growth.is_series else {"linewidth": 0})
        ax.plot(seconds, marker="o", markersize=4, **look)
        ax.plot(seconds[growth.failed[entry]], "x", markersize=10, color=look["color"])
    ax.set(xscale="log", yscale="log")
    if growth.is_series:
        ax.set_xticks(growth.seconds.index, [f"{count:,}" for count in growth.seconds.index])
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    return style.finish(ax, growth.title, size.capitalize(), "Seconds")
