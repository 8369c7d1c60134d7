"""The routes as plain functions, and the games that they keep."""

import json
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche import djardin
from pioche.web import djardin as djardin_routes
from pioche.web.routes import all_routes, answer
from pioche.web.saves import FORMAT, Saves

SAMPLES = Path(__file__).parents[1] / "samples"
TO_CELL = {"cards": ["JD"], "from": "column 1", "to": "cell 1"}
NEXT_TO_CELL = {"cards": ["4S"], "from": "column 1", "to": "cell 2"}


@contextmanager
def asking(path):
    with closing(Saves(path)) as saves:

        def ask(route, language="en", **fields):
            reply = answer(route, json.dumps(fields), saves, language, Event())[1]
            return json.loads(json.dumps(reply))

        yield ask


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setattr(djardin_routes, "new_seed", lambda: 1)
    with asking(tmp_path / "games") as ask:
        yield ask


def played_out(ask, game):
    while not game["over"]:
        if game["seats"][game["seat"]]["level"]:
            game = ask("djardin/bot", id=game["id"])
        elif game["drawn"] is None:
            game = ask("djardin/act", id=game["id"], action="replace")
        else:
            game = ask("djardin/act", id=game["id"], action="cover", at=[0, 0])
    return game


def test_the_routes_need_no_server():
    script = """import sys, pioche.web.routes
print(*{"fastapi", "pydantic", "starlette", "uvicorn", "pioche.web.saves"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_a_first_move_on_the_site_waits_for_no_search():
    script = """import sys, pioche.web.site.engine
