"""The package as a user gets it: a wheel built from the source package, in a new environment."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT

# Some versions of GCC give these for the standard library's own code, once they have inlined it.
GUESSES = {"array-bounds", "maybe-uninitialized", "stringop-overflow", "stringop-overread"}


def test_a_wheel_from_the_source_package_checks_a_robot_without_ros():
    pytest.importorskip("build.env", reason="the package `build` is not installed")
    clean = {k: v for k, v in os.environ.items() if "ROS" not in k and not k.endswith("_PATH")}
    # `make test` sets the flags that it built with, and a compiler that remembers that build.
    clean = {"VERTEX_RAY_CXXFLAGS": "-O0", **clean, "PYTHONPATH": ""}

    def run(*command):
        return subprocess.run(command, env=clean, capture_output=True, text=True)

    shutil.copytree(
        ROOT,
        "source",
        ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.so", "*.egg-info"),
    )
    built = run(sys.executable, "-m", "build", "--outdir", "dist", "source")
    assert built.returncode == 0, built.stdout + built.stderr
    warnings = set(re.findall(r"warning: .*\[-W([\w-]+)", built.stdout + built.stderr))
    assert warnings <= GUESSES, built.stdout + built.stderr
    (wheel,) = Path("dist").glob("*.whl")
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert names >= {
        "py.typed",
        "_native.pyi",
        "arm.urdf",
        "demo.launch.py",
        "collision.rviz",
        "package.xml",
    }

    run(sys.executable, "-m", "venv", "fresh")
    installed = run("fresh/bin/pip", "install", "--no-compile", str(wheel))
    assert installed.returncode == 0, installed.stderr
    arm = "source/vertex_ray_collision/demo/data/arm.urdf"
    for joints, status, word in (("0 0 0 0", 0, "clear"), ("0 1.5 2.5 1", 1, "collision")):
        checked = run("fresh/bin/vertex-ray-collision", "check", arm, "--joints", *joints.split())
        assert (checked.returncode, checked.stdout.split()[0]) == (status, word)
    node = run("fresh/bin/collision_node")
    assert node.returncode == 2
    assert "'rclpy' cannot be imported" in node.stderr
