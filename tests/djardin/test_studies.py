"""`study`, and `analyse` on a whole file."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from djardin_referee import SMALL, run

from pioche import PiocheError, djardin
from pioche.benchmarks.matches.games import PackedArena
from pioche.benchmarks.matches.statistics import mean_interval, ratio_interval
from pioche.engine.djardin.record import record_line, record_of

SAMPLES = Path(__file__).parents[1] / "samples"
QUICK = "study", "--bot", "casual", "--games", 20


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class OneCard:
    def act(self, view, rng):
        ways = view.placements()
        return djardin.Play(ways[:1]) if ways else next(view.actions())

    def cover(self, view, card, rng):
        return min(view.table)


@pytest.mark.parametrize(("bot", "players"), [("random", 2), ("casual", 3), (OneCard, 2)])
def test_the_figures_are_those_of_the_recorded_games(bot, players):
    options = {"rules": replace(SMALL, max_turns=9, extra_draw=2), "games": 60, "seed": 5}
    (study,) = djardin.study(bot=bot, players=players, **options).studies
    alone = djardin.match(*[bot] * players, record="games", **options)
    records = list(djardin.read_records("games"))
    turns = [turn for record in records for turn in record.turns]
    won = sum(record.winner is not None for record in records)
    assert study.laying == (sum(turn.kind == "play" for turn in turns) - won) / len(turns) > 0
    assert (study.draws, study.mean_turns) == (60 - won, len(turns) / 60) and 0 < won < 60
    assert study.seat_scores == alone.seat_scores
    assert study.skill == djardin.match(bot, *["greedy"] * (players - 1), **options).bots[0].score
    assert all(low <= x <= high for x, low, high in study.figures().values())


def test_the_intervals_hold_the_truth_95_times_in_100():
    turns = np.random.default_rng(0).geometric(0.2, (1000, 300))
    laid = np.random.default_rng(1).binomial(turns, 0.3)
    for intervals, truth in (
        (map(ratio_interval, laid, turns), 0.3),
        ((mean_interval(row, 0, 200) for row in turns), 5),
    ):
        assert 925 < sum(low < truth < high for low, high in intervals) < 990


def test_lists_make_a_grid_with_its_table_and_its_plot():
    grid = "--extra-draw", "0, 1", "--max-exchange", "2,none", "--both", "no-cover"
    done = run(*QUICK, *grid, "--operations", "+−", "--json", "--csv", "t.csv", "--plot", "p.svg")
    studies = json.loads(done.stdout)["studies"]
    rules = [djardin.Rules(**study["rules"]) for study in studies]
    assert len(set(rules)) == 8 and {each.operations for each in rules} == {"+-"}
    assert {each.max_exchange for each in rules} == {2, None}
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [float(row["skill"]) for row in rows] == [study["skill"] for study in studies]
    assert rows[0]["operations"] == "sum difference" and "no-cover" in Path("p.svg").read_text()


def test_decks_and_players_make_a_grid_too():
    Path("a,b.txt").write_text("1-9 " * 4)
    Path("c.txt").write_text("1-9 " * 5)
    shown = run(*QUICK, "--deck", "a,b.txt", "--deck", "c.txt", "--players", "2,3").stdout
    assert "players 3, deck of 45" in shown and "\ndeck of 36" in shown and "seat 2" in shown
    (one,) = djardin.study(bot="casual", games=2, deck=SMALL.deck, hand_size=3).studies
    assert one.rules.deck == SMALL.deck


def test_a_store_plays_only_what_it_lacks(monkeypatch):
    shutil.copy(SAMPLES / "study-store-2.sqlite", "store")
    fresh = run(*QUICK, "--extra-draw", "2,1", "--json").stdout
    with monkeypatch.context() as patch:
        patch.setattr(PackedArena, "play", None)
        assert run(*QUICK, "--extra-draw", "2,1", "--json", "--store", "store").stdout == fresh
    more = "study", "--bot", "random", "--games", 30, "--extra-draw", "0,1"
    assert run(*more, "--store", "store").stdout == run(*more).stdout
    assert "seed 0, not 1" in run(*QUICK, "--store", "store", "--seed", 1).stderr


def test_forfeits_are_told():
    Path("bot.py").write_text("class Bot:\n    def act(self, view, rng):\n        return 1 / 0")
    shown = run("study", "--bot", "bot.py:Bot", "--games", 2, "--jobs", 1).stdout
    assert "Under standard, bot.py:Bot forfeited" in shown and "ZeroDivisionError" in shown


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--extra-draw", "1,4"], "4 is not in the range"),
        (["--hand-size", "6,"], "not a valid integer"),
        (["--operations", "+,%"], "%"),
        (["--bot", "nobody"], "unknown bot"),
        (["--csv", "same", "--store", "same"], "named twice"),
        (["--csv", "-", "--json"], "cannot both"),
        (["--plot", "plot.txt"], ".png"),
        (["--max-turns", ",".join(map(str, range(1, 1002)))], "not 1,001"),
    ],
)
def test_bad_options_are_refused_before_any_game(words, cause, monkeypatch):
    monkeypatch.setattr(PackedArena, "play", None)
    refused = run(*QUICK, *words)
    assert refused.exit_code == 2 and cause in refused.stderr


@pytest.mark.parametrize("options", [{"extra": 1}, {"hand_size": []}, {"rules": 3}, {"players": 1}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(PiocheError):
        djardin.study(**options)


def test_a_whole_file_ranks_each_bots_mistakes():
    deals = (djardin.deal(1, shuffle=shuffle) for shuffle in range(99))
    won = (g for g in deals if len(djardin.longest_chain(g.table, g.hands[0])) == 8)
    games = [game.apply(djardin.Exchange(game.hands[0])) for game in (next(won), next(won))]
    games.insert(0, (game := djardin.deal(1)).apply(djardin.Play(game.view().placements()[:1])))
    records = [record_of(game, ["mine", "other"]) for game in games]
    Path("games").write_text("".join(map(record_line, records)))
    mine, other = json.loads(run("analyse", "games", "--all", "--json").stdout)["bots"]
    laid, *missed = (djardin.analyse(record)[0].loss for record in records)
    first, second = mine["mistakes"]
    assert (mine["games"], mine["turns"], other["turns"]) == (3, 3, 0)
    assert (first["kind"], first["turns"]) == ("missed a win", 2)
    assert first["worst_game"] == 2 + missed.index(max(missed))
    assert second["kind"].startswith("laid cards instead of")
    assert [first["cost"], second["cost"]] == pytest.approx([sum(missed) / 3, laid / 3])
    assert "no mistake found" in run("analyse", "games", "--bot", "other").stdout
    for words, cause in (
        (["--bot", "nobody"], "they have"),
        (["--all", "--game", 1], "leave out --game"),
        (["--all", "--seat", 2], "no such seat"),
    ):
        assert cause in run("analyse", "games", *words).stderr
