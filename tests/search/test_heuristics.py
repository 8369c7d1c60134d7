"""Searches by a heuristic of the user's own."""

import json
import random
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import any_rules
from plain_referee import board_of, distances_to_win, settled, small_state, state_of, successors

from pioche.cli.main import main
from pioche.freecell import Board, PiocheError, Rules, deal, solve, survey

EXAMPLE = Path(__file__).parents[2] / "examples" / "heuristic.py"
estimate = runpy.run_path(EXAMPLE)["estimate"]
plain = estimate.py_func


def run(*arguments):
    return CliRunner().invoke(main, ["freecell", *map(str, arguments)])


def as_board(rules, columns, cells, foundations):
    held = [None if card < 0 else card for card in cells]
    return Board([column[column >= 0] for column in columns], held, foundations, rules)


@pytest.mark.kernels
@settings(max_examples=40)
@given(any_rules(), st.integers(0, 2**32), st.sampled_from([None, 10**6]))
def test_any_heuristic_wins_what_can_be_won_and_never_proves(rules, seed, beam):
    rng = random.Random(seed)
    rules = Rules(rules.game, cells=4 if rules.kings_only else seed % 2, columns=4, ranks=13)
    start = small_state(rng, rules, 8 + seed % 9)
    if distances := distances_to_win(start, rules, 500):
        result = solve(board_of(start, rules), heuristic=lambda *_: rng.random(), beam=beam)
        assert result.verdict == ("undecided" if distances[start] is None else "solved")
        assert result.limit is None


@pytest.mark.kernels
@pytest.mark.parametrize("rules", [Rules(cells=2), Rules("relaxed-seahaven", ranks=9)], ids=repr)
def test_best_first_scores_each_position_once_and_expands_the_lowest(rules):
    rng, scores = random.Random(1), {}

    def noting(*arrays):
        state = state_of(as_board(rules, *arrays))
        assert state not in scores
        return scores.setdefault(state, rng.random())

    solve(deal(5, rules), heuristic=noting, max_states=25)
    seen = {settled(state_of(deal(5, rules)), rules.by_suit)}
    waiting = set(seen)
    for _ in range(25):
        waiting.remove(best := min(waiting, key=scores.get))
        children = {settled(child, rules.by_suit) for child in successors(best, rules)}
        waiting |= children - seen
        seen |= children
    assert seen == set(scores)


@pytest.mark.parametrize("beam", [None, 8])
def test_plain_and_jitted_heuristics_search_alike(beam):
    board = deal(3, Rules(ranks=8))
    quick, slow = (solve(board, heuristic=h, beam=beam) for h in (estimate, plain))
    assert (quick.moves, quick.states) == (slow.moves, slow.states)
    assert board.play(*slow.moves).is_won
    assert beam is None or slow.states <= beam * len(slow.moves)


def test_limits_hold_and_a_lost_deal_stays_undecided():
    assert solve(deal(617), heuristic=estimate, max_states=9).states == 9
    lost = run("solve", 1, "--cells", 0, "--heuristic", f"{__name__}:plain")
    assert lost.exit_code == 3 and "proves nothing" in lost.stdout
    vast = deal(982, Rules(cells=2))
    assert solve(vast, heuristic=estimate).states == 100_000
    assert solve(vast, heuristic=estimate, max_seconds=600, max_memory=2**25).limit == "memory"


def test_a_survey_sets_it_beside_ours(tmp_path):
    found = survey("1-20,11982", heuristic=estimate, max_states=500, rows=True, jobs=2)
    assert found.baseline == survey("1-20,11982", max_states=500)
    assert found.impossible == 0 < found.solved < found.baseline.solved
    alone = [solve(deal(n), heuristic=estimate, max_states=500) for n in found.rows["deal"]]
    assert found.rows["moves"] == [len(result.moves) or None for result in alone]
    assert found.rows["states"] == [result.states for result in alone]
    pairs = [
        p for p in zip(found.rows["moves"], found.rows["baseline_moves"], strict=True) if all(p)
    ]
    assert found.both_solved == len(pairs)
    assert found.both_moves == tuple(sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    with pytest.raises(PiocheError, match="takes no `store`"):
        survey(1, heuristic=estimate, store=tmp_path / "store")


def test_the_command_prints_both_sides(tmp_path):
    flags = "--heuristic", f"{__name__}:estimate", "--beam", 20, "--ranks", 6
    assert "your heuristic  --method fast" in run("survey", "1-9", *flags).stdout
    document = json.loads(run("survey", "1-9", *flags, "--json", "--jsonl", tmp_path / "f").stdout)
    assert (document["solved"], document["baseline"]["method"]) == (9, "fast")
    assert "deal" in document["baseline"]["hardest"][0]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def h(c, f, home):\n    return [][0]", ("line 2, in h", "IndexError", "Freecells:")),
        ("def h(c, f, home):\n    open('/')", ("line 2, in h", "IsADirectoryError")),
        ("import numba\n@numba.njit\ndef h(c, f, home):\n    return 1 / home[0]", ("ZeroDiv",)),
        ("import numba\n@numba.njit\ndef h(c, f, home):\n    raise KeyError('k')", ("line 4",)),
        ("import numba\n@numba.njit\ndef h(c, f, home):\n    return c.nope", ("line 4", "nope")),
        ("def h(board):\n    return 0", ("takes 1 positional argument but 3",)),
        ("def h(c, f, home):\n    return float('nan')", ("not NaN",)),
        ("def h(c, f, home):\n    pass", ("NoneType",)),
        ("\n1 / 0", ("line 2, in <module>", "ZeroDivisionError")),
        ("h = 3", ("no function h",)),
    ],
)
def test_a_heuristic_that_fails_shows_its_traceback(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    result = run("survey", "1-3", "--heuristic", f"{tmp_path / 'mine.py'}:h")
    assert result.exit_code == 2 and all(word in result.stderr for word in words), result.stderr


def test_a_beam_needs_a_heuristic():
    assert "--beam needs a --heuristic" in run("solve", 1, "--beam", 5).stderr
