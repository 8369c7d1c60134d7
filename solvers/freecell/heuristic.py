"""Calling the user's heuristic, in Python or in compiled code, and saying how it failed."""

import functools
import math
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numba
import numpy as np

from pioche.engine.errors import Parts, PiocheError, Setting
from pioche.engine.freecell.packed.packing import NO_CARD, Arrays, new_arrays, write_foundations
from pioche.engine.freecell.packed.position import Layout, Position, Step, is_won, play, under
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    Key,
    key_of,
    list_steps,
    moves_aside,
    position_of,
    step_series,
)
from pioche.engine.freecell.rules import ALL_CARDS, CARDS, Rules, names
from pioche.engine.jit.bits import lowest_bit, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, preparing
from pioche.engine.jit.members import members
from pioche.engine.text import shown
from pioche.solvers.freecell.registry import Heuristic, Method
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.tables import NO_PARENT, VISIT, find_slot, index_visits, trace
from pioche.solvers.freecell.task import Solution, Task

# The search without its heuristic: it hands out children, and takes their scores back.
#
# Waiting positions are ordered by layer, then by score, then newest first. Best-first search has
# one layer. A beam has a layer for each step, and drops the rest of one after `width` positions.

TO_SCORE, PAUSED, FULL, WON, EXHAUSTED = range(5)

_BASE = 1
_SLOTS_PER_VISIT = 2
_ENTRY = np.dtype([("score", "f8"), ("layer", "i4"), ("visit", "i4")])
VISIT_BYTES = VISIT.itemsize + _ENTRY.itemsize + 4 * _SLOTS_PER_VISIT
_STATE = np.dtype(
    [
        ("width", "i8"),  # 0 for best-first search.
        ("stored", "i8"),
        ("children", "i8"),  # How many of the newest visits wait for a score.
        ("scoring", "i8"),  # The child that the heuristic is looking at.
        ("waiting", "i8"),
        ("expanded", "i8"),
        ("layer", "i8"),
        ("layer_size", "i8"),
        ("steps", "u2", MAX_STEPS + 2),
    ],
    align=True,
)


class Frontier(NamedTuple):
    state: Any
    visits: np.ndarray
    slots: np.ndarray
    heap: np.ndarray
    children: Arrays
    scores: np.ndarray


def new_frontier(rules: Rules, width: int) -> Frontier:
    state = np.zeros(1, _STATE)[0]
    state["width"] = width
    children = new_arrays(rules, MAX_STEPS, np.int64)  # Narrower ones overflow in users' sums.
    return Frontier(state, *_tables(32 * MAX_STEPS), children, np.zeros(MAX_STEPS))


def doubled(old: Frontier) -> Frontier:
    visits, slots, heap = _tables(2 * len(old.visits))
    visits[: len(old.visits)], heap[: len(old.heap)] = old.visits, old.heap
    index_visits(visits, slots, _BASE, 0, int(old.state["stored"]))
    return old._replace(visits=visits, slots=slots, heap=heap)


