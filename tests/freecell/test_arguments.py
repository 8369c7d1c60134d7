"""Whatever a program passes in is refused clearly, or made plain before a kernel sees it."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from pioche import PiocheError, djardin, freecell
from pioche.freecell import Board, Move, Place, Rules

BOARD = freecell.deal(617)
MOVE = BOARD.legal_moves()[0]
SURVEY = {"deals": "1-3", "sample": 2, "max_states": 50}
ODD = [
    *(None, True, -1, 0, 0.0, 4.0, 1.5, 1e4, float("nan"), float("inf"), 2**63, 10**5000),
    *("x", "4", b"a", [], [1], {}, object(), Fraction(4), djardin.Rules()),
    *(np.int8(4), np.uint64(4), np.float32(4), np.array([1, 2])),
]


def solve(board=BOARD, **options):
    return freecell.solve(board, **({"method": "fast", "max_states": 200} | options))


def play(move):
    solve(BOARD.play(move))
    assert freecell.verify(BOARD, [move]).moves == (move,)


CALLS = {
    **{
        f"Rules({name})": lambda odd, name=name: solve(freecell.deal(1, Rules(**{name: odd})))
        for name in ("game", "cells", "columns", "series", "ranks")
    },
    **{
        f"Board({name})": lambda odd, name=name: solve(replace(BOARD, **{name: odd}))
        for name in ("columns", "cells", "foundations", "rules")
    },
    **{
        f"Move({name})": lambda odd, name=name: play(replace(MOVE, **{name: odd}))
        for name in ("cards", "source", "target")
    },
    **{
        f"solve({name})": lambda odd, name=name: solve(**{name: odd})
        for name in ("board", "method", "max_states", "max_seconds", "max_memory")
    },
    **{
        f"survey({name})": lambda odd, name=name: freecell.survey(**(SURVEY | {name: odd}))
        for name in ("rules", "sample", "seed", "numbering", "method", "confidence", "jobs")
    },
    **{
        f"sweep({name})": lambda odd, name=name: freecell.sweep("1", max_states=50, **{name: odd})
        for name in ("games", "cells", "columns", "series")
    },
    "a column": lambda odd: solve(replace(BOARD, columns=(odd, *BOARD.columns[1:]))),
    "a cell": lambda odd: solve(replace(BOARD, cells=(odd, None, None, None))),
    "a foundation": lambda odd: solve(replace(BOARD, foundations=(odd, 0, 0, 0))),
    "a card": lambda odd: play(replace(MOVE, cards=[odd])),
    "a kind of place": lambda odd: play(replace(MOVE, target=Place(odd))),
    "an index": lambda odd: play(replace(MOVE, target=Place("cell", odd))),
    "deal(number)": lambda odd: solve(freecell.deal(odd)),
    "deal(rules)": lambda odd: freecell.deal(1, odd),
    "deal(numbering)": lambda odd: freecell.deal(1, numbering=odd),
    "parse(text)": Board.parse,
    "parse(rules)": lambda odd: Board.parse(str(BOARD), odd),
    "play": BOARD.play,
    "verify(board)": lambda odd: freecell.verify(odd, "1a"),
    "verify(moves)": lambda odd: freecell.verify(BOARD, odd),
    "verify(reading)": lambda odd: freecell.verify(BOARD, "1a", reading=odd),
    "notation": lambda odd: freecell.notation(odd, [MOVE]),
    "hint": freecell.hint,
    "Batch.deal(rules)": lambda odd: freecell.Batch.deal([1], odd),
    "fewest_cells": freecell.fewest_cells,
    "solution_page": freecell.solution_page,
}


@pytest.mark.parametrize("name", CALLS)
def test_an_odd_argument_works_or_is_refused(name):
    refused = len(ODD)
    for odd in ODD:
        with suppress(PiocheError):
            CALLS[name](odd)
            refused -= 1
    assert refused > 8


def test_equal_numbers_of_other_types_give_the_same_objects():
    assert solve(max_states=1e4, max_memory=1e9).moves == solve(max_states=10_000).moves
    board = replace(BOARD, foundations=[0.0, False, np.int8(0), 0])
    assert [type(height) for height in board.foundations] == [int] * 4
    move = Move([int(MOVE.cards[0])], MOVE.source, Place("cell", np.int8(0)))
    assert str(BOARD.play(move)) == str(BOARD.play(MOVE)) and hash(move) == hash(MOVE)


def test_the_wrong_type_is_still_a_type_error():
    with pytest.raises(TypeError, match=r"Expected a Board, not int: use deal\(617\)"):
        freecell.solve(617)
