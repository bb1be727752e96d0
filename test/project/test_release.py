"""Programs and files written against release 97342ae keep working. Only add to this file."""

import json
import re
import shutil
import sys
import threading
from pathlib import Path

import pytest
from support import CASES, ROOT, at

import vertex_ray_collision as vrc
from vertex_ray_collision.cli.main import main
from vertex_ray_collision.settings import params_file

DATA = Path(vrc.__file__).parent / "demo" / "data"
LEFT, RIGHT, AT_BALL = [1.0, 0.5, 1.25, 0.0], [-1.0, 0.5, 1.25, 0.0], [0.0, 0.5, 1.25, 0.0]


@pytest.fixture(autouse=True)
def users_files(in_scratch_folder):
    shutil.copytree(DATA, ".", dirs_exist_ok=True)
    shutil.copytree(CASES / "release", ".", dirs_exist_ok=True)


def test_meshes_and_pairs():
    box = vrc.Mesh.box(size=1.0)
    copy = vrc.Mesh(vertices=box.vertices, faces=box.faces, solid=None)
    ring = vrc.Mesh.load(resource="ring.stl", scale=1.0, package_paths=(), solid=None, y_up=True)
    round_shapes = [
        vrc.Mesh.sphere(radius=0.1),
        vrc.Mesh.cylinder(radius=0.1, length=0.2),
        vrc.Mesh.capsule(radius=0.1, length=0.2),
    ]
    assert all(mesh.is_solid and mesh.nbytes > 0 for mesh in (copy, ring, *round_shapes))
    assert (box.bounds.shape, box.size.tolist()) == ((2, 3), [1, 1, 1])
    assert len(box.subdivided(max_edge=0.5).faces) > 12

    rays = {"center": "mean", "sample_rate": 1.0, "tolerance": 0.0, "both_ways": True}
    contact = vrc.check_pair(a=box, pose_a=at(), b=box, pose_b=at(0.9), method="inward", **rays)
    assert isinstance(contact, vrc.Contact) and contact.colliding and contact.names == ("a", "b")
    assert vrc.check_pair(box, at(), box, at(0.9), "outward", "origin", 1.0, 0.0, False)
    hits = contact.hits
    columns = "origins", "points", "distances", "faces", "elements", "from_a", "kinds"
    assert isinstance(hits, vrc.Hits) and {len(getattr(hits, c)) for c in columns} == {len(hits)}
    assert [kind.name for kind in vrc.RayKind][:4] == ["VERTEX", "EDGE", "CONTAINMENT", "NEAREST"]

    gap = vrc.distance(a=box, pose_a=at(), b=box, pose_b=at(1.5), limit=1.0)
    assert isinstance(gap, vrc.Clearance) and gap.points.shape == (2, 3)
    assert (gap.distance, gap.names) == (pytest.approx(0.5), ("a", "b"))
    assert vrc.distance(box, at(), box, at(0.9)).distance == 0
    assert issubclass(vrc.VertexRayWarning, UserWarning)
    with pytest.raises(vrc.VertexRayError):
        vrc.Mesh.load("absent.stl")


