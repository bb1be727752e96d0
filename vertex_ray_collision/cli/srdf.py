"""`vertex-ray-collision srdf`"""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .. import values
from ..errors import VertexRayError
from ..robot import srdf
from ..robot.robot import Blueprint, Robot
from ..robot.xacro_expansion import parse_assignments
from ..scene.pair_rules import Ruling
from ..scene.scene import Scene
from ..values import Floats
from . import inputs

_ALWAYS = 0.95  # of the samples, as in MoveIt's Setup Assistant


def run(options: Namespace) -> int:
    """Writes the SRDF, and a summary to standard error."""
    samples = int(values.number(options.samples, "--samples", 100, 1e7))
    seed = int(values.number(options.seed, "--seed"))
    if options.output and Path(options.output).exists() and not options.force:
        raise VertexRayError(f"{options.output} exists; pass --force to replace it")
    blueprint = Blueprint.read(
        inputs.text_or_path(options.urdf),
        None,
        options.package_path,
        options.use_visuals,
        xacro_args=parse_assignments(options.xacro_args),
        y_up=options.y_up,
    )
    robot = Robot(blueprint)
    for warning in robot.warnings:
        print(f"warning: {warning}", file=sys.stderr)

    scene, collisions = Scene(robot), Counter[tuple[str, str]]()
    by_default = scene.snapshot()
    adjacent = by_default.pairs(Ruling.RIGIDLY_JOINED) + by_default.pairs(Ruling.ADJACENT)
    disabled = dict.fromkeys(adjacent, "Adjacent")
    # A scene skips these unasked, but other programs do not, so they are sampled like the rest.
    touching = by_default.pairs(Ruling.TOUCHING_AT_REST)
    touching += by_default.pairs(Ruling.ALWAYS_WITHIN_PADDING)
    for a, b in touching:
        scene.include(a, b)
    for q in _with_progress(robot.random_configurations(samples, seed)):
        scene.set_joints(q)
        collisions.update(contact.names for contact in scene.check().contacts)
    scene.set_joints(np.zeros(len(robot.joint_names)))
    at_rest = {contact.names for contact in scene.check().contacts}
    for pair in scene.pairs:
        if collisions[pair] >= _ALWAYS * samples:
            disabled[pair] = "Always"
        elif pair in at_rest and not options.keep_default:
            disabled[pair] = "Default"
        elif options.never and collisions[pair] == 0 and pair not in at_rest:
            disabled[pair] = "Never"

    enabled = [pair for pair in touching if pair not in disabled and options.keep_default]
    text = srdf.write(robot.name, dict(sorted(disabled.items())), enabled)
    if options.output:
        Path(options.output).write_text(text, encoding="utf-8")
    else:
        print(text, end="")
    counts = ", ".join(f"{n} {reason.lower()}" for reason, n in Counter(disabled.values()).items())
    print(f"disabled {len(disabled)} pairs ({counts or 'none'})", file=sys.stderr)
    if doubtful := [pair for pair, reason in disabled.items() if reason == "Default"]:
        print(
            "warning: these pairs are disabled because they collide with all joints at 0. If they "
            "can really hit each other, pass --keep-default, or change their lines to "
            "<enable_collisions>:",
            *(f"  {a} {b} ({collisions[a, b] / samples:.1%} of the samples)" for a, b in doubtful),
            sep="\n",
            file=sys.stderr,
        )
    return 0


def _with_progress(configurations: Floats) -> Iterable[Floats]:
    """Shows a progress bar where tqdm is installed."""
    try:
        from tqdm import tqdm
    except ImportError:
        return configurations
    rows: Iterable[Floats] = tqdm(configurations, "sampling", unit=" poses", mininterval=0.5)
    return rows
