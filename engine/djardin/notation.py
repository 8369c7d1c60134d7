"""Hands, tables, turns and decks as people type them, and the JSON of a bot that is a program."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pioche.engine.djardin.game import View
from pioche.engine.djardin.record import json_field, parse_numbers, parse_placement
from pioche.engine.djardin.rules import (
    MAX_CARDS,
    MAX_VALUE,
    STANDARD,
    Action,
    Exchange,
    Kind,
    Place,
    Play,
    Replace,
    checked_cards,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import PiocheError
from pioche.engine.text import (
    COMMENT,
    clean,
    quoted,
    read_text,
    source_name,
    table_rows,
    tell_titles,
    without_exponent,
)

PROTOCOL = 1
MAX_DECK_BYTES = 64 * 2**10
_SEPARATORS = re.compile(r"""[\s,;|\[\](){}"']+""")
_NUMBER = re.compile(r"(0|[1-9]\d*|0\d)(?:[.,]0{1,2})?")  # Spreadsheets may write 7 as 7.0.
_RANGE = re.compile(r"(\d{1,9})(?:[-–]|\.\.)(\d{1,9})")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")
_FREE_PLACES = {".", "·", "-", "_"}
_LABEL = re.compile(r"^\s*[^\W\d][^\d:=]*[:=]")
_LAST_TURN = re.compile(
    r"(exchanged?|play|played|lay|laid)[\s:=]*(\d{1,4})(?: cards?)?|replaced?|\?"
)
_TURN_KINDS: dict[str, Kind] = {"e": "exchange", "p": "play", "l": "play", "r": "replace"}
_VALUE_HEADINGS = re.compile(r"(card|value|tile|card value|carte|valeur|tuile)s?")
_COUNT_HEADINGS = re.compile(r"(count|copie|copy|quantity|qty|n|nombre|quantité|exemplaire)s?")

Lines = list[tuple[int, str]]
Rows = Iterable[tuple[int, list[str]]]


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text) if word]


def _number(word: str, where: str, what: str = "a card", limit: int = MAX_VALUE) -> int:
    found = _NUMBER.fullmatch(without_exponent(word))
    if not found or len(found[1]) > 9 or int(found[1]) > limit:
        raise PiocheError(
            f"{where}: {quoted(word)} is not {what}, which is a whole number from 0 to {limit}"
        )
    return int(found[1])


def parse_hand(text: str) -> tuple[int, ...]:
    """Cards split by commas, spaces or semicolons, as in "5,14,19"."""
    cards = tuple(_number(word, "the hand") for word in _words(clean(text)))
    if not cards:
        raise PiocheError("the hand is empty; it looks like 5,14,19")
    return cards


def parse_last_turns(text: str) -> list[tuple[Kind, int] | None]:
    """One turn for each opponent, as in "exchange 3, play 2, replace, ?"."""
    turns: list[tuple[Kind, int] | None] = []
    for item in re.split("[,;]", clean(text).lower().strip(" ,;")):
        if not (found := _LAST_TURN.fullmatch(item.strip())):
            raise PiocheError(
                f"{quoted(item.strip())} is not a last turn, which is 'exchange N' or 'play N' "
                "with the number of cards, 'replace', or '?'"
            )
        word, count = found[1] or found[0], int(found[2] or 1)
        turns.append(None if word == "?" else (_TURN_KINDS[word[0]], count))
    return turns


