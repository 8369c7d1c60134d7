"""Is it a good game? Under each set of rules, a bot plays against itself and against `greedy`."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pioche.benchmarks.matches.games import ROW, Games
from pioche.benchmarks.matches.history import check_bots, games_of
from pioche.benchmarks.matches.statistics import mean_interval, ratio_interval
from pioche.benchmarks.matches.tally import MatchResult, Tally, forfeit_lines
from pioche.benchmarks.runner import Runner
from pioche.benchmarks.work import Rows
from pioche.engine.djardin.packed.state import NOBODY
from pioche.engine.djardin.rules import MATHABLE, MAX_PLAYERS, STANDARD, Rules
from pioche.engine.extras import new_axes
from pioche.engine.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Interval = tuple[float, float]

# A spreadsheet would take the signs for a formula.
_OPERATION_NAMES = {"+": "sum", "-": "difference", "*": "product", "/": "quotient"}
_HEADINGS = "turns", "drawn (%)", "laying (%)", "skill (%)"


class CountedGames(Games):
    row = np.dtype([*ROW.descr, ("plays", "i4")])
    counts_plays = True


@dataclass(frozen=True, kw_only=True)
class Study:
    """One set of rules. `skill` is the bot's score against `greedy`; the rest is from self-play.

    `laying` is the share of turns that lay cards without winning. Intervals are for 95%.
    """

    rules: Rules
    players: int
    games: int
    seat_scores: tuple[float, ...]
    seat_intervals: tuple[Interval, ...]
    mean_turns: float
    turns_interval: Interval
    draws: int
    draws_interval: Interval  # Of their share of the games.
    laying: float
    laying_interval: Interval
    skill: float
    skill_interval: Interval
    forfeit_causes: dict[str, int]

    def differences(self) -> list[str]:
        """From the standard game for two."""
        words = [f"players {self.players}"] * (self.players != 2)
        for rule, value in vars(self.rules).items():
            if value != getattr(STANDARD, rule):
                shown = f"of {len(value)}" if rule == "deck" else "" if value is True else value
                words.append(f"{rule.replace('_', '-')} {shown}".strip())
        return words

    def figures(self) -> dict[str, tuple[float, float, float]]:
        """Each estimate with its interval, by its column in the CSV."""
        seats = enumerate(zip(self.seat_scores, self.seat_intervals, strict=True))
        return {
            "mean_turns": (self.mean_turns, *self.turns_interval),
            "drawn": (self.draws / self.games, *self.draws_interval),
            "laying": (self.laying, *self.laying_interval),
            "skill": (self.skill, *self.skill_interval),
            **{f"seat_{seat}": (score, *interval) for seat, (score, interval) in seats},
        }


@dataclass(frozen=True, kw_only=True)
class StudyResult:
    """`studies` are in the order of the grid."""

    bot: str
    seed: int
    studies: tuple[Study, ...]

    def __str__(self) -> str:
        players, (shared, names) = max(study.players for study in self.studies), self._names()
        rows = [["rules", *_HEADINGS, *(f"seat {seat} (%)" for seat in range(players))]]
        for name, study in zip(names, self.studies, strict=True):
            cells = (f"{x:.1f} ({low:.1f}–{high:.1f})" for x, low, high in _scaled(study))
            rows.append([name, *cells])
        widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(len(rows[0]))]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        bot = printable(self.bot)
        lines += ["", *[f"Every row has {shared}."] * bool(shared)]
        lines += [f"Skill is the score of {bot} against greedy; the rest is from self-play."]
        lines.append("Laying is the turns that lay cards without winning. Intervals are for 95%.")
        for name, study in zip(names, self.studies, strict=True):
            lines += forfeit_lines(f"Under {name}, {bot}", study.forfeit_causes)
        return "\n".join(lines)

    def plot(self) -> "Figure":
        """A new matplotlib figure, with a panel for each measure."""
        figure = new_axes(12, 1.2 + 0.35 * len(self.studies)).figure
        figure.clear()
        *panels, seats = figure.subplots(1, len(_HEADINGS) + 1, sharey=True)
        for row, study in enumerate(self.studies):
            for index, (x, low, high) in enumerate(_scaled(study)):
                seat = max(index - len(panels), 0)
                axes = panels[index] if index < len(panels) else seats
                axes.plot([low, high], [row + seat / 8] * 2, color=f"C{seat}")
                axes.plot(x, row + seat / 8, "o", color=f"C{seat}", label=f"seat {seat}")
            for axes in panels[-1], seats:  # An equal share.
                axes.plot([100 / study.players] * 2, [row - 0.5, row + 0.5], ":", color="grey")
        for axes, title in zip((*panels, seats), (*_HEADINGS, "score (%)"), strict=True):
            axes.set_title(title)
            axes.grid(alpha=0.3)
        by_seat = {line.get_label(): line for line in seats.get_legend_handles_labels()[0]}
        figure.legend(by_seat.values(), by_seat, loc="outside right upper")
        shared, names = self._names()
        panels[0].set_ylabel(shared)
        seats.set_yticks(range(len(names)), names)
        seats.set_ylim(len(self.studies) - 0.5, -0.5)
        return figure

    def document(self) -> dict[str, Any]:
        """For JSON. The standard deck is left out of the rules."""
        document = asdict(self)
        for study in document["studies"]:
            if study["rules"]["deck"] == MATHABLE:
                del study["rules"]["deck"]
        return document

    def _names(self) -> tuple[str, list[str]]:
        """What several studies all have, and what else each has."""
        first, *others = each = [study.differences() for study in self.studies]
        shared = [word for word in first if others and all(word in own for own in others)]
        names = (", ".join(word for word in own if word not in shared) for own in each)
        return ", ".join(shared), [name or "standard" for name in names]


def _scaled(study: Study) -> list[Sequence[float]]:
    """Its figures, with the shares in per cent."""
    turns, *shares = study.figures().values()
    return [turns, *([100 * x for x in share] for share in shares)]


def write_csv(studies: Iterable[Study], file: IO[str]) -> None:
    seats = (f"seat_{seat}" for seat in range(MAX_PLAYERS))
    measures, ends = ("mean_turns", "drawn", "laying", "skill", *seats), ("", "_low", "_high")
    columns = [*vars(STANDARD), "players", "games", "forfeits"]
    columns += [measure + end for measure in measures for end in ends]
    table = csv.DictWriter(file, columns, lineterminator="\n")
    table.writeheader()
    for study in studies:
        rules, forfeits = study.rules, sum(study.forfeit_causes.values())
        row = vars(rules) | {"players": study.players, "games": study.games, "forfeits": forfeits}
        row["deck"] = "standard" if rules.deck == MATHABLE else " ".join(map(str, rules.deck))
        row["operations"] = " ".join(_OPERATION_NAMES[sign] for sign in rules.operations)
        for measure, values in study.figures().items():
            row |= {measure + end: round(x, 6) for end, x in zip(ends, values, strict=True)}
        table.writerow(row)


def run_study(works: list[tuple[Games, Games]], games: int, **where: Any) -> StudyResult:
    """`works` are, for each set of rules, the bot's self-play and its match with `greedy`."""
    first = works[0][0]
    settings = {"seed": first.seed, "turn seconds": first.turn_seconds}
    with Runner("study", settings, **where) as runner:
        check_bots(runner, first.bots, first, ())
        studies = tuple(_study(runner, alone, against, games) for alone, against in works)
    return StudyResult(bot=first.names[0], seed=first.seed, studies=studies)


