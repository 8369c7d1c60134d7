"""Running a match of two to four bots, or a tournament: a round robin on the same shuffles."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from threading import Event
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.matches.games import Games, RefereedArena
from pioche.benchmarks.matches.history import check_bots, games_of, stored_identity
from pioche.benchmarks.matches.statistics import RunningTest, Sprt, ratings
from pioche.benchmarks.matches.tally import (
    MatchResult,
    Tally,
    first_bots_scores,
    forfeit_lines,
    has_forfeit,
    shown_name,
)
from pioche.benchmarks.runner import Runner
from pioche.engine.extras import new_axes
from pioche.solvers.djardin.hosting.naming import Entrant

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def run_match(
    work: Games, shuffles: int, sprt: Sprt | None = None, file: IO[str] | None = None, **where: Any
) -> MatchResult:
    """`file` gets the games' records. `where` is the options of `Runner`."""
    identities = list(work.identities)
    settings = {"bots": work.identities, **work.settings()}
    tally, test, forfeited = Tally(work.bots, work.seed), sprt and RunningTest(sprt), False
    with Runner("match", settings, checked_later=["bots"], **where) as runner:
        if store := runner.store:
            stored = list(map(str, store.settings.get("bots") or ()))
            for seat, bot in enumerate(work.bots):
                identities[seat] = stored_identity(bot, stored[seat : seat + 1])
            store.require({"bots": identities})
            check_bots(runner, work.bots, work, stored)
        for _, rows in games_of(runner, work, shuffles, identities):
            if test:  # It ends with its verdict, or with the first forfeit, which it leaves out.
                counted = test.add(first_bots_scores(rows[has_forfeit(rows).cumsum() == 0]))
                forfeited = test.verdict == "undecided" and counted < len(rows)
                rows = rows[: counted + forfeited]
            tally.add(rows)
            if file:
                file.writelines(rows["records"])
            if test and (forfeited or test.verdict != "undecided"):
                break
    return tally.result(test.result(forfeited) if test else None)


@dataclass(frozen=True, kw_only=True)
class Rating:
    """`elo` is relative to the mean of the rated bots; its interval is for 95%.

    A bot that forfeited a game is not rated, and its games count in no other's rating.
    """

    name: str
    cheats: bool
    elo: float | None
    interval: tuple[float, float] | None
    score: float
    ms_per_turn: float


@dataclass(frozen=True, kw_only=True)
class TournamentResult:
    """`bots` are in the order given, and `cross_table[a][b]` is a's score against b."""

    games: int  # In each pairing.
    seed: int
    bots: tuple[Rating, ...]
    cross_table: tuple[tuple[float | None, ...], ...]
    matches: tuple[MatchResult, ...]

    def __str__(self) -> str:
        order = self._ranking()
        names = [shown_name(bot.name, bot.cheats) for bot in self.bots]
        width = max(map(len, [*names, "bot"]))
        versus = "".join(f"{f'v {rank}':>7}" for rank in range(1, len(order) + 1))
        lines = [f"   {'bot':{width}}    Elo     95%  ms a turn{versus}"]
        for rank, index in enumerate(order, 1):
            bot, scores = self.bots[index], [self.cross_table[index][other] for other in order]
            cells = "".join("      ·" if score is None else f"{score:7.1%}" for score in scores)
            rating = "not rated"
            if bot.elo is not None and bot.interval:
                rating = f"{bot.elo:+6.0f} {f'± {bot.interval[1] - bot.elo:.0f}':>7}"
            lines.append(
                f"{rank:2} {names[index]:{width}} {rating:>14} {bot.ms_per_turn:10.3f}{cells}"
            )
        lines += ["", f"{self.games:,} games in each pairing."]
        for name, bot in zip(names, self.bots, strict=True):
            own = (side for match in self.matches for side in match.bots if side.name == bot.name)
            lines += forfeit_lines(name, sum((Counter(s.forfeit_causes) for s in own), Counter()))
        if any(bot.elo is None for bot in self.bots):
            lines.append("Forfeits say nothing of strength, so those bots' pairings are not rated.")
        return "\n".join(lines)

    def plot(self, *, axes: "Axes | None" = None) -> "Figure":
        """Draw the ratings on `axes`, or else on a new matplotlib figure, and return the figure."""
        bots = [self.bots[index] for index in reversed(self._ranking())]
        axes = axes or new_axes(7, 1.2 + 0.4 * len(bots))
        for row, bot in enumerate(bots):
            style: Any = {"color": "grey", "mfc": "white"} if bot.cheats else {"color": "C0"}
            if bot.elo is not None and bot.interval:
                margin = bot.interval[1] - bot.elo
                axes.errorbar(bot.elo, row, xerr=margin, fmt="o", capsize=3, **style)
        labels = [shown_name(b.name, b.cheats) + " (not rated)" * (b.elo is None) for b in bots]
        axes.set_yticks(range(len(bots)), labels, parse_math=False)
        axes.set(xlabel="Elo, from the mean of the field", ylim=(-0.6, len(bots) - 0.4))
        axes.set_title(f"{self.games:,} games a pairing, with 95% intervals")
        axes.grid(alpha=0.3)
        figure: Any = axes.figure
        return figure

    def _ranking(self) -> list[int]:
        elos = [np.inf if bot.elo is None else -bot.elo for bot in self.bots]
        return sorted(range(len(elos)), key=elos.__getitem__)


