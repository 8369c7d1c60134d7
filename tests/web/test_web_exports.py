"""Saved games as a file, and games that are damaged."""

import copy
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_web_routes import NEXT_TO_CELL, SAMPLES, TO_CELL, asking

from pioche.web.exports import FORMAT

SAMPLE = (SAMPLES / f"web-export-{FORMAT}.json").read_text()


@pytest.fixture
def ask(tmp_path):
    with asking(tmp_path / "games") as ask:
        yield ask


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_games_of_every_format_are_imported_and_go_on(ask, version):
    text = (SAMPLES / f"web-export-{version}.json").read_text()
    assert ask("games/import", text=text) == {"notice": "Games added: 2. Already here: 0."}
    assert ask("games/import", text=text) == {"notice": "Games added: 0. Already here: 2."}
    (game,), (match,) = ask("freecell/games"), ask("djardin/games")
    assert (game["number"], game["played"]) == (str(2**53 + 1), 1)
    assert ask("freecell/go", id=game["id"], played=0)["played"] == 0
    match = ask("djardin/act", id=match["id"], action="replace")
    assert (len(match["turns"]), match["target"], match["seats"][0]["name"]) == (2, 20, "North")


def test_an_import_restores_each_game_and_replaces_none(ask, tmp_path):
    game = ask("freecell/move", id=ask("freecell/new", deal="617")["id"], move=TO_CELL)
    match = ask("djardin/new", seats=[{"name": "Zoé"}, {"level": "hard"}], rules={"hand_size": 5})
    text = ask("games/export")["text"]
    with asking(tmp_path / "other") as other:
        other("games/import", text=text)
        for kind, shown in ("freecell", game), ("djardin", match):
            assert other(f"{kind}/show", id=shown["id"]) | {"id": shown["id"]} == shown
        assert other("games/export")["text"] == text
    ask("freecell/move", id=game["id"], move=NEXT_TO_CELL)
    for _ in range(2):
        ask("games/import", text=text)
    assert [each["played"] for each in ask("freecell/games")] == [2, 1]


def test_a_wrong_file_is_refused_and_a_game_names_no_bot_but_a_level(ask):
    for text in "", "[]", SAMPLE[:-9], "[" * 9999, '{"format": 1, "turns": []}':
        assert ask("games/import", text=text)["code"] == "not_exported_games"
    newer = json.dumps(json.loads(SAMPLE) | {"format": FORMAT + 1})
    assert ask("games/import", text=newer)["code"] == "newer_exported_games"
    notice = ask("games/import", text=SAMPLE.replace('"medium"', '"expectimax:depth=9"'))["notice"]
    assert notice.endswith("newer Pioche: 1.") and ask("djardin/games") == []


def test_whatever_is_changed_in_a_file_the_games_that_come_in_can_be_opened(ask):
    document = json.loads(SAMPLE)
    paths = [path for path in places(document) if len(path) > 1]
    values = st.sampled_from([None, True, -1, 1.5, 10**400, "", "x", "\ud800", [], [[]], {}])

    @settings(max_examples=300)
    @given(st.sampled_from(paths), values)
    def check(path, value):
        part = changed = copy.deepcopy(document)
        for key in path[:-1]:
            part = part[key]
        part[path[-1]] = value
        assert "notice" in ask("games/import", text=json.dumps(changed))
        for kind in "freecell", "djardin":
            for game in ask(f"{kind}/games"):
                assert "error" not in ask(f"{kind}/show", id=game["id"])
                ask(f"{kind}/delete", id=game["id"])

    check()


@pytest.mark.parametrize("state", ["{", "{}", "[]", "json_set(state, '$.sitting', 5, '$.line', 5)"])
def test_a_damaged_game_is_refused_in_french_and_can_be_deleted(ask, tmp_path, state):
    ask("games/import", text=SAMPLE)
    with closing(sqlite3.connect(tmp_path / "games")) as database, database:
        database.execute(f"UPDATE games SET state = {state if '(' in state else repr(state)}")
    assert "text" in ask("games/export")
    for kind in "freecell", "djardin":
        (game,) = ask(f"{kind}/games")
        assert "endommagée" in ask(f"{kind}/show", "fr", id=game["id"])["error"]
        assert ask(f"{kind}/delete", id=game["id"]) == []


def test_the_server_takes_a_file_past_the_limit_of_other_requests(site):
    assert "added: 2" in site.ask("games/import", text=SAMPLE + " " * 2**18)["notice"]
