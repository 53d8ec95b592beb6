"""The saved rows of a benchmark, and those of earlier formats."""

from pathlib import Path

from mclp.files.atomic import StrPath
from mclp.grids.store import Row, Store

FORMAT = 2
LINEAR, QUADRATIC, MIXED_INTEGER = KINDS = "linear", "quadratic", "mixed-integer"

COLUMNS = (
    *("format", "key", "suite", "data", "formulation", "solver", "method", "repeat"),
    *("status", "message", "objective", "bound", "gap", "maximise", "iterations", "auc"),
    *("total_time", "prepare_time", "pilot_time", "build_time", "transfer_time", "solve_time"),
    *("certify_time", "peak_memory_mb", "rows", "columns", "solver_version"),
    *("time_limit", "memory_limit_gb", "threads", "warm_up", "seed", "test_share"),
    *("cpu", "cores", "system", "libraries", "worker", "finished"),
    *("kind", "optimum", "options", "cpu_time", "load", "tries"),
)


def store_in(folder: StrPath) -> Store:
    return Store(Path(folder, "results.jsonl"), Path(folder, "earlier.jsonl"), FORMAT, _whole)


def _whole(row: Row) -> Row:
    """Format 1 did not record a problem's kind. Of its own formulations, one was mixed-integer."""
    if row["format"] == 1:
        integer = row["formulation"].startswith(("min-errors", "MinErrors"))
        row = row | {"kind": MIXED_INTEGER if integer else LINEAR}
    return {name: row.get(name) for name in COLUMNS}
