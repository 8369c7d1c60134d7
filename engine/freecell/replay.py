"""Playing written moves on a board, in either reading of standard notation."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from pioche.engine.arguments import expect, items
from pioche.engine.errors import IllegalMoveError, Parts, Setting
from pioche.engine.freecell.base_board import automatic_moves, check_board
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation.move_reader import Written, parse_written
from pioche.engine.freecell.notation.move_writer import check_reading
from pioche.engine.freecell.rules import Move

_KEPT_EVERY = 64
_log = logging.getLogger("pioche")
_TWO_READINGS = Parts(
    "The moves were read as listing every move. If your program sent cards home by itself, "
    "the position is another: give ", Setting("reading", "automatic"), ".",
)  # fmt: skip
_LONG_SERIES = Parts(
    "Some of these moves take more cards than free cells + 1, with the help of empty columns. "
    "They are accepted, as by ", Setting("series", "columns"), ".",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Replay:
    """How far a list of moves gets."""

    board: Board  # After the last legal move.
    turns: tuple[tuple[Move, ...], ...]  # Each legal move, and the automatic ones it left out.
    reading: str  # "listed" or "automatic".
    illegal_move: int | None = None  # Counted from 1, among the moves as written.
    error: str | None = None  # Why that move is illegal.

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(move for turn in self.turns for move in turn)

    @property
    def wins(self) -> bool:
        return self.error is None and self.board.is_won


class Positions(Sequence[Board]):
    """The board before any turn and after each. Few are kept, as a game may be very long."""

    def __init__(self, start: Board, turns: Sequence[Sequence[Move]]) -> None:
        self._turns, self._series = turns, start.rules.series
        self._kept = [with_series(start, "columns")]  # The turns may have been read leniently.
        for end in range(_KEPT_EVERY, len(turns) + 1, _KEPT_EVERY):
            self._kept.append(self._kept[-1].play(*chain(*turns[end - _KEPT_EVERY : end])))

    def __len__(self) -> int:
        return len(self._turns) + 1

    def __getitem__(self, index: Any) -> Any:
        kept, further = divmod(end := range(len(self))[index], _KEPT_EVERY)
        board = self._kept[kept].play(*chain(*self._turns[end - further : end]))
        return with_series(board, self._series)


def verify(board: Board, moves: str | Iterable[Move], *, reading: str | None = None) -> Replay:
    """Whether these moves win. Text is tried in both readings, unless `reading` names one."""
    check_board(board)
    return verify_written(board, as_written(moves), reading)


def as_written(moves: str | Iterable[Move]) -> Sequence[Written]:
    if isinstance(moves, str):
        return parse_written(moves)
    for move in (moves := items(moves, "moves, or their text")):
        expect(move, Move, "a Move")
    return [Written(move.source, move.target, move.cards) for move in moves]


def with_series(board: Board, series: str) -> Board:
    return replace(board, rules=replace(board.rules, series=series))


def verify_written(
    board: Board, written: Sequence[Written], reading: str | None, *, lenient: bool = False
) -> Replay:
    """The reading that wins, or else the one that gets furthest.

    If `lenient`, typed moves may use empty columns to move longer series, as most programs allow.
    """
    best = _best(board, written, reading)
    lenient = lenient and bool(written) and written[0].line > 0
    if (best.error or (lenient and not best.wins)) and board.rules.series != "columns":
        other = _best(with_series(board, "columns"), written, reading)
        if _progress(other) > _progress(best) and lenient:
            _log.warning(_LONG_SERIES)
            best = replace(other, board=with_series(other.board, board.rules.series))
        elif _progress(other) > _progress(best):
            outcome = " these moves win." if other.wins else " they get further."
            advice = Parts(" With ", Setting("series", "columns"), outcome)
            best = replace(best, error=Parts(best.error or "", advice))
    if best.wins and (spare := len(written) - len(best.turns)):
        moves = "1 spare move" if spare == 1 else f"{spare:,} spare moves"
        _log.warning(f"The game is won before the list ends, with {moves}.")
    return best


def played_so_far(
    board: Board, written: Sequence[Written], reading: str | None, *, lenient: bool = False
) -> Replay:
    """The start of a game, which must be legal. A warning is logged if the readings disagree."""
    best = verify_written(board, written, reading, lenient=lenient)
    if best.illegal_move:
        error, line = IllegalMoveError(best.error), written[best.illegal_move - 1].line
        error.lines = (line,) if line else ()
        raise error
    if reading is None and best.reading == "listed" and not best.wins:
        other = _replay(with_series(board, "columns") if lenient else board, written, "automatic")
        if not other.error and str(other.board) != str(best.board):
            _log.warning(_TWO_READINGS)
    return best


def _best(board: Board, written: Sequence[Written], reading: str | None) -> Replay:
    check_reading("listed" if reading is None else reading)
    listed = _replay(board, written, reading or "listed")
    if reading or listed.wins:
        return listed
    return max(listed, _replay(board, written, "automatic"), key=_progress)


def _progress(replay: Replay) -> tuple[bool, bool, int]:
    return replay.wins, replay.error is None, replay.illegal_move or 0


def _replay(board: Board, written: Sequence[Written], reading: str) -> Replay:
    turns = []
    known: dict[tuple[Move, ...], tuple[Move, ...]] = {}  # A long game repeats its turns.
    illegal_move = error = None
    for number, each in enumerate(written, start=1):
        if each.line and board.is_won:
            break
        try:
            move, board = each.play(board, number, reading)
        except IllegalMoveError as fault:
            illegal_move, error = number, str(fault)
            break
        following = automatic_moves(board) if reading == "automatic" else []
        board = board.play(*following)
        turn = (move, *following)
        turns.append(known.setdefault(turn, turn))
    return Replay(
        board=board, turns=tuple(turns), reading=reading, illegal_move=illegal_move, error=error
    )
