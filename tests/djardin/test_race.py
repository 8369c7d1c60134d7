import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pioche.engine.djardin.packed.state import Move
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array, Array2, column, new, zeros
from pioche.solvers.djardin.search.race import (
    Race,
    begin_race,
    count_sample,
    drop_hopeless,
    drop_worst,
    leader,
)

pytestmark = pytest.mark.kernels
TRUST, MARGIN = 10.0, 0.25


@kernel
def one_round(race: Race, moves: Array[Move], samples: Array2[float], errors: float) -> int:
    begin_race(race, moves, len(moves), TRUST, MARGIN)
    for sample in range(len(samples)):
        for move in range(len(moves)):
            race.latest[move] = samples[sample, move]
        count_sample(race)
    if errors:
        drop_hopeless(race, errors)
    else:
        drop_worst(race)
    return leader(race)


def survivors(worths, samples, errors):
    race, moves = new(Race), zeros(Move, len(worths))
    column(moves, Move.value)[:] = worths
    best = one_round(race, moves, samples, errors)
    return best, {move for move in range(64) if race.running >> move & 1}


@given(st.integers(0, 2**32), st.sampled_from([2, 9, 64]), st.integers(1, 200))
def test_each_rule_drops_what_plain_arithmetic_does(seed, count, deals):
    rng = np.random.default_rng(seed)
    worths = np.array([0.6, 0.59, *rng.uniform(0.2, 0.6, count - 2)])
    samples = (rng.random((deals, 1)) + rng.random((deals, count)) < 2 * worths).astype(float)
    entered = {move for move in range(count) if worths[move] >= 0.35}
    means = (samples.sum(axis=0) + TRUST * worths) / (deals + TRUST)
    best, worst = max(entered, key=means.item), min(entered, key=means.item)
    variances = (((samples - samples[:, [best]]) ** 2).sum(axis=0) + 0.2) / (deals + 2)
    hopes = means + 2 * np.sqrt(variances / (deals + TRUST)) - means[best]
    hopeful = {move for move in entered if hopes[move] > 0.01}
    assert survivors(worths, samples, 2.0) == (best, hopeful | {best})
    assert survivors(worths, samples, 0.0) == (best, entered - {worst})


def test_a_race_between_moves_that_always_agree_ends_with_the_first():
    assert survivors([0.5] * 3, np.ones((100, 3)), 2.0) == (0, {0})
