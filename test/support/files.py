"""The files that tests read, write and damage."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "test" / "cases"
BOX_STL = CASES / "meshes" / "binary.stl"


def written(name, content):
    """Writes text or bytes to a file, and returns its path."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def mutated(data, random):
    """Bytes changed, dropped, repeated or cut off."""
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        start = int(random.integers(len(data) + 1))
        end = start + int(random.integers(1, 12))
        words = [b"-1", b"nan", b"1e999", b"99999999999", b"\xff\xff\xff\x7f", b"<", b'"', b"0"]
        changes = [random.bytes(end - start), b"", data[start:end] * 3, words[random.integers(8)]]
        if random.random() < 0.1:
            del data[start:]
        else:
            data[start:end] = changes[random.integers(4)]
    return bytes(data)
