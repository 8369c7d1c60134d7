"""A store never gives one version of a bot the games of another."""

import functools
import os
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from djardin_referee import run

from pioche import PiocheError, djardin
from pioche.benchmarks.matches import history
from pioche.benchmarks.matches.games import PackedArena, RefereedArena
from pioche.solvers.djardin.bots.searching import Champion
from pioche.solvers.djardin.hosting.mentions import mentioned_files

SAMPLES = Path(__file__).parents[1] / "samples"
FILES = {
    "mod.py": """
import os, subprocess, sys, helper
from pioche.djardin import Exchange

subprocess.run([sys.executable, "-S", "tool.py"])

class Bot:
    def __init__(self, table=None, log=None):
        self.log = log
        if not os.path.exists("cache"):
            open("cache", "w").close()
        open("cache").close()
    def act(self, view, rng):
        import late.inner
        open("book.txt").close()
        if self.log:
            with open(self.log, "a") as log:
                log.write("played")
        return Exchange(view.hand[: helper.SIZE])
""",
    "helper.py": "SIZE = 1\n",
    "late/__init__.py": "",
    "late/inner.py": "",
    "book.txt": "",
    "tool.py": "",
    "table.bin": "",
}
BOT, SHORT = "mod:Bot:table=table.bin,log=log.txt", {"rules": djardin.Rules(max_turns=4), "jobs": 1}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project/late").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    for name, text in FILES.items():
        Path(name).write_text(text)


def play(bot, games=2, how=djardin.match, **options):
    return how(bot, "random", games=games, store="store", **SHORT, **options)


def edit(name):
    Path(name).write_text(Path(name).read_text() + "# edited\n")


def test_an_edit_to_any_file_of_a_bot_is_refused_and_undoing_it_is_enough():
    play(BOT)
    for name in "mod.py", "helper.py", "late/inner.py", "book.txt", "table.bin", "tool.py":
        edit(name)
        with pytest.raises(PiocheError, match=f"another version of mod:Bot.*: {name} changed"):
            play(BOT)
        Path(name).write_text(FILES[name])
    assert play(BOT, games=4).games == 4  # Its own log and cache are no change.


def test_a_copied_project_is_judged_by_its_own_files(monkeypatch):
    play("mod.py:Bot", how=djardin.tournament)
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    play("mod.py:Bot", how=djardin.tournament)
    edit("book.txt")
    with pytest.raises(PiocheError, match=r"book\.txt changed"):
        play("mod.py:Bot", how=djardin.tournament)


def test_files_of_one_name_in_two_folders_are_not_confused():
    Path("out").mkdir()
    Path("out/__init__.py").touch()
    Path("helper.py").write_text("import out\nSIZE = 1\nopen('out/book.txt', 'w').close()")
    play(BOT)
    edit("late/__init__.py"), edit("book.txt")
    with pytest.raises(PiocheError, match=r"book\.txt, late/__init__\.py changed"):
        play(BOT)


def test_the_file_that_ended_a_bots_process_is_known():
    Path("late/inner.py").write_text("import os; os._exit(1)")
    assert play(BOT).bots[0].forfeits == 2
    Path("late/inner.py").write_text("")
    with pytest.raises(PiocheError, match=r"inner\.py changed"):
        play(BOT)


def test_a_store_on_a_cluster_knows_the_files(scheduler):
    scheduler.scale(1)
    play(BOT, scheduler=scheduler.scheduler_address)
    edit("book.txt")
    with pytest.raises(PiocheError, match=r"book\.txt changed"):
        play(BOT, scheduler=scheduler.scheduler_address)


NOTEBOOK = """
import functools, threading, helper
from dataclasses import dataclass
from pioche.djardin import Exchange

hand, LIMITS, WORDS, SEEN, LOCK = 100, {"size": 1}, {"a", "b"}, [], threading.Lock()

@functools.cache
def size():
    return LIMITS["size"] + 0

class Base:
    calls = 0
    @property
    def most(self):
        return min(size(), helper.SIZE, 5)

@dataclass
class Bot(Base):
    limit: int = 3
    def act(self, view, rng):
        with LOCK, open("book.txt"):
            SEEN.append(len(WORDS))
        Base.calls += 1
        return Exchange(view.hand[: self.most])
"""


