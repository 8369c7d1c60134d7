"""Intervals, ratings and the sequential test. A shuffle's games count as one sample.

The test is the generalised sequential probability ratio test in normalised Elo that chess engines
use (Michel Van den Bergh; fastchess), run once for each bot's claim to be the stronger.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from pioche.engine.errors import PiocheError
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Record, array_of, new

Z = 1.959963984540054  # For 95%.
ELO = 400 / math.log(10)
# Imagined shuffles, this many all lost and as many all won, as in Agresti and Coull's interval.
# They keep an interval honest when the games are few or one-sided.
_PADDING = Z**2 / 2


def score_interval(shuffles: int, total: float, squares: float) -> tuple[float, float]:
    """A 95% interval for a mean score, from the sums of the shuffles' scores and squares."""
    count = shuffles + 2 * _PADDING
    mean = (total + _PADDING) / count
    reach = Z * math.sqrt(((squares + _PADDING) / count - mean**2) / count)
    return max(0.0, mean - reach), min(1.0, mean + reach)


def ratio_interval(parts: NDArray, wholes: NDArray) -> tuple[float, float]:
    """For the share that the shuffles' `parts` are of their `wholes`, by the delta method."""
    if not wholes.any():
        return 0.0, 1.0
    share = parts.sum() / wholes.sum()
    scores = share + (parts - share * wholes) / wholes.mean()
    return score_interval(len(scores), float(scores.sum()), float(scores @ scores))


def mean_interval(values: NDArray, least: float, most: float) -> tuple[float, float]:
    """For the mean of the shuffles' values, which lie between these limits."""
    reach = Z * values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.inf
    return float(max(least, values.mean() - reach)), float(min(most, values.mean() + reach))


def ratings(
    bots: int, pairings: Sequence[tuple[int, int]], scores: NDArray
) -> tuple[NDArray, NDArray]:
    """Bradley–Terry ratings in Elo around a mean of 0, and the half-widths of their intervals.

    `scores[pairing, shuffle]` is the first bot's. All pairings play the same shuffles, so their
    errors are correlated; the sandwich estimate of the variance allows for that.
    """
    shuffles = scores.shape[1]
    means = (scores.sum(axis=1, dtype=np.float64) + 0.25) / (shuffles + 0.5)  # Never 0 or 1.
    sides = np.zeros((len(pairings), bots))
    for row, (first, second) in enumerate(pairings):
        sides[row, first], sides[row, second] = 1, -1
    strengths = np.zeros(bots)
    for _ in range(100):  # Newton's method, with its steps held short.
        expected = 1 / (1 + np.exp(-sides @ strengths))
        curvature = sides.T * (expected * (1 - expected)) @ sides
        sensitivity = np.linalg.solve(curvature + 1 / bots, sides.T)
        step = sensitivity @ (means - expected)
        strengths += step / max(1.0, np.abs(step).max())
    spread = np.atleast_2d(np.cov(scores, bias=True)) + np.eye(len(pairings)) / 4 / shuffles
    variances = np.diag(sensitivity @ spread @ sensitivity.T) / shuffles
    return ELO * strengths, ELO * Z * np.sqrt(variances)


OUTCOMES = 5  # A pair gives the first bot 0, ½, 1, 1½ or 2 points.
_ELO_A_DEVIATION = 2 * ELO / math.sqrt(2)  # For a score one deviation of a pair above even.
_UNSEEN = 1e-3  # The count that stands for an outcome that has not happened.
_OPEN, _ACCEPTED, _REJECTED = range(3)

Verdict = Literal["first", "second", "neither", "undecided"]


@dataclass(frozen=True, kw_only=True)
class Sprt:
    """Tests "no stronger" against "stronger by `elo` normalised Elo", for each bot.

    A bot that is no stronger is called stronger with a chance of at most about `error`, and one
    that is stronger by `elo` is missed with that chance.
    """

    elo: float = 10.0
    error: float = 0.05

    def __post_init__(self) -> None:
        if not (isinstance(self.elo, Real) and 0.1 <= self.elo <= 100):
            raise PiocheError(f"the test's Elo must be from 0.1 to 100, not {self.elo!r:.40}")
        if not (isinstance(self.error, Real) and 0 < self.error < 0.5):
            raise PiocheError(f"the test's error must be between 0 and 0.5, not {self.error!r:.40}")

    @property
    def threshold(self) -> float:
        """A claim stands once its log-likelihood ratio is above this, and falls below minus it."""
        return math.log((1 - self.error) / self.error)

    def llr(self, pairs: Sequence[int]) -> float:
        """The first bot's log-likelihood ratio, from its counts of pairs by points, 0 to 2."""
        claim, counts = new(_Claim), np.array(pairs, np.float64)
        if counts.shape != (OUTCOMES,) or not (counts >= 0).all():
            raise PiocheError(f"the pairs must be {OUTCOMES} counts, not {pairs!r:.60}")
        claim.counts[:] = counts
        return _log_likelihood_ratio(claim, self.elo / _ELO_A_DEVIATION)


@dataclass(frozen=True, kw_only=True)
class SprtResult:
    """`stronger` is "undecided" if the games ran out, or if a forfeit ended the test."""

    stronger: Verdict
    llr: tuple[float, float]  # Of each bot's claim, where it was settled or else at the end.
    threshold: float
    elo: float
    error: float
    pairs: tuple[int, ...]
    normalised_elo: float | None  # The first bot's lead; None after a forfeit.
    normalised_elo_margin: float | None  # 95%.


