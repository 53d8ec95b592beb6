"""The gross drift that scoring remarks on by itself, such as amounts that arrive in cents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mclp.encoding.columns import Column
from mclp.encoding.summary import Typed
from mclp.estimators.development import Development, draw

GROSS = 1.0  # a stability index; 0.25 is the usual alarm
_FEWEST_ROWS, _CHANCE = 30, 30  # chance adds less than this, over the rows, to an index
_GLANCE = 2_000  # rows of each part


@dataclass
class Drift:
    """About how many of the scored rows lie in each band of each column, by name and band."""

    development: Development | None
    columns: Sequence[Column]
    counts: Counter[tuple[str, int]] = field(default_factory=Counter)

    def see(self, typed: Typed) -> None:
        """Dates are passed over, as they are bound to move."""
        columns = {c.name: c for c in self.columns if c.name in typed and c.kind != "date"}
        rows = max(map(len, typed.values()), default=0)
        if self.development is None or rows < _FEWEST_ROWS:
            return
        some, each = draw(rows, _GLANCE), max(rows / _GLANCE, 1)
        for profile in (p for p in self.development.columns if p.name in columns):
            bands = profile.bands(columns[profile.name], typed[profile.name].iloc[some])
            self.counts.update(
                {(profile.name, k): n * each for k, n in enumerate(np.bincount(bands))}
            )

    def remarks(self) -> list[str]:
        if self.development is None or not self.counts:
            return []
        columns, found = {column.name: column for column in self.columns}, []
        for profile in self.development.columns:
            counts = np.array([self.counts[profile.name, k] for k in range(len(profile))], float)
            if not (rows := counts.sum()):
                continue
            if profile.index(counts, rows, self.development.profiled) > GROSS + _CHANCE / rows:
                band = int(np.argmax(counts / rows - profile.shares))
                found.append(
                    f"{profile.name!r} is far from its training values: {counts[band] / rows:.0%} "
                    f"of these rows are {profile.labels(columns[profile.name])[band]}, against "
                    f"{profile.shares[band]:.0%}. Check its unit and its codes."
                )
        return found
