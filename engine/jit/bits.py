"""Close to the processor. In a kernel, each function here is one instruction or none."""

from collections.abc import Callable
from typing import cast

import numpy as np

from pioche.engine.jit.types import R

# Small unsigned fields become uint64 in arithmetic, and uint64 beside int64 becomes a float.
widen = cast(Callable[[int], int], np.int64)
# Sums that start from this stay in float32, of which a vector holds twice as many.
single = cast(Callable[[float], float], np.float32)


def popcount(word: int) -> int:
    """How many bits are set."""
    return unsigned(word).bit_count()


def lowest_bit(word: int) -> int:
    """The index of the lowest set bit, or 64 for zero."""
    return highest_bit(word & -word) if word else 64


def highest_bit(word: int) -> int:
    """The index of the highest set bit, or -1 for zero."""
    return unsigned(word).bit_length() - 1


def shift_right(word: int, count: int) -> int:
    """`word >> count`, filling with zeros where int64 would copy its sign."""
    return unsigned(word) >> count if count else word


def unsigned(index: int) -> int:
    """An index known not to be negative, which spares numba's wrap-around test."""
    return int(index) % 2**64


def copy_record(target: R, source: R) -> None:
    """An assignment, which numba would spell out byte by byte and LLVM take long to mend."""
    np.asarray(target)[...] = source


def prefetch(array: np.ndarray, index: int) -> None:
    """Start loading `array[index]` into the cache."""
