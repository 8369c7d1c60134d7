"""Pictures of a board: text for a terminal, and SVG."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import zip_longest

from pioche.engine.freecell.base_board import BaseBoard
from pioche.engine.freecell.rules import ALL_CARDS, RANK_LETTERS, SUITS, Card, card_of
from pioche.engine.svg import CARD_FACE, INK, RED, empty_place, label, picture, piece

# The faces of the cards, in SVG: one set for notebooks, replay pages and the web app.

WIDTH, HEIGHT = 60, 84
ENGLISH_RANKS = tuple(letter.replace("T", "10") for letter in RANK_LETTERS)

# Clubs, diamonds, hearts and spades, each in a square of side 20 around the origin.
_STEM = "M1 2Q1 8 4 10H-4Q-1 8-1 2Z"
_SUIT_PATHS = (
    "".join(f"M{x} {y}a4.7 4.7 0 1 1-.01 0Z" for x, y in ((0, -10), (-5, -3), (5, -3)))
    + "M0-3 3 3H-3Z"
    + _STEM,
    "M0-10Q3-4.5 8 0Q3 4.5 0 10Q-3 4.5-8 0Q-3-4.5 0-10Z",
    "M0 10C-3 5-9.5 1-9.5-4.5C-9.5-10.5-1.5-11 0-4.5C1.5-11 9.5-10.5 9.5-4.5C9.5 1 3 5 0 10Z",
    "M0-10C3-5.5 9-2.5 9 2C9 7 2 7.5 0 2.5C-2 7.5-9 7-9 2C-9-2.5-3-5.5 0-10Z" + _STEM,
)

# From the two to the ten: how many pips stand in each side column, and the heights of the
# middle ones, from 0 at the top to 1 at the bottom.
_PIPS = (
    (0, (0.1, 0.9)),
    (0, (0, 0.5, 1)),
    (2, ()),
    (2, (0.5,)),
    (3, ()),
    (3, (0.25,)),
    (3, (0.25, 0.75)),
    (4, (0.5,)),
    (4, (1 / 6, 5 / 6)),
)

_GILT = 'fill="#e9b230"'
_HEAD = (
    '<ellipse cx="30" cy="51" rx="7.5" ry="8.5" fill="#f8d9b8"/>'
    f'<path d="M27 50.5h.01M33 50.5h.01" stroke="{INK}" stroke-width="1.7" '
    'stroke-linecap="round"/>'
)
_ROBE = (
    '<path d="M10 79C10 66 19 62 30 61 41 62 50 66 50 79Z"/>'
    f'<path d="M19 63.5 24 79H21L16 65ZM41 63.5 36 79H39L44 65Z" {_GILT}/>'
)
_SMILE = '<path d="M28 55.3Q30 56.8 32 55.3" fill="none" stroke="#b4443c" stroke-width="1"/>'
_COURT = (
    # The jack: a page's haircut, and a cap with a feather.
    f'<path d="M21 45H39Q42 54 39 58H21Q18 54 21 45Z" fill="#8a5a2b"/>{_ROBE}{_HEAD}{_SMILE}'
    f'<path d="M33 41Q37 30 48 31 45 40 33 41Z" {_GILT}/>'
    '<path d="M19 46Q17 37 29 37 41 37 40 46Z"/>'
    f'<path d="M20 44.5H40V47H20Z" {_GILT}/>',
    # The queen: long hair, and a coronet with pearls.
    f'<path d="M22 43H38Q43 54 43 65H17Q17 54 22 43Z" fill="#c9772e"/>{_ROBE}{_HEAD}{_SMILE}'
    f'<path d="M22.5 45 20 37 26 40.5 30 34 34 40.5 40 37 37.5 45Z" {_GILT}/>'
    '<circle cx="20" cy="36" r="1.6"/><circle cx="30" cy="33" r="1.8"/>'
    '<circle cx="40" cy="36" r="1.6"/>',
    # The king: a beard, and a tall crown.
    f'<path d="M21 45H39Q42 52 40 58H20Q18 52 21 45Z" fill="#aab0b8"/>{_ROBE}{_HEAD}'
    '<path d="M22.5 52Q26 55 30 53.5 34 55 37.5 52 38 62 30 66 22 62 22.5 52Z" '
    f'fill="#c9cdd3"/>{_SMILE}'
    f'<path d="M21 46 18 33 24.5 38.5 30 30.5 35.5 38.5 42 33 39 46Z" {_GILT}/>'
    '<path d="M20.6 43.5H39.4L39 46H21Z"/><circle cx="30" cy="39" r="1.7"/>',
)


def card_faces(ranks: Sequence[str] = ENGLISH_RANKS) -> str:
    """Definitions of `#pioche-7H` and the like. `ranks` are the indices, from ace to king."""
    suits = "".join(f'<path id="pioche-suit{n}" d="{path}"/>' for n, path in enumerate(_SUIT_PATHS))
    court = "".join(f'<g id="pioche-court{n}">{figure}</g>' for n, figure in enumerate(_COURT))
    faces = "".join(_face(card, ranks[card.rank]) for card in ALL_CARDS)
    return f"<defs>{suits}{court}{faces}</defs>"


def pip(suit: int, x: float, y: float, scale: float) -> str:
    return f'<use href="#pioche-suit{suit}" transform="translate({x:g} {y:.1f}) scale({scale})"/>'


def _face(card: Card, index: str) -> str:
    # Two digits are narrowed to one width, whatever the font.
    narrowed = ' textLength="25" lengthAdjust="spacingAndGlyphs"' * (len(index) > 1)
    return (
        f'<g id="pioche-{card}" fill="{RED if card.is_red else INK}">'
        f'<rect width="{WIDTH}" height="{HEIGHT}" {CARD_FACE}/>'
        f'<text x="5" y="20" font-size="21" font-weight="700"{narrowed}>{index}</text>'
        f"{pip(card.suit, 47, 12.5, 0.82)}{_body(card)}</g>"
    )


def _body(card: Card) -> str:
    if card.rank == 0:
        return pip(card.suit, 30, 52, 1.9)
    if card.rank > len(_PIPS):
        return (
            '<rect x="6" y="28" width="48" height="51" rx="3" fill="#f5ecd2"/>'
            f'<use href="#pioche-court{card.rank - len(_PIPS) - 1}"/>'
            f'<g fill="#fff">{pip(card.suit, 30, 72.5, 0.42)}</g>'
        )
    side, middle = _PIPS[card.rank - 1]
    places = [(x, row / (side - 1)) for x in (16, 44) for row in range(side)]
    places += [(30, height) for height in middle]
    scale = 0.56 if side == 4 else 0.68
    return "".join(pip(card.suit, x, 36 + 36 * height, scale) for x, height in places)


_PITCH, _MARGIN = 66, 10
_FAN = 27  # How much of a covered card shows.
_TOP, _TABLEAU = 26, 140


def painted(text: str, colour: bool) -> str:
    """Text for a terminal. In colour, red cards are red; black ones keep the terminal's own."""
    return re.sub(rf"\b[{RANK_LETTERS}][DH]\b", "\x1b[31m\\g<0>\x1b[0m", text) if colour else text


