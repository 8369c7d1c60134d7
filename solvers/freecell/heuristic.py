"""Best-first or beam search by a user's heuristic, which may be plain Python or jitted.

A kernel hands out each position's children, and takes their scores back. Waiting positions are
ordered by layer, then by score, then newest first. Best-first search has one layer. A beam has a
layer for each step, and drops the rest of one after `width` positions.
"""

import functools
import math
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

from pioche.engine.errors import Message, PiocheError, Setting
from pioche.engine.freecell.packed.packing import Opening
from pioche.engine.freecell.packed.placed import NO_CARD, list_moves, write_foundations
from pioche.engine.freecell.packed.position import Layout, Position, Step, is_won, play, under
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    Key,
    StepBuffer,
    key_of,
    list_steps,
    position_of,
    step_series,
)
from pioche.engine.freecell.rules import ALL_CARDS, CARDS, SUITS, Rules, names
from pioche.engine.jit.bits import lowest_bit, unsigned, widen
from pioche.engine.jit.kernel import inlined, jitted, kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import (
    Array,
    Array2,
    Array3,
    Int32,
    Record,
    array_of,
    empty,
    new,
    zeros,
)
from pioche.engine.text import shown
from pioche.solvers.freecell.meter import Meter
from pioche.solvers.freecell.registry import Heuristic, Method
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.tables import NO_PARENT, Visit, find_slot, index_visits, steps_to
from pioche.solvers.freecell.task import Solution, Task

_TO_SCORE, _PAUSED, _FULL, _WON, _EXHAUSTED = range(5)
_SLOTS_PER_VISIT = 2
_DEFAULT_STATES = 100_000  # A poor heuristic would otherwise run until the memory is full.
_PLAIN_STATES_BETWEEN_RETURNS, _JITTED_STATES_BETWEEN_RETURNS = 10, 2_000


class _Waiting(Record):
    score: float
    layer: Int32
    visit: Int32


class _State(Record):
    width: int  # 0 for best-first search.
    stored: int
    children: int  # How many of the newest visits wait for a score.
    scoring: int  # The child that the heuristic is looking at.
    waiting: int
    expanded: int
    layer: int
    layer_size: int
    steps: StepBuffer


class _Children(NamedTuple):
    """What the heuristic sees of each child. Narrower integers would overflow in users' sums."""

    columns: Array3[int]
    cells: Array2[int]
    foundations: Array2[int]


class _Frontier(NamedTuple):
    state: _State
    children: _Children
    scores: Array[float]
    visits: Array[Visit]
    slots: Array[Int32]
    heap: Array[_Waiting]


_Loop = Callable[[Layout, Position, _Frontier, int], int]


def _tables(size: int) -> tuple[Array[Visit], Array[Int32], Array[_Waiting]]:
    return empty(Visit, size), zeros(Int32, size * _SLOTS_PER_VISIT), empty(_Waiting, size)


def _new_frontier(rules: Rules, width: int) -> _Frontier:
    state, columns = new(_State), zeros(int, MAX_STEPS, rules.columns, CARDS)
    state.width = width
    children = _Children(columns, zeros(int, MAX_STEPS, rules.cells), zeros(int, MAX_STEPS, SUITS))
    return _Frontier(state, children, zeros(float, MAX_STEPS), *_tables(32 * MAX_STEPS))


def _doubled(old: _Frontier, meter: Meter) -> _Frontier:
    meter.require(3 * (old.visits.nbytes + old.slots.nbytes + old.heap.nbytes))  # Old and new.
    visits, slots, heap = _tables(2 * len(old.visits))
    visits[: len(old.visits)], heap[: len(old.heap)] = old.visits, old.heap
    index_visits(visits, slots, 0, old.state.stored)
    return old._replace(visits=visits, slots=slots, heap=heap)


def own_method(
    heuristic: Heuristic | None, beam: int | None, budget: Budget
) -> tuple[Method | None, Budget]:
    """The search by a user's heuristic, if one is given, and its budget."""
    if heuristic is None:
        if beam is not None:
            settings = {"beam": Setting("beam"), "heuristic": Setting("heuristic")}
            raise PiocheError(Message("beam_needs_heuristic", **settings))
        return None, budget
    if not callable(heuristic):
        raise PiocheError(f"A heuristic is a function, not {shown(heuristic)}.")
    if beam is not None and not (isinstance(beam, Integral) and 1 <= beam < 2**31):
        raise PiocheError(f"A beam's width must be from 1 to 2^31 − 1, not {shown(beam)}.")
    if budget.max_states is None and budget.max_seconds is None:
        budget = replace(budget, max_states=_DEFAULT_STATES)
    return Method(_HeuristicMethod(heuristic, int(beam or 0)), after_attempts=False), budget


