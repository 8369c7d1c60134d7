"""`deal` and `solve` as a user runs them, and what all commands share."""

import json
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from plain_play import BOARDS, MID_GAME, ending, run

import pioche
from pioche import freecell
from pioche.cli.common import Count, Size
from pioche.cli.main import main
from pioche.engine.freecell.rules import GAMES, Variant

PIOCHE = [sys.executable, "-c", "from pioche.cli.main import main; main(prog_name='pioche')"]


def test_solve_prints_the_board_and_moves_that_verify_reads_back():
    result = run("solve", 617)
    assert result.exit_code == 0
    assert "7D  AD  5C  3S  5S  8C  2D  AH" in result.stdout
    assert re.search(r"^ +1\. \w\w +from column \d +to ", result.stdout, re.M)
    assert "to foundation (automatic)" in result.stdout
    assert "\x1b" not in result.stdout
    assert run("verify", 617, "-", stdin=result.stdout).exit_code == 0


@pytest.mark.parametrize("form", ["--json", "--notation"])
@pytest.mark.parametrize("game", GAMES)
def test_each_form_of_a_solution_verifies_in_each_game(game, form):
    solved = run("solve", 2, "--game", game, "--cells", 6, "--method", "fast", form)
    assert solved.exit_code == 0
    assert run("verify", 2, "-", "--game", game, "--cells", 6, stdin=solved.stdout).exit_code == 0


def test_the_json_of_a_deal_and_of_a_board_from_standard_input():
    document = json.loads(run("solve", 617, "--json").stdout)
    assert (document["deal"], document["verdict"], document["optimal"]) == (617, "solved", False)
    assert document["states"] > 0 and document["seconds"] > 0
    assert sum(move["to"] == "foundation" for move in document["moves"]) == 52
    assert len(document["moves"]) == len(freecell.solve(freecell.deal(617), method="short").moves)
    document = json.loads(run("solve", "-", "--json", stdin=MID_GAME.read_text()).stdout)
    assert (document["deal"], document["verdict"]) == (None, "solved")


@pytest.mark.parametrize(
    ("arguments", "code", "verdict", "words"),
    [
        ([781948], 1, "impossible", "Impossible: "),
        ([11982, "--max-states", 10], 3, "undecided", "Undecided: --max-states was reached"),
    ],
)
def test_verdicts_and_exit_codes(arguments, code, verdict, words):
    text, document = run("solve", *arguments), run("solve", *arguments, "--json")
    assert (text.exit_code, document.exit_code) == (code, code)
    assert words in text.stdout
    assert json.loads(document.stdout)["verdict"] == verdict
    assert json.loads(document.stdout)["moves"] == []


def test_a_proved_optimum_is_shown():
    board = str(ending("QS KS / KH"))
    assert "proved to be the fewest" in run("solve", "-", "--method", "optimal", stdin=board).stdout
    document = json.loads(run("solve", "-", "--method", "optimal", "--json", stdin=board).stdout)
    assert (document["optimal"], document["lower_bound"], len(document["moves"])) == (True, 4, 4)


def test_an_unproved_optimum_shows_its_lower_bound():
    arguments = ["solve", 1, "--method", "optimal", "--max-states", 20000]
    document = json.loads(run(*arguments, "--json").stdout)
    assert not document["optimal"]
    assert 52 <= document["lower_bound"] < len(document["moves"])
    assert f"No solution has fewer than {document['lower_bound']} moves" in run(*arguments).stdout


