"""Gets the text of a URDF or SRDF: as given, from a file, or through xacro."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from .. import limits
from ..errors import VertexRayError, about
from ..geometry import files, resources, xml_tree
from ..geometry.resources import PackagePaths, PathLike
from . import xacro_expansion

_USES_XACRO = re.compile(r"<xacro:|\$\(arg\s")


class Document(NamedTuple):
    """XML text, what to call it in messages, and the folder that its paths are relative to."""

    text: str
    label: str
    folder: Path | None = None

    def root(self) -> Element:
        """Parses the text and returns its <robot> element."""
        if len(self.text) > limits.DESCRIPTION_BYTES:
            raise VertexRayError(f"over the limit of {limits.DESCRIPTION_BYTES >> 20} MiB")
        return xml_tree.parse(self.text, "robot")


def read(
    source: PathLike | Document,
    label: str,
    package_paths: PackagePaths,
    arguments: xacro_expansion.Arguments | None = None,
) -> Document:
    """Reads XML text, a path, or a file:// or package:// address.

    xacro runs on a file named .xacro, and on anything else that uses it if there are arguments.
    It evaluates Python, so pass untrusted text as a `Document`, which is returned as it is.
    """
    if isinstance(source, Document):
        return source
    arguments = arguments or xacro_expansion.Arguments()
    path = None
    if isinstance(source, str) and "<" in source:
        document = Document(source, label)
    else:
        with about(label):
            path = resources.resolve(source, package_paths).absolute()
        with about(str(source)):
            text = files.read_text(path)
        document = Document(text, str(source), path.parent)
    named_xacro = path is not None and path.suffix.lower() == ".xacro"
    if not named_xacro and not (arguments.values and _USES_XACRO.search(document.text)):
        return document
    with about(document.label):
        text = xacro_expansion.expand(path or document.text, arguments, package_paths)
    return Document(text, f"{document.label} (expanded)", document.folder)
