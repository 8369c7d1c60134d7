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
_NEIGHBOURS = 40_000


def short(task: Task) -> None:
    fast(task)
    if task.best is None:
        return
    task.offer(task.best.steps)
    budget = task.meter.budget
    has_budget = budget.max_states is not None or budget.max_seconds is not None
    if task.meter.states > _HARD_STATES:
        shorten_nearby(task)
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


class _Neighbourhood(NamedTuple):
    visits: Array[Visit]
    slots: Array[Int32]
    legal: Steps


def shorten_nearby(task: Task) -> None:
    """Take the cheapest way through the positions near the solution, for as long as that helps."""
    before = None
    while task.best is not before and task.best is not None and task.best.cost < PRIORITIES:
        before = task.best
        count = len(before.steps) + 1 + task.meter.allow(_NEIGHBOURS)
        near = _Neighbourhood(zeros(Visit, count), zeros(Int32, 2 * count + 1), new_step_buffer())
        stored = _gather(task.layout, task.root, before.steps, near)
        task.meter.states += max(stored - len(before.steps) - 1, 0)
        if won := _cheapest_win(task.layout, near, new(Queue), zeros(_Link, 4 * count)):
            task.offer(steps_to(near.visits, won))


@kernel
def _gather(layout: Layout, position: Position, steps: Steps, near: _Neighbourhood) -> int:
    """Fill `visits` breadth first from every position of the solution, and return their number."""
    visits, slots, legal = near
    stored = _add(visits, slots, 0, key_of(layout, position))
    for step in steps:
        position = play(layout, position, widen(step))
        stored = _add(visits, slots, stored, key_of(layout, position))
    done = 0
    while done < stored < len(visits):
        position = position_of(layout, Key(visits[done].low, visits[done].high))
        for choice in range(list_steps(layout, position, step_series(layout), legal)):
            after = play(layout, position, widen(legal[choice]))
            stored = _add(visits, slots, stored, key_of(layout, after))
        done += 1
    return stored


@inlined
def _add(visits: Array[Visit], slots: Array[Int32], stored: int, key: Key) -> int:
    slot = find_slot(visits, slots, key)
    if slots[slot] or stored == len(visits):
        return stored
    slots[slot], visit = stored + 1, visits[stored]
    visit.low, visit.high, visit.cost = key.low, key.high, PRIORITIES * (stored > 0)
    return stored + 1


@kernel
def _cheapest_win(layout: Layout, near: _Neighbourhood, queue: Queue, links: Array[_Link]) -> int:
    """Dijkstra's search from the first visit. Returns the won one, or 0 if `links` runs out."""
    visits, slots, legal = near
    push(queue, links, 0, 0)
    queued = 1
    while not is_empty(queue) and queued + MAX_STEPS < len(links):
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
                links[queued].visit = child
                push(queue, links, queued, total)
                queued += 1
    return 0
