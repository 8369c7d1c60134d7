import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import (
    after_automatic,
    any_rules,
    key_and_back,
    moved,
    packed,
    reachable_positions,
    steps_of,
    unpacked,
)
from plain_referee import board_of, settled, small_state, state_of, successors

from pioche.engine.freecell.board import LAST_DEAL, NUMBERINGS, deal
from pioche.engine.freecell.packed import packing
from pioche.engine.freecell.packed.packing import numbered_openings, opening_of, start_of
from pioche.engine.freecell.packed.position import new_layout

pytestmark = pytest.mark.kernels
EDGES = [1, 32000, 32001, 2**31 - 1, 2**31, 2**32 - 1, 2**32, LAST_DEAL]


@settings(max_examples=80)
@given(any_rules(), st.integers(0, 2**32), st.sampled_from([12, 20, 30, 52]))
def test_random_play_agrees_with_the_plain_engine(rules, seed, cards):
    rng = random.Random(seed)
    board = (
        deal(seed + 1, rules) if cards == 52 else board_of(small_state(rng, rules, cards), rules)
    )
    layout, position, _ = packed(board)
    keys = {}
    for _ in range(40):
        state = state_of(board)
        assert unpacked(layout, position) == state
        assert unpacked(layout, after_automatic(layout, position)) == settled(state, rules.by_suit)
        boards = {state_of(after): after for after in map(board.play, board.legal_moves())}
        boards.pop(state, None)
        assert successors(state, rules) == set(boards)

        children = [moved(layout, position, step) for step in steps_of(layout, position)]
        assert sorted(unpacked(layout, child) for child in children) == sorted(boards)
        for child in children:
            key, back = key_and_back(layout, child)
            assert back == child and key.low != 0
            assert keys.setdefault(unpacked(layout, child), key) == key
        if not children:
            break
        position = rng.choice(children)
        board = boards[unpacked(layout, position)]


@pytest.mark.parametrize(
    ("number", "unaided", "with_horne"),
    [(11982, 83_239, 61_643), (146692, 19_418, 8_637), (781948, 7_736, 4_381)],
)
def test_published_counts_of_reachable_positions(number, unaided, with_horne):
    def count(*rules_switched_off):
        board = deal(number)
        layout = new_layout(board.rules)
        for rule in rules_switched_off:
            setattr(layout, rule, 0)
        return reachable_positions(layout, start_of(layout, opening_of(board))[1], 100_000)

    assert count("always_safe", "horne_safe", "raymond_safe") == unaided
    assert count("raymond_safe") == with_horne


@settings(max_examples=30)
@given(any_rules(), st.lists(st.integers(1, LAST_DEAL), max_size=9), st.sampled_from(NUMBERINGS))
def test_numbered_openings_are_the_plain_deals(rules, numbers, numbering):
    numbers, layout = numbers + EDGES, new_layout(rules)
    openings = numbered_openings(rules, np.array(numbers), numbering)
    for number, opening in zip(numbers, openings, strict=True):
        start, _ = start_of(layout, opening)
        board = deal(number, rules, numbering=numbering)
        assert unpacked(layout, start) == state_of(board)
        assert packing.board_of(rules, opening) == board
