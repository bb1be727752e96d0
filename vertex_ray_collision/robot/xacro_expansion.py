"""Expands xacro files, with this package's rules for finding packages and opening files."""

import difflib
import numbers
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from .. import limits
from ..errors import VertexRayError, about, explain, listed, required_module
from ..geometry import files, resources, xml_tree
from ..geometry.resources import PackagePaths, PathLike

XacroArgs: TypeAlias = Mapping[str, str | bool | float | PathLike]

_FIND = re.compile(r"\$\(find\s+([^\s)]+)\s*\)")
_ASSIGNMENT = re.compile(r"\w[\w.-]*:=")
_lock = threading.Lock()  # xacro keeps its state in its module


def split_assignments(words: Iterable[str]) -> tuple[list[str], list[str]]:
    """Splits a command line into its words of the form name:=value, and all others."""
    assignments: list[str] = []
    others: list[str] = []
    for word in words:
        (assignments if _ASSIGNMENT.match(word) else others).append(word)
    return assignments, others


def parse_assignments(words: Iterable[str]) -> dict[str, str]:
    """Turns words such as "ur_type:=ur5e" into xacro arguments. A later one wins, as in xacro."""
    arguments = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator or not name.strip():
            raise VertexRayError(f"'{word}' is no xacro argument; write it as name:=value")
        arguments[name.strip()] = value.strip()
    return arguments


class Arguments:
    """The xacro arguments for a URDF and its SRDF, and a record of which ones the files ask for."""

    def __init__(self, given: XacroArgs | None = None) -> None:
        given = {} if given is None else given
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise VertexRayError(
                f"xacro_args must map names to values, as in {{'ur_type': 'ur5e'}}; got {given!r}"
            )
        self.values = {name: _as_text(name, value) for name, value in given.items()}
        self.asked: set[str] = set()

    def check_unused(self) -> list[str]:
        """Returns a warning about arguments that no file asked for.

        One that resembles an argument left at its default is an error: a typo would otherwise
        load another robot than the user means.
        """
        unused = [name for name in self.values if name not in self.asked]
        defaulted = sorted(self.asked - set(self.values))
        for name in unused:
            if close := difflib.get_close_matches(name.lower(), defaulted, n=1, cutoff=0.8):
                raise VertexRayError(f"unknown xacro argument '{name}'; did you mean '{close[0]}'?")
        return [f"no xacro file uses these arguments: {listed(unused)}"] if unused else []


def _as_text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, str | numbers.Real):
        return str(value)
    raise VertexRayError(
        f"xacro argument '{name}' must be text, a number, a bool or a path; got {value!r}"
    )


class _RecordingDict(dict[str, str]):
    """xacro's table of arguments. It notes each name that a file declares or reads."""

    def __init__(self, values: Mapping[str, str], asked: set[str]) -> None:
        super().__init__(values)
        self._asked = asked

    def __contains__(self, name: object) -> bool:
        self._asked.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self._asked.add(name)
        return super().__getitem__(name)


def expand(source: Path | str, arguments: Arguments, package_paths: PackagePaths) -> str:
    """Returns the XML that xacro makes of a file, or of text."""
    with required_module("xacro", "expanding a xacro file"):
        import xacro
        from xacro import substitution_args
    folder = source.parent if isinstance(source, Path) else Path.cwd()
    tags = characters = 0

    def find(package: str) -> str:
        return str(next(resources.package_folders(package, package_paths, folder)))

    def parse(given: Any, filename: str | None = None) -> Any:
        if filename is None or given is not None:
            return their_parse(given, filename)
        if filename == top_name:
            return their_parse(_checked(source), filename)
        os.stat(filename)  # a missing include is reported like a missing YAML file
        with about(str(filename)):
            return their_parse(_checked(Path(filename)), filename)

    def eval_all(node: Any, *scope: Any) -> None:
        nonlocal tags
        their_eval_all(node, *scope)
        tags += 1
        from_macro = len(node.childNodes) if node.nodeName.startswith("xacro:") else 0
        if tags > limits.XACRO_TAGS or from_macro > limits.XACRO_MACRO_NODES:
            raise VertexRayError(
                f"it expands to more than the limit of {limits.XACRO_TAGS:,} tags, or of "
                f"{limits.XACRO_MACRO_NODES:,} nodes from one macro; does a macro call itself?"
            )

    def eval_text(text: str, symbols: Any) -> Any:
        nonlocal characters
        result = their_eval_text(text, symbols)
        characters += len(result) if isinstance(result, str) else 0
        limits.check_unpacked(characters, limits.DESCRIPTION_BYTES)
        return result

    top_name = str(source if isinstance(source, Path) else folder / "<text>")
    values = {
        name: _FIND.sub(lambda match: find(match[1]), value)
        for name, value in arguments.values.items()
    }
    table = _RecordingDict(values, arguments.asked)
    with (
        _lock,
        _replaced(vars(xacro), "parse", parse) as their_parse,
        _replaced(vars(xacro), "eval_all", eval_all) as their_eval_all,
        _replaced(vars(xacro), "eval_text", eval_text) as their_eval_text,
        _replaced(vars(substitution_args), "_eval_find", find),
    ):
        try:
            return str(xacro.process_file(top_name, mappings=table).toprettyxml(indent="  "))
        except Exception as error:  # xacro evaluates Python expressions, which raise anything
            message = _explain(error, substitution_args.ArgException)
            defaulted = sorted(set(table) - set(values))
            if isinstance(_causes(error)[-1], OSError) and defaulted:
                names = listed(sorted(defaulted, key=lambda name: bool(table[name])))  # empty first
                message += f"; set one as name:=value, of these that have their defaults: {names}"
            raise VertexRayError(message) from error


@contextmanager
def _replaced(table: dict[str, Any], name: str, value: object) -> Iterator[Any]:
    original = table[name]
    table[name] = value
    try:
        yield original
    finally:
        table[name] = original


def _checked(source: Path | str) -> str:
    """The source's text, once it has passed our XML parser's limits."""
    text = files.read_text(source) if isinstance(source, Path) else source
    xml_tree.parse_document(text)
    return text.lstrip("\ufeff \t\r\n")


def _causes(error: BaseException) -> list[BaseException]:
    """The error and those that xacro has wrapped in it, outermost first."""
    inner = getattr(error, "exc", None)
    return [error, *_causes(inner)] if isinstance(inner, BaseException) else [error]


def _explain(error: Exception, missing_argument: type[Exception]) -> str:
    cause = _causes(error)[-1]
    if isinstance(cause, VertexRayError):
        return str(cause)
    if isinstance(cause, missing_argument):
        return (
            f"the xacro argument '{cause}' has no default; pass {cause}:=VALUE, or "
            f"xacro_args={{'{cause}': VALUE}} in Python"
        )
    if isinstance(cause, OSError) and cause.filename:
        return f"xacro cannot read {cause.filename}: {cause.strerror}"
    message = explain(error).removeprefix("XacroException: ")
    return f"xacro failed: {explain(cause) if '<class ' in message else message}"
