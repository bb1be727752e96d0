"""Small cells, as scenes or as the node's parameters, and what collides in them."""

from vertex_ray_collision import Mesh, Robot, Scene

from .meshes import box, joined
from .poses import at, random_pose
from .urdfs import cube, joint, link, urdf

# Its joints are the position of the link `tool`, and then its tilt about y.
TILTING_GANTRY = urdf(
    *(link(name) for name in ("base", "x", "y", "z", "tool")),
    joint("base", "x", "prismatic", axis="1 0 0"),
    joint("x", "y", "prismatic", axis="0 1 0"),
    joint("y", "z", "prismatic", axis="0 0 1"),
    joint("z", "tool", axis="0 1 0"),
)
PART = Mesh.box(0.04)


def gantry(obstacle, pose=None, part=PART, **options):
    """A gantry that carries `part`, and an `obstacle`."""
    scene = Scene(Robot.load(TILTING_GANTRY), **options)
    scene.add("part", part, parent="tool")
    scene.add("obstacle", obstacle, pose)
    return scene


def two_obstacles(a, pose_a, b, pose_b):
    """A scene without a robot, whose only pair is `a` and `b`."""
    scene = Scene()
    scene.add("a", a, pose_a)
    scene.add("b", b, pose_b)
    scene.include("a", "b")
    return scene


def allowing(scene, depth=0.002):
    """Lets the gantry's part go this deep into its obstacle."""
    scene.pad("part", "obstacle", -depth)
    return scene


def up(z, x=0.0):
    """The gantry's joint values with the tool at that height."""
    return [x, 0, z, 0]


def over_table(thickness=0.05, **options):
    """The part rests on the table at z = 0."""
    return gantry(Mesh.box((1, 1, thickness)), at(z=-0.02 - thickness / 2), **options)


def thin_bin(wall=0.002):
    """PART touches its floor at z = 0, and its walls at x or y = ±0.08."""
    side, out, height = 0.2 + 2 * wall, 0.1 + wall / 2, 0.15
    middle = height / 2 - 0.02
    return joined(
        box((side, side, wall), (0, 0, -0.02 - wall / 2)),
        *(box((wall, side, height), (x, 0, middle)) for x in (-out, out)),
        *(box((side, wall, height), (0, y, middle)) for y in (-out, out)),
    )


def random_scene(random):
    """A tree with every kind of joint, a mimic, a carried stick and thin obstacles."""

    def vector(scale):
        return " ".join(map(str, random.normal(size=3) * scale))

    parts, kinds = [link("l0", cube(0.1))], ["revolute", "continuous", "prismatic", "fixed"]
    for i in range(1, 7):
        kind = random.choice(kinds) if i > 1 else "revolute"
        mimic = '<mimic joint="to_l1" multiplier="-1.7" offset="0.2"/>' if i == 4 else ""
        parts.append(link(f"l{i}", ('<box size="0.3 0.01 0.02"/>', vector(0.1))))
        parent = f"l{random.integers(max(i - 2, 0), i)}"
        parts.append(joint(parent, f"l{i}", kind, vector(0.15), vector(1), mimic))
    scene = Scene(Robot.load(urdf(*parts)), padding=random.choice([0, 0.01]))
    scene.set_base_pose(random_pose(random, 0.1))
    scene.add("stick", Mesh.box((0.4, 0.002, 0.002)), random_pose(random, 0.1), parent="l6")
    for i in range(6):
        scene.add(f"plate{i}", Mesh.box((0.3, 0.3, 0.001)), random_pose(random, 0.6))
    return scene


def probe_scene(**parameters):
    """Node parameters: a link on the frame `probe`, and a wall whose near face is at x = 0.95."""
    wall = {"box": [0.1, 1.0, 1.0], "frame": "world", "xyz": [1.0, 0.0, 0.0]}
    return {"links": {"probe": {"box": [0.1] * 3}}, "obstacles": {"wall": wall}, **parameters}


def names(report):
    """The colliding pairs, in their order."""
    return [contact.names for contact in report.contacts]
