"""Hints: the next move of a position that can be won, or the move that lost the game.

The first moves of solutions would not do as hints. Solutions found from neighbouring positions
may each start by moving to the other, and a player who followed them would go round for ever.
So we measure progress. The disorder of a board is the number of cards that are not home, plus
the number that lie where no move could have put them. No move raises it, so a loop is made only
of moves that leave it as it is, and every hint leads towards a move that lowers it.
"""

import functools
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pioche.engine.freecell.board import Board
from pioche.engine.freecell.replay import Positions
from pioche.engine.freecell.rules import CARDS, FOUNDATION, Move, fits
from pioche.solvers.freecell.result import Result, Verdict

Solve = Callable[[Board], Result]

_LONGEST_CHAIN = 12  # Searches spent on seeing whether solutions agree on a way forward.


@dataclass(frozen=True, kw_only=True)
class Hint:
    """What can be said of a game in progress. Moves are counted from 1, as they were given."""

    board: Board  # After the moves played.
    verdict: Verdict
    move: Move | None = None  # The next move, if the game can be won and is not over.
    winnable_after: int | None = None  # The most moves after which a win was found.
    lost_after: int | None = None  # The fewest after which the game is proved lost.
    better_move: Move | None = None  # In a lost game, what won after `winnable_after` moves.

    @property
    def losing_move(self) -> int | None:
        """The number of the move that lost the game, if that is proved."""
        if self.winnable_after is not None and self.lost_after == self.winnable_after + 1:
            return self.lost_after
        return None


def hint(start: Board, turns: Sequence[Sequence[Move]], search: Solve, decide: Solve) -> Hint:
    """`search` gives the solutions to follow; `decide` is a quicker one, for verdicts alone."""
    search, decide = functools.cache(search), functools.cache(decide)
    boards = Positions(start, turns)
    board, verdict = boards[-1], search(boards[-1]).verdict
    if verdict == "solved":
        move = None if board.is_won else _next_move(board, search, decide)
        return Hint(board=board, verdict=verdict, move=move, winnable_after=len(turns))
    if verdict == "undecided":
        return Hint(board=board, verdict=verdict)
    winnable_after, lost_after = _turning_point(boards, decide)
    found = Hint(board=board, verdict=verdict, winnable_after=winnable_after, lost_after=lost_after)
    if winnable_after is None:
        return found
    before = boards[winnable_after]
    return replace(found, better_move=(search(before).moves or decide(before).moves)[0])


def _turning_point(boards: Sequence[Board], decide: Solve) -> tuple[int | None, int]:
    """The last board found winnable and the first proved lost. The last board is lost."""
    verdicts: dict[int, Verdict] = {len(boards) - 1: "impossible"}

    def verdict_at(index: int) -> Verdict:
        verdicts[index] = decide(boards[index]).verdict
        return verdicts[index]

    # A game that is lost stays lost. Undecided boards may lie between, so there are two edges.
    lost = bisect_left(range(len(boards) - 1), True, key=lambda n: verdict_at(n) == "impossible")
    bisect_left(range(lost), True, key=lambda n: verdict_at(n) != "solved")
    winnable = max((n for n in verdicts if verdicts[n] == "solved"), default=None)
    return winnable, min(n for n in verdicts if verdicts[n] == "impossible")


def _next_move(board: Board, search: Solve, decide: Solve) -> Move:
    """The solution's first move, if going on that way lowers the disorder; else a sure way."""
    seen: set[Board] = set()
    ahead = board
    while len(seen) < _LONGEST_CHAIN and ahead not in seen and search(ahead).moves:
        seen.add(ahead)
        ahead = ahead.play(search(ahead).moves[0])
        if _disorder(ahead) < _disorder(board):
            return search(board).moves[0]
    return _towards_nearest_progress(board, decide) or search(board).moves[0]


def _towards_nearest_progress(board: Board, decide: Solve) -> Move | None:
    """The first move of a shortest way to a winnable board with less disorder."""
    level = _disorder(board)
    queue: deque[tuple[Board, Move | None]] = deque([(board, None)])
    seen = {_position(board)}
    while queue:
        parent, first = queue.popleft()
        for move in sorted(parent.legal_moves(), key=_preference):
            child = parent.play(move)
            if _position(child) not in seen:
                seen.add(_position(child))
                if _disorder(child) == level:
                    queue.append((child, first or move))
                elif decide(child).verdict == "solved":
                    return first or move
    return None


def _disorder(board: Board) -> int:
    misplaced = sum(
        not fits(card, parent, board.rules)
        for column in board.columns
        for parent, card in pairwise(column)
    )
    if board.rules.kings_only:
        king = board.rules.ranks - 1
        misplaced += sum(column[0].rank != king for column in board.columns if column)
    return CARDS - sum(board.foundations) + misplaced


def _position(board: Board) -> Hashable:
    """A board, whatever the order of its columns and cells."""
    return frozenset(board.columns), frozenset(board.cells)


def _preference(move: Move) -> tuple[bool, bool]:
    return move.target != FOUNDATION, move.target.kind == "cell"
