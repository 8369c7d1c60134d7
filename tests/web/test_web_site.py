"""What only the site does. Unlike the app's tests, these load its engine as a visitor does."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from test_web_djardin import follow_advice, play_out
from test_web_freecell import CAN_BE_WON, WON
from web_player import PATIENCE, Player

from pioche.cli.main import main
from pioche.web.site import build
from scripts.speed.site import Files, Host, differing_deals, differing_games

IS_KEPT = "() => navigator.serviceWorker.controller"
HARD = {"deal": 1, "method": "optimal", "rules": {"series": "single"}}  # It takes seconds.


class Public(Files):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")  # As GitHub Pages does.
        super().end_headers()


def run(*arguments, text=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=text)


@pytest.fixture
def host(built, tmp_path):
    with Host(shutil.copytree(built, tmp_path / "any-path")) as host:
        host.folder = tmp_path / "any-path"
        yield host


@pytest.fixture
def phone(browser, host):
    player = Player.arriving(browser, host, "upright")
    yield player
    player.page.context.close()
    assert player.faults == []


@pytest.fixture(scope="module")
def other_site(browser, built, tmp_path_factory):
    """The example page, on another origin than the solver's."""
    folder, page = tmp_path_factory.mktemp("other"), browser.new_page()
    example = (Path(__file__).parents[2] / "examples" / "solver.html").read_text()
    assert len(example.splitlines()) <= 20
    with Host(built, Public) as ours, Host(folder) as theirs:
        (folder / "pioche.js").write_text(f'export * from "{ours.address}pioche.js";')
        (folder / "index.html").write_text(example)
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(theirs.address)
        page.click("button")
        page.wait_for_selector("pre:not(:has-text('Solving'))")
        yield page


def call(page, command, **options):
    script = """async ([command, options]) => (await import("./pioche.js"))[command](options)
      .catch(({ message, code }) => ({ message, code }))"""
    return page.evaluate(script, [command, options])


def test_the_example_solves_a_deal(other_site):
    moves = json.loads(run("freecell", "solve", 617, "--json").stdout)["moves"]
    lines = [f"{' '.join(move['cards'])}: {move['from']} to {move['to']}" for move in moves]
    assert other_site.text_content("pre").splitlines() == ["solved", *lines]


def test_a_hint_is_the_commands_and_a_mistake_is_named(other_site):
    hint = run("freecell", "hint", 617, "-", "--json", text="1a 2b 3c 4d").stdout
    assert call(other_site, "hint", deal=617, moves="1a 2b 3c 4d") == json.loads(hint)
    board = run("freecell", "deal", 5, "--game", "bakers").stdout
    hint = run("freecell", "hint", "-", "--json", text=board).stdout
    assert call(other_site, "hint", board=board) == json.loads(hint)
    assert call(other_site, "solve", deal=11982, max_seconds=600)["verdict"] == "impossible"
    assert call(other_site, "solve", deal=11982, max_states=9)["verdict"] == "undecided"
    assert "'dael'" in call(other_site, "solve", dael=1)["message"]
    assert "donne" in call(other_site, "solve", language="fr-CA")["message"]


@pytest.mark.parametrize("cells", [4, 2, 0])
def test_solutions_are_the_commands(other_site, cells):
    assert differing_deals(other_site, range(1, 11), cells, "short") == []


def test_bots_play_as_in_a_match(other_site):
    assert differing_games(other_site, 2) == []


def test_a_search_is_cancelled(other_site):
    script = """async (hard) => {
      const { solve } = await import("./pioche.js");
      const name = await solve({ ...hard, signal: AbortSignal.timeout(300) }).catch((e) => e.name);
      return [name, (await solve({ deal: 1 })).verdict];
    }"""
    assert other_site.evaluate(script, HARD) == ["TimeoutError", "solved"]


def test_a_search_keeps_within_a_phones_memory(other_site):
    script = """python.runPython(`
from pioche.solvers.freecell.meter import Meter
from pioche.solvers.freecell.result import Budget
Meter(Budget()).memory`)"""
    assert 100 * 2**20 < other_site.workers[0].evaluate(script) <= 256 * 2**20


def test_every_module_that_travels_can_be_imported(other_site):
    script = """python.runPython(`
import importlib, pkgutil, pioche
missing = set()
for module in pkgutil.walk_packages(pioche.__path__, "pioche."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        missing.add(error.name)
    except ImportError:
        assert module.name == "pioche.engine.jit.kernels"  # The library, which ctypes loads.
" ".join(missing)`)"""
    assert set(other_site.workers[0].evaluate(script).split()) <= {"llvmlite", "numba"}


