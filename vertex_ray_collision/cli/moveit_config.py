"""Finds the SRDF, the joints' limits and the controllers in a MoveIt configuration package."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import VertexRayError, about, listed
from ..geometry import resources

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

    def srdf(self) -> Path | None:
        """Returns the SRDF, or raises if there are several."""
        if len(self.srdfs) > 1:
            names = listed(path.name for path in self.srdfs)
            raise VertexRayError(f"MoveIt has several SRDFs ({names}); choose with --srdf")
        return next(iter(self.srdfs), None)


NONE = MoveItConfig([], None, {})


def read(where: str, package_paths: resources.PackagePaths) -> MoveItConfig:
    """Returns the configuration in a package, given by its name, folder or config folder."""
    is_name = where.replace("-", "_").isidentifier() and not Path(where).exists()
    with about("--moveit-config"):
        root = resources.resolve(f"package://{where}" if is_name else where, package_paths)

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
    if files := named("moveit_controllers.yaml", "controllers.yaml"):
        controllers = _of_moveit(files[0])
    if not controllers and (files := named("ros2_controllers.yaml")):
        controllers = _of_ros2_control(files[0])
    return MoveItConfig(srdfs, limits, controllers)


def _of_moveit(path: Path) -> dict[str, list[str]]:
    with _expecting(path, "`controller_names`, and under each name its `type` and `joints`"):
        document = resources.read_yaml(path)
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
        document = resources.read_yaml(path)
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
