"""The frames of `render_mode="rgb_array"`: an environment's text, as a picture."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

_WIDTH, _HEIGHT = 8, 16  # Of a character, in pixels.


def text_picture(text: str, rows: int, columns: int) -> NDArray[np.uint8]:
    """[y, x, colour], as large as so many characters. Longer text is scaled down to fit."""
    lines, font = text.splitlines(), ImageFont.load_default(12)
    size = _WIDTH * max([columns, *map(len, lines)]), _HEIGHT * max(rows, len(lines))
    pen = ImageDraw.Draw(picture := Image.new("RGB", size, "white"))
    for row, line in enumerate(lines):
        for column, character in enumerate(line):  # One by one, since the font is proportional.
            pen.text((_WIDTH * (column + 0.5), _HEIGHT * row), character, "black", font, "ma")
    return np.array(picture.resize((_WIDTH * columns, _HEIGHT * rows)))
