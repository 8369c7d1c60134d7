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
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import after, any_rules, cards_in, packed, unpacked
from plain_referee import board_of, fits, settled, small_state, state_of, successors

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import Opening, numbered_openings, opening_of
from pioche.engine.freecell.packed.placed import plain_moves
from pioche.engine.freecell.packed.position import DECK, Layout, Steps, load, new_layout
from pioche.engine.freecell.packed.steps import MAX_STEPS, new_step_buffer
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array2, UInt16, array_of, new, new_aligned, zeros
from pioche.solvers.freecell.fast import schedule_for
from pioche.solvers.freecell.guided import policy as features
from pioche.solvers.freecell.guided.playout import (
    FULL_NOISE,
    Playout,
    follow,
    open_playouts,
    play_out,
)
from pioche.solvers.freecell.guided.policy import Past, Policy, list_candidates, load_policy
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


@kernel
def _played(
    playout: Playout, layout: Layout, policy: Policy, opening: Opening, seed: int, most_steps: int
) -> bool:
    open_playouts(playout, layout, opening, seed)
    return play_out(playout, layout, policy, most_steps)


def played(rules, opening, policy, noise=0, seed=0, most_steps=100):
    playout = new_aligned(Playout)
    playout.noise = noise
    is_won = _played(playout, new_layout(rules), policy, opening, seed, most_steps)
    return playout.steps[: playout.count], playout.cost, is_won


@kernel
def _describe(
    playout: Playout,
    layout: Layout,
    opening: Opening,
    taken: Steps,
    steps: Steps,
    rows: Array2[int],
) -> int:
    open_playouts(playout, layout, opening, 0)
    playout.piles, position, past = playout.root_piles, load(playout.root), Past(0, 0)
    for step in taken:
        position, past = follow(layout, position, playout.piles, past, widen(step))
    candidates = list_candidates(layout, position, playout.piles, past, playout.codes)
    count = list_choices(layout, position.exposed, candidates, steps)
    for index in range(count):
        moved, covered, builds = rows_of(playout, candidates, widen(steps[index]))
        for place, row in enumerate(candidates.rows + moved + covered):
            rows[index, place] = row if builds or place < 13 else -1
    return count


def described(board, taken=()):
    """After these steps: the rows of each step that the policy weighs, and each card's codes."""
    playout, steps, rows = new(Playout), new_step_buffer(), zeros(int, MAX_STEPS, 16)
    layout, taken = new_layout(board.rules), array_of(UInt16, taken)
    count = _describe(playout, layout, opening_of(board), taken, steps, rows)
    pairs = zip(steps[:count].tolist(), rows, strict=False)
    return {step: row[row >= 0].tolist() for step, row in pairs}, playout.codes


def score(rows):
    policy = load_policy()
    return np.maximum(policy.bias + policy.rows[rows].sum(axis=0), 0) @ policy.step_head


def some_board(rules, seed, cards):
    if cards == 52:
        return deal(seed + 1, rules)
    return board_of(settled(small_state(random.Random(seed), rules, cards), False), rules)


@pytest.mark.kernels
@settings(max_examples=40)
@given(ALTERNATING, st.integers(0, 2**32), st.sampled_from([20, 40, 52]), st.sampled_from([5, 100]))
def test_a_playout_takes_the_best_legal_step_and_never_returns(rules, seed, cards, most_steps):
    board = some_board(rules, seed, cards)
    steps, cost, is_won = played(rules, opening_of(board), load_policy(), most_steps=most_steps)
    layout, _, position = packed(board)
    seen, stepwise = [], replace(rules, series="cells")  # A step may be a whole series.
    for index, step in enumerate(steps.tolist()):
        rows, _ = described(board, steps[:index])
        assert step == max(rows, key=lambda each: (score(rows[each]), each))
        for each in rows.values():
            assert np.searchsorted(TABLE_ENDS, each, "right").tolist() == list(range(len(each)))
        seen.append(state := unpacked(layout, position))
        legal = {settled(child, False) for child in successors(state, stepwise)}
        assert {unpacked(layout, after(layout, position, each)) for each in rows} <= legal
        position = after(layout, position, step)
    assert all(seen.count(state) <= 2 for state in seen)  # A card may leave a cell and go back.
    assert is_won == (position.home == DECK)
    assert is_won or len(steps) == most_steps or not described(board, steps)[0]
    if is_won and rules.series != "single":
        assert len(plain_moves(board, steps)) == cost + 52 - sum(board.foundations)


