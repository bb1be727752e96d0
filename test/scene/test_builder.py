"""Any history of edits gives the scene that a fresh build, and brute force, give."""

import fnmatch
import itertools
import threading

import numpy as np
import pytest
from support import at, cube, joint, link, urdf

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError, distance, limits
from vertex_ray_collision.robot.robot import Element
from vertex_ray_collision.scene.body import Body, Role
from vertex_ray_collision.scene.builder import SceneBuilder
from vertex_ray_collision.scene.options import Options
from vertex_ray_collision.scene.pair_rules import PadRule, Rule

MESHES = [Mesh.box(0.3), Mesh.box((1.5, 0.1, 0.1)), Mesh.box(0.05), Mesh.box((4, 4, 0.02))]
BOX = (Element(Mesh.box(0.1), np.eye(4)),)
NAMES = [f"{kind}{i}" for kind in "abc" for i in range(20)]
PATTERNS = ["a*", "b*", "c?", "*1", "*", *NAMES[::7]]
ARM = urdf(link("base", cube(0.2)), link("arm", cube(0.2)), joint("base", "arm"))


def crowded_pose(random):
    if random.random() < 0.15:  # many bodies in one place
        return at(0.5)
    return at(*random.uniform(-1, 1, 3), rpy=random.uniform(-3, 3, 3))


def random_body(random, name):
    meshes = random.choice(len(MESHES), random.choice([1, 1, 1, 3]), p=[0.5, 0.2, 0.25, 0.05])
    elements = tuple(Element(MESHES[m], at(0.4 * i)) for i, m in enumerate(meshes))
    role = Role.LINK if random.random() < 0.15 else Role.OBSTACLE
    return Body(name, elements, role, name, padding=float(random.choice([0, 0, 0.05])))


def random_rule(random):
    a, b = map(str, random.choice(PATTERNS, 2))
    if random.random() < 0.3:
        return PadRule(a, b, random.uniform(0, 0.3))
    return Rule(a, b, bool(random.random() < 0.6))


def edit(random, builder, bodies, poses):
    name, dice = str(random.choice(NAMES)), random.random()
    if dice < 0.45 or name not in bodies:
        bodies[name] = random_body(random, name)
        poses[name] = crowded_pose(random) if random.random() < 0.9 else None
        builder.put(bodies[name], poses[name])
    elif dice < 0.65:
        del bodies[name], poses[name]
        builder.remove(name)
    elif dice < 0.9:
        moved = [name] if dice < 0.87 else list(bodies)
        poses.update({name: crowded_pose(random) for name in moved})
        builder.place([builder.slot(name) for name in moved], [poses[name] for name in moved])
    elif dice < 0.95:
        poses[name] = None
        builder.unplace([builder.slot(name)])
    else:
        options = Options(padding=random.uniform(0, 0.1), self_padding=random.uniform(0, 0.1))
        builder.configure(options, [random_rule(random) for _ in range(random.integers(5))])


def checked_pairs(bodies, options, rules):
    """Each checked pair and its padding, in order, straight from the definitions."""
    ordered = sorted(bodies.values(), key=lambda body: body.role is Role.OBSTACLE)
    for a, b in itertools.combinations(ordered, 2):
        checked = a.role is Role.LINK
        padding = options.self_padding if b.role is Role.LINK else options.padding
        padding += a.padding + b.padding
        for rule in rules:
            if any(
                fnmatch.fnmatch(x.name, rule.first) and fnmatch.fnmatch(y.name, rule.second)
                for x, y in ((a, b), (b, a))
            ):
                if isinstance(rule, PadRule):
                    padding = rule.padding
                else:
                    checked = rule.checked
        if checked:
            yield (a.name, b.name), padding


def gap(bodies, poses, a, b):
    return min(
        distance(x.mesh, poses[a] @ x.body_from_mesh, y.mesh, poses[b] @ y.body_from_mesh).distance
        for x in bodies[a].elements
        for y in bodies[b].elements
    )


def answers(snapshot):
    return (
        [body.name for body in snapshot.table.values()],
        snapshot.pairs(),
        [contact.names for contact in snapshot.contacts()],
        snapshot.clearance(None, np.inf).distance,
    )


@pytest.mark.parametrize("seed", range(4))
def test_any_history_gives_the_scene_that_brute_force_gives(seed):
    random = np.random.default_rng(seed)
    builder, bodies, poses, kept = SceneBuilder(None, Options(self_padding=0)), {}, {}, []
    for step in range(600):
        edit(random, builder, bodies, poses)
        if random.random() < 0.5:
            builder.snapshot()
        if step % 75 != 74:
            continue
        snapshot = builder.snapshot()
        pairs = dict(checked_pairs(bodies, builder.options, builder.rules))
        assert snapshot.pairs() == list(pairs)
        assert snapshot.pair_count == len(pairs)
        some = set(list(bodies)[::9])
        partners = {b for pair in pairs for a, b in (pair, pair[::-1]) if a in some}
        assert snapshot.partners(some) == partners
        assert [contact.names for contact in snapshot.contacts()] == [
            (a, b)
            for (a, b), padding in pairs.items()
            if poses[a] is not None and poses[b] is not None and gap(bodies, poses, a, b) <= padding
        ]
        fresh = SceneBuilder(None, builder.options, builder.rules)
        for name, body in bodies.items():
            fresh.put(body, poses[name])
        assert answers(fresh.snapshot()) == answers(snapshot)
        kept.append((snapshot, answers(snapshot)))
        if random.random() < 0.5:
            builder = snapshot.edit()
    for snapshot, then in kept:
        assert answers(snapshot) == then


