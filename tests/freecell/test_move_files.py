"""Writing moves, reading them back in every form, and `verify`."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_play import any_rules, ending, random_game, run

from pioche import freecell
from pioche.engine.freecell.base_board import automatic_moves, with_automatic_moves
from pioche.engine.freecell.notation.move_writer import move_json, steps
from pioche.freecell import Board, PiocheError, Rules, deal, verify

# With two cells: 3 cards go to the empty column, and the rest follows by Horne's rule.
POSITION = ": KS 9S KH QS JH TS\n: KD QH JS TH\n: KC\n:\n"
RULES = Rules(cells=2, columns=4)


@pytest.fixture(scope="module")
def solution():
    return freecell.solve(deal(617), method="fast").moves


@settings(max_examples=40)
@given(any_rules(), st.integers(1, 10**6))
def test_any_game_reads_back_from_notation_words_and_json(rules, seed):
    board = deal(seed, rules)
    moves = tuple(random_game(board, 30, seed))
    for text in (
        freecell.notation(board, moves),
        "\n".join(map(str, steps(board, moves))),
        json.dumps({"moves": [move_json(move) for move in moves]}),
    ):
        replay = verify(board, text, reading="listed")
        assert (replay.moves, replay.error) == (moves, None)


@settings(max_examples=20)
@given(any_rules(), st.integers(1, 10**6))
def test_any_game_is_still_legal_without_its_counts(rules, seed):
    board = deal(seed, replace(rules, ranks=5))
    moves = random_game(board, 80, seed)
    assert verify(board, re.sub("v.", "", freecell.notation(board, moves))).error is None


@pytest.mark.skipif(not shutil.which("fc-solve"), reason="needs fc-solve")
@pytest.mark.parametrize("number", range(1, 31))
def test_fc_solves_notation_without_counts_wins(number):
    command = ["fc-solve", "-l", "lg", "-m", "-sn"]
    printed = subprocess.check_output(command, input=str(deal(number)), text=True)
    assert run("verify", number, "-", stdin=printed).exit_code == 0


def test_no_length_is_inferred_to_cut_a_legal_list_short():
    board = ending("JH KS QH / KH QS / /", cells=0, columns=4, series="columns")
    assert verify(board, "13").wins
    replay = verify(board, "13 34 43")
    assert (len(replay.moves), replay.wins, replay.error) == (3, False, None)


def test_the_moves_of_a_data_set_can_be_played(solution):
    board, moves = deal(617), [move_json(move) | {"automatic": False} for move in solution]
    assert board.play(moves[0]) == board.play(solution[0])
    assert board.play(*moves).is_won and verify(board, moves).wins
    assert freecell.notation(board, moves) == freecell.notation(board, solution)
    with pytest.raises(PiocheError, match="a move looks like"):
        board.play({"cards": ["JD"]})


def test_notation_counts_only_a_series_to_an_empty_column():
    board = Board.parse(POSITION, RULES)
    moves = verify(board, "14v3 2a 43 a4").moves
    assert [len(move.cards) for move in moves] == [3, 1]
    assert freecell.notation(board, moves) == "14v3 2a"


def test_the_tenth_column_and_the_eighth_cell():
    board = deal(1, Rules(cells=8, columns=10))
    after = board.play("10k 9g")
    assert after.cells[6:] == (board.columns[8][-1], board.columns[9][-1])
    assert freecell.notation(board, verify(board, "10k 9g").moves) == "10k 9g"


@pytest.mark.parametrize(
    "form",
    [
        lambda codes: " ".join(codes).upper(),
        lambda codes: ", ".join(codes) + ".",
        lambda codes: "move\r\n" + ";\r\n".join(codes),
        lambda codes: "Game 24\n#617 by someone\n\n" + "\t".join(codes) + "\n# done",
        lambda codes: "Solution: " + " ".join(codes),
        lambda codes: "\n".join(f"{n}. {code}" for n, code in enumerate(codes, 1)),
        lambda codes: " ".join(f"{n}) {code}" for n, code in enumerate(codes, 1)),
        lambda codes: " ".join(f"{code[0]}-{code[1:]}" for code in codes),
        json.dumps,
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_notation_as_people_type_it(solution, form, encoding):
    text = form(freecell.notation(deal(617), solution).split())
    result = run("verify", 617, "-", stdin=text.encode(encoding))
    assert (result.exit_code, result.stdout.splitlines()[0]) == (
        0,
        f"The moves win, in {len(solution)} moves.",
    )


def test_json_that_was_pasted_and_edited():
    move = '{"cards": ["jd "], "from": " Column  1", "to": "cell 1."}'
    assert verify(deal(617), f"```json\n// mine\n[{move}]\n```").board == deal(617).play("1a")


def test_a_published_solution_leaves_out_automatic_moves_and_counts():
    board = Board.parse(POSITION, RULES)
    replay = verify(board, "14 1a")
    assert (replay.wins, replay.reading) == (True, "automatic")
    assert [len(turn[0].cards) for turn in replay.turns] == [3, 1]
    assert not verify(board, "14 1a", reading="listed").wins


def test_nothing_is_automatic_before_the_first_move():
    board = ending("KS QS / KH")
    assert not verify(board, "").wins
    assert verify(board, "1h").wins


def test_verify_says_which_reading_won(solution):
    by_hand = [step.move for step in steps(deal(617), solution) if not step.automatic]
    result = run("verify", 617, "-", stdin="\n".join(map(str, by_hand)))
    assert result.exit_code == 0
    assert f"left out ({len(solution) - len(by_hand)} were added)" in result.stdout


@settings(max_examples=40)
@given(any_rules(), st.integers(1, 10**6))
def test_reordering_keeps_any_game_legal_and_leaves_no_automatic_move_waiting(rules, seed):
    board = deal(seed, rules)
    moves = random_game(board, 40, seed)
    played = list(steps(board, with_automatic_moves(board, moves)))
    for step in played[1:]:
        assert step.automatic == bool(automatic_moves(step.before))
    ours, theirs = played[-1].after if played else board, board.play(*moves)
    assert ours == theirs.play(*automatic_moves(theirs) if moves else ())


def test_the_first_illegal_move_is_named_with_its_line_and_reason():
    result = run("verify", 617, "-", stdin="1a 2b\n3a 4c")
    assert result.exit_code == 1
    assert (
        "Move 3 (3a, line 2) is illegal. Cannot move KC from column 3 to cell 1: cell 1 holds JD."
        in result.stdout
    )
    document = json.loads(run("verify", 617, "-", "--json", stdin="1a 2b\n3a 4c").stdout)
    assert (document["wins"], document["illegal_move"], document["moves"]) == (False, 3, 2)


def test_legal_moves_that_do_not_win_and_a_move_after_the_win():
    assert run("verify", 617, "-", stdin="1a").exit_code == 1
    replay = verify(ending("KS"), "1h 1h")
    assert (replay.wins, len(replay.moves)) == (True, 1)


def test_a_series_that_is_only_too_long_suggests_the_option():
    board = ending("KS JS KH QS / KD QH / /", cells=0, columns=4)
    assert "series='columns'" in verify(board, "13v2").error
    assert "series" not in verify(board, "1h").error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1a 2b\n3z", "line 2: '3z' is not a move"),
        ("1a 2b oops 3c", "'oops' is not a move"),
        ("I gave up here", "no moves found"),
        ("1. JD from column 1 to cell 1\n2. KS from colum 2 to cell 2", "line 2"),
        ("QX from column 1 to cell 1", "'QX' is not a move"),
        ('{"moves": [', "line 1: broken JSON"),
        ('{"verdict": "solved"}', 'no list of "moves"'),
        ('{"moves": [{"cards": [], "from": "column 1", "to": "cell 1"}]}', "move 1: a move looks"),
        ('{"moves": [{"cards": ["JD"], "from": "moon", "to": "cell 1"}]}', "'moon' is not a place"),
        ('{"moves": ' + "[" * 100_000, "too deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_not_moves_is_bad_input(text, cause):
    result = run("verify", 617, "-", stdin=text)
    assert result.exit_code == 2
    assert cause in result.stderr


PIECES = [
    "1a",
    "10",
    "v3",
    "h",
    " ",
    "\n",
    ":",
    "Move ",
    "a card",
    " from ",
    "stack 9",
    " to ",
    "JD",
]
PIECES += ["column 0", "cell 1", "the foundations", "{", "[", '"moves"', "#", ".", "²", "\u0130"]


@settings(max_examples=300)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_causes_a_traceback(text):
    with suppress(PiocheError):
        assert not verify(deal(617), text).wins
