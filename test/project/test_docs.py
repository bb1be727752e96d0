"""The manual's examples run, its links lead somewhere, and its tables are true to the node."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import HERE, ROOT
from support.monitor_cell import CELL

from tools.monitor_rig import MonitorRig, unhurried
from vertex_ray_collision.cli.main import main
from vertex_ray_collision.demo.scenes import DATA
from vertex_ray_collision.display.style import NAMESPACES
from vertex_ray_collision.inputs.configured import load_scene
from vertex_ray_collision.settings import parameters as settings
from vertex_ray_collision.settings import params_file
from vertex_ray_collision.settings.bodies import KEYS
from vertex_ray_collision.settings.guard import GUARD_KEYS
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.settings.robots import ROBOT_KEYS
from vertex_ray_collision.settings.sensors import SENSOR_KEYS
from vertex_ray_collision.wire.cdr import scalar

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Blocks marked `bash` need ROS's own tools; test_launch.py has those."""
    return re.findall(r"```(python|yaml|sh|console)\n(.*?)```", page.read_text(), re.DOTALL)


def table(page, header):
    rows = (ROOT / "docs" / page).read_text().split(f"| {header} |")[1].split("\n\n")[0]
    return [
        [cell.strip().strip("`") for cell in row.split("|")[1:-1]] for row in rows.splitlines()[2:]
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
@unhurried
def test_the_examples_run(page, capsys):
    shutil.copytree(DATA, ".", dirs_exist_ok=True)
    if page.name == "replay.md":
        pytest.importorskip("rosbags", reason="rosbags is not installed")
        from tools.recording import record_demo

        record_demo("incident")
    names = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
        elif kind == "yaml":
            Path("cell.yaml").write_text(code)
            given = params_file.read(Path("cell.yaml"), "/vertex_ray_collision")
            assert load_scene(settings.parse(given)).builder.bodies
        else:
            for command, expected in re.findall(r"vertex-ray-collision (.*)\n([^$]*)", code):
                if "--plot" in command:
                    pytest.importorskip("matplotlib")
                capsys.readouterr()
                assert main(shlex.split(command)) == expected.startswith("collision")
                assert capsys.readouterr().out.startswith(expected)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r'(?:\]\(|src=")([^)"#]+)#?([^)"]*)', page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            ]
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()


def test_the_example_of_a_source_works_as_the_page_says():
    names = {}
    exec(examples(ROOT / "docs" / "development.md")[0][1], names)
    rig = MonitorRig(CELL, more_sources=lambda context: [names["DoorSource"](context)])
    rig.frames = {"tool": ("world", HERE), "doorway": ("world", HERE)}
    assert rig.tick().state == "unknown"
    for is_closed, state in ((True, "collision"), (False, "clear")):
        rig.send("door_closed", scalar("B", is_closed))
        assert rig.tick().state == state
    assert rig.states(1)[-1] == "unknown"


def test_the_launch_arguments():
    source = (ROOT / "launch" / "collision.launch.py").read_text()
    declared = re.findall(r'(?m)^    "(\w+)": \(', source)
    listed = [name for row in table("node.md", "Launch argument") for name in row[0].split("`, `")]
    assert sorted(listed) == sorted(declared)


def test_the_body_keys_and_marker_namespaces():
    assert dict(table("node.md", "Key")) == KEYS
    assert dict(table("two-arms.md", "`robots.<name>.`")) == ROBOT_KEYS
    assert {row[0]: row[2] for row in table("sensors.md", "Key")} == SENSOR_KEYS
    assert {row[0]: row[2] for row in table("guard.md", "Key")} == GUARD_KEYS
    assert tuple(row[0] for row in table("node.md", "Namespace")) == NAMESPACES


def test_the_parameters_are_those_of_the_running_node(rig):
    from rcl_interfaces.srv import DescribeParameters, ListParameters

    node, rows = rig.start({}), table("node.md", "Parameter")
    declared = rig.call(ListParameters, f"{node.name}/list_parameters").result.names
    names = [row[0] for row in rows]
    assert set(names) == {name for name in declared if not settings.is_ros_own(name)}
    described = rig.call(DescribeParameters, f"{node.name}/describe_parameters", names=names)
    for row, it in zip(rows, described.descriptors, strict=True):
        default = json.dumps(getattr(settings.Settings(), it.name))
        span = "".join(f"{r.from_value:g} to {r.to_value:g}" for r in it.floating_point_range)
        assert row == [it.name, default, span, "no" if it.read_only else "yes", it.description]


def test_the_topics_are_those_of_the_running_node(rig):
    from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

    from vertex_ray_collision.ros import topics

    rig.start(
        {
            "obstacles": {"it": {"sphere": 1}},
            "sensors": {"eye": {"topic": "eye"}},
            "use_sim_time": True,
        }
    )
    rows = table("node.md", "Topic")
    assert [row[0] for row in rows if row[1] == "out"] == list(topics.OUTPUTS)
    assert {row[0] for row in rows if row[1] == "in"} == set(topics.INPUTS)
    for topic, direction, kind, queue, _ in rows:
        depth, _, latched = queue.partition(", ")
        ask = getattr(
            rig.node, f"get_{'publishers' if direction == 'out' else 'subscriptions'}_info_by_topic"
        )
        name = "eye" if "sensors" in topic else "it"
        relative = topic.replace("~", NODE_NAME).replace("<name>", name).lstrip("/")
        full = f"{rig.namespace}/{relative}"
        end = rig.until(
            lambda ask=ask, full=full: [e for e in ask(full) if e.node_name == NODE_NAME]
        )[0]
        assert end.topic_type == kind.replace("/", "/msg/")
        assert (end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL) == (
            latched == "latched"
        )
        assert (end.qos_profile.reliability == ReliabilityPolicy.RELIABLE) == (topic != "/clock")
        assert (topics.OUTPUTS | topics.INPUTS)[topic][1].depth == int(depth)


def test_the_ompl_example_plans_a_path_that_dense_sampling_finds_clear(robots):
    pytest.importorskip("ompl")
    from examples import plan_with_ompl as example

    run = subprocess.run(
        [sys.executable, example.__file__], capture_output=True, text=True, check=True
    )
    assert "straight line: Motion(colliding=True" in run.stdout
    path = np.loadtxt("path.csv", delimiter=",")
    np.testing.assert_allclose(path[[0, -1]], [example.START, example.GOAL])
    assert (
        not example.make_scene()
        .check_configurations(np.linspace(path[:-1], path[1:], 3000).reshape(-1, 8))
        .any()
    )
