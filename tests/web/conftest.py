import fcntl
import functools

import pytest

pytest.importorskip("fastapi")

from web_player import Player, SharedSite, Site

from pioche import PiocheError
from pioche.web.site.build import build
from pioche.web.site.runtime import linker


def pytest_collection_modifyitems(items):
    """The site has the server's page, so one case of each test will do there: a phone's, if any."""
    on_site = [each for each in items if _parameters(each).get("front") == "site"]
    on_site.sort(key=lambda each: _parameters(each).get("size") == "upright")
    spare = set(on_site) - set({each.function: each for each in on_site}.values())
    items[:] = [each for each in items if each not in spare]


def _parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


@pytest.fixture
def site(tmp_path):
    """A server in this process, so that a test can slow or watch its searches."""
    running = Site(tmp_path / "games.sqlite")
    yield running
    running.stop()


@pytest.fixture(scope="session")
def built(tmp_path_factory, request):
    """What `pioche site` writes, once for all of pytest's workers."""
    try:
        linker()
    except PiocheError as error:
        pytest.skip(str(error))
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if hasattr(request.config, "workerinput") else own
    with open(shared / "built.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "built" / "service-worker.js").exists():
            build(shared / "built", print)
    return shared / "built"


@pytest.fixture(scope="module")
def shared_site(browser, built):
    with SharedSite(browser, built) as site:
        yield site


@pytest.fixture(params=["server", "site"])
def front(request):
    """What the app runs on. A test of the server alone overrides it."""
    return request.param


@pytest.fixture
def visit(browser, front, request):
    """Opens the app with nothing remembered. It must raise no error, and stay on this host."""
    if front == "server":
        arrive = functools.partial(Player.arriving, browser, request.getfixturevalue("site"))
    else:
        arrive = request.getfixturevalue("shared_site").arriving
    players = []

    def opened(fragment="", size="laptop", **options):
        players.append(arrive(size, **options))
        return players[-1].go(fragment)

    yield opened
    for player in players:
        player.site.leave(player.page.context)
    assert [fault for player in players for fault in player.faults] == []
