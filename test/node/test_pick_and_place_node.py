"""The manual's pick and place, through the real node, with 1 cm of padding."""

import re

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import yaml
from std_msgs.msg import Float64
from support import ROOT, at, joint, link, urdf
from support.markers import array, obstacle
from visualization_msgs.msg import Marker, MarkerArray

from tools.rig import values_of

# The hand's origin is between the fingertips, and each finger's on its inner face.
GANTRY = urdf(
    link("base"),
    link("carriage"),
    link("hand", ('<box size="0.04 0.12 0.02"/>', "0 0 0.07")),
    link("finger_left", ('<box size="0.02 0.01 0.06"/>', "0 0.005 0.03")),
    link("finger_right", ('<box size="0.02 0.01 0.06"/>', "0 -0.005 0.03")),
    joint("base", "carriage", "prismatic", axis="1 0 0"),
    joint("carriage", "hand", "prismatic"),
    joint("hand", "finger_left", "prismatic", axis="0 1 0"),
    joint("hand", "finger_right", "prismatic", axis="0 -1 0"),
)
OPEN, CLOSED = 0.04, 0.019  # the part is 4 cm wide, so each finger presses in by 1 mm
PART = {"scale": (0.04,) * 3}


class Cell:
    def __init__(self, rig):
        recipe = re.search(
            r"```yaml\n(.*?)```", (ROOT / "docs/pick-and-place.md").read_text(), re.S
        )
        parameters = yaml.safe_load(recipe[1])["/**"]["ros__parameters"]
        self.rig, self.q = rig, np.array([0.1, 0.2, OPEN])
        self.move(*self.q, steps=1)
        self.node = rig.start(parameters | {"robot_description": GANTRY, "rate": 100})
        self.obstacles = rig.publisher(MarkerArray, f"{self.node.name}/obstacles")
        self.clearances = rig.watch(Float64, f"{self.node.name}/obstacle_clearance")

    def move(self, *goal, steps=12):
        for x, z, grip in np.linspace(self.q, goal, steps + 1)[1:]:
            self.rig.frames = {
                "carriage": ("base", at(x)),
                "hand": ("carriage", at(z=z)),
                "finger_left": ("hand", at(y=grip)),
                "finger_right": ("hand", at(y=-grip)),
            }
            self.rig.wait(0.025)
        self.q = np.array(goal)

    def send(self, *markers):
        self.obstacles.publish(array(*markers))
        self.rig.wait(0.1)

    def grasp(self):
        self.send(obstacle("part", xyz=(0.1, 0, 0.02), frame="base", **PART))
        self.node.reaches("clear")
        self.flags_before = len(self.node.flags)
        self.move(0.1, 0.02, OPEN)
        self.move(0.1, 0.02, CLOSED)
        held = obstacle("carried", frame="hand", text="finger_left finger_right", **PART)
        self.send(obstacle("part", action=Marker.DELETE), held)
        self.node.reaches("clear", "carried/0 table: near")


def test_a_whole_pick_and_place_stays_clear(rig):
    cell = Cell(rig)
    cell.grasp()
    for goal in [(0.1, 0.2), (0.5, 0.2), (0.5, 0.0215)]:
        cell.move(*goal, CLOSED)
    cell.node.reaches("clear", "carried/0 bin_floor: near")
    put_down = obstacle("part", xyz=(0.5, 0, 0.0215), frame="base", **PART)
    cell.send(obstacle("carried", action=Marker.DELETE), put_down)
    cell.move(0.5, 0.0215, OPEN)
    cell.move(0.5, 0.2, OPEN)
    cell.node.reaches("clear")
    rig.until(lambda: len(cell.node.flags) > cell.flags_before + 50)
    assert not any(flag.data for flag in cell.node.flags[cell.flags_before :])


def test_a_part_that_is_pushed_5_mm_too_deep_collides_and_the_way_out_is_told(rig):
    cell = Cell(rig)
    cell.grasp()
    for x, height, other in [(0.1, 0.0, "table"), (0.5, 0.002, "bin_floor")]:
        cell.move(x, 0.2, CLOSED, steps=1)
        cell.node.reaches("clear")
        cell.move(x, height + 0.015, CLOSED, steps=1)
        status = cell.node.reaches("collision", f"carried/0 {other}: collision")
        (pair,) = [
            values_of(entry) for entry in status.status if entry.name == f"carried/0 {other}"
        ]
        assert (float(pair["distance"]), float(pair["padding"])) == (0, -0.002)
        assert float(pair["signed_distance"]) == pytest.approx(-0.005, abs=1e-5)
        np.testing.assert_allclose(np.array(pair["normal"].split(), float), [0, 0, -1], atol=1e-5)
        rig.until(lambda: cell.clearances[-1].data == pytest.approx(-0.005, abs=1e-5))
