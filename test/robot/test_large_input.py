"""Huge or absurd input ends in an answer or a VertexRayError, with work in proportion."""

import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from support import SLIDER, joint, link, urdf

from vertex_ray_collision import Robot

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, ({gigabytes} << 30, {gigabytes} << 30))
from vertex_ray_collision import *
try:
    print({expression})
except VertexRayError as error:
    print(error)
"""


def under_a_memory_cap(expression, gigabytes):
    if "libasan" in Path("/proc/self/maps").read_text():
        pytest.skip("AddressSanitizer reserves more than any cap")
    code = CAPPED.format(expression=expression, gigabytes=gigabytes)
    return subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("unit", ["<a/>", "<!---->", "&", "a='' "])
def test_61_mib_of_markup_is_refused_before_it_is_parsed(unit):
    Path("huge.urdf").write_text(urdf(link("a"), unit * ((61 << 20) // len(unit))))
    assert "over the limit of 1,000,000 tags" in under_a_memory_cap("Robot.load('huge.urdf')", 4)
    Path("huge.urdf").unlink()


def mimic_chain(length, backward):
    order = range(length, 0, -1) if backward else range(1, length + 1)
    joints = [joint(0, order[0])]
    for source, name in pairwise(order):
        joints.append(joint(0, name, extra=f'<mimic joint="to_{source}" offset="0.001"/>'))
    return urdf(*map(link, range(length + 1)), *joints), str(order[-1])


def lines_run(action):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace if "vertex_ray_collision" in frame.f_code.co_filename else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("backward", [False, True])
def test_work_grows_in_proportion_to_a_chain_of_mimic_joints(backward):
    short, long = (mimic_chain(length, backward)[0] for length in (100, 1000))
    assert lines_run(lambda: Robot.load(long)) < 11 * lines_run(lambda: Robot.load(short))


def test_the_longest_chain_of_mimic_joints_adds_up():
    text, last = mimic_chain(9999, backward=True)
    assert Robot.load(text).kinematics.vector({"to_9999": 1, f"to_{last}": 10.998}).tolist() == [1]


def test_more_configurations_than_fit_in_memory_are_refused():
    expression = f"Robot.load({SLIDER!r}).random_configurations(10**9)"
    assert "do not fit in memory" in under_a_memory_cap(expression, 4)


def test_512_threads_answer_under_a_memory_cap():
    obstacle = "scene.add('box', Mesh.box(1))"
    batch = "scene.check_configurations([[0.0], [2.0]] * 20_000, threads=512).sum()"
    expression = f"(scene := Scene(Robot.load({SLIDER!r})), {obstacle}, {batch})[2]"
    assert under_a_memory_cap(expression, 1) == "20000\n"
