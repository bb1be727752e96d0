"""Which bodies on either side of one joint are checked."""

import numpy as np
import pytest
from support import CASES, at, cube, joint, link, names, urdf

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.cli.main import main
from vertex_ray_collision.scene.neighbours import RigidGroups

TABLE_ARM = CASES / "files" / "table_arm.urdf"
TABLE = ('<box size="2 2 0.05"/>', "0 0 -0.025")
BAR = ('<box size="0.6 0.04 0.04"/>', "0.3 0 0")


def reasons(scene):
    return {pair: ruling.words for pair, ruling in scene.snapshot().skipped()}


def covered_arm(cover_at):
    """An arm that turns about z above its base, with a cover of side 0.1 welded to the base."""
    return Robot.load(
        urdf(
            link("base", cube(0.1)),
            link("cover", (cube(0.1), cover_at)),
            link("arm", BAR),
            joint("base", "cover", "fixed"),
            joint("base", "arm", xyz="0 0 0.2"),
        )
    )


@pytest.mark.parametrize("srdf", [None, TABLE_ARM.with_suffix(".srdf")])
@pytest.mark.parametrize("padding", [0, 0.01])
def test_a_table_welded_to_the_base_stops_the_first_link(srdf, padding):
    scene = Scene(Robot.load(TABLE_ARM, srdf), padding=padding)
    assert not scene.check()
    assert names(scene.check({"lift": 0.8})) == [("table", "arm")]
    assert scene.check_motion([0, 0], [0.8, 0])


def test_the_srdf_command_keeps_the_table_checked(capsys):
    main(["srdf", str(TABLE_ARM), "--samples", "200"])
    assert Scene(Robot.load(TABLE_ARM, capsys.readouterr().out)).is_colliding({"lift": 0.8})


def test_the_srdf_command_can_keep_a_pair_that_touches_at_rest(capsys, tmp_path):
    text = TABLE_ARM.read_text().replace('<origin xyz="0 0 0.2"/>', '<origin xyz="0 0 0.02"/>')
    (tmp_path / "low.urdf").write_text(text)
    assert reasons(Scene(Robot.load(text)))["table", "arm"] == "touching at rest"
    main(["srdf", str(tmp_path / "low.urdf"), "--samples", "200"])
    assert "  table arm (" in capsys.readouterr().err
    main(["srdf", str(tmp_path / "low.urdf"), "--samples", "200", "--keep-default"])
    assert ("table", "arm") in Scene(Robot.load(text, capsys.readouterr().out)).pairs


def test_a_cover_is_exempt_only_if_it_touches_by_design():
    assert reasons(Scene(covered_arm("0.3 0 0.2")))["cover", "arm"] == "touching at rest"
    under_the_hub, passed_over = covered_arm("0 0 0.125"), covered_arm("0.3 0 0.125")
    scene = Scene(under_the_hub)
    assert scene.pairs == [("cover", "arm")]
    scene.configure(padding=0.01)
    assert reasons(scene)["cover", "arm"] == "always within padding"
    scene.pad("cover", "arm", 0.001)
    assert scene.pairs == [("cover", "arm")]
    assert names(Scene(passed_over, padding=0.01).check()) == [("cover", "arm")]


@pytest.mark.parametrize("kind", ["planar", "floating"])
def test_a_free_joint_has_no_neighbours(kind):
    text = urdf(
        link("wall", (cube(1), "2 0 0")), link("cart", cube(1)), joint("wall", "cart", kind)
    )
    assert Scene(Robot.load(text)).is_colliding({"to_cart/x": 1.5})


def test_of_two_links_beside_an_empty_one_the_nearer_is_the_neighbour():
    text = urdf(
        link("table", TABLE),
        link("mount"),
        link("base", ('<box size="0.1 0.1 0.15"/>', "0 0 0.075")),
        link("arm", BAR),
        joint("table", "mount", "fixed"),
        joint("mount", "base", "fixed"),
        joint("mount", "arm", xyz="0 0 0.2", axis="0 1 0"),
    )
    assert Scene(Robot.load(text)).pairs == [("table", "arm")]


