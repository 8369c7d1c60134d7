"""A survey's work: deciding deals on threads that share one limit on memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Condition, Event
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.surveys.summary import is_proved
from pioche.benchmarks.work import Compute, Rows, Work
from pioche.engine.freecell.packed.packing import OPENING, numbered_openings
from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell.registry import Method
from pioche.solvers.freecell.result import (
    IMPOSSIBLE,
    LEAST_MEMORY,
    LIMITS,
    MEMORY_LIMIT,
    NO_LIMIT,
    OUTCOME,
    SEARCH_VERSION,
    SOLVED,
    UNDECIDED,
    VERDICTS,
    Budget,
)
from pioche.solvers.freecell.solver import Solver

# `allowed` is the size of the limit that ran out, so that only a larger one tries again.
ROW = np.dtype([*OUTCOME.descr, ("allowed", "f8"), ("search_version", "i4")])
_SOLUTION, _CHECKED = ("solution", "O"), ("checked", "u1")  # A solution is steps as bytes, or None.


@dataclass(frozen=True)
class Deciding(Work):
    rules: Rules
    numbering: str
    method: str
    budget: Budget
    needs_solutions: bool = False
    own_method: Method | None = None  # The user's heuristic, which then runs in place of `method`.
    checks: bool = False

    unit = "deal"

    def __post_init__(self) -> None:
        # A verdict stands, but a solution that is not proved shortest may give way to a better one.
        replaceable = (
            f'verdict = {UNDECIDED} OR (excluded.moves <= moves AND "limit" != {NO_LIMIT} '
            "AND excluded.lower_bound >= max(1, coalesce(lower_bound, 0)))"
        )
        if self.needs_solutions:
            replaceable += " OR (solution IS NULL AND excluded.solution IS NOT NULL"
            replaceable += " AND excluded.moves <= moves)" if self.method == "optimal" else ")"
        if self.checks:
            replaceable += " OR excluded.checked > coalesce(checked, 0)"
        row = np.dtype([*ROW.descr, *[_SOLUTION] * self.has_solutions, *[_CHECKED] * self.checks])
        vars(self).update(row=row, replaceable=replaceable)

    @property
    def name(self) -> str:
        return "heuristic" if self.own_method else self.method

    @property
    def has_solutions(self) -> bool:
        """Always under "optimal", lest a shorter length be stored beside an older solution."""
        return self.needs_solutions or self.name == "optimal"

    def added_columns(self) -> dict[str, str]:
        # In format 1, a search for the shortest solution that met no limit had proved it.
        proved = f'iif(verdict = {SOLVED} AND "limit" = {NO_LIMIT}, moves, 0)'
        added = {"lower_bound": proved if self.method == "optimal" else "0", "search_version": "0"}
        added |= {"solution": "NULL", "checked": "0"}
        return {name: value for name, value in added.items() if name in (self.row.names or ())}

    def within(self, memory: int) -> Self:
        memory = max(LEAST_MEMORY, min(memory, self.budget.max_memory))
        return replace(self, budget=replace(self.budget, max_memory=memory))

    def start(self, threads: int) -> Compute:
        return _Solvers(self, threads).decide

    def check(self, stored: Rows) -> None:
        unknown = (stored["verdict"] >= len(VERDICTS)) | (stored["limit"] >= len(LIMITS))
        if np.any(unknown | (stored["moves"] < 0) | (stored["states"] < 0)):
            raise ValueError("a row holds a value that no search gives")
        for steps in stored["solution"] if self.has_solutions else ():
            if steps is not None and (not isinstance(steps, bytes) or len(steps) % 2):
                raise ValueError("a solution is not a list of steps")

    def worth_retrying(self, stored: Rows) -> NDArray[np.bool_]:
        more_allowed = self.allowed(stored["limit"]) > stored["allowed"]
        undecided, older = stored["verdict"] == UNDECIDED, stored["search_version"] < SEARCH_VERSION
        unproved = (stored["verdict"] == SOLVED) & ~is_proved(stored) & (self.method == "optimal")
        retry = (undecided & older) | ((undecided | unproved) & more_allowed)
        if self.checks:
            retry |= ~undecided & (stored["checked"] == 0)
        return retry | ((stored["verdict"] == SOLVED) & ~self._is_usable_win(stored))

    def _is_usable_win(self, stored: Rows) -> NDArray[np.bool_]:
        solved = stored["verdict"] == SOLVED
        if not self.needs_solutions:
            return solved
        return solved & np.array([steps is not None for steps in stored["solution"]], np.bool_)

    def merge(self, stored: Rows, computed: Rows) -> Rows:
        old, new = stored["verdict"], computed["verdict"]
        if np.any((old != new) & (old != UNDECIDED) & (new != UNDECIDED)):
            raise RuntimeError("A search contradicts a verdict in the store.")
        unconfirmed = (old == IMPOSSIBLE) & (new == UNDECIDED)
        computed[unconfirmed] = stored[unconfirmed]
        longer = (computed["verdict"] != SOLVED) | (computed["moves"] > stored["moves"])
        keep = self._is_usable_win(stored) & longer
        computed["verdict"][keep], computed["moves"][keep] = SOLVED, stored["moves"][keep]
        if self.has_solutions:
            computed["solution"][keep] = stored["solution"][keep]
        computed["lower_bound"] = np.maximum(computed["lower_bound"], stored["lower_bound"])
        return computed

    def allowed(self, limits: NDArray[np.uint8]) -> NDArray[np.float64]:
        sizes = [getattr(self.budget, f"max_{name}") or math.inf if name else 0 for name in LIMITS]
        return np.array(sizes, np.float64)[limits]


class _Solvers:
    """A solver for each thread with its share of the memory, or else one with all of it."""

    def __init__(self, work: Deciding, threads: int) -> None:
        self._work = work
        self._shares = max(1, min(threads, int(work.budget.max_memory) // LEAST_MEMORY))
        self._changed = Condition()
        self._shares_taken = self._waiting_for_all = 0
        self._idle = [self._solver(self._shares)]
        # Load the kernels here, where Ctrl-C can interrupt a compilation.
        self._rows(self._idle[0], np.empty(0, np.int64), Event())

    def decide(self, deals: NDArray[Any], stop: Event) -> Rows:
        """`deals` are numbers, or the openings of the user's positions."""
        with self._share() as solver:
            rows = self._rows(solver, deals, stop)
            del solver  # Or its memory would stay held while this thread waits for all of it.
        cramped = np.flatnonzero(rows["limit"] == MEMORY_LIMIT)
        if len(cramped) and self._shares > 1:
            with self._all_shares():
                retried = self._rows(self._solver(1), deals[cramped], stop)
            rows[cramped[: len(retried)]] = retried
            if len(retried) < len(cramped):
                return rows[: cramped[len(retried)]]
        return rows

    def _rows(self, solver: Solver, deals: NDArray[Any], stop: Event) -> Rows:
        work, rows = self._work, np.zeros(len(deals), self._work.row)
        if deals.dtype != OPENING:
            deals = numbered_openings(work.rules, deals, work.numbering)
        if work.has_solutions:
            rows["solution"] = None
        outcomes = solver.decide_openings(
            deals, stop, rows["solution"] if work.has_solutions else None
        )
        rows = rows[: len(outcomes)]
        rows[list(OUTCOME.names or ())] = outcomes
        rows["allowed"] = work.allowed(outcomes["limit"])
        rows["search_version"] = SEARCH_VERSION
        if work.checks:
            rows["checked"] = outcomes["verdict"] != UNDECIDED
        return rows

    def _solver(self, shares: int) -> Solver:
        work = self._work
        budget = replace(work.budget, max_memory=work.budget.max_memory // shares)
        return Solver(work.rules, work.own_method or work.method, budget, check=work.checks)

    @contextmanager
    def _share(self) -> Iterator[Solver]:
        with self._changed:
            self._changed.wait_for(
                lambda: not self._waiting_for_all and self._shares_taken < self._shares
            )
            solver = self._idle.pop() if self._idle else self._solver(self._shares)
            self._shares_taken += 1
        try:
            yield solver
        finally:
            with self._changed:
                self._idle.append(solver)
                del solver
                self._shares_taken -= 1
                self._changed.notify_all()

    @contextmanager
    def _all_shares(self) -> Iterator[None]:
        with self._changed:
            self._waiting_for_all += 1
            self._changed.wait_for(lambda: self._shares_taken == 0)
            self._waiting_for_all -= 1
            self._shares_taken = self._shares
            self._idle.clear()
        try:
            yield
        finally:
            with self._changed:
                self._shares_taken = 0
                self._changed.notify_all()
