"""Lists of moves as people bring them. Each line is used, is plainly not moves, or is refused."""

import functools
import io
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pioche.engine.arguments import expect, items
from pioche.engine.errors import IllegalMoveError, Message, PiocheError, error_at
from pioche.engine.freecell.base_board import BaseBoard, exists, exposed_series, places_of
from pioche.engine.freecell.notation import MOVES_LIMIT
from pioche.engine.freecell.notation.move_writer import CELL_LETTERS, uncounted_length
from pioche.engine.freecell.notation.spelling import english, plain
from pioche.engine.freecell.rules import (
    FOUNDATION,
    MAX_COLUMNS,
    RULES_LINE,
    Card,
    Move,
    Place,
    Rules,
    fits,
    place_name,
)
from pioche.engine.text import check_size, clean, quoted, split_json, tell_titles

# A place; the card to go on; the first empty cell or column; or "f", the sixth cell or else home.
Target = Place | Card | Literal["cell", "column", "f"]


class Written(NamedTuple):
    """A move as it was written. The board supplies what the text leaves out."""

    source: Place | None
    target: Target
    cards: tuple[Card, ...] | None = None
    length: int | None = None
    text: str = ""  # Empty for a move that was not typed: a `Move`, or one in JSON.

    def on(self, board: BaseBoard, reading: str) -> Move:
        """The move that this usually means here. The board judges whether it is legal."""
        source, target = self.source or self._source_on(board), self._target_on(board)
        return Move(self._cards_on(board, source, target, reading), source, target)

    def other_lengths(self, board: BaseBoard, move: Move) -> list[int]:
        """The other numbers of cards that it could take, if it fills a column and has no count."""
        is_open = self.cards is None and self.length is None and move.target.kind == "column"
        if not (is_open and move.cards) or board.cards_at(move.target):
            return []
        lengths = range(1, len(exposed_series(board, move.source)) + 1)
        return [length for length in lengths if length != len(move.cards)]

    def _source_on(self, board: BaseBoard) -> Place:
        head = self.cards and self.cards[0]
        return next((at for at in places_of(board) if head in board.cards_at(at)), FOUNDATION)

    def _target_on(self, board: BaseBoard) -> Place:
        if isinstance(target := self.target, Place):
            return target
        if target == "f":
            cell = Place("cell", CELL_LETTERS.index("f"))
            return cell if exists(board, cell) else FOUNDATION
        kind, end = ("column", (target,)) if isinstance(target, Card) else (target, ())
        for place in places_of(board):
            if place.kind == kind and board.cards_at(place)[-1:] == end:
                return place
        if end:
            raise IllegalMoveError(Message("no_column_ends_with", card=target))
        raise IllegalMoveError(Message("no_empty_cell" if kind == "cell" else "no_empty_column"))

    def _cards_on(
        self, board: BaseBoard, source: Place, target: Place, reading: str
    ) -> tuple[Card, ...]:
        if source == FOUNDATION or not exists(board, source) or not exists(board, target):
            return self.cards or ()
        there, series = board.cards_at(source), exposed_series(board, source)
        if self.cards is not None:  # A card that is named alone takes along those that lie on it.
            leads = self.source is None and len(self.cards) == 1 and self.cards[0] in series
            return series[series.index(self.cards[0]) :] if leads else self.cards
        if self.length is not None:
            if self.length > len(there) > 0:
                fault = Message("not_so_many_cards", length=self.length, place=place_name(source))
                raise IllegalMoveError(fault)
            return there[-self.length :]
        if target.kind != "column":
            return series[-1:]
        if parents := board.cards_at(target):
            starts = (n for n, card in enumerate(series) if fits(card, parents[-1], board.rules))
            return series[next(starts, -1) :]
        return series[-uncounted_length(board, source, reading) :]


