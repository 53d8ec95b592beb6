"""Results in words and labelled tables, the same on a page and in the terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from mclp.evaluation import DeLongTest, Evaluation
from mclp.evaluation.delong import LEVEL
from mclp.reports.ordinal import order_line
from mclp.reports.tables import as_text, cell, class_name, count, p_value, span

if TYPE_CHECKING:
    from mclp.studies.comparison import Comparison
    from mclp.studies.zhu import Study

# The measures that models are ranked by: each in words, and what chance gives.
LEADING = {"auc": ("AUC", 0.5), "rank_correlation": ("rank correlation", 0.0)}


def evaluation_verdict(result: Evaluation) -> str:
    low, high = result.auc_interval
    positive, negative, top = (
        class_name(result.positive),
        class_name(result.negative),
        result.deciles.loc[1],
    )
    auc = f"AUC {result.auc:.3f}, 95% interval {span(low, high)}"
    if high < 0.5:
        return (
            f"The score runs the wrong way: it is high for {negative}, not for "
            f"{positive} ({auc}). Reverse the score, or name the other class as positive."
        )
    if not low > 0.5:
        return f"These rows do not show that the score finds {positive} better than chance ({auc})."
    return (
        f"The score ranks {positive} above {negative} in {result.auc:.0%} of pairs ({auc}). The "
        f"tenth of rows with the highest scores holds {top.tpr:.0%} of all {positive} rows, at "
        f"{top.lift:.1f} times the overall rate. The threshold {result.threshold:.4g} selects "
        f"{result.confusion.tpr:.0%} of {positive} and {result.confusion.fpr:.0%} of {negative}."
    )


def classes_line(result: Evaluation) -> str:
    matrix = result.confusion
    return (
        f"{count(matrix.total)} rows. The positive class is {result.positive!r} "
        f"({matrix.prior:.1%}), against {result.negative!r}."
    )


def measures_table(results: Mapping[str, Evaluation]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Score": name,
            "AUC": f"{result.auc:.4f}",
            "95% interval": span(*result.auc_interval),
            "Gini": f"{result.gini:.4f}",
            "KS": f"{result.ks:.4f}",
            "Top-decile lift": f"{result.deciles.lift[1]:.2f}",
        }
        for name, result in results.items()
    )


def paired_line(name: str, first: str, test: DeLongTest) -> str:
    return (
        f"The AUC of {name!r} differs from that of {first!r} by {test.difference:+.4f} (95% "
        f"interval {span(*test.interval)}, p {p_value(test.p_value, '= ')} by DeLong's "
        "paired test)."
    )


def threshold_table(result: Evaluation) -> pd.DataFrame:
    """A column for the threshold in use, and for some others worth a look."""
    choices = {"In use": result.threshold, "Youden": result.youden_threshold()}
    choices |= {f"Top {depth:.0%}": result.depth_threshold(depth) for depth in (0.1, 0.25)}
    rows = {
        "Threshold": ("threshold", ".6g"),
        "True positives": ("tp", None),
        "False positives": ("fp", None),
        "True negatives": ("tn", None),
        "False negatives": ("fn", None),
        f"Accuracy on {class_name(result.positive)} (TPR)": ("tpr", ".1%"),
        f"Accuracy on {class_name(result.negative)}": ("tnr", ".1%"),
        "False positive rate (FPR)": ("fpr", ".1%"),
        "Accuracy": ("accuracy", ".1%"),
        "Balanced accuracy": ("balanced_accuracy", ".1%"),
        "Depth": ("depth", ".1%"),
        "Hit rate (PV)": ("hit_rate", ".1%"),
        "Lift": ("lift", ".2f"),
    }
    table = {"Measure": list(rows)}
    for name, threshold in choices.items():
        found = result.at(threshold).to_dict()
        table[name] = [
            cell(found[key], spec) if spec else count(found[key]) for key, spec in rows.values()
        ]
    return pd.DataFrame(table)


def decile_table(result: Evaluation) -> pd.DataFrame:
    deciles = result.deciles.reset_index()
    deciles[["rows", "positives"]] = deciles[["rows", "positives"]].map(count)
    return _labelled(
        deciles,
        decile=("Decile", "d"),
        max_score=("Highest score", ".4g"),
        min_score=("Lowest score", ".4g"),
        rows=("Rows", ""),
        positives=("Positives", ""),
        hit_rate=("Hit rate", ".1%"),
        lift=("Lift", ".2f"),
        cumulative_lift=("Lift so far", ".2f"),
        tpr=("Found so far", ".1%"),
        ks=("KS", ".3f"),
    )


def comparison_verdict(result: "Comparison") -> str:
    table, baseline = result.table, result.baseline
    sound = table[table.status.str.match("ok|time limit")]
    if sound.empty:
        return "No model gave a usable fit on every split."
    best, (name, chance) = sound[result.measure].idxmax(), LEADING[result.measure]
    mean, low, high = table.loc[best].iloc[:3]
    words = f"{best} ranks best, with a mean test {name} of {mean:.3f}"
    if len(sound) > 1 and not _leads(result, sound, best):
        words = f"No model is shown to be best. {best} has the highest mean test {name}, {mean:.3f}"
    words += f" (95% interval {span(low, high)})."
    if not low > chance:
        words += " That is not shown to be better than chance."
    rivals = sound.drop(index=baseline, errors="ignore").dropna(subset="p_value")
    if len(rivals):
        rival = rivals.loc[rivals[result.measure].idxmax()]
        gap = f"{abs(rival.difference):.3f} {'ahead of' if rival.difference > 0 else 'behind'}"
        meaning = "more than chance explains" if rival.p_value < LEVEL else "within chance"
        words += (
            f" {'It' if rival.name == best else rival.name} is "
            f"{'level with' if gap.startswith('0.000') else gap} the baseline {baseline}; the "
            f"difference is {meaning} (p {p_value(rival.p_value, '= ')})."
        )
    if len(unsound := table.index.difference(sound.index, sort=False)):
        words += f" Failed or collapsed: {', '.join(unsound)}."
    return words


def _leads(result: "Comparison", sound: pd.DataFrame, best: str) -> bool:
    """Whether it is ahead of every other model by more than chance."""
    return all(result.p_value(best, other) < LEVEL for other in sound.index.drop(best))


def comparison_line(result: "Comparison") -> str:
    classes = f"The positive class is {result.positive!r}, against {result.negative!r}."
    classes = order_line(result.order) if result.order else classes
    return f"{result.rows:,} rows, {result.runs.split.nunique()} splits. {classes}"


def comparison_table(result: "Comparison") -> pd.DataFrame:
    table, measure = result.table.reset_index(), result.measure
    table["interval"] = list(
        map(span, table[f"{measure}_low"], table[f"{measure}_high"], strict=True)
    )
    table["p_value"] = table.p_value.map(p_value)
    if result.order:
        heading = "Rank correlation"
        others = {
            "mean_error": ("Mean error", ".3f"),
            "accuracy": ("Accuracy", ".1%"),
            "within_one": ("Within one", ".1%"),
        }
    else:
        heading = "AUC"
        others = {
            "ks": ("KS", ".3f"),
            "positive_accuracy": (f"Acc. {class_name(result.positive)}", ".1%"),
            "negative_accuracy": (f"Acc. {class_name(result.negative)}", ".1%"),
            "top_decile_lift": ("Top lift", ".2f"),
        }
    return _labelled(
        table,
        model=("Model", ""),
        **{measure: (heading, ".3f")},
        interval=("95% interval", ""),
        difference=("vs base", "+z.3f"),
        p_value=("p", ""),
        **others,
        fit_seconds=("Fit (s)", ".3f"),
        status=("Status", ""),
    )


def boundary_comparison(result: "Comparison") -> pd.DataFrame:
    """A row for each boundary of ordered classes, with each model's mean AUC."""
    table = result.table.filter(regex="^auc ").T.dropna(how="all").map(lambda auc: cell(auc, ".3f"))
    return table.rename(index=lambda name: name.removeprefix("auc ")).reset_index(names="Boundary")