def board_text(board: BaseBoard) -> str:
    """The board as it lies on the table. `Board.parse` reads it back."""

    def row(cards: Iterable[Card | None], gap: str) -> str:
        return "  ".join(str(card or gap) for card in cards).rstrip()

    homes = [card_of(n - 1, suit) if n else None for suit, n in enumerate(board.foundations)]
    lines = [f"Foundations: {row(homes, '--')}"]
    if board.cells:
        lines.append(f"Cells:       {row(board.cells, '--')}")
    lines += ["", "  ".join(f"{number + 1:>2}" for number in range(len(board.columns)))]
    for depth, cards in enumerate(zip_longest(*board.columns)):
        lines.append(row(cards, "  " if depth else "--"))
    return "\n".join(lines)


def board_svg(board: BaseBoard) -> str:
    """A picture that stands alone."""
    width, height = table_size([board])
    return picture(width, height, card_faces() + places_svg(board) + cards_svg(board))


def table_size(boards: Sequence[BaseBoard]) -> tuple[int, int]:
    """A width and a height that hold each of these boards of one game."""
    longest = max(len(column) for board in boards for column in board.columns)
    return _width(boards[0]), _TABLEAU + max(longest - 1, 0) * _FAN + HEIGHT + _MARGIN


def places_svg(board: BaseBoard) -> str:
    """The empty places, numbered as in moves."""
    parts = []
    for count, x_of, y in (
        (len(board.cells), _cell_x, _TOP),
        (len(board.columns), _column_x, _TABLEAU),
    ):
        for index in range(count):
            x = x_of(board, index)
            parts += [empty_place(x, y, WIDTH, HEIGHT), label(x + WIDTH / 2, y - 7, index + 1)]
    for suit in range(SUITS):
        x = _foundation_x(board, suit)
        parts.append(empty_place(x, _TOP, WIDTH, HEIGHT))
        parts.append(f'<g fill="#fff" opacity=".25">{pip(suit, x + 30, _TOP + 42, 1.5)}</g>')
    return "".join(parts)


def cards_svg(board: BaseBoard, marked: Collection[Card] = ()) -> str:
    """The cards in sight, with a frame round the marked ones."""
    return "".join(
        piece(str(card), x, y, f'<use href="#pioche-{card}"/>', (WIDTH, HEIGHT), card in marked)
        for card, x, y in sorted(_positions(board), key=lambda position: position[0] in marked)
    )


def _positions(board: BaseBoard) -> Iterator[tuple[Card, int, int]]:
    for index, card in enumerate(board.cells):
        if card:
            yield card, _cell_x(board, index), _TOP
    for suit, height in enumerate(board.foundations):
        # The card below the top one shows while the top one is on its way.
        for rank in range(max(height - 2, 0), height):
            yield card_of(rank, suit), _foundation_x(board, suit), _TOP
    for index, column in enumerate(board.columns):
        for depth, card in enumerate(column):
            yield card, _column_x(board, index), _TABLEAU + depth * _FAN


def _width(board: BaseBoard) -> int:
    return max(len(board.columns), len(board.cells) + SUITS) * _PITCH + 3 * _MARGIN


def _cell_x(board: BaseBoard, index: int) -> int:
    return _MARGIN + index * _PITCH


def _foundation_x(board: BaseBoard, suit: int) -> int:
    return _width(board) - _MARGIN - WIDTH - (SUITS - 1 - suit) * _PITCH


def _column_x(board: BaseBoard, index: int) -> int:
    span = (len(board.columns) - 1) * _PITCH + WIDTH
    return (_width(board) - span) // 2 + index * _PITCH
