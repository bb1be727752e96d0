"""Builds the kernel for AArch64 with Debian's cross compiler, and runs its tests under qemu-user.

Debian's Python for arm64 and the wheels are unpacked into .venv-arm, without root.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv-arm"
SYSTEM, SITE, PYTHON = FOLDER / "system", FOLDER / "site", FOLDER / "python"
TOOLS = {"qemu-aarch64": "qemu-user", "aarch64-linux-gnu-g++": "g++-aarch64-linux-gnu"}
PACKAGES = "python3-minimal", "libpython3-dev", "libstdc++6"
TESTS = {  # one file for each part of the kernel
    "geometry": ("complete", "classic_rays", "clouds", "solids", "enclosure"),
    "scene": ("scene", "builder", "distances", "depth", "motion", "placing"),
    "control": ("follow", "projection"),
    "sensing": ("sensor", "sensor_memory"),
    "monitor": ("tf_buffer",),
}
# What queries of four floats at a time must have been compiled to.
NEON = "fmla", "fmul", "fcmgt", "fsqrt"


def unpack_system() -> None:
    """apt gets a state of its own, in which nothing is installed."""
    state = FOLDER / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    download = ["install", "--download-only", "--no-install-recommends", *PACKAGES]
    subprocess.run([*apt, *download], check=True)
    for package in state.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, SYSTEM], check=True)


def install_wheels() -> None:
    version = (SYSTEM / "usr/bin/python3").resolve().name.removeprefix("python")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", str(SITE)]
    pip += ["--only-binary=:all:", f"--python-version={version}"]
    pip += [f"--platform=manylinux{it}_aarch64" for it in ("_2_28", "2014")]
    wanted = ["-r", str(ROOT / "requirements/package.txt"), "pybind11", "pytest", "setuptools"]
    subprocess.run([*pip, *wanted], check=True)


def write_interpreter() -> None:
    """The script is also `sys.executable`, so that tests can start Python again."""
    system, site = shlex.quote(str(SYSTEM)), shlex.quote(str(SITE))
    PYTHON.write_text(
        "#!/bin/sh\n"
        f"export PYTHONHOME={system}/usr PYTHONPATH={site}:{shlex.quote(str(ROOT))}\n"
        f'exec qemu-aarch64 -cpu cortex-a72 -L {system} -0 "$0" {system}/usr/bin/python3 "$@"\n'
    )
    PYTHON.chmod(0o755)


def missing_neon() -> list[str]:
    (library,) = ROOT.glob("vertex_ray_collision/kernel/_native*aarch64*.so")
    code = subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", library], text=True)
    wide = {line.split("\t")[2] for line in code.splitlines() if ".4s" in line}
    return [instruction for instruction in NEON if instruction not in wide]


def main() -> int | str:
    if lacking := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        return f"This needs Debian, and `apt install {' '.join(lacking)}`."
    if not PYTHON.exists():
        unpack_system()
        install_wheels()
        (FOLDER / "COLCON_IGNORE").touch()
        write_interpreter()
    environment = {key: value for key, value in os.environ.items() if key not in ("CC", "CXX")}
    environment["VERTEX_RAY_CXXFLAGS"] = f"-Werror -Wno-psabi -idirafter {SYSTEM}/usr/include"
    build = [PYTHON, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(build, cwd=ROOT, env=environment, check=True)
    if lacking := missing_neon():
        return f"The kernel has no four-wide {', '.join(lacking)}, so it does not use NEON."
    tests = [f"test/{folder}/test_{name}.py" for folder, names in TESTS.items() for name in names]
    pytest = [PYTHON, "-m", "pytest", "-k", "not avx2", *(sys.argv[1:] or tests)]
    return subprocess.call(pytest, cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
