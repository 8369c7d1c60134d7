from click.testing import CliRunner

from scripts.hard_deals import main


def test_a_row_a_deal_and_a_summary():
    done = CliRunner().invoke(main, ["1-2", "--cells", "1"])
    rows = [line.split(",") for line in done.stdout.splitlines()]
    assert [row[:3] for row in rows[1:]] == [["1", "1", "impossible"], ["2", "1", "solved"]]
    assert int(rows[1][4]) > 0 < int(rows[2][3])
    assert "1 impossible, 1 solved" in done.stderr
