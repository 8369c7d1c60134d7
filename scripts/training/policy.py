"""Training the playouts' policy by its own play, for the time that a deal takes.

A deal takes (steps a playout) / (share of playouts won). Several playouts of one deal estimate
the gradient of that time's logarithm: each is reinforced by its share of the wins, less its share
of the steps.
"""

import math
from typing import Any

import numpy as np
from tqdm import trange

from pioche.engine.freecell.board import LAST_DEAL
from pioche.engine.freecell.packed.packing import numbered_openings
from pioche.engine.freecell.packed.position import (
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    Layout,
    load,
    new_layout,
    step_card,
    step_target,
)
from pioche.engine.freecell.packed.steps import MAX_STEPS, list_builds, list_steps_to
from pioche.engine.freecell.rules import CARDS, Rules
from pioche.engine.jit.bits import popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.vectors import LANES, add_to_rows, read_out, sum_rows
from pioche.solvers.freecell.guided.network import aligned_record
from pioche.solvers.freecell.guided.playout import (
    FULL_NOISE,
    MOST_STEPS,
    PLAYOUT,
    Playout,
    follow,
    open_playouts,
    play_out,
)
from pioche.solvers.freecell.guided.policy import (
    Outlook,
    Past,
    Policy,
    covered_rows,
    look,
    moved_rows,
    policy_dtype,
)
from scripts.training.beams import FIRST_TUNING_DEAL
from scripts.training.learning import Optimiser, through

ROUNDS = 14_000
_DEALS = 256  # In a round.
_TRIES = 12  # Playouts of a deal.
_EASY_SHARE = 0.15  # Of the deals that a first playout wins, those studied: the others cost more.
_OTHER_RULES = Rules(cells=7), Rules(cells=5, columns=7), Rules(cells=2, columns=10), Rules(cells=3)
_VARIANTS = (*[Rules()] * 28, *_OTHER_RULES)
_RATE = 6e-3
_VARIETY = 0.025  # The reward for entropy, which keeps a second playout from repeating the first.
_LEAST_PULL = 0.07  # A playout that matters less is studied only now and then, with this weight.
_SLIGHT = 0.003  # A step's slope that is not worth carrying back.
_SCRATCH = np.dtype(
    [
        ("hidden", "f4", LANES),
        ("slope", "f4", LANES),
        ("step_hidden", "f4", (MAX_STEPS, LANES)),
        ("scores", "f4", MAX_STEPS),
        ("odds", "f8", MAX_STEPS),
        ("choices", "u2", MAX_STEPS + 2),
        ("steps", "u2", (_TRIES, MOST_STEPS)),
        ("counts", "i8", _TRIES),
        ("worths", "f8", _TRIES),
    ],
    align=True,
)


def practise(rounds: int, seed: int) -> Policy:
    rng, optimiser = np.random.default_rng(seed), Optimiser(policy_dtype, None)
    weights, gradient = optimiser.weights, optimiser.gradient
    weights["rows"] = rng.normal(0, 0.05, weights["rows"].shape)
    weights["step_head"] = np.resize([0.5, -0.5], LANES)
    playout, scratch = aligned_record(PLAYOUT), aligned_record(_SCRATCH)
    playout["noise"] = FULL_NOISE
    for done in trange(rounds, unit="round", disable=None):
        rules = _VARIANTS[done % len(_VARIANTS)]
        openings = numbered_openings(rules, rng.integers(FIRST_TUNING_DEAL, LAST_DEAL, _DEALS))
        chances = rng.random((_DEALS, _TRIES + 1))
        policy, layout = optimiser.network(), new_layout(rules)
        _add_gradients(playout, layout, policy, weights, gradient, scratch, openings, chances)
        optimiser.update(_RATE * min(1, 1.2 * (1 - done / rounds)))
    return optimiser.network()


