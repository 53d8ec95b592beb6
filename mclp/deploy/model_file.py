"""The model file: versioned JSON that holds numbers and names, and never code."""

import hashlib
import json
from collections import Counter
from dataclasses import is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NoReturn, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, model_validator

from mclp.deploy.migrations import from_version_1
from mclp.deploy.parts import Kernel, Label, Linear, Ordinal, Part, Scorecard, part_of
from mclp.encoding.columns import Column
from mclp.encoding.encoder import Encoder
from mclp.encoding.schema import Spelling
from mclp.errors import InputError
from mclp.estimators.development import Development
from mclp.estimators.solved import SolvedModel
from mclp.files.atomic import StrPath, atomic_write
from mclp.grades import grade_at

FORMAT = "mclp-model"
VERSION = 2
_DEFAULTS = {"MCLPClassifier": "WeightedM2()", "OrdinalClassifier": "MCQP()"}  # without Pyomo


class ModelFile(Part):
    """``record`` says how the model was fitted. It is for people, and is never acted on.

    Ordered classes have no ``positive`` one.
    """

    format: str = FORMAT
    version: int = VERSION
    record: dict[str, Any]
    target: str | None
    classes: tuple[Label, ...]
    positive: Label | None
    named_columns: bool
    spellings: list[Spelling] = Field(alias="schema")
    columns: list[Annotated[Column, Field(discriminator="kind")]]
    model: Linear | Kernel | Ordinal | Scorecard = Field(discriminator="kind")
    development: Development | None = None
    _checksum: str = ""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if isinstance(self.model, Ordinal):
            if Counter(self.model.order) != Counter(set(self.classes)):
                raise ValueError("the order does not match the classes")
        elif len(self.classes) != 2 or self.classes.count(self.positive) != 1:
            raise ValueError("the positive class is not one of the classes, or those are not two")
        if [spelling.name for spelling in self.spellings] != [c.name for c in self.columns]:
            raise ValueError("the schema does not match the columns")
        self.model.check(self.encoder)
        if self.development is not None:
            self.development.check(self.columns)
        return self

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder().adopt(self.spellings, self.columns, self.named_columns)

    def predictions(self, score: Any) -> pd.Categorical:
        """Its categories are in the order in which they follow the score."""
        if isinstance(model := self.model, Ordinal):
            return pd.Categorical.from_codes(grade_at(score, model.boundaries), model.order)
        negative = self.classes[1 - self.classes.index(self.positive)]
        return pd.Categorical.from_codes((score > 0).astype(int), [negative, self.positive])

    def estimator(self) -> Any:
        model = self.model.estimator()
        model.encoder_, model.n_features_in_ = self.encoder, len(self.columns)
        model.classes_, model.record_ = np.array(self.classes), self.record
        if self.positive is not None:
            model.positive = model.positive_ = self.positive
            model.development_ = self.development
        if self.named_columns:
            model.feature_names_in_ = np.array([column.name for column in self.columns], object)
        model.checksum_ = self._checksum
        _stand_in_for_unsaved(model, self.record)
        return model


class NotInFile:
    """Stands for what a loaded model was fitted under, so that it is not fitted again without."""

    def __init__(self, described: str) -> None:
        self.described = described

    def __repr__(self) -> str:
        return f"<not in the model file: {self.described}>"

    def __call__(self, *_: Any) -> NoReturn:
        raise InputError(f"The model cannot be fitted again under {self!r}. Set those anew.")


def _stand_in_for_unsaved(model: Any, record: dict[str, Any]) -> None:
    if rules := record.get("in_words") or record.get("constraints"):
        model.constraints = [NotInFile("; ".join(map(str, rules)))]
    default = _DEFAULTS.get(type(model).__name__)
    if default and (formulation := record.get("formulation")) != default:
        model.formulation = NotInFile(str(formulation))