print(*{"numpy", "pioche.web.djardin"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_no_route_starts_a_thread_or_a_process(ask, monkeypatch):
    monkeypatch.setattr("pioche.engine.jit.sharing.available_cores", lambda: 1)  # To compile.
    for starter in "threading.Thread.start", "subprocess.Popen.__init__":
        monkeypatch.setattr(starter, lambda *_, **__: pytest.fail("started"))
    game = ask("djardin/new", seats=[{}, {"level": "hard"}, {"level": "easy"}])
    assert ask("djardin/advise", id=game["id"])["moves"]
    assert ask("djardin/review", id=played_out(ask, game)["id"])[0]["played"]["replace"]["card"]
    game = ask("freecell/new", deal="617")
    for route in "status", "hint", "analyse", "solve":
        assert "error" not in ask(f"freecell/{route}", id=game["id"])
    assert "error" not in ask("freecell/pick", level="easy")


@pytest.mark.parametrize(
    ("route", "fields", "field"),
    [
        ("djardin/show", {}, "id"),
        ("djardin/show", {"id": "a b"}, "id"),
        ("djardin/show", {"id": "a", "context": 1}, "context"),
        ("djardin/show", {"id": "a", "reveal": 1}, "reveal"),
        ("djardin/new", {"target": True}, "target"),
        ("djardin/new", {"target": 1.5}, "target"),
        ("djardin/new", {"seats": [{}] * 5}, "seats"),
        ("djardin/new", {"seats": [{"name": "n" * 21}, {}]}, "name"),
        ("djardin/act", {"id": "a", "action": "cheat"}, "action"),
        ("djardin/act", {"id": "a", "action": "lay", "at": [0]}, "at"),
    ],
)
def test_a_wrong_field_is_named(ask, route, fields, field):
    refusal = ask(route, **fields)
    assert refusal["code"] == "bad_request" and f"'{field}'" in refusal["error"]


def test_no_numbers_break_a_route_and_every_refusal_is_coded(ask):
    number = st.integers(-2, 12) | st.sampled_from([90, 99, 200, 10**30, -(10**30)])
    place, cards = st.tuples(number, number), st.lists(number, max_size=3)
    piles = st.lists(st.fixed_dictionaries({"card": number, "at": place}), max_size=3)
    actions = st.sampled_from(["lay", "undo", "finish", "exchange", "replace", "cover"])
    act = {"action": actions, "cards": cards, "card": number, "at": place, "chain": piles}
    turn = st.none() | st.tuples(st.sampled_from(["play", "exchange", "replace"]), number)
    others = st.lists(st.fixed_dictionaries({"cards": number, "last_turn": turn}), max_size=4)
    table = {"piles": piles, "hand": cards, "opponents": others, "drawn": st.none() | number}
    seats = st.lists(st.sampled_from([{}, {"level": "easy"}, {"level": ""}]), max_size=4)

    @settings(max_examples=60, deadline=None, derandomize=True, database=None)
    @given(st.lists(st.fixed_dictionaries(act)), st.fixed_dictionaries(table), seats, number)
    def check(acts, table, seats, target):
        replies = [ask("djardin/new", seats=seats, target=target)]
        replies.append(ask("djardin/advise-table", **table))
        game = ask("djardin/new")
        for act in acts[:4]:
            replies.append(ask("djardin/act", id=ask("djardin/show", id=game["id"])["id"], **act))
        replies += [ask(f"djardin/{route}", id=game["id"]) for route in ("review", "next")]
        assert [each for each in replies if "error" in each and not each["code"]] == []

    check()


def test_a_request_that_comes_twice_is_done_once(ask):
    start = ask("freecell/new", deal="617", key="k")
    moved = ask("freecell/move", id=start["id"], move=TO_CELL)
    assert ask("freecell/move", id=start["id"], move=TO_CELL) == moved | {"behind": True}
    assert ask("freecell/new", deal="617", key="k") == moved
    assert ask("freecell/show", id=start["id"]) == moved
    assert ask("freecell/status", id=start["id"])["code"] == "game_moved_on"
    assert [game["id"] for game in ask("freecell/games")] == [moved["id"]]
    for _ in range(2):
        assert ask("freecell/delete", id=start["id"]) == []
    assert ask("freecell/show", id=moved["id"])["status"] == 404


def test_a_game_stays_however_many_follow(ask):
    old = ask("freecell/move", id=ask("freecell/new", deal="617")["id"], move=TO_CELL)
    for _ in range(1001):
        ask("freecell/new", deal="1")
    assert ask("freecell/show", id=old["id"]) == old and len(ask("freecell/games")) == 1002


def test_advice_in_mid_turn_finds_the_win_and_is_played_in_one_request(ask):
    game = ask("djardin/new", seats=[{}, {"level": "medium"}, {"level": "easy"}])
    game = ask("djardin/act", id=game["id"], action="replace")
    game = ask("djardin/act", id=game["id"], action="cover", at=game["piles"][0]["at"])
    for _ in range(2):
        game = ask("djardin/bot", id=game["id"])
    first = ask("djardin/advise", id=game["id"])["moves"][0]["move"]["play"][0]
    game = ask("djardin/act", id=game["id"], action="lay", card=first["card"], at=first["at"])
    best = ask("djardin/advise", id=game["id"])["moves"][0]
    chain = [{"card": each["card"], "at": each["at"]} for each in best["move"]["play"]]
    game = ask("djardin/act", id=game["id"], action="finish", chain=chain, afresh=True)
    assert (best["chance"], game["winner"]) == (1, 0)


def test_each_game_of_a_match_is_kept_with_its_result(ask):
    first = played_out(ask, ask("djardin/new", target=100))
    second = ask("djardin/next", id=first["id"])
    assert ask("djardin/next", id=first["id"]) == second
    assert ask("djardin/act", id=first["id"], action="undo")["status"] == 400
    assert ask("djardin/show", id=first["id"]) == first
    listed = [(game["number"], game["over"], game["winner"]) for game in ask("djardin/games")]
    assert listed == [(2, False, None), (1, True, 1)]


def test_an_earlier_id_gives_nothing_hidden(ask):
    hands, start = djardin.deal(1).hands, ask("djardin/new", seats=[{}, {}])
    assert (start["hand"], start["ways"]) == (None, [])
    assert ask("djardin/advise", id=start["id"])["code"] == "show_cards_first"
    exchange = {"action": "exchange", "cards": hands[0][:2], "reveal": True}
    game = ask("djardin/act", id=start["id"], **exchange)
    assert game["turns"] == [{"seat": 0, "kind": "exchange", "size": 2, "placements": []}]
    assert (game["holder"], len(game["hand"]), game["ways"]) == (0, 9, [])

    hidden = game | {"hand": None, "holder": None}
    for again in exchange, {"action": "replace", "reveal": True}:
        assert ask("djardin/act", id=start["id"], **again) == hidden | {"behind": True}
    assert ask("djardin/show", id=start["id"], reveal=True) == hidden
    assert ask("djardin/advise", id=start["id"], reveal=True)["code"] == "game_moved_on"
    assert ask("djardin/show", id=game["id"], reveal=True)["hand"] == list(hands[1])
    unasked = ask("djardin/act", id=game["id"], action="replace")
    assert (unasked["hand"], unasked["drawn"]) == (None, None)


def test_no_answer_depends_on_a_hidden_card(ask, monkeypatch):
    """The bot's hand is swapped with the stock's last cards, and every answer stays the same."""

    def answers():
        game = ask("djardin/new")
        advice = ask("djardin/advise", id=game["id"])
        way = {key: game["ways"][0][key] for key in ("card", "at")}
        laid = ask("djardin/act", id=game["id"], action="lay", **way)
        ended = ask("djardin/act", id=laid["id"], action="finish")
        shown = ask("djardin/show", id=ended["id"], reveal=True)
        refused = [ask(f"djardin/{path}", id=ended["id"]) for path in ("advise", "review")]
        assert advice["moves"] and all("error" in each for each in refused)
        return [each | {"id": None} for each in (game, advice, laid, ended, shown, *refused)]

    def swapped(*arguments, **options):
        game = djardin.deal(*arguments, **options)
        hands = game.hands[0], tuple(sorted(game.stock[:8]))
        stock = game.stock[8:] + game.hands[1]
        return replace(game, hands=hands, dealt=hands, stock=stock, shuffle=None)

    first = answers()
    monkeypatch.setattr("pioche.play.djardin.deal", swapped)
    assert answers() == first


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_games_of_every_format_go_on(tmp_path, version):
    with asking(Path(shutil.copy(SAMPLES / f"web-games-{version}.sqlite", tmp_path))) as ask:
        (listed,) = ask("freecell/games")
        game = ask("freecell/move", id=listed["id"], move=NEXT_TO_CELL)
        assert (game["number"], game["cells"]) == ("617", ["JD", "4S", None, None])
        (listed,) = ask("djardin/games")
        game = ask("djardin/act", id=listed["id"], action="replace")
        assert (len(game["turns"]), game["target"], game["seats"][0]["name"]) == (2, 20, "North")
        assert game["drawn"] == 7


def test_format_1_gives_back_a_win_that_was_undone_and_a_matchs_first_game(tmp_path):
    with asking(Path(shutil.copy(SAMPLES / "web-games-1-finished.sqlite", tmp_path))) as ask:
        games = [ask("freecell/show", id=game["id"]) for game in ask("freecell/games")]
        assert [any(game["columns"]) for game in games] == [True, False]
        second, first = ask("djardin/games")
        assert (second["number"], first["number"], first["winner"]) == (2, 1, 1)
        assert ask("djardin/next", id=first["id"])["id"] == second["id"]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_games_open_on_a_full_disk_and_go_on_once_there_is_room(tmp_path, version):
    path = Path(shutil.copy(SAMPLES / f"web-games-{version}.sqlite", tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with asking(path) as ask:
            game = ask("freecell/show", id=ask("freecell/games")[0]["id"])
            refusal = ask("freecell/move", id=game["id"], move=NEXT_TO_CELL)
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            assert refusal["code"] == "cannot_keep_games"
            assert ask("freecell/move", id=game["id"], move=NEXT_TO_CELL)["played"] == 2
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_every_route_refuses_what_is_not_an_object(tmp_path):
    with closing(Saves(tmp_path / "games")) as saves:
        for route in all_routes():
            for request in b"", b"[]", b"\xff", b"[" * 9999, b'{"id": "\\ud800"}', b'{"x": 1}':
                assert answer(route, request, saves, "fr", Event())[1]["code"] == "bad_request"
