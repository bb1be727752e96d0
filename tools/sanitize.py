"""Builds the kernel with AddressSanitizer and UBSan, on the side, and runs its tests with it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FLAGS = "-O1 -g1 -fno-wrapv -D_GLIBCXX_ASSERTIONS"
FLAGS += " -fsanitize=address,undefined -fno-sanitize-recover=all"
FLAGS += " -Dflatten=hot"  # instrumenting the flattened functions takes many minutes
TESTS = {  # besides those of geometry, robots and scenes
    "sensing": ("sensor", "sensor_memory", "thin_things", "holes"),
    "control": ("follow", "projection", "unlike_joints"),
    "monitor": ("tf_buffer",),
}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "checkout")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.so", "*.pyc"))
        build = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
        subprocess.run(
            build, cwd=copy, env={**os.environ, "VERTEX_RAY_CXXFLAGS": FLAGS}, check=True
        )
        # Python itself is not instrumented, so the runtimes must be loaded ahead of it.
        runtimes = [
            subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
            for name in ("libasan.so", "libstdc++.so")
        ]
        environment = {
            **os.environ,
            "LD_PRELOAD": " ".join(runtimes),
            "ASAN_OPTIONS": "detect_leaks=0",
            "PYTHONPATH": str(copy),
        }
        tests = ["test/geometry", "test/robot", "test/scene"]
        tests += [f"test/{part}/test_{name}.py" for part, names in TESTS.items() for name in names]
        tests += sys.argv[1:]
        command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", *tests]
        return subprocess.run(command, cwd=copy, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
