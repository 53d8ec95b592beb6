"""A grid's saved rows: one JSON object a line, appended as each run ends."""

import json
import math
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mclp.errors import InputError
from mclp.files.atomic import atomic_write, make_folder

Row = dict[str, Any]


@dataclass(frozen=True)
class Store:
    """``current`` holds the runs of the latest grid. Others move to ``earlier``, and may come back.

    ``whole`` gives a row of this or an earlier ``format`` all that it should have.
    """

    current: Path
    earlier: Path
    format: int
    whole: Callable[[Row], Row] = dict

    def read(self, path: Path | None = None) -> dict[str, Row]:
        """The rows by key. A last line that a kill cut short is left out."""
        rows, path = {}, path or self.current
        lines = path.read_bytes().split(b"\n") if path.exists() else []
        for number, line in enumerate(lines, start=1):
            try:
                row = json.loads(line)
                if not (newer := row["format"] > self.format):
                    rows[row["key"]] = self.whole(row)
            except ValueError, KeyError, TypeError:
                if number == len(lines) or not line.strip():
                    continue
                raise InputError(f"Line {number} of {path} is not a saved run.") from None
            if newer:
                raise InputError(f"{path} is from a newer release of mclp. Upgrade to read it.")
        return rows

    def saved_keys(self) -> set[str]:
        return {*self.read(), *self.read(self.earlier)}

    def resume(self, keys: Collection[str], labels: Row) -> dict[str, Row]:
        """Leave as current only the saved runs among ``keys``, with these labels, and give them."""
        make_folder(self.current.parent)
        current, earlier = self.read(), self.read(self.earlier)
        if dropped := {key: row for key, row in current.items() if key not in keys}:
            self._write(self.earlier, (earlier | dropped).values())
        kept = {key: row | labels for key, row in (earlier | current).items() if key in keys}
        self._write(self.current, kept.values())
        return kept

    def append(self, row: Row) -> None:
        with self.current.open("ab") as file:
            file.write(self._line(row))
            file.flush()
            os.fsync(file.fileno())

    def _write(self, path: Path, rows: Iterable[Row]) -> None:
        with atomic_write(path) as draft:
            draft.write_bytes(b"".join(map(self._line, rows)))

    def _line(self, row: Row) -> bytes:
        whole = self.whole(row | {"format": self.format})
        finite = {
            k: None if isinstance(v, float) and not math.isfinite(v) else v
            for k, v in whole.items()
        }
        return json.dumps(finite).encode() + b"\n"
