import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from djardin_referee import BOOK_TABLE, run

from pioche import djardin
from scripts.speed import djardin as speed

GAMES = Path(__file__).parents[1] / "samples" / "djardin-games-1.jsonl"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(GAMES, "games")
    Path("cut").write_text(GAMES.read_text()[:-20])
    Path("deck").write_text("1-10")
    Path("broken.py").write_text("class Bot:\n    def act(self) oops")


def test_turn_gives_the_chain_and_its_sums():
    document = json.loads(run("turn", "--table", BOOK_TABLE, "--hand", "40,90", "--json").stdout)
    placements = [{"card": 40, "at": [0, -1], "sum": "4 × 10"}]
    assert document == {"wins": False, "placements": placements, "left": [90], "cut_short": False}
    shown = run("turn", "--table", BOOK_TABLE, "--hand", "40").stdout
    assert "wins" in shown and "40 = 4 × 10" in shown and "40*" in shown
    assert "No card" in run("turn", "--table", BOOK_TABLE, "--hand", "90").stdout


def test_replay_checks_every_game_and_shows_one():
    record = list(djardin.read_records(GAMES))[3]
    shown = run("replay", "games", "--game", 4, "--html", "page.html").stdout
    assert shown.startswith("20 games checked") and shown.endswith(record.ending() + "\n")
    assert Path("page.html").read_text() == djardin.game_page(record)
    document = json.loads(run("replay", "-", "--json", stdin=GAMES.read_text()).stdout)
    assert document["record"] == json.loads(GAMES.read_text().splitlines()[0])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["turn", "--table", "4 10 / 17", "--hand", "5"], "ragged"),
        (["turn", "--table", BOOK_TABLE, "--hand", "5,six"], "'six' is not a card"),
        (["turn", "--table", BOOK_TABLE, "--hand", "1," * 513], "the limit is 512"),
        (["turn", "--table", "1 " * 18, "--hand", "1"], "off the table"),
        ("match greedy", "2 to 4 bots"),
        ("match greedy smart", "unknown bot 'smart'"),
        ("match greedy expectimax:dept=2", "no option 'dept'"),
        ("match greedy random --deck deck", "the deck is too small"),
        ("match greedy random --hand-size 13", "1<=x<=12"),
        ("match greedy random --games 0", "above 0"),
        ("match greedy random --turn-seconds nan", "above 0"),
        ("match greedy random random --sprt", "compares 2 bots"),
        ("match greedy random --sprt-elo 0", "from 0.1 to 100"),
        ("match greedy random --record no/games", "no folder"),
        ("match greedy missing.py:Bot", "no such file"),
        ("match greedy broken.py:Bot", "(broken.py, line 2)"),
        ("match greedy broken.py:Bot --record broken.py", "named twice"),
        ("match greedy random --store games", "not a Pioche store"),
        ("tournament greedy greedy", "entered twice"),
        ("tournament greedy random --plot ratings.txt", ".png"),
        ("replay cut", "line 20"),
        ("replay games --game 21", "holds 20 games"),
        ("replay games --html games", "named twice"),
        ("replay .", "folder"),
        ("play --seat 2", "no seat 2"),
        ("play greedy --record no/game", "no folder"),
    ],
    ids=str,
)
def test_bad_input_exits_2_with_its_cause_and_changes_nothing(words, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(*(words.split() if isinstance(words, str) else words))
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("bot", ["expectimax", "champion"])
def test_training_is_seeded_and_learns(bot):
    for name in "one.npz", "two.npz":
        assert run("train", bot, name, "--generations", 6, "--games", 400).exit_code == 0
    one, two = (djardin.built_in(f"{bot}:weights={name}.npz") for name in ("one", "two"))
    assert one.identity().split()[-1] == two.identity().split()[-1]
    assert djardin.match(f"{one},samples=0", "greedy", games=400).bots[0].score > 0.6


def test_training_takes_the_rules():
    rules = "--deck", "other", "--hand-size", 3, "--table-size", 5
    Path("other").write_text("1-12 1-12 22 100")
    assert (
        run("train", "champion", "own.npz", "--generations", 1, "--games", 40, *rules).exit_code
        == 0
    )
    assert (
        run("match", "champion:weights=own.npz,samples=8", "random", "--games", 4, *rules).exit_code
        == 0
    )
    assert "too small" in run("train", "champion", "own.npz", "--deck", "deck").stderr


def test_the_benchmarks_run():
    result = CliRunner().invoke(speed.main, ["--size", "0.002"], catch_exceptions=False)
    assert result.exit_code == 0 and result.stdout.count(" a second") >= 5
