"""Files that are easily misread. Those in inputs/ are model-written, after public ones."""

import json
import re
import tracemalloc
from pathlib import Path

import pytest
from plain_play import MID_GAME, run

from pioche import freecell
from pioche.benchmarks.surveys.deal_lists import select
from pioche.freecell import Board, PiocheError, Rules, deal, read_board, verify

INPUTS = Path(__file__).with_name("inputs")
HOME, CELLS, *COLUMNS = MID_GAME.read_text().splitlines()
MARKED = "\n".join(COLUMNS)
UNMARKED = MARKED.replace(": ", "").replace(":", "")


def text_of(name):
    return (INPUTS / name).read_text()


@pytest.mark.parametrize("name", ["two-move-forms.txt", "moves-in-a-sentence.txt"])
def test_no_line_of_moves_vanishes(name):
    result = run("hint", 617, INPUTS / name, "--method", "fast")
    assert (result.exit_code, "Move 3 lost the game" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    "rest",
    [
        "KC to cell\n4d",
        "then put KC in a cell, and finally 4d.",
        "Move a card from stack 2 to freecell 2; column 4 to cell d",
        "3. 3 -> c\n4. 4 to d",
        "Moves 3-4: 3c4d (forced)",
        "KC from column 3 to cell 3 to free the jack, or so I hoped\nThe last one\n4d",
    ],
)
def test_moves_in_other_words(rest):
    assert verify(deal(617), f"1a 2b\n{rest}").board == deal(617).play("1a 2b 3c 4d")


@pytest.mark.parametrize(
    "line",
    [
        "after lunch I played 3c",
        "afterwards 27 came to mind",
        "the king of clubs goes up",
        "KC somewhere safe",
        "the king to a cell",
        "3c before: 4d",
        "Moves: 75",
        "undo",
        "3c to the moon",
        "KC from column 3 to cell 3 rather than 4d",
    ],
)
def test_a_line_that_holds_a_move_is_never_a_title(line):
    with pytest.raises(PiocheError, match="line 2") as refusal:
        verify(deal(617), f"1a 2b\n{line}\n4d")
    assert refusal.value.lines == (2,)


def test_a_move_that_ends_a_sentence_is_no_number():
    assert len(verify(deal(617), "4a 2b 27. Then 46.").moves) == 4


@pytest.mark.parametrize("deal_number", [24, 617])
def test_what_solve_prints_reads_back(deal_number):
    printed = run("solve", deal_number, "--method", "fast").stdout
    result = run("verify", deal_number, "-", stdin=printed)
    assert (result.exit_code, result.stderr) == (0, "")


def test_moves_below_a_picture_of_the_board_are_not_part_of_it():
    picture = f"Foundations: H-0 C-0 D-0 S-0\n{deal(617)}\n"
    assert verify(deal(617), picture + "3C 4D").board == deal(617).play("3c 4d")


@pytest.mark.parametrize("tail", ["", "\n", "\n\n\n"])
@pytest.mark.parametrize("gap", range(7))
def test_blank_lines_do_not_transpose_a_deal(gap, tail):
    lines = text_of("colon-rows-blank-last.txt").strip().split("\n")
    lines[gap] = "\n" * (gap % 2) + lines[gap]
    assert Board.parse("\n".join(lines) + "\n" + tail) == deal(4002)


def test_the_deal_in_marked_rows_is_solved():
    path = INPUTS / "colon-rows-blank-last.txt"
    assert run("solve", path, "--cells", 2, "--method", "fast").exit_code == 0


def test_free_labels_the_cells():
    assert read_board(INPUTS / "unknown-label.txt").cells == read_board(MID_GAME).cells


@pytest.mark.parametrize("label", ["Spare: ", "F: ", "Waste pile: ", "F1: ", "Spare:\n"])
def test_an_unknown_label_is_refused(label):
    text = text_of("unknown-label.txt").replace("Free: ", label).replace("4D\n", "4D\n\n")
    with pytest.raises(PiocheError, match=r"line \d: the label .* is unknown"):
        Board.parse(text)


def test_a_card_named_in_prose_is_not_taken_as_home():
    with pytest.raises(PiocheError, match="line 1: AH is named"):
        Board.parse(f"Parked over there AH\n{CELLS}\n{MARKED}")


