"""Boards as people type them. The files in boards/ are model-written."""

import logging
from contextlib import suppress
from itertools import pairwise, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_play import BOARDS, MID_GAME, any_boards, ending, run

from pioche.freecell import Board, Card, PiocheError, Rules, deal, read_board
from pioche.solvers.inputs import decode

COLUMNS = str(deal(617)).splitlines()
ROWS = (BOARDS / "deal-617" / "rows.txt").read_text().splitlines()
MISTAKES = {
    "empty.txt": ["holds no cards"],
    "card-twice.txt": ["line 4", "9D appears twice", "9H is missing"],
    "card-missing.txt": ["7C is missing"],
    "unknown-card.txt": ["line 2", "'QX' is not a card"],
    "five-cells.txt": ["5 cards for 4 cells", "--cells 5"],
    "home-and-in-play.txt": ["AH and 2H are both home and in a column"],
    "prose.txt": ["no cards found", "a column a line"],
}


@pytest.mark.parametrize("path", sorted((BOARDS / "deal-617").iterdir()), ids=lambda p: p.name)
def test_each_form_of_deal_617(path):
    result = run("deal", path)
    assert (result.stdout.splitlines(), result.stderr) == (COLUMNS, "")


@pytest.mark.parametrize("path", sorted((BOARDS / "mid-game").iterdir()), ids=lambda p: p.name)
def test_each_form_of_a_position(path):
    assert str(read_board(path)).split() == MID_GAME.read_text().split()
    assert read_board(path).columns[3] == ()


