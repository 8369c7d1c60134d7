"""A match as numbered work for the runner: a row a shuffle."""

import json
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import product
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from pioche.benchmarks.work import Compute, Numbers, Rows, Work
from pioche.engine.djardin.game import MAX_SEED, Game, deal, derive_seeds, shuffle_seed
from pioche.engine.djardin.packed.packing import Batch, packer_for
from pioche.engine.djardin.packed.state import NOBODY, Array
from pioche.engine.djardin.record import Forfeit, record_line, record_of
from pioche.engine.djardin.rules import (
    MAX_PLAYERS,
    STANDARD,
    Action,
    Place,
    Rules,
    checked_rules,
    whole_number,
)
from pioche.engine.errors import IllegalMoveError, Stopped
from pioche.engine.text import printable
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.naming import entrant, identity
from pioche.solvers.djardin.hosting.processes import checked_turn_seconds, is_local, player_for
from pioche.solvers.djardin.hosting.seats import BotFault, Player

# Playing the games of some shuffles: each shuffle once for every rotation of the seats.

BATCH = 1024  # Games. With fewer, Python's overhead dominates; more overflow the CPU cache.

# A shuffle. The first three are by rotation, in which seat s holds bot (s + rotation) % players.
ROW = np.dtype(
    [
        ("winner", "i1", MAX_PLAYERS),  # A seat, or NOBODY.
        ("forfeiter", "i1", MAX_PLAYERS),  # Likewise.
        ("turns", "i2", MAX_PLAYERS),
        ("points", "i4", MAX_PLAYERS),  # By bot, from here on.
        ("moves", "i4", MAX_PLAYERS),
        ("seconds", "f8", MAX_PLAYERS),
        ("causes", "O"),  # Of the forfeits, a line each.
        ("records", "O"),  # JSON Lines, if they are wanted.
        ("sources", "O"),  # JSON: what users' bots loaded that no earlier row has told.
    ]
)


class Setting(NamedTuple):
    rules: Rules
    seed: int
    names: tuple[str, ...]
    recording: bool
    identities: tuple[str, ...]

    def bot_seeds(self, shuffles: Sequence[int]) -> Array:
        """[shuffle, rotation, seat]. Hashed, so that a bot's seed tells it nothing of the cards."""
        seats = range(len(self.names))
        seeds = derive_seeds(("bot", self.seed), product(shuffles, seats, seats))
        return seeds.reshape(len(shuffles), len(seats), len(seats))

    def deal(self, shuffle: int) -> Game:
        return deal(self.seed, shuffle=shuffle, players=len(self.names), rules=self.rules)

    def line(self, game: Game, rotation: int, forfeit: Forfeit | None = None) -> str:
        names = self.names[rotation:] + self.names[:rotation]
        return record_line(record_of(game, names, forfeit))


def _empty_rows(count: int) -> Array:
    rows = np.zeros(count, ROW)
    rows["winner"] = rows["forfeiter"] = NOBODY
    rows["causes"] = rows["records"] = rows["sources"] = None
    return rows


