from click.testing import CliRunner

from scripts.hard_deals import main


def test_a_row_a_deal_and_a_summary():
    done = CliRunner().invoke(main, ["1-2", "--cells", "1"])
    rows = [line.split(",") for line in done.stdout.splitlines()]
    assert [row[:3] for row in rows[1:]] == [["1", "1", "impossible"], ["2", "1", "solved"]]
    assert int(rows[1][4]) > 0 < int(rows[2][3])
    assert "1 impossible, 1 solved" in done.stderr


def test_a_file_of_verdicts_is_taken_up_where_it_ends(tmp_path):
    def run(*words):
        return CliRunner().invoke(main, [*words, "--verdicts", str(tmp_path / "v.csv")])

    assert run("1-20", "--cells", "0").exit_code == 0
    rest = run("1-250", "--cells", "0", "--jobs", "2").stdout.splitlines()[1:]
    assert [int(row.split(",")[0]) for row in rest] == [*range(21, 251)]
    shown = run("1-250", "--cells", "0", "--show").stdout.splitlines()[1:]
    assert shown[20:] == [",".join(row.split(",")[:3]) for row in rest]
    assert [row for row in shown if "impossible" not in row] == ["164,0,solved"]
    for other in ("2-250", "--cells", "0"), ("1-249", "--cells", "0"), ("1-250", "--cells", "1"):
        assert "not these deals and cells" in run(*other).stderr
