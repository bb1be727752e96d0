"""The queries' own kinematics, and the order in which they try pairs, change no answer."""

import numpy as np
import pytest
from support import at

from vertex_ray_collision import Mesh, Robot, Scene

WHEEL = """<robot name="wheel"><link name="base"/>
<link name="rim"><collision><origin xyz="1 0 0"/><geometry><box size="0.1 0.1 0.1"/></geometry>
</collision></link><joint name="axle" type="continuous"><parent link="base"/><child link="rim"/>
<axis xyz="0 0 1"/></joint></robot>"""


@pytest.mark.parametrize("most", [np.pi, 12, 1e3, 1e8])
def test_a_link_stands_where_its_angle_puts_it_after_any_number_of_turns(most, instruction_set):
    scene = Scene(Robot.load(WHEEL), "inward", center="origin", both_ways=False)
    scene.add("ball", Mesh.box(0.1))
    scene.configure(tolerance=2.0)
    for angle in np.linspace(-most, most, 41):
        center = np.array([np.cos(angle), np.sin(angle), 0])
        scene.set_pose("ball", at(*center))
        (contact,) = scene.check([angle]).contacts
        np.testing.assert_allclose(contact.hits.origins.mean(axis=0), center, rtol=0, atol=1e-14)


@pytest.mark.parametrize("count", [255, 256, 257, 600])
def test_the_one_pair_that_collides_is_found_among_many_that_overlap_more(count, instruction_set):
    scene = Scene(Robot.load(WHEEL))
    box = Mesh.box(3)
    room = Mesh(box.vertices, box.faces, solid=False)
    for i in range(count - 1):
        scene.add(f"room{i}", room)
    assert not scene.is_colliding([0.0])
    scene.add("wall", Mesh.box(1.91))
    assert scene.is_colliding([0.0])
