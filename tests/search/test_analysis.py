"""`analyse`, `rate` and deals picked by difficulty."""

import json
import random
from statistics import median
from threading import Event

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import any_rules, packed
from plain_referee import board_of, distances_to_win, small_state, state_of, successors

from pioche.cli.main import main
from pioche.engine.errors import Stopped
from pioche.freecell import Board, PiocheError, Rules, analyse, deal, pick_deal, rate, solve
from pioche.solvers.freecell import analysis, difficulty
from pioche.solvers.freecell.difficulty import games_won
from pioche.solvers.freecell.result import Budget


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["freecell", *map(str, arguments)], input=stdin)


@pytest.mark.kernels
@settings(max_examples=60)
@given(any_rules(), st.integers(0, 2**32))
def test_labels_and_the_model_player_agree_with_breadth_first_search(rules, seed):
    rules = Rules(rules.game, cells=min(rules.cells, 1) if not rules.kings_only else 4, columns=4)
    start = small_state(random.Random(seed), rules, 8 + seed % 9)
    distances, board = distances_to_win(start, rules, 500), board_of(start, rules)
    found = analyse(board)
    children = [state_of(board.play(move)) for move in found.moves]
    assert sorted(children) == sorted(successors(start, rules))
    if distances:
        expected = ["impossible" if distances[s] is None else "solved" for s in [start, *children]]
        assert [found.verdict, *found.moves.values()] == expected
    if found.verdict == "impossible":
        assert games_won(*packed(board)[::2], range(20)) == 0


def test_labels_agree_with_solving_each_child_alone():
    board, seen = deal(617), set()
    for move in solve(board).moves[:8]:
        for option, verdict in analyse(board).moves.items():
            assert verdict == solve(board.play(option), method="fast").verdict
            seen.add(verdict)
        board = board.play(move)
    assert seen == {"solved", "impossible"}


def test_the_command_marks_moves_and_exits_with_the_verdict():
    shown = run("analyse", 617, "-", stdin="1a")
    assert shown.exit_code == 0 and "\nwins " in shown.stdout and "\nloses " in shown.stdout
    lost = run("analyse", 11982, "--json")
    document = json.loads(lost.stdout)
    assert (lost.exit_code, document["verdict"]) == (1, "impossible")
    assert document["moves"][0] == {
        "cards": ["KC"],
        "from": "column 1",
        "to": "cell 1",
        "verdict": "impossible",
    }
    cut = run("analyse", 617, "--max-states", 5, "--json")
    assert cut.exit_code == 3
    assert {move["verdict"] for move in json.loads(cut.stdout)["moves"]} == {"undecided"}


def test_labels_are_exported_along_a_solution(tmp_path):
    assert run("analyse", 5, "--ranks", 5, "--jsonl", tmp_path / "labels").exit_code == 0
    lines = [json.loads(line) for line in (tmp_path / "labels").read_text().splitlines()]
    board = deal(5, Rules(ranks=5))
    for line, move in zip(lines, solve(board).moves, strict=True):
        assert line["board"] == str(board)
        assert line["played"] | {"verdict": "solved"} in line["moves"]
        board = board.play(move)


def test_deals_that_people_call_hard_are_rated_hard():
    # Two famous ones, and the first of the "extra hard" at austega.com/en/freecell.html.
    assert {rate(deal(number)).level for number in (617, 1941, 454, 718, 6182)} == {"hard"}
    assert 15 < median(rate(deal(number)).difficulty for number in range(101, 110)) < 70


def test_a_rating_does_not_depend_on_the_order_of_the_columns():
    board = deal(7, Rules(ranks=9, cells=1))
    assert rate(board) == rate(Board(board.columns[::-1], board.cells, rules=board.rules))
    assert rate(board).difficulty > rate(deal(7, Rules(ranks=9))).difficulty


def test_the_command_says_that_it_is_a_model_and_when_a_deal_is_lost():
    assert "model's rating" in run("rate", 617).stdout
    lost = run("rate", 11982, "--json")
    expected = {"deal": 11982, "difficulty": 100, "level": "hard", "verdict": "impossible"}
    assert (lost.exit_code, json.loads(lost.stdout)) == (1, expected)


@pytest.mark.parametrize("level", ["easy", "medium", "hard"])
def test_a_picked_deal_has_its_level_and_can_be_won(level):
    picked = json.loads(
        run("deal", "--difficulty", level, "--seed=4", "--cells=3", "--json").stdout
    )
    assert picked["deal"] == pick_deal(level, Rules(cells=3), seed=4)
    rating = rate(deal(picked["deal"], Rules(cells=3)))
    assert (rating.level, rating.verdict) == (level, "solved")


def test_picking_refuses_what_it_cannot_do():
    with pytest.raises(PiocheError, match="None of 2000 random deals has that difficulty"):
        pick_deal("hard", Rules(ranks=1))
    for arguments in [], [617, "--difficulty", "easy"], [617, "--seed", 1]:
        assert run("deal", *arguments).exit_code == 2


@pytest.mark.parametrize("work", [analysis.analyse, difficulty.rate])
def test_another_thread_can_stop_the_work(work):
    stop = Event()
    stop.set()
    with pytest.raises(Stopped):
        work(deal(1), Budget(), stop)
