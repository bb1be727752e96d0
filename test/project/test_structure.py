"""The layers of the package, and what each may import."""

import ast
import re
import subprocess
import sys

from support import ROOT
from support.programs import program_without

PACKAGE = ROOT / "vertex_ray_collision"
LAYERS = [
    "errors",
    "limits",
    "values",
    "kernel",
    "geometry",
    "robot",
    "scene",
    "sensing",
    "control",
    "wire",
    "tf",
    "settings",
    "world",
    "inputs",
    "from_params",
    "__init__",
    "answers",
    "moveit",
    "display",
    "replay",
    "cli",
    "ros",
    "demo",
]
MONITOR = LAYERS[LAYERS.index("tf") : LAYERS.index("display")]


def imports(path):
    """Each imported module as a list of names; those of this package start with ""."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["", *path.relative_to(PACKAGE).parts[: -node.level]] if node.level else []
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for names in imports(path):
            assert names[0] != PACKAGE.name, f"{path}: use a relative import"
            assert names[0] or LAYERS.index(names[1]) <= own, f"{path} imports {names}"


def test_only_the_node_and_the_demo_import_ros():
    def is_ros(name):
        return name.endswith("_msgs") or name in ("rclpy", "rcl_interfaces", "ament_index_python")

    found = {
        path for path in PACKAGE.rglob("*.py") if any(is_ros(names[0]) for names in imports(path))
    }
    assert {path.relative_to(PACKAGE).parts[0] for path in found} == {"ros", "demo"}


def test_the_node_starts_threads_in_one_file():
    starts = re.compile(r"\bThread\(|ThreadPoolExecutor\(")
    files = [path for folder in ("ros", *MONITOR) for path in (PACKAGE / folder).rglob("*.py")]
    assert [path.name for path in files if starts.search(path.read_text())] == ["threads.py"]


def test_the_monitor_reads_no_clock_of_its_own():
    for path in (path for folder in MONITOR for path in (PACKAGE / folder).rglob("*.py")):
        assert not {"time", "datetime", "random"} & {names[0] for names in imports(path)}, path


def test_the_library_and_the_command_line_load_no_ros():
    code = "import sys, vertex_ray_collision.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "vertex_ray_collision.scene.scene" in modules
    assert not {"rclpy", "scipy", "std_msgs", "trimesh"} & set(modules)


def test_without_ros_the_node_says_what_is_missing():
    node = subprocess.run(program_without("rclpy", "ros"), capture_output=True, text=True)
    assert (node.returncode, len(node.stderr.splitlines())) == (2, 1)
    assert "'rclpy' cannot be imported" in node.stderr
