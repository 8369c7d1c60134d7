"""What a survey found: its tally, in memory that does not grow with the deals, and its plot."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.work import Numbers, Rows
from pioche.engine.errors import PiocheError
from pioche.engine.extras import new_axes
from pioche.engine.freecell.rules import GAMES, Rules
from pioche.solvers.freecell.result import IMPOSSIBLE, LIMITS, SOLVED, UNDECIDED, VERDICTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LISTED = 1000  # Of the impossible deals, and of the undecided ones.
HARDEST = 10
PERCENTILES = (50, 90, 99)
_EXACT = 10_000  # Counts of states are binned: exactly below this, and then to three digits.
_BINS = np.append(np.arange(_EXACT), np.outer(10 ** np.arange(2, 16), np.arange(100, 1000)))


class HardDeal(NamedTuple):
    deal: int
    verdict: str
    states: int


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The spread of positions searched for a deal."""

    mean: float
    median: int
    p90: int
    p99: int
    max: int
    histogram: tuple[int, ...]  # Deals that took 0–9 states, 10–99, 100–999 and so on.


@dataclass(frozen=True, kw_only=True)
class Survey:
    """How many of some deals can be won under one set of rules."""

    rules: Rules
    numbering: str = field(repr=False)  # "boards" for the user's positions, counted from 1.
    method: str = field(repr=False)
    deals: int
    solved: int
    impossible: int
    undecided: int
    rate: float  # The share that was solved. Undecided deals may raise it.
    interval: tuple[float, float]
    confidence: float = field(repr=False)
    impossible_deals: tuple[int, ...] = field(repr=False)  # The first thousand.
    undecided_deals: tuple[int, ...] = field(repr=False)  # The first thousand.
    limits: dict[str, int] = field(repr=False)  # Undecided deals by the limit that ran out.
    hardest: tuple[HardDeal, ...] = field(repr=False)
    states: Effort = field(repr=False)
    mean_moves: float | None = field(repr=False)  # Of the solutions found.
    # Under the method "optimal": the solutions that are proved shortest, and the others.
    proved: int | None = field(default=None, repr=False)
    unproved: int | None = field(default=None, repr=False)
    # If asked for: how many verdicts had their solution replayed or their proof checked.
    checked: int | None = field(default=None, repr=False)
    # For a folder of boards: the file of each number that is listed above.
    files: dict[int, str] | None = field(default=None, repr=False)
    # With a heuristic: our own method on the same deals; how many both solve, and on those the
    # mean length of the heuristic's solutions and of ours.
    baseline: "Survey | None" = field(default=None, repr=False)
    both_solved: int | None = field(default=None, repr=False)
    both_moves: tuple[float, ...] | None = field(default=None, repr=False)
    # If asked for: the columns of the CSV by name, as `pandas.DataFrame` takes them.
    rows: dict[str, list[Any]] | None = field(default=None, repr=False, compare=False)


def is_proved(rows: Rows) -> NDArray[np.bool_]:
    """Which rows hold a solution that is proved to be a shortest one."""
    return (rows["verdict"] == SOLVED) & (rows["lower_bound"] == rows["moves"])


def rate_interval(
    solved: int, undecided: int, deals: int, confidence: float
) -> tuple[float, float]:
    """Wilson's interval: the low end as if no undecided deal can be won, the high as if all can."""
    z = -NormalDist().inv_cdf((1 - confidence) / 2)

    def least_share(count: int) -> float:
        spread = z * math.sqrt(count * (deals - count) / deals + z * z / 4)
        return (count + z * z / 2 - spread) / (deals + z * z) if count else 0.0

    return least_share(solved), 1 - least_share(deals - solved - undecided)


