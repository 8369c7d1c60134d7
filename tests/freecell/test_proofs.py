"""Proofs as files: `solve --proof`, `check-proof`, and the checker on its own."""

import json
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from pioche import PiocheError, freecell
from pioche.cli.main import main
from pioche.solvers.freecell.proving import checker
from pioche.solvers.freecell.registry import METHODS

SAMPLE = Path(__file__).parents[1] / "samples" / "proof-1.proof"
LOST = freecell.deal(1, freecell.Rules(cells=1))  # What the sample proves.
ENTRY_BYTES = 40


def run(words):
    return CliRunner().invoke(main, ["freecell", *words.split()])


def parts():
    line, rows = SAMPLE.read_bytes().split(b"\n", 1)
    return json.loads(line), rows


def written(path, header, rows):
    """A whole file with this content, as a forger would make it."""
    header = header | {"entries": len(rows) // ENTRY_BYTES, "crc32": zlib.crc32(rows)}
    path.write_bytes(json.dumps(header).encode() + b"\n" + rows)
    return path


def test_the_sample_of_format_1_is_a_proof():
    assert freecell.check_proof(LOST, SAMPLE)


@pytest.mark.parametrize(
    "source",
    [
        *(f"781948 --method {method}" for method in METHODS),
        "1 --cells 0",
        "1 --game bakers --cells 1",
        "1 --game seahaven --cells 2 --columns 8",
        "1 --game eight-off --cells 4 --columns 6",
        "1 --game forecell --columns 5",
        "1 --game relaxed --cells 0",
        "1 --game relaxed-seahaven --cells 2 --columns 7",
        "1 --ranks 7 --cells 0 --columns 4",
    ],
)
def test_every_impossible_has_a_proof_that_checks(source, tmp_path):
    assert run(f"solve {source} --proof {tmp_path}/p").exit_code == 1
    checked = run(f"check-proof {source.split(' --method')[0]} {tmp_path}/p --json")
    assert checked.exit_code == 0 and json.loads(checked.stdout)["proved"]


@pytest.mark.kernels
def test_a_large_proof_is_checked_without_numba_and_by_the_checker_with_it(tmp_path):
    board = freecell.deal(798194, freecell.Rules(cells=0))
    assert freecell.solve(board, proof=tmp_path / "p").verdict == "impossible"
    header, rows = checker.read(tmp_path / "p")
    assert header["entries"] > checker.WORTH_COMPILING
    assert not freecell.check_proof(board, written(tmp_path / "q", header, bytes(rows[:-5])))
    command = (
        Path(sys.executable).with_name("pioche"),
        *["freecell", "check-proof", "798194", "--cells", "0"],
    )
    for words, imports_numba in (command, False), ([checker.__file__], True):
        python = sys.executable, "-P", "-X", "importtime"
        done = subprocess.run([*python, *words, tmp_path / "p"], capture_output=True, text=True)
        assert done.returncode == 0 and (" numba\n" in done.stderr) == imports_numba


@pytest.mark.parametrize("words", ["1", "11982 --max-states 10"])
def test_other_verdicts_write_no_proof(words, tmp_path):
    assert run(f"solve {words} --method fast --proof {tmp_path}/p").exit_code in (0, 3)
    assert not list(tmp_path.iterdir())


def test_no_entry_can_be_left_out(tmp_path):
    header, rows = parts()
    assert header["entries"] > 20
    for at in range(0, len(rows), ENTRY_BYTES):
        forged = written(tmp_path / "p", header, rows[:at] + rows[at + ENTRY_BYTES :])
        assert not freecell.check_proof(LOST, forged)
    assert not freecell.check_proof(LOST, written(tmp_path / "p", header, b""))


def test_a_choice_that_no_card_can_have_is_refused(tmp_path):
    """It would let a card leave its cell for a parent that is not really exposed."""
    header, rows = parts()
    entries = np.frombuffer(rows, "<i8").reshape(-1, 5).copy()
    entries[:, 3] = entries[:, 4] = entries[:, 3] | entries[:, 4]
    forged = written(tmp_path / "p", header, entries.tobytes())
    assert "a choice that it cannot have" in run(f"check-proof 1 {forged} --cells 1").stdout


def test_a_won_entry_is_refused(tmp_path):
    header, rows = parts()
    won = checker.DECK.to_bytes(ENTRY_BYTES, "little")
    assert (
        "won"
        in run(f"check-proof 1 {written(tmp_path / 'p', header, rows + won)} --cells 1").stdout
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("2 --cells 1", "another position"),
        ("1", "other rules (freecell, 1 cell"),
        ("1 --cells 0", "other rules"),
        ("1 --cells 1 --game bakers", "other rules"),
        ("1 --cells 1 --game relaxed", "other rules"),
        ("1 --cells 1 --columns 9", "other rules"),
    ],
)
def test_a_proof_holds_for_its_own_board_and_rules_alone(words, cause):
    refused = run(f"check-proof {words} {SAMPLE}")
    assert refused.exit_code == 1 and cause in refused.stdout


