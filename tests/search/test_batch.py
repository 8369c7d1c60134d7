"""The public batch engine and its environments, against the plain board."""

import copy
import pickle
import random
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import any_rules
from plain_referee import board_of, distances_to_win, settled, small_state, state_of, successors

from pioche.freecell import Batch, Board, IllegalMoveError, PiocheError, Rules, deal, solve
from pioche.rl import FreeCellEnv, FreeCellVectorEnv


def plain_encoding(board):
    facts = [[52, 0, 0] for _ in range(52)]
    for card in filter(None, board.cells):
        facts[card] = [53, 0, 0]
    for column in board.columns:
        for level, card in enumerate(column):
            facts[card] = [column[level - 1] if level else 54, len(column) - 1 - level, level]
    return facts


def plain_move(board, action):
    """The first legal move that fits what the manual says of an action."""
    card, target = divmod(int(action), 5)
    for move in board.legal_moves():
        there = board.cards_at(move.target)[-1:]
        if move.target.kind != "column":
            kind = ["foundation", "cell"].index(move.target.kind)
        elif there:
            kind = 3 if there[0].suit // 2 == move.cards[0].suit // 2 else 4
        else:
            kind = 2
        if (move.cards[0], kind) == (card, target):
            return move


@pytest.mark.kernels
@settings(max_examples=25)
@given(any_rules(), st.sampled_from([13, 13, 7, 3]), st.integers(1, 2**33 - 4))
def test_random_play_agrees_with_the_plain_board(rules, ranks, first):
    rules, rng = Rules(**vars(rules), ranks=ranks), np.random.default_rng(first)
    boards = [deal(number, rules) for number in range(first, first + 2)]
    batch = Batch.deal([first, first + 1], rules)
    for _ in range(25):
        assert list(batch) == boards == list(Batch(boards))
        assert batch.encode().tolist() == list(map(plain_encoding, boards))
        assert batch.is_won.tolist() == [board.is_won for board in boards]
        assert batch.cards_home.tolist() == [sum(board.foundations) for board in boards]
        actions = batch.random_actions(rng)
        for row, board in enumerate(boards):
            legal, moves = np.flatnonzero(batch.legal_mask()[row]), batch.moves(row)
            children = batch[[row] * len(legal)].step(legal)
            assert sorted(map(state_of, children)) == sorted(successors(state_of(board), rules))
            assert list(children) == [board.play(moves[action]) for action in legal]
            assert len(moves) == len(legal) and (actions[row] == -1) == (not moves)
            if moves:
                boards[row] = board.play(plain_move(board, actions[row]))
        if ranks == 13 and actions[0] != -1:
            after = state_of(batch.step(actions, automatic=True)[0])
            assert after == settled(state_of(boards[0]), rules.by_suit)
        batch = batch.step(actions)


@pytest.mark.kernels
@pytest.mark.parametrize("series", ["cells", "single"])
@pytest.mark.parametrize("game", ["freecell", "bakers", "relaxed"])
def test_keys_and_bounds_on_whole_graphs(game, series):
    rng, rules, distances = random.Random(game), Rules(game, cells=1, columns=4, series=series), {}
    while len(distances) < 500:
        distances |= distances_to_win(small_state(rng, rules, 8), rules, 600)
    boards = [board_of(state, rules) for state in distances]
    mirrored = [Board(b.columns[::-1], b.cells, b.foundations, rules) for b in boards]
    batch, keys = Batch(boards), Batch(mirrored).canonical_keys().tolist()
    assert batch.canonical_keys().tolist() == keys and len(set(keys)) == len(boards)
    bounds = batch.lower_bounds()
    assert bounds.tolist() == batch[::-1].lower_bounds().tolist()[::-1]
    gaps = [d - bound for d, bound in zip(distances.values(), bounds, strict=True) if d]
    assert min(gaps) == 0


def test_bounds_are_those_of_the_search_for_a_shortest_solution():
    batch = Batch.deal(range(1, 9), Rules(series="single"))
    proved = [solve(board, method="optimal", max_states=3_000).lower_bound for board in batch]
    assert (batch.lower_bounds() > 60).all() and (batch.lower_bounds() <= proved).all()


def test_random_actions_are_equally_likely():
    batch = Batch.deal([617] * 9000)
    counts = np.bincount(batch.random_actions(np.random.default_rng(0)), minlength=260)
    legal = batch.legal_mask()[0]
    assert not counts[~legal].any() and counts[legal].max() < 1.25 * counts[legal].min()


