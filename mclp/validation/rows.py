"""What validation keeps of each scored row: a few numbers, and a byte for each column."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, Mask, as_levels, factorize, levels_of
from mclp.encoding.handling import MISSING
from mclp.encoding.matrices import is_sparse
from mclp.encoding.profile import Bands, Profile
from mclp.encoding.schema import examine, learn, read
from mclp.encoding.table import Table
from mclp.encoding.threads import each
from mclp.errors import InputError
from mclp.estimators.development import SCORE

MOST_GROUPS = 200
_FEW_VALUES, _QUANTILES = 12, 5  # of a number that groups rows: it is cut if it has more
_MOST_MONTHS, _MOST_QUARTERS = 36, 40


@dataclass(frozen=True, eq=False)
class Rows:
    """``positive`` is 1, 0, or NaN where there is no label yet.

    ``unseen`` marks the rows with a gap or level that training never saw.
    """

    score: Floats
    positive: Floats
    weight: Floats
    unseen: Mask
    bands: Mapping[str, Bands]

    @classmethod
    def of(cls, model: Any, X: Any, positive: Floats | None, weight: Floats | None) -> Rows:
        """``X`` is checked already. A column that is not scored may be absent or faulty."""
        encoder, typed = copy(model.encoder_), dict[str, pd.Series]()
        encoder.reading = model.reading
        scores, masks = encoder.apply(model._score, X, model._scorer, see=typed.update)
        score, bands = np.concatenate(scores), {}
        if model.development_ is not None and not is_sparse(X):
            profiles, table = model.development_.columns, encoder.table(X)
            for profile in (profile for profile in profiles if profile.name not in typed):
                with suppress(InputError):
                    typed |= encoder.read(table, [profile.name])
            columns = {column.name: column for column in encoder.columns_}
            found = [profile for profile in profiles if profile.name in typed]
            codes = each(lambda p: p.bands(columns[p.name], typed[p.name]), found, len(score))
            bands = {profile.name: own for profile, own in zip(found, codes, strict=True)}
        positive = np.full(len(score), np.nan) if positive is None else positive
        unseen = reduce(np.logical_or, masks.values(), np.zeros(len(score), bool))
        return cls(
            score, positive, np.ones(len(score)) if weight is None else weight, unseen, bands
        )

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        if len(parts) == 1:
            return parts[0]
        names = [name for name in parts[0].bands if all(name in part.bands for part in parts)]
        bands = {name: np.concatenate([part.bands[name] for part in parts]) for name in names}
        each_row = zip(*((p.score, p.positive, p.weight, p.unseen) for p in parts), strict=True)
        score, positive, weight, unseen = map(np.concatenate, each_row)
        return cls(score, positive, weight, unseen, bands)

    @cached_property
    def counted(self) -> int:
        """How many have any weight."""
        return int(np.count_nonzero(self.weight))

    @cached_property
    def uneven_weight(self) -> Floats | None:
        """None where each row counts once, which is quicker."""
        return None if (self.weight == 1).all() else self.weight

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Any) -> Rows:
        bands = {name: own[rows] for name, own in self.bands.items()}
        return Rows(
            self.score[rows], self.positive[rows], self.weight[rows], self.unseen[rows], bands
        )


def typed_column(table: Table, name: str, kind: Any = None) -> pd.Series:
    """A column that is not the model's, as its own cells show it to be unless it has a ``kind``."""
    name = table.find(name)
    schema = learn(examine(table, [name]), table.options, {name: kind} if kind else {})
    cells = read(schema, table, [name])[name]
    is_truth = kind is None and schema[name].truth
    return cells.map({0: "False", 1: "True"}).astype("category") if is_truth else cells


def as_groups(cells: pd.Series, cut: bool) -> pd.Categorical:
    """Levels as they are, dates by period, and many numbers by quantile if to be ``cut``."""
    if cells.dtype.kind == "M":
        days = pd.to_datetime(cells, utc=True).dt.tz_convert(None)
        for unit, most in (("M", _MOST_MONTHS), ("Q", _MOST_QUARTERS), ("Y", MOST_GROUPS)):
            codes, names = pd.factorize(days.dt.to_period(unit), sort=True)
            if len(names) <= most:
                break
    elif cells.dtype.kind in "iuf":
        codes, values = pd.factorize(cells, sort=True)
        names = [f"{value:.15g}" for value in values]
        if len(names) > (_FEW_VALUES if cut else MOST_GROUPS):
            profile = Profile.of(SCORE, cells, None, _QUANTILES)
            codes, names = profile.bands(SCORE, cells).astype(int), profile.labels(SCORE)[:-1]
            codes[codes == len(names)] = -1
    else:
        codes, texts = factorize(as_levels(cells))
        levels = levels_of(
            dict(zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True))
        )
        places, names = pd.factorize(pd.Series([levels[text] or None for text in texts]), sort=True)
        codes = places[codes]
    if len(names) > MOST_GROUPS:
        raise InputError(f"{cells.name!r} has {len(names):,} groups; the limit is {MOST_GROUPS}.")
    labels = list(dict.fromkeys([*map(str, names), MISSING]))
    found = pd.Categorical.from_codes(np.where(codes < 0, labels.index(MISSING), codes), labels)
    return found.remove_unused_categories()
