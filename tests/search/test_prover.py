"""The prover and the checker, against each other and against breadth-first search."""

import itertools
import random
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import after, steps_of, task_of
from plain_referee import board_of, distances_to_win, small_state

from pioche import freecell
from pioche.engine.freecell.packed.placed import plain_moves
from pioche.engine.freecell.rules import GAMES, Rules
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array, zeros
from pioche.solvers.freecell.depth_first import DepthFirst
from pioche.solvers.freecell.meter import UNLIMITED
from pioche.solvers.freecell.proving import checker, entries, proofs, search
from pioche.solvers.freecell.proving.entries import CLASSES, EVERY_CLASS
from pioche.solvers.freecell.proving.prover import Prover
from pioche.solvers.freecell.proving.search import EXHAUSTED, RUNNING, WON, Round

ALTERNATING = [name for name, game in GAMES.items() if not game.by_suit]


def some_classes(rng):
    share = rng.random()
    return sum(each for each in CLASSES if rng.random() < share)


def finished(board, tracked=0, patience=0):
    task = task_of(board)
    prover = Prover(task, tracked, patience)
    prover.run(UNLIMITED)
    return task, prover


def first_round(task, tracked, states=UNLIMITED):
    first = Round(task, tracked)
    first.run(states)
    return first.status


def assert_holds(board, task, prover):
    """Its solution wins; or its proof passes the checker, and has no key that digs do not reach."""
    if prover.solution is not None:
        assert board.play(*plain_moves(board, prover.solution)).is_won
        return
    proof = proofs.proof_of(board, task)
    assert proofs.fault_of(board, proof) is None
    if task.meter.states < 400 and (joined := closure(board, prover.round.state.tracked)):
        assert keys_of(proof.rows.reshape(-1, 5).tolist()) <= keys_of(joined)


def keys_of(rows):
    return {(home, cells, bases, first | second) for home, cells, bases, first, second in rows}


def closure(board, tracked):
    """The entries that the checker's digs reach, joined by key; None if one of them is won."""
    game, start = checker.setting(proofs.claim_of(board) | {"tracked": tracked})
    joined, pending = {}, [checker.send_home(game, start)]
    room = checker.Room([], [], {})

    def note(game, room, child):
        pending.append(child)
        return True

    while pending:
        new = pending.pop()
        key = (*new[:3], new.first | new.second, new.second & tracked)
        old = joined.get(key, new._replace(first=0, second=0))
        entry = new._replace(first=old.first | new.first, second=old.second | new.second)
        if entry.home == checker.DECK:
            return None
        if joined.get(key) != entry:
            joined[key] = entry
            with mock.patch.object(checker, "is_allowed", note):
                checker.any_dig_escapes(game, room, entry)
    return {entry[:5] for entry in joined.values()}


@pytest.mark.kernels
@settings(max_examples=200)
@given(st.sampled_from([*GAMES, *ALTERNATING * 3]), st.integers(0, 2**32))
def test_the_search_and_the_lemmas_agree_with_breadth_first_search(game, seed):
    rng = random.Random(seed)
    cells = len(GAMES[game].dealt_cells) or rng.choice([0, 0, 1, 1, 2])
    rules = Rules(game, cells=cells, columns=rng.choice([4, 4, 5]), series="single")
    start = small_state(rng, rules, rng.randint(10, 26))
    distances = distances_to_win(start, rules, 1_000)
    for state in rng.sample(sorted(distances), min(4, len(distances))):
        board, is_lost = board_of(state, rules), distances[state] is None
        assert is_lost == (closure(board, EVERY_CLASS) is not None)
        for tracked in 0, some_classes(rng):
            task, prover = finished(board, tracked)
            assert (prover.solution is None) == is_lost
            assert_holds(board, task, prover)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "rules",
    [
        *(Rules(cells=cells) for cells in range(3)),
        Rules(columns=5),
        Rules(cells=7, columns=4),
        Rules("forecell"),
        Rules("relaxed", cells=1),
        Rules(cells=1, columns=5, ranks=8),
        Rules("bakers", cells=2),
        Rules("relaxed-seahaven", cells=2),
    ],
    ids=repr,
)
def test_whole_deals_agree_with_the_exact_search_and_the_checker(rules):
    rng, compared = random.Random(1), 0
    for number in range(1, 41):
        board = freecell.deal(number, rules)
        exact = freecell.solve(board, method="dfs", max_states=30_000)
        if exact.verdict != "undecided":
            tracked = EVERY_CLASS if rules.by_suit else some_classes(rng) * (number % 2)
            task, prover = finished(board, tracked)
            assert (prover.solution is None) == (exact.verdict == "impossible")
            assert prover.round.state.tracked == tracked  # Every win replayed.
            assert_holds(board, task, prover)
            compared += prover.solution is None
    assert compared


def test_with_every_class_tracked_it_is_the_exact_search():
    task, _ = finished(freecell.deal(11982), EVERY_CLASS)
    assert task.meter.states == freecell.solve(freecell.deal(11982), method="dfs").states == 18_269


def test_a_dig_that_only_moves_a_card_between_twins_is_made():
    assert first_round(task_of(freecell.deal(2540, Rules(cells=2))), 0) == WON


@pytest.mark.parametrize("cells", [0, 1, 2])
def test_a_dealt_pair_under_its_own_twin_makes_no_ring(cells):
    rules = Rules(cells=cells, columns=4)
    rest = "KS QH JS TH 9S 8H", "KH QS JH TS 9H 8D 7D", "KC QD JC TD 9C"
    text = "Foundations: H-6 C-7 D-6 S-7\n: 9D QC JD TC 8S 7H KD 8C\n: " + "\n: ".join(rest)
    board = freecell.Board.parse(text, rules)
    is_lost = freecell.solve(board, method="dfs").verdict == "impossible"
    assert (first_round(task_of(board), 0) == EXHAUSTED) == is_lost
    assert is_lost == (closure(board, 0) is not None)


