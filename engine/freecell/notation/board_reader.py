"""The second step of reading a board: from its lines to one whole position, or a refusal.

The lines must hold one deck. Their cards are then tried as columns and as rows, and the layout
that fits the rules is taken. A fresh deal is known by its shape; any other position that the text
leaves in doubt is refused, or draws a notice of what was assumed.
"""

import functools
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, groupby, pairwise, takewhile, zip_longest
from typing import NamedTuple

from pioche.engine.arguments import check_choice
from pioche.engine.errors import Message, PiocheError, Setting, error_at
from pioche.engine.freecell.base_board import BaseBoard, foundations_text, has_dealt_shape
from pioche.engine.freecell.notation import BOARD_LIMIT, LAYOUTS
from pioche.engine.freecell.notation.board_lines import (
    Line,
    Slot,
    header_readings,
    read_lines,
    uncommented,
)
from pioche.engine.freecell.rules import (
    ALL_CARDS,
    MAX_CELLS,
    MAX_COLUMNS,
    MIN_COLUMNS,
    SUITS,
    Card,
    Given,
    Rules,
    card_of,
    chosen_rules,
    dealt_cells,
    deck_size,
    fits,
    names,
    stated_rules,
)
from pioche.engine.text import MOST_NAMED, check_size, clean, first_few, line_numbers, quoted

_CARD_WIDTH = 3  # A card left out of an aligned row widens the gap by at least this much.

Columns = list[list[Card]]


class _TwoLayoutsError(PiocheError):
    """A text that is a position both as columns and as rows."""


class _Found(NamedTuple):
    board: BaseBoard
    notices: list[str]

    @property
    def is_fresh(self) -> bool:
        return has_dealt_shape(self.board.columns, self.board.rules)


def parse_board(text: str, given: Given, layout: str | None, name: str) -> BaseBoard:
    """The board in a text. What had to be inferred is logged as a warning."""
    if layout is not None:
        check_choice("layout", layout, LAYOUTS)
    check_size(text, BOARD_LIMIT, name)
    if not (text := clean(text)).strip():
        raise PiocheError(Message("board_is_empty", name=name))
    rules = given if isinstance(given, Rules) else chosen_rules(given, stated_rules(text))
    readings = header_readings(uncommented(text, name), rules.cells)
    found, errors = [], []  # Of each way to join a bare header to the line below it.
    for texts in readings:
        try:
            found.append(_read(read_lines(texts, name), rules, layout, name))
        except PiocheError as error:
            errors.append(error)
    if fresh := [each for each in found if each.is_fresh]:
        found = fresh
    elif unclear := [error for error in errors if isinstance(error, _TwoLayoutsError)]:
        raise unclear[0]
    elif not found:  # The reading that came nearest has the least to complain of.
        raise min(errors, key=lambda error: len(str(error)))
    if found[0].board != found[-1].board:
        line, _ = min(set(readings[-1]) - set(readings[0]))
        raise error_at(name, line, Message("header_or_column"))
    for notice in found[0].notices:
        logging.getLogger("pioche").warning(notice)
    return found[0].board


def _read(lines: Sequence[Line], rules: Rules, layout: str | None, name: str) -> _Found:
    if not any(line.cards for line in lines):
        raise PiocheError(Message("no_cards_found", name=name))
    _check_ranks(lines, rules, name)
    homes = _foundations(lines, rules)
    _check_deck(lines, homes, rules, name)
    try:
        found = _lay_out(lines, homes, rules, layout, name)
    except PiocheError:  # One of the lines may be the cells of a fresh deal.
        with suppress(PiocheError):
            fresh = _lay_out(_with_dealt_cells(lines, rules), homes, rules, layout, name)
            if fresh.is_fresh:
                return fresh
        _check_labels(lines, rules, name)
        raise
    if not found.is_fresh:
        _check_labels(lines, rules, name)
    if any(homes) and not any(line.kind == "foundations" for line in lines):
        _check_prose(lines, homes, name)
        notice = Message("taken_as_home", name=name, homes=foundations_text(found.board))
        found.notices.append(notice)
    return found


