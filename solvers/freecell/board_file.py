"""A board's file, which is a text or a screenshot."""

import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from pioche.engine.errors import Message, PiocheError
from pioche.engine.extras import needs_extra
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation import BOARD_LIMIT
from pioche.engine.freecell.rules import Given, Rules, chosen_rules
from pioche.engine.text import check_size, source_name
from pioche.solvers.inputs import decode, opened

if TYPE_CHECKING:
    import numpy as np

PICTURE_LIMIT = 32 * 2**20
MOST_PIXELS = 40_000_000
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
_BACKDROP = 40, 110, 60  # What shows through a transparent picture.


class DoubtfulPictureError(PiocheError):
    """Some cards of a picture cannot be told. `text` is its best reading, as a board's file."""

    text: str


def read_board(path: str | Path, rules: Given = None, *, layout: str | None = None) -> Board:
    """The board in a text file or a screenshot; "-" is standard input. See `Board.parse`."""
    content, name = read_board_file(path), source_name(path)
    if isinstance(content, bytes):
        return board_in_picture(content, chosen_rules(rules), name)
    return Board.parse(content, rules, layout=layout, name=name)


def read_board_file(path: str | Path) -> str | bytes:
    """A text, or a picture's bytes. "-" is standard input."""
    name = source_name(path)
    with opened(path) as file:
        data = file.read(BOARD_LIMIT + 1)
        if _PICTURE.match(data):
            check_size(data := data + file.read(PICTURE_LIMIT), PICTURE_LIMIT, name)
            return data
    check_size(data, BOARD_LIMIT, name)
    return decode(data, name)


def board_in_picture(data: bytes, rules: Rules, name: str) -> Board:
    from pioche.solvers.freecell.picture.reading import read_pixels

    pixels = decode_picture(data, name)
    try:
        reading = read_pixels(pixels, rules)
    except PiocheError as refusal:
        raise PiocheError(Message("in_text", name=name, fault=refusal.message)) from None
    if not reading.doubts:
        return reading.board()
    questions = "".join(f"\n  {doubt.question}" for doubt in reading.doubts)
    error = DoubtfulPictureError(f"{name}: check these cards against the picture.{questions}")
    error.text = str(reading)
    raise error


def decode_picture(data: bytes, name: str) -> "np.ndarray":
    """A PNG, JPEG or WebP file as an array of (height, width, RGB) bytes."""
    import numpy as np

    with needs_extra("picture", "Reading a picture"):
        from PIL import Image, ImageOps
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)
            if upright.mode == "I;16":  # Pillow would clip it to white.
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            layer = upright.convert("RGBA")
    except Image.DecompressionBombError:
        limit = f"{MOST_PIXELS // 10**6} million pixels"
        raise PiocheError(f"{name} is larger than the limit of {limit}.") from None
    except (OSError, SyntaxError, ValueError):
        raise PiocheError(f"{name} is a damaged picture; take or save it again.") from None
    whole = Image.new("RGB", layer.size, _BACKDROP)
    whole.paste(layer, mask=layer)
    return np.asarray(whole)
