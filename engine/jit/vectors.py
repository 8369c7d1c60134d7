"""Vector instructions for both games' networks, in int8, int16 or float32.

A vector is as long as the record field that holds it, or `LANES` if it is a plain array. The
bodies here say what each does. Kernels run `instructions.py` instead, whose sums have a fixed
order, so every processor gives the same result.
"""

from typing import TypeVar, overload

import numpy as np

from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Array3, Float32, Int8, Int16, UInt8

LANES = 32

Lane = TypeVar("Lane", bound=float)
Words = TypeVar("Words", bound=tuple[int, ...])
Rows = Array[int] | tuple[int, ...] | int  # Their indices, or a set of them as a word.


def _listed(rows: Rows) -> list[int]:
    return list(members(rows) if isinstance(rows, int) else rows)


def sum_rows(total: Array[Lane], start: Array[Lane], table: Array2[Lane], rows: Rows) -> None:
    """Sums of bytes stop at the ends of their range."""
    total[:] = start
    for row in table[_listed(rows)]:
        total[:] = np.clip(total + row.astype(int), -128, 127) if row.itemsize == 1 else total + row


def add_to_rows(table: Array2[Lane], vector: Array[Lane], rows: Rows) -> None:
    np.add.at(table, _listed(rows), vector)


def weigh(layer: Array[Float32], weights: Array2[Float32], inputs: Array[Float32]) -> None:
    layer[:] = inputs @ weights


def dot(values: Array[Float32], weights: Array[Float32]) -> float:
    return float(values @ weights)


@overload
def read_out(hidden: Array[Int16], head: Array[Int16]) -> int: ...
@overload
def read_out(hidden: Array[Float32], head: Array[Float32]) -> float: ...
def read_out(hidden: np.ndarray, head: np.ndarray) -> float:
    return (np.maximum(hidden, 0) @ head.astype(np.result_type(head, np.int32))).item()


def read_rows(start: Array[Int8], table: Array2[Int8], rows: tuple[int, ...]) -> int:
    """`read_out` of `sum_rows`, for a head of 1, -1, 1, -1... The sum stays in a register."""
    hidden = start.copy()
    sum_rows(hidden, start, table, rows)
    return int(np.maximum(hidden, 0) @ np.resize([1, -1], LANES))


def spread(codes: Array[UInt8], sets: tuple[int, ...]) -> None:
    """Turn up to eight 64-bit sets into 64 bytes: bit k of codes[i] is bit i of sets[k]."""
    for index in range(64):
        codes[index] = sum(((word >> index) & 1) << bit for bit, word in enumerate(sets))


# Several games can be played abreast, with a column of a table for each. LLVM turns a loop over
# those lanes into vector instructions, if its body has no loop and reads no other table.


def put_lane(table: Array2[int], lane: int, words: tuple[int, ...]) -> None:
    table[:, lane] = words


def take_lane(table: Array2[int], lane: int, kind: type[Words]) -> Words:
    """A lane's words, as a named tuple."""
    return kind(*table[:, lane].tolist())


def spread_lanes(codes: Array3[UInt8], sets: Array2[int]) -> None:
    """`spread` each eight of each lane's sets. Both are record fields, with lanes in fours."""
    for lane, eight in np.ndindex(codes.shape[:2]):
        spread(codes[lane, eight], tuple(sets[8 * eight : 8 * eight + 8, lane].tolist()))
