"""The games that both Djardin environments play, and a policy as a bot."""

import secrets
import threading
from numbers import Integral
from typing import Any

import numpy as np

from pioche.engine.djardin.game import MAX_SEED, Game, View, deal, derive_seed, shuffle_seed
from pioche.engine.djardin.packed.state import NOBODY
from pioche.engine.djardin.positions import sample_game
from pioche.engine.djardin.rules import Exchange, Play, Replace, Rules, Turn
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.jit.types import zeros
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.steps import Observation, Steps, steps_at

_NEVER = threading.Event()


class Episodes(Steps):
    """One game after another, dealt as a match with the same seed deals its shuffles."""

    def __init__(self, players: int, rules: Rules, automatic: bool) -> None:
        super().__init__(players, rules, automatic)
        self.shuffle, self.seed = -1, secrets.randbelow(MAX_SEED)

    @property
    def is_over(self) -> bool:
        return self.forfeiter != NOBODY or not self._has_choice

    def deal(self, seed: Any) -> None:
        """Start the next game, or the first of a new seed."""
        if seed is not None:
            if not isinstance(seed, Integral) or seed < 0:
                raise PiocheError(f"the seed must be a whole number from 0 up, not {seed!r:.40}")
            self.seed, self.shuffle = int(seed) & MAX_SEED, -1  # Gymnasium's own have 128 bits.
        self.shuffle += 1
        bots = list(map(self.bot_seed, range(self.players)))
        self._batch.deal(np.array([shuffle_seed(self.seed, self.shuffle)]), np.array([bots]))
        self._drafts.data.cast("B")[:] = self._fresh_draft.data.cast("B")
        self.forfeiter = NOBODY
        self._turn_to(self._batch.tables[0].seat)

    def bot_seed(self, seat: int) -> int:
        return derive_seed("bot", self.seed, self.shuffle, seat)

    def as_dealt(self) -> Game:
        return deal(self.seed, shuffle=self.shuffle, players=self.players, rules=self.rules)

    def let_bot_move(self, bot: BuiltIn) -> None:
        batch = self._batch
        games = batch.call(0, np.zeros((1, self.players), np.int64))
        bot.choose(batch.observations(bot.cheats), games, _NEVER)
        batch.make_moves(games)
        self._turn_to(batch.tables[0].seat)

    def make_turn(self, turn: Turn) -> None:
        """Follow a turn that the plain game has checked."""
        batch, laid = self._batch, turn.placements
        moves: list[Any] = [Play(laid) if laid else Exchange(turn.discarded)]
        if turn.kind == "replace":
            moves = [Replace(), laid[0].at]
        for move in moves:
            batch.seen.packer.set_move(batch.seen.moves[0], move, laid[0].card if laid else None)
            batch.make_moves(zeros(int, 1))
        self._turn_to(batch.tables[0].seat)

    def score(self, seat: int) -> float:
        """The seat's share of the win in a finished game, as in a match."""
        if self.forfeiter != NOBODY:
            return (seat != self.forfeiter) / (self.players - 1)
        winner = self._batch.tables[0].winner
        return 1 / self.players if winner == NOBODY else float(winner == seat)


def as_bot(policy: Any, name: str = "learner", *, automatic: bool = False) -> "PolicyBot":
    """A bot for `match`, `tournament` or an environment, which asks `policy` at every step.

    `policy` maps an observation, as the environments give it, to an action. Or it has
    `predict(observation, action_masks=...)`, as sb3-contrib's `MaskablePPO` does.
    `automatic` is as in the environment where it learned.
    """
    if not (callable(policy) or hasattr(policy, "predict")):
        raise PiocheError(f"a policy is a function, or has predict(), unlike {policy!r:.40}")
    return PolicyBot(policy, name, automatic)


class PolicyBot:
    """It remembers nothing, so it serves as its own class."""

    def __init__(self, policy: Any, name: str, automatic: bool) -> None:
        self.policy, self.__name__, self.automatic = policy, name, automatic

    def __call__(self) -> "PolicyBot":
        return self

    def act(self, view: View, rng: np.random.Generator) -> Any:
        return self._answer(sample_game(view, rng))

    def cover(self, view: View, card: int, rng: np.random.Generator) -> Any:
        return self._answer(sample_game(view, rng, card))

    def _answer(self, game: Game) -> Any:
        """Step through a sampled game: its hidden cards reach no observation."""
        steps = steps_at(game, self.automatic)
        while not steps.choose(choice := self._choice(steps.observe(game.seat))):
            if choice == steps.actions["replace"].start:
                return Replace()
        if steps.forfeiter != NOBODY:
            raise IllegalMoveError(f"the policy chose {choice}, which is outside the action mask")
        return steps.last_move()

    def _choice(self, seen: Observation) -> Any:
        if not hasattr(self.policy, "predict"):
            return self.policy(seen)
        is_vector = getattr(getattr(self.policy, "observation_space", None), "shape", None)
        given, mask = seen["observation"] if is_vector else seen, seen["action_mask"]
        return int(self.policy.predict(given, action_masks=mask, deterministic=True)[0])
