"""Reads a large file in a child process, whose parsing cannot hold this one's interpreter lock."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np

from ...errors import VertexRayError
from .. import files, formats, resources
from . import stl
from .triangles import Triangles

_QUICK_BYTES = 200_000  # parsed in a few milliseconds


def read(path: Path, y_up: bool) -> Triangles:
    """Returns what `formats.read` does, without holding up this process's other threads."""
    if _is_quick(path):
        return formats.read(path, y_up)
    command = [sys.executable, "-m", __name__, str(path.absolute()), "1" if y_up else ""]
    # In its own session, so that Ctrl-C in the terminal prints no traceback from it.
    child = subprocess.run(
        command, capture_output=True, check=False, start_new_session=True, cwd=resources.IMPORT_ROOT
    )
    if child.returncode:
        lines = child.stderr.decode(errors="replace").strip().splitlines()
        raise VertexRayError(lines[-1] if lines else f"its reader ended with {child.returncode}")
    arrays = io.BytesIO(child.stdout)
    return np.load(arrays), np.load(arrays)


def _is_quick(path: Path) -> bool:
    """NumPy reads a binary STL file without the lock."""
    with files.opened(path) as file:
        if path.suffix.lower() == ".stl" and not stl.is_text(file.read(200)):
            return True
    return sum(it.size for it in formats.fingerprints(path)) < _QUICK_BYTES


if __name__ == "__main__":
    try:
        output = io.BytesIO()
        for array in formats.read(Path(sys.argv[1]), bool(sys.argv[2])):
            np.save(output, array)
        sys.stdout.buffer.write(output.getbuffer())
    except VertexRayError as error:
        sys.exit(str(error))
