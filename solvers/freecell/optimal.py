"""The method `optimal`: A* over digs, in turns with beams that shorten the best solution.

A* stores only positions that might beat that solution. deadlocks.py has its lower bound.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import (
    TO_HOME,
    Layout,
    Position,
    Steps,
    StoredPosition,
    as_dealt,
    is_won,
    load,
    step_target,
    store,
)
from pioche.engine.freecell.packed.steps import Key, Keyed, key_of, position_of
from pioche.engine.jit.bits import popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, Record, new, new_aligned
from pioche.solvers.freecell.deadlocks import (
    Deadlocks,
    bound_after,
    examine,
    least_moves_aside,
    prepare_deal,
    quick_bound,
)
from pioche.solvers.freecell.digs import MAX_DIGS, Digs, after_dig, list_digs, steps_of_digs
from pioche.solvers.freecell.fast import fast
from pioche.solvers.freecell.meter import UNLIMITED
from pioche.solvers.freecell.short import shorten_by_beams
from pioche.solvers.freecell.tables import (
    NO_NODE,
    PRIORITIES,
    NodeTable,
    Queue,
    Visit,
    crowding,
    enter,
    first_slot,
    hash_of,
    is_empty,
    likely_node,
    look_up,
    lowest_priority,
    pop,
    prefetch_node,
    prefetch_slot,
    push,
    scramble,
    steps_to,
)
from pioche.solvers.freecell.task import Search, Task

_RUNNING, _WON, _EXHAUSTED, _FULL = range(4)
_SUPERSEDED = 0xFFFF  # The cost of a visit whose position has since been reached more cheaply.
_SHARE_OF_MEMORY, _BEAMS_SHARE = 0.88, 0.08
_NETWORK_STATES = 30_000
# The width of a beam, and the states of the stretch of A* after it.
_STAGES = (64, 20_000), (512, 400_000), (4_096, 3_000_000), (32_768, UNLIMITED)


def optimal(task: Task) -> None:
    fast(task)
    if task.best is None:
        return
    search = AStar(task, task.best.cost)
    try:
        search.run(1)  # So that any budget yields a lower bound.
        if not search.is_over and task.rules.series != "single":  # The networks learnt on series.
            shorten_by_beams(task, min(_NETWORK_STATES, task.meter.states_left // 2))
        for width, proof_states in _STAGES:
            if not search.is_over:
                task.offer(_Beam(task, task.best.cost, width, search.deadlocks).find())
                search.bound = task.best.cost
                search.run(proof_states)
    finally:
        task.least_cost = search.least_cost
    task.offer(search.solution)


class _Node(Visit):
    """Its `step` is an index into its parent's digs."""

    next: Int32
    moves_left: Int32  # At least.


class _Child(Keyed):
    position: StoredPosition
    hashed: int
    dig: int
    cost: int


class _State(Record):
    bound: int
    width: int  # Of a beam: the most positions of one cost that it expands. 0 for A*.
    proved: int
    stored: int
    expanded: int
    winner: int
    queue: Queue
    layers: Annotated[Array[Int32], PRIORITIES]  # By cost: the positions expanded.
    crowds: Annotated[Array[Int32], 2**16]
    digs: Digs
    children: Annotated[Array[_Child], MAX_DIGS]


class AStar(Search):
    """Looks for a solution that costs less than `bound`, which may be lowered between runs."""

    states_a_slice = 10_000
    share_of_memory = _SHARE_OF_MEMORY

    def __init__(self, task: Task, bound: int) -> None:
        super().__init__(task)
        self.bound, self.deadlocks, self._state = bound, new_aligned(Deadlocks), new(_State)
        self._table = NodeTable(task.meter, self.share_of_memory, _Node)

    @property
    def least_cost(self) -> int:
        """What has been proved so far: no solution costs less."""
        return self._state.proved

    def advance(self, states: int) -> None:
        layout, state, table = self.layout, self._state, self._table
        state.bound = min(self.bound, PRIORITIES)
        status = _search(layout, self.root, state, self.deadlocks, table.nodes, table.slots, states)
        self.meter.states += state.expanded
        self.is_over = status in (_WON, _EXHAUSTED)
        if status == _FULL:
            self._grow()
        elif status == _WON:
            path = steps_to(table.nodes, state.winner)
            self.solution = steps_of_digs(layout, self.root, layout.series, path, unparks=False)

    def _grow(self) -> None:
        self._table.grow(self._state.stored)


class _Beam(AStar):
    """The same search through only the most promising positions of each cost. It proves nothing."""

    share_of_memory = _BEAMS_SHARE

    def __init__(self, task: Task, bound: int, width: int, deadlocks: Deadlocks) -> None:
        super().__init__(task, bound)
        self._state.width, self.deadlocks = width, deadlocks  # Their memo serves both.

    def find(self) -> Steps | None:
        self.run(UNLIMITED)
        return self.solution

    def _grow(self) -> None:
        if self._table.can_grow:
            super()._grow()
        else:
            self.is_over = self.meter.is_cramped = True


