"""Rows that no split may part: the copies of a row, and the rows of one customer."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mclp.encoding.identifiers import is_identifier, may_be_identifier
from mclp.encoding.table import has_names
from mclp.errors import InputError

Index = NDArray[np.intp]

COPIES = "all their values"

# Groups that are found and not given must leave room to split. Larger or fewer ones are regions,
# placeholders or common answers, and are not one person.
_LARGEST_SHARE, _FEWEST_IN_A_CLASS = 0.1, 5


def find_groups(X: Any, grade: Any, groups: Any) -> tuple[Index, list[str]]:
    """For each row the first row of its group, and in words what the groups share.

    The groups are those given, or else those of each identifier column that repeats. Copies join
    them. Values that occur with several labels are shared by many people, and are no copies.
    """
    first, shared = np.arange(len(grade)), []
    if groups is not None:
        if np.shape(groups) != first.shape:
            raise InputError(f"groups has shape {np.shape(groups)}, for {len(first):,} rows.")
        joined = _joined(first, _codes(groups))
        first, shared = joined, ["a group"] * bool((joined != first).any())
    keys = [] if groups is not None else _identifiers(X)
    for name, codes in [*keys, (COPIES, _copies(X, grade))]:
        joined = _joined(first, codes)
        joined = np.where(np.bincount(joined)[joined] > _LARGEST_SHARE * len(first), first, joined)
        if groups_in_two_classes(joined, grade) >= _FEWEST_IN_A_CLASS and (joined != first).any():
            first, shared = joined, [*shared, name]
    return first, shared


def groups_in_two_classes(first: Index, grade: Any) -> int:
    """The most groups that each of some two classes has. Of ordered ones, others may be rare."""
    return sorted([0, 0, *(len(np.unique(first[grade == own])) for own in np.unique(grade))])[-2]


def has_identifiers(X: Any) -> bool:
    return has_names(X) and any(map(is_identifier, X.columns))


def digested(X: pd.DataFrame) -> pd.DataFrame:
    """A table with the same groups: any identifiers, and a hash of all else."""
    named = [name for name in X if is_identifier(name) or may_be_identifier(name)]
    return X[named].assign(**{COPIES: _hashes(X.drop(columns=named))})


def _identifiers(X: Any) -> list[tuple[str, Index]]:
    """The finest first."""
    named = filter(is_identifier, X.columns) if has_names(X) else ()
    found = {repr(name): _codes(X[name]) for name in named}
    return sorted(found.items(), key=lambda item: -item[1].max(initial=0))


def _codes(values: Any) -> Index:
    """A number for each distinct value, and -1 for a gap, which joins no group."""
    return pd.factorize(values if isinstance(values, pd.Series) else np.asarray(values))[0]


def _copies(X: Any, grade: Any) -> Index:
    if has_names(X):
        X = X[[n for n in X if not (is_identifier(n) or (may_be_identifier(n) and X[n].is_unique))]]
    codes = pd.factorize(_hashes(X))[0]
    some_grade = np.zeros(codes.max(initial=0) + 1, grade.dtype)
    some_grade[codes] = grade
    return np.where(np.bincount(codes, grade != some_grade[codes])[codes] == 0, codes, -1)


def _hashes(X: Any) -> Any:
    if sparse.issparse(X):
        return X @ np.sin(np.arange(1.0, X.shape[1] + 1) ** 2)
    if not X.shape[1]:
        return np.zeros(len(X))
    frame = pd.DataFrame(X, copy=False)
    frame = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "O"], "str"))
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _joined(first: Index, codes: Index) -> Index:
    """The groups after rows with the same code have joined."""
    count, rows = len(first), np.flatnonzero(codes >= 0)
    ends = np.append(np.arange(count), rows), np.append(first, count + codes[rows])
    graph = sparse.coo_array((np.ones(len(ends[0]), bool), ends), (2 * count, 2 * count))
    component = connected_components(graph, directed=False)[1][:count]
    _, firsts, inverse = np.unique(component, return_index=True, return_inverse=True)
    return firsts[inverse]
