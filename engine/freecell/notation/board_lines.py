"""The first step of reading a board: what each line of the text is, and the cards on it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, dropwhile, pairwise, takewhile
from typing import Any, Literal, NamedTuple

from pioche.engine.errors import Message, PiocheError, error_at
from pioche.engine.freecell.notation.spelling import Spelling, likeliest_spelling, plain
from pioche.engine.freecell.rules import CARDS, MAX_COLUMNS, MIN_COLUMNS, Card, card_of
from pioche.engine.text import quoted, split_json

_JSON = re.compile(r'^[ \t]*(?=\{\s*"[^"\n]*"\s*:|\[\s*\[\s*["\]]|\[\s*\{)', re.M)
_COLUMNS = re.compile(r"tableau(?:.?piles)?|col(?:umn)?s|cascades|stacks|piles|board", re.I)
_DEEPEST = 6


def _numbered_lines(text: str, name: str) -> list[tuple[int, str]]:
    """A text's lines with their numbers. A JSON document gives a line for each list of cards."""
    before, document, after = split_json(text, _JSON, name)
    lines = list(enumerate(before.removesuffix("\n").split("\n"), start=1))
    if document is None:
        return lines
    lines, place = lines if before.strip() else [], len(before)
    for line in _lines(document, "", 0):
        if first := re.search(r"\w+", line.rpartition(":")[2]):
            place = max(place, text.find(first[0], place))
        lines.append((text.count("\n", 0, place) + 1, line))
    return lines + [each for each in enumerate(after.split("\n"), start=1) if each[1].strip()]


def _lines(value: Any, key: str, depth: int) -> Iterator[str]:
    is_tableau = not key or _COLUMNS.fullmatch(key)
    if isinstance(value, dict) and isinstance(value.get("board"), str):  # As our commands print.
        yield from value["board"].split("\n")
    elif isinstance(value, dict) and is_tableau and depth < _DEEPEST:
        for inner_key, inner in value.items():
            yield from _lines(inner, inner_key, depth + 1)
    elif isinstance(value, list) and (is_tableau or key.lower() == "rows"):
        word = "Row" if key.lower() == "rows" else "Column"
        for number, pile in enumerate(value, start=1):
            yield f"{word} {number}: {_words(pile, depth)}" if key else _words(pile, depth)
    else:
        yield f"{key.replace('_', ' ')}: {_words(value, depth)}"


def _words(value: Any, depth: int) -> str:
    """Whatever a value holds, in order, with "-" for what is empty."""
    if isinstance(value, list | dict) and depth < _DEEPEST:
        parts = value if isinstance(value, list) else [p for pair in value.items() for p in pair]
        return " ".join(_words(part, depth + 1) for part in parts) or "-"
    if isinstance(value, list | dict):
        return "?"
    return "-" if value is None else " ".join(str(value).split()) or "-"


Texts = Sequence[tuple[int, str]]  # Lines with their numbers.

_WORD = re.compile(r"[^\s,;|:=/>→]+")
_RULE = re.compile(r"[-=_+:|~─\s]*")  # A line drawn across the page.
_COMMENT = re.compile(
    r"""\# (?! \d\d? (?:\s*: | (?:\s+\w{2,3}){3}\s) ) .*  # but "#3:" and "#3 7D TD TH" are labels
      | ^\s* (?://|%|```) .*
      | \s//\s .*""",
    re.X,
)

_HOME = r"(?:fo?u?ndation|found|deck|base)s?|home(?: ?cells?)?|out"
_CELLS = r"free(?:[ _-]?(?:cell|space)s?)?|cells?|fc|temp"
_CELLS += r"|(?:cellule|case)s?(?: libres?)?|r[eé]serves?"
_BARE_HEADER = re.compile(
    rf"(?P<banner> *[-=_]{{2,}})?[#*\s[]*(?!free.?cell[-=_\s]*$)"
    rf"(?P<word>(?P<home>{_HOME})|{_CELLS})(?(banner)[-=_\s]*)[#*:\s\]]*",
    re.I,
)
_COLUMN = r"(?:col(?:umn|onne)?|stack|pile|cascade|tableau)"
_ROW = r"(?:row|ligne|rang[eé]e?|line)"
_UNNUMBERED = re.compile(rf"^ *({_COLUMN}|{_ROW}) *:", re.I | re.M)
# These name every card, but not in the order of a board.
_FOREIGN = {
    "PDDL": r"^ *\( *define\b",
    "KPatience XML": r"^ *<kpat",
    "HTML": r"^ *<(?:!doctype html|html)",
    "XML": r"^ *<(?:\?xml|svg)",
    "RTF": r"\A\{\\rtf",
}
# fc-solve draws more than four cells in two rows, each underlined.
_TWO_ROWS = re.compile(r"^(.{16}) {8}(H-.*)\n(?:--- ?)+\n(.*)\n(?:--- ?)+$", re.M)


