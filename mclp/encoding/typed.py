"""The user's own columns beside the features, for the weights and subsets of totals."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.columns import Category
from mclp.encoding.encoder import Encoder
from mclp.encoding.matrices import is_sparse
from mclp.encoding.schema import readable
from mclp.errors import InputError


@dataclass(frozen=True, eq=False)
class TypedColumns:
    """Columns as the schema reads them, each on demand: no fence holds them, and gaps stay gaps."""

    encoder: Encoder
    X: Any
    rows: Any = None

    @property
    def columns(self) -> list[str]:
        return list(self.encoder.schema_)

    def __len__(self) -> int:
        return self.X.shape[0] if self.rows is None else len(self.rows)

    def take(self, rows: Any) -> TypedColumns:
        return replace(self, rows=np.arange(len(self))[rows])

    def __getitem__(self, name: str) -> pd.Series:
        if name not in readable(self.encoder.schema_):
            raise InputError(f"Column {name!r} holds lists or records, and no single values.")
        position = self.columns.index(name)
        if is_sparse(self.X):  # reading it as a table would write out every zero
            cells = pd.Series(self.X[:, [position]].toarray()[:, 0], name=name)
        else:
            cells = self.encoder.read(self.X, [name])[name]
        column = self.encoder.columns_[position]
        if isinstance(column, Category):
            cells = column.respelled(cells)
        return cells if self.rows is None else cells.iloc[self.rows]
