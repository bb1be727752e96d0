"""Reads a ROS 2 parameter file without ROS."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..errors import VertexRayError, about, listed
from ..geometry import files
from . import bodies
from .parameters import is_ros_own

NODE_NAME = "vertex_ray_collision"
_SECTION = "ros__parameters"


class _RclYaml(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads as rcl does: through libyaml, and with 1e-3 as a number."""


_RclYaml.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"),
    list("-+.0123456789"),
)


def sections(path: Path) -> dict[str, dict[str, Any]]:
    """Parameters by their dotted names, for each node name or pattern in the file."""
    found: dict[str, dict[str, Any]] = {}
    names = defaultdict[tuple[str, str], set[str]](set)  # of the bodies, by node and group
    with about(str(path)):
        for keys, value in _parameters(files.read_text(path)):
            if _SECTION not in keys[1:]:
                raise VertexRayError(
                    f"put '{'.'.join(keys)}' under the lines `/**:` and `  {_SECTION}:`"
                )
            split = keys.index(_SECTION, 1)
            node = "/" + "/".join(key.strip("/") for key in keys[:split])
            name, section = ".".join(keys[split + 1 :]), found.setdefault(node, {})
            if name in section and has_bodies([name]):  # rcl would keep one of the two bodies
                raise VertexRayError(f"'{name}' is given twice; give each body its own name")
            section[name] = value
            if parts := bodies.split_key(name):
                group, body, _ = parts
                names[node, group].add(body)
                bodies.check_count(group, len(names[node, group]))
    return found


def _parameters(text: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yields each value with the keys above it, while the text is parsed."""
    try:
        loader = _RclYaml(text)
        loader.get_event()  # the stream's start
        if loader.check_event(yaml.StreamEndEvent):
            raise VertexRayError("the file is empty; start from config/collision.yaml")
        while isinstance(loader.get_event(), yaml.DocumentStartEvent):
            yield from _leaves(loader, ())
            loader.get_event()  # the document's end
    except (yaml.YAMLError, RecursionError) as error:
        raise VertexRayError(files.explain_yaml(error, text)) from None


def _leaves(loader: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yields the values in the next YAML node. Keys are text, as in rcl."""
    if not loader.check_event(yaml.MappingStartEvent):
        value = _value(loader)
        if value is not None or keys[-1:] not in ((), (_SECTION,)):
            yield keys, value
        return
    loader.get_event()
    while not loader.check_event(yaml.MappingEndEvent):
        yield from _leaves(loader, (*keys, _scalar(loader).value))
    loader.get_event()


def _value(loader: Any) -> Any:
    """Reads a scalar or a list. A list's tag, such as launch writes, is passed over, as in rcl."""
    if loader.check_event(yaml.SequenceStartEvent):
        loader.get_event()
        items = []
        while not loader.check_event(yaml.SequenceEndEvent):
            items.append(_value(loader))
        loader.get_event()
        return items
    event = _scalar(loader)
    tag = event.tag or loader.resolve(yaml.ScalarNode, event.value, event.implicit)
    try:
        return loader.construct_document(yaml.ScalarNode(tag, event.value, event.start_mark))
    except (LookupError, AttributeError, TypeError, ValueError):  # as for `!!bool x`
        raise VertexRayError(
            f"line {event.start_mark.line + 1}: the value does not fit its YAML type; "
            "remove the !! tag, or put text in quotes"
        ) from None


def _scalar(loader: Any) -> Any:
    event = loader.get_event()
    if not isinstance(event, yaml.ScalarEvent):
        unread = "aliases" if isinstance(event, yaml.AliasEvent) else "a mapping or a list there"
        raise VertexRayError(
            f"line {event.start_mark.line + 1}: ROS 2 does not read {unread}; write plain values"
        )
    return event


def has_bodies(section: Iterable[str]) -> bool:
    """Whether a section names bodies, sensors or robots, and so is meant for a collision node."""
    return any(name.startswith(("links.", "obstacles.", "sensors.", "robots")) for name in section)


def applies(pattern: str, node: str) -> bool:
    """Whether a section's name, with * and ** as wildcards, stands for the node's full name."""
    tokens = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = (tokens.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
    return re.fullmatch("".join(parts), node) is not None


def read(path: Path, node: str) -> dict[str, Any]:
    """Return one node's parameters. Raises if the file has bodies only for other nodes."""
    found = sections(path)
    with_bodies = [name for name, section in found.items() if has_bodies(section)]
    gets_bodies = any(applies(name, node) for name in with_bodies)
    if with_bodies and not gets_bodies and not _is_named(node, found):
        raise _misaddressed(path, with_bodies, node)
    own = (section for name, section in found.items() if applies(name, node))
    return {key: value for section in own for key, value in section.items()}


def node_named_in(path: Path) -> str | None:
    """Return the full name of the collision node that a parameter file is for, if it names one."""
    found = sections(path)
    ours = [name for name in found if "*" not in name]
    if len(found) > 1:
        ours = [it for it in ours if it.endswith(NODE_NAME) or has_bodies(found[it])]
    if len(ours) > 1:
        raise VertexRayError(f"{path} is for several nodes ({listed(ours)}); choose with --node")
    return ours[0] if ours else None


def read_for(path: Path, node: str | None = None) -> dict[str, Any]:
    """Return the parameters of a node, or else of the collision node that the file is for."""
    node = node or node_named_in(path) or NODE_NAME
    return read(path, "/" + node.lstrip("/"))


def _is_named(node: str, patterns: Iterable[str]) -> bool:
    return any(applies(name, node) and "*" not in name for name in patterns)


def _misaddressed(path: Path, others: list[str], node: str) -> VertexRayError:
    return VertexRayError(
        f"{path} has bodies for {listed(others)}, but this node is {node}; "
        "name the section after the node, or `/**`"
    )


def check_meant_for(paths: Sequence[Path], node: str) -> None:
    """Raise VertexRayError if the files are bad, or have parameters only for other nodes."""
    own = [name for path in paths for name in read(path, node) if not is_ros_own(name)]
    for path in paths:
        found = sections(path)
        if _is_named(node, found):
            continue
        if has_bodies(found.get(f"/{NODE_NAME}", ())):
            raise _misaddressed(path, [f"/{NODE_NAME}"], node)
        if (others := [name for name in found if not applies(name, node)]) and not own:
            raise VertexRayError(
                f"{path} is for {listed(others, 5)}, and has no parameters for this node, {node}. "
                "If a parent launch file has a params_file of its own, pass this node's explicitly"
            )
