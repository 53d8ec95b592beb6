"""A model as a PMML 4.4 document."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from mclp.deploy.expressions import KINDS, Call, Case, Input, Lookup, Program, Ref, call
from mclp.deploy.model_file import checksum_of
from mclp.errors import InputError

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_NO_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TYPES = {"number": "double", "date": "string", "text": "string", "folded": "string"}
_OWN = "mclp_"
_DATE_PARTS = {"year": (1, 4), "month": (6, 2), "day": (9, 2)}  # where each starts, and its length
_DAYS_TO_1970 = 719_469  # from the last day of February of the year 0


def to_pmml(model: Any) -> str:
    """A document that scores a row as ``mclp predict`` does. Its inputs are typed.

    ``model`` is a fitted linear model of two classes, or a scorecard.
    """
    program = Program.of(model)
    names = [column.name for column in program.inputs]
    if taken := [name for name in names if re.fullmatch(rf"{_OWN}(\d+\w*|score)", name)]:
        raise InputError(f"The PMML needs the name {taken[0]!r} for itself. Rename that column.")
    about = (
        f"The mclp model with checksum {checksum_of(model)}. It takes typed fields: numbers as "
        "numbers, and dates as YYYY-MM-DD. It reads no other spelling, such as 1.234,5 or 12%."
    )
    fields = [_field("DataField", column.name, _TYPES[column.kind]) for column in program.inputs]
    derived: list[Element] = []
    for number, (kind, value) in enumerate(program.definitions):
        name = f"{_OWN}{number}"
        if isinstance(value, Input) and value.kind == "date":
            derived += _date_parts(name, value.name)
            value = _days(name)
        derived.append(_field("DerivedField", name, kind, _expression(value)))
    outputs = (
        _field(
            "OutputField",
            f"{name} (output)" if name in names else name,
            program.definitions[ref.number].kind,
            _expression(ref),
            feature="transformedValue",
        )
        for name, ref in program.outputs.items()
    )
    score = _node(
        "NumericPredictor", name=f"{_OWN}{program.outputs['score'].number}", coefficient=1
    )
    target = _node("MiningField", name=f"{_OWN}score", usageType="target")
    document = _node(
        "PMML",
        _node(
            "Header",
            _node("Application", name="mclp", version=version("mclp-classifier")),
            description=about,
        ),
        _node("DataDictionary", *fields, _field("DataField", f"{_OWN}score", "double")),
        _node("TransformationDictionary", *derived),
        _node(
            "RegressionModel",
            _node("MiningSchema", *(_node("MiningField", name=name) for name in names), target),
            _node("Output", *outputs),
            _node("RegressionTable", score, intercept=0),
            functionName="regression",
        ),
        xmlns=_NAMESPACE,
        version="4.4",
    )
    indent(document, " ")
    text = tostring(document, "unicode").replace("\r", "&#13;")  # a parser would make it \n
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _date_parts(name: str, column: str) -> Iterator[Element]:
    """Engines differ on dates, so one comes as text, and is taken apart here."""
    given = Input(column, "text")
    for part, place in _DATE_PARTS.items():
        text = call("substring", Case([(call("isMissing", given), "0000-00-00")], given), *place)
        yield _field("DerivedField", f"{name}_{part}", "double", _expression(text))


def _days(name: str) -> Call:
    """Since 1970-01-01. Counted in years that begin in March, the leap day comes last."""
    year, month, day = (Input(f"{name}_{part}", "number") for part in _DATE_PARTS)
    early = call("lessThan", month, 3.0)
    years = Case([(early, call("-", year, 1.0))], year)
    months = Case([(early, call("+", month, 9.0))], call("-", month, 3.0))
    fourth, hundredth, four_hundredth = (
        call("floor", call("/", years, n)) for n in (4.0, 100.0, 400.0)
    )
    in_year = call("floor", call("/", call("+", call("*", 153.0, months), 2.0), 5.0))
    days = call("sum", call("*", 365.0, years), fourth, four_hundredth, in_year, day)
    since = call("-", days, call("+", hundredth, float(_DAYS_TO_1970)))
    return call("if", call("greaterThan", month, 0.0), since)  # or else it is missing


def _expression(value: Any) -> Element:
    match value:
        case Ref(number):
            return _node("FieldRef", field=f"{_OWN}{number}")
        case Input(name, kind):
            field = _node("FieldRef", field=name)
            return _apply("lowercase", _apply("trimBlanks", field)) if kind == "folded" else field
        case Call(function, arguments):
            return _apply(function, *map(_expression, arguments))
        case Case(branches, default):
            found = _expression(default)
            for condition, then in reversed(branches):
                found = _apply("if", _expression(condition), _expression(then), found)
            return found
        case Lookup(Ref(number), table, default):
            rows = (
                _node("row", _node("key", text=a), _node("value", text=b)) for a, b in table.items()
            )
            pair = _node("FieldColumnPair", field=f"{_OWN}{number}", column="key")
            others = {} if default is None else {"defaultValue": default, "mapMissingTo": default}
            given = KINDS[type(next(iter(table.values()), "" if default is None else default))]
            return _node(
                "MapValues",
                pair,
                _node("InlineTable", *rows),
                outputColumn="value",
                dataType=given,
                **others,
            )
    return _node("Constant", text=value, dataType=KINDS.get(type(value), "double"))


def _apply(function: str, *arguments: Element) -> Element:
    return _node("Apply", *arguments, function=function)


def _field(tag: str, name: str, kind: str, *children: Element, **attributes: Any) -> Element:
    optype = "categorical" if kind in ("string", "boolean") else "continuous"
    return _node(tag, *children, name=name, optype=optype, dataType=kind, **attributes)


def _node(tag: str, *children: Element, text: Any = None, **attributes: Any) -> Element:
    node = Element(tag, {name: _text(value) for name, value in attributes.items()})
    node.text = None if text is None else _text(text)
    node.extend(children)
    return node


def _text(value: Any) -> str:
    if _NO_XML.search(text := str(value).lower() if isinstance(value, bool) else str(value)):
        raise InputError(f"PMML cannot hold the control character in {text!r}.")
    return text
