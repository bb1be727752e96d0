"""A 640 x 480 depth frame and its cloud, beside Coal's octree of 1 cm cells, on one thread."""

import argparse
import itertools
from collections.abc import Callable

import coal
import numpy as np
import pinocchio as pin

from vertex_ray_collision import Robot, Scene, Sensor
from vertex_ray_collision.geometry.poses import apply
from vertex_ray_collision.sensing.options import USUAL_MEMORY
from vertex_ray_collision.sensing.sensed import sensors_of

from . import robots, workload
from .camera import ROOM, Camera, Placed, look_at, placed_links
from .peers import Pinocchio
from .reporting import publish
from .sensor_accuracy import CAMERA_POSE, RATE, swinging
from .timing import race

OURS = "ours"
Times = dict[str, dict[str, float]]
SensorFrames = list[tuple[np.ndarray, np.ndarray]]  # joint values and points
Watching = tuple[Sensor, Callable[[], None]]
_FRAMES_A_ROUND = 4
VIEWS = {"the table": look_at((0.9, 0.2, 1.3), (0.25, 0, 0)), "the room": CAMERA_POSE}


def surroundings() -> list[Placed]:
    """The room and four obstacles, none of them modelled."""
    return ROOM + [(o.mesh, o.pose) for o in workload.obstacles(*workload.PLACES["Panda"])[2:]]


class OctreePeer(Pinocchio):
    """The robot's links against one octree."""

    def __init__(self, robot: Robot, qs: np.ndarray, points: np.ndarray) -> None:
        super().__init__(workload.Workload("Panda", robot, [], [], qs))
        octree = coal.makeOctree(np.array(points), 0.01)
        octree.computeLocalAABB()
        last = self.geometry.addGeometryObject(
            pin.GeometryObject("camera", 0, pin.SE3.Identity(), octree)
        )
        self.geometry.removeAllCollisionPairs()
        self.pairs = [(link, last) for link in range(last)]
        for pair in self.pairs:
            self.geometry.addCollisionPair(pin.CollisionPair(*pair))
        self.state = self._new_state()

    def smallest_distance(self, row: int) -> float:
        """All links lie within the octree's bounds, so no box could rule one out."""
        pin.updateGeometryPlacements(self.model, self.data, self.geometry, self.state, self.qs[row])
        return min(map(self.pair_distance, range(len(self.pairs))))


def watching(robot: Robot, pose: np.ndarray, frames: SensorFrames, is_guarded: bool) -> Watching:
    """Return a sensor whose memory is full, and what gives it some more frames."""
    scene = Scene(robot, self_collision=False)
    sensor = Sensor(scene, "camera")
    steps = enumerate(itertools.cycle(frames + frames[::-1]))

    def take_frames(count: int = _FRAMES_A_ROUND) -> None:
        for step, (q, points) in itertools.islice(steps, count):
            scene.set_joints(q)
            sensor.update(points, pose, step / RATE)
            if is_guarded:
                sensors_of(scene.snapshot())["camera"].guarded.set()

    take_frames(round((USUAL_MEMORY + 0.5) * RATE))
    return sensor, take_frames


def intake(robot: Robot, pose: np.ndarray, rounds: int) -> list[str]:
    """Return the voxels held, and the times for one frame of the swinging arm."""
    camera = Camera()
    room = camera.render(pose, surroundings())
    qs = [swinging(robot, step / RATE) for step in range(RATE)]
    frames = [(q, camera.points(camera.render(pose, placed_links(robot, q), room))) for q in qs]
    sensor, alone = watching(robot, pose, frames, is_guarded=False)
    _, guarded = watching(robot, pose, frames, is_guarded=True)
    in_world = apply(pose, frames[0][1].reshape(-1, 3).astype(float))
    assert np.isfinite(in_world).all(), "every pixel must have a return"
    builds = {
        "Coal": lambda: [coal.makeOctree(in_world, 0.01) for _ in range(_FRAMES_A_ROUND)],
        "alone": alone,
        "guarded": guarded,
    }
    peer, *ours = (it["median"] / 1e3 for it in race(builds, _FRAMES_A_ROUND, rounds).values())
    figures = [peer, *(figure for time in ours for figure in (time, peer / time))]
    return [f"{len(sensor.cloud):,}", *(f"{figure:.1f}" for figure in figures)]


def queries(robot: Robot, rounds: int, count: int = 300) -> dict[str, Times]:
    """Against one frame without flying pixels, which would leave no configuration clear."""
    camera, scene = Camera(flying=0), Scene(robot, self_collision=False)
    sensor = Sensor(scene, "camera")
    scene.set_padding("camera", 0.0)
    scene.set_joints(swinging(robot, 0))
    bodies = [*surroundings(), *placed_links(robot, scene.joints)]
    sensor.update(camera.points(camera.render(CAMERA_POSE, bodies)), CAMERA_POSE, 0.0)
    configurations = robot.random_configurations(count, seed=0)
    peer = OctreePeer(robot, configurations, sensor.cloud.points)
    colliding, peers = scene.check_configurations(configurations), peer.one_by_one(True)
    for name, call in peers.items():
        assert np.mean(np.array(call(), dtype=bool) == colliding) > 0.97, f"{name} disagrees"
    each = list(configurations)
    verdicts = {OURS: lambda: [scene.is_colliding(q) for q in each]} | peers
    races = {"verdict": race(verdicts, count, rounds)}

    clear = np.flatnonzero(~colliding)[:2].tolist()

    def clearance(row: int) -> float:
        scene.set_joints(configurations[row])
        return scene.clearance().distance

    found: dict[str, list[float]] = {}
    distances = {
        OURS: lambda: found.update(ours=[clearance(row) for row in clear]),
        "Coal": lambda: found.update(peer=[peer.smallest_distance(row) for row in clear]),
    }
    races["distance"] = race(distances, len(clear), 1)  # Coal takes seconds for each
    # A ball reaches up to 3.7 mm past its cell.
    assert np.allclose(found["ours"], found["peer"], rtol=0, atol=0.004), found
    return races


def compared(times: Times) -> list[str]:
    """Return our time, the fastest peer's, and their ratio."""
    medians = {name: time["median"] for name, time in times.items()}
    ours = medians.pop(OURS)
    peer = min(medians.values())
    return [f"{ours:,.1f}", f"{peer:,.1f}", f"{peer / ours:,.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--part", choices=["frames", "queries"])
    options, robot = parser.parse_args(), robots.load("Panda")
    if options.part != "queries":
        header = ["A frame of", "Voxels", "Coal's octree, ms", "Ours, ms", "Times faster"]
        rows = [[view, *intake(robot, pose, options.rounds)] for view, pose in VIEWS.items()]
        publish("frame_intake", [*header, "With a guard, ms", "Times faster"], rows)
    if options.part != "frames":
        header = ["Against a frame's cloud", "Ours, µs", "Coal, µs", "Times faster"]
        rows = [[task, *compared(times)] for task, times in queries(robot, options.rounds).items()]
        publish("cloud_queries", header, rows)


if __name__ == "__main__":
    main()
