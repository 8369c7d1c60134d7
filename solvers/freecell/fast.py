"""The method `fast`, with which `short` and `optimal` begin.

Its *attempts* win nearly every deal, with no Python between one deal and the next: playouts, and
then best-first searches. A search that went wrong early rarely recovers, so each starts afresh with
more noise. If they fail, a search that proves takes turns with ever larger guided ones.

The numbers were tuned on deals above 2,000,000,000.
"""

from typing import NamedTuple

from pioche.engine.freecell.packed.packing import Opening
from pioche.engine.freecell.packed.position import TO_HOME, Layout, Steps, step_target
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import (
    Array,
    UInt16,
    array_of,
    column,
    empty,
    new_aligned,
    zeros,
)
from pioche.solvers.freecell.guided.network import Network, is_tight, network_for
from pioche.solvers.freecell.guided.playout import (
    FULL_NOISE,
    Attempt,
    Playouts,
    Run,
    try_playouts,
)
from pioche.solvers.freecell.guided.policy import load_policy
from pioche.solvers.freecell.guided.search import (
    EXHAUSTED,
    NO_SOLUTION,
    Plan,
    StoredPlan,
    Workspace,
    advance,
    beam,
    begin,
    new_workspace,
    run_guided,
    workspace_bytes,
)
from pioche.solvers.freecell.tables import trace
from pioche.solvers.freecell.task import Task

_STATES_BETWEEN_RETURNS = 200_000  # Of playouts,
_VISIT_STATES = 3  # which pass through this many in the time of a search's one.


class Stage(NamedTuple):
    proof_states: int  # For the search that proves, which goes on where it left off,
    plan: Plan  # and then a guided search from the start.


class Schedule(NamedTuple):
    playouts: tuple[float, ...] = ()  # The noise of each: 0 for none, 1 for the odds learnt.
    searches: tuple[Plan, ...] = ()
    stages: tuple[Stage, ...] = ()


def _best_first(*budgets: int) -> tuple[Plan, ...]:
    """Each is noisier than the last, to stray further from what has failed."""
    return tuple(
        Plan(visits, 0, regret_weight=96, noise=320 + 40 * turn, seed=visits)
        for turn, visits in enumerate(budgets)
    )


def _beams(proof_states_per_width: int, *widths: int) -> tuple[Stage, ...]:
    return tuple(
        Stage(proof_states_per_width * width, beam(width, regret_weight=32, noise=96, seed=width))
        for width in widths
    )


_FIRST = Plan(200, 0, regret_weight=96)
_NOISES = (0, *[1] * 5, *[1.4] * 26, *[1.8] * 64)
# The prover finds wins too, so the wider a beam is, the smaller is its share.
_STAGES = _beams(128, 64) + _beams(256, 512, 2_048) + _beams(1024, 8_192, 32_768)
# Hardly a deal is lost, so proofs come late.
_ROOMY = Schedule(_NOISES, (_FIRST, *_best_first(330, 500, 1_000)), _STAGES)
# Many deals are lost, and most proofs are shorter than the search for a hard win.
_LATE_STAGES = _beams(512, 64) + _beams(2048, 512, 2_048, 8_192, 32_768)
_TIGHT = Schedule(_NOISES[:16], (_FIRST, *_best_first(500)), _LATE_STAGES)
# With one parent to a card there are so few positions that the exact search also wins soonest.
_BY_SUIT = Schedule(searches=(_FIRST,), stages=_beams(128, 128, 1_024, 8_192))


def schedule_for(rules: Rules) -> Schedule:
    if rules.by_suit:
        return _BY_SUIT
    return _TIGHT if is_tight(rules) else _ROOMY


def fast(task: Task) -> None:
    """Decide a position that the attempts did not win."""
    if task.best is not None:
        return
    from pioche.solvers.freecell.depth_first import DepthFirst
    from pioche.solvers.freecell.proving.prover import Prover

    search = DepthFirst(task) if task.rules.by_suit else Prover(task)
    for proof_states, plan in schedule_for(task.rules).stages:
        search.run(proof_states)
        if search.is_over or search.size + workspace_bytes(plan) > task.meter.memory:
            task.meter.is_cramped = not search.is_over
            break
        run_guided(task, network_for(task.rules), plan)
        if task.best is not None:
            return
    task.decide_by(search)


class Attempts:
    """The attempts' networks and memory, for one thread."""

    def __init__(self, rules: Rules, layout: Layout, schedule: Schedule, max_states: int) -> None:
        self._layout, self._max_states = layout, max_states
        self._policy, self._playouts = load_policy(), new_aligned(Playouts)
        self._noises = array_of(int, [noise * FULL_NOISE for noise in schedule.playouts])
        self._network, self._plans = network_for(rules), array_of(StoredPlan, [*schedule.searches])
        most_visits = max((plan.visits for plan in schedule.searches), default=0)
        self._space = new_workspace(Plan(most_visits, 0, 0))
        self._reserve = _VISIT_STATES * sum(plan.visits for plan in schedule.searches)
        # No solution has more steps than it took states.
        self._steps = empty(UInt16, 2 * _STATES_BETWEEN_RETURNS + most_visits)

    def run(self, openings: Array[Opening]) -> Array[Attempt]:
        """Try the openings in turn, or as many of them as take about 20 ms."""
        attempts, tried, used = zeros(Attempt, len(openings)), len(openings), 0
        limits = self._max_states, _STATES_BETWEEN_RETURNS, self._reserve
        run = Run(self._layout, *limits, openings, attempts, self._steps)
        if len(self._noises):
            tried, used = try_playouts(run, self._playouts, self._policy, self._noises)
        if len(self._plans) and not column(attempts, Attempt.is_won)[:tried].all():
            tried = _try_searches(run, self._space, self._network, self._plans, tried, used)
        return attempts[:tried]

    def steps(self, attempt: Attempt) -> Steps:
        """The solution of an attempt of the last run."""
        return self._steps[attempt.first_step : attempt.end_step].copy()

    def solutions(self, attempts: Array[Attempt]) -> list[bytes | None]:
        """The same for many, as bytes, with None for those that are not won."""
        steps = self._steps.data
        return [
            steps[first:end].tobytes() if is_won else None
            for is_won, _, _, first, end in attempts.tolist()
        ]


@kernel
def _try_searches(
    run: Run, space: Workspace, network: Network, plans: Array[StoredPlan], count: int, used: int
) -> int:
    """Search those of the first `count` openings that are not won. Returns how many it passed."""
    states, state = 0, space.state
    for index in range(count):
        opening, attempt = run.openings[index], run.attempts[index]
        for plan in plans:
            if attempt.is_won or attempt.states >= run.max_states:
                break
            begin(space, run.layout, opening, plan)
            status = advance(space, run.layout, network, run.max_states - attempt.states)
            attempt.states += state.visited
            states += _VISIT_STATES * state.visited
            if state.best_cost != NO_SOLUTION:
                attempt.is_won, attempt.first_step = True, used
                attempt.moves = state.best_cost + opening.count
                used += trace(space.visits, state.best_visit, run.steps[used:])
                attempt.end_step = used
                for taken in range(attempt.first_step, used):
                    run.steps[taken] = step = space.visits[run.steps[taken]].step
                    attempt.moves -= plan.home_cost * (step_target(widen(step)) == TO_HOME)
            if status == EXHAUSTED:
                break
        if states >= run.pause:
            return index + 1
    return count
