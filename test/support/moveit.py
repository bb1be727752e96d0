"""MoveIt's recorded scenarios, and a monitor that takes its messages."""

import json
from functools import partial

from rclpy.serialization import serialize_message

from tools.monitor_rig import MonitorRig, joint_frames
from tools.moveit_messages import KINDS, REMOVE, build, decode, solid, validity_request
from vertex_ray_collision import Robot, moveit
from vertex_ray_collision.inputs.messages import Message
from vertex_ray_collision.moveit import validity

from . import CASES
from .monitor_cell import reasons

RECORDED = json.loads((CASES / "moveit" / "scenes.json").read_text())
SCENARIOS = {scenario["name"]: scenario["steps"] for scenario in RECORDED["scenarios"]}
JOINTS = RECORDED["joint_names"]
ROBOT = Robot.load(RECORDED["urdf"], RECORDED["srdf"])
PARAMETERS = {"robot_description": RECORDED["urdf"], "robot_description_semantic": RECORDED["srdf"]}
START = SCENARIOS["monitored_planning_scene"][0]["planning_scene"]  # move_group's first message
UPRIGHT = dict.fromkeys(JOINTS, 0.0)  # the hand is then from z = 0.83 to 0.88
BENT = UPRIGHT | {"shoulder": 1.5708}  # along x, at z = 0.24
CRATE = solid("crate", [0.1] * 3, (0.45, 0, 0.24), "base")  # where the bent forearm would be
CRATE_PAIRS = [["crate", "fore"]]  # what collides in BENT, with CRATE there


def removal(id):
    return {"id": id, "operation": REMOVE}


def frames_at(q):
    return joint_frames(ROBOT, q)


def request_of(probe):
    joints = dict(zip(JOINTS, probe.get("q", ()), strict=False))
    return validity_request(joints, probe.get("group", ""), probe.get("robot_state_is_diff", True))


def wrong_probes(step, ask, exact):
    """`ask` gives a request's sorted pairs, or None if it is not valid for another reason."""
    if exact:
        return [probe for probe in step["probes"] if ask(request_of(probe)) != probe["pairs"]]
    return [probe for probe in step["probes"] if probe["pairs"] and ask(request_of(probe)) == []]


def is_doubtful(step):
    """Whether MoveIt refused the step or warned of it, left a shape out, or scaled a link."""
    scales = step.get("planning_scene", {}).get("link_scale", ())
    skipped = "is skipped" in step.get("note", "")  # its warning went past the recorded log
    return not step["accepted"] or "log" in step or skipped or any(s["scale"] != 1 for s in scales)


class SceneRig(MonitorRig):
    """The recorded robot, upright, with a planning scene."""

    def __init__(self, mode="own", service=None, decode=decode, **more):
        sources = partial(moveit.sources, decode=decode, service=service)
        super().__init__({**PARAMETERS, "planning_scene": mode, **more}, more_sources=sources)
        self.frames = frames_at(UPRIGHT)

    def queue(self, topic, fields, publisher="", sent=0):
        data = serialize_message(build(KINDS[topic], fields))
        self.inputs.append(Message(topic, data, publisher, sent))

    def publish(self, topic, fields, publisher=""):
        """Returns the verdict once the message has been worked in."""
        self.queue(topic, fields, publisher)
        return self.settle()

    def settle(self):
        for _ in range(200):
            verdict = self.tick(0.1)
            if not validity.current_scene(self.monitor).is_loading:
                return verdict
        raise AssertionError("it is still loading")

    def answer(self, request):
        return validity.answer(request, validity.current_scene(self.monitor))

    def pairs(self, request):
        found = self.answer(request)
        return None if found.doubt else sorted(sorted(contact.ids) for contact in found.contacts)

    def pairs_at(self, joints, **options):
        return self.pairs(validity_request(joints, **options))

    def why(self):
        return reasons(self.tick())
