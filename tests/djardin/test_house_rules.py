"""Each house rule by itself. The engines are compared under all of them in test_packed_game."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import djardin_referee as referee
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche import djardin
from pioche.djardin import Exchange, IllegalMoveError, PiocheError, Play, Replace, Rules
from pioche.engine.djardin.notation import deck_text, parse_deck
from pioche.engine.djardin.record import parse_record, record_document, record_of

SAMPLE = Path(__file__).parents[1] / "samples/djardin-games-2.jsonl"
EXAMPLES = Path(__file__).parents[2] / "examples"
OPTIONS = [
    "--extra-draw",
    "2",
    "--max-exchange",
    "3",
    "--no-replace",
    "--no-cover",
    "--operations",
    "+−x",
]
HOUSE = Rules(extra_draw=2, max_exchange=3, no_replace=True, no_cover=True, operations="+-*")


def book_game(**house):
    table = djardin.parse_table(referee.BOOK_TABLE, rules=Rules(**house))
    return djardin.describe_game(table, [referee.BOOK_HAND, [81]])


@pytest.mark.parametrize("extra", range(4))
def test_an_exchange_draws_its_extra_cards(extra):
    game = book_game(extra_draw=extra).apply(Exchange([5, 14]))
    assert (len(game.turns[0].drew), len(game.hands[0])) == (2 + extra, 7 + extra)


@pytest.mark.parametrize(
    ("house", "action", "message"),
    [
        ({"max_exchange": 2}, Exchange([5, 14, 19]), "at most 2 cards"),
        ({"no_replace": True}, Replace(), "do not allow replacing"),
        ({"no_cover": True}, Play([(40, (0, 2)), (50, (0, 0))]), "covers no pile"),
        ({"operations": "+-/"}, Play([(40, (0, 2))]), "4 and 10 do not give 40"),
    ],
)
def test_a_house_rule_forbids_what_the_rule_book_allows(house, action, message):
    book_game().apply(action)
    with pytest.raises(IllegalMoveError, match=message):
        book_game(**house).apply(action)


def test_a_seat_passes_once_an_exchange_would_lack_its_extra_cards():
    rules = Rules(deck=[1] * 4 + [50, 60, 70], hand_size=1, extra_draw=2)
    table = djardin.parse_table("1 1 / 1 1")
    game = djardin.describe_game(table, [[50], [60]], rules=rules)
    assert list(game.view().actions()) == [Replace()]
    with pytest.raises(IllegalMoveError, match="2 extra cards"):
        game.apply(Exchange([50]))
    game = djardin.deal(3, rules=replace(rules, deck=range(50, 57), no_replace=True))
    assert game.over and [turn.kind for turn in game.turns] == ["pass", "pass"]


@pytest.mark.parametrize(
    "wrong",
    [{"extra_draw": 4}, {"max_exchange": 0}, {"operations": ""}, {"operations": "+%"},
     {"operations": 1}, {"no_cover": "no"}],
)  # fmt: skip
def test_a_bad_rule_is_refused(wrong):
    with pytest.raises(PiocheError, match="must be"):
        Rules(**wrong)


def test_signs_are_read_as_people_type_them():
    assert Rules(operations="÷ × − +") == Rules(operations=":x,-+") == Rules()


@settings(max_examples=25)
@given(referee.house_rules, st.integers(2, 3))
def test_actions_records_advice_and_playouts_follow_the_rules(house, players):
    rules, rng = replace(referee.SMALL, max_turns=8, **house), np.random.default_rng(0)
    for game in referee.random_positions(players, 1, rules):
        view, drawn = game.view(), game.drawn
        make = game.apply if drawn is None else game.cover
        if drawn is None:
            assert view.placements() == referee.placements(
                dict(view.table), view.hand, rules.table_size, rules.operations, rules.no_cover
            )
            for action in view.actions():
                make(action)
            record = record_of(game, ["bot"] * players)
            read = parse_record(json.loads(json.dumps(record_document(record))))
            assert read == record and read.positions()[-1].hands == game.hands
        for move in djardin.advise(view, drawn=drawn, bot="champion:samples=8"):
            make(move.action)
        assert djardin.sample_game(view, rng, drawn).view() == view
        found = djardin.playouts(view, "patient", count=3, drawn=drawn)
        assert sum(found.scores) == pytest.approx(1)


@pytest.mark.parametrize("extra", range(4))
@pytest.mark.parametrize("size", [1, 5, 8, 9, 12])
def test_advice_guesses_the_turns_that_led_to_any_hand(extra, size):
    table = djardin.parse_table("4 10 6 / 17 2 .", rules=replace(HOUSE, extra_draw=extra))
    view = djardin.describe_view(table, [3, 5, 48, 81, 90], [size])
    if size > 8 and not extra:
        with pytest.raises(PiocheError, match="no hand can have held"):
            djardin.advise(view)
    else:
        moves = djardin.advise(view, bot="champion:samples=8")
        assert {move.action for move in moves} <= set(view.exchanges()) | set(view.plays())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_commands_take_house_rules_and_records_hold_them(tmp_path):
    file = tmp_path / "games.jsonl"
    bots = f"{EXAMPLES}/mybot.py:MyBot", f'exec=node "{EXAMPLES}/bot.mjs"'
    referee.run("match", *bots, "--games", 4, "--record", file, *OPTIONS)
    games = list(djardin.read_records(file))
    assert [(game.rules, game.forfeit) for game in games] == [(HOUSE, None)] * 4
    assert "Replacing is not allowed." in referee.run("replay", file).output
    assert "Le remplacement est interdit." in djardin.game_page(games[0])
    turn = "turn", "--table", referee.BOOK_TABLE, "--hand", "40,50"
    assert "wins" in referee.run(*turn).output
    assert "No card" in referee.run(*turn, "--operations", "+-").output
    played = referee.run("play", "greedy", "--record", file, *OPTIONS, stdin="replace\n").output
    assert "exchange and up to 3 or ?" in played and "do not allow replacing" in played


def test_the_sample_of_format_2_is_written_as_it_was_read():
    lines = SAMPLE.read_text().splitlines()
    games = list(djardin.read_records(SAMPLE))
    assert [json.dumps(record_document(game)) for game in games] == lines
    assert {game.rules for game in games} == {HOUSE}


@given(st.lists(st.integers(0, 30) | st.just(9999), max_size=60))
def test_a_deck_is_read_as_it_is_written(cards):
    assert sorted(parse_deck(deck_text(cards))) == sorted(cards)


@pytest.mark.parametrize("text", ["9-1", "1.5", "ten", "-3", "10000", "4×0", "0-9999×9999"])
def test_a_mistyped_deck_is_refused(text):
    with pytest.raises(PiocheError, match="deck"):
        parse_deck(text)
