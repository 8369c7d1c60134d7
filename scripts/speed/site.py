"""The site in Chromium: that it agrees with the commands, and how large and how quick it is."""

import functools
import gzip
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

from pioche import documents, freecell
from pioche.benchmarks import work
from pioche.benchmarks.matches import games as match_games
from scripts.speed.measuring import program

_BOTS = "champion", "expectimax"
_SLIPS = 0.3  # The share of moves that the player makes at random.
_SOLVE = """async (requests) => {
  const { solve } = await import("./pioche.js");
  return JSON.stringify(await Promise.all(requests.map(solve)));
}"""
# The site has no use for matches, so it is lent the two modules that deal and seat them.
_MATCH = """
import sys, threading, types, numpy
for name, source in {sources!r}.items():
    sys.modules[name] = types.ModuleType(name)
    exec(source, vars(sys.modules[name]))
play = sys.modules[name].Games({bots!r}, recording=True).start(1)
"".join(play(numpy.arange({shuffles}, dtype="i8"), threading.Event())["records"])
"""
_WATCH = """new MutationObserver(() => {
  const card = document.querySelector("body:not([data-busy]) #board .card");
  if (card) self.boardAt ??= performance.now();
  const status = document.querySelector("#status[data-state=solved]");
  if (status) self.statusAt ??= performance.now();
}).observe(document, { subtree: true, attributes: true })"""
# From the key that makes a move until its verdict is on the page.
_TIMED_MOVE = """(keys) => new Promise((resolve) => {
  const count = () => document.getElementById("move-count").textContent;
  const [before, began] = [count(), performance.now()];
  const watcher = new MutationObserver(() => {
    const { state } = document.getElementById("status").dataset;
    if (count() === before || state === "thinking") return;
    watcher.disconnect();
    resolve([performance.now() - began, state]);
  });
  watcher.observe(document.body, { subtree: true, attributes: true, childList: true });
  for (const key of keys) dispatchEvent(new KeyboardEvent("keydown", { key }));
})"""
_TIMED_BOT = """async (games) => {
  const { call } = await import(new URL("api.js", document.querySelector("script").src));
  const times = [];
  while (games--) {
    let game = await call("djardin/new", { seats: [{}, { level: "hard" }] });
    while (!game.over) {
      const [{ id, seat, ways, laid, hand }, began] = [game, performance.now()];
      const act = (action, more) => call("djardin/act", { id, action, ...more });
      if (seat) game = await call("djardin/bot", { id });
      else if (ways.length) game = await act("lay", { card: ways[0].card, at: ways[0].at });
      else game = await (laid.length ? act("finish") : act("exchange", { cards: hand.slice(-1) }));
      if (seat) times.push(performance.now() - began);
    }
  }
  return times;
}"""


class Files(SimpleHTTPRequestHandler):
    """Python's own file server, which sends no special header."""

    server: Any

    def copyfile(self, source: Any, outputfile: Any) -> None:
        self.server.sent.append(source.name)
        super().copyfile(source, outputfile)

    def log_message(self, *_: Any) -> None:
        pass


class Host(ThreadingHTTPServer):
    """Serves a folder on loopback, under its own name as the path."""

    request_queue_size = 64

    def __init__(self, folder: Path, handler: type[Files] = Files) -> None:
        super().__init__(("127.0.0.1", 0), functools.partial(handler, directory=str(folder.parent)))
        self.address = f"http://127.0.0.1:{self.server_port}/{folder.name}/"
        self.sent: list[str] = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def handle_error(self, *_: Any) -> None:
        """A browser hangs up when it leaves a page."""

    def compressed_bytes(self) -> int:
        """All that was sent, as a host that uses gzip would have sent it."""
        return sum(len(gzip.compress(Path(file).read_bytes(), 6)) for file in self.sent)


def differing_deals(page: Any, deals: range, cells: int, method: str) -> list[int]:
    """Those whose JSON on the site is not that of `pioche freecell solve --json`, time aside."""
    requests = [{"deal": deal, "rules": {"cells": cells}, "method": method} for deal in deals]
    differing = []
    for deal, theirs in zip(deals, json.loads(page.evaluate(_SOLVE, requests)), strict=True):
        result = freecell.solve(freecell.deal(deal, freecell.Rules(cells=cells)), method=method)
        ours = json.loads(json.dumps(documents.solve(result, deal)))
        if ours | {"seconds": 0} != theirs | {"seconds": 0}:
            differing.append(deal)
    return differing