@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_is_named(name):
    result = run("solve", BOARDS / "mistakes" / name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert [words for words in MISTAKES[name] if words not in result.stderr] == []


def each(template, lines=COLUMNS, start=1):
    return "\n".join(template.format(n, line) for n, line in enumerate(lines, start))


OTHER_FORMS = {
    "numbers with dots": each("{}. {}"),
    "numbers with brackets": each("{}) {}"),
    "bare numbers": each("{} {}"),
    "stacks from 0": each("Stack {}: {}", start=0),
    "short labels": each("C{}: {}"),
    "labels with a hash": each("Column #{}: {}"),
    "labels in any order": "\n".join(reversed(each("Col {}: {}").splitlines())),
    "labels in words": each("Next one: {1}"),
    "labelled rows": each("Row {}: {}", ROWS),
    "labels above their cards": each("Column {}:\n{}"),
    "letters for labels": each("{:c}) {}", start=ord("a")),
    "numbers in square brackets": each("[{}] - {}"),
    "dashes between cards": each("{1}").replace(" ", "-"),
    "dashes and spaces between cards": each("{1}").replace(" ", " - "),
    "slashes between cards": each("{1}").replace(" ", "/"),
    "a quoted mail": each("> {1}"),
    "uneven rows": each("{1}", ROWS).replace("D ", "D      "),
    "settings above": "Columns: 8\nCells: 4\n" + each("{1}"),
    "bullets": each("- {1}"),
    "remarks": each("{1} (checked twice)  # as is"),
    "a title with cards in it": "Deal 617 as I had it\n" + each("{1}"),
    "a title like a header": "FreeCell 617\nFree cell game, deal #617\n" + each("{1}"),
    "a title and a date": "Game: 617, 12/03/2024\n" + each("{1}"),
    "empty headers": "Foundations: none\nFree cells: empty\n" + each("{1}"),
    "a space before the suit": each("{1}").replace("D", " ♦️").replace("H", " ♡"),
    "run together": each("{1}").replace(" ", ""),
    "semicolons on one line": "; ".join(COLUMNS),
    "bars on one line": " | ".join(COLUMNS).replace(" ", ",").replace(",|,", " | "),
    "two lines with slashes": " / ".join(COLUMNS[:4]) + "\n" + " / ".join(COLUMNS[4:]),
    "JSON": str([column.split() for column in COLUMNS]).replace("'", '"'),
    "quoted fields": each('"{1}"', ROWS).replace(" ", '","'),
    "Markdown": "|1|2|3|4|5|6|7|8|\n|---|---|\n" + each("|{1}|", ROWS).replace(" ", "|"),
    "a code fence": f"```\n{each('{1}')}\n```",
    "a sheet that starts at B": each(",{1},,", ROWS).replace(" ", ","),
    "a sheet with its index": ",0,1,2,3,4,5,6,7\n" + each("{},{}", ROWS, 0).replace(" ", ","),
    "a sheet in another order, with notes": "note,"
    + ",".join(f"Col {n}" for n in range(8, 0, -1))
    + "".join(f"\nchecked,{','.join([*row.split(), *[''] * 8][7::-1])}" for row in ROWS),
    "a terminal's colours": each("\x1b[31m{1}\x1b[0m"),
    "Excel's separator line": "sep=;\n" + each("{1}", ROWS).replace(" ", ";"),
    "old Mac line ends": "\r".join(COLUMNS),
    "Unicode's cards": "\n".join(
        " ".join(chr(0x1F0D1 - 16 * c.suit + c.rank + (c.rank > 10)) for c in column)
        for column in deal(617).columns
    ),
}


@pytest.mark.parametrize("form", OTHER_FORMS)
def test_other_forms_of_deal_617(form):
    assert Board.parse(OTHER_FORMS[form]) == deal(617)


@pytest.mark.parametrize(
    "home",
    [
        "AH 4C 2S",
        "H:A C:4 S:2",
        "H=1, C=4, D=0, S=2",
        "♥A ♣4 ♦- ♠2",
        "AH AC 2C 3C 4C - AS 2S",
        "H1 C4 D0 S2",
    ],
)
def test_forms_of_the_foundations(home):
    rest = MID_GAME.read_text().partition("\n")[2]
    assert Board.parse(f"Home: {home}\n{rest}") == read_board(MID_GAME)


@pytest.mark.parametrize("empty", ["", "-", "---", "(empty)"])
@pytest.mark.parametrize("between", ["\n", "\n\n", " / "])
def test_forms_of_an_empty_column_and_both_headers_on_one_line(empty, between):
    board = read_board(MID_GAME)
    columns = between.join(" ".join(map(str, column)) or empty for column in board.columns)
    assert (
        Board.parse(f"Free cells: KH KS 4D  Home: hearts A, clubs 4, spades 2\n{columns}") == board
    )


def test_where_columns_and_rows_both_fit_the_option_decides(tmp_path):
    text = "KS  KH  KD  KC\nQS  QH\nQD\nQC\n"
    (tmp_path / "board").write_text(text)
    refusal = run("deal", tmp_path / "board", "--columns", 4)
    assert refusal.exit_code == 2
    assert "--layout columns or --layout rows" in refusal.stderr
    for layout, second in ("columns", "QS QH"), ("rows", "KH QH"):
        board = Board.parse(text, Rules(columns=4), layout=layout)
        assert board.columns[1] == tuple(map(Card, second.split()))


@pytest.mark.parametrize("between", [" ", "\n"])
@pytest.mark.parametrize(("layout", "lines"), [("columns", COLUMNS), ("rows", ROWS)])
def test_a_plain_list_of_cards_needs_the_layout(layout, lines, between):
    text = between.join(" ".join(lines).split())
    assert Board.parse(text, layout=layout) == deal(617)
    with pytest.raises(PiocheError, match="layout='columns' or layout='rows'"):
        Board.parse(text)


@pytest.mark.parametrize("columns", [4, 6, 7, 9, 10])
def test_a_deal_in_another_number_of_columns_is_not_taken_for_a_position(columns):
    with pytest.raises(PiocheError, match=f"columns={columns}"):
        Board.parse(str(deal(617, Rules(columns=columns))))


@pytest.mark.parametrize(
    ("name", "said"),
    [("foundations-left-out.txt", "H-A C-4 D-0 S-2"), ("rows-tabs-with-gaps.txt", "--layout")],
)
def test_what_is_inferred_is_said(name, said):
    assert said in run("deal", BOARDS / "mid-game" / name).stderr


def test_unmarked_empty_columns_are_said_to_be_guessed(caplog):
    with caplog.at_level(logging.WARNING):
        assert ending("KS / KH").columns[2:] == ((),) * 6
    assert "2 columns of 8" in caplog.text


def test_a_stated_number_of_cells_must_be_the_games():
    with pytest.raises(PiocheError, match=r"line 1: the board is for 2 cells.*cells=2"):
        Board.parse("Free cells: 2\n" + each("{1}"))


def test_stray_tabs_shift_no_card():
    aligned = (BOARDS / "mid-game" / "rows-aligned-with-gaps.txt").read_text()
    text = aligned.replace("Freecells: ", "Freecells:\t").replace("7H\n", "7H\t\n")
    assert Board.parse(text) == read_board(MID_GAME)


def test_a_card_twice_names_both_lines():
    with pytest.raises(
        PiocheError, match=r"line 8: 7D appears twice \(also on line 1\), and QH is"
    ):
        Board.parse(each("{1}").replace("QH", "7D"))


def test_a_stated_foundation_is_not_stretched_to_cover_a_missing_card():
    with pytest.raises(PiocheError, match="AH is missing"):
        Board.parse(MID_GAME.read_text().replace("H-A", "H-0"))


@st.composite
def written_boards(draw):
    """A board, and its bytes in some combination of the forms that the reader promises."""
    board = draw(any_boards())

    def pick(*choices):
        return draw(st.sampled_from(choices))

    french, ten, order = pick(False, True), pick("T", "10"), pick(1, -1)
    ranks = [*"A23456789", ten, *("VDR" if french else "JQK")]
    suits = pick("TKCP" if french else "CDHS", "♣♦♥♠")
    case = pick(str.upper, str.lower)

    def name(card, gap="-"):
        return case("".join([ranks[card.rank], suits[card.suit]][::order])) if card else gap

    form, mark = pick("colons", "labels", "blanks", "fields", "aligned"), pick(" ", ", ", ";", "\t")
    columns = [mark.join(map(name, column)) for column in board.columns]
    layout, rows = None, list(zip_longest(*board.columns))
    if form == "colons":
        lines = [f": {column}" for column in columns]
    elif form == "labels":
        word = "Colonne" if french else "Column"
        lines = [f"{word} {n}: {column}" for n, column in enumerate(columns, 1)]
    elif form == "blanks":
        lines, layout = columns, "columns"
    elif form == "fields" or not any(map(all, pairwise(board.columns))):
        # Spaces alone show the width of a column only where two neighbours hold cards.
        mark = mark if mark != " " else "|"
        lines = ["|" * (mark == "|") + mark.join(name(card, "") for card in row) for row in rows]
        layout = "rows"
    else:
        width = pick(">4", "<4", ">6")
        lines = ["".join(format(name(card, ""), width) for card in row).rstrip() for row in rows]
        layout = "rows"

    headers = ["Free cells: " + " ".join(map(name, board.cells))]
    if pick(True, False):
        tops = [Card(4 * (n - 1) + suit) for suit, n in enumerate(board.foundations) if n]
        headers.append("Foundations: " + " ".join(map(name, tops)))
    lines = pick([], ["My game", "# stuck"]) + pick(headers + lines, lines + headers)
    text = "".join(line + pick("\n") for line in lines).replace("\n", pick("\n", "\r\n"))
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-32"] + ["cp1252"] * text.isascii()
    return board, layout, text.encode(pick(*encodings))


@settings(max_examples=400)
@given(written_boards())
def test_any_board_in_any_form_reads_back_and_is_never_misread(written):
    board, layout, data = written
    text = decode(data, "board")
    assert Board.parse(text, board.rules, layout=layout) == board
    try:
        assert Board.parse(text, board.rules) == board
    except PiocheError as error:
        assert "layout" in str(error)


PIECES = [
    *" \n\t,;:|/-#()[]0.",
    "AS",
    "10",
    "KH",
    "Col 1",
    "Row 2:",
    "FC:",
    "Home:",
    "♠",
    "²",
    "H-",
]


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(BOARDS.glob("*/*"))),
    st.lists(
        st.tuples(
            st.integers(0, 400),
            st.integers(0, 6),
            st.binary(max_size=4) | st.sampled_from(PIECES).map(str.encode),
        ),
        max_size=5,
    ),
    st.sampled_from([None, "columns", "rows"]),
)
def test_no_damage_to_a_file_causes_a_traceback(path, edits, layout):
    data = path.read_bytes()
    for start, length, new in edits:
        data = data[:start] + new + data[start + length :]
    with suppress(PiocheError):
        board = Board.parse(decode(data, "board"), layout=layout)
        assert Board.parse(str(board)) == board


@given(st.binary(max_size=200) | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode))
def test_no_bytes_cause_a_traceback(data):
    assert run("deal", "-", stdin=data).exit_code in (0, 2)
