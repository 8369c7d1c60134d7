"""The catalogue agrees with the code, and the app meets no message that is outside it."""

import json
import re
from contextlib import closing
from itertools import product
from pathlib import Path
from string import Formatter
from threading import Event

import pytest

from pioche import freecell
from pioche.engine.errors import LANGUAGES, catalogue
from pioche.solvers.inputs import read_text
from pioche.web.routes import answer, made_files
from pioche.web.saves import Saves

ROOT = Path(__file__).parents[2]
BOARDS = ROOT / "tests" / "freecell" / "boards"
SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for folder in ("engine", "solvers", "benchmarks", "pioche")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".js", ".html")
)
FAMILIES = tuple(re.findall(r'(?:`|\bf")([a-z]+_\w*)\$?\{', SOURCE))  # As in f"page_to_{kind}".
ENGLISH = re.compile(r"\b(the|is|are|not|must|and|of|cards?|cell|column|line|with)\b")
QUOTED = re.compile(r"'[^']*'")


@pytest.fixture
def ask(tmp_path):
    with closing(Saves(tmp_path / "games")) as saves:

        def ask(route, language="en", **fields):
            return answer(route, json.dumps(fields), saves, language, Event())[1]

        yield ask


def pasted(folder):
    return {path.name: read_text(path, limit=2**16) for path in (BOARDS / folder).iterdir()}


def braces(text):
    forms = [text] if isinstance(text, str) else text
    return {name for form in forms for _, name, _, _ in Formatter().parse(form) if name}


def assert_french(replies):
    """Each refusal has a code, and no part of it was passed as English text."""
    refusals = [reply for reply in replies if "error" in reply]
    assert refusals and [each["error"] for each in refusals if not each["code"]] == []
    said = [each["error"] for each in refusals]
    said += [notice for reply in replies for notice in reply.get("notices", ())]
    assert [words for words in said if ENGLISH.search(QUOTED.sub("", words))] == []


def test_every_text_has_both_languages_with_the_same_braces():
    for code, texts in catalogue().items():
        assert set(texts) == set(LANGUAGES) and bool(texts["en"]) == bool(texts["fr"]), code
        assert all(isinstance(text, str) or len(text) == 2 for text in texts.values()), code
        assert braces(texts["en"]) - {"count"} == braces(texts["fr"]) - {"count"}, code
    assert json.loads(made_files()["messages-fr.json"])["and"] == "{most} et {last}"


def test_every_code_that_is_used_is_in_the_catalogue():
    used = re.findall(r'(?:\bMessage\(\s*|\bt\(\s*|data-text=|data-label=)"([\w-]+)"', SOURCE)
    used += re.findall(r'"((?:app|dj|page)_[\w-]+)"', SOURCE)
    assert len(used) > 100 and set(used) - set(catalogue()) == set()
    for family in re.findall(r'(?:\bt\(`|\bMessage\(f")(\w+)\$?\{', SOURCE):
        assert any(code.startswith(family) for code in catalogue()), family


def test_every_code_of_the_catalogue_is_used():
    quoted = set(re.findall(r'"([\w-]+)"', SOURCE))
    assert [code for code in catalogue().keys() - quoted if not code.startswith(FAMILIES)] == []


def test_every_sample_board_can_be_pasted(ask):
    for text in pasted("deal-617").values():
        assert ask("freecell/read", text=text)["board"] == str(freecell.deal(617))
    read = [ask("freecell/read", text=text) for text in pasted("mid-game").values()]
    assert len({each["board"] for each in read}) == 1 and any(each["notices"] for each in read)


def test_a_mistake_names_its_line_its_cards_and_the_pages_controls(ask):
    texts = pasted("mistakes")
    twice = ask("freecell/read", "fr", text=texts["card-twice.txt"])
    assert list(twice["lines"]) == [4] and "9♦" in twice["error"] and "9♥" in twice["error"]
    assert "“Cells 5”" in ask("freecell/read", text=texts["five-cells.txt"])["error"]


def test_whatever_is_pasted_or_dealt_is_answered_in_french(ask):
    texts = [*pasted("mistakes").values(), *pasted("mid-game").values(), "", "x" * 70_000]
    wrong = [{"cells": 99}, {"columns": 1}, {"ranks": 0}, {"game": "x"}, {"series": "x"}]
    games = [{}, {"columns": 10}, {"cells": 1}, {"ranks": 5}, {"game": "seahaven", "cells": 0}]
    replies = [
        ask("freecell/read", "fr", text=text, rules=rules, layout=layout)
        for text, rules, layout in product(texts, games, (None, "rows"))
    ]
    replies += [ask("freecell/new", "fr", rules=rules) for rules in wrong]
    replies += [ask("freecell/new", "fr", deal=deal) for deal in ("0", "9" * 30, "1.5")]
    replies += [ask("freecell/new", "fr", numbering="x"), ask("freecell/pick", "fr", level="x")]
    for columns, homes in product(([], [["AS"]] * 8, [[]] * 8), ([0] * 4, [14] * 4, [1])):
        replies.append(ask("freecell/write", "fr", columns=columns, cells=[], foundations=homes))
    assert_french(replies)


@pytest.mark.parametrize("game", ["freecell", "bakers", "seahaven"])
def test_every_reason_against_a_move_is_given_in_french(ask, game):
    rules = {"game": game, "cells": 4, "series": "single", "ranks": 6}
    shown, replies = ask("freecell/new", deal="5", rules=rules), []
    for _ in range(6):
        held = {f"column {n}": cards for n, cards in enumerate(shown["columns"], 1) if cards}
        legal = {(move["from"], move["to"], len(move["cards"])) for move in shown["legal"]}
        targets = "column 1", "column 8", "column 99", "cell 1", "cell 9", "foundation"
        for source, target, count in product(held, targets, (1, 2)):
            move = {"cards": held[source][-count:], "from": source, "to": target}
            if (source, target, len(move["cards"])) not in legal:
                replies.append(ask("freecell/move", "fr", id=shown["id"], move=move))
                shown = replies[-1] if "id" in replies[-1] else shown
        move = {key: shown["legal"][0][key] for key in ("cards", "from", "to")}
        shown = ask("freecell/move", id=shown["id"], move=move)
    assert_french([*replies, ask("freecell/go", "fr", id=shown["id"], played=99)])


def test_djardins_refusals_are_given_in_french(ask):
    def table(hand=(1,), cards=8, at=(0, 0)):
        opponents = [{"cards": cards, "last_turn": None}]
        return {"piles": [{"card": 90, "at": at}], "hand": hand, "opponents": opponents}

    tables = table([90]), table([]), table(cards=200), table(cards=-1), table(at=(99, 0))
    replies = [ask("djardin/advise-table", "fr", **each) for each in tables]
    for fields in {"target": 0}, {"seats": [{"level": "easy"}] * 2}, {"seats": [{}]}:
        replies.append(ask("djardin/new", "fr", **fields))
    game = ask("djardin/new")
    for action in "lay", "undo", "finish", "exchange", "cover":
        replies.append(ask("djardin/act", "fr", id=game["id"], action=action, card=99))
    assert_french(replies)


def test_no_two_screens_share_an_id():
    pages = (ROOT / "pioche" / "web" / "static").rglob("*.html")
    ids = [name for page in pages for name in re.findall(r' id="([^"]+)"', page.read_text("utf-8"))]
    assert len(ids) > 100 and [name for name in ids if ids.count(name) > 1] == []
