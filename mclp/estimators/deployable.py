"""What a model of two classes can do once it is in service."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mclp.encoding.cells import Floats, as_levels, factorize, identity, refuse
from mclp.errors import InputError
from mclp.estimators.encoded import EncodedModel
from mclp.estimators.formula import Formula
from mclp.estimators.one_row import Decision, OneRow


class DeployableModel(EncodedModel):
    """``checksum_`` is that of the model file that it was last saved to or loaded from."""

    checksum_: str

    @abstractmethod
    def _formula(self) -> Formula:
        """The model as rules on its typed columns."""

    def score_one(self, row: Mapping[str, Any]) -> Decision:
        """One applicant's decision, from a dict of values by column. A gap is None."""
        one = vars(self).get("_one_row")
        if one is None or one.reading != self.reading:
            self._require_fitted()
            one = OneRow(self._formula(), self.encoder_, self.reading, self._by_decision)
            vars(self)["_one_row"] = one
        if not isinstance(row, Mapping | pd.Series):
            raise InputError(f"score_one takes a dict by column, not a {type(row).__name__}.")
        return one.decide(row, self._refuses_unseen)

    @property
    def _by_decision(self) -> tuple[Any, Any]:
        """The negative label and the positive one."""
        negative, positive = self.classes_.tolist()[:: int(self._direction)]
        return negative, positive

    def _positive_share(self, y: Any, rows: int) -> Floats:
        """1 for the positive label, however spelled, 0 for the other, and NaN for a gap."""
        labels = y if isinstance(y, pd.Series) else pd.Series(np.ravel(y), name="y")
        if len(labels) != rows:
            raise InputError(f"X has {rows:,} rows, but there are {len(labels):,} labels.")
        negative, positive = self._by_decision
        known = {"": np.nan, identity(negative): 0.0, identity(positive): 1.0}
        codes, texts = factorize(as_levels(labels))
        found = np.array([known.get(identity(text), np.inf) for text in texts])[codes]
        if np.isinf(found).any():
            refuse(labels, np.isinf(found), f"is neither {positive!r} nor {negative!r}")
        return found

    def _forget(self, *names: str) -> None:
        super()._forget("_one_row", "checksum_", *names)
