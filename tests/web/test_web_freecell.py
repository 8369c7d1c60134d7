"""FreeCell in Chromium."""

import json
import queue
import threading
from pathlib import Path
from urllib.parse import urlencode

import pytest
from web_player import PATIENCE

from pioche import freecell
from pioche.engine.freecell.notation.move_writer import steps
from pioche.solvers.freecell import solver

BOARDS = Path(__file__).parents[1] / "freecell" / "boards"
EXPORTED = Path(__file__).parents[1] / "samples" / "web-export-1.json"
CAN_BE_WON, LOST = "#status[data-state=solved]", "#status[data-state=impossible]"
WON = "#won:not([hidden])"
# The 9, 8 and 7 of column 1 are a series, and with one cell only two of them can move.
SERIES = """Foundations: 6C 6D 6H 6S
: 9C 9H 8S 7D
: 7S 7C 8D 8H 9D
: 7H 8C 9S
:
Rules: freecell, 1 cell, 4 columns, 9 ranks"""
IS_ON_TOP = """all => all.map((each) => {
  const { left, top, width, height } = each.getBoundingClientRect();
  return each.contains(document.elementFromPoint(left + width / 2, top + height / 2));
})"""


def link(board):
    return f"#freecell?{urlencode({'board': board})}"


def columns(player):
    """Of the editor's board."""
    return player.page.evaluate("JSON.parse(sessionStorage.draft).columns.map((c) => c.join(' '))")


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
    player.click("#solve").until("#stepping:not([hidden])").page.fill("#speed", "6")
    player.click("#autoplay").until(WON)


@pytest.mark.parametrize("size", ["laptop", "upright", "sideways"])
def test_a_solution_is_read_stepped_and_exported_and_no_button_moves(visit, size):
    player = visit("#freecell?deal=617", size).type("1", "a").until(CAN_BE_WON)
    buttons = player.boxes("#help-buttons button, #undo")
    player.double_tap("#solve").until("#stepping:not([hidden])")
    assert player.boxes("#help-buttons button, #undo") == buttons
    assert player.text("#move-count") == "1 move" and "Move 2 of" in player.text("#status")
    assert player.page.is_visible(".to-come >> nth=0")
    player.assert_all_in_view()
    player.double_tap("#next-move").click("#undo")
    assert player.text("#move-count") == "2 moves" and "Move 3 of" in player.text("#status")

    player.click("#export")
    start, moves = (player.page.input_value(f"#solution-{part}") for part in ("start", "notation"))
    assert freecell.Board.parse(start).play(moves).is_won
    assert player.page.input_value("#solution-words").startswith("2. ")
    player.click("#share .close").page.fill("#speed", "0")
    player.click("#autoplay").until("#moves li:nth-child(3) [aria-current]")
    assert player.text("#autoplay") == "Pause"
    player.page.mouse.click(*player.point(card("7D")))
    assert player.settle().text("#autoplay") == "Play" and "7D" in player.marked(".held")


@pytest.mark.parametrize(("size", "gesture"), [("laptop", "drag"), ("upright", "tap")])
def test_the_chosen_card_moves_or_a_refusal_says_why_and_hides_nothing(visit, size, gesture):
    def move(name, target):
        if gesture == "drag":
            return player.drag(card(name), place(target))
        return player.tap(card(name)).tap(place(target))

    player = visit("#freecell?deal=617", size)
    assert "not a series" in move("TH", "cell 1").notice()
    assert player.text("#move-count") == "0 moves"
    (notice,), (felt,) = player.boxes("#status .notice"), player.boxes("#freecell-felt")
    assert notice["top"] > felt["bottom"] or notice["left"] > felt["right"]
    assert move("JD", "cell 1").text("#status .notice") == ""
    assert "cell a holds J♦" in move("KS", "cell 1").notice()
    assert player.text(place("cell 1")) == "a"

    player.go(link(SERIES)).until('[data-card="9H"][data-place="column 1"]')
    assert "only 2 can move" in move("9H", "column 4").notice()
    assert "one card" in move("8S", "cell 1").notice()
    assert player.text("#move-count") == "0 moves"


