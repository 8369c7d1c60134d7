"""The method `short`: find a solution as `fast` does, then spend the budget on shortening it."""

import math
from typing import NamedTuple

from pioche.engine.freecell.packed.position import Layout, Position, Steps, is_won, play
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    Key,
    key_of,
    list_steps,
    moves_aside,
    new_step_buffer,
    position_of,
    step_series,
)
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, Record, new, zeros
from pioche.solvers.freecell.fast import fast
from pioche.solvers.freecell.guided.network import is_tight, network_for
from pioche.solvers.freecell.guided.search import Plan, run_guided, workspace_bytes
from pioche.solvers.freecell.meter import UNLIMITED
from pioche.solvers.freecell.tables import (
    PRIORITIES,
    Queue,
    Visit,
    find_slot,
    is_empty,
    lowest_priority,
    pop,
    push,
    steps_to,
)
from pioche.solvers.freecell.task import Task

SHORT_STATES = 100_000  # What it spends on shortening when it is given no budget.

_HARD_STATES = 20_000  # A win that took more than this to find, beams are unlikely to find again.
_FIRST_WIDTH, _WIDENING, _WIDEST = 128, 64, 2**21
_NEAR, _FAR, _NEIGHBOUR_BYTES = 40_000, 500_000, 64
_MOST_MOVES = 200  # A longer solution is worth some seconds more.
_PATIENCES, _PROVER_STATES = (16, 36), 2_000_000
_VISITS_BETWEEN_RETURNS, _UNFINISHED = 20_000, -1


def short(task: Task) -> None:
    fast(task)
    if task.best is None:
        return
    task.offer(task.best.steps)
    budget = task.meter.budget
    has_budget = budget.max_states is not None or budget.max_seconds is not None
    shorten_a_hard_win(task)
    shorten_by_beams(task, UNLIMITED if has_budget else SHORT_STATES)


def shorten_by_beams(task: Task, states: int) -> None:
    """Run a narrow beam, and from what it took, the widest that the budget has room for."""
    meter, network = task.meter, network_for(task.rules, short=True)
    goal, width, last_visits = meter.states + min(states, meter.states_left), 0, 0
    affordable = min(states, meter.states_left) / 64
    while task.best is not None and task.best.cost > 0:
        wider = int(min(affordable, width * _WIDENING or _FIRST_WIDTH, _WIDEST))
        plan = _shortening_plan(task.rules, max(wider, 1), len(task.best.steps))
        fitting = int(0.9 * meter.memory / workspace_bytes(plan) * plan.width)
        meter.is_cramped |= fitting < wider
        if min(wider, fitting) <= 1.5 * width:
            return
        width = min(wider, fitting)
        before, started = meter.states, meter.seconds
        plan = _shortening_plan(task.rules, width, len(task.best.steps))
        run_guided(task, network, plan)
        visits = meter.states - before
        if visits == last_visits:  # The beam held every position: a wider one would too.
            return
        timely = 0.6 * meter.seconds_left * visits / (meter.seconds - started)
        affordable = 0.9 * min(goal - meter.states, timely) * width / visits
        last_visits = visits


