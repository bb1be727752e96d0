"""`vertex-ray-collision srdf`"""

import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from .. import values
from ..errors import VertexRayError, about, printable
from ..geometry import files
from ..robot import documents, srdf
from ..robot.robot import Blueprint, Robot
from ..robot.xacro_expansion import parse_assignments
from ..scene.pair_rules import Ruling
from ..scene.scene import Scene
from . import output, scene_options
from .design_pairs import ALWAYS, collision_shares


def run(options: Namespace) -> int:
    """Writes the SRDF, and a summary to standard error."""
    samples = int(values.number(options.samples, "--samples", 100, 1e7))
    seed = int(values.number(options.seed, "--seed"))
    if options.output:
        _require_replaceable(Path(options.output), options.force)
    blueprint = Blueprint.read(
        scene_options.text_or_path(options.urdf),
        None,
        options.package_path,
        bool(options.use_visuals),
        xacro_args=parse_assignments(options.xacro_args),
        y_up=options.y_up,
    )
    robot = Robot(blueprint)
    output.warn(robot.warnings)

    scene = Scene(robot)
    by_default = scene.snapshot()
    adjacent = by_default.pairs(Ruling.RIGIDLY_JOINED) + by_default.pairs(Ruling.ADJACENT)
    disabled = dict.fromkeys(adjacent, "Adjacent")
    # A scene skips these unasked, but other programs do not, so they are sampled like the rest.
    touching = by_default.pairs(Ruling.TOUCHING_AT_REST)
    touching += by_default.pairs(Ruling.ALWAYS_WITHIN_PADDING)
    for a, b in touching:
        scene.include(a, b)
    shares = collision_shares(scene, robot, samples, seed)
    at_rest = {contact.names for contact in scene.check({}).contacts}
    by_design = {None: touching, True: [], False: list(at_rest)}[options.keep_default]
    for pair in scene.pairs:
        if shares[pair] >= ALWAYS:
            disabled[pair] = "Always"
        elif pair in at_rest and pair in by_design:
            disabled[pair] = "Default"
        elif options.never and shares[pair] == 0 and pair not in at_rest:
            disabled[pair] = "Never"

    enabled = [pair for pair in touching if pair not in disabled and options.keep_default]
    text = srdf.write(robot.name, dict(sorted(disabled.items())), enabled)
    if options.output:
        Path(options.output).write_text(text, encoding="utf-8")
    else:
        print(text, end="")
    counts = ", ".join(f"{n} {reason.lower()}" for reason, n in Counter(disabled.values()).items())
    print(f"disabled {len(disabled)} pairs ({counts or 'none'})", file=sys.stderr)
    doubtful = [pair for pair in sorted(at_rest) if disabled.get(pair) != "Always"]
    if doubtful:
        output.warn(["these pairs collide with all joints at 0; check which ones are meant to:"])
    for a, b in doubtful:
        state = "disabled" if (a, b) in disabled else "still checked"
        line = f"  {a} {b} ({shares[a, b]:.1%} of the samples): {state}"
        print(printable(line), file=sys.stderr)
    return 0


def _require_replaceable(path: Path, force: bool) -> None:
    """Raises if the file exists, unless it is an SRDF and `force` is set."""
    if path.exists() and not force:
        raise VertexRayError(f"{path} exists; pass --force to replace it")
    if path.is_file() and path.stat().st_size:
        with about(f"{path} is no SRDF, so it is not replaced"):
            robot = documents.Document(files.read_text(path), "").root()
            if any(it.tag == "link" or it.tag.startswith("xacro:") for it in robot):
                raise VertexRayError("it is a URDF or a xacro file")
