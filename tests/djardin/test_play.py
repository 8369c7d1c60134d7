import os
import re
import signal
import sys
import time
from pathlib import Path

import pexpect
import pytest
from djardin_referee import run

from pioche import djardin
from pioche.djardin import Exchange, Play

SEED = 3
# A test run in the background would pass on that it ignores Ctrl-C.
PROGRAM = """
import signal
from pioche.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def at_a_terminal(*words):
    command = ["-c", PROGRAM, "djardin", "play", *words]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    child = pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=300, env=environment)
    child.delaybeforesend = None
    child.expect_exact("> ")
    return child


def say(child, line):
    child.sendline(line)
    child.expect(["\n> ", pexpect.EOF])
    return child.before


def test_a_whole_game_through_a_pseudo_terminal():
    game, greedy = djardin.deal(SEED), djardin.built_in("greedy")
    child = at_a_terminal("greedy", "--seed", str(SEED), "--record", "game.jsonl")
    first = game.view().placements()[0]
    assert "\x1b[30;47m" in child.before and game.table.sum_for(first) in child.before
    for mistake in "lay it", "77", "1 2", "done", "undo", "exchange", "e one", "9" * 99, "r 1":
        assert "Try again" in say(child, mistake)
    assert "Hint: " in say(child, "hint")
    say(child, f"{first.card} at {first.at}")
    assert "Try again" in say(child, "replace") and "Hint: " in say(child, "h")
    assert f"Your hand: {' '.join(map(str, game.hands[0]))}\r" in say(child, "undo")

    assert "You drew" in say(child, "Replace") and "Hint: put it at" in say(child, "hint")
    assert "no pile at (5, 5)" in say(child, "5 5")
    shown, game = say(child, "0 1"), game.apply(djardin.Replace()).cover((0, 1))
    while not game.over:
        chain = djardin.longest_chain(game.table, game.view().hand)
        is_mine = game.seat == 0
        game = game.apply(Play(chain) if chain else Exchange(game.view().hand))
        lines = [f"{card} {row},{column}" for card, (row, column) in chain] or ["exchange all"]
        for line in (lines + ["done"] * bool(chain and not game.over)) * is_mine:
            shown = say(child, line)
    child.close()
    (record,) = djardin.read_records("game.jsonl")
    assert child.exitstatus == 0 and record.ending() in shown and len(game.turns) > 3
    assert (record.turns, record.bots) == (game.turns, ("Player", str(greedy)))


@pytest.mark.parametrize(("key", "status"), [("c", 130), ("d", 0)])
def test_leaving_saves_the_game(key, status):
    child = at_a_terminal("greedy", "random", "--seed", str(SEED), "--seat", "1")
    time.sleep(0.5)  # Until it is waiting for input.
    child.sendcontrol(key)
    child.expect(pexpect.EOF)
    child.close()
    (record,) = djardin.read_records(next(Path().glob("djardin-*.jsonl")))
    assert child.exitstatus == status and "Traceback" not in child.before
    assert record.unfinished and len(record.turns) == 1


def test_a_killed_game_resumes_where_it_was():
    child = at_a_terminal("random", "--seed", str(SEED), "--record", "game")
    say(child, "exchange all")
    drew = re.search(r"You drew \d+", say(child, "replace"))[0]
    child.kill(signal.SIGKILL)
    child.wait()
    (record,) = djardin.read_records("game")
    assert len(record.turns) == 2 and drew in run("play", "--resume", "game", stdin="").stdout


def test_a_shared_screen_shows_cards_only_to_their_owner():
    child = at_a_terminal("--people", "2", "--seed", "31415", "--record", "game")
    game = djardin.deal(31415)
    game = game.apply(Exchange(game.hands[0]))
    drew, waiting = (" ".join(map(str, cards)) for cards in (game.turns[0].drew, game.hands[1]))
    assert "31415" not in child.before and "Your hand" in say(child, "show")
    assert f"You drew {drew}." in say(child, "exchange all")
    assert say(child, "").split("\x1b[3J")[1].startswith("Player 1 discards 8 cards and draws 9.")
    assert "Your hand" not in say(child, "") and f"Your hand: {waiting}" in say(child, "s")
    assert waiting not in say(child, "quit").split("\x1b[3J")[1]


def test_a_bots_exchange_stays_face_down_and_its_fault_forfeits():
    Path("bot.py").write_text(
        "from pioche.djardin import Exchange\n"
        "class Bot:\n"
        "    def act(self, view, rng):\n"
        "        return None if view.history else Exchange(view.hand[:2])\n"
    )
    shown = run("play", "bot.py:Bot", "--seat", 1, "--record", "game", stdin="e all\n").stdout
    assert "bot.py:Bot discards 2 cards and draws 3." in shown and "(seat 0) forfeits" in shown
    assert next(djardin.read_records("game")).winner == 1
