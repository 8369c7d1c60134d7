"""Playing written moves on a board.

Standard notation leaves two things open. A list may or may not include the automatic moves home:
those are its two readings, "listed" and "automatic". And a move to an empty column may not say how
many cards it takes. So both readings are played, with every length that such a move can have, and
the line of play that gets furthest is taken.
"""

import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from pioche.engine.arguments import check_choice
from pioche.engine.errors import IllegalMoveError, Message, Setting
from pioche.engine.freecell.base_board import automatic_moves
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation.move_writer import READINGS
from pioche.engine.freecell.rules import Move

if TYPE_CHECKING:
    from pioche.engine.freecell.notation.move_reader import MoveList, Written

Turn = tuple[Move, ...]  # A move, and the automatic ones that the text left out after it.

_KEPT_EVERY = 64
_MOST_RETRIES = 20_000  # Moves that are played again, to try other lengths for earlier ones.
_LONG_SERIES = Setting("series", "columns")
_log = logging.getLogger("pioche")


@dataclass(frozen=True, kw_only=True)
class Replay:
    """How far a list of moves gets."""

    board: Board  # After the last legal move.
    turns: tuple[Turn, ...]  # The legal ones.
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


def with_series(board: Board, series: str) -> Board:
    return replace(board, rules=replace(board.rules, series=series))


def verify_written(
    board: Board, written: "MoveList", reading: str | None, *, lenient: bool = False
) -> Replay:
    """The reading that wins, or else the one that gets furthest.

    If `lenient`, typed moves may use empty columns to move longer series, as most programs allow.
    """
    return _ranked(board, written, reading, lenient)[0].replay


def played_so_far(
    board: Board, written: "MoveList", reading: str | None, *, lenient: bool = False
) -> Replay:
    """Play an unfinished game. Raises at an illegal move, and warns if the moves are ambiguous."""
    best, *others = _ranked(board, written, reading, lenient)
    if number := best.replay.illegal_move:
        error, line = IllegalMoveError(best.replay.error), written.lines[number - 1]
        error.lines = (line,) if line else ()
        raise error
    if best.doubt and (best.inferred or not reading):
        _log.warning(best.doubt)
    rivals = (other.replay for other in others if other.rank == best.rank)
    if any(str(rival.board) != str(best.replay.board) for rival in rivals):
        _log.warning(Message("two_readings", reading=Setting("reading", "automatic")))
    return best.replay


class _Outcome(NamedTuple):
    """The best that one reading makes of a list."""

    replay: Replay
    inferred: int = 0  # How many moves take another length than the reading's usual one.
    counts_as_win: bool = False
    doubt: str | None = None  # A notice of a move whose other length leads to another position.

    @property
    def progress(self) -> tuple[bool, int]:
        return self.counts_as_win, 0 if self.counts_as_win else len(self.replay.turns)

    @property
    def rank(self) -> tuple[tuple[bool, int], bool]:
        return self.progress, not self.inferred


def _ranked(
    board: Board, written: "MoveList", reading: str | None, lenient: bool
) -> list[_Outcome]:
    """The outcome of each reading, best first. What the best had to assume is logged."""
    check_choice("reading", "listed" if reading is None else reading, READINGS)
    lenient = lenient and any(written.lines)
    best, *others = _outcomes(with_series(board, "columns") if lenient else board, written, reading)
    replay = best.replay
    if lenient:
        replay = replace(replay, board=with_series(replay.board, board.rules.series))
        try:
            board.play(*replay.moves)
        except IllegalMoveError:
            _log.warning(Message("long_series_accepted", series=_LONG_SERIES))
    elif replay.error and board.rules.series != "columns":
        other = _outcomes(with_series(board, "columns"), written, reading)[0]
        if other.progress > best.progress:
            code = "long_series_would_win" if other.replay.wins else "long_series_get_further"
            replay = replace(replay, error=Message(code, fault=replay.error, series=_LONG_SERIES))
    if best.inferred:
        _log.warning(Message("lengths_inferred", count=best.inferred))
    if replay.wins and (spare := len(written.moves) - len(replay.turns)):
        _log.warning(Message("spare_moves", count=spare))
    return [best._replace(replay=replay), *others]


