"""`exploiter`: a best response, whose score shows how far from perfect its `target` is."""

from dataclasses import dataclass
from threading import Event
from typing import ClassVar

import numpy as np

from pioche.engine.djardin.game import View
from pioche.engine.djardin.packed.packing import Observations
from pioche.engine.djardin.packed.state import Array
from pioche.engine.djardin.rules import Action
from pioche.engine.errors import PiocheError
from pioche.engine.text import quoted
from pioche.solvers.djardin.bots.base import Trained, option, thread_space
from pioche.solvers.djardin.evaluation import LATER
from pioche.solvers.djardin.search.duel import Duel, duel_space, rate_moves
from pioche.solvers.djardin.search.lookahead import SAMPLED, Config, look_ahead, look_space
from pioche.solvers.djardin.search.shortlist import MAX_WIDTH, ROOT_WIN_NODES, Effort

# `expectimax`: a sampled expectimax over a linear evaluation.

MAX_DEPTH = 12
MAX_SAMPLES = 10_000


@dataclass(frozen=True, kw_only=True)
class Expectimax(Trained):
    """Averages its best `width` moves over up to `samples` deals of the unseen cards."""

    name = "expectimax"
    _config: ClassVar[Config] = Config()

    depth: int = option(3, 1, MAX_DEPTH)
    samples: int = option(64, 0, MAX_SAMPLES)
    width: int = option(8, 1, MAX_WIDTH)
    beam: int = option(32, 1, MAX_WIDTH)

    def _turns(self, players: int) -> int:
        return self.depth

    def choose(self, seen: Observations, games: Array, stop: Event) -> None:
        space, model = thread_space(look_space), self.model(seen.packer)
        players = int(seen.tables[games[0]]["players"])
        root = self._config.root._replace(width=self.width, beam=self.beam)
        config = self._config._replace(depth=self._turns(players), samples=self.samples, root=root)
        position = seen.packer.deck, model, seen.tables, seen.hands, seen.rngs
        for game in games.tolist():
            if stop.is_set():
                return
            if self.cheats:
                space.world.hands[SAMPLED, :players] = seen.all_hands[game]
            look_ahead(*position, game, config, space, seen.moves)


# `champion1`, a yardstick: the first `champion`. Its play must never change.


@dataclass(frozen=True, kw_only=True)
class Champion1(Expectimax):
    """`expectimax` with a network and inference. A `depth` of 0 reaches its own next turn."""

    name = "champion1"
    _shipped = "champion1"
    # With this coherence, sampled opponents win on their next turn as often as real ones.
    _config = Config(
        prior_weight=10.0, margin=0.25, errors=2.0, greedy_prior=0.5, coherence=0.7,
        root=Config().root._replace(all_exchanges=True), below=Effort(1, beam=0, win_nodes=1_000),
    )  # fmt: skip

    depth: int = option(0, 0, MAX_DEPTH)
    samples: int = option(1200, 0, MAX_SAMPLES)
    width: int = option(32, 1, MAX_WIDTH)

    def _turns(self, players: int) -> int:
        return self.depth or players + 1


# `cheater`: a measuring stick, not a player.


@dataclass(frozen=True, kw_only=True)
class Cheater(Champion1):
    """CHEATS: `champion1` with every hand in sight. Only the stock is hidden from it."""

    name = "cheater"
    cheats = True
    # Listing all exchanges would crowd out the chains that spoil a known hand.
    _config = Champion1._config._replace(
        prior_weight=0.5, margin=1.0, coherence=0.0, hands_known=True, root=Config().root
    )

    samples: int = option(192, 0, MAX_SAMPLES)
    width: int = option(48, 1, MAX_WIDTH)

    def act(self, view: View, rng: np.random.Generator) -> Action:
        raise PiocheError("cheater needs to see every hand, so it plays only in matches")


# `champion`: the hard level, and the search behind `advise`.


@dataclass(frozen=True, kw_only=True)
class Champion(Champion1):
    """Weighs its prospects against the others' threat. Given a `depth`, it is `champion1`."""

    name = "champion"
    _shipped = "champion"

    beam: int = option(4, 1, MAX_WIDTH)

    def _duel(self) -> Duel:
        return Duel(Effort(self.width, self.beam, ROOT_WIN_NODES, True), self.samples)

    def identity(self) -> str:
        return f"{super().identity()} search 2"

    def choose(self, seen: Observations, games: Array, stop: Event) -> None:
        if self.depth:
            return super().choose(seen, games, stop)
        models = self.model(seen.packer), self.model(seen.packer, LATER)
        position = seen.packer.deck, *models, seen.tables, seen.hands, seen.rngs
        for game in games.tolist():
            if not stop.is_set():
                rate_moves(*position, game, self._duel(), thread_space(duel_space), seen.moves)


# Each target's habits, and how far its weakness in long games raises the log-odds of winning one.
_TARGETS = {
    "greedy": ((1.0, 1.0, 0.0), 0.3),
    "patient": ((0.0, 0.0, 0.0), 0.45),
    "champion": ((0.0, 0.1, 0.45), -0.1),
}


@dataclass(frozen=True, kw_only=True)
class Exploiter(Champion):
    """`champion`'s search, told how its opponent plays."""

    name = "exploiter"

    target: str = "champion"

    def __post_init__(self) -> None:
        if self.target not in _TARGETS:
            known, given = ", ".join(_TARGETS), quoted(str(self.target))
            raise PiocheError(f"exploiter's target is one of {known}, not {given}")
        super().__post_init__()

    def _duel(self) -> Duel:
        habits, optimism = _TARGETS[self.target]
        return super()._duel()._replace(habits=habits, optimism=optimism)
