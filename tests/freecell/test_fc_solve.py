"""`pioche-fc-solve`, beside the real fc-solve and as PySolFC calls it."""

import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from plain_play import BOARDS, MID_GAME, random_game, run

from pioche import freecell
from pioche.cli import fc_solve
from pioche.cli.fc_solve import parse_flags, report, rules_of
from pioche.freecell import Result, Rules, deal

needs_fc_solve = pytest.mark.skipif(not shutil.which("fc-solve"), reason="needs fc-solve")
PRESETS = {
    "freecell": "freecell",
    "bakers": "bakers_game",
    "eight-off": "eight_off",
    "seahaven": "seahaven",
    "forecell": "forecell",
    "relaxed": "relaxed_freecell",
    "relaxed-seahaven": "relaxed_seahaven_towers",
}
SOLVED, LOST = "This game is solveable.", "I could not solve this game."
EXCEEDED = "Iterations count exceeded."
PYSOLFC = (
    "-m -p -opt -sel -hoi {progress} --load-config video-editing --max-iters 100000 "
    "--decks-num 1 --stacks-num {rules.columns} --freecells-num {rules.cells} {game}"
)
PYSOLFC_MOVE = (
    r"Move (a card|[0-9]+ cards) from (stack|freecell) [0-9]+ "
    r"to (the foundations|(freecell|stack) [0-9]+)"
)