class MoveList:
    """Written moves and their line numbers. Equal moves are one object, to save memory."""

    def __init__(self) -> None:
        self.moves: list[Written] = []
        self.lines = array("I")  # 0 for a move that was not typed.

    def add(self, moves: Sequence[Written], line: int = 0) -> None:
        self.moves += moves
        self.lines.extend([line] * len(moves))

    def name(self, index: int) -> str:
        """What a message calls a move."""
        text, line = self.moves[index].text, self.lines[index]
        return (
            Message("typed_move", number=index + 1, text=text, line=line)
            if line
            else str(index + 1)
        )

    def refusal(self, index: int, error: PiocheError) -> Message:
        return Message("written_move_illegal", move=self.name(index), fault=error.message)


def move_list(moves: Any, rules: Rules, name: str | None = None) -> MoveList:
    """The moves in a text, or in a list of moves or of their JSON, legal or not."""
    reader = _Reader(name or Message("the_text"), rules.columns)
    if not isinstance(moves, str):
        reader.moves.add([_as_written(each) for each in items(moves, "moves, or their text")])
        return reader.moves
    check_size(moves, MOVES_LIMIT, reader.name)
    text = _COMMENT.sub("", clean(moves))
    before, document, after = split_json(text, _JSON, reader.name)
    reader.read(before)
    if document is not None:
        reader.read_json(document)
        reader.read(after)
    elif text.strip() and not reader.moves.moves:
        examples = Message("move_examples")
        raise PiocheError(Message("no_moves_found", name=reader.name, examples=examples))
    tell_titles(reader.name, reader.doubtful_titles)
    return reader.moves


def _as_written(move: Any) -> Written:
    expect(move := move_from_json(move) if isinstance(move, Mapping) else move, Move, "a Move")
    return Written(move.source, move.target, move.cards)


# The ways of writing one move: a code such as 3a, a phrase such as "TS on JH", or JSON.


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


_SPOT = f"(?:10|[1-9{CELL_LETTERS}h])"
# Other programs write r for the first free cell, and 0 for the tenth column.
_CODE, _CODE_WITH_0 = (
    re.compile(rf"({spot})(?: ?(?:->|>|→) ?|-| to )?({spot}|(?<=\d)r)(?:v([1-9a-d]))?", re.I)
    for spot in (_SPOT, f"(?:{_SPOT}|0)")
)
_RANK, _SUIT = _any_of(english().ranks), _any_of(english().suits)
_CARD = rf"(?:{_RANK}-?{_SUIT}|{_SUIT}-?{_RANK}|[\U0001f0a1-\U0001f0de])"
_NUMBERED = rf"(?:(?:col|column|(?:free )?cell|stack|freecell) \d\d?|cell [{CELL_LETTERS}])"
_PLACE = rf"(?:{_NUMBERED}|(?:the )?foundations?|home)"
_EMPTY = r"(?:(?:empty )?(?:(?:free ?)?cell|temp)|empty(?: column| pile| stack)?|space)"
PHRASE = re.compile(
    rf"""(?<!\w) (?:move\ )? (?:the\ )? (?:
        (?: (?P<cards>{_CARD}(?:\ {_CARD}){{0,12}}) | (?P<count>a|[1-9]\d?)\ cards?(?=\ from) )
        (?:\ from\ (?P<source>{_PLACE.replace(" ", "[ ]")}))?
      | (?:from\ )? (?P<only_source>{_NUMBERED.replace(" ", "[ ]")})
    ) (?: (?:\ (?:to|onto|on|into|in)\ |\ ?(?:->|→)\ ?) (?:(?:the|an?)\ )?
          (?P<target>{f"{_PLACE}|{_EMPTY}".replace(" ", "[ ]")}|{_CARD})
        | \ (?:out|home)
    ) (?!\w)
    | (?<![\w-]) (?P<code>{_SPOT}(?:\ to\ |\ (?:->|>|→)\ ){_SPOT}) (?![\w-])""",
    re.I | re.X,
)


