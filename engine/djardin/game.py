"""The plain game, which is immutable and referees everything faster; a seat's view; shuffles."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pioche.engine.djardin.rules import (
    SQUARE,
    STANDARD,
    Action,
    Exchange,
    Place,
    Placement,
    Play,
    PublicTurn,
    Replace,
    Rules,
    Turn,
    as_place,
    checked_rules,
    named,
    whole_number,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, Message

MAX_SEED = 2**63 - 1
_WORD = 2**64 - 1


@dataclass(frozen=True, kw_only=True)
class View:
    """A seat's knowledge of a game. Nothing in it leads to a hidden card."""

    rules: Rules
    seat: int
    hand: tuple[int, ...]
    table: Table
    hand_sizes: tuple[int, ...]
    stock_size: int
    discard_size: int
    discards: tuple[int, ...]  # The seat's own, until they are shuffled into a new stock.
    opening: Table
    history: tuple[PublicTurn, ...]
    covered: tuple[int, ...] = ()  # Under the opening's top cards, in a described position.

    @property
    def can_draw(self) -> bool:
        """Whether a card is left to draw. By the rule book, Exchange and Replace are then legal."""
        return self.stock_size + self.discard_size > 0

    @property
    def exchange_limit(self) -> int:
        """The most cards that the seat may exchange now, which is 0 if it may not."""
        return min(self.rules.exchange_limit(self.stock_size + self.discard_size), len(self.hand))

    @property
    def can_replace(self) -> bool:
        return self.rules.can_replace(self.stock_size + self.discard_size)

    def placements(self) -> list[Placement]:
        """What can be laid now, in the order of (card, row, column)."""
        return self.table.placements(self.hand)

    def actions(self) -> Iterator[Action]:
        """Every legal action: `Replace()`, then the exchanges, then the plays."""
        return itertools.chain([Replace()] * self.can_replace, self.exchanges(), self.plays())

    def exchanges(self) -> Iterator[Exchange]:
        """One for each different set of cards: up to 255 for a hand of 8."""
        groups = _groups(list(Counter(self.hand).items()), self.exchange_limit)
        return map(Exchange, filter(None, groups))

    def plays(self) -> Iterator[Play]:
        """One chain for each outcome, shortest first. There can be millions."""
        chains = {(self.table, tuple(sorted(self.hand))): Play([])}
        while chains:
            shorter, chains = chains, {}
            for (table, hand), chain in shorter.items():
                for placement in table.placements(hand):
                    index = hand.index(placement.card)
                    outcome = table.lay(placement), hand[:index] + hand[index + 1 :]
                    if outcome not in chains:
                        chains[outcome] = Play([*chain.placements, placement])
                        yield chains[outcome]

    def played(self) -> tuple[int, ...]:
        """Every card ever put on the table, covered ones too, oldest first."""
        later = (card for turn in self.history for card, _ in turn.placements)
        return (*self.covered, *self.opening.values(), *later)

    def unseen(self) -> tuple[int, ...]:
        """The cards in the stock, the other hands and the others' discards, ascending.

        During `cover`, the card just drawn is still among them.
        """
        seen = Counter(self.hand + self.discards + self.played())
        return tuple((Counter(self.rules.deck) - seen).elements())


def _groups(held: list[tuple[int, int]], most: int) -> Iterator[tuple[int, ...]]:
    """Each different group of at most so many cards, out of these (card, copies)."""
    if not held or not most:
        yield ()
        return
    card, copies = held[0]
    for count in range(min(copies, most) + 1):
        yield from ((card,) * count + rest for rest in _groups(held[1:], most - count))


def without(
    cards: Sequence[int], taken: Iterable[int], where: str = "dj_the_hand"
) -> tuple[int, ...]:
    """`cards` less `taken`, each of which must be among them."""
    left = list(cards)
    for card in taken:
        if card not in left:
            code = "dj_holds_too_few" if card in cards else "dj_does_not_hold"
            raise IllegalMoveError(Message(code, where=named(where), card=card))
        left.remove(card)
    return tuple(left)


