"""From sightings to a position and its doubts, with no network."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pioche import freecell
from pioche.freecell import Card, PiocheError, Rules
from pioche.solvers.freecell.picture.matching import cheapest_assignment, extra_costs
from pioche.solvers.freecell.picture.reading import read_sightings
from tests.picture.painting import MID_GAME, PITCH, laid, sighting


def read(cards, rules=MID_GAME.rules, more=(), **twins):
    seen = [sighting(*each, also=twins.get(f"_{each[0]}")) for each in cards]
    return read_sightings([*seen, *more], rules, (rules.columns + 1) * PITCH)


def questions(reading):
    return sorted(doubt.question for doubt in reading.doubts)


def played(rules, seed):
    """A position after random moves, and every move home that it meets."""
    rng, board = random.Random(seed), freecell.deal(seed, rules)
    for _ in range(rng.randrange(12)):
        moves = board.legal_moves()
        if moves := [move for move in moves if move.target == freecell.FOUNDATION] or moves:
            board = board.play(rng.choice(moves))
    return board


@given(st.integers(1, 6), st.integers(0, 1000))
def test_assignments_and_their_extra_costs_are_those_of_trying_all(size, seed):
    costs = np.random.default_rng(seed).integers(0, 9, (size, size)).astype(float)
    totals = {way: costs[range(size), way].sum() for way in itertools.permutations(range(size))}
    chosen = cheapest_assignment(costs)
    assert totals[tuple(chosen)] == (least := min(totals.values()))
    for (row, column), extra in np.ndenumerate(extra_costs(costs, chosen)):
        assert extra == min(total for way, total in totals.items() if way[row] == column) - least


@pytest.mark.parametrize(
    ("game", "layout"),
    [
        ("freecell", "usual"),
        ("forecell", "mirrored"),
        ("bakers", "cells below"),
        ("seahaven", "cells in the middle"),
        ("eight-off", "cells below"),
        ("eight-off", "foundations beside"),
    ],
)
def test_a_position_is_read_right_or_only_an_ace_is_asked_about(game, layout):
    boards = [played(Rules(game), seed) for seed in range(1, 9)]
    readings = [read(laid(board, layout), board.rules) for board in boards]
    for board, reading in zip(boards, readings, strict=True):
        assert reading.columns == board.columns
        assert all(doubt.card.rank == 0 for doubt in reading.doubts)
        if not reading.doubts:
            assert reading.foundations == board.foundations
            assert list(filter(None, reading.cells)) == list(filter(None, board.cells))
            assert reading.cells == board.cells or layout == "cells below"
    assert sum(not reading.doubts for reading in readings) >= 4


def test_a_card_whose_suit_is_hidden_is_told_by_elimination():
    # The 4 of spades is home, under the 5.
    reading = read(laid(MID_GAME), _7D=Card("7H"), _4C=Card("4S"))
    assert (reading.board(), reading.doubts) == (MID_GAME, [])


def test_twins_that_cannot_be_told_apart_are_both_named():
    reading = read(laid(MID_GAME), _7D=Card("7H"), _7H=Card("7D"))
    assert questions(reading) in (
        ["7D (column 1) may be 7H.", "7H (column 5) may be 7D."],
        ["7D (column 5) may be 7H.", "7H (column 1) may be 7D."],
    )


def test_a_foundation_whose_suit_is_hidden_is_told_by_what_is_in_play():
    reading = read(laid(MID_GAME), _5S=Card("5C"), _5C=Card("5S"))
    assert (reading.board(), reading.doubts) == (MID_GAME, [])


@pytest.mark.parametrize("lost", laid(MID_GAME)[:18], ids=lambda each: str(each[0]))
def test_no_card_can_be_lost_in_silence(lost):
    try:
        reading = read([each for each in laid(MID_GAME) if each != lost])
    except PiocheError as error:
        assert "cut off" in str(error)
    else:
        assert f"{lost[0]} is not in sight: it may be cut off or covered." in questions(reading)
        with pytest.raises(PiocheError, match="missing"):
            freecell.Board.parse(str(reading))


def test_a_card_in_a_cell_does_not_pass_for_the_foundation_that_was_missed():
    cards = [each for each in laid(MID_GAME) if str(each[0]) not in ("6S", "5S")]
    reading = read([*cards, (Card("6S"), 0.7 * PITCH, 40)])
    assert "6S may be on its foundation or in a cell." in questions(reading)


def test_a_faint_mark_is_no_card_but_a_clear_one_too_many_is_named():
    assert read(laid(MID_GAME), more=[sighting(Card("AD"), 6.3 * PITCH, 40, odds=1)]).doubts == []
    reading = read(laid(MID_GAME), more=[sighting(Card("2H"), 4 * PITCH, 200, odds=5)])
    assert questions(reading) == ["A card like 2H (column 4) is one too many, and was left out."]


@pytest.mark.parametrize("empty", [0, 7])
@pytest.mark.parametrize("shift", [-300, 0, 300])
def test_an_empty_column_at_either_end_stays_there_or_is_asked_about(empty, shift):
    columns = [column for column in MID_GAME.columns if column]
    columns.insert(empty, ())
    board = freecell.Board(tuple(columns), MID_GAME.cells, MID_GAME.foundations)
    assert read([(card, x + shift, y) for card, x, y in laid(board)]).board() == board
    # With one card aside, only the picture's frame can tell.
    columns = list(freecell.deal(1, Rules(columns=7)).columns)
    columns[0], held = columns[0][1:], columns[0][0]
    columns.insert(empty, ())
    board = freecell.Board(tuple(columns), (None, None, held, None))
    reading = read([(card, x + shift, y) for card, x, y in laid(board)])
    assert [doubt.code for doubt in reading.doubts] == ["picture_empty_end"] * (shift != 0)
    assert shift or reading.board() == board


@pytest.mark.parametrize(
    ("shown", "cause"),
    [
        (Rules("seahaven"), "10 columns are in sight, but the game has 8"),
        (Rules(columns=7), "7 columns are in sight, but the game has 8"),
        (Rules(ranks=8), "cut off"),
    ],
)
def test_another_game_is_refused(shown, cause):
    with pytest.raises(PiocheError, match=cause):
        read(laid(freecell.deal(1, shown), "cells in the middle"))
    assert read(laid(freecell.deal(1, shown), "cells in the middle"), shown).doubts == []


def test_two_decks_and_too_many_cells_are_refused():
    cards = laid(freecell.deal(1))
    with pytest.raises(PiocheError, match="about 104 cards"):
        read(cards + [(card, x, y + 500) for card, x, y in cards])
    with pytest.raises(PiocheError, match="2 cards lie outside"):
        read(laid(MID_GAME), Rules(cells=1))
