"""Which kinds of mistake cost each bot most, over many recorded games."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

import numpy as np

from pioche.benchmarks.runner import Runner, blocks
from pioche.benchmarks.work import Compute, Numbers, Rows, Work
from pioche.engine.djardin.record import Record
from pioche.engine.djardin.rules import Exchange, Play, Replace
from pioche.engine.errors import PiocheError, Stopped
from pioche.engine.text import printable, quoted, shown
from pioche.solvers.djardin.advice import NOISE, JudgedTurn, analyse

_DID = {Play: "laid cards", Exchange: "exchanged", Replace: "replaced"}
_DOING: dict[type, str] = {Play: "laying cards", Exchange: "exchanging", Replace: "replacing"}


@dataclass(frozen=True, kw_only=True)
class Mistake:
    """A kind of mistake. `cost` is the chance to win that it gave up, a game on average."""

    kind: str
    turns: int
    cost: float
    worst_game: int  # From 1, like `worst_turn`.
    worst_turn: int


@dataclass(frozen=True, kw_only=True)
class BotMistakes:
    """`games` counts each seat that the bot held. Its `mistakes` are the costliest first."""

    name: str
    games: int
    turns: int
    mistakes: tuple[Mistake, ...]

    def __str__(self) -> str:
        title = f"{printable(self.name)}: {self.turns:,} turns in {self.games:,} games"
        if not self.mistakes:
            return f"{title}, and no mistake found."
        lines = [title, f"cost a game   turns  {'mistake':40}  worst"]
        for each in self.mistakes:
            worst = f"game {each.worst_game}, turn {each.worst_turn}"
            lines.append(f"{each.cost:11.1%} {each.turns:7,}  {each.kind:40}  {worst}")
        return "\n".join(lines)


class _Loss(NamedTuple):
    chance: float
    game: int
    turn: int


class _Judging(Work):
    row = np.dtype([("turns", "O")])
    unit = "game"

    def __init__(self, records: Sequence[Record], seats: Sequence[list[int]]) -> None:
        self._records, self._seats = records, seats

    def start(self, threads: int) -> Compute:
        return self._judge

    def _judge(self, numbers: Numbers, stop: Event) -> Rows:
        rows, done = np.zeros(len(numbers), self.row), 0
        with suppress(Stopped):
            for number in numbers:
                rows["turns"][done] = analyse(self._records[number], self._seats[number], stop=stop)
                done += 1
        return rows[:done]


def mistakes(
    records: Iterable[Record],
    *,
    bot: str | None = None,
    seats: Sequence[int] | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> list[BotMistakes]:
    """Judge the turns of each bot in these games, or only those of this `bot` or these `seats`."""
    games = list(records) if isinstance(records, Iterable) else [records]
    if strays := [game for game in games if not isinstance(game, Record)]:
        raise PiocheError(
            f"the games must be Records, as from read_records, not {shown(strays[0])}"
        )
    names = dict.fromkeys(name for game in games for name in game.bots)
    if bot is not None and bot not in names:
        known = ", ".join(map(quoted, list(names)[:8]))
        raise PiocheError(f"no bot in these games is named {shown(bot)}; they have {known}")
    judged_seats = [
        [n for n, name in enumerate(game.bots) if bot in (None, name) and n in (seats or [n])]
        for game in games
    ]
    played = Counter(
        game.bots[n] for game, own in zip(games, judged_seats, strict=True) for n in own
    )
    if not played:
        raise PiocheError("these games have no such seat to judge")
    turns = Counter[str]()
    losses: dict[str, dict[str, list[_Loss]]] = {name: defaultdict(list) for name in played}
    with Runner("analysis", {}, jobs=jobs, progress=progress) as runner:
        work, total = _Judging(games, judged_seats), len(games)
        for numbers, rows in runner.run(work, blocks(range(total)), total=total):
            for number, judged_turns in zip(numbers.tolist(), rows["turns"], strict=True):
                for judged in judged_turns:
                    turns[name := games[number].bots[judged.turn.seat]] += 1
                    if judged.loss >= NOISE:
                        loss = _Loss(judged.loss, number + 1, judged.number)
                        losses[name][_kind(judged)].append(loss)
    return [
        BotMistakes(name=name, games=n, turns=turns[name], mistakes=_ranked(losses[name], n))
        for name, n in played.items()
    ]


def _kind(judged: JudgedTurn) -> str:
    own, best = judged.action, judged.best.action
    if judged.best.wins:
        return "missed a win"
    if type(own) is not type(best):
        return f"{_DID[type(own)]} instead of {_DOING[type(best)]}"
    if isinstance(own, Exchange) and isinstance(best, Exchange):
        excess = len(own.cards) - len(best.cards)
        return (
            f"exchanged {'too many' if excess > 0 else 'too few' if excess else 'the wrong'} cards"
        )
    return "laid the wrong chain" if isinstance(own, Play) else "replaced the wrong pile"


def _ranked(losses: dict[str, list[_Loss]], games: int) -> tuple[Mistake, ...]:
    found = []
    for kind, own in losses.items():
        cost, (_, game, turn) = sum(loss.chance for loss in own) / games, max(own)
        found.append(
            Mistake(kind=kind, turns=len(own), cost=cost, worst_game=game, worst_turn=turn)
        )
    return tuple(sorted(found, key=lambda mistake: -mistake.cost))
