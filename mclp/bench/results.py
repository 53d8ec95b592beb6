"""What the saved rows say: who solved what, how fast, and where they disagree."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from mclp.bench.store import COLUMNS, KINDS, LINEAR, MIXED_INTEGER, store_in
from mclp.errors import InputError
from mclp.files.atomic import StrPath

PROBLEM = ["data", "formulation"]
CONCLUSIVE = ("optimal", "infeasible", "unbounded")
UNABLE = "unable"
AGREEMENT = 1e-6
DEFAULT_SHIFT = 0.01
_UNREPEATED = 1.25  # the factor by which a time that was taken only once may be off

RankBy = Literal["solver", "total"]


def solver_time(row: Any) -> Any:
    """The backend's own seconds, with those of the pilot that does part of its work."""
    return row["solve_time"] + row["pilot_time"]


class Growth(NamedTuple):
    """Geometric mean seconds by size and entry, and which of the means hold a failure."""

    title: str
    seconds: pd.DataFrame
    failed: pd.DataFrame
    is_series: bool  # only this size differs between the data sets


@dataclass(frozen=True, eq=False, repr=False)
class BenchResults:
    """The runs of a suite, graded against each other.

    A problem is a data set with a formulation, and an entry is a solver with a method.

    Attributes:
        rows: One row a run. A claim that another run refutes has the status ``wrong``.
        shift: Seconds added to each time before the geometric mean is taken.
        rank_by: Whether ``seconds`` in the rows are the solver's own, or the total.
    """

    rows: pd.DataFrame
    shift: float
    rank_by: RankBy = "solver"

    @cached_property
    def kinds(self) -> dict[str, BenchResults]:
        """Those of each kind of problem apart, without the entries that cannot take it."""
        found = {}
        for kind in KINDS:
            rows = self.rows[self.rows["kind"] == kind]
            able = rows["status"].ne(UNABLE).groupby(rows["entry"]).transform("any").astype(bool)
            if len(rows):
                found[kind] = replace(self, rows=rows[able] if able.any() else rows)
        return found

    @cached_property
    def times(self) -> pd.DataFrame:
        """Median seconds by problem and entry; infinite unless every repeat solved it.

        Problems that some entry has yet to run are left out, so that means compare like with like.
        """
        seconds = self.rows["seconds"].where(self.rows["solved"], np.inf)
        runs = seconds.groupby([self.rows[name] for name in (*PROBLEM, "entry")], sort=False)
        typical = runs.median().where(runs.max() < np.inf, np.inf)
        return typical.unstack("entry", sort=False).dropna()

    @cached_property
    def charged(self) -> pd.DataFrame:
        """``times``, with each failure charged the time limit."""
        return self.times.clip(upper=self.rows["time_limit"].max())

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each kind of problem, each entry's solved count and mean times, fastest first."""
        tables = [own._summary().assign(kind=kind) for kind, own in self.kinds.items()]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def fastest(self) -> str | None:
        """The entry that solves most, and whose slowest repeats beat every other's quickest."""
        summary, place = self._summary(), ["solver", "total"].index(self.rank_by)
        best, rows = summary.entry[0], self.rows[self.rows["solved"]]
        each = [
            [pair[place] for pair in tries] if tries else [one]
            for tries, one in zip(rows["tries"], rows["seconds"], strict=True)
        ]
        seconds = rows.assign(seconds=each).explode("seconds").astype({"seconds": float})
        spread = seconds.groupby([*PROBLEM, "entry"])["seconds"].agg(["min", "max", "size"])
        once = spread["size"] == 1
        solves_most = summary.solved[0] >= max(summary.solved.max(), 1)
        if len(summary) < 2 or not solves_most or once.xs(best, level="entry").all():
            return None
        doubt = np.where(once, _UNREPEATED, 1)
        quickest, slowest = (
            self._mean(
                ends.unstack("entry")
                .reindex_like(self.times)
                .where(np.isfinite(self.times), self.charged)
            )
            for ends in (spread["min"] / doubt, spread["max"] * doubt)
        )
        return best if slowest[best] < quickest.drop(best).min() else None

    def _mean(self, seconds: pd.DataFrame) -> pd.Series:
        return np.exp(np.log(seconds + self.shift).mean()) - self.shift

    def _typical(self, values: pd.Series) -> pd.DataFrame:
        """The median of the repeats, in the shape of ``times``."""
        runs = values.groupby([self.rows[name] for name in (*PROBLEM, "entry")])
        return runs.median().unstack("entry").reindex_like(self.times)

    def _summary(self) -> pd.DataFrame:
        rows, mean = self.rows, self._mean(self.charged)
        failed = rows[~rows["solved"]].groupby("entry")["status"].agg(_counts)
        # With no plane or no bound, or a wrong one, nothing is known: a gap of 100%.
        gap = (
            rows["gap"]
            .where(rows["status"] == "time_limit")
            .clip(upper=1)
            .fillna(1)
            .mask(rows["solved"], 0)
        )
        table = pd.DataFrame(
            {
                "solved": np.isfinite(self.times).sum(),
                "problems": len(self.times),
                "mean_time": mean,
                "relative": mean / mean.min(),
                "build_time": self._mean(self._typical(rows["build_time"] + rows["transfer_time"])),
                "gap": self._typical(gap).mean()
                if (rows["kind"] == MIXED_INTEGER).any()
                else np.nan,
                "failed_runs": failed.reindex(mean.index).astype(object).fillna(""),
            }
        )
        return table.sort_values("mean_time", kind="stable").rename_axis("entry").reset_index()

    @cached_property
    def profile(self) -> pd.DataFrame:
        """Dolan and More's performance profile, by factor and entry.

        It is the share of the problems solved within that factor of the fastest entry's time.
        """
        ratios = self.times.div(self.times.min(axis=1), axis=0).fillna(np.inf)
        factors = np.union1d([1.0], ratios.to_numpy()[np.isfinite(ratios.to_numpy())])
        shares = {
            entry: np.searchsorted(np.sort(ratio), factors, side="right") / max(len(ratio), 1)
            for entry, ratio in ratios.items()
        }
        return pd.DataFrame(shares, index=pd.Index(factors, name="factor"))

    def growth(self, size: Literal["rows", "columns"]) -> Growth:
        """Time against one size, with the other held at the value where the first varies most."""
        other = "columns" if size == "rows" else "rows"
        shapes = self.rows.groupby(PROBLEM)[[size, other]].first().loc[self.times.index]
        variety = shapes.groupby(other)[size].nunique()
        held = None
        if variety.max() > 1:
            shapes = shapes[shapes[other] == variety.idxmax()]
            held = f"{variety.idxmax():,} {other}"
        return Growth(
            f"Time against {size}" + (f", at {held}" if held else ""),
            np.exp(np.log(self.charged.loc[shapes.index]).groupby(shapes[size]).mean()),
            np.isinf(self.times.loc[shapes.index]).groupby(shapes[size]).any(),
            is_series=held is not None,
        )

    @property
    def breakdowns(self) -> pd.DataFrame:
        """Every run that ended with no answer to grade, other than by the time limit."""
        broken = self.rows["status"].isin(["error", "violated", "crashed", "hung", "out_of_memory"])
        return self.rows.loc[broken, [*PROBLEM, "entry", "repeat", "status", "message"]]

    @property
    def disagreements(self) -> pd.DataFrame:
        """Every run whose claim failed its check, or was refuted by another run."""
        wrong = self.rows[self.rows["status"] == "wrong"]
        return wrong[[*PROBLEM, "entry", "repeat", "message"]]

    def __repr__(self) -> str:
        return self.summary.to_string(index=False, float_format="{:.3g}".format)


