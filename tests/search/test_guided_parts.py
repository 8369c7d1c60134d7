"""The pieces of the guided search, each against a plain version of itself."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import after_automatic, any_rules, cards_in, columns_of, moved, packed, steps_of
from plain_referee import board_of, small_state

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import IN_CELL, Opening, opening_of
from pioche.engine.freecell.packed.position import Layout, Position
from pioche.engine.jit import vectors
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import (
    Array,
    Array2,
    Float32,
    Int16,
    Int32,
    Record,
    UInt8,
    UInt16,
    new,
    zeros,
)
from pioche.solvers.freecell import tables as queue
from pioche.solvers.freecell.guided import features
from pioche.solvers.freecell.guided.features import NO_CARD, Features, Node, move_node, open_node
from pioche.solvers.freecell.tables import Queue

pytestmark = pytest.mark.kernels


@kernel
def opened(node: Node, layout: Layout, opening: Opening, position: Position) -> None:
    open_node(node, layout, opening, position)


@kernel
def described_and_taken(
    layout: Layout,
    node: Node,
    described: Features,
    step: int,
    after: Position,
    step_rows: Array[int],
) -> int:
    count = features.describe_position(layout, node, described)
    for index, row in enumerate(features.describe_step(node, described, step)):
        step_rows[index] = row
    move_node(node, step, after)
    return count


def feature_of(row):
    return np.searchsorted(np.cumsum(features._feature.sizes), row, side="right")


@settings(max_examples=60)
@given(any_rules(), st.integers(0, 2**32), st.sampled_from([20, 40, 52]))
def test_nodes_follow_their_positions_and_features_stay_in_their_tables(rules, seed, cards):
    rng = random.Random(seed)
    board = (
        deal(seed + 1, rules) if cards == 52 else board_of(small_state(rng, rules, cards), rules)
    )
    layout, _, position = packed(board)
    node, described, step_rows = new(Node), new(Features), zeros(int, 14)
    opened(node, layout, opening_of(board), position)
    tables = [*range(7), *[7] * 4, *[8, 9, 10, 11] * rules.columns, *[12, 13] * rules.cells]
    for _ in range(40):
        blockers, suit_blockers = [], []
        for column in columns_of(layout, position):
            for level, card in enumerate(column):
                assert cards_in(int(node.members[node.place[card]])) == sorted(column)
                assert node.level[card] == level
                assert node.under[card] == (column[level - 1] if level else NO_CARD)
                lower = [other for other in column[:level] if other // 4 < card // 4]
                blockers += [card] * bool(lower)
                suit_blockers += [card] * any(other % 4 == card % 4 for other in lower)
        assert cards_in(int(node.blockers)) == sorted(blockers)
        assert cards_in(int(node.suit_blockers)) == sorted(suit_blockers)
        assert all(node.place[card] == IN_CELL for card in cards_in(position.cells))
        if not (steps := steps_of(layout, position)):
            break
        step = rng.choice(steps)
        position = after_automatic(layout, moved(layout, position, step))
        count = described_and_taken(layout, node, described, step, position, step_rows)
        assert feature_of(described.position_rows[:count]).tolist() == tables
        assert feature_of(step_rows).tolist() == list(range(14, len(features._feature.sizes)))


@inlined
def layer(total, start, table, rows, head):
    vectors.sum_rows(total, start, table, rows)
    vectors.add_to_rows(table, start, rows)
    return vectors.read_out(total, head)


@kernel
def integer_layer(own: Array2[Int16], table: Array2[Int16], rows: Array[UInt16]) -> int:
    return layer(own[0], own[1], table, rows, own[2])


@kernel
def float_layer(own: Array2[Float32], table: Array2[Float32], rows: Array[UInt16]) -> float:
    return layer(own[0], own[1], table, (rows[0], rows[1], rows[2]), own[2])


@pytest.mark.parametrize(
    ("run", "number", "count"), [(integer_layer, np.int16, 20), (float_layer, np.float32, 3)]
)
def test_vector_instructions_match_numpy(run, number, count):
    rng = np.random.default_rng(1)
    table = rng.integers(-99, 99, (50, vectors.LANES)).astype(number)
    total, start, head = own = table[:3].copy()
    rows = rng.integers(50, size=count).astype(np.uint16)
    expected, grown = start + table[rows].sum(axis=0), table.copy()
    np.add.at(grown, rows, start)
    assert run(own, table, rows) == np.maximum(expected, 0) @ head
    assert (total == expected).all() and (table == grown).all()


@kernel
def spread_three(codes: Array[UInt8], first: int, second: int, third: int) -> None:
    vectors.spread(codes, (first, second, third))


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=3, max_size=3))
def test_spread_transposes_bits(sets):
    codes = np.zeros(64, np.uint8)
    spread_three(codes, *sets)
    assert codes.tolist() == [sum((s >> i & 1) << k for k, s in enumerate(sets)) for i in range(64)]


class Link(Record):
    next: Int32


@kernel
def push_or_pop(state: Queue, items: Array[Link], item: int, priority: int) -> int:
    if priority >= 0:
        queue.push(state, items, item, priority)
    return -1 if priority >= 0 or queue.is_empty(state) else queue.pop(state, items)


@given(st.lists(st.sampled_from([-1, -1, 0, 63, 64, 4095]) | st.integers(0, 4095), max_size=60))
def test_queue_gives_the_newest_of_the_lowest(priorities):
    state, items, waiting = new(Queue), zeros(Link, 200), []
    for item, priority in enumerate(priorities + [-1] * len(priorities)):
        expected = -1
        if priority >= 0:
            waiting.append((priority, -item))
        elif waiting:
            waiting.sort()
            expected = -waiting.pop(0)[1]
        assert push_or_pop(state, items, item, priority) == expected
