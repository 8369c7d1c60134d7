"""Djardin's files: recorded games, the file that a person's games are saved in, and decks."""

import contextvars
import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pioche.engine.djardin.notation import parse_number, split_words
from pioche.engine.djardin.record import Record, parse_record
from pioche.engine.djardin.rules import MAX_CARDS, checked_cards
from pioche.engine.errors import PiocheError
from pioche.engine.text import quoted, source_name, tell_titles
from pioche.files import is_stream, output_file
from pioche.solvers.inputs import COMMENT, read_text, table_rows, without_exponent

MAX_RECORD_BYTES = 256 * 2**20
MAX_DECK_BYTES = 64 * 2**10
_RANGE = re.compile(r"(\d{1,9})(?:[-–]|\.\.)(\d{1,9})")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")
_LABEL = re.compile(r"^\s*[^\W\d][^\d:=]*[:=]")
_VALUE_HEADINGS = re.compile(r"(card|value|tile|card value|carte|valeur|tuile)s?")
_COUNT_HEADINGS = re.compile(r"(count|copie|copy|quantity|qty|n|nombre|quantité|exemplaire)s?")

Lines = list[tuple[int, str]]
Rows = Iterable[tuple[int, list[str]]]


def read_records(source: str | Path) -> Iterator[Record]:
    """The games in a file ("-" is standard input), each checked against the rules as it comes.

    Besides JSON Lines, the file may hold games spread over several lines, or a list of games.
    """
    name, text = source_name(source), read_text(source, limit=MAX_RECORD_BYTES)
    games = 0
    for line, document in _json_documents(text, name):
        games += 1
        try:
            record = parse_record(document)
            record.positions()
        except PiocheError as error:
            raise PiocheError(f"{name}, line {line} (game {games}): {error}") from None
        yield record
    if not games:
        raise PiocheError(f"{name} holds no game")


def _json_documents(text: str, name: str) -> Iterator[tuple[int, Any]]:
    decoder, start, line = json.JSONDecoder(), 0, 1
    while start < len(text):
        end = start + 1
        if text.startswith(("#", "//"), start):
            end = text.find("\n", start) % (len(text) + 1)
        elif not text[start].isspace() and text[start] != ",":
            try:
                document, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                problem = getattr(error, "msg", "too deep or too long").removesuffix(" at")
                raise PiocheError(
                    f"{name}, line {line}: this is not a record's JSON, or it is cut short "
                    f"({problem.lower().removesuffix(' starting')})"
                ) from None
            yield from (
                (line, game) for game in (document if type(document) is list else [document])
            )
        line += text.count("\n", start, end)
        start = end


class GameFile:
    """Saving a game again takes the place of its last save, or of `replacing`, and of no other."""

    def __init__(self, path: str | Path, replacing: Any = None) -> None:
        self.path, self._saved = path, replacing
        self._written: Any = None
        self.is_stream = is_stream(Path(path))
        if not all(isinstance(game, dict) and "turns" in game for game in self._games()):
            raise PiocheError(f"{source_name(path)} holds something other than Djardin games")

    def last_game(self) -> Any:
        if not (games := self._games(must_exist=True)):
            raise PiocheError(f"{source_name(self.path)} holds no game")
        return games[-1]

    def begin_game(self) -> None:
        self._saved = None

    def save(self, game: dict[str, Any]) -> None:
        if game == self._written:
            return
        lines = self._text().splitlines(keepends=True)
        stale = json.dumps(self._saved) + "\n"
        if stale in lines:
            del lines[len(lines) - 1 - lines[::-1].index(stale)]
        with output_file(self.path) as file:
            file.write("".join(lines) + json.dumps(game) + "\n")
        self._saved = self._written = game

    def _games(self, must_exist: bool = False) -> list[Any]:
        return [game for _, game in _json_documents(self._text(must_exist), source_name(self.path))]

    def _text(self, must_exist: bool = False) -> str:
        if not must_exist and (self.is_stream or not os.path.isfile(self.path)):
            return ""
        # Outside the command's context, in which a file that was read may not be written.
        text = contextvars.Context().run(read_text, self.path, limit=MAX_RECORD_BYTES).rstrip()
        return text and text + "\n"


