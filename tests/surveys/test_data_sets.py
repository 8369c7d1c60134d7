"""Surveys that write boards and solutions, and that read the user's own positions."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas
import pytest
from click.testing import CliRunner

from pioche import documents, freecell
from pioche.benchmarks.surveys import deciding
from pioche.cli.main import main
from pioche.engine.freecell.rules import GAMES
from pioche.freecell import Batch, PiocheError, Rules, deal

SAMPLE = Path(__file__).parents[1] / "samples" / "survey-lines-1.jsonl"
SHARED_KEYS = (
    "deal",
    "board",
    "verdict",
    "moves",
    "optimal",
    "lower_bound",
    "states",
    "limit",
    "rules",
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["freecell", *map(str, arguments)], input=stdin)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def assert_as_solve(line, board, number, method="fast", **limits):
    solved = documents.solve(freecell.solve(board, method=method, **limits), number)
    assert {key: line[key] for key in SHARED_KEYS} == {key: solved[key] for key in SHARED_KEYS}


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("rules", "method"),
    [
        (Rules(), "fast"),
        (Rules(cells=1, ranks=9), "dfs"),
        (Rules(series="single"), "fast"),
        (Rules(series="columns", ranks=12), "short"),
        (Rules("eight-off", series="single"), "fast"),
        (Rules("relaxed-seahaven", cells=3), "fast"),
        (Rules("forecell", ranks=6, series="single"), "optimal"),
        (Rules(ranks=1), "fast"),
    ],
    ids=str,
)
def test_each_line_is_what_solve_gives_and_the_file_feeds_boards(rules, method):
    options = {"method": method, "max_states": 3000}
    first = freecell.survey("40001-40012", rules, numbering="pysol", jsonl="first", **options)
    for number, line in enumerate(lines_of("first"), start=40001):
        assert_as_solve(line, deal(number, rules, numbering="pysol"), number, **options)
    again = freecell.survey(boards="first", jsonl="again", **options)
    assert first.solved == again.solved > 0
    numbered = [line | {"number": n} for n, line in enumerate(lines_of("first"), start=1)]
    assert [line | {"numbering": "pysol"} for line in lines_of("again")] == numbered


@pytest.mark.kernels
def test_positions_in_mid_game_keep_their_cells_and_columns():
    boards = [deal(617).play("1c")]
    for move in freecell.solve(deal(2), method="fast").moves:
        boards.append((boards[-1] if len(boards) > 1 else deal(2)).play(move))
    boards = boards[::7] + boards[-1:]
    freecell.survey(iter(boards), jsonl="lines")
    for line, board in zip(lines_of("lines"), boards, strict=True):
        assert_as_solve(line, board, None)
    freecell.survey(boards="lines", jsonl="again")
    assert lines_of("again") == lines_of("lines")


def test_many_lines_are_the_same_for_any_threads_or_cluster(scheduler):
    from distributed import Worker

    freecell.survey("1-1500", jsonl="one", jobs=1)
    freecell.survey("1-1500", jsonl="three", jobs=3)
    assert Path("one").read_bytes() == Path("three").read_bytes()
    for line in lines_of("one")[::100]:
        assert freecell.verify(deal(line["deal"]), json.dumps(line)).wins
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "nthreads": 1}
    worker = scheduler.sync(Worker, scheduler.scheduler_address, **options)
    freecell.survey(boards="one", sample=40, jsonl="far", scheduler=scheduler.scheduler_address)
    scheduler.sync(worker.close)
    freecell.survey(boards="one", sample=40, jsonl="near")
    assert lines_of("far") == lines_of("near")


def test_a_store_keeps_solutions_and_finds_those_that_it_lacks(monkeypatch):
    rules = Rules(cells=2)
    freecell.survey("1-20", rules, store="store")
    freecell.survey("1-30", rules, jsonl="plain")
    freecell.survey("1-30", rules, store="store", jsonl="filled")
    monkeypatch.setattr(deciding._Solvers, "decide", None)
    freecell.survey("1-30", rules, store="store", jsonl="stored")
    assert lines_of("plain") == lines_of("filled") == lines_of("stored")
    assert freecell.survey("1-30", rules, store="store").solved > 20
    for damage in "substr(solution, 1, 4)", "x'ffff'", "x'00'", "'text'":
        with closing(sqlite3.connect("store")) as database, database:
            database.execute(f"UPDATE results SET solution = {damage} WHERE verdict = 1")
        with pytest.raises(PiocheError, match="damaged"):
            freecell.survey("1-30", rules, store="store", jsonl="stored")


def test_a_store_serves_only_its_own_boards_and_ranks():
    found = freecell.survey([deal(1), deal(11982)], store="store")
    assert freecell.survey(Batch.deal([1, 11982]), store="store") == found
    assert found.impossible_deals == (2,)
    for other in [deal(11982), deal(1)], "1-2":
        with pytest.raises(PiocheError, match="other rules or settings"):
            freecell.survey(other, store="store")
    freecell.survey("1-2", Rules(ranks=5), store="short")
    with pytest.raises(PiocheError, match="ranks 5"):
        freecell.survey("1-2", store="short")


def test_a_folder_of_boards_is_surveyed_by_name():
    Path("boards").mkdir()
    for name, number in ("b10.txt", 11982), ("b9.txt", 1), ("=1+1", 2), (".hidden", 3):
        Path("boards", name).write_text(str(deal(number)).lower())
    result = run("survey", "--boards", "boards", "--csv", "-")
    rows = [(row["file"], row["verdict"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert rows == [("./=1+1", "solved"), ("b9.txt", "solved"), ("b10.txt", "impossible")]
    assert "Impossible  1 (board b10.txt)" in result.stderr
    assert "named twice" in run("survey", "--boards", "boards", "--csv", "boards/b9.txt").stderr
    Path("boards/notes.txt").write_text("AS AS")
    assert "notes.txt" in run("survey", "--boards", "boards").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_as_people_write_them(encoding):
    columns = [list(map(str, column)) for column in deal(3).columns]
    lines = {"Board": str(deal(1)).lower()}, {"board": columns, "deal": 3.0, "note": "é"}
    text = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    result = run("survey", "--boards", "-", "--jsonl", "-", stdin=text.encode(encoding))
    found = [(line["deal"], line["board"]) for line in map(json.loads, result.stdout.splitlines())]
    assert found == [(None, str(deal(1))), (3, str(deal(3)))]


@pytest.mark.parametrize("form", ["array", "indented array", "comments"])
def test_boards_in_one_array_or_among_comments(form):
    def surveyed(*boards):
        items = [{"board": board, "deal": str(n)} for n, board in enumerate(boards, start=7)]
        text = {
            "array": json.dumps(items),
            "indented array": json.dumps(items, indent=1),
            "comments": "\n".join(["```json", "# Mine", *map(json.dumps, items), "```"]),
        }[form]
        return run("survey", "--boards", "-", "--csv", "-", stdin=text)

    rows = surveyed(str(deal(7)), str(deal(8))).stdout.splitlines()
    assert [row.split(",")[:2] for row in rows[1:]] == [["7", "solved"], ["8", "solved"]]
    assert ("line 4" if form == "comments" else "item 2") in surveyed(str(deal(7)), "AS").stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("JD KD 2S", "not one whole JSON value"),
        ('{"board": "JD', "not one whole JSON value"),
        ("[1]", 'object with a "board"'),
        ('{"deal": 4}', 'object with a "board"'),
        ('{"board": 7}', "no cards"),
        (json.dumps({"board": str(deal(1)).replace("9H", "9D")}), "9D appears twice"),
        (json.dumps({"board": str(deal(1)), "format": 3}), "newer format 3"),
    ],
)
def test_a_bad_line_is_named_by_its_number(line, words):
    Path("lines").write_text(f"{json.dumps({'board': str(deal(1))})}\n\n{line}\n")
    result = run("survey", "--boards", "lines", "--csv", "rows")
    assert result.exit_code == 2 and not Path("rows").exists()
    assert "lines, line 3" in result.stderr and words in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("survey 1-5 --boards lines", "not both"),
        ("survey --boards empty", "holds no boards"),
        ("survey --boards lines --jsonl lines", "named twice"),
        ("survey 1 --csv - --jsonl -", "Only one"),
        ("survey 1 --csv - --json", "cannot both"),
        ("fewest-cells 1 --csv rows", "for a range"),
        ("fewest-cells 1-2000000", "up to 1,000,000"),
    ],
)
def test_what_cannot_work_is_refused(arguments, words):
    Path("lines").write_bytes(SAMPLE.read_bytes())
    Path("empty").touch()
    result = run(*arguments.split())
    assert result.exit_code == 2 and words in result.stderr


@pytest.mark.parametrize("name", ["survey-lines-1.jsonl", "survey-lines-2.jsonl"])
def test_the_samples_of_the_formats_are_read(name):
    found = freecell.survey(boards=SAMPLE.with_name(name), rows=True)
    assert found.rows["verdict"] == [line["verdict"] for line in lines_of(SAMPLE.with_name(name))]


def surveyed(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def as_format_1(path):
    lines = [{k: v for k, v in line.items() if k != "rules"} for line in lines_of(path)]
    Path(path).write_text("".join(json.dumps(line | {"format": 1}) + "\n" for line in lines))


def test_a_files_rules_apply_unless_an_option_names_others():
    run("survey", "1-200", "--game", "bakers", "--jsonl", "lines", "--csv", "rows")
    for source in ["--boards", "lines"], ["rows"]:
        found = surveyed("survey", *source)
        assert (found["solved"], found["impossible"]) == (150, 50)
        assert surveyed("survey", *source, "--game", "freecell")["solved"] == 200
        fewer = surveyed("survey", *source, "--cells", 1)["rules"]
        assert (fewer["game"], fewer["cells"]) == ("bakers", 1)
    assert surveyed("sweep", "rows")["surveys"] == [surveyed("survey", "rows")]
    assert freecell.survey(boards="lines").solved == freecell.survey("rows").solved == 150
    assert freecell.survey(boards="lines", rules=Rules()).solved == 200


def test_a_table_keeps_its_numbering_and_holds_one_set_of_rules():
    first = freecell.survey("40001-40005", Rules(cells=2), numbering="pysol", csv="rows")
    assert freecell.survey("rows") == first
    pandas.read_csv("rows").iloc[:, ::-1].rename(columns=str.title).to_csv("edited", sep=";")
    Path("edited").write_text("My deals\n" + Path("edited").read_text())
    assert freecell.survey("edited") == first
    freecell.survey(1, Rules(cells=3), csv="other")
    with pytest.raises(PiocheError, match="`rules` holds both"):
        freecell.survey(["rows", "other"])


def test_a_folder_of_documents_keeps_its_rules():
    Path("boards").mkdir()
    Path("boards/10.json").write_text(run("deal", 10, "--game", "bakers", "--json").stdout)
    assert surveyed("survey", "--boards", "boards")["impossible"] == 1


@pytest.mark.parametrize(
    "rules",
    [*map(Rules, GAMES), Rules(cells=2), Rules(cells=5, columns=6), Rules(ranks=8, cells=1)],
    ids=str,
)
def test_the_rules_of_a_file_of_format_1_follow_from_its_solutions(rules):
    # Only a move of a long series shows a relaxed game, and the playouts of `fast` make none.
    first = freecell.survey("1-30", rules, jsonl="lines", method="dfs" if rules.relaxed else "fast")
    as_format_1("lines")
    again = freecell.survey(boards="lines")
    assert (again.rules, again.impossible_deals) == (rules, first.impossible_deals)


def test_a_file_of_format_1_whose_rules_do_not_show_is_refused():
    freecell.survey("1-5", Rules(cells=0), jsonl="lines")
    as_format_1("lines")
    assert "does not hold its rules" in run("survey", "--boards", "lines").stderr
    assert surveyed("survey", "--boards", "lines", "--cells", 0)["impossible"] == 5
    freecell.survey(11982, jsonl="lines")
    as_format_1("lines")
    assert freecell.survey(boards="lines").impossible == 1


@pytest.mark.parametrize("rules", [Rules(cells=2), Rules("seahaven", ranks=7)], ids=str)
def test_a_data_set_becomes_observations_masks_and_actions(rules):
    freecell.survey("1-8", rules, jsonl="lines")
    data, row = freecell.read_data_set("lines"), 0
    for number, line in enumerate(lines_of("lines")):
        board = deal(line["deal"], rules)
        for move in line["moves"]:
            before, board = Batch([board]), board.play(move)
            assert (data.observations[row] == before.encode()).all() and data.lines[row] == number
            assert (data.masks[row] == before.legal_mask()).all()
            assert before.step(data.actions[row : row + 1])[0] == board
            row += 1
    assert row == len(data.actions) > 0


def test_the_labels_of_analyse_are_a_data_set_too():
    run("analyse", 1, "--ranks", 4, "--jsonl", "lines")
    assert freecell.read_data_set("lines").lines.tolist() == list(range(len(lines_of("lines"))))
    assert freecell.survey(boards="lines").rules == Rules(ranks=4)
    Path("lines").write_text(json.dumps({"board": str(deal(1)), "moves": [{"cards": ["AS"]}]}))
    with pytest.raises(PiocheError, match="line 1"):
        freecell.read_data_set("lines")


def test_a_lost_deal_has_no_length():
    rows = freecell.survey("11981-11982", rows=True, csv="rows").rows
    for frame in pandas.DataFrame(rows), pandas.read_csv("rows"):
        assert frame.moves.mean() == rows["moves"][0] > 0
    swept = freecell.sweep("11981-11982", cells=[4, 5], rows=True)
    assert swept[0].rows == rows and swept[1].rows["rules"] == ["freecell 5 cells"] * 2


def test_rows_are_the_csv_in_a_form_that_pandas_takes():
    found = freecell.survey("11980-11984", rows=True, csv="rows", max_states=10**6)
    frame = pandas.DataFrame(found.rows)
    assert frame.drop(columns="limit").equals(pandas.read_csv("rows").drop(columns="limit"))
    assert frame.query("verdict == 'impossible'").deal.tolist() == [11982]
    assert "rows" not in documents.survey(found) and freecell.survey(1).rows is None
    with pytest.raises(PiocheError, match="Board 2 has the rules"):
        freecell.survey([deal(1), deal(1, Rules(cells=2))])


def test_a_sweep_takes_ranks_and_writes_to_standard_output():
    result = run("sweep", "1-50", "--ranks", 4, "--cells", "0,4", "--csv", "-")
    solved = [int(row["solved"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert solved == [freecell.survey("1-50", Rules(cells=n, ranks=4)).solved for n in (0, 4)]


@pytest.mark.parametrize("limit", [50, 10**6])
def test_the_fewest_cells_of_a_range_are_those_of_each_deal(limit):
    flags = "--max-states", limit, "--store", "store"
    found = json.loads(run("fewest-cells", "1-4,11982", "--json", *flags).stdout)["deals"]
    for row, number in zip(found, [1, 2, 3, 4, 11982], strict=True):
        alone = freecell.fewest_cells(deal(number), max_states=limit)
        assert list(row.values()) == [number, alone.cells, alone.lower_bound, alone.proved]
    result = run("fewest-cells", "1-4,11982", "--csv", "-", *flags)
    assert result.stdout.startswith("deal,cells,lower_bound,proved\n1,")
    assert ("undecided" if limit == 50 else "5 cells") in result.stderr


def test_check_goes_over_stored_verdicts_once_and_never_loses_one(monkeypatch):
    options = {"deals": "11981-11983", "store": "store"}
    assert freecell.survey(**options).checked is None
    cut = freecell.survey(**options, check=True, max_states=1000)
    assert (cut.solved, cut.impossible, cut.checked) == (2, 1, 2)
    assert "every proof checked" in run("survey", "11981-11983", "--store=store", "--check").stdout
    with monkeypatch.context() as patch:
        patch.setattr(deciding._Solvers, "decide", None)
        assert freecell.survey(**options, check=True).checked == 3
    with closing(sqlite3.connect("store")) as database, database:
        database.execute("UPDATE results SET verdict = 2, checked = 0")
    with pytest.raises(RuntimeError, match="contradicts"):
        freecell.survey(**options, check=True)


def test_a_csv_states_its_rules_without_a_comma(tmp_path):
    rules, path = freecell.Rules("bakers", cells=5, series="single"), tmp_path / "deals.csv"
    freecell.survey("1-3", rules, csv=path)
    assert {line.count(",") for line in path.read_text().splitlines()} == {5}
    assert freecell.survey(path).rules == rules
