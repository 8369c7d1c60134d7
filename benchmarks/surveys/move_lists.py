"""Solutions as JSON, in bulk: the very moves that `solve` lists, a hundred times as fast.

Each step is checked before it is written, as a store may have been damaged.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.packed.packing import (
    AT_HOME,
    PLACED,
    PLACES,
    Placed,
    destination,
    place_openings,
    take_step,
)
from pioche.engine.freecell.packed.position import (
    ACES,
    DECK,
    SINGLE,
    TO_CELL,
    TO_HOME,
    TWOS,
    Layout,
    Step,
    absent_cards,
    automatic,
    built_on,
    is_won,
    load,
    new_layout,
    step_card,
    step_of,
    step_target,
)
from pioche.engine.freecell.packed.steps import MAX_STEPS, list_steps, step_series
from pioche.engine.freecell.rules import ALL_CARDS, CARDS, Rules
from pioche.engine.jit.bits import highest_bit, lowest_bit, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members

# The text of a move is a row of these pieces. Each is copied whole; the next covers its padding.
_HEAD, _CARD, _FROM = 0, CARDS, 2 * CARDS
_TO, _END = _FROM + len(PLACES), _FROM + 2 * len(PLACES)
_PIECE = np.dtype([("bytes", "u1", 32)])
_MOST_BYTES_A_STEP = 1400  # Nine cards, moved singly through the cells.
_BYTES_AT_ONCE = 2**20


class _Writer(NamedTuple):
    layout: Layout  # Its automatic moves are the search's,
    program: Layout  # and these are a FreeCell program's.
    pieces: np.ndarray
    lengths: np.ndarray
    text: np.ndarray  # A view of the buffer in which a piece starts at every byte.
    state: Any


_STATE = np.dtype(
    [
        ("searched", PLACED),  # Where the search's own order of moves has got to,
        ("played", PLACED),  # and where the written ones have.
        ("size", "i8"),
        ("steps", "u2", MAX_STEPS + 2),
    ],
    align=True,
)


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
        program = new_layout(rules)
        program["always_safe"] |= ((ACES | TWOS) << absent) & DECK
        program["raymond_safe"] = 0
        self._rules = rules
        self._writer = _Writer(
            new_layout(rules),
            program,
            np.array(pieces, f"S{_PIECE.itemsize}").view(_PIECE),
            np.array(list(map(len, pieces))),
            self._new_text(_BYTES_AT_ONCE),
            np.zeros(1, _STATE)[0],
        )

    def texts(self, openings: np.ndarray, solutions: Sequence[bytes]) -> Iterator[memoryview]:
        """For each solution, its moves with commas between. A text lasts until the next."""
        placed, done = place_openings(self._rules, openings), 0
        steps = np.frombuffer(b"".join(solutions), np.uint16)
        starts = np.cumsum([0, *map(len, solutions)]) // steps.itemsize
        room = (int(np.diff(starts).max(initial=0)) + CARDS) * _MOST_BYTES_A_STEP
        if room > len(self._writer.text):
            self._writer = self._writer._replace(text=self._new_text(room))
        ends, text = np.zeros(len(solutions) + 1, np.int64), memoryview(self._buffer)
        while done < len(solutions):
            count = _write(self._writer, placed[done:], steps, starts[done:], room, ends)
            if count < 0:
                raise PiocheError("A stored solution does not win: the store is damaged.")
            for start, end in zip(ends[:count].tolist(), ends[1 : count + 1].tolist(), strict=True):
                yield text[start + 1 : end]
            done += count

    def _new_text(self, size: int) -> np.ndarray:
        self._buffer = bytearray(size + _PIECE.itemsize)
        return np.ndarray(size, _PIECE, self._buffer, strides=(1,))


@kernel
def _write(
    writer: _Writer, placed: np.ndarray, steps: Any, starts: Any, room: int, ends: np.ndarray
) -> int:
    """Write solutions while `room` is left. Returns how many, or -1 if one does not win."""
    state = writer.state
    state.size = 0
    for row in range(len(placed)):
        if state.size + room > len(writer.text):
            return row
        state.searched = state.played = placed[row]
        _settle(writer)
        for index in range(starts[row], starts[row + 1]):
            if not _is_legal(writer, widen(steps[index])):
                return -1
            _follow(writer, widen(steps[index]))
            _settle(writer)
        if not is_won(load(state.played.position)):
            return -1
        ends[row + 1] = state.size
    return len(placed)


@inlined
def _is_legal(writer: _Writer, step: Step) -> bool:
    layout, state = writer.layout, writer.state
    count = list_steps(layout, load(state.searched.position), step_series(layout), state.steps)
    return step in state.steps[:count]


@inlined
def _settle(writer: _Writer) -> None:
    ready = automatic(writer.layout, load(writer.state.searched.position))
    while ready:
        _follow(writer, step_of(lowest_bit(ready), TO_HOME))
        ready = automatic(writer.layout, load(writer.state.searched.position))


@subroutine
def _follow(writer: _Writer, step: Step) -> None:
    """Write one of the search's steps. Where cards move singly, a series goes through the cells."""
    layout, searched = writer.layout, writer.state.searched
    before, parked = load(searched.position), 0
    card = built_on(layout, before, 1 << step_card(step))
    while card and layout.series == SINGLE:
        parked, card = parked | card, built_on(layout, before, card)
    take_step(layout, searched, step)
    for child in members(parked):
        _by_hand(writer, step_of(widen(child), TO_CELL))
    _by_hand(writer, step)
    while parked:
        card = highest_bit(parked)
        _by_hand(writer, step_of(card, widen(searched.under[card])))
        parked ^= 1 << card


@subroutine
def _by_hand(writer: _Writer, step: Step) -> None:
    """Write a move, unless its card has gone home, and then those that a program would make."""
    played = writer.state.played
    if played.place[step_card(step)] == AT_HOME:
        return
    _write_move(writer, played, step, False)
    ready = automatic(writer.program, load(played.position))
    while ready:
        first = lowest_bit(ready)
        for card in members(ready):
            first = widen(card) if played.place[card] < played.place[first] else first
        _write_move(writer, played, step_of(first, TO_HOME), True)
        ready = automatic(writer.program, load(played.position))


@subroutine
def _write_move(writer: _Writer, played: Placed, step: Step, is_automatic: bool) -> None:
    head, position = step_card(step), load(played.position)
    _append(writer, _HEAD + head)
    card = built_on(writer.layout, position, 1 << head)
    while card:
        _append(writer, _CARD + lowest_bit(card))
        card = built_on(writer.layout, position, card)
    _append(writer, _FROM + widen(played.place[head]))
    _append(writer, _TO + destination(played, step_target(step)))
    _append(writer, _END + is_automatic)
    take_step(writer.layout, played, step)


@inlined
def _append(writer: _Writer, piece: int) -> None:
    size = writer.state.size
    writer.text[unsigned(size)] = writer.pieces[unsigned(piece)]
    writer.state.size = size + writer.lengths[unsigned(piece)]
