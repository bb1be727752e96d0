"""Which frames stand still in the world."""

from .buffer import Buffer

# By REP 105, with any prefix. A tree's root stands still too.
_WORLD_FRAMES = ("odom", "map", "earth", "world")


def up_to_world(buffer: Buffer, frame: str) -> list[str]:
    """Return a frame and those above it, up to the first that stands still in the world."""
    chain = []
    for above in buffer.ancestry(frame):
        chain.append(above)
        if above.rpartition("/")[2] in _WORLD_FRAMES:
            break
    return chain
