"""The rules on a plain, immutable board. They referee the packed engine."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

from pioche.engine.arguments import expect, is_whole, items
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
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
    place_name,
)
from pioche.engine.text import first_few, shown

# Why a move is illegal, as a message's code and values. Wording it is slow, and seldom needed.
_Fault = tuple[str, dict[str, Any]]


@dataclass(frozen=True, repr=False)
class BaseBoard:
    """A position and its moves. `Board` adds the notation and drawing that import this."""

    columns: tuple[tuple[Card, ...], ...]
    cells: tuple[Card | None, ...]
    foundations: tuple[int, ...] = (0,) * SUITS
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        expect(self.rules, Rules, "a freecell.Rules")
        piles, held = items(self.columns, "a list of columns"), items(self.cells, "a list of cells")
        heights = items(self.foundations, "a list of the foundations' heights")
        for height in heights:
            if not is_whole(height, 0, ranks := self.rules.ranks):
                raise PiocheError(Message("foundation_height", ranks=ranks, height=shown(height)))
        vars(self).update(
            columns=tuple(tuple(map(Card, items(pile, "a column's cards"))) for pile in piles),
            cells=tuple(None if card is None else Card(card) for card in held),
            foundations=tuple(int(height.real) for height in heights),
        )
        self._check_shape()
        self._check_deck()

    @property
    def is_won(self) -> bool:
        return min(self.foundations) == self.rules.ranks

    def legal_moves(self) -> list[Move]:
        """Every legal move, those that differ only in the empty cell or column included."""
        places = places_of(self)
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
                raise _illegal(move, *fault)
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

    def _source_fault(self, move: Move) -> _Fault | None:
        for place in move.source, move.target:
            if not exists(self, place):
                return "no_such_place", {"place": place}
        if move.source.kind == "foundation":
            return "never_comes_back", {}
        if not (there := self.cards_at(move.source)):
            return "place_is_empty", {"place": move.source}
        if (end := there[-max(len(move.cards), 1) :]) != move.cards:
            return "place_ends_with", {"place": move.source, "cards": end}
        if not all(fits(card, parent, self.rules) for parent, card in pairwise(move.cards)):
            return "not_a_series", {}
        return None

    def _target_fault(self, move: Move) -> _Fault | None:
        card, length, target, rules = move.cards[0], len(move.cards), move.target, self.rules
        if target == move.source:
            return "already_there", {}
        if target.kind != "column" and length > 1:
            return ("one_card_a_cell" if target.kind == "cell" else "one_card_a_foundation"), {}
        if target.kind == "foundation":
            needed = card_of(self.foundations[card.suit], card.suit)
            return None if card == needed else ("home_first", {"card": needed})
        there = self.cards_at(target)
        if target.kind == "cell":
            return ("cell_holds", {"place": target, "card": there[0]}) if there else None
        if not there and rules.kings_only and card.rank + 1 != rules.ranks:
            code = "only_a_king" if rules.ranks == RANKS else "only_the_top_rank"
            return code, {"rank": RANK_LETTERS[rules.ranks - 1]}
        if there and not fits(card, there[-1], rules):
            code = "built_by_suit" if rules.by_suit else "built_by_colour"
            return code, {"card": card, "parent": there[-1]}
        if length > (longest := longest_series(self, target)):
            return "series_too_long", {"length": length, "longest": longest}
        return None

    def _after(self, move: Move) -> Self:
        columns, cells, homes = list(self.columns), list(self.cells), list(self.foundations)
        if move.source.kind == "column":
            columns[move.source.index] = columns[move.source.index][: -len(move.cards)]
        else:
            cells[move.source.index] = None
        if move.target.kind == "column":
            columns[move.target.index] += move.cards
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
        own = {"own_columns": self.rules.columns, "own_cells": self.rules.cells}
        shape = {name: len(vars(self)[name]) for name in ("columns", "cells", "foundations")}
        if [*shape.values()] != [*own.values(), SUITS]:
            raise PiocheError(Message("board_shape", **shape, **own))

    def _check_deck(self) -> None:
        seen = Counter(card for card in ALL_CARDS if card.rank < self.foundations[card.suit])
        seen.update(card for column in self.columns for card in column)
        seen.update(card for card in self.cells if card is not None)
        size = deck_size(self.rules)
        at_fault = {
            "cards_repeated": [card for card in ALL_CARDS if seen[card] > 1],
            "cards_missing": [card for card in ALL_CARDS[:size] if not seen[card]],
            "cards_too_high": [card for card in ALL_CARDS[size:] if seen[card]],
        }
        if faults := [
            Message(code, cards=first_few(cards), count=len(cards), ranks=self.rules.ranks)
            for code, cards in at_fault.items()
            if cards
        ]:
            raise PiocheError(Message("not_one_deck", faults=faults))


def _illegal(move: Move, code: str, values: dict[str, Any]) -> IllegalMoveError:
    if "place" in values:
        values["place"] = place_name(values["place"])
    cards, fault = move.cards or Message("any_card"), Message(code, **values)
    source, target = place_name(move.source), place_name(move.target)
    return IllegalMoveError(
        Message("cannot_move", cards=cards, source=source, target=target, fault=fault)
    )


def check_board(board: object) -> None:
    expect(board, BaseBoard, "a Board", "use deal(617), read_board(path) or Board.parse(text)")


def places_of(board: BaseBoard) -> tuple[Place, ...]:
    """The columns, then the cells."""
    return _places(len(board.columns), len(board.cells))


@functools.cache
def _places(columns: int, cells: int) -> tuple[Place, ...]:
    return *(Place("column", n) for n in range(columns)), *(Place("cell", n) for n in range(cells))


def exists(board: BaseBoard, place: Place) -> bool:
    counts = {"column": len(board.columns), "cell": len(board.cells), "foundation": 1}
    return 0 <= place.index < counts[place.kind]


def exposed_series(board: BaseBoard, place: Place) -> tuple[Card, ...]:
    """The longest series at the end of a column, or the card in a cell."""
    cards = board.cards_at(place)
    start = len(cards) - 1
    while start > 0 and fits(cards[start], cards[start - 1], board.rules):
        start -= 1
    return cards[start:]


def longest_series(board: BaseBoard, column: Place) -> int:
    """The most cards that one move may take to this column."""
    if board.rules.relaxed:
        return RANKS
    if board.rules.series == "single":
        return 1
    longest = board.cells.count(None) + 1
    if board.rules.series == "columns" and not board.rules.kings_only:
        longest *= 2 ** (board.columns.count(()) - (not board.columns[column.index]))
    return longest


def has_dealt_shape(columns: Sequence[Sized], rules: Rules) -> bool:
    """Whether these columns, however many, are as long as those of a fresh deal."""
    dealt = deck_size(rules) - len(dealt_cells(rules))
    lengths = [len(range(first, dealt, len(columns))) for first in range(len(columns))]
    return bool(columns) and [len(column) for column in columns] == lengths


def foundations_text(board: BaseBoard) -> str:
    """The foundations as fc-solve writes them: H-5 C-A D-0 S-0."""
    tops = {str(card)[1]: str(card)[0] for card in board.cards_at(FOUNDATION)}
    return " ".join(f"{suit}-{tops.get(suit, 0)}" for suit in "HCDS")


def is_automatic(board: BaseBoard, move: Move) -> bool:
    """Whether a program would make this move by itself."""
    return move.target == FOUNDATION and move.cards[0] in _safe_cards(
        board.foundations, board.rules.by_suit
    )


def automatic_moves(board: BaseBoard) -> list[Move]:
    """The moves that a program makes from here before it waits for the player."""
    safe = _safe_cards(board.foundations, board.rules.by_suit)
    exposed = (*(column[-1] if column else None for column in board.columns), *board.cells)
    for place, card in zip(places_of(board), exposed, strict=True):
        if card is not None and card in safe:
            move = Move((card,), place, FOUNDATION)
            return [move, *automatic_moves(board.play(move))]
    return []


@functools.lru_cache(maxsize=1024)
def _safe_cards(homes: tuple[int, ...], by_suit: bool) -> set[Card]:
    """Horne's rule: those next to go home on which no card in play but an ace could be put."""
    following = [card_of(height, suit) for suit, height in enumerate(homes) if height < RANKS]
    return {
        card
        for card in following
        if by_suit
        or card.rank <= RANK_LETTERS.index("2")
        or all(other.rank >= card.rank for other in following if other.is_red != card.is_red)
    }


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
