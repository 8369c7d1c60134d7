"""`survey`, `sweep` and `fewest-cells`, as commands and from Python."""

import csv
import json
import logging
import sys
import threading
import time
import weakref
from typing import ClassVar

import numpy as np
import pytest
from click.testing import CliRunner

from pioche import PiocheError, freecell
from pioche.benchmarks.surveys import deciding
from pioche.cli.main import main
from pioche.freecell import Rules
from pioche.solvers.freecell.result import MEMORY_LIMIT, SOLVED, UNDECIDED
from pioche.solvers.freecell.solver import OUTCOME


def invoke(*words, **options):
    return CliRunner().invoke(main, ["freecell", *map(str, words)], **options)


def document(*words, **options):
    result = invoke(*words, "--json", **options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_a_survey_reports_the_impossible_deal(tmp_path):
    found = document("survey", "11900-11999,617", "--csv", tmp_path / "rows.csv")
    counts = [found[key] for key in ("deals", "solved", "impossible", "undecided")]
    assert counts == [101, 100, 1, 0] and found["impossible_deals"] == [11982]
    assert found["interval"] == pytest.approx([0.9460, 0.99825], abs=1e-4)
    assert found["rate"] == 100 / 101 and found["hardest"][0]["deal"] == 11982
    rows = rows_of(tmp_path / "rows.csv")
    assert [int(row["deal"]) for row in rows] == [617, *range(11900, 12000)]
    assert [row["deal"] for row in rows if row["verdict"] != "solved"] == ["11982"]
    assert sum(int(row["states"]) for row in rows) / 101 == found["states"]["mean"]


def test_the_report_in_words():
    words = " ".join(invoke("survey", "11981-11990", "--confidence", "99.9%").stdout.split())
    assert "Solved 9 Impossible 1 (deal 11982) Undecided 0" in words
    assert "Rate 90.0% (99.9% interval 39.2% to 99.3%)" in words


@pytest.mark.parametrize(
    "flags",
    [["--cells", 3], ["--game", "seahaven"], ["--numbering", "pysol"], ["--method", "dfs"]],
    ids=lambda flags: flags[0],
)
def test_rows_are_those_of_solve(tmp_path, flags):
    flags = ["--method", "fast", "--max-states", 20_000, *flags]
    document("survey", "40001-40008", "--csv", tmp_path / "rows.csv", *flags)
    for row in rows_of(tmp_path / "rows.csv"):
        solved = json.loads(invoke("solve", row["deal"], "--json", *flags).stdout)
        assert (row["verdict"], int(row["states"])) == (solved["verdict"], solved["states"])
        assert int(row["moves"] or 0) == len(solved["moves"])


def test_any_jobs_give_the_same_output(tmp_path):
    flags = "--sample", 300, "--seed", 5, "--cells", 2, "--max-states", 2000
    outputs = [
        document("survey", *flags, "--jobs", jobs, "--csv", tmp_path / str(jobs)) for jobs in (1, 3)
    ]
    assert outputs[0] == outputs[1] and outputs[0]["undecided"] > 0
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_deals_from_standard_input_and_from_a_surveys_own_csv(tmp_path):
    first = document("survey", "-", "--csv", tmp_path / "rows.csv", input="5\n1-3\n")
    assert first["deals"] == 4 and document("survey", tmp_path / "rows.csv") == first


def test_undecided_deals_are_not_counted_as_lost():
    found = freecell.survey(range(1, 21), max_states=1)
    assert (found.impossible, found.undecided, found.interval) == (0, 20, (0, 1))
    assert (
        "A larger --max-states may decide 20." in invoke("survey", "1-20", "--max-states", 1).stdout
    )


class GreedySolver:
    """Every seventh deal needs 128M. It counts the memory of all the solvers that exist."""

    alive: ClassVar = weakref.WeakSet()
    lock = threading.Lock()
    peak = 0

    def __init__(self, rules, method, budget, check):
        self.memory = budget.max_memory
        with self.lock:
            self.alive.add(self)
            GreedySolver.peak = max(self.peak, sum(solver.memory for solver in self.alive))

    def decide_openings(self, deals, stop, solutions):
        time.sleep(0.001 * len(deals))
        cramped = (deals % 7 == 0) & (self.memory < 128 * 2**20)
        rows = np.zeros(len(deals), OUTCOME)
        rows["verdict"] = np.where(cramped, UNDECIDED, SOLVED)
        rows["limit"], rows["states"] = cramped * MEMORY_LIMIT, deals
        return rows


@pytest.mark.parametrize("jobs", [1, 3, 9])
@pytest.mark.parametrize(("megabytes", "undecided"), [(128, 0), (127, 20)])
def test_threads_share_the_memory_and_a_cramped_deal_gets_all_of_it(
    monkeypatch, jobs, megabytes, undecided
):
    monkeypatch.setattr(deciding, "Solver", GreedySolver)
    monkeypatch.setattr(deciding, "numbered_openings", lambda rules, deals, numbering: deals)
    monkeypatch.setattr(GreedySolver, "peak", 0)
    monkeypatch.setattr(GreedySolver, "alive", weakref.WeakSet())
    found = freecell.survey("1-140", jobs=jobs, max_memory=megabytes * 2**20)
    assert (found.solved, found.limits["memory"]) == (140 - undecided, undecided)
    assert GreedySolver.peak <= megabytes * 2**20


@pytest.fixture
def searched(monkeypatch):
    """The deals that reach a solver."""
    deals, deal_out = [], deciding.numbered_openings

    def watched(rules, numbers, numbering):
        deals.extend(numbers.tolist())
        return deal_out(rules, numbers, numbering)

    monkeypatch.setattr(deciding, "numbered_openings", watched)
    return deals


def test_only_a_larger_budget_retries_and_only_the_undecided(tmp_path, searched):
    def survey(max_states, store=tmp_path / "store", **options):
        searched.clear()
        return freecell.survey(
            "1-80", Rules(cells=2), max_states=max_states, store=store, **options
        )

    first = survey(200)
    assert survey(200, max_memory=2**32) == survey(100) == first and not searched
    second = survey(5000)
    assert tuple(sorted(searched)) == first.undecided_deals
    assert second.undecided < first.undecided and second == survey(5000, store=None)


@pytest.mark.parametrize(
    "other",
    [["--cells", 3], ["--game", "bakers"], ["--columns", 9], ["--series", "single"],
     ["--numbering", "pysol"], ["--method", "dfs"]],
)  # fmt: skip
def test_a_store_made_under_other_rules_is_refused(tmp_path, other):
    document("survey", "1-3", "--store", tmp_path / "store")
    refused = invoke("survey", "1-3", "--store", tmp_path / "store", *other)
    assert refused.exit_code == 2 and f"({other[0][2:]} " in refused.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("survey 0", "from 1 to 8589934591"),
        ("survey 8589934592", "from 1 to 8589934591"),
        ("survey abc", "'abc'"),
        ("survey 9-3", "backwards"),
        ("survey .", "folder"),
        ("survey", "Name the deals"),
        ("survey 1 --cells 9", "--cells"),
        ("survey 1 --jobs -3", "--jobs"),
        ("survey 1 --confidence 100", "--confidence"),
        ("survey 1 --max-memory 1M", "memory must be at least"),
        ("survey 1 --csv no/such.csv", "no folder"),
        ("survey 1 --csv .", "folder"),
        ("survey 1 --store -", "name of a file"),
        ("survey 1 --store no/such", "no folder"),
        ("survey 1 --csv same --store same", "named twice"),
        ("survey deals.txt --csv deals.txt", "named twice"),
        ("survey 1 --csv rows.csv --store deals.txt", "not a Pioche store"),
        ("sweep 1 --cells 4-9", "--cells"),
        ("sweep 1 --game klondike", "klondike"),
        ("sweep 1 --game forecell --cells 1", "at least 4 cells"),
        ("sweep 1 --plot rates.doc", ".png, .svg or .pdf"),
        ("sweep 1 --plot no/such.png", "no folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, message, searched, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deals.txt").write_text("1\n")
    refused = invoke(*words.split())
    assert refused.exit_code == 2 and message in refused.stderr and not refused.stdout
    assert not searched
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"deals.txt": "1\n"}


