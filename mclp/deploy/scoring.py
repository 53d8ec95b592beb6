"""A table of rows to a table of scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mclp.deploy.model_file import ModelFile
from mclp.deploy.parts import Asked
from mclp.encoding.table import Table
from mclp.estimators.drift import Drift
from mclp_formulations.features import match_name


@dataclass(frozen=True)
class Scored:
    """``unseen`` counts, by column, the rows with a gap or level that training never saw.

    ``bands`` are the counts of a ``Drift``.
    """

    rows: pd.DataFrame
    unseen: Counter[str]
    bands: Counter[tuple[str, int]]
    notes: tuple[str, ...]


def score_table(
    table: Table, saved: ModelFile, keep: Sequence[str], asked: Asked, strict: bool
) -> Scored:
    """One row for each of the table's: the kept columns, any label, the score and prediction."""
    model, drift = saved.model, Drift(saved.development, saved.columns)

    def results(A: Any) -> pd.DataFrame:
        return pd.DataFrame(model.results(A, asked))

    blocks, unseen = saved.encoder.apply(results, table, model.scorer, strict, drift.see)
    rows = pd.concat(blocks, ignore_index=True)
    rows.insert(1, "prediction", saved.predictions(rows["score"].to_numpy()))
    rows["unseen"] = _named_in_each_row(unseen, len(rows))
    labelled = [saved.target] if saved.target and match_name(saved.target, table.names) else []
    for place, name in enumerate(dict.fromkeys(map(table.find, [*keep, *labelled]))):
        cells = table.cells[name]
        cells = cells.astype("str") if cells.dtype.kind in "OU" else cells
        rows.insert(place, f"{name} (input)" if name in rows else name, cells.array)
    counts = Counter({name: int(mask.sum()) for name, mask in unseen.items()})
    return Scored(rows, counts, drift.counts, table.notes)


def _named_in_each_row(unseen: Mapping[str, Any], rows: int) -> pd.Series:
    names = np.full(rows, "", object)
    for name, mask in unseen.items():
        names[mask] += f"; {name}"
    some = np.flatnonzero(np.any([*unseen.values()], axis=0))
    return pd.Series(names[some], some, "str").str.removeprefix("; ")
