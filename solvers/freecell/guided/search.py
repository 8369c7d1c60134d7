"""One loop for best-first and beam search.

A child is only a (parent, step) in a queue until it is popped. Its priority is its parent's
value plus its step's regret: how far its score falls short of its best sibling's. Best-first
search has one queue. A beam pops a layer from one queue while it fills the other.
"""

from typing import Annotated, NamedTuple

from pioche.engine.freecell.packed.packing import Ends, Opening, pack
from pioche.engine.freecell.packed.position import (
    Layout,
    Position,
    Step,
    as_dealt,
    is_won,
    load,
    play,
    settle,
    step_card,
)
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    StepBuffer,
    key_of,
    list_steps,
    moves_aside,
    step_series,
)
from pioche.engine.jit.bits import copy_record, popcount, shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import (
    Array,
    Int32,
    Record,
    UInt16,
    array_of,
    dtype_of,
    new_aligned,
    zeros,
)
from pioche.engine.jit.vectors import read_out, sum_rows
from pioche.solvers.freecell.guided.features import (
    Features,
    Node,
    describe_position,
    describe_step,
    move_node,
    open_node,
)
from pioche.solvers.freecell.guided.network import OUTPUT_BITS, Network, Vector
from pioche.solvers.freecell.tables import (
    NO_PARENT,
    PRIORITIES,
    Queue,
    Visit,
    clear,
    is_empty,
    pop,
    probe,
    push,
    scramble,
    steps_to,
)
from pioche.solvers.freecell.task import Task

UNIT_BITS = 4  # Priorities count sixteenths of a move.
UNIT = 1 << UNIT_BITS
VALUE_BITS = 3  # The value head counts in eights, to keep its weights near 1.
NO_SOLUTION = 1 << 15
RUNNING, FINISHED, EXHAUSTED = range(3)

_CHILDREN = 12  # Queue room for each node; the average is about half of it.
_LAYERS = 128
_SLOTS_PER_VISIT = 3
_TALLIES_PER_NODE = 8
_LAST_BASE = 1 << 30
_VISITS_BETWEEN_RETURNS = 30_000


class Plan(NamedTuple):
    """How one search runs."""

    visits: int  # It ends after this many.
    width: int  # Of the beam; 0 for best-first search.
    regret_weight: int  # The priority that a logit of regret adds.
    noise: int = 0  # The most priority added at random to a step,
    seed: int = 0  # drawn from this seed.
    home_cost: int = 1  # 0 to count moves, as every solution has the same number of moves home.
    most_alike: int = 0  # If not 0, the most in a layer with the same cards home and as dealt.
    value_weight: int = UNIT  # The priority that a move of value adds.


def beam(width: int, **options: int) -> Plan:
    """A beam with room for 128 layers: few solutions have more steps."""
    return Plan(width * _LAYERS, width, **options)


class StoredPlan(Record):
    visits: int
    width: int
    regret_weight: int
    noise: int
    seed: int
    home_cost: int
    most_alike: int
    value_weight: int


class _Child(Record):
    node: Int32
    next: Int32
    step: UInt16


class _State(Record):
    hidden: Vector
    step_hidden: Vector
    features: Features
    plan: StoredPlan
    steps: StepBuffer
    scores: Annotated[Array[int], MAX_STEPS]
    ends: Ends
    base: int
    visited: int
    half: int  # Of the nodes, children and queues: the one that a beam is filling.
    layer_size: int
    queued: int
    best_cost: int
    best_visit: int
    queues: Annotated[Array[Queue], 2]


class Workspace(NamedTuple):
    """A search's memory, which the next search takes over without clearing it."""

    state: _State
    nodes: Array[Node]
    children: Array[_Child]
    visits: Array[Visit]
    slots: Array[Int32]
    tallies: Array[UInt16]  # Of the positions in this layer that are alike, by a hash.