def test_robots_and_scenes():
    robot = vrc.Robot.load(urdf="arm.urdf", srdf="arm.srdf", package_paths=(), use_visuals=False)
    assert (robot.root, robot.warnings, robot.joint_limits.shape) == ("base", [], (4, 2))
    assert robot.name and list(robot.link_poses(q={"lift": 0.1})) == robot.link_names
    assert robot.random_configurations(count=3, seed=0).shape == (3, len(robot.joint_names))

    assert vrc.Scene(robot, "inward", 0.0, False).pairs == []
    rays = {"center": "mean", "sample_rate": 1.0, "tolerance": 0.0, "both_ways": True}
    scene = vrc.Scene(robot=robot, method="complete", padding=0.0, self_collision=True, **rays)
    scene.add(name="ball", mesh=vrc.Mesh.sphere(0.1), pose=at(9), parent=None, padding=0.0)
    scene.add("part", vrc.Mesh.box(0.02), at(), "hand")
    scene.set_pose(name="ball", pose=at(0.6, 0, 0.5))
    scene.set_padding(name="ball", padding=0.001)
    scene.set_base_pose(pose=at())
    scene.ignore(a="*", b="ball")
    scene.include(a="hand", b="ball")
    scene.remove(name="part")
    scene.configure(padding=0.001)
    assert (scene.robot, scene.names[-1], scene.pairs[-1]) == (robot, "ball", ("hand", "ball"))

    scene.set_joints(q=AT_BALL)
    report = scene.check()
    assert isinstance(report, vrc.Report) and report and report.colliding
    assert [contact.names for contact in report.contacts] == [("hand", "ball")]
    assert scene.clearance(limit=1.0).distance == 0
    assert not scene.is_colliding(q=LEFT)
    assert scene.check_configurations(qs=[LEFT, AT_BALL], threads=1).tolist() == [False, True]
    motion = scene.check_motion(q0=LEFT, q1=RIGHT, margin=1e-4)
    assert isinstance(motion, vrc.Motion) and motion and 0 < motion.fraction < 0.5
    assert scene.check_motion(LEFT, RIGHT, 1e-3).names == ("hand", "ball")
    assert scene.check_path(qs=[LEFT, LEFT, RIGHT], margin=1e-4, timeout=60).segment == 1
    assert scene.check_path([LEFT, RIGHT], 1e-4, 60).colliding


def test_the_command_line(capsys):
    def run(line):
        return main(line.split()), capsys.readouterr().out

    status, out = run(
        "check ring.stl shelf.obj --pose-a 0 0 0.3 --pose-b 0 0 0 0 0 0 --scale-a 1 --scale-b 1 1 1"
        " --method complete --center mean --padding 0 --json"
    )
    result = json.loads(out)
    assert (status, result["state"], result["colliding"]) == (0, "clear", False)
    assert (result["pairs_checked"], result["contacts"]) == (1, [])
    assert result["clearance"].keys() >= {"distance", "names", "points"}

    robot = "arm.urdf --srdf arm.srdf --package-path . --use-visuals"
    cell = "--params cell.yaml --node /vertex_ray_collision"
    status, out = run(f"check {robot} {cell} --frame world 0 0 0 --json --joints 0 0.5 1.25 0")
    assert (status, json.loads(out)["clearance"]["distance"]) == (1, 0)
    assert json.loads(out)["contacts"][0].keys() >= {"names", "hits"}
    assert run(f"check {cell} --frame world 0 0 0 --joints turn=1")[1].startswith("clear\n")

    report = json.loads(run(f"inspect {robot} {cell} --json")[1])
    assert report.keys() >= {"bodies", "joints", "pairs", "skipped", "warnings"}
    keys = {"name", "role", "frame", "source", "size", "triangles", "solid"}
    assert report["bodies"][0].keys() >= keys
    options = "--samples 100 --seed 1 --never --keep-default --package-path . --use-visuals"
    assert run(f"srdf arm.urdf -o arm.srdf --force {options}")[0] == 0
    assert run(f"srdf arm.urdf --output other.srdf {options}")[0] == 0
    assert Path("other.srdf").read_text() == Path("arm.srdf").read_text()


def test_the_launch_arguments_and_the_demos_flags(capsys):
    from vertex_ray_collision.demo.main import main as demo

    for file, names in {
        "collision": "params_file namespace use_sim_time rviz rviz_frame",
        "demo": "scene urdf srdf keys duration rviz",
    }.items():
        text = (ROOT / f"launch/{file}.launch.py").read_text()
        assert set(re.findall(r'(?:Argument\(\s*|\n    )"(\w+)"[,:]', text)) >= set(names.split())
    with pytest.raises(SystemExit):
        demo(["--help"])
    flags = {"--scene", "--urdf", "--srdf", "--package-path", "--keys", "--duration", "--no-node"}
    assert set(re.findall(r"--[\w-]+", capsys.readouterr().out)) >= flags


