"""The method `optimal`: A* over digs, in turns with beams that shorten the best solution.

A* stores only positions that might beat that solution. deadlocks.py has its lower bound.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import (
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Step,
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
from pioche.engine.jit.types import Array, Int32, Record, new, zeros
from pioche.solvers.freecell.deadlocks import (
    MEMOS,
    Deadlocks,
    Memo,
    examine,
    fewest_movers,
    movers_after,
    prepare_deal,
    quick_bound,
)
from pioche.solvers.freecell.digs import MAX_DIGS, Digs, after_dig, list_digs, steps_of_digs
from pioche.solvers.freecell.fast import fast
from pioche.solvers.freecell.meter import UNLIMITED
from pioche.solvers.freecell.short import shorten_a_hard_win, shorten_by_beams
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
_MOST_CHILDREN = MAX_DIGS + 128  # A batch takes another position only if all its digs would fit.
_BATCH = 8  # So many positions are expanded together, and their cache misses overlap.
# The width of a beam, and the states of the stretch of A* after it.
_STAGES = (64, 20_000), (512, 400_000), (4_096, 3_000_000), (32_768, UNLIMITED)


def optimal(task: Task) -> None:
    fast(task)
    if task.best is None:
        return
    search = AStar(task, task.best.cost)
    try:
        search.run(1)  # So that any budget yields a lower bound.
        shorten_a_hard_win(task)
        if not search.is_over and task.rules.series != "single":  # The networks learnt on series.
            shorten_by_beams(task, min(_NETWORK_STATES, task.meter.states_left // 2))
        for width, proof_states in _STAGES:
            if not search.is_over:
                task.offer(_Beam(task, task.best.cost, width, search.memos).find())
                search.bound = task.best.cost
                search.run(proof_states)
    finally:
        task.least_cost = search.least_cost
    task.offer(search.solution)


class _Node(Visit):
    """Its `step` is an index into its parent's digs."""

    next: Int32
    movers: CardSet  # At least as many moves aside are left.


class _Parent(Record):
    deadlocks: Deadlocks
    position: StoredPosition
    node: int


class _Child(Keyed):
    position: StoredPosition
    hashed: int
    parent: int  # In the batch.
    dig: int
    parked: CardSet
    step: Step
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
    parent_count: int
    parents: Annotated[Array[_Parent], _BATCH]
    child_count: int
    children: Annotated[Array[_Child], _MOST_CHILDREN]


class AStar(Search):
    """Looks for a solution that costs less than `bound`, which may be lowered between runs."""

    states_a_slice = 10_000
    share_of_memory = _SHARE_OF_MEMORY

    def __init__(self, task: Task, bound: int) -> None:
        super().__init__(task)
        self.bound, self.memos, self._state = bound, zeros(Memo, MEMOS), new(_State)
        self._table = NodeTable(task.meter, self.share_of_memory, _Node)

    @property
    def least_cost(self) -> int:
        """What has been proved so far: no solution costs less."""
        return self._state.proved

    def advance(self, states: int) -> None:
        layout, state, table = self.layout, self._state, self._table
        state.bound = min(self.bound, PRIORITIES)
        status = _search(layout, self.root, state, self.memos, table.nodes, table.slots, states)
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

    def __init__(self, task: Task, bound: int, width: int, memos: Array[Memo]) -> None:
        super().__init__(task, bound)
        self._state.width, self.memos = width, memos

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
    memos: Array[Memo],
    nodes: Array[_Node],
    slots: Array[Int32],
    allowed: int,
) -> int:
    state.expanded, queue = 0, state.queue
    if state.stored == 0:
        for index in range(_BATCH):
            prepare_deal(layout, root, state.parents[index].deadlocks)
        child, deadlocks = state.children[0], state.parents[0].deadlocks
        _describe(layout, root, child, slots)
        enter(slots, first_slot(child.hashed, len(slots)), child.hashed, 0)
        _store(state, nodes, NO_NODE, child, fewest_movers(layout, root, deadlocks, memos))
    # A batch outlasts a return, so the search is the same for any slices and any memory.
    while True:
        while _takes_another(state):
            state.proved = lowest_priority(queue)
            if state.expanded == allowed:
                return _RUNNING
            index = pop(queue, nodes)
            node = nodes[unsigned(index)]
            prefetch_node(nodes, node.next)
            if node.cost == _SUPERSEDED or _is_full(state, widen(node.cost)):
                continue
            state.layers[node.cost] += 1
            position = position_of(layout, Key(node.low, node.high))
            if is_won(position):
                state.winner = index
                return _WON
            state.expanded, state.parents[state.parent_count].node = state.expanded + 1, index
            _make_children(layout, position, node, state, slots)
        if state.parent_count == 0:
            state.proved = state.bound
            return _EXHAUSTED
        if state.stored + state.child_count > len(nodes):
            return _FULL
        for each in range(state.child_count):
            prefetch_node(nodes, likely_node(slots, state.children[each].hashed))
        for each in range(state.child_count):
            _arrive(layout, state, memos, nodes, slots, state.children[each])
        state.parent_count = state.child_count = 0


