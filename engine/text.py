"""Users' text: the one place that decodes their files, and makes their words safe to show."""

import csv
import json
import logging
import os
import re
import stat
import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pioche.engine.errors import Message, PiocheError, error_at

Paths = set[str | Path]

MOST_NAMED = 8  # Cards or lines in one list of a message.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_LINE_END = re.compile("\r{0,3}\n|[\r\f\x85\u2028\u2029]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\ufeff\u200b-\u200f\u202a-\u202e\u2060\ufe0e\ufe0f]")
_WIDE_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")

# The files that one command reads and writes, so that no output destroys an input. Readers and
# writers each note their file here, and whichever comes second is refused.
_noted: ContextVar[tuple[Paths, Paths]] = ContextVar("inputs and outputs")


@contextmanager
def one_command() -> Iterator[None]:
    """Hold the files noted in here against each other, and those of an enclosing command."""
    token = _noted.set(_noted.get((set(), set())))
    try:
        yield
    finally:
        _noted.reset(token)


def note_input(path: str | Path) -> None:
    inputs, outputs = _noted.get((set(), set()))
    inputs.add(path := "/dev/stdin" if path == "-" else path)
    for output in outputs:
        refuse_same(output, {path})


def note_output(path: str | Path) -> None:
    inputs, outputs = _noted.get((set(), set()))
    refuse_same(path, inputs)
    outputs.add(path)


def refuse_same(output: str | Path, others: Paths) -> None:
    if (file := _identity(output)) and file in map(_identity, others):
        raise PiocheError(f"{output} is named twice, and writing it would destroy what it holds.")


def _identity(path: str | Path) -> Hashable:
    """The same for every name of a file, and None for a pipe or a device."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    except ValueError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def read_text(source: str | Path, *, limit: int) -> str:
    """The text of a file of at most `limit` bytes, as `decode` gives it. "-" is standard input."""
    with opened(source) as file:
        data = file.read(limit + 1)
    check_size(data, limit, source_name(source))
    return decode(data, source_name(source))


@contextmanager
def opened(source: str | Path) -> Iterator[Any]:
    name = source_name(source)
    note_input(source)
    try:
        if source == "-" and sys.stdin is None:
            raise OSError("It is closed")
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
            yield file
    except PiocheError:
        raise
    except FileNotFoundError:
        raise PiocheError(f"{name}: there is no such file.") from None
    except IsADirectoryError:
        raise PiocheError(f"{name} is a folder, not a file.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise PiocheError(f"{name} cannot be read: {reason}.") from None


def check_size(content: str | bytes, limit: int, name: str) -> None:
    if len(content) > limit:
        raise PiocheError(Message("text_too_large", name=name, limit=format_size(limit)))


def decode(data: bytes, name: str) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 as text, cleaned as by `clean`."""
    from charset_normalizer import from_bytes

    # With no sample to judge as prose, which cards are not, the first encoding that fits wins.
    found = from_bytes(data, 1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if re.search("\0\0|[\1-\6]", text := str(found.best())):
        raise PiocheError(f"{name} is not a text file; save it as plain text or CSV.")
    return clean(text)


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
    return text[: found.start()], document, "\n" * text.count("\n", 0, end) + text[end:]


def tell_titles(name: str, lines: Sequence[int]) -> None:
    """One notice for all the lines that were skipped as titles, though they hold numbers."""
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


def format_size(size: int) -> str:
    """A number of bytes in the largest unit that divides it."""
    for unit, bytes_in_unit in ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10):
        if size % bytes_in_unit == 0:
            return f"{size // bytes_in_unit} {unit}"
    return f"{size:,} bytes"


# Tables and numbers as spreadsheets save them.

_EXPONENT = re.compile(r"(\d)(?:\.(\d{1,9}))?[eE]\+?0?(\d)")
# In files of numbers. #617 is a number, and #REF! a spreadsheet's error, which must not vanish.
COMMENT = re.compile(r"(?:#(?!\d|N/A|[A-Z/0]+[!?])|//|```).*")


def table_rows(lines: Sequence[str], start: int, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. `lines[start]` is the header, and sets the delimiter."""
    delimiter = max(" \t;|,", key=lambda mark: mark != " " and lines[start].count(mark))
    stripped = (lines[index].strip(" ") + "\n" for index in range(start, len(lines)))
    reader, first = csv.reader(stripped, delimiter=delimiter, skipinitialspace=True), start
    try:
        for cells in reader:
            last = start + reader.line_num
            if any("\n" in cell for cell in cells) and "".join(lines[first:last]).count('"') % 2:
                raise csv.Error("a quote is not closed")
            yield first + 1, [cell.strip() for cell in cells]
            first = last
    except csv.Error as error:
        raise PiocheError(f"{name}, line {first + 1}: {error}.") from None


def without_exponent(word: str) -> str:
    """6.17E+02 as 617. Other words stay as they are, and so does 1.19E+04, which lost digits."""
    found = _EXPONENT.fullmatch(word)
    digits = found and found[1] + (found[2] or "")
    return digits if found and digits and len(digits) == int(found[3]) + 1 else word
