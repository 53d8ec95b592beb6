"""What a run's key is made of, so that it changes whenever the run's result could."""

import hashlib
import inspect
import marshal
from collections.abc import Iterable
from pathlib import Path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def code_of(thing: object, methods: Iterable[str]) -> list[str]:
    """The class's name, and digests of the files that define these methods, or a function."""
    names = list(methods)
    found = [thing, *(vars(kind).get(name) for kind in type(thing).__mro__ for name in names)]
    digests = set()
    for function in filter(inspect.isfunction, found):
        path = Path(function.__code__.co_filename)  # not a file, for code typed at a prompt
        digests.add(
            digest(path.read_bytes() if path.is_file() else marshal.dumps(function.__code__, 2))
        )
    return [type(thing).__qualname__, *sorted(digests)]