@inlined
def _takes_another(state: _State) -> bool:
    """A batch has one priority, since its children may have to come before the next."""
    has_room = state.parent_count < _BATCH and state.child_count + MAX_DIGS <= _MOST_CHILDREN
    if is_empty(state.queue) or not has_room:
        return False
    priority = lowest_priority(state.queue)
    is_hopeful = state.width > 0 or priority < state.bound
    return is_hopeful and (state.parent_count == 0 or priority == state.proved)


@inlined
def _is_full(state: _State, cost: int) -> bool:
    return 0 < state.width <= state.layers[unsigned(cost)]


@inlined
def _make_children(
    layout: Layout, position: Position, node: _Node, state: _State, slots: Array[Int32]
) -> None:
    """Add a parent to the batch, with the children that a quick bound does not rule out."""
    digs, parent = state.digs, state.parents[unsigned(state.parent_count)]
    store(parent.position, position)
    list_digs(layout, position, layout.series, digs)
    examine(layout, position, parent.deadlocks)
    for dig in range(digs.count):
        parked, step = digs.parked[dig], digs.step[dig]
        cost = widen(node.cost) + popcount(parked) + (step_target(step) != TO_HOME)
        left = quick_bound(layout, position, parent.deadlocks, node.movers, (parked, step))
        if cost + left < state.bound and not _is_full(state, cost):
            child = state.children[unsigned(state.child_count)]
            child.parent, child.cost = state.parent_count, cost
            child.dig, child.parked, child.step = dig, parked, step
            _describe(layout, after_dig(layout, position, parked, step), child, slots)
            state.child_count += 1
    state.parent_count += 1


@inlined
def _arrive(
    layout: Layout,
    state: _State,
    memos: Array[Memo],
    nodes: Array[_Node],
    slots: Array[Int32],
    child: _Child,
) -> None:
    slot, earlier = look_up(nodes, slots, Key(child.low, child.high), child.hashed)
    if earlier != NO_NODE and nodes[unsigned(earlier)].cost <= child.cost:
        return
    parent, dig = state.parents[unsigned(child.parent)], (child.parked, child.step)
    before, after, movers = load(parent.position), load(child.position), nodes[parent.node].movers
    movers = movers_after(layout, before, parent.deadlocks, memos, movers, dig, after)
    if child.cost + popcount(movers) < state.bound:
        if earlier != NO_NODE:
            nodes[unsigned(earlier)].cost = _SUPERSEDED
        enter(slots, slot, child.hashed, state.stored)
        _store(state, nodes, parent.node, child, movers)


@inlined
def _describe(layout: Layout, position: Position, child: _Child, slots: Array[Int32]) -> None:
    store(child.position, position)
    child.low, child.high = key = key_of(layout, position)
    child.hashed = hash_of(key)
    prefetch_slot(slots, child.hashed)


@inlined
def _store(state: _State, nodes: Array[_Node], parent: int, child: _Child, movers: CardSet) -> None:
    node = nodes[unsigned(state.stored)]
    node.low, node.high, node.movers = child.low, child.high, movers
    node.parent, node.step, node.cost = parent, child.dig, child.cost
    estimate = child.cost + popcount(movers)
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