def _lay_out(
    lines: Sequence[Line], homes: tuple[int, ...], rules: Rules, layout: str | None, name: str
) -> _Found:
    cells, notices = _cells(lines, rules, name), list[str]()
    columns: Columns = []
    if any(line.cards for line in lines if line.kind == "cards"):
        chosen = _choose_arrangement(lines, rules, layout, name)
        if not has_dealt_shape(columns := chosen.columns, rules):
            _check_unlabelled(lines, chosen, rules, name)
            if chosen.layout == "rows" and not layout:
                notices.append(Message("taken_as_rows", name=name, layout=Setting("layout")))
        if len(columns) < rules.columns:
            counts = {"found": len(columns), "columns": rules.columns}
            notices.append(
                Message("taken_as_empty", name=name, option=Setting("columns"), **counts)
            )
    columns += [[]] * (rules.columns - len(columns))
    return _Found(BaseBoard(tuple(map(tuple, columns)), cells, homes, rules), notices)


def _with_dealt_cells(lines: Sequence[Line], rules: Rules) -> list[Line]:
    """The lines, with the last or the first taken for the cells. patsolve does not label them."""
    filled = [line for line in lines if line.cards and line.kind != "foundations"]
    for line in filled[-1:] + filled[:1]:
        if line.is_unmarked and not line.word and len(line.cards) == len(dealt_cells(rules)):
            cards = dict(zip(dealt_cells(rules), line.cards, strict=True))
            slots = [Slot(cards.get(cell), 0, 0) for cell in range(rules.cells)]
            return [
                replace(line, kind="cells", slots=slots) if each is line else each for each in lines
            ]
    return list(lines)


def _check_labels(lines: Sequence[Line], rules: Rules, name: str) -> None:
    """Refuse a label that may mean something else than a column, unless every line has it."""
    filled = [line for line in lines if line.kind == "cards"]
    room = 0 if any(line.kind == "cells" for line in lines) else rules.cells
    stems = [(line.word or line.heading).lower().rstrip("0123456789 #") for line in filled]
    if len(set(stems)) <= 1 or stems == list("abcdefghij"[: len(stems)]):
        return
    for line in filled:
        if label := line.word or line.heading * (len(line.cards) <= room):
            raise error_at(name, line.number, Message("unknown_label", label=quoted(label)))


def _check_prose(lines: Sequence[Line], foundations: Sequence[int], name: str) -> None:
    """Refuse to take a card as home if a line that was skipped as prose names it."""
    for line in lines:
        for card in line.mentions:
            if card.rank < foundations[card.suit]:
                raise error_at(name, line.number, Message("card_in_prose", card=card))


def _check_ranks(lines: Sequence[Line], rules: Rules, name: str) -> None:
    """Refuse a card that a short deck lacks, and a whole deck that is shorter than the game's."""
    cards = _cards(lines)
    highest = max(cards)
    ranks = Setting("ranks", highest.rank + 1)
    if highest.rank >= rules.ranks:
        line = next(line for line in lines if highest in line.cards)
        fault = Message("cards_too_high", ranks=rules.ranks, cards=highest)
        raise error_at(name, line.number, Message("other_ranks", fault=fault, ranks=ranks))
    if highest.rank + 1 < rules.ranks and sorted(cards) == list(range(SUITS * (highest.rank + 1))):
        fault = Message("short_deck", name=name, card=highest)
        raise PiocheError(Message("other_ranks", fault=fault, ranks=ranks))


def _foundations(lines: Sequence[Line], rules: Rules) -> tuple[int, ...]:
    """The heights that the text states or, if it states none, those below the cards in play."""
    if stated := [line for line in lines if line.kind == "foundations"]:
        home = {card.suit: card.rank + 1 for card in sorted(_cards(stated))}
        return tuple(home.get(suit, 0) for suit in range(SUITS))
    lowest = {card.suit: card.rank for card in sorted(_cards(lines), reverse=True)}
    return tuple(lowest.get(suit, rules.ranks) for suit in range(SUITS))


def _cards(lines: Iterable[Line]) -> list[Card]:
    return [card for line in lines for card in line.cards]


