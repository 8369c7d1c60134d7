"""Playouts: take the policy's best step again and again, with no queue, value or table.

They are for games built in alternating colours.
"""

from typing import Annotated, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.packing import Ends, Opening, pack
from pioche.engine.freecell.packed.position import (
    ACES,
    DECK,
    STEP_BITS,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    TWOS,
    CardSet,
    Layout,
    Position,
    Step,
    Steps,
    StoredPosition,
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
from pioche.engine.jit.bits import shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Record
from pioche.engine.jit.vectors import read_rows, sum_rows
from pioche.solvers.freecell.guided.features import Codes
from pioche.solvers.freecell.guided.network import OUTPUT_BITS, Vector
from pioche.solvers.freecell.guided.policy import (
    BUILD,
    FILL,
    HOME,
    PARK,
    Past,
    Piles,
    Policy,
    covered_rows,
    list_candidates,
    move_piles,
    moved_rows,
    open_piles,
)
from pioche.solvers.freecell.tables import scramble

MOST_STEPS = 100
_NO_STEP = -(1 << 62)

# Adding Gumbel's noise to logits and taking the best is drawing from their softmax. The table is
# so coarse that no machine's logarithm rounds it differently.
_DRAW_BITS, _GUMBEL_BITS = 8, 4
_QUANTILES = (np.arange(1 << _DRAW_BITS) + 0.5) / (1 << _DRAW_BITS)
_GUMBEL = np.rint(-np.log(-np.log(_QUANTILES)) * (1 << _GUMBEL_BITS)).astype(np.int8)
FULL_NOISE = 1 << (OUTPUT_BITS - _GUMBEL_BITS)


class Playout(Record):
    codes: Codes
    hidden: Vector
    root: StoredPosition
    root_piles: Piles
    piles: Piles
    ends: Ends
    noise: int  # 0 for the best steps; FULL_NOISE to draw them by their odds.
    random: int
    count: int  # Of the last playout's steps,
    cost: int  # and of its moves other than those home.
    steps: Annotated[Steps, MOST_STEPS]


class _Alternating(NamedTuple):
    """A layout of a game built in alternating colours, in which the compiler sees constants."""

    cells: int
    columns: int
    series: int
    fillers: int
    dealt_on: Array[CardSet]
    by_suit: int
    always_safe: int
    horne_safe: int
    raymond_safe: int


@subroutine
def open_playouts(playout: Playout, layout: Layout, opening: Opening, seed: int) -> None:
    layout = _alternating(layout)
    store(playout.root, settle(layout, pack(layout, opening, playout.ends)))
    open_piles(playout.root_piles, layout, opening)
    playout.random = seed << STEP_BITS


@subroutine
def play_out(playout: Playout, layout: Layout, policy: Policy, most_steps: int) -> bool:
    """Play from the opening until the game is won or no step is left, and say if it is won."""
    playout.piles, fixed = playout.root_piles, _alternating(layout)
    position, past, count, cost = load(playout.root), Past(0, 0), 0, 0
    while not is_won(position) and count < most_steps:
        scored = _best_step(playout, fixed, policy, position, past)
        if scored == _NO_STEP:
            break
        playout.steps[unsigned(count)] = step = scored & ((1 << STEP_BITS) - 1)
        count += 1
        cost += moves_aside(fixed, position, step)
        position, past = follow(fixed, position, playout.piles, past, step)
    playout.count, playout.cost = count, cost
    return is_won(position)


@inlined
def follow(
    layout: Layout, before: Position, piles: Piles, past: Past, step: Step
) -> tuple[Position, Past]:
    """Take a step. The cards moved since the last progress are tabu.

    Progress is a card going home or leaving the place where it was dealt. Neither can be undone,
    so a playout cannot go round in circles.
    """
    card, after = step_card(step), play(layout, before, step)
    dug = piles.pile[piles.under[unsigned(card)]]
    move_piles(piles, layout, before, step)
    is_idle = (as_dealt(after) == as_dealt(before)) & (after.home == before.home)
    return after, Past((past.tabu * is_idle) | (1 << card), dug)


@inlined
def _alternating(layout: Layout) -> Layout:
    rules = layout.cells, layout.columns, layout.series, layout.fillers
    fixed = _Alternating(*rules, layout.dealt_on, 0, ACES | TWOS, DECK, DECK)
    return fixed  # type: ignore[return-value]  # It has every field that a playout reads.


@inlined
def _best_step(
    playout: Playout, layout: Layout, policy: Policy, position: Position, past: Past
) -> int:
    """Each kind of step has a loop of its own, in which its rows' offsets are constants."""
    piles, codes, best = playout.piles, playout.codes, _NO_STEP
    candidates = list_candidates(layout, position, piles, past, codes)
    sum_rows(playout.hidden, policy.bias, policy.rows, candidates.rows)
    playout.random += 1 << STEP_BITS
    for card in members(candidates.builds):
        moved = moved_rows(piles, codes, candidates, BUILD, card)
        for target in members(parents(layout, 1 << widen(card)) & position.exposed):
            rows = moved + covered_rows(piles, codes, candidates, target)
            best = max(best, _scored(playout, policy, rows, card, widen(target)))
    for card in members(candidates.homes):
        moved = moved_rows(piles, codes, candidates, HOME, card)
        best = max(best, _scored(playout, policy, moved, card, TO_HOME))
    for card in members(candidates.parks):
        moved = moved_rows(piles, codes, candidates, PARK, card)
        best = max(best, _scored(playout, policy, moved, card, TO_CELL))
    for card in members(candidates.fills):
        moved = moved_rows(piles, codes, candidates, FILL, card)
        best = max(best, _scored(playout, policy, moved, card, TO_EMPTY))
    return best


@inlined
def _scored(playout: Playout, policy: Policy, rows: tuple[int, ...], card: int, target: int) -> int:
    """A step's score, with the step in its low bits, so that `max` chooses without a branch."""
    step = step_of(widen(card), target)
    score = read_rows(playout.hidden, policy.step_head, policy.rows, rows)
    if playout.noise:
        draw = shift_right(scramble(playout.random | step), 64 - _DRAW_BITS)
        score += playout.noise * _GUMBEL[unsigned(draw)]
    return (score << STEP_BITS) | step
