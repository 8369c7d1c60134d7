"""Questions that take several searches: the verdict after each move, and the fewest cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from threading import Event

import numpy as np
from numpy.typing import NDArray

from pioche.engine.errors import Stopped
from pioche.engine.freecell.base_board import check_board
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.packed.packing import openings_of
from pioche.engine.freecell.rules import FOUNDATION, MAX_CELLS, Move, dealt_cells
from pioche.solvers.freecell.result import (
    DEFAULT_MEMORY,
    IMPOSSIBLE,
    SOLVED,
    VERDICTS,
    Budget,
    Result,
    Verdict,
)
from pioche.solvers.freecell.solver import Solver, solve

NO_WIN = MAX_CELLS + 1  # As a number of cells.


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """A position's verdict, and the verdict after each of its moves."""

    board: Board
    verdict: Verdict
    moves: dict[Move, Verdict]


def analyse(board: Board, budget: Budget, stop: Event | None = None) -> Analysis:
    """The budget is for each search. Raises `Stopped` soon after `stop` is set."""
    solver, moves = Solver(board.rules, "fast", budget), list(distinct_moves(board))

    def decide(*boards: Board) -> list[Verdict]:
        outcomes = solver.decide_openings(openings_of(*boards), stop)
        if len(outcomes) < len(boards):
            raise Stopped
        return [VERDICTS[verdict] for verdict in outcomes["verdict"]]

    (verdict,) = decide(board)
    # The proof for a lost position covers all that follows it.
    after = [verdict] * len(moves) if verdict == "impossible" else decide(*map(board.play, moves))
    if verdict == "undecided" and "solved" in after:
        verdict = "solved"
    elif verdict == "undecided" and "undecided" not in after:
        verdict = "impossible"
    return Analysis(board=board, verdict=verdict, moves=dict(zip(moves, after, strict=True)))


def distinct_moves(board: Board) -> Iterator[Move]:
    """A legal move for each position that one can reach, whatever the order of cells and columns.

    Of the free cells, and of the empty columns, only the first is used.
    """
    seen = set()
    for move in board.legal_moves():
        to_vacancy = move.target != FOUNDATION and not board.cards_at(move.target)
        is_whole = move.cards == board.cards_at(move.source)
        changes_nothing = to_vacancy and is_whole and move.target.kind == move.source.kind
        effect = move.cards, move.target.kind if to_vacancy else move.target
        if not changes_nothing and effect not in seen:
            seen.add(effect)
            yield move


@dataclass(frozen=True, kw_only=True)
class FewestCells:
    """`cells` win, or no number was found to; fewer than `lower_bound` are proved not to."""

    cells: int | None
    lower_bound: int
    results: dict[int, Result] = field(repr=False)  # Each search, by its number of cells.

    @property
    def proved(self) -> bool:
        """Whether `cells` is the fewest or, if it is None, that even eight do not win."""
        return self.lower_bound == (NO_WIN if self.cells is None else self.cells)


def fewest_cells(
    board: Board,
    *,
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
) -> FewestCells:
    """Find the fewest cells that win `board`. The limits are for each search."""
    check_board(board)
    budget = Budget(max_states, max_seconds, max_memory)
    held = sum(card is not None for card in board.cells)
    least, results = max(held, len(dealt_cells(board.rules))), {}

    def decide(cells: int, which: NDArray[np.integer]) -> NDArray[np.integer]:
        results[cells] = solve(_with_cells(board, cells), "fast", budget)
        return np.array([VERDICTS.index(results[cells].verdict)])

    [fewest], [lower_bound] = narrow(1, board.rules.cells, least, decide)
    return FewestCells(
        cells=None if fewest == NO_WIN else int(fewest),
        lower_bound=int(lower_bound),
        results=dict(sorted(results.items())),
    )


def narrow(
    count: int,
    start: int,
    least: int,
    decide: Callable[[int, NDArray[np.integer]], NDArray[np.integer]],
) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    """For each of `count` positions: the fewest cells found to win, and the fewest that may.

    `decide` gives the verdicts of the positions at some indices, with a number of cells.
    """
    fewest, lower_bounds = np.full(count, NO_WIN), np.full(count, least)
    # A cell more never loses a game. Going down from a win takes one proof, the costly kind.
    for cells in *range(start, least - 1, -1), *range(start + 1, NO_WIN):
        if len(which := np.flatnonzero((lower_bounds <= cells) & (cells < fewest))):
            verdicts = decide(cells, which)
            fewest[which[verdicts == SOLVED]] = cells
            lower_bounds[which[verdicts == IMPOSSIBLE]] = cells + 1
    return fewest, lower_bounds


def _with_cells(board: Board, count: int) -> Board:
    held = [card for card in board.cells if card is not None]
    rules = replace(board.rules, cells=count)
    return Board(board.columns, (*held, *[None] * (count - len(held))), board.foundations, rules)
