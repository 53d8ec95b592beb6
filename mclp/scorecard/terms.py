"""The knots of each feature, and the segments between them that are the LP's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from mclp.encoding.matrices import allocate
from mclp.scorecard.card import Floats
from mclp_formulations.features import Feature

# Knots stand at these quantiles. Beyond the outer two a curve is flat, so outliers cannot pull it.
_SEGMENTS = 6
_TAIL = 0.01
# Solving time grows with the square of the terms, so wide data gets fewer segments.
_MOST_SEGMENTS = 600


@dataclass(frozen=True, eq=False)
class Terms:
    """``knots`` holds two or more for each of the ``encoded`` features."""

    encoded: Sequence[Feature]
    knots: Sequence[Floats]

    @classmethod
    def lines(cls, encoded: Sequence[Feature], low: Floats, high: Floats) -> Self:
        """One segment over the range of each feature, which is the plain linear model."""
        ends = zip(encoded, np.column_stack([low, high]).astype(np.float64), strict=True)
        return cls(encoded, [k if f.kind == "number" else np.array([0.0, 1.0]) for f, k in ends])

    def bent(self, A: Floats, sample: np.ndarray, straight: Collection[str]) -> "Terms":
        """These lines cut at the quantiles of some rows, except in the ``straight`` columns.

        Rows with a code or a mark have no say: a pile of them at a fence would draw a knot there.
        """
        numbers = [
            j for j, f in enumerate(self.encoded) if f.kind == "number" and f.column not in straight
        ]
        segments = min(_SEGMENTS, _MOST_SEGMENTS // max(len(numbers), 1))
        levels = np.linspace(0, 1, segments + 1).clip(_TAIL, 1 - _TAIL)
        knots = list(self.knots)
        for j in numbers if segments > 1 else ():
            column = self.encoded[j].column
            apart = [
                k for k, f in enumerate(self.encoded) if f.kind == "code" and f.column == column
            ]
            usual = sample[~A[np.ix_(sample, np.array(apart, int))].any(axis=1)]
            found = np.unique(
                np.quantile(A[usual if len(usual) else sample, j], levels, method="inverted_cdf")
            )
            if len(found) > 1:
                knots[j] = found.astype(np.float64)
        return Terms(self.encoded, knots)

    @cached_property
    def features(self) -> list[Feature]:
        found = []
        for feature, knots in zip(self.encoded, self.knots, strict=True):
            if len(knots) == 2:
                found.append(feature)
                continue
            for low, high in pairwise(knots.tolist()):
                name = f"{feature.name} from {low:.6g} to {high:.6g}"
                found.append(feature._replace(name=name, width=high - low))
        return found

    def expand(self, A: Floats) -> Floats:
        """How far each row has come along each segment."""
        out = allocate(len(A), len(self.features))
        ramps = iter(out.T)
        for values, knots in zip(A.T, self.knots, strict=True):
            x = np.ascontiguousarray(values, dtype=np.float64)
            for low, high in pairwise(knots):
                ramp = x.clip(low, high, out=next(ramps))
                ramp -= low
        return out

    def split(self, values: Floats) -> list[Floats]:
        """A value for each segment, grouped by encoded feature."""
        return np.split(values, np.cumsum([len(knots) - 1 for knots in self.knots])[:-1])
