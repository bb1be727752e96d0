"""A 640 x 480 depth frame and its cloud, beside Coal's octree of 1 cm cells, on one thread."""

import argparse
import itertools
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from vertex_ray_collision import Robot, Scene, Sensor
from vertex_ray_collision.geometry.poses import apply

from . import robots, workload
from .camera import ROOM, Camera, placed_links
from .peers import Pinocchio
from .sensor_accuracy import CAMERA_POSE, swinging
from .timing import machine, race, table

OURS = "ours"
RATE = 30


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


def measure(rounds: int, count: int = 300) -> dict[str, Any]:
    """The Panda swings in an unmodelled room with four obstacles; the memory is full."""
    robot, camera = robots.load("Panda"), Camera()
    things = [(o.mesh, o.pose) for o in workload.obstacles(*workload.PLACES["Panda"])[2:]]
    room = camera.render(CAMERA_POSE, ROOM + things)
    qs = [swinging(robot, step / RATE) for step in range(RATE)]
    frames = [
        (q, camera.points(camera.render(CAMERA_POSE, placed_links(robot, q), room))) for q in qs
    ]
    scene = Scene(robot, self_collision=False)
    sensor = Sensor(scene, "camera")
    steps = enumerate(itertools.cycle(frames + frames[::-1]))

    def take_frames() -> None:
        for step, (q, points) in itertools.islice(steps, 4):
            scene.set_joints(q)
            sensor.update(points, CAMERA_POSE, step / RATE)

    for _ in range(40):
        take_frames()
    in_world = apply(CAMERA_POSE, frames[0][1].reshape(-1, 3).astype(float))
    in_world = in_world[np.isfinite(in_world[:, 0])]
    builds = {
        OURS: take_frames,
        "Coal": lambda: [coal.makeOctree(in_world, 0.01) for _ in range(4)],
    }
    races = {"taking in a frame": race(builds, 4, rounds)}
    remembered = len(sensor.cloud)

    # The queries see one frame without flying pixels, which would leave no configuration clear.
    sensor.clear()
    scene.set_padding("camera", 0.0)
    scene.set_joints(qs[0])
    sensor.update(Camera(flying=0).points(room), CAMERA_POSE, 0.0)
    configurations = robot.random_configurations(count, seed=0)
    peer = OctreePeer(robot, configurations, sensor.cloud.points)
    colliding, peers = scene.check_configurations(configurations), peer.one_by_one(True)
    for name, call in peers.items():
        assert np.mean(np.array(call(), dtype=bool) == colliding) > 0.97, f"{name} disagrees"
    each = list(configurations)
    verdicts = {OURS: lambda: [scene.is_colliding(q) for q in each]} | peers
    races["verdict"] = race(verdicts, count, rounds)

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
    return {
        "points": {
            "returns": len(in_world),
            "remembered": remembered,
            "one frame": len(sensor.cloud),
        },
        "share_colliding": float(colliding.mean()),
        "microseconds": races,
    }


def report(result: dict[str, Any]) -> str:
    rows = []
    for query, times in result["microseconds"].items():
        medians = {name: time["median"] for name, time in times.items()}
        ours = medians.pop(OURS)
        peer = min(medians, key=medians.__getitem__)
        rows.append(
            [query, f"{ours:,.1f}", peer, f"{medians[peer]:,.1f}", f"{medians[peer] / ours:.1f}"]
        )
    points = ", ".join(f"{count:,} {kind}" for kind, count in result["points"].items())
    header = ["Depth camera", "Ours, µs", "Fastest peer", "Its µs", "Times faster"]
    return f"{table(header, rows)}\n\nPoints: {points}; {result['share_colliding']:.0%} collide."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    print(machine(), report(measure(parser.parse_args().rounds)), sep="\n\n")


if __name__ == "__main__":
    main()