@dataclass(frozen=True, kw_only=True, repr=False)
class Game:
    """A whole game, hidden cards included. Start one with `deal`."""

    rules: Rules
    hands: tuple[tuple[int, ...], ...]
    table: Table
    stock: tuple[int, ...]  # Drawn from the end.
    discards: tuple[tuple[int, ...], ...]  # By seat.
    turns: tuple[Turn, ...] = ()
    drawn: int | None = None  # After Replace(), the card that waits for `cover`.
    dealt: tuple[tuple[int, ...], ...]  # The hands before `turns`.
    opening: Table
    shuffler: int  # The state of the generator that will shuffle the discards.
    shuffle: int | None = None  # The generator's state before the deal, if the game was dealt.
    earlier: tuple[PublicTurn, ...] = ()  # The turns before a sampled game's own.
    covered: tuple[int, ...] = ()

    def __repr__(self) -> str:
        state = "over" if self.over else f"seat {self.seat} to move"
        return f"<Game of {len(self.hands)} after {self._length} turns, {state}>"

    @property
    def seat(self) -> int:
        """Whose turn it is."""
        return self._length % len(self.hands)

    @property
    def winner(self) -> int | None:
        """The seat that has no card left, if any."""
        return self.hands.index(()) if () in self.hands else None

    @property
    def over(self) -> bool:
        """Whether the game is won or drawn."""
        players = len(self.hands)
        kinds = [turn.kind for turns in (self.earlier, self.turns) for turn in turns[-players:]]
        all_passed = kinds[-players:] == ["pass"] * players
        return () in self.hands or all_passed or self._length >= self.rules.max_turns

    @property
    def points(self) -> int:
        """What the winner scores: one for each card left in the other hands."""
        return 0 if self.winner is None else sum(map(len, self.hands))

    @property
    def _length(self) -> int:
        return len(self.earlier) + len(self.turns)

    def view(self, seat: int | None = None) -> View:
        """What a seat may see; by default, the seat to move."""
        last = len(self.hands) - 1
        seat = self.seat if seat is None else whole_number("the seat", seat, 0, last)
        return View(
            rules=self.rules,
            seat=seat,
            hand=self.hands[seat],
            table=self.table,
            hand_sizes=tuple(map(len, self.hands)),
            stock_size=len(self.stock),
            discard_size=sum(map(len, self.discards)),
            discards=self.discards[seat],
            opening=self.opening,
            history=(*self.earlier, *(turn.public() for turn in self.turns)),
            covered=self.covered,
        )

    def apply(self, action: Action) -> "Game":
        """The game after an action and any forced passes. `Replace()` then needs `cover`."""
        return self.step(action).skip_passes()

    def cover(self, at: Place) -> "Game":
        """Finish a replacement: put the drawn card on the pile at `at`."""
        return self._cover(at).skip_passes()

    def step(self, action: Action, drawing: Sequence[int] | None = None) -> "Game":
        """One action, and no pass after it. A record dictates its draws through `drawing`."""
        if self.over:
            raise IllegalMoveError(Message("dj_game_over"))
        if self.drawn is not None:
            raise IllegalMoveError(Message("dj_cover_first", card=self.drawn))
        if isinstance(action, Play):
            return self._play(tuple(action.placements))
        if not isinstance(action, Exchange | Replace):
            raise IllegalMoveError(f"an action is a Play, Exchange or Replace, not {action!r:.60}")
        if not self._drawable:
            raise IllegalMoveError(Message("dj_nothing_to_draw"))
        if isinstance(action, Exchange):
            return self._exchange(tuple(action.cards), drawing)
        if not self.rules.can_replace(self._drawable):
            raise IllegalMoveError(Message("dj_no_replace"))
        game, (card,) = self._draw(1, drawing)
        return replace(game, drawn=card)

    def replay(self, turn: Turn) -> "Game":
        """The game after one recorded turn, whose draws are brought to the top of the stock."""
        if not self.over and turn.seat != self.seat:
            raise IllegalMoveError(f"seat {turn.seat} moves, but it is seat {self.seat}'s turn")
        if turn.kind == "pass":
            return self._pass()
        game = self.step(turn.action(), turn.cards_drawn())
        return game._cover(turn.placements[0].at) if turn.kind == "replace" else game

    def _play(self, placements: tuple[Placement, ...]) -> "Game":
        if not placements:
            raise IllegalMoveError(Message("dj_empty_play"))
        hand = without(self.hands[self.seat], (card for card, _ in placements))
        table = self.table
        for placement in placements:
            table = table.lay(placement)
        turns = (*self.turns, Turn(self.seat, "play", placements))
        return replace(self, hands=self._own(self.hands, hand), table=table, turns=turns)

    def _exchange(self, cards: tuple[int, ...], drawing: Sequence[int] | None) -> "Game":
        if not cards:
            raise IllegalMoveError(Message("dj_empty_exchange"))
        kept, extra = without(self.hands[self.seat], cards), self.rules.extra_draw
        if not (most := self.rules.exchange_limit(self._drawable)):
            raise IllegalMoveError(Message("dj_few_to_draw", extra=extra))
        if len(cards) > most:
            raise IllegalMoveError(Message("dj_exchange_limit", count=most))
        discards = self._own(self.discards, self.discards[self.seat] + cards)
        game, drew = replace(self, discards=discards)._draw(len(cards) + extra, drawing)
        turns = (*self.turns, Turn(self.seat, "exchange", discarded=cards, drew=drew))
        return replace(game, hands=self._own(self.hands, kept + drew), turns=turns)

    def _cover(self, at: Place) -> "Game":
        if self.drawn is None:
            raise IllegalMoveError(Message("dj_nothing_drawn"))
        placement = Placement(self.drawn, as_place(at))
        turns = (*self.turns, Turn(self.seat, "replace", (placement,)))
        return replace(self, table=self.table.cover(placement), drawn=None, turns=turns)

    def _draw(self, count: int, drawing: Sequence[int] | None) -> tuple["Game", tuple[int, ...]]:
        if drawing is not None and len(drawing) != count:
            raise IllegalMoveError(f"{count} cards must be drawn, not {len(drawing)}")
        stock, discards, shuffler = list(self.stock), self.discards, self.shuffler
        drew = []
        for index in range(count):
            if not stock:
                stock, shuffler = shuffled(sum(discards, ()), shuffler)
                discards = ((),) * len(discards)
            if drawing is not None and drawing[index] != stock[-1]:
                stock = [*without(stock, [drawing[index]], "the stock"), drawing[index]]
            drew.append(stock.pop())
        return replace(self, stock=tuple(stock), discards=discards, shuffler=shuffler), tuple(drew)

    @property
    def _drawable(self) -> int:
        return len(self.stock) + sum(map(len, self.discards))

    def _must_pass(self) -> bool:
        may_draw = self.rules.exchange_limit(left := self._drawable) or self.rules.can_replace(left)
        if may_draw or self.over or self.drawn is not None:
            return False
        return not self.table.placements(self.hands[self.seat])

    def _pass(self) -> "Game":
        if not self._must_pass():
            raise IllegalMoveError("a pass is allowed only to a seat that has no other action")
        return replace(self, turns=(*self.turns, Turn(self.seat, "pass")))

    def skip_passes(self) -> "Game":
        """The game after any passes that are forced."""
        game = self
        while game._must_pass():
            game = game._pass()
        return game

    def _own(
        self, by_seat: tuple[tuple[int, ...], ...], cards: tuple[int, ...]
    ) -> tuple[tuple[int, ...], ...]:
        """`by_seat`, with these cards for the seat to move."""
        return (*by_seat[: self.seat], tuple(sorted(cards)), *by_seat[self.seat + 1 :])


