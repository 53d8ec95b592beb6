"""What a suite file may say."""

import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from mclp.errors import InputError
from mclp.files.atomic import StrPath
from mclp_formulations.features import suggest

SuiteSource = StrPath | Mapping[str, Any] | None
_BUILT_IN = {None: "default.toml", "standard": "standard.toml"}

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Sizes = Annotated[
    list[Count], Field(min_length=1), BeforeValidator(lambda n: n if isinstance(n, list) else [n])
]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}. {suggest(key, cls.model_fields)}")
        return given


def _or_bare(key: str) -> BeforeValidator:
    """An entry may also be just its formulation or solver."""
    return BeforeValidator(lambda entry: entry if isinstance(entry, dict) else {key: entry})


class FormulationEntry(_Table):
    formulation: Any
    name: str | None = None
    parameters: dict[str, Any] = {}


class DataEntry(_Table):
    """One of: a file, built-in data, or synthetic data of every size in ``rows`` x ``columns``.

    With ``optima``, by the name of a formulation, it is solved by just those.
    """

    name: str | None = None
    file: Annotated[Path, Field(strict=False)] | None = None
    target: str | None = None
    positive: str | int | None = None
    ignore: list[str] = []
    reading: dict[str, Any] = {}
    builtin: Literal["german"] | None = None
    rows: Sizes | None = None
    columns: Sizes = [20]
    kind: Literal["mixed", "continuous", "binary"] = "mixed"
    optima: dict[str, float] = {}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        own_keys = {
            "file": {"target", "positive", "ignore", "reading"},
            "builtin": set(),
            "rows": {"columns", "kind"},
        }
        sources = [key for key in own_keys if getattr(self, key) is not None]
        if len(sources) != 1:
            raise ValueError("give exactly one of the keys file, builtin and rows")
        if stray := self.model_fields_set - {"name", "optima", *sources, *own_keys[sources[0]]}:
            raise ValueError(f"the key {min(stray)} does not go with {sources[0]}")
        if self.optima and len(self.rows or [0]) * len(self.columns) > 1:
            raise ValueError("optima are those of one size")
        if self.file and self.target is None:
            raise ValueError("a file needs the key target")
        return self


class SolverEntry(_Table):
    solver: Any
    name: str | None = None
    options: dict[str, Any] = {}


class Settings(_Table):
    """What is the same for every run."""

    time_limit: Positive = 60.0
    memory_limit_gb: Positive = 4.0
    threads: Count = 1
    warm_up: bool = True
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    test_share: Annotated[float, Field(ge=0, lt=1)] = 0.3


class Suite(Settings):
    name: str = "Solver benchmark"
    data: Annotated[list[DataEntry], Field(min_length=1)]
    formulations: Annotated[
        list[Annotated[FormulationEntry, _or_bare("formulation")]], Field(min_length=1)
    ] = [FormulationEntry(formulation="weighted-m2")]
    solvers: (
        Annotated[list[Annotated[SolverEntry, _or_bare("solver")]], Field(min_length=1)] | None
    ) = None
    methods: Annotated[list[Literal["auto", "full"]], Field(min_length=1)] = ["auto", "full"]
    repeats: Count | None = None


def read_suite(source: SuiteSource, solvers: Sequence[Any] | None = None) -> tuple[Suite, Path]:
    """The suite in a TOML file or a mapping, and the folder that its paths start from."""
    folder = Path.cwd()
    try:
        if built_in := _BUILT_IN.get(None if source is None else str(source)):
            source = tomllib.loads(files(__package__).joinpath(built_in).read_text("utf-8"))
        elif source is not None and not isinstance(source, Mapping):
            folder = Path(source).resolve().parent
            source = tomllib.loads(Path(source).read_text("utf-8-sig"))
        return Suite.model_validate(
            dict(source or {}) | ({"solvers": list(solvers)} if solvers else {})
        ), folder
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The suite is not TOML in UTF-8: {error}") from error
    except ValidationError as error:
        raise InputError("\n".join(map(_describe, error.errors()))) from None


def _describe(fault: Any) -> str:
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
    at = f", at {place.removeprefix('.')}" if place else ""
    return f"In the suite{at}: {fault['msg'].removeprefix('Value error, ')}"
