"""The playouts that `fast` begins with.

The features are judged by what they claim of a position, which the plain referee knows from its
moves, and by the symmetries of the game.
"""

import os
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from packed_probes import after, any_rules, cards_in, packed, unpacked
from plain_referee import board_of, fits, settled, small_state, state_of, successors

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import numbered_openings, opening_of
from pioche.engine.freecell.packed.placed import plain_moves
from pioche.engine.freecell.packed.position import DECK, Layout, Steps, new_layout
from pioche.engine.freecell.packed.steps import MAX_STEPS, new_step_buffer
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array2, new_aligned, zeros
from pioche.solvers.freecell.fast import schedule_for
from pioche.solvers.freecell.guided import policy as features
from pioche.solvers.freecell.guided.network import WEIGHTS, read_network
from pioche.solvers.freecell.guided.playout import (
    FULL_NOISE,
    Playouts,
    choose_steps,
    open_lane,
    restart_lane,
    take_steps,
)
from pioche.solvers.freecell.guided.policy import (
    ABREAST,
    LOGIT,
    Lanes,
    Policy,
    describe,
    in_bytes,
    load_policy,
    look_at,
)
from pioche.solvers.freecell.result import SOLVED, Budget
from pioche.solvers.freecell.solver import Solver
from scripts.training.policy import list_choices, rows_of, train_policy

ROOMY = [
    Rules(),
    Rules(series="single"),
    Rules(series="columns", cells=8, columns=10),
    Rules(cells=5, columns=7),
    Rules(cells=2, columns=10),
    Rules("relaxed"),
    Rules(ranks=7),
]
ALTERNATING = any_rules().filter(lambda rules: not rules.by_suit)
TABLE_ENDS = np.cumsum(features._feature.sizes)


def begun(layout, opening, most_steps=100, choosy=False, lane=0):
    playouts = new_aligned(Playouts)
    open_lane(playouts, lane, layout, opening)
    restart_lane(playouts, lane, most_steps)
    playouts.lanes.choosy[lane] = DECK * choosy
    return playouts


def played(rules, opening, policy, noise=0, seed=0, most_steps=100, choosy=False):
    layout, lane = new_layout(rules), seed % ABREAST
    playouts, busy = begun(layout, opening, most_steps, choosy, lane), 1 << lane
    playout = playouts.each[lane]
    playout.noise, playout.random = noise, seed
    while busy:
        describe(playouts.lanes, layout)
        busy = take_steps(playouts, layout, choose_steps(playouts, layout, policy, busy))
    return playout.steps[: playout.count], playout.is_won


@kernel
def _list_rows(lanes: Lanes, layout: Layout, steps: Steps, rows: Array2[int]) -> int:
    count = list_choices(lanes, layout, 0, steps)
    shared, outlook = look_at(lanes, layout, 0)
    for index in range(count):
        moved, covered, builds = rows_of(lanes, 0, outlook, widen(steps[index]))
        for place, row in enumerate(shared + moved + covered):
            rows[index, place] = row if builds or place < 13 else -1
    return count


def described(board, taken=(), choosy=False):
    """After these steps: the rows of each step that the policy weighs, and each card's codes."""
    layout, steps, rows = new_layout(board.rules), new_step_buffer(), zeros(int, MAX_STEPS, 16)
    playouts = begun(layout, opening_of(board), choosy=choosy)
    for playouts.chosen[0] in taken:
        take_steps(playouts, layout, 1)
    describe(playouts.lanes, layout)
    count = _list_rows(playouts.lanes, layout, steps, rows)
    pairs = zip(steps[:count].tolist(), rows, strict=False)
    return {step: row[row >= 0].tolist() for step, row in pairs}, playouts.lanes.codes[0]


def score(rows):
    hidden = load_policy().bias.astype(int)
    for row in load_policy().rows[rows]:
        hidden = (hidden + row).clip(-128, 127)
    return hidden.clip(0)[::2].sum() - hidden.clip(0)[1::2].sum()


def some_board(rules, seed, cards):
    if cards == 52:
        return deal(seed + 1, rules)
    return board_of(settled(small_state(random.Random(seed), rules, cards), False), rules)


@pytest.mark.kernels
@settings(max_examples=40)
@given(ALTERNATING, st.integers(0, 2**32), st.sampled_from([20, 40, 52]), st.sampled_from([5, 100]))
def test_a_playout_takes_the_best_legal_step_and_never_returns(rules, seed, cards, most_steps):
    board = some_board(rules, seed, cards)
    choosy = seed % 3 == 0
    steps, is_won = played(rules, opening_of(board), load_policy(), 0, seed, most_steps, choosy)
    layout, _, position = packed(board)
    seen, stepwise = [], replace(rules, series="cells")  # A step may be a whole series.
    for index, step in enumerate(steps.tolist()):
        rows, _ = described(board, steps[:index], choosy)
        assert step == max(rows, key=lambda each: (score(rows[each]), each))
        for each in rows.values():
            assert np.searchsorted(TABLE_ENDS, each, "right").tolist() == list(range(len(each)))
        seen.append(state := unpacked(layout, position))
        legal = {settled(child, False) for child in successors(state, stepwise)}
        assert {unpacked(layout, after(layout, position, each)) for each in rows} <= legal
        position = after(layout, position, step)
    assert all(seen.count(state) <= 2 for state in seen)  # A card may leave a cell and go back.
    assert is_won == (position.home == DECK)
    assert is_won or len(steps) == most_steps or not described(board, steps, choosy)[0]
    assert not is_won or board.play(*plain_moves(board, steps)).is_won


