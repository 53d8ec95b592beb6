"""``mclp export``."""

from pathlib import Path
from typing import Annotated

import typer

from mclp.cli.options import ConstraintOptions, DataOptions, FormulationOptions, Json
from mclp.cli.terminal import print_json, say
from mclp.files.atomic import check_output


def export(
    data: DataOptions,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .lp or .mps.")
    ],
    formulation: FormulationOptions,
    constraints: ConstraintOptions,
    as_json: Json = False,
) -> None:
    """Write the model as an LP or MPS file, for any other solver."""
    from mclp import exporting

    check_output(output, data.path)
    model, side_constraints, dataset = formulation.load(), constraints.load(), data.read()
    written = exporting.export(
        model,
        dataset.X,
        dataset.y,
        output,
        positive=dataset.positive,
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