def test_solvitaires_json():
    board = read_board(INPUTS / "solvitaire-cells.json", Rules("forecell"))
    assert board == deal(4021, Rules("forecell"))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_position_in_json(indent):
    board = read_board(MID_GAME)
    columns = [list(map(str, column)) for column in board.columns]
    cells = [card and str(card) for card in board.cells]
    for document in (
        {"board": str(board), "deal": None},
        {"name": "Stuck", "columns": columns, "free_cells": cells},
        {"foundations": {"H": 1, "C": 4, "D": 0, "S": 2}, "cells": cells, "tableau": columns},
    ):
        assert Board.parse(f"My game\n{json.dumps(document, indent=indent)}") == board


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"cells"', '"stock"', "'stock' is unknown"),
        ('"2H"]', '"2H"],', "broken JSON"),
        ('"JH"', '"JX"', "line 4: 'JX' is not a card"),
    ],
)
def test_bad_json(old, new, cause):
    with pytest.raises(PiocheError, match=cause):
        Board.parse(text_of("solvitaire-cells.json").replace(old, new), Rules("forecell"))


def test_the_json_of_deal_is_a_board():
    printed = run("deal", MID_GAME, "--json").stdout
    assert run("solve", "-", "--method", "fast", stdin=printed).exit_code == 0


def test_ten_lines_need_not_be_rows():
    result = run("solve", INPUTS / "ten-columns.txt")
    assert result.exit_code == 2
    assert "--columns 10" in result.stderr and "--layout rows" in result.stderr


@pytest.mark.parametrize("between", [" ", ",", ", "])
@pytest.mark.parametrize("ten", ["10", "T"])
def test_short_rows_do_not_slide_left(between, ten):
    cells, home, *rows = text_of("rows-with-unmarked-gaps.txt").splitlines()
    text = "\n".join([cells, home, *(row.replace(" ", between).replace("10", ten) for row in rows)])
    with pytest.raises(PiocheError, match="mark its gaps with '-'"):
        Board.parse(text)
    with pytest.raises(PiocheError, match="line 4: a short row that is not aligned needs '-'"):
        Board.parse(text, layout="rows")
    marked = [" ".join([*row.split(), *"-" * 8][:8]) for row in rows]
    assert len(Board.parse("\n".join([cells, home, *marked]), layout="rows").columns[0]) == 10


@pytest.mark.parametrize("layout", [None, "rows"])
@pytest.mark.parametrize(
    "top", ["TH KC KD TC 2C AD AH 5S", "2C AD AH 5S TH KC KD TC", "TH KC KD TC    2C AD AH 5S"]
)
def test_cells_and_foundations_with_no_label_are_no_row(top, layout):
    rows = text_of("top-row-unlabelled.txt").partition("\n")[2]
    with pytest.raises(PiocheError, match="line 1: this line could be the cells or the found"):
        Board.parse(f"{top}\n{rows}", layout=layout)
    labelled = f"Cells: TH KC KD TC\nFoundations: 2C AD AH 5S\n{rows}"
    assert Board.parse(labelled) == read_board(INPUTS / "top-row-unlabelled.right.txt")


@pytest.mark.parametrize("flags", [[], ["--layout", "columns"]])
@pytest.mark.parametrize(("name", "kind"), [("problem.pddl", "PDDL"), ("save.kpat", "KPatience")])
def test_other_programs_formats_are_refused_by_name(name, kind, flags):
    result = run("solve", INPUTS / name, *flags)
    assert result.exit_code == 2
    assert f"this is {kind}" in result.stderr and "which is not read" in result.stderr


@pytest.mark.parametrize("label", ["cascade", "Pile", "Tableau", "colonne"])
def test_labels_with_no_number(label):
    board = Board.parse(text_of("labelled-cascades.txt").replace("cascade", label))
    assert ["".join(map(str, each)) for each in board.columns] == [
        "KD",
        "",
        "KH",
        "",
        "",
        "KC",
        "KS",
        "",
    ]


@pytest.mark.parametrize("rule", "-=*#")
def test_headings_as_banners(rule):
    text = text_of("banner-headings.txt").replace("-", rule)
    assert Board.parse(text) == read_board(INPUTS / "banner-headings.right.txt")


def test_empty_cells_are_no_banner():
    assert Board.parse("Freecells: - - - -\nKS\nKH", layout="columns").cells == (None,) * 4


def test_an_empty_box_keeps_a_cells_place():
    assert Board.parse(f"{HOME}\nCells: KH [ ] KS 4D\n{MARKED}").cells[1] is None


