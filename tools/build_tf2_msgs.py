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
INTERFACE_PACKAGE = {
    "msg/TFMessage.msg": "geometry_msgs/TransformStamped[] transforms\n",
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
""",
    "package.xml": """<package format="3">
  <name>tf2_msgs</name><version>0.0.0</version><description>TFMessage alone</description>
  <maintainer email="maintainers@example.org">vertex_ray_collision</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
""",
}


def point_wheels_at_our_headers() -> None:
    """The wheels' CMake files name header folders of the machine that built them."""
    for path in PREFIX.glob("share/*/cmake/*.cmake"):
        text = path.read_text()
        mended = re.sub(r'/opt/python/[^;"]*/numpy/[^;"]*', np.get_include(), text)
        mended = re.sub(r'/opt/python/[^;"]*', sysconfig.get_path("include"), mended)
        if mended != text:
            path.write_text(mended)


def main() -> None:
    point_wheels_at_our_headers()
    environment = {
        **os.environ,
        "AMENT_PREFIX_PATH": str(PREFIX),
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in INTERFACE_PACKAGE.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        settings = {
            "CMAKE_PREFIX_PATH": PREFIX,
            "CMAKE_INSTALL_PREFIX": PREFIX,
            "Python3_EXECUTABLE": sys.executable,
            "BUILD_TESTING": "OFF",
        }
        for arguments in (
            ["-S", ".", "-B", "build", *(f"-D{key}={value}" for key, value in settings.items())],
            ["--build", "build", "--parallel", "4", "--target", "install"],
        ):
            step = subprocess.run(
                ["cmake", *arguments], cwd=folder, env=environment, capture_output=True, text=True
            )
            if step.returncode:
                sys.exit(f"{step.stdout}{step.stderr}\nCould not build tf2_msgs; see above.")


if __name__ == "__main__":
    main()
