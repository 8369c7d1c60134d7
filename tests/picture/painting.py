"""A FreeCell program that the networks never saw: where it lays its cards, and how they look."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pioche import freecell
from pioche.engine.freecell.rules import card_of
from pioche.solvers.freecell.picture.sightings import Sighting

MID_GAME = freecell.Board.parse(
    """Foundations: H-3 C-A D-0 S-5
    Freecells: - KD - 9C
    : 7D TD TH 4C JD
    : AD 7S QC 5H QS TS KS
    : 5C QD 9S 2C 4D
    :
    : 8D 7H 6D 3D 6H
    : 5D 2D 8S JS
    : 6C 8C 4H KH QH JC 8H
    : 3C 9H 7C TC 9D 6S JH KC"""
)
WIDTH, PITCH, ROW = 100, 112, 160
# For each layout: the middle of cell or foundation `n`, in pitches, and its row. Columns are row 1.
LAYOUTS = {
    "usual": (lambda n: (n - 0.3, 0), lambda n: (n + 4.3, 0)),
    "mirrored": (lambda n: (n + 4, 0), lambda n: (n, 0)),
    "cells in the middle": (lambda n: (n + 3, 0), lambda n: ((0, 1, 8, 9)[n], 0)),
    "cells below": (lambda n: (n, 5), lambda n: (n + 2, 0)),
    "foundations beside": (lambda n: (n, 0), lambda n: (8.5, n)),
}


def laid(board, layout="usual", step=42):
    """Each card in sight, with its middle and its top."""
    cell_at, home_at = LAYOUTS[layout]
    aside = [(card, *cell_at(n)) for n, card in enumerate(board.cells) if card]
    tops = [(suit, height - 1) for suit, height in enumerate(board.foundations) if height]
    aside += [(card_of(rank, suit), *home_at(suit)) for suit, rank in tops]
    cards = [(card, (x + 1) * PITCH, 40 + row * ROW) for card, x, row in aside]
    for x, column in enumerate(board.columns):
        cards += [(card, (x + 1) * PITCH, 40 + ROW + step * y) for y, card in enumerate(column)]
    return cards


def sighting(card, x, y, also=None, odds=9.0):
    """What a good network sees. It cannot tell the card from `also`."""
    costs = np.full(52, 9.0)
    costs[[card, card if also is None else also]] = 0 if also is None else 0.7
    return Sighting(x, y, WIDTH, odds, costs)


def painted(board, layout="usual", blank=()):
    """The cards in `blank` show no suit."""
    image = Image.new("RGB", ((len(board.columns) + 2) * PITCH, 1000), "#3a5f8a")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(32)
    pen.text((10, 2), "Game 617   Moves 23   4:05", "white", font)
    for card, middle, top in laid(board, layout):
        left, ink = middle - WIDTH // 2, "#c01020" if card.is_red else "#101010"
        pen.rounded_rectangle((left, top, left + WIDTH, top + 140), 8, "#fffff4", "#444", 2)
        pen.text((left + 7, top + 2), str(card)[0].replace("T", "10"), ink, font, stroke_width=1)
        if str(card) not in blank:
            _suit(pen, card.suit, left + 78, top + 22, 13, ink)
            _suit(pen, card.suit, middle, top + 90, 32, ink)
    return image


def _suit(pen, suit, x, y, size, ink):
    discs = [
        [(0, -0.52), (-0.52, 0.22), (0.52, 0.22)],
        [],
        [(-0.45, -0.5), (0.45, -0.5)],
        [(-0.45, 0.25), (0.45, 0.25)],
    ]
    stem = [(0, -0.3), (0.3, 1), (-0.3, 1)]
    polygons = [
        [stem],
        [[(0, -1), (0.75, 0), (0, 1), (-0.75, 0)]],
        [[(-0.85, -0.25), (0, -0.5), (0.85, -0.25), (0, 1)]],
        [stem, [(-0.83, 0), (0, 0.3), (0.83, 0), (0.62, -0.35), (0, -1), (-0.62, -0.35)]],
    ]
    for across, down in discs[suit]:
        pen.circle((x + across * size, y + down * size), 0.46 * size, ink)
    for corners in polygons[suit]:
        pen.polygon([(x + across * size, y + down * size) for across, down in corners], ink)
