"""``mclp fit`` and ``mclp predict`` on a large CSV file, beside ``pandas.read_csv`` alone.

The commands are timed whole, start-up included; pandas is timed after its import.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing import median_ratio, median_seconds, run_mclp, run_python
from mclp.datasets import make_synthetic_credit


def write_file(path: Path, rows: int, decimals: int | None, raw: bool) -> None:
    A, y = make_synthetic_credit(rows, 66)
    A = A if decimals is None else A.round(decimals)
    columns = {f"c{j}": pa.array(A[:, j]) for j in range(66)}
    if raw:
        levels = pa.array(["owner", "tenant", "with parents", "other"])
        for j in range(2, 42, 4):
            columns[f"c{j}"] = levels.take(A[:, j].astype(int) % 4)
            columns[f"c{j - 1}"] = pa.array(A[:, j - 1], mask=np.arange(rows) % 43 == j)
    csv.write_csv(pa.table(columns | {"y": y}), path)


def small_file(folder: Path) -> None:
    write_file(path := folder / "small.csv", 1_000, None, raw=False)
    fit = partial(run_mclp, "fit", path, "--target", "y", "-o", folder / "small.json")
    ratio = median_ratio(fit, partial(run_python, "-c", "import pandas"))
    print(f"mclp fit on 1,000 x 66: {median_seconds(fit):.2f} s, {ratio:.2f} times import pandas")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--decimals", type=int, help="round the numbers; by default all digits")
    parser.add_argument("--raw", action="store_true", help="10 text columns, 10 with gaps")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, model, scores = (Path(folder, name) for name in ("data.csv", "m.json", "s.csv"))
        small_file(Path(folder))
        write_file(data, given.rows, given.decimals, given.raw)
        print(f"{given.rows:,} x 66, {data.stat().st_size / 1e6:,.0f} MB")
        pandas = median_seconds(lambda: pd.read_csv(data), 3, 10)
        with pd.option_context("mode.max_threads", 1):
            one_thread = median_seconds(lambda: pd.read_csv(data), 1)
        print(f"pandas.read_csv {pandas:6.2f} s ({one_thread:.2f} s on one thread)")
        for arguments in (
            ("fit", data, "--target", "y", "-o", model),
            ("predict", model, data, "-o", scores),
        ):
            seconds = median_seconds(partial(run_mclp, *arguments), 3, 10)
            print(f"mclp {arguments[0]:10} {seconds:6.2f} s, {seconds / pandas:.2f} times pandas")


if __name__ == "__main__":
    main()
