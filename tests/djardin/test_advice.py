"""`advise` and `analyse`."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from djardin_referee import (
    BOOK_HAND,
    BOOK_TABLE,
    LONG_HAND,
    LONG_TABLE,
    SMALL,
    random_positions,
    run,
)

from pioche import djardin
from pioche.djardin import Exchange, PiocheError, Play, Replace, Rules
from pioche.engine.djardin.packed.packing import packer_for
from pioche.engine.djardin.positions import guess_turns
from pioche.engine.djardin.record import record_of
from pioche.engine.errors import Stopped, worded
from pioche.solvers.djardin import advice as advising
from pioche.solvers.djardin.search import wins
from pioche.solvers.djardin.search.chains import LARGEST_FIRST
from scripts import calibration

BOOK = djardin.parse_table(BOOK_TABLE)
GAMES = Path(__file__).parents[1] / "samples" / "djardin-games-1.jsonl"
HAND = "3,5,6,14,19,48,81,90"


def advice(*words, table=BOOK_TABLE):
    result = run("advise", "--table", table, *words, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["moves"]


@pytest.mark.parametrize(("players", "rules"), [(2, Rules(max_turns=4)), (4, SMALL)])
def test_moves_are_legal_different_and_best_first(players, rules):
    for game in random_positions(players, 2, rules):
        moves = djardin.advise(game.view(), drawn=game.drawn, bot="champion:samples=60")
        chances = [move.chance for move in moves]
        assert chances == sorted(chances, reverse=True) and 0 <= chances[-1] <= chances[0] <= 1
        assert len({move.action for move in moves}) == len(moves)
        for action, chance in moves:
            after = game.apply(action) if game.drawn is None else game.cover(action)
            assert (chance == 1) == (after.winner == game.seat)


def test_given_actions_each_get_a_value():
    view = djardin.describe_view(BOOK, [1, 2, 3, 81, 90])
    actions = [Replace(), *view.exchanges()]
    for bot in "expectimax", djardin.built_in("champion:samples=48"):
        chances = dict(djardin.advise(view, actions, bot=bot))
        assert set(chances) == set(actions)
        assert chances[Exchange([81, 90])] > chances[Exchange([1, 2])]
    with pytest.raises(PiocheError, match="40"):
        djardin.advise(view, [Exchange([40])])
    with pytest.raises(PiocheError, match="greedy has no values"):
        djardin.advise(view, bot="greedy")


def test_a_sure_threat_is_seen_and_spoiled():
    """Every unseen card is a 6, so the opponent goes out unless one of the 3s is covered."""
    rules = Rules(deck=[3, 3, 50, 70, 90, *[6] * 12], hand_size=1)
    view = djardin.describe_view(djardin.parse_table("3 3 / 50 70"), [90], rules=rules)
    assert djardin.advise(view, [Exchange([90])])[0].chance == 0
    best = djardin.advise(view)[0]
    assert best.action == Replace() and best.chance > 0


def test_the_last_turn_of_all_is_a_draw():
    view = djardin.describe_view(BOOK, [81, 90], rules=Rules(max_turns=1))
    assert [move.chance for move in djardin.advise(view)] == pytest.approx([0.5] * 4)


def test_a_stopped_search_gives_up():
    (stop := threading.Event()).set()
    with pytest.raises(Stopped):
        djardin.advise(djardin.deal().view(), stop=stop)


def test_the_command_gives_moves_as_in_a_record():
    moves = advice("--hand", HAND, "--opponents", "8,8")
    assert all(len(move) == 2 and 0 < move["chance"] < 1 for move in moves)
    assert {"exchange", "replace"} <= {key for move in moves for key in move}
    assert moves[0]["chance"] < advice("--hand", HAND)[0]["chance"]
    (win,) = advice("--hand", ",".join(map(str, BOOK_HAND)))
    chain = Play([(way["card"], way["at"]) for way in win["play"]])
    assert win["chance"] == 1 and djardin.describe_game(BOOK, [BOOK_HAND, [1]]).apply(chain).over
    best, *_ = advice("--hand", "90", "--drawn", 9)
    assert best["replace"] in ({"card": 9, "at": at} for at in ([0, 0], [1, 1]))


def test_everything_finds_the_win_in_a_large_hand():
    table, cards = djardin.parse_table(LONG_TABLE), ",".join(map(str, LONG_HAND))
    game = djardin.describe_game(table, [LONG_HAND, [3] * 7])
    view, moves = game.view(), djardin.advise(game.view())
    assert moves[0].wins and not moves.cut_short
    for win in (
        moves[0].action,
        advising.compare(view, Exchange([90]))[1][0].action,
        djardin.advise(view, bot="expectimax")[0].action,
        djardin.built_in("champion").act(view, np.random.default_rng(0)),
        Play(djardin.longest_chain(table, LONG_HAND)),
    ):
        assert game.apply(win).winner == 0
    assert advice("--hand", cards, table=LONG_TABLE)[0]["chance"] == 1
    assert "and wins" in run("turn", "--table", LONG_TABLE, "--hand", cards).stdout
    assert game.apply(djardin.built_in("greedy").act(view, np.random.default_rng(0))).winner is None


def test_a_search_that_gives_up_says_so(monkeypatch):
    monkeypatch.setattr(wins, "_attempts", lambda nodes: [(LARGEST_FIRST, 100)])
    words = "--table", LONG_TABLE, "--hand", ",".join(map(str, LONG_HAND))
    for command, text in ("advise", "a win may have been missed"), ("turn", "The search gave up"):
        assert text in run(command, *words).stdout
        assert json.loads(run(command, *words, "--json").stdout)["cut_short"] is True


@pytest.mark.parametrize("players", [2, 3])
def test_told_the_last_turns_advice_is_that_of_the_real_game(players):
    game = djardin.deal(5, players=players)
    told = [("exchange", 8), ("exchange", 2)][: players - 1]
    for _, count in told:
        game = game.apply(Exchange(game.view().hand[:count]))
    view = djardin.describe_view(game.table, game.view().hand, [9] * (players - 1))
    assert djardin.advise(view, last_turns=told) == djardin.advise(game.view())
    assert djardin.advise(view) != djardin.advise(game.view())
    text = ", ".join(f"Exchanged {count}" for _, count in told)
    rows = "{} {} / {} {}".format(*view.table.values())
    moves = advice("--hand", ",".join(map(str, view.hand)), "--last-turns", text, table=rows)
    assert moves[0]["chance"] == djardin.advise(game.view())[0].chance


@pytest.mark.parametrize(
    ("sizes", "told", "turns"),
    [
        ([8, 8], None, []),
        ([5, 8], None, []),
        ([8, 9], None, [("exchange", 0)]),
        ([9, 8], None, [("exchange", 0), ("replace", 1)]),
        ([8, 5], [("play", 1)], [("play", 2), ("replace", 1), ("play", 1)]),
        ([8, 9, 8], [("exchange", 4), None], [("exchange", 4), ("replace", 1)]),
    ],
)
def test_earlier_turns_follow_from_the_sizes_of_the_hands(sizes, told, turns):
    view = djardin.describe_view(BOOK, [1, 2, 3, 4, 5, 6, 7, 8, 9][: sizes[0]], sizes[1:])
    assert guess_turns(view, told) == turns
    table = packer_for(view.rules).observe(view, guessed=turns).tables[0]
    assert np.roll(table.hand_sizes[: len(sizes)], -table.seat).tolist() == sizes


def test_refusals_have_french():
    with pytest.raises(PiocheError) as refusal:
        djardin.describe_view(BOOK, [1], [8, 8, 8, 8])
    french = "le nombre de joueurs doit être un entier de 2 à 4, pas 5"
    assert worded(refusal.value.message, language="fr") == french


def test_the_largest_hand_that_play_reaches():
    hand = [card for card in Rules().deck if card not in (0, 90, 81, 64, 63)]
    moves = advice("--hand", ",".join(map(str, hand)), "--opponents", 1, table="0 90 / 81 64")
    assert all("play" in move for move in moves)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--hand", "17"], "17 appears 2 times"),
        (["--hand", "22"], "the deck has no 22"),
        (["--hand", "5", "--opponents", "two"], "--opponents takes whole numbers"),
        (["--hand", "5", "--opponents", "0"], "the game is over"),
        (["--hand", "5", "--opponents", "8,8,8,8"], "number of players"),
        (["--hand", "5", "--opponents", "200"], "only 101 are unseen"),
        (["--hand", "5", "--drawn", "17"], "cannot have been drawn"),
        (["--hand", "5", "--last-turns", "exchange"], "'exchange' is not a last turn"),
        (["--hand", "5", "--last-turns", "exchange 0"], "cards exchanged must be"),
        (["--hand", "5", "--opponents", "9", "--last-turns", "exchange 9"], "more than 9"),
        (["--hand", "5", "--opponents", "9", "--last-turns", "?,?"], "one last turn, not 2"),
        (["--hand", "90", "--covered", "90"], "90 appears 2 times"),
    ],
    ids=str,
)
def test_an_impossible_table_exits_2(words, message):
    result = run("advise", "--table", BOOK_TABLE, *words)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_a_missed_win_costs_what_it_should_and_hidden_cards_count_for_nothing():
    game = next(
        game
        for game in (djardin.deal(shuffle=shuffle) for shuffle in range(99))
        if len(djardin.longest_chain(game.table, game.hands[0])) == 8
    )
    record = record_of(game.apply(Exchange(game.hands[0])), ["a", "b"])
    (judged,) = djardin.analyse(record)
    assert judged.best.chance == 1 and game.apply(judged.best.action).winner == 0
    assert 0.3 < judged.loss == 1 - judged.chance
    other_hand = game.stock[:8]
    assert djardin.analyse(replace(record, shuffle=None, hands=(game.hands[0], other_hand))) == [
        judged
    ]


def test_the_command_judges_each_turn():
    record = list(djardin.read_records(GAMES))[3]
    turns = json.loads(run("analyse", GAMES, "--game", 4, "--json").stdout)["turns"]
    assert [turn["seat"] for turn in turns] == [turn.seat for turn in record.turns]
    for turn in turns:
        assert turn["best"]["chance"] == pytest.approx(turn["chance"] + turn["loss"])
        assert turn["loss"] >= 0
    assert (turns[-1]["chance"], turns[-1]["loss"]) == (1, 0)
    shown = run("analyse", GAMES, "--game", 4, "--seat", 1).stdout
    assert record.ending() in shown and "(seat 1) gave up" in shown and "(seat 0) gave" not in shown
    for words, message in (["--game", 21], "holds 20 games"), (["--seat", 2], "a seat"):
        assert message in run("analyse", GAMES, *words).stderr


def test_the_calibration_benchmark_counts_every_turn_that_does_not_win():
    record = next(djardin.read_records(GAMES))
    shown = CliRunner().invoke(calibration.main, [str(GAMES), "--games", "1"]).stdout
    assert sum(int(line.split()[1]) for line in shown.splitlines()[1:]) == len(record.turns) - 1