class Tally:
    """Takes a survey's rows in deal order."""

    def __init__(self) -> None:
        self._verdicts = np.zeros(len(VERDICTS), np.int64)
        self._limits = np.zeros(len(LIMITS), np.int64)
        self._binned = np.zeros(len(_BINS), np.int64)
        self._states = self._moves = self._proved = 0
        self._checked: int | None = None
        self._listed: dict[int, list[int]] = {IMPOSSIBLE: [], UNDECIDED: []}
        self._hardest: list[HardDeal] = []

    def add(self, deals: Numbers, rows: Rows) -> None:
        verdicts, states = rows["verdict"].copy(), rows["states"].copy()  # Fields are slow to read.
        self._verdicts += np.bincount(verdicts, minlength=len(VERDICTS))
        self._limits += np.bincount(rows["limit"][verdicts == UNDECIDED], minlength=len(LIMITS))
        bins, is_large = states.copy(), states >= _EXACT
        bins[is_large] = np.searchsorted(_BINS, states[is_large], side="right") - 1
        np.add.at(self._binned, bins, 1)
        self._states += int(states.sum())
        self._moves += int(rows["moves"][verdicts == SOLVED].sum())
        self._proved += int(is_proved(rows).sum())
        if "checked" in (rows.dtype.names or ()):
            self._checked = (self._checked or 0) + int(np.count_nonzero(rows["checked"]))
        for verdict, listed in self._listed.items():
            listed += deals[verdicts == verdict][: LISTED - len(listed)].tolist()
        to_beat = self._hardest[-1].states if len(self._hardest) == HARDEST else -1
        harder = np.flatnonzero(states > to_beat)
        for row in harder[np.argsort(-states[harder], kind="stable")[:HARDEST]]:
            self._hardest.append(
                HardDeal(int(deals[row]), VERDICTS[verdicts[row]], int(states[row]))
            )
        self._hardest = sorted(self._hardest, key=lambda hard: (-hard.states, hard.deal))[:HARDEST]

    def survey(self, rules: Rules, numbering: str, method: str, confidence: float) -> Survey:
        deals = int(self._verdicts.sum())
        solved, undecided = int(self._verdicts[SOLVED]), int(self._verdicts[UNDECIDED])
        limits = zip(LIMITS, self._limits.tolist(), strict=True)
        return Survey(
            rules=rules,
            numbering=numbering,
            method=method,
            deals=deals,
            solved=solved,
            impossible=int(self._verdicts[IMPOSSIBLE]),
            undecided=undecided,
            rate=solved / deals,
            interval=rate_interval(solved, undecided, deals, confidence),
            confidence=confidence,
            impossible_deals=tuple(self._listed[IMPOSSIBLE]),
            undecided_deals=tuple(self._listed[UNDECIDED]),
            limits={name: count for name, count in limits if name},
            hardest=tuple(self._hardest),
            states=self._effort(deals),
            mean_moves=self._moves / solved if solved else None,
            checked=self._checked,
            proved=self._proved if method == "optimal" else None,
            unproved=solved - self._proved if method == "optimal" else None,
        )

    def _effort(self, deals: int) -> Effort:
        ranks = [-(-deals * percent // 100) for percent in PERCENTILES]
        median, p90, p99 = _BINS[np.searchsorted(np.cumsum(self._binned), ranks)].tolist()
        most = self._hardest[0].states
        decades = np.searchsorted(_BINS, [0, *10 ** np.arange(1, len(str(most)))])
        histogram = tuple(np.add.reduceat(self._binned, decades).tolist())
        mean = self._states / deals
        return Effort(mean=mean, median=median, p90=p90, p99=p99, max=most, histogram=histogram)


def plot_sweep(surveys: Iterable[Survey], *, axes: "Axes | None" = None) -> "Figure":
    """Draw the rates and their intervals against cells, columns or games, whichever vary.

    It draws on `axes`, or else on a new matplotlib figure, and returns the figure.
    """
    if not (surveys := list(surveys)):
        raise PiocheError("There are no surveys to plot.")
    axes = axes or new_axes(7, 4.2)
    across = _varying(surveys)
    lines = defaultdict(list)
    for survey in surveys:
        lines[_line_name(survey, across)].append(survey)
    for name, line in lines.items():
        if across != "game":
            line.sort(key=lambda survey: getattr(survey.rules, across))
        places = [getattr(survey.rules, across) for survey in line]
        rates = [100 * survey.rate for survey in line]
        below = [100 * (survey.rate - survey.interval[0]) for survey in line]
        above = [100 * (survey.interval[1] - survey.rate) for survey in line]
        style = "o" if across == "game" else "o-"
        axes.errorbar(places, rates, [below, above], fmt=style, capsize=3, label=name)
    if across != "game":
        axes.set_xticks(sorted({getattr(survey.rules, across) for survey in surveys}))
        axes.legend(frameon=False)
    axes.set(xlabel=across, ylabel="deals won (%)", ylim=(-3, 103))
    first = surveys[0]
    axes.set_title(f"{first.deals:,} deals, with {100 * first.confidence:.10g}% intervals")
    axes.grid(alpha=0.3)
    figure: Any = axes.figure
    return figure


def _varying(surveys: list[Survey]) -> str:
    """What goes across: a number that varies within one game, or else the game."""
    rules = [survey.rules for survey in surveys]
    for name in "cells", "columns":
        if len({(r.game, getattr(r, name)) for r in rules}) > len({r.game for r in rules}):
            return name
    return "game"


def _line_name(survey: Survey, across: str) -> str:
    if across == "game":
        return ""
    game, other = survey.rules.game, "columns" if across == "cells" else "cells"
    count = getattr(survey.rules, other)
    return game if count == getattr(GAMES[game], other) else f"{game}, {count} {other}"
