"""Reading and scoring the rows that ``validate`` and ``cutoff`` judge a model on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mclp.cli.options import Reading
from mclp.cli.terminal import note
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.files.dataset import check_weight_column
from mclp.files.parts import find_files, read_in_parts
from mclp.progress import progress
from mclp.validation.rows import Rows, typed_column
from mclp_formulations.features import match_name


def read_rows(
    model: Any,
    path: Path,
    reading: Reading,
    target: str | None,
    own_target: str | None,
    weight: str | None,
    wanted: Sequence[tuple[str, Any]],
) -> tuple[Rows, list[pd.Series]]:
    """The scored rows of a file or a folder, a part at a time, and further columns of some kinds.

    The model's own target need not be there.
    """
    own_target = own_target or (model.development_ and model.development_.target)
    parts, further, dialect = [], [], None
    with progress("Reading and scoring"):
        for table in (part for file in find_files(path) for part in read_in_parts(file, reading)):
            for remark in table.notes:
                note(remark)
            labels = target or (own_target and match_name(own_target, table.names))
            positive = (
                model._positive_share(table.column(labels), len(table.cells)) if labels else None
            )
            weights = None
            if weight:
                check_weight_column(table, weights := typed_column(table, weight, "number"))
            parts.append(
                Rows.of(model, table, positive, None if weights is None else weights.to_numpy())
            )
            further.append(
                pd.DataFrame(
                    {table.find(name): table.cells[table.find(name)] for name, _ in wanted}
                )
            )
            dialect = table.dialect
    if not sum(map(len, parts)):
        raise InputError(f"There are no rows in {path}.")
    whole = Table(pd.concat(further), reading, dialect)
    return Rows.joined(parts), [typed_column(whole, name, kind) for name, kind in wanted]
