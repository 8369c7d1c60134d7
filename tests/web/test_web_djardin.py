"""Djardin's screens in Chromium. Only the shuffle is set from outside the page."""

import pytest

from pioche import djardin
from pioche.web import djardin as routes

MY_TURN, OVER = "#advise:not([aria-disabled])", "#review:not([hidden])"
CURTAIN, LOOKING = "#curtain:not([hidden])", "#hide-cards:not([hidden])"
ADVICE = "main:not([hidden]) .advice:not([hidden])"
RULE_BOOK = 4, 10, 17, 2, 5, 14, 19, 24, 36, 40, 50  # Its example's table, then the hand.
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


def texts(player, selector):
    found = player.page.locator(selector).all_text_contents()
    return [text.replace("\N{NO-BREAK SPACE}", " ") for text in found]


def saved_games(player):
    player.click("#new-match").click("#saved-djardin")
    return texts(player, "#saved-list li span")


def enter(player, *cards):
    for card in cards:
        player.click(f'#values [data-key="{card}"]')


def take_turn(player, press):
    """Lay cards while any fits; with none to begin with, exchange the largest."""
    laid = False
    while player.page.query_selector(MY_TURN) and player.marked("#hand button:not(.idle)"):
        press("#hand button:not(.idle)")
        press("#piles .spot")
        laid = True
    if not laid:
        assert "No card fits" in player.text("#turn-status")
        for selector in "#exchange", "#hand button:last-child", "#discard":
            press(selector)
    elif not player.page.query_selector(OVER):
        press("#end-turn")


def follow_advice(player, press):
    press("#advise")
    player.until(ADVICE).assert_all_in_view()
    press("#follow-advice")


def play_out(player, press, turn):
    waiting = f"{MY_TURN}, {OVER}, {CURTAIN}, {LOOKING}"
    while not player.until(waiting).settle().page.query_selector(OVER):
        player.assert_all_in_view()
        if player.page.query_selector(LOOKING):
            press("#hide-cards")
        elif player.page.query_selector(CURTAIN):
            assert hand(player) == []
            press("#curtain-button")
        else:
            turn(player, press)
    player.assert_all_in_view()


def test_a_whole_game_against_three_bots_and_its_review(visit):
    player = visit("#djardin", "upright")
    start(player, "easy", "person", "medium", "hard")
    player.until(MY_TURN).click("#replace").click("#piles .spot")
    play_out(player, player.click, take_turn)
    assert " win" in player.text("#result")
    assert all(player.page.is_visible(part) for part in ("#turns li:last-child", "#match p"))
    mine = [turn for turn in texts(player, "#turns span") if turn.startswith("You")]
    player.tap("#review").until(ADVICE).assert_all_in_view()
    rows = texts(player, "#advice span")
    assert len(rows) == len(mine) and rows[0].startswith("2. Replace: Put the ")

    costs = [int(cost.strip("−%") or 0) for cost in texts(player, "#advice em")]
    assert f"cost {max(costs)}%" in player.text("#turn-status")
    turn = player.text("#advice [aria-pressed=true] span").split(".")[0]
    assert player.text("#match-name") == f"Turn {turn}"
    assert texts(player, "#seats .back")[1] == str(len(hand(player)))
    assert "0" not in texts(player, "#seats .back")
    player.click("#advice button")
    assert hand(player) == list(djardin.deal(1, players=4).hands[1])
    assert "Better: Replace" not in player.text("#turn-status")


def test_a_whole_match_of_two_people_on_one_screen_by_keyboard(visit):
    def press(selector):
        player.type("Shift")  # Or it could pass for a second Enter.
        for _ in range(40):
            player.page.keyboard.press(key := player.page.evaluate(NEXT_KEY, selector))
            if key == "Enter":
                break
        assert key == "Enter" and player.settle().page.query_selector("main :focus")

    player = visit("#djardin", "sideways")
    start(player, "person", "person", target="1")
    play_out(player, press, take_turn)
    assert "wins the match" in player.text("#turn-status")


def test_a_whole_game_on_advice_and_the_next_of_the_match(visit):
    player = visit("#djardin")
    player.click("#new-match").page.fill("[name=name0]", "<u>North</u>")
    player.page.fill("[name=target]", "100")
    player.type("Enter", "Enter").until("#new-djardin:not([open])")
    play_out(player, player.click, follow_advice)
    assert "<u>North</u>" in player.text("#seats") and player.page.locator("u").count() == 0
    scores, result = texts(player, "#seats small"), player.text("#result")
    assert scores.count("0 points") == 1 and texts(player.reload(), "#seats small") == scores
    player.double_tap("#next-game").until("#turns li")
    assert player.text("#match-name").startswith("Game 2 · first to 100")
    assert player.text("#turns span").startswith("Medium bot")

    second, first, _ = saved_games(player)
    assert player.page.input_value("[name=target]") == "100"
    assert "Game 2" in second and first.endswith(f"Game 1 · first to 100 · {result}")
    assert player.click("#saved-list li:nth-child(2) button").text("#result") == result
    assert len(saved_games(player.click("#next-game"))) == 3


