"""Running a survey, a sweep of several rules, or a search for each deal's fewest cells."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import IO, Any

import numpy as np

from pioche.benchmarks.runner import BLOCK, Runner
from pioche.benchmarks.surveys.deal_lists import Selection
from pioche.benchmarks.surveys.deciding import Deciding
from pioche.benchmarks.surveys.outputs import (
    Columns,
    CsvRows,
    JsonLines,
    columns_of,
    stated_columns,
)
from pioche.benchmarks.surveys.positions import Positions
from pioche.benchmarks.surveys.summary import Survey, Tally
from pioche.engine.arguments import is_among, is_whole
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.rules import GAMES, Rules, chosen_rules, dealt_cells
from pioche.solvers.freecell.analysis import NO_WIN, narrow

MOST_FEWEST = 1_000_000  # Deals whose fewest cells one run finds. Each is kept and listed.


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
    boards = {"boards": request.positions.digest()} if request.positions else {}
    with Runner("survey", _settings(work) | boards, **where) as runner:
        if work.own_method is None:
            return _survey(runner, work, request)
        ours = replace(work, own_method=None, needs_solutions=False)
        unwritten = replace(request, csv=None, jsonl=None, keeps_rows=True)
        baseline = _survey(runner, ours, unwritten, work.method)
        found = _survey(runner, work, replace(request, keeps_rows=True), work.name, baseline.rows)
    rows = found.rows or {}
    pairs = zip(rows["moves"], rows["baseline_moves"], strict=True)
    both = [pair for pair in pairs if None not in pair]
    return replace(
        found,
        baseline=replace(baseline, rows=None),
        both_solved=len(both),
        both_moves=tuple(np.mean(both, axis=0).tolist()) if both else None,
        rows=rows if request.keeps_rows else None,
    )


def _survey(
    runner: Runner,
    work: Deciding,
    request: Request,
    part: str = "",
    baseline: Columns | None = None,
) -> Survey:
    """Tally the rows and write them. `baseline` has those of our method, beside a heuristic."""
    selection, positions = request.selection, request.positions
    table = request.csv and CsvRows(request.csv)
    lines = request.jsonl and JsonLines(request.jsonl, work, positions)
    kept: Columns = defaultdict(list)
    tally, inputs = Tally(), positions.openings if positions else None
    chunks = runner.run(work, selection.blocks(), total=selection.size, part=part, inputs=inputs)
    for numbers, rows in chunks:
        tally.add(numbers, rows)
        if lines:
            lines.write(numbers, rows)
        if table or request.keeps_rows:
            columns = columns_of(numbers, rows, work, positions)
            if baseline:
                done = len(kept["deal"])
                for name in "verdict", "moves", "states":
                    columns[f"baseline_{name}"] = baseline[name][done : done + len(rows)]
            columns |= stated_columns(work, len(rows))
            if table:
                table.write(columns)
            for name in columns if request.keeps_rows else ():
                kept[name] += columns[name]
    found = tally.survey(work.rules, work.numbering, work.name, request.confidence)
    listed = *found.impossible_deals, *found.undecided_deals, *(h.deal for h in found.hardest)
    files = {n: positions.files[n - 1] for n in listed} if positions and positions.files else None
    return replace(found, files=files, rows=dict(kept) or None)


def run_sweep(works: list[Deciding], request: Request, **where: Any) -> tuple[Survey, ...]:
    """The CSV gets a row as each survey ends."""
    table, surveys = request.csv and CsvRows(request.csv), []
    # A relaxed game's series limit is its own, so any other game's is the one that was asked for.
    first = min(works, key=lambda work: work.rules.relaxed)
    with Runner("sweep", _settings(first, "game", "cells", "columns"), **where) as runner:
        for work in works:
            part = "{game} cells={cells} columns={columns}".format(**vars(work.rules))
            surveys.append(_survey(runner, work, replace(request, csv=None), part))
            if table:
                table.write(_sweep_row(surveys[-1]))
    return tuple(surveys)


def _sweep_row(found: Survey) -> Columns:
    low, high = found.interval
    values = vars(found) | asdict(found.rules) | {"low": low, "high": high}
    proofs = "proved,unproved," * (found.method == "optimal")
    header = f"game,cells,columns,deals,solved,impossible,undecided,rate,low,high,{proofs}"
    return {name: [values[name]] for name in f"{header}mean_moves,series,ranks".split(",")}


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


def combinations(given: dict[str, Any], stated: Rules) -> list[Rules]:
    """The rules of a sweep. `given` has for each option a value, several, or None."""
    choices = {
        name: choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
        for name, choice in given.items()
    }
    found, refusals = [], []
    for values in itertools.product(*choices.values()):
        options = {n: value for n, value in zip(choices, values, strict=True) if value is not None}
        try:
            found.append(chosen_rules(options, stated))
        except PiocheError as error:
            game = options.get("game", stated.game)
            # A game that deals cards to its cells has no place in a sweep's lower numbers.
            dealt = len(GAMES[game].dealt_cells) if is_among(game, GAMES) else 0
            if not is_whole(options.get("cells"), 0, dealt - 1):
                raise
            refusals.append(str(error))
    if not found:
        raise PiocheError(refusals[0] if refusals else "There are no rules to sweep over.")
    for refusal in dict.fromkeys(refusals):
        logging.getLogger("pioche").info(f"Left out: {refusal}")
    return list(dict.fromkeys(found))
