"""The part of ``mclp fit`` that belongs to ``--scorecard``."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mclp.cli.options import DataOptions, FormulationOptions, Many, parse_number, split_setting
from mclp.cli.reporting import Report
from mclp.cli.terminal import print_table, say
from mclp.errors import InputError

_MOST_SHOWN, _MOST_PAIRS = 300, 5


def _option(flag: str, text: str, metavar: str | None = "N") -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Scorecard")


@dataclass(frozen=True)
class Spec:
    spec: Annotated[
        Path | None,
        _option(
            "--spec", "A TOML file of the card's codes, bins, constraints and reasons.", "FILE"
        ),
    ] = None

    @cached_property
    def _said(self) -> dict[str, Any]:
        if self.spec is None:
            return {}
        from mclp.scorecard.spec import ColumnSpec, read_spec

        said = read_spec(self.spec)
        return said | {"columns": {k: ColumnSpec(**v) for k, v in said.get("columns", {}).items()}}

    @property
    def left_out(self) -> dict[str, str]:
        return {name: c.left_out for name, c in self._said.get("columns", {}).items() if c.ignore}

    def applied(self, data: DataOptions) -> DataOptions:
        """The options with which the file is read as the spec needs it."""
        columns = self._said.get("columns", {})
        levels = [name for name, own in columns.items() if own.is_category and not own.ignore]
        return replace(
            data,
            positive=self._said.get("positive") if data.positive is None else data.positive,
            categories=[*(data.categories or ()), *levels],
            ignore=[*(data.ignore or ()), *self.left_out],
        )


@dataclass(frozen=True, kw_only=True)
class ScorecardOptions:
    scorecard: Annotated[
        bool, _option("--scorecard", "Fit self-tuned curves, with points and probabilities.", None)
    ] = False
    file: Spec = Spec()
    shape: Annotated[
        Literal["curves", "bins"] | None,
        _option("--shape", "bins is the classic card of intervals and whole points.", None),
    ] = None
    special: Annotated[
        Many, _option("--special", "Values with points of their own. Repeatable.", "COLUMN=-7,-8")
    ] = None
    least_share: Annotated[
        float | None,
        _option("--least-share", "The least share of the rows in a bin or level.", "SHARE"),
    ] = None
    interactions: Annotated[
        Many,
        _option("--interactions", "Pairs of columns: auto, a count, or A:B, repeated.", "PAIRS"),
    ] = None
    base_points: Annotated[
        float | None, _option("--base-points", "The points at the base odds; 600.")
    ] = None
    base_odds: Annotated[
        float | None, _option("--base-odds", "Odds against the positive class; 50.")
    ] = None
    points_to_double: Annotated[
        float | None, _option("--points-to-double", "The points that double the odds; 20.")
    ] = None
    report: Report = None

    @property
    def wanted(self) -> bool:
        return self.scorecard or self.file.spec is not None

    def model(self, formulation: FormulationOptions, **settings: Any) -> Any:
        """The estimator that these options ask for. They come before what a spec says."""
        if not self.wanted:
            from mclp.estimators.linear_model import LinearModel

            if self != ScorecardOptions():
                raise InputError(
                    "--report and the options of a card's shape and scale need --scorecard."
                )
            return LinearModel(formulation.load(), **settings)
        from mclp.scorecard.estimator import ScorecardClassifier

        if formulation != FormulationOptions():
            raise InputError("--scorecard tunes its own model, so drop --formulation and --param.")
        names = "shape", "least_share", "base_points", "base_odds", "points_to_double"
        settings |= {name: value for name in names if (value := vars(self)[name]) is not None}
        if self.interactions:
            settings["interactions"] = _interactions(self.interactions)
        for name, codes in (split_setting(text, last=True) for text in self.special or ()):
            own = settings.setdefault("special", {}).setdefault(name, [])
            own += map(parse_number, codes.split(","))
        if self.file.spec is None:
            return ScorecardClassifier(**settings)
        return ScorecardClassifier.from_spec(self.file.spec, **settings)


def _interactions(texts: list[str]) -> Any:
    if len(texts) == 1 and (texts[0] == "auto" or texts[0].isdecimal()):
        return texts[0] if texts[0] == "auto" else int(texts[0])
    pairs = [[name.replace(r"\:", ":") for name in re.split(r"(?<!\\):", text)] for text in texts]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(
            r"--interactions takes auto, a count, or pairs such as age:income. Write a : within a "
            r"name as \:."
        )
    return pairs


def describe_pairs(model: Any) -> list[dict[str, Any]]:
    return [
        {"columns": names, "down": table.index, "across": table.columns, "points": table.to_numpy()}
        for names, table in model.pair_tables_.items()
    ]


def show_scorecard(model: Any) -> None:
    from mclp.reports import card_tables
    from mclp.scorecard.pair_tables import readable_pair

    card, positive, held = model.card_, card_tables.own_label(model), model.development_.performance
    chosen = model.tuning_[model.tuning_.chosen].iloc[0]
    details = f" and details at a price of {chosen.price:g}" * bool(
        chosen.price > 0 and not card.whole
    )
    say(
        f"Tuning chose {chosen['shape']}{details}, with a held-out AUC of {chosen.auc:.3f} "
        f"(Gini {held.gini:.3f}, KS {held.ks:.3f})."
    )
    cut_off = card_tables.points_text(card, card.least_approved)
    say(
        f"{card_tables.scale_line(card, positive)} Below {cut_off} points it predicts {positive}.\n"
    )
    table = card_tables.readable(model.points_table_, card)
    print_table(table[:_MOST_SHOWN], f"Points: {card_tables.reading_line(card).lower()}")
    if idle := card_tables.without_points(card):
        say(f"{idle}\n")
    if len(table) > _MOST_SHOWN:
        say(f"... and {len(table) - _MOST_SHOWN:,} more lines, with --report or --json.\n")
    for names, points in list(model.pair_tables_.items())[:_MOST_PAIRS]:
        print_table(readable_pair(points), f"Further points for {' × '.join(names)}")
    if len(card.pairs) > _MOST_PAIRS:
        say(f"... and {len(card.pairs) - _MOST_PAIRS:,} more pairs, with --report or --json.\n")