def parse_table(text: str, *, size: int = STANDARD.table_size) -> Table:
    """Top cards in rows split by "/" or line ends, with "." for a free place: "4 10 / 17 2"."""
    text = clean(text)
    if re.search(r"(^|[,/\n])\s*,|,\s*/", text):
        raise PiocheError("the table has an empty entry; write . for a free place")
    lines = re.split(r"[/\n]|\]\s*,?\s*\[", text)
    if len(lines) == 1:
        lines = text.split(";") if all(len(_words(row)) != 1 for row in text.split(";")) else lines
    filled = [index for index, line in enumerate(lines) if _words(line)] or [0]
    lines = lines[filled[0] : filled[-1] + 1]
    rows = [_words(line) for line in lines]
    tops = {}
    for row, words in enumerate(rows):
        if len(words) != len(rows[0]):
            count = f"{len(words)} {'entry' if len(words) == 1 else 'entries'}"
            fault = f"row {row} has {count} and row 0 has {len(rows[0])}"
            raise PiocheError(f"the table is ragged: {fault}; write . for a free place")
        for column, word in enumerate(words):
            if word not in _FREE_PLACES:
                tops[row, column] = _number(word, f"the table, row {row}")
    if not tops:
        raise PiocheError('the table has no card; it looks like "4 10 / 17 2"')
    return Table(tops, size=size)


def read_deck(source: str | Path) -> tuple[int, ...]:
    """The cards of a file: a list of values and ranges, or a table headed value,count."""
    name, text = source_name(source), read_text(source, limit=MAX_DECK_BYTES)
    texts = [COMMENT.sub("", line) for line in text.split("\n")]
    lines = [(number, line) for number, line in enumerate(texts, 1) if _words(line)]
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
        words = _words(_LABEL.sub("", line))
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
        copies = _number(cells[count].strip("'"), where, "a count", MAX_CARDS)
        yield from _values(cells[value].strip("'"), where) * copies


def _listed(name: str, lines: Lines) -> Iterator[int]:
    rows = [(number, _words(_LABEL.sub("", line))) for number, line in lines]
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
        return [_number(word, where)]
    first, last = (_number(end, where) for end in span.groups())
    if first > last:
        raise PiocheError(f"{where}: the range {quoted(word)} runs backwards")
    return list(range(first, last + 1))


def action_document(action: Action | Place, drawn: int | None = None) -> dict[str, Any]:
    """As in a record. A replacement is `true` until its card is `drawn`."""
    if isinstance(action, Play):
        return {"play": [placement._asdict() for placement in action.placements]}
    if isinstance(action, Exchange):
        return {"exchange": action.cards}
    return {"replace": True if isinstance(action, Replace) else {"card": drawn, "at": action}}


def question(
    view: View, drawn: int | None, seed: int, is_new_game: bool, seconds: float | None
) -> dict[str, Any]:
    return {
        "protocol": PROTOCOL,
        "ask": "act" if drawn is None else "cover",
        "new_game": is_new_game,
        "seed": seed,
        "seconds": seconds,
        "rules": vars(view.rules),
        "seat": view.seat,
        "hand": view.hand,
        "drawn": drawn,
        "table": [{"card": card, "at": at} for at, card in view.table.items()],
        "placements": [way._asdict() for way in view.placements()],
        "can_draw": view.can_draw,
        "hand_sizes": view.hand_sizes,
        "stock_size": view.stock_size,
        "discard_size": view.discard_size,
        "discards": view.discards,
        "played": view.played(),
        "history": [
            turn._asdict() | {"placements": [laid._asdict() for laid in turn.placements]}
            for turn in view.history
        ],
    }


def parse_answer(line: bytes, *, is_cover: bool) -> Action | Place:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    wanted = ["at"] if is_cover else ["play", "exchange", "replace"]
    given = [key for key in wanted if type(answer) is dict and answer.get(key) not in (None, False)]
    if len(given) != 1:
        keys = ", ".join(map(json.dumps, wanted))
        text = quoted(line.decode(errors="replace").strip())
        raise PiocheError(
            f"it printed {text}, not a JSON object with {'one of ' * (not is_cover)}{keys}"
        )
    if is_cover:
        return parse_placement({**answer, "card": 0}, "the answer").at
    if given == ["play"]:
        return Play(
            [
                parse_placement(way, "the answer")
                for way in json_field(answer, "play", list, "the answer")
            ]
        )
    return (
        Replace()
        if given == ["replace"]
        else Exchange(parse_numbers(answer["exchange"], "the cards exchanged"))
    )