class PackedArena:
    """Built-in bots alone, on the packed engine. One thread's."""

    def __init__(self, setting: Setting, bots: Sequence[BuiltIn]) -> None:
        self._setting, self._bots, self._players = setting, bots, len(bots)
        self._batch = Batch(packer_for(setting.rules), self._players, BATCH)

    def close(self) -> None:
        """There is nothing to release."""

    def play(self, shuffles: Array, stop: Event) -> Array:
        rows, step = _empty_rows(len(shuffles)), BATCH // self._players
        for first in range(0, len(shuffles), step):
            part = slice(first, first + step)
            if not self._play_batch(shuffles[part].tolist(), rows[part], stop):
                return rows[:first]
        return rows

    def _play_batch(self, shuffles: list[int], rows: Array, stop: Event) -> bool:
        setting, batch, seats = self._setting, self._batch, range(self._players)
        games = [(shuffle, rotation) for shuffle in shuffles for rotation in seats]
        batch.deal(
            np.repeat([shuffle_seed(setting.seed, shuffle) for shuffle in shuffles], len(seats)),
            setting.bot_seeds(shuffles).reshape(len(games), len(seats)),
        )
        seating = np.add.outer(np.arange(len(games)), seats) % len(seats)
        answers: list[list[Action | Place]] = [[] for _ in games]
        seconds = np.zeros(len(seats))
        playing = True
        while playing:
            playing = False
            for index, bot in enumerate(self._bots):
                if not len(waiting := batch.call(index, seating)):
                    continue
                began = time.thread_time()
                bot._choose(batch.observations(bot.cheats), waiting, stop)
                seconds[index] += time.thread_time() - began
                if stop.is_set():
                    return False
                for game in waiting.tolist() if setting.recording else ():
                    answers[game].append(batch.seen.packer.action(batch.seen.moves[game]))
                batch.make_moves(waiting)
                playing = True
        self._fill(rows, seating, seconds)
        if setting.recording:
            lines = [self._line(*game, moves) for game, moves in zip(games, answers, strict=True)]
            rows["records"] = list(map("".join, zip(*[iter(lines)] * len(seats), strict=True)))
        return True

    def _fill(self, rows: Array, seating: Array, seconds: Array) -> None:
        players, games = self._players, len(seating)
        tables = self._batch.tables[:games]
        rows["winner"][:, :players] = tables["winner"].reshape(-1, players)
        rows["turns"][:, :players] = tables["turns"].reshape(-1, players)
        won = tables["winner"][:, None] == np.arange(players)
        by_seat = {
            "points": won * tables["hand_sizes"].sum(axis=1, keepdims=True),
            "moves": self._batch.turns_taken[:games],
        }
        for name, counts in by_seat.items():
            by_bot = np.take_along_axis(counts, seating.argsort(axis=1), axis=1)
            rows[name][:, :players] = by_bot.reshape(-1, players, players).sum(axis=1)
        moves = rows["moves"][:, :players]
        rows["seconds"][:, :players] = moves * seconds / np.maximum(moves.sum(axis=0), 1)

    def _line(self, shuffle: int, rotation: int, answers: list[Action | Place]) -> str:
        game = self._setting.deal(shuffle)
        for answer in answers:
            game = game.cover(answer) if isinstance(answer, tuple) else game.apply(answer)
        return self._setting.line(game, rotation)


class RefereedArena:
    """Any bots, on the plain engine, which checks each action. One thread's."""

    def __init__(self, setting: Setting, players: Sequence[Player]) -> None:
        self._setting, self._players = setting, players

    def close(self) -> None:
        for player in self._players:
            player.close()

    def play(self, shuffles: Array, stop: Event) -> Array:
        rows = _empty_rows(len(shuffles))
        for index, shuffle in enumerate(shuffles.tolist()):
            try:
                self._play_shuffle(shuffle, rows[index], stop)
            except Stopped:
                return rows[:index]
        return rows

    def _play_shuffle(self, shuffle: int, row: Array, stop: Event) -> None:
        causes, lines = [], []
        for rotation in range(len(self._players)):
            game, forfeit = self._play_game(shuffle, rotation, row, stop)
            row["turns"][rotation] = len(game.turns)
            if forfeit:
                row["forfeiter"][rotation] = forfeit.seat
                causes.append(forfeit.reason)
            elif game.winner is not None:
                row["winner"][rotation] = game.winner
                row["points"][(game.winner + rotation) % len(self._players)] += game.points
            if self._setting.recording:
                lines.append(self._setting.line(game, rotation, forfeit))
        row["causes"], row["records"] = "\n".join(causes) or None, "".join(lines) or None
        players = zip(self._setting.identities, self._players, strict=True)
        found = [(bot, *each) for bot, p in players if p.sources for each in p.sources.take()]
        row["sources"] = json.dumps(found) if found else None

    def _play_game(
        self, shuffle: int, rotation: int, row: Array, stop: Event
    ) -> tuple[Game, Forfeit | None]:
        game, count = self._setting.deal(shuffle), len(self._players)
        for seat, seed in enumerate(self._setting.bot_seeds([shuffle])[0, rotation].tolist()):
            self._players[(seat + rotation) % count].sit(seed)
        while not game.over:
            bot = (game.seat + rotation) % count
            player = self._players[bot]
            try:
                game = player.take_turn(game, stop)
            except IllegalMoveError as error:
                return game, Forfeit(game.seat, f"illegal action: {printable(str(error))}")
            except BotFault as fault:
                return game, Forfeit(game.seat, printable(str(fault)))
            finally:
                row["moves"][bot] += 1
                row["seconds"][bot] += player.seconds
        return game, None


