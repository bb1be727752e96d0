"""What the two ways of getting a planning scene share."""

from ....inputs.discovery import LONGEST_SAFE_PAUSE
from ....inputs.source import Context, Source
from ....world.cause import Cause, Doubt
from ...moveit.bodies import Installed, usable_padding
from ...moveit.model import LOST, LOST_OBJECTS
from ...moveit.posture import planning_frame
from .changes import Changes
from .installer import Installer

SUBJECT = "planning scene"


class PlanningSceneSource(Source):
    """Takes MoveIt's messages through a model of its planning scene into the monitor's scene."""

    follows = False  # whether move_group keeps the scene, and this is a copy
    fix_for_loss = ""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.changes = Changes(context, is_copy=self.follows)
        self._installer = Installer(context)
        self._frame = ""  # the planning frame that the objects were placed in

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """Keep the scene in doubt until a full one comes."""
        self.changes.lose(topic, reason)

    def update(self) -> None:
        """Apply what has arrived. Messages wait for the robot, whose links they name."""
        if self.context.time.pause > LONGEST_SAFE_PAUSE and self.has_had_publishers():
            self.lose("", "", "the node stood still for so long that it may have missed messages")
        if (robot := self.context.scene.robot) is None:
            return
        model, frame = self.changes.model, planning_frame(robot)
        if frame != self._frame and (model.world or model.fixed_frames):
            self.lose("", "", f"the planning frame changed from '{self._frame}' to '{frame}'")
        self._frame = frame
        self.changes.update(robot)
        self._installer.update(self.changes.model, self.changes.changed, robot)

    def has_had_publishers(self) -> bool:
        """Return whether anybody may have sent a message."""
        return any(topic in self.context.publishers for topic in self.topics)

    def installed(self) -> Installed:
        """Return the planning scene as it stands, for what-if questions."""
        installed = self._installer.installed(self.changes.model)
        is_behind = installed.is_behind or not self.changes.is_idle
        return installed._replace(is_behind=is_behind)

    def causes(self) -> list[Cause]:
        """Return why the planning scene may be incomplete or out of date."""
        if self.context.scene.robot is None:
            return [
                Cause(
                    Doubt.MISSING,
                    SUBJECT,
                    "it needs the robot's URDF; publish or set robot_description",
                )
            ]
        causes = [
            Cause(Doubt.LOST, SUBJECT, f"{reason}; {self.fix_for_loss}")
            if kind in (LOST, LOST_OBJECTS)
            else Cause(Doubt.REFUSED, f"{kind} '{id}'", reason)
            for (kind, id), reason in self.changes.model.faults.items()
        ]
        if not self.changes.is_idle:
            causes.append(Cause(Doubt.LOADING, SUBJECT, "still loading a message"))
        for topic in self.topics:
            for publisher in self.context.publishers.get(topic, ()):
                if publisher.mismatch:
                    causes.append(
                        Cause(Doubt.LOST, topic, f"{publisher.node} {publisher.mismatch}")
                    )
        return causes + self._link_causes() + self._installer.causes()

    def _link_causes(self) -> list[Cause]:
        model, links = self.changes.model, self.context.scene.link_frames
        causes = [
            Cause(
                Doubt.REFUSED,
                f"link_scale of '{link}'",
                f"{scale:g} is not checked; use link_padding instead",
            )
            for link, scale in model.scales.items()
            if scale != 1
        ]
        for link, padding in model.paddings.items():
            if link not in links and (padding or self.follows):
                reason = "this node's robot has no such link; give MoveIt and it the same URDF"
                causes.append(Cause(Doubt.AMBIGUOUS, f"link_padding of '{link}'", reason))
            elif usable_padding(padding) != padding:
                causes.append(
                    Cause(Doubt.REFUSED, f"link_padding of '{link}'", "it must be from 0 to 100 m")
                )
        return causes
