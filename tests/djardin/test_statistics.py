"""The intervals and the sequential test, on simulated pairs of games whose truth is known."""

import math
from collections import Counter

import numpy as np
import pytest

from pioche.benchmarks.matches.statistics import (
    RunningTest,
    Sprt,
    normalised_elo,
    ratings,
    score_interval,
)

SCORES = np.linspace(0, 1, 5)
FASTCHESS_PAIRS = [379, 10170, 21828, 10640, 343]


@pytest.mark.kernels
def test_fastchesss_vector():
    assert Sprt(elo=2).llr(FASTCHESS_PAIRS) == pytest.approx(2.946, abs=1e-3)
    assert normalised_elo(FASTCHESS_PAIRS) == pytest.approx((3.05, 2.31), abs=5e-3)


def test_a_clean_sweep_has_a_lead_that_its_few_games_can_bear():
    assert normalised_elo([0, 0, 1, 0, 59])[0] <= normalised_elo([0, 0, 0, 0, 60])[0] < 2000


def pair_chances(elo):
    """Pairs as Djardin gives them, mostly split, with this lead in normalised Elo."""
    lead = elo * math.log(10) / 800 * math.sqrt(2)
    edge = lead * math.sqrt(0.1 / (1 + lead**2))
    return [0.2 - edge, 0, 0.6, 0, 0.2 + edge]


@pytest.mark.parametrize(
    ("elo", "runs"), [(30, 1000), pytest.param(10, 4000, marks=pytest.mark.slow)]
)
def test_the_error_rates_are_as_stated(elo, runs):
    rng, test = np.random.default_rng(1), Sprt(elo=elo, error=0.05)

    def verdicts(true_elo):
        found = Counter()
        for _ in range(runs):
            running = RunningTest(test)
            while running.verdict == "undecided":
                running.add(rng.choice(SCORES, 500, p=pair_chances(true_elo)))
            found[running.verdict] += 1 / runs
        return found

    equal, stronger = verdicts(0), verdicts(elo)
    errors = equal["first"], equal["second"], 1 - stronger["first"]
    print(errors)
    assert errors == pytest.approx([0.05] * 3, abs=3 * math.sqrt(0.05 * 0.95 / runs))


@pytest.mark.parametrize("shuffles", [30, 1000])
@pytest.mark.parametrize(
    "chances", [[0.2, 0, 0.6, 0, 0.2], [0.03, 0.005, 0.3, 0.005, 0.66], [0, 0, 0.06, 0, 0.94]]
)
def test_match_intervals_cover_the_truth(chances, shuffles):
    counts = np.random.default_rng(2).multinomial(shuffles, chances, 5000)
    intervals = np.array([score_interval(shuffles, n @ SCORES, n @ SCORES**2) for n in counts])
    truth = SCORES @ chances
    coverage = np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))
    print(coverage)
    assert 0.94 <= coverage <= (0.965 if shuffles == 1000 else 1)


def test_rating_intervals_cover_the_truth():
    rng, truth, pairings = (
        np.random.default_rng(3),
        np.array([-100, 0, 100]),
        [(0, 1), (0, 2), (1, 2)],
    )
    chances = np.array([[1 / (1 + 10 ** ((truth[b] - truth[a]) / 400))] for a, b in pairings])
    covered = []
    for _ in range(400):
        luck = rng.random((2, 1, 300))  # Of the shuffle: the same in every pairing, half the time.
        draws = np.where(rng.random((2, 3, 300)) < 0.5, luck, rng.random((2, 3, 300)))
        elo, margin = ratings(3, pairings, (draws < chances).mean(axis=0))
        covered.append(abs(elo - truth) <= margin)
    assert 0.93 <= np.mean(covered) <= 0.97