def differing_games(page: Any, games: int, bots: tuple[str, str] = _BOTS) -> list[int]:
    """Those whose record on the site is not that of `pioche djardin match --record`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [program("pioche"), "djardin", "match", *bots, "--games", str(games)]
        subprocess.run([*command, "--record", "games"], cwd=folder, check=True, capture_output=True)
        ours = Path(folder, "games").read_text().splitlines()
    sources = {each.__name__: Path(str(each.__file__)).read_text() for each in (work, match_games)}
    script = _MATCH.format(sources=sources, bots=bots, shuffles=games // 2)
    theirs = page.workers[-1].evaluate("script => python.runPython(script)", script).splitlines()
    return [n for n, (one, other) in enumerate(zip(ours, theirs, strict=True), 1) if one != other]


@contextmanager
def _visiting(folder: Path) -> Iterator[tuple[Any, Host]]:
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as driver, Host(folder.resolve()) as host:
        page = driver.chromium.launch(executable_path=chromium).new_context().new_page()
        page.context.set_default_timeout(600_000)
        yield page, host


_folder = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


@click.group()
def main() -> None:
    """FOLDER is what `pioche site` wrote, from this same code."""


@main.command()
@_folder
@click.option("--deals", type=click.IntRange(1), default=1000, show_default=True)
@click.option("--games", type=click.IntRange(2), default=20, show_default=True)
@click.option("--method", default="short", show_default=True)
def compare(folder: Path, deals: int, games: int, method: str) -> None:
    """Solve the first deals with 4, 2 and 0 cells, and play bots, on the site and here."""
    with _visiting(folder) as (page, host):
        page.goto(host.address + "pioche.js")
        faults = []
        for cells in 4, 2, 0:
            faults += (found := differing_deals(page, range(1, deals + 1), cells, method))
            click.echo(f"{cells} cells: {len(found)} of {deals:,} deals differ {found or ''}")
        found = differing_games(page, games)
        click.echo(f"{' against '.join(_BOTS)}: {len(found)} of {games} games differ {found or ''}")
    raise SystemExit(bool(faults or found))


@main.command("time")
@_folder
@click.option("--deals", type=click.IntRange(1), default=10, show_default=True)
@click.option("--games", type=click.IntRange(1), default=10, show_default=True)
def time_site(folder: Path, deals: int, games: int) -> None:
    """On one core: the first visit, later ones, the status after a move, and champion's turns."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # The browser inherits it.
    with _visiting(folder) as (page, host):
        page.context.add_init_script(_WATCH)
        visits: list[str] = []
        for _ in range(6):
            page, last = page.context.new_page(), page
            last.close()
            page.goto(host.address + "#freecell?deal=617" * (not visits))
            times = page.wait_for_function(
                "() => self.statusAt && [boardAt, statusAt]", polling=250
            )
            visits.append("{:.2f} ({:.2f})".format(*(each / 1000 for each in times.json_value())))
            page.wait_for_function("() => navigator.serviceWorker.controller")
            if len(visits) == 1:
                click.echo(f"First visit: {host.compressed_bytes() / 1e6:.1f} MB compressed")
        click.echo(f"Seconds until a board (and its status), visit by visit: {', '.join(visits)}")
        moves = [each for deal in range(1, deals + 1) for each in _play(page, host, deal)]
        click.echo(f"From a move to its status: {_spread(moves)}")
        click.echo(f"A turn of champion: {_spread(page.evaluate(_TIMED_BOT, games))}")


def _play(page: Any, host: Host, deal: int) -> Iterator[float]:
    """A fallible player's first moves of one card, until the game is won or lost."""
    page.goto(f"{host.address}#freecell?deal={deal}")
    page.wait_for_selector(f"#deal-name:text-is('FreeCell · Deal {deal}')")
    page.wait_for_selector("#status:not([data-state=thinking])")
    page.evaluate("document.getElementById('automatic').checked && automatic.click()")
    rng, board, state = random.Random(deal), freecell.deal(deal), "solved"
    for _ in range(30):
        single = [move for move in board.legal_moves() if len(move.cards) == 1]
        single = [m for m in single if m.target.kind != "column" or board.cards_at(m.target)]
        if state != "solved" or not single:
            return
        move = freecell.solve(board).moves[0]
        move = rng.choice(single) if rng.random() < _SLIPS or move not in single else move
        milliseconds, state = page.evaluate(_TIMED_MOVE, [*freecell.notation(board, [move])[:2]])
        board = board.play(move)
        yield milliseconds


def _spread(milliseconds: list[float]) -> str:
    middle = statistics.median(milliseconds)
    high = statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]
    return (
        f"median {middle:.0f} ms, 95% {high:.0f} ms, worst {max(milliseconds):.0f} ms, "
        f"of {len(milliseconds)}"
    )


if __name__ == "__main__":
    main()
