"""Whatever breaks a survey, the next run on its store gives the result of an unbroken one."""

import json
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from pioche import PiocheError, freecell
from pioche.benchmarks import cluster
from pioche.benchmarks.store import Part

SAMPLE = Path(__file__).parents[1] / "samples" / "survey-store-1.sqlite"
ENDLESS = "1-8000000000"
# The command itself, but committing all the time, so that a fault may well strike in a commit.
PROGRAM = """
import resource, signal, sys
from pioche.benchmarks import store
from pioche.cli.main import main
store.SECONDS_BETWEEN_COMMITS = 0
signal.signal(signal.SIGINT, signal.default_int_handler)
if largest_file := int(sys.argv.pop(1)):
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
main()
"""


@pytest.fixture(scope="module", autouse=True)
def compiled():
    freecell.survey("1-3,11982")


@contextmanager
def running(*command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *map(str, command)], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def surveying(*words, largest_file=0):
    return running("-c", PROGRAM, largest_file, "freecell", "survey", *words)


def query(store, sql):
    with closing(sqlite3.connect(store, timeout=60)) as database:
        return database.execute(sql).fetchone()[0]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored(store):
    with suppress(sqlite3.OperationalError):  # Its tables are not made yet.
        return query(store, "SELECT count(*) FROM results")
    return 0


def assert_resumes(store):
    assert query(store, "PRAGMA integrity_check") == "ok" and stored(store) > 0
    deals = range(1, query(store, "SELECT max(number) FROM results") + 500)
    resumed, unbroken = store.with_name("resumed.csv"), store.with_name("unbroken.csv")
    assert freecell.survey(deals, store=store, csv=resumed) == freecell.survey(deals, csv=unbroken)
    assert resumed.read_bytes() == unbroken.read_bytes()


def test_kill_9(tmp_path):
    with surveying(ENDLESS, "--store", tmp_path / "store") as process:
        wait_until(lambda: stored(tmp_path / "store") > 1000)
        process.kill()
    assert_resumes(tmp_path / "store")


def test_ctrl_c(tmp_path):
    with surveying(ENDLESS, "--store", tmp_path / "store", "--csv", tmp_path / "rows") as process:
        wait_until(lambda: stored(tmp_path / "store") > 1000)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (130, "") and "Traceback" not in errors
    assert_resumes(tmp_path / "store")
    assert (
        (tmp_path / "unbroken.csv").read_text().startswith((tmp_path / "rows.partial").read_text())
    )


@pytest.mark.parametrize("with_csv", [False, True])
def test_a_full_disk(tmp_path, with_csv):
    flags = ["--store", tmp_path / "store", *["--csv", tmp_path / "rows"] * with_csv]
    with surveying(ENDLESS, *flags, largest_file=150_000) as process:
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 2 and "Error: Cannot " in errors
    assert not list(tmp_path.glob(".*partial")) and not (tmp_path / "rows").exists()
    assert_resumes(tmp_path / "store")


def test_two_runs_on_one_new_store(tmp_path):
    words = "1-8000", "--store", tmp_path / "store", "--jobs", 1, "--json"
    with surveying(*words) as one, surveying(*words) as other:
        outputs = [process.communicate(timeout=120)[0] for process in (one, other)]
    assert outputs[0] == outputs[1] and json.loads(outputs[0])["solved"] == 8000
    assert stored(tmp_path / "store") == 8000
    assert_resumes(tmp_path / "store")


def test_a_run_with_a_smaller_budget_does_not_undo_a_verdict(tmp_path, monkeypatch):
    freecell.survey("1-20", store=tmp_path / "store")
    # As for a second run that looked the deals up just before the first one stored them.
    load = Part.load
    monkeypatch.setattr(Part, "load", lambda part, numbers: load(part, numbers[:0]))
    assert freecell.survey("1-20", store=tmp_path / "store", max_states=1).undecided == 20
    monkeypatch.undo()
    assert freecell.survey("1-20", store=tmp_path / "store", max_states=1).solved == 20


def test_a_store_of_format_1_is_read(tmp_path):
    store = shutil.copy(SAMPLE, tmp_path)
    found = freecell.survey("11980-11984", store=store, max_states=1)
    assert (found.solved, found.impossible_deals, found.undecided_deals) == (3, (11982,), (11984,))
    assert freecell.survey("11980-11984", store=store).solved == 4


def change(path, sql):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(sql)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("deal,verdict\n"), "not a Pioche store"),
        (lambda path: change(path, "PRAGMA application_id = 0"), "not a Pioche store"),
        (lambda path: change(path, "PRAGMA user_version = 3"), "newer format 3"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed"),
        (lambda path: change(path, "UPDATE results SET states = 'many'"), "damaged"),
        (lambda path: change(path, "UPDATE results SET verdict = 9"), "damaged"),
        (lambda path: change(path, "UPDATE results SET states = -1"), "damaged"),
    ],
)
def test_a_file_that_is_not_a_sound_store_is_refused_and_left_as_it_was(tmp_path, spoil, message):
    store = Path(shutil.copy(SAMPLE, tmp_path))
    spoil(store)
    before = store.read_bytes()
    with pytest.raises(PiocheError, match=message):
        freecell.survey("11980-11990", store=store)
    assert store.read_bytes() == before and list(tmp_path.iterdir()) == [store]


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer(listening, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(PiocheError, match="No Dask scheduler answered"):
            freecell.survey("1-3", scheduler=address, store=tmp_path / "store")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port", "http://127.0.0.1:1"])
def test_an_address_that_is_not_one(address):
    with pytest.raises(PiocheError, match="is not a scheduler's address"):
        freecell.survey("1-3", scheduler=address)


@pytest.mark.parametrize("library", ["distributed.client", "tornado.application", "asyncio"])
def test_a_failure_that_a_library_logs_is_one_line(library):
    program = f"""
import logging
from pioche.cli.main import main
@main.command()
def fail():
    import distributed
    for message in "", "It broke.":
        logging.getLogger("{library}").error(message, exc_info=OSError())
main(["fail"])
"""
    with running("-c", program) as process:
        assert process.communicate(timeout=120) == ("", "It broke.\n")


def dask_worker(scheduler):
    loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
    address = scheduler.scheduler_address
    return running("-m", "dask", "worker", address, "--no-nanny", "--nthreads", 2, *loopback)


def test_a_cluster_that_loses_its_worker_and_then_its_scheduler(tmp_path, scheduler):
    store, workers = tmp_path / "store", scheduler.scheduler.workers
    flags = "--store", store, "--scheduler", scheduler.scheduler_address
    with surveying(ENDLESS, *flags) as process:
        with dask_worker(scheduler):
            wait_until(lambda: stored(store) > 100)
        wait_until(lambda: not workers)
        before = stored(store)
        with dask_worker(scheduler):
            # With no gap, so the chunks that died with the first worker were computed again.
            whole = f"SELECT count(*) FROM results WHERE number <= {2 * before + 5000}"
            wait_until(lambda: query(store, whole) == 2 * before + 5000)
            options = {"sample": 50, "max_states": 500, "rules": freecell.Rules(cells=2)}
            there = freecell.survey(scheduler=scheduler.scheduler_address, **options)
            assert there == freecell.survey(**options)
        scheduler.close()
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 2 and "scheduler" in errors and "Traceback" not in errors
    assert_resumes(store)
