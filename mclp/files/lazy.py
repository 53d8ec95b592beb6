"""Files that are larger than memory, as Dask collections. Each part goes through the one reader."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd

from mclp.cluster.progress import report_part
from mclp.cluster.training import merged
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.files import parts
from mclp.files.dataset import Dataset, Plan, Roles
from mclp.files.parts import Part
from mclp.reading import ReadOptions


def find_parts(path: Path, options: ReadOptions) -> list[Part]:
    split = partial(parts.split, options=options, size=parts.PART_BYTES)
    found = dask.compute(*(dask.delayed(split)(file.absolute()) for file in parts.find_files(path)))
    return [part for file in found for part in file]


def map_parts[R](function: Callable[[Table], R], found: Sequence[Part], client: Any) -> Iterator[R]:
    """The function's result for each part in turn, computed a few parts at a time."""
    batch = 2 * (sum(client.nthreads().values()) if client else os.cpu_count() or 1)
    shared = dask.delayed(function)
    for start in range(0, len(found), batch):
        yield from dask.compute(*(_task(part, shared) for part in found[start : start + batch]))


def read_lazily(found: Sequence[Part], roles: Roles) -> Dataset:
    """As ``read_dataset``, with Dask collections. The schema and the labels take one pass."""
    first = next((part for part in found if _task(part, _has_rows).compute()), found[0])
    plan = _task(first, partial(Plan.of, roles=roles)).compute()
    plan = plan.completed(lambda function: merged([_task(p, function) for p in found]).compute())
    meta = _task(first, lambda table: plan.read(replace(table, cells=table.cells[:0]))).compute()
    frame = dd.from_map(_apply, found, function=plan.read, meta=meta, enforce_metadata=False)
    return plan.dataset(frame, lambda value: value.compute())


def _has_rows(table: Table) -> bool:
    return not table.cells.empty


def _task(part: Part, function: Any) -> Any:
    return dask.delayed(_apply)(dask.delayed(part, traverse=False), function)


def _apply[R](part: Part, function: Callable[[Table], R]) -> R:
    table = part.read()
    try:
        result = function(table)
    except InputError as error:
        raise InputError(f"In {part.path}: {error}") from error
    report_part()
    return result