def _study(runner: Runner, alone: Games, against: Games, games: int) -> Study:
    own, (turns, laid, drawn) = _play(runner, alone, games)
    skilled, players = _play(runner, against, games)[0].bots[0], len(alone.bots)
    causes = (Counter(bot.forfeit_causes) for bot in (*own.bots, skilled))
    return Study(
        rules=alone.rules,
        players=players,
        games=own.games,
        seat_scores=own.seat_scores,
        seat_intervals=own.seat_intervals,
        mean_turns=own.mean_turns,
        turns_interval=mean_interval(turns / players, 0, alone.rules.max_turns),
        draws=own.draws,
        draws_interval=ratio_interval(drawn, np.full(len(drawn), players)),
        laying=float(laid.sum() / max(turns.sum(), 1)),
        laying_interval=ratio_interval(laid, turns),
        skill=skilled.score,
        skill_interval=skilled.interval,
        forfeit_causes=dict(sum(causes, Counter[str]())),
    )


def _play(runner: Runner, work: Games, games: int) -> tuple[MatchResult, Rows]:
    """The match and, by shuffle, its turns, those that laid without winning, and its draws."""
    tally, counts, players = Tally(work.bots, work.seed), [], len(work.bots)
    # Another version of a built-in bot is another part of the store, and so plays its own games.
    part = f"{' v '.join(work.identities if runner.store else work.names)} {work.rules}"
    for _, rows in games_of(runner, work, math.ceil(games / players), work.identities, part):
        tally.add(rows)
        won, forfeited = (rows[name][:, :players] != NOBODY for name in ("winner", "forfeiter"))
        drawn = (~won & ~forfeited).sum(axis=1)
        counts.append([rows["turns"].sum(axis=1), rows["plays"] - won.sum(axis=1), drawn])
    return tally.result(), np.hstack(counts)
