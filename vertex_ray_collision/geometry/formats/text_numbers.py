"""Numbers in text, as exporters write them."""

import numpy as np

from ...errors import VertexRayError
from ...values import Floats, Ints


def parse_float(word: str) -> float:
    """Reads one number. Some exporters follow their locale and write a decimal comma."""
    return float(word.replace(",", "."))


def parse_floats(text: str) -> Floats:
    """Reads numbers that are separated by white space, with decimal points or decimal commas."""
    words = text.replace(",", ".").split()
    try:
        return np.fromiter(map(float, words), np.float64, len(words))
    except ValueError:
        return np.array([_special(word) for word in text.split()])


def _special(word: str) -> float:
    """Old Windows programs write NaN as 1.#QNAN or -1.#IND, mostly in normals that nobody reads."""
    try:
        return np.nan if ".#" in word or "nan(" in word else parse_float(word)
    except ValueError:
        raise VertexRayError(f"'{word[:40]}' is not a number; export the file again") from None


def as_indices(values: Floats | Ints) -> Ints:
    """Converts numbers that must be whole."""
    indices = values.astype(np.int64)
    if values.dtype.kind == "f" and (indices != values).any():
        raise VertexRayError("an index or a count is not a whole number; export the file again")
    return indices
