"""Playouts: take the policy's best step again and again, with no queue, value or table.

They are for games built in alternating colours.
"""

from typing import Any, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.packing import Opening, pack
from pioche.engine.freecell.packed.position import (
    ACES,
    DECK,
    POSITION,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    TWOS,
    Layout,
    Position,
    Step,
    as_dealt,
    is_won,
    load,
    parents,
    play,
    settle,
    step_card,
    step_of,
    store,
)
from pioche.engine.freecell.packed.steps import moves_aside
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.vectors import LANES, read_rows, sum_rows
from pioche.solvers.freecell.guided.features import PLACES
from pioche.solvers.freecell.guided.network import (
    OUTPUT_BITS,
    Network,
    aligned_record,
    load_policy,
    network_for,
)
from pioche.solvers.freecell.guided.policy import (
    BUILD,
    CARD_CODES,
    FILL,
    HOME,
    PARK,
    PILES,
    Past,
    Piles,
    Policy,
    covered_rows,
    look,
    move_piles,
    moved_rows,
    open_piles,
)
from pioche.solvers.freecell.guided.search import (
    EXHAUSTED,
    NO_SOLUTION,
    PLAN,
    Plan,
    Workspace,
    advance,
    begin,
    count_moves,
    new_workspace,
)
from pioche.solvers.freecell.result import SOLVED
from pioche.solvers.freecell.tables import scramble, trace

MOST_STEPS = 100
_STEP_BITS = 12
_NO_BID = -(1 << 62)

# Adding Gumbel's noise to logits and taking the best is drawing from their softmax. The table is
# so coarse that no machine's logarithm rounds it differently.
_DRAW_BITS, _GUMBEL_BITS = 8, 4
_QUANTILES = (np.arange(1 << _DRAW_BITS) + 0.5) / (1 << _DRAW_BITS)
_GUMBEL = np.rint(-np.log(-np.log(_QUANTILES)) * (1 << _GUMBEL_BITS)).astype(np.int8)
FULL_NOISE = 1 << (OUTPUT_BITS - _GUMBEL_BITS)

Playout = Any
PLAYOUT = np.dtype(
    [
        ("codes", CARD_CODES),
        ("hidden", "i2", LANES),
        ("root", POSITION),
        ("root_piles", PILES),
        ("piles", PILES),
        ("ends", "i8", PLACES),
        ("noise", "i8"),  # 0 for the best steps; FULL_NOISE to draw them by their odds.
        ("random", "i8"),
        ("count", "i8"),  # Of the last playout's steps,
        ("cost", "i8"),  # and of its moves other than those home.
        ("steps", "u2", MOST_STEPS),
    ],
    align=True,
)


class _Alternating(NamedTuple):
    """A layout of a game built in alternating colours, in which the compiler sees constants."""

    cells: int
    columns: int
    series: int
    fillers: int
    dealt_on: Any
    by_suit: int
    always_safe: int
    horne_safe: int
    raymond_safe: int


@subroutine
def open_playouts(playout: Playout, layout: Layout, opening: Opening, seed: int) -> None:
    layout = _alternating(layout)
    store(playout.root, settle(layout, pack(layout, opening, playout.ends)))
    open_piles(playout.root_piles, layout, opening)
    playout.random = seed << _STEP_BITS


@subroutine
def play_out(playout: Playout, layout: Layout, policy: Policy, most_steps: int) -> bool:
    """Play from the opening until the game is won or no step is left, and say if it is won."""
    playout.piles, fixed = playout.root_piles, _alternating(layout)
    position, past, count, cost = load(playout.root), Past(0, 0), 0, 0
    while not is_won(position) and count < most_steps:
        bid = _best_bid(playout, fixed, policy, position, past)
        if bid == _NO_BID:
            break
        playout.steps[unsigned(count)] = step = bid & ((1 << _STEP_BITS) - 1)
        count += 1
        cost += moves_aside(fixed, position, step)
        position, past = follow(fixed, position, playout.piles, past, step)
    playout.count, playout.cost = count, cost
    return is_won(position)


@inlined
def follow(
    layout: Layout, before: Position, piles: Piles, past: Past, step: Step
) -> tuple[Position, Past]:
    """Take a step. The cards that rest are those moved since the last progress.

    Progress is a card going home or leaving the place where it was dealt. Neither can be undone,
    so a playout cannot go round in circles.
    """
    card, after = step_card(step), play(layout, before, step)
    dug = piles.pile[piles.under[unsigned(card)]]
    move_piles(piles, layout, before, step)
    is_idle = (as_dealt(after) == as_dealt(before)) & (after.home == before.home)
    return after, Past((past.resting * is_idle) | (1 << card), dug)


@inlined
def _alternating(layout: Layout) -> Any:
    rules = layout.cells, layout.columns, layout.series, layout.fillers
    return _Alternating(*rules, layout.dealt_on, 0, ACES | TWOS, DECK, DECK)