@pytest.mark.parametrize("spread", [1e-4, 1.0, 1e7])
def test_the_tree_finds_every_obstacle_after_many_moves(spread):
    random = np.random.default_rng(0)
    builder = SceneBuilder(None, Options())
    builder.put(Body("probe", BOX, Role.LINK, "probe"))
    places = {}
    for _ in range(3000):
        name = str(random.integers(400))
        if name in places and random.random() < 0.3:
            del places[name]
            builder.remove(name)
        else:
            places[name] = random.normal(0, spread, 3)
            builder.put(Body(name, BOX), at(*places[name]))
    centers = np.array(list(places.values()))
    for center in centers[::5]:
        builder.place([builder.slot("probe")], [at(*center)])
        touching = np.array(list(places))[np.abs(centers - center).max(axis=1) <= 0.1]
        assert {contact.names[1] for contact in builder.snapshot().contacts()} == set(touching)


def test_a_snapshot_lasts_until_something_changes():
    builder = SceneBuilder(None, Options())
    builder.put(Body("box", BOX), at(1))
    first, slot = builder.snapshot(), builder.slot("box")
    builder.place([slot], [at(1)])
    builder.set_base(np.eye(4))
    assert builder.snapshot() is first
    builder.place([slot], [at(2)])
    assert builder.snapshot() is not first
    builder.put(Body("box", BOX, padding=1))
    assert builder.slot("box") == slot
    assert builder.snapshot().pose("box") is None
    assert np.array_equal(first.pose("box"), at(1))


def test_a_refused_edit_changes_nothing(monkeypatch):
    monkeypatch.setattr(limits, "BODIES", 2)
    builder = SceneBuilder(Robot.load(ARM), Options())
    for name in "aba":
        builder.put(Body(name, BOX), at())
    before = builder.snapshot()
    with pytest.raises(VertexRayError, match="at most 2 obstacles"):
        builder.put(Body("c", BOX), at())
    with pytest.raises(VertexRayError, match="NaN"):
        builder.place([builder.slot("a"), builder.slot("b")], [at(5), at(np.nan)])
    with pytest.raises(VertexRayError, match="slot"):
        builder.place([builder.slot("a"), 77], [at(5), at(5)])
    assert builder.snapshot() is before
    assert np.array_equal(builder.pose("a"), at())


def test_joint_values_pose_only_what_the_urdf_holds():
    builder = SceneBuilder(Robot.load(ARM), Options())
    builder.put(Body("wall", BOX), at())
    builder.put(Body("mast", BOX, Role.LINK, "a frame"))
    assert not builder.snapshot().contacts()
    names = [contact.names for contact in builder.snapshot().contacts(np.zeros(1))]
    assert names == [("base", "wall"), ("arm", "wall")]
    with pytest.raises(VertexRayError, match="mast"):
        Scene.from_snapshot(builder.snapshot(), [0.0])
    builder.set_base(at(5))
    builder.place([builder.slot("mast")], [at()])
    scene = Scene.from_snapshot(builder.snapshot(), [0.0])
    assert [contact.names for contact in scene.check().contacts] == [("mast", "wall")]
    scene.add("flag", Mesh.box(0.1), at(5.1), parent="mast")
    assert ("arm", "flag") in [contact.names for contact in scene.check().contacts]
    assert "flag" not in builder.bodies


def test_a_wrong_argument_about_a_snapshot_is_named():
    scene = Scene()
    scene.add("crate", Mesh.box(0.1))
    with pytest.raises(VertexRayError, match="did you mean 'crate'"):
        scene.snapshot().pose("crat")
    with pytest.raises(VertexRayError, match="got Scene"):
        Scene.from_snapshot(scene)


def test_a_sweep_spans_bodies_that_come_and_go():
    builder = SceneBuilder(None, Options())
    builder.put(Body("tool", BOX, Role.LINK, "tool"), at())
    builder.put(Body("ball", BOX), at(-1))
    builder.put(Body("gone", BOX), at(0, -1))
    before = builder.snapshot()
    builder.remove("gone")
    builder.put(Body("new", BOX), at(0, 1))  # in the same slot, and not swept from there
    builder.put(Body("ball", BOX, padding=0.1), at(1))
    assert builder.snapshot().sweep(before) == {("tool", "ball"): pytest.approx(0.4, abs=1e-3)}


def test_a_body_that_gets_its_first_pose_is_displaced_also_at_the_origin():
    builder = SceneBuilder(None, Options())
    builder.put(Body("box", BOX))
    before = builder.snapshot()
    builder.place([builder.slot("box")], [at()])
    assert builder.snapshot().displaced(before)[0] == [("box", 0)]


def test_a_pattern_that_is_a_name_stands_for_that_body_alone():
    builder = SceneBuilder(None, Options(), [Rule("tool", "box[1]", False)])
    builder.put(Body("tool", BOX, Role.LINK, "tool"))
    builder.put(Body("box1", BOX))
    assert builder.snapshot().pairs() == []
    builder.put(Body("box[1]", BOX))
    assert builder.snapshot().pairs() == [("tool", "box1")]
    builder.remove("box[1]")
    assert builder.snapshot().pairs() == []


def test_a_query_sees_every_change_that_has_returned():
    scene, done = Scene(Robot.load(ARM)), threading.Event()
    for i in range(300):
        scene.add(f"far{i}", MESHES[0], at(5 + i))

    def query():
        while not done.is_set():
            scene.check()

    threads = [threading.Thread(target=query) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(300):
            scene.add("wall", MESHES[0])
            assert scene.is_colliding([0.0])
            scene.remove("wall")
            assert not scene.is_colliding([0.0])
    finally:
        done.set()
        for thread in threads:
            thread.join()
