"""What lies on the robot inside the self filter, and what is seen from an unknown origin."""

import numpy as np
import pytest
from support import HERE
from support.sensors import plate_scene

from vertex_ray_collision import Mesh
from vertex_ray_collision.sensing.memory import Frame, Memory
from vertex_ray_collision.sensing.options import SensorOptions

_V, _U = np.mgrid[-40:40, -40:40] * 0.002
RAYS = np.stack([_U, _V, np.ones_like(_U)], axis=-1)
ON_THING = np.maximum(abs(_U), abs(_V)) < 0.025
BLOCKED = 0.5  # the height of something that fills the view


class WatchedPlate:
    """The plate stands in front of the sensor. Heights are in metres from it, by ray or for all."""

    def __init__(self):
        self.scene, self._sensor = plate_scene()
        self.scene.set_joints([0.0])
        self._random = np.random.default_rng(10)

    def collides(self, heights, time):
        """Shows the sensor a frame with noise."""
        noise = self._random.normal(0, 0.002, ON_THING.shape)
        self._sensor.update(frame_of(heights - noise), HERE, time)
        return bool(self.scene.check())

    def lay_down(self, thickness, step):
        """Lowers the thing onto the plate, and returns whether the last frame collides."""
        heights = np.arange(0.06, thickness, -step)
        return [self.collides(height * ON_THING, 0) for height in heights][-1]


def frame_of(heights):
    return RAYS * np.expand_dims(0.99 - heights, -1)


def seen_from_unknown_origin(memory, points, scene):
    """Returns the memory after a frame that comes one second after the last."""
    return memory.after_frame(Frame(points, HERE, scene.snapshot(), 1.0, origin_known=False))


@pytest.mark.parametrize("thickness", [0.007, 0.012, 0.018])
@pytest.mark.parametrize("step", [0.002, 0.009])
def test_a_thin_thing_on_a_still_robot_collides_until_its_place_is_seen_free(thickness, step):
    plate = WatchedPlate()
    assert plate.lay_down(thickness, step)
    assert all(plate.collides(thickness * ON_THING, time) for time in range(1, 30))
    assert not plate.collides(0.0, 30)


@pytest.mark.parametrize("hidden", [range(3, 20), range(10, 60, 3)])
@pytest.mark.parametrize("thickness", [0.007, 0.012])
def test_a_thin_thing_on_the_robot_outlasts_what_hides_it(thickness, hidden):
    """The view is blocked for longer than the memory, at one go or two frames at a time."""
    plate = WatchedPlate()
    assert plate.lay_down(thickness, 0.009)
    for time in range(1, 62):
        is_hidden = time in hidden or time - 1 in hidden
        assert plate.collides(BLOCKED if is_hidden else thickness * ON_THING, time)
    assert not plate.collides(0.0, 62)


def test_a_thin_thing_seen_from_an_unknown_origin_stays():
    scene, memory = WatchedPlate().scene, Memory("camera", SensorOptions.checked())
    for heights in [0.03 * ON_THING, *[0.012 * ON_THING] * 7, *[BLOCKED] * 7]:
        memory = seen_from_unknown_origin(memory, frame_of(heights), scene)
        assert (memory.cloud.points[:, 2] > 0.9).any()


def test_from_an_unknown_origin_a_load_that_grows_may_hide_what_was_seen():
    scene, _ = plate_scene()
    scene.add("load", Mesh.box(0.05), parent=scene.robot.root)
    memory = Memory("camera", SensorOptions.checked(memory=5.0))
    memory = seen_from_unknown_origin(memory, np.array([[2.0, 0, 0]]), scene)
    scene.replace("load", Mesh.box(0.5))
    for _ in range(10):
        memory = seen_from_unknown_origin(memory, np.array([[0, 2.0, 0]]), scene)
    assert len(memory.cloud) == 2
