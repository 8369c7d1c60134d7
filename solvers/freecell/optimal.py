"""The method `optimal`: A* over digs, in turns with the beams that shorten the best solution.

A* stores only positions that might beat that solution. deadlocks.py has its lower bound.
"""

from typing import Annotated, NamedTuple

from pioche.engine.freecell.packed.position import (
    TO_HOME,
    Layout,
    Position,
    StoredPosition,
    is_won,
    load,
    step_target,
    store,
)
from pioche.engine.freecell.packed.steps import Key, Keyed, key_of, position_of
from pioche.engine.jit.bits import popcount, prefetch, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, Record, empty, new, zeros
from pioche.solvers.freecell.deadlocks import (
    Deadlocks,
    lasting_deadlocks,
    least_moves_aside,
    prepare_deal,
)
from pioche.solvers.freecell.digs import MAX_DIGS, Digs, after_dig, list_digs, steps_of_digs
from pioche.solvers.freecell.fast import fast
from pioche.solvers.freecell.meter import UNLIMITED, OutOfBudget
from pioche.solvers.freecell.result import MEMORY_LIMIT
from pioche.solvers.freecell.short import shorten_by_beams
from pioche.solvers.freecell.tables import (
    NO_PARENT,
    PRIORITIES,
    Queue,
    Visit,
    find_slot,
    first_slot,
    index_visits,
    is_empty,
    lowest_priority,
    pop,
    push,
    steps_to,
)
from pioche.solvers.freecell.task import Search, Task

_RUNNING, _WON, _EXHAUSTED, _FULL = range(4)
_SUPERSEDED = 0xFFFF  # The cost of a visit whose position has since been reached more cheaply.
_VISITS_BETWEEN_RETURNS = 500_000
_SLOTS_PER_VISIT = 1.5
_SHARE_OF_MEMORY = 0.9
_GROWTH = 4
# Before each stretch of A*, the states spent on a shorter solution: it is A*'s upper bound.
_STAGES = ((30_000, 20_000), (250_000, 3_000_000), (3_000_000, UNLIMITED))


