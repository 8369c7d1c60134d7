"""The benchmarks still run and read their peer rightly. No test looks at a time."""

import shutil

import pytest
from click.testing import CliRunner

from scripts import lengths, published
from scripts.speed import freecell as speed

needs_fc_solve = pytest.mark.skipif(not shutil.which("fc-solve"), reason="needs fc-solve")


def invoke(benchmark, words):
    return CliRunner().invoke(benchmark.main, words.split(), catch_exceptions=False)


@needs_fc_solve
def test_both_solvers_play_bakers_game_by_the_same_rules():
    report = invoke(speed, "bakers --size 0.002").stdout
    assert "9 solved, 1 unsolved, 0 undecided" in report
    assert "9 solved, 1 impossible, 0 undecided" in report
    assert "positions a deal" in report


@needs_fc_solve
def test_the_table_of_lengths_has_a_row_for_each_solver():
    rows = [
        line.split() for line in invoke(lengths, "--deals 3 --max-states 999").stdout.splitlines()
    ]
    assert [row[0] for row in rows[2:]] == ["fc-solve"] * 2 + ["pioche"] * 3
    assert all(row[-5] == "1" and 70 <= float(row[-4]) < 200 for row in rows[2:])


def test_published_rates_overlap_ours_and_a_wrong_one_would_not(monkeypatch):
    assert invoke(published, "bakers seahaven --deals 1-100 --max-states 9999").exit_code == 0
    wrong = published.BLAKE_AND_GENT["bakers"]._replace(percent=40)
    monkeypatch.setitem(published.BLAKE_AND_GENT, "bakers", wrong)
    result = invoke(published, "bakers --deals 1-100 --max-states 9999")
    assert result.exit_code == 1 and "| NO |" in result.stdout
