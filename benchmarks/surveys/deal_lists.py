"""Which deals a survey covers: ranges, samples, and lists in files as people write them.

A selection gives each deal once and in order, a block at a time.
"""

import logging
import os
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pioche.benchmarks.runner import BLOCK, blocks
from pioche.benchmarks.work import Numbers
from pioche.engine.errors import Message, PiocheError, Setting, error_at
from pioche.engine.freecell.board import LAST_DEAL
from pioche.engine.freecell.rules import rules_text, stated_rules
from pioche.engine.text import clean, quoted, shown, source_name, tell_titles
from pioche.solvers.inputs import COMMENT, read_text, table_rows, without_exponent

MAX_SAMPLE = 10_000_000
MAX_SEED = 2**63 - 1
_SORTED_AT_ONCE = 2**19
_ROUNDS = 8

FILE_LIMIT = 16 * 2**20
Deals = int | str | Path | Iterable["Deals"]
Span = tuple[int, int]  # The first deal and the last.
Stated = dict[str, set[str]]  # By column of a table, the values in it.

_TO = r"(?:-|–|—|−|\.\.)"
_NUMBER = r"\+?(\d{1,30})(?:\.0{1,2})?"  # A spreadsheet may add decimals.
_SPAN = re.compile(rf"{_NUMBER}(?:{_TO}{_NUMBER})?")
_SPACED_TO = re.compile(rf"(?<=\d) {{1,9}}(?:{_TO}|to) {{1,9}}(?=\d)")
_SEPARATORS = re.compile(r"""[\s,;|"'\[\]]+""")
_TYPED = re.compile(r"[-–—−+\d\s,;]*|\d+\.\.\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' _])\d{3}(?:\1\d{3}){0,2}")
_LABEL = re.compile(r"^\s*[-*•] +|\b(?:deal|game)s?\b ?(?:no\.|:)? *#?(?=\d)", re.IGNORECASE)
_HEADINGS = (  # The best first: a survey's CSV may have a `game` column beside `deal`.
    re.compile(r"deals?(?:[ _-]?(?:numbers?|no\.?|id|#))?", re.IGNORECASE),
    re.compile(r"(?:game|seed)s?(?:[ _-]?(?:numbers?|no\.?|id|#))?|numbers?", re.IGNORECASE),
)
_NAMED_LIST = re.compile(r"[^\W\d][^:]{0,80}: *(?=\d+(?:[,; ]+\d+)+$)")  # Hard: 617, 1941
_WITH_WORDS = re.compile(r"(\d+)[ \t,;|:]+(?!(?:\w+ )?(?:deal|game)s\b|to \d)([^\W\d].*)", re.I)
_VERDICT = (
    r"[a-z]|ok|no|yes|int|imp|w[io]n|los[st]|(?:un)?(?:solv|winn)[a-z]+|impossible|intractable"
    r"|undecided|unknown|timeout|fail(?:ed)?|true|false|easy|medium|hard"
)
_VERDICT_FIRST = re.compile(rf"^(?:{_VERDICT})[ \t,;|:]+#?(?=\d[\d \t,;|.]*$)", re.IGNORECASE)
_ROW_OF_NUMBERS = re.compile(r"[\d.]+(?:[ \t,;|]+[\d.]+)+")
_QUOTED = re.compile('"([^"]*)"')
_DELIMITERS = "\t;|,"
_STATED = "rules", "numbering"
_LINES_ABOVE_HEADER = 20
_WIDEST_TABLE = 7  # Lines of more numbers than this, all different, are a wrapped list.


class Ranges:
    """The union of ranges of deals, each given by its first and its last."""

    def __init__(self, firsts: ArrayLike, lasts: ArrayLike) -> None:
        order = np.argsort(firsts, kind="stable")
        starts = np.asarray(firsts, np.int64)[order]
        reach = np.maximum.accumulate(np.asarray(lasts, np.int64)[order])
        after_gap = np.append(True, starts[1:] > reach[:-1] + 1)
        self._firsts = starts[after_gap]
        sizes = reach[np.roll(after_gap, -1)] - self._firsts + 1
        self._deals_before = np.cumsum(sizes) - sizes
        self.size = int(sizes.sum())

    def at(self, places: Numbers) -> Numbers:
        """The deals at these places, counted from 0."""
        holder = np.searchsorted(self._deals_before, places, side="right") - 1
        return self._firsts[holder] + places - self._deals_before[holder]

    def blocks(self) -> Iterator[Numbers]:
        return map(self.at, blocks(range(self.size)))


