"""Keeps a worker's memory near what it is using."""

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_LARGE = 4 * 2**20  # a working copy is smaller, so its memory is still reused


def give_back_large_buffers() -> None:
    """glibc learns to keep freed ones of up to 32 MB. A network's differ in size from photo to
    photo, so they would pile up to half a gigabyte.
    """
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE)
