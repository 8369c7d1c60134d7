"""The way in to the searches: one board at a time, or deals in bulk."""

import functools
import logging
from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pioche.engine.errors import Stopped
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.packed.packing import (
    Opening,
    board_of,
    numbered_openings,
    openings_of,
    pack_and_settle,
)
from pioche.engine.freecell.packed.placed import end_to_end, list_moves, list_solutions, plain_moves
from pioche.engine.freecell.packed.position import new_layout
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.kernel import prepare
from pioche.engine.jit.types import Array, array_of, column
from pioche.solvers.freecell.fast import Attempt, Attempts, Schedule, schedule_for, try_playouts
from pioche.solvers.freecell.guided.search import advance, begin
from pioche.solvers.freecell.meter import UNLIMITED, Meter, OutOfBudget, Progress
from pioche.solvers.freecell.registry import Method, method_of
from pioche.solvers.freecell.result import (
    LIMITS,
    MEMORY_LIMIT,
    NO_LIMIT,
    SOLVED,
    VERDICTS,
    Budget,
    Result,
)
from pioche.solvers.freecell.task import Solution, Task, take_shortcuts

if TYPE_CHECKING:
    from pioche.solvers.freecell.proving.proofs import Proof

# A row of a survey. `verdict` indexes VERDICTS; `limit` indexes LIMITS and says what ran out.
# `lower_bound` is 0 where none was proved.
OUTCOME = np.dtype(
    [("verdict", "u1"), ("limit", "u1"), ("moves", "i4"), ("states", "i8"), ("lower_bound", "i4")]
)
_DEALS_AT_ONCE = 8192