@inlined
def _best_bid(
    playout: Playout, layout: Layout, policy: Policy, position: Position, past: Past
) -> int:
    """Each kind of step has a loop of its own, in which its rows' offsets are constants."""
    piles, codes, best = playout.piles, playout.codes, _NO_BID
    outlook = look(layout, position, piles, past, codes)
    sum_rows(playout.hidden, policy.bias, policy.rows, outlook.rows)
    playout.random += 1 << _STEP_BITS
    for card in members(outlook.builds):
        moved = moved_rows(piles, codes, outlook, BUILD, card)
        for target in members(parents(layout, 1 << widen(card)) & position.exposed):
            rows = moved + covered_rows(piles, codes, outlook, target)
            best = max(best, _bid(playout, policy, rows, card, widen(target)))
    for card in members(outlook.homes):
        moved = moved_rows(piles, codes, outlook, HOME, card)
        best = max(best, _bid(playout, policy, moved, card, TO_HOME))
    for card in members(outlook.parks):
        moved = moved_rows(piles, codes, outlook, PARK, card)
        best = max(best, _bid(playout, policy, moved, card, TO_CELL))
    for card in members(outlook.fills):
        moved = moved_rows(piles, codes, outlook, FILL, card)
        best = max(best, _bid(playout, policy, moved, card, TO_EMPTY))
    return best


@inlined
def _bid(playout: Playout, policy: Policy, rows: Any, card: int, target: int) -> int:
    """A step's score, with the step in its low bits, so that `max` chooses without a branch."""
    step = step_of(widen(card), target)
    score = read_rows(playout.hidden, policy.step_head, policy.rows, rows)
    if playout.noise:
        draw = shift_right(scramble(playout.random | step), 64 - _DRAW_BITS)
        score += playout.noise * _GUMBEL[unsigned(draw)]
    return (score << _STEP_BITS) | step


# The quick part of `fast`: playouts, then best-first searches with ever larger budgets.
#
# The first playout wins most deals. A search that went wrong early rarely recovers, so starting
# again with fresh noise is cheaper than going on.

_VISITS_BETWEEN_RETURNS = 30_000


class Attempts:
    """The attempts' network and workspace, for one thread."""

    def __init__(
        self,
        rules: Rules,
        layout: Layout,
        plans: tuple[Plan, ...],
        max_states: int,
        playouts: tuple[float, ...] = (),
    ) -> None:
        """`playouts` gives the noise of each: 0 for none, 1 for the odds that were learnt."""
        self._policy, self._playout = load_policy(), aligned_record(PLAYOUT)
        self._noises = np.array([noise * FULL_NOISE for noise in playouts], np.int64)
        self._layout, self._network, self._max_states = layout, network_for(rules), max_states
        self._plans = np.array(list(plans), PLAN)
        most_visits = max(plan.visits for plan in plans)
        self._space = new_workspace(Plan(most_visits, 0, 0))
        # The solutions of one run, end to end. None has more steps than it took visits.
        self._steps = np.empty(_VISITS_BETWEEN_RETURNS + max(most_visits, MOST_STEPS), np.int32)
        self._starts = np.zeros(1, np.int64)

    def run(self, openings: np.ndarray, outcomes: np.ndarray) -> int:
        """Try openings in turn for about 20 ms at most, and return how many were tried."""
        self._starts = np.zeros(len(openings) + 1, np.int64)
        return _attempt(
            self._space,
            self._layout,
            self._network,
            self._plans,
            self._playout,
            self._policy,
            self._noises,
            self._max_states,
            openings,
            outcomes,
            self._steps,
            self._starts,
        )

    def steps(self, index: int) -> np.ndarray:
        """The solution of one of the openings that the last run solved."""
        return self._steps[self._starts[index] : self._starts[index + 1]].astype(np.uint16)


@kernel
def _attempt(
    space: Workspace,
    layout: Layout,
    network: Network,
    plans: np.ndarray,
    playout: Playout,
    policy: Policy,
    noises: np.ndarray,
    max_states: int,
    openings: np.ndarray,
    outcomes: np.ndarray,
    steps: np.ndarray,
    starts: np.ndarray,
) -> int:
    visits = 0
    for index in range(len(openings)):
        outcome, starts[index + 1] = outcomes[index], starts[index]
        if _wins_playout(playout, layout, policy, noises, max_states, openings[index], outcome):
            outcome.verdict, outcome.moves = SOLVED, playout.cost + openings[index].count
            for taken in range(playout.count):
                steps[starts[index] + taken] = playout.steps[taken]
            starts[index + 1] += playout.count
        for plan in plans:
            if outcome.verdict == SOLVED or outcome.states >= max_states:
                break
            begin(space, layout, openings[index], plan)
            status = advance(space, layout, network, max_states - outcome.states)
            outcome.states += space.state.visited
            if space.state.best_cost != NO_SOLUTION:
                outcome.verdict, outcome.moves = SOLVED, count_moves(space)
                starts[index + 1] += _write_steps(space, steps[starts[index] :])
            if status == EXHAUSTED:
                break
        visits += outcome.states
        if visits >= _VISITS_BETWEEN_RETURNS:
            return index + 1
    return len(openings)


@subroutine
def _wins_playout(
    playout: Playout,
    layout: Layout,
    policy: Policy,
    noises: np.ndarray,
    max_states: int,
    opening: Opening,
    outcome: Any,
) -> bool:
    if len(noises):
        open_playouts(playout, layout, opening, 0)
    for noise in noises:
        playout.noise = noise
        is_won = play_out(playout, layout, policy, min(MOST_STEPS, max_states - outcome.states - 1))
        outcome.states += playout.count + 1
        # With no step at all, another playout would do no better.
        if is_won or not playout.count or outcome.states >= max_states:
            return is_won
    return False


@inlined
def _write_steps(space: Workspace, steps: np.ndarray) -> int:
    count = trace(space.visits, space.state.best_visit, steps)
    for index in range(count):
        steps[index] = space.visits[steps[index]].step
    return count