def test_the_order_of_columns_and_the_series_limit_do_not_matter():
    rules = freecell.Rules(cells=1, series="columns")
    assert freecell.check_proof(freecell.Board(LOST.columns[::-1], LOST.cells, rules=rules), SAMPLE)


def test_a_header_that_claims_more_does_not_make_it_so(tmp_path):
    header, rows = parts()
    roomy = written(tmp_path / "p", header | {"rules": header["rules"] | {"cells": 4}}, rows)
    assert not freecell.check_proof(freecell.deal(1), roomy)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "not a proof"),
        (lambda whole: b"[" * 10**6, "not a proof"),
        (lambda whole: whole[:-1], "size"),
        (lambda whole: whole + bytes(ENTRY_BYTES), "size"),
        (lambda whole: whole[:-1] + b"\1", "checksum"),
        (lambda whole: whole.replace(b'"version": 1', b'"version": 2'), "format"),
        (lambda whole: whole.replace(b'"entries": ', b'"entries": 99999999999'), "at most"),
        (lambda whole: whole.replace(b'"JD"', b'"KD"'), "damaged"),
        (lambda whole: whole.replace(b'"cells": 1', b'"cells": 99'), "damaged"),
    ],
)
def test_a_damaged_or_oversized_file_gets_its_cause(damage, cause, tmp_path):
    (tmp_path / "p").write_bytes(damage(SAMPLE.read_bytes()))
    refused = run(f"check-proof 1 --cells 1 {tmp_path}/p")
    assert refused.exit_code == 2 and cause in refused.stderr
    with pytest.raises(PiocheError, match="no such file"):
        freecell.check_proof(LOST, tmp_path / "missing")


def changed_headers():
    """Each field with each value of another type, without it, and beside an unknown one."""
    header, _ = parts()
    values = None, True, 1, 1.0, "False", "", [], {}

    def changes(fields):
        yield fields | {"game": "bakers"}
        for key, right in fields.items():
            yield {other: value for other, value in fields.items() if other != key}
            wrong = [*values, str(right), [right]]
            yield from (fields | {key: each} for each in wrong if type(each) is not type(right))

    yield from changes(header)
    yield from (header | {"rules": rules} for rules in changes(header["rules"]))
    first, *others = header["columns"]
    for value in values:
        yield header | {"cells": [value]}
        yield header | {"columns": [[value, *first[1:]], *others]}
        if value != []:
            yield header | {"columns": [first, *others, value]}
    yield header | {"columns": [dict.fromkeys(first), *others]}
    yield header | {"columns": [first, *others, [], [], []]}
    yield from (header | {key: -1} for key in ("tracked", "entries", "crc32"))
    yield header | {"rules": header["rules"] | {"ranks": 0}, "columns": [[]] * 8}


def test_both_checkers_refuse_any_change_of_type_in_the_first_line(tmp_path, monkeypatch, capsys):
    header, rows = parts()
    twice = json.dumps(header).replace('"by_suit"', '"by_suit": true, "by_suit"')
    monkeypatch.setattr(sys, "argv", ["checker.py", str(tmp_path / "p")])
    for line in twice, *map(json.dumps, changed_headers()):
        (tmp_path / "p").write_bytes(line.encode() + b"\n" + rows)
        assert checker.main() == 2 and not capsys.readouterr().out, line
        refused = run(f"check-proof 1 --cells 1 {tmp_path}/p")
        assert refused.exit_code == 2 and "Cannot read the proof" in refused.stderr, line


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({}, "1 cell, 8 columns, 52 cards, built by alternating colour, any card fills"),
        ({"by_suit": True}, "built by suit"),
        ({"kings_only": True}, "only the highest rank fills"),
        ({"relaxed": True}, "a series of any length moves"),
        ({"cells": 0}, "0 cells"),
    ],
)
def test_the_checker_prints_the_game_that_it_checked(rule, words, tmp_path, monkeypatch, capsys):
    header, rows = parts()
    path = written(tmp_path / "p", header | {"rules": header["rules"] | rule}, rows)
    monkeypatch.setattr(sys, "argv", ["checker.py", str(path)])
    assert checker.main() in (0, 1) and words in capsys.readouterr().out


def test_the_checker_runs_alone_with_nothing_installed(tmp_path):
    header, rows = parts()
    alone = [sys.executable, "-I", "-S", shutil.copy(checker.__file__, tmp_path)]
    files = SAMPLE, written(tmp_path / "p", header, rows[ENTRY_BYTES:]), tmp_path / "missing"
    runs = [subprocess.run([*alone, file], capture_output=True, text=True) for file in files]
    assert [each.returncode for each in runs] == [0, 1, 2]
    assert ": JD KD 2S 4C 3S 6D 6S\n" in runs[0].stdout
