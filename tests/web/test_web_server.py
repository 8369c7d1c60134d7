"""The command, the guards, the saved games and the searches, with no browser."""

import json
import mimetypes
import os
import queue
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from itertools import chain, repeat

import httpx
import pytest
from click.testing import CliRunner
from web_player import PATIENCE, Site

from pioche.cli.main import main
from pioche.engine.errors import Stopped
from pioche.solvers.freecell import solver
from pioche.web.server import MAX_BODY, MAX_SEARCHES
from scripts.speed import web as benchmark

TO_CELL = {"cards": ["JD"], "from": "column 1", "to": "cell 1"}


def serve(*words):
    return CliRunner().invoke(main, ["serve", "--no-browser", *map(str, words)])


def test_the_command_prints_its_address_opens_it_and_stops_on_ctrl_c(tmp_path):
    command = [sys.executable, "-c", "from pioche.cli.main import main; main()"]
    browser = f"{sys.executable} -c \"import sys; print('opened', sys.argv[1])\" %s"
    with subprocess.Popen(
        [*command, "serve", "--port", "0"],
        env={**os.environ, "XDG_CONFIG_HOME": str(tmp_path), "BROWSER": browser},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = server.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", address)
            assert server.stdout.readline() == f"opened {address}\n"
            assert "<title>Pioche" in httpx.get(address, timeout=PATIENCE, trust_env=False).text
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate()[1]
    assert server.returncode == 130
    assert (tmp_path / "pioche" / "games.sqlite").exists()


def test_a_port_in_use_is_explained(site, tmp_path):
    refused = serve("--port", site.port, "--games", tmp_path / "other")
    assert refused.exit_code == 2 and f"Port {site.port} is in use" in refused.stderr


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "pioche.web.server", raising=False)
    monkeypatch.delattr("pioche.web.server", raising=False)
    refused = serve("--port", 0)
    assert refused.exit_code == 2 and 'pip install ".[web]"' in refused.stderr


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (None, "file is not a database"),
        ("CREATE TABLE mine (x)", "not one of saved games"),
        ("PRAGMA user_version = 3", "upgrade"),
    ],
)
def test_another_file_is_refused_and_left_as_it_is(tmp_path, script, complaint):
    path = tmp_path / "file"
    if script:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        path.write_text("My notes\n" * 50)
    before = path.read_bytes()
    refused = serve("--port", 0, "--games", path)
    assert refused.exit_code == 2 and complaint in refused.stderr
    assert (refused.stdout, path.read_bytes()) == ("", before)


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    refused = serve("--port", 0, "--games", tmp_path / "file" / "games")
    assert refused.exit_code == 2 and "Cannot keep the games in" in refused.stderr


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "pioche.example"}, 403),
        ({"Host": "localhost.example:80"}, 403),
        ({"Origin": "http://pioche.example"}, 403),
        ({"Origin": "http://127.0.0.1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ],
)
def test_only_its_own_host_and_origin_are_served(site, headers, status):
    assert site.http.get("", headers=headers).status_code == status
    assert site.http.post("api/freecell/new", json={}, headers=headers).status_code == status
    assert len(site.http.post("api/freecell/games", json={}).json()) == (status == 200)


def test_bodies_are_limited_and_only_the_apps_files_are_served(site):
    assert site.http.post("api/freecell/read", json={"text": " " * MAX_BODY}).status_code == 413
    assert site.http.post("api/freecell/read", content=iter([b"{}"])).status_code == 411
    for path in "%2e%2e/routes.py", "routes.py", "openapi.json", "docs":
        assert site.http.get(path).status_code == 404
    assert "default-src 'self'" in site.http.get("").headers["Content-Security-Policy"]


def test_a_request_cannot_name_a_file_or_a_bot(site, tmp_path):
    board = tmp_path / "board.txt"
    board.write_text(site.ask("freecell/new", deal="1")["board"])
    assert "no cards found" in site.ask("freecell/new", board=str(board))["error"]
    mark, module = tmp_path / "loaded", tmp_path / "bot.py"
    module.write_text(f"open({str(mark)!r}, 'w')")
    for level in f"{module}:Bot", f"exec=touch {mark}", f"champion:weights={board}", "cheater":
        assert "error" in site.ask("djardin/new", seats=[{}, {"level": level}])
    assert not mark.exists()


def test_files_have_their_types_whatever_the_system_says(tmp_path):
    types = {"app.css": "text/css", "main.js": "text/javascript", "icon.svg": "image/svg+xml"}
    types |= {"theme.css": "text/css", "messages-fr.json": "application/json", "": "text/html"}
    for suffix in ".css", ".js", ".svg", ".html":  # As Windows' registry may.
        mimetypes.add_type("text/plain", suffix)
    site = Site(tmp_path / "games")
    try:
        for name, media_type in types.items():
            assert site.http.get(name).headers["Content-Type"].startswith(media_type)
        assert site.http.get("api/djardin/new").status_code in (404, 405)
    finally:
        site.stop()


def test_long_searches_are_limited_block_no_move_and_end_with_their_request(site, monkeypatch):
    stopped = queue.Queue()

    def endless(board, method, budget, stop):
        stopped.put(stop.wait(PATIENCE) and budget)
        raise Stopped

    monkeypatch.setattr(solver, "solve", endless)
    body = {"id": site.ask("freecell/new", deal="617")["id"]}
    with ExitStack() as requests:
        streams = [
            requests.enter_context(site.http.stream("POST", "api/freecell/status", json=body))
            for _ in range(MAX_SEARCHES)
        ]
        lines = [stream.iter_lines() for stream in streams]
        assert all("waiting" in json.loads(next(each)) for each in lines)
        assert list(site.ask("freecell/status", **body)) == ["waiting"]
        assert site.ask("freecell/move", **body, move=TO_CELL)["played"] == 1
        assert stopped.empty()
    for _ in range(MAX_SEARCHES):
        budget = stopped.get(timeout=PATIENCE)
        assert budget.max_seconds <= 60 and budget.max_memory <= 2**29


def test_compiling_is_told_from_thinking(site, monkeypatch):
    def endless(board, method, budget, stop):
        stop.wait(PATIENCE)
        raise Stopped

    monkeypatch.setattr(solver, "solve", endless)
    monkeypatch.setattr("pioche.web.server.is_compiling", chain([True], repeat(False)).__next__)
    body = {"id": site.ask("freecell/new")["id"]}
    with site.http.stream("POST", "api/freecell/status", json=body) as stream:
        states = (json.loads(line)["waiting"] for line in stream.iter_lines())
        assert (next(states), next(states)) == ("compiling", "thinking")


def test_the_benchmark_runs():
    report = CliRunner().invoke(benchmark.main, ["--deals", "1"], catch_exceptions=False).stdout
    assert re.match(r"\d+ positions: \d+ solved", report) and "within 100 ms" in report
