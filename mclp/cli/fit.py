"""``mclp fit``."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mclp.cli.importing import engine_loading
from mclp.cli.kernel import KernelOptions, describe_kernel, show_kernel
from mclp.cli.options import (
    ConstraintOptions,
    DataOptions,
    FormulationOptions,
    Json,
    Many,
    Scheduler,
    SolverOptions,
)
from mclp.cli.ordinal import OrdinalOptions, describe_classes, show_bands
from mclp.cli.reporting import save_report
from mclp.cli.scorecard import ScorecardOptions, describe_pairs, show_scorecard
from mclp.cli.terminal import MOST_SHOWN, note, print_json, print_table, say
from mclp.cluster import connect
from mclp.cluster.connection import require_dask
from mclp.errors import InputError
from mclp.files.atomic import check_outputs
from mclp.progress import progress

if TYPE_CHECKING:
    from mclp.files.dataset import Dataset


def fit(
    data: DataOptions,
    formulation: FormulationOptions,
    solver: SolverOptions,
    constraints: ConstraintOptions,
    scorecard: ScorecardOptions,
    kernel: KernelOptions,
    ordinal: OrdinalOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model here.")
    ] = None,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model to a file, or to a folder or pattern of files larger than memory."""
    from mclp.deploy.model_file import save_model
    from mclp.estimators.leaks import leak_remark
    from mclp.files.parts import find_files, is_many

    check_outputs([output, scorecard.report], scorecard.file.spec, *find_files(data.path))
    data = scorecard.file.applied(data)
    order = ordinal.order.labels
    asked = (ordinal, order), (kernel, kernel.kernel), (scorecard, scorecard != ScorecardOptions())
    kinds: list[Any] = [kind for kind, given in asked if given]
    if len(kinds) > 1:
        raise InputError("Give only one of --order, --kernel and --scorecard with its options.")
    in_parts = scheduler is not None or is_many(data.path)
    whole = None if in_parts else _read_whole(data, order)
    settings = {"constraints": constraints.load(), "fences": data.fences, **solver.keywords()}
    model = (kinds[0] if kinds else scorecard).model(formulation, **settings)
    if kernel.kernel:
        model._kernel.check(model.constraints, in_parts)  # before the passes over a folder
    with _fitting(whole) if whole else _read_in_parts(data, order, scheduler) as dataset:
        groups = [dataset.groups] * scorecard.wanted
        model.positive, model.order = dataset.positive, dataset.order
        model.fit(dataset.X, dataset.y, dataset.weight, *groups)
    if development := getattr(model, "development_", None):
        model.development_ = replace(
            development, left_out={**dataset.left_out, **scorecard.file.left_out}
        )
        if development.leaks:
            note(f"Warning: {leak_remark(development.leaks)}")
    if output is not None:
        save_model(model, output, target=dataset.y.name)
    save_report(model, scorecard.report, data.path)
    result = _describe(model, dataset) | {"output": output}
    if as_json:
        print_json(result)
    else:
        _show(result, model)


def _read_whole(data: DataOptions, order: Many) -> "Dataset":
    with progress("Reading"), engine_loading():
        return data.read(order)


@contextmanager
def _fitting(dataset: "Dataset") -> "Iterator[Dataset]":
    with progress("Fitting"):
        yield dataset


@contextmanager
def _read_in_parts(data: DataOptions, order: Many, scheduler: str | None) -> "Iterator[Dataset]":
    """The data on Dask, with progress shown for as long as it is in use."""
    require_dask()
    from mclp.cluster.progress import on_each_part
    from mclp.files.dataset import Roles
    from mclp.files.lazy import find_parts, read_lazily

    with connect(scheduler) as client, progress("Finding the files") as advance:
        parts, done = find_parts(data.path, data.reading), count(1)

        def part_done() -> None:
            passes, within = divmod(next(done), len(parts))
            advance(completed=within, total=len(parts), description=f"Pass {passes + 1}")

        with on_each_part(part_done, client):
            dataset = read_lazily(parts, Roles(data.target, **data.keywords(order)))
            for remark in dataset.notes:
                note(remark)
            yield dataset


