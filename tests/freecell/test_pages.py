"""The pages, in a real browser."""

import re
import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from plain_play import MID_GAME, run

from pioche import freecell
from pioche.djardin import longest_chain
from pioche.engine.djardin import game as djardin
from pioche.engine.djardin.record import record_of
from pioche.engine.djardin.rules import Exchange, Play
from pioche.engine.djardin.table import table_svg, table_text
from pioche.pages.djardin import game_page

PHONE, DESKTOP = {"width": 360, "height": 700}, {"width": 1280, "height": 800}
SIDEWAYS = {"width": 667, "height": 375}
HOSTILE = "</script><b>$title</template>"
KEYS = "[...document.querySelectorAll('#pieces [data-key]')].map(piece => piece.dataset.key)"
SEATS_IN_SIGHT = """names => names.map((name) => {
  const [outer, seat] = [name, name.lastChild].map((each) => each.getBoundingClientRect());
  return seat.right <= outer.right + 1 && name.lastChild.textContent;
})"""


@contextmanager
def opened(browser, path, viewport=DESKTOP, motion="reduce", locale="en-GB"):
    """The page, offline. It must log nothing, fetch nothing and fit the width."""
    page = browser.new_page(viewport=viewport, offline=True, reduced_motion=motion, locale=locale)
    noise = []
    page.clock.install()
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on(
        "request",
        lambda request: request.url.startswith(path.as_uri()) or noise.append(request.url),
    )
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    button = page.locator("#step").bounding_box()
    assert button["y"] + button["height"] <= viewport["height"]
    caption = page.locator("#caption").bounding_box()
    assert caption["y"] + caption["height"] <= page.locator("#slider").bounding_box()["y"]
    assert noise == []
    page.close()


