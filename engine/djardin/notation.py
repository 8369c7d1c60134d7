"""Hands, tables and turns as people type them, and the JSON of a bot that is a program."""

import json
import re
from collections import Counter
from collections.abc import Iterable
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
    Rules,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import Message, PiocheError
from pioche.engine.text import clean, quoted

PROTOCOL = 1
_SEPARATORS = re.compile(r"""[\s,;|\[\](){}"']+""")
_NUMBER = re.compile(r"(0|[1-9]\d*|0\d)(?:[.,]0{1,2})?")  # Spreadsheets may write 7 as 7.0.
_DECK_ENTRY = re.compile(r"(\d{1,4})(?:[-–](\d{1,4}))?(?:[x×*]([1-9]\d{0,3}))?")
_FREE_PLACES = {".", "·", "-", "_"}
_LAST_TURN = re.compile(
    r"(exchanged?|play|played|lay|laid)[\s:=]*(\d{1,4})(?: cards?)?|replaced?|\?"
)
_TURN_KINDS: dict[str, Kind] = {"e": "exchange", "p": "play", "l": "play", "r": "replace"}


def split_words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text) if word]


def parse_number(word: str, where: str, what: str = "a card", limit: int = MAX_VALUE) -> int:
    found = _NUMBER.fullmatch(word)
    if not found or len(found[1]) > 9 or int(found[1]) > limit:
        raise PiocheError(
            f"{where}: {quoted(word)} is not {what}, which is a whole number from 0 to {limit}"
        )
    return int(found[1])


def parse_hand(text: str) -> tuple[int, ...]:
    """Cards split by commas, spaces or semicolons, as in "5,14,19"."""
    cards = tuple(parse_number(word, "the hand") for word in split_words(clean(text)))
    if not cards:
        raise PiocheError("the hand is empty; it looks like 5,14,19")
    return cards


def parse_deck(text: str) -> list[int]:
    """Values and ranges, each perhaps with its number of copies, as in "0 1-10×7 12"."""
    cards: list[int] = []
    for word in split_words(re.sub(r"\s*([-–x×*])\s*", r"\1", clean(text).lower())):
        found = _DECK_ENTRY.fullmatch(word)
        if not found or (first := int(found[1])) > (last := int(found[2] or first)):
            raise PiocheError(Message("dj_deck_entry", word=quoted(word)))
        copies = int(found[3] or 1)
        if (count := len(cards) + (last + 1 - first) * copies) > MAX_CARDS:
            deck = Message("dj_the_deck")
            raise PiocheError(Message("dj_many_cards", what=deck, count=count, most=MAX_CARDS))
        cards += [*range(first, last + 1)] * copies
    return cards


def deck_text(deck: Iterable[int]) -> str:
    """The reverse of `parse_deck`."""
    runs: list[tuple[int, int, int]] = []
    for card, copies in sorted(Counter(deck).items()):
        is_next = runs and runs[-1][1:] == (card - 1, copies)
        runs.append((runs.pop()[0] if is_next else card, card, copies))
    return " ".join(
        f"{first}{f'-{last}' * (last > first)}{f'×{copies}' * (copies > 1)}"
        for first, last, copies in runs
    )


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


def parse_table(text: str, *, size: int = STANDARD.table_size, rules: Rules = STANDARD) -> Table:
    """Top cards in rows split by "/" or line ends, with "." for a free place: "4 10 / 17 2"."""
    text = clean(text)
    if re.search(r"(^|[,/\n])\s*,|,\s*/", text):
        raise PiocheError("the table has an empty entry; write . for a free place")
    lines = re.split(r"[/\n]|\]\s*,?\s*\[", text)
    if len(lines) == 1:
        lines = (
            text.split(";") if all(len(split_words(row)) != 1 for row in text.split(";")) else lines
        )
    filled = [index for index, line in enumerate(lines) if split_words(line)] or [0]
    lines = lines[filled[0] : filled[-1] + 1]
    rows = [split_words(line) for line in lines]
    tops = {}
    for row, words in enumerate(rows):
        if len(words) != len(rows[0]):
            count = f"{len(words)} {'entry' if len(words) == 1 else 'entries'}"
            fault = f"row {row} has {count} and row 0 has {len(rows[0])}"
            raise PiocheError(f"the table is ragged: {fault}; write . for a free place")
        for column, word in enumerate(words):
            if word not in _FREE_PLACES:
                tops[row, column] = parse_number(word, f"the table, row {row}")
    if not tops:
        raise PiocheError('the table has no card; it looks like "4 10 / 17 2"')
    return Table(tops, size=size, rules=rules)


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
    allowed = {"exchange_limit": view.exchange_limit, "can_replace": view.can_replace}
    return {
        "protocol": PROTOCOL,
        "ask": "act" if drawn is None else "cover",
        "new_game": is_new_game,
        "seed": seed,
        "seconds": seconds,
        "rules": {"deck": view.rules.deck, **view.rules.stated()},
        "seat": view.seat,
        "hand": view.hand,
        "drawn": drawn,
        "table": [{"card": card, "at": at} for at, card in view.table.items()],
        "placements": [way._asdict() for way in view.placements()],
        "can_draw": view.can_draw,
        **(allowed if view.rules.house_rules() else {}),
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
