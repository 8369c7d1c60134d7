"""The table: the top card of each pile, where a card may go, and pictures in text and SVG."""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from pioche.engine.djardin.rules import (
    MAX_VALUE,
    STANDARD,
    Place,
    Placement,
    Rules,
    as_place,
    checked_rules,
    coordinates,
    sums,
    whole_number,
)
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
from pioche.engine.svg import CARD_FACE, INK, RED, empty_place, label, picture, piece

Tops = Mapping[Place, int]
Places = Collection[Place]
DIRECTIONS = ((0, -1), (-1, 0), (0, 1), (1, 0))


class Table(Mapping[Place, int]):
    """An immutable mapping from (row, column) to the top card there.

    Cards are laid on it by its `rules`. A `size` other than the standard one overrides theirs.
    """

    __slots__ = ("_rules", "_tops")

    def __init__(
        self, tops: Tops, *, size: int = STANDARD.table_size, rules: Rules = STANDARD
    ) -> None:
        self._rules = checked_rules(rules)
        if size != STANDARD.table_size:
            self._rules = replace(rules, table_size=size)
        self._tops = {
            as_place(at): whole_number("dj_a_card", card, 0, MAX_VALUE) for at, card in tops.items()
        }
        for at in self._tops:
            if not self._holds(at):
                raise PiocheError(self._off_the_table(at))

    @property
    def size(self) -> int:
        """The number of rows, and of columns."""
        return self._rules.table_size

    @property
    def rules(self) -> Rules:
        return self._rules

    def __getitem__(self, at: Place) -> int:
        return self._tops[at]

    def __iter__(self) -> Iterator[Place]:
        return iter(self._tops)

    def __len__(self) -> int:
        return len(self._tops)

    def __hash__(self) -> int:
        return hash(frozenset(self._tops.items()))

    def __repr__(self) -> str:
        if self._rules.house_rules():
            return f"Table({self._tops}, rules={self._rules})"
        size = "" if self.size == STANDARD.table_size else f", size={self.size}"
        return f"Table({self._tops}{size})"

    def __str__(self) -> str:
        return table_text(self)

    def _repr_svg_(self) -> str:
        return table_svg(self)

    def placements(self, hand: Iterable[int]) -> list[Placement]:
        """Every way to lay one of these cards now, in the order of (card, row, column)."""
        cards, rules = set(hand), self._rules
        found = set()
        for (row, column), far in self._tops.items():
            for down, right in DIRECTIONS:
                near = self._tops.get((row + down, column + right))
                at = (row + 2 * down, column + 2 * right)
                if near is not None and self._holds(at) and not self._is_closed(at):
                    given = cards.intersection(sums(far, near, rules.operations))
                    found |= {Placement(card, at) for card in given}
        return sorted(found)

    def sum_for(self, placement: Placement) -> str:
        """The sum that allows a placement, such as "4 × 10". IllegalMoveError if none does."""
        first, second = self.operands(placement)
        return sums(self[first], self[second], self._rules.operations)[placement[0]]

    def operands(self, placement: Placement) -> tuple[Place, Place]:
        """The two piles whose sum allows a placement."""
        card, (row, column) = placement
        if not self._holds((row, column)):
            raise IllegalMoveError(self._off_the_table((row, column)))
        if self._is_closed((row, column)):
            raise IllegalMoveError(Message("dj_no_cover", card=card, at=str((row, column))))
        pairs = []
        for down, right in DIRECTIONS:
            near, far = (row + down, column + right), (row + 2 * down, column + 2 * right)
            if near in self._tops and far in self._tops:
                a, b = self._tops[min(near, far)], self._tops[max(near, far)]
                if card in sums(a, b, self._rules.operations):
                    return min(near, far), max(near, far)
                pairs.append((a, b))
        at = str((row, column))
        if not pairs:
            raise IllegalMoveError(Message("dj_no_line", card=card, at=at))
        named = (Message("and", most=a, last=b) for a, b in pairs)
        either = functools.reduce(lambda a, b: Message("dj_or", first=a, second=b), named)
        raise IllegalMoveError(Message("dj_no_sum", card=card, at=at, pairs=either))

    def lay(self, placement: Placement) -> "Table":
        """The table after a placement, which must follow from a sum."""
        self.operands(placement)
        return self.showing([placement])

    def cover(self, placement: Placement) -> "Table":
        """The table after a card is put on an existing pile, with no arithmetic."""
        if placement.at not in self._tops:
            raise IllegalMoveError(Message("dj_no_pile", at=str(placement.at)))
        return self.showing([placement])

    def showing(self, placements: Iterable[Placement]) -> "Table":
        """The table after placements that are known to be legal."""
        table = object.__new__(Table)  # Skips checking every pile again.
        table._rules, table._tops = self._rules, self._tops | {at: card for card, at in placements}
        return table

    def _is_closed(self, at: Place) -> bool:
        return self._rules.no_cover and at in self._tops

    def _holds(self, at: Place) -> bool:
        span = coordinates(self._rules.table_size)
        return at[0] in span and at[1] in span

    def _off_the_table(self, at: Place) -> str:
        span = coordinates(self._rules.table_size)
        return Message("dj_off_the_table", at=str(at), first=span[0], last=span[-1])


