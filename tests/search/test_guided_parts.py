"""The pieces of the guided search, each against a plain version of itself."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import after_automatic, any_rules, cards_in, columns_of, moved, packed, steps_of
from plain_referee import board_of, small_state

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import IN_CELL, opening_of
from pioche.engine.jit import vectors
from pioche.engine.jit.kernel import kernel
from pioche.solvers.freecell import tables as queue
from pioche.solvers.freecell.guided import features
from pioche.solvers.freecell.guided.features import NO_CARD, NODE, open_node, take_step

pytestmark = pytest.mark.kernels


@kernel
def opened(node, layout, opening, position):
    open_node(node, layout, opening, position)


@kernel
def described_and_taken(layout, node, described, step, after):
    count = features.describe_position(layout, node, described)
    step_rows = features.describe_step(node, described, step)
    take_step(node, step, after)
    return count, step_rows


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
    node, described = np.zeros(1, NODE)[0], np.zeros(1, features.FEATURES)[0]
    opened(node, layout, opening_of(board), position)
    tables = [*range(7), *[7] * 4, *[8, 9, 10, 11] * rules.columns, *[12, 13] * rules.cells]
    for _ in range(40):
        blockers, suit_blockers = [], []
        for column in columns_of(layout, position):
            for level, card in enumerate(column):
                assert cards_in(int(node["members"][node["place"][card]])) == sorted(column)
                assert node["level"][card] == level
                assert node["under"][card] == (column[level - 1] if level else NO_CARD)
                lower = [other for other in column[:level] if other // 4 < card // 4]
                blockers += [card] * bool(lower)
                suit_blockers += [card] * any(other % 4 == card % 4 for other in lower)
        assert cards_in(int(node["blockers"])) == sorted(blockers)
        assert cards_in(int(node["suit_blockers"])) == sorted(suit_blockers)
        assert all(node["place"][card] == IN_CELL for card in cards_in(position.cells))
        if not (steps := steps_of(layout, position)):
            break
        step = rng.choice(steps)
        position = after_automatic(layout, moved(layout, position, step))
        count, step_rows = described_and_taken(layout, node, described, step, position)
        assert feature_of(described["position_rows"][:count]).tolist() == tables
        assert feature_of(step_rows).tolist() == list(range(14, len(features._feature.sizes)))


@kernel
def layer(total, start, table, rows, head):
    vectors.sum_rows(total, start, table, rows)
    vectors.add_to_rows(table, start, rows)
    return vectors.read_out(total, head)


@pytest.mark.parametrize("number", [np.int16, np.float32])
@pytest.mark.parametrize("container", [np.array, tuple])
def test_vector_instructions_match_numpy(number, container):
    rng = np.random.default_rng(1)
    table = rng.integers(-99, 99, (50, vectors.LANES)).astype(number)
    start, head, total = table[:3].copy()
    rows = rng.integers(50, size=20).astype(np.uint16)
    expected, grown = start + table[rows].sum(axis=0), table.copy()
    np.add.at(grown, rows, start)
    assert layer(total, start, table, container(rows), head) == np.maximum(expected, 0) @ head
    assert (total == expected).all() and (table == grown).all()


@kernel
def spread_three(codes, first, second, third):
    vectors.spread(codes, (first, second, third))


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=3, max_size=3))
def test_spread_transposes_bits(sets):
    codes = np.zeros(64, np.uint8)
    spread_three(codes, *sets)
    assert codes.tolist() == [sum((s >> i & 1) << k for k, s in enumerate(sets)) for i in range(64)]


@kernel
def push_or_pop(state, items, item, priority):
    if priority >= 0:
        queue.push(state, items, item, priority)
    return -1 if priority >= 0 or queue.is_empty(state) else queue.pop(state, items)


@given(st.lists(st.sampled_from([-1, -1, 0, 63, 64, 4095]) | st.integers(0, 4095), max_size=60))
def test_queue_gives_the_newest_of_the_lowest(priorities):
    state, items, waiting = np.zeros(1, queue.QUEUE)[0], np.zeros(200, [("next", "i4")]), []
    for item, priority in enumerate(priorities + [-1] * len(priorities)):
        expected = -1
        if priority >= 0:
            waiting.append((priority, -item))
        elif waiting:
            waiting.sort()
            expected = -waiting.pop(0)[1]
        assert push_or_pop(state, items, item, priority) == expected
