"""A match of two to four bots."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from threading import Event
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pioche.benchmarks.matches.games import Games
from pioche.benchmarks.matches.history import check_bots, games_of, stored_identity
from pioche.benchmarks.matches.statistics import RunningTest, Sprt, ratings
from pioche.benchmarks.matches.tally import (
    ALL_FORFEITED,
    MatchResult,
    Tally,
    forfeit_lines,
    is_all_forfeits,
    shown_name,
    shuffle_scores,
)
from pioche.benchmarks.runner import Runner
from pioche.engine.djardin.packed.state import Array
from pioche.engine.extras import new_axes
from pioche.solvers.djardin.hosting.naming import Entrant


def run_match(
    work: Games, shuffles: int, sprt: Sprt | None = None, file: IO[str] | None = None, **where: Any
) -> MatchResult:
    """`file` gets the games' records. `where` is the options of `Runner`."""
    settings = {"bots": list(work.setting.identities), **work.settings()}
    tally, test = Tally(work.bots, work.setting.seed), sprt and RunningTest(sprt)
    with Runner("match", settings, checked_later=["bots"], **where) as runner:
        identities = list(work.setting.identities)
        if store := runner.store:
            stored = list(map(str, store.settings.get("bots") or ()))
            for seat, bot in enumerate(work.bots):
                identities[seat] = stored_identity(bot, stored[seat : seat + 1])
            store.require({"bots": identities})
            check_bots(runner, work.bots, work, stored)
        for _, rows in games_of(runner, work, shuffles, identities):
            if test:
                rows = rows[: test.add(shuffle_scores(rows, 2)[:, 0])]
            tally.add(rows)
            if file:
                file.writelines(rows["records"])
            if test and test.verdict != "undecided":
                break
    return tally.result(test.result() if test else None)


# A round robin of two-player matches, all on the same shuffles.

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Rating:
    """`elo` is relative to the mean of the field; its interval is for 95%."""

    name: str
    cheats: bool
    elo: float
    interval: tuple[float, float]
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
            margin = f"± {bot.interval[1] - bot.elo:.0f}"
            lines.append(
                f"{rank:2} {names[index]:{width}} {bot.elo:+6.0f} {margin:>7} "
                f"{bot.ms_per_turn:10.3f}{cells}"
            )
        lines += ["", f"{self.games:,} games in each pairing."]
        for name, bot in zip(names, self.bots, strict=True):
            own = (side for match in self.matches for side in match.bots if side.name == bot.name)
            lines += forfeit_lines(name, sum((Counter(s.forfeit_causes) for s in own), Counter()))
        if all(is_all_forfeits(match) for match in self.matches):
            lines.append(ALL_FORFEITED)
        return "\n".join(lines)

    def plot(self, *, axes: "Axes | None" = None) -> "Figure":
        """Draw the ratings on `axes`, or else on a new matplotlib figure, and return the figure."""
        bots = [self.bots[index] for index in reversed(self._ranking())]
        axes = axes or new_axes(7, 1.2 + 0.4 * len(bots))
        for row, bot in enumerate(bots):
            style = {"color": "grey", "mfc": "white"} if bot.cheats else {"color": "C0"}
            margin = bot.interval[1] - bot.elo
            axes.errorbar(bot.elo, row, xerr=margin, fmt="o", capsize=3, **style)  # type: ignore[arg-type]
        labels = [shown_name(bot.name, bot.cheats) for bot in bots]
        axes.set_yticks(range(len(bots)), labels, parse_math=False)
        axes.set(xlabel="Elo, from the mean of the field", ylim=(-0.6, len(bots) - 0.4))
        axes.set_title(f"{self.games:,} games a pairing, with 95% intervals")
        axes.grid(alpha=0.3)
        figure: Any = axes.figure
        return figure

    def _ranking(self) -> list[int]:
        return sorted(range(len(self.bots)), key=lambda index: -self.bots[index].elo)


def run_tournament(
    entrants: list[Entrant],
    works: list[Games],
    shuffles: int,
    jobs: int | None,
    file: IO[str] | None,
    **where: Any,
) -> TournamentResult:
    """`works` are the pairings, in the order of `itertools.combinations`. `file` gets records."""
    pairings = list(combinations(range(len(entrants)), 2))
    for work in works[: len(entrants) - 1]:  # Every bot must load before any game is played.
        for player in work.players(Event()):
            player.close()
    if jobs is None and any(work.default_jobs() for work in works):
        jobs = 1
    scores, matches = np.zeros((len(works), shuffles), np.float32), []
    with Runner("tournament", works[0].settings(), jobs=jobs, **where) as runner:
        parts = runner.store.parts() if runner.store else []
        stored = [bot for part in parts for bot in part.split(" v ")]
        check_bots(runner, entrants, works[0], stored)
        for work, own_scores in zip(works, scores, strict=True):
            tally = Tally(work.bots, work.setting.seed)
            identities = [stored_identity(bot, stored) for bot in work.bots]
            part = " v ".join(identities if runner.store else work.setting.names)
            for numbers, rows in games_of(runner, work, shuffles, identities, part):
                tally.add(rows)
                if file:
                    file.writelines(rows["records"])
                own_scores[numbers] = shuffle_scores(rows, 2)[:, 0]
            matches.append(tally.result())
    return _result(entrants, pairings, scores, matches)


def _result(
    bots: list[Entrant], pairings: list[tuple[int, int]], scores: Array, matches: list[MatchResult]
) -> TournamentResult:
    sides = {}
    for (first, second), played in zip(pairings, matches, strict=True):
        sides[first, second], sides[second, first] = played.bots
    everyone = range(len(bots))
    rated = []
    for bot, elo, margin in zip(everyone, *ratings(len(bots), pairings, scores), strict=True):
        own = [sides[bot, other] for other in everyone if other != bot]
        rated.append(
            Rating(
                name=own[0].name,
                cheats=own[0].cheats,
                elo=float(elo),
                interval=(float(elo - margin), float(elo + margin)),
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
