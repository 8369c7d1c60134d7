"""FreeCell in Chromium."""

import queue
import threading
from pathlib import Path

import pytest
from web_player import PATIENCE

from pioche import freecell
from pioche.engine.freecell.notation.move_writer import steps
from pioche.solvers.freecell import solver

BOARDS = Path(__file__).parents[1] / "freecell" / "boards"
CAN_BE_WON, LOST = "#status[data-state=solved]", "#status[data-state=impossible]"
WON = "#won:not([hidden])"
# In the page itself, so that the solution cannot end between the look and the click.
PAUSE_AFTER_FIVE_MOVES = """() => {
  const isTime = document.querySelector("#moves li:nth-child(5)");
  if (isTime) document.getElementById("stop-playing").click();
  return isTime;
}"""
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


def card(name):
    return f'#board [data-card="{name}"]'


def place(name, board="board"):
    return f'#{board} button[data-place="{name}"]'


def by_drag(player, step):
    player.drag(card(step.move.cards[0]), place(step.move.target))


def by_tap(player, step):
    player.tap(card(step.move.cards[0])).tap(place(step.move.target))


def by_key(player, step):
    source, target = step.code[:2]
    player.type(source)
    while len(player.marked(".held")) > len(step.move.cards) and step.landing == "empty":
        player.type("-")
    player.type(target)


@pytest.mark.parametrize(
    ("size", "make"), [("laptop", by_drag), ("upright", by_tap), ("sideways", by_key)]
)
def test_a_whole_game(visit, size, make):
    board = freecell.deal(25904)
    played = [step for step in steps(board, freecell.solve(board).moves) if not step.automatic]
    assert any(len(step.move.cards) > 1 for step in played)
    player = visit("#freecell?deal=25904", size).until(CAN_BE_WON)
    for step in played:
        player.assert_all_in_view()
        make(player, step)
    assert player.until(WON).text("#won-words") == f"Won in {len(played)} moves"
    assert len(player.marked(".card[data-place=foundation]")) == 52


def test_the_solver_helps_from_a_lost_game_to_a_win(visit):
    player = visit("#freecell?deal=617").type(*"1a2b3c4d").until(LOST).until(".losing")
    assert "Move 3 lost it: K♣" in player.text("#status")
    player.click("#rescue").until(CAN_BE_WON)
    assert player.text("#move-count") == "2 moves" and player.marked(".hinted")
    assert "Play " in player.text("#status")

    board = freecell.deal(617).play("1a 2b")
    moves = [m for m in board.legal_moves() if not m.source.kind == m.target.kind == "cell"]
    wins = [m for m in moves if freecell.solve(board.play(m), method="fast").verdict == "solved"]
    player.click("#winners").until(".badges")
    assert player.marked(".winning") == sorted({str(move.cards[0]) for move in wins})
    assert 0 < len(wins) < len(moves)

    player.type("?").until(".card.hinted")
    assert player.marked(".card.hinted") in [sorted(map(str, move.cards)) for move in wins]
    player.click("#solve").page.fill("#speed", "5")
    player.page.wait_for_function(PAUSE_AFTER_FIVE_MOVES)
    assert player.until(CAN_BE_WON).page.is_hidden("#playing")
    player.click("#solve").until(WON)


def test_undo_redo_a_second_tap_and_a_refused_move(visit):
    player = visit("#freecell?deal=617", reduced_motion="no-preference")
    player.type("1", "2")
    assert "J♦\ufe0e goes only on a card of the other colour" in player.notice()
    player.page.mouse.dblclick(*player.point(card("JH")))
    assert player.settle().marked('.card[data-place="cell 1"]') == ["JH"]
    player.type("u")
    assert player.marked('.card[data-place="cell 1"]') == []
    player.type("Control+y", "r")
    assert player.marked('.card[data-place="cell 1"]') == ["JH"]
    assert player.text("#move-count") == "1 move"


def test_the_arrows_and_enter_play_and_the_places_say_what_they_hold(visit):
    player = visit("#freecell?deal=617")
    player.type(*["Tab"] * 6, "ArrowDown", "ArrowRight", "Enter", "ArrowUp", " ")
    assert player.page.get_attribute(":focus", "aria-label") == "cell 2: king of spades"
    assert "king of spades from column 2 to cell 2" in player.text("#announcements")
    assert player.page.get_by_role("button", name="column 1: 7 of diamonds, 10 of").count() == 1


def test_a_finger_drags_and_a_french_keyboard_needs_no_shift(visit):
    player = visit("#freecell?deal=617", "upright")
    devices = player.page.context.new_cdp_session(player.page)
    for kind, *spots in ("Start", card("JD")), ("Move", place("cell 3")), ("End",):
        points = [dict(zip("xy", player.point(spot), strict=True)) for spot in spots]
        devices.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    player.until('[data-card=JD][data-place="cell 3"]').settle()
    devices.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "-", "code": "Digit6"})
    assert player.type("a").marked('.card[data-place="cell 1"]') == ["6C"]


