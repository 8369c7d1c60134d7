"""Relaxed games and short decks, against breadth-first search and fc-solve."""

import json
import random
import shutil
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from plain_referee import distances_to_win, state_of

from pioche.cli.main import main
from pioche.engine.freecell.rules import GAMES, SERIES
from pioche.freecell import Board, IllegalMoveError, PiocheError, Rules, deal, solve, verify
from pioche.solvers.freecell.registry import METHODS
from pioche.solvers.freecell.result import VERDICTS
from pioche.solvers.freecell.solver import Solver
from scripts.relaxed import compare


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["freecell", *map(str, arguments)], input=stdin)


def test_a_relaxed_series_cannot_be_moved_card_by_card():
    text = ": AC 4S 2D 3S 2H\n: AD 3D 3C 4H\n: AH 2C 2S 4C\n: AS 3H 4D"
    strict, relaxed = (
        Board.parse(text, Rules(game, cells=0, columns=4, ranks=4))
        for game in ("freecell", "relaxed")
    )
    assert str(relaxed.play("12").columns[1][-1]) == "2H"
    with pytest.raises(IllegalMoveError, match="only 1 can move"):
        strict.play("12")


@pytest.mark.kernels
@pytest.mark.parametrize("method", ["fast", "dfs"])
def test_relaxing_wins_deals_that_are_lost_otherwise(method):
    deals = np.arange(1, 61)
    strict, relaxed = (
        Solver(Rules(game, cells=0, columns=6, ranks=6), method).decide(deals)["verdict"]
        for game in ("freecell", "relaxed")
    )
    changes = {(VERDICTS[a], VERDICTS[b]) for a, b in zip(strict, relaxed, strict=True) if a != b}
    assert changes == {("impossible", "solved")}


def test_a_relaxed_game_has_no_series_limit_whichever_is_asked_for():
    assert {Rules("relaxed", series=series) for series in SERIES} == {Rules("relaxed")}
    assert Rules(**vars(Rules("relaxed"))).series == "unlimited"
    with pytest.raises(PiocheError, match="Unknown series limit"):
        Rules(series="unlimited")
    assert "--series has no effect" in run("deal", 1, "--game=relaxed", "--series=single").stderr


@pytest.mark.kernels
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("count", "most_states"), [(25, 1_000), pytest.param(300, 20_000, marks=pytest.mark.slow)]
)
def test_on_short_decks_every_method_agrees_with_breadth_first_search(game, count, most_states):
    rng, dealt = random.Random(game), len(GAMES[game].dealt_cells)
    verdicts = Counter()
    for _ in range(count):
        rules = Rules(
            game,
            cells=dealt + rng.choice([0, 0, 1] if dealt < 4 else [0]),
            columns=rng.choice([4, 4, 5]),
            series=rng.choice(SERIES),
            ranks=rng.randint(1, 3) if rng.random() < 0.6 else rng.randint(4, 13),
        )
        number = rng.randint(1, 10**6)
        board = deal(number, rules)
        if not (distances := distances_to_win(state_of(board), rules, most_states)):
            continue
        distance = distances[state_of(board)]
        verdicts[distance is None] += 1
        for method in METHODS:
            result = solve(board, method=method)
            assert result.verdict == ("impossible" if distance is None else "solved"), board
            [row] = Solver(rules, method).decide(np.array([number]))
            assert (VERDICTS[row["verdict"]], row["moves"]) == (result.verdict, len(result.moves))
            assert verify(board, result.moves).wins == (distance is not None)
            if method == "optimal" and distance is not None:
                assert len(result.moves) == result.lower_bound == distance
    assert verdicts[True] and verdicts[False]


@pytest.mark.parametrize("ranks", [1, 2, 5, 12])
@pytest.mark.parametrize("game", ["freecell", "eight-off", "relaxed-seahaven"])
def test_a_short_deal_is_printed_read_solved_and_verified(game, ranks):
    flags = "--game", game, "--ranks", ranks
    board = deal(3, Rules(game, ranks=ranks))
    cards = [*(card for column in board.columns for card in column), *filter(None, board.cells)]
    assert sorted(cards) == list(range(4 * ranks))
    assert eval(repr(board)) == board
    solved = run("solve", "-", "--json", *flags, stdin=run("deal", 3, *flags).stdout)
    assert json.loads(solved.stdout)["board"] == str(board)
    assert run("verify", 3, "-", *flags, stdin=solved.stdout).exit_code == 0


def test_the_highest_rank_of_a_short_deck_fills_an_empty_column():
    rules = Rules("seahaven", columns=4, ranks=3)
    board = Board.parse("Foundations: C-3 D-3 H-0 S-0\n: AH 3H\n: AS 2S\n: 2H 3S\n:", rules)
    assert board.play("14").columns[3] == board.columns[0][1:]
    with pytest.raises(IllegalMoveError, match="only a 3 may fill an empty column"):
        board.play("24")


def test_a_board_and_its_ranks_must_match():
    full, short = (str(deal(1, Rules(ranks=ranks))) for ranks in (13, 5))
    for board, flags, words in (full, ["--ranks", 5], "5 ranks"), (short, [], "--ranks 5"):
        refused = run("solve", "-", *flags, stdin=board)
        assert refused.exit_code == 2 and words in refused.stderr
    for ranks in 0, 14, 2.5:
        with pytest.raises(PiocheError, match="must be from 1 to 13"):
            Rules(ranks=ranks)


@pytest.mark.skipif(not shutil.which("fc-solve"), reason="needs fc-solve")
@pytest.mark.parametrize(
    "rules",
    [Rules("relaxed", cells=0), Rules("relaxed", cells=1), Rules("relaxed-seahaven", cells=2)],
    ids=repr,
)
def test_relaxed_verdicts_agree_with_fc_solve(rules):
    pairs = compare(rules, range(1, 61), 20_000)
    assert not pairs["solved", "impossible"] + pairs["impossible", "solved"]
    assert pairs["solved", "solved"] + pairs["impossible", "impossible"] > 40