def test_a_won_board_is_solved_in_no_moves():
    result = run("solve", "-", "--json", stdin="Foundations: H-K C-K D-K S-K")
    assert (result.exit_code, json.loads(result.stdout)["moves"]) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["solve", 0], "from 1 to 8589934591, not 0"),
        (["solve", 2**33], "not 8589934592"),
        (["solve", "9" * 5000], "from 1 to 8589934591"),
        (["solve", "--", -5], "not -5"),
        (["solve", "abc"], "'abc' is neither a deal number nor a file"),
        (["solve", ""], "neither a deal number nor a file"),
        (["solve", "1-100"], "use survey"),
        (["solve", BOARDS], "is a folder"),
        (["solve", 1, "--cells", 9], "--cells"),
        (["solve", 1, "--columns", 11], "--columns"),
        (["solve", 1, "--game", "forecell", "--cells", 3], "at least 4 cells"),
        (["solve", 1, "--method", "magic"], "--method"),
        (["solve", 1, "--max-states", 0], "--max-states"),
        (["solve", 1, "--max-states", "1e99"], "limit on states"),
        (["solve", 1, "--max-seconds", "nan"], "limit on seconds"),
        (["solve", 1, "--max-memory", "lots"], "'lots' is not a size"),
        (["solve", 1, "--max-memory", "1K"], "limit on memory"),
        (["solve", 1, "--json", "--notation"], "one of --notation and --json"),
        (["solve", 1, "--html", BOARDS], "is a folder"),
        (["solve", 1, "--html", BOARDS / "none" / "page.html"], "no folder"),
        (["solve", MID_GAME, "--html", MID_GAME], "named twice"),
        (["verify", "-", "-"], "cannot both come from standard input"),
        (["verify", 1, "nowhere.txt"], "no such file"),
        (["deal", "\x1b[2J"], "\\x1b[2J"),
        (["survey", "9-3"], "9-3"),
        (["survey", "1-3", "--jobs", -3], "jobs"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_exits_2_and_names_the_cause(arguments, cause):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_sizes_and_counts():
    sizes = [Size().convert(text, None, None) for text in ("2G", "512mb", "1.5GiB", "100")]
    assert sizes == [2**31, 2**29, 3 * 2**29, 100]
    assert {Count().convert(text, None, None) for text in ("2,000,000", "2e6", "2M")} == {2 * 10**6}


@pytest.mark.parametrize(("failure", "code"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 70)])
def test_neither_ctrl_c_nor_a_fault_reads_as_a_verdict(monkeypatch, failure, code):
    def solve(*args, **options):
        raise failure

    monkeypatch.setattr("pioche.solving.solve", solve)
    assert run("solve", 1).exit_code == code


@pytest.mark.parametrize("arguments", [["--help"], ["freecell", "solve", "617"]])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*PIOCHE, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.parametrize(("arguments", "limit"), [("solve -", "64 KiB"), ("verify 1 -", "4 MiB")])
def test_an_endless_input_is_refused(arguments, limit):
    with subprocess.Popen(["yes", "7D"], stdout=subprocess.PIPE) as endless:
        command = [*PIOCHE, "freecell", *arguments.split()]
        ended = subprocess.run(command, stdin=endless.stdout, capture_output=True, text=True)
    assert ended.returncode == 2
    assert f"standard input is larger than the limit of {limit}" in ended.stderr


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(variables, coloured):
    pexpect = pytest.importorskip("pexpect")
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    terminal = pexpect.spawn(PIOCHE[0], [*PIOCHE[1:], "freecell", "deal", "1"], env=environment)
    assert (b"\x1b[31mJD" in terminal.read()) == coloured


def test_help_and_the_commands_that_do_not_search_import_nothing_heavy():
    script = """
import sys
from click.testing import CliRunner
from pioche.cli.main import main
for command in "deal 1", "verify 1 -", "--help", "solve --help", "hint --help":
    assert CliRunner().invoke(main, f"freecell {command}", input="1a").exit_code in (0, 1)
assert not {"numba", "numpy", "sqlite3", "tqdm"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("command", ["", "deal", "solve", "hint", "verify"])
def test_help_has_examples(command):
    assert "Examples:\n    pioche freecell " in run(*command.split(), "--help").stdout


def test_the_version():
    assert pioche.__version__ in CliRunner().invoke(main, ["--version"]).stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pioche fr", "plain,freecell"),
        ("pioche freecell so", "plain,solve"),
        ("pioche freecell solve 1 --game se", "plain,seahaven"),
        ("pioche freecell solve bo", "file,bo"),
    ],
)
def test_shell_completion(typed, offered):
    variables = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    result = CliRunner().invoke(main, env=variables | {"_PIOCHE_COMPLETE": "bash_complete"})
    assert result.stdout.split() == [offered]


def test_a_new_game_is_one_line_in_the_table_of_games(monkeypatch):
    monkeypatch.setitem(
        GAMES, "towers", Variant(9, 6, by_suit=True, kings_only=True, dealt_cells=(5,))
    )
    board = freecell.deal(2, freecell.Rules("towers"))
    assert board.cells[5] and freecell.Board.parse(str(board), board.rules) == board
    result = freecell.solve(board, method="fast")
    assert freecell.verify(board, freecell.notation(board, result.moves)).wins
    assert "towers" in freecell.solution_page(result)
    assert freecell.survey([2], board.rules, jobs=1).solved == 1


def test_solve_says_what_to_pass_in_place_of_a_number():
    with pytest.raises(TypeError, match=r"deal\(617\)"):
        freecell.solve(617)
