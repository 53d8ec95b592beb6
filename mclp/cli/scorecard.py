"""The part of ``mclp fit`` that belongs to ``--scorecard``."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from mclp.cli.options import FormulationOptions
from mclp.cli.reporting import Report
from mclp.cli.terminal import print_table, say
from mclp.errors import InputError

_MOST_SHOWN = 300


def _option(flag: str, text: str, metavar: str | None = "N") -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Scorecard")


@dataclass(frozen=True)
class ScorecardOptions:
    wanted: Annotated[
        bool, _option("--scorecard", "Fit self-tuned curves, with points and probabilities.", None)
    ] = False
    base_points: Annotated[float, _option("--base-points", "The points at the base odds.")] = 600
    base_odds: Annotated[float, _option("--base-odds", "Odds against the positive class.")] = 50
    points_to_double: Annotated[
        float, _option("--points-to-double", "The points that double the odds.")
    ] = 20
    report: Report = None

    def model(self, formulation: FormulationOptions, in_parts: bool, **settings: Any) -> Any:
        """The estimator that these options ask for."""
        if not self.wanted:
            from mclp.estimators.linear_model import LinearModel

            if self != ScorecardOptions():
                raise InputError("--report and the scale of points need --scorecard.")
            return LinearModel(formulation.load(), **settings)
        from mclp.scorecard.estimator import ScorecardClassifier

        if formulation != FormulationOptions():
            raise InputError("--scorecard tunes its own model, so drop --formulation and --param.")
        if in_parts:
            raise InputError("--scorecard fits one file in memory, not a folder or on a cluster.")
        return ScorecardClassifier(
            base_points=self.base_points,
            base_odds=self.base_odds,
            points_to_double=self.points_to_double,
            **settings,
        )


def show_scorecard(model: Any) -> None:
    from mclp.reports.tables import class_name
    from mclp.scorecard.table import FORMATS, readable, scale_line

    card, positive = model.card_, class_name(model.positive_)
    chosen = model.tuning_[model.tuning_.chosen].iloc[0]
    say(f"Tuning chose {chosen['shape']}, with a held-out AUC of {chosen.auc:.3f}.")
    say(f"{scale_line(card, positive)} Below {card.cut_off:.1f} points it predicts {positive}.\n")
    table = readable(model.points_table_, card)
    title = "Points: a number's run straight between its listed values, and flat beyond them"
    print_table(table[:_MOST_SHOWN], title, FORMATS)
    if len(table) > _MOST_SHOWN:
        say(f"... and {len(table) - _MOST_SHOWN:,} more lines, with --report or --json.\n")
