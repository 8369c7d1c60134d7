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
    DECK,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    Layout,
    Position,
    Step,
    Steps,
    new_layout,
    step_card,
    step_target,
)
from pioche.engine.freecell.packed.steps import MAX_STEPS, StepBuffer, list_builds, list_steps_to
from pioche.engine.freecell.rules import CARDS, Rules
from pioche.engine.jit.bits import popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import (
    Array,
    Array2,
    Float32,
    Record,
    UInt16,
    array_of,
    column,
    new_aligned,
    zeros,
)
from pioche.engine.jit.vectors import LANES, add_to_rows, read_rows, sum_rows, take_lane
from pioche.solvers.freecell.guided.playout import (
    FULL_NOISE,
    MOST_STEPS,
    Attempt,
    Playouts,
    Run,
    choose_steps,
    open_lane,
    restart_lane,
    take_steps,
    try_playouts,
)
from pioche.solvers.freecell.guided.policy import (
    ABREAST,
    LOGIT,
    POLICY_ROWS,
    BytePolicy,
    Candidates,
    Lanes,
    Outlook,
    Policy,
    covered_rows,
    describe,
    in_bytes,
    look_at,
    moved_rows,
)
from pioche.solvers.freecell.meter import UNLIMITED
from scripts.training.beams import FIRST_TUNING_DEAL
from scripts.training.learning import FloatVector, Optimiser, backpropagate

ROUNDS = 14_000
_DEALS = 192  # In a round.
_CHOOSY_SHARE = 0.5  # Of the deals, those whose playouts weigh as few steps as a first one.
_EASY_SHARE = 0.15  # Of the deals that a first playout wins, those studied: the others cost more.
_OTHER_RULES = Rules(cells=7), Rules(cells=5, columns=7), Rules(cells=2, columns=10), Rules(cells=3)
_VARIANTS = (*[Rules()] * 28, *_OTHER_RULES)
_RATE = 6e-3
_ENTROPY_BONUS = 0.025  # It keeps a second playout from repeating the first.
_LEAST_PULL = 0.05  # A playout that matters less is studied only now and then, with this weight.
_SLIGHT = 0.003  # A step's slope that is not worth carrying back.


class FloatPolicy(Record):
    rows: Annotated[Array2[Float32], POLICY_ROWS, LANES]
    bias: FloatVector
    step_head: FloatVector


class _Scratch(Record):
    hidden: FloatVector
    slope: FloatVector
    step_hidden: FloatVector
    scores: Annotated[Array[float], MAX_STEPS]
    odds: Annotated[Array[float], MAX_STEPS]
    choices: StepBuffer
    worths: Annotated[Array[float], ABREAST]
    pulls: Annotated[Array[float], ABREAST]


class _Model(NamedTuple):
    weights: FloatPolicy
    gradient: FloatPolicy
    playouts: Playouts
    scratch: _Scratch


def train_policy(rounds: int, seed: int) -> Policy:
    rng, optimiser = np.random.default_rng(seed), Optimiser(FloatPolicy, Policy, None)
    weights, playouts = optimiser.weights, new_aligned(Playouts)
    model = _Model(weights, optimiser.gradient, playouts, new_aligned(_Scratch))
    signs, steps = np.resize([1, -1], LANES), zeros(UInt16, _DEALS * MOST_STEPS)
    weights.rows[:], weights.step_head[:] = rng.normal(0, 0.05, weights.rows.shape), signs / 2
    for done in trange(rounds, unit="round", disable=None):
        rules, policy = _VARIANTS[done % len(_VARIANTS)], in_bytes(optimiser.network())
        openings = numbered_openings(rules, rng.integers(FIRST_TUNING_DEAL, LAST_DEAL, _DEALS))
        layout, first = new_layout(rules), zeros(Attempt, _DEALS)
        run = Run(layout, UNLIMITED, UNLIMITED, 0, openings, first, steps)
        try_playouts(run, playouts, policy, array_of(int, [FULL_NOISE]))
        openings = openings[~column(first, Attempt.is_won) | (rng.random(_DEALS) < _EASY_SHARE)]
        chances = zeros(float, len(openings), ABREAST + 1)
        rng.random(out=chances)
        _add_gradients(model, layout, policy, openings, chances)
        optimiser.update(_RATE * min(1, 1.2 * (1 - done / rounds)))
        # Each unit keeps its sign, as `in_bytes` needs.
        weights.step_head[:] = signs * np.maximum(signs * weights.step_head, 0)
    return optimiser.network()