def test_every_badge_can_be_read_and_help_off_leaves_no_mark(visit):
    player = visit(link(SERIES), "upright").click("#winners").until(".badges")
    assert "8S" in player.marked(".badges b")
    assert all(player.page.eval_on_selector_all(".badges b", IS_ON_TOP))
    player.go("#freecell?deal=617").until(card("KS")).type(*"1a2b3c").until(".losing")
    assert player.click("#help-switch").marked(".losing, .winning, .hinted") == []


def test_a_win_outlasts_restart_and_other_moves_until_it_is_deleted(visit):
    player = visit(link("Foundations: KC KD JH KS\n: QH KH" + "\n:" * 7)).type("1", "a").until(WON)
    player.click("#more").click("#restart").type("1", "b").until(WON).type("u")
    assert player.saved_games() == ["FreeCell · My position · Won in 1 move"] * 2
    delete = "#saved-list li:last-child button:last-child"
    assert player.double_tap(delete).page.locator("#saved-list li").count() == 2
    assert player.click(delete).page.locator("#saved-list li").count() == 1
    player.click(delete).click(delete)
    assert "Deal" in player.text("#deal-name")


@pytest.mark.parametrize("size", ["laptop", "upright"])
def test_double_taps_held_keys_and_reloads_send_nothing_twice(visit, size):
    player = visit("#position", size)
    player.reload_during("new", lambda: player.page.evaluate("location.hash = 'freecell?deal=617'"))
    player.reload_during("move", lambda: player.page.keyboard.type("1a"))
    assert player.text("#move-count") == "1 move"
    player.click("#new").page.fill("#deal-number", "1")
    player.double_tap("#new-freecell .primary").until("#new-freecell:not([open])")
    player.click("#new").page.fill("#deal-number", "2")
    for _ in range(5):
        player.page.keyboard.down("Enter")
    player.page.keyboard.up("Enter")
    player.until("#new-freecell:not([open])").click("nav a[href='#position']")
    player.paste(str(freecell.deal(3))).until("#draft-play:not([aria-disabled])")
    player.double_tap("#draft-play").until("#freecell-screen:not([hidden], .no-game)")
    names = [name.split(" · ")[1] for name in player.saved_games()]
    assert names == ["My position", "Deal 2", "Deal 1", "Deal 617"]


def test_a_wrong_number_or_a_broken_link_is_refused_and_deals_nothing(visit):
    player = visit("#freecell?deal=617&cells=2&numbering=pysol").click("#new")
    assert player.text("#deal-name") == "FreeCell · 2 cells · PySolFC · Deal 617"
    assert player.page.is_visible("#deal-rules [name=cells]")
    player.page.fill("#deal-number", "1.5")
    player.click("#new-freecell .primary").until("dialog[open] .problem:not(:empty)")
    assert "“1.5” is not a deal number" in player.text("dialog[open] .problem")
    for query in "deal=", "dael=5", "deal=5&cells=x", "deal=5&deal=6", "game=bakers", "board=7D+T":
        player.go(f"#freecell?{query}").reload()
        assert player.text("#refusal") and player.page.is_hidden(card("7D"))
    player.click("#back-to-game").reload()
    assert player.saved_games() == ["FreeCell · 2 cells · PySolFC · Deal 617 · 0 moves"]


def test_a_deals_number_is_read_as_people_write_it(site):
    def number(text):
        return site.ask("freecell/new", deal=text).get("number")

    assert {number(text) for text in ("11982", "#11982", "11,982", "11 982", "11.982")} == {"11982"}
    assert {number(text) for text in ("1.5", "1,50", "6 17", "1,000.500", "-5", "1e3")} == {None}