def save_model(model: Any, path: StrPath, *, target: str | None = None) -> None:
    """Write a fitted model with its encoder. The file appears whole or not at all.

    ``target`` names the column of labels, which ``mclp predict`` copies where a file has it.
    """
    document = _document(model, target)
    checksum = _checksum(document)
    with atomic_write(path) as draft:
        draft.write_text(_layout(document | {"checksum": checksum}) + "\n", "utf-8")
    model.checksum_ = checksum


def checksum_of(model: Any) -> str:
    """That of the file that the model was last in, or else of the one that it would be saved as."""
    return getattr(model, "checksum_", None) or _checksum(_document(model, None))


def _document(model: Any, target: str | None) -> dict[str, Any]:
    if not (isinstance(model, SolvedModel) or hasattr(type(model), "points_table_")):
        raise InputError(f"A model file cannot hold a {type(model).__name__}.")
    model._require_fitted()
    classes = [np.asarray(label).item() for label in model.classes_]
    if not all(isinstance(label, Label) for label in classes):
        raise InputError(f"A model file holds labels that are text or numbers, not {classes}.")
    document = ModelFile(
        record=describe_fit(model),
        target=target,
        classes=tuple(classes),
        positive=classes[classes.index(model.positive_)] if hasattr(model, "positive_") else None,
        named_columns=model.encoder_.named_,
        schema=list(model.encoder_.schema_.values()),
        columns=list(model.encoder_.columns_),
        model=part_of(model),
        development=getattr(model, "development_", None),
    ).model_dump(mode="json", by_alias=True)
    document["schema"] = [spelling.entry() for spelling in model.encoder_.schema_.values()]
    return document


def load_model(path: StrPath) -> Any:
    """The estimator in a model file, ready to predict. Nothing in the file is imported or run."""
    return read_model_file(path).estimator()


def read_model_file(path: StrPath) -> ModelFile:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is no mclp model file: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is no mclp model file.")
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise InputError(
            f"{path} is a version {version} model file, and this mclp reads up to version "
            f"{VERSION}. Upgrade mclp."
        )
    checksum = document.pop("checksum", None)
    try:
        model = ModelFile.model_validate(from_version_1(document) if version == 1 else document)
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        fault = f"it is no whole version 1 file ({error})"
    else:
        if checksum == _checksum(document):
            model._checksum = checksum
            return model
        fault = "its checksum does not match its content"
    raise InputError(f"{path} is damaged or was edited: {fault}. Restore it, or fit again.")


def describe_fit(model: Any) -> dict[str, Any]:
    """How a model was fitted, with nothing that changes from one run to the next."""
    if not hasattr(model, "solution_"):
        return model.record_
    from mclp_formulations import MaxFeatures  # only a model that was just fitted needs Pyomo

    solution = model.solution_
    if hasattr(model, "card_"):
        from mclp.scorecard.words import in_words

        formulation, rules, words = model.formulation_, model._rules, {"in_words": in_words(model)}
        tables = {
            name: json.loads(getattr(model, f"{name}_").to_json(orient="records"))
            for name in ("tuning", "calibration", "importance")
        }
    else:
        formulation, rules, words, tables = model._formulation(), model.constraints, {}, {}
    chose = any(isinstance(rule, MaxFeatures) for rule in rules)
    return {
        "formulation": repr(formulation),
        "constraints": [_name(rule) for rule in rules],
        **words,
        "solver": solution.solver,
        "status": str(solution.status),
        **({"choice_proved": solution.status == "optimal"} if chose else {}),
        "objective": solution.objective,
        "lower_bound": solution.lower_bound,
        "shadow_prices": solution.shadow_prices,
        **tables,
    }


def _name(rule: object) -> str:
    return repr(rule) if is_dataclass(rule) else getattr(rule, "__name__", type(rule).__name__)


def _checksum(document: dict[str, Any]) -> str:
    """Of the content alone: spacing, the order of keys and ``1.0`` for ``1`` change nothing."""
    content = json.loads(json.dumps(document), parse_int=float)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _layout(value: Any, indent: str = "") -> str:
    """JSON with one line for each column and coefficient."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_layout(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        lines = [inner + json.dumps(item, ensure_ascii=False) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)
