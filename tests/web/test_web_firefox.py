"""A short game in Firefox, through WebDriver."""

import shutil

import pytest
from web_player import OUT_OF_VIEW, PATIENCE, SIZES

from scripts.speed.site import Host

webdriver = pytest.importorskip("selenium.webdriver")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait
staleness_of = pytest.importorskip("selenium.webdriver.support.expected_conditions").staleness_of
Keys = webdriver.Keys


@pytest.fixture(scope="module")
def firefox():
    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (program and driver):
        pytest.skip("needs Firefox and geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


@pytest.fixture
def address(front, request):
    if front == "server":
        yield request.getfixturevalue("site").address
    else:
        with Host(request.getfixturevalue("built")) as host:
            yield host.address


@pytest.mark.parametrize(("front", "size"), [("server", "laptop"), ("site", "upright")])
def test_both_games_in_firefox(firefox, address, size):
    def find(selector):
        waiting = WebDriverWait(firefox, PATIENCE, poll_frequency=0.05)
        return waiting.until(lambda _: firefox.find_element("css selector", selector))

    def text(selector):
        return firefox.execute_script(f"return document.querySelector({selector!r}).textContent")

    def assert_all_in_view():
        assert firefox.execute_script(f"return ({OUT_OF_VIEW})()") == []

    firefox.set_window_size(SIZES[size][0], SIZES[size][1] + 90)  # With its toolbars.
    firefox.get(address + "#freecell?deal=617")
    find("#status[data-state=solved]")
    assert_all_in_view()
    jack, cell = find("[data-card=JD]"), find('button[data-place="cell 1"]')
    webdriver.ActionChains(firefox).drag_and_drop(jack, cell).perform()
    find('[data-card=JD][data-place="cell 1"]')
    assert text("#move-count") == "1 move"
    webdriver.ActionChains(firefox).send_keys("2b3c").perform()
    find("#moves li:nth-child(3).losing")

    # A reload straight after a move, whose request may still be on its way.
    firefox.execute_script(
        "document.getElementById('undo').click(); setTimeout(() => location.reload())"
    )
    WebDriverWait(firefox, PATIENCE).until(staleness_of(jack))
    find("#status:is([data-state=solved], [data-state=impossible])")
    assert text("#move-count") in ("2 moves", "3 moves")

    find("#more").click()
    find("#share-game").click()
    find("#share-link").send_keys(Keys.CONTROL, "a", "c")
    find("#share .close").click()
    find('a[href="#position"]').click()
    find("#palette button")
    webdriver.ActionChains(firefox).key_down(Keys.CONTROL).send_keys("v").key_up(
        Keys.CONTROL
    ).perform()
    play = find("#draft-play:not([aria-disabled])")
    assert_all_in_view()
    webdriver.ActionChains(firefox).double_click(play).perform()
    find("#freecell-screen:not([hidden], .no-game)")
    assert not firefox.find_elements("css selector", "dialog[open]")
    find("#new").click()
    find("dialog[open] #saved-freecell").click()
    find("dialog[open] #saved-list li")
    assert len(firefox.find_elements("css selector", "#saved-list li")) == 2
    webdriver.ActionChains(firefox).send_keys(Keys.ESCAPE).perform()

    find('a[href="#djardin"]').click()
    find("#hand button")
    find("#replace").click()
    find("#piles button").click()
    find("#turns li:nth-child(2)")
    assert "covered a pile" in text("#turns li")
    assert_all_in_view()