def _outcomes(board: Board, written: "MoveList", reading: str | None) -> list[_Outcome]:
    outcomes = []
    for each in [reading] if reading else READINGS:
        outcomes.append(_outcome(board, written, each))
        if outcomes[-1].replay.wins and not outcomes[-1].inferred:
            break
    return sorted(outcomes, key=lambda outcome: outcome.rank, reverse=True)


def _outcome(start: Board, written: "MoveList", reading: str) -> _Outcome:
    """The first line of play that wins, or else the first that gets furthest."""
    best = _Outcome(Replay(board=start, turns=(), reading=reading))
    for count, (board, turns, inferred, error) in enumerate(
        _lines_of_play(start, written, reading)
    ):
        # Lengths are inferred to let the rest play, not to win before the list ends.
        wins = board.is_won and not error and (not inferred or len(turns) == len(written.moves))
        if wins or not count or len(turns) > len(best.replay.turns):
            replay = Replay(board=board, turns=tuple(turns), reading=reading)
            if error:
                refusal = written.refusal(len(turns), error)
                replay = replace(replay, illegal_move=len(turns) + 1, error=refusal)
            best = _Outcome(replay, inferred, wins)
            if wins:
                break
        elif not (error or best.doubt or board.is_won) and board != best.replay.board:
            best = best._replace(doubt=_doubt(written, best.replay.turns, turns))
    return best


def _doubt(written: "MoveList", taken: Sequence[Turn], other: Sequence[Turn]) -> Message:
    index = next(index for index, turn in enumerate(taken) if turn != other[index])
    ours, theirs = (
        f"{written.moves[index].text}v{len(turns[index][0].cards):x}" for turns in (taken, other)
    )
    return Message("length_in_doubt", move=written.name(index), taken=ours, other=theirs)


def _lines_of_play(
    start: Board, written: "MoveList", reading: str
) -> Iterator[tuple[Board, list[Turn], int, IllegalMoveError | None]]:
    """Each way to supply the counts that moves to empty columns lack, the usual way first.

    A line of play ends at a win, at the end of the list or at an illegal move. It gives its last
    board, its turns, how many of them take an unusual length, and any error.
    """
    play = functools.lru_cache(maxsize=1024)(functools.partial(_play, reading=reading))
    turns: list[Turn] = []
    # Lines still to try: a move's index, the board before it, its length, and the unusual so far.
    forks: list[tuple[int, Board, int | None, int]] = [(0, start, None, 0)]
    forked: set[tuple[int, Board]] = set()
    furthest = retries = 0
    while forks and retries < _MOST_RETRIES:
        first, board, length, inferred = forks.pop()
        del turns[first:]
        error, is_known = None, False
        for index in range(first, len(written.moves)):
            each = written.moves[index]
            if written.lines[index] and board.is_won:
                break
            if index == first and length:
                each = each._replace(length=length)
            found, after, lengths = play(board, each)
            if is_known := bool(lengths) and (index, board) in forked:
                break  # An earlier line went on from here.
            if lengths:
                forked.add((index, board))
                forks += [(index, board, other, inferred + 1) for other in lengths]
            if isinstance(found, IllegalMoveError):
                error = found
                break
            turns.append(found)
            board = after
        retries += 1 + min(len(turns), furthest) - first
        furthest = max(furthest, len(turns))
        if not is_known:
            yield board, turns, inferred, error


def _play(
    board: Board, written: "Written", reading: str
) -> tuple[Turn | IllegalMoveError, Board, list[int]]:
    """The turn or why it is illegal, the board after it, and the other lengths that it may have."""
    lengths = []
    try:
        move = written.on(board, reading)
        lengths = written.other_lengths(board, move)
        after = board.play(move)
    except IllegalMoveError as error:
        return error, board, lengths
    following = automatic_moves(after) if reading == "automatic" else []
    return (move, *following), after.play(*following), lengths
