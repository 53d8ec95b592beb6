"""A model as one SQL query."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from mclp.deploy.expressions import Call, Case, Input, Lookup, Program, Ref, references
from mclp.deploy.model_file import checksum_of
from mclp.errors import InputError
from mclp_formulations.features import suggest

TABLE = "applicants"

_OPERATORS = {"sum": "+", "-": "-", "*": "*", "/": "/", "or": "OR", "equal": "="}
_OPERATORS |= {"lessThan": "<", "lessOrEqual": "<=", "greaterThan": ">", "greaterOrEqual": ">="}
_TYPES = {"double": "DOUBLE PRECISION", "integer": "INTEGER", "string": "TEXT"}
_AT_ONCE = 50  # arguments; engines limit their number, and the depth of a sum
_NUMBER = "NULLIF(CAST({} AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
_DAYS = "CAST({} AS DATE) - DATE '1970-01-01'"


def _checked(test: str, value: str, kind: str) -> str:
    """SQLite takes any text for a number, and a bad JSON path is its one error that can say so."""
    error = f"json_extract('[]', 'Not a {kind}: ' || {{0}})"
    return f"CASE WHEN {test} THEN {value} WHEN {{0}} <> '' THEN {error} END"


class Dialect(NamedTuple):
    """``kept_apart`` stops an engine from writing each step into the next, which is exponential."""

    name: str
    number: str
    date: str
    least: str
    greatest: str
    kept_apart: str
    most_columns: int
    folds_names: bool
    escapes: bool = False


DIALECTS = {
    "duckdb": Dialect("DuckDB", _NUMBER, _DAYS, "LEAST", "GREATEST", "", 100_000, True),
    "sqlite": Dialect(
        "SQLite",
        _checked("{0} = CAST({0} AS NUMERIC)", "{0}", "number"),
        _checked("date({0}) NOT NULL", "julianday(date({0})) - 2440587.5", "date"),
        "MIN",
        "MAX",
        "MATERIALIZED ",
        2_000,
        True,
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        _NUMBER,
        _DAYS,
        "LEAST",
        "GREATEST",
        "MATERIALIZED ",
        1_600,
        False,
        escapes=True,
    ),
}


def to_sql(
    model: Any, table: str = TABLE, dialect: str = "duckdb", *, keep: Sequence[str] = ()
) -> str:
    """A ``SELECT`` that scores every row of a table, as ``mclp predict`` does.

    Args:
        model: A fitted linear model of two classes, or a scorecard.
        table: Its name, or ``schema.name``. Its columns must be typed, with NULL for a gap.
        dialect: ``"duckdb"``, ``"sqlite"`` or ``"postgresql"``.
        keep: Columns to pass through, such as the key by which the scores are joined back.
    """
    if (name := {"postgres": "postgresql"}.get(dialect, dialect)) not in DIALECTS:
        raise InputError(f"There is no dialect {dialect!r}. {suggest(dialect, DIALECTS)}")
    program, keep = Program.of(model), [keep] if isinstance(keep, str) else list(keep)
    query = _Writer(program, DIALECTS[name]).query(table, keep)
    return (
        f"-- The mclp model with checksum {checksum_of(model)}, for {DIALECTS[name].name}.\n"
        "-- It takes typed columns: numbers, dates and text, with NULL for a gap. It reads\n"
        "-- no numbers or dates that are written as text, such as 1.234,5 or 12%.\n"
        f"{query}\n"
    )


class _Writer:
    def __init__(self, program: Program, dialect: Dialect) -> None:
        self.program, self.dialect = program, dialect

    def query(self, table: str, keep: list[str]) -> str:
        """Each definition is in the first step that has all it needs, until its last use."""
        definitions, outputs = self.program.definitions, self.program.outputs
        self._check_names(
            [*dict.fromkeys([*keep, *(column.name for column in self.program.inputs)])]
        )
        steps, last = list[int](), dict[int, int]()
        for _, value in definitions:
            steps.append(step := 1 + max((steps[k] for k in references(value)), default=0))
            last |= {k: max(last.get(k, 0), step) for k in references(value)}
        last |= {ref.number: max(steps) + 1 for ref in outputs.values()}
        source, selects = f"{'.'.join(map(_name, table.split('.')))} AS t", []
        for step in range(1, max(steps) + 1):
            items = [
                f"t.{_name(name)} AS k{k}" if step == 1 else f"k{k}" for k, name in enumerate(keep)
            ]
            carried = [f"v{k}" for k, own in enumerate(steps) if own < step < last.get(k, 0)]
            new = [self._definition(k) for k, own in enumerate(steps) if own == step and k in last]
            if (width := len(items + carried + new)) > self.dialect.most_columns:
                raise InputError(
                    f"{self.dialect.name} holds {self.dialect.most_columns:,} columns in a query, "
                    f"and this model needs {width:,}. Fit it with fewer, or use DuckDB."
                )
            lines = ",\n    ".join(filter(None, [", ".join(items + carried), *new]))
            select = f"(\n  SELECT\n    {lines}\n  FROM {source}\n)"
            selects.append(f"mclp_{step} AS {self.dialect.kept_apart}{select}")
            source = f"mclp_{step}"
        names = [f"{name} (input)" if name.lower() in outputs else name for name in keep]
        final = [f"k{k} AS {_name(name)}" for k, name in enumerate(names)]
        final += [f"v{ref.number} AS {name}" for name, ref in outputs.items()]
        return (
            "WITH "
            + ",\n".join(selects)
            + "\nSELECT\n  "
            + ",\n  ".join(final)
            + f"\nFROM {source}"
        )

    def _check_names(self, names: list[str]) -> None:
        folded = Counter(name.lower() for name in names if self.dialect.folds_names)
        if alike := [name for name in names if folded[name.lower()] > 1]:
            raise InputError(f"{self.dialect.name} cannot tell the columns {alike} apart by case.")

    def _definition(self, number: int) -> str:
        kind, value = self.program.definitions[number]
        text = self._text(value)
        return f"{text if kind == 'boolean' else f'CAST({text} AS {_TYPES[kind]})'} AS v{number}"

    def _text(self, value: Any) -> str:
        match value:
            case Ref(number):
                return f"v{number}"
            case Input(name, kind):
                # With the table's name before it, SQLite cannot take an absent column for text.
                forms = {"text": "{}", "folded": "LOWER(TRIM(CAST({} AS TEXT)))"}
                return forms.get(kind, getattr(self.dialect, kind, "")).format(f"t.{_name(name)}")
            case Call(function, arguments):
                return self._call(function, list(map(self._text, arguments)))
            case Case(branches, default):
                return self._case("CASE", branches, default)
            case Lookup(of, table, default):
                return self._case(f"CASE {self._text(of)}", list(table.items()), default)
        return self._constant(value)

    def _case(self, start: str, branches: Sequence[tuple[Any, Any]], default: Any) -> str:
        whens = "".join(f"\n      WHEN {self._text(a)} THEN {self._text(b)}" for a, b in branches)
        return (
            f"{start}{whens}\n      ELSE {self._text(default)} END"
            if whens
            else self._text(default)
        )

    def _call(self, function: str, texts: list[str]) -> str:
        if len(texts) > _AT_ONCE:
            groups = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
            return self._call(
                function, [self._call(function, g) if g[1:] else g[0] for g in groups]
            )
        if function in _OPERATORS:
            return f"({f' {_OPERATORS[function]} '.join(texts)})"
        if function == "isMissing":
            return f"({texts[0]} IS NULL)"
        name = {"min": self.dialect.least, "max": self.dialect.greatest, "exp": "EXP"}[function]
        return f"{name}({', '.join(texts)})"

    def _constant(self, value: Any) -> str:
        if isinstance(value, str):
            quoted = _quoted(value, "'")
            # What a backslash means in a plain literal depends on a setting of the server.
            escaped = self.dialect.escapes and "\\" in value
            return "E" + quoted.replace("\\", "\\\\") if escaped else quoted
        if isinstance(value, float):  # without an exponent, DuckDB would take it for a decimal
            return (text := repr(float(value))) + "e0" * ("e" not in text)
        return "NULL" if value is None else str(value).upper()


def _name(name: str) -> str:
    if not name:
        raise InputError("SQL cannot hold an empty name.")
    return _quoted(name, '"')


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}.")
    return mark + text.replace(mark, 2 * mark) + mark
