"""The board that users hold, which reads and draws itself, and the numbered deals."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from pioche.engine.arguments import expect, is_among
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
from pioche.engine.freecell.base_board import BaseBoard
from pioche.engine.freecell.notation.drawing import board_svg
from pioche.engine.freecell.rules import (
    ALL_CARDS,
    RANKS,
    SUIT_LETTERS,
    Card,
    Given,
    Move,
    Rules,
    card_of,
    dealt_cells,
    given_rules,
    rules_text,
)
from pioche.engine.text import shown

LAST_DEAL = 2**33 - 1
NUMBERINGS = ("microsoft", "pysol")
FIRST_PYSOL_DEAL = 32000  # Below it, PySolFC deals as Microsoft does.


class Board(BaseBoard):
    """A position: columns (buried card first), cells, and how many cards of C D H S are home."""

    @staticmethod
    def parse(
        text: str, rules: Given = None, *, layout: str | None = None, name: str | None = None
    ) -> "Board":
        """A board as people type it. Without `rules`, those that the text states apply.

        `layout`, "columns" or "rows", says what a line is. Messages call the text `name`.
        """
        from pioche.engine.freecell.notation.board_reader import parse_board

        expect(text, str, "a board's text")
        return Board(**vars(parse_board(text, rules, layout, name or Message("the_text"))))

    def text_with_rules(self) -> str:
        """The board and its rules, which `parse` reads back."""
        return f"{self}\nRules: {rules_text(self.rules)}"

    def play(self, *moves: Move | str | Mapping[str, Any]) -> "Board":
        """The board after these moves, their JSON, or text such as "3a 72".

        An illegal move raises an error.
        """
        board = self
        for move in moves:
            board = BaseBoard.play(board, move) if isinstance(move, Move) else board._follow(move)
        return board

    def _follow(self, moves: str | Mapping[str, Any]) -> "Board":
        from pioche.engine.freecell.notation.move_reader import move_list

        board, written = self, move_list(moves if isinstance(moves, str) else [moves], self.rules)
        for index, each in enumerate(written.moves):
            try:
                board = board.play(each.on(board, "listed"))
            except IllegalMoveError as fault:
                raise IllegalMoveError(written.refusal(index, fault)) from None
        return board

    def _repr_svg_(self) -> str:
        return board_svg(self)


def deal(number: int, rules: Rules | None = None, *, numbering: str = "microsoft") -> Board:
    """The opening board of a numbered deal. A short deck is its shuffle less the higher ranks."""
    deck, rules = shuffled_deck(number, numbering), given_rules(rules)
    deck = [card for card in deck if card.rank < rules.ranks]
    filled = dealt_cells(rules)
    in_columns = len(deck) - len(filled)
    in_cells = dict(zip(filled, deck[in_columns:], strict=True))
    return Board(
        tuple(tuple(deck[first : in_columns : rules.columns]) for first in range(rules.columns)),
        tuple(in_cells.get(cell) for cell in range(rules.cells)),
        rules=rules,
    )


def shuffled_deck(number: int, numbering: str = "microsoft") -> list[Card]:
    """The cards of a deal, in the order in which they are dealt."""
    if not is_among(numbering, NUMBERINGS):
        raise PiocheError(Message("unknown_numbering", numbering=shown(numbering)))
    if not isinstance(number, Integral) or not 1 <= number <= last_deal(numbering):
        raise PiocheError(Message("no_such_deal", last=last_deal(numbering), number=shown(number)))
    if numbering == "pysol" and number >= FIRST_PYSOL_DEAL:
        return _pysol_deck(int(number))
    return _microsoft_deck(int(number))


def last_deal(numbering: str) -> int:
    """PySolFC's own numbers have up to 20 digits. A survey's stop at `LAST_DEAL`."""
    return 10**20 if numbering == "pysol" else LAST_DEAL


def _microsoft_deck(number: int) -> list[Card]:
    """Microsoft's shuffle, with FreeCell Pro's extension above 2^31."""
    left, dealt, seed = list(ALL_CARDS), [], number % 2**32
    while left:
        seed = (214013 * seed + 2531011) % 2**32
        if number < 2**31:
            draw = seed // 2**16 % 2**15
        elif number < 2**32:
            draw = seed // 2**16 % 2**15 + 2**15
        else:
            draw = seed // 2**16 + 1
        slot = draw % len(left)
        dealt.append(left[slot])
        left[slot] = left[-1]
        left.pop()
    return dealt


def _pysol_deck(number: int) -> list[Card]:
    """PySolFC's shuffle, on the Mersenne Twister, whose `random()` Python promises to keep."""
    import random

    deck = [card_of(rank, SUIT_LETTERS.index(suit)) for suit in "CSHD" for rank in range(RANKS)]
    twister = random.Random(number)
    for last in reversed(range(1, len(deck))):
        slot = int(twister.random() * (last + 1))
        deck[last], deck[slot] = deck[slot], deck[last]
    return deck[::-1]