@pytest.fixture
def notebook(monkeypatch):
    """Runs code that has no file, and gives its Bot."""
    monkeypatch.syspath_prepend(os.getcwd())

    def bot_of(code):
        exec(code, names := {"__name__": "__main__"})
        return names["Bot"]

    yield bot_of
    del sys.modules["helper"]


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ('"size": 1', '"size": 2', "LIMITS"),
        ("+ 0", "+ 1", "size"),
        ("SIZE, 5", "SIZE, 6", "Base.most"),
        ("int = 3", "int = 4", "limit"),
        ('"b"', '"c"', "WORDS"),
    ],
)
def test_a_class_in_python_is_known_by_all_that_it_names(notebook, old, new, name):
    play(notebook(NOTEBOOK))
    with pytest.raises(PiocheError, match=f"{name}.* changed"):
        play(notebook(NOTEBOOK.replace(old, new)))


def test_a_class_in_python_may_keep_state_and_its_script_may_change(notebook):
    bot = notebook(NOTEBOOK)
    play(bot)
    play(bot, games=4)
    play(notebook(NOTEBOOK.replace("100", "200")), games=6)  # Not the `hand` of `view.hand`.
    for name in "book.txt", "helper.py":
        edit(name)
        with pytest.raises(PiocheError, match=f"{name} changed"):
            play(bot)


def test_a_store_that_noted_no_files_still_reports(monkeypatch, caplog):
    first = play(BOT)
    with closing(sqlite3.connect("store")) as database:
        database.executescript("ALTER TABLE results DROP COLUMN sources; PRAGMA user_version = 1")
    with monkeypatch.context() as patch, caplog.at_level("INFO", "pioche"):
        patch.setattr(RefereedArena, "play", None)
        assert play(BOT) == first and "too old to tell" in caplog.text
    assert play(BOT, games=4).games == 4


def test_a_store_of_format_2_is_read(monkeypatch):
    shutil.copy(SAMPLES / "match-store-2.sqlite", "store")
    Path("swap.py").write_text(SWAP)
    monkeypatch.setattr(RefereedArena, "play", None)
    assert play("swap:Bot").games == 2
    edit("swap.py")
    with pytest.raises(PiocheError, match=r"swap\.py changed"):
        play("swap:Bot")


SWAP = """from pioche.djardin import Exchange
class Bot:
    def act(self, view, rng):
        return Exchange(view.hand)
"""


@pytest.fixture
def newer_champion(monkeypatch):
    monkeypatch.setattr(Champion, "identity", lambda bot: f"{bot!r} 0123456789ab")
    monkeypatch.setattr(PackedArena, "play", None)


@pytest.mark.parametrize(
    ("command", "bots", "games", "line"),
    [
        ("match", ["champion:samples=0", "greedy"], 20, "18   90.0%"),
        ("tournament", ["champion", "random", "greedy"], 4, "champion   +260"),
    ],
)
def test_an_older_champions_games_are_reported_but_not_added_to(
    newer_champion, command, bots, games, line
):
    sample = SAMPLES / f"champion-{command}-store-1.sqlite"
    stored = functools.partial(run, command, "--store", shutil.copy(sample, "store"))
    same = stored(*bots, "--games", games)
    assert same.exit_code == 0 and line in same.stdout
    assert "older version of champion" in same.stderr
    more = stored(*bots, "--games", games + 2)
    assert more.exit_code == 2 and f"--games {games} reports them" in more.stderr
    assert Path("store").read_bytes() == sample.read_bytes()


def test_a_new_bot_never_meets_the_new_champion_in_the_old_ones_tournament(newer_champion):
    shutil.copy(SAMPLES / "champion-tournament-store-1.sqlite", "store")
    with pytest.raises(PiocheError, match="No game can be added"):
        djardin.tournament("champion", "random", "ismcts", games=4, store="store")


@pytest.mark.parametrize("bot", ["champion", "champion:samples=1", "cheater:samples=0"])
def test_other_options_are_another_bot_and_no_older_version(newer_champion, bot):
    shutil.copy(SAMPLES / "champion-match-store-1.sqlite", "store")
    with pytest.raises(PiocheError, match="other rules or settings"):
        djardin.match(bot, "greedy", games=20, store="store")


def test_a_champion_with_a_depth_was_champion1():
    then = "Champion(weights='', depth=2, samples=1200, width=32, beam=4) 5e30f4530f8a"
    assert history.stored_identity(djardin.built_in("champion1:depth=2"), [then]) == then
    assert history.stored_identity(djardin.built_in("champion"), [then]) != then


