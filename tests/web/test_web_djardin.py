"""Djardin in Chromium, and what the server lets a browser know."""

from dataclasses import replace

import pytest

from pioche import djardin
from pioche.web import djardin as routes

MY_TURN, OVER = "#advise:not([aria-disabled])", "#review:not([hidden])"
CURTAIN = "#curtain:not([hidden])"
# The key that takes the focus towards a button, or presses it.
NEXT_KEY = """css => {
  const [from, to] = [document.activeElement, document.querySelector(css)];
  const isAhead = from.compareDocumentPosition(to) & Node.DOCUMENT_POSITION_FOLLOWING;
  if (from === to) return "Enter";
  if (from.closest("#hand")?.contains(to)) return isAhead ? "ArrowRight" : "ArrowLeft";
  return isAhead ? "Tab" : "Shift+Tab";
}"""


@pytest.fixture(autouse=True)
def seed(monkeypatch):
    monkeypatch.setattr(routes, "new_seed", lambda: 1)


def start(player, *kinds, target=""):
    player.click("#new-match")
    for seat, kind in enumerate(kinds):
        player.page.select_option(f"[name=kind{seat}]", kind)
    player.page.fill("[name=target]", target)
    player.click("#new-djardin .primary").until("#new-djardin:not([open])")


def hand(player):
    faces = player.page.eval_on_selector_all("#hand use", "all => all.map(a => a.href.baseVal)")
    return [int(face.removeprefix("#pioche-tile")) for face in faces]


def take_turn(player, press):
    """Lay cards while any fits; with none to begin with, exchange the largest."""
    laid = False
    while player.page.query_selector(MY_TURN) and player.marked("#hand button:not(.idle)"):
        press("#hand button:not(.idle)")
        press("#piles .spot")
        laid = True
    if not laid:
        for selector in "#exchange", "#hand button:last-child", "#discard":
            press(selector)
    elif not player.page.query_selector(OVER):
        press("#end-turn")


def follow_advice(player, press):
    press("#advise")
    player.until("#advice:not([hidden])").assert_all_in_view()
    press("#follow-advice")


def play_out(player, press, turn):
    while not player.until(f"{MY_TURN}, {OVER}, {CURTAIN}").settle().page.query_selector(OVER):
        if player.page.query_selector(CURTAIN):
            assert hand(player) == []
            press("#curtain-button")
        player.assert_all_in_view()
        turn(player, press)
    player.assert_all_in_view()


def test_a_whole_game_against_three_bots_and_its_review(visit):
    player = visit("#djardin", "upright")
    start(player, "easy", "person", "medium", "hard")
    play_out(player, player.tap, take_turn)
    assert " win" in player.text("#result")
    mine = [
        turn for turn in player.page.locator("#turns span").all_text_contents() if "You" in turn
    ]
    player.tap("#review").until("#advice:not([hidden])").assert_all_in_view()
    assert player.page.locator("#advice li").count() == len(mine) > 0
    assert hand(player) == list(djardin.deal(1, players=4).hands[1])


def test_a_whole_match_of_two_people_on_one_screen_by_keyboard(visit):
    def press(selector):
        for _ in range(40):
            player.page.keyboard.press(key := player.page.evaluate(NEXT_KEY, selector))
            if key == "Enter":
                break
        assert key == "Enter" and player.settle().page.query_selector("main :focus")

    player = visit("#djardin", "sideways")
    start(player, "person", "person", target="1")
    play_out(player, press, take_turn)
    assert "wins the match" in player.text("#turn-status")


def test_a_whole_game_on_advice_and_the_next_of_the_match(visit, site):
    player = visit("#djardin")
    player.click("#new-match").page.fill("[name=name0]", "<u>North</u>")
    player.page.fill("[name=target]", "100")
    player.type("Enter").until("#new-djardin:not([open])")
    play_out(player, player.click, follow_advice)
    assert "<u>North</u>" in player.text("#seats") and player.page.locator("u").count() == 0
    scores = player.page.locator("#seats small").all_text_contents()
    assert scores.count("0 points") == 1
    site.stop()
    site.start()
    assert player.reload().page.locator("#seats small").all_text_contents() == scores
    player.click("#next-game").until("#turns li")
    assert player.text("#match-name") == "Game 2 · first to 100"
    assert player.text("#turns span").startswith("Medium bot")