_SIDE, _PITCH, _MARGIN = 54, 58, 28
_INKS = ((10, INK), (21, "#1460a8"), (49, "#7a3aa6"))  # Up to each value; red above.
_CARD, _MARKED, _FAINT, _PLAIN = "\x1b[30;47m", "\x1b[30;43m", "\x1b[2m", "\x1b[0m"


def table_text(table: Tops, *, marked: Places = (), colour: bool = False) -> str:
    """The top cards with the free places around them. Without colour, a marked card has a star."""
    rows, columns = _spans(table, ring=1)
    width = max(len(str(number)) for number in (10, *table.values(), *columns))

    def styled(text: str, style: str) -> str:
        return f"{style}{text}{_PLAIN}" if colour else text

    def entry(at: tuple[int, int]) -> str:
        if at not in table:
            return styled(f" {'.':>{width}} ", _FAINT)
        star = "*" if at in marked and not colour else " "
        return styled(f" {table[at]:>{width}}{star}", _MARKED if at in marked else _CARD)

    lines = [styled(" " * 6 + " ".join(f" {column:>{width}} " for column in columns), _FAINT)]
    for row in rows:
        entries = " ".join(entry((row, column)) for column in columns)
        lines.append(f"{styled(f'{row:>3} |', _FAINT)} {entries}")
    return "\n".join(line.rstrip() for line in lines)


def table_svg(table: Tops, *, marked: Places = ()) -> str:
    """A picture that stands alone."""
    return grid_svg(table, piles_svg(table, table, marked))


def grid_svg(extent: Tops, content: str) -> str:
    """A picture of the numbered places that `extent` spans, with `content` on them."""
    rows, columns = _spans(extent)
    parts = []
    for down, row in enumerate(rows):
        parts.append(label(_MARGIN / 2, _offset(down) + _SIDE / 2 + 5, row))
        parts += [empty_place(_offset(n), _offset(down), _SIDE, _SIDE) for n in range(len(columns))]
    parts += [
        label(_offset(n) + _SIDE / 2, _MARGIN - 8, column) for n, column in enumerate(columns)
    ]
    return picture(_offset(len(columns)) + 8, _offset(len(rows)) + 8, "".join(parts) + content)


def piles_svg(table: Tops, extent: Tops, marked: Places = (), used: Places = ()) -> str:
    """The top cards, on the grid of `extent`. The `used` ones, which gave a sum, are tinted."""
    rows, columns = _spans(extent)
    parts = []
    for (row, column), card in table.items():
        face = tile_face(card)
        if (row, column) in used:
            face += f'<rect width="{_SIDE}" height="{_SIDE}" rx="6" fill="#2b9be8" opacity=".3"/>'
        x, y = _offset(column - columns[0]), _offset(row - rows[0])
        key = f"{card} at {row},{column}"
        parts.append(piece(key, x, y, face, (_SIDE, _SIDE), (row, column) in marked))
    return "".join(parts)


def tile_face(card: int) -> str:
    """A card, coloured by its size so that the rare ones stand out."""
    ink = next((ink for most, ink in _INKS if card <= most), RED)
    size = 28 if card < 100 else 17
    return (
        f'<rect width="{_SIDE}" height="{_SIDE}" {CARD_FACE}/>'
        f'<rect x="3" y="3" width="{_SIDE - 6}" height="{_SIDE - 6}" rx="4" fill="none" '
        f'stroke="{ink}" stroke-opacity=".3"/>'
        f'<text x="{_SIDE // 2}" y="{_SIDE / 2 + size * 0.36:.0f}" font-size="{size}" '
        f'font-weight="700" text-anchor="middle" fill="{ink}">{card}</text>'
    )


def tile_faces(cards: Iterable[int]) -> str:
    """Definitions of `#pioche-tile40` and the like."""
    faces = (f'<g id="pioche-tile{card}">{tile_face(card)}</g>' for card in sorted(set(cards)))
    return f"<defs>{''.join(faces)}</defs>"


def _spans(table: Tops, ring: int = 0) -> tuple[range, range]:
    rows, columns = zip(*(table or [(0, 0)]), strict=True)
    return (
        range(min(rows) - ring, max(rows) + ring + 1),
        range(min(columns) - ring, max(columns) + ring + 1),
    )


def _offset(index: int) -> int:
    return _MARGIN + index * _PITCH
