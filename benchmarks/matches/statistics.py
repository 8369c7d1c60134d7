"""Intervals and ratings. The unit is the shuffle, since its games are not independent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from pioche.engine.djardin.packed.state import Array
from pioche.engine.errors import PiocheError
from pioche.engine.jit.kernel import inlined, kernel, subroutine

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


def ratings(bots: int, pairings: Sequence[tuple[int, int]], scores: Array) -> tuple[Array, Array]:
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


# A sequential test of which of two bots is stronger, on pairs of games.
#
# It is the generalised sequential probability ratio test in normalised Elo that chess engines
# use (Michel Van den Bergh; fastchess), run once for each bot's claim to be the stronger.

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
        counts = np.array(pairs, np.float64)
        if counts.shape != (OUTCOMES,) or not (counts >= 0).all():
            raise PiocheError(f"the pairs must be {OUTCOMES} counts, not {pairs!r:.60}")
        return _ratio_of(counts, self.elo / _ELO_A_DEVIATION, np.zeros((2, OUTCOMES)))


@dataclass(frozen=True, kw_only=True)
class SprtResult:
    """`stronger` is "first", "second", "neither", or "undecided" if the games ran out."""

    stronger: Verdict
    llr: tuple[float, float]  # Of each bot's claim, where it was settled or else at the end.
    threshold: float
    elo: float
    error: float
    pairs: tuple[int, ...]
    normalised_elo: float  # The first bot's lead.
    normalised_elo_margin: float  # 95%.


def normalised_elo(pairs: Sequence[float]) -> tuple[float, float]:
    """The first bot's lead, and its 95% margin."""
    counts, scores = np.maximum(pairs, _UNSEEN), np.linspace(0, 1, OUTCOMES)
    mean = np.average(scores, weights=counts)
    deviation = math.sqrt(np.average((scores - mean) ** 2, weights=counts))
    margin = Z / math.sqrt(counts.sum())
    return float((mean - 0.5) / deviation * _ELO_A_DEVIATION), margin * _ELO_A_DEVIATION


class RunningTest:
    def __init__(self, test: Sprt) -> None:
        self._test = test
        self._counts = np.zeros((2, OUTCOMES))  # From each bot's side.
        self._ratios = np.zeros(2)
        self._claims = np.full(2, _OPEN)

    def add(self, scores: Array) -> int:
        """Count the first bot's scores in these pairs, up to a verdict. Returns how many."""
        outcomes = np.rint(scores * (OUTCOMES - 1)).astype(np.int64)
        bounds = self._test.elo / _ELO_A_DEVIATION, self._test.threshold
        state = self._counts, self._ratios, self._claims
        return _add(outcomes, *bounds, *state, np.zeros((2, OUTCOMES)))

    @property
    def verdict(self) -> Verdict:
        if _ACCEPTED in self._claims:
            return "first" if self._claims[0] == _ACCEPTED else "second"
        return "undecided" if _OPEN in self._claims else "neither"

    def result(self) -> SprtResult:
        pairs = tuple(map(int, self._counts[0]))
        lead, margin = normalised_elo(pairs)
        return SprtResult(
            stronger=self.verdict,
            llr=(float(self._ratios[0]), float(self._ratios[1])),
            threshold=self._test.threshold,
            elo=float(self._test.elo),
            error=float(self._test.error),
            pairs=pairs,
            normalised_elo=lead,
            normalised_elo_margin=margin,
        )


@kernel
def _add(
    outcomes: Array,
    lead: float,
    threshold: float,
    counts: Array,
    ratios: Array,
    claims: Array,
    scratch: Array,
) -> int:
    for index in range(len(outcomes)):
        counts[0, outcomes[index]] += 1
        counts[1, OUTCOMES - 1 - outcomes[index]] += 1
        for bot in range(2):
            if claims[bot] == _OPEN:
                ratios[bot] = _ratio(counts[bot], lead, scratch)
                if abs(ratios[bot]) >= threshold:
                    claims[bot] = _ACCEPTED if ratios[bot] > 0 else _REJECTED
        if _ACCEPTED in (claims[0], claims[1]) or claims[0] == claims[1] == _REJECTED:
            return index + 1
    return len(outcomes)


@kernel
def _ratio_of(counts: Array, lead: float, scratch: Array) -> float:
    return _ratio(counts, lead, scratch)


@inlined
def _ratio(counts: Array, lead: float, scratch: Array) -> float:
    return _log_likelihood(counts, lead, scratch) - _log_likelihood(counts, 0.0, scratch)


@subroutine
def _log_likelihood(counts: Array, lead: float, scratch: Array) -> float:
    """Of the likeliest distribution whose mean is `lead` of its deviations above ½.

    The constraint is linearised at the last estimate and met by a Lagrange multiplier, until
    the estimate stands still.
    """
    fitted, excess = scratch[0], scratch[1]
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
def _multiplier(counts: Array, excess: Array) -> float:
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