def _cells(lines: Sequence[Line], rules: Rules, name: str) -> tuple[Card | None, ...]:
    for line in lines:
        if line.kind == "cell count" and line.label != rules.cells:
            advice = _other_game("cells", line.label)
            fault = Message("other_cells", found=line.label, cells=rules.cells, advice=advice)
            raise error_at(name, line.number, fault)
    headers = [line for line in lines if line.kind == "cells"]
    cells = [slot.card for line in headers for slot in line.slots]
    while cells and cells[-1] is None:
        cells.pop()
    if len(cells) > rules.cells:
        advice = _other_game("cells", len(cells)) if len(cells) <= MAX_CELLS else "."
        code = "other_cells" if None in cells else "cards_for_cells"
        fault = Message(code, found=len(cells), count=len(cells), cells=rules.cells, advice=advice)
        raise error_at(name, headers[0].number, fault)
    return (*cells, *[None] * (rules.cells - len(cells)))


def _check_deck(lines: Sequence[Line], homes: Sequence[int], rules: Rules, name: str) -> None:
    """Refuse a text that is not one whole deck, naming every card at fault and its line."""
    seen: dict[Card, list[Line]] = defaultdict(list)
    for line in lines:
        for card in line.cards if line.kind != "foundations" else []:
            seen[card].append(line)
    deck = ALL_CARDS[: deck_size(rules)]
    repeated = [card for card in seen if len(seen[card]) > 1]
    also_home = [card for card in deck if card in seen and card.rank < homes[card.suit]]
    missing = [card for card in deck if card not in seen and card.rank >= homes[card.suit]]

    at = seen[repeated[0]][1].number if repeated else None
    faults = [_repetition(card, seen[card], at) for card in repeated[:MOST_NAMED]]
    if where := [line for card in also_home for line in seen[card]]:
        in_cells = all(line.kind == "cells" for line in where)
        code = "home_and_in_cell" if in_cells else "home_and_in_column"
        cards, count = first_few(also_home), len(also_home)
        faults.append(Message(code, cards=cards, count=count, lines=_numbers(where)))
    if missing:
        faults.append(Message("cards_missing", cards=first_few(missing), count=len(missing)))
    if not faults:
        return
    joined = functools.reduce(lambda a, b: Message("and_also", first=a, second=b), faults)
    skipped = [line for line in lines if line.kind == "prose" and missing]
    code = "deck_faults_and_prose" if skipped else "deck_faults"
    fault = Message(code, faults=joined, lines=_numbers(skipped))
    error = PiocheError(Message("at_line" if at else "in_text", name=name, line=at, fault=fault))
    at_fault = [line for card in repeated + also_home for line in seen[card]]
    at_fault += [line for line in skipped if set(line.mentions) & set(missing)]
    error.lines = tuple(sorted({line.number for line in at_fault}))
    raise error


def _repetition(card: Card, lines: Sequence[Line], at: int | None) -> Message:
    code = "card_twice" if len(lines) == 2 else "card_many_times"
    fault = Message(code, card=card, times=len(lines))
    elsewhere = [line for line in lines if line.number != at]
    return Message("also_on_lines", fault=fault, lines=_numbers(elsewhere)) if elsewhere else fault


def _numbers(lines: Iterable[Line]) -> str:
    return line_numbers(sorted({line.number for line in lines}))


# The lines of cards as columns, or as rows across the columns.


class _Arrangement(NamedTuple):
    """The columns that one layout gives, or why the lines cannot be in that layout."""

    layout: str
    columns: Columns
    fault: tuple[int, Card] | None = None  # As rows: a line, and its card with none above it.
    has_gaps: bool = False  # As rows: whether a card has an empty place to its left.
    # A line that leaves the columns in doubt: a blank one among columns, or a short row.
    doubtful: int = 0