def uncommented(text: str, name: str) -> Texts:
    """The numbered lines of a text, without comments. Other programs' formats are refused."""
    for kind, opening in _FOREIGN.items():
        if re.search(opening, text, re.I | re.M):
            raise PiocheError(Message("format_not_read", name=name, format=kind))
    text = _TWO_ROWS.sub(r"\1\3 \2\n\n\n", text)
    if len(_UNNUMBERED.findall(text)) >= MIN_COLUMNS:
        numbers = count(1)
        text = _UNNUMBERED.sub(lambda label: f"{label[1]} {next(numbers):2}:", text)
    return [
        (number, line.strip("# ") if _BARE_HEADER.fullmatch(line) else _COMMENT.sub("", line))
        for number, line in _numbered_lines(text, name)
        if _BARE_HEADER.fullmatch(line) or not _COMMENT.match(line.lstrip())
    ]


def header_readings(texts: Texts, cells: int) -> list[Texts]:
    """The ways to read a bare "Free cells:" or "Foundations:" that has cards on the next line.

    The first leaves the lines as they are; each other joins a header to those cards.
    """
    readings = [texts]
    bare = [(index, _BARE_HEADER.fullmatch(text)) for index, (_, text) in enumerate(texts)]
    for index, header in [(index, header) for index, header in bare if header][:2]:
        below = list(dropwhile(lambda each: _is_rule(each[1]), texts[index + 1 :]))
        short = takewhile(lambda each: 0 < len(each[1].strip()) <= 4, below)
        below = list(short) or below[:1]
        words = " ".join(text for _, text in below)
        most = CARDS if header["home"] else cells
        if ":" not in words and 0 < len(_WORD.findall(words)) <= most:
            joined = {texts[index]: (below[0][0], f"{header['word']}:  {words}")}
            readings += [
                [joined.get(each, each) for each in reading if each not in below]
                for reading in readings
            ]
    return readings


def _is_rule(text: str) -> bool:
    return bool(_RULE.fullmatch(text)) and len(re.findall("[-=_~─]", text)) > 2


Kind = Literal["cards", "blank", "prose", "heading", "cells", "cell count", "foundations"]

_CELL_WIDTH = 4
_DELIMITERS = ";|,\t"
_NOISE = re.compile(r"[\"'`*\[\]{}()“”\u2018\u2019«»]")  # Quotes and brackets round cards.
_EMPTY_BOX = re.compile(r"\[ {0,3}\]")
_GAP = re.compile(r"[-–—_.·]+|EMPTY|NONE|NIL|NULL|VIDES?|AUCUNE?|RIEN|0")  # An empty place.
_FOUR_GAPS = re.compile(r"\s*[-_]+(?:\s+[-_]+){3}\s*")
_HEADERS: dict[Kind, re.Pattern[str]] = {
    "foundations": re.compile(rf"\W*(?:{_HOME})\b", re.I),
    "cells": re.compile(rf"\W*(?:{_CELLS})\b", re.I),
}
_HEADER_END = re.compile(r'^["*]*\s*+\d?\s*+[:=](?:"?[,;|\t])?|^"?[,;|\t]')
_SECOND_HEADER = re.compile(rf"(?<=\S)(?<!free)(?<!home)\s++(?=(?:{_HOME}|{_CELLS}):)", re.I)
_BARE_FOUNDATIONS = re.compile(r"H-\w+ C-\w+ D-\w+ S-\w+\s*$")