@functools.lru_cache(maxsize=4096)
def from_codes(word: str, columns: int = 0) -> tuple[Written, ...]:
    """The move that a word is in standard notation, several if they were run together, or none."""
    codes = list((_CODE_WITH_0 if columns == MAX_COLUMNS else _CODE).finditer(word))
    # Neither a deal's number, such as 1941, nor a word, such as "each", is a run of moves.
    is_other = len(codes) > 1 and (word.isalpha() or (word.isdigit() and len(word) <= 10))
    if is_other or "".join(code[0] for code in codes) != word:
        return ()
    return tuple(_from_code(*code.group(0, 1, 2, 3)) for code in codes)


@functools.lru_cache(maxsize=4096)
def _from_code(text: str, source: str, target: str, count: str | None) -> Written:
    length = int(count, 16) if count else None
    open_targets: dict[str, Target] = {"f": "f", "r": "cell"}
    goal = open_targets.get(target.lower()) or _spot(target)
    return Written(_spot(source), goal, None, length, text)


def _spot(letter: str) -> Place:
    if letter.isdigit():
        return Place("column", (int(letter) or MAX_COLUMNS) - 1)
    return FOUNDATION if letter in "hH" else Place("cell", CELL_LETTERS.index(letter.lower()))


@functools.lru_cache(maxsize=4096)
def from_phrase(text: str) -> Written:
    """The move in a text that `PHRASE` matched."""
    found = PHRASE.fullmatch(text)
    assert found
    if found["code"]:
        return from_codes(text)[0]
    source = found["source"] or found["only_source"]
    cards = _cards(found["cards"].split()) if found["cards"] else None
    length = None if not found["count"] else 1 if found["count"] in "aA" else int(found["count"])
    target = _target(found["target"] or "home")
    return Written(_place(source) if source else None, target, cards, length, text)


def move_from_json(move: Any) -> Move:
    match move:
        case {"cards": [_, *_] as words, "from": str(source), "to": str(target)}:
            return Move(_cards(words), _place(source), _place(target))
    raise PiocheError(Message("json_move_form"))


def _target(words: str) -> Target:
    if re.fullmatch(_EMPTY, words, re.I):
        return "cell" if re.search("cell|temp", words, re.I) else "column"
    return _cards([words])[0] if re.fullmatch(_CARD, words, re.I) else _place(words)


def _place(words: str) -> Place:
    """fc-solve's stacks and freecells count from 0, our columns and cells from 1."""
    words = " ".join(plain(words).lower().split()).rstrip(".")
    if not re.fullmatch(_PLACE, words):
        raise PiocheError(Message("word_is_no_place", word=quoted(words)))
    if not re.fullmatch(_NUMBERED, words):
        return FOUNDATION
    kind, _, number = words.rpartition(" ")
    if not number.isdigit():
        return _spot(number)
    index = int(number) - (kind not in ("stack", "freecell"))
    return Place("cell" if kind.endswith("cell") else "column", index)


def _cards(words: Sequence[Any]) -> tuple[Card, ...]:
    for word in words:
        if not (isinstance(word, str) and english().read(word.strip())):
            raise PiocheError(Message("not_a_playing_card", word=quoted(str(word))))
    return tuple(card for word in words for card in english().read(word.strip()))


# Whole texts: which of their words are moves, and which are numbers, labels, titles or pictures.

_COMMENT = re.compile(r"^[ \t]*(?:#|//|```).*", re.M)
_JSON = re.compile(r"^[ \t]*(?=\{|\[\s*\{)", re.M)
_BETWEEN = r"""\s,;|/"'`*\[\]"""
_WORD = re.compile(rf"(?<![^{_BETWEEN}])[^{_BETWEEN}\w]*+\w[^{_BETWEEN}]*")  # Not a rule: -=-=-.
_LONG_WORD = re.compile(r"[^\W\d_]{3}")
_LINKS = {"then", "and", "next", "first", "finally", "now", "play", "put", "puis", "et"}
_SHORT_WORDS = ["as", "ad", "be", "he", "ha", "st", "de", "ce", "ca", "sa", "ta", "da"]
_PLAIN_WORDS = {"Ah", *_SHORT_WORDS, *map(str.title, _SHORT_WORDS)}  # Also cards, or codes.
_VERB = re.compile(r"\bmoves? (?!\d+\b)", re.I)
_REMARK = re.compile(r"\((?:on \S{1,3}|([^()]{0,80}))\)")
_LABEL = re.compile(
    r"(?:(?P<counting>(?:move|step|line|row|solution)?s? ?[-–\d ]*)|[^:]{1,80}):", re.I
)

