"""Levels, two people, matches to a number of points, and saved games."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from djardin_referee import run

from pioche import djardin
from pioche.djardin import PiocheError, Rules
from pioche.play.djardin import Person, Sitting

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def records(name="games"):
    return list(djardin.read_records(name))


def move_as_greedy(sitting):
    if sitting.bot_to_move:
        return sitting.let_bot_move()
    if not (chain := djardin.longest_chain(sitting.table, sitting.hand)):
        return sitting.exchange(sitting.hand)
    for placement in chain:
        sitting.lay(placement)
    return sitting.laid and sitting.finish()


def state(sitting):
    return sitting.game, sitting.laid, sitting.names, sitting.people, sitting.scores


def test_a_match_rotates_the_seats_adds_the_points_and_resumes_at_any_turn():
    players, games = [Person("Ann"), "medium", "easy"], []
    with closing(Sitting(players, seed=2, rules=Rules(hand_size=4), target=12)) as sitting:
        while not sitting.finished:
            sitting.next_game() if sitting.over else move_as_greedy(sitting)
            games += [sitting.record()] * sitting.over
            with closing(Sitting.resumed(sitting.saved())) as resumed:
                assert state(resumed) == state(sitting)
    assert [game.bots[0] for game in games[:3]] == ["Ann", "medium", "easy"]
    totals = [sum(g.points for g in games if g.bots[g.winner] == name) for name in sitting.names]
    assert totals == sitting.scores and sorted(totals)[-2] < 12 <= totals[sitting.match_winner]


@pytest.mark.parametrize("begun", ["lay", "replace"])
def test_a_turn_that_has_begun_is_saved(begun):
    sitting = Sitting([Person(), "medium"], seed=3)
    sitting.lay(sitting.game.view().placements()[0]) if begun == "lay" else sitting.replace()
    assert state(Sitting.resumed(sitting.saved())) == state(sitting)


def test_playing_twice_keeps_the_earlier_game_and_resuming_replaces_only_its_own():
    for seed in 1, 3:
        run("play", "--level", "Easy", "--seed", seed, "--record", "games", stdin="e all\nquit\n")
    first, second = records()
    assert (first.hands, second.hands) == (djardin.deal(1).hands, djardin.deal(3).hands)
    shown = run("play", "--resume", "games", stdin="e all\n").stdout
    assert f"Your hand: {' '.join(map(str, second.positions()[-1].hands[0]))}\n" in shown
    same, longer = records()
    assert same == first and longer.turns[:2] == second.turns and len(longer.turns) > 2


def test_the_sample_and_a_record_with_no_sitting_resume():
    shutil.copy(SAMPLES / "djardin-sitting-1.jsonl", "games")
    assert "Points, of 30 to win" in run("play", "--resume", "games", stdin="").stdout
    assert Path("games").read_text() == (SAMPLES / "djardin-sitting-1.jsonl").read_text()
    as_floats = json.loads(Path("games").read_text(), parse_int=float)
    assert Sitting.resumed(as_floats).saved() == json.loads(Path("games").read_text())
    run("play", "greedy", "--seed", 3, "--record", "new", stdin="e all\n")
    game = json.loads(Path("new").read_text())
    del game["sitting"], game["shuffle"]
    Path("old").write_text(json.dumps(game))
    assert run("play", "--resume", "old", stdin="e all\n").exit_code == 0
    (resumed,) = records("old")
    assert len(resumed.turns) > 2


def test_a_redirected_standard_output_is_written_once_and_never_read(capfd):
    os.write(1, b"Earlier words.\n")
    assert run("play", "random", "--record", "/dev/stdout", stdin="").exit_code == 0
    assert capfd.readouterr().out.count('"sitting"') == 1


def test_two_people_never_see_each_others_cards():
    typed = "\ne all\n\nquit\n"
    shown = run("play", "--people", 2, "--seed", 3, "--record", "games", stdin=typed).stdout
    _, first, second = shown.split("press Enter when only you can see the screen")
    hands = [f"Your hand: {' '.join(map(str, hand))}" for hand in djardin.deal(3).hands]
    assert hands[0] in first and hands[1] in second and hands[1] not in first
    assert "You drew 15 0 20 " in first and "15 0 20" not in second
    assert records()[0].bots == ("Player 1", "Player 2")


def test_a_saved_game_never_decides_what_code_runs():
    Path("bot.py").write_text("open('ran', 'w')")
    saved = Sitting([Person(), "easy"]).saved()
    for name in "bot.py:Bot", "exec=touch ran":
        with pytest.raises(PiocheError, match="name the bots again"):
            Sitting.resumed(saved | {"bots": ["Player", name]})
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"format": 2},
        {"seed": "x"},
        {"game": -1},
        {"target": "ten"},
        {"people": [False, False]},
        {"scores": [1]},
        {"scores": [None, 1]},
        {"laid": [{"card": 90, "at": [9, 9]}]},
        {"laid": None},
    ],
    ids=str,
)
def test_a_damaged_sitting_is_refused(change):
    saved = Sitting([Person(), "easy"]).saved()
    with pytest.raises(PiocheError):
        Sitting.resumed(saved | {"sitting": saved["sitting"] | change})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--resume missing", "no such file"),
        ("--resume games", "no seat of this game is a person's"),
        ("--resume games --seed 1", "keeps its own --seed"),
        ("--record notes", "notes"),
        ("--deck deck --record deck", "named twice"),
        ("--people 4 greedy", "number of players"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(words, message):
    shutil.copy(SAMPLES / "djardin-games-1.jsonl", "games")
    Path("notes").write_text("My notes\n")
    Path("deck").write_text("1-30")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("play", *words.split(), stdin="")
    assert result.exit_code == 2 and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