def test_a_former_default_is_an_older_version_but_other_weights_are_not():
    then = "Champion(weights='', depth=0, samples=1200, width=32, beam=32) 5e30f4530f8a"
    assert history.stored_identity(djardin.built_in("champion"), [then]) == then
    shutil.copy(SAMPLES / "djardin-weights-1.npz", "mine.npz")
    mine, other = djardin.built_in("champion:weights=mine.npz"), then.replace("''", "'mine.npz'")
    assert history.stored_identity(mine, [other]) != other


@pytest.mark.parametrize("name", ["mod.py", "helper.py", "book.txt", "table.bin"])
def test_a_record_never_replaces_a_file_of_a_bot(name):
    with pytest.raises(PiocheError, match="named twice"):
        djardin.match(BOT, "random", games=2, record=name, **SHORT)
    assert Path(name).read_text() == FILES[name] and not list(Path().glob("*partial"))


def test_a_store_refuses_other_house_rules():
    djardin.match("greedy", "random", games=2, store="store")
    for rule in {"extra_draw": 0}, {"max_exchange": 2}, {"no_cover": True}, {"operations": "+"}:
        with pytest.raises(PiocheError, match="other rules"):
            djardin.match("greedy", "random", games=2, store="store", rules=djardin.Rules(**rule))


PROGRAM = {
    "program.py": """# pioche djardin match ... --store store
import json, sys, helper, late.inner
for line in sys.stdin:
    open("book.txt").close()
    with open("log.txt", "a") as log:
        log.write(line)
    print(json.dumps({"exchange": json.loads(line)["hand"][: helper.SIZE]}), flush=True)
""",
    "helper.py": "from deeper import SIZE\n",
    "deeper.py": "SIZE = 1\n",
}


@pytest.mark.parametrize("words", ["program.py", "-m program"])
def test_a_program_is_known_by_the_files_that_it_loads_and_no_others(words):
    for name, text in PROGRAM.items():
        Path(name).write_text(text)
    bot = f"exec={shlex.quote(sys.executable)} -S {words}"
    assert not play(bot).bots[0].forfeits
    for name in "program.py", "helper.py", "deeper.py", "late/inner.py", "book.txt":
        edit(name)
        with pytest.raises(PiocheError, match=f"another version of exec=.*: {name} changed"):
            play(bot, games=4)
        Path(name).write_text((FILES | PROGRAM)[name])
    edit("tool.py")
    assert play(bot, games=4).games == 4 and play(bot, games=6).games == 6
    with pytest.raises(PiocheError, match="named twice"):
        djardin.match(bot, "random", games=2, record="deeper.py", **SHORT)


@pytest.mark.parametrize(
    ("command", "main", "code", "loaded"),
    [
        ("node a/bot.mjs", "a/bot.mjs", 'import { f } from "./my lib.mjs";', "a/my lib.mjs"),
        ("node a/bot.js", "a/bot.js", "const w = require('../b/weights')", "b/weights.json"),
        ("node a/bot.js", "a/bot.js", "require(join(__dirname, '..', 'b'))", "b/index.js"),
        ("node bot.js", "bot.js", "await import(`./styles/${name}.js`)", "styles/bold.js"),
        ("node bot.js", "bot.js", "require('left-pad')", "node_modules/left-pad/index.js"),
        ("npm start", "package.json", '{"scripts": {"start": "node a/bot.js"}}', "a/bot.js"),
        ("a/run", "a/run", '#!/bin/sh\n. "$HERE/common.sh"', "a/common.sh"),
        ("ruby bot.rb", "bot.rb", "require_relative 'lib/moves'", "lib/moves.rb"),
        ("lua bot.lua", "bot.lua", "require 'lib.moves'", "lib/moves.lua"),
        ("java -cp out Bot", "out/Bot.class", "\0\1Search\0", "out/Search.class"),
        ("cargo run", "src/main.rs", "use deep::search;", "src/deep/search.rs"),
    ],
)
def test_the_imports_of_other_languages_are_followed(command, main, code, loaded):
    for name, text in (main, code), (loaded, ""), ("other/unused.js", ""), ("notes.txt", ""):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    found = set(map(os.path.relpath, mentioned_files(command.split())))
    assert {main, loaded} <= found and not {"other/unused.js", "notes.txt"} & found
