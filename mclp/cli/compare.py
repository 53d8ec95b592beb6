"""``mclp compare``."""

from typing import Annotated, Any, Literal

import typer

from mclp.cli import across
from mclp.cli.options import (
    ConstraintOptions,
    DataOrSuite,
    Json,
    Many,
    Scheduler,
    SolverOptions,
    parse_settings,
    split_named,
)
from mclp.cli.ordinal import Order
from mclp.cli.reporting import Folder, Jobs, Report, Seed, save_report
from mclp.cli.scorecard import Spec
from mclp.cli.terminal import print_json, print_table, say, with_flags
from mclp.errors import InputError, SolveError
from mclp.files.atomic import check_output

_MODEL_HELP = (
    "A formulation from 'mclp list', file.py:Name, scorecard, scorecard-pairs, kernel, logistic, "
    "logit, probit, logit-stepwise or probit-stepwise. Parameters follow commas: m2,l1=0.5. "
    "Values between | are searched in each training part. "
    "Repeatable; by default weighted-m2 and scorecard. With --order: a formulation, ordinal (the "
    "default) or logistic."
)


def compare(
    data: DataOrSuite,
    solver: SolverOptions,
    constraints: ConstraintOptions,
    order: Order,
    file: Spec,
    model: Annotated[Many, typer.Option("--model", "-m", metavar="NAME", help=_MODEL_HELP)] = None,
    baseline: Annotated[
        str, typer.Option(metavar="NAME", help="The model that the others are tested against.")
    ] = "logistic",
    folds: Annotated[
        int, typer.Option(metavar="K", min=2, help="Stratified folds, or periods to test.")
    ] = 5,
    repeats: Annotated[int, typer.Option(metavar="N", min=1, help="Rounds of folds.")] = 2,
    threshold: Annotated[
        Literal["own", "youden"],
        typer.Option(help="Each model's own boundary, or its training rows' Youden point."),
    ] = "own",
    measure: Annotated[
        str | None, typer.Option(metavar="NAME", help="What a suite ranks by; by default auc.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: Folder = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Compare models on the same splits: of one file, or of each data set in a TOML suite."""
    from sklearn.model_selection import RepeatedStratifiedKFold

    from mclp.reports import summaries
    from mclp.studies import comparison

    check_output(report, data.path, file.spec)
    ordered, is_suite = bool(order.labels), data.is_suite()
    if (ordered and is_suite) or (measure and not is_suite):
        raise InputError("--order is for one file, and --measure for a suite of data sets.")
    sets, listed, title = across.read_sets(data.path) if is_suite else ({}, {}, "")
    models = _choose(model, listed, baseline, ordered, is_suite)
    settings: dict[str, Any] = {
        "constraints": constraints.load(),
        "fences": data.fences,
        **solver.keywords(),
    }
    if file.spec is not None:
        from mclp.scorecard.estimator import ScorecardClassifier

        models["scorecard"] = ScorecardClassifier.from_spec(file.spec)
    repeated = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    settings |= {"threshold": threshold, "jobs": jobs, "scheduler": scheduler}
    if is_suite:
        from mclp.studies.across import compare_across

        folder = output or across.FOLDER
        settings |= {"measure": measure or "auc"}
        found = compare_across(models, sets, cv=repeated, output=folder, subject=title, **settings)
        save_report(found, report, data.path)
        across.show_across(found, folder, as_json)
        return
    dataset = file.applied(data).read(order.labels)
    result = comparison.compare(
        models,
        dataset.X,
        dataset.y,
        positive=dataset.positive,
        order=dataset.order,
        sample_weight=dataset.weight,
        baseline=baseline,
        cv=folds if data.time else repeated,
        groups=dataset.groups,
        time=dataset.time,
        output=output,
        **settings,
    )
    if not (result.pooled or result.confusions):
        raise SolveError("\n".join(["Every fit failed.", *summaries.comparison_notes(result)]))
    remarks = list(dataset.notes)
    if settings["constraints"]:
        rules = ", ".join(map(str, settings["constraints"]))
        remarks.append(f"Side constraints, which the regressions cannot take: {rules}.")
    save_report(result, report, data.path, remarks)
    if as_json:
        classes: dict[str, Any] = {"positive": result.positive}
        if ordered:
            confusions = {name: table.to_numpy() for name, table in result.confusions.items()}
            classes = {"order": result.order, "confusions": confusions}
        table = result.table.reset_index()
        print_json(classes | {"baseline": baseline, "table": table, "runs": result.runs})
    else:
        show_comparison(result)


def show_comparison(result: Any) -> None:
    import pandas as pd

    from mclp.reports import ordinal, summaries

    say(summaries.comparison_line(result) + "\n")
    table = summaries.comparison_table(result)
    # In two parts, to fit a terminal.
    print_table(table.iloc[:, [0, 1, 2, 3, 4, -1]])
    print_table(table.iloc[:, [0, *range(5, table.shape[1] - 1)]])
    if result.order:
        print_table(summaries.boundary_comparison(result), "Mean test AUC at each boundary")
    for name, confusion in result.confusions.items():
        print_table(
            ordinal.confusion_table(confusion.round()), f"Confusion of {name}, on test rows"
        )
    notes = map(with_flags, summaries.comparison_notes(result))
    if "chosen" in result.runs:
        for name, own in result.runs.dropna(subset="chosen").groupby("model", sort=False):
            for key, values in pd.DataFrame(own.chosen.tolist()).items():
                say(f"{name} chose {key} = {', '.join(map(str, values))}.")
    say("\n".join([*notes, summaries.comparison_verdict(result)]))


def _choose(
    named: Many, listed: dict[str, Any], baseline: str, ordered: bool, is_suite: bool
) -> dict[str, Any]:
    """The models that are named, or else those that a suite lists, or else the usual ones."""
    usual = ["ordinal"] if ordered else ["weighted-m2", "scorecard"]
    given = {name: _load(name, ordered) for name in named or ()} or listed
    if is_suite and len(given) > 1:
        return given  # ranks are among those alone
    models = given or {name: _load(name, ordered) for name in usual}
    return models | {baseline: _load(baseline, ordered)}


def _load(text: str, ordered: bool) -> Any:
    from mclp.studies.models import load_named, tuned

    name, parameters = split_named(text)
    grid = {}
    for key, _, values in (
        parameter.partition("=") for parameter in parameters if "|" in parameter
    ):
        grid[key] = [parse_settings([f"{key}={value}"])[key] for value in values.split("|")]
    if grid and ordered:
        raise InputError("A search picks by AUC, so it is for two classes.")
    model = load_named(name, parse_settings([p for p in parameters if "|" not in p]), ordered)
    return tuned(model, **grid) if grid else model
