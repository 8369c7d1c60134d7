"""Users' files: the one place that opens and decodes them, and keeps outputs from destroying them.

It lies here because a bot's source file is the lowest thing that is read.
"""

import csv
import os
import re
import stat
import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pioche.engine.errors import PiocheError
from pioche.engine.text import check_size, clean, source_name

Paths = set[str | Path]

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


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


def decode(data: bytes, name: str) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 as text, cleaned as by `clean`."""
    from charset_normalizer import from_bytes

    # With no sample to judge as prose, which cards are not, the first encoding that fits wins.
    found = from_bytes(data, 1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if re.search("\0\0|[\1-\6]", text := str(found.best())):
        raise PiocheError(f"{name} is not a text file; save it as plain text or CSV.")
    return clean(text)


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