def test_a_carried_tool_cannot_pass_through_the_table():
    scene = Scene(Robot.load(TABLE_ARM))
    scene.add("probe", Mesh.box(0.05), at(0.5, 0, -0.1), parent="arm")
    assert not scene.check()
    assert names(scene.check({"lift": 0.2})) == [("table", "probe")]
    scene.set_pose("probe", at(0.5, 0, -0.2))
    assert reasons(scene)["table", "probe"] == "touching at rest"
    scene.set_pose("probe", at(0.5, 0, -0.1))
    assert ("table", "probe") in scene.pairs


def test_what_rides_on_the_base_stops_the_first_link():
    scene = Scene(Robot.load(TABLE_ARM))
    scene.add("tray", Mesh.box(0.1), at(0.4, 0, 0.05), parent="base")
    assert not scene.check()
    assert ("arm", "tray") in names(scene.check({"lift": 0.25}))


@pytest.mark.parametrize("wrist", [[], [link("arm", cube(0.01)), joint("arm", "palm")]])
def test_fingers_that_are_open_at_rest_may_close_on_a_carried_part(wrist):
    fingers = [
        part
        for name, y in (("left", 0.1), ("right", -0.1))
        for part in (
            link(name, cube(0.01)),
            link(f"{name}_pad", (cube(0.02), "0 0 0.1")),
            joint("palm", name, "prismatic", f"0 {y} 0.1", f"0 {-y} 0"),
            joint(name, f"{name}_pad", "fixed"),
        )
    ]
    scene = Scene(Robot.load(urdf(link("palm", cube(0.05)), *fingers, *wrist)))
    scene.add("part", Mesh.box(0.05), at(0, 0, 0.2), parent="palm")
    assert not scene.check({"to_left": 0.07, "to_right": 0.07})


def real_robots(robots):
    """Each robot of example-robot-data, without an SRDF and with each one of its package."""
    for path in sorted(robots.FOLDER.rglob("*.urdf")):
        package = robots.FOLDER / path.relative_to(robots.FOLDER).parts[0]
        try:
            robot = robots.load_quietly(path)
        except VertexRayError:
            continue
        described = [robots.load_quietly(path, srdf) for srdf in sorted(package.rglob("*.srdf"))]
        poses = [pose for each in described for pose in each.named_poses.values()]
        if robot.joint_names:
            yield path.name, robot, [{}, *poses]
            yield from ((path.name, each, [{}, *each.named_poses.values()]) for each in described)


def test_checking_across_joints_makes_no_clear_robot_collide(robots):
    """A robot that is clear but for such pairs is clear, unless their parts truly meet."""
    clear, false_alarms = 0, []
    for name, robot, poses in real_robots(robots):
        exact = Scene(robot)
        bodies = exact.snapshot().robot_bodies
        across = {
            (bodies[min(pair[:2])].name, bodies[max(pair[:2])].name)
            for pair in RigidGroups(bodies, robot).joint_pairs()
        }
        for scene in (exact, Scene(robot, padding=0.01)):
            for pose in poses:
                colliding = set(names(scene.check(pose)))
                if colliding <= across:
                    clear += 1
                    apart = colliding.difference(names(exact.check(pose)))
                    false_alarms += [(name, pair) for pair in apart]
    assert not false_alarms
    assert clear > 200


def test_a_scene_with_many_links_is_judged_like_a_small_one():
    count = 300
    parts = [link(f"l{i}", cube(0.1)) for i in range(count)]
    kinds = ["fixed", "revolute"]
    parts += [joint(f"l{i}", f"l{i + 1}", kinds[i % 2], "0.2 0 0") for i in range(count - 1)]
    scene = Scene(Robot.load(urdf(*parts)))
    assert len(scene.pairs) == count * (count - 1) // 2 - (count - 1)
    assert not scene.is_colliding(np.zeros(len(scene.joints)))