def comparison_notes(result: "Comparison") -> list[str]:
    notes = [f"{name}: {note}" for name, note in result.table.note.items() if note]
    if result.shared:
        notes.append(f"No split parts rows that share {' or '.join(result.shared)}.")
    return notes + ["Each split tests on later rows than it trains on."] * result.in_time


def study_verdict(result: "Study") -> str:
    rows = result.table.train_rows.max()
    largest = result.table[result.table.train_rows == rows]
    before, after = largest.iloc[0], largest.iloc[-1]

    def change(measure: str, spec: str) -> str:
        return f"from {cell(before[measure], spec)} to {cell(after[measure], spec)}"

    words = (
        f"With {rows:,} training rows, weighting moves the accuracy on "
        f"{class_name(result.minority)} {change('minority_accuracy', '.0%')}, that on "
        f"{class_name(result.majority)} {change('majority_accuracy', '.0%')}, and AUC "
        f"{change('auc', '.3f')}."
    )
    held, failed = (result.claims.verdict.eq(verdict).sum() for verdict in ("holds", "fails"))
    words += (
        f" Of {len(result.claims)} checks on the paper's findings, {held} held and {failed} failed."
    )
    if unsound := result.runs.status.isin(["failed", "collapsed"]).sum():
        words += f" {unsound} of the {len(result.runs)} fits collapsed or failed."
        words += "" if result.modern else " Try the modern defaults (--modern)."
    return words


def study_line(result: "Study") -> str:
    form = "with the modern defaults" if result.modern else "as published (b = 1)"
    return (
        f"M2 {form}, {len(result.runs):,} fits. The positive class is {result.positive!r}; "
        f"the minority is {result.minority!r}."
    )


def study_tables(result: "Study") -> dict[str, pd.DataFrame]:
    claims = result.claims.assign(
        held=[f"{held} of {splits}" for held, splits in result.claims[["held", "splits"]].values]
    )
    return {
        "Table 1: the splits": result.splits.rename(
            columns=lambda name: name.replace("_", " ").capitalize()
        ),
        "Table 2: mean results on the test rows": _labelled(
            result.table,
            train_rows=("Train rows", ",d"),
            method=("Method", ""),
            minority_accuracy=("Minority accuracy", ".1%"),
            majority_accuracy=("Majority accuracy", ".1%"),
            auc=("AUC", ".3f"),
            fit_seconds=("Fit (s)", ".3f"),
            fits=("Fits", "d"),
            status=("Status", ""),
        ),
        "The paper's findings on this data": _labelled(
            claims,
            claim=("No.", ""),
            finding=("Finding", ""),
            held=("Held in", ""),
            verdict=("Verdict", ""),
        ),
    }


def study_notes(result: "Study") -> list[str]:
    """One example of each kind of trouble."""
    troubled = result.runs[result.runs.status != "ok"].drop_duplicates("status")
    return [f"For example, {run.method}: {run.note}" for run in troubled.itertuples()]


def _labelled(table: pd.DataFrame, **columns: tuple[str, str]) -> pd.DataFrame:
    """These columns as text, each given as its heading and its format."""
    text = as_text(table[list(columns)], {key: spec for key, (_, spec) in columns.items()})
    return text.set_axis([heading for heading, _ in columns.values()], axis=1)
