"""The settings of a game and their limits, the arithmetic, and what a player can do."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, NamedTuple

from pioche.engine.errors import IllegalMoveError, Message, PiocheError, catalogue

Place = tuple[int, int]
Kind = Literal["play", "exchange", "replace", "pass"]


_SINGLES = (0, *range(11, 22), 24, 25, 27, 28, 30, 32, 35, 36, 40, 42, 45, 48, 49, 50, 54, 56)
MATHABLE = tuple(sorted((*range(1, 11),) * 7 + _SINGLES + (60, 63, 64, 70, 72, 80, 81, 90)))

SQUARE = ((0, 0), (0, 1), (1, 0), (1, 1))
MAX_PLAYERS = 4
MAX_CARDS = 512
MAX_VALUES = 62  # A set of values fits one machine word.
MAX_VALUE = 9999
MAX_HAND_SIZE = 12
MIN_TABLE_SIZE = 3
MAX_TABLE_SIZE = 64
MAX_TURNS = 10_000
MAX_EXTRA_DRAW = 3
OPERATIONS = "+-*/"
HOUSE_RULES = ("extra_draw", "max_exchange", "no_replace", "no_cover", "operations")
_OTHER_SIGNS = str.maketrans("xX×−–:÷", "***--//", " ,")


def named(what: str) -> str:
    """The message for a code, or else the text itself. It is made only once there is an error."""
    return Message(what) if what in catalogue() else what


def whole_number(what: str, value: object, low: int, high: int) -> int:
    """`value` as an int, or an error that names `what` and its limits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        limits = {"low": low, "high": high, "value": f"{value!r:.40}"}
        raise PiocheError(Message("dj_whole_number", what=named(what), **limits))
    return int(value)


def checked_cards(what: str, cards: Sequence[int]) -> tuple[int, ...]:
    """The cards in ascending order, if they are within the limits of a deck."""
    if (count := len(cards)) > MAX_CARDS:
        raise PiocheError(Message("dj_many_cards", what=named(what), count=count, most=MAX_CARDS))
    values = sorted(whole_number("dj_a_card", card, 0, MAX_VALUE) for card in cards)
    if (count := len(set(values))) > MAX_VALUES:
        raise PiocheError(Message("dj_many_values", what=named(what), count=count, most=MAX_VALUES))
    return tuple(values)


