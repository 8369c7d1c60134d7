"""Proofs in the form that `checker.py` reads: making, writing and checking them."""

import json
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.packed.position import Layout
from pioche.engine.freecell.packed.steps import Key
from pioche.engine.freecell.rules import rules_like, rules_text
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, ReadOnly, array_of, column, empty
from pioche.engine.text import source_name
from pioche.solvers.freecell.proving import checker
from pioche.solvers.freecell.proving.entries import Node, entry_of
from pioche.solvers.freecell.proving.search import Round
from pioche.solvers.freecell.task import Task, check_covered

_SETS = 5

for _function in checker.COMPILABLE:  # The checker knows nothing of kernels.
    inlined(_function)


class Proof(NamedTuple):
    header: dict[str, Any]
    rows: NDArray[np.int64]


def proof_of(board: Board, task: Task) -> Proof:
    exhausted = task.proof
    assert isinstance(exhausted, Round)
    nodes = exhausted.table.nodes[: exhausted.state.stored]
    entries = len(nodes) - int(np.count_nonzero(column(nodes, Node.is_replaced)))
    if entries > checker.MOST_ENTRIES:
        raise PiocheError(f"The proof has more than the {checker.MOST_ENTRIES:,} entries allowed.")
    rows = empty(int, _SETS * entries)
    _list_entries(task.layout, nodes, rows)
    header = {"format": checker.FORMAT, "version": checker.VERSION, **claim_of(board)}
    return Proof(header | {"tracked": exhausted.state.tracked, "entries": entries}, rows)


def write_proof(proof: Proof, file: IO[bytes]) -> None:
    rows = proof.rows.astype("<i8", copy=False).data
    file.write(json.dumps(proof.header | {"crc32": zlib.crc32(rows)}).encode() + b"\n")
    file.write(rows)


def read_proof(path: str | Path) -> Proof:
    try:
        header, rows = checker.read(path)
    except (OSError, ValueError) as error:
        cause = (getattr(error, "strerror", None) or "").lower() or error
        raise PiocheError(f"Cannot read the proof {source_name(path)}: {cause}.") from None
    return Proof(header, np.frombuffer(rows, np.int64))


def fault_of(board: Board, proof: Proof) -> str | None:
    """Why this does not prove the board lost, or None if it does."""
    check_covered(board.rules)
    claim, header = claim_of(board), proof.header
    if header["rules"] != claim["rules"] or len(header["columns"]) != len(board.columns):
        theirs = rules_like(columns=len(header["columns"]), **header["rules"])
        named = rules_text(theirs) if theirs else checker.described(checker.setting(header)[0])
        return f"it is for other rules ({named})"
    if any(sorted(header[part]) != sorted(claim[part]) for part in ("columns", "cells")):
        return "it is for another position"
    return checker.check(header, proof.rows.data, _fault_by_kernel) or None


def _fault_by_kernel(game: checker.Game, start: checker.Entry, room: checker.Room) -> int:
    rows, shafts = array_of(int, room.rows), array_of(int, room.shafts)
    table = array_of(Int32, room.table)
    return _find_fault(game[:-1], array_of(int, game.dealt_on), start, rows, table, shafts)


@kernel
def _find_fault(
    rules: tuple[int, int, bool, bool, bool, int, int],
    dealt_on: Array[int],
    start: checker.Entry,
    rows: ReadOnly[Array[int]],
    table: Array[Int32],
    shafts: Array[int],
) -> int:
    cells, columns, by_suit, kings_only, relaxed, ranks, tracked = rules
    game = checker.Game(cells, columns, by_suit, kings_only, relaxed, ranks, tracked, dealt_on)
    return checker.find_fault(game, start, checker.Room(rows, table, shafts))


def claim_of(board: Board) -> dict[str, Any]:
    """All that a verdict depends on. The limit on a series is not part of it."""
    names = "cells", "by_suit", "kings_only", "relaxed", "ranks"
    return {
        "rules": {name: getattr(board.rules, name) for name in names},
        "columns": [list(map(str, column)) for column in board.columns],
        "cells": [str(card) for card in board.cells if card is not None],
    }


@kernel
def _list_entries(layout: Layout, nodes: Array[Node], rows: Array[int]) -> None:
    """In the order of the search, in which children lie near their parents: that checks faster."""
    at = 0
    for node in nodes:
        if not node.is_replaced:
            for cards in entry_of(layout, Key(node.low, node.high), node.choices)[:_SETS]:
                rows[at] = cards
                at += 1