def _tables(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.empty(size, VISIT), np.zeros(size * _SLOTS_PER_VISIT, "i4"), np.empty(size, _ENTRY)


@kernel
def advance(layout: Layout, root: Position, frontier: Frontier, pause: int) -> int:
    """Queue the children just scored, and expand the best position unless `pause` have been."""
    state = frontier.state
    if state.stored == 0:
        _add_child(layout, frontier, root, NO_PARENT, 0)
        return WON if is_won(root) else TO_SCORE
    for child in range(state.children):
        layer, visit = state.layer + (state.width > 0), state.stored - state.children + child
        _push(frontier, frontier.scores[child], layer, visit)
    state.children = 0
    while state.width and state.waiting and _layer_is_full(frontier):
        _pop(frontier)
    if not state.waiting:
        return EXHAUSTED
    if state.expanded >= pause:
        return PAUSED
    if state.stored + MAX_STEPS > len(frontier.visits):
        return FULL
    layer = widen(frontier.heap[0].layer)
    state.layer_size = 1 + state.layer_size * (layer == state.layer)
    state.layer = layer
    state.expanded += 1
    return _expand(layout, frontier, _pop(frontier))


@inlined
def _layer_is_full(frontier: Frontier) -> bool:
    state = frontier.state
    return frontier.heap[0].layer == state.layer and state.layer_size == state.width


@inlined
def _expand(layout: Layout, frontier: Frontier, parent: int) -> int:
    visit, steps = frontier.visits[unsigned(parent)], frontier.state.steps
    position = position_of(layout, Key(visit.low, visit.high))
    for choice in range(list_steps(layout, position, step_series(layout), steps)):
        after = play(layout, position, widen(steps[choice]))
        _add_child(layout, frontier, after, parent, widen(steps[choice]))
        if is_won(after):
            return WON
    return TO_SCORE


@inlined
def _add_child(
    layout: Layout, frontier: Frontier, position: Position, parent: int, step: Step
) -> None:
    state, key = frontier.state, key_of(layout, position)
    slot = unsigned(find_slot(frontier.visits, frontier.slots, len(frontier.slots), _BASE, key))
    if frontier.slots[slot] < _BASE:
        frontier.slots[slot] = state.stored + _BASE
        visit = frontier.visits[unsigned(state.stored)]
        visit.low, visit.high = key
        visit.parent, visit.step = parent, step
        _write_arrays(layout, position, frontier.children, state.children)
        state.stored += 1
        state.children += 1


@inlined
def _write_arrays(layout: Layout, position: Position, arrays: Arrays, row: int) -> None:
    columns, cells = arrays.columns[row], arrays.cells[row]
    for column in range(len(columns)):
        for level in range(CARDS):
            columns[column, level] = NO_CARD
    for column, end in enumerate(members(position.exposed)):
        cards, card, height = columns[column], 1 << widen(end), 0
        while card:
            cards[height] = lowest_bit(card) - layout.absent
            card, height = under(layout, position, lowest_bit(card)), height + 1
        for level in range(height // 2):
            cards[level], cards[height - 1 - level] = cards[height - 1 - level], cards[level]
    for cell in range(len(cells)):
        cells[cell] = NO_CARD
    for cell, held in enumerate(members(position.cells)):
        cells[cell] = widen(held) - layout.absent
    write_foundations(layout, position, arrays.foundations[row])


@inlined
def _rank(entry: Any) -> tuple[int, float, int]:
    return widen(entry.layer), entry.score, -widen(entry.visit)


@inlined
def _push(frontier: Frontier, score: float, layer: int, visit: int) -> None:
    heap, hole = frontier.heap, frontier.state.waiting
    frontier.state.waiting += 1
    while hole and (layer, score, -visit) < _rank(heap[(hole - 1) // 2]):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole].score, heap[hole].layer, heap[hole].visit = score, layer, visit


@inlined
def _pop(frontier: Frontier) -> int:
    frontier.state.waiting -= 1
    heap, last, hole = frontier.heap, frontier.state.waiting, 0
    best = widen(heap[0].visit)
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        child += child + 1 < last and _rank(heap[child + 1]) < _rank(heap[child])
        if _rank(heap[last]) < _rank(heap[child]):
            break
        heap[hole], hole = heap[child], child
    heap[hole] = heap[last]
    return best


@kernel
def winning_steps(layout: Layout, frontier: Frontier, path: np.ndarray) -> tuple[int, int]:
    """Fill `path` with the steps to the newest visit. Returns their number and their cost."""
    count, cost = trace(frontier.visits, frontier.state.stored - 1, path), 0
    for index in range(count):
        visit = frontier.visits[path[index]]
        parent = frontier.visits[visit.parent]
        path[index] = visit.step
        cost += moves_aside(layout, position_of(layout, Key(parent.low, parent.high)), path[index])
    return count, cost


DEFAULT_STATES = 100_000  # A poor heuristic would otherwise run until the memory is full.
_PLAIN_STATES_BETWEEN_RETURNS, _JITTED_STATES_BETWEEN_RETURNS = 10, 2_000


def own_method(
    heuristic: Heuristic | None, beam: int | None, budget: Budget
) -> tuple[Method | None, Budget]:
    """The search by this heuristic, if one is given, and its budget."""
    if heuristic is None:
        if beam is not None:
            raise PiocheError(Parts(Setting("beam"), " needs a ", Setting("heuristic"), "."))
        return None, budget
    if not callable(heuristic):
        raise PiocheError(f"A heuristic is a function, not {shown(heuristic)}.")
    if beam is not None and not (isinstance(beam, Integral) and 1 <= beam < 2**31):
        raise PiocheError(f"A beam's width must be from 1 to 2^31 − 1, not {shown(beam)}.")
    if budget.max_states is None and budget.max_seconds is None:
        budget = replace(budget, max_states=DEFAULT_STATES)
    return Method(_Search(heuristic, int(beam or 0)), after_attempts=False), budget


class _Search:
    def __init__(self, heuristic: Heuristic, width: int) -> None:
        self._heuristic, self._width = heuristic, width
        self._run, self._slice = _loop_around(heuristic), _PLAIN_STATES_BETWEEN_RETURNS
        if numba.extending.is_jitted(heuristic):
            self._run, self._slice = _compiled_around(heuristic), _JITTED_STATES_BETWEEN_RETURNS

    def __call__(self, task: Task) -> None:
        """Running out of positions proves nothing here: the verdict stays "undecided"."""
        frontier, meter = new_frontier(task.rules, self._width), task.meter
        status, before = PAUSED, meter.states
        while status in (PAUSED, FULL):
            if status == FULL:
                meter.require(3 * len(frontier.visits) * VISIT_BYTES)  # Old and new.
                frontier = doubled(frontier)
            pause = meter.states - before + meter.allow(self._slice)
            try:
                status = self._run(task.layout, task.root, frontier, pause)
            except (Exception, SystemExit) as error:
                raise self._failure(task, frontier, error) from None
            meter.states = before + int(frontier.state["expanded"])
        if status == WON:
            path = np.zeros(int(frontier.state["stored"]), np.int64)
            count, cost = winning_steps(task.layout, frontier, path)
            # Not shortened, so that its length is the heuristic's own.
            task.best = Solution(path[:count].astype(np.uint16), cost)

    def _failure(self, task: Task, frontier: Frontier, error: BaseException) -> PiocheError:
        if not frontier.state["stored"]:  # It did not compile.
            advance(task.layout, task.root, frontier, 0)
        position = [array[frontier.state["scoring"]] for array in frontier.children]
        if plain := getattr(self._heuristic, "py_func", None):
            try:  # Compiled code leaves no traceback, so let Python meet the same fault.
                plain(*position)
            except Exception as again:
                error = again
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        report = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        return PiocheError(f"The heuristic failed on this position:\n{_text(*position)}\n{report}")


def _loop_around(heuristic: Heuristic) -> Callable[[Layout, Position, Frontier, int], int]:
    """One loop for both kinds of heuristic: numba can compile it around a jitted one."""

    def run(layout: Layout, root: Position, frontier: Frontier, pause: int) -> int:
        columns, cells, foundations = frontier.children
        while True:
            status = advance(layout, root, frontier, pause)
            if status != TO_SCORE:
                return status
            for child in range(frontier.state["children"]):
                frontier.state["scoring"] = child
                score = float(heuristic(columns[child], cells[child], foundations[child]))
                if math.isnan(score):
                    raise ValueError("a heuristic must return a number, not NaN")
                frontier.scores[child] = score

    return run


@functools.lru_cache(maxsize=16)  # Compiling takes seconds.
def _compiled_around(heuristic: Heuristic) -> Any:
    return preparing(numba.njit(nogil=True)(_loop_around(heuristic)))


def _text(columns: Any, cells: Any, foundations: Any) -> str:
    with suppress(IndexError):  # The heuristic may have written over them.
        held, *rest = (
            names(ALL_CARDS[n] for n in row[row != NO_CARD]) for row in (cells, *columns)
        )
        return "\n".join([f"Freecells: {held}", *(f": {column}" for column in rest)])
    return f"{columns}\n{cells}\n{foundations}"