def _arrays(plan: Plan) -> list[tuple[type, int]]:
    nodes = 2 * plan.width or plan.visits
    return [
        (Node, nodes),
        (_Child, nodes * _CHILDREN + 2 * MAX_STEPS),
        (Visit, plan.visits),
        (Int32, plan.visits * _SLOTS_PER_VISIT),
        (UInt16, _tally_count(plan)),
    ]


@inlined
def _tally_count(plan: Plan | StoredPlan) -> int:
    return plan.width * _TALLIES_PER_NODE if plan.most_alike else 0


def workspace_bytes(plan: Plan) -> int:
    return sum(count * dtype_of(kind).itemsize for kind, count in _arrays(plan))


def new_workspace(plan: Plan) -> Workspace:
    """Room for this plan and any smaller one."""
    return Workspace(new_aligned(_State), *(zeros(kind, count) for kind, count in _arrays(plan)))


def run_guided(task: Task, network: Network, plan: Plan) -> None:
    """Offer the cheapest solution that this plan finds, if it finds one."""
    space, visited, status = new_workspace(plan), 0, RUNNING
    begin(space, task.layout, task.opening, array_of(StoredPlan, [plan])[0])
    while status == RUNNING:
        pause = visited + task.meter.allow(_VISITS_BETWEEN_RETURNS)
        status = advance(space, task.layout, network, pause)
        task.meter.states += space.state.visited - visited
        visited = space.state.visited
    if space.state.best_cost != NO_SOLUTION:
        task.offer(steps_to(space.visits, space.state.best_visit))


@kernel
def begin(space: Workspace, layout: Layout, opening: Opening, plan: StoredPlan) -> None:
    state = space.state
    copy_record(state.plan, plan)
    state.base += state.visited + 1
    if state.base > _LAST_BASE:
        for slot in range(len(space.slots)):
            space.slots[slot] = 0
        state.base = 1
    state.visited = state.half = state.layer_size = state.queued = 0
    state.best_cost = NO_SOLUTION
    clear(state.queues[0])
    clear(state.queues[1])
    root = settle(layout, pack(layout, opening, state.ends))
    open_node(space.nodes[0], layout, opening, root)
    _visit(space, layout, root, NO_PARENT, 0, 0)
    space.nodes[0].visit = 0


@kernel
def advance(space: Workspace, layout: Layout, network: Network, pause: int) -> int:
    """Search on until `pause` positions have been visited in all, and say how things stand."""
    state = space.state
    if state.best_cost == 0:
        return FINISHED
    while state.visited < min(pause, state.plan.visits):
        # The newest visit is always the one that waits to be expanded.
        _expand(space, layout, network)
        if not _pop_new_node(space, layout):
            return EXHAUSTED if state.best_cost == NO_SOLUTION else FINISHED
    return RUNNING if state.visited < state.plan.visits else FINISHED


@inlined
def _visit(
    space: Workspace, layout: Layout, position: Position, parent: int, step: Step, cost: int
) -> bool:
    """Record a position, unless it was reached before (for a beam: at no greater cost)."""
    state, key = space.state, key_of(layout, position)
    slot_count = state.plan.visits * _SLOTS_PER_VISIT
    slot = unsigned(probe(space.visits, space.slots, slot_count, state.base, key))
    known = space.slots[slot] - state.base
    if known >= 0 and (not state.plan.width or space.visits[unsigned(known)].cost <= cost):
        return False
    space.slots[slot] = state.base + state.visited
    visit = space.visits[unsigned(state.visited)]
    visit.low, visit.high = key
    visit.parent, visit.step, visit.cost = parent, step, cost
    if is_won(position):
        state.best_cost, state.best_visit = cost, state.visited
    state.visited += 1
    return True