def normalised_elo(pairs: Sequence[float]) -> tuple[float, float]:
    """The first bot's lead, and its 95% margin."""
    counts, scores = np.maximum(pairs, _UNSEEN), np.linspace(0, 1, OUTCOMES)
    mean = np.average(scores, weights=counts)
    deviation = math.sqrt(np.average((scores - mean) ** 2, weights=counts))
    # Pairs that all went one way would give no deviation: allow for one that did not.
    deviation = max(deviation, 0.5 / math.sqrt(counts.sum() + 1))
    margin = Z / math.sqrt(counts.sum())
    return float((mean - 0.5) / deviation * _ELO_A_DEVIATION), margin * _ELO_A_DEVIATION


class _Claim(Record):
    """That one of the bots is the stronger."""

    counts: Annotated[Array[float], OUTCOMES]  # Pairs, by that bot's points.
    llr: float
    state: int  # _OPEN, _ACCEPTED or _REJECTED.
    fitted: Annotated[Array[float], OUTCOMES]  # The last two are scratch space.
    excess: Annotated[Array[float], OUTCOMES]


class RunningTest:
    def __init__(self, test: Sprt) -> None:
        self._test, self._first, self._second = test, new(_Claim), new(_Claim)

    def add(self, scores: NDArray) -> int:
        """Count the first bot's scores in these pairs, up to a verdict. Returns how many."""
        outcomes = array_of(int, np.rint(scores * (OUTCOMES - 1)))
        lead = self._test.elo / _ELO_A_DEVIATION
        return _add(outcomes, self._first, self._second, lead, self._test.threshold)

    @property
    def verdict(self) -> Verdict:
        if _ACCEPTED in (states := (self._first.state, self._second.state)):
            return "first" if self._first.state == _ACCEPTED else "second"
        return "undecided" if _OPEN in states else "neither"

    def result(self, forfeited: bool = False) -> SprtResult:
        pairs = tuple(map(int, self._first.counts))
        lead, margin = (None, None) if forfeited else normalised_elo(pairs)
        return SprtResult(
            stronger=self.verdict,
            llr=(self._first.llr, self._second.llr),
            threshold=self._test.threshold,
            elo=float(self._test.elo),
            error=float(self._test.error),
            pairs=pairs,
            normalised_elo=lead,
            normalised_elo_margin=margin,
        )


@kernel
def _add(outcomes: Array[int], first: _Claim, second: _Claim, lead: float, bound: float) -> int:
    for index in range(len(outcomes)):
        _count(first, outcomes[index], lead, bound)
        _count(second, OUTCOMES - 1 - outcomes[index], lead, bound)
        if _ACCEPTED in (first.state, second.state) or first.state == second.state == _REJECTED:
            return index + 1
    return len(outcomes)


@inlined
def _count(claim: _Claim, outcome: int, lead: float, bound: float) -> None:
    claim.counts[outcome] += 1
    if claim.state == _OPEN:
        claim.llr = _log_likelihood_ratio(claim, lead)
        if abs(claim.llr) >= bound:
            claim.state = _ACCEPTED if claim.llr > 0 else _REJECTED


@kernel
def _log_likelihood_ratio(claim: _Claim, lead: float) -> float:
    return _log_likelihood(claim, lead) - _log_likelihood(claim, 0.0)


@subroutine
def _log_likelihood(claim: _Claim, lead: float) -> float:
    """Of the likeliest distribution whose mean is `lead` of its deviations above ½.

    The constraint is linearised at the last estimate and met by a Lagrange multiplier, until
    the estimate stands still.
    """
    counts, fitted, excess = claim.counts, claim.fitted, claim.excess
    total = 0.0
    for outcome in range(OUTCOMES):
        total += max(counts[outcome], _UNSEEN)
    mean, deviation = 0.5, math.sqrt(1 / 8)  # Those of the uniform distribution.
    for _ in range(20):
        for outcome in range(OUTCOMES):
            score = outcome / (OUTCOMES - 1)
            stretch = (1 + ((score - mean) / deviation) ** 2) / 2
            excess[outcome] = score - 0.5 - lead * deviation * stretch
        multiplier = _multiplier(counts, excess)
        last_deviation, mean, square = deviation, 0.0, 0.0
        for outcome in range(OUTCOMES):
            share = max(counts[outcome], _UNSEEN) / total
            fitted[outcome] = share / (1 + multiplier * excess[outcome])
            mean += fitted[outcome] * outcome / (OUTCOMES - 1)
            square += fitted[outcome] * (outcome / (OUTCOMES - 1)) ** 2
        deviation = math.sqrt(max(square - mean**2, 1e-12))
        if lead == 0 or abs(deviation - last_deviation) < 1e-9:
            break
    likelihood = 0.0
    for outcome in range(OUTCOMES):
        likelihood += max(counts[outcome], _UNSEEN) * math.log(fitted[outcome])
    return likelihood


@inlined
def _multiplier(counts: Array[float], excess: Array[float]) -> float:
    """The x at which Σ count × excess / (1 + x × excess) is 0, by bisection."""
    least = most = 0.0
    for outcome in range(OUTCOMES):
        least, most = min(least, excess[outcome]), max(most, excess[outcome])
    low, high = -1 / max(most, 1e-9), -1 / min(least, -1e-9)
    for _ in range(52):
        middle, balance = (low + high) / 2, 0.0
        for outcome in range(OUTCOMES):
            weight = max(counts[outcome], _UNSEEN)
            balance += weight * excess[outcome] / (1 + middle * excess[outcome])
        low, high = (middle, high) if balance > 0 else (low, middle)
    return (low + high) / 2
