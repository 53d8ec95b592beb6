"""The list of commands, and what happens when one fails."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from mclp.cli.groups import expand_groups
from mclp.cli.stopping import stopped_by_signals
from mclp.cli.terminal import note, with_flags
from mclp.errors import DataWarning, MCLPError

# By job, each command's name and where its function is under mclp.cli.
COMMANDS: dict[str, dict[str, str]] = {
    "Fit and score": {"demo": "demo:demo", "fit": "fit:fit", "predict": "predict:predict"},
    "Judge models": {
        "evaluate": "evaluate:evaluate",
        "compare": "compare:compare",
        "study": "study:study",
        "frontier": "frontier:frontier",
    },
    "Take a scorecard to production": {
        "screen": "screen:screen",
        "cutoff": "cutoff:cutoff",
        "deploy": "deploy:deploy",
        "validate": "validate:validate",
    },
    "Work with solvers": {
        "export": "export:export",
        "bench": "bench:bench",
        "list": "plugins:list_all",
        "check": "plugins:check",
    },
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A failure is one message on standard error and a non-zero exit."""
    if arguments is not None:
        return _run(arguments)
    _own_the_process()
    with stopped_by_signals():
        return _run(None)


def _run(arguments: Sequence[str] | None) -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {with_flags(message)}")
            warnings.simplefilter("ignore", DataWarning)  # the commands say it in their own way
            _build_app()(arguments, prog_name="mclp")
    except MemoryError as error:
        note(f"Error: Out of memory. {error}")
        note("A folder or pattern of files is read in blocks, whatever its size.")
        sys.exit(1)
    except (MCLPError, OSError, ValueError) as error:
        note(f"Error: {with_flags(error)}")
        sys.exit(1)


def _own_the_process() -> None:
    """Settings that suit a command, and would be rude in a library."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Pyomo makes a lock in each worker. Python's tracker removes a killed one's, but also warns.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker:UserWarning"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    # Collecting garbage during the imports and at exit would take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_overview)
    for job, commands in COMMANDS.items():
        for name, place in commands.items():
            module, function = place.split(":")
            command = getattr(import_module(f"mclp.cli.{module}"), function)
            app.command(name, rich_help_panel=job)(expand_groups(command))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("mclp", version("mclp-classifier"))
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Classification by multiple-criteria linear programming."""