@inlined
def _admit(
    space: Workspace, layout: Layout, position: Position, parent: int, step: Step, cost: int
) -> bool:
    """`_visit`, unless the layer has enough like it: variations on one idea would fill a beam."""
    plan, tally = space.state.plan, unsigned(0)
    if plan.most_alike:
        mixed = shift_right(scramble(scramble(as_dealt(position)) ^ position.home), 32)
        tally = unsigned(shift_right(mixed * _tally_count(plan), 32))
        if space.tallies[tally] >= plan.most_alike:
            return False
    is_new = _visit(space, layout, position, parent, step, cost)
    if plan.most_alike:
        space.tallies[tally] += is_new
    return is_new


@inlined
def _pop_new_node(space: Workspace, layout: Layout) -> bool:
    """Pop children until one is new, and build its node. False when the search is over."""
    state, width = space.state, space.state.plan.width
    while True:
        queue = state.queues[unsigned(state.half ^ (width > 0))]
        if width and (state.layer_size == width or is_empty(queue)):
            if is_empty(state.queues[unsigned(state.half)]):
                return False
            clear(queue)
            for tally in range(_tally_count(state.plan)):
                space.tallies[tally] = 0
            state.half ^= 1
            state.layer_size = state.queued = 0
            continue
        if is_empty(queue):
            return False
        child = space.children[unsigned(pop(queue, space.children))]
        parent, step = space.nodes[unsigned(child.node)], widen(child.step)
        position = play(layout, load(parent.position), step)
        cost = space.visits[unsigned(parent.visit)].cost
        cost += max(moves_aside(layout, load(parent.position), step), state.plan.home_cost)
        # Each blocker of its own suit has yet to move aside, alone or in a series.
        owed = parent.suit_blockers & ~(parent.position.on_first | parent.position.on_second)
        if cost + popcount(owed & ~(1 << step_card(step))) >= state.best_cost:
            continue
        if not _admit(space, layout, position, widen(parent.visit), step, cost):
            continue
        if is_won(position) and not width:
            return False
        index = unsigned(state.half * width + state.layer_size)
        copy_record(space.nodes[index], parent)
        move_node(space.nodes[index], step, position)
        space.nodes[index].visit = state.visited - 1
        return True


@inlined
def _expand(space: Workspace, layout: Layout, network: Network) -> None:
    """Score the newest node's steps, and queue them."""
    state, plan, features = space.state, space.state.plan, space.state.features
    index = state.half * plan.width + state.layer_size
    node = space.nodes[unsigned(index)]
    state.layer_size += 1
    count = list_steps(layout, load(node.position), step_series(layout), state.steps)
    if count == 0:
        return

    used = describe_position(layout, node, features)
    sum_rows(state.hidden, network.bias, network.rows, features.position_rows[:used])
    value = read_out(state.hidden, network.value_head)
    priority = (value * plan.value_weight) >> (OUTPUT_BITS - VALUE_BITS)
    if plan.width:
        priority += space.visits[unsigned(node.visit)].cost * UNIT
    priority = max(priority + 8 * UNIT, 0)

    best = -(1 << 62)
    for choice in range(count):
        rows = describe_step(node, features, widen(state.steps[choice]))
        sum_rows(state.step_hidden, state.hidden, network.rows, rows)
        state.scores[choice] = read_out(state.step_hidden, network.step_head)
        best = max(best, state.scores[choice])

    room = (plan.width or plan.visits) * _CHILDREN + MAX_STEPS
    count = min(count, room - state.queued)
    first, queue = state.half * room + state.queued, state.queues[unsigned(state.half)]
    state.queued += count
    random = scramble((plan.seed << 32) | state.visited)
    for choice in range(count):
        regret = ((best - state.scores[choice]) * plan.regret_weight) >> OUTPUT_BITS
        random *= 0x5851F42D4C957F2D
        noise = (shift_right(random, 48) * plan.noise) >> 16
        child = space.children[unsigned(first + choice)]
        child.node, child.step = index, state.steps[choice]
        push(queue, space.children, first + choice, min(priority + regret + noise, PRIORITIES - 1))
