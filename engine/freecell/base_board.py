"""The rules on a plain, immutable board. They referee the packed engine."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

from pioche.engine.arguments import expect, items, whole
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.rules import (
    ALL_CARDS,
    FOUNDATION,
    RANK_LETTERS,
    RANKS,
    SUITS,
    Card,
    Move,
    Place,
    Rules,
    card_of,
    dealt_cells,
    deck_size,
    fits,
    names,
)


@dataclass(frozen=True, repr=False)
class BaseBoard:
    """`Board` without its notation and drawing, which are built on this."""

    columns: tuple[tuple[Card, ...], ...]
    cells: tuple[Card | None, ...]
    foundations: tuple[int, ...] = (0,) * SUITS
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        expect(self.rules, Rules, "a freecell.Rules")
        piles, held = items(self.columns, "a list of columns"), items(self.cells, "a list of cells")
        rule = f"A foundation holds 0 to {self.rules.ranks} cards"
        heights = items(self.foundations, "a list of the foundations' heights")
        vars(self).update(
            columns=tuple(tuple(map(Card, items(pile, "a column's cards"))) for pile in piles),
            cells=tuple(None if card is None else Card(card) for card in held),
            foundations=tuple(whole(height, 0, self.rules.ranks, rule) for height in heights),
        )
        self._check_shape()
        self._check_deck()

    @property
    def is_won(self) -> bool:
        return all(height == self.rules.ranks for height in self.foundations)

    def legal_moves(self) -> list[Move]:
        """Every legal move, those that differ only in the empty cell or column included."""
        places = list(places_of(self))
        candidates = (
            Move(series[start:], source, target)
            for source in places
            for series in [exposed_series(self, source)]
            for start in reversed(range(len(series)))
            for target in [FOUNDATION, *places]
        )
        return [move for move in candidates if self._target_fault(move) is None]

    def play(self, *moves: Move) -> Self:
        board = self
        for move in moves:
            expect(move, Move, "a Move")
            if fault := board._source_fault(move) or board._target_fault(move):
                raise IllegalMoveError(f"Cannot move {move}: {fault}.")
            board = board._after(move)
        return board

    def cards_at(self, place: Place) -> tuple[Card, ...]:
        """The cards of a column, buried card first, or of a cell; for the foundations, the tops."""
        if place.kind == "column":
            return self.columns[place.index]
        if place.kind == "foundation":
            return tuple(card_of(n - 1, suit) for suit, n in enumerate(self.foundations) if n)
        card = self.cells[place.index]
        return () if card is None else (card,)

    def __str__(self) -> str:
        """The board as fc-solve reads it."""
        lines = []
        if any(self.foundations):
            lines.append(f"Foundations: {foundations_text(self)}")
        if any(self.cells):
            lines.append("Freecells: " + " ".join(str(card or "-") for card in self.cells))
        # Without the colons, only the shape of a fresh deal of a full deck tells columns from rows.
        unclear = len(self.columns[0]) == len(self.columns) or self.rules.ranks < RANKS
        mark = "" if has_dealt_shape(self.columns, self.rules) and not unclear else ": "
        return "\n".join(lines + [(mark + names(column)).strip() for column in self.columns])

    def __repr__(self) -> str:
        rules = "" if self.rules == Rules() else f", {self.rules!r}"
        return f"Board.parse({str(self)!r}{rules})"

    def _longest_series(self, target: Place) -> int:
        if self.rules.relaxed:
            return RANKS
        if self.rules.series == "single":
            return 1
        longest = self.cells.count(None) + 1
        if self.rules.series == "columns" and not self.rules.kings_only:
            longest *= 2 ** (self.columns.count(()) - (not self.columns[target.index]))
        return longest

    def _source_fault(self, move: Move) -> str | None:
        for place in move.source, move.target:
            if not exists(self, place):
                return f"there is no {place}"
        if move.source == FOUNDATION:
            return "a card on a foundation never comes back"
        there = self.cards_at(move.source)
        if not there:
            return f"{move.source} is empty"
        if not move.cards or there[-len(move.cards) :] != tuple(move.cards):
            return f"{move.source} ends with {names(there[-max(len(move.cards), 1) :])}"
        if not all(fits(card, parent, self.rules) for parent, card in pairwise(move.cards)):
            return "these cards are not a series"
        return None

    def _target_fault(self, move: Move) -> str | None:
        card, count = move.cards[0], len(move.cards)
        if move.target == move.source:
            return "it is there already"
        if move.target.kind != "column" and count > 1:
            return f"a {move.target.kind} takes one card at a time"
        if move.target == FOUNDATION:
            needed = card_of(self.foundations[card.suit], card.suit)
            return None if card == needed else f"{needed} must go home first"
        there = self.cards_at(move.target)
        if move.target.kind == "cell":
            return f"{move.target} holds {there[0]}" if there else None
        if not there and self.rules.kings_only and card.rank + 1 != self.rules.ranks:
            king = "king" if self.rules.ranks == RANKS else RANK_LETTERS[self.rules.ranks - 1]
            return f"only a {king} may fill an empty column"
        if there and not fits(card, there[-1], self.rules):
            match = "the same suit" if self.rules.by_suit else "the other colour"
            return f"{card} goes only on a card of {match} one rank higher, not on {there[-1]}"
        if count > (longest := self._longest_series(move.target)):
            return f"the series has {count} cards and only {longest} can move at once"
        return None

    def _after(self, move: Move) -> Self:
        columns, cells, homes = list(self.columns), list(self.cells), list(self.foundations)
        if move.source.kind == "column":
            columns[move.source.index] = columns[move.source.index][: -len(move.cards)]
        else:
            cells[move.source.index] = None
        if move.target.kind == "column":
            columns[move.target.index] += tuple(move.cards)
        elif move.target.kind == "cell":
            cells[move.target.index] = move.cards[0]
        else:
            homes[move.cards[0].suit] += 1
        # A legal move keeps the deck whole, so the constructor's checks are skipped.
        board = object.__new__(type(self))
        vars(board).update(
            columns=tuple(columns), cells=tuple(cells), foundations=tuple(homes), rules=self.rules
        )
        return board

    def _check_shape(self) -> None:
        for name, count, expected in (
            ("columns", len(self.columns), self.rules.columns),
            ("cells", len(self.cells), self.rules.cells),
            ("foundations", len(self.foundations), SUITS),
        ):
            if count != expected:
                raise PiocheError(f"The board has {count} {name}, but the rules have {expected}.")

    def _check_deck(self) -> None:
        seen = Counter(card for card in ALL_CARDS if card.rank < self.foundations[card.suit])
        seen.update(card for column in self.columns for card in column)
        seen.update(card for card in self.cells if card is not None)
        faults = [f"{card} appears more than once" for card in ALL_CARDS if seen[card] > 1]
        size = deck_size(self.rules)
        faults += [f"{card} is missing" for card in ALL_CARDS[:size] if not seen[card]]
        if too_high := names(card for card in ALL_CARDS[size:] if seen[card]):
            faults.append(f"a deck of {self.rules.ranks} ranks has no {too_high}")
        if faults:
            raise PiocheError(f"The board is not one whole deck: {', '.join(faults)}.")


def check_board(board: object) -> None:
    expect(board, BaseBoard, "a Board", "use deal(617), read_board(path) or Board.parse(text)")


def places_of(board: BaseBoard) -> Iterator[Place]:
    """The columns, then the cells."""
    yield from (Place("column", index) for index in range(len(board.columns)))
    yield from (Place("cell", index) for index in range(len(board.cells)))


def exists(board: BaseBoard, place: Place) -> bool:
    counts = {"column": len(board.columns), "cell": len(board.cells), "foundation": 1}
    return 0 <= place.index < counts.get(place.kind, 0)


def exposed_series(board: BaseBoard, place: Place) -> tuple[Card, ...]:
    """The longest series at the end of a column, or the card in a cell."""
    cards = board.cards_at(place)
    start = len(cards) - 1
    while start > 0 and fits(cards[start], cards[start - 1], board.rules):
        start -= 1
    return cards[start:]


def has_dealt_shape(columns: Sequence[Sized], rules: Rules) -> bool:
    """Whether these columns, however many, are as long as those of a fresh deal."""
    dealt = deck_size(rules) - len(dealt_cells(rules))
    lengths = [len(range(first, dealt, len(columns))) for first in range(len(columns))]
    return bool(columns) and [len(column) for column in columns] == lengths


def foundations_text(board: BaseBoard) -> str:
    """The foundations as fc-solve writes them: H-5 C-A D-0 S-0."""
    tops = {str(card)[1]: str(card)[0] for card in board.cards_at(FOUNDATION)}
    return " ".join(f"{suit}-{tops.get(suit, 0)}" for suit in "HCDS")


# The moves to the foundations that FreeCell programs make by themselves, after every move.

_TWO = 1


def is_automatic(board: BaseBoard, move: Move) -> bool:
    """Whether a program would make this move by itself: Horne's rule."""
    card, homes = move.cards[0], board.foundations
    if move.target != FOUNDATION or card.rank != homes[card.suit]:
        return False
    other_colour = [suit for suit in range(SUITS) if card_of(0, suit).is_red != card.is_red]
    is_needed = card.rank > _TWO and any(homes[suit] < card.rank for suit in other_colour)
    return board.rules.by_suit or not is_needed


def automatic_moves(board: BaseBoard) -> list[Move]:
    """The moves that a program makes from here before it waits for the player."""
    moves = []
    while move := next((each for each in _tops_home(board) if is_automatic(board, each)), None):
        moves.append(move)
        board = board.play(move)
    return moves


def with_automatic_moves(board: BaseBoard, moves: Iterable[Move]) -> tuple[Move, ...]:
    """A solution reordered so that each card goes home when a program would send it there.

    No card in play could be put on such a card, so the other moves stay legal, and the
    solution gets no longer.
    """
    reordered: list[Move] = []
    for move in moves:
        cards = tuple(card for card in move.cards if card.rank >= board.foundations[card.suit])
        if cards:
            by_hand = replace(move, cards=cards)
            board = board.play(by_hand)
            following = automatic_moves(board)
            board = board.play(*following)
            reordered += [by_hand, *following]
    return tuple(reordered)


def _tops_home(board: BaseBoard) -> Iterator[Move]:
    """Each exposed card's move to its foundation, legal or not."""
    for place in places_of(board):
        if exposed := board.cards_at(place)[-1:]:
            yield Move(exposed, place, FOUNDATION)
