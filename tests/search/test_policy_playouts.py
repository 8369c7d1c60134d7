"""The playouts that `fast` begins with."""

import os
import random
import subprocess
import sys

import numpy as np
import plain_playout
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import any_rules
from plain_referee import board_of, small_state, state_of

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import numbered_openings, opening_of
from pioche.engine.freecell.packed.position import new_layout
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.kernel import kernel
from pioche.solvers.freecell.guided.network import aligned_record, load_policy
from pioche.solvers.freecell.guided.playout import FULL_NOISE, PLAYOUT, open_playouts, play_out
from pioche.solvers.freecell.methods import schedule_for
from pioche.solvers.freecell.result import SOLVED, Budget
from pioche.solvers.freecell.solver import Solver, check_solution
from scripts.training.policy import practise

ROOMY = [
    Rules(),
    Rules(series="single"),
    Rules(series="columns", cells=8, columns=10),
    Rules(cells=5, columns=7),
    Rules(cells=2, columns=10),
    Rules("relaxed"),
    Rules(ranks=7),
]


@kernel
def _played(playout, layout, policy, opening, seed, most_steps):
    open_playouts(playout, layout, opening, seed)
    return play_out(playout, layout, policy, most_steps)


def played(rules, opening, policy, noise=0, seed=0, most_steps=100):
    playout = aligned_record(PLAYOUT)
    playout["noise"] = noise
    is_won = _played(playout, new_layout(rules), policy, opening, seed, most_steps)
    return playout["steps"][: playout["count"]].tolist(), playout["cost"], is_won


@pytest.mark.kernels
@settings(max_examples=60)
@given(
    any_rules().filter(lambda rules: not rules.by_suit),
    st.integers(0, 2**32),
    st.sampled_from([20, 40, 52]),
    st.sampled_from([5, 100]),
)
def test_a_playout_takes_the_steps_of_the_plain_one(rules, seed, cards, most_steps):
    state = small_state(random.Random(seed), rules, cards) if cards < 52 else None
    board, policy = board_of(state, rules) if state else deal(seed + 1, rules), load_policy()
    expected = plain_playout.play_out(state_of(board), rules, policy, most_steps)
    assert played(rules, opening_of(board), policy, most_steps=most_steps) == expected


def test_full_noise_draws_steps_by_their_odds():
    board, policy = deal(3), load_policy()
    view = plain_playout.View(plain_playout.settled(state_of(board), False), Rules(), set(), ())
    odds = {c + 64 * t: np.exp(view.score(policy, c, t) / 2**17) for c, t in view.steps()}
    opening = opening_of(board)
    drawn = [played(Rules(), opening, policy, FULL_NOISE, seed, 1)[0][0] for seed in range(2000)]
    assert len(set(drawn)) > 2
    for step, chance in odds.items():
        assert drawn.count(step) / 2000 == pytest.approx(chance / sum(odds.values()), abs=0.04)


@pytest.mark.parametrize("rules", ROOMY, ids=str)
def test_most_deals_are_won_at_once_by_steps_that_replay(rules):
    assert schedule_for(rules).playouts[0] == 0
    wins = 0
    for opening in numbered_openings(rules, np.arange(1, 31)):
        steps, _, is_won = played(rules, opening, load_policy())
        if is_won:
            wins += 1
            check_solution(rules, opening, np.array(steps, np.uint16))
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
    for policy in practise(1, seed=1), practise(150, seed=1):
        wins.append(sum(played(Rules(), opening, policy)[2] for opening in openings))
    assert wins[0] < 20 and wins[1] > 40


def test_no_sum_of_the_shipped_policy_can_overflow():
    policy = load_policy()
    tables = np.split(np.abs(policy["rows"].astype(int)), list(plain_playout.STARTS.values())[1:])
    most = sum(table.max(axis=0) for table in tables) + np.abs(policy["bias"])
    assert most.max() < 2**15 and most @ np.abs(policy["step_head"]) < 2**31


@pytest.mark.slow
def test_a_processor_without_wide_vectors_gets_the_same_results(tmp_path):
    survey = ["freecell", "survey", "1-3000", "--jobs", "1", "--json"]
    command = [sys.executable, "-c", "from pioche.cli.main import main; main()", *survey]
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    here, there = (
        subprocess.check_output(command, env=os.environ | variables) for variables in ({}, plain)
    )
    assert here == there
