"""Bots that are programs: `exec=COMMAND`."""

import json
import os
import shlex
import shutil
import sys
import time
import types
from pathlib import Path

import pytest
from djardin_referee import SMALL, run

from pioche import PiocheError, djardin
from pioche.solvers.djardin.hosting import naming
from pioche.solvers.djardin.hosting import processes as programs

ROOT = Path(__file__).parents[2]
ECHO = """
import json, sys
for line in sys.stdin:
    open("asked", "a").write(line)
    asked = json.loads(line)
    if asked["ask"] == "cover":
        answer = {"at": asked["table"][0]["at"]}
    elif asked["placements"]:
        answer = {"play": asked["placements"][-1:]}
    else:
        answer = {"replace": True} if len(asked["history"]) % 4 < 2 else {"exchange": asked["hand"]}
    print(json.dumps(answer), flush=True)
"""
PYTHON = f"exec={shlex.quote(sys.executable)} -S"


class Twin:
    """`ECHO` as a class."""

    def act(self, view, rng):
        if view.placements():
            return djardin.Play(view.placements()[-1:])
        return djardin.Replace() if len(view.history) % 4 < 2 else djardin.Exchange(view.hand)

    def cover(self, view, card, rng):
        return next(iter(view.table))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("echo.py").write_text(ECHO)


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def test_a_program_plays_as_the_same_class_would_and_is_asked_as_in_the_sample():
    for bot, file in (f"{PYTHON} echo.py", "program"), (Twin, "class"):
        djardin.match(bot, "greedy", games=6, seed=1, record=file, jobs=1)
    turns = [[game.turns for game in djardin.read_records(file)] for file in ("program", "class")]
    assert turns[0] == turns[1]
    asked = list(map(json.loads, Path("asked").read_text().splitlines()))
    sample = (ROOT / "tests/samples/djardin-questions-1.jsonl").read_text().splitlines()
    assert all(json.loads(line) in asked for line in sample) and len(sample) == 2
    assert all(q["new_game"] == (q["ask"] == "act" and len(q["history"]) < 2) for q in asked)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("wait", "no answer within 0.3 s"),
        ("read question; exit 3", "its process exited with code 3"),
        ("echo hello; wait", "it printed 'hello', not a JSON object"),
        ("exec cat /dev/zero", "not a JSON object"),
        ("""echo '{"play": [], "replace": true}'; wait""", "not a JSON object with one of"),
        ("""echo '{"play": [[1, 2]]}'; wait""", "must be an object"),
        ("""echo '{"exchange": [22]}'; wait""", "illegal action"),
        ("""echo '{"replace": true}'; echo '{"at": [9, 9]}'; wait""", "no pile at (9, 9)"),
    ],
)
def test_a_faulty_program_forfeits_and_is_ended_with_its_children(script, cause, monkeypatch):
    monkeypatch.setattr(programs, "SECONDS_TO_START", {"wait": 0, "read": 0.5}.get(script[:4], 30))
    Path("bot.sh").write_text(f"sleep 100 >/dev/null & echo $$ $! >> pids\n{script}\n")
    result = djardin.match("exec=sh bot.sh", "random", games=2, turn_seconds=0.3, jobs=1)
    assert (result.bots[0].forfeits, result.bots[0].score) == (2, 0)
    assert all(cause in text for text in result.bots[0].forfeit_causes)
    assert_all_end()


def assert_all_end():
    deadline = time.monotonic() + 10
    while any(map(is_running, Path("pids").read_text().split())):
        assert time.monotonic() < deadline


def test_children_are_ended_where_there_are_no_process_groups(monkeypatch):
    monkeypatch.delattr(os, "killpg")  # As on Windows.
    children = "sh -c 'sleep 100 & echo $$ $! >> pids; echo >&2; wait' 2>&1 >/dev/null"
    Path("bot.sh").write_text(f"{children} &\nwait\n")
    assert djardin.match("exec=sh bot.sh", "random", games=2, jobs=1).bots[0].forfeits
    assert_all_end()


def test_the_children_of_a_python_bot_are_ended_too():
    Path("parent.py").write_text(
        "import subprocess\n"
        "print(subprocess.Popen(['sleep', '100']).pid, file=open('pids', 'a'), flush=True)\n"
        "class Bot:\n  def act(self, view, rng): pass"
    )
    djardin.match("parent.py:Bot", "random", games=2, jobs=1)
    assert_all_end()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r'"C:\Program Files\node.exe" "my bot.js"', (r"C:\Program Files\node.exe", "my bot.js")),
        (r"C:\O'Neil\bot" + ' --book="a b" ""', (r"C:\O'Neil\bot", "--book=a b", "")),
        (r"node 'my bots\one.js'", ("node", r"my bots\one.js")),
    ],
)
def test_a_command_is_split_as_windows_users_write_it(command, words, monkeypatch):
    monkeypatch.setattr(naming, "os", types.SimpleNamespace(name="nt"))
    assert naming.entrant(f"exec={command}").words == words


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ("exec=", "needs a command"),
        ("exec=./missing", "cannot start exec=./missing: no such file"),
        (f"{PYTHON} missing.py", "exited with code 2 before its first answer"),
        ("exec=./echo.py", "permission denied"),
        ("exec=node 'bot.js", "cannot read the command"),
    ],
)
def test_a_program_that_cannot_start_is_refused(bot, message):
    result = run("match", bot, "random")
    assert result.exit_code == 2 and message in result.stderr


def test_a_store_and_a_record_know_the_programs_file():
    bots = f"{PYTHON} echo.py", "random"
    with pytest.raises(PiocheError, match="named twice"):
        djardin.match(*bots, games=2, record="echo.py")
    djardin.match(*bots, games=2, rules=SMALL, store="store", jobs=1)
    Path("echo.py").write_text(ECHO + "# edited")
    with pytest.raises(PiocheError, match=r"echo\.py changed"):
        djardin.match(*bots, games=2, rules=SMALL, store="store", jobs=1)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_example_plays_a_recorded_tournament():
    bot = f"exec=node {shlex.quote(os.fspath(ROOT / 'examples/bot.mjs'))}"
    words = "tournament", bot, "random", "greedy", "--games", 20, "--record", "games", "--jobs", 1
    against_random, *_ = json.loads(run(*words, "--json").stdout)["matches"]
    assert against_random["bots"][0]["forfeits"] == 0 and against_random["bots"][0]["score"] > 0.7
    pairings = [frozenset(record.bots) for record in djardin.read_records("games")]
    assert len(pairings) == 60 and len(set(pairings)) == 3
