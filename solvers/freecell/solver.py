"""The way in to the searches: one board at a time, or numbered deals in bulk."""

import functools
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from pioche.engine.errors import Stopped
from pioche.engine.freecell.base_board import with_automatic_moves
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.packed.packing import (
    IN_CELL,
    OPENING,
    Opening,
    numbered_openings,
    opening_of,
    start_of,
)
from pioche.engine.freecell.packed.position import (
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    Layout,
    Position,
    absent_cards,
    automatic,
    move,
    new_layout,
    step_card,
    step_of,
    step_target,
)
from pioche.engine.freecell.rules import CARDS, FOUNDATION, SUITS, Card, Move, Place, Rules
from pioche.engine.jit.bits import lowest_bit, widen
from pioche.engine.jit.kernel import kernel
from pioche.solvers.freecell.guided.playout import Attempts
from pioche.solvers.freecell.methods import prove, schedule_for
from pioche.solvers.freecell.proving.proofs import Proof, fault_of, proof_of
from pioche.solvers.freecell.registry import Method, method_of, search_of
from pioche.solvers.freecell.result import (
    LIMITS,
    MEMORY_LIMIT,
    NO_LIMIT,
    OUTCOME,
    SOLVED,
    UNLIMITED,
    VERDICTS,
    Budget,
    Meter,
    OutOfBudget,
    Progress,
    Result,
)
from pioche.solvers.freecell.task import Solution, Task

# From a search's steps to the moves that a player makes.


def spell_out(board: Board, layout: Layout, start: Position, steps: np.ndarray) -> tuple[Move, ...]:
    """The solution as plain moves, with cards going home when a program would send them."""
    every_step = np.zeros(len(steps) + CARDS, np.uint16)
    count = _add_automatic(layout, start, steps, every_step)
    moves, after, absent = [], board, absent_cards(board.rules)
    for step in every_step[:count].tolist():
        head, target = Card(step_card(step) - absent), step_target(step)
        for plain in _plain_moves(after, head, target - absent * (target < CARDS)):
            after = after.play(plain)
            moves.append(plain)
    if not after.is_won:
        raise RuntimeError("The search returned moves that do not win.")
    return with_automatic_moves(board, moves)


@kernel
def _add_automatic(layout: Layout, position: Position, steps: np.ndarray, out: np.ndarray) -> int:
    count = taken = 0
    while True:
        ready = automatic(layout, position)
        if ready:
            step = step_of(lowest_bit(ready), TO_HOME)
        elif taken < len(steps):
            step, taken = widen(steps[taken]), taken + 1
        else:
            return count
        position = move(layout, position, step)
        out[count] = step
        count += 1


def _plain_moves(board: Board, head: Card, target: int) -> Iterator[Move]:
    source, cards = _find(board, head)
    free = [Place("cell", index) for index, card in enumerate(board.cells) if card is None]
    if target == TO_HOME:
        destination = FOUNDATION
    elif target == TO_CELL:
        destination = free[0]
    elif target == TO_EMPTY:
        destination = Place("column", board.columns.index(()))
    else:
        destination, _ = _find(board, Card(target))
    if board.rules.series != "single":
        yield Move(cards, source, destination)
        return
    parked = list(zip(cards[:0:-1], free[: len(cards) - 1], strict=True))
    yield from (Move((card,), source, cell) for card, cell in parked)
    yield Move((head,), source, destination)
    yield from (Move((card,), cell, destination) for card, cell in reversed(parked))


def _find(board: Board, card: Card) -> tuple[Place, tuple[Card, ...]]:
    """Where a card is, and the cards from it to the exposed one."""
    for index, column in enumerate(board.columns):
        if card in column:
            return Place("column", index), column[column.index(card) :]
    return Place("cell", board.cells.index(card)), (card,)


# Holding a search's verdict against code that shares nothing with it. A failure is our fault.


def check_solution(rules: Rules, opening: Opening, steps: np.ndarray) -> None:
    layout = new_layout(rules)
    start, _ = start_of(layout, opening)
    spell_out(_board_of(rules, opening), layout, start, steps)


def check_proof(task: Task) -> None:
    board = _board_of(task.rules, task.opening)
    if fault := fault_of(board, proof_of(board, task.layout, task.proof)):
        raise RuntimeError(f"The checker refuses the proof of {board!r}: {fault}.")


def _board_of(rules: Rules, opening: Opening) -> Board:
    count = opening["count"]
    cards = [Card(card - absent_cards(rules)) for card in opening["cards"][:count].tolist()]
    places: list[list[Card]] = [[] for _ in range(IN_CELL + 1)]
    for card, place in zip(cards, opening["places"][:count].tolist(), strict=True):
        places[place].append(card)
    cells = (*places[IN_CELL], *[None] * (rules.cells - len(places[IN_CELL])))
    homes = (rules.ranks - sum(card.suit == suit for card in cards) for suit in range(SUITS))
    return Board(tuple(map(tuple, places[: rules.columns])), cells, tuple(homes), rules)


_DEALS_AT_ONCE = 512


