"""Checks a proof that a FreeCell position cannot be won: `python checker.py PROOF`.

This file stands alone: it needs only Python, and uses numba for speed if that is installed. It
trusts nothing of the search that made the proof. Pioche's docs/search.md argues the lemmas.

A proof is a list of *entries*. An entry stands for the real positions that it allows: it says
where each card is, except that a card may be "on either parent". The proof holds if

1. an entry allows the start, once its safe cards have gone home;
2. no entry has every card home, or a card on either parent that could not be on both; and
3. for each dig from each entry, an entry allows every position that the dig can lead to.

A winning line can be rewritten as digs, and so would run through entries to a won one.

A card is the number 4 × rank + suit, with the ace as rank 0 and the suits in the order C D H S.
A set of cards is an integer with those bits. *Twins* have one rank and colour. A card's *parents*
are the cards that it may be built on; it lies *as dealt* if it is on another card than those.
Its *first* parent has the suit that `near` gives, and its *second* the suit that `far` gives. In a
game built by suit a card has one parent, which is its first.
"""

import json
import os
import sys
import zlib
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

FORMAT, VERSION = "pioche-proof", 1
MOST_ENTRIES, LONGEST_HEADER, WORTH_COMPILING = 2**28, 4096, 20_000
NAMES = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"]
DECK, ACES, CLUBS = 2**52 - 1, 0b1111, 0x1111111111111
TWOS, THREES, KINGS = ACES << 4, ACES << 8, ACES << 48
HOME, CELL, EMPTY_COLUMN = -1, -2, -3  # Where a move goes, if not onto a card.

NO_FAULT, NO_START, WON, FALSE_CHOICE, ESCAPE = range(5)
FAULTS = (
    "",
    "it does not hold the start",
    "it holds a won position",
    "it gives a card a choice that it cannot have",
    "a move leads out of its positions",
)

# The first line of a proof has just these keys, each with a value of this type or in this range.
HEADER = {
    "format": str,
    "version": int,
    "rules": dict,
    "columns": list,
    "cells": list,
    "tracked": range(DECK + 1),
    "entries": int,
    "crc32": range(2**32),
}
RULES = {
    "cells": range(9),
    "by_suit": bool,
    "kings_only": bool,
    "relaxed": bool,
    "ranks": range(1, 14),
}

Function = TypeVar("Function", bound=Callable[..., object])
COMPILABLE: list[Callable[..., object]] = []


def compilable(function: Function) -> Function:
    """Notes a function for whoever compiles `find_fault`, and leaves it as it is."""
    COMPILABLE.append(function)
    return function


