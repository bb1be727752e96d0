"""Finds the local file that an address names. Nothing is ever fetched over a network."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from ..errors import VertexRayError
from .files import read_bytes

PathLike: TypeAlias = str | os.PathLike[str]
PackagePaths: TypeAlias = PathLike | Iterable[PathLike]

# Where a child process must start for `python -m` to find this very copy of the package.
IMPORT_ROOT = Path(__file__).absolute().parents[2]

_WORKSPACE_DEPTH = 4  # how far below a package path a package.xml is looked for
_LEADING_FIND = re.compile(r"^(?:file://)?\$\(find\s+([\w-]+)\s*\)")  # as xacro may leave it


def folders(package_paths: PackagePaths) -> list[Path]:
    """Returns the package paths as a list; a single one may be given by itself."""
    try:
        paths = [package_paths] if isinstance(package_paths, str | os.PathLike) else package_paths
        return [Path(os.path.abspath(os.path.expanduser(path))) for path in paths if path != ""]
    except (TypeError, ValueError):
        raise VertexRayError(f"package_paths must be folders; got {package_paths!r}") from None


def resolve(resource: object, package_paths: PackagePaths = (), base: Path | None = None) -> Path:
    """Returns the file that a path, file:// or package:// address names.

    A relative path starts from `base`, or else from the working directory.
    """
    text = os.fspath(resource) if isinstance(resource, os.PathLike) else resource
    if not isinstance(text, str) or not text.strip() or "\0" in text:
        raise VertexRayError(f"expected a path, file:// or package:// address; got {resource!r}")
    scheme, _, rest = _LEADING_FIND.sub(r"package://\1", text.strip()).rpartition("://")
    if scheme == "package":
        package, _, rest = rest.replace("\\", "/").lstrip("/").partition("/")
        roots: Iterable[Path] = package_folders(package, package_paths, base)
        rest = rest.lstrip("/")
        if base and not rest:  # CAD exporters write package://part.stl for a file beside the URDF
            roots, rest = [base], package
    elif scheme in ("", "file"):
        rest = os.path.expanduser(re.sub("^localhost/", "/", rest) if scheme else rest)
        roots = [base or Path.cwd()]
    else:
        raise VertexRayError(f"cannot read {text}: use a path, a file:// or a package:// address")
    tried = []
    for root in roots:
        tried.append(root / rest)
        for path in (root / rest, root / unquote(rest), root / rest.replace("\\", "/")):
            if os.path.exists(path):
                return path
    where = "" if str(tried[0]) == text else f" (looked for {tried[0]})"
    raise VertexRayError(f"{text} does not exist{where}; check the path and its case")


def package_folders(package: str, package_paths: PackagePaths, base: Path | None) -> Iterator[Path]:
    """Yields a package's folders: by the ament index, in `package_paths`, then around `base`.

    It raises if there is none.
    """
    found = False
    for folder in _package_candidates(package, folders(package_paths), base):
        if package and os.path.isdir(folder):
            found = True
            yield folder
    if not found:
        raise VertexRayError(
            f"package '{package}' was not found; source its workspace, or add the folder that "
            "holds it to package_paths (--package-path)"
        )


def _package_candidates(package: str, roots: list[Path], base: Path | None) -> Iterator[Path]:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if os.path.exists(Path(prefix, "share/ament_index/resource_index/packages", package)):
            yield Path(prefix, "share", package)
    for root in roots:
        if root.name == package:
            yield root
        yield from (root / package, root / "share" / package)
    for root in roots:
        for folder, children, files in os.walk(root):
            if "package.xml" in files and _package_name(Path(folder)) == package:
                yield Path(folder)
            deep = len(Path(folder).parts) - len(root.parts) >= _WORKSPACE_DEPTH
            stop = deep or "package.xml" in files or "COLCON_IGNORE" in files
            children[:] = [] if stop else sorted(c for c in children if not c.startswith("."))
    for around in (base, *base.parents) if base else ():
        if package in (around.name, _package_name(around)):
            yield around
    if base:  # CAD exporters name a plain folder, beside the URDF or beside its folder
        yield from (base / package, base.parent / package)
        for around in (base, *base.parents):
            if _package_name(around):  # packages of one repository stand side by side
                yield around.parent / package


def _package_name(folder: Path) -> str | None:
    try:
        match = re.search(rb"<name>\s*([\w-]+)\s*</name>", read_bytes(folder / "package.xml"))
    except VertexRayError:
        return None
    return match[1].decode() if match else None
