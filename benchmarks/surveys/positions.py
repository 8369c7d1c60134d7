"""The user's own positions for a survey: boards, JSON Lines or a folder of board files."""

import hashlib
import json
import logging
import os
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pioche.benchmarks.work import Numbers
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import Board, read_board
from pioche.engine.freecell.notation.board_lines import LINES_FORMAT
from pioche.engine.freecell.notation.board_reader import parse_board
from pioche.engine.freecell.packed.packing import OPENING, opening_of
from pioche.engine.freecell.rules import RANK_LETTERS, SUIT_LETTERS, Card, Rules
from pioche.engine.text import json_lines, shown, source_name

_MOST_NOTICES = 5


class _Entry(NamedTuple):
    board: Board
    deal: int | None = None  # What its line says that it came from.
    file: str | None = None


class Positions:
    """Positions numbered from 1. All are read before any is searched, to refuse a bad one first."""

    def __init__(
        self, source: str | Path | Iterable[Board], rules: Rules | None, layout: str | None = None
    ) -> None:
        self.texts: list[str] = []
        self.deals: list[int | None] = []
        self.files: list[str] = []  # Empty unless they came from a folder.
        openings = array("B")
        with _few_notices():
            for number, (board, deal, file) in enumerate(_entries(source, rules, layout), start=1):
                rules = rules or board.rules
                if board.rules != rules:
                    raise PiocheError(f"Board {number} has {board.rules!r}, not {rules!r}.")
                openings.frombytes(opening_of(board).tobytes())
                self.texts.append(str(board))
                self.deals.append(deal)
                self.files += [file] if file else []
        if not (rules and self.texts):
            name = source_name(source) if isinstance(source, str | Path) else "The list"
            raise PiocheError(f"{name} holds no boards.")
        self.rules, self._openings = rules, np.frombuffer(openings, OPENING)

    def openings(self, numbers: Numbers) -> np.ndarray:
        return self._openings[numbers - 1]

    def digest(self) -> str:
        """What a store compares, as its rows are known only by their numbers."""
        return hashlib.sha256("\0".join(self.texts).encode()).hexdigest()[:16]


def board_files(source: object) -> list[Path]:
    """The files that `source` names: those of a folder with 9 before 10, and no hidden one."""
    if not isinstance(source, str | Path) or source == "-":
        return []
    if not os.path.isdir(source):
        return [Path(source)]
    files = (path for path in Path(source).iterdir() if not path.name.startswith("."))
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def _entries(source: Any, rules: Rules | None, layout: str | None) -> Iterator[_Entry]:
    if not isinstance(source, str | Path):
        for number, board in enumerate(source, start=1):
            if not isinstance(board, Board):
                raise PiocheError(f"Item {number} of the boards is {shown(board)}, not a Board.")
            yield _Entry(board)
    elif source != "-" and os.path.isdir(source):
        for path in board_files(source):
            yield _Entry(read_board(path, rules, layout=layout), file=path.name)
    else:
        before = 0
        for item, (number, line) in enumerate(json_lines(source), start=1):
            # The items of one array share a line.
            where = f"line {number}, item {item}" if number == before else f"line {number}"
            before = number
            yield _entry(line, rules or Rules(), layout, f"{source_name(source)}, {where}")


def _entry(line: Any, rules: Rules, layout: str | None, where: str) -> _Entry:
    fields = {key.lower(): value for key, value in line.items()} if isinstance(line, dict) else {}
    text, deal, version = (fields.get(key) for key in ("board", "deal", "format"))
    if not text:
        raise PiocheError(f'{where}: each line must be a JSON object with a "board".')
    if isinstance(version, int) and version > LINES_FORMAT:
        raise PiocheError(f"{where}: it is of the newer format {version}; upgrade Pioche.")
    text = text if isinstance(text, str) else json.dumps({"board": text})
    board = _as_printed(text, rules)
    if board is None:
        board = Board(**vars(parse_board(text, rules, layout, f"{where}: its board")))
    # pandas writes 617.0 in a column that also holds nulls.
    whole = re.fullmatch(r"\s*(\d{1,21})(?:\.0*)?\s*", str(deal))
    return _Entry(board, int(whole[1]) if whole else None)


def _as_printed(text: str, rules: Rules) -> Board | None:
    """The board that prints as exactly this text, if any. The reader takes ten times as long."""
    rows = [line.rpartition(":")[2].split() for line in text.split("\n")]
    with suppress(ValueError, KeyError, IndexError):
        tops = dict(top.split("-") for top in rows.pop(0)) if text.startswith("Fo") else {}
        homes = [RANK_LETTERS.find(tops.get(suit, "0")) + 1 for suit in SUIT_LETTERS]
        held = rows.pop(0) if len(rows) > rules.columns else ["-"] * rules.cells
        cells = [None if name == "-" else Card(name) for name in held]
        board = Board(
            tuple(tuple(map(Card, row)) for row in rows), tuple(cells), tuple(homes), rules
        )
        if str(board) == text:
            return board
    return None


@contextmanager
def _few_notices() -> Iterator[None]:
    """Show the reader's first notices, and count the others."""
    logger, count = logging.getLogger("pioche"), 0

    def is_early(notice: logging.LogRecord) -> bool:
        nonlocal count
        count += 1
        return count <= _MOST_NOTICES

    logger.addFilter(is_early)
    try:
        yield
    finally:
        logger.removeFilter(is_early)
    if count > _MOST_NOTICES:
        logger.warning(f"The boards drew {count - _MOST_NOTICES:,} more notices.")
