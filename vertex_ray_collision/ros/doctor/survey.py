"""What the doctor has seen. Times are nanoseconds, and topics go by their full names."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...wire.diagnostics import Entry


@dataclass
class TopicStamps:
    """One topic of transforms or of joint states.

    Attributes:
        stamps: By frame or joint.
        ages: By frame or joint, the least by which a stamp was behind the node's time.
    """

    stamps: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    ages: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, stamp: int, now: int | None) -> None:
        """Take one stamp. Without `now`, it says nothing about the clocks."""
        self.stamps[name].add(stamp)
        if now is not None:
            self.ages[name] = min(now - stamp, self.ages.get(name, now - stamp))


@dataclass
class Answers:
    """What the node says, or what a trial of it in the doctor's own process does.

    Attributes:
        parameters: Those that the doctor needs, by their dotted names.
        status: The last message of ~/status.
        events: The messages of ~/events, also from before the doctor came.
        health: The node's last entry on /diagnostics.
        guards: The first entry of each status, by the controller's name or else "".
        warnings: What a trial would log.
    """

    node: str
    is_running: bool
    parameters: dict[str, Any] = field(default_factory=dict)
    status: list[Entry] = field(default_factory=list)
    events: list[list[Entry]] = field(default_factory=list)
    health: Entry | None = None
    guards: dict[str, list[Entry]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Surroundings:
    """What the doctor sees for itself, on the node's topics and in the graph.

    Attributes:
        descriptions: The publishers of each topic that the node takes a URDF from.
        described: By topic of joint states, the joints of the URDF that is latched beside it.
        clock: The times on /clock.
        now: The node's time, if that is known.
        unused: The topics of descriptions and of TF that are published, but not to the node.
        controllers: The nodes that subscribe as ros2_control's controllers do.
        commanded: The nodes that get the guard's output.
        is_alone: Whether no other node is to be seen.
        has_numbers, has_ids: Whether the middleware numbers messages, and names their publisher.
    """

    seconds: float = 0.0
    descriptions: dict[str, list[str]] = field(default_factory=dict)
    tf: dict[str, TopicStamps] = field(default_factory=dict)
    joint_states: dict[str, TopicStamps] = field(default_factory=dict)
    described: dict[str, list[str]] = field(default_factory=dict)
    clock: list[int] = field(default_factory=list)
    now: int | None = None
    unused: list[str] = field(default_factory=list)
    controllers: list[str] = field(default_factory=list)
    commanded: list[str] = field(default_factory=list)
    is_alone: bool = False
    middleware: str = ""
    has_numbers: bool = False
    has_ids: bool = False
