"""Djardin one small choice at a time: for both environments, and for a policy as a bot."""

import operator
import secrets
import threading
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pioche.engine.djardin.game import MAX_SEED, Game, View, deal, derive_seed, shuffle_seed
from pioche.engine.djardin.packed import stepping
from pioche.engine.djardin.packed.packing import Batch, packer_for, place_of
from pioche.engine.djardin.packed.state import NOBODY, REPLACE
from pioche.engine.djardin.positions import sample_game
from pioche.engine.djardin.rules import (
    Exchange,
    Play,
    Replace,
    Rules,
    Turn,
    checked_rules,
)
from pioche.engine.djardin.table import table_text
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.jit.types import Int8, Int16, zeros
from pioche.solvers.djardin.bots.base import BuiltIn

Observation = dict[str, NDArray[Any]]

_NEVER = threading.Event()
_this_thread = threading.local()


class Steps:
    """The choices of one packed game, and the action that they add up to."""

    def __init__(self, players: int, rules: Rules) -> None:
        checked_rules(rules).check_players(players)
        packer = packer_for(rules)
        self.players, self.rules, self.cards = players, rules, tuple(packer.values)
        self.actions = stepping.choice_slices(packer)
        self.fields = stepping.field_slices(packer, players)
        self.action_count = self.actions["place"].stop
        self.observation_size = self.fields["table"].stop
        self.seat, self.forfeiter, self._has_choice = 0, NOBODY, False
        self._batch = batch = Batch(packer, players, 1)
        self._fresh_draft = stepping.new_draft(packer, players)
        self._drafts = self._fresh_draft.copy()
        # Whole arrays only: a copy or a pickle would part a slice or a field from its array.
        self._game = packer.deck, batch.tables, batch.hands
        self._mask = zeros(Int8, self.action_count)

    def set_up(self, game: Game) -> None:
        """Go to a checked game, which may be waiting for a cover."""
        self._batch.copy_in(slice(1), game, np.zeros(self.players, np.int64))
        self._drafts[:], self.forfeiter = self._fresh_draft, NOBODY
        if game.drawn is not None:
            draft = self._drafts[0]
            draft.move.type, draft.lifted = REPLACE, self.cards.index(game.drawn)
        self._turn_to(game.seat)

    def choose(self, action: Any) -> bool:
        """Make the mover's choice, and say if it ends the turn. One outside the mask forfeits."""
        choice = operator.index(action)
        if not (0 <= choice < self.action_count and self._mask[choice]):
            self.forfeiter = self.seat
            return True
        seat, ends = stepping.choose(*self._game, self._batch.stocks, self._drafts, choice)
        self._turn_to(seat)
        return ends

    def last_move(self) -> Any:
        """What the turn that has just ended came to; for a replacement, its pile."""
        return self._batch.seen.packer.action(self._drafts[0].made)

    def observe(self, seat: int) -> Observation:
        return {"observation": self.observation(seat), "action_mask": self.mask(seat)}

    def mask(self, seat: int) -> NDArray[np.int8]:
        is_asked = seat == self.seat and self.forfeiter == NOBODY
        return self._mask.copy() if is_asked else np.zeros_like(self._mask)

    def observation(self, seat: int) -> NDArray[np.int16]:
        seen = zeros(Int16, self.observation_size)
        stepping.observe(*self._game, self._drafts, seat, seen)
        return seen

    def text(self, seat: int) -> str:
        table, hand = self._batch.tables[0], self._batch.hands[0, seat]
        piles = table.piles[: table.pile_count].tolist()
        tops = {place_of(cell): self.cards[table.grid[cell]] for cell in piles}
        held = np.repeat(self.cards, hand.counts[: len(self.cards)])
        return f"{table_text(tops)}\nSeat {seat} holds {' '.join(map(str, held))}"

    def _turn_to(self, seat: int) -> None:
        self.seat = seat
        self._mask.fill(0)
        self._has_choice = stepping.mark_choices(*self._game, self._drafts, self._mask)


class Episodes(Steps):
    """One game after another, dealt as a match with the same seed deals its shuffles."""

    def __init__(self, players: int, rules: Rules) -> None:
        super().__init__(players, rules)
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


def as_bot(policy: Any, name: str = "learner") -> "PolicyBot":
    """A bot for `match`, `tournament` or an environment, which asks `policy` at every step.

    `policy` maps an observation, as the environments give it, to an action. Or it has
    `predict(observation, action_masks=...)`, as sb3-contrib's `MaskablePPO` does.
    """
    if not (callable(policy) or hasattr(policy, "predict")):
        raise PiocheError(f"a policy is a function, or has predict(), unlike {policy!r:.40}")
    return PolicyBot(policy, name)


class PolicyBot:
    """It remembers nothing, so it serves as its own class."""

    def __init__(self, policy: Any, name: str) -> None:
        self.policy, self.__name__ = policy, name

    def __call__(self) -> "PolicyBot":
        return self

    def act(self, view: View, rng: np.random.Generator) -> Any:
        return self._answer(sample_game(view, rng))

    def cover(self, view: View, card: int, rng: np.random.Generator) -> Any:
        return self._answer(sample_game(view, rng, card))

    def _answer(self, game: Game) -> Any:
        """Step through a sampled game: its hidden cards reach no observation."""
        kept = vars(_this_thread)
        if kept.get("setting") != (setting := (len(game.hands), game.rules)):
            kept.update(setting=setting, steps=Steps(*setting))
        steps = kept["steps"]
        steps.set_up(game)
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