@kernel
def _add_gradients(
    playout: Playout,
    layout: Layout,
    policy: Policy,
    weights: Policy,
    gradient: Policy,
    scratch: Any,
    openings: np.ndarray,
    chances: np.ndarray,
) -> None:
    for index in range(len(openings)):
        open_playouts(playout, layout, openings[index], widen(chances[index, 0] * 2**50))
        if chances[index, _TRIES] > _EASY_SHARE and play_out(playout, layout, policy, MOST_STEPS):
            continue
        worth = steps = 0.0
        for turn in range(_TRIES):
            is_won = play_out(playout, layout, policy, MOST_STEPS)
            # A near miss is worth a little, or an untaught policy would have nothing to go by.
            missed = 0 if is_won else 2 + popcount(playout.piles.blockers) / 4
            scratch.worths[turn], scratch.counts[turn] = math.exp(-missed), playout.count
            worth, steps = worth + scratch.worths[turn], steps + playout.count
            for taken in range(playout.count):
                scratch.steps[turn, taken] = playout.steps[taken]
        for turn in range(_TRIES):
            pull = scratch.worths[turn] / worth - scratch.counts[turn] / max(steps, 1)
            if abs(pull) > _LEAST_PULL * chances[index, turn]:
                pull = math.copysign(max(abs(pull), _LEAST_PULL), pull) * _TRIES
                _reinforce(playout, layout, weights, gradient, scratch, turn, pull)


@subroutine
def _reinforce(
    playout: Playout,
    layout: Layout,
    weights: Policy,
    gradient: Policy,
    scratch: Any,
    turn: int,
    pull: float,
) -> None:
    """Add the gradient that makes each step of a playout likelier, times `pull`."""
    playout.piles = playout.root_piles
    position, past = load(playout.root), Past(0, 0)
    for taken in range(scratch.counts[turn]):
        step = widen(scratch.steps[turn, taken])
        outlook = look(layout, position, playout.piles, past, playout.codes)
        count = _list_choices(layout, position.exposed, outlook, scratch.choices)
        sum_rows(scratch.hidden, weights.bias, weights.rows, outlook.rows)
        total = mean_score = 0.0
        for choice in range(count):
            hidden = scratch.step_hidden[choice]
            moved, covered, builds = _rows(playout, outlook, widen(scratch.choices[choice]))
            sum_rows(hidden, scratch.hidden, weights.rows, moved)
            if builds:
                sum_rows(hidden, hidden, weights.rows, covered)
            scratch.scores[choice] = read_out(hidden, weights.step_head)
            scratch.odds[choice] = math.exp(np.float64(scratch.scores[choice]))
            total += scratch.odds[choice]
            mean_score += scratch.odds[choice] * scratch.scores[choice]
        for choice in range(count):
            chance = scratch.odds[choice] / total
            surplus = pull * (chance - (scratch.choices[choice] == step))
            surplus += _VARIETY * chance * (scratch.scores[choice] - mean_score / total)
            if abs(surplus) > _SLIGHT:
                hidden = scratch.step_hidden[choice]
                through(scratch.slope, hidden, weights.step_head, gradient.step_head, surplus)
                moved, covered, builds = _rows(playout, outlook, widen(scratch.choices[choice]))
                add_to_rows(gradient.rows, scratch.slope, moved + outlook.rows)
                if builds:
                    add_to_rows(gradient.rows, scratch.slope, covered)
        position, past = follow(layout, position, playout.piles, past, step)


@inlined
def _list_choices(layout: Layout, exposed: int, outlook: Outlook, choices: Any) -> int:
    count = list_builds(layout, outlook.builds, exposed, choices, 0)
    count = list_steps_to(outlook.homes, TO_HOME, choices, count)
    count = list_steps_to(outlook.parks, TO_CELL, choices, count)
    return list_steps_to(outlook.fills, TO_EMPTY, choices, count)


@inlined
def _rows(playout: Playout, outlook: Outlook, step: int) -> Any:
    """The rows of any step, the further rows of a step to a card, and whether it is one."""
    piles, codes = playout.piles, playout.codes
    card, target = unsigned(step_card(step)), step_target(step)
    moved = moved_rows(piles, codes, outlook, max(target - CARDS + 1, 0), card)
    builds = target < CARDS
    return moved, covered_rows(piles, codes, outlook, unsigned(target) if builds else card), builds
