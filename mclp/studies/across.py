"""``compare_across``: several models on many data sets, ranked and tested."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from mclp.errors import InputError
from mclp.evaluation import ranks as statistics
from mclp.files.atomic import StrPath, make_folder
from mclp.files.dataset import Dataset
from mclp.grades import Graded
from mclp.studies.comparison import check_threshold, plan_fits
from mclp.studies.fits import Fit, run_fits
from mclp.studies.models import Models, by_name
from mclp.studies.trial import ALL_MEASURES, summarise_status
from mclp_formulations.features import suggest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURES = [*ALL_MEASURES, "fit_seconds"]
_LOWER_IS_BETTER = {"fpr", "fit_seconds"}


@dataclass(frozen=True, eq=False, repr=False)
class Across:
    """``runs`` has a row for each data set, model and split. All else is of one ``measure``."""

    runs: pd.DataFrame
    measure: str

    def by(self, measure: str) -> Across:
        """The same fits, judged by another measure."""
        return replace(self, measure=_checked(measure))

    @cached_property
    def status(self) -> pd.DataFrame:
        """By data set and model: ok, or the worst that happened and in how many splits."""
        return self._by_cell(self._cells.apply(lambda runs: summarise_status(runs)["status"]))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The mean over the splits. It is NaN where a model failed in any of them."""
        return self._by_cell(self._cells[self.measure].mean()).mask(self.failed)

    @property
    def failed(self) -> pd.DataFrame:
        return self.status.map(lambda status: status.startswith("failed"))

    @cached_property
    def ranks(self) -> pd.Series:
        """Each model's mean rank, from the best. One that failed on a set is last there."""
        return statistics.ranks(self.scores).mean().sort_values(kind="stable").rename("rank")

    @property
    def scores(self) -> pd.DataFrame:
        """The table, negated if lower is better."""
        return -self.table if self.measure in _LOWER_IS_BETTER else self.table

    @cached_property
    def friedman(self) -> statistics.Friedman:
        return statistics.friedman(self.scores)

    @property
    def friedman_p(self) -> float:
        """That of Friedman's test, which needs three models."""
        return self.friedman.p_value

    @cached_property
    def critical_difference(self) -> float:
        """Nemenyi's, at the 5% level."""
        return statistics.critical_difference(*self.table.shape)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """For each two models: wins, ties and losses, Wilcoxon's test, and Holm's correction."""
        return statistics.pairs(self.scores)

    @property
    def chosen(self) -> pd.DataFrame:
        """What each search chose in each training part."""
        runs = self.runs.reindex(columns=["data", "model", "split", "chosen"]).dropna()
        return runs.drop(columns="chosen").join(pd.DataFrame(runs.chosen.tolist(), runs.index))

    def plot_ranks(self, ax: "Axes | None" = None) -> "Axes":
        """The critical-difference diagram."""
        from mclp.reports.across import plot_ranks

        return plot_ranks(self, ax)

    def write(self, folder: StrPath, subject: str = "") -> None:
        """The report, the tables as LaTeX and CSV, and the diagram as PDF."""
        from mclp.reports.across import write_across

        write_across(self, make_folder(folder), subject)

    @property
    def _cells(self) -> Any:
        return self.runs.groupby(["data", "model"], sort=False)

    def _by_cell(self, values: pd.Series) -> pd.DataFrame:
        return values.unstack().loc[self.runs["data"].unique(), self.runs["model"].unique()]

    def __repr__(self) -> str:
        table = pd.concat([self.table, self.ranks.to_frame("mean rank").T]).round(3)
        return f"Across(measure={self.measure!r}, friedman_p={self.friedman_p:.3g})\n{table}"


def compare_across(
    models: Models,
    data: Mapping[str, Any],
    *,
    measure: str = "auc",
    cv: Any = None,
    threshold: Literal["own", "youden"] = "own",
    output: StrPath | None = None,
    subject: str = "",
    jobs: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Across:
    """Fit and test every model on every data set, on the folds that ``compare`` would make.

    Args:
        data: By name, each set's ``(X, y)``, or what ``read_dataset`` gave.
        measure: Such as ``"auc"``, ``"ks"``, ``"balanced_accuracy"`` or ``"fit_seconds"``.
        output: A folder for each finished fit, from which a run resumes, and for the results.
        subject: What the data is, for the title of the report there.
        models, cv, threshold, jobs, scheduler, settings: As in ``compare``.
    """
    check_threshold(threshold)
    if len(named := by_name(models)) < 2:
        raise InputError("Ranks need two models or more.")
    if not (isinstance(data, Mapping) and data):
        raise InputError("data must be a dict of (X, y) by name, with one data set or more.")
    _checked(measure)
    fits = [
        fit
        for name, one in data.items()
        for fit in _fits(str(name), one, named, cv, threshold, settings)
    ]
    runs = run_fits(fits, "Comparing", jobs, scheduler, output).drop(columns="kept")
    result = Across(runs, measure)
    if output is not None:
        result.write(output, subject)
    return result


def _fits(
    name: str, one: Any, models: Mapping[str, Any], cv: Any, threshold: str, settings: Any
) -> list[Fit]:
    try:
        roles: dict[str, Any] = {}
        if isinstance(one, Dataset):
            roles = {"positive": one.positive, "sample_weight": one.weight, "groups": one.groups}
            one, roles["time"] = (one.X, one.y), one.time
        if not (isinstance(one, tuple | list) and len(one) == 2):
            raise InputError("It must be a pair (X, y).")
        fits = plan_fits(models, *one, cv=cv, threshold=threshold, settings=settings, **roles)
        if isinstance(fits[0].sample.labels, Graded):
            raise InputError("Its classes are ordered, and only those of two are ranked here.")
    except InputError as error:
        raise InputError(f"In the data set {name!r}: {error}") from error
    return [replace(fit, labels={"data": name} | fit.labels) for fit in fits]


def _checked(measure: str) -> str:
    if measure not in _MEASURES:
        raise InputError(f"There is no measure {measure!r}. {suggest(measure, _MEASURES)}")
    return measure