@pytest.mark.parametrize("automatic", [True, False])
def test_a_solutions_turns_are_those_that_its_moves_make(site, automatic):
    game = site.ask("freecell/new", deal="2")
    line = site.ask("freecell/solve", id=game["id"], automatic=automatic)["line"]
    for move, *_ in line:
        game = site.ask("freecell/move", id=game["id"], move=move, automatic=automatic)
    assert game["won"] and game["line"] == line


def test_help_comes_back_with_the_engine(visit):
    player = visit("#freecell?deal=617").until(CAN_BE_WON)
    player.page.route("**/{status,pick}", lambda request: request.abort())
    player.type("1", "a").until("#status[data-state=unknown]").click("#new")
    player.page.select_option("[name=level]", "easy")
    player.click("#new-freecell .primary").until("dialog[open] .problem:not(:empty)")
    assert player.text("#picking") == ""
    player.page.unroute_all()
    player.click("#new-freecell .close").until(CAN_BE_WON).click("#hint").until(".hinted")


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
    player.type("2").page.mouse.dblclick(*player.point(place("cell 3")))
    assert player.settle().text("#move-count") == "2 moves" and player.marked(".held") == []


def test_a_card_that_is_dragged_while_the_solution_plays_stays_in_the_hand(visit):
    player = visit("#freecell?deal=617").click("#solve").until(".to-come")
    held, mouse = [], player.page.mouse
    player.page.route("**/move", lambda request: held.append(request), times=1)
    player.page.click("#autoplay")
    x, y = player.point(card("7D"))
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + 200, y + 100, steps=2)
    held[0].continue_()
    assert player.settle().text("#move-count") == "1 move"
    assert player.point(card("7D")) == pytest.approx([x + 200, y + 100], abs=2)
    assert player.text("#autoplay") == "Play"


def test_the_arrows_and_enter_play_and_the_places_say_what_they_hold(visit):
    player = visit("#freecell?deal=617")
    player.type(*["Tab"] * 6, "ArrowDown", "ArrowRight", "Enter", "ArrowUp", " ")
    assert player.page.get_attribute(":focus", "aria-label") == "cell b: king of spades"
    assert "king of spades from column 2 to cell b" in player.text("#announcements")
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


@pytest.mark.parametrize("front", ["server"])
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
    monkeypatch.setattr("pioche.web.server.is_compiling", lambda: False)
    assert player.until("#status[data-state=thinking]").text("#status") == "Thinking…"
    monkeypatch.setattr("pioche.web.server.is_compiling", lambda: True)
    assert "Compiling…" in player.until("#status[data-state=compiling]").text("#status")
    release.set()
    assert "Lost" not in player.until(CAN_BE_WON).text("#announcements")


def test_without_help_nothing_is_shown_or_searched(visit):
    player, asked = visit("#freecell?deal=617").click("#help-switch").reload(), []
    player.page.on("request", lambda request: asked.append(request.url.rsplit("/")[-1]))
    player.type(*"1a2b3c?")
    assert asked == ["move"] * 3
    assert player.text("#status") == "Help is off"


@pytest.mark.parametrize("front", ["server"])
def test_reloads_restarts_and_other_tabs_lose_nothing(visit, site):
    first = visit("#freecell?deal=617").type("1", "a")
    second = first.second_tab().type("2", "b")
    assert "another tab" in first.type("3", "c").notice()
    site.stop()
    assert "your game is saved" in first.type("4", "d").notice()
    site.start()
    first.type("4", "d")
    for player in first.reload(), second.reload(), visit():
        assert player.marked(".card[data-place^=cell]") == ["4H", "JD", "KS"]


