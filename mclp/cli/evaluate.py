"""``mclp evaluate``."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mclp.cli.options import DataPath, Json, Positive, Reading, Target, Weight, option
from mclp.cli.ordinal import Order, show_evaluations
from mclp.cli.reporting import Report, save_report
from mclp.cli.terminal import note, print_json, print_table, say
from mclp.errors import InputError
from mclp.files.atomic import check_output

if TYPE_CHECKING:
    from mclp.deploy.scores import Score
    from mclp.evaluation import Evaluation

_PANEL = "Threshold (at most one; by default the model's own, 0 or 0.5)"


@dataclass(frozen=True)
class ThresholdOptions:
    value: Annotated[
        float | None, option(_PANEL, "--threshold", "SCORE", "A score above this is positive.")
    ] = None
    youden: Annotated[bool, option(_PANEL, "--youden", None, "The most TPR less FPR.")] = False
    costs: Annotated[
        tuple[float, float] | None,
        option(_PANEL, "--costs", "FP FN", "The least cost, given that of each kind of error."),
    ] = None
    depth: Annotated[
        float | None,
        option(_PANEL, "--depth", "SHARE", "Select this share of rows, such as 0.1."),
    ] = None

    def __post_init__(self) -> None:
        if self.youden + sum(x is not None for x in (self.value, self.costs, self.depth)) > 1:
            raise InputError("Give only one of --threshold, --youden, --costs and --depth.")

    def choose(self, result: "Evaluation", score: "Score") -> float:
        if self.value is not None:
            return score.sign * self.value
        if self.youden:
            return result.youden_threshold()
        if self.costs is not None:
            return result.cost_threshold(fp_cost=self.costs[0], fn_cost=self.costs[1])
        if self.depth is not None:
            return result.depth_threshold(self.depth)
        if score.cut_off is not None:
            return score.sign * score.cut_off
        return result.threshold


def evaluate(
    path: DataPath,
    target: Target,
    threshold: ThresholdOptions,
    reading: Reading,
    order: Order,
    score: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN", help="High for the positive class. Repeat it to compare scores."
        ),
    ] = ["score"],  # noqa: B006
    positive: Positive = None,
    weight: Weight = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Judge a file of any model's scores, such as 'mclp predict' writes."""
    from mclp import evaluation
    from mclp.deploy.scores import evaluate_grades, read_scores
    from mclp.files.reader import read_table
    from mclp.reports import summaries

    check_output(report, path)
    if order.labels and (positive is not None or threshold != ThresholdOptions()):
        raise InputError("--order goes with neither --positive nor a threshold.")
    table = read_table(path, reading)
    for remark in table.notes:
        note(remark)
    if order.labels:
        graded = evaluate_grades(table, target, score, order.labels, weight)
        save_report(graded, report, path)
        show_evaluations(graded, as_json)
        return
    y, scores, common = read_scores(table, target, score, positive, weight)
    results = {}
    for name, found in scores.items():
        result = evaluation.evaluate(y, found.values, **common)
        results[name] = replace(result, threshold=threshold.choose(result, found))
    (first, reference), *rivals = ((name, found.values) for name, found in scores.items())
    tests = {name: evaluation.delong_test(y, rival, reference, **common) for name, rival in rivals}
    remarks = [summaries.paired_line(name, first, test) for name, test in tests.items()]
    remarks += [
        f"{found.name!r} is low for the positive class, so it is shown with its sign reversed."
        for found in scores.values()
        if found.sign < 0
    ]
    if weight:
        remarks.append(f"A row counts as {weight!r} rows, in totals, intervals and tests alike.")

    save_report(results, report, path, remarks)
    if as_json:
        described = {name: _describe(results[name], scores[name].sign) for name in scores}
        others = {scores[name].name: described[name] | {"delong": tests[name]} for name in tests}
        print_json(described[first] | {"other_scores": others})
    else:
        say(summaries.classes_line(results[first]) + "\n")
        print_table(summaries.measures_table(results))
        for name, result in results.items():
            print_table(summaries.threshold_table(result), f"Thresholds of {name!r}")
            print_table(summaries.decile_table(result), f"Deciles of {name!r}")
        say("\n".join([summaries.evaluation_verdict(results[first]), *remarks]))


def _describe(result: "Evaluation", sign: int) -> dict[str, Any]:
    """With thresholds and deciles in the column's own values."""
    names = ("positive", "negative", "auc", "auc_interval", "gini", "ks")
    deciles, ends = result.deciles.reset_index(), ["max_score", "min_score"]
    deciles[ends] = sign * deciles[ends[::sign]].to_numpy()
    return {name: getattr(result, name) for name in names} | {
        "confusion": result.confusion.to_dict() | {"threshold": sign * result.threshold},
        "youden_threshold": sign * result.youden_threshold(),
        "deciles": deciles,
    }
