"""A model as an LP or MPS file, for any other solver to read."""

import re
import shutil
import unicodedata
from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pyomo.environ as pyo

from mclp.building import build
from mclp.errors import InputError
from mclp.files.atomic import StrPath, atomic_write
from mclp.solving.built import HAS_ITS_DATA, Built
from mclp_formulations import Formulation
from mclp_formulations.edits import AsBuilt

# Each format's comment mark and options for Pyomo's writer. glpsol refuses an OBJSENSE section.
FORMATS: dict[str, tuple[str, dict[str, Any]]] = {
    ".lp": ("\\", {}),
    ".mps": ("*", {"skip_objective_sense": True}),
}
_KEYWORD = re.compile(
    r"(?i)(min|max)(imi[sz]e|imum)?|st|subject|such|bounds?|free|inf(inity)?|end|sos|semis?"
    r"|gen(erals?)?|int(egers?)?|bin(ary|aries)?"
)
_PART_LENGTH = 40  # CBC takes names of at most 100 characters


@dataclass(frozen=True)
class Exported:
    """The file that was written. ``negated``: its optimum is the negative of the model's."""

    path: Path
    variables: int
    constraints: int
    negated: bool


def export(
    formulation: Formulation | pyo.ConcreteModel,
    A: Any = None,
    y: Any = None,
    path: StrPath | None = None,
    *,
    fences: bool = True,
    **keywords: Any,
) -> Exported:
    """Write the full model, in the user's units, in the format of the suffix: .lp or .mps.

    It is the model that ``MCLPClassifier`` solves, given the same data and the keywords of
    ``build``. ``export(model, path)`` writes a model from ``build`` as it stands. MPS has no sense
    that every solver reads, so there a maximisation is written as the minimisation of its negative.
    """
    if is_built := isinstance(formulation, pyo.Block):
        A, path = (None, A) if path is None else (A, path)
        if A is not None or y is not None or keywords or not fences:
            raise InputError(HAS_ITS_DATA)
    if not isinstance(path, str | PathLike):
        raise InputError("Call export(formulation, X, y, path), or export(model, path).")
    if (path := Path(path)).suffix.lower() not in FORMATS:
        raise InputError(f"The name {path.name} must end in .lp or .mps.")
    if is_built:
        title = repr(AsBuilt(Built.of(formulation).formulation))
        return _write(formulation.clone(), title, path)  # type: ignore[union-attr]
    return _write(build(formulation, A, y, fences=fences, **keywords), repr(formulation), path)


def _write(model: pyo.ConcreteModel, title: str, path: Path) -> Exported:
    """It changes the model's name, and may negate its objective."""
    model.name, suffix = safe_name(model.name), path.suffix.lower()
    names = [feature.name for feature in model.data.features]
    labels, remarks = _Labels(model, names), [title]
    if len(objectives := list(model.component_data_objects(pyo.Objective, active=True))) != 1:
        raise InputError(f"The model must have one active objective, not {len(objectives)}.")
    negated = suffix == ".mps" and objectives[0].sense == pyo.maximize
    if negated:
        objectives[0].expr, objectives[0].sense = -objectives[0].expr, pyo.minimize
        remarks.append("The model maximises. This file minimises the negative of its objective.")
    remarks += [
        f"{safe} stands for {name!r}"
        for safe, name in zip(labels.features, names, strict=True)
        if safe != name
    ]

    mark, options = FORMATS[suffix]
    with atomic_write(path) as draft:
        body = draft.with_name(f"{draft.stem}-body{suffix}")
        model.write(str(body), io_options={"labeler": labels, **options})
        with draft.open("wb") as file, body.open("rb") as written:
            file.write("".join(f"{mark} {_one_line(remark)}\n" for remark in remarks).encode())
            shutil.copyfileobj(written, file)
    variables = sum(not variable.fixed for variable in model.component_data_objects(pyo.Var))
    return Exported(path, variables, model.nconstraints(), negated)


def safe_name(text: str) -> str:
    """ASCII letters, digits and underscores. Accents go, and other scripts become code points."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    coded = "".join(f"u{ord(c):04x}" if c.isalnum() and not c.isascii() else c for c in bare)
    return re.sub(r"\W+", "_", coded, flags=re.ASCII).strip("_")[:_PART_LENGTH] or "_"


class _Labels:
    """Distinct names such as ``coef(income)`` and ``alpha(12)``."""

    def __init__(self, model: pyo.ConcreteModel, features: list[str]) -> None:
        self._model = model
        self._uses: Counter[str] = Counter()
        self.features = [self._distinct(safe_name(name), "feature") for name in features]

    def __call__(self, item: Any) -> str:
        component = item.parent_component()
        name = safe_name(component.name)
        if not name[0].isalpha() or _KEYWORD.fullmatch(name):
            name = f"x_{name}"
        if not component.is_indexed():
            return self._distinct(name, "item")
        by_feature = component.index_set() is self._model.FEATURES
        index = self.features[item.index()] if by_feature else safe_name(str(item.index()))
        return self._distinct(f"{name}({index})", "item")

    def _distinct(self, name: str, kind: str) -> str:
        """No safe name holds a full stop, so a numbered one can clash with no other."""
        self._uses[key := f"{kind} {name}"] += 1
        return name if self._uses[key] == 1 else f"{name}.{self._uses[key]}"


def _one_line(remark: str) -> str:
    return " ".join(remark.split())[:200]