@pytest.mark.kernels
@settings(max_examples=60)
@given(ALTERNATING, st.integers(0, 2**32), st.sampled_from([20, 40, 52]), st.integers(0, 30))
def test_the_features_tell_the_truth_however_the_position_was_reached(rules, seed, cards, count):
    board = some_board(rules, seed, cards)
    steps, is_won = played(rules, opening_of(board), load_policy(), most_steps=count)
    if is_won:  # A playout leaves the last cards where they lie.
        steps = steps[:-1]
    layout, _, position = packed(board)
    for step in steps.tolist():
        position = after(layout, position, step)
    assume(position.home != DECK)
    columns, cells, homes = state = unpacked(layout, position)
    (rows, codes), (fresh, fresh_codes) = described(board, steps), described(board_of(state, rules))

    def having(code, bit):
        return {card for card in cards_in(DECK & ~position.home) if code[card] >> bit & 1}

    piles = {card: column[:level] for column in columns for level, card in enumerate(column)}
    ends, in_play = {column[-1] for column in columns if column}, {*piles, *cells}
    assert having(codes[0], 0) == {card for card in in_play if card // 4 == homes[card % 4]}
    assert having(codes[0], 2) == {c for c in in_play if any(fits(c, e, False) for e in ends)}
    assert having(codes[0], 3) == {c for c in in_play if any(fits(h, c, False) for h in cells)}
    assert having(codes[0], 5) == {c for c in piles if min([c, *piles[c]]) // 4 < c // 4}
    assert having(codes[0], 7) == {card for card in in_play if not piles.get(card)}
    assert having(codes[1], 6) == ends

    # Only the last link, which recalls the steps before, and the tabu cards may differ.
    for card in in_play:
        assert (codes[0, card] ^ fresh_codes[0, card]) == 0
        assert (codes[1, card] ^ fresh_codes[1, card]) & 127 == 0
    without_memory = [0, 1, 3, 4, 5, 7, 9, 10, 11, 12]
    assert set(rows) <= set(fresh)
    for step, own in rows.items():
        assert [own[at] for at in without_memory] == [fresh[step][at] for at in without_memory]


@pytest.mark.kernels
@settings(max_examples=40)
@given(
    ALTERNATING, st.integers(0, 2**32), st.sampled_from([20, 40, 52]), st.sampled_from([1, 2, 3])
)
def test_the_features_see_neither_the_order_of_columns_nor_the_names_of_suits(
    rules, seed, cards, swap
):
    board = some_board(rules, seed, cards)
    assume(packed(board)[2].home != DECK)
    columns, cells, homes = state_of(board)
    columns = [[card ^ swap for card in column] for column in reversed(columns)]
    renamed = columns, tuple(card ^ swap for card in cells), [homes[s ^ swap] for s in range(4)]
    rows, other = described(board)[0], described(board_of(renamed, rules))[0]
    assert other == {s ^ swap ^ (swap << 6) * (s >> 6 < 52): each for s, each in rows.items()}


def test_full_noise_draws_steps_by_their_odds():
    board, policy = deal(3), load_policy()
    odds = {step: np.exp(score(rows) / LOGIT) for step, rows in described(board)[0].items()}
    opening = opening_of(board)
    drawn = [played(Rules(), opening, policy, FULL_NOISE, seed, 1)[0][0] for seed in range(2000)]
    assert len(set(drawn)) > 2
    for step, chance in odds.items():
        assert drawn.count(step) / 2000 == pytest.approx(chance / sum(odds.values()), abs=0.04)


@pytest.mark.parametrize("rules", ROOMY, ids=str)
def test_most_deals_are_won_at_once_by_steps_that_replay(rules):
    assert schedule_for(rules).playouts[0] == 0
    wins = 0
    for number, opening in enumerate(numbered_openings(rules, np.arange(1, 31)), start=1):
        steps, is_won = played(rules, opening, load_policy())
        if is_won:
            wins += 1
            assert plain_moves(deal(number, rules), steps)
    assert wins > 15


@pytest.mark.parametrize("cells", [4, 2])
@pytest.mark.parametrize("max_states", [1, 2, 40, 90, 5000])
def test_a_deal_alone_gets_the_result_that_it_gets_among_others(max_states, cells):
    rules = Rules(cells=cells)
    solver, numbers = Solver(rules, "fast", Budget(max_states)), np.arange(600, 640)
    for number, row in zip(numbers.tolist(), solver.decide(numbers), strict=True):
        result = solver.solve(deal(number, rules))
        assert (row["verdict"] == SOLVED) == (result.verdict == "solved")
        assert (row["moves"], row["states"]) == (len(result.moves), result.states)
        assert result.states <= max_states


def test_a_little_practice_teaches_a_policy_to_play():
    openings, wins = numbered_openings(Rules(), np.arange(1, 101)), []
    for policy in train_policy(1, seed=1), train_policy(150, seed=1):
        wins.append(sum(played(Rules(), opening, in_bytes(policy))[1] for opening in openings))
    assert wins[0] < 20 and wins[1] > 40


def test_the_policy_in_bytes_scores_nearly_as_the_stored_one_does():
    stored = read_network(WEIGHTS / "policy.npy", Policy)
    for rows in (rows for number in range(1, 9) for rows in described(deal(number))[0].values()):
        exact = (stored.bias + stored.rows[rows].sum(axis=0)).clip(0) @ stored.step_head / 2**17
        assert score(rows) / LOGIT == pytest.approx(exact, abs=1.5)


@pytest.mark.slow
def test_a_processor_without_wide_vectors_gets_the_same_results(tmp_path):
    survey = ["freecell", "survey", "1-3000", "--jobs", "1", "--json"]
    command = [sys.executable, "-c", "from pioche.cli.main import main; main()", *survey]
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    here, there = (
        subprocess.check_output(command, env=os.environ | variables) for variables in ({}, plain)
    )
    assert here == there
