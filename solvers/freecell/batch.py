"""Many positions that move at once: the public face of the packed engine.

Users' cards are lower than packed ones by `layout.absent`.
"""

import functools
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.board import LAST_DEAL, Board, shuffled_deck
from pioche.engine.freecell.packed.packing import IN_CELL, Opening, numbered_openings, openings_of
from pioche.engine.freecell.packed.placed import (
    FIRST_CELL,
    NO_CARD,
    Placed,
    place_opening,
    take_step,
    write_foundations,
)
from pioche.engine.freecell.packed.position import (
    DECK,
    TO_HOME,
    CardSet,
    Layout,
    Step,
    Steps,
    StoredPosition,
    absent_cards,
    automatic,
    first_parents,
    load,
    new_layout,
    second_parents,
    step_card,
    step_of,
    step_target,
    swap_near,
)
from pioche.engine.freecell.packed.steps import list_steps, new_step_buffer
from pioche.engine.freecell.rules import (
    CARDS,
    FOUNDATION,
    SUITS,
    Move,
    Rules,
    given_rules,
    shared_rules,
)
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import (
    Array,
    Array2,
    Array3,
    Int8,
    ReadOnly,
    array_of,
    column,
    empty,
    new,
    zeros,
)
from pioche.solvers.freecell.deadlocks import Deadlocks, least_moves_aside_afresh
from pioche.solvers.freecell.task import check_covered

# An action is TARGETS × card + target. The first three targets are in the order of steps' own.
HOME, CELL, EMPTY_COLUMN, FIRST_PARENT, SECOND_PARENT = range(5)
TARGETS = 5
ACTIONS = CARDS * TARGETS
WAIT = -1
UNDER, ABOVE, BENEATH = range(3)  # What the encoding says of each card.
FACTS = 3

_Rows = ReadOnly[Array[Placed]]
_Legal = ReadOnly[Array2[CardSet]]  # By position and target, the cards that may go there.
# numpy copies these ten times as fast as records.
_OPAQUE = np.dtype((np.void, Placed.dtype.itemsize))
_BOUNDS_BETWEEN_RETURNS = 2_000
_shared_layout = functools.cache(new_layout)

# Until it has freed one large block, glibc hands a batch's arrays back to the system at every step.
np.empty(2**23, np.uint8)


class Arrays(NamedTuple):
    """The fields of `Board`, with a row for each position."""

    columns: Array3[Int8]  # By column, its cards from the buried one, then NO_CARD.
    cells: Array2[Int8]  # A card or NO_CARD.
    foundations: Array2[Int8]  # By suit, how many cards are home.


