"""The LP's columns: the plain segments between each feature's knots, and then the details."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise, takewhile
from typing import Any, Self

import numpy as np

from mclp.encoding.matrices import allocate
from mclp.scorecard.extent import PILE, Extent
from mclp.scorecard.ramps import Floats, Product, Shape, column
from mclp_formulations.features import Feature

TOO_ALIKE = 0.7  # the correlation from which only the better of two details is added in a round

# Knots stand at these quantiles. Beyond the outer two a curve is flat, so outliers cannot pull it.
_SEGMENTS = 6
_TAIL = 0.01
# Solving time grows with the square of the terms, so wide data gets fewer segments.
_MOST_SEGMENTS = 600
_MOST_LEVELS = 50  # of a column; its rarer ones must earn their place as details


def quantile_knots(x: Floats, segments: int) -> Floats:
    levels = np.linspace(0, 1, segments + 1).clip(_TAIL, 1 - _TAIL)
    return np.unique(np.quantile(x, levels, method="inverted_cdf"))


def usual_rows(A: Any, features: Sequence[Feature], j: int) -> Any:
    """Those in which none of a number's indicators, which follow its feature, is set."""
    usual, name = np.ones(A.shape[0], bool), features[j].column
    for k in takewhile(lambda k: features[k].column == name, range(j + 1, len(features))):
        usual &= column(A, k) == 0
    return usual


def usual_values(A: Any, features: Sequence[Feature], j: int) -> Floats:
    """What places a number's knots. The other rows pile up at its mean or at a fence."""
    x, usual = column(A, j), usual_rows(A, features, j)
    return x[usual] if usual.any() else x


@dataclass(frozen=True, eq=False)
class Terms:
    """``knots`` has two or more for each ``encoded`` feature, or one if it is left out."""

    encoded: Sequence[Feature]
    knots: Sequence[Floats]
    details: Sequence[tuple[Shape | Product, Feature]] = ()

    @classmethod
    def lines(cls, encoded: Sequence[Feature], extent: Extent, whole: Collection[str] = ()) -> Self:
        """One segment over the range of each feature, which is the plain linear model.

        The ``whole`` columns keep all their levels and values.
        """
        shares, knots, levels = extent.sums, [], dict[str, list[int]]()
        for j, feature in enumerate(encoded):
            knots.append(np.array([0.0, 1.0]))
            if feature.kind == "number":
                knots[j] = extent.ends(j, trimmed=feature.column not in whole)
            elif feature.kind == "category" and feature.column not in whole:
                levels.setdefault(feature.column, []).append(j)
        for own in levels.values():
            for j in sorted(own, key=lambda j: -shares[j])[_MOST_LEVELS:]:
                knots[j] = knots[j][:1]
        return cls(encoded, knots)

    def bent(self, A: Any, straight: Collection[str] = ()) -> Terms:
        """These lines cut at the quantiles of some rows, except in the ``straight`` columns."""
        numbers = [
            j for j, f in enumerate(self.encoded) if f.kind == "number" and f.column not in straight
        ]
        segments = min(_SEGMENTS, _MOST_SEGMENTS // max(len(numbers), 1))
        knots = list(self.knots)
        for j in numbers if segments > 1 else ():
            x = usual_values(A, self.encoded, j).clip(*knots[j])
            if len(found := np.union1d(quantile_knots(x, segments), _beside_a_pile(x))) > 1:
                knots[j] = found
        return replace(self, knots=knots)

    @property
    def owners(self) -> Any:
        """The encoded feature of each term, or -1 for a product."""
        plain = np.arange(len(self.knots)).repeat([len(knots) - 1 for knots in self.knots])
        own = (t.ramps[0].feature if isinstance(t, Shape) else -1 for t, _ in self.details)
        return np.append(plain, np.fromiter(own, np.intp))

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
        return found + [feature for _, feature in self.details]

    @property
    def plain(self) -> int:
        """How many of the terms are no details."""
        return len(self.features) - len(self.details)

    @property
    def left_out(self) -> list[int]:
        return [j for j, knots in enumerate(self.knots) if len(knots) == 1]

    @property
    def pairs(self) -> set[frozenset[str]]:
        products = (term for term, _ in self.details if isinstance(term, Product))
        return {frozenset(self.columns_of(product)) for product in products}

    def columns_of(self, product: Product) -> tuple[str, str]:
        first, second = self.encoded[product.first.feature], self.encoded[product.second.feature]
        return first.column, second.column

    def without_priors(self) -> Terms:
        details = tuple((term, feature._replace(prior=0.0)) for term, feature in self.details)
        return Terms([feature._replace(prior=0.0) for feature in self.encoded], self.knots, details)

    def keeping(self, used: Any) -> Terms:
        """Without the details that are not ``used``, which has an entry for each term."""
        return replace(self, details=tuple(compress(self.details, used[self.plain :])))

    def expand(self, A: Any) -> Floats:
        """How far each row has come along each segment, and then the value of each detail."""
        out = allocate(A.shape[0], len(self.features))
        terms = iter(out.T)
        for j, knots in enumerate(self.knots):
            x = column(A, j) if len(knots) > 1 else knots
            for low, high in pairwise(knots):
                ramp = x.clip(low, high, out=next(terms))
                ramp -= low
        for (term, _), values in zip(self.details, terms, strict=True):
            values[:] = term.of(A)
        return out

    def split(self, values: Floats) -> list[Floats]:
        """A value for each term, grouped by encoded feature. The last group is the details'."""
        return np.split(values, np.cumsum([len(knots) - 1 for knots in self.knots]))


def _beside_a_pile(x: Floats) -> Floats:
    """If a column is mostly one value, knots for the others: a step away, midway and far."""
    pile = np.quantile(x, 0.5, method="inverted_cdf")
    if np.mean(x == pile) < PILE:
        return x[:0]
    sides = (side for side in (x[x < pile], x[x > pile]) if len(side))
    return np.concatenate([[pile], *(quantile_knots(side, 2) for side in sides)])
