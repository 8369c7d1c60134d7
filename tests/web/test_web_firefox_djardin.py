"""Djardin's gestures in Firefox, through WebDriver."""

from test_web_firefox import WebDriverWait, firefox, webdriver  # noqa: F401
from web_player import OUT_OF_VIEW, PATIENCE


def test_a_double_click_a_second_enter_and_a_reload(firefox, site):  # noqa: F811
    def find(selector):
        waiting = WebDriverWait(firefox, PATIENCE, poll_frequency=0.05)
        return waiting.until(lambda _: firefox.find_element("css selector", selector))

    def count(selector):
        find("body:not([data-busy])")
        return len(firefox.find_elements("css selector", selector))

    firefox.set_window_size(500, 800)
    firefox.get(site.address + "#djardin")
    find("#hand button")
    find("#new-match").click()
    find("[name=kind1] [value=person]").click()
    webdriver.ActionChains(firefox).double_click(find("#new-djardin .primary")).perform()
    find("#curtain:not([hidden]) button").click()
    find("#hand button")
    webdriver.ActionChains(firefox).double_click(find("#exchange")).perform()
    find("#hand button").click()
    find("#discard:not([aria-disabled])").send_keys(webdriver.Keys.ENTER)
    find("#hand .drawn")
    for _ in range(3):
        webdriver.ActionChains(firefox).send_keys(
            webdriver.Keys.SHIFT, webdriver.Keys.ENTER
        ).perform()
    assert count("#hand button") == 0
    firefox.refresh()
    find("#curtain:not([hidden])")
    assert (count("#hand button"), count("#turns li")) == (0, 1)
    assert len(site.http.post("api/djardin/games", json={}).json()) == 2
    assert firefox.execute_script(f"return ({OUT_OF_VIEW})()") == []
