"""A server and a site to test, and someone who uses them from a browser."""

import json
import threading

import httpx

from pioche.web.saves import Saves
from pioche.web.server import Server, listen
from scripts.speed.site import Files, Host

SIZES = {"laptop": (1280, 720), "upright": (360, 640), "sideways": (667, 375)}
NOTICE = "main:not([hidden]) .notice:not(:empty)"
PATIENCE = 300  # Seconds. The first search may compile, on a busy machine.

CENTRE = """element => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [left + width / 2, top + height / 2];
}"""

# Whatever is cut off, covers the window's edge or needs scrolling.
OUT_OF_VIEW = """() => {
  const parts = "header :is(a, button), main :is(.card, .pile, .hand > *, .status, .buttons > *)";
  const isOut = (element) => {
    const box = element.getBoundingClientRect();
    const frame = element.closest(".felt, .side, header").getBoundingClientRect();
    return box.left < Math.max(0, frame.left) - 1 || box.top < Math.max(0, frame.top) - 1
      || box.right > Math.min(innerWidth, frame.right) + 1
      || box.bottom > Math.min(innerHeight, frame.bottom) + 1;
  };
  const shown = [...document.querySelectorAll(parts)].filter((each) => each.checkVisibility());
  const { scrollWidth, scrollHeight } = document.documentElement;
  const scrolls = scrollWidth > innerWidth || scrollHeight > innerHeight ? ["page"] : [];
  return [...scrolls, ...shown.filter(isOut).map((each) => each.outerHTML.slice(0, 80))];
}"""


class Site:
    def __init__(self, games):
        self.games, self.port = games, 0
        self.start()

    def start(self):
        self._listener, self._saves = listen(self.port), Saves(self.games)
        self.port = self._listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"
        self.http = httpx.Client(
            base_url=self.address, timeout=PATIENCE, trust_env=False, verify=False
        )
        self._server = Server(self._saves)
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]])
        self._thread.start()

    def stop(self):
        self.http.close()
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()
        self._saves.close()

    def leave(self, context):
        context.close()

    def ask(self, path, language="en", **body):
        """The answer to a request or to a search, or else its error."""
        response = self.http.post(f"api/{path}", json=body, headers={"Accept-Language": language})
        assert response.status_code < 500
        last = json.loads(response.content.splitlines()[-1])
        return last.get("result", last)


# A page's Worker stands for the real one, which another tab keeps loaded. Each reply waits for a
# request like the server's, so that a test can watch it, hold it back or lose it in the same way.
_BORROW_ENGINE = """
const channel = new BroadcastChannel("engine");
if (location.pathname.endsWith("pioche.js")) {
  self.lendEngine = (script) => new Promise((loaded) => {
    const worker = new Worker(script, { type: "module" });
    channel.onmessage = ({ data }) => worker.postMessage(data);
    worker.onmessage = ({ data }) => (data.progress === 1 ? loaded() : channel.postMessage(data));
  });
} else {
  delete Navigator.prototype.serviceWorker;
  self.Worker = class {
    constructor() {
      setTimeout(() => this.onmessage({ data: { progress: 1 } }));
    }
    postMessage(request) {
      channel.onmessage = ({ data }) => data.token === request.token &&
        fetch(`api/${request.route}`, { method: "POST", body: request.body })
          .then(() => this.onmessage({ data }), this.onerror);
      channel.postMessage(request);
    }
    terminate() {}
  };
}"""
_FIX_SEED = "python.runPython('from pioche.web import djardin; djardin.new_seed = lambda: 1')"
_FORGET = """() => new Promise((done) => {
  localStorage.clear();
  indexedDB.deleteDatabase("pioche").onsuccess = () => done();
})"""


class _TakingPosts(Files):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()