def test_a_search_is_cancelled_by_a_move_and_never_labels_the_next_position(visit, monkeypatch):
    real, searches, release = solver.solve, queue.Queue(), threading.Event()

    def held_back(board, method, budget, stop):
        searches.put(stop)
        if not any(board.cells):
            stop.wait(PATIENCE)
            return freecell.Result(board=board, verdict="impossible")
        release.wait(PATIENCE)
        return real(board, method, budget, stop)

    monkeypatch.setattr(solver, "solve", held_back)
    player = visit("#freecell?deal=617")
    first = searches.get(timeout=PATIENCE)
    assert player.type("1", "a").text("#move-count") == "1 move"
    assert first.wait(PATIENCE) and not searches.get(timeout=PATIENCE).is_set()
    monkeypatch.setattr("pioche.web.searches.is_compiling", lambda: False)
    assert player.until("#status[data-state=thinking]").text("#status") == "Thinking…"
    monkeypatch.setattr("pioche.web.searches.is_compiling", lambda: True)
    assert "Compiling…" in player.until("#status[data-state=compiling]").text("#status")
    release.set()
    assert "Lost" not in player.until(CAN_BE_WON).text("#announcements")


def test_without_help_nothing_is_shown_or_searched(visit):
    player, asked = visit("#freecell?deal=617").click("#help-switch").reload(), []
    player.page.on("request", lambda request: asked.append(request.url.rsplit("/")[-1]))
    player.type(*"1a2b3c?")
    assert asked == ["move"] * 3
    assert player.page.is_hidden("#status") and player.page.is_hidden("#hint")


def test_reloads_restarts_and_other_tabs_lose_nothing(visit, site):
    first = visit("#freecell?deal=617").type("1", "a")
    second = first.second_tab().type("2", "b", "3", "c")
    site.stop()
    assert "your game is saved" in first.type("4", "d").notice()
    site.start()
    first.type("4", "d")
    assert first.reload().marked(".card[data-place^=cell]") == ["4H", "JD"]
    assert second.reload().marked(".card[data-place^=cell]") == ["JD", "KC", "KS"]
    elsewhere = visit()
    assert elsewhere.text("#move-count") == "2 moves"
    elsewhere.click("#new").click("#saved-freecell").click("#saved-list li:nth-child(2) button")
    assert elsewhere.text("#move-count") == "3 moves"


def test_any_game_and_deal_in_french_and_then_english(visit):
    player = visit(size="upright", locale="fr-CA").click("#new")
    player.page.select_option("#new-rules [name=game]", "eight-off")
    player.page.fill("#deal-number", "0")
    player.type("Enter").until("dialog[open] .problem:not(:empty)")
    assert "Les numéros de donne" in player.text("dialog[open] .problem")
    player.page.fill("#deal-number", "4 021")
    player.type("Enter").until(place("cell 8")).until("#status:not([data-state=thinking])")
    assert player.text("#deal-name") == "Eight Off · Donne 4021"
    assert player.text("#pioche-KS text") == "R"
    player.assert_all_in_view()
    player.click("#language").reload()
    assert (player.text("#hint"), player.text("#pioche-KS text")) == ("Hint", "K")

    player.click("#new").page.select_option("#new-rules [name=game]", "freecell")
    player.page.select_option("[name=level]", "easy")
    player.click("#new-freecell .primary").until("#new-freecell:not([open])")
    number = int(player.text("#deal-name").removeprefix("FreeCell · Deal "))
    assert freecell.rate(freecell.deal(number)).level == "easy"


@pytest.mark.parametrize("size", ["upright", "sideways"])
def test_a_position_is_picked_shared_and_played(visit, size):
    player = visit("#position", size, reduced_motion="no-preference").type(*"kcqh")
    player.tap(place("column 2", "draft")).type(*"khks")
    player.tap(place("cell 3", "draft")).tap("#palette [data-key=KD]")
    player.tap(place("foundation", "draft")).type(*"qcqdqs")
    assert "11 cards left" in player.reload().text("#draft-status")
    player.tap(place("foundation", "draft")).type(*"jh")
    player.assert_all_in_view()
    player.click("#draft-share")
    expected = freecell.Board.parse("Foundations: QC QD JH QS\nCells: - - KD\n: KC QH\n: KH KS")
    assert player.page.input_value("#share-text") == str(expected)
    player.page.goto(player.page.input_value("#share-link"))
    player.until(CAN_BE_WON).type("1", "h").until(WON)


def test_mistakes_are_marked_where_they_are_and_text_stays_text(visit):
    player = visit("#position").type(*"3c").click(place("foundation", "draft")).type(*"5c")
    assert player.marked("#draft .mistake") == ["3C"]
    assert player.page.get_attribute("#draft-play", "aria-disabled") == "true"

    def paste(text):
        player.page.fill("#paste-text", text)
        with player.page.expect_response("**/read"):
            player.click("#paste .primary")

    player.click("#draft-paste")
    paste(str(freecell.deal(617)).replace("9D", "5H").replace("3S", "7S"))
    player.until("#paste-lines li:nth-child(2).mistake").until("li:nth-child(4).mistake")
    assert player.page.locator("#paste-lines .mistake").count() == 2
    paste("7D TD <u>x</u> KD 4C 4S JD")
    player.page.get_by_text("'<u' is not a card").wait_for()
    assert player.page.locator("u").count() == 0
    player.click("#paste .close").page.evaluate(PASTE, (BOARDS / "deal-617/french.txt").read_text())
    player.until("#draft-play:not([aria-disabled])").until("#paste:not([open])").click(
        "#draft-play"
    ).until(CAN_BE_WON)
    assert player.marked('#board .card[data-place="column 8"]') == sorted(
        map(str, freecell.deal(617).columns[7])
    )
