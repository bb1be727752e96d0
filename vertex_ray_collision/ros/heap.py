"""Keeps a burst of large messages from leaving the process larger for good."""

import contextlib
import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_LARGE, _SPARE = 128 << 10, 1 << 20  # bytes


def return_large_blocks() -> None:
    """Have glibc give each large block back to the system as soon as it is freed.

    Left alone, it puts them into each thread's heap once it has freed the first. Small objects that
    live longer then lie between them, so those heaps stay as large as in the worst backlog so far.
    """
    with contextlib.suppress(AttributeError):  # another C library
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, _LARGE)
        set_option(_M_TRIM_THRESHOLD, _SPARE)
