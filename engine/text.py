"""Users' text: cleaning it for a reader, and making their words safe to show in a message."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pioche.engine.errors import Message, PiocheError, error_at

MOST_NAMED = 8  # Cards or lines in one list of a message.
_LINE_END = re.compile("\r{0,3}\n|[\r\f\x85\u2028\u2029]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\ufeff\u200b-\u200f\u202a-\u202e\u2060\ufe0e\ufe0f]")
_WIDE_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")


def check_size(content: str | bytes, limit: int, name: str) -> None:
    if len(content) > limit:
        raise PiocheError(Message("text_too_large", name=name, limit=_format_size(limit)))


def _format_size(size: int) -> str:
    """A number of bytes in the largest unit that divides it."""
    for unit, bytes_in_unit in ("MiB", 2**20), ("KiB", 2**10):
        if size % bytes_in_unit == 0:
            return f"{size // bytes_in_unit} {unit}"
    return f"{size:,} bytes"


def clean(text: str) -> str:
    """Text with plain line ends and spaces, and no colour codes or marks that an editor hides."""
    text = _INVISIBLE.sub("", text.removesuffix("\x1a"))
    return _WIDE_SPACE.sub(" ", _LINE_END.sub("\n", text))


def split_json(text: str, opening: re.Pattern[str], name: str) -> tuple[str, Any, str]:
    """The text before a JSON document, the document or None, and the text after it.

    `opening` finds where one starts. The last part keeps its line numbers.
    """
    if not (found := opening.search(text)):
        return text, None, ""
    try:
        document, end = json.JSONDecoder().raw_decode(text, found.end())
    except json.JSONDecodeError as error:
        raise error_at(name, error.lineno, Message("broken_json", cause=error.msg)) from None
    except (RecursionError, ValueError):
        raise PiocheError(Message("json_too_deep", name=name)) from None
    if another := opening.search(text, end):
        raise error_at(name, text.count("\n", 0, another.end()) + 1, Message("second_json"))
    return text[: found.start()], document, "\n" * text.count("\n", 0, end) + text[end:]


def tell_titles(name: str, lines: Sequence[int]) -> None:
    """Tell the user which lines hold numbers but were skipped as titles."""
    if lines:
        notice = Message("taken_for_titles", name=name, lines=line_numbers(lines), count=len(lines))
        logging.getLogger("pioche").info(notice)


def line_numbers(lines: Sequence[int]) -> Message:
    return Message("line_numbers", lines=first_few(lines), count=len(lines))


def first_few(items: Sequence[object]) -> list[object]:
    """A list for a message. The end of a long one is only counted."""
    rest = len(items) - MOST_NAMED
    return [*items[:MOST_NAMED], Message("so_many_more", count=rest)] if rest > 0 else [*items]


def source_name(source: str | Path) -> str:
    """What to call a file in a message."""
    return "standard input" if source == "-" else printable(str(source))


def printable(text: str) -> str:
    """One line of text with its control characters spelled out, so no terminal obeys them."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str) -> str:
    """A user's word or line for a message: printable, cut short and in quotes."""
    return f"'{printable(text if len(text) <= 40 else text[:37] + '...')}'"


def shown(value: object) -> str:
    """Any Python value for a message, cut short."""
    try:
        text = repr(value)
    except ValueError:  # Python refuses to write a number of over 4,300 digits.
        return "a number too long to write"
    return printable(text if len(text) <= 60 else f"{text[:57]}...")