class Solver:
    """One thread's searches under one set of rules.

    With `check`, deals in bulk have their solutions replayed and their proofs checked, by code
    that shares nothing with the searches.
    """

    def __init__(
        self,
        rules: Rules,
        method: str | Method = "fast",
        budget: Budget | None = None,
        *,
        check: bool = False,
    ) -> None:
        self._rules, self._method, self._budget = rules, method_of(method), budget or Budget()
        self._layout, self._checks = new_layout(rules), check
        self._is_fast = method == "fast"  # Then an attempt's win is the answer.
        schedule = schedule_for(rules) if self._method.after_attempts else Schedule()
        max_states = self._budget.max_states or UNLIMITED
        self._attempts = Attempts(rules, self._layout, schedule, max_states)
        # What nearly every solve needs, so that a first run compiles it all at once on every core.
        self._kernels: list[Callable[..., object]] = [pack_and_settle, list_solutions]
        if schedule.playouts:
            self._kernels += [try_playouts]
        if schedule.searches and not (self._is_fast and schedule.playouts):
            self._kernels += [begin, advance, take_shortcuts]

    def solve(
        self,
        board: Board,
        stop: Event | None = None,
        progress: Progress | None = None,
        take_proof: Callable[["Proof"], None] | None = None,
    ) -> Result:
        """Solve a board of this solver's rules. Raises `Stopped` soon after `stop` is set."""
        prepare(*self._kernels)
        meter, openings = Meter(self._budget, stop, progress), openings_of(board)
        [attempt] = self._attempts.run(openings)
        task, limit = self._run(openings[0], attempt, meter, proves=bool(take_proof))
        seconds, best, least = meter.seconds, task.best, task.least_cost
        if take_proof and task.is_impossible:
            from pioche.solvers.freecell.proving.proofs import proof_of

            take_proof(proof_of(board, task))
        moves = plain_moves(board, best.steps) if best else ()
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
        self, deals: NDArray[np.integer], numbering: str = "microsoft", stop: Event | None = None
    ) -> NDArray[np.void]:
        """A row of OUTCOME for each deal, or for the first ones only if `stop` is set."""
        return self.decide_openings(numbered_openings(self._rules, deals, numbering), stop)

    def decide_openings(
        self,
        openings: Array[Opening],
        stop: Event | None = None,
        solutions: NDArray[np.object_] | None = None,
    ) -> NDArray[np.void]:
        """As `decide`. An array of objects as `solutions` gets the steps of each, as bytes."""
        openings, outcomes, done = array_of(Opening, openings), np.zeros(len(openings), OUTCOME), 0
        while done < len(openings) and not (stop and stop.is_set()):
            some = slice(done, done + _DEALS_AT_ONCE)
            found = self._decide_some(openings[some], outcomes[some], stop, solutions is not None)
            if solutions is not None:
                solutions[done : done + len(found)] = np.array(found, object)
            done += len(found)
        return outcomes[:done]

    def _decide_some(
        self, openings: Array[Opening], rows: NDArray[np.void], stop: Event | None, keeps: bool
    ) -> list[bytes | None]:
        """Fill the first rows. Returns an item for each: its solution, if solutions are kept."""
        # A card of a series that moves singly may go home from its cell, which saves a move.
        recounts = self._checks or self._rules.series == "single"
        attempts = self._attempts.run(openings)
        rows = rows[: len(attempts)]
        rows["verdict"], rows["moves"] = SOLVED, column(attempts, Attempt.moves)
        rows["states"] = column(attempts, Attempt.states)
        found: list[bytes | None] = [None] * len(rows)
        if keeps or recounts:
            found = self._attempts.solutions(attempts)
        for index in np.flatnonzero(~(column(attempts, Attempt.is_won) & self._is_fast)).tolist():
            try:
                rows[index], found[index] = self._finish(openings[index], attempts[index], stop)
            except Stopped:
                del found[index:]
                break
        if recounts:
            solved = np.flatnonzero(rows["verdict"][: len(found)] == SOLVED)
            solutions = [steps for steps in found if steps is not None]
            rows["moves"][solved] = self._lengths(openings[solved], solutions)
        return found

    def _lengths(self, openings: Array[Opening], solutions: list[bytes]) -> list[int]:
        """How many moves `solve` lists for each solution."""
        if not self._checks:
            return np.diff(list_moves(self._rules, openings, solutions)[1]).tolist()
        return [
            len(plain_moves(board_of(self._rules, opening), end_to_end([steps])[0]))
            for opening, steps in zip(openings, solutions, strict=True)
        ]

    def _finish(
        self, opening: Opening, attempt: Attempt, stop: Event | None
    ) -> tuple[tuple[int, ...], bytes | None]:
        """A row of OUTCOME, and the steps of any solution."""
        if stop and stop.is_set():
            raise Stopped
        task, limit = self._run(opening, attempt, Meter(self._budget, stop), self._checks)
        if self._checks and task.is_impossible:
            from pioche.solvers.freecell.proving.proofs import fault_of, proof_of

            board = board_of(self._rules, opening)
            if fault := fault_of(board, proof_of(board, task)):
                raise RuntimeError(f"The checker refuses the proof of {board!r}: {fault}.")
        moves = task.moves_at(task.best.cost) if task.best else 0
        least = 0 if task.least_cost is None else task.moves_at(task.least_cost)
        row = task.verdict, limit, moves, task.meter.states, least
        return row, task.best.steps.tobytes() if task.best else None

    def _run(
        self, opening: Opening, attempt: Attempt, meter: Meter, proves: bool
    ) -> tuple[Task, int]:
        """Run the method from where the attempts ended. Returns what it found and what ran out."""
        task, limit = Task(self._rules, self._layout, opening, meter), NO_LIMIT
        meter.states = attempt.states
        if attempt.is_won:  # Not shortened, so that `solve` lists what a survey counts.
            task.best = Solution(self._attempts.steps(attempt), attempt.moves - opening.count)
        try:
            self._method.run(task)
            if proves and task.is_impossible and task.proof is None:
                from pioche.solvers.freecell.proving.prover import prove_again

                prove_again(task)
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
    stop: Event | None = None,
    progress: Progress | None = None,
) -> Result:
    return Solver(board.rules, method, budget).solve(board, stop, progress)
