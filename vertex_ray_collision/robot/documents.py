"""Gets the text of a URDF or SRDF: as given, from a file, or through xacro."""

import threading
from pathlib import Path
from typing import Any, NamedTuple

from .. import limits
from ..errors import VertexRayError, about, explain
from ..geometry import resources, xml_tree
from ..geometry.resources import PackagePaths, PathLike

_xacro_lock = threading.Lock()  # xacro keeps its state in its module


class Document(NamedTuple):
    """XML text, what to call it in messages, and the folder that its paths are relative to."""

    text: str
    label: str
    folder: Path | None = None

    def root(self) -> xml_tree.Element:
        """The <robot> element."""
        if len(self.text) > limits.DESCRIPTION_BYTES:
            raise VertexRayError(f"over the limit of {limits.DESCRIPTION_BYTES >> 20} MiB")
        return xml_tree.parse(self.text, "robot")


def read(source: PathLike, label: str, package_paths: PackagePaths) -> Document:
    """`source` is XML text, a path, or a file:// or package:// address."""
    if isinstance(source, str) and "<" in source:
        return Document(source, label)
    with about(label):
        path = resources.resolve(source, package_paths).absolute()
    with about(str(source)):
        if path.suffix.lower() == ".xacro":
            return Document(_expand(path, package_paths), f"{source} (expanded)", path.parent)
        return Document(xml_tree.decode(resources.read_bytes(path)), str(source), path.parent)


def _expand(path: Path, package_paths: PackagePaths) -> str:
    """Runs xacro with our rules for finding packages and for opening files."""
    try:
        import xacro
        from xacro import substitution_args
    except ImportError:
        raise VertexRayError("reading a .xacro file needs xacro; install it") from None

    def find(package: str) -> str:
        return str(next(resources.package_folders(package, package_paths, path.parent)))

    def parse(given: Any, filename: str | None = None) -> Any:
        if filename is not None and given is None:
            with about(str(filename)):
                given = xml_tree.decode(resources.read_bytes(Path(filename))).lstrip()
                xml_tree.parse_document(given)
        return their_parse(given, filename)

    with _xacro_lock:
        their_parse, their_find = xacro.parse, substitution_args._eval_find
        xacro.parse, substitution_args._eval_find = parse, find
        try:
            return str(xacro.process_file(str(path)).toprettyxml(indent="  "))
        except Exception as error:  # xacro evaluates Python expressions, which raise anything
            raise VertexRayError(f"xacro failed: {explain(error)}") from error
        finally:
            xacro.parse, substitution_args._eval_find = their_parse, their_find
