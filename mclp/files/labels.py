"""Labels as files and command lines spell them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from mclp.encoding.cells import TRUTHS, as_levels, identity, key, levels_of, refuse, unguarded
from mclp.encoding.table import Table
from mclp.errors import InputError
from mclp.labels import FOR_MORE_CLASSES
from mclp_formulations.features import suggest


def label_texts(table: Table, name: str) -> pd.Series:
    """The column as categories of text, with NaN for every spelling of a gap."""
    cells = as_levels(table.column(name).astype("str"))
    return cells.cat.remove_categories([text for text in cells.cat.categories if not key(text)])


def read_labels(
    table: Table,
    name: str,
    values: Mapping[str, Any] | None = None,
    order: Sequence[Any] | None = None,
) -> pd.Series:
    """A label in every row: one of two, or of the ``order``. ``values`` gives each text's label."""
    cells = label_texts(table, name)
    if cells.hasnans:
        remedy = "Fill it in, or leave such rows out with `drop_unlabelled=True`."
        refuse(table.column(name), cells.isna(), "is no label", remedy)
    values = values or label_values(cells.value_counts(sort=False).to_dict())
    classes = pd.Index([values[text] for text in cells.cat.categories])
    labels = pd.Series(classes.take(cells.cat.codes), cells.index, name=cells.name)
    if order is not None:
        known = set(map(identity, order))
        if strays := [label for label in classes if identity(label) not in known]:
            refuse(cells, labels.isin(strays), "has no place in order", suggest(strays[0], order))
    elif classes.nunique() > 2:
        first, second = labels.value_counts().index[:2].tolist()
        problem = f"is a third class, beside {first!r} and {second!r}"
        remedy = f"The column has {classes.nunique():,} classes; two are needed. {FOR_MORE_CLASSES}"
        refuse(cells, ~labels.isin([first, second]), problem, remedy)
    return labels


def label_values(counts: Mapping[str, float]) -> dict[str, Any]:
    """The label that each text stands for: a truth value, a whole number or the usual spelling."""
    if all(key(text, {}) in TRUTHS for text in counts):
        return {text: key(text) == "1" for text in counts}
    if all(isinstance(identity(text), int) for text in counts):
        return {text: identity(text) for text in counts}
    bare = Counter[Any]()
    for text, count in counts.items():
        bare[unguarded(text)] += count  # type: ignore[assignment]
    usual = levels_of(bare)
    return {text: usual[unguarded(text)] for text in counts}


def find_label(text: object, labels: Iterable[Any]) -> Any:
    """The label that ``text`` names, however either is spelled. None stays None."""
    if text is None:
        return None
    known = {identity(label): label for label in labels}
    if identity(text) not in known:
        raise InputError(f"No row has the label {text!r}. {suggest(text, known.values())}")
    return known[identity(text)]


def find_order(texts: Sequence[Any], labels: Iterable[Any]) -> tuple[Any, ...]:
    """The labels that the texts name, however spelled. One that no row has stays in its place."""
    known = {identity(label): label for label in labels}
    if not all(key(text) for text in texts):
        raise InputError(f"The order {list(texts)} has an empty label.")
    numbers = all(isinstance(label, int) for label in known.values())
    spelt = ((identity(text), str(text).strip()) for text in texts)
    return tuple(known.get(same, same if numbers else text) for same, text in spelt)