def test_a_batch_is_immutable_and_can_be_cut_joined_and_pickled():
    batch = Batch.deal(range(1, 5))
    after = batch.step(batch.legal_mask().argmax(axis=1))
    assert batch[-1] == deal(4) != after[-1]
    joined = pickle.loads(pickle.dumps(Batch([batch[:1], after[np.arange(4) > 2], batch[:0]])))
    assert list(joined) == [deal(1), after[3]]
    assert Batch.deal(40000, numbering="pysol")[0] == deal(40000, numbering="pysol")
    assert batch[:0].step([]).encode().shape == (0, 52, 3)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda batch: batch.step([-1, 0]), IllegalMoveError, "Action 0 .* position 1"),
        (lambda batch: batch.step([260, -1]), IllegalMoveError, "Action 260"),
        (lambda batch: batch.step([-2, -1]), IllegalMoveError, "Action -2"),
        (lambda batch: batch.step([1]), PiocheError, "takes 2 whole numbers"),
        (lambda batch: batch.step([1.0, 2.0]), PiocheError, "float64"),
        (lambda batch: batch[2], IndexError, "out of bounds"),
        (lambda batch: Batch.deal([0]), PiocheError, "from 1 to"),
        (lambda batch: Batch.deal([1.5]), PiocheError, "whole numbers"),
        (lambda batch: Batch.deal([1], numbering="mine"), PiocheError, "Unknown numbering"),
        (lambda batch: Batch([deal(1), deal(1, Rules(cells=2))]), PiocheError, "Position 2"),
        (lambda batch: Batch([]), PiocheError, "No positions"),
        (lambda batch: Batch([1, 2]), TypeError, "Batch.deal"),
    ],
)
def test_mistakes_are_refused(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(Batch.deal([1, 2]))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_the_environments_pass_gymnasiums_checks_and_copies_play_alike(clone):
    rules = Rules(ranks=4, cells=1)
    env = gymnasium.make("pioche/FreeCell-v0", rules=rules).unwrapped
    check_env(env)
    check_env(clone(env))
    vector = gymnasium.make_vec("pioche/FreeCell-v0", 8, rules=rules, max_steps=20)
    assert isinstance(vector, FreeCellVectorEnv)
    vector = gymnasium.wrappers.vector.RecordEpisodeStatistics(vector)
    for original in env, vector:
        seen, _ = original.reset(seed=5)
        copied = clone(original)
        for _ in range(80):
            assert seen in original.observation_space
            action = seen["action_mask"].argmax(axis=-1)
            (seen, *outcome, _), (seen_too, *outcome_too, _) = (
                each.step(action) for each in (original, copied)
            )
            np.testing.assert_equal((seen, outcome), (seen_too, outcome_too))
            if original is env and any(outcome[1:]):
                seen, info = env.reset()
                assert copied.reset()[1] == info


def test_the_vector_environment_agrees_with_the_plain_board_through_many_games():
    rules, rng = Rules(ranks=3, cells=0, columns=4), np.random.default_rng(0)
    env = FreeCellVectorEnv(6, rules=rules, max_steps=14)
    seen, info = env.reset(seed=1)
    boards, steps, endings = [deal(n, rules) for n in info["deal"]], [0] * 6, set()
    over = np.zeros(6, bool)
    for _ in range(200):
        actions = (seen["action_mask"] * rng.random((6, 260))).argmax(axis=1)
        actions[rng.random(6) < 0.01] = 259
        seen, rewards, terminated, truncated, info = env.step(actions)
        for row, before in enumerate(boards):
            if over[row]:
                boards[row], steps[row] = deal(info["deal"][row], rules), 0
                assert (rewards[row], terminated[row], truncated[row]) == (0, False, False)
                continue
            move, steps[row] = plain_move(before, actions[row]), steps[row] + 1
            boards[row] = after = before.play(move) if move else before
            assert rewards[row] == (sum(after.foundations) - sum(before.foundations)) / 12
            assert terminated[row] == (not move or not successors(state_of(after), rules))
            assert truncated[row] == (steps[row] == 14 and not terminated[row])
            assert (info["won"][row], info["forfeited"][row]) == (after.is_won, not move)
            endings.add((after.is_won, not move, truncated[row], terminated[row]))
        assert seen["observation"].tolist() == list(map(plain_encoding, boards))
        over = terminated | truncated
    assert len(endings) == 5  # Under way, won, forfeited, cut short and stuck.


def test_a_chosen_deal_and_steps_out_of_turn():
    env = FreeCellEnv(render_mode="ansi")
    with pytest.raises(IllegalMoveError, match="reset"):
        env.step(0)
    assert env.reset(options={"deal": 617})[1] == {"deal": 617}
    assert env.board == deal(617) and env.render() == str(deal(617))
    assert env.step(0)[1:] == (0.0, True, False, {"won": False, "forfeited": True})
    with pytest.raises(IllegalMoveError, match="reset"):
        env.step(0)


def test_the_example_learns():
    example = Path(__file__).parents[2] / "examples" / "learn_freecell.py"
    lines = subprocess.check_output([sys.executable, example], text=True).splitlines()
    first, *_, last = (int(line.split()[-1].rstrip("%.")) for line in lines)
    assert first < 10 and last > 40
