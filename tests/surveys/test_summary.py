import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pioche.benchmarks.surveys.summary import Tally, rate_interval
from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell.result import IMPOSSIBLE, VERDICTS
from pioche.solvers.freecell.solver import OUTCOME


def tallied(rows, step):
    tally, deals = Tally(), np.arange(1, len(rows) + 1)
    for first in range(0, len(rows), step):
        tally.add(deals[first : first + step], rows[first : first + step])
    return tally.survey(Rules(), "microsoft", "fast", 0.95)


@pytest.mark.parametrize(
    ("solved", "deals", "confidence", "expected"),
    [
        (81, 263, 0.95, (0.2553, 0.3662)),
        (0, 20, 0.95, (0, 0.1611)),
        (20, 20, 0.95, (0.8389, 1)),
        (50, 100, 0.999, (0.3437, 0.6563)),
    ],
)
def test_the_interval_is_wilsons(solved, deals, confidence, expected):
    assert rate_interval(solved, 0, deals, confidence) == pytest.approx(expected, abs=1e-4)


@given(st.integers(0, 10**9), st.integers(0, 10**9), st.integers(1, 10**9))
def test_undecided_deals_widen_the_interval_to_hold_either_truth(solved, impossible, undecided):
    deals = solved + impossible + undecided
    low, high = rate_interval(solved, undecided, deals, 0.95)
    assert low == rate_interval(solved, 0, deals, 0.95)[0]
    assert high == rate_interval(solved + undecided, 0, deals, 0.95)[1]
    assert 0 <= low <= solved / deals < (solved + undecided) / deals <= high <= 1


@pytest.mark.parametrize("share", [0.02, 0.5, 0.8])
def test_the_interval_covers_the_truth(share):
    counts = np.random.default_rng(1).binomial(2000, share, 4000).tolist()
    intervals = [rate_interval(count, 0, 2000, 0.95) for count in counts]
    assert 0.935 < np.mean([low <= share <= high for low, high in intervals]) < 0.965


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 20) | st.integers(0, 10**10)), min_size=1),
    st.integers(1, 20),
)
def test_the_tally_agrees_with_plain_counting_however_it_is_cut(outcomes, step):
    rows = np.array([(verdict, not verdict, 90, n, 0) for verdict, n in outcomes], OUTCOME)
    found = tallied(rows, step)
    named = [(deal, VERDICTS[verdict], n) for deal, (verdict, n) in enumerate(outcomes, 1)]
    for verdict in "impossible", "undecided":
        deals = tuple(deal for deal, said, _ in named if said == verdict)
        assert (getattr(found, verdict), getattr(found, f"{verdict}_deals")) == (len(deals), deals)
    assert found.limits == {"states": found.undecided, "seconds": 0, "memory": 0}
    assert list(found.hardest) == sorted(named, key=lambda hard: -hard[2])[:10]
    states = sorted(count for _, count in outcomes)
    median = states[math.ceil(len(states) / 2) - 1]
    assert found.states.median == pytest.approx(median, rel=0.01 * (median >= 10_000))
    assert (found.states.mean, found.states.max) == (sum(states) / len(states), states[-1])
    digits = [len(str(count)) for count in states]
    assert found.states.histogram == tuple(map(digits.count, range(1, digits[-1] + 1)))


def test_lists_stop_at_a_thousand_deals():
    found = tallied(np.array([(IMPOSSIBLE, 0, 0, 5, 0)] * 3000, OUTCOME), 700)
    assert (found.impossible, found.impossible_deals) == (3000, tuple(range(1, 1001)))
