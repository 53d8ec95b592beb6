"""A suite's problems as MPS files, for a solver that has no Python beside it."""

import re

import pandas as pd

from mclp.bench.grid import problems
from mclp.bench.suite import SuiteSource, read_suite
from mclp.errors import InputError
from mclp.exporting import export
from mclp.files.atomic import StrPath, make_folder
from mclp.files.writing import write_table

INDEX = "optima.csv"


def export_suite(suite: SuiteSource, output: StrPath) -> pd.DataFrame:
    """Write each problem, and a table of the files with any known optimum, which is returned.

    Every file minimises, so an optimum is negated where its formulation maximises.
    """
    read, home = read_suite(suite)
    found, rows = problems(read, home), []
    names = [
        re.sub(r"[^\w.=]+", "-", f"{p.formulation.name} {p.data.name}") + ".mps" for p in found
    ]
    if len({name.lower() for name in names}) < len(names):
        raise InputError("Two of the suite's problems would share a file. Give them other names.")
    folder = make_folder(output)
    for name, (data, formulation, optimum) in zip(names, found, strict=True):
        A, y, *_ = data.value.split(read.seed, read.test_share)
        file = export(formulation.value, A, y, folder / name, positive=True, fences=False)
        known = -optimum if optimum is not None and file.negated else optimum
        rows.append((name, file.variables, file.constraints, known))
    table = pd.DataFrame(rows, columns=["file", "variables", "constraints", "optimum"])
    write_table(table.astype({"optimum": float}), folder / INDEX)
    return table