def test_games_are_exported_and_imported(visit, tmp_path):
    player = visit("#freecell?deal=617", "upright").type("1", "a")
    player.saved_games()
    with player.page.expect_download() as download:
        player.click("#saved-export")
    download.value.save_as(exported := tmp_path / "games.json")
    assert json.loads(exported.read_text())["saved_games"][0]["state"]["played"] == 1
    (cut := tmp_path / "cut.json").write_text(exported.read_text()[:-9])
    for file, words in (exported, "here: 1"), (cut, "not a whole file"), (EXPORTED, "added: 2"):
        with player.page.expect_file_chooser() as chooser:
            player.click("#import-games")
        chooser.value.set_files(file)
        player.page.wait_for_selector(f"#saved .problem:has-text('{words}')")
    player.settle().click("#saved-list li:last-child button")
    assert player.text("#deal-name").endswith("Deal 9007199254740993")


def test_an_undo_in_a_tab_that_is_behind_says_so(visit):
    first = visit("#freecell?deal=617").type("1", "a").until(CAN_BE_WON)
    first.second_tab().type("2", "b")
    assert "another tab" in first.type("u").notice() and first.text("#move-count") == "2 moves"


def test_any_game_and_deal_in_french_and_then_english(visit):
    player = visit(size="upright", locale="fr-CA").click("#new")
    player.page.select_option("#deal-rules [name=game]", "eight-off")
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

    player.click("#new").page.select_option("#deal-rules [name=game]", "freecell")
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
    assert player.page.input_value("#share-text") == expected.text_with_rules()
    player.page.goto(player.page.input_value("#share-link"))
    player.until(CAN_BE_WON).type("1", "h").until(WON)


def test_cards_are_typed_after_a_click_and_go_anywhere_in_a_column(visit):
    player = visit("#position").click("#palette [data-key='7D']")
    player.page.keyboard.type(" td th kd\nad 7s")
    assert columns(player.type("Tab", "2", "c"))[:3] == ["7D TD TH KD", "AD 7S", "2C"]
    for _ in range(2):
        player.page.mouse.click(*player.point("#draft [data-card=TD]"))
    assert "7♠\ufe0e moved from column 2 to column 1" in player.type(*"7s").notice()
    assert "10♦" in player.click("#draft-remove").notice()
    assert columns(player.type(*"9d"))[:2] == ["7D 7S 9D TH KD", "AD"]
    player.click(place("cell 1", "draft")).type(*"3c4c5c6c7c")
    assert "6♣\ufe0e is in cell d" in player.notice()
    assert player.marked("#draft .card[data-place^=cell]") == ["3C", "4C", "5C", "6C"]
    player.click(place("foundation", "draft")).double_tap("#palette [data-key='2H']")
    player.click("#draft [data-card='2H']").click("#draft-remove")
    assert player.marked("#draft .card[data-place=foundation]") == ["AH"]


def test_what_is_shared_is_pasted_once_with_its_rules(visit):
    player = visit("#freecell?game=bakers&cells=2&deal=5", "upright").click("#more")
    fields = player.click("#share-game").page.locator("#copies textarea").all()
    shared = [field.input_value() for field in fields]
    player.go("#position").until("#position-screen:not([hidden])")
    player.paste("7D QX").until("dialog[open] .problem:not(:empty)")
    assert player.page.input_value("#paste-text") == "7D QX"
    assert player.click("#paste .close").click("#draft-paste").page.input_value("#paste-text") == ""
    player.click("#paste .close")
    for text in shared:
        player.paste(text).until("#draft-play:not([aria-disabled])")
        assert player.page.inner_text("#draft-name") == "Baker's Game · 2 cells · My position"
        assert columns(player)[0].split() == list(map(str, freecell.deal(5).columns[0]))
        player.type("Control+z")
    assert len(shared) == 3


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
    player.click("#paste .close").paste((BOARDS / "deal-617/french.txt").read_text())
    player.until("#draft-play:not([aria-disabled])").click("#draft-play").until(CAN_BE_WON)
    assert player.marked('#board .card[data-place="column 8"]') == sorted(
        map(str, freecell.deal(617).columns[7])
    )