def coordinates(table_size: int) -> range:
    """The rows, and the columns, of a table with the opening square in its middle."""
    first = -((table_size - 2) // 2)
    return range(first, first + table_size)


def sums(a: int, b: int, operations: str) -> dict[int, str]:
    """Each value that two cards give, with the simplest sum that gives it."""
    found: dict[int, str] = {}
    for first, second in (a, b), (b, a):
        if "/" in operations and second and first % second == 0:
            found[first // second] = f"{first} ÷ {second}"
    if "*" in operations:
        found[a * b] = f"{a} × {b}"
    if "-" in operations:
        found[abs(a - b)] = f"{max(a, b)} − {min(a, b)}"
    if "+" in operations:
        found[a + b] = f"{a} + {b}"
    return found


def checked_operations(text: object) -> str:
    """Signs as people type them, in the form and the order of `OPERATIONS`."""
    signs = set(text.translate(_OTHER_SIGNS)) if isinstance(text, str) else set()
    if not signs or not signs <= set(OPERATIONS):
        raise PiocheError(Message("dj_operations", value=f"{text!r:.40}"))
    return "".join(sign for sign in OPERATIONS if sign in signs)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What may vary from game to game. The defaults are the standard game."""

    deck: Sequence[int] = MATHABLE
    hand_size: int = 8
    table_size: int = 32
    max_turns: int = 200
    extra_draw: int = 1  # An exchange draws this many more cards than it discards.
    max_exchange: int | None = None
    no_replace: bool = False
    no_cover: bool = False  # A play goes on free places only.
    operations: str = OPERATIONS

    def __post_init__(self) -> None:
        checked = {
            "deck": checked_cards("dj_the_deck", tuple(self.deck)),
            "hand_size": whole_number("dj_hand_size", self.hand_size, 1, MAX_HAND_SIZE),
            "table_size": whole_number(
                "dj_table_size", self.table_size, MIN_TABLE_SIZE, MAX_TABLE_SIZE
            ),
            "max_turns": whole_number("dj_turn_limit", self.max_turns, 1, MAX_TURNS),
            "extra_draw": whole_number("dj_extra_draw", self.extra_draw, 0, MAX_EXTRA_DRAW),
            "operations": checked_operations(self.operations),
        }
        if (most := self.max_exchange) is not None:
            checked["max_exchange"] = whole_number("dj_max_exchange", most, 1, MAX_CARDS)
        for name in ("no_replace", "no_cover"):
            if (value := getattr(self, name)) not in (True, False):
                raise PiocheError(f"{name} must be true or false, not {value!r:.40}")
            checked[name] = bool(value)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in self.stated().items())})"

    def stated(self) -> dict[str, Any]:
        """The three sizes, and whatever else differs from the standard game."""
        return {
            name: value
            for name, value in vars(self).items()
            if name in ("hand_size", "table_size", "max_turns") or value != getattr(Rules, name)
        }

    def house_rules(self) -> dict[str, Any]:
        """Those that differ from the rule book."""
        return {name: value for name, value in self.stated().items() if name in HOUSE_RULES}

    def in_words(self) -> list[Message]:
        """A sentence for each house rule."""
        signs = " ".join(self.operations.translate(str.maketrans("-*/", "−×÷")))
        values = {"signs": signs, "count": self.max_exchange, "extra": self.extra_draw}
        return [Message(f"dj_rule_{name}", **values) for name in self.house_rules()]

    def exchange_limit(self, drawable: int) -> int:
        """The most cards that an exchange discards, with so many in the stock and the discards."""
        return (self.max_exchange or MAX_CARDS) if drawable >= max(self.extra_draw, 1) else 0

    def can_replace(self, drawable: int) -> bool:
        return drawable > 0 and not self.no_replace

    def check_players(self, players: int) -> None:
        """Refuse a number of players that the game, or this deck, cannot seat."""
        whole_number("dj_player_count", players, 2, MAX_PLAYERS)
        needed = players * self.hand_size + len(SQUARE)
        if len(self.deck) < needed:
            sizes = {"cards": len(self.deck), "players": players, "size": self.hand_size}
            raise PiocheError(Message("dj_deck_too_small", needed=needed, **sizes))


STANDARD = Rules()


def checked_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules):
        raise PiocheError(f"the rules must be a djardin.Rules, not {rules!r:.40}")
    return rules


class Placement(NamedTuple):
    """A card and the (row, column) where it goes."""

    card: int
    at: Place


def as_place(at: Any) -> Place:
    """Any pair of integers, numpy's included, as a plain tuple."""
    try:
        row, column = at
        return operator.index(row), operator.index(column)
    except (TypeError, ValueError):
        raise IllegalMoveError(f"a place is (row, column), not {at!r:.60}") from None


@dataclass(frozen=True)
class Play:
    """Lay one or more cards, in this order."""

    placements: Sequence[Placement]

    def __post_init__(self) -> None:
        try:
            pairs = [(operator.index(card), at) for card, at in self.placements]
        except (TypeError, ValueError):
            raise IllegalMoveError(
                f"Play takes a list of Placement(card, (row, column)), not {self.placements!r:.60}"
            ) from None
        placements = tuple(Placement(card, as_place(at)) for card, at in pairs)
        object.__setattr__(self, "placements", placements)


@dataclass(frozen=True)
class Exchange:
    """Discard these cards, then draw as many and the rules' `extra_draw`."""

    cards: Sequence[int]

    def __post_init__(self) -> None:
        try:
            cards = tuple(sorted(map(operator.index, self.cards)))
        except TypeError:
            raise IllegalMoveError(
                f"Exchange takes a list of cards, not {self.cards!r:.60}"
            ) from None
        object.__setattr__(self, "cards", cards)


@dataclass(frozen=True)
class Replace:
    """Draw a card, look at it, and put it on any pile."""


Action = Play | Exchange | Replace


class PublicTurn(NamedTuple):
    """What every seat knows of a turn. `size` is the number of cards laid or discarded."""

    seat: int
    kind: Kind
    size: int
    placements: tuple[Placement, ...]


class Turn(NamedTuple):
    """A turn in full. A replacement has one placement; only an exchange discards and draws."""

    seat: int
    kind: Kind
    placements: tuple[Placement, ...] = ()
    discarded: tuple[int, ...] = ()
    drew: tuple[int, ...] = ()

    def action(self) -> Action:
        """What the seat chose, unless it passed."""
        if self.kind == "play":
            return Play(self.placements)
        return Exchange(self.discarded) if self.kind == "exchange" else Replace()

    def cards_drawn(self) -> tuple[int, ...]:
        return (self.placements[0].card,) if self.kind == "replace" else self.drew

    def public(self) -> PublicTurn:
        """The turn without the cards that stay face down."""
        size = len(self.placements) + len(self.discarded)
        return PublicTurn(self.seat, self.kind, size, self.placements)
