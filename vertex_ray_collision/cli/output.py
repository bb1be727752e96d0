"""What the commands print and write. Names stay text, and no file of another kind is replaced."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..errors import VertexRayError, printable, required_module

_PNG = b"\x89PNG"


def report(
    result: dict[str, Any], as_lines: Callable[[dict[str, Any]], list[str]], as_json: bool
) -> None:
    """Prints a command's result."""
    print(json.dumps(result, indent=2) if as_json else "\n".join(map(printable, as_lines(result))))


def warn(warnings: Iterable[str]) -> None:
    """Prints a line for each on standard error."""
    for text in warnings:
        print(f"warning: {printable(text)}", file=sys.stderr)


@contextmanager
def progress(total: float, **style: Any) -> Iterator[Callable[[float], object]]:
    """Yields a function that moves a bar on standard error, if that is a terminal."""
    with tqdm(total=total, mininterval=0.5, leave=False, disable=None, **style) as bar:
        yield lambda done: bar.update(done - bar.n)


def require_plot(name: str) -> None:
    """Raises now, and not after the work, unless a plot can be written without loss."""
    with required_module("matplotlib", "--plot"):
        import matplotlib.figure  # noqa: F401
    path = Path(name)
    if not path.parent.is_dir() or path.is_dir():
        raise VertexRayError(f"cannot write {name}; name a file in a folder that exists")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_PNG)) not in (_PNG, b""):
                raise VertexRayError(
                    f"--plot would replace {name}, which is no PNG; name a picture, as in "
                    "--plot plot.png"
                )


def label(text: str) -> str:
    """Returns text that matplotlib draws as it is."""
    return printable(text).replace("$", r"\$")


def save(figure: Any, name: str) -> None:
    """Writes a figure as a PNG."""
    try:
        figure.savefig(name, dpi=110, format="png")
    except OSError as error:
        raise VertexRayError(f"cannot write {name}: {error.strerror}") from None
