"""The options that commands share, each declared once."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mclp.cli.rules import parse_rule
from mclp.errors import InputError
from mclp.reading import ReadOptions
from mclp_solvers import DEFAULT_SOLVER

if TYPE_CHECKING:
    from mclp.files.dataset import Dataset
    from mclp_formulations import Formulation


def option(panel: str | None, flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel)


COLUMNS_PANEL, _FILE, _MODEL, _SIDE = (
    "Columns",
    "Reading the file",
    "Model and solver",
    "Side constraints",
)
STANDARD = "standard"  # the name of the suite that comes with mclp
Many = list[str] | None

DataPath = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A text, Excel, Parquet, SAS, SPSS, Stata, ARFF or LIBSVM file; - is standard input.",
    ),
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from 'mclp fit'.")]
ModelTarget = Annotated[
    str | None,
    option(
        COLUMNS_PANEL, "--target", "COLUMN", "The labels; by default the model's own, if there."
    ),
]
Json = Annotated[bool, option(None, "--json", None, "Print the result as JSON, for scripts.")]
Scheduler = Annotated[
    str | None, option(None, "--scheduler", "ADDRESS", "Run on this Dask cluster.")
]
Target = Annotated[str, option(COLUMNS_PANEL, "--target", "COLUMN", "The column of labels.")]
Positive = Annotated[
    str | None,
    option(
        COLUMNS_PANEL,
        "--positive",
        "LABEL",
        "The class to find; by default 1, yes, bad or the like, else the rarer.",
    ),
]
Weight = Annotated[
    str | None, option(COLUMNS_PANEL, "--weight", "COLUMN", "A column of row weights.")
]


@dataclass(frozen=True)
class Reading(ReadOptions):
    encoding: Annotated[
        str, option(_FILE, "--encoding", "NAME", "Such as gbk, latin-1 or utf-16.")
    ] = "utf-8"
    delimiter: Annotated[
        str | None, option(_FILE, "--delimiter", "CHAR", "What separates cells; also tab or space.")
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        option(_FILE, "--decimal", None, "The decimal mark, where 1,234 could be either."),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        option(_FILE, "--date-order", None, "For dates such as 01/02/2024."),
    ] = None
    percent: Annotated[
        Literal["number", "fraction"] | None,
        option(_FILE, "--percent", None, "Whether 12% equals a bare 12 or 0.12."),
    ] = None
    missing: Annotated[
        list[str], option(_FILE, "--missing", "TEXT", "Another spelling of a missing value.")
    ] = ()  # type: ignore[assignment]
    header_line: Annotated[
        int | None, option(_FILE, "--header-line", "N", "The line that names the columns.")
    ] = None
    sheet: Annotated[str | None, option(_FILE, "--sheet", "NAME", "The Excel sheet.")] = None
    no_header: Annotated[
        bool, option(_FILE, "--no-header", None, "There is none; call the columns 1, 2 and so on.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    path: DataPath
    target: Target
    positive: Positive = None
    weight: Weight = None
    group: Annotated[
        str | None,
        option(
            COLUMNS_PANEL, "--group", "COLUMN", "No feature; its rows share a side of each split."
        ),
    ] = None
    time: Annotated[
        str | None,
        option(
            COLUMNS_PANEL, "--time", "COLUMN", "No feature; the period, for screen and compare."
        ),
    ] = None
    ignore: Annotated[
        Many, option(COLUMNS_PANEL, "--ignore", "COLUMN", "Leave a column out. Repeatable.")
    ] = None
    categories: Annotated[
        Many,
        option(COLUMNS_PANEL, "--category", "COLUMN", "Read a column as categories. Repeatable."),
    ] = None
    numbers: Annotated[
        Many, option(COLUMNS_PANEL, "--number", "COLUMN", "Read a column as numbers. Repeatable.")
    ] = None
    drop_unlabelled: Annotated[
        bool, option(COLUMNS_PANEL, "--drop-unlabelled", None, "Leave out rows that have no label.")
    ] = False
    fences: Annotated[
        bool,
        option(
            COLUMNS_PANEL,
            "--fences/--no-fences",
            None,
            "Hold far values at a fence, and mark codes.",
        ),
    ] = True
    reading: Reading

    def read(self, order: Sequence[str] | None = None) -> "Dataset":
        """Read the file, and say on standard error what was left out."""
        from mclp.cli.terminal import note
        from mclp.files.dataset import read_dataset

        roles = self.keywords(order)
        dataset = read_dataset(self.path, self.target, options=self.reading, **roles)
        for remark in dataset.notes:
            note(remark)
        return dataset

    def refuse_time(self, command: str) -> None:
        if self.time:
            raise InputError(f"{command} splits at random, so it takes no --time. Use compare.")

    def keywords(self, order: Sequence[str] | None = None) -> dict[str, Any]:
        return {
            "positive": self.positive,
            "order": order,
            "weight": self.weight,
            "group": self.group,
            "time": self.time,
            "numbers": self.numbers or (),
            "ignore": self.ignore or (),
            "categories": self.categories or (),
            "drop_unlabelled": self.drop_unlabelled,
        }


@dataclass(frozen=True, kw_only=True)
class DataOrSuite(DataOptions):
    """A data file with its options, or a suite, which says for itself how its files are read."""

    target: Annotated[
        str | None,
        option(COLUMNS_PANEL, "--target", "COLUMN", "The column of labels; a suite needs none."),
    ] = None  # type: ignore[assignment]

    def is_suite(self) -> bool:
        if not (
            self.path.suffix.lower() == ".toml" or (str(self.path) == STANDARD and not self.target)
        ):
            if self.target is None:
                raise typer.BadParameter("a data file needs it.", param_hint="'--target'")
            return False
        if self != DataOrSuite(path=self.path, reading=self.reading, fences=self.fences):
            raise InputError(
                "A suite names the columns of each data set itself. Drop those options."
            )
        if replace(self.reading, missing=[*self.reading.missing]) != Reading(missing=[]):
            raise InputError("A suite says how each file is read, under its key reading.")
        return True


@dataclass(frozen=True)
class FormulationOptions:
    formulation: Annotated[
        str | None,
        option(
            _MODEL,
            "--formulation",
            "NAME",
            "A name from 'mclp list', or file.py:Name. By default weighted-m2.",
        ),
    ] = None
    parameters: Annotated[
        Many, option(_MODEL, "--param", "KEY=VALUE", "A parameter of it, such as l1=0.2.")
    ] = None

    def load(self, default: "str | Formulation" = "weighted-m2") -> "Formulation":
        from mclp.plugins import load_formulation

        spec = default if self.formulation is None else self.formulation
        return load_formulation(spec, parse_settings(self.parameters))


@dataclass(frozen=True)
class SolverOptions:
    solver: Annotated[
        str, option(_MODEL, "--solver", "NAME", "One from 'mclp list', pyomo:NAME or file.py:Name.")
    ] = DEFAULT_SOLVER
    solver_options: Annotated[
        Many, option(_MODEL, "--solver-option", "KEY=VALUE", "Passed to the solver.")
    ] = None
    method: Annotated[
        Literal["auto", "full"],
        option(_MODEL, "--method", None, "full hands every row to the solver."),
    ] = "auto"
    time_limit: Annotated[
        float | None, option(_MODEL, "--time-limit", "SECONDS", "Stop solving after this long.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """For ``mclp.solve`` or ``MCLPClassifier``."""
        from mclp.plugins import load_backend

        return {
            "solver": load_backend(self.solver),
            "solver_options": parse_settings(self.solver_options) or None,
            "method": self.method,
            "time_limit": self.time_limit,
        }


@dataclass(frozen=True)
class ConstraintOptions:
    monotone: Annotated[
        Many, option(_SIDE, "--monotone", "COLUMN=rises|falls", "How risk moves with a column.")
    ] = None
    bounds: Annotated[
        Many,
        option(_SIDE, "--bounds", "COLUMN=LOW:HIGH", "Bound a coefficient; one may be blank."),
    ] = None
    max_features: Annotated[
        int | None, option(_SIDE, "--max-features", "K", "Use at most K columns.")
    ] = None
    group_gap: Annotated[
        Many, option(_SIDE, "--group-gap", "COLUMN=LIMIT", "Limit gaps in groups' mean scores.")
    ] = None
    score_groups: Annotated[
        bool, option(_SIDE, "--score-groups", None, "Let a --group-gap column itself be scored.")
    ] = False
    rules: Annotated[
        Many, option(_SIDE, "--rule", "TEXT", "Such as 'age<=25 & job=none|student -> bad'.")
    ] = None
    rule_price: Annotated[
        float | None, option(_SIDE, "--rule-price", "PRICE", "Let rules be broken at this price.")
    ] = None
    rule_others: Annotated[
        Literal["any", "average"],
        option(_SIDE, "--rule-others", None, "What the columns that a rule leaves out may hold."),
    ] = "any"

    def load(self) -> list[Any]:
        from mclp_formulations import CoefBounds, GroupGap, Knowledge, MaxFeatures, Monotone

        def pairs(texts: Many) -> list[tuple[str, str]]:
            return [split_setting(text, last=True) for text in texts or ()]

        found: list[Any] = []
        for column, risk in pairs(self.monotone):
            found.append(Monotone(column, risk))  # type: ignore[arg-type]
        for column, span in pairs(self.bounds):
            if span.count(":") != 1:
                raise InputError(f"--bounds needs LOW:HIGH, LOW: or :HIGH, not {span!r}.")
            found.append(
                CoefBounds(column, *(parse_number(x) if x else None for x in span.split(":")))
            )
        found += [
            GroupGap(column, parse_number(limit), self.score_groups)
            for column, limit in pairs(self.group_gap)
        ]
        if not self.rules and (self.rule_price is not None or self.rule_others != "any"):
            raise InputError("--rule-price and --rule-others need a --rule.")
        for when, then in map(parse_rule, self.rules or ()):
            found.append(Knowledge(when, then, others=self.rule_others, price=self.rule_price))
        if self.max_features is not None:
            found.append(MaxFeatures(self.max_features))
        return found


def parse_settings(texts: Sequence[str] | None) -> dict[str, Any]:
    """``KEY=VALUE`` pairs. A value is JSON, ``None``, ``True`` or ``False``, or else text."""
    words = {"none": None, "true": True, "false": False}
    settings = {}
    for name, text in map(split_setting, texts or ()):
        try:
            settings[name] = json.loads(re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", text))
        except ValueError:
            settings[name] = words.get(text.lower(), text)
    return settings


def split_named(text: str) -> tuple[str, list[str]]:
    """A name, and the ``KEY=VALUE`` pairs that follow it after commas."""
    name, *settings = re.split(r",(?=[\w/.]+=)", text)
    return name, settings


def split_setting(text: str, last: bool = False) -> tuple[str, str]:
    name, sign, value = text.rpartition("=") if last else text.partition("=")
    if not sign:
        raise InputError(f"Expected NAME=VALUE, not {text!r}.")
    return name.strip(), value.strip()


def parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"Expected a number, not {text!r}.") from None
