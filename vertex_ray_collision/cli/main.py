"""Parses the command line and runs a command."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

from ..errors import VertexRayError, explain, required_module
from ..robot.xacro_expansion import split_assignments
from ..scene.options import CENTERS, METHODS
from . import check, init, inspect, srdf

BAD_INPUT = 2
_POSE = "X Y Z [ROLL PITCH YAW]"


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0 for clear or done, 1 for a collision, 2 for bad input."""
    xacro_args, words = split_assignments(sys.argv[1:] if arguments is None else arguments)
    try:
        options = _parser().parse_args(words, argparse.Namespace(xacro_args=xacro_args))
        return int(options.run(options))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:  # Python's own status for an exception, 1, would mean "collision"
        print(f"vertex-ray-collision: {explain(error)}", file=sys.stderr)
        return BAD_INPUT


def _replay(options: argparse.Namespace) -> int:
    with required_module("mcap and rosbags", "replay"):
        from . import replay
    return replay.run(options)


class _OneValue(argparse.Action):
    """Refuses an empty value, as from an unset variable, and one that would replace another."""

    def __call__(
        self, parser: object, options: object, value: Any, option_string: object = None
    ) -> None:
        name = self.option_strings[0]
        if not value.strip():
            raise VertexRayError(f"{name} is empty; give a file, or leave the option out")
        if getattr(options, self.dest) is not None:
            raise VertexRayError(f"{name} is given twice; it takes one file")
        setattr(options, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vertex-ray-collision",
        description="Collision checks on meshes and robots, without ROS.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add_command in (_add_init, _add_check, _add_inspect, _add_replay, _add_srdf):
        add_command(commands)
    return parser


def _add_init(commands: Any) -> None:
    parser = commands.add_parser("init", help="write the node's parameter file for a robot")
    parser.set_defaults(run=init.run)
    parser.add_argument("urdf", help="a URDF or xacro file, or - for standard input")
    parser.add_argument(
        "--moveit-config",
        action=_OneValue,
        metavar="PACKAGE",
        help="a name or a folder; gives the SRDF, the joints' limits and the controllers",
    )
    parser.add_argument("--srdf", action=_OneValue, metavar="FILE", help="default: MoveIt's")
    parser.add_argument(
        "--controller",
        action="append",
        default=[],
        metavar="NAME",
        help="a ros2_control controller to guard; may be repeated; default: MoveIt's",
    )
    _add_robot_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="cell.yaml",
        metavar="FILE",
        help="a new file, or - for standard output; default: %(default)s",
    )


def _add_check(commands: Any) -> None:
    parser = commands.add_parser(
        "check",
        help="check two meshes, or a robot and its obstacles",
        description="Exits 0 for clear, 1 for collision and 2 for bad input. Metres and radians.",
    )
    parser.set_defaults(run=check.run)
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # -1e-3 is no option
    _add_scene_arguments(parser)
    for side, which in (("a", "first"), ("b", "second")):
        help_text = f"the {which} mesh's {_POSE}"
        parser.add_argument(f"--pose-{side}", nargs="+", type=float, metavar="N", help=help_text)
    parser.add_argument(
        "--joints",
        nargs="+",
        metavar="VALUE",
        help="all joints in order, or the SRDF's named poses and NAME=VALUE pairs; default: near 0",
    )
    parser.add_argument(
        "--frame",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "N"),
        help=f"where a frame that is no link is: NAME {_POSE}, relative to the robot's root",
    )
    parser.add_argument("--method", choices=METHODS, help="default: complete")
    parser.add_argument("--center", choices=CENTERS, help="default: mean")
    parser.add_argument("--padding", type=float, help="pairs this close collide")
    parser.add_argument("--plot", metavar="PNG", help="draw the bodies, rays and hits")


def _add_inspect(commands: Any) -> None:
    parser = commands.add_parser("inspect", help="list what would be checked")
    parser.set_defaults(run=inspect.run)
    _add_scene_arguments(parser)


def _add_replay(commands: Any) -> None:
    parser = commands.add_parser(
        "replay",
        help="list the collisions and closest approaches in a recorded bag",
        description="Exits 0 for no collision, 1 for a collision and 2 for bad input, which "
        "includes a bag without a collision that could not all be checked.",
    )
    parser.set_defaults(run=_replay)
    parser.add_argument("bag", help="a bag's folder, or one .mcap or .db3 file")
    parser.add_argument(
        "--urdf", action=_OneValue, metavar="FILE", help="default: the bag's robot_description"
    )
    _add_node_arguments(parser)
    parser.add_argument(
        "--remap",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "TOPIC"),
        help="the bag's topic for one of the node's, such as tf or obstacles; may be repeated",
    )
    parser.add_argument(
        "--what-if",
        action="store_true",
        help="accept a result that lacks collisions which the recorded node reported",
    )
    parser.add_argument("--plot", metavar="PNG", help="draw the clearance over time")


def _add_srdf(commands: Any) -> None:
    parser = commands.add_parser("srdf", help="write an SRDF of the pairs not worth checking")
    parser.set_defaults(run=srdf.run)
    parser.add_argument("urdf", help="a URDF or xacro file, or - for standard input")
    _add_robot_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--force", action="store_true", help="replace FILE if it is an SRDF")
    parser.add_argument("--samples", type=int, default=20000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--never", action="store_true", help="also disable pairs that collided in no sample"
    )
    parser.add_argument(
        "--keep-default",
        action=argparse.BooleanOptionalAction,
        help="whether pairs that collide with all joints at 0 stay checked; default: those that "
        "are checked without an SRDF",
    )


def _add_robot_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Words of the form name:=value, anywhere, are arguments for xacro."
    parser.add_argument(
        "--y-up",
        action=argparse.BooleanOptionalAction,
        help="turn glTF meshes from Y-up to Z-up; default: in a URDF as RViz does, otherwise yes",
    )
    parser.add_argument(
        "--package-path",
        action="append",
        default=[],
        metavar="FOLDER",
        help="a folder that is, or holds, packages; may be repeated",
    )
    parser.add_argument(
        "--use-visuals",
        action=argparse.BooleanOptionalAction,
        help="check the visuals of links without collision geometry; default: against obstacles",
    )


def _add_node_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--params", action=_OneValue, metavar="YAML", help="the node's parameter file"
    )
    parser.add_argument("--node", help="the node's full name, if there are several")
    parser.add_argument("--srdf", metavar="FILE", help="the robot's SRDF")
    _add_robot_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_scene_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="mesh or cloud files, or a URDF or xacro file (- for standard input) and an obstacle",
    )
    _add_node_arguments(parser)
    for side, which in (("a", "first"), ("b", "second")):
        help_text = f"one factor or three for the {which} mesh"
        parser.add_argument(f"--scale-{side}", nargs="+", type=float, metavar="N", help=help_text)


if __name__ == "__main__":
    sys.exit(main())