@pytest.fixture(scope="module")
def solution(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "617.html"
    assert run("solve", 617, "--html", path).exit_code == 0
    return path, freecell.solve(freecell.deal(617)).moves


def finished_game(players):
    game = djardin.deal(1, players=players)
    while not game.over:
        placements = game.view().placements()
        game = game.apply(Play(placements[-1:]) if placements else Exchange(game.view().hand[:3]))
    return game


@pytest.mark.parametrize(
    "viewport", [PHONE, SIDEWAYS, DESKTOP], ids=["phone", "sideways", "desktop"]
)
def test_stepping_to_the_end_shows_a_won_game(browser, solution, viewport):
    path, moves = solution
    with opened(browser, path, viewport) as page:
        assert len(page.evaluate(KEYS)) == 52
        page.click("#step")
        assert f"from {moves[0].source} to {moves[0].target}" in page.inner_text("#caption")
        for _ in moves:
            page.keyboard.press("ArrowRight")
        assert page.inner_text("#counter") == f"{len(moves)} / {len(moves)}"
        assert page.inner_text("#caption").endswith("The game is won.")
        assert sorted(page.evaluate(KEYS)) == [rank + suit for rank in "KQ" for suit in "CDHS"]


def test_buttons_keys_slider_list_and_play(browser, solution):
    path, moves = solution
    with opened(browser, path, motion="no-preference") as page:

        def at():
            return int(page.inner_text("#counter").split()[0])

        page.locator("#slider").fill("30")
        page.keyboard.press("ArrowLeft")
        page.click("#back")
        assert at() == 28
        page.locator("#moves li").nth(25).click()
        assert at() == 25
        page.click("#play")
        page.clock.run_for(3000)
        page.keyboard.press(" ")
        paused = at()
        page.clock.run_for(3000)
        assert at() == paused >= 29
        page.keyboard.press("End")
        assert at() == len(moves)
        page.click("#first")
        assert at() == 0


def test_the_speed_the_address_and_the_space_bar(browser, solution):
    with opened(browser, solution[0]) as page:
        page.clock.pause_at(2**32)
        page.select_option("#speed", "4")
        page.click("#play")
        page.clock.run_for(1000)
        page.click("#play")
        page.clock.run_for(1000)
        assert page.url.endswith("#5")
        page.reload()
        assert page.inner_text("#counter").startswith("5 /")
        page.focus("#back")
        page.keyboard.press(" ")
        assert page.inner_text("#counter").startswith("4 /")
        assert page.inner_text("#play") == "Play"


def test_on_back_the_returning_cards_are_marked_and_on_top(browser, solution):
    path, moves = solution
    end = next(n for n, move in enumerate(moves, 1) if len(move.cards) > 1 and n > 12)
    with opened(browser, path) as page:
        page.locator("#slider").fill(str(end))
        for move in reversed(moves[end - 12 : end]):
            page.keyboard.press("ArrowLeft")
            cards = list(map(str, move.cards))
            assert page.evaluate(KEYS)[-len(cards) :] == cards
            assert page.evaluate(KEYS.replace("[data-key]", "[data-key]:has(.mark)")) == cards


def test_the_list_stays_still_under_the_pointer(browser, solution):
    with opened(browser, solution[0]) as page:
        move = page.locator("#moves li").nth(18)
        before = move.bounding_box()
        move.click()
        page.keyboard.press("End")
        assert move.bounding_box() == before
        page.click("#back")
        assert move.bounding_box() != before


def test_a_page_speaks_the_browsers_language_and_switches(browser, solution, tmp_path):
    with opened(browser, solution[0], PHONE, locale="fr-CA") as page:
        page.click("#step")
        assert " de la colonne " in page.inner_text("#caption")
        assert page.inner_text("#summary") == f"Résolu en {len(solution[1])} coups."
        assert (page.text_content("#pioche-QH text"), page.inner_text("#play")) == ("D", "Lecture")
        page.click("#language")
        assert " from column " in page.inner_text("#caption")
        assert page.text_content("#pioche-QH text") == "Q"
    record = record_of(finished_game(2), ['"a"', "b"])
    (tmp_path / "game.html").write_text(game_page(record), encoding="utf-8")
    with opened(browser, tmp_path / "game.html", PHONE, locale="fr-FR") as page:
        page.click("#last")
        assert '"a" contre b' in page.title() and " gagne et marque " in page.inner_text("#caption")
        assert not re.search("seat|Stock|Turn|lays|draws", page.inner_text("body"))


def test_a_file_name_and_a_title_stay_text(browser, tmp_path):
    board = tmp_path / "<" / "script><b>"
    board.parent.mkdir()
    shutil.copy(MID_GAME, board)
    assert run("solve", board, "--html", tmp_path / "page.html").exit_code == 0
    with opened(browser, tmp_path / "page.html", PHONE) as page:
        assert "</script><b>" in page.inner_text("h1")
        assert page.locator("b").count() == 0


def test_the_page_of_a_lost_deal_shows_its_board_and_verdict(browser, tmp_path):
    assert run("solve", 781948, "--html", tmp_path / "page.html").exit_code == 1
    with opened(browser, tmp_path / "page.html") as page:
        page.click("#play")
        assert page.inner_text("#summary").startswith("Impossible")
        assert (len(page.evaluate(KEYS)), page.inner_text("#play")) == (52, "Play")


@pytest.mark.parametrize(("viewport", "players"), [(PHONE, 4), (SIDEWAYS, 3), (DESKTOP, 2)])
def test_a_game_of_djardin_shows_its_sums_and_its_winner(browser, tmp_path, viewport, players):
    game = finished_game(players)
    record = record_of(game, [HOSTILE] * players)
    (tmp_path / "game.html").write_text(game_page(record), encoding="utf-8")
    positions = zip(record.turns, record.positions(), strict=False)
    sums = [at.table.sum_for(turn.placements[0]) for turn, at in positions if turn.kind == "play"]
    with opened(browser, tmp_path / "game.html", viewport) as page:
        assert page.locator(".tile").count() == 8 * players
        assert page.eval_on_selector_all(".name", SEATS_IN_SIGHT) == [
            f"(seat {seat})" for seat in range(players)
        ]
        captions = []
        for _ in range(len(record.turns) + 1):
            page.keyboard.press("ArrowRight")
            captions.append(page.inner_text("#caption"))
        shown = [caption.split(" = ")[1].split(" at ")[0] for caption in captions if "=" in caption]
        assert shown == sums
        assert captions[-1].startswith(f"{HOSTILE} (seat {game.winner}) wins")
        assert page.locator(".seat").nth(game.winner).locator(".tile").count() == 0
        assert len(page.evaluate(KEYS)) == len(game.table)
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("ArrowLeft")
        returned = page.locator(".undoing .leaving").get_attribute("aria-label")
        assert returned == str(record.turns[-1].placements[-1].card)
        assert page.inner_text(".stock").startswith(f"Turn {len(record.turns) - 1}.")
        assert page.locator("b").count() == 0


def test_the_cards_of_a_chain_share_their_turns_number():
    game = djardin.deal(1)
    chain = longest_chain(game.table, game.view().hand)
    page = game_page(record_of(game.apply(Play(chain)), ["a", "b"]))
    assert len(chain) > 1
    assert re.findall(r'<li value="(\d+)"', page) == ["0", *["1"] * (len(chain) + 1)]


def test_a_table_as_text_and_as_svg():
    table = {(0, 0): 4, (0, 1): 10, (1, 1): 2}
    assert table_text(table, marked=[(0, 1)]).splitlines() == [
        "       -1    0    1    2",
        " -1 |   .    .    .    .",
        "  0 |   .    4   10*   .",
        "  1 |   .    .    2    .",
        "  2 |   .    .    .    .",
    ]
    assert "\x1b[30;43m 10 " in table_text(table, marked=[(0, 1)], colour=True)
    pieces = ElementTree.fromstring(table_svg(table)).iterfind("*[@data-key]")
    assert ["".join(piece.itertext()) for piece in pieces] == ["4", "10", "2"]
