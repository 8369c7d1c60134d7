"""The user's own positions, from boards, a folder or a data set; and a data set as arrays."""

import functools
import hashlib
import io
import json
import logging
import os
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.work import Numbers
from pioche.engine.errors import Message, PiocheError, Setting, error_at
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation.move_reader import move_from_json
from pioche.engine.freecell.packed.packing import Opening, openings_of
from pioche.engine.freecell.rules import (
    CARDS,
    GAMES,
    MAX_CELLS,
    RANK_LETTERS,
    SUIT_LETTERS,
    Card,
    Given,
    Move,
    Rules,
    chosen_rules,
    rules_from_json,
    rules_text,
)
from pioche.engine.text import check_size, quoted, shown, source_name
from pioche.solvers.freecell.batch import ACTIONS, FACTS, Batch, action_of
from pioche.solvers.freecell.board_file import read_board
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.solver import solve
from pioche.solvers.inputs import opened

LINES_FORMAT = 2
LINE_LIMIT = 16 * 2**20
_AROUND_A_LINE = " \t\r\n\xa0\x1a\ufeff"
_LINES_TO_INFER, _MOVES_TO_USE_EVERY_CELL = 100, 500
_MOST_NOTICES = 5

Line = dict[str, Any]


class _Entry(NamedTuple):
    board: Board
    deal: int | None = None  # What its line says that it came from.
    file: str | None = None


class Positions:
    """Positions numbered from 1. All are read before any is searched, to refuse a bad one first."""

    def __init__(
        self, source: str | Path | Iterable[Board], given: Given, layout: str | None = None
    ) -> None:
        self.texts: list[str] = []
        self.deals: list[int | None] = []
        self.files: list[str] = []  # Empty unless they came from a folder.
        openings, rules = array("B"), given if isinstance(given, Rules) else None
        with _few_notices():
            for number, (board, deal, file) in enumerate(_entries(source, given, layout), start=1):
                if board.rules != (rules := rules or board.rules):
                    raise PiocheError(
                        f"Board {file or number} has the rules ({rules_text(board.rules)}), but a "
                        f"survey takes one set: ({rules_text(rules)})."
                    )
                openings.frombytes(openings_of(board).tobytes())
                self.texts.append(str(board))
                self.deals.append(deal)
                self.files += [file] if file else []
        if not (rules and self.texts):
            name = source_name(source) if isinstance(source, str | Path) else "The list"
            raise PiocheError(f"{name} holds no boards.")
        self.rules, self._openings = rules, np.frombuffer(openings, Opening.dtype)

    def openings(self, numbers: Numbers) -> np.ndarray:
        return self._openings[numbers - 1]

    def digest(self) -> str:
        """A store knows a board only by its number, so it compares this to notice other boards."""
        return hashlib.sha256("\0".join(self.texts).encode()).hexdigest()[:16]


class DataSet(NamedTuple):
    """A row for each move of a data set's solutions, in order."""

    observations: NDArray[np.int8]  # The position before the move, as `Batch.encode` gives it.
    masks: NDArray[np.bool_]  # Its legal actions,
    actions: NDArray[np.int64]  # and the one that was played.
    lines: NDArray[np.int64]  # Which board of the file it comes from, counted from 0.


def read_data_set(path: str | Path, rules: Rules | None = None) -> DataSet:
    """The solutions that `survey --jsonl` or `analyse --jsonl` wrote, as examples to learn from."""
    boards, actions, lengths = [], array("q"), []
    for where, line, board in _data_set(path, rules, None):
        boards.append(board)
        try:
            lengths.append(len(moves := _solution(line)))
            for move in moves:
                before, board = board, board.play(move)
                actions.append(action_of(before, move))
        except PiocheError as error:
            raise PiocheError(f"{where}: {error}") from None
    if not actions:
        raise PiocheError(f"{source_name(path)} holds no solutions.")
    count, lines = len(actions), np.repeat(np.arange(len(boards)), lengths)
    observations, masks = np.empty((count, CARDS, FACTS), np.int8), np.empty((count, ACTIONS), bool)
    played, ends = np.array(actions), np.cumsum(lengths)
    batch, rows = Batch(boards), ends - lengths
    while (going := rows < ends).any():
        batch, rows, ends = batch[going], rows[going], ends[going]
        observations[rows], masks[rows] = batch.encode(), batch.legal_mask()
        batch, rows = batch.step(played[rows]), rows + 1
    return DataSet(observations, masks, played, lines)


def board_files(source: object) -> list[Path]:
    """The file that `source` names, or a folder's visible files with 9.txt before 10.txt."""
    if not isinstance(source, str | Path) or source == "-":
        return []
    if not os.path.isdir(source):
        return [Path(source)]
    files = (path for path in Path(source).iterdir() if not path.name.startswith("."))
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def _entries(source: Any, given: Given, layout: str | None) -> Iterator[_Entry]:
    if not isinstance(source, str | Path):
        for number, board in enumerate(source, start=1):
            if not isinstance(board, Board):
                raise PiocheError(f"Item {number} of the boards is {shown(board)}, not a Board.")
            yield _Entry(board)
    elif source != "-" and os.path.isdir(source):
        for path in board_files(source):
            yield _Entry(read_board(path, given, layout=layout), file=path.name)
    else:
        for _, line, board in _data_set(source, given, layout):
            # pandas writes 617.0 in a column that also holds nulls.
            deal = re.fullmatch(r"\s*(\d{1,21})(?:\.0*)?\s*", str(line.get("deal")))
            yield _Entry(board, int(deal[1]) if deal else None)


