"""Builds the package for pip and for colcon, which reads its metadata from here."""

import os
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "vertex_ray_collision"
HERE = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(HERE / "package.xml").getroot()


def pybind11_headers() -> list[str]:
    """pip brings pybind11 as a Python package; rosdep puts its headers on the default path."""
    try:
        import pybind11
    except ImportError:
        return []
    return ["-isystem", pybind11.get_include()]


class BuildInParallel(build_ext):
    """Compiles the kernel's files side by side, those in VERTEX_RAY_UNOPTIMISED with -Og."""

    def build_extension(self, ext: Extension) -> None:
        compile_all = self.compiler.compile
        unoptimised = os.environ.get("VERTEX_RAY_UNOPTIMISED", "").split()

        def compile_one(source: str, options: dict[str, Any]) -> str:
            if Path(source).name in unoptimised:
                flags = [*options["extra_postargs"], "-Og", "-fno-inline"]
                options = {**options, "extra_postargs": flags}
            return compile_all([source], **options)[0]

        def compile_each(sources: list[str], **options: Any) -> list[str]:
            longest_first = sorted(sources, key=lambda source: Path(source).parent.name != "query")
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
                jobs = {it: pool.submit(compile_one, it, options) for it in longest_first}
            return [jobs[source].result() for source in sources]

        self.compiler.compile = compile_each  # type: ignore[method-assign, assignment]
        super().build_extension(ext)


KERNEL = Extension(
    f"{PACKAGE}.kernel._native",
    sources=sorted(glob(f"{PACKAGE}/kernel/**/*.cpp", recursive=True)),
    depends=sorted(glob(f"{PACKAGE}/kernel/**/*.hpp", recursive=True)),
    language="c++",
    extra_compile_args=[
        *("-std=c++17", "-O3", "-g0", "-fvisibility=hidden", "-Wall", "-Wextra"),
        *("-fno-math-errno", "-ffp-contract=fast"),
        *pybind11_headers(),
        *os.environ.get("VERTEX_RAY_CXXFLAGS", "").split(),
    ],
    extra_link_args=["-pthread", *os.environ.get("VERTEX_RAY_CXXFLAGS", "").split()],
)

setup(
    name=PACKAGE,
    version=MANIFEST.findtext("version", ""),
    description=MANIFEST.findtext("description", ""),
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "kernel/*.pyi", "demo/data/*"]},
    include_package_data=False,
    ext_modules=[KERNEL],
    cmdclass={"build_ext": BuildInParallel},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    install_requires=(HERE / "requirements/package.txt").read_text().splitlines(),
    extras_require={
        "plot": ["matplotlib>=3.5"],
        "replay": ["lz4", "mcap>=1.2.1", "rosbags>=0.11.9", "zstandard"],
        "test": ["pytest"],  # tells `colcon test` which runner to use
    },
    entry_points={
        "console_scripts": [
            f"collision_node = {PACKAGE}.ros.main:main",
            f"collision_demo = {PACKAGE}.demo.main:main",
            f"doctor = {PACKAGE}.ros.doctor.main:main",
            f"vertex-ray-collision = {PACKAGE}.cli.main:main",
        ]
    },
    zip_safe=False,
)
