"""Pictures to train on: piles of real and invented cards, on cluttered tables."""

import functools
import io
import math
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from scripts.picture.decks import TRAINING_DECKS, cards_of

Colour = tuple[int, int, int]
SUIT_SIGNS = "♣♦♥♠"
NUMBERS = [str(number) for number in range(2, 11)]
WORDS = "Score: 0|Time 0:12|Moves 47|Game #|FreeCell|Undo|New|Hint|A|K|Menu|Deal 8563|Quit|10:29"
# The pips of each rank: across from -1 to 1, and down from 0 to 1.
_CORNERS: list[tuple[float, float]] = [(x, y) for x in (-1, 1) for y in (0, 1)]
_SIX: list[tuple[float, float]] = [*_CORNERS, (-1, 0.5), (1, 0.5)]
_EIGHT: list[tuple[float, float]] = [(x, y / 3) for x in (-1, 1) for y in range(4)]
PIPS: list[list[tuple[float, float]]] = [
    [(0, 0.5)],
    [(0, 0), (0, 1)],
    [(0, 0), (0, 0.5), (0, 1)],
    _CORNERS,
    [*_CORNERS, (0, 0.5)],
    _SIX,
    [*_SIX, (0, 0.25)],
    [*_SIX, (0, 0.25), (0, 0.75)],
    [*_EIGHT, (0, 0.5)],
    [*_EIGHT, (0, 1 / 6), (0, 5 / 6)],
]


class Art:
    """The fonts, card sets and backgrounds under a folder such as /usr/share."""

    def __init__(self, share: Path, cache: Path) -> None:
        self.decks = [cards_of(name, share, cache) for name in TRAINING_DECKS]
        self.families: dict[Path, list[Path]] = {}
        self.suit_fonts: list[Path] = []
        for path in sorted(share.glob("**/*.[ot]tf")):
            if path.is_symlink() or not {"fonts"} & set(path.parts):
                continue
            names = TTFont(path, lazy=True).getBestCmap() or {}
            if all(ord(sign) in names for sign in SUIT_SIGNS):
                self.suit_fonts.append(path)
            is_latin = [names.get(ord(letter)) for letter in "Q7"] == ["Q", "seven"]
            if is_latin and not any(word in path.name for word in NOT_LETTERS):
                self.families.setdefault(path.parent, []).append(path)
        tiles = sorted(share.glob("games/pysolfc/tiles/**/*.*"))
        self.photos = [Image.open(path).convert("RGB") for path in tiles[::2]]

    def font(self, rng: random.Random) -> Path:
        if rng.random() < 0.3:  # Most programs use a font like one of these.
            family = [path for path in self.families if path.name in COMMON_FAMILIES]
        else:
            family = list(self.families)
        fonts = self.families[rng.choice(family)]
        upright = [path for path in fonts if not any(s in path.name for s in ("Ital", "Obl"))]
        return rng.choice(upright if upright and rng.random() < 0.92 else fonts)


NOT_LETTERS = "Symbol", "D05", "_I.", "_K.", "Math", "Z003", "Hair", "Thin"
COMMON_FAMILIES = "liberation2", "dejavu", "urw-base35", "RobotoTTF", "open-sans"