def read_deck(source: str | Path) -> tuple[int, ...]:
    """The cards of a file: a list of values and ranges, or a table headed value,count."""
    name, text = source_name(source), read_text(source, limit=MAX_DECK_BYTES)
    texts = [COMMENT.sub("", line) for line in text.split("\n")]
    lines = [(number, line) for number, line in enumerate(texts, 1) if split_words(line)]
    for index, (number, line) in enumerate(lines):
        if _VALUE_HEADINGS.search(line.lower()):
            rows = table_rows(texts, number - 1, name)
            if columns := _heading(next(rows)[1]):
                _skip_titles(name, lines[:index], rest=lines[index:])
                found = _tabulated(name, rows, *columns)
                break
    else:
        found = _listed(name, _skip_titles(name, lines))
    cards = list(islice(found, MAX_CARDS + 1))
    if len(cards) > MAX_CARDS:
        raise PiocheError(f"{name} has more cards than the limit of {MAX_CARDS}")
    if not cards:
        raise PiocheError(f"{name} holds no card")
    return checked_cards(name, cards)


def _skip_titles(name: str, lines: Lines, rest: Lines | None = None) -> Lines:
    """Drop the opening lines that start with a word. With `rest`, all of `lines` must be such."""
    doubtful, cards = [], Lines()
    for index, (number, line) in enumerate(lines):
        words = split_words(_LABEL.sub("", line))
        ends = words[:1] + words[-1:]
        is_list = words and all(word[0].isdigit() or word[0] in "+-." for word in ends)
        is_mistyped = sum(map(str.isdigit, words)) > max(2, len(words) / 2)
        if (is_list or is_mistyped) and not _DATE.fullmatch(words[0]):
            if rest is not None:
                raise PiocheError(f"{name}, line {number}: cards come before the heading")
            cards = lines[index:]
            break
        doubtful += [number] * any(word.isdigit() for word in words)
    tell_titles(name, doubtful)
    return cards


def _heading(cells: list[str]) -> tuple[int, int] | None:
    """The columns of the values and of the counts, if this row names them."""
    cells = [cell.lower().replace("_", " ").strip("'") for cell in cells]
    values = [index for index, cell in enumerate(cells) if _VALUE_HEADINGS.fullmatch(cell)]
    counts = [index for index, cell in enumerate(cells) if _COUNT_HEADINGS.fullmatch(cell)]
    is_heading = len(values) == len(counts) == 1 and not any(map(str.isdigit, cells))
    return (values[0], counts[0]) if is_heading else None


def _tabulated(name: str, rows: Rows, value: int, count: int) -> Iterator[int]:
    for number, cells in rows:
        where, line = f"{name}, line {number}", " ".join(cells).strip()
        if _heading(cells) or line.lower().startswith("total") or set(line) <= set("-:|,; "):
            continue
        if len(cells) <= max(value, count):
            raise PiocheError(f"{where}: a value and a count are needed, not {quoted(line)}")
        copies = parse_number(
            without_exponent(cells[count].strip("'")), where, "a count", MAX_CARDS
        )
        yield from _values(cells[value].strip("'"), where) * copies


def _listed(name: str, lines: Lines) -> Iterator[int]:
    rows = [(number, split_words(_LABEL.sub("", line))) for number, line in lines]
    if len(rows) > 2 and all(len(words) == 2 for _, words in rows):
        raise PiocheError(
            f"{name} has two entries on each line, which could be two cards or a card and its "
            "count. Put value,count or count,value on a line above them, or one card on each line"
        )
    for number, words in rows:
        for word in words:
            yield from _values(word, f"{name}, line {number}")


def _values(word: str, where: str) -> list[int]:
    if re.fullmatch(r"\d*[x×*]\d*|\d+:\d*", word):
        advice = "put counts under a line value,count"
        raise PiocheError(f"{where}: {quoted(word)} is no card; {advice}")
    if not (span := _RANGE.fullmatch(word)):
        return [parse_number(without_exponent(word), where)]
    first, last = (parse_number(end, where) for end in span.groups())
    if first > last:
        raise PiocheError(f"{where}: the range {quoted(word)} runs backwards")
    return list(range(first, last + 1))