_LABEL = re.compile(
    rf"""\W{{0,3}} (?:(?P<columns>{_COLUMN})|(?P<rows>{_ROW})) [ ._]* (?:\#|n°)? [ ]*
        (?P<named>\d\d?|[a-j])\b [ ]* [:.)=]?                           # Column 3:
      | [ ]* (?P<letter>[a-z\#]?) (?P<numbered>\d\d?) [ ]* (?::|[.)](?=\s|$))  # C3: or 3.
      | [ ]* (?P<lettered>(?-i:[a-jA-J])) [.):] (?=\s|$)                  # c)
      | [ ]* (?P<colon>:)                                               # fc-solve's mark
    """,
    re.I | re.X,
)
_WHOLE_BOARD = re.compile(  # Labels that leave a line what it would be without them.
    rf"""(?:my\ |the\ )? (?:board|game|deal|position|layout|cards|donne|{_COLUMN}s?) [\ \#\d]*
      | (?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|\d\d?(?:st|nd|rd|th))
        (?:\ {_COLUMN})?""",
    re.I | re.X,
)
_PRINTED_MOVE = re.compile(r" from (?:column|cell) \d+ +to ")  # Below the board that `solve` shows.
_BARE_NUMBER = re.compile(r'[ |"#\[(]*(?P<number>\d\d?)[\])]?[\s,;|"-]+(?P<next>[^\s,;|"]+)')
_COLUMN_HEAD = re.compile(rf'[ "]*{_COLUMN}[ ._]*(\d\d?)[ "]*', re.I)
_HEADING = re.compile(rf"{_COLUMN}|[c#]?\d\d?|\W|_", re.I)  # All that "Col 1;Col 2" is made of.


class Slot(NamedTuple):
    """A card, or a place marked as empty, and the characters of the line that it takes."""

    card: Card | None
    start: int
    end: int


@dataclass(eq=False)
class Line:
    number: int
    kind: Kind
    slots: list[Slot] = field(default_factory=list)
    layout: str | None = None  # "columns" or "rows", if the line shows which.
    label: int | None = None  # The number in "Column 3:".
    delimiter: str = ""  # The comma or the like that sets the places, if spaces do not.
    word: str = ""  # A label that is not known to mean a column or a row.
    heading: str = ""  # Such a label on the line above, if it heads this line alone.
    mentions: list[Card] = field(default_factory=list)  # The cards that prose names.
    is_four_gaps: bool = False  # "- - - -" is skipped as a rule, but may be the empty cells.

    @property
    def is_unmarked(self) -> bool:
        return self.kind == "cards" and self.label is None and self.layout is None

    @property
    def cards(self) -> list[Card]:
        return [slot.card for slot in self.slots if slot.card is not None]


def read_lines(texts: Texts, name: str) -> list[Line]:
    """What each line of a board is; a line that holds several columns comes apart."""
    spelling = likeliest_spelling(" ".join(line for _, line in texts))
    lines = [
        line
        for number, whole in _by_heading(texts)
        for part in _parts(whole, spelling)
        for line in _LineReader(spelling, name, number).read(part)
    ]
    for above, line, below in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        if not line.is_unmarked:
            continue
        if above.kind == "cards" and above.label is not None and not above.slots:
            # "Column 1:" stands above its cards.
            line.label, line.layout, above.kind = above.label, above.layout, "prose"
        elif above.kind == "prose" and not (below and below.is_unmarked):
            line.heading = above.word
    return lines


