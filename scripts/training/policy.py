"""Training the playouts' policy by its own play, for the time that a deal takes.

A deal takes (steps a playout) / (share of playouts won). Several playouts of one deal estimate
the gradient of that time's logarithm: each is reinforced by its share of the wins, less its share
of the steps.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from tqdm import trange

from pioche.engine.freecell.board import LAST_DEAL
from pioche.engine.freecell.packed.packing import Opening, numbered_openings
from pioche.engine.freecell.packed.position import (
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    Layout,
    Step,
    Steps,
    load,
    new_layout,
    step_card,
    step_target,
)
from pioche.engine.freecell.packed.steps import MAX_STEPS, StepBuffer, list_builds, list_steps_to
from pioche.engine.freecell.rules import CARDS, Rules
from pioche.engine.jit.bits import popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Array2, Float32, Record, UInt16, new, new_aligned, zeros
from pioche.engine.jit.vectors import LANES, add_to_rows, read_out, sum_rows
from pioche.solvers.freecell.guided.playout import (
    FULL_NOISE,
    MOST_STEPS,
    Playout,
    follow,
    open_playouts,
    play_out,
)
from pioche.solvers.freecell.guided.policy import (
    POLICY_ROWS,
    Candidates,
    Past,
    Policy,
    covered_rows,
    list_candidates,
    moved_rows,
)
from scripts.training.beams import FIRST_TUNING_DEAL
from scripts.training.learning import FloatVector, Optimiser, backpropagate

ROUNDS = 14_000
_DEALS = 256  # In a round.
_TRIES = 12  # Playouts of a deal.
_EASY_SHARE = 0.15  # Of the deals that a first playout wins, those studied: the others cost more.
_OTHER_RULES = Rules(cells=7), Rules(cells=5, columns=7), Rules(cells=2, columns=10), Rules(cells=3)
_VARIANTS = (*[Rules()] * 28, *_OTHER_RULES)
_RATE = 6e-3
_ENTROPY_BONUS = 0.025  # It keeps a second playout from repeating the first.
_LEAST_PULL = 0.07  # A playout that matters less is studied only now and then, with this weight.
_SLIGHT = 0.003  # A step's slope that is not worth carrying back.


class FloatPolicy(Record):
    rows: Annotated[Array2[Float32], POLICY_ROWS, LANES]
    bias: FloatVector
    step_head: FloatVector


class _Scratch(Record):
    hidden: FloatVector
    slope: FloatVector
    step_hidden: Annotated[Array2[Float32], MAX_STEPS, LANES]
    scores: Annotated[Array[Float32], MAX_STEPS]
    odds: Annotated[Array[float], MAX_STEPS]
    choices: StepBuffer
    steps: Annotated[Array2[UInt16], _TRIES, MOST_STEPS]
    counts: Annotated[Array[int], _TRIES]
    worths: Annotated[Array[float], _TRIES]


class _Model(NamedTuple):
    weights: FloatPolicy
    gradient: FloatPolicy
    playout: Playout
    scratch: _Scratch


def train_policy(rounds: int, seed: int) -> Policy:
    rng, optimiser = np.random.default_rng(seed), Optimiser(FloatPolicy, Policy, None)
    model = _Model(optimiser.weights, optimiser.gradient, new_aligned(Playout), new(_Scratch))
    model.weights.rows[:] = rng.normal(0, 0.05, model.weights.rows.shape)
    model.weights.step_head[:] = np.resize([0.5, -0.5], LANES)
    model.playout.noise = FULL_NOISE
    for done in trange(rounds, unit="round", disable=None):
        rules = _VARIANTS[done % len(_VARIANTS)]
        openings = numbered_openings(rules, rng.integers(FIRST_TUNING_DEAL, LAST_DEAL, _DEALS))
        chances = zeros(float, _DEALS, _TRIES + 1)
        rng.random(out=chances)
        _add_gradients(model, new_layout(rules), optimiser.network(), openings, chances)
        optimiser.update(_RATE * min(1, 1.2 * (1 - done / rounds)))
    return optimiser.network()


@kernel
def _add_gradients(
    model: _Model, layout: Layout, policy: Policy, openings: Array[Opening], chances: Array2[float]
) -> None:
    playout, scratch = model.playout, model.scratch
    for index in range(len(openings)):
        open_playouts(playout, layout, openings[index], int(chances[index, 0] * 2**50))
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
                _reinforce(model, layout, turn, pull)


@subroutine
def _reinforce(model: _Model, layout: Layout, turn: int, pull: float) -> None:
    """Add the gradient that makes each step of a playout likelier, times `pull`."""
    weights, gradient, playout, scratch = model
    playout.piles = playout.root_piles
    position, past = load(playout.root), Past(0, 0)
    for taken in range(scratch.counts[turn]):
        step = widen(scratch.steps[turn, taken])
        candidates = list_candidates(layout, position, playout.piles, past, playout.codes)
        count = list_choices(layout, position.exposed, candidates, scratch.choices)
        sum_rows(scratch.hidden, weights.bias, weights.rows, candidates.rows)
        total = mean_score = 0.0
        for choice in range(count):
            hidden = scratch.step_hidden[choice]
            moved, covered, builds = rows_of(playout, candidates, widen(scratch.choices[choice]))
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
            surplus += _ENTROPY_BONUS * chance * (scratch.scores[choice] - mean_score / total)
            if abs(surplus) > _SLIGHT:
                hidden = scratch.step_hidden[choice]
                backpropagate(scratch.slope, hidden, weights.step_head, gradient.step_head, surplus)
                moved, covered, builds = rows_of(
                    playout, candidates, widen(scratch.choices[choice])
                )
                add_to_rows(gradient.rows, scratch.slope, moved + candidates.rows)
                if builds:
                    add_to_rows(gradient.rows, scratch.slope, covered)
        position, past = follow(layout, position, playout.piles, past, step)


@inlined
def list_choices(layout: Layout, exposed: int, candidates: Candidates, choices: Steps) -> int:
    count = list_builds(layout, candidates.builds, exposed, choices, 0)
    count = list_steps_to(candidates.homes, TO_HOME, choices, count)
    count = list_steps_to(candidates.parks, TO_CELL, choices, count)
    return list_steps_to(candidates.fills, TO_EMPTY, choices, count)


@inlined
def rows_of(
    playout: Playout, candidates: Candidates, step: Step
) -> tuple[tuple[int, ...], tuple[int, ...], bool]:
    """The rows of any step, the further rows of a step to a card, and whether it is one."""
    piles, codes = playout.piles, playout.codes
    card, target = unsigned(step_card(step)), step_target(step)
    moved = moved_rows(piles, codes, candidates, max(target - CARDS + 1, 0), card)
    builds = target < CARDS
    return (
        moved,
        covered_rows(piles, codes, candidates, unsigned(target) if builds else card),
        builds,
    )