def _shortening_plan(rules: Rules, width: int, steps: int) -> Plan:
    layers = min(math.ceil(1.2 * steps) + 10, 200)
    plan = Plan(width * layers, width, regret_weight=12, home_cost=0)
    if rules.by_suit or is_tight(rules):  # Their wins take long runs of positions that are alike.
        return plan
    # Training to rank positions stretches their values, which then outweigh the moves made.
    return plan._replace(regret_weight=3, value_weight=10, most_alike=1 + math.isqrt(width) // 8)


class _Link(Record):
    visit: Int32
    next: Int32


class _Progress(Record):
    stored: int
    gathered: int  # The visits whose neighbours have been stored.
    queued: int
    queue: Queue


class _Neighbourhood(NamedTuple):
    progress: _Progress
    visits: Array[Visit]
    slots: Array[Int32]
    links: Array[_Link]
    legal: Steps


def shorten_a_hard_win(task: Task) -> None:
    """The prover's win wanders. If that cannot be cut out, it looks again and counts its digs."""
    if task.meter.states <= _HARD_STATES:
        return
    from pioche.solvers.freecell.proving.prover import Prover

    shorten_nearby(task, _NEAR)
    for patience in _PATIENCES:
        if task.best and task.moves_at(task.best.cost) > _MOST_MOVES:
            search = Prover(task, patience=patience)
            search.run(_PROVER_STATES)
            task.offer(search.solution)
            del search
            shorten_nearby(task, _NEAR)
    if task.best and task.moves_at(task.best.cost) > _MOST_MOVES:
        shorten_nearby(task, _FAR)


def shorten_nearby(task: Task, neighbours: int) -> None:
    """Take the cheapest way through the positions near the solution, for as long as that helps."""
    before = None
    while task.best is not before and task.best is not None and task.best.cost < PRIORITIES:
        before = task.best
        if neighbours * _NEIGHBOUR_BYTES > task.meter.memory:
            task.meter.is_cramped = True
            return
        task.offer(_way_nearby(task, before.steps, task.meter.allow(neighbours)))


def _way_nearby(task: Task, steps: Steps, neighbours: int) -> Steps | None:
    count = len(steps) + 1 + neighbours
    tables = zeros(Visit, count), zeros(Int32, 2 * count + 1), zeros(_Link, 4 * count)
    near, won = _Neighbourhood(new(_Progress), *tables, new_step_buffer()), _UNFINISHED
    while not _gather(task.layout, task.root, steps, near):
        task.meter.allow(1)
    while won == _UNFINISHED:
        task.meter.allow(1)
        won = _cheapest_win(task.layout, near)
    task.meter.states += max(near.progress.stored - len(steps) - 1, 0)
    return steps_to(near.visits, won) if won else None


@kernel
def _gather(layout: Layout, position: Position, steps: Steps, near: _Neighbourhood) -> bool:
    """Fill `visits` breadth first from every position of the solution. True once that is done."""
    progress, visits = near.progress, near.visits
    if not progress.stored:
        _add(near, key_of(layout, position))
        for step in steps:
            position = play(layout, position, widen(step))
            _add(near, key_of(layout, position))
    for _ in range(_VISITS_BETWEEN_RETURNS):
        if not progress.gathered < progress.stored < len(visits):
            return True
        visit = visits[progress.gathered]
        position = position_of(layout, Key(visit.low, visit.high))
        for choice in range(list_steps(layout, position, step_series(layout), near.legal)):
            _add(near, key_of(layout, play(layout, position, widen(near.legal[choice]))))
        progress.gathered += 1
    return False


@inlined
def _add(near: _Neighbourhood, key: Key) -> None:
    slot, stored = find_slot(near.visits, near.slots, key), near.progress.stored
    if not near.slots[slot] and stored < len(near.visits):
        near.slots[slot] = near.progress.stored = stored + 1
        visit = near.visits[stored]
        visit.low, visit.high, visit.cost = key.low, key.high, PRIORITIES * (stored > 0)


@kernel
def _cheapest_win(layout: Layout, near: _Neighbourhood) -> int:
    """Dijkstra's search from the first visit. Returns the won one, or 0 if `links` runs out."""
    progress, visits, slots, links, legal = near
    queue = progress.queue
    if not progress.queued:
        push(queue, links, 0, 0)
        progress.queued = 1
    for _ in range(_VISITS_BETWEEN_RETURNS):
        if is_empty(queue) or progress.queued + MAX_STEPS >= len(links):
            return 0
        cost = lowest_priority(queue)
        parent = widen(links[pop(queue, links)].visit)
        if cost > visits[parent].cost:
            continue
        position = position_of(layout, Key(visits[parent].low, visits[parent].high))
        if is_won(position):
            return parent
        for choice in range(list_steps(layout, position, step_series(layout), legal)):
            step = widen(legal[choice])
            key = key_of(layout, play(layout, position, step))
            child = slots[find_slot(visits, slots, key)] - 1
            total = cost + moves_aside(layout, position, step)
            if child >= 0 and total < visits[child].cost:
                visits[child].cost, visits[child].parent, visits[child].step = total, parent, step
                links[progress.queued].visit = child
                push(queue, links, progress.queued, total)
                progress.queued += 1
    return _UNFINISHED
