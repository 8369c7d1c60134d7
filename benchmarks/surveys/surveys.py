"""A survey of many deals or positions, under one set of rules."""

import csv
import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np

from pioche.benchmarks.runner import BLOCK, Runner
from pioche.benchmarks.surveys.deal_lists import Selection
from pioche.benchmarks.surveys.deciding import Deciding
from pioche.benchmarks.surveys.outputs import Columns, CsvRows, JsonLines, columns_of
from pioche.benchmarks.surveys.positions import Positions
from pioche.benchmarks.surveys.summary import Survey, Tally
from pioche.benchmarks.work import Numbers, Rows
from pioche.engine.arguments import is_among, is_whole
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.rules import GAMES, Rules, dealt_cells
from pioche.solvers.freecell.analysis import NO_WIN, narrow
from pioche.solvers.freecell.result import SOLVED


@dataclass(frozen=True)
class Request:
    """What a survey covers, and where its rows go."""

    selection: Selection
    confidence: float
    positions: Positions | None = None  # If given, the selection is of their numbers.
    csv: IO[str] | None = None
    jsonl: IO[bytes] | None = None
    keeps_rows: bool = False


def run_survey(work: Deciding, request: Request, **where: Any) -> Survey:
    """`where` is the options of `Runner`."""
    settings = {**vars(work.rules), "numbering": work.numbering, "method": work.method}
    if request.positions:
        settings["boards"] = request.positions.digest()
    with Runner("survey", settings, **where) as runner:
        if work.own_method is None:
            return run_part(runner, work, request)
        return _beside_ours(runner, work, request)


def run_part(runner: Runner, work: Deciding, request: Request, part: str = "") -> Survey:
    report = _Report(work, request)
    for numbers, rows in _rows(runner, work, request, part):
        report.add(numbers, rows)
    return report.survey()


def _rows(
    runner: Runner, work: Deciding, request: Request, part: str
) -> Iterator[tuple[Numbers, Rows]]:
    selection, inputs = request.selection, request.positions.openings if request.positions else None
    return runner.run(work, selection.blocks(), total=selection.size, part=part, inputs=inputs)


def _beside_ours(runner: Runner, work: Deciding, request: Request) -> Survey:
    """The user's heuristic, and a method of ours on the same deals with the same budget."""
    ours = replace(work, own_method=None, needs_solutions=False)
    baseline = _Report(ours, Request(request.selection, request.confidence, request.positions))
    chunks = list(_rows(runner, ours, request, work.method))
    for chunk in chunks:
        baseline.add(*chunk)
    every_row, done = np.concatenate([rows for _, rows in chunks]), 0
    report, both_solved, moves = _Report(work, request), 0, np.zeros(2, np.int64)
    for numbers, rows in _rows(runner, work, request, work.name):
        beside, done = every_row[done : done + len(rows)], done + len(rows)
        report.add(numbers, rows, beside)
        both = (rows["verdict"] == SOLVED) & (beside["verdict"] == SOLVED)
        both_solved += int(both.sum())
        moves += [rows["moves"][both].sum(), beside["moves"][both].sum()]
    means = tuple((moves / both_solved).tolist()) if both_solved else None
    return replace(
        report.survey(), baseline=baseline.survey(), both_solved=both_solved, both_moves=means
    )


class _Report:
    """Takes the rows in order, tallies them and writes them."""

    def __init__(self, work: Deciding, request: Request) -> None:
        self._work, self._request, self._tally = work, request, Tally()
        self._csv = request.csv and CsvRows(request.csv)
        self._jsonl = request.jsonl and JsonLines(request.jsonl, work, request.positions)
        self._kept: Columns | None = defaultdict(list) if request.keeps_rows else None

    def add(self, numbers: Numbers, rows: Rows, baseline: Rows | None = None) -> None:
        self._tally.add(numbers, rows)
        if self._jsonl:
            self._jsonl.write(numbers, rows)
        if not self._csv and self._kept is None:
            return
        columns = columns_of(numbers, rows, self._request.positions, self._work.name == "optimal")
        if baseline is not None:
            ours = columns_of(numbers, baseline, None, proving=False)
            columns |= {f"baseline_{name}": ours[name] for name in ("verdict", "moves", "states")}
        if self._csv:
            self._csv.write(columns)
        if self._kept is not None:
            for name, values in columns.items():
                self._kept[name] += values

    def survey(self) -> Survey:
        work, positions = self._work, self._request.positions
        found = self._tally.survey(work.rules, work.numbering, work.name, self._request.confidence)
        named = *found.impossible_deals, *found.undecided_deals, *(h.deal for h in found.hardest)
        names = positions.files if positions else []
        files = {number: names[number - 1] for number in named} if names else None
        return replace(found, files=files, rows=self._kept and dict(self._kept))


