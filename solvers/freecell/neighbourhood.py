"""Shortening a win that beams cannot find again: the cheapest way through positions near it."""

from typing import Any

import numpy as np

from pioche.engine.freecell.packed.position import Layout, Position, is_won, play
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    Key,
    key_of,
    list_steps,
    moves_aside,
    position_of,
    step_series,
)
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.solvers.freecell.tables import (
    PRIORITIES,
    QUEUE,
    VISIT,
    find_slot,
    is_empty,
    lowest_priority,
    pop,
    push,
)
from pioche.solvers.freecell.task import Task

_NEIGHBOURS = 40_000
_BASE = 1
_LINK = np.dtype([("visit", "i4"), ("next", "i4")])


def shorten_nearby(task: Task) -> None:
    """Search round the best solution, then round the new one, for as long as it gets shorter."""
    before = None
    while task.best is not before and task.best is not None and task.best.cost < PRIORITIES:
        before = task.best
        count = len(before.steps) + 1 + task.meter.allow(_NEIGHBOURS)
        visits, slots = np.zeros(count, VISIT), np.zeros(2 * count + 1, np.int32)
        legal, queue = np.zeros(MAX_STEPS + 2, np.uint16), np.zeros(1, QUEUE)[0]
        stored = _gather(task.layout, task.root, before.steps, visits, slots, legal)
        task.meter.states += max(stored - len(before.steps) - 1, 0)
        links = np.zeros(4 * count, _LINK)
        visit, steps = _cheapest_win(task.layout, visits, slots, legal, queue, links), []
        while visit > 0:
            steps.append(visits[visit]["step"])
            visit = visits[visit]["parent"]
        if steps:
            task.offer(np.array(steps[::-1], np.uint16))


@kernel
def _gather(
    layout: Layout,
    position: Position,
    steps: np.ndarray,
    visits: np.ndarray,
    slots: np.ndarray,
    legal: np.ndarray,
) -> int:
    """Fill `visits` breadth first from every position of the solution, and return their number."""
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
def _add(visits: np.ndarray, slots: np.ndarray, stored: int, key: Key) -> int:
    slot = find_slot(visits, slots, len(slots), _BASE, key)
    if slots[slot] or stored == len(visits):
        return stored
    slots[slot], visit = stored + _BASE, visits[stored]
    visit.low, visit.high, visit.cost = key.low, key.high, PRIORITIES * (stored > 0)
    return stored + 1


@kernel
def _cheapest_win(
    layout: Layout,
    visits: np.ndarray,
    slots: np.ndarray,
    legal: np.ndarray,
    queue: Any,
    links: np.ndarray,
) -> int:
    """Dijkstra's search from the first visit. Returns the won one, or 0 if `links` runs out."""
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
            child = slots[find_slot(visits, slots, len(slots), _BASE, key)] - _BASE
            total = cost + moves_aside(layout, position, step)
            if child >= 0 and total < visits[child].cost:
                visits[child].cost, visits[child].parent, visits[child].step = total, parent, step
                links[queued].visit = child
                push(queue, links, queued, total)
                queued += 1
    return 0
