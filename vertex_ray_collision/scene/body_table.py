"""The bodies of a scene by name and by slot, in a table whose versions share their storage."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Generic, NamedTuple, TypeVar

from .. import limits
from ..errors import VertexRayError
from ..kernel import _native
from .body import Body, Role

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_SHARDS = 128  # about the square root of the most bodies


class _SharedDict(Generic[Key, Value]):
    """An immutable dict in shards, so that a changed version copies only one of them."""

    __slots__ = ("_shards",)

    def __init__(self, shards: list[dict[Key, Value]] | None = None) -> None:
        self._shards = shards or [{}] * _SHARDS

    def get(self, key: Key) -> Value | None:
        return self._shards[hash(key) % _SHARDS].get(key)

    def __getitem__(self, key: Key) -> Value:
        return self._shards[hash(key) % _SHARDS][key]

    def values(self) -> Iterator[Value]:
        return (value for shard in self._shards for value in shard.values())

    def changed(self, key: Key, value: Value | None) -> _SharedDict[Key, Value]:
        """Returns a version in which `key` has this value, or is absent if that is None."""
        shards, index = self._shards.copy(), hash(key) % _SHARDS
        shard = shards[index] = shards[index].copy()
        if value is None:
            del shard[key]
        else:
            shard[key] = value
        return _SharedDict(shards)


class BodyEntry(NamedTuple):
    """A body and its two numbers. Slots are used again after a removal, and serials never."""

    serial: int
    slot: int
    body: Body


class _FreeSlots(NamedTuple):
    """A linked list."""

    first: int
    rest: _FreeSlots | None


@dataclass(frozen=True, eq=False, repr=False)
class BodyTable(Mapping[str, Body]):
    """Maps names to bodies, in the order in which they were added. It never changes."""

    _by_name: _SharedDict[str, BodyEntry] = field(default_factory=_SharedDict)
    _by_slot: _SharedDict[int, str] = field(default_factory=_SharedDict)
    _robot: tuple[BodyEntry, ...] = ()
    _count: int = 0
    _next_serial: int = 0
    _free: _FreeSlots | None = None
    _unsteady: tuple[BodyEntry, ...] = ()  # those of sensors, and those with a `max_speed`

    # Comparing contents, as a Mapping does, would take as long as the table is large.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> Body:
        return self._by_name[name].body

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._by_name.get(name) is not None

    def __iter__(self) -> Iterator[str]:
        return (entry.body.name for entry in self.entries)

    def __len__(self) -> int:
        return self._count

    def entry(self, name: str) -> BodyEntry:
        """Returns the entry of this name, or raises KeyError."""
        return self._by_name[name]

    @cached_property
    def name(self) -> Callable[[int], str]:
        """Gives the name of the body in a slot. Queries ask for the same few again and again."""
        return cache(self._by_slot.__getitem__)

    @cached_property
    def pair_names(self) -> _native.PairNames:
        """The same for pairs of slots, for the kernel."""
        return _native.PairNames(self.name)

    @cached_property
    def entries(self) -> list[BodyEntry]:
        """All entries, in order."""
        return sorted(self._by_name.values(), key=lambda entry: entry.serial)

    @property
    def robot_bodies(self) -> list[Body]:
        """The links and carried objects, in order."""
        return [entry.body for entry in self._robot]

    @property
    def sensed_bodies(self) -> list[Body]:
        """The obstacles of sensors, in order."""
        return [entry.body for entry in self._unsteady if entry.body.sensed]

    @property
    def roaming_bodies(self) -> list[Body]:
        """The obstacles with a `max_speed`, in order."""
        bodies = (entry.body for entry in self._unsteady)
        return [body for body in bodies if body.max_speed and body.role is Role.OBSTACLE]

    def with_body(self, body: Body) -> BodyTable:
        """Returns a table that holds this body. A replacement keeps the old body's numbers."""
        old = self._by_name.get(body.name)
        self._check_room(body, old)
        by_slot, count, serial, free = self._by_slot, self._count, self._next_serial, self._free
        if old:
            entry = BodyEntry(old.serial, old.slot, body)
        else:
            slot, free = free or (count, None)
            entry = BodyEntry(serial, slot, body)
            by_slot, count, serial = by_slot.changed(slot, body.name), count + 1, serial + 1
        robot = _relisted(self._robot, _is_robots, old, entry)
        unsteady = _relisted(self._unsteady, _is_unsteady, old, entry)
        by_name = self._by_name.changed(body.name, entry)
        return BodyTable(by_name, by_slot, robot, count, serial, free, unsteady)

    def without(self, name: str) -> BodyTable:
        """Returns a table that lacks the body of this name."""
        old = self._by_name[name]
        return BodyTable(
            self._by_name.changed(name, None),
            self._by_slot.changed(old.slot, None),
            _relisted(self._robot, _is_robots, old),
            self._count - 1,
            self._next_serial,
            _FreeSlots(old.slot, self._free),
            _relisted(self._unsteady, _is_unsteady, old),
        )

    def _check_room(self, body: Body, old: BodyEntry | None) -> None:
        is_obstacle = body.role is Role.OBSTACLE
        if old and (old.body.role is Role.OBSTACLE) == is_obstacle:
            return
        alike = self._count - len(self._robot) if is_obstacle else len(self._robot)
        if alike >= limits.BODIES:
            kind = "obstacles" if is_obstacle else "links and carried objects"
            raise VertexRayError(
                f"a scene holds at most {limits.BODIES:,} {kind}; merge or remove some"
            )


def _relisted(
    entries: tuple[BodyEntry, ...],
    belongs: Callable[[Body], bool],
    old: BodyEntry | None,
    new: BodyEntry | None = None,
) -> tuple[BodyEntry, ...]:
    """Returns the entries that belong, in order, once `new` has taken the place of `old`."""
    if old and belongs(old.body):
        entries = tuple(entry for entry in entries if entry is not old)
    if new and belongs(new.body):
        entries = tuple(sorted((*entries, new), key=lambda entry: entry.serial))
    return entries


def _is_robots(body: Body) -> bool:
    return body.role is not Role.OBSTACLE


def _is_unsteady(body: Body) -> bool:
    return bool(body.sensed or body.max_speed)
