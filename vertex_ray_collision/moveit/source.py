"""What the two ways of getting a planning scene share."""

from abc import abstractmethod
from collections.abc import Iterable

from ..inputs.change_stream import ChangeStream
from ..inputs.messages import Loss, Message
from ..inputs.source import Context, Source
from ..world.cause import Cause, Doubt
from ..world.changes import Change
from .bodies import Installed, usable_padding
from .frame_poses import planning_frame
from .installer import SUBJECT, Installer
from .messages import SCENE, TYPES, Decode
from .model import LOST, LOST_OBJECTS, Model
from .updates import IN_TRANSIT, Update, Updates


class PlanningSceneSource(Source):
    """Takes MoveIt's messages through a model of its planning scene into the monitor's scene."""

    def __init__(
        self, context: Context, decode: Decode, model: Model, topics: Iterable[str]
    ) -> None:
        super().__init__(context, *(ChangeStream(topic, context.time) for topic in topics))
        self.updates = Updates(context, decode, model, self.note)
        self._installer = Installer(context)
        self._frame = ""  # the planning frame that the objects were placed in

    @property
    def gives_obstacles(self) -> bool:
        """Always, since an empty planning scene says that there is no obstacle."""
        return True

    @abstractmethod
    def fix_for_loss(self) -> str:
        """Return what brings a full scene."""

    def update_of(self, message: Message) -> Update:
        """Return a message that has just arrived, for `updates`."""
        kind, now = TYPES[message.topic], self.context.time.steady
        return Update(kind, now, message.data, message.sent, message.publisher)

    def note(self, update: Update) -> None:
        """Learn what a message holds, once it is decoded."""

    def lose(self, loss: Loss) -> None:
        """Keep the scene in doubt until a full one comes."""
        kind = TYPES.get(loss.topic, SCENE)
        self.updates.add(Update(kind, self.context.time.steady, loss=loss.reason))

    def update(self) -> Iterable[Change]:
        """Apply what has arrived. Messages wait for the robot, whose links they name."""
        if (robot := self.context.scene.robot) is None:
            return ()
        model, frame = self.updates.model, planning_frame(robot)
        if frame != self._frame and (model.world or model.fixed_frames):
            self.lose(Loss("", f"the planning frame changed from '{self._frame}' to '{frame}'"))
        self._frame = frame
        self.updates.advance(robot, self.keep_after())
        return self._installer.update(self.updates.model, robot)

    def keep_after(self) -> int:
        """Return the steady time after which messages may have overtaken one that is to come."""
        return self.context.time.steady - IN_TRANSIT

    def installed(self) -> Installed:
        """Return the planning scene as it stands, for what-if questions."""
        return self._installer.installed(not self.updates.is_idle)

    def causes(self) -> list[Cause]:
        """Return why the planning scene may be incomplete or out of date."""
        if self.context.scene.robot is None:
            reason = "it needs the robot's URDF; publish or set robot_description"
            return [Cause(Doubt.MISSING, SUBJECT, reason)]
        causes = [
            Cause(Doubt.LOST, SUBJECT, f"{reason}; {self.fix_for_loss()}")
            if kind in (LOST, LOST_OBJECTS)
            else Cause(Doubt.REFUSED, f"{kind} '{id}'", reason)
            for (kind, id), reason in self.updates.model.faults.items()
        ]
        if self.updates.is_late:
            causes.append(Cause(Doubt.LOADING, SUBJECT, "still loading a message"))
        causes += [Cause(Doubt.LOST, it.topic, it.mismatch) for it in self.streams if it.mismatch]
        return causes + self._link_causes() + self._installer.causes()

    def _link_causes(self) -> list[Cause]:
        model, links = self.updates.model, self.context.scene.link_frames
        reasons = {
            f"link_scale of '{link}'": f"{scale:g} is not checked; use link_padding instead"
            for link, scale in model.scales.items()
            if scale != 1
        }
        for link, padding in model.paddings.items():
            subject = f"link_padding of '{link}'"
            if link not in links and (padding or model.is_copy):
                reasons[subject] = (
                    "this node's robot has no such link; give MoveIt and it the same URDF"
                )
            elif usable_padding(padding) != padding:
                reasons[subject] = "it must be from 0 to 100 m"
        return [Cause(Doubt.REFUSED, subject, reason) for subject, reason in reasons.items()]
