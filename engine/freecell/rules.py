"""The terms of FreeCell: cards, places, moves, and the rules of each game of the family."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, Literal, NamedTuple

from pioche.engine.arguments import expect, is_among, is_whole, items
from pioche.engine.errors import IllegalMoveError, Message, PiocheError, Setting
from pioche.engine.text import quoted, shown

RANK_LETTERS = "A23456789TJQK"
SUIT_LETTERS = "CDHS"
RANKS = len(RANK_LETTERS)
SUITS = len(SUIT_LETTERS)
CARDS = RANKS * SUITS
KING = RANKS - 1


class Card(int):
    """A playing card. `Card("TD")` is the ten of diamonds, and `str` gives that name back.

    Its number is 4 × rank + suit.
    """

    __slots__ = ()

    def __new__(cls, card: int | str) -> "Card":
        if type(card) is cls:
            return card
        number = _NUMBERS.get(card.upper().replace("10", "T")) if isinstance(card, str) else card
        if number is None or not is_whole(number, 0, CARDS - 1):
            raise PiocheError(Message("not_a_playing_card", word=shown(card)))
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
        return SUIT_LETTERS[self % SUITS] in "DH"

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
            raise PiocheError(Message("unknown_game", game=shown(game), games=list(GAMES)))
        own = GAMES[game]
        if not is_among(series, (*SERIES, UNLIMITED) if own.relaxed else SERIES):
            raise PiocheError(Message("unknown_series", series=shown(series), limits=list(SERIES)))
        series = UNLIMITED if own.relaxed else series
        cells = _count("cells", own.cells if cells is None else cells, 0, MAX_CELLS)
        columns = own.columns if columns is None else columns
        columns = _count("columns", columns, MIN_COLUMNS, MAX_COLUMNS)
        if cells < (dealt := len(own.dealt_cells)):
            raise PiocheError(Message("too_few_cells", game=game, dealt=dealt, cells=cells))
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


def _count(name: str, value: Any, least: int, most: int) -> int:
    if not is_whole(value, least, most):
        limits = {"least": least, "most": most}
        raise PiocheError(Message("rule_range", rule=Setting(name), value=shown(value), **limits))
    return int(value.real)


def given_rules(rules: Rules | None) -> Rules:
    """Check the `rules` that a public function was given. None is FreeCell's."""
    expect(rules := Rules() if rules is None else rules, Rules, "a freecell.Rules")
    return rules


def rules_like(
    *, by_suit: bool, kings_only: bool, relaxed: bool, cells: int, columns: int, ranks: int = RANKS
) -> Rules | None:
    """The rules of a game that is played in this way, whatever it deals, if we have one."""
    for name, game in sorted(GAMES.items(), key=lambda entry: entry[1].columns != columns):
        is_alike = (game.by_suit, game.kings_only, game.relaxed) == (by_suit, kings_only, relaxed)
        if is_alike and len(game.dealt_cells) <= cells:
            return Rules(name, cells=cells, columns=columns, ranks=ranks)
    return None


def deck_size(rules: Rules) -> int:
    """The deck is the cards numbered below this."""
    return SUITS * rules.ranks


def shared_rules(each: Sequence[Rules]) -> Rules:
    """The one set of rules that these positions must all have."""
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


def dealt_cells(rules: Rules) -> tuple[int, ...]:
    """The cells, counted from 0, that the last cards of a deal fill."""
    own = GAMES[rules.game]
    return own.dealt_cells if rules.cells == own.cells else tuple(range(len(own.dealt_cells)))


# Rules as files hold them. They apply to the file's board, unless the user names others.

# Whole rules, or only those of their options that the user gave, or none.
Given = Rules | Mapping[str, Any] | None

_OPTION = r"[, ] *(?:(\d\d?) (cell|column|rank)s?|(?:--)?series (\w+))"
_RULES = rf"({'|'.join(GAMES)})((?:{_OPTION})*)"
# A line of its own, or the title that the commands print above a board.
RULES_LINE = rf"(?i) *rules *:(?P<line>.*)|.* \((?P<title>{_RULES})\)(?:, after [\d,]+ moves?)? *"


def chosen_rules(given: Given, stated: Rules | None = None) -> Rules:
    """The rules that a file states, with what the user gave in their place."""
    if isinstance(given, Mapping):
        return rules_from_json({**_options(stated or Rules()), **given})
    return given_rules(stated if given is None else given)


def stated_rules(text: str) -> Rules | None:
    """The rules that a text holds, as JSON or as `rules_text` writes them."""
    if found := re.search(r'"rules"\s*:\s*(\{[^{}\[]*\}|"[^"]*")', text):
        try:
            document = json.loads(found[1])
        except ValueError:
            document = found[1]
        return rules_from_json(document)
    for line in text.splitlines():
        if found := re.fullmatch(RULES_LINE, line):
            return rules_from_json(found["title"] or found["line"])
    return None


def rules_from_json(document: Any) -> Rules:
    """The rules from what `asdict` or `rules_text` made of them."""
    if isinstance(document, dict) and document.keys() <= Rules.__annotations__.keys():
        return Rules(**document)
    words = re.sub("^(standard|classic)( freecell)?", "freecell", str(document).strip().lower())
    if not (found := re.fullmatch(_RULES, words)):
        raise PiocheError(Message("unread_rules", rules=quoted(str(document).strip())))
    options: dict[str, Any] = {}
    for count, name, series in re.findall(_OPTION, found[2]):
        options |= {"series": series} if series else {f"{name}s": int(count)}
    return Rules(found[1], **options)


def rules_text(rules: Rules) -> str:
    """As in "bakers, 2 cells, series single"."""
    words = (
        f"{name} {value}" if name == "series" else f"{value} {name[:-1] if value == 1 else name}"
        for name, value in _options(rules).items()
        if name != "game"
    )
    return ", ".join([rules.game, *words])


def describe(rules: Rules) -> str:
    """As `rules_text`, but a message that can be translated."""
    options = {
        "cells": Message("count_of_cells", count=rules.cells),
        "columns": Message("count_of_columns", count=rules.columns),
        "ranks": Message("count_of_ranks", count=rules.ranks),
        "series": Setting("series", rules.series),
    }
    text = rules.game
    for name in filter(_options(rules).__contains__, options):
        text = Message("rules_with", rules=text, option=options[name])
    return text


def _options(rules: Rules) -> dict[str, Any]:
    """The game, and whatever differs from its defaults."""
    own = asdict(Rules(rules.game))
    return {"game": rules.game} | {k: v for k, v in asdict(rules).items() if v != own[k]}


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


def place_name(place: Place) -> Message:
    """As `str` gives it, in any language."""
    if place.kind == "column":
        return Message("place_column", number=place.index + 1)
    if place.kind == "cell":
        return Message("place_cell", number=place.index + 1)
    return Message("place_foundation")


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
