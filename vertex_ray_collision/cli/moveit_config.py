"""Finds the SRDF, the joints' limits and the controllers in a MoveIt configuration package."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import VertexRayError, about, listed
from ..geometry import files, resources

_MANAGER, _SECTION = "moveit_simple_controller_manager", "ros__parameters"
_NO = "false", "False", "FALSE", "no", "off"


class MoveItConfig(NamedTuple):
    """The files and controllers that a configuration package has.

    Attributes:
        controllers: The joints of each trajectory controller, with the default ones first.
    """

    srdfs: list[Path]
    joint_limits: Path | None
    controllers: dict[str, list[str]]

    def srdf(self, robot_name: Callable[[], str]) -> Path | None:
        """Returns the SRDF; of several, the one that names the robot. Raises if that is unclear."""
        if len(self.srdfs) < 2:
            return next(iter(self.srdfs), None)
        names_it = re.compile(rf"""<robot\b[^>]*\sname=["']{re.escape(robot_name())}["']""")
        own = [path for path in self.srdfs if names_it.search(files.read_text(path))]
        if len(own) != 1:
            names = listed(path.name for path in self.srdfs)
            raise VertexRayError(
                f"MoveIt has several SRDFs ({names}); choose with --srdf {self.srdfs[0].parent}/..."
            )
        return own[0]


NONE = MoveItConfig([], None, {})


def read(where: str, package_paths: resources.PackagePaths, beside: Path | None) -> MoveItConfig:
    """Returns the configuration in a package, given by its name, folder or config folder.

    A name is also looked for around the folder `beside`, as the URDF's meshes are.
    """
    is_name = where.replace("-", "_").isidentifier() and not Path(where).exists()
    with about("--moveit-config"):
        if is_name:
            root = next(resources.package_folders(where, package_paths, beside))
        else:
            root = resources.resolve(where, package_paths)

    def named(*patterns: str) -> list[Path]:
        folders = root / "config", root / "srdf", root
        return [path for it in patterns for folder in folders for path in sorted(folder.glob(it))]

    srdfs = named("*.srdf") or named("*.srdf.xacro")
    srdfs = [path for path in srdfs if "macro" not in path.name] or srdfs
    limits = next(iter(named("joint_limits.yaml")), None)
    if not (srdfs or limits):
        raise VertexRayError(
            f"--moveit-config: {root} has no SRDF and no joint_limits.yaml; give its package"
        )
    controllers = {}
    if found := named("moveit_controllers.yaml", "controllers.yaml"):
        controllers = _of_moveit(found[0])
    if not controllers and (found := named("ros2_controllers.yaml")):
        controllers = _of_ros2_control(found[0])
    return MoveItConfig(srdfs, limits, controllers)


def _of_moveit(path: Path) -> dict[str, list[str]]:
    with _expecting(path, "`controller_names`, and under each name its `type` and `joints`"):
        document = files.read_yaml(path)
        manager = document.get(_MANAGER, document)
        entries = {name: manager[name] for name in manager.get("controller_names", ())}
        ordered = sorted(entries, key=lambda it: entries[it].get("default") in _NO)
        return {
            name: list(entries[name]["joints"])
            for name in ordered
            if entries[name].get("type") == "FollowJointTrajectory"
        }


def _of_ros2_control(path: Path) -> dict[str, list[str]]:
    """Returns ros2_control's trajectory controllers, for a MoveIt that lists none itself."""
    with _expecting(path, "`controller_manager`, and each of its controllers with its `joints`"):
        document = files.read_yaml(path)
        nodes = {name.strip("/"): keys.get(_SECTION, {}) for name, keys in document.items()}
        return {
            name: list(nodes[name]["joints"])
            for name, keys in nodes.get("controller_manager", {}).items()
            if isinstance(keys, dict) and keys.get("type", "").endswith("JointTrajectoryController")
        }


@contextmanager
def _expecting(path: Path, layout: str) -> Iterator[None]:
    with about(str(path)):
        try:
            yield
        except (AttributeError, KeyError, TypeError):
            raise VertexRayError(f"expected {layout}") from None
