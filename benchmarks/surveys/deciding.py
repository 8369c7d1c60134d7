"""A survey's work: deciding deals on threads that share one limit on memory."""

import math
from dataclasses import dataclass, replace
from queue import LifoQueue
from threading import Event, Lock
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.surveys.summary import is_proved
from pioche.benchmarks.work import Compute, Rows, Work
from pioche.engine.freecell.board import FIRST_PYSOL_DEAL
from pioche.engine.freecell.packed.packing import Opening, numbered_openings
from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell.registry import Method
from pioche.solvers.freecell.result import (
    IMPOSSIBLE,
    LEAST_MEMORY,
    LIMITS,
    MEMORY_LIMIT,
    NO_LIMIT,
    SECONDS_LIMIT,
    SOLVED,
    STATES_LIMIT,
    UNDECIDED,
    VERDICTS,
    Budget,
)
from pioche.solvers.freecell.short import SHORT_STATES
from pioche.solvers.freecell.solver import OUTCOME, Solver

# A row's `search_version`. Raise it when stores should try some of their older rows again.
VERSION = 3
_BEST_SEARCHES_SINCE = 2  # What older ones left undecided may be decided now.
_EXACT_LENGTHS_SINCE = 3  # Before, a move was counted that an automatic one can make needless.
_PYSOL_DEAL_SINCE = 3  # Before, PySolFC's first own deal was Microsoft's.
_STATES_A_SECOND = 1_000_000  # Roughly: it only ranks a limit on time against one on states.

# `allowed` is the size of the limit that shaped the row, so that only a larger one tries again.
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
        fields = [*ROW.descr, *[_SOLUTION] * self.has_solutions, *[_CHECKED] * self.checks]
        # Another run may write to the store meanwhile. Within one run, `merge` picks the row.
        replaceable = f"verdict IN ({UNDECIDED}, excluded.verdict)"
        if self.method == "optimal":
            replaceable += f" AND (verdict != {SOLVED} OR (excluded.moves <= moves"
            replaceable += " AND excluded.lower_bound >= coalesce(lower_bound, 0)))"
        vars(self).update(row=np.dtype(fields), replaceable=replaceable)
        if self.numbering == "pysol":
            obsolete = f"number = {FIRST_PYSOL_DEAL} AND {{search_version}} < {_PYSOL_DEAL_SINCE}"
            vars(self).update(obsolete=obsolete)

    @property
    def name(self) -> str:
        return "heuristic" if self.own_method else self.method

    @property
    def has_solutions(self) -> bool:
        """The methods that shorten always store them, so that a length matches its solution."""
        return self.needs_solutions or self.name in ("short", "optimal")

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
        undecided, solved = stored["verdict"] == UNDECIDED, stored["verdict"] == SOLVED
        unproved, version = solved & ~is_proved(stored), stored["search_version"]
        retry = (undecided | unproved) & self._allows_more(stored)
        retry |= undecided & (version < _BEST_SEARCHES_SINCE)
        if self.method != "optimal" and self.rules.series == "single":
            retry |= solved & (version < _EXACT_LENGTHS_SINCE)
        if self.checks:
            retry |= ~undecided & (stored["checked"] == 0)
        return retry | (solved & ~self._is_usable_win(stored))

    def _allows_more(self, stored: Rows) -> NDArray[np.bool_]:
        # Older rows of "short" noted no allowance, but it was at least what they spent.
        is_unnoted = (stored["limit"] == NO_LIMIT) & (stored["allowed"] == 0)
        allowed = np.where(is_unnoted, stored["states"], stored["allowed"])
        return self.allowed(stored["limit"]) > allowed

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
        longer = computed["moves"] > stored["moves"]
        if self.method != "optimal":  # A larger budget gives what it would in a fresh run.
            longer &= ~self._allows_more(stored) | (computed["limit"] != NO_LIMIT)
        keep = self._is_usable_win(stored) & (longer | (new != SOLVED))
        computed["verdict"][keep], computed["moves"][keep] = SOLVED, stored["moves"][keep]
        if self.has_solutions:
            computed["solution"][keep] = stored["solution"][keep]
        computed["lower_bound"] = np.maximum(computed["lower_bound"], stored["lower_bound"])
        return computed

    def allowed(self, limits: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The size of each of these limits. For NO_LIMIT, what "short" may spend on shortening."""
        sizes = [getattr(self.budget, f"max_{name}") or math.inf if name else 0 for name in LIMITS]
        if self.method == "short":
            effort = min(sizes[STATES_LIMIT], sizes[SECONDS_LIMIT] * _STATES_A_SECOND)
            sizes[NO_LIMIT] = SHORT_STATES if effort == math.inf else effort
        return np.array(sizes, np.float64)[limits]


class _Solvers:
    """Each thread's solver has a share of the memory. A deal that needs more then gets it all."""

    def __init__(self, work: Deciding, threads: int) -> None:
        self._work = work
        self._shares = max(1, min(threads, int(work.budget.max_memory) // LEAST_MEMORY))
        # A place for each share: its solver, or None until it needs one.
        self._idle: LifoQueue[Solver | None] = LifoQueue()
        self._taking = Lock()  # So that a thread that needs every share is not overtaken.
        for _ in range(self._shares):
            self._idle.put(None)
        self._decide(np.empty(0, np.int64), Event(), 1)  # Compile where Ctrl-C can interrupt it.

    def decide(self, deals: NDArray[Any], stop: Event) -> Rows:
        """`deals` are numbers, or the openings of the user's positions."""
        rows = self._decide(deals, stop, 1)
        cramped = np.flatnonzero(rows["limit"] == MEMORY_LIMIT)
        if len(cramped) and self._shares > 1:
            retried = self._decide(deals[cramped], stop, self._shares)
            rows[cramped[: len(retried)]] = retried
            if len(retried) < len(cramped):
                return rows[: cramped[len(retried)]]
        return rows

    def _decide(self, deals: NDArray[Any], stop: Event, shares: int) -> Rows:
        with self._taking:
            held = [self._idle.get() for _ in range(shares)]
        try:
            if shares > 1:
                held = [None] * shares  # Their memory goes to one larger solver.
                return self._rows(self._solver(shares), deals, stop)
            held[0] = held[0] or self._solver(1)
            return self._rows(cast(Solver, held[0]), deals, stop)
        finally:
            while held:
                self._idle.put(held.pop())

    def _rows(self, solver: Solver, deals: Any, stop: Event) -> Rows:
        work, rows = self._work, np.zeros(len(deals), self._work.row)
        if deals.dtype != Opening.dtype:
            deals = numbered_openings(work.rules, deals, work.numbering)
        if work.has_solutions:
            rows["solution"] = None
        outcomes = solver.decide_openings(
            deals, stop, rows["solution"] if work.has_solutions else None
        )
        rows = rows[: len(outcomes)]
        rows[list(OUTCOME.names or ())] = outcomes
        rows["allowed"] = work.allowed(outcomes["limit"])
        rows["search_version"] = VERSION
        if work.checks:
            rows["checked"] = outcomes["verdict"] != UNDECIDED
        return rows

    def _solver(self, shares: int) -> Solver:
        work = self._work
        budget = replace(work.budget, max_memory=work.budget.max_memory * shares // self._shares)
        return Solver(work.rules, work.own_method or work.method, budget, check=work.checks)