class _HeuristicMethod:
    def __init__(self, heuristic: Heuristic, width: int) -> None:
        self._heuristic, self._width = heuristic, width
        self._run, self._slice = _loop_around(heuristic), _PLAIN_STATES_BETWEEN_RETURNS
        if hasattr(heuristic, "py_func"):
            self._run, self._slice = _compiled_around(heuristic), _JITTED_STATES_BETWEEN_RETURNS

    def __call__(self, task: Task) -> None:
        """Running out of positions proves nothing here: the verdict stays "undecided"."""
        frontier, meter, status = _new_frontier(task.rules, self._width), task.meter, _PAUSED
        while status in (_PAUSED, _FULL):
            if status == _FULL:
                frontier = _doubled(frontier, meter)
            pause = meter.states + meter.allow(self._slice)
            try:
                status = self._run(task.layout, task.root, frontier, pause)
            except (Exception, SystemExit) as error:
                raise self._failure(task, frontier, error) from None
            meter.states = frontier.state.expanded
        if status == _WON:  # Not shortened, so that its length is the heuristic's own.
            steps = steps_to(frontier.visits, frontier.state.stored - 1)
            moves, _ = list_moves(task.rules, array_of(Opening, [task.opening]), [steps.tobytes()])
            task.best = Solution(steps, len(moves) - task.opening.count)

    def _failure(self, task: Task, frontier: _Frontier, error: BaseException) -> PiocheError:
        if not frontier.state.stored:  # It did not compile.
            _advance(task.layout, task.root, frontier, 0)
        child, (columns, cells, foundations) = frontier.state.scoring, frontier.children
        position = columns[child], cells[child], foundations[child]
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


def _loop_around(heuristic: Heuristic) -> _Loop:
    """One loop for both kinds of heuristic: numba can compile it around a jitted one."""

    def run(layout: Layout, root: Position, frontier: _Frontier, pause: int) -> int:
        columns, cells, foundations = frontier.children
        while True:
            status = _advance(layout, root, frontier, pause)
            if status != _TO_SCORE:
                return status
            for child in range(frontier.state.children):
                frontier.state.scoring = child
                score = float(heuristic(columns[child], cells[child], foundations[child]))
                if math.isnan(score):
                    raise ValueError("a heuristic must return a number, not NaN")
                frontier.scores[child] = score

    return run


@functools.lru_cache(maxsize=16)  # Compiling takes seconds.
def _compiled_around(heuristic: Heuristic) -> _Loop:
    return jitted(_loop_around(heuristic))


def _text(columns: Array2[int], cells: Array[int], foundations: Array[int]) -> str:
    with suppress(IndexError):  # The heuristic may have written over them.
        held, *rest = (
            names(ALL_CARDS[n] for n in row[row != NO_CARD]) for row in (cells, *columns)
        )
        return "\n".join([f"Freecells: {held}", *(f": {column}" for column in rest)])
    return f"{columns}\n{cells}\n{foundations}"


@kernel
def _advance(layout: Layout, root: Position, frontier: _Frontier, pause: int) -> int:
    """Queue the children just scored, and expand the best position unless `pause` have been."""
    state = frontier.state
    if state.stored == 0:
        _add_child(layout, frontier, root, NO_PARENT, 0)
        return _WON if is_won(root) else _TO_SCORE
    for child in range(state.children):
        layer, visit = state.layer + (state.width > 0), state.stored - state.children + child
        _push(frontier, frontier.scores[child], layer, visit)
    state.children = 0
    while state.width and state.waiting and _layer_is_full(frontier):
        _pop(frontier)
    if not state.waiting:
        return _EXHAUSTED
    if state.expanded >= pause:
        return _PAUSED
    if state.stored + MAX_STEPS > len(frontier.visits):
        return _FULL
    layer = widen(frontier.heap[0].layer)
    state.layer_size = 1 + state.layer_size * (layer == state.layer)
    state.layer = layer
    state.expanded += 1
    return _expand(layout, frontier, _pop(frontier))


@inlined
def _layer_is_full(frontier: _Frontier) -> bool:
    state = frontier.state
    return frontier.heap[0].layer == state.layer and state.layer_size == state.width


@inlined
def _expand(layout: Layout, frontier: _Frontier, parent: int) -> int:
    visit, steps = frontier.visits[unsigned(parent)], frontier.state.steps
    position = position_of(layout, Key(visit.low, visit.high))
    for choice in range(list_steps(layout, position, step_series(layout), steps)):
        after = play(layout, position, widen(steps[choice]))
        _add_child(layout, frontier, after, parent, widen(steps[choice]))
        if is_won(after):
            return _WON
    return _TO_SCORE


@inlined
def _add_child(
    layout: Layout, frontier: _Frontier, position: Position, parent: int, step: Step
) -> None:
    state, key = frontier.state, key_of(layout, position)
    slot = unsigned(find_slot(frontier.visits, frontier.slots, key))
    if not frontier.slots[slot]:
        frontier.slots[slot] = state.stored + 1
        visit = frontier.visits[unsigned(state.stored)]
        visit.low, visit.high = key
        visit.parent, visit.step = parent, step
        _write_arrays(layout, position, frontier.children, state.children)
        state.stored += 1
        state.children += 1


@inlined
def _write_arrays(layout: Layout, position: Position, arrays: _Children, row: int) -> None:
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
    write_foundations(layout, position.home, arrays.foundations[row])


@inlined
def _rank(entry: _Waiting) -> tuple[int, float, int]:
    return widen(entry.layer), entry.score, -widen(entry.visit)


@inlined
def _push(frontier: _Frontier, score: float, layer: int, visit: int) -> None:
    heap, hole = frontier.heap, frontier.state.waiting
    frontier.state.waiting += 1
    while hole and (layer, score, -visit) < _rank(heap[(hole - 1) // 2]):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole].score, heap[hole].layer, heap[hole].visit = score, layer, visit


@inlined
def _pop(frontier: _Frontier) -> int:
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
