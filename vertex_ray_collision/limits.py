"""Input past these limits is refused. They lie well above real use."""

from .errors import VertexRayError

TRIANGLES = 10_000_000  # in one mesh, with every instance counted
POINTS = 5_000_000  # in one cloud or one frame of a sensor
REMEMBERED_POINTS = 250_000  # per sensor, beside its latest frame; the farthest are dropped
MESH_FILE_BYTES = 1 << 30
UNPACKED_BYTES = 256 << 20  # a compressed PCD or 3MF file; a bag's message or MCAP chunk
BAG_COMPRESSION = 1000  # beyond that size, the factor by which a compressed file of a bag may grow
DESCRIPTION_BYTES = 64 << 20  # a URDF, SRDF or parameter file
BODIES = 10_000  # obstacles in one scene; also links, and collision elements, in one robot
XML_DEPTH = 200
XML_TAGS = 1_000_000  # in a URDF or SRDF; a COLLADA file may have five times as many
XACRO_TAGS = 25_000  # that one file expands to, macro calls included
XACRO_MACRO_NODES = 4_000  # side by side from one macro; xacro's time grows with their square
GUARDED_POINTS = 10_000  # of a trajectory that the guard runs
MESH_SIZE = 1e6  # metres
SPEED = 1000.0  # metres per second, as a `max_speed`
COORDINATE = 1e9  # metres from the origin


def check_triangles(count: int) -> None:
    """Raises if a mesh would have too many triangles."""
    if count > TRIANGLES:
        raise VertexRayError(
            f"{count:,} triangles are over the limit of {TRIANGLES:,}; simplify the mesh"
        )


def check_points(count: int) -> None:
    """Raises if a cloud or a sensor's frame would have too many points."""
    if count > POINTS:
        raise VertexRayError(
            f"{count:,} points are over the limit of {POINTS:,}; thin or crop them"
        )


def check_guarded_points(count: int) -> None:
    """Raises if a trajectory has too many points for the guard."""
    if count > GUARDED_POINTS:
        raise VertexRayError(
            f"{count:,} points are over the limit of {GUARDED_POINTS:,}; thin them out"
        )


def check_unpacked(size: int, most: int = UNPACKED_BYTES) -> None:
    """Raises if compressed data grows to over `most` bytes."""
    if size > most:
        raise VertexRayError(f"its data unpacks to more than the limit of {most >> 20} MiB")