class Numbers(Protocol):
    """A list or an array of integers."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, number: int, /) -> None: ...


class Game(NamedTuple):
    cells: int
    columns: int
    by_suit: bool
    kings_only: bool  # Only a king fills an empty column.
    relaxed: bool  # A series of any length moves as one.
    ranks: int
    tracked: int  # Cards that are never "on either parent". Any set of whole twins is sound.
    dealt_on: Numbers  # By `slot_of` a card: the card under it at the start.


class Entry(NamedTuple):
    """A card in none of the first five sets lies as dealt."""

    home: int
    cells: int
    bases: int  # At the bottom of a column.
    first: int  # On its first parent. A card that is in `second` too is on either.
    second: int
    open: int  # In a column, and not directly under an as-dealt card. Follows from the others.


class Room(NamedTuple):
    """The check allocates nothing itself, so that it can be compiled."""

    rows: Numbers  # The proof: five sets an entry.
    table: Numbers  # A hash table of the entries' places in `rows`.
    shafts: Numbers  # Three sets a shaft.


# ---- Sets of cards


@compilable
def lowest(cards: int) -> int:
    return cards & -cards


@compilable
def count(cards: int) -> int:
    number = 0
    while cards:
        number, cards = number + 1, cards & (cards - 1)
    return number


@compilable
def slot_of(card: int) -> int:
    """An index for a set of one card: the powers of two all differ modulo 53."""
    return card % 53


@compilable
def near(cards: int) -> int:
    """Swaps clubs with diamonds, and hearts with spades."""
    return ((cards & (CLUBS * 0b0101)) << 1) | ((cards >> 1) & (CLUBS * 0b0101))


@compilable
def far(cards: int) -> int:
    """Swaps clubs with hearts, and diamonds with spades."""
    return ((cards & (CLUBS * 0b0011)) << 2) | ((cards >> 2) & (CLUBS * 0b0011))


@compilable
def twins(cards: int) -> int:
    return near(far(cards))


@compilable
def parents(game: Game, first: int, second: int) -> int:
    """The first parents of some cards, and the second parents of others."""
    return ((first if game.by_suit else near(first) | far(second)) << 4) & DECK


@compilable
def children(game: Game, cards: int) -> int:
    return (cards if game.by_suit else near(cards) | far(cards)) >> 4


@compilable
def playable(home: int) -> int:
    return ((home << 4) | ACES) & ~home & DECK


@compilable
def safe(game: Game, home: int) -> int:
    """The cards that lose nothing by going home (lemma 1)."""
    other_colour = near(home) & far(home)
    horne = other_colour << 4
    raymond = (other_colour << 8) & ((twins(home) << 12) | THREES)
    return playable(home) & (DECK if game.by_suit else ACES | TWOS | horne | raymond)


# ---- Entries, and moves on them (lemma 3)


@compilable
def dealt_under(game: Game, entry: Entry, cards: int) -> int:
    """The cards under those of `cards` that lie as dealt."""
    cards &= DECK & ~(entry.home | entry.cells | entry.bases | entry.first | entry.second)
    under = 0
    while cards:
        under, cards = under | game.dealt_on[slot_of(lowest(cards))], cards & (cards - 1)
    return under


@compilable
def entry_of(game: Game, home: int, cells: int, bases: int, first: int, second: int) -> Entry:
    closed = home | cells | dealt_under(game, Entry(home, cells, bases, first, second, 0), DECK)
    return Entry(home, cells, bases, first, second, DECK & ~closed)


@compilable
def maybe_exposed(game: Game, entry: Entry) -> int:
    """Twins that are both built cover both parents, whichever way round they lie."""
    sure = (entry.first ^ entry.second) | twins(entry.first | entry.second)
    return entry.open & ~parents(game, entry.first & sure, entry.second & sure)


@compilable
def surely_exposed(game: Game, entry: Entry) -> int:
    untracked = (entry.first | entry.second) & ~game.tracked
    return entry.open & ~parents(game, entry.first | untracked, entry.second | untracked)


@compilable
def park(game: Game, entry: Entry, parked: int, end: int) -> Entry:
    """Put cards in cells. What is left on either parent is not on one of them, nor on `end`."""
    either = entry.first & entry.second & ~parked
    not_first = either & (near(parked | end) >> 4)
    not_second = either & (far(parked | end) >> 4)
    first = entry.first & ~(parked | not_first | twins(not_first))
    second = entry.second & ~(parked | not_second | twins(not_second))
    now_open = (entry.open | dealt_under(game, entry, parked)) & ~parked
    return Entry(entry.home, entry.cells | parked, entry.bases, first, second, now_open)


@compilable
def move(game: Game, entry: Entry, card: int, to: int) -> Entry:
    home, cells, bases = entry.home, entry.cells & ~card, entry.bases & ~card
    first, second = entry.first & ~card, entry.second & ~card
    now_open = entry.open | dealt_under(game, entry, card) | card
    if to == HOME:
        home, now_open = home | card, now_open & ~card
    elif to == CELL:
        cells, now_open = cells | card, now_open & ~card
    elif to == EMPTY_COLUMN:
        bases |= card
    else:
        if not card & game.tracked:  # It may as well be on the twin of `to`, if that has room.
            to = maybe_exposed(game, Entry(home, cells, bases, first, second, now_open))
        first |= card if to & parents(game, card, 0) else 0
        second |= card if to & parents(game, 0, card) else 0
    return Entry(home, cells, bases, first, second, now_open)


@compilable
def send_home(game: Game, entry: Entry) -> Entry:
    while True:
        ready = safe(game, entry.home) & (entry.cells | surely_exposed(game, entry))
        if not ready:
            return entry
        entry = move(game, entry, lowest(ready), HOME)


@compilable
def empty_cells(game: Game, entry: Entry) -> Entry:
    """While a card in a cell fits on a column, the lowest goes on its lowest parent."""
    while entry.cells:
        exposed = maybe_exposed(game, entry)
        card = lowest(entry.cells & children(game, exposed))
        if not card:
            break
        entry = move(game, entry, card, lowest(parents(game, card, card) & exposed))
    return entry


# ---- The proof's entries


@compilable
def row(rows: Numbers, at: int) -> Entry:
    home, cells, bases = rows[at] & DECK, rows[at + 1] & DECK, rows[at + 2] & DECK
    return Entry(home, cells, bases, rows[at + 3] & DECK, rows[at + 4] & DECK, 0)


@compilable
def places(entry: Entry) -> tuple[int, int, int, int]:
    """All that an entry says, but for which parent each card is on."""
    return entry.home, entry.cells, entry.bases, entry.first | entry.second


@compilable
def first_slot(game: Game, entry: Entry, slots: int) -> int:
    mixed = entry.second & game.tracked
    for cards in places(entry):
        mixed = 5 * mixed + cards  # It stays below 2^63, as compiled code needs.
    return ((mixed % 1_999_999_973 * 2654435761) >> 20) & (slots - 1)


@compilable
def is_allowed(game: Game, room: Room, entry: Entry) -> bool:
    """Whether an entry of the proof allows all that this one does."""
    rows, table = room.rows, room.table
    slot = first_slot(game, entry, len(table))
    while table[slot] >= 0:
        other = row(rows, table[slot])
        more_choices = (entry.first & ~other.first) | (entry.second & ~other.second)
        if places(other) == places(entry) and not more_choices:
            return True
        slot = (slot + 1) & (len(table) - 1)
    return False


# ---- Digs (lemma 2)


@compilable
def list_shafts(game: Game, entry: Entry, shafts: Numbers) -> int:
    """The ways down a column: the cards parked, the last of them, and the card then exposed."""
    stops, free = entry.bases | safe(game, entry.home), game.cells - count(entry.cells)
    at, end = 0, add_shafts(shafts, 0, 0, 0, maybe_exposed(game, entry))
    while at < end:
        parked, card, at = shafts[at], shafts[at + 2], at + 3
        if count(parked) < free and not card & stops:
            under = parents(game, card & entry.first, card & entry.second)
            under |= dealt_under(game, entry, card)
            end = add_shafts(shafts, end, parked | card, card, under & ~parked)
    return end


@compilable
def add_shafts(shafts: Numbers, end: int, parked: int, last: int, cards: int) -> int:
    while cards:
        shafts[end], shafts[end + 1], shafts[end + 2] = parked, last, lowest(cards)
        end, cards = end + 3, cards & (cards - 1)
    return end


@compilable
def escapes(game: Game, room: Room, entry: Entry, dig: tuple[int, int, int, int]) -> bool:
    """A dig is: the cards parked, the card exposed by that, any of which cards moves, and where."""
    parked, end, cards, to = dig
    while cards:
        after = move(game, park(game, entry, parked, end), lowest(cards), to)
        if not is_allowed(game, room, empty_cells(game, send_home(game, after))):
            return True
        cards &= cards - 1
    return False


@compilable
def any_dig_escapes(game: Game, room: Room, entry: Entry) -> bool:
    """Whether a dig from this entry leads to a position that the proof does not allow."""
    next_home, safe_now = playable(entry.home), safe(game, entry.home)
    free, has_empty_column = game.cells - count(entry.cells), count(entry.bases) < game.columns
    fillers = (KINGS if game.kings_only else DECK) & ~entry.bases if has_empty_column else 0
    found = escapes(game, room, entry, (0, 0, entry.cells & next_home, HOME))
    found |= escapes(game, room, entry, (0, 0, entry.cells & fillers, EMPTY_COLUMN))
    shafts, end, reached = room.shafts, list_shafts(game, entry, room.shafts), 0
    for at in range(0, end, 3):
        reached |= shafts[at + 2]
    for at in range(0, end, 3):
        parked, last, card = shafts[at], shafts[at + 1], shafts[at + 2]
        found |= escapes(game, room, entry, (parked, card, card & next_home, HOME))
        if card & safe_now:
            continue
        in_cells = (entry.cells | parked) & ~last
        found |= escapes(game, room, entry, (parked, 0, in_cells & children(game, card), card))
        if count(parked) < free:
            found |= escapes(game, room, entry, (parked, card, card & entry.bases, CELL))
        heads = layer = card  # In a relaxed game, the head of any series that ends here can move.
        while game.relaxed and layer:
            layer = parents(game, layer & entry.first, layer & entry.second) & ~parked
            heads |= layer
        found |= escapes(game, room, entry, (parked, card, heads & fillers, EMPTY_COLUMN))
        targets = parents(game, heads, heads) & reached & ~safe_now
        for other in range(0, end if targets else 0, 3):
            more, target = shafts[other], shafts[other + 2]
            if target & targets and not (parked | card) & (more | target):
                both, after = parked | more, park(game, entry, parked | more, card | target)
                is_real = (after.first | after.second) == ((entry.first | entry.second) & ~both)
                if is_real and count(both) <= free:
                    moving = heads & ~more & children(game, target)
                    found |= escapes(game, room, entry, (both, card, moving, target))
    return found


# ---- The check


@compilable
def find_fault(game: Game, start: Entry, room: Room) -> int:
    """Which of the conditions fails, or NO_FAULT."""
    rows, table = room.rows, room.table
    for at in range(0, len(rows), 5):
        slot = first_slot(game, row(rows, at), len(table))
        while table[slot] >= 0:
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = at
    if not is_allowed(game, room, send_home(game, start)):
        return NO_START
    for at in range(0, len(rows), 5):
        home, cells, bases, first, second, _ = row(rows, at)
        entry = entry_of(game, home, cells, bases, first, second)
        if entry.home == DECK:
            return WON
        either = entry.first & entry.second
        if either & game.tracked or parents(game, either, either) & ~entry.open:
            return FALSE_CHOICE
        if any_dig_escapes(game, room, entry):
            return ESCAPE
    return NO_FAULT


def compiled_finder() -> Callable[..., int]:
    """`find_fault` as machine code, if numba is installed."""
    try:
        from numba import njit
        from numba.extending import register_jitable
    except ImportError:
        return find_fault
    for function in COMPILABLE:  # Counting references to arrays would double the time.
        register_jitable(_nrt=False, forceinline=True)(function)
    return njit(_nrt=False)(find_fault)


def check(header: dict[str, Any], rows: Numbers, finder: Callable[..., int]) -> str:
    """Why this does not prove the header's position lost, or an empty string if it does."""
    game, start = setting(header)
    table = array("i", [-1]) * 2 ** (2 * len(rows) // 5).bit_length()
    shafts = array("q", [0]) * (
        3 * 52 * 2 ** (game.cells + 1)
    )  # A shaft forks once a cell at most.
    return FAULTS[finder(game, start, Room(rows, table, shafts))]


# ---- The file: a line of JSON, then five little-endian 64-bit sets an entry.


def setting(header: dict[str, Any]) -> tuple[Game, Entry]:
    """The rules and the start. A short deck is played as the top ranks, with the rest home."""
    rules, columns, held = header["rules"], header["columns"], header["cells"]
    names = NAMES[: 4 * rules["ranks"]]
    bits = {name: 1 << card for card, name in enumerate(names, start=52 - len(names))}
    for pile in *columns, held:
        if type(pile) is not list or not all(name in names for name in pile):
            raise ValueError("a column, or the cells, is not a list of the deck's cards")
    in_play = [bits[name] for pile in (*columns, held) for name in pile]
    home = DECK & ~sum(in_play)
    if len(set(in_play)) < len(in_play) or (home >> 4) & ~home:
        raise ValueError("a card is there twice, or is missing")
    if not 4 <= len(columns) <= 10 or len(held) > rules["cells"]:
        raise ValueError("no game has these columns and cells")

    tracked = DECK if rules["by_suit"] else header["tracked"] | twins(header["tracked"])
    dealt_on = array("q", [0] * 53)
    game = Game(**rules, columns=len(columns), tracked=tracked, dealt_on=dealt_on)
    bases = first = second = 0
    for column in columns:
        cards = [bits[name] for name in column]
        for under, card in zip([0, *cards], cards, strict=False):
            dealt_on[slot_of(card)] = under
            bases |= 0 if under else card
            first |= card if under & parents(game, card, 0) else 0
            second |= card if under & parents(game, 0, card) else 0
    return game, entry_of(game, home, sum(bits[name] for name in held), bases, first, second)


def described(game: Game) -> str:
    """Every rule that the check depends on."""
    return (
        f"{game.cells} cell{'s' * (game.cells != 1)}, {game.columns} columns, "
        f"{4 * game.ranks} cards, built by {'suit' if game.by_suit else 'alternating colour'}, "
        f"{'only the highest rank' if game.kings_only else 'any card'} fills an empty column, "
        f"a series {'of any length moves' if game.relaxed else 'needs room to move'}"
    )


def check_keys(found: dict[str, Any], expected: dict[str, Any]) -> None:
    """Types are compared exactly, since Python takes true for 1, and "False" for true."""
    if odd := sorted(found.keys() ^ expected.keys()):
        raise ValueError(f"{json.dumps(odd[0])} is {'unknown' if odd[0] in found else 'missing'}")
    for key, kind in expected.items():
        value, is_range = found[key], isinstance(kind, range)
        if not ((type(value) is int and value in kind) if is_range else type(value) is kind):
            raise ValueError(f'"{key}" cannot be {json.dumps(value)[:40]}')


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is there twice")
    return dict(pairs)


def header_of(line: bytes) -> dict[str, Any]:
    try:
        header = json.loads(line.decode(), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        header = None
    if type(header) is not dict or header.get("format") != FORMAT or not line.endswith(b"\n"):
        raise ValueError("it is not a proof, or its first line is damaged")
    if type(header.get("version")) is int and header["version"] != VERSION:
        raise ValueError(f"its format is not {VERSION}, the one that this checker reads")
    try:
        check_keys(header, HEADER)
        check_keys(header["rules"], RULES)
        setting(header)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"its first line is damaged: {error}") from None
    return header


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], "array[int]"]:
    """The header and the rows. Raises ValueError, with the cause, for a file that is not whole."""
    with open(path, "rb") as file:
        header = header_of(line := file.readline(LONGEST_HEADER))
        if not 0 <= (entries := header["entries"]) <= MOST_ENTRIES:
            raise ValueError(f"a proof may have at most {MOST_ENTRIES:,} entries")
        if os.fstat(file.fileno()).st_size != len(line) + 40 * entries:
            raise ValueError(f"it is damaged: its size is not that of {entries:,} entries")
        rows = array("q", [0]) * (5 * entries)
        file.readinto(rows)
    if zlib.crc32(rows) != header["crc32"]:
        raise ValueError("it is damaged: its checksum is wrong")
    if sys.byteorder == "big":
        rows.byteswap()
    return header, rows


def main() -> int:
    if len(sys.argv) != 2:
        print("Usage: python checker.py PROOF", file=sys.stderr)
        return 2
    try:
        header, rows = read(sys.argv[1])
        is_large = header["entries"] > WORTH_COMPILING
        fault = check(header, rows, compiled_finder() if is_large else find_fault)
    except (OSError, ValueError, MemoryError) as error:
        print(f"Cannot read the proof: {str(error) or 'out of memory'}.", file=sys.stderr)
        return 2
    print("Rules:", described(setting(header)[0]))
    print("In cells:", *header["cells"])
    for column in header["columns"]:
        print(":", *column)
    print(f"Not a proof: {fault}." if fault else "Proved: this position cannot be won.")
    return 1 if fault else 0


if __name__ == "__main__":
    sys.exit(main())
