"""The result of a match, added up from its shuffles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pioche.benchmarks.matches.statistics import SprtResult, score_interval
from pioche.engine.djardin.packed.state import NOBODY, Array
from pioche.engine.text import printable
from pioche.solvers.djardin.hosting.naming import Entrant

MAX_CAUSES = 20  # Different ones that are kept for each bot.
_OTHER_CAUSES = "other causes"
ALL_FORFEITED = "Every game was forfeited, so the scores say nothing of strength."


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
    """`bots` are in the order given. `lengths[n]` is the number of games of n turns."""

    games: int
    draws: int
    seed: int
    bots: tuple[BotResult, ...]
    seat_scores: tuple[float, ...]
    mean_turns: float
    lengths: tuple[int, ...]
    sprt: SprtResult | None

    def __str__(self) -> str:
        names = [shown_name(bot.name, bot.cheats) for bot in self.bots]
        width = max(map(len, [*names, "bot"]))
        lines = [f"{'bot':{width}}      wins   score    95% interval   ms a turn"]
        for name, bot in zip(names, self.bots, strict=True):
            interval = "{:.1%} to {:.1%}".format(*bot.interval)
            lines.append(
                f"{name:{width}} {bot.wins:9,} {bot.score:7.1%} {interval:>15} "
                f"{bot.ms_per_turn:11.3f}"
            )
        lines += [
            "",
            f"{self.games:,} games, {self.draws:,} drawn, {self.mean_turns:.1f} turns on average.",
        ]
        for name, bot in zip(names, self.bots, strict=True):
            lines += forfeit_lines(name, bot.forfeit_causes)
        return "\n".join([*lines, self._verdict(names)])

    def _verdict(self, names: list[str]) -> str:
        if is_all_forfeits(self):
            return ALL_FORFEITED
        if test := self.sprt:
            verdict = {
                "first": f"{names[0]} is stronger",
                "second": f"{names[1]} is stronger",
                "neither": f"neither is stronger by {test.elo:g} normalised Elo",
                "undecided": "undecided when the games ran out",
            }[test.stronger]
            return (
                f"Normalised Elo {test.normalised_elo:+.1f} ± {test.normalised_elo_margin:.1f}; "
                f"log-likelihood ratios {test.llr[0]:.2f} and {test.llr[1]:.2f}, "
                f"against ±{test.threshold:.2f}.\nSequential test: {verdict}."
            )
        second, first = sorted(range(len(names)), key=lambda bot: self.bots[bot].score)[-2:]
        if self.bots[first].interval[0] > self.bots[second].interval[1]:
            return f"{names[first]} is {'stronger' if len(names) == 2 else 'the strongest'}."
        return "No bot is clearly ahead after these games."


def is_all_forfeits(result: MatchResult) -> bool:
    return sum(bot.forfeits for bot in result.bots) == result.games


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


def seat_shares(rows: Array, players: int) -> Array:
    """[shuffle, rotation, seat]: the share of the win, in twelfths so that sums are exact."""
    winner, forfeiter = (rows[name][:, :players, None] for name in ("winner", "forfeiter"))
    seats = np.arange(players)
    sharing = np.where(winner != NOBODY, winner == seats, forfeiter != seats)
    return 12 * sharing // sharing.sum(axis=2, keepdims=True)


def by_bot(by_seat: Array) -> Array:
    """[shuffle, rotation, seat] as [shuffle, rotation, bot]."""
    rotations = range(by_seat.shape[1])
    return np.stack([np.roll(by_seat[:, turn], turn, axis=1) for turn in rotations], axis=1)


def shuffle_scores(rows: Array, players: int) -> Array:
    """[shuffle, bot]: the mean score over a shuffle's games."""
    return by_bot(seat_shares(rows, players)).mean(axis=1) / 12


class Tally:
    def __init__(self, bots: Sequence[Entrant], seed: int) -> None:
        self._bots, self._seed, self._players = bots, seed, len(bots)
        self._shuffles = self._draws = 0
        names = "shares", "squares", "seat_shares", "wins", "points", "moves"
        self._sums = {name: np.zeros(len(bots), np.int64) for name in names}
        self._seconds = np.zeros(len(bots))
        self._lengths: Counter[int] = Counter()
        self._causes: list[Counter[str]] = [Counter() for _ in bots]

    def add(self, rows: Array) -> None:
        players, sums = self._players, self._sums
        seats = seat_shares(rows, players)
        shares = by_bot(seats)
        self._shuffles += len(rows)
        self._draws += int((seats > 0).all(axis=2).sum())
        sums["seat_shares"] += seats.sum(axis=(0, 1))
        sums["shares"] += shares.sum(axis=(0, 1))
        sums["squares"] += (shares.sum(axis=1) ** 2).sum(axis=0)
        sums["wins"] += (shares == 12).sum(axis=(0, 1))
        for name in "points", "moves":
            sums[name] += rows[name][:, :players].sum(axis=0)
        self._seconds += rows["seconds"][:, :players].sum(axis=0)
        self._lengths.update(rows["turns"][:, :players].ravel().tolist())
        for row in rows[(rows["forfeiter"] != NOBODY).any(axis=1)]:
            rotations = np.flatnonzero(row["forfeiter"] != NOBODY)
            for rotation, cause in zip(rotations, row["causes"].split("\n"), strict=True):
                causes = self._causes[(row["forfeiter"][rotation] + rotation) % players]
                causes[cause if cause in causes or len(causes) < MAX_CAUSES else _OTHER_CAUSES] += 1

    def result(self, sprt: SprtResult | None = None) -> MatchResult:
        games = self._shuffles * self._players
        return MatchResult(
            games=games,
            draws=self._draws,
            seed=self._seed,
            bots=tuple(map(self._bot_result, range(self._players))),
            seat_scores=tuple((self._sums["seat_shares"] / (12 * games)).tolist()),
            mean_turns=sum(turns * count for turns, count in self._lengths.items()) / games,
            lengths=tuple(self._lengths[turns] for turns in range(max(self._lengths) + 1)),
            sprt=sprt,
        )

    def _bot_result(self, bot: int) -> BotResult:
        sums = {name: int(values[bot]) for name, values in self._sums.items()}
        whole = 12 * self._players
        total, squares = sums["shares"] / whole, sums["squares"] / whole**2
        return BotResult(
            name=str(self._bots[bot]),
            cheats=getattr(self._bots[bot], "cheats", False),
            wins=sums["wins"],
            score=sums["shares"] / (whole * self._shuffles),
            interval=score_interval(self._shuffles, total, squares),
            points=sums["points"],
            ms_per_turn=1000 * float(self._seconds[bot]) / max(sums["moves"], 1),
            forfeits=self._causes[bot].total(),
            forfeit_causes=dict(self._causes[bot].most_common()),
        )