def _choose_arrangement(
    lines: Sequence[Line], rules: Rules, layout: str | None, name: str
) -> _Arrangement:
    """The one arrangement that fits the rules. It may lack empty columns that nothing marks."""
    filled = [line for line in lines if line.kind == "cards"]
    shown = next((line.layout for line in lines if line.layout), None)
    # Two lines at either end may be the cells and the foundations, which are spaced otherwise.
    middles = filled, filled[1:], filled[2:], filled[:-1], filled[:-2]
    is_spread = any(map(_skips_in_line, middles))
    if not (layout or shown) and (is_spread or any(map(_skips_a_place, filled))):
        shown = "rows"
    if shown == "columns" and len(filled) != rules.columns and all(line.cards for line in filled):
        # Marks and blank lines do not make a position of what is plainly a fresh deal in rows.
        shown = "rows" if not layout and _whole_deals(filled, rules, "rows") else shown
    layouts = [layout] if layout else [shown] if shown else LAYOUTS
    cards = [card for line in filled for card in line.cards]
    is_list = not shown and _is_list(lines, rules)
    readers = {"columns": _as_columns, "rows": _as_rows}
    ways = [
        _from_list(cards, rules, each) if is_list else readers[each](lines, rules.columns)
        for each in layouts
    ]
    possible = [way for way in ways if not way.fault]
    dealt = [way for way in possible if _is_fresh(way, rules)]
    # Empty columns may go unmarked, but a game has none until some card has left the columns.
    fewest = rules.columns if dealt or len(cards) == deck_size(rules) else 1
    fitting = [each for each in dealt or possible if fewest <= len(each.columns) <= rules.columns]
    if not fitting and not is_list:
        fitting = _whole_deals(filled, rules, layout)
    if not fitting:
        if not dealt:
            _check_unlabelled(lines, ways[0], rules, name)
        raise _misfit(dealt or possible or ways, rules, name)
    if len(fitting) > 1 and fitting[-1].has_gaps:
        return fitting[-1]
    # More lines than columns need not be rows: the board may be another game's.
    is_wider = len(ways) > 1 and rules.columns < len(filled) <= MAX_COLUMNS
    if is_wider and not (dealt or fitting[0].has_gaps):
        fault, rows = _other_columns(len(filled), rules, name), Setting("layout", "rows")
        raise PiocheError(Message("perhaps_rows", fault=fault, layout=rows))
    if fitting[0].columns != fitting[-1].columns:
        choices = {each: Setting("layout", each) for each in LAYOUTS}
        raise _TwoLayoutsError(Message("two_layouts", name=name, **choices))
    if fitting[0].doubtful and fitting[0].layout == "columns":
        raise error_at(name, fitting[0].doubtful, Message("stray_blank_line"))
    if fitting[0].doubtful and not dealt:
        raise error_at(name, fitting[0].doubtful, Message("short_row"))
    return fitting[0]


def _is_list(lines: Sequence[Line], rules: Rules) -> bool:
    """Whether a whole deal stands on one line, or a card to a line."""
    counts = [len(line.cards) for line in lines if line.kind == "cards"]
    is_whole = sum(counts) == deck_size(rules) - len(dealt_cells(rules))
    is_column = len(_as_columns(lines, rules.columns).columns) == rules.columns
    return is_whole and len(counts) in (1, sum(counts)) and not is_column


def _whole_deals(filled: Sequence[Line], rules: Rules, layout: str | None) -> list[_Arrangement]:
    """The layouts in which the lines are a fresh deal, with spaces and blank lines ignored."""
    lines = [line.cards for line in filled]
    across = [[card for card in cards if card] for cards in zip_longest(*lines)]
    is_stepped = all(len(upper) >= len(lower) for upper, lower in pairwise(lines))
    ways = [_Arrangement("columns", lines), _Arrangement("rows", across)] if is_stepped else []
    fresh = [each for each in ways if _is_fresh(each, rules) and layout in (None, each.layout)]
    return [way for way in fresh if len(way.columns) == rules.columns]


def _is_fresh(way: _Arrangement, rules: Rules) -> bool:
    is_playable = MIN_COLUMNS <= len(way.columns) <= MAX_COLUMNS
    return is_playable and has_dealt_shape(way.columns, rules)


def _misfit(ways: Sequence[_Arrangement], rules: Rules, name: str) -> PiocheError:
    """The error for lines that fit the rules in neither layout."""
    if ways[0].fault:
        line, card = ways[0].fault
        return error_at(name, line, Message("no_card_above", card=card, layout=Setting("layout")))
    count = min((len(each.columns) for each in ways), key=lambda n: abs(n - rules.columns))
    return PiocheError(_other_columns(count, rules, name))