@pytest.mark.kernels
@settings(max_examples=60)
@given(ALTERNATING, st.integers(0, 2**32), st.sampled_from([20, 40, 52]), st.integers(0, 30))
def test_the_features_tell_the_truth_however_the_position_was_reached(rules, seed, cards, count):
    board = some_board(rules, seed, cards)
    steps, _, _ = played(rules, opening_of(board), load_policy(), most_steps=count)
    layout, _, position = packed(board)
    for step in steps.tolist():
        position = after(layout, position, step)
    columns, cells, homes = state = unpacked(layout, position)
    (rows, codes), (fresh, fresh_codes) = described(board, steps), described(board_of(state, rules))

    def having(code, bit):
        return {card for card in cards_in(DECK & ~position.home) if code[card] >> bit & 1}

    piles = {card: column[:level] for column in columns for level, card in enumerate(column)}
    ends, in_play = {column[-1] for column in columns if column}, {*piles, *cells}
    assert having(codes.status, 0) == {card for card in in_play if card // 4 == homes[card % 4]}
    assert having(codes.status, 2) == {c for c in in_play if any(fits(c, e, False) for e in ends)}
    assert having(codes.status, 3) == {c for c in in_play if any(fits(h, c, False) for h in cells)}
    assert having(codes.status, 5) == {c for c in piles if min([c, *piles[c]]) // 4 < c // 4}
    assert having(codes.status, 7) == {card for card in in_play if not piles.get(card)}
    assert having(codes.links, 6) == ends

    # Only the last link, which recalls the steps before, and the tabu cards may differ.
    assert set(rows) <= set(fresh)
    for card in in_play:
        assert (codes.status[card] ^ fresh_codes.status[card]) == 0
        assert (codes.links[card] ^ fresh_codes.links[card]) & 127 == 0
    without_memory = [0, 1, 3, 4, 5, 7, 9, 10, 11, 12]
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
    columns, cells, homes = state_of(board)
    columns = [[card ^ swap for card in column] for column in reversed(columns)]
    renamed = columns, tuple(card ^ swap for card in cells), [homes[s ^ swap] for s in range(4)]
    rows, other = described(board)[0], described(board_of(renamed, rules))[0]
    assert other == {s ^ swap ^ (swap << 6) * (s >> 6 < 52): each for s, each in rows.items()}


def test_full_noise_draws_steps_by_their_odds():
    board, policy = deal(3), load_policy()
    odds = {step: np.exp(score(rows) / 2**17) for step, rows in described(board)[0].items()}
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
        steps, _, is_won = played(rules, opening, load_policy())
        if is_won:
            wins += 1
            assert plain_moves(deal(number, rules), steps)
    assert wins > 15


@pytest.mark.parametrize("max_states", [1, 2, 40, 90, None])
def test_a_deal_alone_gets_the_result_that_it_gets_among_others(max_states):
    solver, numbers = Solver(Rules(), "fast", Budget(max_states)), np.arange(600, 630)
    for number, row in zip(numbers.tolist(), solver.decide(numbers), strict=True):
        result = solver.solve(deal(number))
        assert (row["verdict"] == SOLVED) == (result.verdict == "solved")
        assert (row["moves"], row["states"]) == (len(result.moves), result.states)
        assert result.states <= (max_states or result.states)


def test_a_little_practice_teaches_a_policy_to_play():
    openings, wins = numbered_openings(Rules(), np.arange(1, 101)), []
    for policy in train_policy(1, seed=1), train_policy(150, seed=1):
        wins.append(sum(played(Rules(), opening, policy)[2] for opening in openings))
    assert wins[0] < 20 and wins[1] > 40


def test_no_sum_of_the_shipped_policy_can_overflow():
    policy = load_policy()
    tables = np.split(np.abs(policy.rows.astype(int)), TABLE_ENDS[:-1])
    most = sum(table.max(axis=0) for table in tables) + np.abs(policy.bias)
    assert most.max() < 2**15 and most @ np.abs(policy.step_head) < 2**31


@pytest.mark.slow
def test_a_processor_without_wide_vectors_gets_the_same_results(tmp_path):
    survey = ["freecell", "survey", "1-3000", "--jobs", "1", "--json"]
    command = [sys.executable, "-c", "from pioche.cli.main import main; main()", *survey]
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    here, there = (
        subprocess.check_output(command, env=os.environ | variables) for variables in ({}, plain)
    )
    assert here == there