def test_by_keyboard_a_card_shows_its_sums_and_a_chain_is_taken_back(visit):
    game, player = djardin.deal(1), visit("#djardin")
    first = game.view().placements()[0]
    player.type(*["Tab"] * 6, *["ArrowRight"] * game.hands[0].index(first.card), "Enter")
    ways = game.table.placements([first.card])
    sums = [game.table.sum_for(way).replace(" ", "") for way in ways]
    assert texts(player, "#piles .spot span") == sums and len(player.marked(".operand")) == 2
    player.type("Shift", "Enter")
    assert player.page.query_selector("#hand :focus") and len(hand(player.reload())) == 7
    assert hand(player.type("u")) == list(game.hands[0])

    player.click("#replace")
    assert f"You drew {game.stock[-1]}" in player.reload().text("#turn-status")
    assert "covered a pile" in player.click("#piles .spot").text("#turns")


def test_on_a_shared_screen_a_hand_opens_only_when_its_owner_asks(visit):
    game, player = djardin.deal(1), visit("#djardin", "upright")
    start(player, "person", "person")
    player.click("#curtain-button").click("#hand button:not(.idle)").click("#piles .spot")
    assert hand(player.reload().type("u", "?", "e")) == []
    assert hand(player.click("#curtain-button").click("#take-back")) == list(game.hands[0])

    player.click("#exchange").click("#hand button").page.focus("#discard")
    player.type("Enter")
    after = game.apply(djardin.Exchange(game.hands[0][:1]))
    assert hand(player) == list(after.hands[0]) and len(player.marked("#hand .drawn")) == 2
    for _ in range(3):  # However slowly Enter is pressed again.
        assert hand(player.type("Shift", "Enter")) == []
    assert hand(player.type("Tab", "Enter")) == list(game.hands[1])
    assert hand(player.click('a[href="#table"]').click('a[href="#djardin"]').until(CURTAIN)) == []


@pytest.mark.parametrize("size", ["laptop", "upright"])
def test_no_second_tap_spends_a_turn(visit, size):
    player = visit("#djardin", size)
    for control in "#advise", "#exchange":
        place = player.page.locator(control).bounding_box()
        player.click(control).until(ADVICE if control == "#advise" else "#discard:not([hidden])")
        assert (player.text(control), player.page.locator(control).bounding_box()) == (
            "Close",
            place,
        )
        player.double_tap(control)
        player.type("Escape")
    assert texts(player.reload(), "#turns li") == [] and player.marked("#piles .spot") == []


def test_a_reload_in_mid_request_and_a_second_tab_leave_one_game(visit):
    player = visit("#djardin", reduced_motion="no-preference")
    other = player.second_tab("#djardin")
    player.click("#replace")
    with player.page.expect_request("**/djardin/bot"):
        player.page.click("#piles .spot")
    player.reload().until(MY_TURN)
    assert len(texts(player, "#turns li")) == 2
    assert texts(other.click("#replace"), "#turns li") == texts(player, "#turns li")
    assert "another tab" in other.notice()
    assert other.marked("#piles .spot") == [] and len(saved_games(player)) == 1


@pytest.mark.parametrize("size", ["upright", "sideways"])
def test_advice_for_a_real_table_step_by_step(visit, size):
    player = visit("#table", size)
    enter(player, *RULE_BOOK)
    player.reload().assert_all_in_view()
    player.click("#table-advise").until(ADVICE).assert_all_in_view()
    assert "This wins the game" in player.text("#table-status")
    steps = texts(player, "#table-screen .steps button")
    assert sorted(int(step[1:].split(" = ")[0]) for step in steps) == list(RULE_BOOK[4:])
    for index, step in enumerate(steps):
        player.click(f'#table-screen .steps [data-key="{index}"]')
        card, _, a, _, b = step[1:].split()
        assert player.page.get_attribute(".ghost use", "href") == f"#pioche-tile{card}"
        tops = player.page.eval_on_selector_all(".operand", "all => all.map(a => a.ariaLabel)")
        assert sorted(top.split()[-1] for top in tops) == sorted([a, b])
    assert player.click("#table-follow").marked("#real-hand button") == ["add"]
    player.reload().click("#table-clear").click("#table-undo").click("#table-undo")
    assert len(player.marked("#real-hand button")) == 8
    assert len(player.double_tap("#table-advise").marked("#real-hand button")) == 8


