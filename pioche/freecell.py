"""FreeCell and its relatives: deal or read a board, solve it, check moves, survey many deals.

>>> from pioche import freecell
>>> result = freecell.solve(freecell.deal(617))
>>> result.verdict, result.board.play(*result.moves).is_won
('solved', True)
"""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pioche._lazy import loader
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.base_board import check_board
from pioche.engine.freecell.board import Board, deal
from pioche.engine.freecell.notation import BOARD_LIMIT, move_writer
from pioche.engine.freecell.replay import Replay, played_so_far, verify_written
from pioche.engine.freecell.rules import FOUNDATION, Card, Given, Move, Place, Rules
from pioche.engine.text import read_text, source_name
from pioche.solvers.freecell.registry import Heuristic
from pioche.solvers.freecell.result import DEFAULT_MEMORY, Budget, Result

__all__ = [
    "FOUNDATION",
    "Analysis",
    "Batch",
    "Board",
    "Card",
    "DataSet",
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

if TYPE_CHECKING:
    from pioche.benchmarks.surveys.positions import DataSet, read_data_set
    from pioche.benchmarks.surveys.summary import Survey, plot_sweep
    from pioche.pages.freecell import solution_page
    from pioche.solvers.freecell.analysis import Analysis, FewestCells, fewest_cells
    from pioche.solvers.freecell.batch import Batch
    from pioche.solvers.freecell.difficulty import Rating, pick_deal
    from pioche.solvers.freecell.hint import Hint
    from pioche.surveys import survey, sweep
else:
    __getattr__ = loader(
        __name__,
        {
            "Analysis": "pioche.solvers.freecell.analysis",
            "Batch": "pioche.solvers.freecell.batch",
            "DataSet": "pioche.benchmarks.surveys.positions",
            "FewestCells": "pioche.solvers.freecell.analysis",
            "Hint": "pioche.solvers.freecell.hint",
            "Rating": "pioche.solvers.freecell.difficulty",
            "Survey": "pioche.benchmarks.surveys.summary",
            "fewest_cells": "pioche.solvers.freecell.analysis",
            "pick_deal": "pioche.solvers.freecell.difficulty",
            "plot_sweep": "pioche.benchmarks.surveys.summary",
            "solution_page": "pioche.pages.freecell",
            "read_data_set": "pioche.benchmarks.surveys.positions",
            "survey": "pioche.surveys",
            "sweep": "pioche.surveys",
        },
    )


Moves = Iterable[Move | Mapping[str, Any]]  # Each as a `Move`, or as its JSON.


def __dir__() -> list[str]:
    return __all__


def read_board(path: str | Path, rules: Given = None, *, layout: str | None = None) -> Board:
    """The board in a file; "-" is standard input. See `Board.parse`."""
    text = read_text(path, limit=BOARD_LIMIT)
    return Board.parse(text, rules, layout=layout, name=source_name(path))


def verify(board: Board, moves: str | Moves, *, reading: str | None = None) -> Replay:
    """Whether these moves win. Text is tried in both readings, unless `reading` names one."""
    from pioche.engine.freecell.notation.move_reader import move_list

    check_board(board)
    return verify_written(board, move_list(moves, board.rules), reading)


def notation(board: Board, moves: Moves, *, reading: str = "listed") -> str:
    """Standard notation, ten moves to a line. `reading="automatic"` gives the published style."""
    check_board(board)
    return move_writer.notation(board, map(_as_move, moves), reading)


def _as_move(move: Move | Mapping[str, Any]) -> Move:
    if not isinstance(move, Mapping):
        return move
    from pioche.engine.freecell.notation.move_reader import move_from_json

    return move_from_json(move)


def solve(
    board: Board,
    *,
    method: str = "short",
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
    proof: str | Path | None = None,
    heuristic: Heuristic | None = None,
    beam: int | None = None,
) -> Result:
    """Moves that win, a proof that none do, or "undecided" if a limit is reached first.

    `method` is "short", "fast", "dfs" or "optimal"; `max_memory` is in bytes. Each card goes
    home at the point where a FreeCell program would send it there by itself.
    If the verdict is "impossible", the file `proof` gets what `check_proof` needs.

    A `heuristic(columns, cells, foundations)`, plain or numba-jitted, takes the place of `method`:
    the search is best first, lowest first, or a beam `beam` wide. It never says "impossible", and
    with no limit given it stops at 100,000 positions.
    """
    from pioche.solvers.freecell import solver

    check_board(board)
    own, budget = None, Budget(max_states, max_seconds, max_memory)
    if heuristic is not None or beam is not None:
        from pioche.solvers.freecell.heuristic import own_method

        own, budget = own_method(heuristic, beam, budget)
    if proof is None:
        return solver.solve(board, own or method, budget)
    from pioche.proofs import solve_with_proof

    return solve_with_proof(board, own or method, budget, proof)


def check_proof(board: Board, proof: str | Path) -> bool:
    """Whether this file, from `solve`, proves the board lost. One that is damaged raises."""
    from pioche.proofs import fault_in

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
) -> "Hint":
    """The next move after those `played` from this board, or the one that lost the game.

    `played` and `reading` are as for `verify`. The limits hold for each of several searches.
    """
    from pioche.engine.freecell.notation.move_reader import move_list
    from pioche.solvers.freecell import hint as hints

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
) -> "Analysis":
    """The verdict after each legal move. The limits hold for each move's search.

    Moves that differ only in which free cell or empty column they use are listed once.
    """
    from pioche.solvers.freecell import analysis

    check_board(board)
    return analysis.analyse(board, Budget(max_states, max_seconds, max_memory))


def rate(
    board: Board,
    *,
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
) -> "Rating":
    """How hard a position is for a person, by a model: how often a fallible player loses it.

    The limits are for the search that decides a position which that player never wins.
    """
    from pioche.solvers.freecell import difficulty

    check_board(board)
    return difficulty.rate(board, Budget(max_states, max_seconds, max_memory))