class Games(Work):
    row = ROW
    unit = "shuffle"
    replaceable = "records IS NULL"

    def __init__(
        self,
        bots: Sequence[object],
        rules: Rules = STANDARD,
        seed: int = 0,
        turn_seconds: float | None = None,
        recording: bool = False,
        storing: bool = False,
    ) -> None:
        checked_rules(rules).check_players(len(bots))
        seed = whole_number("the seed", seed, 0, MAX_SEED)
        self.bots = list(map(entrant, bots))
        self.turn_seconds = checked_turn_seconds(turn_seconds)
        names, identities = tuple(map(str, self.bots)), tuple(map(identity, self.bots))
        self.setting = Setting(rules, seed, names, recording, identities)
        self._watched = storing or recording  # A record must not replace a bot's file.

    def settings(self) -> dict[str, Any]:
        """What a store must agree with, the bots aside."""
        rules = self.setting.rules
        return {
            "deck": "standard" if rules.deck == STANDARD.deck else list(rules.deck),
            "hand size": rules.hand_size,
            "table size": rules.table_size,
            "max turns": rules.max_turns,
            "seed": self.setting.seed,
            "turn seconds": self.turn_seconds,
        }

    def default_jobs(self) -> int | None:
        """One thread for a bot in this process, which would only wait for the GIL on more."""
        return 1 if any(is_local(bot, self.turn_seconds) for bot in self.bots) else None

    def start(self, threads: int) -> Compute:
        with ExitStack() as opened:
            arenas = opened.enter_context(closing(_Arenas(self)))  # Refuses a bad bot at once.
            for bot in self.bots:
                if isinstance(bot, BuiltIn):
                    _warm_up(bot)
            opened.pop_all()
        return arenas

    def finish(self, compute: Compute) -> None:
        if isinstance(compute, _Arenas):
            compute.close()

    def added_columns(self) -> dict[str, str]:
        return {"sources": "NULL"}

    def worth_retrying(self, stored: Rows) -> Any:
        return np.array([self.setting.recording and not text for text in stored["records"]], bool)

    def arena(self, stop: Event) -> PackedArena | RefereedArena:
        built_in = [bot for bot in self.bots if isinstance(bot, BuiltIn)]
        if len(built_in) == len(self.bots):
            return PackedArena(self.setting, built_in)
        return RefereedArena(self.setting, self.players(stop))

    def players(self, stop: Event) -> list[Player]:
        """The bots, loaded. The caller closes them."""
        with ExitStack() as opened:
            loading = (player_for(bot, self.turn_seconds, stop, self._watched) for bot in self.bots)
            players = [opened.enter_context(closing(player)) for player in loading]
            opened.pop_all()
        return players


def _warm_up(bot: BuiltIn) -> None:
    """Load or compile the kernels now, so that no turn is charged for it."""
    batch, seating = Batch(packer_for(STANDARD), 2, 1), np.zeros((1, 2), np.int64)
    batch.deal(np.zeros(1, np.int64), seating)
    bot._choose(batch.observations(bot.cheats), batch.call(0, seating), Event())


class _Arenas:
    """Lends each thread an arena, making more as they are needed."""

    def __init__(self, games: Games) -> None:
        self._games = games
        self._all = [games.arena(Event())]
        self._idle = list(self._all)

    def __call__(self, shuffles: Numbers, stop: Event) -> Rows:
        try:
            arena = self._idle.pop()
        except IndexError:
            try:
                arena = self._games.arena(stop)
            except Stopped:
                return np.zeros(0, ROW)
            self._all.append(arena)
        try:
            return arena.play(shuffles, stop)
        finally:
            self._idle.append(arena)

    def close(self) -> None:
        for arena in self._all:
            arena.close()