def _describe(model: Any, dataset: "Dataset") -> dict[str, Any]:
    from mclp.deploy.model_file import describe_fit

    if hasattr(model, "card_"):
        terms = {"scale": model.card_.scale, "points": model.points_table_}
        terms["pairs"] = describe_pairs(model)
    elif dataset.order:
        terms = {"boundaries": model.boundaries_, "coefficients": model.coefficients_.to_dict()}
    elif model.kernel_ is not None:
        terms = {"kernel": describe_kernel(model.kernel_)}
    else:
        terms = {"boundary": model.boundary_, "coefficients": model.coefficients_.to_dict()}
    if dataset.order:
        classes = describe_classes(model, dataset)
    else:
        classes = {"positive": model.positive_, "positive_share": dataset.positive_share}
        classes["leaks"] = model.development_ and model.development_.leaks
    return {
        "rows": dataset.rows,
        **classes,
        "weighted": dataset.weight is not None,
        "columns": model.encoder_.columns_,
        "far_values": model.encoder_.notes_,
        **describe_fit(model),
        **terms,
    }


def _show(result: dict[str, Any], model: Any) -> None:
    import pandas as pd

    say(f"{result['rows']:,} rows. {_classes_line(result)}")
    _show_columns(result["columns"])
    for name, remark in list(result["far_values"].items())[:MOST_SHOWN]:
        say(f"Far values in {name}: {remark}.")
    say(f"\n{result['formulation']} on {result['solver']}")
    bound = "" if result["lower_bound"] is None else f", bound {result['lower_bound']:.8g}"
    objective = "unknown" if result["objective"] is None else f"{result['objective']:.8g}"
    proof = " It is not proved optimal." * (result["status"] == "time_limit")
    if "choice_proved" in result:
        proof = f" The choice of columns is {'' if result['choice_proved'] else 'not '}proved best."
    say(f"Status {result['status']}: objective {objective}{bound}.{proof}\n")
    if "points" in result:
        show_scorecard(model)
    elif "kernel" in result:
        show_kernel(result["kernel"], result["positive"])
    elif "order" in result:
        _show_plane(result, "Score = sum of coefficient x feature; it rises with the class")
        show_bands(result)
    else:
        score = f"Score = {result['boundary']:.6g} - sum of coefficient x feature"
        _show_plane(result, f"{score}; above 0 is {result['positive']!r}")
    if result["shadow_prices"]:
        prices = pd.DataFrame(result["shadow_prices"].items(), columns=["constraint", "price"])
        print_table(prices, "Shadow prices: what loosening a constraint by one unit would gain")
    say(f"Saved {result['output']}." if result["output"] else "Not saved; give -o FILE to keep it.")


def _classes_line(result: dict[str, Any]) -> str:
    if "order" in result:
        return f"There are {len(result['order'])} ordered classes."
    whole = "weight" if result["weighted"] else "rows"
    share = f"{100 * result['positive_share']:.3g}% of the {whole}"
    return f"The positive class is {result['positive']!r}, {share}."


def _show_plane(result: dict[str, Any], title: str) -> None:
    import pandas as pd

    terms = pd.DataFrame(result["coefficients"].items(), columns=["feature", "coefficient"])
    print_table(terms[:MOST_SHOWN], title)
    if len(terms) > MOST_SHOWN:
        say(f"... and {len(terms) - MOST_SHOWN:,} more, in the model file and with --json.\n")


def _show_columns(columns: Any) -> None:
    kinds = defaultdict(list)
    for column in columns:
        if column.kind == "unused":
            kinds[f"Left out ({column.reason})"].append(column.name)
        elif column.kind == "category":
            levels = len(column.levels) + (column.base is not None)
            kinds["Categories"].append(f"{column.name} ({levels} levels)")
        else:
            gaps = " (some missing)" if column.flagged else ""
            kinds["Dates" if column.kind == "date" else "Numbers"].append(column.name + gaps)
    for kind, names in kinds.items():
        more = f" and {len(names) - MOST_SHOWN:,} more" if len(names) > MOST_SHOWN else ""
        say(f"{kind}: {', '.join(names[:MOST_SHOWN])}{more}")
