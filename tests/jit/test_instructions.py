"""Each instruction's machine code, against the plain function that stands for it."""

from typing import Annotated, NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche.engine.jit.bits import copy_record, highest_bit, lowest_bit, popcount, shift_right
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import (
    Array,
    Array2,
    Array3,
    Float32,
    Int8,
    Int16,
    Record,
    UInt8,
    new,
    zeros,
)
from pioche.engine.jit.vectors import (
    LANES,
    add_to_rows,
    dot,
    put_lane,
    read_out,
    read_rows,
    spread,
    spread_lanes,
    sum_rows,
    take_lane,
    weigh,
)

pytestmark = pytest.mark.kernels
WORDS = st.integers(-(2**63), 2**63 - 1)


class Vectors(Record):
    table: Annotated[Array2[Int16], 64, LANES]
    small: Annotated[Array2[Int8], 6, LANES]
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
    sum_rows(given.small[0], given.small[1], given.small, (2, 3))
    whole = read_out(given.total, table[1]), read_rows(given.small[0], given.small, (4, 5))
    return whole[0], whole[1], read_out(given.layer, weights[1]), dot(given.layer, weights[2])


@kernel
def copy_second(records: Array[Vectors]) -> None:
    copy_record(records[0], records[1])


@pytest.mark.parametrize("copy", [copy_second, copy_second.__wrapped__])
def test_a_record_is_copied_whole_and_no_further(copy):
    records = zeros(Vectors, 3)
    rows = records.view(np.uint8).reshape(3, -1)
    rows[1], rows[2] = 1, 2
    copy(records)
    assert records[0] == records[1] and (rows[1] == 1).all() and (rows[2] == 2).all()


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
    ours.small = plain.small = rng.integers(-128, 128, ours.small.shape)
    assert of_vectors(ours, word) == of_vectors.__wrapped__(plain, word)
    assert ours.tobytes() == plain.tobytes()


class Pair(NamedTuple):
    first: int
    second: int


class Lanes(Record):
    pairs: Annotated[Array2[int], 2, 8]
    sets: Annotated[Array2[int], 16, 8]
    codes: Annotated[Array3[UInt8], 8, 2, 64]


@kernel
def of_lanes(lanes: Lanes) -> None:
    for lane in range(8):
        pair = take_lane(lanes.pairs, lane, Pair)
        put_lane(lanes.pairs, lane, (pair.second ^ lane, pair.first))
    spread_lanes(lanes.codes, lanes.sets)


def test_lanes():
    ours, plain, rng = new(Lanes), new(Lanes), np.random.default_rng(1)
    for name in "pairs", "sets":
        ours[name] = plain[name] = rng.integers(-(2**63), 2**63, ours[name].shape)
    of_lanes(ours)
    of_lanes.__wrapped__(plain)
    assert ours.tobytes() == plain.tobytes()