class SharedSite(Host):
    """The site, with one loaded engine for many tests. Its shuffle is that of seed 1."""

    def __init__(self, browser, folder):
        super().__init__(folder, _TakingPosts)
        self._browser, self._contexts = browser, {}
        (self._worker,) = (f"{app.name}/worker.js" for app in folder.glob("app-*"))

    def arriving(self, size, locale="en-GB", reduced_motion="reduce"):
        page = self._context(has_touch=size != "laptop").new_page()
        page.set_viewport_size(dict(zip(("width", "height"), SIZES[size], strict=True)))
        page.emulate_media(reduced_motion=reduced_motion)
        page.add_init_script(
            f"Object.defineProperty(navigator, 'languages', {{value: [{locale!r}]}})"
        )
        return Player(page, self, [])

    def leave(self, context):
        lender, *others = context.pages
        for page in others:
            page.close()
        lender.workers[0].evaluate("() => {}")  # Wait for a request that is under way.
        lender.evaluate(_FORGET)

    def _context(self, has_touch):
        if has_touch not in self._contexts:
            context = self._browser.new_context(has_touch=has_touch, locale="en-GB")
            context.set_default_timeout(1000 * PATIENCE)
            context.add_init_script(_BORROW_ENGINE)
            lender = context.new_page()
            lender.goto(self.address + "pioche.js")
            lender.evaluate("script => lendEngine(script)", self._worker)
            lender.workers[0].evaluate(_FIX_SEED)
            self._contexts[has_touch] = context
        return self._contexts[has_touch]


class Player:
    def __init__(self, page, site, faults):
        self.page, self.site, self.faults = page, site, faults
        own = site.address, "blob:"
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))

    @staticmethod
    def arriving(browser, site, size, locale="en-GB", reduced_motion="reduce"):
        width, height = SIZES[size]
        context = browser.new_context(
            viewport={"width": width, "height": height},
            has_touch=size != "laptop",
            locale=locale,
            reduced_motion=reduced_motion,
        )
        context.set_default_timeout(1000 * PATIENCE)
        return Player(context.new_page(), site, [])

    def second_tab(self, fragment=""):
        return Player(self.page.context.new_page(), self.site, self.faults).go(fragment)

    def go(self, fragment):
        self.page.goto(self.site.address + fragment)
        return self.settle()

    def reload(self):
        self.page.reload()
        return self.settle()

    def reload_during(self, route, gesture):
        """The request that a gesture sends is carried out, but its reply never reaches the page."""
        held = []
        self.page.route(f"**/{route}", lambda request: held.append(request), times=1)
        gesture()
        while not held:
            self.page.wait_for_timeout(10)
        held[0].fetch()
        return self.reload()

    def paste(self, text):
        self.page.context.grant_permissions(["clipboard-write"])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        return self.type("Control+v")

    def saved_games(self):
        """The FreeCell games, as their list describes them."""
        self.click("#new").click("#saved-freecell")
        return self.page.locator("#saved-list span").all_text_contents()

    def boxes(self, selector):
        script = "all => all.map((each) => each.getBoundingClientRect().toJSON())"
        return self.page.eval_on_selector_all(selector, script)

    def until(self, selector):
        self.page.wait_for_function("css => document.querySelector(css)", arg=selector)
        return self

    def settle(self):
        return self.until("body:not([data-busy])")

    def click(self, selector):
        self.page.mouse.move(0, 0)  # Or it could pass for the second half of a double click.
        self.page.click(selector)
        return self.settle()

    def type(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.settle()

    def text(self, selector):
        return self.page.text_content(selector)

    def notice(self):
        return self.until(NOTICE).text(NOTICE)

    def point(self, selector):
        """Near the top of an element, which is the part of a covered card that shows."""
        return self.page.evaluate(
            """css => {
              const { left, top, width } = document.querySelector(css).getBoundingClientRect();
              return [left + width / 2, top + 6];
            }""",
            selector,
        )

    def tap(self, selector):
        self.page.touchscreen.tap(*self.point(selector))
        return self.settle()

    def double_tap(self, selector):
        """The second tap falls on whatever the first one has put there."""
        point = self.page.locator(selector).evaluate(CENTRE)
        has_touch = self.page.evaluate("navigator.maxTouchPoints")
        self.page.mouse.move(0, 0)
        for _ in range(2):
            (self.page.touchscreen.tap if has_touch else self.page.mouse.click)(*point)
            self.settle()
        return self

    def drag(self, source, target):
        mouse = self.page.mouse
        mouse.move(*self.point(source))
        mouse.down()
        mouse.move(*self.point(target), steps=2)
        mouse.up()
        return self.settle()

    def marked(self, selector):
        """The cards or places that match."""
        script = "all => all.map(({ dataset }) => dataset.card ?? dataset.place ?? dataset.key)"
        return sorted(self.page.eval_on_selector_all(selector, script))

    def assert_all_in_view(self):
        assert self.page.evaluate(OUT_OF_VIEW) == []