@dataclass(frozen=True)
class Sample:
    """A random sample without replacement: the start of a seeded shuffle of the population.

    So a larger sample holds a smaller one of the same seed. The shuffle is a Feistel network,
    which needs no memory and does not change with numpy's generators.
    """

    population: Ranges
    size: int
    seed: int

    def __post_init__(self) -> None:
        if not isinstance(self.size, Integral) or not 1 <= self.size <= MAX_SAMPLE:
            rule = f"A sample holds from 1 to {MAX_SAMPLE:,} deals"
            raise PiocheError(f"{rule}, not {shown(self.size)}.")
        if self.size > self.population.size:
            raise PiocheError(
                f"A sample of {self.size:,} cannot be drawn from {self.population.size:,} deals."
            )
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= MAX_SEED:
            raise PiocheError(f"The seed must be from 0 to 2^63 − 1, not {shown(self.seed)}.")

    def blocks(self) -> Iterator[Numbers]:
        # A large sample is drawn again for each slice of the population, to sort it in bounded
        # memory. Drawing a deal costs about a hundredth of solving it.
        slices = -(-self.size // _SORTED_AT_ONCE)
        width = -(-self.population.size // slices)
        for wanted in range(slices):
            drawn = map(self._shuffled, blocks(range(self.size)))
            places = np.concatenate([block[block // width == wanted] for block in drawn])
            places.sort()
            for first in range(0, len(places), BLOCK):
                yield self.population.at(places[first : first + BLOCK])

    def _shuffled(self, places: Numbers) -> Numbers:
        moved = places.astype(np.uint64)
        outside = np.arange(len(moved))
        while len(outside):  # The network permutes a power of four; go on until back inside.
            moved[outside] = self._permuted(moved[outside])
            outside = outside[moved[outside] >= self.population.size]
        return moved.astype(np.int64)

    def _permuted(self, values: NDArray[np.uint64]) -> NDArray[np.uint64]:
        half = max(3, ((self.population.size - 1).bit_length() + 1) // 2)
        keys = _mixed(_mixed(np.array([self.seed], np.uint64)) + np.arange(_ROUNDS, dtype="u8"))
        left, right = values >> half, values & (2**half - 1)
        for key in keys:
            left, right = right, left ^ (_mixed(right + key) >> (64 - half))
        return left << half | right


Selection = Ranges | Sample


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of the SplitMix64 generator."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    values ^= values >> 31
    return values


def select(
    deals: Deals | None, sample: int | None, seed: int, stated: Stated | None = None
) -> Selection:
    """All of `deals`, or a sample of them. With no `deals`, a sample of every numbered deal.

    `stated` gets the rules and the numberings that the files name.
    """
    if deals is None and sample is None:
        raise PiocheError("Name the deals: ranges such as 1-32000, a file, or a sample's size.")
    firsts, lasts, stated = array("q"), array("q"), {} if stated is None else stated
    for first, last in [(1, LAST_DEAL)] if deals is None else _spans(deals, stated):
        firsts.append(first)
        lasts.append(last)
    if not firsts:
        raise PiocheError("The list of deals is empty.")
    population = Ranges(firsts, lasts)
    return population if sample is None else Sample(population, sample, seed)


def named_files(deals: Deals | None) -> list[str | Path]:
    """The files that `deals` names, each once, so that no output overwrites one."""
    parts = deals if isinstance(deals, list | tuple) else [deals]
    return list({part for part in parts if isinstance(part, str | Path) and _is_file(part)})


def _is_file(deals: str | Path) -> bool:
    """Whatever does not read as typed ranges names a file."""
    return isinstance(deals, Path) or deals == "-" or not _TYPED.fullmatch(deals)


def _spans(deals: Deals, stated: Stated) -> Iterator[Span]:
    if isinstance(deals, str | Path):
        yield from _file_spans(deals, stated) if _is_file(deals) else _typed_spans(str(deals))
    elif isinstance(deals, Integral):
        yield _checked(int(deals), int(deals))
    elif isinstance(deals, range) and deals.step == 1 and deals:
        yield _checked(deals[0], deals[-1])
    elif isinstance(deals, Iterable) and not isinstance(deals, bytes):
        for part in deals:
            yield from _spans(part, stated)
    else:
        raise PiocheError(f"{deals!r} is not a deal number, a range of them or a file.")


def _typed_spans(text: str) -> Iterator[Span]:
    if re.search(r"\d[, ]0\d\d(?!\d)", text):
        raise PiocheError(
            f"{quoted(text)}: a comma or a space separates deals, so write 32000, not 32,000."
        )
    return map(_span, _words(clean(text)))


def _file_spans(source: str | Path, stated: Stated) -> Iterator[Span]:
    name = source_name(source)
    if isinstance(source, str) and source != "-" and not os.path.lexists(source):
        raise PiocheError(f"{quoted(source)} is neither deal numbers, like 1-32000, nor a file.")
    lines = read_text(source, limit=FILE_LIMIT).split("\n")
    opening, found = "\n".join(lines[:_LINES_ABOVE_HEADER]), False
    if '"board"' in opening:
        raise PiocheError(Message("boards_not_deals", name=name, boards=Setting("boards")))
    if rules := stated_rules(opening):
        stated.setdefault("rules", set()).add(rules_text(rules).replace(",", ""))  # As in a CSV.
    for number, entry in _table_column(lines, name, stated) or _list_entries(lines, name):
        try:
            for word in _words(entry):
                found = True
                yield _span(word)
        except PiocheError as error:
            raise error_at(name, number, str(error)) from None
    if not found:
        raise PiocheError(
            f"{name} holds no deal numbers. Give one a line, or a table with a `deal` column."
        )


def _table_column(lines: list[str], name: str, stated: Stated) -> Iterator[tuple[int, str]] | None:
    """The cells below a header that names a column of deals, if there is such a header."""
    opening = [line.lstrip("# ") for line in lines[:_LINES_ABOVE_HEADER]]
    for heading in _HEADINGS:
        for above, line in enumerate(opening):
            if _is_numbers(COMMENT.sub("", lines[above])):
                break
            _, header = next(table_rows([line], 0, name)) if heading.search(line) else (0, [])
            column = next((n for n, cell in enumerate(header) if heading.fullmatch(cell)), None)
            if column is None or any(_is_numbers(cell.lstrip("#")) for cell in header):
                continue
            if len(header) == 1:  # A list with a heading.
                return _list_entries([""] * (above + 1) + lines[above + 1 :], name, header[0])
            # Words between spaces are a header, not a title, only above as many columns.
            is_spaced = not re.search(f"[{_DELIMITERS}]", line)
            below = ["" if COMMENT.match(each.lstrip()) else each for each in lines[above + 1 :]]
            rows = table_rows([line] * (above + 1) + below, above, name)
            data = (row for row in rows if _is_row(row[1], header, is_spaced))
            first = list(islice(data, 1))
            if not is_spaced or [len(cells) for _, cells in first] == [len(header)]:
                _check_header(header, heading, f"{name}, line {above + 1}")
                return _deal_cells(chain(first, data), header, column, name, stated)
    return None


def _check_header(header: list[str], heading: re.Pattern[str], place: str) -> None:
    if {"deals", "solved", "undecided"} <= set(header):
        raise PiocheError(f"{place}: this is a sweep's table, which counts deals and lists none.")
    if len(named := [cell for cell in header if heading.fullmatch(cell)]) > 1:
        raise PiocheError(
            f"{place}: are the deals in {quoted(named[0])} or in {quoted(named[1])}? Name that "
            "column `deal`, and no other."
        )


def _is_row(cells: list[str], header: list[str], is_spaced: bool) -> bool:
    """Whether these cells are data. With no digit they are a remark, unless they fill a row."""
    is_full = not is_spaced and len(cells) == len(header)
    return cells != header and bool(re.search(r"[^\W_]" if is_full else r"\d", "".join(cells)))


def _deal_cells(
    rows: Iterable[tuple[int, list[str]]], header: list[str], column: int, name: str, stated: Stated
) -> Iterator[tuple[int, str]]:
    noted = {n: cell.lower() for n, cell in enumerate(header) if cell.lower() in _STATED}
    for number, cells in rows:
        if any(cells[len(header) :]) or column >= len(cells):
            raise error_at(name, number, f"{len(cells)} columns, but the header has {len(header)}.")
        if not cells[column]:
            raise error_at(name, number, "the deal's cell is empty.")
        for index, heading in noted.items():
            stated.setdefault(heading, set()).update(filter(None, cells[index : index + 1]))
        yield number, _ungrouped(re.sub(r"^#(?=\d)", "", cells[column]))


def _list_entries(lines: list[str], name: str, heading: str = "") -> Iterator[tuple[int, str]]:
    entries: list[tuple[int, str]] = []
    titles, bare = [], [line if line.isdigit() else _bare(line) for line in lines]
    if not any(line[:1].isdigit() for line in bare):  # Or "Solved: 3" would be a count.
        bare = [_VERDICT_FIRST.sub("", line) for line in bare]
    for number, line in enumerate(bare, 1):
        if not line.isdigit():
            line = line[named.end() :] if (named := _NAMED_LIST.match(line)) else line
            is_heading = line.endswith(":") and not line[:-1].isdigit()
            if not line.strip("-=_|: ") or is_heading or line == heading:
                continue
            is_prose = re.search(r"[^\W\d]{2}", _SPACED_TO.sub("", line))
            if is_prose and not (entries or heading or _WITH_WORDS.fullmatch(line)):
                _refuse_table(line, lines[number : number + 1], f"{name}, line {number}")
                titles += [number] * bool(re.search(r"\d", line))
                continue
        entries.append((number, line))
    entries = _first_column(entries, name)
    _refuse_thousands(entries, name)
    _refuse_columns([(number, bare[number - 1]) for number, _ in entries], name)
    tell_titles(name, titles)
    return iter(entries)


def _bare(line: str) -> str:
    """A line without its comment, its labels and its quotes."""
    line = COMMENT.sub("", _LABEL.sub(" ", line)).strip(" \t,;|")
    return _QUOTED.sub(lambda cell: f" {_ungrouped(cell[1].strip())} ", line).strip()


def _first_column(entries: list[tuple[int, str]], name: str) -> list[tuple[int, str]]:
    """In a table with no header, such as "617 solved 90", a deal starts each row."""
    if not all(_WITH_WORDS.fullmatch(line) for _, line in entries):
        return entries
    if entries and any(re.search(r"\d", _WITH_WORDS.sub(r"\2", line)) for _, line in entries):
        logging.getLogger("pioche").info(f"{name}: the first column is taken for the deals.")
    return [(number, _WITH_WORDS.sub(r"\1", line)) for number, line in entries]


def _refuse_table(title: str, below: list[str], place: str) -> None:
    """Refuse a table with no column of deals, whose every number would be read as one."""
    for mark in _DELIMITERS:
        if mark in title and below and below[0].strip(" ,;\t").count(mark) == title.count(mark):
            raise PiocheError(f"{place}: no column is named `deal`; give that name to one.")


def _refuse_columns(lines: list[tuple[int, str]], name: str) -> None:
    """Refuse a table of numbers with no header. A list with several deals a line is in order."""
    rows = {number: _words(line) for number, line in lines if _ROW_OF_NUMBERS.fullmatch(line)}
    if len(rows) < max(2, len(lines) / 2):
        return
    words = list(chain.from_iterable(rows.values()))
    first, width = min(rows), max(map(len, rows.values()))
    is_wrapped = width > _WIDEST_TABLE and len(set(words)) == len(words)
    if not is_wrapped and words != sorted(words, key=lambda word: (len(word), word)):
        raise PiocheError(
            f"{name}, line {first}: which of these {width} columns holds the deals? Add a header "
            "that names it `deal`. If every number is a deal, give one a line."
        )


def _refuse_thousands(entries: list[tuple[int, str]], name: str) -> None:
    """Refuse a file that reads both as a number a line and as several."""
    if all(line.isdigit() or _GROUPED.fullmatch(line) for _, line in entries):
        for number, line in entries:
            if not line.isdigit() and (len(entries) > 1 or "," in line):
                raise PiocheError(
                    f"{name}, line {number}: {quoted(line)} could be one deal or several. Write "
                    f"{_ungrouped(line)} for one, or put semicolons between several."
                )


def _is_numbers(line: str) -> bool:
    return bool(words := _words(line)) and all(map(_SPAN.fullmatch, words))


def _ungrouped(cell: str) -> str:
    """32,000 as 32000. A whole cell is one number, so its marks only group the thousands."""
    return re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else cell


def _words(text: str) -> list[str]:
    if text.isdigit():
        return [text]
    return [word for word in _SEPARATORS.split(_SPACED_TO.sub("-", text)) if word]


def _span(word: str) -> Span:
    if not (match := _SPAN.fullmatch(without_exponent(word))):
        raise PiocheError(
            f"{quoted(word)} is not a deal number from 1 to {LAST_DEAL}, or a range like 1-32000."
        )
    return _checked(int(match[1]), int(match[2] or match[1]))


def _checked(first: int, last: int) -> Span:
    for deal in first, last:
        if not 1 <= deal <= LAST_DEAL:
            raise PiocheError(f"Deal numbers run from 1 to {LAST_DEAL}, not {deal}.")
    if first > last:
        raise PiocheError(f"The range {first}-{last} runs backwards; write {last}-{first}.")
    return first, last
