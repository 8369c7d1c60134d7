"""The plain engine: cards, rules, legal moves and the reasons for illegal ones."""

import itertools
import pickle
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_play import MID_GAME, any_boards, any_rules, ending, random_game

from pioche import freecell
from pioche.engine.freecell.base_board import automatic_moves
from pioche.engine.freecell.notation.drawing import board_text, painted
from pioche.freecell import (
    FOUNDATION,
    Board,
    Card,
    IllegalMoveError,
    Move,
    PiocheError,
    Place,
    Rules,
)

RUN = "KS QH JS TH 9S 8H 7S 6H"
OTHERS = "QS TS 8S / KH JH 9H 7H"


def test_cards_have_names_ranks_and_colours():
    assert Card("10d") == Card("TD") == 37
    assert (Card("TD").rank, Card("TD").is_red, Card("TS").is_red) == (9, True, False)
    assert Card("AC"), "the ace of clubs is not an empty cell"


@pytest.mark.parametrize("card", ["QX", "", 52, -1, 1.5, None])
def test_what_is_not_a_card_is_refused(card):
    with pytest.raises(PiocheError, match="not a card"):
        Card(card)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "klondike"}, "Unknown game"),
        ({"cells": 9}, "from 0 to 8"),
        ({"columns": 3}, "from 4 to 10"),
        ({"series": "any"}, "Unknown series"),
        ({"game": "eight-off", "cells": 3}, "at least 4 cells"),
    ],
)
def test_bad_rules_are_refused(options, cause):
    with pytest.raises(PiocheError, match=cause):
        Rules(**options)


def test_a_board_must_be_one_deck_in_the_shape_of_its_rules():
    board = freecell.deal(1)
    with pytest.raises(PiocheError, match="JD appears more than once"):
        Board(board.columns, ("JD", None, None, None))
    with pytest.raises(PiocheError, match="3 cells and 4 foundations, but the rules have 8, 4"):
        Board(board.columns, (None,) * 3)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("1h", "AD must go home first"),
        ("1a", "cell 1 holds KH"),
        ("12", "KD goes only on a card of the other colour one rank higher, not on 9H"),
        ("41", "column 4 is empty"),
        ("d1", "cell 4 is empty"),
        ("h4", "never comes back"),
        ("94", "there is no column 9"),
        ("1e", "there is no cell 5"),
        ("11", "it is there already"),
        ("14v2", "not a series"),
        ("24v3", "the series has 3 cards and only 2 can move at once"),
        ("2dv2", "a cell takes one card at a time"),
        ("84v9", "not 9 cards in column 8"),
    ],
)
def test_an_illegal_move_says_why(move, reason):
    with pytest.raises(IllegalMoveError, match=reason):
        freecell.read_board(MID_GAME).play(move)


def test_a_move_must_name_the_cards_that_are_there():
    with pytest.raises(IllegalMoveError, match="column 1 ends with 6S"):
        freecell.deal(1).play(Move((Card("JD"),), Place("column", 0), Place("cell", 0)))


@pytest.mark.parametrize(
    ("series", "cells", "longest"),
    [("single", 4, 1), ("cells", 0, 1), ("cells", 2, 3), ("columns", 0, 2), ("columns", 2, 6)],
)
def test_the_longest_series_to_one_of_two_empty_columns(series, cells, longest):
    board = ending(f"{RUN} / {OTHERS} / /", series=series, columns=5, cells=cells)
    assert max(len(move.cards) for move in board.legal_moves()) == longest


def test_only_a_king_fills_an_empty_column_and_empty_columns_help_no_series():
    board = ending("KS QS JS TS / QH / /", "KH KD", game="seahaven", columns=4, series="columns")
    with pytest.raises(IllegalMoveError, match="only a king"):
        board.play("23")
    with pytest.raises(IllegalMoveError, match="only 3 can move"):
        board.play("13v4")
    assert board.play("a3 23 14v4").columns[3] == board.columns[0]


def test_bakers_game_builds_by_suit():
    board = ending("KS / KH / QH", game="bakers")
    assert board.play("32").columns[1] == (Card("KH"), Card("QH"))
    with pytest.raises(IllegalMoveError, match="the same suit"):
        board.play("31")


@settings(max_examples=25)
@given(any_rules(), st.integers(1, 10**6), st.integers(0, 40))
def test_legal_moves_are_exactly_those_that_play_accepts(rules, seed, length):
    board = freecell.deal(seed, rules)
    board = board.play(*random_game(board, length, seed))
    places = [Place("column", n) for n in range(rules.columns)]
    places += [Place("cell", n) for n in range(rules.cells)]
    accepted = set()
    for source, target in itertools.product(places, [FOUNDATION, *places]):
        there = board.cards_at(source)
        for move in (Move(there[start:], source, target) for start in range(len(there))):
            try:
                after = board.play(move)
            except IllegalMoveError:
                continue
            assert Board(after.columns, after.cells, after.foundations, rules) == after
            accepted.add(move)
    assert set(board.legal_moves()) == accepted


@given(any_boards())
def test_str_repr_pickle_and_the_drawing_all_give_the_board_back(board):
    assert Board.parse(str(board), board.rules) == board
    assert eval(repr(board)) == board
    assert pickle.loads(pickle.dumps(board)) == board
    assert Board.parse(board_text(board), board.rules) == board


def test_a_board_draws_itself_as_svg():
    picture = ElementTree.fromstring(freecell.deal(1)._repr_svg_())
    keys = {piece.get("data-key") for piece in picture.iterfind("*[@data-key]")}
    assert keys == {str(Card(number)) for number in range(52)}


def test_red_cards_are_red_on_a_terminal():
    drawn = painted(board_text(freecell.deal(1)), colour=True)
    assert drawn.count("\x1b[31m") == 26
    assert "\x1b[31mJD\x1b[0m" in drawn


@pytest.mark.parametrize(
    ("game", "sent"), [("freecell", ["QS"]), ("bakers", ["QS", "KS"])], ids=["horne", "by suit"]
)
def test_a_card_goes_home_by_itself_only_when_nothing_could_need_it(game, sent):
    board = ending("KS QS / QH KH", game=game)
    assert [str(move.cards[0]) for move in automatic_moves(board)] == sent


def test_the_public_names_are_fixed_and_all_load():
    assert all(getattr(freecell, name) is not None for name in freecell.__all__)
    assert dir(freecell) == sorted(freecell.__all__)
    with pytest.raises(AttributeError):
        freecell.slove  # noqa: B018
