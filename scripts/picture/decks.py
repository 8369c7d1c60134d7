"""Debian's card sets, each as one sheet: 13 ranks across, and clubs to spades down."""

import io
import subprocess
from pathlib import Path

from PIL import Image

WIDTH = 120  # Of a card on a sheet.
_TRAINING = {
    "gnome": "ancient_french anglo anglo_bitmap anglo_modern anglo_modern_4_color anglo_poker "
    "atlasnye bellot berlin dondorf gnomangelo lattmann neoclassical neoclassical_4_color orell "
    "ornamental paris rheinland simplistic slavic_costumes tango_nuevo tarocco",
    "kde": "dondorf gm-paris jolly-royal konqi-modern nicu-ornamental nicu-white oxygen oxygen-air "
    "oxygen-white standard",
    "pysol": "2000 aisleriot dondorf gdkcard-bonded greywyvern hard-a-port jacoby kabale kenney "
    "me-uk mini momoko naylor neo nicu nicu-small oxymoron oxymoron-small spaced spider standard "
    "standard-small tuxedo xpat2 xpat2-nox-medium z-minimal z-minimal-fourcolor",
}
TRAINING_DECKS = [f"{maker}/{deck}" for maker, decks in _TRAINING.items() for deck in decks.split()]
# For measuring. Training sees none of these, under any program's name for it.
UNSEEN_DECKS = {
    "gnome": ["guyenne-classic", "plastic", "tango", "tigullio"],
    "kde": ["ancient-egyptians", "penguins", "tigullio-international", "xskat-french"],
    "pysol": ["cardmage", "gpl", "sylly", "warwick", "xskat-french-large"],
}
KDE_RANKS = [*map(str, range(1, 11)), "jack", "queen", "king"]
KDE_SUITS = ["club", "diamond", "heart", "spade"]


def cards_of(name: str, share: Path, cache: Path) -> list[Image.Image]:
    """The cards of "kde/standard", say, by their numbers. Sheets are kept in `cache`."""
    program, deck = name.split("/")
    if not (path := cache / f"{program}-{deck}.png").exists():
        draw = {"gnome": _gnome, "kde": _kde, "pysol": _pysol}[program]
        cache.mkdir(parents=True, exist_ok=True)
        draw(deck, share).save(path, compress_level=1)
    sheet = Image.open(path).convert("RGBA")
    width, height = sheet.width // 13, sheet.height // 4
    corners = [(rank * width, suit * height) for rank in range(13) for suit in range(4)]
    cards = [sheet.crop((x, y, x + width, y + height)) for x, y in corners]
    opaque = cards[4].getchannel("A").point(lambda alpha: alpha > 200).getbbox()
    return [card.crop(opaque) for card in cards]


def _gnome(deck: str, share: Path) -> Image.Image:
    command = ["rsvg-convert", f"--width={13 * WIDTH}", f"{share}/aisleriot/cards/{deck}.svgz"]
    drawn = Image.open(io.BytesIO(subprocess.check_output(command)))
    sheet = drawn.resize((drawn.width, round(drawn.height / 5) * 5))
    return sheet.crop((0, 0, sheet.width, sheet.height // 5 * 4))  # The fifth row has the back.


def _kde(deck: str, share: Path) -> Image.Image:
    from PIL import ImageQt
    from PySide6 import QtCore, QtGui, QtSvg

    _ = QtGui.QGuiApplication.instance() or QtGui.QGuiApplication(["", "-platform", "offscreen"])
    svg = QtSvg.QSvgRenderer(str(next((share / f"carddecks/svg-{deck}").glob("*.svgz"))))
    back = svg.boundsOnElement("back")
    height = round(WIDTH * back.height() / back.width())
    sheet = QtGui.QImage(13 * WIDTH, 4 * height, QtGui.QImage.Format.Format_ARGB32)
    sheet.fill(0)
    with QtGui.QPainter(sheet) as painter:
        for y, suit in enumerate(KDE_SUITS):
            for x, rank in enumerate(KDE_RANKS):
                box = QtCore.QRectF(x * WIDTH, y * height, WIDTH, height)
                svg.render(painter, f"{rank}_{suit}", box)
    return ImageQt.fromqimage(sheet)


def _pysol(deck: str, share: Path) -> Image.Image:
    folder = share / f"games/pysolfc/cardset-{deck}"
    width, height = Image.open(next(folder.glob("01c.*"))).size
    sheet = Image.new("RGBA", (13 * width, 4 * height))
    for y, suit in enumerate("cdhs"):
        for x in range(13):
            card = Image.open(next(folder.glob(f"{x + 1:02}{suit}.*")))
            sheet.paste(card.convert("RGBA"), (x * width, y * height))
    return sheet
