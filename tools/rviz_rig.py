"""Runs the `rviz2` on the path under Xvfb, in a rig's namespace, and reads its window."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from PIL import Image, ImageGrab

from .rig import Process, Rig

CONFIG = Path(__file__).parents[1] / "config" / "collision.rviz"
MARKERS = "vertex_ray_collision/markers"
# Why RViz cannot run here, or nothing.
MISSING = "; ".join(f"{p} is not on the path" for p in ("rviz2", "Xvfb") if not shutil.which(p))


class RViz(NamedTuple):
    """A running RViz, its X display, and its window's width and height in pixels."""

    process: Process
    display: str
    window: tuple[int, int]

    def view(self) -> Image.Image:
        """Return the 3D view, without the window's menus and borders."""
        width, height = self.window
        return ImageGrab.grab((40, 80, width - 40, height - 40), xdisplay=self.display)


@contextlib.contextmanager
def open_rviz(
    rig: Rig,
    window: tuple[int, int] = (940, 800),
    frame_rate: int = 5,
    camera: Mapping[str, Any] | None = None,
) -> Iterator[RViz]:
    """Open the package's configuration without its panels, and wait until RViz subscribes.

    Args:
        rig: Gives the namespace. RViz follows its clock if that is simulated.
        window: Width and height in pixels. The default gives the view of a default window.
        frame_rate: Frames a second, at most.
        camera: The keys of the configuration's view to replace.
    """
    config = yaml.safe_load(CONFIG.read_text())
    config["Panels"] = []
    config["Window Geometry"] = {"X": 0, "Y": 0, "Width": window[0], "Height": window[1]}
    config["Visualization Manager"]["Views"]["Current"] |= camera or {}
    config["Visualization Manager"]["Global Options"]["Frame Rate"] = frame_rate
    file = rig.folder / "view.rviz"
    file.write_text(yaml.safe_dump(config))
    clock = ["-p", f"use_sim_time:={rig.sim_time is not None}"]
    with _virtual_screen(*window) as display:
        rig.environment["DISPLAY"] = display
        rig.environment |= {"LIBGL_ALWAYS_SOFTWARE": "1", "QT_QPA_PLATFORM": "xcb"}
        process = rig.run(["rviz2", "-d", str(file), *rig.ros_arguments(), *clock])
        try:
            rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/{MARKERS}"))
            yield RViz(process, display, window)
        finally:
            process.stop()


@contextlib.contextmanager
def _virtual_screen(width: int, height: int) -> Iterator[str]:
    """Run Xvfb, and give the name of its display."""
    screen = "-screen", "0", f"{width}x{height}x24"
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
