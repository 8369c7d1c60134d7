"""Each instruction's machine code, against the plain function that stands for it."""

from typing import Annotated

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche.engine.jit.bits import highest_bit, lowest_bit, popcount, shift_right
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Float32, Int16, Record, UInt8, new
from pioche.engine.jit.vectors import (
    LANES,
    add_to_rows,
    dot,
    read_out,
    read_rows,
    spread,
    sum_rows,
    weigh,
)

pytestmark = pytest.mark.kernels
WORDS = st.integers(-(2**63), 2**63 - 1)


class Vectors(Record):
    table: Annotated[Array2[Int16], 64, LANES]
    total: Annotated[Array[Int16], LANES]
    rows: Annotated[Array[UInt8], 3]
    weights: Annotated[Array2[Float32], LANES, LANES]
    layer: Annotated[Array[Float32], LANES]
    codes: Annotated[Array[UInt8], 64]


@kernel
def of_bits(word: int, count: int) -> tuple[int, int, int, int, int]:
    total = 0
    for member in members(word):
        total = total // 2 + int(member)
    return popcount(word), lowest_bit(word), highest_bit(word), shift_right(word, count), total


@kernel
def of_vectors(given: Vectors, word: int) -> tuple[int, int, float, float]:
    table, weights = given.table, given.weights
    sum_rows(given.total, table[0], table, word)
    add_to_rows(table, given.total, given.rows)
    weigh(given.layer, weights, weights[0])
    spread(given.codes, (word, ~word, word >> 3))
    whole = read_out(given.total, table[1]), read_rows(table[2], table[3], table, (4, 5))
    return whole[0], whole[1], read_out(given.layer, weights[1]), dot(given.layer, weights[2])


@settings(derandomize=True, deadline=None)
@given(WORDS, st.integers(0, 63))
def test_bits(word, count):
    assert of_bits(word, count) == of_bits.__wrapped__(word, count)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(WORDS)
def test_vectors(word):
    ours, plain, rng = new(Vectors), new(Vectors), np.random.default_rng(abs(word))
    for name, low in ("table", -9), ("weights", -9), ("rows", 0):  # Whole numbers sum exactly.
        ours[name] = plain[name] = rng.integers(low, 10, ours[name].shape)
    assert of_vectors(ours, word) == of_vectors.__wrapped__(plain, word)
    assert ours.tobytes() == plain.tobytes()