def test_patience_finds_a_shorter_win():
    board = freecell.deal(2001739544, Rules(cells=0))
    hasty, patient = (plain_moves(board, finished(board, 0, each)[1].solution) for each in (0, 4))
    assert board.play(*patient).is_won and len(patient) < 0.8 * len(hasty)


@pytest.mark.parametrize(("number", "is_lost"), [(3310520257, True), (2608378203, False)])
def test_choices_are_not_mixed_into_a_win_that_no_play_reaches(number, is_lost):
    """With one entry to a key, which had every choice, both deals would have a false win."""
    board = freecell.deal(number, Rules(cells=0))
    task, prover = finished(board)
    assert prover.round.state.tracked == 0 and (prover.solution is None) == is_lost
    assert_holds(board, task, prover)


@pytest.mark.parametrize("number", [1901070496, 2247743496])
def test_a_win_is_traced_through_a_twin_that_goes_home_as_the_other_is_built(number):
    board = freecell.deal(number, Rules(cells=0))
    task, prover = finished(board)
    assert prover.solution is not None and prover.round.state.tracked == 0
    assert_holds(board, task, prover)


@kernel
def add_if_new(nodes: Array[entries.Node], stored: int, choices: int) -> int:
    if entries.is_held(nodes, stored - 1, choices):
        return stored
    entries.add_entry(nodes, stored - 1, stored, choices)
    return stored + 1


@pytest.mark.kernels
@given(st.lists(st.tuples(*[st.sampled_from([0b0001, 0b1000, 0b1001])] * 4), max_size=30))
def test_a_list_of_entries_allows_just_the_positions_that_came(arrivals):
    def positions(by_class):
        return set(itertools.product(*([bit for bit in (1, 8) if bit & c] for c in by_class)))

    nodes, stored, came = zeros(entries.Node, 30), 0, set()
    for by_class in arrivals:
        stored = add_if_new(nodes, stored, sum(c << 4 * rank for rank, c in enumerate(by_class)))
        came |= positions(by_class)
        held = [node.choices for node in nodes[:stored] if not node.is_replaced]
        allowed = [positions([(each >> 4 * rank) & 15 for rank in range(4)]) for each in held]
        assert set().union(*allowed) == came
        assert any(positions(by_class) <= each for each in allowed)
        assert not any(one <= other for one, other in itertools.permutations(allowed, 2))


def test_a_round_that_is_too_wide_tracks_a_class():
    board = freecell.deal(11982)
    prover = Prover(task := task_of(board))
    prover.run(1)
    with mock.patch.object(search, "_search", return_value=search.TOO_WIDE):
        prover.advance(1)
    prover.run(UNLIMITED)
    assert prover.round.state.tracked == max(CLASSES) and prover.solution is None
    assert_holds(board, task, prover)


SLOW, ROUND_STATES = pytest.mark.slow, 30_000


@pytest.mark.parametrize(
    ("variants", "last"),
    [
        ([Rules(cells=cells) for cells in range(6)], 60),
        pytest.param([Rules(cells=cells) for cells in range(6)], 32_000, marks=SLOW),
        pytest.param([Rules("forecell")], 2_000, marks=SLOW),
        pytest.param([Rules(columns=columns) for columns in (4, 5, 6, 7)], 2_000, marks=SLOW),
        pytest.param([Rules(cells=0, columns=columns) for columns in (9, 10)], 2_000, marks=SLOW),
    ],
)
def test_no_round_calls_a_deal_lost_under_the_tightest_rules_that_win_it(variants, last):
    """A win that replays is the witness. With many classes tracked, a few rounds never end."""
    rng, statuses = random.Random(2), Counter()
    for number, rules in itertools.product(range(1, last + 1), variants):
        if rules == variants[0]:
            is_won = False
        if not is_won:
            board = freecell.deal(number, rules)
            is_won = freecell.solve(board, method="fast").verdict == "solved"
            if is_won:
                for tracked in 0, some_classes(rng):
                    statuses[first_round(task_of(board), tracked, ROUND_STATES)] += 1
    print(f"{statuses[WON]:,} rounds won, and {statuses[RUNNING]:,} were cut short.")
    assert not statuses[EXHAUSTED] and statuses[WON] > max(last / 2, 4 * statuses[RUNNING])


@pytest.mark.parametrize("count", [300, pytest.param(100_000, marks=SLOW)])
def test_positions_in_mid_game_agree_with_the_exact_search(count):
    rng, verdicts = random.Random(3), []
    variants = [*(Rules(cells=n) for n in (1, 2, 2, 3, 4)), Rules("forecell"), Rules(columns=6)]
    while len(verdicts) < count:
        task = task_of(freecell.deal(rng.randint(1, 10**9), rng.choice(variants)))
        for _ in range(10):
            for _ in range(rng.randint(1, 6)):
                if steps := steps_of(task.layout, task.root):
                    task.start = task.root = after(task.layout, task.root, rng.choice(steps))
            exact = DepthFirst(task)
            exact.run(5_000)
            if exact.is_over:
                prover = Prover(task, rng.choice([0, some_classes(rng)]))
                prover.run(ROUND_STATES)
                if not prover.is_over:
                    continue
                assert (prover.solution is None) == (exact.solution is None)
                verdicts.append(exact.solution is None)
                if verdicts[-1]:
                    break
    assert 0.1 < np.mean(verdicts) < 0.9
