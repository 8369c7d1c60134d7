import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
from djardin_referee import run

from pioche import djardin
from pioche.benchmarks.matches.games import PackedArena

SAMPLES = Path(__file__).parents[1] / "samples"
QUICK = "expectimax:samples=2,width=2"
BOTS = """
import os, random
import numpy
from pioche.djardin import Exchange, Play, Replace, longest_chain

class Greedy:
    def act(self, view, rng):
        print("thinking")
        chain = longest_chain(view.table, view.hand)
        return Play(chain) if chain else Exchange(view.hand)

class Dither:
    def act(self, view, rng):
        return Replace() if rng.random() < 0.5 else Exchange(view.hand[:1])
    def cover(self, view, card, rng):
        return list(view.table)[rng.integers(len(view.table))]

class Hashing:
    def act(self, view, rng):
        drawn = [random.random(), numpy.random.random()]
        return Exchange([view.hand[hash(str(drawn)) % len(view.hand)]])

class Faulty:
    def __init__(self, fault):
        self.fault = fault
    def act(self, view, rng):
        if view.seat == 0:
            while self.fault == "hang":
                pass
            return eval(self.fault)
        return Exchange(view.hand)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "bots.py").write_text(BOTS)
    monkeypatch.chdir(tmp_path)


def timeless(document):
    """A result without its timings."""
    if isinstance(document, djardin.MatchResult | djardin.TournamentResult):
        return timeless(asdict(document))
    if isinstance(document, dict):
        return {key: timeless(value) for key, value in document.items() if key != "ms_per_turn"}
    return list(map(timeless, document)) if isinstance(document, list | tuple) else document


def match_json(*arguments):
    result = run("match", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    "bots", [(QUICK, "random", "ismcts:iterations=4"), ("bots.py:Dither", "random")], ids=str
)
def test_the_same_seed_gives_the_same_games_with_any_jobs(bots):
    def played(jobs, seed):
        flags = "--games", 60, "--max-turns", 12, "--jobs", jobs, "--seed", seed
        return timeless(match_json(*bots, *flags, "--record", "games")), Path("games").read_text()

    assert played(1, 7) == played(3, 7) != played(1, 8)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_result_is_that_of_the_records_and_each_shuffle_is_played_from_every_seat(players):
    names = [QUICK, "greedy", "random", "champion:samples=0"][:players]
    rules = djardin.Rules(max_turns=7)
    result = djardin.match(*names, games=40 * players, rules=rules, record="games")
    records = list(djardin.read_records("games"))
    for first in range(0, len(records), players):
        shuffle = records[first : first + players]
        assert len({(record.hands, record.table) for record in shuffle}) == 1
        assert {record.bots[0] for record in shuffle} == set(names)
    assert result.draws == sum(record.winner is None for record in records) > 0
    assert result.mean_turns == sum(len(record.turns) for record in records) / len(records)
    for bot in result.bots:
        won = [r for r in records if r.winner is not None and r.bots[r.winner] == bot.name]
        assert (bot.wins, bot.points) == (len(won), sum(record.points for record in won))
        assert bot.score == pytest.approx((bot.wins + result.draws / players) / result.games)
        assert bot.interval[0] <= bot.score <= bot.interval[1]


def test_the_interval_respects_the_pairing():
    low, high = djardin.match("greedy", "greedy", games=1000).bots[0].interval
    assert 0.49 < low < 0.5 < high < 0.51  # Unpaired games would give 0.47 to 0.53.


def test_the_yardsticks_play_as_they_always_have():
    djardin.match("greedy", "random", games=20, seed=1, record="games")
    assert list(djardin.read_records("games")) == list(
        djardin.read_records(SAMPLES / "djardin-games-1.jsonl")
    )


@pytest.mark.parametrize("name", ["bots.py:Greedy", "bots:Greedy"])
def test_a_users_bot_meets_the_same_games_and_may_print(name):
    theirs, ours = (match_json(bot, "greedy", "--games", 30) for bot in (name, "greedy"))
    assert theirs["lengths"] == ours["lengths"] and theirs["bots"][0]["score"] == 0.5


def test_a_class_is_a_bot_in_python():
    class Swap:
        def act(self, view, rng):
            return djardin.Exchange(view.hand[:1])

    for seconds in None, 60:
        swap = djardin.match(Swap, "greedy", games=4, turn_seconds=seconds).bots[0]
        assert (swap.name, swap.wins, swap.forfeits) == ("Swap", 0, 0)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("'1/0'", "ZeroDivisionError: division by zero"),
        ("'Exchange([10**5000])'", "illegal action: the answer is unusable"),
        ("'Play([(view.hand[0], (0, 10**5000))])'", "illegal action: the answer is unusable"),
        ("'view.table.lay((999, (0, 0)))'", "IllegalMoveError"),
        ("'None'", "act must return a Play, Exchange or Replace, not None"),
        ("'Exchange([77])'", "illegal action: the hand does not hold 77"),
        ("'Replace()'", "needs a method cover"),
        ("'exit(4)'", "SystemExit"),
        ("'os._exit(4)'", "its process exited with code 4"),
        ("'os.kill(os.getpid(), 9)'", "signal 9"),
        ("'hang'", "no answer within 1 s"),
    ],
)
def test_a_fault_forfeits_that_game_and_the_match_goes_on(fault, cause):
    flags = (
        "--games",
        4,
        "--jobs",
        1,
        "--record",
        "games",
        *["--turn-seconds", 1] * ("hang" in fault),
    )
    result = match_json(f"bots.py:Faulty:fault={fault}", "greedy", *flags)
    faulty, other = result["bots"]
    ((reported, count),) = faulty["forfeit_causes"].items()
    assert cause in reported and count == faulty["forfeits"] == 2
    assert other["wins"] == result["games"] == 4
    assert [bool(record.forfeit) for record in djardin.read_records("games")] == [True, False] * 2


@pytest.mark.parametrize("fault", ["os.path.join(1)", "view.table.lay((999, (0, 0)))"])
def test_a_crash_names_the_bots_own_line_and_all_forfeits_are_no_result(fault):
    Path("crash.py").write_text(f"import os\nclass Bot:\n  def act(self, view, rng):\n    {fault}")
    for command in "match", "tournament":
        text = run(command, "crash.py:Bot", "random", "--games", 2, "--jobs", 1).stdout
        assert "(crash.py, line 4)" in text and "illegal action" not in text
        assert "nothing of strength" in text and "clearly ahead" not in text


def test_forfeits_give_no_verdict_on_strength():
    Path("raises.py").write_text("class Bot:\n  def act(self, view, rng):\n    view.best_move()")
    words = "raises.py:Bot", "greedy", "--games", 200, "--jobs", 1
    for flags in [], ["--sprt"]:
        text = run("match", *words, *flags).stdout
        assert "No verdict" in text and "stronger" not in text and "Elo" not in text
    plain, tested = match_json(*words), match_json(*words, "--sprt")
    assert plain["bots"][0]["forfeits"] == 186 and plain["strongest"] is tested["strongest"] is None
    assert tested["games"] == 2 and tested["sprt"]["stronger"] == "undecided"
    assert tested["sprt"]["normalised_elo"] is None
    assert match_json("random", "greedy", "--games", 200)["strongest"] == 1


def test_a_tournament_rates_only_the_bots_that_never_forfeit():
    result = djardin.tournament("greedy", "bots.py:Faulty:fault=None", "random", games=20, jobs=1)
    greedy, faulty, random = result.bots
    assert faulty.elo is faulty.interval is None and "not rated" in str(result)
    without = djardin.tournament("greedy", "random", games=20).bots
    assert [(b.elo, b.score) for b in (greedy, random)] == [(b.elo, b.score) for b in without]
    assert "not rated" in result.plot().axes[0].get_yticklabels()[0].get_text()


def test_the_text_gives_each_seats_score_with_its_interval():
    result = djardin.match("greedy", "greedy", games=400, rules=djardin.Rules(hand_size=3))
    for seat, (low, high) in enumerate(result.seat_intervals):
        score = result.seat_scores[seat]
        assert f"Seat {seat} scores {score:.1%} ({low:.1%} to {high:.1%})." in str(result)
        # A shuffle's two games are alike, so there are 200 samples and not 400.
        assert (high - low) / 2 == pytest.approx(1.96 * (score * (1 - score) / 200) ** 0.5, 0.05)


def test_a_bots_hashes_and_global_generators_do_not_depend_on_where_it_runs(monkeypatch):
    def played(hash_seed, jobs):
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)  # As Dask does for its workers.
        djardin.match("bots.py:Hashing", "random", games=8, record="games", jobs=jobs)
        return Path("games").read_text()

    assert played("6640", 1) == played("1", 2) and "forfeit" not in Path("games").read_text()


def test_the_other_seats_share_a_forfeited_game():
    flags = "--games", 3, "--max-turns", 1
    result = match_json("bots.py:Faulty:fault='None'", "bots.py:Dither", "bots.py:Dither", *flags)
    assert [bot["score"] for bot in result["bots"]] == pytest.approx([2 / 9, 7 / 18, 7 / 18])


def test_a_match_resumes_from_its_store_and_refuses_another(monkeypatch):
    djardin.match("greedy", "random", games=100, store="store")
    whole = timeless(djardin.match("greedy", "random", games=300))
    assert timeless(djardin.match("greedy", "random", games=300, store="store")) == whole
    monkeypatch.setattr(PackedArena, "play", None)
    assert timeless(djardin.match("greedy", "random", games=300, store="store")) == whole
    with pytest.raises(djardin.PiocheError, match="seed 0, not 1"):
        djardin.match("greedy", "random", seed=1, store="store")


def test_a_store_notices_that_a_bots_file_changed():
    djardin.match("bots.py:Dither", "greedy", games=2, store="store")
    Path("bots.py").write_text(BOTS.replace("0.5", "0.6"))
    with pytest.raises(djardin.PiocheError, match="other rules or settings"):
        djardin.match("bots.py:Dither", "greedy", games=2, store="store")


@pytest.mark.parametrize("play", [djardin.match, djardin.tournament])
def test_the_sample_stores_open(play, monkeypatch):
    store = shutil.copy(SAMPLES / f"{play.__name__}-store-1.sqlite", ".")
    fresh = timeless(play("greedy", "random", games=20, seed=1))
    monkeypatch.setattr(PackedArena, "play", None)
    assert timeless(play("greedy", "random", games=20, seed=1, store=store)) == fresh


def test_a_tournament_is_its_matches_and_ranks_the_bots():
    bots = "random", QUICK, "greedy", "cheater:samples=0"
    result = djardin.tournament(*bots, games=100, store="store")
    assert timeless(result) == timeless(djardin.tournament(*bots, games=100, jobs=1))
    assert result.cross_table[1][2] == djardin.match(QUICK, "greedy", games=100).bots[0].score
    assert result.cross_table[2][1] == pytest.approx(1 - result.cross_table[1][2])
    assert result.bots[0].interval[1] < result.bots[2].elo < result.bots[1].interval[0]
    labels = [label.get_text() for label in result.plot().axes[0].get_yticklabels()]
    assert "cheater:samples=0 (cheats)" in labels and "(cheats)" in str(result)
    assert run("tournament", *bots[:2], "--games", 2, "--plot", "ratings.png").exit_code == 0
    assert Path("ratings.png").read_bytes().startswith(b"\x89PNG")


def test_matches_and_tournaments_run_on_a_cluster(scheduler):
    bots, address = ("bots.py:Hashing", "greedy", QUICK), scheduler.scheduler_address
    scheduler.scale(1)
    for play in djardin.match, djardin.tournament:
        there = play(*bots, games=6, scheduler=address)
        assert timeless(there) == timeless(play(*bots, games=6))


def test_the_sequential_test_stops_early_at_the_same_game_for_any_jobs():
    one, three = (match_json("greedy", QUICK, "--sprt", "--jobs", jobs) for jobs in (1, 3))
    assert timeless(one) == timeless(three)
    assert one["sprt"]["stronger"] == "second" and one["games"] < 1000
    assert match_json("greedy", QUICK, "--sprt", "--games", 4)["sprt"]["stronger"] == "undecided"