def _data_set(
    source: str | Path, given: Given, layout: str | None
) -> Iterator[tuple[str, Line, Board]]:
    """Each line's place in the file, its keys and its board."""
    lines = _lines(source)
    first = list(islice(lines, _LINES_TO_INFER))
    old = [line for _, line in first if line.get("format") == 1 and "verdict" in line]
    inferred = None if isinstance(given, Rules) or not old else _inferred_rules(old)
    if old and not (inferred or given):
        name, setting = source_name(source), Setting("game")
        raise PiocheError(Message("rules_not_written", name=name, rules=setting))

    @functools.cache
    def rules_of(document: str) -> Rules:
        stated = json.loads(document)
        return chosen_rules(given, rules_from_json(stated) if stated else inferred)

    for where, line in chain(first, lines):
        text = line["board"]
        text = text if isinstance(text, str) else json.dumps({"board": text})
        try:
            rules = rules_of(json.dumps(line.get("rules")))
        except PiocheError as error:
            raise PiocheError(f"{where}: {error}") from None
        chosen = rules if line.get("rules") or inferred else given  # Or the board may state them.
        board, name = _as_printed(text, rules), f"{where}: its board"
        yield where, line, board or Board.parse(text, chosen, layout=layout, name=name)


def _lines(source: str | Path) -> Iterator[tuple[str, Line]]:
    name, before = source_name(source), 0
    for item, (number, value) in enumerate(_json_lines(source), start=1):
        # The items of one array share a line.
        where, before = f"{name}, line {number}" + f", item {item}" * (number == before), number
        line = {key.lower(): each for key, each in value.items()} if isinstance(value, dict) else {}
        if not line.get("board"):
            raise PiocheError(f'{where}: each line must be a JSON object with a "board".')
        if isinstance(version := line.get("format"), int) and version > LINES_FORMAT:
            raise PiocheError(f"{where}: it is of the newer format {version}; upgrade Pioche.")
        yield where, line


def _json_lines(source: str | Path) -> Iterator[tuple[int, Any]]:
    """The values of a JSON Lines file of any size, each with the number of its line.

    Comments are skipped. A file that is one array gives its items, all under its first line.
    """
    name, is_first = source_name(source), True
    with opened(source) as file:
        buffered = io.BufferedReader(file)
        text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)), errors="replace")
        try:
            for number, line in enumerate(iter(lambda: text.readline(LINE_LIMIT + 1), ""), start=1):
                check_size(line, LINE_LIMIT, f"{name}, line {number}")
                line = line.strip(_AROUND_A_LINE)
                if is_first and line.startswith("["):
                    line += "\n" + text.read(LINE_LIMIT + 1)
                    check_size(line, LINE_LIMIT, f"{name}, as one JSON array,")
                    yield from ((number, item) for item in _json_line(line, name, number))
                elif line and not line.startswith(("#", "//", "```")):
                    is_first = False
                    yield number, _json_line(line, name, number)
        finally:
            text.detach().detach()  # Or it would close standard input.


def _json_line(line: str, name: str, number: int) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        advice = "" if line[0] in "{[" else " Boards that are typed go in a folder, one a file."
        fault = f"{quoted(line)} is not one whole JSON value.{advice}"
        raise error_at(name, number, fault) from None


def _solution(line: Line) -> list[Move]:
    """In a line of `analyse`, the `moves` are the legal ones, and one of them is `played`."""
    moves = [line["played"]] if "played" in line else line.get("moves")
    return [move_from_json(move) for move in moves if move] if isinstance(moves, list) else []


def _inferred_rules(lines: list[Line]) -> Rules | None:
    """Lines of format 1 hold no rules. These are the first under which their results are true."""
    text = str(lines[0]["board"])
    columns = sum(not row.startswith("F") for row in text.split("\n"))
    ranks = max(map(RANK_LETTERS.find, re.findall(r"(\w)[CDHS]\b", text)), default=0) + 1
    solutions = list(map(_solution, lines))
    used = [m.target.index + 1 for moves in solutions for m in moves if m.target.kind == "cell"]
    # A few wins may leave a cell unused, but many do not. With none, only FreeCell is tried.
    is_telling = sum(map(len, solutions)) > _MOVES_TO_USE_EVERY_CELL
    enough = range(max(used, default=0), MAX_CELLS + 1) if any(solutions) else ()
    for game, series in product(GAMES if any(solutions) else ["freecell"], ("cells", "columns")):
        usual = [] if is_telling else [GAMES[game].cells]
        for cells in *usual, *enough:
            with suppress(PiocheError):
                rules = Rules(game, cells=cells, columns=columns, series=series, ranks=ranks)
                if all(map(functools.partial(_bears_out, rules), lines, solutions)):
                    return rules
    return None


def _bears_out(rules: Rules, line: Line, solution: list[Move]) -> bool:
    if (board := _as_printed(str(line["board"]), rules)) is None:
        return False
    board.play(*solution)
    return line["verdict"] != "impossible" or solve(board, "fast", Budget(2000)).verdict != "solved"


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