# What `solve` and `fc-solve -sam` print round their moves. Cards such as 4H look like moves.
_RULES_LINE = re.compile(RULES_LINE)
_PICTURE_START = re.compile(
    r"(?:Foundations|Founds|Freecells|Cells|FC):.*|.*\bH-\w+ C-\w+ D-\w+ S-\w+|--(?: --)+"
)
_PICTURE_ROW = re.compile(r"(?:(?:(?:10|[2-9ATJQK])[CDHS]|:|-+)(?: |$)){0,60}|1 2 3 4[\d ]*")

# Numbers that are plainly no moves, and words that show a move where none could be read.
_COUNTED = re.compile(
    r"""\b(?:game|deal|seed|freecell|no|number|part|page|version|level|donne|partie|in|is|of
            |time|score|length|iteration|depth|states)\b[ .:=]*\d[\d,.]*(?!\w)
      | \b\d[\d,.]{0,20}\ (?:moves?|coups?|cards|cells|positions?|states|s|sec\w*|min\w*|of)\b
      | \b\d+([-/.:])\d+\1\d+\b | \b\d\d?:\d\d\b""",
    re.I | re.X,
)
_MEANT_AS_MOVE = re.compile(
    r"""\b(?:from|to|onto|into)\ (?:(?:the|an?|empty|free)\ ){0,2}
        (?:col|column|cell|stack|pile|temp|foundations?|home)\b
      | \b(?:of\ (?:clubs|diamonds|hearts|spades)|undo)\b""",
    re.I | re.X,
)


