"""Which frames stand still in the world."""

from .buffer import Buffer

# By REP 105, with any prefix. A tree's root stands still too.
_WORLD_FRAMES = ("odom", "map", "earth", "world")


def is_world_frame(frame: str) -> bool:
    """Return whether a frame has one of the usual names for the world."""
    return frame.rpartition("/")[2] in _WORLD_FRAMES


def up_to_world(buffer: Buffer, frame: str) -> list[str]:
    """Return a frame and those above it, up to the first that stands still in the world."""
    chain = []
    for above in buffer.ancestry(frame):
        chain.append(above)
        if is_world_frame(above):
            break
    return chain
