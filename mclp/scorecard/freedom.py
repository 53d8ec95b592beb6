"""Which details a card may have, given its side constraints and its ``interactions``."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mclp.errors import InputError
from mclp_formulations import CoefBounds, GroupGap, MaxFeatures, Monotone, Ordered
from mclp_formulations.features import Feature, find_column, match_name, suggest

ColumnPair = frozenset[str]

_ON_A_COLUMN = Monotone | Ordered | CoefBounds | GroupGap


@dataclass(frozen=True)
class Freedom:
    """What may be added to the plain curves.

    Attributes:
        free: By feature, whether it may have details.
        sign: By feature, the sign that ``Monotone`` gives a rising term's coefficient, or 0.
        most_pairs: How many pairs of columns there may be.
        named: The only pairs that there may be, if the user named them.
    """

    free: NDArray[np.bool_]
    sign: NDArray[np.intp]
    most_pairs: float
    named: frozenset[ColumnPair] | None

    @classmethod
    def of(
        cls,
        features: Sequence[Feature],
        constraints: Sequence[Any],
        interactions: Any,
        held: Collection[str],
    ) -> Self:
        """The ``held`` columns have the modeller's own knots or points."""
        most, named = _pairs(interactions, features)
        columns = np.array([feature.column for feature in features], object)
        is_number = np.array([feature.kind == "number" for feature in features])
        free, sign = ~np.isin(columns, list(held)), np.zeros(len(features), np.intp)
        for rule in constraints:
            if isinstance(rule, _ON_A_COLUMN):
                own = columns == _column(rule.column, features)
                if isinstance(rule, Monotone) and _is_number(rule.column, features):
                    wanted = own * is_number * (1 if rule.risk == "falls" else -1)
                    free &= ~own | (sign * wanted >= 0).all()  # both ways, it is flat
                    sign = np.where(wanted, wanted, sign)
                else:
                    free &= ~own
            elif not isinstance(rule, MaxFeatures):
                if most:
                    raise InputError(
                        "A side constraint of your own knows nothing of pairs, so it could not "
                        "hold. Drop it, or set `interactions=0`."
                    )
                free[:] = False
        for pair in named or ():
            if bound := sorted(pair - set(columns[free])):
                raise InputError(f"A side constraint holds {bound[0]!r}, so it can be in no pair.")
        return cls(free, sign, most, named)


def named_columns(constraints: Sequence[Any], features: Sequence[Feature]) -> set[str]:
    """The columns that these name. A constraint of the user's own may name any."""
    if any(not isinstance(rule, _ON_A_COLUMN | MaxFeatures) for rule in constraints):
        return {feature.column for feature in features}
    rules = (rule for rule in constraints if isinstance(rule, _ON_A_COLUMN))
    return set(filter(None, (_column(rule.column, features) for rule in rules)))


def _column(name: str | int, features: Sequence[Feature]) -> str | None:
    """The user's column that a name, a position or the name of one of its features stands for."""
    by_position = {f.position: f.column for f in features if f.position is not None}
    by_feature = {f.name: f.column for f in features}
    return find_column(name, by_position) or by_feature.get(match_name(str(name), by_feature) or "")


def _is_number(name: str | int, features: Sequence[Feature]) -> bool:
    numbers = {
        f.position: f.column for f in features if f.kind == "number" and f.position is not None
    }
    return find_column(name, numbers) is not None


def _pairs(
    interactions: Any, features: Sequence[Feature]
) -> tuple[float, frozenset[ColumnPair] | None]:
    if isinstance(interactions, str) and interactions == "auto":
        return np.inf, None
    if isinstance(interactions, Integral) and not isinstance(interactions, bool):
        if int(interactions) >= 0:
            return int(interactions), None
    elif isinstance(interactions, Iterable) and not isinstance(interactions, str):
        named = frozenset(_pair(pair, features) for pair in interactions)
        return len(named), named
    raise InputError(
        f"interactions must be 'auto', a count or a list of pairs of columns, not {interactions!r}."
    )


def _pair(pair: Any, features: Sequence[Feature]) -> ColumnPair:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"An interaction is a pair such as ('age', 'income'), not {pair!r}.")
    by_position = {f.position: f.column for f in features if f.position is not None}
    found = set()
    for name in pair:
        if (own := find_column(name, by_position)) is None:
            raise InputError(
                f"The model has no column {name!r}. {suggest(name, by_position.values())}"
            )
        found.add(own)
    if len(found) < 2:
        raise InputError(f"An interaction needs two different columns, not {pair!r}.")
    return frozenset(found)
