"""Writes a parameter file line by line, since PyYAML writes no comments."""

import math
from collections.abc import Iterable

import yaml

from ..errors import printable


class _Dumper(yaml.SafeDumper):
    """Quotes all text. rcl reads more plain words as numbers and booleans than PyYAML does."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"')
)


def comment(text: str) -> str:
    """Returns a comment, on one line whatever names are in it."""
    return f"# {printable(text)}"


def entry(key: str, value: object, remark: str = "") -> str:
    """Returns `key: value`."""
    return f"{key}: {_value(value, remark)}"


def item(value: object, remark: str = "") -> str:
    """Returns one item of a list."""
    return f"- {_value(value, remark)}"


def indented(lines: Iterable[str]) -> list[str]:
    """Returns the lines one level deeper."""
    return [f"  {line}" if line else "" for line in lines]


def _value(value: object, remark: str) -> str:
    text: str = yaml.dump(
        [value], Dumper=_Dumper, default_flow_style=True, allow_unicode=True, width=math.inf
    )
    return text.strip()[1:-1] + (f"  {comment(remark)}" if remark else "")
