"""Solutions as JSON, in bulk: the moves that `solve` lists, a hundred times as fast."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.packed.packing import IN_CELL, Opening, pack
from pioche.engine.freecell.packed.placed import PLACES, Listed, end_to_end, list_moves
from pioche.engine.freecell.packed.position import (
    Layout,
    Steps,
    absent_cards,
    is_won,
    new_layout,
    play,
    settle,
)
from pioche.engine.freecell.packed.steps import is_legal, new_step_buffer
from pioche.engine.freecell.rules import ALL_CARDS, CARDS, Rules
from pioche.engine.jit.bits import highest_bit, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, ReadOnly, Record, UInt8, array_of, empty, zeros

# The text of a move is a row of these pieces. Each is copied whole; the next covers its padding.
_HEAD, _CARD, _FROM = 0, CARDS, 2 * CARDS
_TO, _END = _FROM + len(PLACES), _FROM + 2 * len(PLACES)
_PIECE_BYTES = 32
_MOST_BYTES_A_MOVE = 160  # Thirteen cards, and the last piece's padding.
_SOLUTIONS_AT_ONCE = 128


class _Piece(Record):
    text: Annotated[Array[UInt8], _PIECE_BYTES]
    length: int


class MoveLists:
    def __init__(self, rules: Rules) -> None:
        absent = absent_cards(rules)
        cards = ["--"] * absent + [str(card) for card in ALL_CARDS[: CARDS - absent]]
        pieces = [
            *(f',{{"cards":["{card}"' for card in cards),
            *(f',"{card}"' for card in cards),
            *(f'],"from":"{place}"' for place in PLACES),
            *(f',"to":"{place}"' for place in PLACES),
            *(f',"automatic":{flag}}}' for flag in ("false", "true")),
        ]
        padded = [(list(piece.ljust(_PIECE_BYTES).encode()), len(piece)) for piece in pieces]
        self._rules, self._pieces = rules, array_of(_Piece, padded)

    def texts(self, openings: Array[Opening], solutions: Sequence[bytes]) -> Iterator[memoryview]:
        """For each solution, its moves with commas between. A text lasts until the next."""
        layout, ends = new_layout(self._rules), zeros(int, IN_CELL + 1)
        if not _all_win(layout, openings, *end_to_end(solutions), ends, new_step_buffer()):
            raise PiocheError("A stored solution does not win: the store is damaged.")
        text = empty(UInt8, 0)
        for first in range(0, len(solutions), _SOLUTIONS_AT_ONCE):
            some = slice(first, first + _SOLUTIONS_AT_ONCE)
            moves, starts = list_moves(self._rules, openings[some], solutions[some])
            if len(text) < len(moves) * _MOST_BYTES_A_MOVE:
                text = empty(UInt8, 2 * len(moves) * _MOST_BYTES_A_MOVE)
            _write(self._pieces, moves, starts, text)
            yield from (text.data[start + 1 : end] for start, end in pairwise(starts.tolist()))


@kernel
def _all_win(
    layout: Layout,
    openings: ReadOnly[Array[Opening]],
    steps: ReadOnly[Steps],
    starts: Array[int],
    ends: Array[int],
    buffer: Steps,
) -> bool:
    for row in range(len(openings)):
        position = settle(layout, pack(layout, openings[row], ends))
        for step in steps[starts[row] : starts[row + 1]]:
            if not is_legal(layout, position, widen(step), buffer):
                return False
            position = play(layout, position, widen(step))
        if not is_won(position):
            return False
    return True


@kernel
def _write(
    pieces: Array[_Piece], moves: Array[Listed], starts: Array[int], text: Array[UInt8]
) -> None:
    """Write the moves, and turn each start among them into the start in the text."""
    size = first = 0
    for row in range(1, len(starts)):
        for listed in moves[first : starts[row]]:
            cards, kind = listed.cards, _HEAD
            while cards:
                size = _append(text, size, pieces[unsigned(kind + highest_bit(cards))])
                cards, kind = cards ^ (1 << highest_bit(cards)), _CARD
            size = _append(text, size, pieces[unsigned(_FROM + listed.source)])
            size = _append(text, size, pieces[unsigned(_TO + listed.target)])
            size = _append(text, size, pieces[unsigned(_END + listed.is_automatic)])
        first, starts[row] = starts[row], size


@inlined
def _append(text: Array[UInt8], size: int, piece: _Piece) -> int:
    for index in range(_PIECE_BYTES):
        text[unsigned(size + index)] = piece.text[index]
    return size + piece.length
