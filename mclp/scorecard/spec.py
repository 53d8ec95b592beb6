"""The modeller's hand: what is said of each column, in Python or in a TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from mclp.encoding.handling import BY_CHOICE, MISSING, Handling
from mclp.errors import InputError
from mclp_formulations.features import find_column, suggest

_EPOCH = date(1970, 1, 1).toordinal()
GAP_NAMES = (MISSING, "missing")  # by which the modeller may name a gap
_SHAPES = ("curves", "bins")

Text = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
Value = Annotated[
    float, BeforeValidator(lambda v: v.toordinal() - _EPOCH if isinstance(v, date) else v)
]
Share = Annotated[float, Field(ge=0, le=0.5)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Reason(_Strict):
    code: Text = ""
    text: str = ""


class ColumnSpec(_Strict):
    """See ``docs/3-credit/modelling.md`` for the meaning of each key."""

    label: str = ""
    ignore: bool | str = False
    category: bool = False
    special: tuple[float, ...] = ()
    knots: tuple[Value, ...] = ()
    least_share: Share | None = None
    merge: tuple[tuple[Text, ...], ...] = ()
    order: tuple[Text, ...] = ()
    monotone: Literal["rises", "falls"] | None = None
    lower: float | None = None
    upper: float | None = None
    group_gap: float | None = None
    points: dict[Text, float] = {}
    reasons: dict[
        Text, Annotated[Reason, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)]
    ] = {}

    @property
    def is_category(self) -> bool:
        return self.category or bool(self.merge or self.order)

    @property
    def left_out(self) -> str:
        return BY_CHOICE if self.ignore is True else self.ignore or ""

    @property
    def handling(self) -> Handling:
        return Handling(
            special=tuple(sorted(set(self.special))),
            merge=self.merge,
            least_share=self.least_share or 0.0,
            apart=(*self.order, *self.points),
            is_category=self.is_category,
            flagged=any(name in self.points for name in GAP_NAMES),
            fenced=not self.knots,  # a card is flat beyond its knots, wherever they are
            left_out=self.left_out,
        )

    def constraints(self, name: str) -> list[Any]:
        from mclp_formulations import CoefBounds, GroupGap, Monotone, Ordered

        found: list[Any] = []
        if self.monotone:
            found.append(Monotone(name, self.monotone))
        if self.order:
            found.append(Ordered(name, self.order))
        if self.lower is not None or self.upper is not None:
            found.append(CoefBounds(name, self.lower, self.upper))
        if self.group_gap is not None:
            found.append(GroupGap(name, self.group_gap))
        return [] if self.ignore else found


class _Spec(_Strict):
    shape: Literal["curves", "bins"] = "curves"
    interactions: Literal["auto"] | int | list[tuple[str, str]] = 0
    least_share: Share | None = None
    max_features: int | None = None
    base_points: float = 600
    base_odds: float = 50
    points_to_double: float = 20
    positive: bool | int | str | None = None
    columns: dict[str, ColumnSpec] = {}


def read_spec(path: Any) -> dict[str, Any]:
    """The parameters of ``ScorecardClassifier`` that a TOML file sets."""
    from mclp_formulations import MaxFeatures

    try:
        document = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is no TOML file in UTF-8: {error}.") from None
    _checked(_Spec, document, f"In {path}, ")
    most = document.pop("max_features", None)
    return document | ({} if most is None else {"constraints": [MaxFeatures(most)]})


def column_specs(model: Any, names: Sequence[str]) -> dict[str, ColumnSpec]:
    """An estimator's ``columns``, ``special`` and ``least_share``, for the columns of its data."""
    if model.shape not in _SHAPES:
        raise InputError(f"There is no shape {model.shape!r}. {suggest(model.shape, _SHAPES)}")
    share = _checked(_Spec, {"least_share": model.least_share}, "").least_share
    for parameter in ("columns", "special"):
        if not isinstance(getattr(model, parameter), Mapping | None):
            raise InputError(f"{parameter} must be a dict with an entry for each column it names.")
    said = [(column, {"special": codes}) for column, codes in (model.special or {}).items()]
    by_position = dict(enumerate(names))
    specs = {} if share is None else dict.fromkeys(names, ColumnSpec(least_share=share))
    for column, keys in [*(model.columns or {}).items(), *said]:
        spec = _checked(ColumnSpec, keys, f"For the column {column!r}, ")
        if (name := find_column(column, by_position)) is not None:
            earlier = specs.get(name, ColumnSpec())
            given = {key: getattr(spec, key) for key in spec.model_fields_set}
            specs[name] = earlier.model_copy(
                update=given | {"special": earlier.special + spec.special}
            )
        elif not spec.ignore:
            raise InputError(f"The data has no column {column!r}. {suggest(column, names)}")
    return specs


def _checked(kind: Any, given: Any, place: str) -> Any:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        where, fault = ".".join(map(str, first["loc"])), f": {first['msg']}."
        if first["type"] == "extra_forbidden":
            within = Reason if "reasons" in first["loc"][:-1] else ColumnSpec
            known = (kind if len(first["loc"]) == 1 else within).model_fields
            fault = f" is no key. {suggest(first['loc'][-1], known)}"
        raise InputError(f"{place}{where or 'what is said'}{fault}") from None
