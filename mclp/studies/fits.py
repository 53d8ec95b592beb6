"""The grid of a comparison or a study: each fit, under a key by which it is saved."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import numpy as np
import pandas as pd

from mclp.files.atomic import StrPath
from mclp.grids.keys import code_of, digest
from mclp.grids.running import run_grid
from mclp.grids.store import Row, Store
from mclp.grids.workers import in_workers
from mclp.studies.foreign import listed, parts_of
from mclp.studies.trial import Sample

FITS, _EARLIER, _FORMAT = "fits.jsonl", "earlier-fits.jsonl", 1
_METHODS = "fit", "declare", "solve", "__call__"


@dataclass(frozen=True, eq=False)
class Fit:
    """``run(model, sample, *arguments)`` gives its record. The ``labels`` name it in the table."""

    labels: Row
    run: Callable[..., Row]
    model: Any
    sample: Sample
    arguments: tuple[Any, ...]


def run_fits(
    fits: Sequence[Fit],
    description: str,
    jobs: int | None,
    scheduler: str | None,
    output: StrPath | None,
) -> pd.DataFrame:
    """A row for each. With an ``output`` folder, each is saved there and never made twice."""
    store, keys = None, list(map(str, range(len(fits))))
    if output is not None:
        store, keys = Store(Path(output, FITS), Path(output, _EARLIER), _FORMAT), _keys(fits)
    runs = {key: partial(_record, fit) for key, fit in zip(keys, fits, strict=True)}
    rows = run_grid(runs, partial(in_workers, jobs=jobs, scheduler=scheduler), description, store)
    table = pd.DataFrame(rows).drop(columns=["key", "format"], errors="ignore")
    # A saved NaN is null.
    unknown = [name for name in table.columns[table.isna().all()] if name != "kept"]
    return table.astype(dict.fromkeys(unknown, np.float64))


def _record(fit: Fit) -> Row:
    return fit.labels | fit.run(fit.model, fit.sample, *fit.arguments)


def _keys(fits: Sequence[Fit]) -> list[str]:
    things = {id(thing): thing for fit in fits for thing in (fit.model, fit.sample)}

    @cache
    def identity(number: int) -> str:
        thing = things[number]
        return _of_sample(thing) if isinstance(thing, Sample) else _of_model(thing)

    release = [version(name) for name in ("mclp-classifier", "scikit-learn")]
    parts = ((f.labels, identity(id(f.model)), identity(id(f.sample)), f.arguments) for f in fits)
    return [joblib.hash((repr((*named, release)), arguments)) for *named, arguments in parts]


def _of_sample(sample: Sample) -> str:
    """By its values, however they lie in memory."""
    X = sample.X
    if isinstance(X, pd.DataFrame):
        nested = X.select_dtypes(object, exclude="str").columns
        cells = pd.util.hash_pandas_object(X.astype(dict.fromkeys(nested, "str")), index=False)
        X = cells.to_numpy(), repr([list(X.columns), list(map(str, X.dtypes)), X.attrs])
    labels = sample.labels
    return joblib.hash((X, repr(labels.order), labels.grade, labels.weight, sample.first_of_group))


def _of_model(model: Any) -> str:
    """Its parameters, and the code of whatever is among them."""
    parts = [model, *parts_of(model)]
    parts += [inner for part in parts for inner in listed(part)]
    try:
        values = joblib.hash(model)
    except pickle.PicklingError, AttributeError, TypeError:  # it holds a local function or class
        values = digest(cloudpickle.dumps(model))
    return repr((values, [code_of(part, _METHODS) for part in parts]))
