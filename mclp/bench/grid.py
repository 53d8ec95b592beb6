"""From a suite to its runs, each with a key that changes whenever its result could."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array

from mclp.bench.data import File, German, Source, Synthetic, file_digest
from mclp.bench.suite import DataEntry, FormulationEntry, Settings, SolverEntry, Suite
from mclp.errors import InputError
from mclp.grids.keys import code_of, digest
from mclp.plugins import installed_backends, load_backend, load_formulation
from mclp.reading import ReadOptions
from mclp_formulations import Formulation
from mclp_solvers import Backend, LinearProgram, Options, solve_program

_TRIES = 3
_PLUGIN_METHODS = "declare", "solve"


@dataclass(frozen=True)
class Named[T]:
    """An entry of the suite. ``identity`` is text that changes whenever the entry does."""

    name: str
    value: T
    identity: str


class Problem(NamedTuple):
    data: Named[Source]
    formulation: Named[Formulation]
    optimum: float | None


@dataclass(frozen=True)
class Case:
    """One run of the grid. If it is short, it is made up to ``most_tries`` times."""

    data: Named[Source]
    formulation: Named[Formulation]
    solver: Named[tuple[Backend, Options]]
    method: str
    repeat: int
    settings: Settings
    key: str
    optimum: float | None
    most_tries: int

    def labels(self) -> dict[str, Any]:
        return {
            "data": self.data.name,
            "formulation": self.formulation.name,
            "solver": self.solver.name,
            "method": self.method,
            "repeat": self.repeat,
        }


def expand(suite: Suite, folder: Path) -> list[Case]:
    """Every run, data set by data set. Whatever the suite names is loaded, or refused, here."""
    settings = Settings(**{key: getattr(suite, key) for key in Settings.model_fields})
    usual = [name for name in installed_backends() if load_backend(name).integers]
    solvers = suite.solvers or [SolverEntry(solver=name) for name in usual]
    grid = itertools.product(
        problems(suite, folder),
        range(suite.repeats or 1),
        _load("solvers", solvers, _solver, folder),
        dict.fromkeys(suite.methods),
    )
    release, cases, tries = version("mclp-classifier"), [], 1 if suite.repeats else _TRIES
    for (data, formulation, optimum), repeat, solver, method in grid:
        entries = [(entry.name, entry.identity) for entry in (data, formulation, solver)]
        key = digest(repr((entries, method, repeat, settings, release, optimum)).encode())
        cases.append(Case(data, formulation, solver, method, repeat, settings, key, optimum, tries))
    return cases


def problems(suite: Suite, folder: Path) -> list[Problem]:
    shared, found = formulations(suite.formulations, folder), list[Problem]()
    every = iter(_load("data", suite.data, _read_data, folder))
    for entry in suite.data:
        names = [FormulationEntry(formulation=name) for name in entry.optima]
        own = formulations(names, folder) or shared
        for data in itertools.islice(every, len(entry.rows or [0]) * len(entry.columns)):
            found += [Problem(data, one, entry.optima.get(one.name)) for one in own]
    return found


def data_sets(suite: Suite, folder: Path) -> list[Named[Source]]:
    return _load("data", suite.data, _data, folder)


def formulations(entries: Iterable[FormulationEntry], folder: Path) -> list[Named[Formulation]]:
    return _load("formulations", entries, _formulation, folder)


def _load(key: str, entries: Iterable[Any], load: Any, folder: Path) -> list[Named[Any]]:
    found: dict[str, Named[Any]] = {}
    for position, entry in enumerate(entries):
        try:
            for named in load(entry, folder):
                if found.setdefault(named.name, named) is not named:
                    raise InputError(f"{named.name!r} is listed twice. Give each its own name.")
        except (ValueError, TypeError, OSError) as error:
            raise InputError(f"In the suite, at {key}[{position}]: {error}") from error
    return list(found.values())


def _data(entry: DataEntry, folder: Path) -> Iterator[Named[Source]]:
    source: Source
    if entry.file:
        path, reading = folder / entry.file.expanduser(), ReadOptions(**entry.reading)
        ignore = tuple(entry.ignore)
        source = File(path, file_digest(path), str(entry.target), entry.positive, ignore, reading)
        yield Named(entry.name or path.stem, source, repr(source))
    if entry.builtin:
        yield Named(entry.name or entry.builtin, German(), entry.builtin)
    for rows, columns in itertools.product(entry.rows or (), entry.columns):
        if rows < 2:
            raise InputError("rows must be at least 2.")
        stem = entry.name or ("synthetic" if entry.kind == "mixed" else f"synthetic-{entry.kind}")
        source = Synthetic(rows, columns, entry.kind)
        yield Named(f"{stem} {rows}x{columns}", source, repr(source))


def _read_data(entry: DataEntry, folder: Path) -> Iterator[Named[Source]]:
    """A file that cannot be read is refused now, and not when its turn comes."""
    for named in _data(entry, folder):
        if entry.file:
            named.value.whole(0)
        yield named


def _formulation(entry: FormulationEntry, folder: Path) -> Iterator[Named[Formulation]]:
    found = load_formulation(_from(folder, entry.formulation), entry.parameters)
    name = entry.name or _name(entry.formulation, repr(found), entry.parameters)
    yield Named(name, found, repr((asdict(found), code_of(found, _PLUGIN_METHODS))))


def _solver(entry: SolverEntry, folder: Path) -> Iterator[Named[tuple[Backend, Options]]]:
    found = load_backend(_from(folder, entry.solver))
    if entry.options:  # a solver sees its options only when it solves
        one = np.ones(1)
        trivial = LinearProgram(one, csc_array([one]), one, one, 0 * one, one, integer=one < 0)
        solve_program(trivial, found, options=entry.options, time_limit=10)
    name = entry.name or _name(entry.solver, found.name, entry.options)
    identity = (
        found.version(),
        vars(found),
        sorted(entry.options.items()),
        code_of(found, _PLUGIN_METHODS),
    )
    yield Named(name, (found, entry.options), repr(identity))


def _from(folder: Path, spec: Any) -> Any:
    return (
        str(folder / Path(spec).expanduser()) if isinstance(spec, str) and ".py:" in spec else spec
    )


def _name(spec: Any, of_object: str, settings: Options) -> str:
    stem = spec.rpartition(".py:")[2] if isinstance(spec, str) else of_object
    return " ".join([stem, *(f"{key}={value}" for key, value in settings.items())])
