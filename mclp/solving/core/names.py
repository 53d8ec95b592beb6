"""What a core's rows and columns are in Pyomo. It holds no Pyomo object, so it can be kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mclp.solving.arrays import Index
from mclp_formulations.data import Vector
from mclp_formulations.model import Model

NO_ROW = -1
SIZE_ROWS = "coef_parts"  # they tie each coefficient to the two parts of its size


class Component(NamedTuple):
    """The rows or the columns of one component, and their indices in it unless it is a scalar.

    One that goes by feature is ``shown`` under the features' names.
    """

    places: list[int]
    indices: list[Any] | None
    shown: list[str] | None = None

    def read(self, values: Vector) -> float | pd.Series:
        found = values[self.places] + 0.0
        return (
            found.item() if self.indices is None else pd.Series(found, self.shown or self.indices)
        )


@dataclass(frozen=True)
class Names:
    """Components by name.

    Attributes:
        variables, constraints: The formulation's own, and those of its side constraints.
        rows: Every constraint, and each variable whose bounds became a row.
        samples: In a whole model, the row of each hinge, or ``NO_ROW`` if its user removed it.
        size_parts: The columns that hold each coefficient's size, above and below zero.
    """

    variables: dict[str, Component]
    constraints: dict[str, Component]
    rows: dict[str, Component]
    samples: Index
    size_parts: Index

    @classmethod
    def of(
        cls, model: Model, features: Sequence[str], variables: list[Any], owners: list[Any]
    ) -> Names:
        """``owners`` has the constraint, or the bounded variable, behind each row."""
        blocks = list(model.declared.hinges.values())
        shared = [model.coef, model.boundary, *(v for b in blocks for v in (b.alpha, b.beta))]
        shared += [model.overlap_total, model.distance_total] if blocks else []
        shared += [found for b in blocks if (found := b.component("sample")) is not None]
        columns, rows = (_components(items, model, features) for items in (variables, owners))
        hidden = {component.name for component in shared}
        row_of = {id(owner): i for i, owner in enumerate(owners)} if blocks else {}
        samples = [row_of.get(id(row), NO_ROW) for row, _ in model.declared.single_rows if blocks]
        parts = [columns.get(part.name) for part in model.declared.size_parts]
        return cls(
            {name: found for name, found in columns.items() if name not in hidden},
            {n: found for n, found in rows.items() if n not in hidden and n not in columns},
            rows,
            np.array(samples, dtype=int),
            np.array([part.places for part in parts if part], dtype=int),
        )

    def part(self, rows: Index, columns: Index, chosen: Index) -> Names:
        """Where the size of each ``chosen`` coefficient stands among some rows and columns."""
        if not (len(self.size_parts) and SIZE_ROWS in self.rows):
            return Names({}, {}, {}, self.samples, self.size_parts[:0])
        own = rows.searchsorted(np.take(self.rows[SIZE_ROWS].places, chosen))
        parts = columns.searchsorted(self.size_parts[:, chosen])
        return Names({}, {}, {SIZE_ROWS: Component(own.tolist(), None)}, self.samples, parts)

    def of_row(self, row: int) -> str:
        return next(name for name, found in self.rows.items() if row in found.places)


def _components(
    items: Iterable[Any], model: Model, features: Sequence[str]
) -> dict[str, Component]:
    """Pyomo is slow to spell a name, so each component is asked once."""
    members: dict[int, list[tuple[int, Any]]] = {}
    for place, item in enumerate(items):
        if hasattr(item, "parent_component"):
            members.setdefault(id(item.parent_component()), []).append((place, item))
    found = {}
    for pairs in members.values():
        component = pairs[0][1].parent_component()
        places, indices, shown = [place for place, _ in pairs], None, None
        if component.is_indexed():
            indices = [item.index() for _, item in pairs]
        if indices and component.index_set() is model.FEATURES:
            indices, places = map(
                list, zip(*sorted(zip(indices, places, strict=True)), strict=True)
            )
            shown = [features[j] for j in indices]
        found[component.name] = Component(places, indices, shown)
    return found
