"""The games of the FreeCell family, and the options that vary them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, NamedTuple

from pioche.engine.arguments import expect, is_among, is_whole, items, whole
from pioche.engine.errors import IllegalMoveError, Parts, PiocheError, Setting
from pioche.engine.text import shown

# Cards. A card is the number 4 × rank + suit, with the ace as rank 0 and suits in C D H S.

RANK_LETTERS = "A23456789TJQK"
SUIT_LETTERS = "CDHS"
RANKS = len(RANK_LETTERS)
SUITS = len(SUIT_LETTERS)
CARDS = RANKS * SUITS
KING = RANKS - 1


class Card(int):
    """A playing card. `Card("TD")` is the ten of diamonds, and `str` gives that name back."""

    __slots__ = ()

    def __new__(cls, card: int | str) -> "Card":
        if type(card) is cls:
            return card
        number = _NUMBERS.get(card.upper().replace("10", "T")) if isinstance(card, str) else card
        if number is None or not is_whole(number, 0, CARDS - 1):
            raise PiocheError(f"{shown(card)} is not a card; cards look like AS, 7H or TD.")
        return super().__new__(cls, number)

    @property
    def rank(self) -> int:
        """0 for an ace, up to 12 for a king."""
        return self // SUITS

    @property
    def suit(self) -> int:
        """0 to 3: clubs, diamonds, hearts, spades."""
        return self % SUITS

    @property
    def is_red(self) -> bool:
        return SUIT_LETTERS[self.suit] in "DH"

    def __bool__(self) -> bool:
        return True  # The ace of clubs is 0, and `if card` must not take it for an empty cell.

    def __str__(self) -> str:
        return RANK_LETTERS[self.rank] + SUIT_LETTERS[self.suit]

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"Card('{self}')"


ALL_CARDS = tuple(Card(number) for number in range(CARDS))
_NUMBERS = {str(card): int(card) for card in ALL_CARDS}


def card_of(rank: int, suit: int) -> Card:
    return ALL_CARDS[SUITS * rank + suit]


def names(cards: Iterable[Card]) -> str:
    return " ".join(map(str, cards))


MAX_CELLS = 8
MIN_COLUMNS, MAX_COLUMNS = 4, 10
SERIES = ("cells", "columns", "single")
UNLIMITED = "unlimited"  # The series limit of the relaxed games, whichever is asked for.


class Variant(NamedTuple):
    columns: int
    cells: int
    by_suit: bool = False
    kings_only: bool = False
    dealt_cells: tuple[int, ...] = ()  # The cells that the last cards of the deal fill.
    relaxed: bool = False


# A new game is one more line here: the commands, readers and searches all follow this table.
GAMES = {
    "freecell": Variant(8, 4),
    "bakers": Variant(8, 4, by_suit=True),
    "eight-off": Variant(8, 8, by_suit=True, kings_only=True, dealt_cells=(0, 2, 4, 6)),
    "seahaven": Variant(10, 4, by_suit=True, kings_only=True, dealt_cells=(1, 2)),
    "forecell": Variant(8, 4, kings_only=True, dealt_cells=(0, 1, 2, 3)),
    "relaxed": Variant(8, 4, relaxed=True),
    "relaxed-seahaven": Variant(
        10, 4, by_suit=True, kings_only=True, dealt_cells=(1, 2), relaxed=True
    ),
}


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """A game, its numbers of cells and columns (by default its own) and its series limit.

    `ranks` shortens the deck to the aces and the ranks up to that one, which then acts as the king.
    """

    game: str
    cells: int
    columns: int
    series: str
    ranks: int = RANKS

    def __init__(
        self,
        game: str = "freecell",
        *,
        cells: int | None = None,
        columns: int | None = None,
        series: str = "cells",
        ranks: int = RANKS,
    ) -> None:
        if not is_among(game, GAMES):
            raise PiocheError(f"Unknown game {shown(game)}; the games are {', '.join(GAMES)}.")
        own = GAMES[game]
        if not is_among(series, (*SERIES, UNLIMITED) if own.relaxed else SERIES):
            raise PiocheError(f"Unknown series limit {shown(series)}; choose {', '.join(SERIES)}.")
        series = UNLIMITED if own.relaxed else series
        cells = _count("cells", own.cells if cells is None else cells, 0, MAX_CELLS)
        columns = own.columns if columns is None else columns
        columns = _count("columns", columns, MIN_COLUMNS, MAX_COLUMNS)
        if cells < (dealt := len(own.dealt_cells)):
            needs = f"so it needs at least {dealt} cells, not {cells}"
            raise PiocheError(f"{game} deals {dealt} cards to the cells, {needs}.")
        vars(self).update(game=game, cells=cells, columns=columns, series=series)
        # A full deck stays the class's default, and so out of `vars`, which stores record.
        if _count("ranks", ranks, 1, RANKS) < RANKS:
            vars(self).update(ranks=int(ranks))

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    @property
    def by_suit(self) -> bool:
        """Whether columns are built by suit, not by alternating colour."""
        return GAMES[self.game].by_suit

    @property
    def kings_only(self) -> bool:
        """Whether only a king may fill an empty column."""
        return GAMES[self.game].kings_only

    @property
    def relaxed(self) -> bool:
        """Whether a series of any length may move, however few cells are free."""
        return GAMES[self.game].relaxed


def given_rules(rules: Rules | None) -> Rules:
    """A public function's argument, which is by default FreeCell."""
    expect(rules := Rules() if rules is None else rules, Rules, "a freecell.Rules")
    return rules


