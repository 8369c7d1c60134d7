"""Surveys for the shortest solutions, stores of each format, and machines with little memory."""

import csv
import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from pioche import PiocheError, freecell
from pioche.benchmarks import cluster
from pioche.benchmarks.surveys import deciding
from pioche.cli.main import main

SAMPLES = Path(__file__).parents[1] / "samples"
SINGLE = freecell.Rules(series="single")
OPTIMAL = {"rules": SINGLE, "method": "optimal"}


def sql(store, statement):
    with closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def searched(monkeypatch):
    """The deals that surveys search, and the memory that they are given."""
    deals, decide = {}, deciding._Solvers._rows

    def noting(solvers, solver, numbers, *others):
        deals.update(dict.fromkeys(numbers.tolist(), solver._budget.max_memory))
        return decide(solvers, solver, numbers, *others)

    monkeypatch.setattr(deciding._Solvers, "_rows", noting)
    return deals


def test_an_optimal_survey_counts_its_proofs_and_its_rows_agree_with_solve(tmp_path):
    words = "freecell survey 1-10 --method optimal --series single --max-states 20000"
    text = CliRunner().invoke(main, [*words.split(), "--csv", str(tmp_path / "rows")]).stdout
    rows = list(csv.DictReader((tmp_path / "rows").read_text().splitlines()))
    for row in rows:
        board = freecell.deal(int(row["deal"]), SINGLE)
        result = freecell.solve(board, method="optimal", max_states=20_000)
        assert json.loads(row["optimal"]) is result.optimal
        assert int(row["lower_bound"]) == result.lower_bound
    proved = sum(row["optimal"] == "true" for row in rows)
    assert 0 < proved < 10 and f"{proved} proved shortest, {10 - proved} unproved" in text


def test_a_sweep_counts_proofs_and_other_methods_claim_none(tmp_path):
    (found,) = freecell.sweep("1-2", method="optimal", max_states=2000, csv=tmp_path / "rows")
    (row,) = csv.DictReader((tmp_path / "rows").read_text().splitlines())
    assert (int(row["proved"]), int(row["unproved"])) == (found.proved, found.unproved)
    assert found.proved + found.unproved == 2 and freecell.survey("1").proved is None


def test_a_larger_budget_tries_unproved_solutions_again_and_never_loses_one(tmp_path, searched):
    options = {"store": tmp_path / "store", **OPTIMAL}
    small = freecell.survey("1-4", max_states=2000, **options)
    searched.clear()
    assert freecell.survey("1-4", max_states=2000, **options) == small and not searched
    hurried = freecell.survey("1-4", max_states=3000, max_seconds=1e-9, **options)
    assert hurried.solved == 4 and hurried.mean_moves <= small.mean_moves
    large = freecell.survey("1-4", max_states=60_000, **options)
    assert large.proved > small.proved and large.mean_moves < small.mean_moves
    assert freecell.survey("1-4", max_states=1, **options) == large


def test_a_larger_budget_shortens_as_a_fresh_run_would_and_a_smaller_one_reuses(tmp_path, searched):
    def survey(**limits):
        searched.clear()
        return freecell.survey("1-4", method="short", store=tmp_path / "store", **limits)

    first = survey(max_states=300)
    for limits in {"max_states": 5000}, {}:
        resumed = survey(**limits)
        assert resumed == freecell.survey("1-4", method="short", **limits)
    assert resumed.mean_moves < first.mean_moves
    assert survey() == survey(max_states=300) == resumed and not searched
    words = f"freecell survey 1-4 --method short --store {tmp_path / 'store'}"
    assert f"Moves       mean {resumed.mean_moves:.2f}\n" in CliRunner().invoke(main, words).stdout


def test_rows_that_an_older_release_got_wrong_are_searched_again(tmp_path, searched):
    options = {"rules": SINGLE, "numbering": "pysol", "store": tmp_path / "store"}
    right = freecell.survey("4,32000", **options)
    sql(options["store"], "UPDATE results SET search_version = 2, moves = moves + 1")
    sql(options["store"], "UPDATE results SET verdict = 2 WHERE number = 32000")
    assert freecell.survey("4,32000", **options) == right
    searched.clear()
    assert freecell.survey("4,32000", **options) == right and not searched