class Solver:
    """One thread's searches under one set of rules.

    With `check`, deals in bulk have their solutions replayed and their proofs checked.
    """

    def __init__(
        self,
        rules: Rules,
        method: str | Method = "fast",
        budget: Budget | None = None,
        *,
        check: bool = False,
    ) -> None:
        self._checks = check
        self._search = search_of(method)
        self._rules, self._method, self._budget = rules, method, budget or Budget()
        self._layout = new_layout(rules)
        schedule, states = schedule_for(rules), self._budget.max_states or UNLIMITED
        self._attempts = Attempts(rules, self._layout, schedule.attempts, states, schedule.playouts)

    def solve(
        self,
        board: Board,
        stop: threading.Event | None = None,
        progress: Progress | None = None,
        take_proof: Callable[[Proof], None] | None = None,
    ) -> Result:
        """Solve a board of this solver's rules. Raises `Stopped` soon after `stop` is set."""
        meter = Meter(self._budget, stop, progress)
        task, limit = self._run(np.array([opening_of(board)], OPENING), meter, bool(take_proof))
        seconds, best, least = meter.seconds, task.best, task.least_cost
        if take_proof and task.is_impossible:
            take_proof(proof_of(board, self._layout, task.proof))
        moves = spell_out(board, self._layout, task.start, best.steps) if best else ()
        lower_bound = None if least is None else task.moves_at(least)
        return Result(
            board=board,
            verdict=VERDICTS[task.verdict],
            moves=moves,
            optimal=best is not None and len(moves) == lower_bound,
            lower_bound=lower_bound,
            states=meter.states,
            seconds=seconds,
            limit=LIMITS[limit],
        )

    def decide(
        self, deals: np.ndarray, numbering: str = "microsoft", stop: threading.Event | None = None
    ) -> np.ndarray:
        """A row of OUTCOME for each deal, or for the first ones only if `stop` is set."""
        return self.decide_openings(numbered_openings(self._rules, deals, numbering), stop)

    def decide_openings(
        self,
        every_opening: np.ndarray,
        stop: threading.Event | None = None,
        solutions: np.ndarray | None = None,
    ) -> np.ndarray:
        """As `decide`. An array of objects as `solutions` gets the steps of each, as bytes."""
        outcomes, done = np.zeros(len(every_opening), OUTCOME), 0
        if self._checks and solutions is None:
            solutions = np.empty(len(outcomes), object)
        with suppress(Stopped):
            while done < len(outcomes) and not (stop and stop.is_set()):
                count = _DEALS_AT_ONCE if self._method == "fast" else 1
                openings = every_opening[done : done + count]
                rows, first = outcomes[done : done + count], done
                tried = self._attempts.run(openings, rows) if self._method == "fast" else 1
                if solutions is not None:
                    for index in np.flatnonzero(rows["verdict"] == SOLVED).tolist():
                        solutions[first + index] = self._attempts.steps(index).tobytes()
                for index in np.flatnonzero(rows["verdict"][:tried] != SOLVED).tolist():
                    done, meter = first + index, Meter(self._budget, stop)
                    meter.states = int(rows["states"][index])
                    task, limit = self._run(openings[index : index + 1], meter, self._checks)
                    if self._checks and task.is_impossible:
                        check_proof(task)
                    moves = task.moves_at(task.best.cost) if task.best else 0
                    least = 0 if task.least_cost is None else task.moves_at(task.least_cost)
                    rows[index] = task.verdict, limit, moves, meter.states, least
                    if solutions is not None and task.best:
                        solutions[done] = task.best.steps.tobytes()
                    del task  # Its proof may be large.
                done = first + tried
        if self._checks and solutions is not None:
            for index in np.flatnonzero(outcomes["verdict"][:done] == SOLVED).tolist():
                steps = np.frombuffer(solutions[index], np.uint16).copy()
                check_solution(self._rules, every_opening[index], steps)
        return outcomes[:done]

    def _run(self, opening: np.ndarray, meter: Meter, proves: bool = False) -> tuple[Task, int]:
        """Run the method on an array of one opening. Returns what it found and what ran out."""
        task = Task(self._rules, self._layout, opening[0], meter)
        if method_of(self._method).after_attempts and not meter.states:
            outcome = np.zeros(1, OUTCOME)
            self._attempts.run(opening, outcome)
            meter.states = int(outcome["states"][0])
            if outcome["verdict"][0] == SOLVED:
                # Kept as it is, so that `solve` replays the very solution that a survey counts.
                cost = int(outcome["moves"][0]) - task.moves_at(0)
                task.best = Solution(self._attempts.steps(0), cost)
        limit = NO_LIMIT
        try:
            self._search(task)
            if proves:
                prove(task)
        except OutOfBudget as error:
            limit = error.limit
        except MemoryError:  # The system has less to give than the limit allows.
            _say_memory_ran_out()
            limit = MEMORY_LIMIT
        return task, MEMORY_LIMIT if meter.is_cramped else limit


@functools.cache
def _say_memory_ran_out() -> None:
    logging.getLogger("pioche").info("The system gave a search less memory than its limit allows.")


def solve(
    board: Board,
    method: str | Method,
    budget: Budget,
    stop: threading.Event | None = None,
    progress: Progress | None = None,
) -> Result:
    return Solver(board.rules, method, budget).solve(board, stop, progress)
