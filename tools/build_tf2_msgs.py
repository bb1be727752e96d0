"""Gives this environment's ROS wheels the one message that no wheel has, tf2_msgs/TFMessage.

Its definition is a single field, and the wheels' own generators build it.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

PREFIX = Path(sys.prefix)
# The C++ type supports take most of the time, and rclpy does not use them. Most of the rest goes
# into reading the same headers for each type, which a unity build does once.
CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.20)
project({package})
foreach(needed ament_cmake rosidl_default_generators {dependencies})
  find_package(${{needed}} REQUIRED)
endforeach()
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces({package} {files} DEPENDENCIES {dependencies})
set_target_properties(
  {package}__rosidl_typesupport_fastrtps_c {package}__rosidl_generator_py
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
ament_package()
"""
PACKAGE_XML = """<package format="3">
  <name>{package}</name><version>0.0.0</version><description>Only the types in use</description>
  <maintainer email="maintainers@example.org">vertex_ray_collision</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""


def point_wheels_at_our_headers() -> None:
    """The wheels' CMake files name header folders of the machine that built them."""
    for path in PREFIX.glob("share/*/cmake/*.cmake"):
        text = path.read_text()
        fixed = re.sub(r'/opt/python/[^;"]*/numpy/[^;"]*', np.get_include(), text)
        fixed = re.sub(r'/opt/python/[^;"]*', sysconfig.get_path("include"), fixed)
        if fixed != text:
            path.write_text(fixed)


def install(package: str, definitions: dict[str, str]) -> None:
    """Build an interface package from its definitions, by file name, into this environment."""
    point_wheels_at_our_headers()
    used = set(re.findall(r"(\w+)/", "".join(definitions.values())))
    names = {"package": package, "files": " ".join(definitions), "dependencies": " ".join(used)}
    sources = {
        **definitions,
        "CMakeLists.txt": CMAKE_LISTS.format(**names),
        "package.xml": PACKAGE_XML.format(**names),
    }
    environment = {
        **os.environ,
        "AMENT_PREFIX_PATH": str(PREFIX),
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        settings = {
            "CMAKE_PREFIX_PATH": PREFIX,
            "CMAKE_INSTALL_PREFIX": PREFIX,
            "Python3_EXECUTABLE": sys.executable,
            "BUILD_TESTING": "OFF",
            "CMAKE_C_FLAGS": "-O0",
            "CMAKE_CXX_FLAGS": "-O0",
        }
        for arguments in (
            ["-S", ".", "-B", "build", *(f"-D{key}={value}" for key, value in settings.items())],
            ["--build", "build", "--parallel", str(os.cpu_count()), "--target", "install"],
        ):
            step = subprocess.run(
                ["cmake", *arguments], cwd=folder, env=environment, capture_output=True, text=True
            )
            if step.returncode:
                sys.exit(f"{step.stdout}{step.stderr}\nCould not build {package}; see above.")


if __name__ == "__main__":
    install("tf2_msgs", {"msg/TFMessage.msg": "geometry_msgs/TransformStamped[] transforms\n"})
