"""FreeCell and its relatives: deal or read a board, solve it, check moves, survey many deals.

>>> from pioche import freecell
>>> result = freecell.solve(freecell.deal(617))
>>> result.verdict, result.board.play(*result.moves).is_won
('solved', True)
"""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pioche.benchmarks.surveys.positions import DataSet, read_data_set
from pioche.benchmarks.surveys.summary import Survey, plot_sweep
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.base_board import check_board
from pioche.engine.freecell.board import Board, deal
from pioche.engine.freecell.notation import move_writer
from pioche.engine.freecell.notation.move_reader import move_from_json, move_list
from pioche.engine.freecell.replay import Replay, played_so_far, verify_written
from pioche.engine.freecell.rules import FOUNDATION, Card, Move, Place, Rules
from pioche.pages.freecell import solution_page
from pioche.solvers.freecell import analysis, difficulty
from pioche.solvers.freecell import hint as hints
from pioche.solvers.freecell.analysis import Analysis, FewestCells, fewest_cells
from pioche.solvers.freecell.batch import Batch
from pioche.solvers.freecell.board_file import DoubtfulPictureError, read_board
from pioche.solvers.freecell.difficulty import Rating, pick_deal
from pioche.solvers.freecell.hint import Hint
from pioche.solvers.freecell.result import DEFAULT_MEMORY, Budget, Result
from pioche.solving import fault_in, solve
from pioche.surveys import survey, sweep

__all__ = [
    "FOUNDATION",
    "Analysis",
    "Batch",
    "Board",
    "Card",
    "DataSet",
    "DoubtfulPictureError",
    "FewestCells",
    "Hint",
    "IllegalMoveError",
    "Move",
    "PiocheError",
    "Place",
    "Rating",
    "Replay",
    "Result",
    "Rules",
    "Survey",
    "analyse",
    "check_proof",
    "deal",
    "fewest_cells",
    "hint",
    "notation",
    "pick_deal",
    "plot_sweep",
    "rate",
    "read_board",
    "read_data_set",
    "solution_page",
    "solve",
    "survey",
    "sweep",
    "verify",
]

Moves = Iterable[Move | Mapping[str, Any]]  # Each as a `Move`, or as its JSON.


def __dir__() -> list[str]:
    return __all__


def verify(board: Board, moves: str | Moves, *, reading: str | None = None) -> Replay:
    """Whether these moves win. Text is tried in both readings, unless `reading` names one."""
    check_board(board)
    return verify_written(board, move_list(moves, board.rules), reading)


def notation(board: Board, moves: Moves, *, reading: str = "listed") -> str:
    """Standard notation, ten moves to a line. `reading="automatic"` gives the published style."""
    check_board(board)
    plain = (move_from_json(move) if isinstance(move, Mapping) else move for move in moves)
    return move_writer.notation(board, plain, reading)


def check_proof(board: Board, proof: str | Path) -> bool:
    """Whether this file, from `solve`, proves the board lost. One that is damaged raises."""
    check_board(board)
    return fault_in(board, proof) is None


def hint(
    board: Board,
    played: str | Moves = (),
    *,
    reading: str | None = None,
    method: str = "short",
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
) -> Hint:
    """The next move after those `played` from this board, or the one that lost the game.

    `played` and `reading` are as for `verify`. The limits hold for each of several searches.
    """
    check_board(board)
    search = functools.partial(
        solve, max_states=max_states, max_seconds=max_seconds, max_memory=max_memory
    )
    turns = played_so_far(board, move_list(played, board.rules), reading).turns
    return hints.hint(
        board,
        turns,
        search=functools.partial(search, method=method),
        decide=functools.partial(search, method="fast"),
    )


def analyse(
    board: Board,
    *,
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
) -> Analysis:
    """The verdict after each legal move. The limits hold for each move's search.

    Moves that differ only in which free cell or empty column they use are listed once.
    """
    check_board(board)
    return analysis.analyse(board, Budget(max_states, max_seconds, max_memory))


def rate(
    board: Board,
    *,
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
) -> Rating:
    """How hard a position is for a person, by a model: how often a fallible player loses it.

    The limits are for the search that decides a position which that player never wins.
    """
    check_board(board)
    return difficulty.rate(board, Budget(max_states, max_seconds, max_memory))
