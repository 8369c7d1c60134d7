"""A survey's rows as users get them: columns for CSV and pandas, and lines of JSON."""

import csv
import json
from dataclasses import asdict
from typing import IO, Any

import numpy as np

from pioche.benchmarks.surveys.deciding import Deciding
from pioche.benchmarks.surveys.move_lists import MoveLists
from pioche.benchmarks.surveys.positions import LINES_FORMAT, Positions
from pioche.benchmarks.surveys.summary import is_proved
from pioche.benchmarks.work import Numbers, Rows
from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import numbered_openings
from pioche.engine.freecell.packed.position import absent_cards
from pioche.engine.freecell.rules import ALL_CARDS, deck_size, rules_text
from pioche.engine.text import printable
from pioche.solvers.freecell.result import LIMITS, SOLVED, VERDICTS

Columns = dict[str, list[Any]]

_CARD_NAMES = np.array(list(map(str, ALL_CARDS)), "S2").view(np.uint8).reshape(-1, 2)


def columns_of(
    numbers: Numbers, rows: Rows, work: Deciding, positions: Positions | None
) -> Columns:
    """The columns of the CSV that vary from row to row; `stated_columns` has the others."""
    columns = {
        "deal": numbers.tolist(),
        "verdict": [VERDICTS[verdict] for verdict in rows["verdict"].tolist()],
        "moves": np.where(rows["verdict"] == SOLVED, rows["moves"], np.array(None)).tolist(),
        "states": rows["states"].tolist(),
        "limit": [LIMITS[limit] for limit in rows["limit"].tolist()],
    }
    if work.name == "optimal":
        columns["optimal"] = is_proved(rows).tolist()
        bounds = zip(rows["lower_bound"].tolist(), columns["optimal"], strict=True)
        columns["lower_bound"] = [least if least or proved else None for least, proved in bounds]
    if positions:
        columns["number"] = counted = numbers.tolist()
        columns["deal"] = [positions.deals[number - 1] for number in counted]
        if positions.files:
            columns["file"] = [positions.files[number - 1] for number in counted]
    return columns


def stated_columns(work: Deciding, count: int) -> Columns:
    """The rules and the numbering, unless they are the default ones."""
    # With no comma, since scripts split a row at every one.
    stated = {"rules": rules_text(work.rules).replace(",", ""), "numbering": work.numbering}
    unsaid = "freecell", "microsoft", "boards"
    return {name: [text] * count for name, text in stated.items() if text not in unsaid}


class CsvRows:
    def __init__(self, file: IO[str]) -> None:
        self._writer, self._has_header = csv.writer(file, lineterminator="\n"), False

    def write(self, columns: Columns) -> None:
        if not self._has_header:
            self._writer.writerow(columns)
            self._has_header = True
        spellings: dict = {"optimal": json.dumps, "proved": json.dumps, "file": _not_a_formula}
        texts = {name: map(spellings[name], columns[name]) for name in spellings.keys() & columns}
        self._writer.writerows(zip(*(columns | texts).values(), strict=True))


def _not_a_formula(file: str) -> str:
    """A file's name, written so that no spreadsheet takes it for a formula."""
    return printable(file if file[0].isalnum() else f"./{file}")


class JsonLines:
    """A line for each row, with its board and its moves as `solve --json` has them."""

    def __init__(self, file: IO[bytes], work: Deciding, positions: Positions | None) -> None:
        self._file, self._work, self._positions = file, work, positions
        self._moves = MoveLists(work.rules)
        numbering = {"numbering": "pysol"} if work.numbering == "pysol" else {}
        unproved = {} if work.name == "optimal" else {"optimal": False, "lower_bound": None}
        shared = {**unproved, **numbering, "rules": asdict(work.rules)}
        self._shared = json.dumps(shared, separators=(",", ":"))[1:-1]
        # Every deal prints alike but for its cards, so the first shows where each of them goes.
        self._template = json.dumps(str(deal(1, work.rules))).encode()
        [first] = self._card_names(numbered_openings(work.rules, np.array([1])))
        places = [self._template.index(name.tobytes()) for name in first]
        self._places = np.add.outer(places, [0, 1])

    def write(self, numbers: Numbers, rows: Rows) -> None:
        if self._positions:
            openings = self._positions.openings(numbers)
            boards = _encoded([self._positions.texts[number - 1] for number in numbers])
        else:
            openings = numbered_openings(self._work.rules, numbers, self._work.numbering)
            boards = self._dealt_boards(openings)
        solved = rows["verdict"] == SOLVED
        moves = self._moves.texts(openings[solved], rows["solution"][solved].tolist())
        columns = columns_of(numbers, rows, self._work, self._positions)
        del columns["moves"]
        keys = "".join(f',"{name}":%b' for name in columns)
        start = f'{{"format":{LINES_FORMAT}{keys},{self._shared},"board":%b,"moves":['.encode()
        values = zip(*map(_encoded, columns.values()), boards, strict=True)
        for row, has_moves in zip(values, solved.tolist(), strict=True):
            self._file.write(b"".join([start % row, next(moves) if has_moves else b"", b"]}\n"]))

    def _card_names(self, openings: np.ndarray) -> np.ndarray:
        rules = self._work.rules
        return _CARD_NAMES[openings["cards"][:, : deck_size(rules)] - absent_cards(rules)]

    def _dealt_boards(self, openings: np.ndarray) -> list[bytes]:
        boards = np.tile(np.frombuffer(self._template, np.uint8), (len(openings), 1))
        boards[:, self._places] = self._card_names(openings)
        return boards.view(f"S{len(self._template)}")[:, 0].tolist()


def _encoded(values: list[Any]) -> list[bytes]:
    """Each as JSON. One call for all is much faster, and no value's text holds a line end."""
    return json.dumps(values, separators=("\n", "")).encode()[1:-1].split(b"\n")
