"""The part of ``mclp compare`` that belongs to a suite of data sets."""

from pathlib import Path
from typing import Any

from mclp.cli.terminal import note, print_json, print_table, say, with_flags

FOLDER = Path("comparison-results")


def read_sets(path: Path) -> tuple[dict[str, Any], dict[str, Any], str]:
    """A suite's data sets and any formulations, each by name, and any name of its own."""
    from mclp.bench.grid import data_sets, formulations
    from mclp.bench.suite import read_suite

    suite, home = read_suite(path)
    listed = (
        formulations(suite.formulations, home) if "formulations" in suite.model_fields_set else []
    )
    data = {one.name: one.value.whole(suite.seed) for one in data_sets(suite, home)}
    for name, found in data.items():
        for remark in getattr(found, "notes", ()):
            note(f"{name}: {remark}")
    return (
        data,
        {one.name: one.value for one in listed},
        suite.name * ("name" in suite.model_fields_set),
    )


def show_across(result: Any, folder: Path, as_json: bool) -> None:
    from mclp.reports import across

    if as_json:
        tables = {name: getattr(result, name).to_dict("index") for name in ("table", "status")}
        names = "measure", "friedman_p", "critical_difference", "pairs", "runs"
        print_json(
            tables
            | {"ranks": result.ranks.to_dict()}
            | {n: getattr(result, n) for n in names}
            | {"friedman": result.friedman._asdict()}
        )
        return
    say(across.verdict(result) + "\n")
    print_table(across.main_table(result), f"Mean test {result.measure}")
    print_table(across.pairs_table(result))
    for remark in across.notes(result):
        say(with_flags(remark))
    say(f"The report, the tables as LaTeX and CSV, and the diagram as PDF are in {folder}.")
