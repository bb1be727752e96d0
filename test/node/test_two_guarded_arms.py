"""Two copies of one arm on servos in physics, behind the node's guard, with hostile commanders."""

import numpy as np
from support.servos import cells

STEPS_APART = {"left": 2, "right": 10}  # between commands, which makes 100 and 20 Hz


def hostile(arms, own, apart):
    """Yields a target for each step: mostly straight at the other arm, and at times anywhere."""
    random = np.random.default_rng(apart)
    while True:
        q, way = arms.path[-1], random.normal(size=6)
        if random.random() < 0.8:
            way = -arms.scene.distances(q, 2.0).gradients[0, own]
        yield from [q[own] + 0.5 * way / max(np.abs(way).max(), 1e-9)] * int(
            random.integers(20, 60)
        )


def test_they_press_towards_each_other_and_never_touch(rig):
    robots = cells().robots
    from benchmarks.guard_two_arms import TwoArms
    from tools.controllers_rig import Controller, ControllersRig

    arms = TwoArms(("UR5", "UR5"), np.random.default_rng(1))
    arms.scene.remove("table")
    arms.scene.configure(self_collision=False)  # which leaves the pairs between the arms
    cell, wishes, asked = arms.cells[0], {}, []
    controllers = {
        name: Controller(rig, f"{name}/arm", cell.joints, cell.arm.ready, "position", name)
        for name in STEPS_APART
    }

    def physics(setpoints, seconds):
        arms.advance(setpoints, seconds)
        if wishes:
            asked.append([next(it) for it in wishes.values()])
            for (name, apart), target in zip(STEPS_APART.items(), asked[-1], strict=True):
                controllers[name].command = None if len(running.setpoints) % apart else target
        return arms.measure()

    def frames(q):
        poses = arms.robot.link_poses(q)
        return {link: ("world", pose) for link, pose in poses.items() if link != arms.robot.root}

    parameters = {
        "robots": list(controllers),
        "robot_description": str(cell.arm.urdf),
        "robot_description_semantic": str(robots.srdf("UR5")),
        "package_paths": [str(robots.SHARE)],
        "guard": {
            "max_acceleration": 5.0,
            "controllers": {name: {"controller": f"{name}/arm"} for name in controllers},
        },
    }
    running = ControllersRig(rig, parameters, list(controllers.values()), frames, physics).ready()
    for (name, apart), own in zip(STEPS_APART.items(), arms.columns, strict=True):
        wishes[name] = hostile(arms, own, apart)
    running.run(3)

    assert arms.contacts() == 0
    path = np.array(arms.path)
    assert arms.scene.check_configurations(np.reshape(asked, (-1, 12))).any()
    assert arms.scene.clearances(path, 0.1).min() < 0.05
    assert all(np.ptp(path[:, own], axis=0).max() > 0.05 for own in arms.columns)