class _Reader:
    def __init__(self, name: str, columns: int) -> None:
        self.name, self.moves = name, MoveList()
        self.doubtful_titles: list[int] = []
        self._codes = functools.partial(from_codes, columns=columns)
        self._last_number = (0, "")  # That of a numbered move, and the mark after it.

    def read(self, text: str) -> None:
        for number, line in _outside_pictures(io.StringIO(text)):
            try:
                self.moves.add(self._moves_on(line, number), number)
            except PiocheError as error:
                raise error_at(self.name, number, error.message) from None

    def read_json(self, document: Any) -> None:
        moves = document.get("moves") if isinstance(document, dict) else document
        if not isinstance(moves, list):
            raise PiocheError(Message("json_without_moves", name=self.name))
        for number, move in enumerate(moves, start=1):
            try:
                codes = self._codes(move) if isinstance(move, str) else ()
                self.moves.add(codes or [_as_written(move_from_json(move))])
            except PiocheError as error:
                fault = Message("at_json_move", name=self.name, number=number, fault=error.message)
                raise PiocheError(fault) from None

    def _moves_on(self, line: str, number: int) -> list[Written]:
        if codes := self._codes(line):
            return list(codes)
        line = _REMARK.sub(lambda remark: remark[0] if _move_words(remark[1] or "") else " ", line)
        line = _without_label(line).strip()
        moves: list[Written] = []
        unknown, start = [], 0
        for phrase in PHRASE.finditer(line) if re.search("[o→>]|in", line, re.I) else ():
            unknown += self._read_words(line[start : phrase.start()], moves, before_move=True)
            moves.append(from_phrase(phrase[0]))
            start = phrase.end()
        rest, after = line[start:], len(moves)
        if trailing := self._read_words(rest, moves):
            is_remark = start and _LONG_WORD.search(rest) and not _move_words(rest)
            unknown += [] if is_remark else trailing
            del moves[after:]
        if not unknown:
            return moves
        if not start and (_LONG_WORD.search(line) or not _WORD.search(_COUNTED.sub("", line))):
            suspects = _move_words(line)
            if not suspects:
                return []
            if not self.moves.moves and len(suspects) == 1 and suspects[0].isdigit():
                self.doubtful_titles.append(number)
                return []
        examples = Message("move_examples")
        raise PiocheError(Message("word_is_no_move", word=quoted(unknown[0]), examples=examples))

    def _read_words(self, text: str, moves: list[Written], before_move: bool = False) -> list[str]:
        """Add the codes in a text to `moves`, and return the words that were not understood."""
        words = [sys.intern(word[0]) for word in _WORD.finditer(_VERB.sub("", text))]
        unknown = []
        for word, following in pairwise([*words, "a move" if before_move else ""]):
            code = word.rstrip(".!")
            if following and not (following.lower() in _LINKS and self._codes(code)):
                if self._is_number(word, len(moves)):
                    continue
                code = word if code.isdigit() else code  # "27. 3a" may be one move or two.
            moves += (codes := self._codes(code))
            if not codes and word.lower() not in _LINKS:
                unknown.append(word)
        return unknown

    def _is_number(self, word: str, earlier_on_line: int) -> bool:
        """Whether a word is the next move's number. "27" is also a move, so it must count on."""
        digits, mark = (word[:-1], word[-1]) if word[-1] in ".)" else (word, "")
        if not (digits.isdecimal() and len(digits) < 8 and (mark or not earlier_on_line)):
            return False
        number, (last, last_mark) = int(digits), self._last_number
        is_number = number == last + 1 and (mark == last_mark or not last)
        if mark and not is_number:
            count = len(self.moves.moves) + earlier_on_line
            skips_ahead = not earlier_on_line and (0 < last < number or not count)
            is_number = mark == ")" or not self._codes(digits) or number == count + 1 or skips_ahead
        if is_number:
            self._last_number = number, mark
        return is_number


def _outside_pictures(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines that hold more than a comment, or a printed board and its title."""
    drawn: set[str] | None = None  # The cards of the picture that is going by.
    for number, line in enumerate(lines, start=1):
        line = re.sub(r"\s\s+|[^\S ]", " ", re.split("#|\\s//", line, maxsplit=1)[0]).strip()
        if _PICTURE_START.fullmatch(line):
            drawn = set()
        elif drawn is not None and (line or not drawn) and _is_new_row(line, drawn):
            drawn.update(re.findall(r"\w+[CDHS]", line))
        else:
            drawn = None
            if line and not _RULES_LINE.fullmatch(line):
                yield number, line


def _is_new_row(line: str, drawn: set[str]) -> bool:
    return bool(_PICTURE_ROW.fullmatch(line)) and drawn.isdisjoint(line.split())


def _without_label(line: str) -> str:
    """A line without its "Solution:" or "12:". "Moves: 75" is kept, as 75 may be a count."""
    if not (label := _LABEL.match(line)):
        return line
    rest = line[label.end() :]
    if label["counting"] is not None and not label[0].lower().startswith("moves:"):
        return rest
    is_kept = _move_words(label[0]) or rest.strip(" .").isdigit() or not _LONG_WORD.search(label[0])
    return line if is_kept else rest


def _move_words(text: str) -> list[str]:
    """Whatever in a text looks like a move or a card. Words such as "be" and "as" do not."""
    suspects = _MEANT_AS_MOVE.findall(text)
    for found in _WORD.finditer(_COUNTED.sub(" ", text)):
        word = found[0].strip("().!?:")
        is_card = len(word) <= 3 and english().read(word)
        if (is_card or from_codes(word)) and word not in _PLAIN_WORDS:
            suspects.append(sys.intern(word))
    return suspects