def test_marks_in_every_empty_place_show_rows():
    rows = "JC JH 3H 5C 9D KC KS QD, QC 4C 8H JS 5H 2C QH ., . 5D 8S 10S 8C 7H . ., "
    rows += ". AC 7C KD 10D 6S . ., . 10H 7S 6D 9S . . ., . 7D 2H 5S 8D . . ., "
    rows += ". 6C QS 4H . . . ., . . JD 3C . . . ., . . 10C . . . . ., . . 9H . . . . ., "
    board = Board.parse(rows.replace(", ", "\n") + "Cells: KH 9C - 6H\nFoundations: 4D AH 4S")
    assert list(map(len, board.columns)) == [2, 7, 10, 8, 6, 4, 2, 1]


def test_a_gap_in_aligned_lines_shows_rows():
    board = read_board(INPUTS / "rows-with-a-gap.txt")
    assert [len(column) for column in board.columns] == [6, 7, 7, 7, 6, 6, 0, 6]


def test_aligned_rows_with_a_mistake_are_not_taken_for_columns():
    text = text_of("rows-with-a-gap.txt").replace(" 3H  3S  JH", " 3H      JH") + "         3S\n"
    with pytest.raises(PiocheError, match="has no card above it"):
        Board.parse(text)


def test_fc_solves_blank_cells_keep_their_places():
    files = INPUTS / "seahaven-board-with-gaps.txt", INPUTS / "seahaven-moves.txt"
    assert "The moves win, in 73" in run("verify", *files, "--game", "seahaven").stdout


@pytest.mark.parametrize("game", ["seahaven", "eight-off", "forecell"])
def test_patsolve_puts_the_cells_on_a_last_line(game):
    board = deal(4021, Rules(game))
    cells, *columns = str(board).split("\n")
    last = cells.replace("Freecells:", "").replace("-", "")
    assert Board.parse("\n".join([*columns, last]), board.rules) == board
    seahaven = Rules("seahaven")
    assert read_board(INPUTS / "patsolve-seahaven.txt", seahaven) == deal(4021, seahaven)


@pytest.mark.parametrize("columns", [MARKED, UNMARKED])
@pytest.mark.parametrize(
    "headers",
    [
        f"{HOME}\nFree cells:\nKH KS 4D",
        f"Foundations:\nAH 4C 2S\n{CELLS}",
        "Foundations:\nC-4 H-A D-0 S-2\n\nFree cells:\nKH\nKS\n4D\n",
        "## Foundations\nAH 4C 2S\nCells\n-----\nKH KS 4D -",
    ],
)
def test_a_header_above_its_cards(headers, columns):
    columns = columns.replace("\n\n", "\n-\n")
    assert Board.parse(f"{headers}\n{columns}") == read_board(MID_GAME)


def test_cards_that_may_be_the_cells_or_a_column_are_refused():
    with pytest.raises(PiocheError, match="line 3: these cards could be a column"):
        Board.parse(text_of("unknown-label.txt").replace("Free: ", "Free cells:\n"))


def test_blank_lines_that_leave_the_empty_column_in_doubt_are_refused():
    with pytest.raises(PiocheError, match="line 4: not every blank line"):
        Board.parse(f"{HOME}\n{CELLS}\n" + UNMARKED.replace("KD\n", "KD\n\n"))


def test_indented_columns_are_not_rows_with_a_margin():
    board = deal(617).play("7a 8b")
    text = str(board).replace("\n: ", "\n    ")
    with pytest.raises(PiocheError, match="layout"):
        Board.parse(text)


def test_no_cells_in_french():
    assert Board.parse(f"Cellules: aucune\n{deal(617)}") == deal(617)


def test_an_error_carries_its_lines():
    with pytest.raises(PiocheError) as refusal:
        Board.parse(str(deal(617)).replace("QH", "7D"))
    assert refusal.value.lines == (1, 8)


def test_a_choice_between_readings_is_told():
    played = "4a 2b 27 46 83 8c 83 81 8d"
    assert "--reading automatic" in run("hint", 617, "-", "--method", "fast", stdin=played).stderr


@pytest.mark.parametrize(
    ("number", "name", "notice"),
    [
        (4021, "catalogue-supermove.txt", "--series columns"),
        (4022, "moves-after-win.txt", "1 spare move"),
        (4021, "patsolve-win.txt", ""),
        (4021, "foundation-as-F.txt", ""),
        (4022, "moves-run-together.txt", ""),
        (8200, "whole-series-to-empty-8200.txt", "the rest play"),
        (8211, "listed-without-counts-8211.txt", "the rest play"),
        (8405, "one-card-to-empty-8405.txt", "the rest play"),
    ],
)
def test_published_solutions_win(number, name, notice):
    result = run("verify", number, INPUTS / name)
    assert (result.exit_code, notice in result.stderr) == (0, True)


