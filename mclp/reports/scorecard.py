"""A scorecard's page, for those who must sign it off."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mclp.deploy.model_file import checksum_of, describe_fit
from mclp.estimators.leaks import leak_remark
from mclp.reports import card_tables, plots
from mclp.reports.card_plots import draw_pair, draw_points
from mclp.reports.card_tables import points_text
from mclp.reports.cutoff import plot_cutoffs
from mclp.reports.page import Page
from mclp.reports.tables import count, span
from mclp.scorecard.card import Card
from mclp.scorecard.pair_tables import readable_pair

_MOST_PLOTS, _MOST_PAIR_PLOTS = 40, 20


def scorecard_page(
    model: Any,
    subject: str,
    remarks: Sequence[str],
    cutoffs: tuple[pd.DataFrame, str] | None = None,
) -> Page:
    """``cutoffs`` is a table of them and whose rows it is of, in place of the held-out ones."""
    card, record, positive = model.card_, describe_fit(model), card_tables.own_label(model)
    tuning, development = pd.DataFrame(record["tuning"]), model.development_
    base, cut_off = (points_text(card, p) for p in (card.base_points, card.least_approved))
    pairs = f" and {len(card.pairs)} pairs of columns" * bool(card.pairs)
    why = (
        "is declined"
        if card.chosen_cut_off is not None
        else f"is riskier than the average training row ({card.prior:.1%})"
    )
    verdict = (
        f"A row earns {base} base points, plus points for each of {len(card.used)} columns{pairs}. "
        f"Below {cut_off} points it {why}, and is predicted {positive}."
    )
    tiles = {"Held-out Gini": f"{2 * tuning.auc[tuning.chosen].item() - 1:.3f}"}
    if development and (found := development.performance):
        tiles["Held-out KS"] = f"{found.ks:.3f}"
        verdict += " Its held-out ranking is not shown to beat chance." * (
            found.gini_interval[0] <= 0
        )
        verdict += f" {leak_remark(development.leaks)}" * bool(development.leaks)
    page = Page(f"Scorecard{subject}", verdict, card_tables.scale_line(card, positive))
    columns = f"{len(card.used)} of {len(card.characteristics)}"
    page.tiles(tiles | {"Base points": base, "Cut-off": cut_off, "Columns with points": columns})
    page.text(*remarks)
    _add_data(page, model)
    _add_constraints(page, record)
    _add_columns(page, model, pd.DataFrame(record["importance"]), positive)
    _add_pairs(page, list(model.pair_tables_.values()))
    if cutoffs is None and development and development.held_out:
        cutoffs = model.cutoff_table(), card_tables.HELD_OUT
    if cutoffs is not None:
        line = card_tables.cutoff_line(cutoffs[0], card, cutoffs[1])
        page.section("Cut-off", f"{line} {card_tables.grades_line(card)}")
        page.plots(plot_cutoffs(model, cutoffs[0]))
        page.table(card_tables.readable_cutoffs(cutoffs[0], card))
    _add_probabilities(page, card, pd.DataFrame(record["calibration"]), positive)
    _add_fit(page, record, tuning)
    return page


def _add_data(page: Page, model: Any) -> None:
    encoder, facts = model.encoder_, {}
    left_out = {c.name: c.reason for c in encoder.columns_ if c.kind == "unused"}
    if found := model.development_:
        weights = "None: each row counts once"
        if found.total_weight is not None:
            weights = f"{found.weight or 'Given'}, adding up to {count(found.total_weight)}"
        left_out = {**found.left_out, **left_out}
        facts = {
            "Rows and columns": f"{found.rows:,} rows of {len(encoder.columns_):,} columns",
            "Target": f"{found.target or 'Unnamed'}, in which {model.positive_!r} is the bad "
            f"outcome: {found.rate:.2%} of the rows",
            "Weights": weights,
        }
        if held := found.performance:
            facts["Held-out Gini"] = f"{held.gini:.3f} (95% interval {span(*held.gini_interval)})"
            facts["Held-out KS"] = f"{held.ks:.3f} (95% interval {span(*held.ks_interval)})"
    facts["Left out"] = "; ".join(f"{name} ({why})" for name, why in left_out.items()) or "Nothing"
    facts["Checksum of the model file"] = checksum_of(model)
    page.section("The data and the model")
    page.facts(facts)


def _add_constraints(page: Page, record: Mapping[str, Any]) -> None:
    if said := record.get("in_words", record["constraints"]):
        page.section("What the card had to keep to")
        page.items(said)
    else:
        page.text("No constraint was set: the data alone shaped the card.")


def _add_columns(page: Page, model: Any, importance: pd.DataFrame, positive: str) -> None:
    card = model.card_
    page.section(
        "Columns and reasons",
        "Points are counted from the average row. A row's main reason is the column in which it "
        "loses most; the shares are of the training rows that are riskier than average."
        + " A pair's points count half for each of its columns."
        * bool(card.pairs),
    )
    headings = {"column": "Column", "points": "Mean points either way", "reason": "Main reason"}
    used = importance[importance.column.isin(card.used)].rename(columns=headings)
    if labels := dict(card.labels):
        used.insert(1, "Label", used.Column.map(labels).fillna(""))
    page.table(used, {headings["points"]: ".1f", "Main reason": ".1%"})
    page.text(*filter(None, [card_tables.without_points(card)]))

    table = model.points_table_
    lines, own = (
        table.iloc[1:].groupby("column"),
        {c.name for c in card.characteristics if not c.is_flat},
    )
    first = f" These are the first {_MOST_PLOTS} columns." * (len(own) > _MOST_PLOTS)
    page.section(
        "Bins" if card.whole else "Curves",
        "More points mean less risk. Diamonds are the observed bad rate of ten rows or more, on an "
        "axis that runs downwards; they do not allow for the other columns, as the points do. "
        f"Codes and gaps stand apart, on the right. Each plot has scales of its own.{first}",
    )
    names = [name for name in importance.column if name in own][:_MOST_PLOTS]
    page.plots(*(draw_points(model, name, lines.get_group(name)) for name in names))
    page.section(
        "Points table",
        f"{card_tables.reading_line(card)}. The count and the rate of {positive} are of just the "
        "training rows that a line names. A line with none is for what training never saw.",
    )
    page.table(card_tables.readable(table, card), grouped=True)
    if card.wordings:
        page.section(
            "The texts of the reasons", "Any other reason is told by its column and value."
        )
        page.table(pd.DataFrame(card.wordings).rename(columns=str.capitalize), grouped=True)


def _add_pairs(page: Page, tables: list[pd.DataFrame]) -> None:
    if not tables:
        return
    first = f" The plots are of the first {_MOST_PAIR_PLOTS}." * (len(tables) > _MOST_PAIR_PLOTS)
    page.section(
        "Pairs",
        "Each pair of columns earns these further points, the strongest pair first. They run "
        f"straight between a number's listed values, and stay flat beyond them.{first}",
    )
    page.plots(*map(draw_pair, tables[:_MOST_PAIR_PLOTS]))
    for table in tables:
        page.table(readable_pair(table))


def _add_probabilities(page: Page, card: Card, bands: pd.DataFrame, positive: str) -> None:
    page.section(
        "Probabilities",
        f"The chance of {positive} comes from a logistic curve through held-out scores, at the "
        "training rows' own rate. The plot sets it against the outcomes of those rows, in tenths.",
    )
    page.plots(plots.draw_calibration(bands))
    step = card.scale.points_to_double
    points = step * (round(card.cut_off / step) + np.arange(-4, 5))
    chance = card.probability((points - card.cut_off) / card.scale.factor)
    scale = {"Points": points, "Odds against": (1 - chance) / chance, "Chance": chance}
    page.table(pd.DataFrame(scale), {"Points": "g", "Odds against": ",.2f", "Chance": ".2%"})


def _add_fit(page: Page, record: Mapping[str, Any], tuning: pd.DataFrame) -> None:
    page.section(
        "Tuning and the final solve",
        "Loss is the held-out Brier score with balanced classes. The favourite, in the first "
        "row, stays unless another's loss is lower by more than the standard error of their "
        "difference. A row with a price is that winner with details, and must beat it by a "
        "quarter of one. A row of bins is the winner cut into intervals. "
        "The chosen AUC helped to choose it, so expect a little less on new rows.",
    )
    shown = tuning.assign(chosen=np.where(tuning.chosen, "yes", ""))
    shown = shown.rename(columns=lambda name: {"l1": "l1", "auc": "AUC"}.get(name, name.title()))
    page.table(shown, {"AUC": ".3f", "Loss": ".4f", "Error": ".4f"})
    bound = "" if record["lower_bound"] is None else f", lower bound {record['lower_bound']:.8g}"
    page.text(
        f"{record['formulation']} on {record['solver']} ended {record['status']}: objective "
        f"{record['objective']:.8g}{bound}.",
    )
