"""glTF and GLB, through trimesh."""

import base64
import io
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ... import limits
from ...errors import VertexRayError, about
from ..files import read_bytes
from ..poses import apply
from ..resources import resolve
from .through_trimesh import import_trimesh, triangles_of
from .triangles import Triangles

_Z_UP_FROM_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_UNREAD_EXTENSIONS = ("draco", "meshopt", "gpu_instancing", "quantization")
_TRIANGLES, _STRIP = 4, 5  # primitive modes: points and lines come before, fans after
_FLOAT = 5126  # a component type


def parse(data: bytes, folder: Path, y_up: bool) -> Triangles:
    """Reads every instance in the default scene, with its node transforms."""
    trimesh = import_trimesh("reading glTF")
    header, binary = _split(data)
    _keep_geometry(header)
    files: dict[str, bytes] = {}
    for index, buffer in enumerate(header.get("buffers", [])):
        uri = buffer.get("uri")
        if uri is None or not uri.startswith("data:"):
            buffer["uri"] = f"{index}.bin"
            with about(f"buffer {index}"):
                path = resolve(uri, (), folder) if uri else None
                files[buffer["uri"]] = read_bytes(path, limits.MESH_FILE_BYTES) if path else binary
    _pack_positions(header, files)

    text = io.BytesIO(json.dumps(header).encode())
    resolver = trimesh.resolvers.ZipResolver(files)
    scene: Any = trimesh.load(text, "gltf", resolver=resolver, process=False, force="scene")
    vertices, faces = triangles_of(scene)
    return apply(_Z_UP_FROM_Y_UP, vertices) if y_up else vertices, faces


def buffer_addresses(data: bytes) -> list[str]:
    """Returns the addresses of the other files that hold this one's geometry."""
    uris = (buffer.get("uri") for buffer in _split(data)[0].get("buffers", []))
    return [uri for uri in uris if uri and not uri.startswith("data:")]


def _split(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON, and a GLB's binary chunk."""
    if not data.startswith(b"glTF"):
        header = json.loads(data)
        version, binary = str(header.get("asset", {}).get("version", 2)), b""
    else:
        version, _, length = struct.unpack_from("<III", data, 4)
        header = json.loads(data[20 : 20 + length].rstrip(b"\0")) if version == 2 else {}
        binary = data[28 + length :]
    if not str(version).startswith("2"):
        raise VertexRayError(f"glTF version {version} cannot be read; export glTF 2.0")
    return header, binary


def _mode(primitive: dict[str, Any]) -> Any:
    return primitive.get("mode", _TRIANGLES)


def _keep_geometry(header: dict[str, Any]) -> None:
    """Drops what does not matter, and raises for what trimesh would drop or misread in silence."""
    for extension in header.get("extensionsUsed", []) + header.get("extensionsRequired", []):
        if any(word in extension.lower() for word in _UNREAD_EXTENSIONS):
            raise VertexRayError(f"{extension} cannot be read; export the mesh without it")
    for key in ("materials", "textures", "images", "samplers", "cameras", "animations"):
        header.pop(key, None)
    accessors = header.get("accessors", [])
    if any(not 0 <= accessor["count"] <= 3 * limits.TRIANGLES for accessor in accessors):
        raise VertexRayError(f"an accessor is over the limit of {limits.TRIANGLES:,} triangles")
    for mesh in header.get("meshes", []):
        mesh["primitives"] = [p for p in mesh["primitives"] if _mode(p) >= _TRIANGLES]
        for primitive in mesh["primitives"]:
            primitive.pop("material", None)
            primitive["attributes"] = {"POSITION": primitive["attributes"]["POSITION"]}
            used = [primitive["attributes"]["POSITION"], primitive.get("indices")]
            if _mode(primitive) > _STRIP or any(
                "sparse" in accessors[i] or "bufferView" not in accessors[i]
                for i in used
                if i is not None
            ):
                raise VertexRayError("fans and sparse data cannot be read; export plain triangles")
    nodes = header.get("nodes", [])
    reached = list(header["scenes"][header.get("scene", 0)].get("nodes", []))
    for index in reached:
        reached.extend(nodes[index].get("children", []))
        if len(reached) > len(nodes):
            raise VertexRayError("the nodes do not form a tree; export the mesh again")
    in_scene = set(reached)
    for index, node in enumerate(nodes):
        node.pop("camera", None)
        node["name"] = f"node{index}"  # trimesh takes one named "world" for its own root
        if index not in in_scene:
            node.pop("mesh", None)
            node.pop("children", None)


def _pack_positions(header: dict[str, Any], files: dict[str, bytes]) -> None:
    """Copies interleaved positions out, which trimesh cannot do with a NumPy before 1.23."""
    primitives = [p for mesh in header.get("meshes", []) for p in mesh["primitives"]]
    indices = {primitive.get("indices") for primitive in primitives}
    positions = {primitive["attributes"]["POSITION"] for primitive in primitives}
    views, buffers = header.get("bufferViews", []), header.get("buffers", [])
    for index, accessor in enumerate(header.get("accessors", [])):
        view = views[accessor["bufferView"]] if "bufferView" in accessor else {}
        if "byteStride" not in view or index in indices:
            continue
        if index not in positions:
            del accessor["bufferView"]
            accessor["count"] = 0
        elif (accessor["componentType"], accessor["type"]) == (_FLOAT, "VEC3"):
            uri, first = buffers[view["buffer"]]["uri"], view.get("byteOffset", 0)
            data = files[uri] if uri in files else base64.b64decode(uri.partition("base64,")[2])
            interleaved = memoryview(data)[first : first + view["byteLength"]]
            if view["byteStride"] < 12:
                raise VertexRayError("the positions overlap each other; export the mesh again")
            shape, strides = (accessor["count"], 3), (view["byteStride"], 4)
            packed = np.ndarray(
                shape, "<f4", interleaved, accessor.pop("byteOffset", 0), strides
            ).tobytes()
            name = f"positions{index}.bin"
            files[name] = packed
            accessor["bufferView"] = len(views)
            views.append({"buffer": len(buffers), "byteLength": len(packed)})
            buffers.append({"uri": name, "byteLength": len(packed)})
