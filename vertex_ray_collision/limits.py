"""Input past these limits is refused. They lie well above real use."""

TRIANGLES = 10_000_000  # in one mesh, with every instance counted
POINTS = 5_000_000  # in one cloud or one frame of a sensor
REMEMBERED_POINTS = 250_000  # per sensor, beside its latest frame; the farthest are dropped
MESH_FILE_BYTES = 1 << 30
DESCRIPTION_BYTES = 64 << 20  # a URDF, SRDF or parameter file
BODIES = 10_000  # obstacles in one scene; also links, and collision elements, in one robot
XML_DEPTH = 200
XML_TAGS = 1_000_000  # in a URDF or SRDF; a COLLADA file may have five times as many
MESH_SIZE = 1e6  # metres
COORDINATE = 1e9  # metres from the origin
