"""A race between the moves of a shortlist, on sampled games."""

import math
from typing import Annotated

from pioche.engine.djardin.packed.state import Move
from pioche.engine.jit.kernel import inlined
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Record
from pioche.solvers.djardin.search.shortlist import MAX_WIDTH

_NEGLIGIBLE = 0.01  # A gain in the chance to win that is not worth more samples.
# A prior worth two samples, so that moves which agree at first are not taken for equals.
_PRIOR_SAMPLES, _PRIOR_SQUARED_GAPS = 2, 0.2


class Race(Record):
    """The scores of moves that are sampled side by side."""

    running: int  # The set of moves that are still sampled.
    samples: int
    prior_weight: float  # The samples that the evaluation of a move counts for.
    totals: Annotated[Array[float], MAX_WIDTH]
    latest: Annotated[Array[float], MAX_WIDTH]  # In the sample under way.
    squared_gaps: Annotated[Array2[float], MAX_WIDTH, MAX_WIDTH]  # Summed over the samples.


@inlined
def begin_race(
    race: Race, moves: Array[Move], count: int, prior_weight: float, margin: float
) -> None:
    """Enter the moves that the evaluation puts within `margin` of the first."""
    race.running = race.samples = 0
    race.prior_weight = prior_weight
    for move in range(count):
        race.running |= (moves[move].value >= moves[0].value - margin) << move
        race.totals[move] = prior_weight * moves[move].value
        for other in range(count):
            race.squared_gaps[move, other] = 0


@inlined
def count_sample(race: Race) -> None:
    race.samples += 1
    for move in members(race.running):
        race.totals[move] += race.latest[move]
        for other in members(race.running):
            gap = race.latest[move] - race.latest[other]
            race.squared_gaps[move, other] += gap * gap


@inlined
def leader(race: Race) -> int:
    """The first of equals, as the first move is the evaluation's favourite."""
    best = -1
    for move in members(race.running):
        if best < 0 or race.totals[move] > race.totals[best]:
            best = move
    return best


@inlined
def drop_worst(race: Race) -> None:
    worst = -1
    for move in members(race.running):
        if worst < 0 or race.totals[move] <= race.totals[worst]:
            worst = move
    race.running &= ~(1 << worst)


@inlined
def drop_hopeless(race: Race, errors: float) -> None:
    """Drop each move that, given this many standard errors, would still not gain on the leader."""
    best, weight = leader(race), race.samples + race.prior_weight
    for move in members(race.running & ~(1 << best)):
        deficit = (race.totals[best] - race.totals[move]) / weight
        squared_gaps = race.squared_gaps[best, move] + _PRIOR_SQUARED_GAPS
        error = math.sqrt(squared_gaps / (race.samples + _PRIOR_SAMPLES) / weight)
        if errors * error - deficit <= _NEGLIGIBLE:
            race.running &= ~(1 << move)