@functools.cache
def glyph(font: Path, text: str, stroke: int = 0) -> Image.Image:
    """The ink of a text, 64 pixels to the em."""
    mask = Image.new("L", (70 * len(text) + 40, 130))
    face = ImageFont.truetype(font, 64, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(mask).text((20, 90), text, 255, face, "ls", stroke_width=stroke)
    return mask.crop(mask.getbbox())


def sized(image: Image.Image, width: float, height: float) -> Image.Image:
    return image.resize((max(1, round(width)), max(1, round(height))), Image.Resampling.HAMMING)


def any_colour(rng: random.Random, low: int = 0, high: int = 255) -> Colour:
    return rng.randint(low, high), rng.randint(low, high), rng.randint(low, high)


def grey(rng: random.Random, low: int, high: int) -> Colour:
    level = rng.randint(low, high)
    return level, level, level


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


class RealDeck:
    def __init__(self, art: Art, rng: random.Random, width: int) -> None:
        self.cards = rng.choice(art.decks)
        ratio = self.cards[0].height / self.cards[0].width
        self.size = width, round(width * ratio * rng.uniform(0.92, 1.08))
        self.step = log_uniform(rng, 0.18, 0.48) * width
        self.seam = 0

    def draw(self, card: int) -> Image.Image:
        return sized(self.cards[card], *self.size)


class InventedDeck:
    """A card design chosen at random. Lengths are in pixels."""

    def __init__(self, art: Art, rng: random.Random, width: int) -> None:
        self.art, self.rng, self.size = art, rng, (width, round(width * rng.uniform(1.25, 1.6)))
        self.is_dark, self.is_plain = rng.random() < 0.04, rng.random() < 0.07
        self.blank, border = self._blank()
        self.inks = self._inks()
        self.font, self.stroke = art.font(rng), rng.choice([0, 0, 0, 0, 1, 1, 2, 3])
        self.suits = self._suit_shapes()
        ace, ten = rng.choices("A1", [12, 1])[0], rng.choices(["10", "T"], [20, 1])[0]
        courts = rng.choices(["JQK", "VDR", "BDK"], [30, 3, 1])[0]
        self.names = [ace, *NUMBERS[:-1], ten, *courts]
        self.index = max(7, log_uniform(rng, 0.1, 0.44) * width)  # The height of a rank.
        self.stretch = log_uniform(rng, 0.68, 1.25)
        self.squeeze = rng.choice([1, rng.uniform(0.55, 1), rng.uniform(0.55, 0.8)])
        self.left = border + rng.uniform(0.005, 0.07) * width
        self.top = border + rng.uniform(0.01, 0.09) * width
        # So much of a card's top is left out on another card, so that no line parts them.
        self.seam = int(self.top) if self.is_plain else 0
        is_small = self.index < 0.22 * width
        self.places = rng.choices(
            ["under", "after", "before", "opposite", "under opposite", "twice", "middle", "none"],
            [12, 2, 1, 2, 3, 2, 0.5, 0.5] if is_small else [2, 4, 1.5, 7, 3, 1.5, 0.3, 0],
        )[0]
        self.sign = min(self.index * rng.uniform(0.6, 1.15), 0.4 * width)  # The height of a suit.
        self.far_sign = min(self.index * rng.uniform(0.65, 1.5), 0.42 * width)
        self.gap, self.drop = rng.uniform(0.01, 0.06) * width, rng.uniform(-0.1, 1)
        self.body = rng.choices(["pips", "suit", "rank", "art", "none"], [1, 3, 0.5, 0.5, 0.4])[0]
        if self.places == "none" or rng.random() < (0.7 if is_small else 0.15):
            self.body = "pips"
        if self.is_plain and self.places != "none" and rng.random() < 0.5:
            self.body = "none"
        self.pip, self.spread = rng.uniform(0.17, 0.3) * width, rng.uniform(0.15, 0.24) * width
        self.body_top = self.top + self.index * rng.uniform(0 if is_small else 0.9, 1.4)
        self.big = rng.uniform(0.4, 0.85) * width
        self.has_courts, self.is_turned = rng.random() < 0.75, rng.random() < 0.65
        self.has_frame, self.pictures = rng.random() < 0.5, rng.choice(art.decks)
        self.shown = functools.cache(self._shown)
        least = max(0.16 * width, self.top + 0.55 * self.index)
        usual = self.top + self.index * rng.uniform(0.95, 1.4)
        steps = [rng.uniform(least, max(least, usual)), usual, rng.uniform(0.2, 0.8) * width]
        self.step = max(least, rng.choices(steps, [3, 4, 3])[0])

    def _blank(self) -> tuple[Image.Image, float]:
        rng, (width, height) = self.rng, self.size
        cream = 255, rng.randint(240, 255), rng.randint(200, 245)
        papers = [(255, 255, 255), cream, grey(rng, 215, 255), any_colour(rng, 205)]
        paper = any_colour(rng, 0, 70) if self.is_dark else rng.choices(papers, [6, 2, 2, 1])[0]
        line = rng.choices([0, rng.uniform(0.006, 0.02), rng.uniform(0.02, 0.07)], [1, 8, 1])[0]
        edge = rng.choice([(0, 0, 0), grey(rng, 0, 150), grey(rng, 120, 225), any_colour(rng)])
        blank = Image.new("RGBA", (2 * width, 2 * height))
        pen, radius = ImageDraw.Draw(blank), rng.uniform(0, 0.26) * width * (not self.is_plain)
        box = np.array([0, 0, 2 * width - 1, 2 * height - 1])
        pen.rounded_rectangle(box.tolist(), radius, paper, edge, math.ceil(2 * line * width))
        if rng.random() < 0.08:
            line += rng.uniform(0.02, 0.04)
            inner = box + np.array([2, 2, -2, -2]) * line * width
            pen.rounded_rectangle(inner.tolist(), radius / 2, None, edge, 2)
        blank = blank.reduce(2)
        if rng.random() < 0.2:
            depth = rng.uniform(0.05, 0.25)
            shade = Image.linear_gradient("L").rotate(rng.choice([0, 90, 180])).resize(self.size)
            shade = shade.point(lambda level: 255 - level * depth).convert("RGBA")
            blank = ImageChops.multiply(blank, shade)
        return blank, line * width

    def _inks(self) -> list[Colour]:
        rng = self.rng
        red = rng.randint(150, 255), rng.randint(0, 60), rng.randint(0, 60)
        black = rng.choice([(0, 0, 0), any_colour(rng, 0, 60)])
        if self.is_dark:
            red, black = (255, rng.randint(50, 130), rng.randint(50, 130)), any_colour(rng, 190)
        elif self.is_plain and rng.random() < 0.4:
            red = grey(rng, 70, 150)
        if rng.random() < 0.06:
            blue, orange = (10, rng.randint(0, 120), 220), (245, rng.randint(110, 160), 0)
            return [(0, rng.randint(110, 170), 30), rng.choice([blue, orange]), red, black]
        return [black, red, red, black]

    def _suit_shapes(self) -> list[Image.Image]:
        rng = self.rng
        if rng.random() < 0.5:
            font, stretch = rng.choice(self.art.suit_fonts), rng.uniform(0.85, 1.2)
            shapes = [glyph(font, sign) for sign in SUIT_SIGNS]
            return [sized(shape, shape.width * stretch, shape.height) for shape in shapes]
        return invented_suits(rng)

    def _shown(self, what: int | str, height: float) -> Image.Image:
        """The ink of a suit, or of a rank's name, at this height."""
        if isinstance(what, int):
            shape = self.suits[what]
            return sized(shape, shape.width * height / shape.height, height)
        shape = glyph(self.font, what, self.stroke)
        scale = height / glyph(self.font, "K", self.stroke).height
        width = shape.width * scale * self.stretch * (self.squeeze if what == "10" else 1)
        return sized(shape, min(width, 0.5 * self.size[0]), shape.height * scale)

    def draw(self, card: int) -> Image.Image:
        rank, suit = divmod(card, 4)
        face, ink = self.blank.copy(), Image.new("L", self.size)
        self._draw_index(ink, self.names[rank], suit)
        if self.is_turned:
            ink = ImageChops.lighter(ink, ink.transpose(Image.Transpose.ROTATE_180))
        if self.body == "art" or (rank >= len(PIPS) and (self.has_courts or self.body == "pips")):
            self._draw_picture(face, ink, suit)
        else:
            self._draw_body(ink, rank, suit)
        face.paste(self.inks[suit], mask=ink)
        return face

    def _draw_index(self, ink: Image.Image, name: str, suit: int) -> None:
        def put(shape: Image.Image, x: float, y: float) -> None:
            ink.paste(255, (round(x), round(y)), shape)

        rank, sign = self.shown(name, self.index), self.shown(suit, self.sign)
        width, left, top = self.size[0], self.left, self.top
        beside = top + (self.index - self.sign) * self.drop
        if "under" in self.places:
            middle = left + max(self.shown("K", self.index).width, sign.width) / 2
            put(rank, max(left / 2, middle - rank.width / 2), top)
            put(sign, middle - sign.width / 2, top + self.index + self.gap)
        elif self.places == "before":
            put(sign, left, beside)
            put(rank, left + sign.width + self.gap, top)
        else:
            left = width / 2 - rank.width if self.places == "middle" else left
            put(rank, left, top)
        if self.places in ("after", "middle"):
            put(sign, left + rank.width + self.gap, beside)
        if "opposite" in self.places:
            far = self.shown(suit, self.far_sign)
            put(far, width - left - far.width, top)
        if self.places == "twice":
            height = min(self.index, 0.17 * width)
            rank, far = self.shown(name, height), self.shown(suit, height * 0.85)
            if height < self.index:
                put(far, width - left - far.width, top)
                put(rank, width - left - far.width - rank.width - 1, top)
            else:
                put(rank, width - left - rank.width, top)
                for x in left, width - left - far.width:
                    put(far, x, top + height + self.gap)

    def _draw_body(self, ink: Image.Image, rank: int, suit: int) -> None:
        width, height = self.size
        if self.body == "pips" and rank:
            pip = self.shown(suit, self.pip)
            for across, down in PIPS[rank]:
                x = width / 2 + across * self.spread - pip.width / 2
                y = self.body_top + down * (height - 2 * self.body_top - self.pip)
                ink.paste(255, (round(x), round(y)), ImageOps.flip(pip) if down > 0.5 else pip)
        elif self.body != "none":
            big = self.shown(self.names[rank] if self.body == "rank" else suit, self.big)
            y = max((height - big.height) / 2, self.top + self.index * 1.15)
            ink.paste(255, ((width - big.width) // 2, round(y)), big)

    def _draw_picture(self, face: Image.Image, ink: Image.Image, suit: int) -> None:
        """A figure from any court card of a real deck, so that only the index tells the rank."""
        width, height = self.size
        court = self.pictures[self.rng.randrange(40, 52)]
        figure = court.crop(
            (court.width * 0.3, court.height * 0.08, court.width * 0.75, court.height * 0.8)
        )
        is_small = self.index < 0.22 * width
        x = round(self.left + self.index * 0.9 if is_small else 0.12 * width)
        y = round(self.body_top)
        bottom = height - (y if is_small or self.is_turned else 3)
        face.alpha_composite(sized(figure, width - 2 * x, max(bottom - y, 4)), (x, y))
        if self.has_frame and bottom > y:
            ImageDraw.Draw(face).rectangle((x, y, width - x, bottom), outline=(20, 20, 70))
        if self.body == "pips":
            pip = self.shown(suit, self.pip * 0.85)
            corner = (x + 2 if self.rng.random() < 0.7 else width - x - pip.width - 2), y + 2
            face.paste(
                self.blank.getpixel((width // 2, y)) or "white",
                (*corner, corner[0] + pip.width, y + 2 + pip.height),
            )
            ink.paste(255, corner, pip)


def invented_suits(rng: random.Random) -> list[Image.Image]:
    """Clubs, diamonds, hearts and spades, fat or thin, made of circles and curved points."""
    club, diamond, heart, spade = shapes = [Image.new("L", (100, 100)) for _ in range(4)]
    leaf, lobe, hollow = rng.uniform(19, 25), rng.uniform(25, 29), rng.uniform(1, 1.35)
    for centre in (50, leaf), (leaf, 56), (100 - leaf, 56):
        ImageDraw.Draw(club).circle(centre, leaf, 255)
    ImageDraw.Draw(club).circle((50, 50), rng.uniform(6, 14), 255)
    turns = np.linspace(0, 2 * np.pi, 41)
    x, y = (50 + 50 * np.sign(v) * abs(v) ** (2 * hollow) for v in (np.cos(turns), np.sin(turns)))
    ImageDraw.Draw(diamond).polygon(list(zip(x, y, strict=True)), 255)
    for across in lobe, 100 - lobe:
        ImageDraw.Draw(heart).circle((across, lobe), lobe, 255)
    waist = rng.uniform(24, 33)
    side = [(0.2 * lobe, 1.6 * lobe), (waist, 74), (50, 100)]
    ImageDraw.Draw(heart).polygon([*side, *((100 - x, y) for x, y in side[::-1]), (50, lobe)], 255)
    spade.paste(ImageOps.flip(heart).resize((100, rng.randint(76, 86))))
    foot = rng.uniform(9, 24)
    for shape in club, spade:
        stem = [(50, 45), (45, 85), (50 - foot, 100), (50 + foot, 100), (55, 85)]
        ImageDraw.Draw(shape).polygon(stem, 255)
    width = rng.uniform(0.75, 1.1)
    thin = [1, rng.uniform(0.78, 1), 1, rng.uniform(0.88, 1)]
    return [sized(shape, 64 * width * ratio, 64) for shape, ratio in zip(shapes, thin, strict=True)]


class Pile(NamedTuple):
    middle: float
    tops: list[int]
    cards: list[int]
    bottom: int


def table(
    art: Art, rng: random.Random, width: int, size: tuple[int, int], kinds: int = 52
) -> tuple[Image.Image, list[Pile]]:
    """Part of a game whose cards are `width` wide, and of `kinds` different faces."""
    deck = (RealDeck if rng.random() < 0.4 else InventedDeck)(art, rng, width)
    is_white = deck.seam and rng.random() < 0.6
    image = Image.new("RGB", size, "white") if is_white else _cloth(art, rng, size)
    for _ in range(rng.choice([0, 1, 3, 8])):
        _clutter(image, art, rng, width)
    draw, faces = functools.cache(deck.draw), rng.sample(range(52), kinds)
    pitch = width * rng.choice([rng.uniform(1, 1.12), rng.uniform(1.03, 1.7)])
    shadow, piles = rng.choice([0, 0, 0, rng.randint(20, 200)]), []
    is_whole = kinds == 52  # The reader's strips are whole and full; the finder sees any part.
    left = width * (0.2 if is_whole else -rng.random())
    while left < size[0] - 1.1 * width * is_whole:
        y = round(width * rng.uniform(-0.6, 0.7 if is_whole else 2.5))
        while y < size[1]:
            x = round(left + (0 if is_whole or rng.random() < 0.7 else (pitch - width) / 2))
            if rng.random() < (0.1 if is_whole else 0.35):
                _empty_place(image, art, rng, (x, y), deck.size)
            else:
                count = 1 if rng.random() < 0.22 else rng.randint(2, 12)
                step = deck.step * rng.uniform(1, 1.1)
                tops = [round(y + step * index) for index in range(count)]
                cards = rng.choices(faces, k=count)
                for y, card in zip(tops, cards, strict=True):
                    if y < size[1]:
                        seam = deck.seam if y > tops[0] else 0
                        face = draw(card).crop((0, seam, *deck.size))
                        _lay(image, rng, face, (x, y + seam), 0 if seam else shadow)
                piles.append(Pile(x + width / 2, tops, cards, y + deck.size[1]))
            y += deck.size[1] + round(width * log_uniform(rng, 0.02, 0.9 if is_whole else 4))
        left += pitch
    if rng.random() < 0.1:
        _pointer(image, rng, width)
    return image, piles


def _pointer(image: Image.Image, rng: random.Random, width: int) -> None:
    x, y = rng.uniform(0, image.width), rng.uniform(0, image.height)
    unit = width * rng.uniform(0.1, 0.2)
    arrow = [(x, y), (x, y + 1.4 * unit), (x + 0.4 * unit, y + unit), (x + unit, y + unit)]
    fill, outline = rng.sample(["white", "black"], 2)
    ImageDraw.Draw(image).polygon(arrow, fill, outline)


def _lay(
    image: Image.Image, rng: random.Random, face: Image.Image, at: tuple[int, int], shadow: int
) -> None:
    (x, y), reach = at, max(1, face.width // 40)
    if shadow:
        image.paste((shadow,) * 3, (x + reach, y - reach), face)
    image.paste(face, at, face)
    if rng.random() < 0.04:  # Chosen, hinted at, or greyed out.
        colour, box = any_colour(rng, 60), (x, y, x + face.width, y + face.height)
        if rng.random() < 0.5:
            ImageDraw.Draw(image).rounded_rectangle(box, 3 * reach, None, colour, 2 * reach)
        else:
            tint = Image.new(
                "RGB", face.size, rng.choice([any_colour(rng, 150), grey(rng, 130, 220)])
            )
            image.paste(ImageChops.multiply(image.crop(box), tint), at, face)


def _cloth(art: Art, rng: random.Random, size: tuple[int, int]) -> Image.Image:
    green = rng.randint(0, 90), rng.randint(70, 210), rng.randint(0, 130)
    colour = rng.choices([green, any_colour(rng), (255, 255, 255), grey(rng, 0, 255)], [5, 3, 1, 1])
    image = Image.new("RGB", size, colour[0])
    if rng.random() < 0.25:
        photo = rng.choice(art.photos)
        side = min(*photo.size, rng.randint(60, 500))
        x, y = rng.randint(0, photo.width - side), rng.randint(0, photo.height - side)
        return photo.resize(size, Image.Resampling.BILINEAR, (x, y, x + side, y + side))
    if rng.random() < 0.3:
        side = rng.choice([2, 4, 12, 80])
        noise = Image.frombytes("RGB", (side, side), rng.randbytes(3 * side * side))
        return Image.blend(image, noise.resize(size), rng.uniform(0.05, 0.3))
    return image


def _clutter(image: Image.Image, art: Art, rng: random.Random, width: int) -> None:
    """A bar, a panel or a button, with some words."""
    x, y = rng.randint(-width, image.width), rng.randint(-width, image.height)
    across, down = (width * log_uniform(rng, 0.3, most) for most in (9, 3))
    pen, fill = ImageDraw.Draw(image), rng.choice([any_colour(rng), grey(rng, 220, 255)])
    if rng.random() < 0.25:
        pen.circle((x, y), down / 2, fill, any_colour(rng))
    elif rng.random() < 0.7:
        pen.rectangle((x, y, x + across, y + down), fill, grey(rng, 0, 255))
    font, height = art.font(rng), width * log_uniform(rng, 0.1, 0.5)
    ink = rng.choice([(0, 0, 0), (255, 255, 255), any_colour(rng)])
    for line in range(rng.choice([1, 1, 2, 5])):
        word = glyph(font, rng.choice(WORDS.split("|")))
        word = sized(word, word.width * height / word.height, height)
        image.paste(ink, (x + 3, round(y + 3 + 1.8 * line * height)), word)


def _empty_place(
    image: Image.Image, art: Art, rng: random.Random, at: tuple[int, int], size: tuple[int, int]
) -> None:
    """An outline, a shade or a card's back, perhaps with a letter or a suit in its middle."""
    (width, height), place = size, Image.new("RGBA", size)
    pen, box = ImageDraw.Draw(place), (0, 0, width - 1, height - 1)
    ink = (*rng.choice([(0, 0, 0), (255, 255, 255), any_colour(rng)]), rng.randint(60, 255))
    fill = (*rng.choice([(0, 0, 0), (255, 255, 255)]), rng.choice([0, rng.randint(0, 130)]))
    pen.rounded_rectangle(
        box, rng.uniform(0, 0.12) * width, fill, ink, rng.randint(0, 1 + width // 25)
    )
    if (kind := rng.random()) < 0.55:
        sign = glyph(rng.choice(art.suit_fonts), rng.choice(SUIT_SIGNS))
        mark = sign if kind < 0.3 else glyph(art.font(rng), rng.choice("AAAK"))
        tall = width * rng.uniform(0.3, 0.8)
        mark = sized(mark, mark.width * tall / mark.height, tall)
        ink = rng.choice([ink, ink, (0, 0, 0, 255), (220, 0, 0, 255)])
        place.paste(ink, ((width - mark.width) // 2, (height - mark.height) // 2), mark)
    elif kind < 0.62:
        pen.line(box, ink, 2)
        pen.line((0, height, width, 0), ink, 2)
    elif kind < 0.72:
        pen.rounded_rectangle(box, 0.06 * width, "white", "black")
        edge = rng.randint(1, 2 + width // 12)
        place.paste(_cloth(art, rng, (max(1, width - 2 * edge), height - 2 * edge)), (edge, edge))
    image.paste(place, at, place)


def worn(image: Image.Image, rng: random.Random) -> Image.Image:
    """As a screen shows a picture and a file keeps it: dimmed, grey, blurred or compressed."""
    if rng.random() < 0.2:
        image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.65, 1.1))
    if rng.random() < 0.12:
        image = ImageEnhance.Color(image).enhance(rng.choice([0, rng.uniform(0.5, 1)]))
    if rng.random() < 0.1:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.8)))
    if rng.random() < 0.35:
        image.save(file := io.BytesIO(), "JPEG", quality=rng.randint(35, 95))
        image = Image.open(file)
    return image