def test_a_store_of_format_1_knows_which_solutions_were_proved(tmp_path):
    store = Path(shutil.copy(SAMPLES / "optimal-store-1.sqlite", tmp_path))
    found = freecell.survey("1-10", max_states=20_000, store=store, **OPTIMAL)
    assert (found.proved, found.unproved) == (2, 8)
    assert store.read_bytes() == (SAMPLES / store.name).read_bytes()


def test_what_an_older_search_left_undecided_is_tried_once_more(tmp_path, searched):
    store = shutil.copy(SAMPLES / "survey-store-1.sqlite", tmp_path)
    before = sql(store, "SELECT number, verdict, moves, states FROM results WHERE verdict")
    first = freecell.survey("11980-11984", store=store, max_states=1)
    assert list(searched) == [11984] and sql(store, "PRAGMA user_version") == [(2,)]
    searched.clear()
    assert freecell.survey("11980-11984", store=store, max_states=1) == first and not searched
    assert sql(store, "SELECT number, verdict, moves, states FROM results WHERE verdict") == before


def test_a_store_of_format_2_is_read(tmp_path, searched):
    store = shutil.copy(SAMPLES / "survey-store-2.sqlite", tmp_path)
    found = freecell.survey("1-10", max_states=1, store=store, **OPTIMAL)
    assert (found.proved, found.unproved) == (2, 8) and not searched


@pytest.mark.parametrize("table", ["settings", "parts", "results"])
def test_a_column_of_the_users_own_is_left_alone(tmp_path, table):
    store = shutil.copy(SAMPLES / "survey-store-1.sqlite", tmp_path)
    sql(store, f"ALTER TABLE {table} ADD COLUMN note DEFAULT 'mine'")
    assert freecell.survey("11980-11986", store=store).solved == 6
    assert sql(store, f"SELECT DISTINCT note FROM {table}") == [("mine",)]


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the address space.")
def test_a_limit_on_memory_beyond_the_machines_changes_nothing():
    expected = freecell.solve(freecell.deal(617), method="optimal", max_states=50_000)
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))\n"
        "from pioche.cli.main import main; main()"
    )
    words = "freecell solve 617 --method optimal --max-states 50k --max-memory 64000G --json"
    done = subprocess.run([sys.executable, "-c", program, *words.split()], capture_output=True)
    found = json.loads(done.stdout)
    assert (len(found["moves"]), found["limit"]) == (len(expected.moves), expected.limit)
    assert found["lower_bound"] == expected.lower_bound


def test_threads_that_cannot_start_are_an_error_and_none_is_left(monkeypatch):
    before, start = threading.active_count(), threading.Thread.start

    def start_three(thread):
        if threading.active_count() >= before + 3:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_three)
    result = CliRunner().invoke(main, "freecell survey 1-2000 --jobs 1024")
    assert result.exit_code == 2 and "lower --jobs" in result.stderr
    assert threading.active_count() <= before


def test_a_search_fits_its_workers_memory(searched):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    options |= {"n_workers": 1, "threads_per_worker": 1, "processes": False}
    options |= {"memory_limit": "3GiB", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(**options) as local:
        found = freecell.survey("1-3", scheduler=local.scheduler_address, max_memory=64 << 30)
    assert found.solved == 3 and 1 << 30 < searched[1] < 0.8 * (3 << 30)


def test_a_worker_of_another_version_is_refused(scheduler, monkeypatch):
    scheduler.scale(1)
    monkeypatch.setattr(cluster, "BUILD", "0.9")
    with pytest.raises(PiocheError, match=r"has Pioche \d.*, and this is 0\.9\. Install"):
        freecell.survey("1-3", scheduler=scheduler.scheduler_address)


def test_work_that_kills_its_workers_gets_advice():
    from distributed import KilledWorker

    advice = str(cluster._failure(KilledWorker("task", None, 3)))
    assert "memory" in advice and "KilledWorker" not in advice
