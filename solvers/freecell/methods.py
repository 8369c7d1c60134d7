"""The methods, each a schedule of searches. All but `dfs` come after the quick attempts."""

import math
from typing import NamedTuple

from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell.depth_first import DepthFirst
from pioche.solvers.freecell.guided.network import is_tight, network_for
from pioche.solvers.freecell.guided.search import Plan, beam, run_guided, workspace_bytes
from pioche.solvers.freecell.neighbourhood import shorten_nearby
from pioche.solvers.freecell.optimal import AStar
from pioche.solvers.freecell.proving.prover import Prover
from pioche.solvers.freecell.result import UNLIMITED
from pioche.solvers.freecell.task import Task

# How `fast` divides its effort. The numbers were tuned on deals above 2,000,000,000.


class Turn(NamedTuple):
    proof_states: int  # For the search that proves, which goes on where it left off,
    rescue: Plan  # and then a guided search from the start.


class Schedule(NamedTuple):
    attempts: tuple[Plan, ...]  # All in one kernel, at no cost in Python.
    turns: tuple[Turn, ...]
    playouts: tuple[float, ...] = ()  # Before the attempts: the noise of each.


def _best_first(*budgets: int) -> tuple[Plan, ...]:
    """Each is noisier than the last, to stray further from what has failed."""
    return tuple(
        Plan(visits, 0, regret_weight=96, noise=320 + 40 * turn, seed=visits)
        for turn, visits in enumerate(budgets)
    )


def _beams(proof_states_per_width: int, *widths: int) -> tuple[Turn, ...]:
    return tuple(
        Turn(proof_states_per_width * width, beam(width, regret_weight=32, noise=96, seed=width))
        for width in widths
    )


_FIRST = Plan(200, 0, regret_weight=96)
# The relaxed search finds wins too, so the wide beams get only a small share.
_WIDE_BEAMS = _beams(256, 512, 2_048) + _beams(1024, 8_192, 32_768)
# Hardly a deal is lost, so proofs come late.
_ROOMY = Schedule(
    (_FIRST, *_best_first(220, 330, 500, 750, 1_100, 1_700, 2_500)),
    _beams(256, 128) + _WIDE_BEAMS,
    playouts=(0, *[1] * 5, *[1.4] * 26, *[1.8] * 64),
)
# Many deals are lost, and most proofs are shorter than the search for a hard win.
_TIGHT = Schedule(
    (_FIRST, *_best_first(500)),
    tuple(Turn(2 * plan.visits, plan) for plan in _best_first(1_500, 4_000, 10_000)) + _WIDE_BEAMS,
)
# With one parent to a card there are so few positions that the complete search also wins soonest.
_BY_SUIT = Schedule((_FIRST,), _beams(128, 128, 1_024, 8_192))


def schedule_for(rules: Rules) -> Schedule:
    if rules.by_suit:
        return _BY_SUIT
    return _TIGHT if is_tight(rules) else _ROOMY


SHORT_STATES = 100_000  # What `short` spends on shortening when it is given no budget.

_HARD_STATES = 20_000  # A win that took more than this to find, beams are unlikely to find again.
_FIRST_WIDTH, _WIDENING, _WIDEST = 128, 64, 2**21
# Before each stretch of A*, the states spent on a shorter solution: it is A*'s upper bound.
_OPTIMAL_STAGES = ((30_000, 20_000), (250_000, 3_000_000), (3_000_000, UNLIMITED))


def dfs(task: Task) -> None:
    _finish(task, DepthFirst(task))


def fast(task: Task) -> None:
    """Take turns between a search that proves, and larger guided ones, which find."""
    if task.best is not None:
        return
    search = DepthFirst(task) if task.rules.by_suit else Prover(task)
    for proof_states, plan in schedule_for(task.rules).turns:
        search.run(proof_states)
        if search.is_over or search.size + workspace_bytes(plan) > task.meter.memory:
            task.meter.is_cramped = not search.is_over
            break
        task.offer(run_guided(task.layout, network_for(task.rules), task.opening, plan, task.meter))
        if task.best is not None:
            return
    _finish(task, search)


def short(task: Task) -> None:
    """Find a solution as `fast` does, then spend the budget on beams that shorten it."""
    fast(task)
    if task.best is None:
        return
    task.offer(task.best.steps)
    budget = task.meter.budget
    has_budget = budget.max_states is not None or budget.max_seconds is not None
    if task.meter.states > _HARD_STATES:
        shorten_nearby(task)
    _shorten(task, UNLIMITED if has_budget else SHORT_STATES)


def optimal(task: Task) -> None:
    fast(task)
    if task.best is None:
        return
    for shortening_states, proof_states in _OPTIMAL_STAGES:
        search = AStar(task)
        try:
            search.run(task.best.cost, 1)  # So that any budget yields a lower bound.
            if not search.is_over:
                _shorten(task, min(shortening_states, task.meter.states_left // 2))
                search.run(task.best.cost, proof_states)
        finally:
            task.least_cost = max(task.least_cost or 0, search.least_cost)
        if search.is_over:
            task.offer(search.solution)
            return


def prove(task: Task) -> None:
    """See that an impossible task has a proof to show, which only the relaxed search leaves."""
    if task.is_impossible and task.proof is None:
        task.is_impossible, states = False, task.meter.states  # Until that search agrees.
        task.meter.states = 0
        try:
            _finish(task, Prover(task))
        finally:
            task.meter.states = states
        if not task.is_impossible:
            raise RuntimeError("One search proved a position lost, and another won it.")


def _finish(task: Task, search: DepthFirst | Prover) -> None:
    search.run(UNLIMITED)
    task.offer(search.solution)
    task.is_impossible = search.solution is None
    if task.is_impossible and isinstance(search, Prover):
        task.proof = search.round


def _shorten(task: Task, states: int) -> None:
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
        task.offer(run_guided(task.layout, network, task.opening, plan, meter))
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
    return plan._replace(regret_weight=3, value_weight=10, alike=1 + math.isqrt(width) // 8)