def _other_columns(count: int, rules: Rules, name: str) -> Message:
    advice = _other_game("columns", count) if MIN_COLUMNS <= count <= MAX_COLUMNS else "."
    return Message("other_columns", name=name, found=count, columns=rules.columns, advice=advice)


def _other_game(option: str, count: int | None) -> str:
    return Message("give_or_other_game", option=Setting(option, count), game=Setting("game"))


def _from_list(cards: list[Card], rules: Rules, layout: str) -> _Arrangement:
    """Cut a whole deal into columns, when nothing marks where a column or a row ends."""
    dealt = [cards[first :: rules.columns] for first in range(rules.columns)]
    if layout == "rows":
        return _Arrangement(layout, dealt)
    following = iter(cards)
    return _Arrangement(layout, [[next(following) for _ in column] for column in dealt])


def _as_columns(lines: Sequence[Line], count: int) -> _Arrangement:
    """Each line as a column, in a game of `count` columns."""
    filled = [line for line in lines if line.kind == "cards"]
    labels = [line.label for line in filled if line.label is not None]
    if len(set(labels)) == len(filled):
        first = min(1, *labels)
        by_label = {line.label: line.cards for line in filled}
        return _Arrangement("columns", [by_label.get(n, []) for n in range(first, max(labels) + 1)])

    # A blank line is an empty column only where that makes up the number of columns.
    start, end = lines.index(filled[0]), lines.index(filled[-1]) + 1
    within = [line.cards for line in lines[start:end] if line.kind in ("cards", "blank")]
    is_marked = all(line.layout for line in filled)
    is_double_spaced = not any(a.kind == b.kind == "cards" for a, b in pairwise(lines))
    if len(within) > count and is_double_spaced:
        within = _single_spaced(within)
    if len(filled) >= count or len(within) > count:
        blank = next((line.number for line in lines[start:end] if line.kind == "blank"), 0)
        is_clear = is_marked or len(filled) >= count
        return _Arrangement(
            "columns", [line.cards for line in filled], doubtful=blank * (not is_clear)
        )
    if is_marked:  # An empty column at either end would have had its mark too.
        return _Arrangement("columns", within)
    before, after = _blanks(lines[:start][::-1]), _blanks(lines[end:])
    for leading, trailing in (before, after), (before, []), ([], after):
        if len(leading + within + trailing) == count:
            return _Arrangement("columns", leading + within + trailing)
    return _Arrangement("columns", within)


