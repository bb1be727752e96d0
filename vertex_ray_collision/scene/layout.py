"""A set of bodies and the pairs among them, prepared for the kernel. Immutable."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..kernel import _native
from ..robot.robot import Robot
from .body import Body, Role
from .options import Options
from .pair_rules import Rule, Ruling, rulings

NO_JOINTS = _native.Chain([], 0)


def check_body_count(count: int) -> None:
    """Refuses a scene past the limit."""
    if count > limits.BODIES:
        raise VertexRayError(
            f"a scene holds at most {limits.BODIES:,} bodies; merge or remove some"
        )


class Layout:
    """Everything about a scene but its poses. The robot's bodies come first, then the obstacles."""

    def __init__(
        self, bodies: Iterable[Body], robot: Robot | None, options: Options, rules: Iterable[Rule]
    ) -> None:
        self.bodies = sorted(bodies, key=lambda body: body.role is Role.OBSTACLE)
        check_body_count(len(self.bodies))
        self.names = [body.name for body in self.bodies]
        self.robot = robot
        self.options = options
        self._rulings = rulings(self.bodies, robot, options.self_collision, rules)
        self.checked = self._rulings == Ruling.CHECKED  # [i, j] for i < j; later rows hold none

        mounts = robot.kinematics.mounts if robot else {}
        rows = []
        for index, body in enumerate(self.bodies):
            mount = None if body.role is Role.OBSTACLE else mounts.get(body.holder)
            for element in body.elements:
                in_body = in_frame = np.ascontiguousarray(element.body_from_mesh)
                if mount:
                    in_frame = mount.frame_from_link @ body.holder_from_body @ in_body
                frame = mount.frame if mount else None
                rows.append((element.mesh._shape, index, in_body, frame, in_frame, body.padding))
        chain = robot.kinematics.chain if robot else NO_JOINTS
        self.model = _native.Model(rows, chain, self.checked, options.for_kernel(), options.padding)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each body's place in `bodies`."""
        return {name: i for i, name in enumerate(self.names)}

    def pairs(self, ruling: Ruling = Ruling.CHECKED) -> list[tuple[str, str]]:
        """The pairs that are checked, or that are skipped for one reason."""
        cells = np.argwhere(self._rulings == ruling).tolist()
        return [(self.names[a], self.names[b]) for a, b in cells]

    def skipped(self) -> Iterator[tuple[tuple[str, str], Ruling]]:
        """The pairs that are not checked, and why, except those of two obstacles."""
        for ruling in Ruling:
            if ruling not in (Ruling.NO_PAIR, Ruling.CHECKED, Ruling.BOTH_OBSTACLES):
                yield from ((pair, ruling) for pair in self.pairs(ruling))