def arm_at(q):
    return {
        link: ("world", pose) for link, pose in vrc.Robot.load("arm.urdf").link_poses(q).items()
    }


def test_the_nodes_parameters_and_topics(rig):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import PointCloud2
    from std_msgs.msg import Bool, Float64
    from support.markers import array, obstacle
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
    from visualization_msgs.msg import MarkerArray

    from tools.rig import LATCHED, values_of

    program = "import sys; from vertex_ray_collision.ros.main import main; sys.exit(main())"
    rig.frames = arm_at(LEFT)
    node = rig.start(Path("cell.yaml").read_text(), program=[sys.executable, "-c", program])
    hand = rig.watch(Bool, f"{node.name}/bodies/hand/in_collision", LATCHED)
    clearances = rig.watch(Float64, f"{node.name}/clearance")
    markers = rig.watch(MarkerArray, f"{node.name}/markers")
    clouds = rig.watch(PointCloud2, f"{node.name}/hit_points")
    answers = rig.watch(DiagnosticArray, f"{node.name}/trajectory_status")
    health = rig.watch(DiagnosticArray, "diagnostics")

    summary, near, *_ = node.reaches("clear", "near").status
    assert summary.name == "collision_check"
    assert values_of(summary).keys() >= {"clearance", "colliding_pairs", "unknown_causes"}
    assert values_of(near).keys() >= {"body_a", "body_b", "distance", "point_a", "point_b"}
    rig.until(lambda: hand and not hand[-1].data and clearances and clearances[-1].data > 0)

    points = [JointTrajectoryPoint(positions=q) for q in (LEFT, RIGHT)]
    request = JointTrajectory(joint_names=vrc.Robot.load("arm.urdf").joint_names, points=points)
    rig.publisher(JointTrajectory, f"{node.name}/check_trajectory").publish(request)
    (answer,) = rig.until(lambda: answers)[0].status
    assert (answer.name, answer.message) == ("trajectory_check", "collision")
    assert values_of(answer).keys() >= {"segment", "fraction", "time", "body_a", "body_b"}

    crate = obstacle("crate", 1, frame="hand")
    rig.publisher(MarkerArray, f"{node.name}/obstacles").publish(array(crate))
    node.reaches("collision", "hand crate/1")
    rig.until(lambda: hand[-1].data and clearances[-1].data == 0 and clouds and clouds[-1].width)
    fields = [field.name for field in clouds[-1].fields]
    assert fields == ["x", "y", "z", "distance", "body_a", "body_b"]
    drawn = {"bodies", "rays", "hit_rays", "hit_points", "labels"}
    rig.until(lambda: {m.ns for message in markers for m in message.markers} >= drawn)
    figures = values_of(rig.until(lambda: health)[0].status[0])
    assert figures.keys() >= {"achieved_rate", "overruns", "stale_frames", "dropped_transforms"}
    assert node.set("ignore_pairs", ["base floor", "ring *", "* crate/*"]).successful
    node.reaches("clear")
    assert node.process.stop() == 0


def test_the_node_inside_a_users_own_program(rig):
    from rclpy.parameter import Parameter

    from tools.rig import Checker
    from vertex_ray_collision.ros.main import give_up, ros_session
    from vertex_ray_collision.ros.node import CollisionNode

    given = params_file.read(Path("cell.yaml"), "/vertex_ray_collision")
    threads = set(threading.enumerate())
    node = CollisionNode(
        arguments=[],
        context=rig.node.context,
        cli_args=rig.ros_arguments(),
        parameter_overrides=[Parameter(name, value=value) for name, value in given.items()],
    )
    rig.frames, checker = arm_at(LEFT), Checker(rig, None)
    rig.until(lambda: checker.flags)
    checker.reaches("clear")
    node.sign_off()
    rig.until(lambda: checker.flags[-1].data)
    node.destroy_node()
    rig.until(lambda: set(threading.enumerate()) <= threads)
    assert callable(ros_session) and give_up("program", vrc.VertexRayError("cause")) == 2
