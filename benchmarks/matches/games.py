"""The games of a match, as numbered work for the runner.

A row is a shuffle, played once for every rotation of the bots through the seats.
"""

import json
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from itertools import product
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.work import Compute, Numbers, Rows, Work
from pioche.engine.djardin.game import MAX_SEED, Game, deal, derive_seeds, shuffle_seed
from pioche.engine.djardin.packed.packing import Batch, packer_for
from pioche.engine.djardin.packed.state import NOBODY, PLAY, Move, PackedTable
from pioche.engine.djardin.record import Forfeit, record_line, record_of
from pioche.engine.djardin.rules import MAX_PLAYERS, STANDARD, Rules, checked_rules, whole_number
from pioche.engine.errors import Stopped
from pioche.engine.jit.types import column
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.naming import entrant
from pioche.solvers.djardin.hosting.processes import checked_turn_seconds, is_local, player_for
from pioche.solvers.djardin.hosting.seats import BotFault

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


class Games(Work):
    row = ROW
    unit = "shuffle"
    replaceable = "records IS NULL"
    counts_plays = False  # If so, `row` has a field `plays`, for the turns that laid cards.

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
        self.rules, self.seed = rules, whole_number("the seed", seed, 0, MAX_SEED)
        self.bots = list(map(entrant, bots))
        self.names = list(map(str, self.bots))
        self.identities = [bot.identity() for bot in self.bots]
        self.turn_seconds = checked_turn_seconds(turn_seconds)
        self.recording = recording
        self.watched = storing or recording  # A record must not replace a bot's file.

    def settings(self) -> dict[str, Any]:
        """What a store must agree with, the bots aside."""
        return {
            "deck": "standard" if self.rules.deck == STANDARD.deck else list(self.rules.deck),
            "hand size": self.rules.hand_size,
            "table size": self.rules.table_size,
            "max turns": self.rules.max_turns,
            **{name.replace("_", " "): rule for name, rule in self.rules.house_rules().items()},
            "seed": self.seed,
            "turn seconds": self.turn_seconds,
        }

    def default_jobs(self) -> int | None:
        """One thread for a bot in this process, which would only wait for the GIL on more."""
        return 1 if any(is_local(bot, self.turn_seconds) for bot in self.bots) else None

    def start(self, threads: int) -> Compute:
        for bot in self.bots:
            if isinstance(bot, BuiltIn):  # Load its kernels now, so that no turn is charged for it.
                batch, seating = Batch(packer_for(STANDARD), 2, 1), np.zeros((1, 2), np.int64)
                batch.deal(np.zeros(1, np.int64), seating)
                bot.choose(batch.observations(bot.cheats), batch.call(0, seating), Event())
        return _Arenas(self)

    def finish(self, compute: Any) -> None:
        compute.opened.close()

    def added_columns(self) -> dict[str, str]:
        return {"sources": "NULL"}

    def worth_retrying(self, stored: Rows) -> NDArray[np.bool_]:
        return np.array([self.recording and not text for text in stored["records"]], bool)

    def bot_seeds(self, shuffles: Sequence[int]) -> NDArray[np.int64]:
        """[shuffle, rotation, seat]. Hashed, so that a bot's seed tells it nothing of the cards."""
        seats = range(len(self.bots))
        seeds = derive_seeds(("bot", self.seed), product(shuffles, seats, seats))
        return seeds.reshape(len(shuffles), len(seats), len(seats))

    def deal(self, shuffle: int) -> Game:
        return deal(self.seed, shuffle=shuffle, players=len(self.bots), rules=self.rules)

    def line(self, game: Game, rotation: int, forfeit: Forfeit | None = None) -> str:
        return record_line(record_of(game, self.names[rotation:] + self.names[:rotation], forfeit))


class _Arenas:
    """Lends each thread an arena to play in, making more as they are needed."""

    def __init__(self, games: Games) -> None:
        self._games, self.opened = games, ExitStack()
        self._idle = [self._new_arena(Event())]  # A bad bot is refused at once.

    def __call__(self, shuffles: Numbers, stop: Event) -> Rows:
        rows = np.zeros(len(shuffles), self._games.row)
        rows["winner"] = rows["forfeiter"] = NOBODY
        rows["causes"] = rows["records"] = rows["sources"] = None
        done = 0
        with suppress(Stopped):
            try:
                arena = self._idle.pop()
            except IndexError:
                arena = self._new_arena(stop)
            while done < len(rows):
                done += arena.play(shuffles[done:], rows[done:], stop)
            self._idle.append(arena)
        return rows[:done]

    def _new_arena(self, stop: Event) -> "PackedArena | RefereedArena":
        built_in = [bot for bot in self._games.bots if isinstance(bot, BuiltIn)]
        if len(built_in) == len(self._games.bots):
            return PackedArena(self._games, built_in)
        return self.opened.enter_context(closing(RefereedArena(self._games, stop)))