# Surveys of the same deals under several sets of rules.

MOST_FEWEST = 1_000_000  # Deals whose fewest cells one run finds. Each is kept and listed.
_SWEEP_HEADER = "game,cells,columns,deals,solved,impossible,undecided,rate,low,high"


def run_sweep(
    works: list[Deciding], request: Request, file: IO[str] | None, **where: Any
) -> tuple[Survey, ...]:
    """`file` gets a CSV row for each survey."""
    # A relaxed game's series limit is its own, so any other game's is the one that was asked for.
    first, surveys = min(works, key=lambda work: work.rules.relaxed), []
    with Runner("sweep", _settings(first, "game", "cells", "columns"), **where) as runner:
        for work in works:
            part = "{game} cells={cells} columns={columns}".format(**vars(work.rules))
            surveys.append(run_part(runner, work, request, part))
    if file:
        _write_sweep(file, surveys)
    return tuple(surveys)


def run_fewest_cells(work: Deciding, selection: Selection, **where: Any) -> Columns:
    """For each deal, the fields of `FewestCells`."""
    if selection.size > MOST_FEWEST:
        raise PiocheError(f"The fewest cells are found for up to {MOST_FEWEST:,} deals at a time.")
    deals = np.concatenate(list(selection.blocks()))
    with Runner("fewest-cells", _settings(work, "cells"), **where) as runner:

        def decide(cells: int, which: np.ndarray) -> np.ndarray:
            blocks = np.split(deals[which], range(BLOCK, len(which), BLOCK))
            deciding = replace(work, rules=replace(work.rules, cells=cells))
            chunks = runner.run(deciding, blocks, total=len(which), part=f"cells={cells}")
            return np.concatenate([rows["verdict"] for _, rows in chunks])

        fewest, lower = narrow(len(deals), work.rules.cells, len(dealt_cells(work.rules)), decide)
    return {
        "deal": deals.tolist(),
        "cells": [None if cells == NO_WIN else cells for cells in fewest.tolist()],
        "lower_bound": lower.tolist(),
        "proved": (fewest == lower).tolist(),
    }


def _settings(work: Deciding, *varied: str) -> dict[str, Any]:
    fixed = {name: value for name, value in vars(work.rules).items() if name not in varied}
    return {**fixed, "numbering": work.numbering, "method": work.method}


def _write_sweep(file: IO[str], surveys: list[Survey]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    proofs = ("proved", "unproved") if surveys[0].method == "optimal" else ()
    writer.writerow([*_SWEEP_HEADER.split(","), *proofs])
    for found in surveys:
        rules = found.rules.game, found.rules.cells, found.rules.columns
        counts = found.deals, found.solved, found.impossible, found.undecided
        proved = (getattr(found, name) for name in proofs)
        writer.writerow([*rules, *counts, found.rate, *found.interval, *proved])


def combinations(
    games: str | Iterable[str],
    columns: int | Iterable[int] | None,
    cells: int | Iterable[int] | None,
    **fixed: Any,
) -> list[Rules]:
    choices: list[Iterable] = [
        choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
        for choice in (games, columns, cells)
    ]
    found, refusals = [], []
    for game, column_count, cell_count in itertools.product(*choices):
        try:
            found.append(Rules(game, cells=cell_count, columns=column_count, **fixed))
        except PiocheError as error:
            # A game that deals cards to its cells has no place in a sweep's lower numbers.
            dealt = len(GAMES[game].dealt_cells) if is_among(game, GAMES) else 0
            if not is_whole(cell_count, 0, dealt - 1):
                raise
            refusals.append(str(error))
    if not found:
        raise PiocheError(refusals[0] if refusals else "There are no rules to sweep over.")
    for refusal in dict.fromkeys(refusals):
        logging.getLogger("pioche").info(f"Left out: {refusal}")
    return list(dict.fromkeys(found))
