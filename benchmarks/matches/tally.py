"""The result of a match, added up from its shuffles."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.matches.statistics import SprtResult, score_interval
from pioche.benchmarks.work import Rows
from pioche.engine.djardin.packed.state import NOBODY
from pioche.engine.text import printable
from pioche.solvers.djardin.hosting.naming import Entrant

MAX_CAUSES = 20  # Different ones that are kept for each bot.
_OTHER_CAUSES = "other causes"
_WIN = 12  # Shares of a win are twelfths, so that their sums are exact.


@dataclass(frozen=True, kw_only=True)
class BotResult:
    """`score` is the share of games won, a draw shared equally; its interval is for 95%."""

    name: str
    cheats: bool
    wins: int
    score: float
    interval: tuple[float, float]
    points: int
    ms_per_turn: float
    forfeits: int
    forfeit_causes: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """`bots` are in the order given. `lengths[n]` is the number of games of n turns.

    `strongest` is the index of the bot that is clearly ahead. After any forfeit it is None.
    """

    games: int
    draws: int
    seed: int
    bots: tuple[BotResult, ...]
    seat_scores: tuple[float, ...]
    mean_turns: float
    lengths: tuple[int, ...]
    sprt: SprtResult | None
    seat_intervals: tuple[tuple[float, float], ...] = ()
    strongest: int | None = None

    def __str__(self) -> str:
        names = [shown_name(bot.name, bot.cheats) for bot in self.bots]
        width = max(map(len, [*names, "bot"]))
        lines = [f"{'bot':{width}}      wins   score    95% interval   ms a turn"]
        for name, bot in zip(names, self.bots, strict=True):
            lines.append(
                f"{name:{width}} {bot.wins:9,} {bot.score:7.1%} {_span(bot.interval):>15} "
                f"{bot.ms_per_turn:11.3f}"
            )
        lines += [
            "",
            f"{self.games:,} games, {self.draws:,} drawn, {self.mean_turns:.1f} turns on average.",
        ]
        for seat, interval in enumerate(self.seat_intervals):
            lines.append(f"Seat {seat} scores {self.seat_scores[seat]:.1%} ({_span(interval)}).")
        for name, bot in zip(names, self.bots, strict=True):
            lines += forfeit_lines(name, bot.forfeit_causes)
        return "\n".join([*lines, self._verdict(names)])

    def _verdict(self, names: list[str]) -> str:
        if any(bot.forfeits for bot in self.bots):
            return "No verdict: the scores count forfeited games, which say nothing of strength."
        verdict = "No bot is clearly ahead after these games"
        if self.strongest is not None:
            rank = "stronger" if len(names) == 2 else "the strongest"
            verdict = f"{names[self.strongest]} is {rank}"
        if not (test := self.sprt):
            return f"{verdict}."
        verdict = {
            "neither": f"neither is stronger by {test.elo:g} normalised Elo",
            "undecided": "undecided when the games ran out",
        }.get(test.stronger, verdict)
        return (
            f"Normalised Elo {test.normalised_elo:+.1f} ± {test.normalised_elo_margin:.1f}; "
            f"log-likelihood ratios {test.llr[0]:.2f} and {test.llr[1]:.2f}, "
            f"against ±{test.threshold:.2f}.\nSequential test: {verdict}."
        )


def _span(interval: tuple[float, float]) -> str:
    return "{:.1%} to {:.1%}".format(*interval)


def shown_name(name: str, cheats: bool) -> str:
    return printable(name) + " (cheats)" * cheats


def forfeit_lines(name: str, causes: dict[str, int]) -> list[str]:
    """A bot's forfeits and their commonest causes."""
    if not causes:
        return []
    common = Counter(causes).most_common(5)
    total = sum(causes.values())
    lines = [f"{name} forfeited {total:,} game{'s' * (total != 1)}:"]
    lines += [f"{count:7,} × {printable(cause)}" for cause, count in common]
    if rest := total - sum(count for _, count in common):
        lines.append(f"{rest:7,} × further causes")
    return lines


def has_forfeit(rows: Rows) -> NDArray[np.bool_]:
    return (rows["forfeiter"] != NOBODY).any(axis=1)


def first_bots_scores(rows: Rows) -> NDArray[np.float64]:
    """Its mean score in each shuffle of a two-player match."""
    return _by_bot(_seat_shares(rows, 2))[:, :, 0].mean(axis=1) / _WIN


