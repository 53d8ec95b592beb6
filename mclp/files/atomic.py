"""Output files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile, gettempdir

from mclp.errors import InputError, MCLPError

StrPath = str | os.PathLike[str]

_draft_folders: set[Path] = set()


class WriteError(MCLPError, OSError):
    """An output file cannot be written."""


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path of the same name, and move it to ``path`` on success."""
    check_output(path)
    device = Path(path).exists() and not Path(path).is_file()  # such as /dev/null or a pipe
    target = Path(path) if device else Path(path).resolve()
    # Named before it is made, so that there is no moment at which a signal could strand it.
    folder = Path(gettempdir() if device else target.parent, f".mclp-{token_hex(8)}")
    _draft_folders.add(folder)
    try:
        with _refused(path):
            folder.mkdir(mode=0o700)
            draft = folder / Path(path).name
            yield draft
            if device:
                target.write_bytes(draft.read_bytes())
            else:
                _replace(target, draft)
    finally:
        _discard(folder)


def discard_drafts() -> None:
    """Remove every unfinished file, for a process that must end without unwinding."""
    for folder in list(_draft_folders):
        _discard(folder)


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _draft_folders.discard(folder)


def _replace(target: Path, draft: Path) -> None:
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def make_folder(path: StrPath) -> Path:
    """A folder for outputs, which is refused if nothing can be written there."""
    with _refused(path):
        Path(path).mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()
    return Path(path)


@contextmanager
def _refused(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_outputs(outputs: Sequence[StrPath | None], *inputs: StrPath | None) -> None:
    """As ``check_output``, and refuse two that are one file."""
    paths = [Path(output).resolve() for output in outputs if output is not None]
    if len(set(paths)) < len(paths):
        raise InputError("The outputs need different files.")
    for output in outputs:
        check_output(output, *inputs)


def check_output(output: StrPath | None, *inputs: StrPath | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if output is None:
        return
    target = Path(output)
    with _refused(output), suppress(FileNotFoundError, NotADirectoryError):
        target.stat()  # a name that is too long, or a folder that is closed
    if target.is_dir():
        raise InputError(f"The output {target} is a folder; name a file.")
    if not target.parent.is_dir():
        raise InputError(f"The folder {target.parent} for the output does not exist.")
    if str(output) != "-" and (target.is_file() or not target.exists()):
        with _refused(output):
            TemporaryFile(dir=target.resolve().parent).close()
    for source in inputs:
        if source and target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"The output {target} is also an input; choose another name.")