def test_r_is_a_free_cell_and_0_the_tenth_column():
    assert "win, in 76" in run("verify", 8611, INPUTS / "cell-as-r-8611.txt").stdout
    tenth = INPUTS / "tenth-column-as-0-8611.txt"
    assert "win, in 71" in run("verify", 8611, tenth, "--columns", 10).stdout
    assert "'0h' is not a move" in run("verify", 8611, tenth).stderr


def test_a_length_that_nothing_settles_is_said_to_be_in_doubt():
    played = text_of("played-to-series-8200.txt").strip()
    flags = "--series", "columns", "--method", "fast"
    told = run("hint", 8200, "-", *flags, stdin=played).stderr
    assert "Move 42 (73, line 5) is in doubt" in told
    for code in re.findall(r"73v\w", told):
        assert "Move 42" not in run("hint", 8200, "-", *flags, stdin=played[:-2] + code).stderr


def test_a_stated_series_limit_and_our_own_json_stay_strict():
    text = text_of("catalogue-supermove.txt")
    assert run("verify", 4021, "-", "--series", "cells", stdin=text).exit_code == 1
    assert not verify(deal(4021), text).wins
    moves = verify(deal(4021, Rules(series="columns")), text).moves
    listed = [
        {"cards": list(map(str, move.cards)), "from": str(move.source), "to": str(move.target)}
        for move in moves
    ]
    assert run("verify", 4021, "-", stdin=json.dumps(listed)).exit_code == 1


@pytest.mark.parametrize("command", ["hint", "solve"])
def test_a_game_with_long_series_goes_on_under_the_default_limit(command):
    played = text_of("catalogue-supermove.txt").rsplit(maxsplit=5)[0]
    result = run(command, 4021, "-", "--method", "fast", "--json", stdin=played)
    assert (result.exit_code, "--series columns" in result.stderr) == (0, True)


def test_f_is_the_sixth_cell_if_there_is_one():
    assert deal(617, Rules(cells=6)).play("1f").cells[5] == deal(617).columns[0][-1]


def test_solve_goes_on_from_the_moves_played():
    document = json.loads(run("solve", 617, "-", "--json", stdin="1a 2b").stdout)
    reached = deal(617).play("1a 2b")
    assert document["board"] == str(reached)
    assert verify(reached, json.dumps(document)).wins
    assert run("solve", 617, "-", stdin="1a 2b 3c 4d").exit_code == 1


@pytest.mark.parametrize("number", [1, 617, 4021])
def test_solve_writes_the_published_style(number):
    flags = "--notation", "--reading", "automatic", "--method", "fast"
    published = run("solve", number, *flags).stdout
    replay = verify(deal(number), published, reading="automatic")
    assert replay.wins and len(replay.turns) < len(replay.moves)
    assert freecell.notation(deal(number), replay.moves, reading="automatic") == published.strip()


def test_a_list_of_deals_with_verdicts(caplog):
    (deals,) = select(INPUTS / "deals-with-verdicts.txt", None, 0).blocks()
    assert deals.tolist() == [4021, 4022, 4023]
    assert len(caplog.records) <= 1


def test_a_long_list_of_moves_takes_little_memory():
    moves = 2000
    board = deal(617).play("4a 2b 27 46 83 8c 83")
    there, back = next(
        (move, undo)
        for move in board.legal_moves()
        for undo in board.play(move).legal_moves()
        if board.play(move, undo) == board
    )
    text = freecell.notation(board, [there, back]).replace(" ", "\n") + "\n"
    freecell.hint(board, text, method="fast")
    peaks = []
    for repeats in 1, moves // 2:
        tracemalloc.start()
        found = freecell.hint(board, text * repeats, method="fast", reading="listed")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert found.board == board
    assert peaks[1] - peaks[0] < 100 * moves


LATE_ROWS = (
    "   KS KC QS          JD\n   QH QD KH          TS\n   JS JC QC\n         JH\n         TC"
)
LATE_COLUMNS = "KS QH JS\nKC QD JC\nQS KH QC JH TC\nJD TS"


@pytest.mark.parametrize("body", [LATE_ROWS, LATE_COLUMNS])
@pytest.mark.parametrize(
    "top", ["KD - - -", "- - - KD", "9C TD TH 9S KD - - -", "KD - - -\n9C TD TH 9S"]
)
def test_unlabelled_cells_do_not_become_a_column(top, body):
    with pytest.raises(PiocheError):
        Board.parse(f"{top}\n{body}")
    assert str(Board.parse(f"Cells: KD\n{body}").cells[0]) == "KD"