def run_tournament(
    bots: list[Entrant], works: list[Games], shuffles: int, file: IO[str] | None, **where: Any
) -> TournamentResult:
    """`works` are the pairings, in the order of `itertools.combinations`."""
    for work in works[: len(bots) - 1]:  # Every bot must load before any game is played.
        RefereedArena(work, Event()).close()
    scores, matches = np.zeros((len(works), shuffles), np.float32), []
    with Runner("tournament", works[0].settings(), **where) as runner:
        parts = runner.store.parts() if runner.store else []
        stored = [bot for part in parts for bot in part.split(" v ")]
        check_bots(runner, bots, works[0], stored)
        for work, own_scores in zip(works, scores, strict=True):
            tally = Tally(work.bots, work.seed)
            identities = [stored_identity(bot, stored) for bot in work.bots]
            part = " v ".join(identities if runner.store else work.names)
            for numbers, rows in games_of(runner, work, shuffles, identities, part):
                tally.add(rows)
                if file:
                    file.writelines(rows["records"])
                own_scores[numbers] = first_bots_scores(rows)
            matches.append(tally.result())
    return _result(len(bots), scores, matches)


def _result(count: int, scores: NDArray, matches: list[MatchResult]) -> TournamentResult:
    everyone, sides = range(count), {}
    pairings = list(combinations(everyone, 2))
    for (first, second), played in zip(pairings, matches, strict=True):
        sides[first, second], sides[second, first] = played.bots
    sound = sorted(set(everyone) - {bot for (bot, _), side in sides.items() if side.forfeits})
    elos = {}
    if among := list(combinations(range(len(sound)), 2)):
        rows = [pairings.index(pairing) for pairing in combinations(sound, 2)]
        found = np.transpose(ratings(len(sound), among, scores[rows]))
        elos = dict(zip(sound, found.tolist(), strict=True))
    rated = []
    for bot in everyone:
        own = [sides[bot, other] for other in (sound if bot in elos else everyone) if other != bot]
        elo, margin = elos.get(bot, (None, None))
        rated.append(
            Rating(
                name=own[0].name,
                cheats=own[0].cheats,
                elo=elo,
                interval=None if elo is None else (elo - margin, elo + margin),
                score=float(np.mean([side.score for side in own])),
                ms_per_turn=float(np.mean([side.ms_per_turn for side in own])),
            )
        )
    return TournamentResult(
        games=matches[0].games,
        seed=matches[0].seed,
        bots=tuple(rated),
        cross_table=tuple(
            tuple(None if a == b else sides[a, b].score for b in everyone) for a in everyone
        ),
        matches=tuple(matches),
    )