@kernel
def _search(
    layout: Layout,
    root: Position,
    state: _State,
    deadlocks: Deadlocks,
    nodes: Array[_Node],
    slots: Array[Int32],
    allowed: int,
) -> int:
    state.expanded, queue, digs = 0, state.queue, state.digs
    if state.stored == 0:
        prepare_deal(layout, root, deadlocks)
        child = state.children[0]
        _describe(layout, root, child, slots)
        enter(slots, first_slot(child.hashed, len(slots)), child.hashed, 0)
        _store(state, nodes, NO_NODE, child, least_moves_aside(layout, root, deadlocks))
    while not is_empty(queue) and (state.width or lowest_priority(queue) < state.bound):
        state.proved = lowest_priority(queue)
        if state.expanded == allowed:
            return _RUNNING
        if state.stored + MAX_DIGS > len(nodes):
            return _FULL
        index = pop(queue, nodes)
        node = nodes[unsigned(index)]
        prefetch_node(nodes, node.next)
        cost, moves_left = widen(node.cost), widen(node.moves_left)
        if cost == _SUPERSEDED or _is_full(state, cost):
            continue
        state.layers[unsigned(cost)] += 1
        position = position_of(layout, Key(node.low, node.high))
        if is_won(position):
            state.winner = index
            return _WON
        state.expanded += 1
        count = _make_children(layout, position, node, state, deadlocks, slots)
        for each in range(count):
            prefetch_node(nodes, likely_node(slots, state.children[each].hashed))
        for each in range(count):
            child = state.children[each]
            slot, earlier = look_up(nodes, slots, Key(child.low, child.high), child.hashed)
            if earlier != NO_NODE and nodes[unsigned(earlier)].cost <= child.cost:
                continue
            dig = digs.parked[unsigned(child.dig)], digs.step[unsigned(child.dig)]
            left = bound_after(layout, position, deadlocks, moves_left, dig, load(child.position))
            if child.cost + left < state.bound:
                if earlier != NO_NODE:
                    nodes[unsigned(earlier)].cost = _SUPERSEDED
                enter(slots, slot, child.hashed, state.stored)
                _store(state, nodes, index, child, left)
    state.proved = state.bound
    return _EXHAUSTED


@inlined
def _is_full(state: _State, cost: int) -> bool:
    return 0 < state.width <= state.layers[unsigned(cost)]


@inlined
def _make_children(
    layout: Layout,
    position: Position,
    node: _Node,
    state: _State,
    deadlocks: Deadlocks,
    slots: Array[Int32],
) -> int:
    """Build the children that a quick bound does not rule out, and return their number."""
    digs, count = state.digs, 0
    list_digs(layout, position, layout.series, digs)
    examine(layout, position, deadlocks)
    for dig in range(digs.count):
        parked, step = digs.parked[dig], digs.step[dig]
        cost = widen(node.cost) + popcount(parked) + (step_target(step) != TO_HOME)
        left = quick_bound(layout, position, deadlocks, widen(node.moves_left), (parked, step))
        if cost + left < state.bound and not _is_full(state, cost):
            child = state.children[unsigned(count)]
            child.dig, child.cost = dig, cost
            _describe(layout, after_dig(layout, position, parked, step), child, slots)
            count += 1
    return count


@inlined
def _describe(layout: Layout, position: Position, child: _Child, slots: Array[Int32]) -> None:
    store(child.position, position)
    child.low, child.high = key = key_of(layout, position)
    child.hashed = hash_of(key)
    prefetch_slot(slots, child.hashed)


@inlined
def _store(state: _State, nodes: Array[_Node], parent: int, child: _Child, moves_left: int) -> None:
    node = nodes[unsigned(state.stored)]
    node.low, node.high, node.moves_left = child.low, child.high, moves_left
    node.parent, node.step, node.cost = parent, child.dig, child.cost
    estimate = child.cost + moves_left
    priority = (
        _beam_priority(state, child, estimate) if state.width else max(estimate, state.proved)
    )
    push(state.queue, nodes, state.stored, priority)
    state.stored += 1


@inlined
def _beam_priority(state: _State, child: _Child, estimate: int) -> int:
    """Mostly the cost, so that layers fill in order. Tuned on deals above 2,000,000,000."""
    position = load(child.position)
    room_in_use = 5 * popcount(position.cells) + 4 * popcount(position.bases)
    crowd = crowding(state.crowds, as_dealt(position) ^ scramble(position.home + child.cost))
    promise = 7 * estimate + room_in_use + 2 * popcount(as_dealt(position)) + 2 * crowd
    return min(30 * child.cost + promise, PRIORITIES - 1)
