"""What a user may say about a file or a table where it is ambiguous."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mclp.errors import InputError

_CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy"), "percent": ("number", "fraction")}


@dataclass(frozen=True)
class ReadOptions:
    """For ``read_dataset(options=...)`` and an estimator's ``reading=``.

    None leaves the choice to the data's own content, and to what a model learnt at ``fit``.

    Args:
        encoding, delimiter: Those of a text file.
        decimal: ``"."`` or ``","``, where 1,234 could be either.
        date_order: ``"dmy"`` or ``"mdy"``, for dates such as 01/02/2024.
        percent: Whether 12% equals the bare ``"number"`` 12, or the ``"fraction"`` 0.12.
        missing: Further spellings of a missing value.
        header_line, no_header: The line that names the columns, or that none does.
        sheet: The Excel sheet.
    """

    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    percent: Literal["number", "fraction"] | None = None
    missing: Sequence[str | float] = ()
    header_line: int | None = None
    sheet: str | None = None
    no_header: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}.")
        if isinstance(self.missing, str | int | float):
            raise InputError(f"missing must be a list, such as [{self.missing!r}].")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise InputError(f"`ReadOptions(encoding={self.encoding!r})` is unknown.") from None
