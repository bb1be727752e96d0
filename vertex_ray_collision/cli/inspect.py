"""`vertex-ray-collision inspect`"""

from argparse import Namespace
from typing import Any

from ..errors import listed
from ..geometry.mesh import Mesh
from ..world.framed_scene import framed
from . import output, scene_options


def run(options: Namespace) -> int:
    """Prints the bodies, joints, groups and poses, the skipped pairs and why, and any warnings."""
    loaded = scene_options.load(options)
    snapshot = loaded.scene.builder.snapshot()
    robot = snapshot.robot
    robot = robot.with_fixed_bases({}) if robot and robot.parts else robot
    bodies = [
        {
            "name": body.name,
            "role": body.role.value,
            "frame": framed(body).frame,
            "source": element.source,
            "size": element.mesh.size.tolist(),
            "triangles": len(element.mesh.faces) if isinstance(element.mesh, Mesh) else 0,
            **({} if isinstance(element.mesh, Mesh) else {"points": len(element.mesh)}),
            "solid": element.mesh.is_solid,
        }
        for body in snapshot.bodies
        for element in body.elements
    ]
    report = {
        "bodies": bodies,
        "joints": robot.joint_names if robot else [],
        "groups": robot.groups if robot else {},
        "named_poses": robot.named_poses if robot else {},
        "pairs": snapshot.pairs(),
        "skipped": [{"names": pair, "reason": ruling.words} for pair, ruling in snapshot.skipped()],
        "warnings": loaded.warnings,
    }
    output.report(report, _text, options.json)
    return 0


def _text(report: dict[str, Any]) -> list[str]:
    rows = [["BODY", "ROLE", "SIZE (m)", "TRIANGLES", "KIND", "SOURCE"]]
    for body in report["bodies"]:
        size = " x ".join(f"{side:.3g}" for side in body["size"])
        kind = "solid" if body["solid"] else "surface"
        kind = f"{body['points']} points" if "points" in body else kind
        rows.append(
            [body["name"], body["role"], size, str(body["triangles"]), kind, body["source"]]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if joints := report["joints"]:
        lines += ["", f"Joints, in order: {listed(joints, len(joints))}"]
    if groups := report["groups"]:
        lines += ["", "Groups:"]
        lines += [f"  {name}: {', '.join(joints)}" for name, joints in groups.items()]
    if poses := report["named_poses"]:
        lines += ["", "Named poses:"]
        for name, pose in poses.items():
            lines.append(f"  {name}: " + " ".join(f"{joint}={q:g}" for joint, q in pose.items()))
    lines += ["", f"Pairs checked: {len(report['pairs'])}. Skipped: {len(report['skipped'])}."]
    lines += ["  {} {}: {}".format(*pair["names"], pair["reason"]) for pair in report["skipped"]]
    return lines + [f"warning: {warning}" for warning in report["warnings"]]