def _single_spaced(lines: Columns) -> Columns:
    """Lines that were typed with a blank one after each, without those blanks."""
    kept: Columns = []
    for is_filled, group in groupby(lines, key=bool):
        run = list(group)
        kept += run if is_filled else run[: len(run) // 2]
    return kept


def _blanks(lines: Sequence[Line]) -> Columns:
    return [[] for _ in takewhile(lambda line: line.kind == "blank", lines)]


def _as_rows(lines: Sequence[Line], count: int) -> _Arrangement:
    """Each line as a row across the columns, the buried cards first."""
    rows = [line for line in lines if line.kind == "cards" and line.cards]
    grid = _grid(rows, count)
    columns: Columns = [[] for _ in range(max(map(len, grid)))]
    for depth, (row, places) in enumerate(zip(rows, grid, strict=True)):
        for column, card in zip(columns, places, strict=False):
            if card is not None and len(column) < depth:
                return _Arrangement("rows", columns, (row.number, card))
            column += [card] if card is not None else []
    # A spreadsheet may have empty fields on either side of the board.
    while len(columns) > count and not columns[-1]:
        columns.pop()
    while len(columns) > count and not columns[0]:
        del columns[0]
    heights = dropwhile(lambda height: not height, map(len, columns))  # A margin shows nothing.
    is_ragged = any(left < right for left, right in pairwise(heights))
    is_marked = bool(rows[0].delimiter) or len({len(row.slots) for row in rows}) == 1
    has_gaps = is_ragged and (is_marked or _in_step(rows))
    # Unless the text shows or pads its gaps, the cards of a short row may have slid left.
    is_padded = rows[0].delimiter == "\t" or (
        not rows[0].delimiter and _in_step(rows, _CARD_WIDTH + 1)
    )
    is_placed = is_padded or any(None in places for places in grid)
    short = (row.number for row in rows if len(row.slots) < len(rows[0].slots) and not is_placed)
    return _Arrangement("rows", columns, has_gaps=has_gaps, doubtful=next(short, 0))


def _grid(rows: Sequence[Line], count: int) -> list[list[Card | None]]:
    """Each row's places from the left, found by its marks or else by its alignment."""
    listed = [[slot.card for slot in row.slots] for row in rows]
    telling = [row for row in rows if len(row.cards) > 1] or rows[:1]
    if all(row.delimiter for row in telling):
        return listed
    gaps = [right.start - left.end for row in rows for left, right in pairwise(row.slots)]
    indents = [row.slots[0].start for row in rows]
    top = rows[0].slots
    even = all(max(widths) - min(widths) < _CARD_WIDTH for widths in (gaps or [0], indents))
    pitch = _pitch(top)
    if not pitch:
        return listed
    places = [0]
    for left, right in pairwise(top):
        places.append(places[-1] + (1 if even else round((_middle(right) - _middle(left)) / pitch)))
    is_labelled = rows[0].label is not None or rows[0].word
    indent = 0 if is_labelled else int(_middle(top[0]) // pitch)
    margin: list[Card | None] = [None] * min(indent, max(0, count - places[-1] - 1))
    return [margin + row for row in (listed if even else _aligned(rows, places))]


def _pitch(top: Sequence[Slot]) -> float:
    """The width of a column. Tens are wider than other cards, so only one edge lines up."""
    exact = max(
        math.gcd(*(slot.start - top[0].start for slot in top)),
        math.gcd(*(slot.end - top[0].end for slot in top)),
    )
    nearest = min((_middle(right) - _middle(left) for left, right in pairwise(top)), default=0)
    return exact if abs(exact - nearest) < 1 else nearest


def _aligned(rows: Sequence[Line], places: Sequence[int]) -> list[list[Card | None]]:
    """Each card goes below the nearest card of the top row."""
    anchors = list(zip(map(_middle, rows[0].slots), places, strict=True))
    grid = []
    for row in rows:
        cards: list[Card | None] = []
        for slot in row.slots:
            _, place = min((abs(middle - _middle(slot)), place) for middle, place in anchors)
            cards += [None] * (place - len(cards)) + [slot.card]
        grid.append(cards)
    return grid


def _middle(slot: Slot) -> float:
    return (slot.start + slot.end) / 2


def _skips_a_place(line: Line) -> bool:
    """Whether an empty place lies between two cards, as it never does within a column."""
    from_first_card = dropwhile(lambda slot: slot.card is None, line.slots)
    return any(left.card is None and right.card for left, right in pairwise(from_first_card))


def _skips_in_line(lines: Sequence[Line]) -> bool:
    """Whether the lines are aligned, and spaces leave room for a card between two others."""
    steps = [b.end - a.end for line in lines for a, b in pairwise(line.slots) if b.end > a.end]
    return _in_step(lines) and bool(steps) and max(steps) >= min(steps) + _CARD_WIDTH


def _in_step(lines: Sequence[Line], least: int = _CARD_WIDTH) -> bool:
    """Whether all cards start, or all end, at even intervals."""
    edges = [(slot.start, slot.end) for line in lines for slot in line.slots]
    sides = zip(*edges, strict=True)
    return any(math.gcd(*(edge - side[0] for edge in side)) >= least for side in sides)


# Cells and foundations typed as a screen shows them, with no label, above or below the columns.


def _check_unlabelled(lines: Sequence[Line], way: _Arrangement, rules: Rules, name: str) -> None:
    """Refuse end lines that could be the cells or the foundations, if anything suggests it."""
    filled = [line for line in lines if line.kind == "cards"]
    homes, kinds = _foundations(lines, rules), {line.kind for line in lines}
    shows_empty_cells = any(line.is_four_gaps for line in lines)
    likeliest_first = sorted(
        (filled[0], filled[-1]),
        key=lambda line: (-_home_cards_shown(line.cards, homes), len(line.cards)),
    )
    for ends in likeliest_first[:1], likeliest_first[1:], filled[:2], filled[-2:]:
        rest, cards = [line for line in filled if line not in ends], _cards(ends)
        if not (cards and _cards(rest) and all(line.is_unmarked for line in ends)):
            continue
        at_home = 0 if "foundations" in kinds else _home_cards_shown(cards, homes)
        if len(cards) - at_home > (0 if "cells" in kinds else rules.cells):
            continue
        is_top_row = way.layout == "rows" and ends[0] is filled[0]
        lacks_columns = len(way.columns) < rules.columns and (is_top_row or way.layout == "columns")
        if (
            lacks_columns
            or (at_home and (is_top_row or shows_empty_cells))
            or _has_stray_lines(lines, way)
            or any(_stands_out(line, rest, way.layout) for line in ends)
            or (not _could_be_played(way, rules) and _fits_alone(rest, rules))
        ):
            tops = [card_of(height - 1, suit) for suit, height in enumerate(homes) if height]
            header = f"Foundations: {names(tops) or '-'}" if "cells" in kinds else "Cells: -"
            first = next(line for line in ends if line.cards)
            raise error_at(name, first.number, Message("unlabelled_line", header=header))


def _home_cards_shown(cards: Sequence[Card], homes: Sequence[int]) -> int:
    """How many cards at one end could be the foundations, which show each suit's lowest card."""
    started = {suit for suit, height in enumerate(homes) if height}
    runs = (
        {card.suit for card in takewhile(lambda card: card.rank == homes[card.suit], from_an_end)}
        for from_an_end in (cards, cards[::-1])
    )
    return max((len(suits) for suits in runs if suits >= started), default=0)


def _has_stray_lines(lines: Sequence[Line], way: _Arrangement) -> bool:
    """Whether a line parts the cards, other than as an empty column or as double spacing."""
    places = [place for place, line in enumerate(lines) if line.kind == "cards"]
    steps = {below - above for above, below in pairwise(places)}
    if way.layout == "rows":
        return len(steps) > 1
    return 1 in steps and places[-1] - places[0] >= len(way.columns)


def _stands_out(line: Line, others: Sequence[Line], layout: str) -> bool:
    """Whether a line differs from all the others in its marks, its gaps or its spacing."""
    if not any(other.is_unmarked for other in others):
        return True
    others = [other for other in others if other.cards]
    widths = {len(other.slots) for other in others}
    others_have_gaps = any(len(other.cards) < len(other.slots) for other in others)
    has_gaps = 0 < len(line.cards) < len(line.slots)
    if len(widths) == 1 and others_have_gaps:  # They are padded to one width.
        is_odd = bool(line.cards) and len(line.slots) not in widths
    else:  # A row needs gaps only before a card, and a column needs none.
        is_padded = widths == {len(line.slots)}
        is_needless = has_gaps and (layout == "columns" or not (is_padded or line.slots[-1].card))
        is_odd = is_needless and not others_have_gaps
    is_aligned = layout == "rows" and not (has_gaps or line.delimiter) and _in_step(others)
    return is_odd or (is_aligned and not _in_step([line, *others]))


def _could_be_played(way: _Arrangement, rules: Rules) -> bool:
    """Whether the columns are the game's, and each card beyond those dealt fits on its parent."""
    dealt = deck_size(rules) - len(dealt_cells(rules))
    return _is_within(way, rules) and all(
        fits(card, parent, rules)
        for first, column in enumerate(way.columns)
        for parent, card in pairwise(column[len(range(first, dealt, rules.columns)) - 1 :])
    )


def _fits_alone(lines: Sequence[Line], rules: Rules) -> bool:
    """Whether the lines make a board. Short rows may have slid, so their order proves nothing."""
    as_columns, as_rows = _as_columns(lines, rules.columns), _as_rows(lines, rules.columns)
    return _could_be_played(as_columns, rules) or _is_within(as_rows, rules)


def _is_within(way: _Arrangement, rules: Rules) -> bool:
    return not way.fault and len(way.columns) <= rules.columns