def lay_out(cards: Sequence[int], players: int, rules: Rules, shuffler: int = 0) -> Game:
    """A game from a deck in a known order: each hand in turn, the square, then the stock."""
    size = rules.hand_size
    hands = tuple(tuple(sorted(cards[seat * size : (seat + 1) * size])) for seat in range(players))
    rest = cards[players * size :]
    table = Table(dict(zip(SQUARE, rest, strict=False)), rules=rules)
    return Game(
        rules=rules,
        hands=hands,
        table=table,
        stock=tuple(reversed(rest[len(SQUARE) :])),
        discards=((),) * players,
        dealt=hands,
        opening=table,
        shuffler=shuffler,
    )


def shuffle_seed(seed: int, shuffle: int) -> int:
    """The state from which one shuffle of a match is dealt."""
    return derive_seed("shuffle", seed, shuffle)


def deal(seed: int = 0, *, shuffle: int = 0, players: int = 2, rules: Rules = STANDARD) -> Game:
    """A new game: the one that a match with this seed deals as its shuffle number `shuffle`."""
    checked_rules(rules).check_players(players)
    seed = whole_number("the seed", seed, 0, MAX_SEED)
    shuffle = whole_number("the shuffle", shuffle, 0, MAX_SEED)
    return shuffle_and_deal(shuffle_seed(seed, shuffle), players, rules).skip_passes()


def shuffle_and_deal(state: int, players: int, rules: Rules) -> Game:
    cards, shuffler = shuffled(rules.deck, state)
    return replace(lay_out(cards[::-1], players, rules, shuffler), shuffle=state)


def derive_seed(*parts: int | str) -> int:
    """A 63-bit seed from which neither its parts nor its siblings can be worked out."""
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def derive_seeds(
    parts: Sequence[int | str], endings: Iterable[tuple[int, ...]]
) -> NDArray[np.int64]:
    """`derive_seed(*parts, *ending)` for each ending, several times as fast."""
    stem, digests = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=8), []
    for ending in endings:
        hashed = stem.copy()
        hashed.update(b" %d" * len(ending) % ending)
        digests.append(hashed.digest())
    return (np.frombuffer(b"".join(digests), "<u8") >> 1).astype(np.int64)


def shuffled(cards: Iterable[int], state: int) -> tuple[list[int], int]:
    """The sorted cards shuffled, the same on every machine, and SplitMix64's next state."""
    deck = sorted(cards)
    for last in range(len(deck) - 1, 0, -1):
        state = (state + 0x9E3779B97F4A7C15) & _WORD
        word = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
        word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _WORD
        other = (((word ^ (word >> 31)) >> 24) * (last + 1)) >> 40
        deck[last], deck[other] = deck[other], deck[last]
    return deck, state
