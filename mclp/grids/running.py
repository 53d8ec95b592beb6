"""Making those runs of a grid that are not saved yet."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing

from mclp.grids.store import Row, Store
from mclp.progress import progress


def run_grid[T](
    runs: Mapping[str, T],
    make: Callable[[Mapping[str, T]], Generator[Row]],
    description: str,
    store: Store | None,
    labels: Row | None = None,
) -> list[Row]:
    """The row of each run, in order. ``make`` gives those of some runs, each with its ``key``."""
    labels = labels or {}
    rows = {} if store is None else store.resume(runs, labels)
    left = {key: run for key, run in runs.items() if key not in rows}
    with closing(make(left)) as made, progress(description, len(runs)) as advance:
        advance(len(rows))
        for row in made:
            rows[row["key"]] = row = row | labels
            if store is not None:
                store.append(row)
            advance()
    return [rows[key] for key in runs]