@pytest.fixture
def ours(monkeypatch, capsys):
    monkeypatch.setattr(fc_solve, "hand_over", lambda *_: False)

    def call(flags, board=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{board}\n".encode())))
        fc_solve.run(flags.split())
        return capsys.readouterr().out

    return call


def real(flags, board):
    command = ["fc-solve", *flags.split()]
    return subprocess.run(command, input=f"{board}\n", capture_output=True, text=True).stdout


def flags_for(rules):
    return f"-g {PRESETS[rules.game]} --freecells-num {rules.cells} --stacks-num {rules.columns}"


def verdict(output):
    return output.splitlines()[-3]


def line_forms(output):
    return set(re.sub(r"\d+", "N", output).splitlines())


def comparison_cases():
    """200 boards: half deals, half positions after careless play, in every game."""
    games = [*map(Rules, PRESETS), Rules(cells=2), Rules(cells=1), Rules(columns=6)]
    games.append(Rules("relaxed", cells=0))
    for number in range(1, 201):
        board = deal(number, games[number // 2 % len(games)])
        yield board.play(*random_game(board, number % 2 * (1 + number % 7), number))


@needs_fc_solve
@pytest.mark.parametrize("every", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_verdicts_and_lines_agree_with_fc_solve(ours, every):
    verdicts, our_forms, real_forms = Counter(), set(), set()
    for board in list(comparison_cases())[::every]:
        flags = f"{flags_for(board.rules)} -m -sel"
        # fc-solve's default moves are not complete; with these, its "could not" is a proof.
        theirs = real(
            f"{flags} -mi 200000 -to {'0123456789' if board.rules.relaxed else '01'}ABCDE", board
        )
        verdicts[verdict(theirs)] += 1
        if verdict(theirs) != EXCEEDED:
            output = ours(flags, board)
            assert verdict(output) == verdict(theirs), repr(board)
            assert verdict(output) == LOST or freecell.verify(board, output, reading="listed").wins
            our_forms |= line_forms(output)
            real_forms |= line_forms(theirs)
    assert our_forms - real_forms <= {"Move a card from freecell N to freecell N"}
    assert min(verdicts[SOLVED], verdicts[LOST]) >= 40 // every
    print(dict(verdicts))


@needs_fc_solve
@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules("eight-off"),
        Rules("seahaven"),
        Rules(cells=5),
        Rules(cells=0, columns=10),
        Rules(cells=2, columns=10),
    ],
    ids=flags_for,
)
def test_every_style_prints_fc_solves_own_solution_to_the_byte(rules):
    game, rules = flags_for(rules), replace(rules, series="columns")
    boards = (deal(number, rules) for number in range(24, 99))
    board = next(each for each in boards if verdict(real(f"{game} -mi 3000 -m", each)) == SOLVED)
    moves = freecell.verify(board, real(f"{game} -m", board), reading="listed").moves
    result = Result(board=board, verdict="solved", moves=moves)
    for style in "", "-t", "-p", "-p -t", "-m", "-m -sn", "-m -snx", "-snx", "-sam", "-sam -snx -p":
        printed = report(result, parse_flags(style.split()).style)
        assert printed.split("Total")[0] == real(f"{game} {style}", board).split("Total")[0], style


@needs_fc_solve
@pytest.mark.parametrize("style", ["-m -snx", "-m", "-sam -snx", "-sam -p -t"])
@pytest.mark.parametrize("game", PRESETS)
def test_fc_solves_own_solutions_verify(game, style):
    rules = Rules(game)
    outputs = {n: real(f"{flags_for(rules)} -mi 5000 {style}", deal(n, rules)) for n in range(1, 6)}
    solved = {number: output for number, output in outputs.items() if verdict(output) == SOLVED}
    assert solved
    for number, output in solved.items():
        result = run("verify", number, "-", "--game", game, "--series", "columns", stdin=output)
        assert (result.exit_code, "every move is listed" in result.stdout) == (0, True)


@needs_fc_solve
@pytest.mark.parametrize("style", ["", "-p"])
def test_the_boards_that_fc_solve_prints_are_read(style):
    board = freecell.read_board(MID_GAME)
    assert freecell.Board.parse(real(style, board).split("=====")[0]) == board


@needs_fc_solve
@pytest.mark.parametrize("style", ["", "-p"])
@pytest.mark.parametrize("game", ["eight-off", "seahaven"])
def test_cells_keep_their_places_in_fc_solves_boards(game, style):
    board = deal(5, Rules(game))
    printed = real(f"{flags_for(board.rules)} {style}", board).split("=====")[0]
    assert freecell.Board.parse(printed, board.rules) == board


def as_pysolfc_writes(board):
    homes = [f"{str(top)[1]}-{str(top)[0]}" for top in board.cards_at(freecell.FOUNDATION)]
    lines = [f"Founds: {' '.join(homes)}"] * bool(homes)
    lines.append("FC: " + " ".join(str(card or "-") for card in board.cells))
    return "\n".join(lines + [" ".join(map(str, column)) for column in board.columns])


@pytest.mark.parametrize(
    ("rules", "game"),
    [
        (Rules(), ""),
        (Rules("bakers"), "--preset bakers_game"),
        (Rules("relaxed"), "--sequence-move unlimited"),
        (Rules("relaxed-seahaven"), "--preset seahaven --sequence-move unlimited"),
        (Rules("seahaven"), "--sequences-are-built-by suit --empty-stacks-filled-by kings"),
        (Rules("forecell"), "--empty-stacks-filled-by kings"),
    ],
)
def test_pysolfcs_command_line_at_each_stage_of_a_game(ours, rules, game):
    results = (freecell.solve(deal(number, rules), method="fast") for number in range(1, 20))
    solved = next(result for result in results if result.moves)
    for played in 0, len(solved.moves) - 25, len(solved.moves) - 3:
        board = solved.board.play(*solved.moves[:played])
        output = ours(PYSOLFC.format(progress="", rules=rules, game=game), as_pysolfc_writes(board))
        moves = [line for line in output.splitlines() if line.startswith("Move ")]
        assert all(re.fullmatch(PYSOLFC_MOVE, move) for move in moves)
        assert freecell.verify(board, "\n".join(moves), reading="listed").wins


def test_pysolfc_finds_it_on_the_path_as_fc_solve(tmp_path):
    (tmp_path / "fc-solve").symlink_to(Path(sysconfig.get_path("scripts"), "pioche-fc-solve"))
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    def shell(flags, board=""):
        command = f"fc-solve {flags}"
        return subprocess.check_output(command, shell=True, input=board, text=True, env=environment)

    assert shell("--help").startswith("fc-solve")
    assert "Pioche" in shell("--version")
    assert re.search(r"version ([0-9]+\.[0-9]+\.[0-9]+)", shell("--version"))[1] == "5.0.0"
    flags = PYSOLFC.format(progress="--iter-output --iter-output-step 100", rules=Rules(), game="")
    output = shell(flags, (BOARDS / "mid-game" / "pysolfc.txt").read_text())
    # PySolFC reads progress up to the line of "-=", and only then looks for moves.
    progress, solution = output.split("\n-=-=", 1)
    assert re.match(r"Iteration: \d+\nDepth: \d+\nStored-States: \d+\n", progress)
    assert freecell.verify(freecell.read_board(MID_GAME), solution).wins
    assert re.search(
        r"^Total number of states checked is \d+\.\nThis scan generated", solution, re.M
    )


def test_limits_and_an_impossible_deal(ours):
    assert verdict(ours("-sel -hoi", deal(781948))) == LOST
    assert verdict(ours("-mi 5 -sel -hoi", deal(11982))) == EXCEEDED
    assert verdict(ours("-mi 5", deal(11982))) == LOST


def test_both_limits_hold_and_zero_iterations_is_no_limit(ours):
    for limits in "-mi 100 -mss 1000000", "-mss 100 -mi 1000000", "-mi 0 -mss 100":
        assert verdict(ours(f"-sel {limits}", deal(11982))) == EXCEEDED
    assert verdict(ours("-sel -mi 100 -mi 0", deal(11982))) == LOST


def test_reset_drops_every_earlier_flag(ours):
    flags = "--freecells-num 0 -m -mi 1 -o out --reset"
    assert parse_flags(flags.split()) == parse_flags([])
    assert verdict(ours("--freecells-num 0 --reset -m", deal(1))) == SOLVED


@pytest.fixture
def stand_in(tmp_path):
    """Calls fc-solve with two ways to Pioche first on the PATH: a link, and a script."""
    program = Path(sysconfig.get_path("scripts"), "pioche-fc-solve")
    link, script = tmp_path / "link" / "fc-solve", tmp_path / "script" / "fc-solve"
    link.parent.mkdir()
    script.parent.mkdir()
    link.symlink_to(program)
    script.write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
    script.chmod(0o755)

    def call(flags, board, rest=os.environ["PATH"]):
        path = os.pathsep.join([str(link.parent), str(script.parent), rest])
        options = {"capture_output": True, "text": True, "env": os.environ | {"PATH": path}}
        return subprocess.run([link, *flags.split()], input=f"{board}\n", timeout=300, **options)

    return call


@needs_fc_solve
@pytest.mark.parametrize(
    ("flags", "board"),
    [
        ("-m --sequences-are-built-by rank", deal(1)),
        ("-m -mi 500", str(deal(1)).replace("JD", "<JD>")),
        ("-m -sel -hoi -mi 5", deal(11982)),
    ],
    ids=["rules", "a card face down", "a hint at the limit"],
)
def test_what_we_cannot_play_goes_to_the_real_fc_solve(stand_in, flags, board):
    done = stand_in(flags, board)
    assert (done.returncode, done.stdout) == (0, real(flags, board))
    assert "Move " in done.stdout


def test_with_no_real_fc_solve_the_cause_is_named(stand_in, tmp_path):
    done = stand_in("--decks-num 2", deal(1), rest=str(tmp_path))
    assert (done.returncode, done.stdout, done.stderr.count("--decks-num '2'")) == (2, "", 1)


def test_files_in_and_out(ours, tmp_path):
    assert ours(f"-m -snx -o {tmp_path / 'out'} {MID_GAME}") == ""
    assert run("verify", MID_GAME, tmp_path / "out").exit_code == 0


def test_a_later_flag_overrides_an_earlier_one():
    def rules(flags):
        return rules_of(parse_flags(flags.split()).game)

    assert rules("-g bakers_game --freecells-num 2") == Rules("bakers", cells=2)
    assert rules("--freecells-num 2 -g bakers_game") == Rules("bakers")
    kings_only = rules("-g ko_bakers_game")
    assert (kings_only.by_suit, kings_only.kings_only, kings_only.columns) == (True, True, 8)


@pytest.mark.parametrize(
    "flags",
    [
        "--decks-num 2",
        "--sequence-move unlimited --sequences-are-built-by suit",
        "--sequences-are-built-by rank",
        "--empty-stacks-filled-by none",
        "--preset simple_simon",
        "--game simple_simon",
        "--stacks-num 13",
        "--freecells-num 1 --empty-stacks-filled-by kings",
        "--read-from-file flags.sh",
        "--unheard-of",
        "-mi many",
        "-o",
    ],
)
def test_what_we_lack_is_refused_by_name(ours, capsys, flags):
    with pytest.raises(SystemExit) as ended:
        ours(flags, deal(1))
    printed = capsys.readouterr()
    assert (ended.value.code, printed.out) == (2, "")
    assert flags.split()[0] in printed.err


def test_running_out_of_memory_is_not_reported_as_a_lost_game(ours, monkeypatch):
    out_of_memory = replace(freecell.solve(deal(11982), max_states=5), limit="memory")
    monkeypatch.setattr(fc_solve, "_solve", lambda *_: out_of_memory)
    assert verdict(ours("", deal(11982))) == EXCEEDED