def _seat_shares(rows: Rows, players: int) -> NDArray[np.int64]:
    """[shuffle, rotation, seat]: the share of the win."""
    winner, forfeiter = (rows[name][:, :players, None] for name in ("winner", "forfeiter"))
    seats = np.arange(players)
    sharing = np.where(winner != NOBODY, winner == seats, forfeiter != seats)
    return _WIN * sharing // sharing.sum(axis=2, keepdims=True)


def _by_bot(by_seat: NDArray[np.int64]) -> NDArray[np.int64]:
    """[shuffle, rotation, seat] as [shuffle, rotation, bot]."""
    rotations = range(by_seat.shape[1])
    return np.stack([np.roll(by_seat[:, turn], turn, axis=1) for turn in rotations], axis=1)


class Tally:
    def __init__(self, bots: Sequence[Entrant], seed: int) -> None:
        self._bots, self._seed, self._players = bots, seed, len(bots)
        self._shuffles = self._draws = 0
        # Each is by bot, or by seat.
        self._sums: dict[str, NDArray] = defaultdict(lambda: np.zeros(len(bots)))
        self._lengths: Counter[int] = Counter()
        self._causes: list[Counter[str]] = [Counter() for _ in bots]

    def add(self, rows: Rows) -> None:
        players, sums = self._players, self._sums
        by_seat = _seat_shares(rows, players)
        by_bot = _by_bot(by_seat)
        self._shuffles += len(rows)
        self._draws += int((by_seat > 0).all(axis=2).sum())
        for name, shares in ("seat", by_seat.sum(axis=1)), ("bot", by_bot.sum(axis=1)):
            sums[f"{name} shares"] += shares.sum(axis=0)
            sums[f"{name} squares"] += (shares**2).sum(axis=0)
        sums["wins"] += (by_bot == _WIN).sum(axis=(0, 1))
        for name in "points", "moves", "seconds":
            sums[name] += rows[name][:, :players].sum(axis=0)
        self._lengths.update(rows["turns"][:, :players].ravel().tolist())
        for row in rows[has_forfeit(rows)]:
            rotations = np.flatnonzero(row["forfeiter"] != NOBODY)
            for rotation, cause in zip(rotations, row["causes"].split("\n"), strict=True):
                causes = self._causes[(row["forfeiter"][rotation] + rotation) % players]
                causes[cause if cause in causes or len(causes) < MAX_CAUSES else _OTHER_CAUSES] += 1

    def result(self, sprt: SprtResult | None = None) -> MatchResult:
        games, everyone = self._shuffles * self._players, range(self._players)
        bots = tuple(map(self._bot_result, everyone))
        seat_scores, seat_intervals = zip(*(self._score("seat", n) for n in everyone), strict=True)
        second, first = sorted(everyone, key=lambda bot: bots[bot].score)[-2:]
        strongest = first if bots[first].interval[0] > bots[second].interval[1] else None
        if sprt:
            strongest = {"first": 0, "second": 1}.get(sprt.stronger)
        return MatchResult(
            games=games,
            draws=self._draws,
            seed=self._seed,
            bots=bots,
            seat_scores=seat_scores,
            seat_intervals=seat_intervals,
            mean_turns=sum(turns * count for turns, count in self._lengths.items()) / games,
            lengths=tuple(self._lengths[turns] for turns in range(max(self._lengths) + 1)),
            sprt=sprt,
            strongest=None if any(self._causes) else strongest,
        )

    def _score(self, name: str, index: int) -> tuple[float, tuple[float, float]]:
        """The score of a bot or a seat, and its interval."""
        shares, squares = (self._sums[f"{name} {of}"][index].item() for of in ("shares", "squares"))
        whole = _WIN * self._players
        interval = score_interval(self._shuffles, shares / whole, squares / whole**2)
        return shares / (whole * self._shuffles), interval

    def _bot_result(self, bot: int) -> BotResult:
        sums = {name: values[bot].item() for name, values in self._sums.items()}
        score, interval = self._score("bot", bot)
        return BotResult(
            name=str(self._bots[bot]),
            cheats=getattr(self._bots[bot], "cheats", False),
            wins=int(sums["wins"]),
            score=score,
            interval=interval,
            points=int(sums["points"]),
            ms_per_turn=1000 * sums["seconds"] / max(sums["moves"], 1),
            forfeits=self._causes[bot].total(),
            forfeit_causes=dict(self._causes[bot].most_common()),
        )