def load_bench(
    folder: StrPath, shift: float = DEFAULT_SHIFT, rank_by: RankBy = "solver"
) -> BenchResults:
    """The results saved in a folder. Nothing but its ``results.jsonl`` is read."""
    check_ranking(shift, rank_by)
    saved = store_in(folder).read()
    if not saved:
        raise InputError(f"There are no benchmark results in {folder}.")
    rows = pd.DataFrame(saved.values(), columns=COLUMNS)
    measures = [
        "objective",
        "bound",
        "gap",
        "auc",
        "iterations",
        "peak_memory_mb",
        "optimum",
        "load",
    ]
    rows = rows.astype(dict.fromkeys([*measures, *rows.filter(regex="_time$")], float))
    rows["entry"] = rows["solver"] + " (" + rows["method"] + ")"
    rows["kind"] = rows.groupby(PROBLEM)["kind"].transform("first").fillna(LINEAR)
    rows["tries"] = [row["tries"] for row in saved.values()]
    own = solver_time(rows) if rank_by == "solver" else rows["total_time"]
    rows["seconds"] = own.fillna(rows["total_time"])
    for _, runs in rows.groupby(PROBLEM):
        for index, reason in (_refutations(runs) | _off_the_optimum(runs)).items():
            rows.loc[index, ["status", "message"]] = "wrong", reason
    rows["solved"] = rows["status"].isin(CONCLUSIVE) & (rows["total_time"] <= rows["time_limit"])
    return BenchResults(rows, shift, rank_by)


def check_ranking(shift: float, rank_by: str) -> None:
    if rank_by not in get_args(RankBy):
        raise InputError(f"rank_by must be 'solver' or 'total', not {rank_by!r}.")
    if not 0 <= shift < np.inf:
        raise InputError(f"The shift must be at least 0 seconds, not {shift}.")


def _refutations(runs: pd.DataFrame) -> dict[int, str]:
    """Why each refuted run of one problem is wrong.

    Unless its run is ``violated``, a saved objective is that of a point whose feasibility was
    checked outside the solver. So the best of them refutes a worse optimum, and any claim that
    there is no such point.
    """
    cost = runs["objective"].where(~runs["maximise"].eq(True), -runs["objective"])
    cost = cost.where(runs["status"] != "violated")
    if cost.isna().all():
        return {}
    best = runs.loc[cost.idxmin()]
    beaten = cost - cost.min() > AGREEMENT * max(1.0, abs(cost.min()))
    refuted = (
        (runs["status"].eq("optimal") & beaten)
        | runs["status"].eq("infeasible")
        | (runs["status"].eq("unbounded") & runs["status"].eq("optimal").any())
    )
    return {
        run.Index: f"It claims {run.status}"
        + (f" at {run.objective:.10g}" if run.status == "optimal" else "")
        + f", but {best.entry} reached {best.objective:.10g}."
        for run in runs[refuted].itertuples()
    }


def _off_the_optimum(runs: pd.DataFrame) -> dict[int, str]:
    known = runs["optimum"]
    near = (runs["objective"] - known).abs() <= AGREEMENT * known.abs().clip(lower=1)
    wrong = runs[known.notna() & runs["status"].isin(CONCLUSIVE) & ~near]
    return {
        run.Index: f"It claims {run.objective:.10g}, but the optimum is {run.optimum:.10g}."
        for run in wrong.itertuples()
    }


def _counts(statuses: pd.Series) -> str:
    late = statuses.replace(dict.fromkeys(CONCLUSIVE, "late"))
    return ", ".join(f"{count} {status}" for status, count in late.value_counts().items())