def deck_size(rules: Rules) -> int:
    """The deck is the cards numbered below this."""
    return SUITS * rules.ranks


def shared_rules(each: Sequence[Rules]) -> Rules:
    """The rules of positions that are handled together."""
    if not each:
        raise PiocheError("No positions were given.")
    for number, rules in enumerate(each, start=1):
        if rules != each[0]:
            raise PiocheError(f"Position {number} has other rules than the first: {rules!r}.")
    return each[0]


def fits(card: Card, parent: Card, rules: Rules) -> bool:
    """Whether `card` may be put on `parent` in a column."""
    matches = card.suit == parent.suit if rules.by_suit else card.is_red != parent.is_red
    return matches and parent.rank == card.rank + 1


def describe(rules: Rules) -> str:
    """The game, and whatever differs from its defaults."""
    own, parts = Rules(rules.game), [rules.game]
    if rules.cells != own.cells:
        parts.append(f"{rules.cells} cell{'s' * (rules.cells != 1)}")
    if rules.columns != own.columns:
        parts.append(f"{rules.columns} columns")
    if rules.ranks != own.ranks:
        parts.append(f"{rules.ranks} rank{'s' * (rules.ranks != 1)}")
    series: list = [", ", Setting("series", rules.series)] * (rules.series != own.series)
    return Parts(", ".join(parts), *series)


def dealt_cells(rules: Rules) -> tuple[int, ...]:
    """The cells, counted from 0, that the last cards of a deal fill."""
    own = GAMES[rules.game]
    return own.dealt_cells if rules.cells == own.cells else tuple(range(len(own.dealt_cells)))


def _count(name: str, value: int, least: int, most: int) -> int:
    return whole(value, least, most, f"The number of {name} must be from {least} to {most}")


# Places and moves, as players see them.


@dataclass(frozen=True, slots=True)
class Place:
    """A column or a cell, with its index from 0, or the foundations. `str` counts from 1."""

    kind: Literal["column", "cell", "foundation"]
    index: int = 0

    def __post_init__(self) -> None:
        if not is_among(self.kind, ("column", "cell", "foundation")):
            raise IllegalMoveError(f"There is no such kind of place as {shown(self.kind)}.")
        if type(self.index) is not int:
            expect(self.index, Integral, "a whole number as a place's index")
            object.__setattr__(self, "index", int(self.index))
        if abs(self.index) >= 2**63:
            raise IllegalMoveError(f"There is no {self.kind} with the index {shown(self.index)}.")

    def __str__(self) -> str:
        return self.kind if self.kind == "foundation" else f"{self.kind} {self.index + 1}"


FOUNDATION = Place("foundation")


@dataclass(frozen=True, slots=True)
class Move:
    """Cards, from the buried one to the exposed one, going from one place to another."""

    cards: tuple[Card, ...]
    source: Place
    target: Place

    def __post_init__(self) -> None:
        cards, places = self.cards, (type(self.source), type(self.target))
        if places == (Place, Place) and type(cards) is tuple and set(map(type, cards)) <= {Card}:
            return  # As nearly always: boards list their moves by the hundred.
        for place in self.source, self.target:
            expect(place, Place, "a Place")
        object.__setattr__(self, "cards", tuple(map(Card, items(cards, "a move's cards"))))

    def __str__(self) -> str:
        return f"{names(self.cards) or 'a card'} from {self.source} to {self.target}"