def test_by_keyboard_a_card_shows_its_sums_and_a_chain_is_taken_back(visit):
    game, player = djardin.deal(1), visit("#djardin")
    first = game.view().placements()[0]
    player.type(*["Tab"] * 6, *["ArrowRight"] * game.hands[0].index(first.card), "Enter")
    ways = game.table.placements([first.card])
    assert player.page.locator("#piles .spot").all_text_contents() == [
        f"{way.card}{game.table.sum_for(way)}" for way in ways
    ]
    assert len(player.marked(".operand")) == 2
    player.type("Enter")
    assert player.page.query_selector("#hand :focus") and len(hand(player.reload())) == 7
    assert hand(player.type("u")) == list(game.hands[0])

    player.click("#replace")
    assert f"You drew {game.stock[-1]}" in player.reload().text("#turn-status")
    assert "covered a pile" in player.click("#piles .spot").text("#turns")


@pytest.mark.parametrize("size", ["upright", "sideways"])
def test_advice_for_a_real_table(visit, size):
    player = visit("#table", size)
    for card in 4, 10, 17, 2, 5, 14, 19, 24, 36, 40, 50:  # The rule book's example.
        player.tap(f'#values [data-key="{card}"]')
    player.reload().assert_all_in_view()
    player.tap("#table-advise").until("#table-advice:not([hidden])").assert_all_in_view()
    assert "100% chance to win" in player.text("#table-status")
    player.tap("#table-follow")
    assert player.marked("#real-hand button") == ["add"]

    player.tap('#values [data-key="90"]').tap('#values [data-key="90"]')
    assert player.marked("#real-hand button") == ["0", "add"]  # The deck has one 90.
    player.page.fill("#other-hands input", "200")
    assert "200 cards" in player.tap("#table-advise").notice()


def test_at_a_real_table_the_card_that_was_drawn_is_given_its_pile(visit):
    player = visit("#table")
    for card in 90, 81, 72, 64, 7:
        player.click(f'#values [data-key="{card}"]')
    player.click("#table-advise").click("#table-advice button:has-text('Replace')")
    assert "did you draw" in player.click("#table-follow").text("#table-status")
    player.click('#values [data-key="3"]').until(".ghost").click("#table-follow")
    tops = player.page.eval_on_selector_all("#real-piles .pile", "all => all.map(a => a.ariaLabel)")
    assert len(tops) == 4 and sum(top.endswith(": 3") for top in tops) == 1


def test_no_answer_depends_on_a_hidden_card(site, monkeypatch):
    """The bot's hand is swapped with the stock's last cards, and every answer stays the same."""

    def answers():
        game = site.ask("djardin/new")
        advice = site.ask("djardin/advise", id=game["id"])
        way = {key: game["ways"][0][key] for key in ("card", "at")}
        laid = site.ask("djardin/act", id=game["id"], action="lay", **way)
        ended = site.ask("djardin/act", id=laid["id"], action="finish")
        shown = site.ask("djardin/show", id=ended["id"], reveal=True)
        refused = [site.ask(f"djardin/{path}", id=ended["id"]) for path in ("advise", "review")]
        assert advice["moves"] and all("error" in each for each in refused)
        return [each | {"id": None} for each in (game, advice, laid, ended, shown, *refused)]

    def swapped(*arguments, **options):
        game = djardin.deal(*arguments, **options)
        hands = game.hands[0], tuple(sorted(game.stock[:8]))
        stock = game.stock[8:] + game.hands[1]
        return replace(game, hands=hands, _dealt=hands, stock=stock, _shuffle=None)

    first = answers()
    monkeypatch.setattr("pioche.play.djardin.deal", swapped)
    assert answers() == first


def test_an_exchange_shows_only_its_size_and_a_shared_screen_no_hand_unasked(site):
    hands, game = djardin.deal(1).hands, site.ask("djardin/new", seats=[{}, {}])
    assert (game["hand"], game["ways"]) == (None, [])
    game = site.ask("djardin/act", id=game["id"], action="exchange", cards=hands[0][:2])
    assert game["turns"] == [{"seat": 0, "kind": "exchange", "size": 2, "placements": []}]
    assert game["hand"] is None
    assert site.ask("djardin/show", id=game["id"], reveal=True)["hand"] == list(hands[1])
    drawn = site.ask("djardin/act", id=game["id"], action="replace")
    assert drawn["drawn"] is not None and site.ask("djardin/show", id=drawn["id"])["drawn"] is None


def test_refusals_in_french(site):
    table = {"piles": [{"card": 90, "at": [0, 0]}], "hand": [1], "opponents": [8]}
    refused = [
        site.ask("djardin/advise-table", "fr", **table | change)
        for change in ({"hand": [90]}, {"opponents": []}, {"opponents": [200]}, {"opponents": [-1]})
    ]
    refused += [
        site.ask("djardin/new", "fr", **body)
        for body in ({"target": 0}, {"seats": [{"level": "easy"}] * 2})
    ]
    assert [each["error"] for each in refused if "en anglais" in each["error"]] == []
