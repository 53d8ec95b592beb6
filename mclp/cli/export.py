"""``mclp export``."""

from pathlib import Path
from typing import Annotated

import typer

from mclp.cli.options import ConstraintOptions, DataOrSuite, FormulationOptions, Json
from mclp.cli.ordinal import OrdinalOptions
from mclp.cli.terminal import print_json, say
from mclp.errors import InputError
from mclp.files.atomic import check_output


def export(
    data: DataOrSuite,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Ends in .lp or .mps; for a suite, a folder."
        ),
    ],
    formulation: FormulationOptions,
    constraints: ConstraintOptions,
    ordinal: OrdinalOptions,
    as_json: Json = False,
) -> None:
    """Write a model as an LP or MPS file, or every problem of a suite, such as standard."""
    from mclp import exporting

    if data.is_suite():
        from mclp.bench.files import INDEX, export_suite

        if formulation != FormulationOptions() or constraints.load() or ordinal.order.labels:
            raise InputError(
                "A suite names its own formulations, and takes no constraint or order."
            )
        files = export_suite(data.path, output)
        if as_json:
            print_json(files)
        else:
            say(f"Wrote {len(files):,} MPS files to {output}. {INDEX} lists them.")
        return
    check_output(output, data.path)
    order, side_constraints = ordinal.order.labels, constraints.load()
    model = ordinal.model(formulation).formulation if order else formulation.load()
    dataset = data.read(order)
    written = exporting.export(
        model,
        dataset.X,
        dataset.y,
        output,
        positive=dataset.positive,
        order=dataset.order and [label for label in dataset.order if dataset.shares.get(label)],
        adjacent=ordinal.adjacent,
        sample_weight=dataset.weight,
        constraints=side_constraints,
        fences=data.fences,
    )
    if as_json:
        print_json(written)
        return
    say(f"Wrote {output}: {written.variables:,} variables, {written.constraints:,} constraints.")
    if written.negated:
        say("The model maximises, so this file minimises the negative of its objective.")