class PackedArena:
    """Built-in bots alone, on the packed engine."""

    def __init__(self, games: Games, bots: Sequence[BuiltIn]) -> None:
        self._games, self._bots = games, bots
        self._batch = Batch(packer_for(games.rules), len(bots), BATCH)

    def play(self, numbers: Numbers, rows: Rows, stop: Event) -> int:
        """Fill the rows of as many shuffles as make a batch, and say how many."""
        games, batch, players = self._games, self._batch, len(self._bots)
        shuffles = numbers[: BATCH // players].tolist()
        batch.deal(
            np.repeat([shuffle_seed(games.seed, shuffle) for shuffle in shuffles], players),
            games.bot_seeds(shuffles).reshape(-1, players),
        )
        seating = np.add.outer(np.arange(len(shuffles) * players), range(players)) % players
        # Records are written from plain games, which follow the packed ones.
        plain = [games.deal(n) for n in shuffles if games.recording for _ in range(players)]
        seconds, playing = np.zeros(players), True
        while playing:
            playing = False
            for index, bot in enumerate(self._bots):
                if not len(waiting := batch.call(index, seating)):
                    continue
                began, playing = time.thread_time(), True
                bot.choose(batch.observations(bot.cheats), waiting, stop)
                seconds[index] += time.thread_time() - began
                if stop.is_set():
                    raise Stopped
                for n in waiting.tolist() if plain else ():
                    move: Any = batch.seen.packer.action(batch.seen.moves[n])
                    game = plain[n]
                    plain[n] = game.apply(move) if game.drawn is None else game.cover(move)
                if games.counts_plays:
                    plays = waiting[column(batch.seen.moves, Move.type)[waiting] == PLAY]
                    np.add.at(rows["plays"], plays // players, 1)
                batch.make_moves(waiting)
        self._fill(rows[: len(shuffles)], seating, seconds)
        for row, first in enumerate(range(0, len(plain), players)):
            rows["records"][row] = "".join(map(games.line, plain[first:], range(players)))
        return len(shuffles)

    def _fill(self, rows: Rows, seating: NDArray, seconds: NDArray) -> None:
        players, games = len(self._bots), len(seating)
        tables = self._batch.tables[:games]
        winners = column(tables, PackedTable.winner).reshape(-1, 1)
        rows["winner"][:, :players] = winners.reshape(-1, players)
        rows["turns"][:, :players] = column(tables, PackedTable.turns).reshape(-1, players)
        cards_left = column(tables, PackedTable.hand_sizes).sum(axis=1, keepdims=True)
        by_seat = {
            "points": (winners == np.arange(players)) * cards_left,
            "moves": self._batch.turns_taken[:games],
        }
        for name, counts in by_seat.items():
            by_bot = np.take_along_axis(counts, seating.argsort(axis=1), axis=1)
            rows[name][:, :players] = by_bot.reshape(-1, players, players).sum(axis=1)
        moves = rows["moves"][:, :players]
        rows["seconds"][:, :players] = moves * seconds / np.maximum(moves.sum(axis=0), 1)


class RefereedArena:
    """Any bots, on the plain engine, which checks each action."""

    def __init__(self, games: Games, stop: Event) -> None:
        self._games, limit = games, games.turn_seconds
        with ExitStack() as opened:
            loading = (player_for(bot, limit, stop, games.watched) for bot in games.bots)
            self._players = [opened.enter_context(closing(player)) for player in loading]
            self.close = opened.pop_all().close

    def play(self, numbers: Numbers, rows: Rows, stop: Event) -> int:
        """Fill the first row."""
        shuffle, row, causes, lines = int(numbers[0]), rows[0], [], []
        for rotation in range(len(self._players)):
            game, forfeit = self._play_game(shuffle, rotation, row, stop)
            row["turns"][rotation] = len(game.turns)
            if self._games.counts_plays:
                row["plays"] += sum(turn.kind == "play" for turn in game.turns)
            if forfeit:
                row["forfeiter"][rotation] = forfeit.seat
                causes.append(forfeit.reason)
            elif game.winner is not None:
                row["winner"][rotation] = game.winner
                row["points"][(game.winner + rotation) % len(self._players)] += game.points
            if self._games.recording:
                lines.append(self._games.line(game, rotation, forfeit))
        row["causes"], row["records"] = "\n".join(causes) or None, "".join(lines) or None
        players = zip(self._games.identities, self._players, strict=True)
        found = [(bot, *each) for bot, p in players if p.sources for each in p.sources.take()]
        row["sources"] = json.dumps(found) if found else None
        return 1

    def _play_game(
        self, shuffle: int, rotation: int, row: Rows, stop: Event
    ) -> tuple[Game, Forfeit | None]:
        game, count = self._games.deal(shuffle), len(self._players)
        for seat, seed in enumerate(self._games.bot_seeds([shuffle])[0, rotation].tolist()):
            self._players[(seat + rotation) % count].sit(seed)
        while not game.over:
            bot = (game.seat + rotation) % count
            player = self._players[bot]
            try:
                game = player.take_turn(game, stop)
            except BotFault as fault:
                return game, Forfeit(game.seat, str(fault))
            finally:
                row["moves"][bot] += 1
                row["seconds"][bot] += player.seconds
        return game, None