def _by_heading(texts: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The lines. Below a heading "Col 1;Col 2;...", each keeps only those fields, in that order."""
    mark, order = "", list[int]()
    for number, text in texts:
        for delimiter in "" if order else _DELIMITERS:
            heads = enumerate(map(_COLUMN_HEAD.fullmatch, text.split(delimiter)))
            places = {int(head[1]): place for place, head in heads if head}
            if len(places) >= MIN_COLUMNS:
                mark, order = delimiter, [places[column] for column in sorted(places)]
        if order and mark in text and not any(head.match(text) for head in _HEADERS.values()):
            fields = dict(enumerate(text.split(mark)))
            text = "|" * (mark == "|") + mark.join(fields.get(place, "") for place in order)
        yield number, text


def _parts(text: str, spelling: Spelling) -> list[str]:
    """Split a line that holds several columns, or both the cells and the foundations."""
    if sum(len(spelling.read(word)) for word in re.split(r"[^\w♠-♧]+", text)) > MAX_COLUMNS:
        for mark in (r"\]\s*+,?\s*+\[", r"\|", ";", r"\t", r'"\s*,\s*"', ",", ":"):
            parts = re.split(mark, text.strip().strip("|;,:"))
            several = sum(len(_WORD.findall(part)) > 1 for part in parts)
            if several >= MIN_COLUMNS - 1 and len(parts) <= MAX_COLUMNS + 2 and "/" not in text:
                return [part.strip() or "-" for part in parts]
    held = [sum(map(bool, map(spelling.read, _WORD.findall(part)))) for part in text.split("/")]
    if len(held) > 2 and max(held) > 1:
        return [part.strip() or "-" for part in text.strip().removesuffix("/").split("/")]
    if any(header.match(text) for header in _HEADERS.values()):
        return _SECOND_HEADER.split(text, maxsplit=1)
    return [text]


class _LineReader(NamedTuple):
    spelling: Spelling
    name: str
    number: int

    def read(self, text: str) -> Iterator[Line]:
        text = re.sub(r"\([^()]{0,80}\)", self._blank_remark, text)
        if bare := _BARE_FOUNDATIONS.search(text):
            before = text[: bare.start()]
            if not _HEADERS["foundations"].search(before):  # fc-solve's own picture of a board.
                yield from self.read(before if ":" in before else f"Freecells: {before}")
                text = f"Foundations: {bare[0]}"
        yield self._header(text) or self._body(text)

    def _blank_remark(self, match: re.Match[str]) -> str:
        """Spaces in place of words in brackets, unless they are cards or empty places."""
        words = _WORD.findall(match[0][1:-1])
        keep = all(self.spelling.read(word) or _GAP.fullmatch(plain(word)) for word in words)
        return match[0] if keep else " " * len(match[0])

    def _header(self, text: str) -> Line | None:
        for kind, pattern in _HEADERS.items():
            if match := pattern.match(text):
                rest, marked = _HEADER_END.subn("", text[match.end() :], count=1)
                slots, unknown, _ = self._slots(rest)
                names_the_game = re.search("free.?cell$", match[0], re.I)
                if kind == "cells" and not names_the_game and re.fullmatch(r"\s*[1-9]\s*", rest):
                    return Line(self.number, "cell count", label=int(rest))
                if unknown and not self._mentions(rest) and (names_the_game or not marked):
                    return Line(self.number, "prose")  # A title, such as "FreeCell game 617".
                if kind == "foundations":
                    return Line(self.number, kind, self._foundations(rest))
                self._refuse(unknown)
                return Line(
                    self.number, kind, _in_fields(slots) if match[0] == "Freecells" else slots
                )
        return None

    def _foundations(self, text: str) -> list[Slot]:
        """The cards named as home, with a suit and its rank written together or apart."""
        suits, ranks = self.spelling.suits, self.spelling.ranks
        words = [plain(word) for word in re.findall(r"[^\s,;|:=–—-]+", _NOISE.sub(" ", text))]
        cards: list[Card] = []
        while words:
            word, following = words[0], "".join(words[1:2])
            taken = 2
            if word in suits and following in ranks:
                cards.append(card_of(ranks[following], suits[word]))
            elif word in ranks and following in suits and not self.spelling.read(word):
                cards.append(card_of(ranks[word], suits[following]))
            else:
                taken = 1
                cards += self.spelling.read(word)
                is_empty = word.strip("0") in suits or _GAP.fullmatch(word)
                if not (is_empty or self.spelling.read(word)):
                    self._refuse([word])
            del words[:taken]
        return [Slot(card, 0, 0) for card in cards]

    def _body(self, text: str) -> Line:
        if text.strip(' \t,;"') in ("", "---"):
            return Line(self.number, "blank")
        if _is_rule(text) or _PRINTED_MOVE.search(text):
            return Line(self.number, "prose", is_four_gaps=bool(_FOUR_GAPS.fullmatch(text)))
        numbers = [int(digits) for digits in re.findall(r"\d\d?", text)]
        counts_up = len(numbers) >= MIN_COLUMNS and all(b == a + 1 for a, b in pairwise(numbers))
        if counts_up and not _HEADING.sub("", text):
            return Line(self.number, "heading", layout="rows")
        line = Line(self.number, "cards")
        slots, unknown, line.delimiter = self._slots(self._without_label(text, line))
        line.slots = slots
        found = len(line.cards)
        # A title may hold a word such as "as"; a mistyped card is short, and among cards.
        all_short = all(len(word) <= 3 for word in unknown)
        if found > len(unknown) or (all_short and (line.layout or found == len(unknown))):
            self._refuse(unknown)
        if unknown or not (slots or line.layout or line.label is not None):
            word = line.word * text.rstrip().endswith(":")
            return Line(self.number, "prose", word=word, mentions=self._mentions(text))
        return line

    def _mentions(self, text: str) -> list[Card]:
        """The cards in a text. Among other words, "as" and "Ah" are only words."""
        words = _WORD.findall(_NOISE.sub(" ", text))
        named = (word for word in words if len(words) <= 2 or word.isupper() or not word.isalpha())
        return [card for word in named for card in self.spelling.read(word.rstrip("."))]

    def _without_label(self, text: str, line: Line) -> str:
        """The text with spaces in place of its label, whose meaning goes into `line`."""
        if label := _LABEL.match(text):
            if label["columns"] or label["colon"] or label["letter"] in ("c", "C"):
                line.layout = "columns"
            elif label["rows"]:
                line.layout = "rows"
            elif label["lettered"] or label["letter"] not in (None, "#"):
                line.word = label["lettered"] or label["letter"]
            number = label["named"] or label["numbered"] or ""
            line.label = int(number) if number.isdigit() else None
            if label["lettered"]:
                line.label = int(label["lettered"], 36) - 9
            end = label.end()
        elif (bare := _BARE_NUMBER.match(text)) and self.spelling.read(bare["next"]):
            line.label, end = int(bare["number"]), bare.end("number")
        else:
            before, colon, _ = text.partition(":")
            words = _WORD.findall(before)
            if not colon or (words and all(map(self.spelling.read, words))):
                return text
            end, word = len(before) + 1, _NOISE.sub("", before).strip(" \t>|-")
            line.word = "" if _WHOLE_BOARD.fullmatch(word) else word
        return " " * end + re.sub(r'^"?\s*[,;|]|^"?\t', " ", text[end:])

    def _slots(self, text: str) -> tuple[list[Slot], list[str], str]:
        """The places on a line, the words that are not cards, and the delimiter."""
        text = _NOISE.sub(" ", _EMPTY_BOX.sub(lambda box: "-" * len(box[0]), text)).rstrip()
        if any(len(self._cards_in(part)) > 1 for part in text.split("\t")):
            text = text.expandtabs()  # These tabs only make room; they set no places.
        mark = next((mark for mark in _DELIMITERS if mark in text), "")
        if mark == "|" and text.lstrip().startswith("|"):  # The frame of a table.
            text = text.replace("|", " ", 1)
        slots: list[Slot] = []
        unknown: list[str] = []
        start = 0
        for part in text.split(mark) if mark else [text]:
            words = list(self._words(part, start))
            if mark and not words:
                slots.append(Slot(None, start, start))
            for word, first, end in words:
                if cards := self.spelling.read(word.rstrip(".")):
                    slots += [Slot(card, first, end) for card in cards]
                elif _GAP.fullmatch(plain(word)):
                    slots.append(Slot(None, first, end))
                else:
                    unknown.append(word)
            start += len(part) + 1
        return slots, unknown, mark

    def _cards_in(self, text: str) -> list[Card]:
        return [card for word in _WORD.findall(text) for card in self.spelling.read(word)]

    def _words(self, text: str, offset: int) -> Iterator[tuple[str, int, int]]:
        """Words with their spans. A rank and a suit with a space between are one word."""
        pending = list(_WORD.finditer(text))[::-1]
        while pending:
            first = last = pending.pop()
            word = first[0]
            if pending and not self.spelling.read(word):
                joined = plain(word + pending[-1][0])
                if joined in self.spelling.cards and not self.spelling.read(pending[-1][0]):
                    word, last = joined, pending.pop()
            yield word, offset + first.start(), offset + last.end()

    def _refuse(self, unknown: list[str]) -> None:
        if unknown:
            fault = Message("not_a_playing_card", word=quoted(unknown[0]))
            raise error_at(self.name, self.number, fault)


def _in_fields(slots: list[Slot]) -> list[Slot]:
    """fc-solve gives each cell four characters, and leaves an empty one blank."""
    if any(slot.card is None or slot.end % _CELL_WIDTH for slot in slots):
        return slots
    by_cell = {slot.end // _CELL_WIDTH - 1: slot for slot in slots}
    if len(by_cell) < len(slots):  # Cards that were run together.
        return slots
    return [by_cell.get(cell, Slot(None, 0, 0)) for cell in range(max(by_cell, default=-1) + 1)]