@pytest.mark.parametrize("option", [{"method": "x"}, {"numbering": "x"}, {"confidence": 95}])
def test_python_callers_get_the_same_refusals(option):
    with pytest.raises(PiocheError, match=next(iter(option))):
        freecell.survey("1-3", **option)


@pytest.mark.parametrize(
    ("module", "words", "extra"),
    [
        ("matplotlib.figure", "sweep 1 --plot rates.png", "plot"),
        ("distributed", "survey 1 --scheduler tcp://127.0.0.1:1", "cluster"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(monkeypatch, tmp_path, module, words, extra):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    refused = invoke(*words.split())
    assert refused.exit_code == 2 and f'pip install ".[{extra}]"' in refused.stderr


def test_a_sweep_is_its_surveys_as_a_table_and_a_plot(tmp_path, searched):
    deals = "1-30", "--max-states", 2000
    words = (
        "sweep",
        *deals,
        "--game",
        "freecell,bakers",
        "--cells",
        "0,4",
        "--store",
        tmp_path / "s",
    )
    swept = document(*words, "--csv", tmp_path / "table.csv", "--plot", tmp_path / "rates.png")
    assert swept["surveys"] == [
        document("survey", *deals, "--game", game, "--cells", cells)
        for game in ("freecell", "bakers")
        for cells in (0, 4)
    ]
    solved = [str(found["solved"]) for found in swept["surveys"]]
    assert [row["solved"] for row in rows_of(tmp_path / "table.csv")] == solved
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")
    searched.clear()
    table = [line.split() for line in invoke(*words).stdout.splitlines()[1:]]
    assert [row[3] for row in table] == solved
    assert table[1][-1] == f"{swept['surveys'][1]['mean_moves']:.2f}"
    assert not searched


@pytest.mark.parametrize(
    ("choices", "across", "lines"),
    [
        ({"cells": [4, 3], "columns": [8, 9]}, "cells", 2),
        ({"columns": range(8, 11)}, "columns", 1),
        ({"games": ["freecell", "eight-off", "seahaven"]}, "game", 1),
    ],
)
def test_the_plot_runs_across_whatever_varies(choices, across, lines):
    surveys = freecell.sweep("1-10", max_states=300, **choices)
    (axes,) = freecell.plot_sweep(surveys).axes
    assert (axes.get_xlabel(), len(axes.containers)) == (across, lines)
    drawn = [rate for line in axes.containers for rate in line[0].get_ydata()]
    assert sorted(drawn) == sorted(100 * found.rate for found in surveys)


def test_a_sweep_leaves_out_rules_that_cannot_be_dealt(caplog):
    caplog.set_level(logging.INFO)
    surveys = freecell.sweep(1, games="seahaven", cells=range(4), max_states=10)
    assert [found.rules.cells for found in surveys] == [2, 3] and "at least 2 cells" in caplog.text


# 25904 is among the published deals that need no cell, and 11982 among those that need five.
@pytest.mark.parametrize(("deal", "cells"), [(25904, 0), (11982, 5)])
def test_fewest_cells(deal, cells):
    found = document("fewest-cells", deal)
    assert (found["cells"], found["lower_bound"], found["proved"]) == (cells, cells, True)
    assert invoke("fewest-cells", deal, "--cells", 1).stdout.endswith(f"win: {cells}.\n")


def test_fewest_cells_claims_no_proof_that_it_lacks():
    result = invoke("fewest-cells", 11982, "--max-states", 2000, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 3 and not found["proved"]
    assert found["lower_bound"] < 5 <= found["cells"]


def test_fewest_cells_counts_the_cells_in_use():
    found = freecell.fewest_cells(freecell.deal(25904).play("1d"))
    assert min(found.results) >= 1 and found.proved
    winning = found.results[found.cells]
    assert winning.board.play(*winning.moves).is_won and len(winning.board.cells) == found.cells
