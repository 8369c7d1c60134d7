"""Moves written down: in standard notation, in words and as JSON."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pioche.engine.arguments import check_choice
from pioche.engine.freecell.base_board import (
    BaseBoard,
    exposed_series,
    is_automatic,
    with_automatic_moves,
)
from pioche.engine.freecell.rules import FOUNDATION, Move, Place, names

CELL_LETTERS = "abcdefgk"  # fc-solve skips h, which is home, and i and j.
MOVES_A_LINE = 10
# "listed": every move is written. "automatic": those that a program makes itself are left out.
READINGS = ("listed", "automatic")


class PlayedMove(NamedTuple):
    """A move with the boards around it, and whether a program would make it by itself."""

    move: Move
    before: BaseBoard
    after: BaseBoard
    automatic: bool

    @property
    def code(self) -> str:
        """The move in standard notation, as fc-solve's -snx writes it."""
        return self.code_in("listed")

    def code_in(self, reading: str | None) -> str:
        """The move's code, with a count if that reading could take another number of cards.

        With None, it has a count if either reading could.
        """
        source, target, count = self.move.source, self.move.target, len(self.move.cards)
        code = _letter(source) + _letter(target)
        if target.kind != "column" or self.before.cards_at(target):
            return code
        if reading is None:
            is_plain = len(exposed_series(self.before, source)) == 1
        else:
            is_plain = count == uncounted_length(self.before, source, reading)
        return code if is_plain else f"{code}v{count:x}"

    @property
    def landing(self) -> str:
        """A remark for the player: the card that it lands on, "empty" or "automatic"."""
        if self.move.target.kind != "column":
            return "automatic" if self.automatic else ""
        there = self.before.cards_at(self.move.target)
        return f"on {there[-1]}" if there else "empty"

    def __str__(self) -> str:
        return f"{self.move} ({self.landing})" if self.landing else str(self.move)


def steps(
    board: BaseBoard, moves: Iterable[Move], *, under_way: bool = False
) -> Iterator[PlayedMove]:
    """Play the moves. A program sends nothing home until the game is `under_way`."""
    for move in moves:
        after = board.play(move)
        yield PlayedMove(move, board, after, under_way and is_automatic(board, move))
        board, under_way = after, True


def notation(board: BaseBoard, moves: Iterable[Move], reading: str) -> str:
    """Standard notation, ten moves to a line."""
    check_choice("reading", reading, READINGS)
    if reading == "automatic":
        played = steps(board, with_automatic_moves(board, moves))
        codes = [step.code_in(reading) for step in played if not step.automatic]
    else:
        codes = [step.code for step in steps(board, moves)]
    starts = range(0, len(codes), MOVES_A_LINE)
    return "\n".join(" ".join(codes[start : start + MOVES_A_LINE]) for start in starts)


def uncounted_length(board: BaseBoard, source: Place, reading: str) -> int:
    """How many cards a move to an empty column takes, when it is written with no count."""
    if reading == "listed" or board.rules.series == "single":
        return 1
    length = len(exposed_series(board, source))
    return length if board.rules.relaxed else min(length, board.cells.count(None) + 1)


def move_json(move: Move) -> dict[str, Any]:
    return {"cards": names(move.cards).split(), "from": str(move.source), "to": str(move.target)}


def _letter(place: Place) -> str:
    if place == FOUNDATION:
        return "h"
    return CELL_LETTERS[place.index] if place.kind == "cell" else str(place.index + 1)
