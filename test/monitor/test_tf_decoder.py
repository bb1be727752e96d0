"""The kernel's reader of TF messages, against one in plain Python."""

import itertools

import numpy as np
import pytest
from support import mutated
from support.tf_tree import STILL, transform

from tools.monitor_rig import tf_message
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.wire import transforms
from vertex_ray_collision.wire.cdr import SECOND, Reader


def read_in_python(data):
    reader, rows = Reader(data), []
    for _ in range(reader.length()):
        stamp = reader.time()
        parent, child = (reader.string().removeprefix("/") for _ in range(2))
        rows.append((parent, child, stamp, np.array(reader.numbers("d", 7)).tobytes()))
    return rows


@pytest.mark.parametrize("order", "<>")
def test_the_kernel_reads_damaged_messages_as_python_does(order, monkeypatch):
    monkeypatch.setattr(transforms, "_MOST_NAME_BYTES", 20_000)
    chance, decoder, read = np.random.default_rng(0), transforms.Decoder(), 0
    message = tf_message(
        [*(transform(i, -i * SECOND // 3) for i in range(4)), ("/a", "é", 1, STILL)], order
    )
    cut = (message[:end] for end in range(len(message)))
    for data in itertools.chain(cut, (mutated(message, chance) for _ in range(3000))):
        try:
            expected = read_in_python(data)
        except VertexRayError as error:
            with pytest.raises(VertexRayError, match=str(error)):
                decoder.decode(data)
            continue
        names, stamps, values, *_ = decoder.decode(data)
        rows = zip(
            names.parents, names.children, stamps, map(np.ndarray.tobytes, values), strict=True
        )
        assert list(rows) == expected
        read += 1
    assert read > 300
