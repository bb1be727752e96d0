"""The `doctor` executable."""

import argparse
import sys
from contextlib import closing

from ... import values
from ...errors import VertexRayError
from ...wire.diagnostics import Level
from ..main import give_up, ros_session
from . import report
from .findings import findings


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="doctor",
        description="Says what is missing or doubtful around the collision node, with the fix. "
        "Exits 0 for no fault, 1 for a fault and 2 for bad input.",
        epilog="If the node is not running, the doctor tries it without publishing its answers. "
        "For that, add the node's own arguments, as in --ros-args --params-file cell.yaml.",
    )
    parser.add_argument("--node", help="the node's full name, if there are several")
    parser.add_argument(
        "--duration", type=float, default=3.0, help="seconds to watch; default: %(default)s"
    )
    return parser


def main() -> int:
    """0 if nothing is at fault, 1 if something is, and 2 if the doctor could not look."""
    words = sys.argv[1:]
    options = _parser().parse_args(words[: [*words, "--ros-args"].index("--ros-args")])
    try:
        seconds = values.number(options.duration, "--duration", 1, 600)
        with ros_session() as running:
            from .examination import Examination

            with closing(Examination(running)) as examination:
                found = findings(*examination.run(options.node, seconds))
    except (VertexRayError, ImportError) as error:
        return give_up("doctor", error)
    except KeyboardInterrupt:
        return 130
    print("\n".join(report.lines(found)))
    return int(any(finding.level == Level.ERROR for finding in found))


if __name__ == "__main__":
    sys.exit(main())
