"""The package's errors and its one warning, and help with wording them."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class VertexRayError(Exception):
    """Input that cannot be checked. The message names the cause and the fix."""


class VertexRayWarning(UserWarning):
    """Input that can be checked but is probably not what was meant."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put `subject` in front of any VertexRayError raised inside."""
    try:
        yield
    except VertexRayError as error:
        raise VertexRayError(f"{subject}: {error}") from error.__cause__


@contextmanager
def required_module(package: str, purpose: str) -> Iterator[None]:
    """Blame the installation for whatever the imports inside raise."""
    try:
        yield
    except Exception as error:  # a package built for another NumPy raises more than ImportError
        raise VertexRayError(
            f"{purpose} needs {package}, which is not installed or fails to import "
            f"({explain(error)}); install a version that suits this Python and NumPy"
        ) from error


def listed(names: Iterable[str], most: int = 12) -> str:
    """The names with commas between, cut short after `most`."""
    items = list(names)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def suggest(wrong: object, known: Iterable[str]) -> str:
    """The nearest known name, or else the choices, to end an error message with."""
    names = list(known)
    if close := difflib.get_close_matches(str(wrong), names, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {listed(names)}" if names else "there are none"


def printable(text: str) -> str:
    """The text on one line, with all that a terminal would obey written as escapes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def explain(error: BaseException) -> str:
    """One line for any exception; those that are not ours keep their type."""
    text = printable(" ".join(str(error).split()))
    return text if isinstance(error, VertexRayError) else f"{type(error).__name__}: {text}"
