"""What a modeller says of a column, as far as it concerns the column's features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mclp.encoding.cells import key
from mclp.errors import InputError, warn
from mclp_formulations.features import suggest

MISSING = "(missing)"
BY_CHOICE = "by the modeller's choice"


class Handling(NamedTuple):
    """By default nothing is said.

    Attributes:
        special: Values of a number that are codes, and no quantities.
        merge: Groups of levels that are taken as one.
        least_share: Levels with less of the weight are taken as one, unless they are ``apart``.
        is_category: Whether numbers are to be taken as levels.
        flagged: Whether a gap has an indicator even if training has none.
        fenced: Whether far values may be held at a fence.
        left_out: Why the column is no feature, if it is not to be.
    """

    special: tuple[float, ...] = ()
    merge: tuple[tuple[str, ...], ...] = ()
    least_share: float = 0.0
    apart: tuple[str, ...] = ()
    is_category: bool = False
    flagged: bool = False
    fenced: bool = True
    left_out: str = ""

    def merged(self, name: str, weights: Counter[Any]) -> dict[str, str]:
        """For each level that goes with others, the commonest of them."""
        into: dict[str, str] = {}
        for group in self._groups(name, weights):
            if twice := [level for level in group if level in into]:
                raise InputError(f"The level {twice[0]!r} of {name!r} is merged twice.")
            into |= dict.fromkeys(group, _commonest(group, weights))
        totals = Counter[Any]()
        for level, weight in weights.items():
            totals[into.get(level, level)] += weight
        least, apart = self.least_share * weights.total(), {"", *map(key, self.apart)}
        free = [level for level in totals if key(level) not in apart]
        if rare := [level for level in free if totals[level] < least]:
            if sum(totals[level] for level in rare) < least:
                rare.append(_commonest(free, totals))
            leader, pooled = _commonest(rare, totals), set(rare)
            into |= {
                level: leader for level in {*weights, *into} if into.get(level, level) in pooled
            }
        return {level: leader for level, leader in sorted(into.items()) if level != leader}

    def _groups(self, name: str, weights: Counter[Any]) -> Iterator[list[str]]:
        by_key = {key(level): level for level in weights} | {MISSING: ""}
        for group in self.merge:
            found = [t if t in weights else by_key.get(key(t), t) for t in group]
            if unseen := [level for level in found if level and level not in weights]:
                problem = f"{name!r} has no level {unseen[0]!r}. {suggest(unseen[0], weights)}"
                if not any(level and level in weights for level in found):
                    raise InputError(problem)
                warn(f"{problem} It is merged all the same, in case it occurs later.", UserWarning)
            yield list(dict.fromkeys(found))


def _commonest(levels: Sequence[str], weights: Counter[Any]) -> str:
    """Never the gap, which has no name to lend."""
    return max(sorted(levels), key=lambda level: (level != "", weights[level]))
