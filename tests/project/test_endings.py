"""Every command spares its inputs, and ends alike on a failed write and on SIGTERM."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from pioche import freecell
from pioche.cli.main import main
from pioche.cli.process import exit_codes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="/dev/full, /proc and signals")
SAMPLES = Path(__file__).parents[1] / "samples"
PIOCHE = "from pioche.cli.main import main; main()"
STAND_IN = "from pioche.cli.fc_solve import main; main()"
SMALL_FILES = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "


@pytest.fixture(scope="module", autouse=True)
def compiled():
    freecell.solve(freecell.deal(617), method="fast")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("board").write_text(str(freecell.deal(617)))


@contextmanager
def started(program, words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([sys.executable, "-c", program, *words.split()], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("djardin match greedy random --games 2 --deck deck.svg --record {}", "deck.svg"),
        ("djardin match expectimax:weights=w.png random --games 2 --record {}", "w.png"),
        ("djardin tournament greedy random --games 2 --deck deck.svg --plot {}", "deck.svg"),
        ("djardin tournament expectimax:weights=w.png random --games 2 --plot {}", "w.png"),
        ("djardin play greedy --deck deck.svg --record {}", "deck.svg"),
        ("djardin play expectimax:weights=w.png --record {}", "w.png"),
        ("freecell survey deals.svg --csv {}", "deals.svg"),
        ("freecell sweep deals.svg --plot {}", "deals.svg"),
        ("freecell solve board --html {}", "board"),
    ],
)
def test_no_output_replaces_an_input_under_any_name(words, name):
    Path("deck.svg").write_text(" ".join(map(str, [*range(1, 20)] * 3)))
    Path("deals.svg").write_text("1-3")
    shutil.copy(SAMPLES / "djardin-weights-1.npz", "w.png")
    before = Path(name).read_bytes()
    os.link(name, f"hard-{name}")
    os.symlink(name, f"soft-{name}")
    for output in name, f"hard-{name}", f"soft-{name}":
        result = CliRunner().invoke(main, words.format(output), input="quit\n")
        assert (result.exit_code, result.stdout) == (2, "") and "named twice" in result.stderr
        assert Path(output).read_bytes() == before


def test_nor_one_that_is_standard_input():
    with (
        open("board") as board,
        started(PIOCHE, "freecell solve - --html board", stdin=board) as run,
    ):
        assert "named twice" in run.communicate()[1]
    assert freecell.read_board("board") == freecell.deal(617)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("program", "words"),
    [
        (PIOCHE, "freecell solve 617 --method fast --json"),
        (PIOCHE, "freecell deal 617"),
        (PIOCHE, "--help"),
        (STAND_IN, "--help"),
    ],
    ids=["solve", "deal", "help", "stand-in"],
)
def test_a_failed_write_exits_2(program, words, unbuffered):
    variables = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    for limit, path in ("", "/dev/full"), (SMALL_FILES, "out"):
        with open(path, "w") as out:
            options = {"stdout": out, "stderr": subprocess.STDOUT, "env": variables}
            with started(limit + program, words, **options) as process:
                assert process.wait() == 2


@pytest.mark.parametrize("words", ["freecell solve --nonsense", "freecell solve nowhere"])
def test_an_error_that_cannot_be_told_still_exits_2(words):
    with open("/dev/full", "w") as full, started(PIOCHE, words, stderr=full) as process:
        assert process.wait() == 2


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("solve 617", "`pioche freecell solve 617`?"),
        ("freecell match a b", "`pioche djardin match a b`?"),
        ("djardin serve", "`pioche serve`?"),
        ("analyse", "`pioche freecell analyse` or `pioche djardin analyse`?"),
    ],
)
def test_a_command_of_another_group_is_pointed_to(words, meant):
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 2 and meant in result.stderr


def test_signs_that_the_outputs_encoding_lacks_are_spelt_plainly():
    program = "from pioche.cli.process import as_a_program\nwith as_a_program(): print('9 − 2 ♥')"
    with started(program, "", env=os.environ | {"PYTHONIOENCODING": "cp1252"}) as process:
        assert process.communicate()[0] == "9 - 2 H\n"


@pytest.mark.parametrize(("platform", "code"), [("win32", 141), ("linux", 2)])
def test_windows_calls_a_closed_pipe_an_invalid_argument(platform, code, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as ending, exit_codes():
        patch.setattr(sys, "platform", platform)
        raise OSError(errno.EINVAL, "Invalid argument")
    assert ending.value.code == code


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_what_was_written_and_an_earlier_partial_file(number):
    Path("rows.partial").write_text("earlier")
    heeding = f"import signal; signal.signal({int(number)}, signal.SIG_DFL); "
    with started(heeding + PIOCHE, "freecell survey 1-8000000000 --csv rows --jobs 1") as process:
        wait_until(lambda: any(draft.stat().st_size for draft in Path().glob(".*.partial")))
        process.send_signal(number)
        process.send_signal(number)
        assert process.communicate()[1].endswith("Interrupted.\n") and process.returncode == 130
    assert sorted(os.listdir()) == ["board", "rows.partial", "rows.partial.2"]
    assert Path("rows.partial.2").read_text().startswith("deal,verdict")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigterm_ends_a_stuck_bot_and_is_no_forfeit(send):
    Path("stuck.py").write_text(
        "import os, pathlib, re\n"
        "class Bot:\n"
        "    def act(self, view, rng):\n"
        "        pathlib.Path('pid').write_text(str(os.getpid()))\n"
        "        re.fullmatch('(a+)+b', 'a' * 99)\n"
    )
    words = "djardin match stuck.py:Bot random --games 2 --jobs 1 --store store --record games"
    with started(PIOCHE, words, start_new_session=True) as process:
        wait_until(lambda: os.path.exists("pid") and Path("pid").read_text())
        send(process.pid, signal.SIGTERM)
        assert process.communicate()[0] == "" and process.returncode == 130
    assert not os.path.exists(f"/proc/{Path('pid').read_text()}")
    assert b"signal" not in Path("store").read_bytes() and not list(Path().glob("*.partial"))


def test_sigterm_keeps_the_weights_trained_so_far():
    program = (
        "import os, signal; from pioche.solvers.djardin.training import Training\n"
        "def train(*_):\n"
        "    yield {'linear': [1.0]}, 0.5\n"
        "    os.kill(os.getpid(), signal.SIGTERM); signal.pause()\n"
        f"Training.__iter__ = train; {PIOCHE}"
    )
    with started(program, "djardin train expectimax mine.npz") as process:
        assert process.wait() == 130
    assert sorted(os.listdir()) == ["board", "mine.npz.partial"]
