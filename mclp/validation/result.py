"""What ``validate`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mclp.estimators.development import Development
from mclp.evaluation import Interval
from mclp.validation.findings import Finding, Status, worst
from mclp.validation.groups import Challenge
from mclp.validation.measures import Figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNKNOWN = Interval(np.nan, np.nan)
IN_A_VERDICT = 3


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Figures):
    """The ``Figures`` of all the rows, and what follows from them.

    Attributes:
        status, verdict: ``pass``, ``watch`` or ``fail``, and that with its reasons in words.
        psi, csi: The stability index of the score, and of each column.
        evaluation, calibration, bands: The ranking, and a card's predicted and observed rates.
        challenger: The test against another model's scores, and the swap set.
        findings: Each with its status, the worst first.
        notes: What could not be judged, and why.
        segments, segment_csi: A line for each period or segment, and each column's CSI there.
        protected: A table of groups for each protected column.
    """

    development: Development | None
    positive: Any
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    segments: pd.DataFrame | None
    segment_csi: pd.DataFrame | None
    protected: Mapping[str, pd.DataFrame]
    challenger: Challenge | None

    @property
    def status(self) -> Status:
        return worst(self.findings)

    @property
    def verdict(self) -> str:
        texts = [finding.text for finding in self.findings[:IN_A_VERDICT]]
        if (more := len(self.findings) - IN_A_VERDICT) > 0:
            texts.append(
                "There is 1 more finding." if more == 1 else f"There are {more} more findings."
            )
        tested = {
            "stability": np.isfinite(self.psi),
            "ranking": self.evaluation,
            "calibration": self.calibration,
        }
        listed = ", ".join(name for name, done in tested.items() if done)
        sound = f"Nothing is amiss in what could be tested: {listed or 'decisions alone'}."
        return f"{self.status.capitalize()}. {' '.join(texts) or sound}"

    @property
    def gini(self) -> float:
        return self.evaluation.gini if self.evaluation else np.nan

    @property
    def gini_interval(self) -> Interval:
        return self.evaluation.gini_interval if self.evaluation else _UNKNOWN

    @property
    def ks(self) -> float:
        return self.evaluation.ks if self.evaluation else np.nan

    @property
    def ks_interval(self) -> Interval:
        return self.evaluation.ks_interval if self.evaluation else _UNKNOWN

    @property
    def gini_fall(self) -> float:
        """Development's Gini less this one."""
        then = self.development and self.development.performance
        return then.gini - self.gini if then else np.nan

    @property
    def ks_fall(self) -> float:
        then = self.development and self.development.performance
        return then.ks - self.ks if then else np.nan

    def plot_calibration(self, ax: "Axes | None" = None) -> "Axes":
        """Each band's observed rate against its predicted one."""
        from mclp.reports.validation import plot_bands

        return plot_bands(self, ax)

    def plot_stability(self, ax: "Axes | None" = None) -> "Axes":
        """The score's PSI, and the CSI of the columns that have moved most."""
        from mclp.reports.validation import plot_stability

        return plot_stability(self, ax)

    def __repr__(self) -> str:
        figures = f"rows={self.rows}, psi={self.psi:.3f}, gini={self.gini:.3f}"
        return f"Validation(status={self.status!r}, {figures})"
