"""What Pioche writes holds its rules, and they apply unless an option names others."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given
from plain_play import any_boards, run

from pioche.engine.freecell.rules import chosen_rules
from pioche.freecell import Board, PiocheError, Rules, deal, read_board

FAST = "--method", "fast"


@given(any_boards())
def test_a_board_and_its_rules_read_back(board):
    assert Board.parse(board.text_with_rules()) == board


@pytest.mark.parametrize(
    "command",
    [("deal",), ("deal", "--json"), ("solve", *FAST), ("solve", "--json", *FAST), ("hint", *FAST),
     ("hint", "--json", *FAST), ("analyse", "--json"), ("analyse",)],
    ids=" ".join,
)  # fmt: skip
def test_a_lost_deal_of_bakers_game_stays_lost(command, tmp_path):
    path = tmp_path / "printed"
    path.write_text(run(*command, 10, "--game", "bakers").stdout)
    assert read_board(path) == deal(10, Rules("bakers"))
    assert run("solve", path, *FAST).exit_code == 1
    assert run("solve", path, *FAST, "--game", "freecell").exit_code == 0
    assert read_board(path, Rules()) == deal(10)
    assert Board.parse(run("deal", path).stdout) == deal(10, Rules("bakers"))


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_solution_holds_its_board_and_its_rules(form, tmp_path):
    path = tmp_path / "printed"
    flags = "--game", "relaxed", "--cells", 6, "--columns", 9, "--ranks", 12
    path.write_text(run("solve", 2, *flags, *FAST, *form).stdout)
    assert run("verify", path, path).exit_code == 0
    by_number = run("verify", 2, path)
    assert (by_number.exit_code, "relaxed, 6 cells" in by_number.stderr) == (0, True)
    assert run("verify", 2, path, "--cells", 0).exit_code == 1


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_solution_holds_its_numbering(form):
    printed = run("solve", 40001, "--numbering", "pysol", *FAST, *form).stdout
    result = run("verify", 40001, "-", stdin=printed)
    assert (result.exit_code, "pysol" in result.stderr) == (0, True)
    assert run("verify", 40001, "-", "--numbering", "microsoft", stdin=printed).exit_code == 1


def test_an_option_overrides_its_own_rule_alone():
    stated = Rules("bakers", cells=2)
    assert chosen_rules({"columns": 9}, stated) == Rules("bakers", cells=2, columns=9)
    assert chosen_rules({"game": "seahaven"}, stated) == Rules("seahaven", cells=2)
    printed = run("deal", 1, "--game", "bakers", "--cells", 2, "--json").stdout
    again = json.loads(run("deal", "-", "--cells", 4, "--json", stdin=printed).stdout)
    assert again["rules"] == asdict(Rules("bakers"))


@pytest.mark.parametrize(
    "rules", ["Rules: klondike", "Rules: bakers, two cells", '{"rules": {"decks": 2}}']
)
def test_rules_that_are_not_understood_are_refused(rules):
    with pytest.raises(PiocheError, match="are not understood"):
        Board.parse(f"{deal(1)}\n{rules}")


@pytest.mark.parametrize("command", [["solve"], ["verify", 2]])
def test_a_data_set_is_not_taken_for_its_first_board(command):
    lines = run("survey", "1-2", "--jsonl", "-").stdout
    refused = run(*command, "-", stdin=lines)
    assert refused.exit_code == 2 and "line 2: a second JSON document" in refused.stderr


def test_a_list_of_deals_states_its_rules():
    found = run("survey", "-", "--json", stdin="Rules: bakers\n10\n11\n")
    assert json.loads(found.stdout)["impossible_deals"] == [10]


@pytest.mark.parametrize(
    ("writer", "cause"),
    [
        (["sweep", "1-2", "--csv", "-"], "a sweep's table"),
        (["survey", "1-2", "--jsonl", "-"], "takes it as --boards"),
    ],
)
def test_other_results_are_not_taken_for_a_list_of_deals(writer, cause):
    refused = run("survey", "-", stdin=run(*writer).stdout)
    assert refused.exit_code == 2 and cause in refused.stderr