def optimal(task: Task) -> None:
    fast(task)
    if task.best is None:
        return
    for shortening_states, proof_states in _STAGES:
        search = AStar(task, task.best.cost)
        try:
            search.run(1)  # So that any budget yields a lower bound.
            if not search.is_over:
                shorten_by_beams(task, min(shortening_states, task.meter.states_left // 2))
                search.bound = task.best.cost
                search.run(proof_states)
        finally:
            task.least_cost = max(task.least_cost or 0, search.least_cost)
        if search.is_over:
            task.offer(search.solution)
            return


class _Link(Record):
    next: Int32


class _Child(Keyed):
    position: StoredPosition
    dig: int
    cost: int


class _State(Record):
    bound: int
    proved: int
    stored: int
    expanded: int
    winner: int
    queue: Queue
    digs: Digs
    children: Annotated[Array[_Child], MAX_DIGS]
    deadlocks: Deadlocks


class _Tables(NamedTuple):
    visits: Array[Visit]  # Their `step` is an index into the parent's digs.
    links: Array[_Link]
    slots: Array[Int32]


class AStar(Search):
    """Looks for a solution that costs less than `bound`, which may be lowered between runs."""

    states_a_slice = 5_000

    def __init__(self, task: Task, bound: int) -> None:
        super().__init__(task)
        self.bound, self._state = bound, new(_State)
        visit_bytes = Visit.dtype.itemsize + _Link.dtype.itemsize + 4 * _SLOTS_PER_VISIT
        room = task.meter.memory * _SHARE_OF_MEMORY - _State.dtype.itemsize
        # Planned down from the limit, so that the last copy, old beside new, stays within it.
        self._sizes = [min(int(room / visit_bytes), 2**30)]
        while self._sizes[-1] // _GROWTH >= 8 * MAX_DIGS:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self._tables = _Tables(empty(Visit, 0), empty(_Link, 0), zeros(Int32, 0))
        self._grow()

    @property
    def least_cost(self) -> int:
        """What has been proved so far: no solution costs less."""
        return self._state.proved

    def advance(self, states: int) -> None:
        layout, state = self.layout, self._state
        state.bound = min(self.bound, PRIORITIES)
        status = _search(layout, self.root, state, self._tables, states)
        self.meter.states += state.expanded
        self.is_over = status in (_WON, _EXHAUSTED)
        if status == _FULL:
            self._grow()
        elif status == _WON:
            path = steps_to(self._tables.visits, state.winner)
            self.solution = steps_of_digs(layout, self.root, layout.series, path, unparks=False)

    def _grow(self) -> None:
        if not self._sizes:
            raise OutOfBudget(MEMORY_LIMIT)
        size, stored = self._sizes.pop(), self._state.stored
        old = self._tables = self._tables._replace(slots=zeros(Int32, 0))  # Its memory goes first.
        visits, links = empty(Visit, size), empty(_Link, size)
        visits[:stored], links[:stored] = old.visits[:stored], old.links[:stored]
        del old, self._tables
        self._tables = _Tables(visits, links, zeros(Int32, int(size * _SLOTS_PER_VISIT)))
        for start in range(0, stored, _VISITS_BETWEEN_RETURNS):
            self.meter.allow(1)
            end = min(start + _VISITS_BETWEEN_RETURNS, stored)
            index_visits(visits, self._tables.slots, start, end)


@kernel
def _search(layout: Layout, root: Position, state: _State, tables: _Tables, allowed: int) -> int:
    state.expanded = 0
    if state.stored == 0:
        prepare_deal(layout, root, state.deadlocks)
        _describe(layout, root, 0, 0, state.children[0], tables.slots)
        _store(layout, state, tables, NO_PARENT, state.children[0])
    while not is_empty(state.queue) and lowest_priority(state.queue) < state.bound:
        state.proved = lowest_priority(state.queue)
        if state.expanded == allowed:
            return _RUNNING
        if state.stored + MAX_DIGS > len(tables.visits):
            return _FULL
        index = pop(state.queue, tables.links)
        visit = tables.visits[unsigned(index)]
        if visit.cost == _SUPERSEDED:
            continue
        position = position_of(layout, Key(visit.low, visit.high))
        if is_won(position):
            state.winner = index
            return _WON
        state.expanded += 1
        count = _make_children(layout, position, widen(visit.cost), state, tables.slots)
        for child in range(count):
            _store(layout, state, tables, index, state.children[child])
    state.proved = state.bound
    return _EXHAUSTED


@inlined
def _make_children(
    layout: Layout, position: Position, cost: int, state: _State, slots: Array[Int32]
) -> int:
    """Build the children that a quick bound does not rule out, and return their number."""
    digs, count = state.digs, 0
    list_digs(layout, position, layout.series, digs)
    least_moves_aside(layout, position, state.deadlocks)
    for dig in range(digs.count):
        parked, step = digs.parked[dig], digs.step[dig]
        total = cost + popcount(parked) + (step_target(step) != TO_HOME)
        if total + lasting_deadlocks(layout, position, state.deadlocks, parked, step) < state.bound:
            after = after_dig(layout, position, parked, step)
            _describe(layout, after, dig, total, state.children[unsigned(count)], slots)
            count += 1
    return count


@inlined
def _describe(
    layout: Layout, position: Position, dig: int, cost: int, child: _Child, slots: Array[Int32]
) -> None:
    key = key_of(layout, position)
    store(child.position, position)
    child.low, child.high = key
    child.dig, child.cost = dig, cost
    prefetch(slots, first_slot(key, len(slots)))


@inlined
def _store(layout: Layout, state: _State, tables: _Tables, parent: int, child: _Child) -> None:
    """Queue a child if it is new or cheaper than before, and might beat the bound."""
    visits, slots = tables.visits, tables.slots
    slot = unsigned(find_slot(visits, slots, Key(child.low, child.high)))
    earlier = slots[slot] - 1
    if earlier >= 0 and visits[unsigned(earlier)].cost <= child.cost:
        return
    estimate = child.cost + least_moves_aside(layout, load(child.position), state.deadlocks)
    if estimate >= state.bound:
        return
    if earlier >= 0:
        visits[unsigned(earlier)].cost = _SUPERSEDED
    slots[slot] = state.stored + 1
    visit = visits[unsigned(state.stored)]
    visit.low, visit.high = child.low, child.high
    visit.parent, visit.step, visit.cost = parent, child.dig, child.cost
    push(state.queue, tables.links, state.stored, max(estimate, state.proved))
    state.stored += 1
