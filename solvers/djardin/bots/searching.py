"""The bots that search with an evaluation: by expectimax, or as `champion` does."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from pioche.engine.djardin.game import View
from pioche.engine.djardin.packed.packing import Observations, Packer
from pioche.engine.djardin.packed.state import NO_CARD
from pioche.engine.djardin.rules import Action
from pioche.engine.errors import PiocheError
from pioche.engine.jit.types import Array
from pioche.engine.text import quoted
from pioche.solvers.djardin.bots.base import Trained, option, thread_space
from pioche.solvers.djardin.evaluation import LATER
from pioche.solvers.djardin.search.champion import Search, Settings, champion_space, rate_moves
from pioche.solvers.djardin.search.lookahead import Lookahead, look_ahead, look_space
from pioche.solvers.djardin.search.opponents import Habits
from pioche.solvers.djardin.search.shortlist import MAX_WIDTH, ROOT_WIN_NODES, Effort
from pioche.solvers.djardin.search.wins import search_for_win

MAX_DEPTH = 12
MAX_SAMPLES = 10_000
_SMALL_HAND = 10  # Up to here, the shortlist's own search for a win reaches its end.


@dataclass(frozen=True, kw_only=True)
class _LookingAhead(Trained):
    """Averages its best `width` moves over up to `samples` deals of the unseen cards.

    It looks `depth` turns ahead or, with 0, up to its own next turn.
    """

    depth: int = option(0, 0, MAX_DEPTH)
    samples: int = option(1200, 0, MAX_SAMPLES)
    width: int = option(32, 1, MAX_WIDTH)
    beam: int = option(32, 1, MAX_WIDTH)

    def lookahead(self, depth: int, root: Effort) -> Lookahead:
        raise NotImplementedError

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        space, model = thread_space(look_space), self.model(seen.packer)
        players, root = seen.tables[games[0]].players, Effort(self.width, self.beam, ROOT_WIN_NODES)
        config = self.lookahead(self.depth or players + 1, root)
        for game in games.tolist():
            if stop.is_set():
                return
            if config.hands_known and seen.all_hands is not None:
                space.sampled.hands[:players] = seen.all_hands[game]
            look_ahead(seen.packed, game, model, config, space)


@dataclass(frozen=True, kw_only=True)
class Expectimax(_LookingAhead):
    """A linear evaluation, and sequential halving."""

    name = "expectimax"

    depth: int = option(3, 1, MAX_DEPTH)
    samples: int = option(64, 0, MAX_SAMPLES)
    width: int = option(8, 1, MAX_WIDTH)

    def lookahead(self, depth: int, root: Effort) -> Lookahead:
        return Lookahead(depth, self.samples, root, Effort(1, beam=2, win_nodes=200))


@dataclass(frozen=True, kw_only=True)
class Champion1(_LookingAhead):
    """A network, a race, and inference. A yardstick: its play must never change."""

    name = shipped = "champion1"

    def lookahead(self, depth: int, root: Effort) -> Lookahead:
        # With this coherence, sampled opponents win on their next turn as often as real ones.
        return Lookahead(
            depth, self.samples, root._replace(all_exchanges=True), Effort(1, 0, win_nodes=1_000),
            prior_weight=10.0, margin=0.25, errors=2.0, greedy_prior=0.5, coherence=0.7,
        )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Cheater(_LookingAhead):
    """CHEATS: `champion1`'s evaluation with every hand in sight. Only the stock is hidden."""

    name, shipped, cheats = "cheater", "champion1", True

    samples: int = option(192, 0, MAX_SAMPLES)
    width: int = option(48, 1, MAX_WIDTH)

    def lookahead(self, depth: int, root: Effort) -> Lookahead:
        # Listing all exchanges would crowd out the chains that spoil a known hand.
        return Lookahead(
            depth, self.samples, root, Effort(1, 0, win_nodes=1_000),
            prior_weight=0.5, margin=1.0, errors=2.0, greedy_prior=0.5, hands_known=True,
        )  # fmt: skip

    def act(self, view: View, rng: np.random.Generator) -> Action:
        raise PiocheError("cheater needs to see every hand, so it plays only in matches")


@dataclass(frozen=True, kw_only=True)
class Champion(Trained):
    """Weighs its prospects against the others' threat."""

    name = shipped = "champion"

    samples: int = option(2000, 0, MAX_SAMPLES)
    width: int = option(32, 1, MAX_WIDTH)
    beam: int = option(4, 1, MAX_WIDTH)

    def settings(self) -> Settings:
        return Settings(Effort(self.width, self.beam, ROOT_WIN_NODES, True), self.samples)

    def identity(self) -> str:
        return f"{super().identity()} search 3"

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        search = champion_search(self, seen.packer, self.settings())
        no_win, chains = without_win_search(search), search.state.scratch.chains
        for game in games.tolist():
            is_large = seen.hands[game].size > _SMALL_HAND and seen.tables[game].drawn == NO_CARD
            wins = is_large and search_for_win(seen, game, chains, ROOT_WIN_NODES, stop)
            if not wins and not stop.is_set():
                rate_moves(seen.packed, game, no_win if is_large else search)


def champion_search(bot: Trained, packer: Packer, settings: Settings) -> Search:
    """`champion`'s search with this bot's weights, in this thread's workspace."""
    return Search(
        bot.model(packer), bot.model(packer, LATER), settings, *thread_space(champion_space)
    )


def without_win_search(search: Search) -> Search:
    """For a position in which `search_for_win` has already failed."""
    listing = search.settings.listing._replace(win_nodes=0)
    return search._replace(settings=search.settings._replace(listing=listing))


# Each target's habits, and how far its weakness in long games raises the log-odds of winning one.
_TARGETS = {
    "greedy": (Habits(1.0, 1.0, 0.0), 0.3),
    "patient": (Habits(0.0, 0.0, 0.0), 0.45),
    "champion": (Habits(0.0, 0.1, 0.45), -0.1),
}


@dataclass(frozen=True, kw_only=True)
class Exploiter(Champion):
    """A best response: `champion`, told how its `target` plays."""

    name = "exploiter"

    target: str = "champion"

    def __post_init__(self) -> None:
        if self.target not in _TARGETS:
            known, given = ", ".join(_TARGETS), quoted(str(self.target))
            raise PiocheError(f"exploiter's target is one of {known}, not {given}")
        super().__post_init__()

    def settings(self) -> Settings:
        habits, optimism = _TARGETS[self.target]
        return super().settings()._replace(habits=habits, optimism=optimism)