def test_a_long_search_gives_way_to_a_move_and_starts_again(shared_site):
    player = shared_site.arriving("laptop").go("#freecell?deal=617").until(CAN_BE_WON)
    start = """async (hard) => {
      const { search } = await import(new URL("api.js", document.querySelector("script").src));
      self.searching = new AbortController();
      self.ended = search("solve", hard, searching.signal).then(() => "done", (e) => e.name);
    }"""
    player.page.evaluate(start, HARD)
    assert player.type("1", "a").until(CAN_BE_WON).text("#move-count") == "1 move"
    assert player.page.evaluate("searching.abort(), ended") == "AbortError"
    shared_site.leave(player.page.context)


def test_after_one_visit_both_games_are_finished_offline(phone, host):
    phone.page.goto(host.address + "#freecell?deal=617")
    assert phone.page.wait_for_selector("#loading progress") and phone.page.is_visible("nav")
    phone.until(CAN_BE_WON).type("1", "a").page.wait_for_function(IS_KEPT)
    assert host.compressed_bytes() < 12e6 and not [file for file in host.sent if "/late/" in file]
    devices = phone.page.context.new_cdp_session(phone.page)
    errors = devices.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {error["errorId"] for error in errors} <= {"in-incognito"}
    host.server_close()
    devices.send("Network.clearBrowserCache")

    assert phone.reload().until(CAN_BE_WON).text("#move-count") == "1 move"
    phone.click("#solve").until("#stepping:not([hidden])").page.fill("#speed", "6")
    phone.click("#autoplay").until(WON).click("#language").click('a[href="#djardin"]')
    play_out(phone, phone.click, follow_advice)
    assert phone.text("#result")


def test_two_tabs_and_an_upgrade_lose_no_game(phone, host, monkeypatch):
    phone.go("#freecell?deal=617").type("1", "a").until(CAN_BE_WON).page.wait_for_function(IS_KEPT)
    (old,) = host.folder.glob("app-*")
    app = build._contents(old) | {"main.js": (old / "main.js").read_bytes() + b"self.isNew = true;"}
    for static in (Path(build.__file__).parents[n] / "static" for n in (1, 0)):
        names = "index.html", "service-worker.js", "manifest.json"
        app |= {name: (static / name).read_bytes() for name in names if (static / name).exists()}
    monkeypatch.setattr(build, "app_files", lambda wasm_ld: app)
    assert run("site", host.folder).exit_code == 0 and not old.exists()

    update = """async () => {
      const { installing } = await (await navigator.serviceWorker.ready).update();
      const isOver = () => !installing || ["activated", "redundant"].includes(installing.state);
      while (!isOver()) await new Promise((done) => setTimeout(done, 50));
      return installing?.state;
    }"""
    (late,) = host.folder.glob("app-*/pioche.bin")
    away = late.rename(host.folder / "away")
    assert phone.page.evaluate(update) == "redundant"
    assert old.name in phone.page.evaluate("async () => (await fetch('.')).text()")
    away.rename(late)
    assert phone.page.evaluate(update) == "activated"

    second = phone.second_tab().type("2", "b")
    assert second.page.evaluate("self.isNew") and not phone.page.evaluate("self.isNew")
    assert "another tab" in phone.type("3", "c").notice()
    phone.type("4", "d").click("#language")  # The old tab still finds its own files.
    assert phone.marked(".card[data-place^=cell]") == ["4H", "JD", "KS"]


def test_a_failed_download_and_a_full_storage_are_explained(phone, host):
    (archive,) = host.folder.glob("app-*/numpy.bin")
    away = archive.rename(host.folder / "away")
    assert "could not be loaded" in phone.go("#freecell").text("#refusal")
    away.rename(archive)
    phone.click("#back-to-game").go("#freecell?deal=617").until("[data-card=JD]").until(CAN_BE_WON)
    (worker,) = phone.page.workers
    worker.evaluate("""() => {
      self.put = IDBObjectStore.prototype.put;
      IDBObjectStore.prototype.put = function (...given) {
        put.apply(this, given).onsuccess = () => this.transaction.abort();
      };
    }""")
    assert "storage is full" in phone.type("1", "a").notice()
    worker.evaluate("() => { IDBObjectStore.prototype.put = put; }")
    assert phone.type("Escape", "2", "b").marked(".card[data-place^=cell]") == ["KS"]


def test_a_folder_with_other_files_is_refused_and_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for folder, cause in (tmp_path, "holds index.html"), (tmp_path / "index.html", "not a folder"):
        refused = run("site", folder)
        assert refused.exit_code == 2 and cause in refused.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_says_how_to_get_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    refused = run("site", tmp_path / "site")
    assert refused.exit_code == 2 and not any(tmp_path.iterdir())
    assert "apt install lld" in refused.stderr and "apt install npm" in refused.stderr
