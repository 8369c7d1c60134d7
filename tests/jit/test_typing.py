"""mypy sees the mistakes that kernels cannot afford."""

import re
from pathlib import Path

import pytest

PROGRAM = """
from typing import Annotated, NamedTuple
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, Record, UInt16, column, new, zeros

class Hand(Record):
    size: UInt16
    cards: Annotated[Array[UInt16], 7]

class Table(Record):
    seat: int

class Space(NamedTuple):
    steps: Array[UInt16]
    slots: Array[Int32]

@inlined
def held(table: Table, hands: Array[Hand]) -> int:
    return hands[table.seat].size + hands[0].cards[1]

@kernel
def play(table: Table, hands: Array[Hand], space: Space) -> int:
    hands[0].size = space.steps[0] + held(table, hands)
    hands[0].sise = 1  # attr-defined
    space.steps[0] = table.size  # attr-defined
    return held(hands, table)  # arg-type

table, hands, steps, slots = new(Table), zeros(Hand, 2), zeros(UInt16, 9), zeros(Int32, 9)
play(table, hands, Space(steps, slots))
play(table, hands, Space(slots, steps))  # arg-type
play(hands[0], hands, Space(steps, slots))  # arg-type
play(table, zeros(Table, 2), Space(steps, slots))  # arg-type
table.saet = 1  # attr-defined
column(hands, Hand.sise)  # attr-defined
"""


def test_mypy_rejects_a_misspelt_field_and_a_swapped_argument(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(Path(__file__).parents[2]))
    report, *_ = api.run(["--follow-imports=silent", f"--cache-dir={tmp_path}", "-c", PROGRAM])
    found = {(int(at), code) for at, code in re.findall(r":(\d+): error.*\[(.+)\]", report)}
    lines = enumerate(PROGRAM.splitlines(), start=1)
    assert found == {(at, line.split("# ")[1]) for at, line in lines if "# " in line}
