"""The runner and the store, on work that needs no kernel."""

import sqlite3
import threading
import time
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche import PiocheError
from pioche.benchmarks import runner
from pioche.benchmarks.runner import Runner, blocks
from pioche.benchmarks.work import Work

HOSTILE = "'); DROP TABLE results; --"


@dataclass
class Squares(Work):
    pause_at: int = -1
    go_on: threading.Event = field(default_factory=threading.Event)
    fail_at: int = -1
    computed: list = field(default_factory=list)
    finished: int = 0

    row = np.dtype([("square", "i8"), ("halves", "f8", 2), ("note", "O")])

    def start(self, threads):
        return self.compute

    def finish(self, compute):
        self.finished += 1

    def compute(self, numbers, stop):
        if self.pause_at in numbers:
            self.go_on.wait(30)
        if self.fail_at in numbers:
            raise PiocheError("It failed.")
        self.computed += numbers.tolist()
        return squares(numbers.tolist())


def squares(numbers):
    rows = [(n * n, (n / 2, -n / 2), [None, HOSTILE, b"\0"][n % 3]) for n in numbers]
    return np.array(rows, Squares.row)


def run(work, numbers, part="", kind="test", settings=None, **options):
    with Runner(kind, settings or {}, **options) as running:
        chunks = list(running.run(work, blocks(numbers), total=len(numbers), part=part))
    assert [n for chunk, _ in chunks for n in chunk] == list(numbers)
    return np.concatenate([rows for _, rows in chunks])


@settings(max_examples=20)
@given(st.integers(0, 10**9), st.integers(1, 10_000), st.integers(1, 5))
def test_rows_come_in_order_whatever_the_jobs(first, count, jobs):
    numbers, work = range(first, first + count), Squares()
    assert np.array_equal(run(work, numbers, jobs=jobs), squares(numbers))
    assert work.finished == 1


def test_a_store_gives_back_its_rows_and_leaves_only_the_rest_to_compute(tmp_path):
    store = tmp_path / "store"
    run(Squares(), range(100, 9000), store=store)
    work = Squares()
    assert np.array_equal(run(work, range(9100), store=store), squares(range(9100)))
    assert sorted(work.computed) == [*range(100), *range(9000, 9100)]


def test_parts_and_settings_stay_text_and_parts_stay_apart(tmp_path):
    options = {"store": tmp_path / "a?b#c", "settings": {HOSTILE: HOSTILE}}
    run(Squares(), range(5), part=HOSTILE, **options)
    same, other = Squares(), Squares()
    run(same, range(5), part=HOSTILE, **options)
    run(other, range(5), part="other", **options)
    assert (len(same.computed), len(other.computed)) == (0, 5)


def test_the_work_goes_on_while_another_program_reads_the_store(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("pioche.benchmarks.store.SECONDS_BETWEEN_COMMITS", 0)
    monkeypatch.setattr("pioche.benchmarks.store._SECONDS_UNTIL_NOTICE", 0)
    store, work = tmp_path / "store", Squares()
    run(Squares(), range(10), store=store)
    reader = sqlite3.connect(store, check_same_thread=False)
    reader.executescript("BEGIN; SELECT * FROM results")

    def leave_at_the_end():
        while len(work.computed) < 4990 or "waiting" not in caplog.text:
            time.sleep(0.02)
        reader.rollback()

    threading.Thread(target=leave_at_the_end, daemon=True).start()
    run(work, range(5000), store=store)
    assert reader.execute("SELECT count(*) FROM results").fetchone() == (5000,)
    reader.close()


def test_the_progress_bar_goes_to_standard_error_and_only_on_request(capsys):
    run(Squares(), range(50))
    assert capsys.readouterr() == ("", "")
    run(Squares(), range(50), part="a\x1b[2J", progress=True)
    output, errors = capsys.readouterr()
    assert not output and "/50" in errors and "\x1b[2J" not in errors


def test_leaving_the_loop_stops_the_threads():
    before = threading.active_count()
    with Runner("test", {}, jobs=3) as running:
        rows = running.run(Squares(), blocks(range(10**15)), total=10**15)
        assert next(rows)[0][0] == 0
    assert threading.active_count() == before


def test_an_error_reaches_the_caller_and_finished_rows_are_kept(tmp_path):
    with pytest.raises(PiocheError, match="It failed"):
        run(Squares(fail_at=500), range(1000), store=tmp_path / "store", jobs=1)
    again = Squares()
    run(again, range(1000), store=tmp_path / "store")
    assert 500 in again.computed and 100 not in again.computed


def test_a_slow_chunk_bounds_the_rows_held_and_does_not_hold_up_the_store(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_ROWS_AHEAD", 1000)
    monkeypatch.setattr("pioche.benchmarks.store.SECONDS_BETWEEN_COMMITS", 0)
    work, store, held = Squares(pause_at=0), tmp_path / "store", []

    def watch():
        while not held or not held[-1] or held[-1] != len(work.computed):
            time.sleep(0.3)
            if work.computed:
                with sqlite3.connect(store) as database:
                    held.append(database.execute("SELECT count(*) FROM results").fetchone()[0])
        work.go_on.set()

    threading.Thread(target=watch, daemon=True).start()
    run(work, range(60_000), store=store, jobs=2)
    assert 1000 <= held[-1] <= 1000 + 3 * runner.BLOCK


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "match"}, "the store of a test, not of a match"),
        ({"settings": {"cells": 3}}, "cells 4, not 3"),
        ({"settings": {"cells": 4, "seed": 1}}, "seed null, not 1"),
    ],
)
def test_a_store_of_other_settings_is_refused_and_unchanged(tmp_path, options, message):
    store = tmp_path / "store"
    run(Squares(), range(5), store=store, settings={"cells": 4})
    before = store.read_bytes()
    with pytest.raises(PiocheError, match=message):
        run(Squares(), range(9), store=store, **options)
    assert store.read_bytes() == before


@pytest.mark.parametrize("jobs", [0, -3, 1025, 1.5])
def test_jobs_are_checked(jobs):
    with pytest.raises(PiocheError, match="jobs must be from 1 to 1024"):
        Runner("test", {}, jobs=jobs)