class Batch:
    """An immutable array of positions under one set of rules.

    An action is `5 * card + target`. The card heads the series that moves; the target is 0 for
    home, 1 for a free cell, 2 for an empty column, and 3 or 4 for one of the card's parents.
    """

    def __init__(self, positions: "Iterable[Board] | Iterable[Batch]") -> None:
        """Some boards, or other batches end to end."""
        given: list[Any] = list(positions)
        if not any(all(isinstance(each, kind) for each in given) for kind in (Board, Batch)):
            raise TypeError("A batch is made of boards or of batches; for numbers, use Batch.deal.")
        self._rules = shared_rules([each.rules for each in given])
        if isinstance(given[0], Batch):
            self._rows = np.concatenate([batch._rows for batch in given])
        else:
            self._rows = _rows_of(self._rules, openings_of(*given))

    @staticmethod
    def deal(
        numbers: ArrayLike, rules: Rules | None = None, *, numbering: str = "microsoft"
    ) -> "Batch":
        """The opening positions of numbered deals."""
        deals, rules = np.atleast_1d(numbers), given_rules(rules)
        if deals.ndim != 1 or (deals.size and deals.dtype.kind not in "iu"):
            raise PiocheError(f"Deals are a list of whole numbers from 1 to {LAST_DEAL}.")
        if deals.size and not 1 <= deals.min() <= deals.max() <= LAST_DEAL:
            raise PiocheError(f"Deal numbers in a batch run from 1 to {LAST_DEAL}.")
        if numbering != "microsoft":
            shuffled_deck(1, numbering)  # It refuses an unknown numbering.
        return _batch(rules, _rows_of(rules, numbered_openings(rules, deals, numbering)))

    @property
    def rules(self) -> Rules:
        return self._rules

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Board: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> "Batch": ...
    def __getitem__(self, index: Any) -> "Board | Batch":
        """A number gives a `Board`; a slice, a mask or an array of numbers gives a batch."""
        if not isinstance(index, Integral):
            if (rows := self._rows[index]).ndim != 1:
                raise IndexError("A batch has one dimension.")
            return _batch(self._rules, np.ascontiguousarray(rows))
        columns, cells, foundations = (array[0].tolist() for array in self[[int(index)]].arrays())
        return Board(
            tuple(tuple(card for card in column if card != NO_CARD) for column in columns),
            tuple(None if card == NO_CARD else card for card in cells),
            foundations,
            self._rules,
        )

    def __iter__(self) -> Iterator[Board]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} positions, {self._rules!r}>"

    @property
    def is_won(self) -> NDArray[np.bool_]:
        return self._homes == DECK

    @property
    def cards_home(self) -> NDArray[np.int64]:
        return np.bitwise_count(self._homes).astype(np.int64) - absent_cards(self._rules)

    def legal_mask(self) -> NDArray[np.bool_]:
        """By position, which of the 260 actions are legal."""
        mask = zeros(bool, len(self), ACTIONS)
        _fill_mask(self._legal, mask)
        return mask

    def random_actions(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """A legal action for each position, all equally likely, or -1 where there is none."""
        actions = empty(int, len(self))
        _pick_actions(self._legal, array_of(float, rng.random(len(self))), actions)
        return actions

    def step(self, actions: ArrayLike, *, automatic: bool = False) -> "Batch":
        """The positions after an action each; -1 leaves one as it is.

        With `automatic`, each action is followed by the moves home that can lose no win.
        """
        chosen = np.asarray(actions)
        if chosen.shape != (len(self),) or (chosen.size and chosen.dtype.kind not in "iu"):
            raise PiocheError(
                f"A batch of {len(self)} takes {len(self)} whole numbers as actions, "
                f"not {chosen.dtype} of shape {chosen.shape}."
            )
        after, layout = _batch(self._rules, self._rows.copy()), _shared_layout(self._rules)
        chosen = array_of(int, chosen)
        row = _play_actions(layout, after._placed, self._legal, chosen, bool(automatic))
        if row < len(self):
            raise IllegalMoveError(f"Action {chosen[row]} is not legal in position {row}.")
        return after

    def moves(self, row: int) -> dict[int, Move]:
        """One position's legal actions, each with its move on the plain board."""
        board, found = self[row], dict[int, Move]()
        legal = self[[row]].legal_mask()[0]
        for move in board.legal_moves():
            if legal[action := action_of(board, move)]:
                found.setdefault(action, move)
        return found

    def arrays(self) -> Arrays:
        """The `columns`, `cells` and `foundations` of every position. -1 is no card."""
        count, rules = len(self), self._rules
        columns, cells = zeros(Int8, count, rules.columns, CARDS), zeros(Int8, count, rules.cells)
        columns[:] = cells[:] = NO_CARD
        arrays = Arrays(columns, cells, zeros(Int8, count, SUITS))
        _fill_arrays(_shared_layout(self._rules), self._placed, arrays)
        return arrays

    def encode(self) -> NDArray[np.int8]:
        """By position and card: what it lies on, the cards above it, and the cards beneath it.

        A card lies on a card, or on 52 at home, 53 in a cell, 54 at the base of a column.
        """
        encoded = zeros(Int8, len(self), CARDS, FACTS)
        _encode(_shared_layout(self._rules), self._placed, encoded)
        return encoded

    def canonical_keys(self) -> NDArray[np.void]:
        """52 bytes each, equal just if positions differ only in the order of columns and cells."""
        return np.ascontiguousarray(self.encode()[:, :, UNDER]).view(f"V{CARDS}")[:, 0]

    def lower_bounds(self) -> NDArray[np.int64]:
        """The deadlock bound: no solution of a position has fewer moves."""
        check_covered(self._rules)
        layout, deadlocks = new_layout(self._rules), new(Deadlocks)
        bounds = empty(int, len(self))
        for first in range(0, len(self), _BOUNDS_BETWEEN_RETURNS):
            rows = slice(first, first + _BOUNDS_BETWEEN_RETURNS)
            _fill_bounds(layout, self._placed[rows], deadlocks, bounds[rows])
        return bounds

    @property
    def _placed(self) -> Array[Placed]:
        return cast("Array[Placed]", self._rows.view(Placed.dtype))

    @property
    def _homes(self) -> Array[CardSet]:
        return column(column(self._placed, Placed.position), StoredPosition.home)

    @functools.cached_property
    def _legal(self) -> Array2[CardSet]:
        legal = zeros(int, len(self), TARGETS)
        _list_legal(_shared_layout(self._rules), self._placed, legal, new_step_buffer())
        return legal


def _rows_of(rules: Rules, openings: Array[Opening]) -> NDArray[np.void]:
    placed = zeros(Placed, len(openings))
    _place(new_layout(rules), openings, placed, zeros(int, IN_CELL + 1))
    return placed.view(_OPAQUE)


def _batch(rules: Rules, rows: NDArray[np.void]) -> Batch:
    batch = object.__new__(Batch)
    batch._rules, batch._rows = rules, rows
    return batch


def action_of(board: Board, move: Move) -> int:
    head, there = move.cards[0], board.cards_at(move.target)
    if move.target.kind != "column":
        target = HOME if move.target == FOUNDATION else CELL
    elif not there:
        target = EMPTY_COLUMN
    else:
        is_first = board.rules.by_suit or swap_near(1 << head.suit) == 1 << there[-1].suit
        target = FIRST_PARENT if is_first else SECOND_PARENT
    return TARGETS * head + target


@kernel
def _place(layout: Layout, openings: Array[Opening], rows: Array[Placed], ends: Array[int]) -> None:
    for row in range(len(rows)):
        place_opening(layout, openings[row], rows[row], ends)


@inlined
def _step_of(layout: Layout, action: int) -> Step:
    card, target = action // TARGETS + layout.absent, action % TARGETS
    if target < FIRST_PARENT:
        return step_of(card, TO_HOME + target)
    first, second = first_parents(layout, 1 << card), second_parents(layout, 1 << card)
    return step_of(card, lowest_bit(first if target == FIRST_PARENT else second))


@kernel
def _list_legal(layout: Layout, rows: _Rows, legal: Array2[CardSet], steps: Steps) -> None:
    for row in range(len(rows)):
        for index in range(list_steps(layout, load(rows[row].position), layout.series, steps)):
            card, onto = step_card(widen(steps[index])), step_target(widen(steps[index]))
            parent = SECOND_PARENT - ((first_parents(layout, 1 << card) >> onto) & 1)
            target = parent if onto < CARDS else onto - TO_HOME
            legal[row, unsigned(target)] |= 1 << (card - layout.absent)


@kernel
def _fill_mask(legal: _Legal, mask: Array2[bool]) -> None:
    for row in range(len(legal)):
        for target in range(TARGETS):
            for card in members(legal[row, target]):
                mask[row, unsigned(widen(card) * TARGETS + target)] = True


@kernel
def _pick_actions(legal: _Legal, draws: Array[float], actions: Array[int]) -> None:
    """Turn each draw from [0, 1) into a legal action."""
    for row in range(len(legal)):
        count = 0
        for target in range(TARGETS):
            count += popcount(legal[row, target])
        skip, actions[row] = int(draws[row] * count), WAIT
        for target in range(TARGETS):
            cards = legal[row, target]
            if skip < popcount(cards):
                for _ in range(skip):
                    cards &= cards - 1
                actions[row] = lowest_bit(cards) * TARGETS + target
                break
            skip -= popcount(cards)


@kernel
def _play_actions(
    layout: Layout, rows: Array[Placed], legal: _Legal, actions: ReadOnly[Array[int]], settle: bool
) -> int:
    """Play in place. Returns the first row whose action is illegal, or the number of rows."""
    for row in range(len(rows)):
        placed, action = rows[row], actions[row]
        if action == WAIT:
            continue
        card, target = action // TARGETS, action % TARGETS
        if not (0 <= card < CARDS and (legal[row, target] >> card) & 1):
            return row
        take_step(layout, placed, _step_of(layout, action))
        while settle:
            ready = automatic(layout, load(placed.position))
            if not ready:
                break
            take_step(layout, placed, step_of(lowest_bit(ready), TO_HOME))
    return len(rows)


@inlined
def _height(placed: Placed, card: int) -> int:
    height = 0
    while card < CARDS:
        card, height = widen(placed.under[unsigned(card)]), height + 1
    return height


@kernel
def _encode(layout: Layout, rows: _Rows, out: Array3[Int8]) -> None:
    """Fill zeroed `out` with the FACTS of each card. Those that the deck lacks count as home."""
    for row in range(len(rows)):
        placed = rows[row]
        for card in range(CARDS):
            packed = card + layout.absent
            below = widen(placed.under[unsigned(packed)]) if packed < CARDS else TO_HOME
            out[row, card, UNDER] = below - layout.absent * (below < CARDS)
        for end in members(placed.position.exposed):
            card, height = widen(end), _height(placed, widen(end))
            for above in range(height):
                out[row, unsigned(card - layout.absent), ABOVE] = above
                out[row, unsigned(card - layout.absent), BENEATH] = height - 1 - above
                card = widen(placed.under[unsigned(card)])


@kernel
def _fill_arrays(layout: Layout, rows: _Rows, arrays: Arrays) -> None:
    for row in range(len(rows)):
        placed = rows[row]
        for end in members(placed.position.exposed):
            card = widen(end)
            for level in range(_height(placed, card) - 1, -1, -1):
                arrays.columns[row, placed.place[end], level] = card - layout.absent
                card = widen(placed.under[unsigned(card)])
        for held in members(placed.position.cells):
            arrays.cells[row, widen(placed.place[held]) - FIRST_CELL] = widen(held) - layout.absent
        write_foundations(layout, placed.position.home, arrays.foundations[row])


@kernel
def _fill_bounds(layout: Layout, rows: _Rows, deadlocks: Deadlocks, out: Array[int]) -> None:
    """Each position in turn is made the layout's deal."""
    for row in range(len(rows)):
        position = load(rows[row].position)
        for card in range(CARDS):
            layout.dealt_on[card] = (1 << widen(rows[row].under[card])) & DECK
        in_play = popcount(DECK & ~position.home)
        out[row] = in_play + least_moves_aside_afresh(layout, position, deadlocks)
