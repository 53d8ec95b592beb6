"""``write_report``: the page for an evaluation, a comparison, a study, a card or a validation."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mclp.evaluation import Evaluation, OrdinalEvaluation
from mclp.files.atomic import StrPath
from mclp.reports import ordinal, plots, study_plots, style, summaries
from mclp.reports.page import Page
from mclp.reports.scorecard import scorecard_page
from mclp.reports.tables import cell, class_name
from mclp.reports.validation import validation_page

if TYPE_CHECKING:
    from mclp.scorecard.estimator import ScorecardClassifier
    from mclp.studies.across import Across
    from mclp.studies.comparison import Comparison
    from mclp.studies.zhu import Study
    from mclp.validation.result import Validation

    Reported = Comparison | Across | Study | ScorecardClassifier | Validation

Judged = Evaluation | OrdinalEvaluation

_CURVES = (plots.plot_roc, plots.plot_lift, plots.plot_lorenz, plots.plot_ks)
_CURVES_TEXT = (
    "The dashed grey line is a score that knows nothing. Read ROC when the aim is to find as many "
    "positives as possible, and lift when only the top of the list will be acted on."
)


def write_report(
    result: "Judged | Mapping[str, Judged] | Reported",
    path: StrPath,
    *,
    subject: str = "",
    remarks: Sequence[str] = (),
) -> None:
    """Write one self-contained HTML page.

    Args:
        result: An evaluation, several by name, a comparison, a study, a scorecard or a validation.
        subject: What the data is, for the title.
        remarks: Paragraphs of your own, shown under the first table.
    """
    subject = subject and f": {subject}"
    # The other types are told by their fields, so that an evaluation's page loads no solver.
    if isinstance(result, Judged | Mapping):
        named: Any = result if isinstance(result, Mapping) else {"score": result}
        ordered = any(isinstance(one, OrdinalEvaluation) for one in named.values())
        page = (ordinal.evaluation_page if ordered else _evaluation_page)(named, subject, remarks)
    elif hasattr(result, "reasons"):
        page = scorecard_page(result, subject, remarks)
    elif hasattr(result, "friedman_p"):
        from mclp.reports.across import across_page  # its statistics are slow to load

        page = across_page(result, subject, remarks)  # type: ignore[arg-type]
    elif hasattr(result, "csi"):
        page = validation_page(result, subject, remarks)  # type: ignore[arg-type]
    elif hasattr(result, "claims"):
        page = _study_page(result, subject, remarks)  # type: ignore[arg-type]
    else:
        page = _comparison_page(result, subject, remarks)
    page.write(path)


def _evaluation_page(
    results: Mapping[str, Evaluation], subject: str, remarks: Sequence[str]
) -> Page:
    name, best = max(results.items(), key=lambda named: named[1].auc)
    several = len(results) > 1
    level = (
        r.auc_interval.high >= best.auc_interval.low for r in results.values() if r is not best
    )
    lead = "has the highest AUC"
    lead = f"{name!r} {lead}{', but its interval overlaps that of another' * any(level)}. "
    verdict = lead * several + summaries.evaluation_verdict(best)
    page = Page(f"Score evaluation{subject}", verdict, summaries.classes_line(best))
    if several:
        page.table(summaries.measures_table(results))
    else:
        page.tiles(summaries.measures_table(results).drop(columns="Score").iloc[0].to_dict())
    page.text(*remarks)
    positive = class_name(best.positive)
    for name, result in results.items():
        which = f" of {name!r}" * several
        page.section(
            f"Thresholds{which}",
            f"A row is selected as {positive} when its score is above the threshold. "
            "Youden's threshold has the most TPR less FPR on these same rows, so new rows will do "
            "a little worse there.",
        )
        page.table(summaries.threshold_table(result))
        page.plots(plots.plot_scores(result), plots.plot_confusion(result))
        page.section(
            f"Deciles{which}",
            f"Ten equal bands, highest scores first. Lift is a band's rate of {positive} "
            f"over the overall rate, {cell(result.confusion.prior, '.1%')}. Rows tied across an "
            "edge are shared between the bands.",
        )
        page.table(summaries.decile_table(result))
    page.section("Curves", _CURVES_TEXT)
    page.plots(*(curve(results if several else best) for curve in _CURVES))
    return page


def _comparison_page(result: "Comparison", subject: str, remarks: Sequence[str]) -> Page:
    verdict, line = summaries.comparison_verdict(result), summaries.comparison_line(result)
    page = Page(f"Model comparison{subject}", verdict, line)
    page.table(summaries.comparison_table(result), marked=result.table.status != "ok")
    page.text(*summaries.comparison_notes(result), *remarks)
    if not (result.pooled or result.confusions):
        return page
    page.plots(study_plots.plot_auc(result))
    tested = (
        f"The interval, and the paired test against {result.baseline}, use Nadeau and Bengio's "
        "corrected t, which allows for the splits sharing training rows. Each p-value stands "
        "alone: among many models, expect one in twenty under 0.05 by chance."
    )
    if result.order:
        page.section("How to read the table", ordinal.MEANINGS, tested)
        page.section("Mean test AUC at each boundary")
        page.table(summaries.boundary_comparison(result))
        page.section("Confusion", "Test rows, scaled to the whole data set.")
        for name, counts in result.confusions.items():
            page.plots(
                plots.draw_confusion(counts.to_numpy().round(), result.order, style.short(name))
            )
        return page
    positive, negative = class_name(result.positive), class_name(result.negative)
    threshold = "its own boundary"
    if result.threshold == "youden":
        threshold = "the Youden threshold of its training rows"
    page.section(
        "How to read the table",
        "Every figure comes from test rows, which took no part in encoding, fitting or choosing a "
        f"threshold. AUC is the chance that a {positive} row scores above a "
        f"{negative} one. KS is the widest gap between the two classes' distributions. "
        f"Each class's accuracy (Acc.) is taken at {threshold}. Top lift is the rate of "
        f"{positive} in the highest-scored tenth, over the overall rate.",
        tested,
    )
    page.section(
        "Curves",
        f"{_CURVES_TEXT} The splits are averaged at each depth, so a legend can differ from the "
        "table. KS most of all is lower here, as its peak in a single split is partly luck.",
    )
    page.plots(*(curve(result.pooled) for curve in _CURVES))
    best = result.table.auc.idxmax()
    page.section(
        f"Deciles of {best}",
        "Test rows in ten equal bands, highest scores first, scaled to the whole data set.",
    )
    deciles = summaries.decile_table(result.pooled[best])
    page.table(deciles.drop(columns=["Highest score", "Lowest score"]))
    return page


def _study_page(result: "Study", subject: str, remarks: Sequence[str]) -> Page:
    verdict, line = summaries.study_verdict(result), summaries.study_line(result)
    page = Page(f"Class imbalance study{subject}", verdict, line)
    page.plots(study_plots.plot_accuracies(result))
    splits, results, claims = summaries.study_tables(result).items()
    page.section(splits[0], "Each size is split at random, keeping the classes' proportions.")
    page.table(splits[1])
    page.text(*remarks)
    page.section(
        results[0],
        "Under-sampling draws as many majority rows as there are minority rows. Over-sampling "
        "adds random copies of minority rows until the classes are level, and equal copies repeats "
        "each of them equally often. Weighted M2 keeps the rows and counts each minority row n2/n1 "
        "times.",
    )
    page.table(results[1], marked=result.table.status != "ok")
    page.text(*summaries.study_notes(result))
    page.section(claims[0], "A finding holds if it held in more than three quarters of the splits.")
    page.table(claims[1])
    page.section(
        "Figures 3 and 4: scores around the boundary",
        "M2 on the original classes, on the first of the largest training pools. A row left of b "
        f"is predicted {class_name(result.positive)}.",
    )
    page.plots(
        study_plots.plot_class_scores(result, "minority"),
        study_plots.plot_class_scores(result, "majority"),
    )
    return page
