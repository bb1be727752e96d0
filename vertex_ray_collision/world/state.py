"""The world at one moment."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import VertexRayError, listed
from ..robot.robot import Robot
from ..scene.pair_rules import PadRule, PairRule
from ..scene.scene import Scene
from ..scene.snapshot import Snapshot
from ..values import Floats
from .cause import Cause
from .joints import Joints
from .riders import Riders, mount

_NO_JOINTS, _NO_RIDERS = Joints(), Riders()


@dataclass(frozen=True, eq=False)
class WorldState:
    """All that is known, and all that is in doubt. It never changes, so any thread may use it.

    Attributes:
        stamp: The time of the links' poses, in nanoseconds.
        snapshot: The scene with every transform at its newest, or None if the check failed.
        frame: The fixed frame, which all poses and points are in.
        expires: The steady time at which the oldest pose goes stale, in nanoseconds.
        names_version: Changes whenever a body comes or goes.
        common: The scene at `stamp`. It is `snapshot` unless some transforms are newer than that.
        flipped: The scene with the frames that flip in their other places.
        joints: The robot's joints and base. They and the following are there only if asked for.
        growth: How far each body that flips may be from its pose, relative to the robot.
        age_of: Gives the seconds since a body, or the robot's BASE, was where it is placed.
    """

    stamp: int
    causes: list[Cause]
    snapshot: Snapshot | None = None
    frame: str = ""
    expires: int = 0
    names_version: int = -1
    common: Snapshot | None = None
    flipped: tuple[Snapshot, ...] = ()
    joints: Joints = _NO_JOINTS
    riders: Riders = _NO_RIDERS
    growth: Mapping[str, float] = field(default_factory=dict)
    age_of: Callable[[str], float] = lambda _: 0.0

    @property
    def placed(self) -> Snapshot:
        """The snapshot. Raises VertexRayError if there is none."""
        if self.snapshot is None:
            raise VertexRayError(str(self.causes[0]))
        return self.snapshot

    @property
    def robot(self) -> Robot:
        """The robot. Raises VertexRayError if there is no URDF."""
        if (robot := self.placed.robot) is None:
            raise VertexRayError("this needs a URDF; set robot_description")
        return robot

    @property
    def doubt(self) -> str:
        """Why a query with joint values could miss a collision, if it could."""
        if not self.causes:
            return ""
        links = self.placed.robot.description.links if self.placed.robot else {}
        jointed = {body.name for body in self.placed.robot_bodies if body.holder in links}
        relevant = (c for c in self.causes if not c.bodies or not jointed.issuperset(c.bodies))
        return str(next(relevant, ""))

    def what_if(self) -> Snapshot:
        """Return the scene for queries with joint values.

        The URDF's links need no poses, since those values give them; all else does. What is fixed
        to a link moves with it, and what flips is grown to cover its places.

        Raises:
            VertexRayError: The scene is not known, with the cause.
        """
        if doubt := self.doubt:
            raise VertexRayError(doubt)
        return self.known_part()

    def known_part(self, base: Floats | None = None) -> Snapshot:
        """Return what `what_if` does, even in `doubt`. It can only show collisions.

        Args:
            base: The pose of the root link, if it is to be elsewhere than TF has it.
        """
        builder = self.placed.edit()
        builder.set_base(self.joints.pose_of(self.robot.root) if base is None else base)
        for name, metres in self.growth.items():
            body = builder.bodies[name]
            builder.put(replace(body, growth=body.growth + metres), builder.pose(name))
        riders = self.riders.jointed if base is None else self.riders.with_base(self.placed)
        rules: list[PairRule] = []
        for name, link in riders.items():
            rules += mount(builder, self.placed, name, link, self.joints.pose_of(link))
        if rules:
            pads = [rule for rule in rules if isinstance(rule, PadRule)]
            others = [rule for rule in rules if not isinstance(rule, PadRule)]
            others.sort(key=lambda rule: rule.checked)
            builder.configure(builder.options, [*pads, *builder.rules, *others])
        return builder.snapshot()

    def joint_values(self, given: Collection[str] = (), holders: Iterable[str] = ()) -> Floats:
        """Return the present joint values by TF, (joints,), with 0 for those that do not matter.

        Args:
            given: The joints that the caller has values for, which TF then need not know.
            holders: Further links whose poses matter.

        Raises:
            VertexRayError: TF does not give some other joint that moves a body.
        """
        kinematics = self.robot.kinematics
        if all(name in given for name in kinematics.names):
            return np.zeros(len(kinematics.names))
        known = self.joints.by_tf(self.robot)
        links = {
            *(body.holder for body in self.placed.robot_bodies),
            *self.riders.jointed.values(),
            *holders,
        }
        needed = kinematics.joints_moving(links & self.robot.description.links.keys())
        if lost := [name for name in needed if name not in known and name not in given]:
            raise VertexRayError(
                f"the request leaves out {listed(lost)}, whose present positions are not known "
                "from TF; include them"
            )
        return kinematics.vector(known)

    def scene(self) -> Scene:
        """Return a Scene of the caller's own. Raises VertexRayError while the answer is unknown.

        Several robots are fixed in it where they stand, so that only their own joints are left.
        """
        if self.causes:
            raise VertexRayError(f"the scene is not known: {self.causes[0]}")
        snapshot, q = self.what_if(), self.joint_values()
        if self.robot.parts:
            robot = self.robot.with_fixed_bases(q)
            q = q[[self.robot.kinematics.index[name] for name in robot.joint_names]]
            snapshot = snapshot.edit().with_robot(robot).snapshot()
        return Scene.from_snapshot(snapshot, q)