@kernel
def _add_gradients(
    model: _Model,
    layout: Layout,
    policy: BytePolicy,
    openings: Array[Opening],
    chances: Array2[float],
) -> None:
    """Each deal is played in every lane, and the playouts that matter are then played again."""
    playouts, lanes = model.playouts, model.playouts.lanes
    for index in range(len(openings)):
        for lane in range(ABREAST):
            open_lane(playouts, lane, layout, openings[index])
            restart_lane(playouts, lane, MOST_STEPS)
            playouts.each[lane].random = int(chances[index, lane] * 2**50)
            playouts.each[lane].noise = FULL_NOISE
            lanes.choosy[lane] = DECK * (chances[index, ABREAST] < _CHOOSY_SHARE)
        busy = (1 << ABREAST) - 1
        while busy:
            describe(lanes, layout)
            busy = take_steps(playouts, layout, choose_steps(playouts, layout, policy, busy))

        busy = _weigh_playouts(playouts, model.scratch, chances[index])
        while busy:
            describe(lanes, layout)
            going = 0
            for each in members(busy):
                playout = playouts.each[each]
                playouts.chosen[each] = playout.steps[playout.count]
                _reinforce(model, layout, policy, widen(each))
                going |= (playout.count + 1 < playout.most_steps) << widen(each)
            busy = take_steps(playouts, layout, going)


@inlined
def _weigh_playouts(playouts: Playouts, scratch: _Scratch, chances: Array[float]) -> int:
    """Set the pulls, and restart the lanes that are to be studied. Returns those."""
    worth, steps, studied = 0.0, 0, 0
    for lane in range(ABREAST):
        # A near miss is worth a little, or an untaught policy would have nothing to go by.
        missed = 2 + popcount(playouts.lanes.piles[lane].blockers) / 4
        scratch.worths[lane] = 1.0 if playouts.each[lane].is_won else math.exp(-missed)
        worth, steps = worth + scratch.worths[lane], steps + playouts.each[lane].count
    for lane in range(ABREAST):
        count = playouts.each[lane].count
        pull = scratch.worths[lane] / worth - count / max(steps, 1)
        if count and abs(pull) > _LEAST_PULL * chances[lane]:
            scratch.pulls[lane] = math.copysign(max(abs(pull), _LEAST_PULL), pull) * ABREAST
            restart_lane(playouts, lane, count)
            studied |= 1 << lane
    return studied


@kernel
def _reinforce(model: _Model, layout: Layout, policy: BytePolicy, lane: int) -> None:
    """Add the gradient that makes a lane's chosen step likelier, times its pull."""
    weights, gradient, playouts, scratch = model
    lanes, step, pull = playouts.lanes, playouts.chosen[lane], scratch.pulls[lane]
    count = list_choices(lanes, layout, lane, scratch.choices)
    shared, outlook = look_at(lanes, layout, lane)
    sum_rows(playouts.hidden[lane], policy.bias, policy.rows, shared)
    sum_rows(scratch.hidden, weights.bias, weights.rows, shared)
    total = mean_score = 0.0
    # The odds are those that were played, in bytes. With the floats', rounding would be learnt.
    for choice in range(count):
        moved, covered, builds = rows_of(lanes, lane, outlook, widen(scratch.choices[choice]))
        if builds:
            score = read_rows(playouts.hidden[lane], policy.rows, moved + covered) / LOGIT
        else:
            score = read_rows(playouts.hidden[lane], policy.rows, moved) / LOGIT
        scratch.scores[choice], scratch.odds[choice] = score, math.exp(score)
        total += scratch.odds[choice]
        mean_score += scratch.odds[choice] * score
    for choice in range(count):
        chance, hidden = scratch.odds[choice] / total, scratch.step_hidden
        surplus = pull * (chance - (scratch.choices[choice] == step))
        surplus += _ENTROPY_BONUS * chance * (scratch.scores[choice] - mean_score / total)
        if abs(surplus) > _SLIGHT:
            moved, covered, builds = rows_of(lanes, lane, outlook, widen(scratch.choices[choice]))
            sum_rows(hidden, scratch.hidden, weights.rows, moved)
            if builds:
                sum_rows(hidden, hidden, weights.rows, covered)
            backpropagate(scratch.slope, hidden, weights.step_head, gradient.step_head, surplus)
            add_to_rows(gradient.rows, scratch.slope, moved + shared)
            if builds:
                add_to_rows(gradient.rows, scratch.slope, covered)


@inlined
def list_choices(lanes: Lanes, layout: Layout, lane: int, choices: Steps) -> int:
    builds, homes, parks, fills = take_lane(lanes.candidates, lane, Candidates)
    count = list_builds(
        layout, builds, take_lane(lanes.positions, lane, Position).exposed, choices, 0
    )
    count = list_steps_to(homes, TO_HOME, choices, count)
    count = list_steps_to(parks, TO_CELL, choices, count)
    return list_steps_to(fills, TO_EMPTY, choices, count)


@inlined
def rows_of(
    lanes: Lanes, lane: int, outlook: Outlook, step: Step
) -> tuple[tuple[int, ...], tuple[int, ...], bool]:
    """The rows of any step, the further rows of a step to a card, and whether it is one."""
    piles, codes = lanes.piles[unsigned(lane)], lanes.codes[unsigned(lane)]
    card, target = unsigned(step_card(step)), step_target(step)
    moved, builds = (
        moved_rows(piles, codes, outlook, max(target - CARDS + 1, 0), card),
        target < CARDS,
    )
    return moved, covered_rows(piles, codes, outlook, unsigned(target) if builds else card), builds