def test_my_table_takes_the_opponents_hands_and_last_turns(visit):
    player = visit("#table")
    enter(player, 90, 81, 72, 64, 7)
    assert player.page.is_disabled('#values [data-key="90"]')  # The deck has one.
    player.page.fill("#other-hands input", "200")
    assert "200" in player.click("#table-advise").notice()
    player.page.fill("#other-hands input", "9")
    player.page.select_option("#other-hands select", "exchange 3")
    with player.reload().page.expect_request("**/advise-table") as asked:
        player.click("#table-advise").until(ADVICE)
    assert asked.value.post_data_json["opponents"] == [{"cards": 9, "last_turn": ["exchange", 3]}]

    player.click("#table-advice button:has-text('Replace')")
    assert "did you draw" in player.click("#table-follow").text("#table-status")
    player.click('#values [data-key="3"]').until(".ghost").click("#table-follow")
    tops = player.page.eval_on_selector_all("#real-piles .pile", "all => all.map(a => a.ariaLabel)")
    assert len(tops) == 4 and sum(top.endswith(": 3") for top in tops) == 1
    assert player.page.input_value("#other-hands select") == ""


def choose_rules(player, dialog, *switches, deck, **numbers):
    for name in switches:
        player.click(f"{dialog} [name={name}]")
    for name, number in numbers.items():
        fill = player.page.fill if name == "max_exchange" else player.page.select_option
        fill(f"{dialog} [name={name}]", str(number))
    player.page.fill(f"{dialog} [name=deck]", deck)
    return player.click(f"{dialog} .primary")


def has_every_face(player):
    script = "all => all.length && all.every(use => document.querySelector(use.href.baseVal))"
    return player.page.eval_on_selector_all("main:not([hidden]) :is(.hand, .piles) use", script)


def test_a_game_under_house_rules_with_another_deck(visit):
    player = visit("#djardin").click("#new-match").click("#new-rules summary")
    numbers = {"hand_size": 4, "extra_draw": 2, "max_exchange": 2}
    choose_rules(player, "#new-djardin", "replace", "product", deck="1-2", **numbers)
    assert "too small" in player.until("#new-djardin .problem:not(:empty)").text(
        "#new-djardin .problem"
    )
    choose_rules(player, "#new-djardin", deck="100-104 x 5, 200-204×2")
    player.until("#new-djardin:not([open])").reload().until(MY_TURN)
    assert len(hand(player)) == 4 and min(hand(player)) >= 100 and has_every_face(player)
    assert "Only these operations count: + − ÷." in player.text("#rules .guide")
    assert player.page.is_disabled("#replace")
    player.click("#exchange")
    for index in range(3):
        player.click(f'#hand [data-key="{index}"]')
    assert player.page.is_disabled("#discard") and "at most 2" in player.text("#turn-status")
    assert "draw 4" in player.click('#hand [data-key="0"]').text("#turn-status")
    assert len(hand(player.click("#discard"))) == 6
    player.until(MY_TURN).click("#new-match")
    assert player.page.input_value("#new-djardin [name=deck]") == "100-104×5 200-204×2"
    assert not player.page.is_checked("#new-djardin [name=product]")


def test_my_table_under_house_rules_in_french(visit):
    player = visit("#table", "upright", locale="fr-FR")
    enter(player, 4, 10, 17, 2, 40, 90)
    player.click("#table-rules")
    choose_rules(player, "#real-rules", deck="9-1")
    assert "ne décrit pas" in player.until("#real-rules .problem:not(:empty)").text(
        "#real-rules .problem"
    )
    choose_rules(player, "#real-rules", "product", deck="1-10×3 17 22 40", hand_size=5)
    player.until("#real-rules:not([open])").reload().assert_all_in_view()
    assert player.page.input_value("#other-hands input") == "5"
    assert "Seules ces opérations" in player.text("#table-screen .guide")
    player.click("#table-advise").until(ADVICE)
    assert "Poser" not in player.text("#table-advice")  # The 90 is gone, and 4 × 10 is no sum.
    enter(player.click("#table-advise"), 22)
    assert has_every_face(player)
    choose_rules(player.click("#table-rules"), "#real-rules", "product", deck="")
    player.until("#real-rules:not([open])").click("#table-advise").until(ADVICE)
    assert "Ce coup gagne" in player.text("#table-status")
