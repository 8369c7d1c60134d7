"""A turn as a series of small choices, for the learning environments and for OpenSpiel."""

import operator
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pioche.engine.djardin.game import Game
from pioche.engine.djardin.packed import stepping
from pioche.engine.djardin.packed.packing import Batch, packer_for, place_of
from pioche.engine.djardin.packed.state import NOBODY, PASS, REPLACE
from pioche.engine.djardin.rules import Rules, checked_rules
from pioche.engine.djardin.table import table_text
from pioche.engine.jit.types import Int8, Int16, new, zeros
from pioche.solvers.djardin.bots.base import thread_space
from pioche.solvers.djardin.search.chains import ChainSearch
from pioche.solvers.djardin.search.wins import search_for_win

Observation = dict[str, NDArray[Any]]

_WIN_NODES = 100_000  # For a hand that is too large to search to the end.
_this_thread = threading.local()


class Steps:
    """The choices of one packed game, and the action that they add up to.

    If going out is `automatic`, a hand that can go out has the one choice `end`, which lays it.
    """

    def __init__(self, players: int, rules: Rules, automatic: bool = False) -> None:
        checked_rules(rules).check_players(players)
        packer = packer_for(rules)
        self.players, self.rules, self.cards = players, rules, tuple(packer.values)
        self.actions = stepping.choice_slices(packer)
        self.fields = stepping.field_slices(packer, players)
        self.action_count = self.actions["place"].stop
        self.observation_size = self.fields["table"].stop
        self.seat, self.forfeiter, self._has_choice = 0, NOBODY, False
        self._automatic, self._goes_out = automatic, False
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
        if self._goes_out:
            self._drafts[0].made = self._batch.seen.moves[0]
            self._batch.make_moves(zeros(int, 1))
            self._turn_to(self._batch.tables[0].seat)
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
        self._goes_out = self._automatic and self._has_choice and self._finds_win()
        if self._goes_out:
            self._mask.fill(0)
            self._mask[self.actions["end"]] = 1

    def _finds_win(self) -> bool:
        """Whether a turn begins, and the batch's move now lays the mover's whole hand."""
        if self._drafts[0].move.type != PASS:
            return False
        seen = self._batch.seen
        seen.hands[0] = self._batch.hands[0, self.seat]
        return bool(search_for_win(seen, 0, thread_space(new, ChainSearch), _WIN_NODES))


def steps_at(game: Game, automatic: bool = False) -> Steps:
    """This thread's `Steps`, set up at a checked game."""
    kept = vars(_this_thread)
    if kept.get("setting") != (setting := (len(game.hands), game.rules, automatic)):
        kept.update(setting=setting, steps=Steps(*setting))
    kept["steps"].set_up(game)
    return kept["steps"]
