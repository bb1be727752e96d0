"""Reads a ROS 2 parameter file without ROS."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ..errors import VertexRayError, about, listed
from ..geometry import resources, xml_tree

NODE_NAME = "vertex_ray_collision"
_SECTION = "ros__parameters"


class _Loader(yaml.SafeLoader):
    """Reads as rcl does: 1e-3 is a number, keys are text, and aliases are refused."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            line = self.peek_event().start_mark.line + 1
            raise VertexRayError(f"line {line}: ROS 2 does not read aliases; write the value out")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if key.value in mapping:
                line = key.start_mark.line + 1
                raise VertexRayError(f"line {line}: '{key.value}' is given twice; merge the two")
            mapping[key.value] = self.construct_object(value, deep=True)
        return mapping


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"),
    list("-+.0123456789"),
)


def sections(path: Path) -> dict[str, dict[str, Any]]:
    """Parameters by their dotted names, for each node name or pattern in the file."""
    with about(str(path)):
        try:
            document = yaml.load(xml_tree.decode(resources.read_bytes(path)), _Loader)
        except (yaml.YAMLError, RecursionError, TypeError, ValueError) as error:
            raise VertexRayError(f"not valid YAML: {' '.join(str(error).split())}") from None
        found: dict[str, dict[str, Any]] = {}
        for keys, value in _leaves(document, ()):
            if _SECTION not in keys[1:]:
                raise VertexRayError(
                    f"put '{'.'.join(keys)}' under the lines `/**:` and `  {_SECTION}:`"
                )
            split = keys.index(_SECTION, 1)
            node = "/" + "/".join(key.strip("/") for key in keys[:split])
            found.setdefault(node, {})[".".join(keys[split + 1 :])] = value
        return found


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    elif value is not None or keys[-1:] not in ((), (_SECTION,)):
        yield keys, value


def has_bodies(section: dict[str, Any]) -> bool:
    """Whether a section is meant for a node like ours."""
    return any(name.startswith(("links.", "obstacles.")) for name in section)


def applies(pattern: str, node: str) -> bool:
    """Whether a section's name, with * and ** as wildcards, stands for the node's full name."""
    tokens = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = (tokens.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
    return re.fullmatch("".join(parts), node) is not None


def read(path: Path, node: str) -> dict[str, Any]:
    """One node's parameters. Bodies given only to other names would be missed: an error."""
    found = sections(path)
    own = {
        k: v for name, section in found.items() if applies(name, node) for k, v in section.items()
    }
    strays = [name for name, section in found.items() if has_bodies(section)]
    named = any(applies(name, node) and "*" not in name for name in found)
    if strays and not named and not any(applies(name, node) for name in strays):
        raise VertexRayError(
            f"{path} has bodies for {listed(strays)}, but this node is {node}; "
            "name the section after the node, or `/**`"
        )
    return own
